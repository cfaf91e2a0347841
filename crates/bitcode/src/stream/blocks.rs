//! Reads blocks and records.
//!
//! A block states its length, so a reader steps over every inner block and is handed its
//! [`Span`], to open now, later or never. Nothing nests on the stack.

use std::iter::repeat;
use std::num::NonZeroU32;
use std::ops::Range;

use lindworm_ir::Result;

use super::bits::Step;
use super::{
    Bits, CHAR6, DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, Encoding, FIRST_ABBREVIATION,
    OUTER_WIDTH, PLAIN_RECORD, SET_BLOCK, Window,
};
use crate::damaged;

/// The most steps of an abbreviation. Literals take no bits, so more would cost time for nothing.
const MAX_STEPS: usize = 64;

/// How plain records, and the lengths of arrays, are written.
const PLAIN: Step = Step::chunked(6);

fn step(encoding: Encoding) -> Result<Step> {
    Ok(match encoding {
        Encoding::Literal(value) => Step::literal(value),
        Encoding::Chunked(0) => Step::fixed(0),
        Encoding::Fixed(width @ ..=32) => Step::fixed(width),
        Encoding::Chunked(width @ 2..=32) => Step::chunked(width),
        Encoding::Char6 => Step::fixed(6),
        _ => return Err(damaged("an abbreviation is malformed")),
    })
}

/// What follows an abbreviation's single numbers.
#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Step),
    Characters,
    Blob,
    /// No record can be read by it. As in LLVM, that matters only if one tries.
    Malformed,
}

struct Abbreviation {
    /// `None` if the code is not a literal, but the first step.
    code: Option<u64>,
    /// The single numbers, then the length of any tail.
    steps: Box<[Step]>,
    tail: Tail,
    /// A bit for each of the steps that is a six-bit character.
    characters: u64,
    encodings: Box<[Encoding]>,
}

impl Abbreviation {
    fn read(bits: &mut Bits<'_>) -> Result<Self> {
        let count = bits.chunked(5);
        if count > MAX_STEPS as u64 {
            return Err(damaged("an abbreviation is past the limit of 64 steps"));
        }
        let read_encoding = |_| {
            if bits.fixed(1) == 1 {
                return Ok(Encoding::Literal(bits.chunked(8)));
            }
            Ok(match bits.fixed(3) {
                1 => Encoding::Fixed(bits.chunked(5).min(64) as u32),
                2 => Encoding::Chunked(bits.chunked(5).min(64) as u32),
                3 => Encoding::Array,
                4 => Encoding::Char6,
                5 => Encoding::Blob,
                _ => return Err(damaged("an abbreviation is malformed")),
            })
        };
        let encodings = (0..count).map(read_encoding).collect::<Result<Vec<_>>>()?;
        Ok(Self::new(&encodings).unwrap_or_else(|_| Self {
            code: Some(0),
            steps: Box::default(),
            tail: Tail::Malformed,
            characters: 0,
            encodings: Box::default(),
        }))
    }

    /// Spells a record's single characters, and returns its code.
    #[cold]
    fn finish_unusual(&self, record: &mut Record) -> u64 {
        for (index, number) in record.numbers[..MAX_STEPS].iter_mut().enumerate() {
            if self.characters >> index & 1 == 1 {
                *number = CHAR6[*number as usize].into();
            }
        }
        self.code.unwrap_or_else(|| {
            record.numbers[..record.length].rotate_left(1);
            record.pop()
        })
    }

    fn new(encodings: &[Encoding]) -> Result<Self> {
        let (singles, tail) = match encodings {
            [singles @ .., Encoding::Array, Encoding::Char6] => (singles, Tail::Characters),
            [singles @ .., Encoding::Array, each] => (singles, Tail::Array(step(*each)?)),
            [singles @ .., Encoding::Blob] => (singles, Tail::Blob),
            singles => (singles, Tail::None),
        };
        let (code, singles) = match singles {
            [] => return Err(damaged("an abbreviation has no code")),
            [Encoding::Literal(code), rest @ ..] => (Some(*code), rest),
            all => (None, all),
        };
        let length = (!matches!(tail, Tail::None)).then_some(Ok(PLAIN));
        let steps = singles.iter().copied().map(step).chain(length);
        let mark = |bits, &it| bits << 1 | u64::from(it == Encoding::Char6);
        Ok(Self {
            code,
            steps: steps.collect::<Result<_>>()?,
            tail,
            characters: singles.iter().rfold(0, mark),
            encodings: encodings.into(),
        })
    }
}

/// Where a block lies.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// What kind of block it is.
    pub id: u32,
    /// Of an entry's id.
    width: NonZeroU32,
    /// In words.
    start: u32,
    end: u32,
}

// A module keeps one for each of its functions.
const _: () = assert!(size_of::<Option<Span>>() == 16);

/// The abbreviations that each kind of block starts with.
#[derive(Default)]
pub struct BlockInfo(Vec<Vec<Abbreviation>>);

