//! Reads and replaces the files that the tools edit.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result};

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|error| Error::in_file(path, error))
}

/// Changes a file all at once, or not at all. It keeps its permissions, and a link stays one.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let path = fs::canonicalize(path)?;
        let mut temporary = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        temporary.write_all(text.as_bytes())?;
        let permissions = fs::metadata(&path)?.permissions();
        temporary.as_file().set_permissions(permissions)?;
        temporary.persist(&path)?;
        Ok(())
    };
    attempt().map_err(|error| Error::in_file(path, error))
}

/// What a text ends its lines with.
pub fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
