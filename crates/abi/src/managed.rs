//! Keeps managed pointers typed where a convention would pass them as integers, since a collector
//! finds them by their type. The registers and stack places stay those of C.

use lindworm_ir::gc::POINTER;
use lindworm_ir::{Error, Result, Type, Types};

use crate::{CType, Disposition, Passing};

pub(crate) fn keep_typed(types: &Types, c_type: &CType, passing: &mut Passing) -> Result<()> {
    let Some(aggregate) = c_type.as_aggregate().filter(|it| it.holds_managed) else {
        return Ok(());
    };
    passing.holds_managed = true;
    if passing.disposition != Disposition::Direct {
        return Ok(());
    }
    let leaves = aggregate.leaves.as_deref().unwrap_or_default();
    let managed = leaves.iter().filter(|leaf| leaf.scalar.lane == POINTER);
    let mut kept = 0;
    let mut word_at = |offset| {
        let is_managed = managed.clone().any(|leaf| leaf.offset == offset);
        kept += usize::from(is_managed);
        if is_managed { POINTER } else { Type::I64 }
    };
    for part in &mut passing.parts {
        if matches!(part.ty, Type::I64 | POINTER) {
            part.ty = word_at(part.offset);
        } else if [Type::I64, POINTER]
            .map(|word| types.array(word, 2))
            .contains(&part.ty)
        {
            // Only an array goes into registers either whole or not at all.
            part.ty = match [word_at(part.offset), word_at(part.offset + 8)] {
                [low, high] if low == high => types.array(low, 2),
                words => types.array(types.literal_struct(&words, false), 1),
            };
        }
    }
    if kept != managed.count() {
        return Err(Error::unsupported(
            "passing a managed pointer in a small packed or over-aligned struct",
        ));
    }
    Ok(())
}
