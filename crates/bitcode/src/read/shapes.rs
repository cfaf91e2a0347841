//! Reads the commonest records straight from the bits.
//!
//! LLVM and our writer give them abbreviations of a few shapes. Once a shape is recognised, its
//! numbers come from one load, with no loop over steps. A record that is too long for that is left
//! where it is, for the general reader.

use lindworm_ir::Result;

use super::function::BodyReader;
use crate::codes::{block, inst};
use crate::stream::{Block, BlockInfo, Encoding, Fields, Window};

#[derive(Clone, Copy, Default)]
enum Kind {
    #[default]
    Other,
    Load,
    Store,
    ElementPointer,
    Jump,
    Fork,
    Binary,
    Cast,
    Comparison,
}

#[derive(Clone, Copy, Default)]
#[repr(align(8))]
struct Shape {
    kind: Kind,
    /// Zero if a type's number comes in chunks.
    type_width: u8,
    /// So many ones.
    type_mask: u32,
    /// Zero if there are no flags.
    flags_width: u8,
}

/// The shapes of the first abbreviations of a function's block.
pub struct Shapes([Shape; 32]);

impl Shape {
    fn of(encodings: &[Encoding]) -> Option<Self> {
        use Encoding::*;
        const NUMBER: Encoding = Chunked(6);
        let (&Literal(code), rest) = encodings.split_first()? else {
            return None;
        };
        let (kind, ty, flags): (_, _, &[Encoding]) = match (code.try_into().ok()?, rest) {
            (inst::LOAD, &[NUMBER, ty, Chunked(4), Fixed(1)]) => (Kind::Load, ty, &[]),
            (inst::STORE, [NUMBER, NUMBER, Chunked(4), Fixed(1)]) => (Kind::Store, NUMBER, &[]),
            (inst::GEP, &[Fixed(3), ty, Array, NUMBER]) => (Kind::ElementPointer, ty, &[]),
            (inst::BR, [NUMBER]) => (Kind::Jump, NUMBER, &[]),
            (inst::BR, [NUMBER, NUMBER, NUMBER]) => (Kind::Fork, NUMBER, &[]),
            (inst::BINARY, [NUMBER, NUMBER, Fixed(4), flags @ ..]) => (Kind::Binary, NUMBER, flags),
            (inst::CAST, [NUMBER, ty, Fixed(4), flags @ ..]) => (Kind::Cast, *ty, flags),
            (inst::COMPARE, [NUMBER, NUMBER, Fixed(6), flags @ ..]) => {
                (Kind::Comparison, NUMBER, flags)
            }
            _ => return None,
        };
        let type_width = match ty {
            NUMBER => 0,
            Fixed(width @ 1..=32) => width as u8,
            _ => return None,
        };
        let flags_width = match *flags {
            [] => 0,
            [Fixed(width @ ..=32)] => width as u8,
            _ => return None,
        };
        Some(Self {
            kind,
            type_width,
            type_mask: ((1_u64 << type_width) - 1) as u32,
            flags_width,
        })
    }

    #[inline(always)]
    fn type_number(self, bits: &mut Window) -> u64 {
        match self.type_width {
            0 => bits.number(),
            width => bits.masked(width.into(), self.type_mask),
        }
    }
}

impl Shapes {
    pub fn of(info: &BlockInfo) -> Self {
        let mut shapes = [Shape::default(); 32];
        for (id, encodings) in info.encodings(block::FUNCTION) {
            if let (Some(slot), Some(shape)) = (shapes.get_mut(id), Shape::of(encodings)) {
                *slot = shape;
            }
        }
        Self(shapes)
    }
}

impl BodyReader<'_> {
    /// Reads records for as long as they have a known shape.
    #[inline(always)]
    pub fn read_shaped_records(&mut self, shapes: &Shapes, block: &mut Block) -> Result<()> {
        while let Some((id, mut bits)) = block.look_ahead()
            && let Some(&shape) = shapes.0.get(id)
            && self.read_shaped(shape, &mut bits)?
        {
            block.pass(bits);
        }
        Ok(())
    }

    /// Says whether it has read the record.
    #[inline(always)]
    fn read_shaped(&mut self, shape: Shape, bits: &mut Window) -> Result<bool> {
        macro_rules! read {
            ($reader:ident: $($number:expr),+) => {{
                let numbers = [$($number),+];
                if bits.is_whole() {
                    self.$reader(Fields(&numbers))?;
                }
                bits.is_whole()
            }};
        }
        let flags = u32::from(shape.flags_width);
        Ok(match shape.kind {
            Kind::Other => false,
            Kind::Load => {
                read!(read_short_load: bits.number(), shape.type_number(bits), bits.digit(), bits.fixed(1))
            }
            Kind::Store => {
                read!(read_short_store: bits.number(), bits.number(), bits.digit(), bits.fixed(1))
            }
            Kind::Jump => read!(read_branch: bits.number()),
            Kind::Fork => read!(read_branch: bits.number(), bits.number(), bits.number()),
            Kind::Binary => {
                read!(read_binary: bits.number(), bits.number(), bits.fixed(4), bits.fixed(flags))
            }
            Kind::Cast => {
                read!(read_cast: bits.number(), shape.type_number(bits), bits.fixed(4), bits.fixed(flags))
            }
            Kind::Comparison => {
                read!(read_comparison: bits.number(), bits.number(), bits.fixed(6), bits.fixed(flags))
            }
            Kind::ElementPointer => {
                let (head, count) = ([bits.fixed(3), shape.type_number(bits)], bits.fixed(6));
                let [base, first] = [bits.number(), bits.number()];
                let second = if count == 3 { bits.number() } else { 0 };
                match count {
                    _ if !bits.is_whole() => false,
                    2 => self.read_short_element_pointer(head, [base, first])?,
                    3 => self.read_short_element_pointer(head, [base, first, second])?,
                    _ => false,
                }
            }
        })
    }
}
