//! Reads and replaces the files that the tools edit.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::{Error, Result, text};

/// A file's text, and how it was saved.
#[derive(Debug)]
pub struct TextFile {
    pub path: PathBuf,
    pub text: String,
    /// What its byte order mark says, if it has one.
    marked: Option<&'static Encoding>,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(|error| Error::in_file(path, error))?;
        Ok(Self {
            path: path.into(),
            text: text::from_bytes(&text::unmarked(&bytes)),
            marked: Encoding::for_bom(&bytes).map(|mark| mark.0),
        })
    }

    pub fn line_ending(&self) -> &'static str {
        if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// Changes the file all at once, or not at all. It keeps its encoding and its permissions,
    /// and a link stays one.
    pub fn replace(&self, new: &str) -> Result<()> {
        let attempt = || -> io::Result<()> {
            let path = fs::canonicalize(&self.path)?;
            let mut temporary = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            temporary.as_file_mut().write_all(&self.encoded(new))?;
            let permissions = fs::metadata(&path)?.permissions();
            temporary.as_file().set_permissions(permissions)?;
            temporary.persist(&path)?;
            Ok(())
        };
        attempt().map_err(|error| Error::in_file(&self.path, error))
    }

    fn encoded(&self, new: &str) -> Vec<u8> {
        let marked = || format!("\u{feff}{new}");
        let utf16 = |unit: fn(u16) -> [u8; 2]| marked().encode_utf16().flat_map(unit).collect();
        match self.marked {
            None => text::to_bytes(new),
            Some(encoding) if encoding == UTF_8 => text::to_bytes(&marked()),
            Some(encoding) if encoding == UTF_16BE => utf16(u16::to_be_bytes),
            Some(_) => utf16(u16::to_le_bytes),
        }
    }
}
