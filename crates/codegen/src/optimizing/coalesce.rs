//! Merges the two sides of copies and ties into groups, hottest first, where they are never live
//! at once. A group has one place at a time, so a merged copy needs no move.

use super::function::{Function, Kind};
use super::spans::{Span, Spans};
use super::{Describe, Effect};
use crate::Virtual;

/// A group with this many spans takes in no more, which bounds the cost of each merge.
const MOST_SPANS: usize = 8192;

/// A phi's copy goes before a tie that runs as often: left over, it may cost its edge a jump too.
const COPY_FAVOUR: f32 = 1.5;

/// Each group's leader ends up with the spans of all its members.
pub fn coalesce<T: Describe>(function: &mut Function<T>, spans: &mut [Spans]) {
    commute(function, spans);

    for (def, used) in hottest_first(function) {
        let mut sides = [def, used].map(|value| leader(&mut function.groups, value).index());
        if spans[sides[0]].len() > spans[sides[1]].len() {
            sides.reverse();
        }
        let [small, large] = sides;
        let is_alike = function.classes[small] == function.classes[large];
        if small != large
            && is_alike
            && spans[large].len() < MOST_SPANS
            && are_apart(&spans[small], &spans[large])
        {
            let moved = std::mem::take(&mut spans[small]);
            merge(&mut spans[large], &moved);
            function.groups[small] = Virtual(large as u32);
        }
    }
    for value in (0..function.classes.len() as u32).map(Virtual) {
        function.groups[value.index()] = leader(&mut function.groups, value);
    }
}

/// The def and the use of each copy and tie.
fn hottest_first<T: Describe>(function: &Function<T>) -> Vec<(Virtual, Virtual)> {
    let mut lists = [(); 2].map(|()| Vec::with_capacity(function.insts.len() / 2));
    let mut runs = Vec::with_capacity(function.blocks.len());
    for block in &function.blocks {
        let starts = lists.each_ref().map(Vec::len);
        for inst in &function.insts[block.insts.clone()] {
            for (def, used) in inst.ties() {
                let pair = (function.value(def), function.value(used));
                lists[usize::from(matches!(inst.kind, Kind::Copy))].push(pair);
            }
        }
        for (kind, favour) in [1.0, COPY_FAVOUR].into_iter().enumerate() {
            let run = starts[kind]..lists[kind].len();
            runs.extend((!run.is_empty()).then_some((favour * block.frequency, kind, run)));
        }
    }
    runs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut pairs = Vec::with_capacity(lists[0].len() + lists[1].len());
    for (_, kind, run) in runs {
        pairs.extend_from_slice(&lists[kind][run]);
    }
    pairs
}

fn leader(groups: &mut [Virtual], mut value: Virtual) -> Virtual {
    while groups[value.index()] != value {
        groups[value.index()] = groups[groups[value.index()].index()];
        value = groups[value.index()];
    }
    value
}

fn are_apart(small: &[Span], large: &[Span]) -> bool {
    small.iter().all(|span| {
        let next = large.get(large.partition_point(|other| other.end <= span.start));
        next.is_none_or(|other| other.start >= span.end)
    })
}

/// Adds spans, joining those that touch so that a chain of ties stays one span.
fn merge(spans: &mut Spans, new: &[Span]) {
    for &span in new {
        let at = spans.partition_point(|other| other.start < span.start);
        match spans[..at].last_mut() {
            Some(before) if before.end == span.start => before.end = span.end,
            _ => match spans.get_mut(at) {
                Some(after) if after.start == span.end => after.start = span.start,
                _ => spans.insert(at, span),
            },
        }
    }
}

/// Ties a commutative instruction or a choice to the operand that dies there; if both do, to the one
/// that comes from a phi, as an accumulator does. If neither does, to a constant, which can be made in place.
fn commute<T: Describe>(function: &mut Function<T>, spans: &mut [Spans]) {
    let mut from_phi = vec![false; function.classes.len()];
    let mut is_costly = from_phi.clone();
    for index in 0..function.insts.len() {
        let (reads, inst) = (2 * index as u32, function.insts[index]);
        if matches!(inst.kind, Kind::Copy) {
            inst.defs()
                .for_each(|def| from_phi[function.value(def).index()] = true);
        } else if inst.use_count == 0
            && function.effect(&inst) == (Effect::Constant { costly: true })
        {
            is_costly[function.value(inst.defs().start).index()] = true;
        }
        let Some((def, tied)) = inst.form().and(inst.ties().next()) else {
            continue;
        };
        let swapped = inst
            .form()
            .and_then(|form| match inst.use_count == 2 && T::commutes(form) {
                true => Some(*form),
                false => T::opposite_choice(form),
            });
        if let Some(swapped) = swapped {
            let [left, right] = [tied, tied + 1].map(|used| function.value(used).index());
            let ending = |value: usize, end: u32| {
                spans[value]
                    .binary_search_by_key(&end, |span| span.end)
                    .ok()
            };
            // An end at a gap inside a block is a death; this instruction does not start its block.
            let (left_ends, right_ends) = (ending(left, reads), ending(right, reads + 1));
            let prefers_right = left_ends.is_none() || from_phi[right] && !from_phi[left];
            let is_read_again =
                (tied + 2..inst.uses().end).any(|used| function.value(used).index() == right);
            let may_overwrite = !is_read_again || inst.tie_count == 1 && T::writes_last(&swapped);
            if let Some(span) =
                right_ends.filter(|_| left != right && prefers_right && may_overwrite)
            {
                function.operands.swap(tied, tied + 1);
                function.insts[index].kind = Kind::Machine(swapped);
                spans[right][span].end -= 1;
                if let Some(span) = left_ends {
                    spans[left][span].end += 1;
                }
            } else if inst.use_count == 2 && is_costly[right] && left_ends.or(right_ends).is_none()
            {
                function.operands.swap(tied, tied + 1);
                function.insts[index].kind = Kind::Machine(swapped);
            }
        }
        from_phi[function.value(def).index()] = from_phi[function.value(tied).index()];
    }
}
