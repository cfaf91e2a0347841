//! The text that is being formatted. It is a stack: each call of `fmt` owns what follows its mark.

use alloc::vec::Vec;

use super::strings::Text;
use super::system;

static mut BUFFER: Vec<u8> = Vec::new();

#[allow(clippy::deref_addrof)]
pub unsafe fn buffer() -> &'static mut Vec<u8> {
    &mut *(&raw mut BUFFER)
}

pub unsafe fn mark() -> usize {
    buffer().len()
}

pub unsafe fn put(text: impl AsRef<[u8]>) {
    buffer().extend_from_slice(text.as_ref());
}

pub unsafe fn put_text(text: Text) {
    put(text.bytes());
}

pub unsafe fn take(mark: usize) -> Text {
    let text = Text::new(&buffer()[mark..]);
    buffer().truncate(mark);
    text
}

pub unsafe fn flush(file: isize, mark: usize) -> isize {
    let text = buffer().drain(mark..);
    if system::write_all(file as i32, text.as_slice()) {
        text.len() as isize
    } else {
        -1
    }
}

pub unsafe fn read(file: isize, first: *mut u8, length: usize) -> isize {
    system::read(file as i32, first.cast(), length)
}
