//! AAPCS64, and Apple's variant. The back end counts the registers, so nothing here does.

use lindworm_ir::Type;

use crate::c_type::{Aggregate, Scalar};
use crate::lowering::{Question, Role};
use crate::{Abi, Passing};

/// The member of a homogeneous aggregate, and how many of it there are.
fn homogeneous(aggregate: &Aggregate) -> Option<(Scalar, u64)> {
    let leaves = aggregate.leaves.as_deref()?;
    let first = leaves.first()?.scalar;
    let is_alike = |other: Scalar| match first.is_vector() {
        true => other.is_vector() && other.size() == first.size(),
        false => other.is_float() && other.lane == first.lane,
    };
    let count = leaves.chunk_by(|a, b| a.offset == b.offset).count() as u64;
    let has_no_padding = count * first.size() == aggregate.size;
    let suits = count <= 4 && has_no_padding && leaves.iter().all(|it| is_alike(it.scalar));
    suits.then_some((first, count))
}

/// The type of pointer that an aggregate consists of, if it does.
fn sole_pointer(aggregate: &Aggregate) -> Option<Type> {
    let leaves = aggregate.leaves.as_deref()?;
    let first = leaves.first()?.scalar.lane;
    (first.is_pointer() && leaves.iter().all(|it| it.scalar.lane == first)).then_some(first)
}

pub(crate) fn classify(question: &Question<'_>, abi: Abi) -> Passing {
    let (is_apple, is_result) = (abi == Abi::AppleArm64, question.role == Role::Result);
    let Some(aggregate) = question.c_type.as_aggregate() else {
        let scalar = question.c_type.as_scalar().expect("not an aggregate");
        return (question.as_is()).extended_below(if is_apple { 32 } else { 0 }, scalar);
    };
    if let Some((member, count)) = homogeneous(aggregate) {
        let members = (question.types).array(member.value_type(question.types), count);
        let members = question.as_type(members);
        return match () {
            // A union's own IR type is made of integers.
            () if is_result && !aggregate.holds_union => question.as_is(),
            () if is_result || is_apple => members,
            () => members.with_stack_align(aggregate.member_align.clamp(8, 16)),
        };
    }
    let align = match is_apple || is_result {
        true => aggregate.align,
        false => aggregate.member_align,
    };
    let word = sole_pointer(aggregate).filter(|_| !is_result);
    let word = word.unwrap_or(Type::I64);
    match aggregate.size {
        17.. => question.indirect(),
        ..=8 if is_result => question.as_integer(),
        ..=8 => question.as_type(word),
        _ if align >= 16 => question.as_type(Type::I128),
        _ => question.as_type(question.types.array(word, 2)),
    }
}
