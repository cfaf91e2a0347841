//! Input and output files. `-` is standard input or output.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use lindworm_ir::{Error, Module, Result};
use memmap2::MmapOptions;

type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Every input that has been opened, for the crash report.
static OPENED: Mutex<Vec<(PathBuf, Bytes)>> = Mutex::new(Vec::new());

pub fn inputs_so_far() -> Vec<(PathBuf, Vec<u8>)> {
    let opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    let copy = |(path, bytes): &(PathBuf, Bytes)| (path.clone(), (**bytes).as_ref().to_vec());
    opened.iter().map(copy).collect()
}

/// The bytes of an input, and what messages call it.
pub struct Input {
    pub name: String,
    bytes: Bytes,
}

pub fn is_standard(path: &Path) -> bool {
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
            Ok(bytes) => {
                let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
                opened.push((path.into(), bytes.clone()));
                Ok(Self { name, bytes })
            }
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => {
                Err(Error::new("this is a directory; name a file in it").in_file(name))
            }
            Err(error) => Err(Error::new(format!("cannot read it: {error}")).in_file(name)),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    /// Reads and verifies the whole module, and names it after this input.
    pub fn read(&self) -> Result<Module> {
        self.read_with(|_| Ok(()))
    }

    /// The same, with a change before the bodies are read: they depend on the data layout.
    pub fn read_with(&self, prepare: impl FnOnce(&mut Module) -> Result<()>) -> Result<Module> {
        let (mut module, source) = self.blame(lindworm_driver::open(self.bytes()))?;
        module.identifier = self.name.clone().into_bytes();
        if module.source_filename.is_empty() {
            module.source_filename.clone_from(&module.identifier);
        }
        prepare(&mut module)?;
        self.blame(source.load(&mut module))?;
        self.warn(source.warning());
        Ok(module)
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

fn contents(path: &Path) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    if is_standard(path) {
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(Arc::new(bytes));
    }
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        // SAFETY: Like any compiler that maps its input, we rely on nobody rewriting the file
        // while we read it. Mapping saves a copy, and a page fault for each page of that.
        return Ok(Arc::new(unsafe {
            MmapOptions::new().populate().map(&file)
        }?));
    }
    file.read_to_end(&mut bytes)?;
    Ok(Arc::new(bytes))
}

/// Writes an output. A file changes only once all of it is written.
pub fn write(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let buffered = |destination: &mut dyn Write| {
        let mut buffer = BufWriter::with_capacity(1 << 16, destination);
        produce(&mut buffer)?;
        buffer.flush()
    };
    let name = if is_standard(path) {
        "<stdout>".as_ref()
    } else {
        path
    };
    lindworm_output::write(path, 0o666, buffered)
        .map_err(|error| Error::new(format!("cannot write it: {error}")).in_file(name.display()))
}

/// Writes to standard output.
pub fn print(text: &str) -> Result<()> {
    write("-".as_ref(), |out| out.write_all(text.as_bytes()))
}
