//! Attributes and calling conventions.

use lindworm_ir::attributes::{
    ALLOC_KIND_NAMES, Attribute, AttributeKind, CaptureComponents, Captures, FLOAT_CLASS_NAMES,
    MemoryAccess, MemoryEffects, MemoryLocation,
};
use lindworm_ir::{AttributeSet, CallingConvention, spelling};

use super::Printer;
use super::constants::signed;
use crate::words;

/// The names of the rows that together make up `bits`. Earlier rows take their bits first.
pub fn names_of_bits<'a>(
    rows: impl IntoIterator<Item = (&'a str, u64)>,
    bits: &mut u64,
) -> Vec<&'a str> {
    let take = |&(_, mask): &(&str, u64)| {
        let is_set = mask != 0 && *bits & mask == mask;
        *bits &= if is_set { !mask } else { u64::MAX };
        is_set
    };
    rows.into_iter().filter(take).map(|row| row.0).collect()
}

fn capture_words(components: CaptureComponents) -> String {
    let rows = words::CAPTURES.map(|(name, part)| (name, part.bits().into()));
    match components.is_empty() {
        true => "none".to_owned(),
        false => names_of_bits(rows, &mut components.bits().into()).join(", "),
    }
}

impl Printer<'_> {
    /// Writes a space and the convention, unless it is C's.
    pub(super) fn convention(&mut self, CallingConvention(number): CallingConvention) {
        match words::CONVENTIONS.iter().find(|row| row.1 == number) {
            _ if number == 0 => {}
            Some((name, _)) => put!(self, " {name}"),
            None if words::RISCV_VLS.contains(&number) => put!(
                self,
                " riscv_vls_cc({})",
                32 << (number - words::RISCV_VLS.start())
            ),
            None => put!(self, " cc{number}"),
        }
    }

    /// Writes each attribute after a space.
    pub(super) fn attributes(&mut self, set: AttributeSet) {
        self.module
            .attributes
            .members(set)
            .iter()
            .for_each(|attribute| self.attribute(attribute));
    }

    /// The same, in the form that `attributes #N = { ... }` needs.
    pub(super) fn attribute_group(&mut self, set: AttributeSet) {
        for attribute in self.module.attributes.members(set) {
            match attribute {
                Attribute::Int(
                    kind @ (AttributeKind::Align | AttributeKind::AlignStack),
                    bytes,
                ) => put!(self, " {}={bytes}", kind.name()),
                _ => self.attribute(attribute),
            }
        }
    }

    /// Writes ` #N`, unless the set is empty.
    pub(super) fn group_reference(&mut self, set: AttributeSet) {
        if let Some(number) = self.numbering.group_numbers.get(&set) {
            put!(self, " #{number}");
        }
    }

    pub(super) fn attribute(&mut self, attribute: &Attribute) {
        self.word(attribute.kind().map(AttributeKind::name));
        match *attribute {
            Attribute::Flag(_) | Attribute::Int(AttributeKind::UwTable, 2) => {}
            Attribute::Type(_, ty) => {
                let spelled = self.spelled(ty);
                put!(self, "({spelled})");
            }
            Attribute::Int(AttributeKind::Align, bytes) => put!(self, " {bytes}"),
            Attribute::Int(kind, number) => put!(self, "({})", payload(kind, number)),
            Attribute::Range(ref range) => {
                let (lower, upper) = (
                    signed(&range.lower, range.bits),
                    signed(&range.upper, range.bits),
                );
                put!(self, "(i{} {lower}, {upper})", range.bits);
            }
            Attribute::Initializes(ref ranges) => {
                self.text("(");
                self.list(ranges, |printer, (start, end)| {
                    put!(printer, "({start}, {end})")
                });
                self.text(")");
            }
            Attribute::String(ref key, ref value) => {
                put!(self, " {}", spelling::quoted(key));
                if !value.is_empty() {
                    put!(self, "={}", spelling::quoted(value));
                }
            }
        }
    }
}

/// What stands in the parentheses of an attribute with a number.
fn payload(kind: AttributeKind, mut number: u64) -> String {
    let (high, low) = (number >> 32, number as u32);
    match kind {
        AttributeKind::UwTable => "sync".to_owned(),
        AttributeKind::AllocSize if low == u32::MAX => high.to_string(),
        AttributeKind::AllocSize | AttributeKind::VScaleRange => format!("{high},{low}"),
        AttributeKind::AllocKind => {
            let rows = ALLOC_KIND_NAMES.into_iter().zip((0..).map(|bit| 1 << bit));
            format!("\"{}\"", names_of_bits(rows, &mut number).join(","))
        }
        AttributeKind::NoFpClass => names_of_bits(FLOAT_CLASS_NAMES, &mut number).join(" "),
        AttributeKind::Captures => match Captures::unpack(number) {
            Captures { result, other } if result == other => capture_words(other),
            Captures { result, other } if other.is_empty() => {
                format!("ret: {}", capture_words(result))
            }
            Captures { result, other } => {
                format!("{}, ret: {}", capture_words(other), capture_words(result))
            }
        },
        AttributeKind::Memory => memory_words(MemoryEffects(number)),
        _ => number.to_string(),
    }
}

fn memory_words(effects: MemoryEffects) -> String {
    let word = |access: MemoryAccess| words::MEMORY_ACCESSES[usize::from(access.bits())].0;
    let usual = effects.at(MemoryLocation::Other);
    let first =
        (!usual.is_empty() || effects == MemoryEffects::NONE).then(|| word(usual).to_owned());
    let unusual = words::MEMORY_LOCATIONS
        .iter()
        .filter(|row| effects.at(row.1) != usual);
    let unusual =
        unusual.map(|&(name, location)| format!("{name}: {}", word(effects.at(location))));
    first
        .into_iter()
        .chain(unusual)
        .collect::<Vec<_>>()
        .join(", ")
}
