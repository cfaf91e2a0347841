//! A stable sort whose code is compiled once.
//!
//! The standard sorts are compiled anew for each element type and each closure, some 10 KB a time,
//! which would be a tenth of the library's build. This one reaches the elements through a trait object,
//! and that costs a call for each comparison. So a sort that shows in profiles uses the standard one.

use std::cmp::Ordering;

/// Up to so many elements are sorted by insertion, without allocating.
const FEW: usize = 8;

/// Sorting that keeps equal elements in their order, as `sort`, `sort_by` and `sort_by_key` do.
pub trait Sort<T> {
    /// Sorts by a comparison.
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    /// Sorts by a key.
    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Sorts by the elements' own order.
    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering) {
        if self.len() > 1 {
            sort(self.len(), &mut (self, compare));
        }
    }
}

/// The elements, by their positions.
trait Elements {
    fn compare(&mut self, a: usize, b: usize) -> Ordering;
    fn swap(&mut self, a: usize, b: usize);
}

impl<T, F: FnMut(&T, &T) -> Ordering> Elements for (&mut [T], F) {
    fn compare(&mut self, a: usize, b: usize) -> Ordering {
        (self.1)(&self.0[a], &self.0[b])
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.0.swap(a, b);
    }
}

fn sort(count: usize, elements: &mut dyn Elements) {
    if count <= FEW {
        for mut at in 1..count {
            while at > 0 && elements.compare(at, at - 1).is_lt() {
                elements.swap(at, at - 1);
                at -= 1;
            }
        }
        return;
    }
    let mut sources = Vec::from_iter(0..count);
    sources.sort_by(|&a, &b| elements.compare(a, b));
    // Goes round each cycle of the permutation. A position that is done is its own source.
    for start in 0..count {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start {
                break;
            }
            elements.swap(at, source);
            at = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_agrees_with_the_standard_stable_sort(
            mut pairs in prop::collection::vec((0..12u8, any::<u32>()), 0..5 * FEW)
        ) {
            let mut expected = pairs.clone();
            expected.sort_by_key(|it| it.0);
            pairs.order_by_key(|it| it.0);
            prop_assert_eq!(pairs, expected);
        }
    }
}
