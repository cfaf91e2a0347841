//! Input and output files. `-` is standard input or output.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use lindworm_ir::{Error, Result};
use memmap2::MmapOptions;

/// The bytes of an input, and what messages call it.
pub struct Input {
    pub name: String,
    bytes: Box<dyn AsRef<[u8]>>,
}

fn is_standard(path: &Path) -> bool {
    path == "-"
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let name = if is_standard(path) {
            "<stdin>".into()
        } else {
            path.display().to_string()
        };
        match contents(path) {
            Ok(bytes) => Ok(Self { name, bytes }),
            Err(error) => Err(Error::new(format!("cannot read it: {error}")).in_file(name)),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    /// Names this input in an error.
    pub fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.in_file(&self.name))
    }

    /// Shows a reader's warning about this input, if it had one.
    pub fn warn(&self, warning: Option<String>) {
        if let Some(warning) = warning {
            crate::report(format_args!("{}: warning: {warning}\n", self.name));
        }
    }
}

fn contents(path: &Path) -> io::Result<Box<dyn AsRef<[u8]>>> {
    let mut bytes = Vec::new();
    if is_standard(path) {
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(Box::new(bytes));
    }
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        // SAFETY: Like any compiler that maps its input, we rely on nobody rewriting the file
        // while we read it. Mapping saves a copy, and a page fault for each page of that.
        return Ok(Box::new(unsafe {
            MmapOptions::new().populate().map(&file)
        }?));
    }
    file.read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}

/// Writes an output. A file changes only once all of it is written.
pub fn write(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let buffered = |destination: &mut dyn Write| {
        let mut buffer = BufWriter::with_capacity(1 << 16, destination);
        produce(&mut buffer)?;
        buffer.flush()
    };
    let written = if is_standard(path) {
        buffered(&mut io::stdout().lock())
    } else {
        replace(path, buffered)
    };
    written.map_err(|error| Error::new(format!("cannot write it: {error}")).in_file(path.display()))
}

fn replace(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // A device or a pipe cannot be replaced, and a link is to stay one.
    let path = match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => return produce(&mut File::create(path)?),
        Ok(_) => fs::canonicalize(path)?,
        Err(_) => std::path::absolute(path)?,
    };
    let mut temporary = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    produce(temporary.as_file_mut())?;
    temporary.persist(&path)?;
    Ok(())
}
