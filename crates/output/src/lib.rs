//! How the commands write a file: whole or not at all, whatever interrupts them.

pub mod signals;
mod system;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::Path;

/// Writes to standard output for `-`. A file changes only once all of it is written, and then has
/// these permissions, less the umask.
pub fn write(
    path: &Path,
    permissions: u32,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // A device or a pipe cannot be replaced, and a link is to stay one.
    let path = match fs::metadata(path) {
        _ if path == "-" => {
            return produce(&mut io::stdout().lock()).and_then(|()| io::stdout().flush());
        }
        Ok(existing) if !existing.is_file() => return produce(&mut File::create(path)?),
        Ok(_) => fs::canonicalize(path)?,
        Err(_) => std::path::absolute(path)?,
    };
    signals::holding_interrupts(|| {
        let folder = path.parent().unwrap_or(&path);
        let mut temporary = match system::builder(permissions).tempfile_in(folder) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied && path.exists() => {
                let mut bytes = Vec::new();
                produce(&mut bytes)?;
                return overwrite(&path, &bytes);
            }
            made => made?,
        };
        produce(temporary.as_file_mut())?;
        if signals::is_interrupted() {
            return Err(ErrorKind::Interrupted.into());
        }
        temporary.persist(&path)?;
        Ok(())
    })
}

/// Changes a file whose folder is read-only. It grows first, so that a full disk leaves it as it was.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let old_length = file.seek(SeekFrom::End(0))?;
    let (head, tail) = bytes.split_at(bytes.len().min(old_length as usize));
    if let Err(error) = file.write_all(tail) {
        return file.set_len(old_length).and(Err(error));
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)
}
