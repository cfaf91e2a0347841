//! Attribute groups, and the lists that join them.

use lindworm_ir::attributes::{
    Attribute, AttributeKind, AttributeShape, IntRange, MemoryEffects, MemoryLocation,
};
use lindworm_ir::upgrade::{legacy_memory, upgrade_function_attributes};
use lindworm_ir::{Align, AttributeList, AttributeSet, Attributes, Result, Type};
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::tables::{Tables, int_type, unknown, wide_number};
use crate::codes::{FUNCTION_PLACE, MEMORY_VERSION, attribute, decode_signed, simple};
use crate::damaged;
use crate::stream::{Block, Fields, Record};

/// The code of `nocapture`, which has become `captures(none)`.
const NO_CAPTURE: u64 = 11;

/// Each group's place and attributes, by its id.
pub type Groups = FxHashMap<u64, (u64, AttributeSet)>;

pub fn read_groups(
    attributes: &Attributes,
    tables: &Tables<'_>,
    mut block: Block<'_>,
    record: &mut Record,
) -> Result<Groups> {
    let (mut groups, mut members) = (Groups::default(), Vec::new());
    while let Some(code) = block.next_record(record)? {
        if code != simple::ATTRIBUTE_GROUP {
            continue;
        }
        let mut fields = record.fields();
        let [id, place] = fields.array()?;
        // Each argument of a call takes a few bits of the file.
        if place != FUNCTION_PLACE && place > 2 * tables.bytes.len() as u64 {
            return Err(unknown("parameter"));
        }
        let mut memory = MemoryEffects::UNKNOWN;
        while !fields.is_empty() {
            match old_memory(fields).filter(|_| place == FUNCTION_PLACE) {
                Some(effects) => {
                    memory = memory.intersection(effects);
                    fields.take(2)?;
                }
                None => members.push(read_attribute(tables, &mut fields)?),
            }
        }
        if memory != MemoryEffects::UNKNOWN {
            members.push(Attribute::Int(AttributeKind::Memory, memory.0));
        }
        let mut set = attributes.set(members.drain(..));
        if place == FUNCTION_PLACE {
            set = upgrade_function_attributes(attributes, set);
        }
        groups.insert(id, (place, set));
    }
    Ok(groups)
}

/// What the next attribute says about memory, if `memory` has replaced it on functions.
fn old_memory(fields: Fields<'_>) -> Option<MemoryEffects> {
    legacy_memory(match fields.0 {
        [0, 20, ..] => "readnone",
        [0, 21, ..] => "readonly",
        [0, 45, ..] => "argmemonly",
        [0, 49, ..] => "inaccessiblememonly",
        [0, 50, ..] => "inaccessiblemem_or_argmemonly",
        [0, 52, ..] => "writeonly",
        _ => return None,
    })
}

fn read_string(fields: &mut Fields<'_>) -> Result<Box<[u8]>> {
    let length = fields.0.iter().take_while(|&&number| number != 0).count();
    let text = Fields(fields.take(length as u64)?).bytes().collect();
    fields.next().map(|_| text)
}

fn read_attribute(tables: &Tables<'_>, fields: &mut Fields<'_>) -> Result<Attribute> {
    let form = fields.next()? as u32;
    if form == attribute::KEY || form == attribute::KEY_VALUE {
        let key = read_string(fields)?;
        let value = (form == attribute::KEY_VALUE).then(|| read_string(fields));
        return Ok(Attribute::String(
            key,
            value.transpose()?.unwrap_or_default(),
        ));
    }
    let code = fields.next()?;
    if (form, code) == (attribute::FLAG, NO_CAPTURE) {
        return Ok(Attribute::Int(AttributeKind::Captures, 0));
    }
    let kind = AttributeKind::from_code(code).ok_or_else(|| unknown("attribute"))?;
    Ok(match (form, kind.shape()) {
        (attribute::FLAG, AttributeShape::Flag) => kind.into(),
        (attribute::FLAG, _) if kind == AttributeKind::UwTable => Attribute::Int(kind, 2),
        // Whatever uses the list supplies the type that its parameter points to.
        (attribute::FLAG | attribute::UNTYPED, AttributeShape::Type)
            if tables.typed_pointers.are_used() =>
        {
            Attribute::Type(kind, Type::VOID)
        }
        (attribute::TYPED, AttributeShape::Type) => {
            Attribute::Type(kind, tables.ty(fields.next()?)?)
        }
        (attribute::INT, AttributeShape::Int) => {
            Attribute::Int(kind, payload(kind, fields.next()?)?)
        }
        (attribute::RANGE, AttributeShape::Range) => {
            Attribute::Range(Box::new(read_range(fields)?))
        }
        (attribute::RANGES, AttributeShape::Ranges) => {
            let [count, _width] = fields.array()?;
            let (pairs, _) = fields.take(count.saturating_mul(2))?.as_chunks();
            let range = |&[start, end]: &[u64; 2]| (decode_signed(start), decode_signed(end));
            Attribute::Initializes(pairs.iter().map(range).collect())
        }
        _ => {
            return Err(damaged(format_args!(
                "`{}` has the wrong form",
                kind.name()
            )));
        }
    })
}

