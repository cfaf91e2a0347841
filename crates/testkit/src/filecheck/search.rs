//! Finds the leftmost, longest match of a sequence of texts, expressions and repeats.
//!
//! Automata cannot repeat what they captured, so each expression is one step of a backtracking
//! search, which tries its longest match first. An automaton never goes on from a state that it
//! has had at the same place before. That keeps the time linear, except between a capture and
//! its repeat, where the outcome depends on the way taken.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use regex_automata::hybrid::LazyStateID;
use regex_automata::{Anchored, Input};
use rustc_hash::FxHashSet;

use super::posix::{Regex, Regexes};

pub enum Step<'a> {
    Text(Cow<'a, [u8]>),
    Regex(Regex),
    /// What the step with this index matched.
    Repeat(usize),
}

/// Where each step of a match starts, and then where the last one ends.
pub type Boundaries = Vec<usize>;

pub fn search(
    steps: &[Step],
    text: &[u8],
    regexes: &mut Regexes,
    ignore_case: bool,
) -> Option<Boundaries> {
    let exact = |step| exact_text(step, ignore_case);
    // Without its longest text there is no match, which settles most `-NOT`s at once.
    if let Some(longest) = steps.iter().filter_map(exact).max_by_key(|text| text.len()) {
        memmem::find(text, longest)?;
    }
    let opening = memmem::Finder::new(steps.first().and_then(exact).unwrap_or_default());
    let mut search = Search {
        steps,
        text,
        regexes,
        ignore_case,
        path_dependent: path_dependent(steps),
        visited: FxHashSet::default(),
    };
    let mut start = 0;
    loop {
        start += opening.find(text.get(start..)?)?;
        if let Some(found) = search.longest_at(start) {
            return Some(found);
        }
        start += 1;
    }
}

fn exact_text<'a>(step: &'a Step, ignore_case: bool) -> Option<&'a [u8]> {
    match step {
        Step::Text(text) if !ignore_case => Some(text),
        _ => None,
    }
}

/// The steps from the first capture that is repeated to the last repeat.
fn path_dependent(steps: &[Step]) -> Range<usize> {
    let spans = steps
        .iter()
        .enumerate()
        .filter_map(|(at, step)| match step {
            Step::Repeat(capture) => Some(*capture..at),
            _ => None,
        });
    let joined = spans.reduce(|first, last| first.start.min(last.start)..last.end);
    joined.unwrap_or_default()
}

struct Search<'a> {
    steps: &'a [Step<'a>],
    text: &'a [u8],
    regexes: &'a mut Regexes,
    ignore_case: bool,
    path_dependent: Range<usize>,
    /// The step, the place, the state, and the generation of the cache that the state is in.
    visited: FxHashSet<(usize, usize, LazyStateID, usize)>,
}

impl Search<'_> {
    fn longest_at(&mut self, start: usize) -> Option<Boundaries> {
        let mut best: Option<Boundaries> = None;
        let mut path = Vec::new();
        let mut pending = vec![(0, start)];
        while let Some((index, at)) = pending.pop() {
            path.truncate(index);
            path.push(at);
            let wanted = match self.steps.get(index) {
                Some(Step::Text(text)) => &**text,
                Some(&Step::Repeat(capture)) => &self.text[path[capture]..path[capture + 1]],
                Some(&Step::Regex(regex)) => {
                    self.each_end(regex, index, at, |end| pending.push((index + 1, end)));
                    continue;
                }
                None => {
                    if best.as_ref().is_none_or(|best| best[index] < at) {
                        best = Some(path.clone());
                    }
                    continue;
                }
            };
            let is_wanted = |found: &[u8]| {
                found == wanted || self.ignore_case && found.eq_ignore_ascii_case(wanted)
            };
            if self.text.get(at..at + wanted.len()).is_some_and(is_wanted) {
                pending.push((index + 1, at + wanted.len()));
            }
        }
        best
    }

    /// Gives the ends of an expression's matches from `start`, shortest first.
    fn each_end(&mut self, regex: Regex, index: usize, start: usize, mut found: impl FnMut(usize)) {
        const NEVER_GIVES_UP: &str = "the automaton has no limit on clearing its cache";
        let (automaton, cache) = self.regexes.automaton(regex);
        let input = Input::new(self.text).range(start..).anchored(Anchored::Yes);
        let first = automaton.start_state_forward(cache, &input);
        let mut state = first.expect(NEVER_GIVES_UP);
        let may_skip = !self.path_dependent.contains(&index);
        for at in start..=self.text.len() {
            let next = match self.text.get(at) {
                Some(&byte) => automaton.next_state(cache, state, byte),
                None => automaton.next_eoi_state(cache, state),
            };
            state = next.expect(NEVER_GIVES_UP);
            let visit = (index, at, state, cache.clear_count());
            if state.is_dead() || may_skip && !self.visited.insert(visit) {
                return;
            }
            // An automaton reports a match one byte late.
            if state.is_match() {
                found(at);
            }
        }
    }
}
