//! The bit stream: blocks of records, which know nothing of the IR.
//!
//! A record is a code and a list of numbers. It is written either plainly, with each number in
//! chunks of six bits, or by an abbreviation that the stream has defined earlier.

mod bits;
mod blocks;
#[cfg(test)]
mod tests;
mod writer;

pub use bits::{Bits, Window};
pub use blocks::{Block, BlockInfo, Entry, Fields, Record, Span};
pub use writer::{Abbreviation, BitWriter, BlockWriter};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The width of an entry's id outside all blocks.
const OUTER_WIDTH: u32 = 2;

/// The record of the block-info block that says which block the next abbreviations are for.
const SET_BLOCK: u32 = 1;

/// The characters that fit in six bits.
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// One step of an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Always this number, in no bits.
    Literal(u64),
    /// A number of this width.
    Fixed(u32),
    /// Chunks of this width, whose top bit says that another follows.
    Chunked(u32),
    /// A count, then so many numbers in the encoding that comes next.
    Array,
    /// One of [`CHAR6`].
    Char6,
    /// A count, then so many bytes, aligned to words.
    Blob,
}
