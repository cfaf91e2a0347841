//! A cursor over bits.

/// How many bits of [`Bits::peek`] are always valid.
const WINDOW: u32 = 56;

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

    /// Fills a list with numbers in chunks of six bits, several from each load.
    #[inline(always)]
    pub fn fill_chunked6(&mut self, numbers: &mut [u64]) {
        const MARKS: u64 = 0b100000_100000_100000_100000;
        let (mut word, mut used) = (self.peek(), 0);
        for number in numbers {
            if used > WINDOW - 24 {
                self.position += used as usize;
                (word, used) = (self.peek(), 0);
            }
            // The lengths follow no pattern, so up to four chunks are joined without a branch.
            let ends = !word & MARKS;
            if ends == 0 {
                self.position += used as usize;
                *number = self.chunked(6);
                (word, used) = (self.peek(), 0);
                continue;
            }
            let own = word & (ends ^ (ends - 1));
            *number = own & 0x1f | own >> 1 & 0x3e0 | own >> 2 & 0x7c00 | own >> 3 & 0xf_8000;
            let length = ends.trailing_zeros() + 1;
            word >>= length;
            used += length;
        }
        self.position += used as usize;
    }

    /// Moves on to a multiple of 32 bits.
    #[inline]
    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}
