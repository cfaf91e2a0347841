//! System V on x86-64: section 3.2.3 of its processor supplement.

use lindworm_ir::{Type, Types};
use smallvec::SmallVec;

use crate::c_type::{Aggregate, Leaf, Scalar};
use crate::lowering::{Question, Registers, Role};
use crate::{CType, Disposition, Part, Passing};

/// The class of an eightbyte.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Padding,
    Integer,
    Sse,
    SseUp,
    X87,
    X87Up,
    Memory,
}

use Class::*;

fn merge(one: Class, other: Class) -> Class {
    match (one, other) {
        _ if one == other => one,
        (Padding, class) | (class, Padding) => class,
        (Memory, _) | (_, Memory) => Memory,
        (Integer, _) | (_, Integer) => Integer,
        (X87 | X87Up, _) | (_, X87 | X87Up) => Memory,
        _ => Sse,
    }
}

fn scalar_classes(scalar: Scalar) -> [Class; 2] {
    let [low, high] = match scalar.lane {
        Type::X86_FP80 => [X87, X87Up],
        lane if lane.is_float() || scalar.is_vector() => [Sse, SseUp],
        _ => [Integer, Integer],
    };
    [low, if scalar.size() > 8 { high } else { Padding }]
}

/// `None` stands for memory.
fn aggregate_classes(aggregate: &Aggregate) -> Option<[Class; 2]> {
    let mut classes = [Padding; 2];
    for leaf in aggregate.leaves.as_ref().filter(|_| aggregate.size <= 16)? {
        if !leaf.offset.is_multiple_of(leaf.scalar.size()) {
            return None;
        }
        let reached = &mut classes[leaf.offset as usize / 8..];
        for (class, own) in reached.iter_mut().zip(scalar_classes(leaf.scalar)) {
            *class = merge(*class, own);
        }
    }
    match classes {
        [Memory, _] | [_, Memory] => None,
        [low, X87Up] if low != X87 => None,
        [low, SseUp] if low != Sse => Some([low, Sse]),
        _ => Some(classes),
    }
}

fn take(registers: &mut Registers, classes: [Class; 2]) -> bool {
    let count = |wanted| classes.iter().filter(|&&class| class == wanted).count() as u32;
    registers.take(count(Integer), count(Sse))
}

pub(crate) fn classify(question: &Question<'_>, registers: &mut Registers) -> Passing {
    let is_result = question.role == Role::Result;
    let Some(aggregate) = question.c_type.as_aggregate() else {
        let scalar = question.c_type.as_scalar().expect("not an aggregate");
        if !is_result {
            take(registers, scalar_classes(scalar));
        }
        return match scalar.is_vector() && scalar.size() == 8 {
            true => question.as_type(Type::DOUBLE),
            false => question.as_is().extended_below(32, scalar),
        };
    };
    let is_x87 = |member: &(u64, CType)| {
        member
            .1
            .as_scalar()
            .is_some_and(|it| it.lane == Type::X86_FP80)
    };
    if is_result && aggregate.is_complex && aggregate.members.iter().all(is_x87) {
        let part = |offset| Part {
            ty: Type::X86_FP80,
            offset,
        };
        return question.in_parts([0, 16].map(part).into());
    }
    match aggregate_classes(aggregate) {
        Some([X87, _]) if is_result => question.as_type(Type::X86_FP80),
        Some(classes) if classes[0] != X87 && (is_result || take(registers, classes)) => {
            question.in_parts(parts(question.types, aggregate, classes))
        }
        _ if is_result => {
            registers.take(1, 0);
            question.indirect()
        }
        // With no register left for it, an integer lands where the copy would.
        _ if registers.integer == 0 && aggregate.size <= 8 => question.as_integer(),
        _ => (question.answer(Disposition::ByValue)).with_stack_align(aggregate.align.max(8)),
    }
}

fn parts(types: &Types, aggregate: &Aggregate, classes: [Class; 2]) -> SmallVec<[Part; 2]> {
    let leaves = aggregate.leaves.as_deref().unwrap_or_default();
    let whole = |ty| SmallVec::from_slice(&[Part { ty, offset: 0 }]);
    match leaves {
        [leaf] if leaf.scalar.size() == 16 => return whole(leaf.scalar.value_type(types)),
        _ if classes[1] == SseUp => return whole(types.vector(Type::DOUBLE, 2)),
        _ => {}
    }
    let used = [0, 8].into_iter().zip(classes).filter(|it| it.1 != Padding);
    let part = |(offset, class)| {
        let overlaps = |it: &&Leaf| it.offset < offset + 8 && it.offset + it.scalar.size() > offset;
        let inside: SmallVec<[Leaf; 8]> = leaves.iter().filter(overlaps).copied().collect();
        let ty = eightbyte_type(types, &inside, class, aggregate.size - offset);
        Part { ty, offset }
    };
    let mut parts: SmallVec<[Part; 2]> = used.map(part).collect();
    if let [low, high] = &mut parts[..] {
        // As a struct, the pair must have its second part at offset 8.
        let layout = |ty| types.layout(ty).expect("a scalar or vector");
        if layout(low.ty).size.next_multiple_of(layout(high.ty).align) != 8 {
            low.ty = match classes[0] {
                Integer => Type::I64,
                _ => Type::DOUBLE,
            };
        }
    }
    parts
}

fn eightbyte_type(types: &Types, inside: &[Leaf], class: Class, bytes_left: u64) -> Type {
    let is_float = |leaf: &Leaf| leaf.scalar.is_float() && leaf.scalar.lane == Type::FLOAT;
    match inside {
        [leaf] if leaf.offset % 8 == 0 && leaf.scalar.size() <= 8 && !leaf.scalar.is_vector() => {
            leaf.scalar.member_type(types)
        }
        _ if class == Integer => Type::int(8 * bytes_left.min(8) as u32),
        [_, _] if inside.iter().all(is_float) => types.vector(Type::FLOAT, 2),
        _ => Type::DOUBLE,
    }
}