fn payload(kind: AttributeKind, number: u64) -> Result<u64> {
    let is_valid = match kind {
        AttributeKind::Memory if number < MEMORY_VERSION => {
            // The third location stood for all the rest.
            let rest = MemoryEffects(number).at(MemoryLocation::Errno);
            return Ok(MemoryEffects(number & 0x3f)
                .with(MemoryLocation::Other, rest)
                .0);
        }
        AttributeKind::Memory => return Ok(number & MemoryEffects::UNKNOWN.0),
        AttributeKind::Align | AttributeKind::AlignStack => Align::new(number).is_some(),
        // A half's second bit means nothing without the first, nor its fourth without the third.
        AttributeKind::Captures => number <= 0xff && ((number >> 1) & 0x55 & !number) == 0,
        AttributeKind::UwTable => matches!(number, 1 | 2),
        _ => true,
    };
    let wrong = || damaged(format_args!("`{}` has the wrong value", kind.name()));
    is_valid.then_some(number).ok_or_else(wrong)
}

/// A width, then two bounds of that width.
pub fn read_range(fields: &mut Fields<'_>) -> Result<IntRange> {
    let bits = fields.next()?;
    int_type(bits)?;
    let counts = if bits > 64 {
        fields.next()?
    } else {
        1 << 32 | 1
    };
    let mut bound = |count| -> Result<BigUint> {
        let number = wide_number(fields.take(count)?);
        Ok(match number.bits() > bits {
            true => number % (BigUint::from(1_u8) << bits),
            false => number,
        })
    };
    Ok(IntRange {
        bits: bits as u32,
        lower: bound(counts & u64::from(u32::MAX))?,
        upper: bound(counts >> 32)?,
    })
}

/// Reads the lists by number, after the empty one.
pub fn read_lists(
    attributes: &Attributes,
    tables: &Tables<'_>,
    groups: &Groups,
    mut block: Block<'_>,
    record: &mut Record,
) -> Result<Vec<AttributeList>> {
    let mut lists = vec![AttributeList::EMPTY];
    // The function's, the result's, then the parameters'.
    let (mut sets, mut allowance) = (Vec::new(), tables.allowance());
    while let Some(code) = block.next_record(record)? {
        if code != simple::ATTRIBUTE_LIST {
            return Err(unknown("kind of attribute list"));
        }
        sets.clear();
        sets.resize(2, AttributeSet::EMPTY);
        for id in record.numbers() {
            let &(place, set) = groups.get(id).ok_or_else(|| unknown("attribute group"))?;
            let index = (place as u32).wrapping_add(1) as usize;
            let growth = (index + 1).saturating_sub(sets.len());
            allowance.spend(growth + attributes.members(set).len(), "attribute lists")?;
            sets.resize(sets.len().max(index + 1), AttributeSet::EMPTY);
            sets[index] = match sets[index] {
                AttributeSet::EMPTY => set,
                earlier => attributes.with(earlier, attributes.members(set).iter().cloned()),
            };
        }
        lists.push(attributes.list(sets[0], sets[1], &sets[2..]));
    }
    Ok(lists)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_captures_that_can_be_spelled_are_read() {
        let halves = [0, 1, 3, 4, 5, 7, 12, 13, 15];
        for number in 0..0x200 {
            let is_spelled = halves.contains(&(number & 15)) && halves.contains(&(number >> 4));
            assert_eq!(payload(AttributeKind::Captures, number).is_ok(), is_spelled);
        }
    }
}
