//! How the commands write a file: whole or not at all, whatever interrupts them.

pub mod signals;
mod system;

use std::fs::{self, File};
use std::io::{self, Write};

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
        let mut temporary =
            system::builder(permissions).tempfile_in(path.parent().unwrap_or(&path))?;
        produce(temporary.as_file_mut())?;
        if signals::is_interrupted() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        temporary.persist(&path)?;
        Ok(())
    })
}
