//! Writes blocks and records.
//!
//! Each block has a buffer of its own and joins its parent when it is complete, so blocks can be
//! written in another order than the file's. A record takes the first abbreviation that fits it.

use super::{
    CHAR6, DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, Encoding, FIRST_ABBREVIATION, OUTER_WIDTH,
    PLAIN_RECORD, SET_BLOCK,
};

/// A record's code, and the encodings of its numbers.
pub type Abbreviation = (u32, &'static [Encoding]);

/// Bits, as they are appended.
#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// Fewer than 32 bits that are not in `bytes` yet.
    pending: u64,
    pending_width: u32,
}

impl BitWriter {
    /// Appends a number that fits in `width` bits, which are at most 32.
    pub fn fixed(&mut self, number: u64, width: u32) {
        self.pending |= number << self.pending_width;
        self.pending_width += width;
        if self.pending_width >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_width -= 32;
        }
    }

    pub fn chunked(&mut self, mut number: u64, width: u32) {
        let more = 1 << (width - 1);
        while number >= more {
            self.fixed(number & (more - 1) | more, width);
            number >>= width - 1;
        }
        self.fixed(number, width);
    }

    /// Pads to a word, then appends bytes and pads again.
    fn aligned_bytes(&mut self, bytes: &[u8]) {
        self.fixed(0, (32 - self.pending_width) % 32);
        self.bytes.extend_from_slice(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    /// All bits, padded to a word.
    pub fn finish(mut self) -> Vec<u8> {
        self.aligned_bytes(&[]);
        self.bytes
    }

    fn encoded(&mut self, number: u64, encoding: Encoding) {
        match encoding {
            Encoding::Fixed(width) => self.fixed(number, width),
            Encoding::Chunked(width) => self.chunked(number, width),
            Encoding::Char6 => self.fixed(char6(number).expect("it fits") as u64, 6),
            Encoding::Literal(_) | Encoding::Array | Encoding::Blob => {}
        }
    }
}

fn char6(character: u64) -> Option<usize> {
    CHAR6.iter().position(|&it| u64::from(it) == character)
}

fn fits(number: u64, encoding: Encoding) -> bool {
    match encoding {
        Encoding::Literal(only) => number == only,
        Encoding::Fixed(width) => number >> width == 0,
        Encoding::Chunked(_) => true,
        Encoding::Char6 => char6(number).is_some(),
        Encoding::Array | Encoding::Blob => false,
    }
}

/// The encodings of the single numbers, and of each element of the array that may follow.
fn split_array(encodings: &[Encoding]) -> (&[Encoding], Option<Encoding>) {
    match encodings {
        [singles @ .., Encoding::Array, each] => (singles, Some(*each)),
        singles => (singles, None),
    }
}

fn all_fit(numbers: &[u64], encodings: &[Encoding]) -> bool {
    let (singles, each) = split_array(encodings);
    numbers
        .split_at_checked(singles.len())
        .is_some_and(|(first, rest)| {
            first
                .iter()
                .zip(singles)
                .all(|(&number, &encoding)| fits(number, encoding))
                && rest
                    .iter()
                    .all(|&number| each.is_some_and(|each| fits(number, each)))
        })
}

/// One block, or the outside of all blocks.
pub struct BlockWriter {
    id: u32,
    bits: BitWriter,
    width: u32,
    abbreviations: &'static [Abbreviation],
}

impl BlockWriter {
    /// The outside of all blocks.
    pub fn stream(magic: [u8; 4]) -> Self {
        let mut stream = Self::inheriting(0, &[]);
        stream.bits.aligned_bytes(&magic);
        stream
    }

    /// A block whose abbreviations the block-info block defines.
    pub fn inheriting(id: u32, abbreviations: &'static [Abbreviation]) -> Self {
        let last_id = FIRST_ABBREVIATION + abbreviations.len() as u64 - 1;
        Self {
            id,
            bits: BitWriter::default(),
            width: OUTER_WIDTH.max(last_id.ilog2() + 1),
            abbreviations,
        }
    }

    /// A block that defines its own abbreviations.
    pub fn new(id: u32, abbreviations: &'static [Abbreviation]) -> Self {
        let mut block = Self::inheriting(id, abbreviations);
        block.define(abbreviations);
        block
    }

    /// In the block-info block, gives all blocks of one kind their abbreviations.
    pub fn define_for(&mut self, id: u32, abbreviations: &[Abbreviation]) {
        self.record(SET_BLOCK, &[id.into()]);
        self.define(abbreviations);
    }

    fn define(&mut self, abbreviations: &[Abbreviation]) {
        let bits = &mut self.bits;
        for &(code, encodings) in abbreviations {
            bits.fixed(DEFINE_ABBREVIATION, self.width);
            bits.chunked(1 + encodings.len() as u64, 5);
            for &encoding in [Encoding::Literal(code.into())].iter().chain(encodings) {
                let (kind, width) = match encoding {
                    Encoding::Literal(number) => {
                        bits.fixed(1, 1);
                        bits.chunked(number, 8);
                        continue;
                    }
                    Encoding::Fixed(width) => (1, Some(width)),
                    Encoding::Chunked(width) => (2, Some(width)),
                    Encoding::Array => (3, None),
                    Encoding::Char6 => (4, None),
                    Encoding::Blob => (5, None),
                };
                bits.fixed(kind << 1, 4);
                if let Some(width) = width {
                    bits.chunked(width.into(), 5);
                }
            }
        }
    }

    /// Writes the id of the first abbreviation for `code` that is accepted, and returns it.
    fn choose(
        &mut self,
        code: u32,
        accept: impl Fn(&[Encoding]) -> bool,
    ) -> Option<&'static [Encoding]> {
        let all = self.abbreviations;
        let index = all.iter().position(|it| it.0 == code && accept(it.1))?;
        self.bits
            .fixed(FIRST_ABBREVIATION + index as u64, self.width);
        Some(all[index].1)
    }

    pub fn record(&mut self, code: u32, numbers: &[u64]) {
        let chosen = self.choose(code, |encodings| all_fit(numbers, encodings));
        let (singles, each) = split_array(chosen.unwrap_or_else(|| {
            self.bits.fixed(PLAIN_RECORD, self.width);
            self.bits.chunked(code.into(), 6);
            &[Encoding::Array, Encoding::Chunked(6)]
        }));
        for (&number, &encoding) in numbers.iter().zip(singles) {
            self.bits.encoded(number, encoding);
        }
        if let Some(each) = each {
            let rest = &numbers[singles.len()..];
            self.bits.chunked(rest.len() as u64, 6);
            rest.iter()
                .for_each(|&number| self.bits.encoded(number, each));
        }
    }

    /// A record of some numbers and then characters.
    pub fn text(&mut self, code: u32, numbers: &[u64], text: &[u8]) {
        let characters = text.iter().map(|&byte| u64::from(byte));
        self.record(
            code,
            &numbers
                .iter()
                .copied()
                .chain(characters)
                .collect::<Vec<_>>(),
        );
    }

    /// A record of some numbers and then a blob, for which the block has an abbreviation.
    pub fn blob(&mut self, code: u32, numbers: &[u64], blob: &[u8]) {
        let chosen = self.choose(code, |encodings| encodings.ends_with(&[Encoding::Blob]));
        for (&number, &encoding) in numbers.iter().zip(chosen.expect("an abbreviation")) {
            self.bits.encoded(number, encoding);
        }
        self.bits.chunked(blob.len() as u64, 6);
        self.bits.aligned_bytes(blob);
    }

    /// Ends an inner block and appends it.
    pub fn block(&mut self, mut inner: Self) {
        inner.bits.fixed(END_BLOCK, inner.width);
        self.bits.fixed(ENTER_BLOCK, self.width);
        self.bits.chunked(inner.id.into(), 8);
        self.bits.chunked(inner.width.into(), 4);
        let content = inner.bits.finish();
        self.bits
            .aligned_bytes(&((content.len() / 4) as u32).to_le_bytes());
        self.bits.aligned_bytes(&content);
    }

    /// The bytes of a whole stream.
    pub fn finish(self) -> Vec<u8> {
        self.bits.finish()
    }
}
