//! Memory buffers.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::errors::failed;
use crate::ffi::Object;
use crate::ffi::system::ClientBytes;
use crate::prelude::*;

enum Contents {
    /// With a zero byte after them.
    Own(Vec<u8>),
    Clients(ClientBytes),
}

pub struct MemoryBuffer {
    pub name: Vec<u8>,
    contents: Contents,
}

impl Object for MemoryBuffer {}

impl MemoryBuffer {
    pub fn new(mut bytes: Vec<u8>, name: &[u8]) -> Box<Self> {
        bytes.push(0);
        let (name, contents) = (name.to_vec(), Contents::Own(bytes));
        Box::new(Self { name, contents })
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Own(bytes) => &bytes[..bytes.len() - 1],
            Contents::Clients(bytes) => bytes.get(),
        }
    }
}

/// The system's words for an error, as `strerror` has them.
fn system_error(error: io::Error) -> Error {
    let text = error.to_string();
    Error::new(text.split(" (os error").next().unwrap_or_default())
}

pub(crate) fn path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

/// The file changes only once all of it is written.
pub(crate) fn write_file(name: &[u8], bytes: &[u8]) -> Result<()> {
    let write = |file: &mut dyn Write| file.write_all(bytes);
    lindworm_output::write(path(name), 0o666, write).map_err(system_error)
}

pub fn LLVMCreateMemoryBufferWithContentsOfFile(
    path: Name,
    buffer: Out<Box<MemoryBuffer>>,
    message: Out<Message>,
) -> bool {
    let bytes = std::fs::read(OsStr::from_bytes(path)).map_err(system_error);
    failed(
        bytes.map(|it| buffer.set(MemoryBuffer::new(it, path))),
        message,
    )
}

pub fn LLVMCreateMemoryBufferWithSTDIN(
    buffer: Out<Box<MemoryBuffer>>,
    message: Out<Message>,
) -> bool {
    let mut bytes = Vec::new();
    let outcome = io::stdin().read_to_end(&mut bytes).map_err(system_error);
    failed(
        outcome.map(|_| buffer.set(MemoryBuffer::new(bytes, b"<stdin>"))),
        message,
    )
}

pub fn LLVMCreateMemoryBufferWithMemoryRange(
    bytes: &[u8],
    name: Name,
    _needs_terminator: bool,
) -> Box<MemoryBuffer> {
    let (name, contents) = (name.to_vec(), Contents::Clients(ClientBytes::of(bytes)));
    Box::new(MemoryBuffer { name, contents })
}

pub fn LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes: &[u8], name: Name) -> Box<MemoryBuffer> {
    MemoryBuffer::new(bytes.to_vec(), name)
}

pub fn LLVMGetBufferStart(buffer: &MemoryBuffer) -> Chars {
    Chars::at(buffer.bytes())
}

pub fn LLVMGetBufferSize(buffer: &MemoryBuffer) -> usize {
    buffer.bytes().len()
}

pub fn LLVMDisposeMemoryBuffer(_buffer: Option<Box<MemoryBuffer>>) {}