impl BlockInfo {
    /// Reads a block-info block.
    pub fn read(bytes: &[u8], span: Span) -> Result<Self> {
        // Blocks with higher ids are never opened.
        const KNOWN: u64 = 32;
        let mut info = Self((0..=KNOWN).map(|_| Vec::new()).collect());
        let mut block = Block::new(bytes, span, &[]);
        let (mut record, mut target) = (Record::default(), KNOWN);
        loop {
            let entry = block.next(&mut record)?;
            info.0[target as usize].append(&mut block.own);
            match entry {
                Entry::End => return Ok(info),
                Entry::Record(SET_BLOCK) => target = record.fields().next()?.min(KNOWN),
                _ => {}
            }
        }
    }

    /// The id and the encodings of each abbreviation that a kind of block starts with.
    pub fn encodings(&self, block: u32) -> impl Iterator<Item = (usize, &[Encoding])> {
        let list = self.0.get(block as usize).into_iter().flatten();
        (FIRST_ABBREVIATION as usize..).zip(list.map(|it| &*it.encodings))
    }

    /// A reader at the start of a block.
    #[inline]
    pub fn open<'a>(&'a self, bytes: &'a [u8], span: Span) -> Block<'a> {
        let inherited = self.0.get(span.id as usize);
        Block::new(bytes, span, inherited.map_or(&[], |list| list))
    }
}

/// What a block holds next.
pub enum Entry {
    /// A record with this code.
    Record(u32),
    /// An inner block, which the reader has stepped over.
    Block(Span),
    /// Nothing more.
    End,
}

/// The storage for one record at a time.
pub struct Record {
    /// Never shorter than [`MAX_STEPS`], and only valid up to `length`.
    numbers: Vec<u64>,
    length: usize,
    /// The bytes of the stream that are the last blob read.
    pub blob: Range<usize>,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            numbers: vec![0; MAX_STEPS],
            length: 0,
            blob: 0..0,
        }
    }
}

impl Record {
    #[inline(always)]
    pub fn numbers(&self) -> &[u64] {
        &self.numbers[..self.length]
    }

    #[inline(always)]
    pub fn fields(&self) -> Fields<'_> {
        Fields(self.numbers())
    }

    #[inline(always)]
    fn pop(&mut self) -> u64 {
        self.length -= 1;
        self.numbers[self.length]
    }

    /// Replaces the last number with room for so many.
    #[inline(always)]
    fn extend_by_last(&mut self, bits_left: usize) -> Result<&mut [u64]> {
        let count = self.pop();
        self.extend(count, bits_left)
    }

    /// Room for more numbers, each of which takes a bit or more of the `bits_left`.
    #[inline(always)]
    fn extend(&mut self, count: u64, bits_left: usize) -> Result<&mut [u64]> {
        if count > bits_left as u64 {
            return Err(damaged("a record is longer than its block"));
        }
        let start = self.length;
        self.length += count as usize;
        if self.numbers.len() < self.length {
            self.numbers.resize(self.length, 0);
        }
        Ok(&mut self.numbers[start..self.length])
    }
}

/// The numbers of a record that are yet to be used.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u64]);

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(too_short)
    }

    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// The next number, or zero from a record that ends early.
    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(too_short)?;
        self.0 = rest;
        Ok(*first)
    }

    pub fn take(&mut self, count: u64) -> Result<&'a [u64]> {
        self.0.split_off(..count as usize).ok_or_else(too_short)
    }

    /// A count, then so many numbers.
    pub fn counted(&mut self) -> Result<Self> {
        let count = self.next()?;
        self.take(count).map(Self)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The rest, as characters.
    pub fn bytes(self) -> impl Iterator<Item = u8> + 'a {
        self.0.iter().map(|&number| number as u8)
    }
}

#[cold]
fn too_short() -> lindworm_ir::Error {
    damaged("a record is too short")
}

/// Reads the entries of one block.
pub struct Block<'a> {
    bits: Bits<'a>,
    width: u32,
    /// So many ones.
    mask: u32,
    end: usize,
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
}

impl<'a> Block<'a> {
    #[inline]
    fn new(bytes: &'a [u8], span: Span, inherited: &'a [Abbreviation]) -> Self {
        Self {
            bits: Bits::new(bytes, span.start as usize * 32),
            width: span.width.get(),
            mask: u32::MAX >> (32 - span.width.get()),
            end: span.end as usize * 32,
            inherited,
            own: Vec::new(),
        }
    }

