//! Finds the leftmost, longest match of a sequence of texts, expressions and repeats.
//!
//! Automata cannot repeat what they captured, so each expression is one step of a backtracking
//! search, which tries its longest match first. An automaton never goes on from a state that it
//! has had at the same place before. That keeps the time linear, except between a capture and
//! its repeat, where the outcome depends on the way taken. There, a budget ends the search.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use regex_automata::hybrid::LazyStateID;
use regex_automata::{Anchored, Input};
use rustc_hash::FxHashSet;

use super::posix::{Regex, Regexes};

/// The steps that a search may take: so many, and so many more for each byte of the text.
const BUDGET: (usize, usize) = (1 << 22, 1 << 12);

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
) -> Result<Option<Boundaries>, &'static str> {
    let exact = |step| exact_text(step, ignore_case);
    // Without its longest text there is no match, which settles most `-NOT`s at once.
    let longest = steps.iter().filter_map(exact).max_by_key(|text| text.len());
    if longest.is_some_and(|longest| memmem::find(text, longest).is_none()) {
        return Ok(None);
    }
    let opening = memmem::Finder::new(steps.first().and_then(exact).unwrap_or_default());
    let mut search = Search {
        steps,
        text,
        regexes,
        ignore_case,
        path_dependent: path_dependent(steps),
        visited: FxHashSet::default(),
        budget: BUDGET.0 + BUDGET.1 * text.len(),
    };
    let mut start = 0;
    while let Some(distance) = text.get(start..).and_then(|rest| opening.find(rest)) {
        start += distance;
        search.forget_before(start);
        if let Some(found) = search.longest_at(start)? {
            return Ok(Some(found));
        }
        start += 1;
    }
    Ok(None)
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
    budget: usize,
}

impl Search<'_> {
    /// Keeps the memory in proportion to a match, and not to the text.
    fn forget_before(&mut self, start: usize) {
        if self.visited.len() > self.visited.capacity() / 2 + 1024 {
            self.visited.retain(|visit| visit.1 >= start);
            self.visited.reserve(2 * self.visited.len());
        }
    }

    fn longest_at(&mut self, start: usize) -> Result<Option<Boundaries>, &'static str> {
        let mut best: Option<Boundaries> = None;
        let mut path = Vec::new();
        let mut pending = vec![(0, start)];
        while let Some((index, at)) = pending.pop() {
            let spent =
                "the search is past its limit; narrow the expressions of repeated variables";
            self.budget = self.budget.checked_sub(1).ok_or(spent)?;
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
        Ok(best)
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
            self.budget = self.budget.saturating_sub(1);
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
