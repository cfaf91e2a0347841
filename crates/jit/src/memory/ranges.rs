//! Keeps track of the free parts of a span of memory: first fit, with neighbours merged.

use std::ops::Range;

pub struct FreeRanges {
    /// Rising, and never empty or touching.
    ranges: Vec<Range<usize>>,
    total: usize,
}

impl FreeRanges {
    pub fn new(size: usize) -> FreeRanges {
        let mut free = FreeRanges {
            ranges: Vec::new(),
            total: 0,
        };
        free.give_back(0..size);
        free
    }

    pub fn total(&self) -> usize {
        self.total
    }

    pub fn take(&mut self, size: usize, alignment: usize) -> Option<Range<usize>> {
        if size == 0 {
            return Some(0..0);
        }
        let fits =
            |range: &Range<usize>| range.start.next_multiple_of(alignment) + size <= range.end;
        let index = self.ranges.iter().position(fits)?;
        let whole = self.ranges[index].clone();
        let start = whole.start.next_multiple_of(alignment);
        let (before, after) = (whole.start..start, start + size..whole.end);
        match (before.is_empty(), after.is_empty()) {
            (true, true) => _ = self.ranges.remove(index),
            (true, false) => self.ranges[index] = after,
            (false, true) => self.ranges[index] = before,
            (false, false) => {
                self.ranges[index] = after;
                self.ranges.insert(index, before);
            }
        }
        self.total -= size;
        Some(start..start + size)
    }

    pub fn give_back(&mut self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        self.total += range.len();
        let ranges = &mut self.ranges;
        let index = ranges.partition_point(|free| free.start < range.start);
        let joins_previous = index > 0 && ranges[index - 1].end == range.start;
        let joins_next = ranges
            .get(index)
            .is_some_and(|next| next.start == range.end);
        match (joins_previous, joins_next) {
            (true, true) => ranges[index - 1].end = ranges.remove(index).end,
            (true, false) => ranges[index - 1].end = range.end,
            (false, true) => ranges[index].start = range.start,
            (false, false) => ranges.insert(index, range),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn ranges_never_overlap_and_all_come_back(
            steps in prop::collection::vec((1..200usize, 0..7u32, any::<Option<usize>>()), 0..100),
        ) {
            let mut free = FreeRanges::new(2000);
            let mut taken: Vec<Range<usize>> = Vec::new();
            for (size, shift, victim) in steps {
                if let Some(new) = free.take(size, 1 << shift) {
                    prop_assert!(new.start % (1 << shift) == 0 && new.end <= 2000);
                    let is_apart = |old: &Range<_>| old.end <= new.start || new.end <= old.start;
                    prop_assert!(taken.iter().all(is_apart));
                    taken.push(new);
                }
                if let Some(index) = victim.and_then(|victim| victim.checked_rem(taken.len())) {
                    free.give_back(taken.swap_remove(index));
                }
            }
            taken.into_iter().for_each(|range| free.give_back(range));
            prop_assert_eq!(free.total(), 2000);
            prop_assert_eq!(free.take(2000, 1), Some(0..2000));
        }
    }
}