    /// The outermost blocks of a stream, which follow its magic number.
    pub fn outermost(bytes: &'a [u8]) -> impl Iterator<Item = Result<Span>> + 'a {
        let whole = Span {
            id: 0,
            width: const { NonZeroU32::new(OUTER_WIDTH).unwrap() },
            start: 1,
            end: u32::try_from(bytes.len() / 4).unwrap_or(u32::MAX),
        };
        let mut stream = Self::new(bytes, whole, &[]);
        std::iter::from_fn(move || {
            // Archives and editors may leave a few bytes of padding.
            let has_more = stream.bits_left() > 64 && stream.bits.fixed(OUTER_WIDTH) == ENTER_BLOCK;
            has_more.then(|| stream.step_over_block())
        })
    }

    #[inline(always)]
    fn bits_left(&self) -> usize {
        self.end.saturating_sub(self.bits.position)
    }

    /// The next entry's id, and the bits that follow it. The reader stays where it is.
    #[inline(always)]
    pub fn look_ahead(&self) -> Option<(usize, Window)> {
        let mut window = Window::new(&self.bits);
        (self.bits.position < self.end)
            .then(|| (window.masked(self.width, self.mask) as usize, window))
    }

    /// Moves past the record that has been read from a window.
    #[inline(always)]
    pub fn pass(&mut self, window: Window) {
        self.bits.position += window.used as usize;
    }

    /// The next entry. A record's numbers go to `record`.
    #[inline(always)]
    pub fn next(&mut self, record: &mut Record) -> Result<Entry> {
        loop {
            if self.bits.position >= self.end {
                return Err(damaged("a block has no end"));
            }
            let code = match self.bits.fixed(self.width) {
                id @ FIRST_ABBREVIATION.. => self.abbreviated(id - FIRST_ABBREVIATION, record)?,
                PLAIN_RECORD => self.plain(record)?,
                END_BLOCK => return Ok(Entry::End),
                ENTER_BLOCK => return self.step_over_block().map(Entry::Block),
                DEFINE_ABBREVIATION => {
                    let mut bits = self.bits;
                    self.own.push(Abbreviation::read(&mut bits)?);
                    self.bits = bits;
                    continue;
                }
            };
            return Ok(Entry::Record(code as u32));
        }
    }

    /// The code of the next record, passing over inner blocks.
    pub fn next_record(&mut self, record: &mut Record) -> Result<Option<u32>> {
        loop {
            match self.next(record)? {
                Entry::Record(code) => return Ok(Some(code)),
                Entry::Block(_) => {}
                Entry::End => return Ok(None),
            }
        }
    }

    #[inline(always)]
    fn plain(&mut self, record: &mut Record) -> Result<u64> {
        let (mut bits, mut head) = (self.bits, [0; 2]);
        bits.fill_plain(&mut head);
        let [code, count] = head;
        record.length = 0;
        bits.fill_plain(record.extend(count, self.end.saturating_sub(bits.position) / 6)?);
        self.bits.position = bits.position;
        Ok(code)
    }

    #[inline(always)]
    fn abbreviated(&mut self, index: u64, record: &mut Record) -> Result<u64> {
        let own = || self.own.get(index as usize - self.inherited.len());
        let Some(abbreviation) = self.inherited.get(index as usize).or_else(own) else {
            return Err(damaged("a record has an unknown abbreviation"));
        };
        let mut bits = self.bits;
        record.length = abbreviation.steps.len();
        bits.fill(&mut record.numbers, abbreviation.steps.iter());
        let bits_left = self.end.saturating_sub(bits.position);
        match &abbreviation.tail {
            Tail::None => {}
            Tail::Malformed => return Err(damaged("an abbreviation is malformed")),
            Tail::Array(step) => bits.fill(record.extend_by_last(bits_left)?, repeat(step)),
            Tail::Characters => {
                let numbers = record.extend_by_last(bits_left)?;
                numbers.fill_with(|| CHAR6[bits.fixed(6) as usize].into());
            }
            Tail::Blob => {
                bits.align();
                let (start, length) = (bits.position / 8, record.pop());
                if bits.position > self.end || length > (self.end / 8 - start) as u64 {
                    return Err(damaged("a blob is longer than its block"));
                }
                record.blob = start..start + length as usize;
                bits.position = record.blob.end * 8;
                bits.align();
            }
        }
        self.bits.position = bits.position;
        Ok(match abbreviation.code {
            Some(code) if abbreviation.characters == 0 => code,
            _ => abbreviation.finish_unusual(record),
        })
    }

    #[inline(always)]
    fn step_over_block(&mut self) -> Result<Span> {
        let id = u32::try_from(self.bits.chunked(8)).unwrap_or(u32::MAX);
        let width = NonZeroU32::new(self.bits.chunked(4) as u32);
        self.bits.align();
        let length = self.bits.fixed(32) * 32;
        let fits = |width: &NonZeroU32| width.get() <= 32 && length <= self.bits_left() as u64;
        let width = width
            .filter(fits)
            .ok_or_else(|| damaged("a block is cut short"))?;
        let start = self.bits.position;
        self.bits.position += length as usize;
        Ok(Span {
            id,
            width,
            start: (start / 32) as u32,
            end: (self.bits.position / 32) as u32,
        })
    }

    /// The bytes of a record's blob.
    pub fn blob(&self, record: &Record) -> &'a [u8] {
        &self.bits.bytes()[record.blob.clone()]
    }
}
