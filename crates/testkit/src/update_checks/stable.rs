//! Keeps the names of variables from one update to the next, so that diffs stay small.
//!
//! Old and new lines are aligned with their variables blanked. Each aligned pair then proposes
//! the old names for the new values, and is heard only if it contradicts nothing so far.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Scope;

/// A line with its variables blanked, and what stood in the blanks.
pub struct Shape {
    pub skeleton: String,
    pub variables: Vec<String>,
}

fn old_shape(pattern: &str) -> Shape {
    let variable = regex!(r"\[\[(\w+)(?::(?:[^\[\]]|\[[^\]]*\])*)?\]\]");
    let names = variable.captures_iter(pattern);
    Shape {
        skeleton: variable.replace_all(pattern.trim(), "[[]]").into(),
        variables: names.map(|parts| parts[1].into()).collect(),
    }
}

pub fn keep_old_names(new: &[Shape], old: &[&str], names: &mut Scope) {
    let old: Vec<_> = old.iter().map(|pattern| old_shape(pattern)).collect();

    let mut pending = vec![(0..old.len(), 0..new.len())];
    while let Some((mut old_range, mut new_range)) = pending.pop() {
        // Later lines speak first: they use what earlier ones define, and so say more.
        let pairs = align(&old, old_range.clone(), new, new_range.clone());
        let mut gaps = Vec::new();
        for (old_index, new_index) in pairs.into_iter().rev() {
            if adopt(&old[old_index], &new[new_index], names) {
                gaps.push((old_index + 1..old_range.end, new_index + 1..new_range.end));
                (old_range.end, new_range.end) = (old_index, new_index);
            }
        }
        if !gaps.is_empty() {
            gaps.push((old_range, new_range));
            pending.extend(
                gaps.into_iter()
                    .filter(|(a, b)| !a.is_empty() && !b.is_empty()),
            );
        }
    }
}

/// The pairs of equal lines, in order.
fn align(
    old: &[Shape],
    old_range: Range<usize>,
    new: &[Shape],
    new_range: Range<usize>,
) -> Vec<(usize, usize)> {
    // Both go in backwards, so that a run of like lines is aligned by its end.
    let backwards = |shapes: &[Shape]| -> Vec<String> {
        shapes.iter().rev().map(|it| it.skeleton.clone()).collect()
    };
    let (old_end, new_end) = (old_range.end, new_range.end);
    let (old, new) = (backwards(&old[old_range]), backwards(&new[new_range]));
    let operations = similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new);
    let equal = operations
        .iter()
        .filter(|it| it.tag() == similar::DiffTag::Equal);
    let pairs = equal.flat_map(|it| it.old_range().zip(it.new_range()));
    pairs
        .map(|(old, new)| (old_end - 1 - old, new_end - 1 - new))
        .rev()
        .collect()
}

fn adopt(old: &Shape, new: &Shape, names: &mut Scope) -> bool {
    let mut proposed = FxHashMap::default();
    for (key, name) in new.variables.iter().zip(&old.variables) {
        let is_consistent = match names.get(key).or(proposed.get(key).copied()) {
            Some(known) => known == name,
            None => !names.is_taken(name) && !proposed.values().any(|&other| other == name),
        };
        if !is_consistent {
            return false;
        }
        proposed.insert(key, name);
    }
    for (key, name) in proposed {
        if names.get(key).is_none() {
            names.own.insert(key.clone(), name.clone());
        }
    }
    true
}

/// Gives each key that has no name its natural one, or failing that the next with a free number.
pub fn name_the_rest<'a>(keys: impl Iterator<Item = (&'a String, &'a String)>, names: &mut Scope) {
    let (mut seen, mut clashing) = (FxHashSet::default(), Vec::new());
    for (key, natural) in keys {
        if names.get(key).is_some() || !seen.insert(key) {
            continue;
        }
        if names.is_taken(natural) {
            clashing.push((key, natural));
        } else {
            names.own.insert(key.clone(), natural.clone());
        }
    }
    // For each stem, the last run of numbers that was found to be taken.
    let mut runs = FxHashMap::<&str, Range<u64>>::default();
    for (key, natural) in clashing {
        let stem = natural.trim_end_matches(|character: char| character.is_ascii_digit());
        let first: u64 = natural[stem.len()..].parse::<u32>().map_or(1, u64::from);
        let run = runs.entry(stem).or_default();
        if !run.contains(&first) {
            *run = first..first;
        }
        while names.is_taken(&format!("{stem}{}", run.end)) {
            run.end += 1;
        }
        names.own.insert(key.clone(), format!("{stem}{}", run.end));
    }
}
