//! Attribute groups, and the lists that join them.

use lindworm_ir::attributes::{Attribute, AttributeKind, IntRange};
use lindworm_ir::{AttributeSet, Error, Result, sign_extend};
use num_bigint::BigUint;

use super::numbering::{Numbered, Numbering};
use super::words;
use crate::codes::{FUNCTION_PLACE, MEMORY_VERSION, attribute, block, encode_signed, simple};
use crate::stream::BlockWriter;

/// The block of groups, and the block of lists.
pub fn blocks(numbering: &mut Numbering<'_>) -> Result<[BlockWriter; 2]> {
    let attributes = &numbering.module.attributes;
    let (mut groups, mut lists) = (
        Numbered::default(),
        BlockWriter::new(block::ATTRIBUTE_LISTS, &[]),
    );
    for &list in &numbering.attribute_lists.list()[1..] {
        let own = [
            (FUNCTION_PLACE, attributes.function(list)),
            (0, attributes.result(list)),
        ];
        let placed = own
            .into_iter()
            .chain((1..).zip(attributes.parameters(list).iter().copied()));
        let ids = placed
            .filter(|it| it.1 != AttributeSet::EMPTY)
            .map(|it| groups.add(it) + 1);
        lists.record(simple::ATTRIBUTE_LIST, &ids.collect::<Vec<_>>());
    }
    let mut out = BlockWriter::new(block::ATTRIBUTE_GROUPS, &[]);
    for (id, &(place, set)) in (1..).zip(groups.list()) {
        let mut numbers = vec![id, place];
        for member in attributes.members(set) {
            if let Attribute::String(key, value) = member
                && (key.contains(&0) || value.contains(&0))
            {
                return Err(Error::new(
                    "bitcode cannot hold an attribute with a zero byte",
                ));
            }
            push_attribute(numbering, member, &mut numbers);
        }
        out.record(simple::ATTRIBUTE_GROUP, &numbers);
    }
    Ok([out, lists])
}

fn push_attribute(numbering: &mut Numbering<'_>, member: &Attribute, numbers: &mut Vec<u64>) {
    let mut start = |form: u32| {
        numbers.push(form.into());
        numbers.extend(member.kind().map(AttributeKind::code));
    };
    match member {
        Attribute::Flag(_) => start(attribute::FLAG),
        Attribute::Int(kind, number) => {
            start(attribute::INT);
            let is_memory = *kind == AttributeKind::Memory;
            numbers.push(number | if is_memory { MEMORY_VERSION } else { 0 });
        }
        Attribute::Type(_, ty) => {
            start(attribute::TYPED);
            numbers.push(numbering.ty(*ty));
        }
        Attribute::Range(range) => {
            start(attribute::RANGE);
            push_range(range, numbers);
        }
        Attribute::Initializes(ranges) => {
            start(attribute::RANGES);
            numbers.extend([ranges.len() as u64, 64]);
            numbers.extend(
                ranges
                    .iter()
                    .flat_map(|&(start, end)| [start, end].map(encode_signed)),
            );
        }
        Attribute::String(key, value) => {
            start(if value.is_empty() {
                attribute::KEY
            } else {
                attribute::KEY_VALUE
            });
            for text in [key]
                .into_iter()
                .chain((!value.is_empty()).then_some(value))
            {
                numbers.extend(text.iter().map(|&byte| u64::from(byte)).chain([0]));
            }
        }
    }
}

/// A width, then two bounds of that width.
pub fn push_range(range: &IntRange, numbers: &mut Vec<u64>) {
    let bounds = [&range.lower, &range.upper];
    numbers.push(range.bits.into());
    if range.bits > 64 {
        let [lower, upper] = bounds.map(words);
        numbers.push((upper.len() as u64) << 32 | lower.len() as u64);
        numbers.extend(lower.into_iter().chain(upper));
    } else {
        let low = |bound: &BigUint| bound.iter_u64_digits().next().unwrap_or(0).into();
        numbers.extend(bounds.map(|it| encode_signed(sign_extend(low(it), range.bits) as i64)));
    }
}
