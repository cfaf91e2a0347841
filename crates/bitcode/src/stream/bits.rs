//! A cursor over bits.

/// How many bits of [`Bits::peek`] are always valid.
const WINDOW: u32 = 56;

/// How to read one number.
///
/// The lengths of chunked numbers follow no pattern, so up to four chunks are joined without a
/// branch.
#[derive(Clone, Copy)]
pub struct Step {
    literal: u64,
    /// The bits that say that another chunk follows; none if there are no chunks.
    marks: u64,
    /// Where each chunk's bits go.
    masks: [u64; 4],
    width: u32,
    /// The most bits that are read without a branch.
    reach: u32,
}

impl Step {
    pub const fn literal(literal: u64) -> Self {
        Self {
            literal,
            ..Self::fixed(0)
        }
    }

    /// For a width of up to 32.
    pub const fn fixed(width: u32) -> Self {
        Self {
            literal: 0,
            marks: 0,
            masks: [(1 << width) - 1, 0, 0, 0],
            width,
            reach: width,
        }
    }

    /// For a width from 2 to 32.
    pub const fn chunked(width: u32) -> Self {
        let mut step = Self::fixed(width);
        step.reach = 0;
        let (more, mut chunk) = (1 << (width - 1), 0);
        while chunk < 4 && step.reach + width <= WINDOW {
            step.marks |= more << step.reach;
            step.masks[chunk as usize] = (more - 1) << (step.reach - chunk);
            step.reach += width;
            chunk += 1;
        }
        step
    }
}

/// A position in a stream. Past the end it reads zeros, so that only loops need to check for it.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    /// In bits.
    pub position: usize,
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    let (mut word, rest) = ([0; 8], bytes.get(start..).unwrap_or_default());
    word[..rest.len()].copy_from_slice(rest);
    u64::from_le_bytes(word)
}

/// The most bits of a number that [`short_number`] reads.
const SHORT: u32 = 24;

/// The number in chunks of six bits that a word starts with, and its length. That is more than
/// [`WINDOW`] if there are over four chunks.
#[inline(always)]
fn short_number(word: u64) -> (u64, u32) {
    let ends = !word & 0x82_0820;
    let own = word & (ends ^ ends.wrapping_sub(1));
    let pairs = own & 0x1_f01f | own >> 1 & 0x3e_03e0;
    (
        pairs & 0x3ff | pairs >> 2 & 0xf_fc00,
        ends.trailing_zeros() + 1,
    )
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The next [`WINDOW`] bits or more, by one unaligned load.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8) {
            Some(word) => u64::from_le_bytes(word.try_into().expect("eight bytes")),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    /// A number of up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// A number in chunks of 2 to 32 bits. It ends after 64 bits, whatever its chunks say.
    #[inline(always)]
    pub fn chunked(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            shift += width - 1;
            if chunk & more == 0 || shift >= 64 {
                return value;
            }
        }
    }

    /// Reads a number for each of `steps`, several from each load.
    #[inline(always)]
    pub fn fill<'s>(&mut self, numbers: &mut [u64], steps: impl Iterator<Item = &'s Step>) {
        let (mut word, mut left) = (self.peek(), WINDOW);
        for (number, step) in numbers.iter_mut().zip(steps) {
            if left < step.reach {
                (word, left) = (self.peek(), WINDOW);
            }
            let [first, second, third, fourth] = step.masks;
            let ends = !word & step.marks;
            let length = if step.marks == 0 {
                *number = word & first | step.literal;
                step.width
            } else if ends != 0 {
                let own = word & (ends ^ (ends - 1));
                *number = own & first | own >> 1 & second | own >> 2 & third | own >> 3 & fourth;
                ends.trailing_zeros() + 1
            } else {
                *number = self.chunked(step.width);
                left = 0;
                continue;
            };
            word >>= length;
            left -= length;
            self.position += length as usize;
        }
    }

    /// The same for numbers in chunks of six bits: two from each load, so that no branch depends on
    /// their lengths.
    #[inline(always)]
    pub fn fill_plain(&mut self, numbers: &mut [u64]) {
        let (pairs, last) = numbers.as_chunks_mut();
        for pair in pairs {
            let word = self.peek();
            let (first, first_length) = short_number(word);
            let (second, second_length) = short_number(word.wrapping_shr(first_length));
            *pair = self.short_or_long([first, second], first_length + second_length);
        }
        if let [last] = last {
            let (number, length) = short_number(self.peek());
            [*last] = self.short_or_long([number], length);
        }
    }

    /// Moves past numbers that have proved short, or else reads them again.
    #[inline(always)]
    fn short_or_long<const N: usize>(&mut self, numbers: [u64; N], length: u32) -> [u64; N] {
        if length > 2 * SHORT {
            let mut bits = *self;
            let numbers = bits.long_numbers();
            self.position = bits.position;
            return numbers;
        }
        self.position += length as usize;
        numbers
    }

    #[cold]
    fn long_numbers<const N: usize>(&mut self) -> [u64; N] {
        std::array::from_fn(|_| self.long_number())
    }

    /// Takes up to eight chunks from one load.
    #[inline]
    fn long_number(&mut self) -> u64 {
        let word = self.peek();
        let ((low, low_length), (high, high_length)) =
            (short_number(word), short_number(word >> SHORT));
        let (number, length) = match (low_length, high_length) {
            (..=SHORT, _) => (low, low_length),
            (_, ..=SHORT) => (high << 20 | low, SHORT + high_length),
            _ => return self.chunked(6),
        };
        self.position += length as usize;
        number
    }

    /// Moves on to a multiple of 32 bits.
    #[inline]
    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

/// The bits of one load, from which a short record is read without another look at the stream.
#[derive(Clone, Copy)]
pub struct Window {
    word: u64,
    /// How many bits have been taken. It may count more than there were.
    pub(super) used: u32,
}

impl Window {
    #[inline(always)]
    pub(super) fn new(bits: &Bits) -> Self {
        Self {
            word: bits.peek(),
            used: 0,
        }
    }

    /// Whether all that has been read is right.
    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.used <= WINDOW
    }

    /// A number of up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        self.masked(width, ((1_u64 << width) - 1) as u32)
    }

    /// The same, with a mask of that width.
    #[inline(always)]
    pub fn masked(&mut self, width: u32, mask: u32) -> u64 {
        let number = self.word & u64::from(mask);
        self.word >>= width;
        self.used += width;
        number
    }

    /// A number in chunks of four bits, if it has just one.
    #[inline(always)]
    pub fn digit(&mut self) -> u64 {
        let chunk = self.fixed(4);
        self.used += (chunk as u32 & 8) * WINDOW;
        chunk
    }

    /// A number in chunks of six bits, if it has up to four.
    #[inline(always)]
    pub fn number(&mut self) -> u64 {
        let (number, length) = short_number(self.word);
        self.word = self.word.wrapping_shr(length);
        self.used += length;
        number
    }
}
