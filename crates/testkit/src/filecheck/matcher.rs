//! Matches directives against the input, and says what went wrong.

use std::collections::BTreeSet;
use std::ops::Range;

use super::directive::{Directive, Kind, Origin, Script};
use super::dump::{self, Annotation};
use super::pattern::Context;
use super::source::Source;
use super::{Dump, Options, Report, Verdict};

type Span = Range<usize>;

pub fn run(script: Script, checks: &Source, input: &Source, options: &Options) -> Report {
    let mut matcher = Matcher {
        checks,
        input,
        options,
        implicit: &script.implicit,
        context: script.context,
        messages: Vec::new(),
        annotations: Vec::new(),
    };
    let passed = matcher.blocks(&script.directives);
    let dumps = options.dump == Dump::Always || options.dump == Dump::Fail && !passed;
    // The dump shows the remarks better.
    let shown = matcher
        .messages
        .into_iter()
        .filter(|(is_error, _)| *is_error || !dumps);
    let mut text: String = shown.map(|(_, message)| message).collect();
    if dumps {
        text += &dump::render(matcher.annotations, checks, input, options);
    }
    let verdict = if passed {
        Verdict::Passed
    } else {
        Verdict::Mismatch
    };
    Report { verdict, text }
}

/// Each method that gives `None` has reported why.
struct Matcher<'a> {
    checks: &'a Source<'a>,
    input: &'a Source<'a>,
    options: &'a Options,
    implicit: &'a [Directive],
    context: Context,
    /// Diagnostics, each with whether it belongs to an error.
    messages: Vec<(bool, String)>,
    annotations: Vec<Annotation>,
}

impl<'a> Matcher<'a> {
    /// Labels are found first. The blocks that end in them pass or fail on their own.
    fn blocks(&mut self, directives: &'a [Directive]) -> bool {
        let is_label = |directive: &Directive| directive.kind == Kind::Label;
        let mut blocks: Vec<_> = directives.split_inclusive(is_label).collect();
        if directives.last().is_none_or(is_label) {
            blocks.push(&[]);
        }
        let (mut start, mut passed) = (0, true);
        for (index, block) in blocks.into_iter().enumerate() {
            let mut end = self.input.text.len();
            if let Some(label) = block.last().filter(|last| is_label(last)) {
                let Some(found) = self.expect(label, start..end, "") else {
                    return false;
                };
                end = found.end;
            }
            if index > 0 && self.options.enable_var_scope {
                self.context.clear_local_variables();
            }
            passed &= self.block(block, start..end).is_some();
            start = end;
        }
        passed
    }

    fn block(&mut self, directives: &'a [Directive], mut region: Span) -> Option<()> {
        let mut excluded: Vec<_> = self.implicit.iter().collect();
        let both_dags = |a: &Directive, b: &Directive| a.kind == Kind::Dag && b.kind == Kind::Dag;
        for group in directives.chunk_by(both_dags) {
            let first = &group[0];
            let found = match first.kind {
                Kind::Not => {
                    excluded.push(first);
                    continue;
                }
                Kind::Dag => self.in_any_order(group, region.clone())?,
                _ => self.in_order(first, region.clone())?,
            };
            self.exclude(&excluded, region.start..found.start)?;
            excluded.clear();
            if first.kind.is_ordered() {
                excluded.extend(self.implicit);
            }
            region.start = found.end;
        }
        self.exclude(&excluded, region)
    }

    fn in_order(&mut self, directive: &Directive, region: Span) -> Option<Span> {
        let count = match directive.kind {
            Kind::Count(count) => count,
            _ => 1,
        };
        let mut whole = region.start..region.start;
        for number in 1..=count {
            let progress = match count {
                1 => String::new(),
                _ => format!(" ({number} out of {count})"),
            };
            let found = self.expect(directive, whole.end..region.end, &progress)?;
            if number == 1 {
                self.check_line(directive, region.start, &found)?;
                whole.start = found.start;
            }
            let is_stuck = found.end == whole.end;
            whole.end = found.end;
            self.matched(directive, found);
            // A match that takes nothing is found again as often as it is asked for.
            if is_stuck {
                break;
            }
        }
        Some(whole)
    }

    fn check_line(&mut self, directive: &Directive, previous: usize, found: &Span) -> Option<()> {
        let lines = self.input.position(found.start).0 - self.input.position(previous).0;
        let problem = match (directive.kind, lines) {
            (Kind::Next | Kind::Empty, 0) => "is on the same line as previous match",
            (Kind::Next | Kind::Empty, 2..) => "is not on the line after the previous match",
            (Kind::Same, 1..) => "is not on the same line as the previous match",
            _ => return Some(()),
        };
        self.say(directive, true, problem);
        self.note(true, found.start, "'next' match was here");
        self.note(true, previous, "previous match ended here");
        self.annotate(
            directive,
            found.clone(),
            '!',
            "error: match on wrong line",
            true,
        );
        None
    }

    /// Gives the span from the first match to the last.
    fn in_any_order(&mut self, group: &[Directive], region: Span) -> Option<Span> {
        // The end and the start of each match.
        let mut taken = BTreeSet::new();
        for directive in group {
            let mut start = region.start;
            loop {
                let found = self.expect(directive, start..region.end, "")?;
                match taken.range((found.start + 1, 0)..).next() {
                    Some(&(end, other_start))
                        if other_start < found.end && !self.options.allow_dag_overlap =>
                    {
                        start = end
                    }
                    _ => {
                        taken.insert((found.end, found.start));
                        self.matched(directive, found);
                        break;
                    }
                }
                if self.options.verbosity > 1 {
                    self.annotate(
                        directive,
                        found,
                        '!',
                        "discard: overlaps earlier match",
                        false,
                    );
                }
            }
        }
        let start = taken.iter().map(|&(_, start)| start).min()?;
        Some(start..taken.last()?.0)
    }

    /// Reports every one of the directives that matches in the region.
    fn exclude(&mut self, directives: &[&Directive], region: Span) -> Option<()> {
        let mut passed = true;
        for directive in directives {
            match self.find(directive, region.clone()) {
                Some(Some(found)) => {
                    self.say(directive, true, "excluded string found in input");
                    self.note(true, found.start, "found here");
                    self.annotate(
                        directive,
                        found.clone(),
                        '!',
                        "error: no match expected",
                        true,
                    );
                    self.show_substitutions(directive, found.start);
                    passed = false;
                }
                Some(None) if self.options.verbosity > 1 => {
                    self.say(directive, false, "excluded string not found in input");
                    self.annotate(directive, region.clone(), 'X', "", false);
                }
                Some(None) => {}
                None => passed = false,
            }
        }
        passed.then_some(())
    }

    fn find(&mut self, directive: &Directive, region: Span) -> Option<Option<Span>> {
        let text = &self.input.text[region.clone()];
        // The pattern of `-EMPTY` starts with the newline that ends the line before.
        let skipped = usize::from(directive.kind == Kind::Empty);
        let shift = |found: Span| region.start + found.start + skipped..region.start + found.end;
        match directive.pattern.find(text, &mut self.context) {
            Ok(found) => Some(found.map(shift)),
            Err(problem) => {
                self.say(directive, true, &problem);
                self.annotate(directive, region, 'X', &format!("error: {problem}"), true);
                None
            }
        }
    }

    fn expect(&mut self, directive: &Directive, region: Span, progress: &str) -> Option<Span> {
        if let Some(found) = self.find(directive, region.clone())? {
            return Some(found);
        }
        let problem = format!("expected string not found in input{progress}");
        self.say(directive, true, &problem);
        self.note(true, region.start, "scanning from here");
        self.annotate(
            directive,
            region.clone(),
            'X',
            "error: no match found",
            true,
        );
        self.show_substitutions(directive, region.start);
        let example = directive.pattern.example(&self.context);
        if let Some(offset) = nearest(&example, &self.input.text[region.clone()]) {
            let at = region.start + offset;
            self.note(true, at, "possible intended match here");
            self.annotate(directive, at..at, '?', "possible intended match", true);
        }
        None
    }
}

/// Reporting.
impl Matcher<'_> {
    fn matched(&mut self, directive: &Directive, found: Span) {
        if self.options.verbosity > 0 {
            self.say(directive, false, "expected string found in input");
            self.note(false, found.start, "found here");
            self.annotate(directive, found, '^', "", false);
        }
    }

    fn show_substitutions(&mut self, directive: &Directive, at: usize) {
        for note in directive.pattern.substitutions(&self.context) {
            self.note(true, at, &note);
            self.annotate(directive, at..at, ' ', &note, true);
        }
    }

    fn say(&mut self, directive: &Directive, is_error: bool, message: &str) {
        let severity = if is_error { "error" } else { "remark" };
        let message = format!("{}: {message}", directive.name);
        let text = match directive.origin {
            Origin::Offset(offset) => self.checks.diagnostic(offset, severity, &message),
            Origin::Implicit(index) => {
                let pattern = &self.options.implicit_check_not[index];
                format!("command line: {severity}: {message}\n-implicit-check-not='{pattern}'\n")
            }
        };
        self.messages.push((is_error, text));
    }

    fn note(&mut self, is_error: bool, at: usize, message: &str) {
        let text = self.input.diagnostic(at, "note", message);
        self.messages.push((is_error, text));
    }

    fn annotate(
        &mut self,
        directive: &Directive,
        span: Span,
        lead: char,
        note: &str,
        is_error: bool,
    ) {
        let kind = directive.kind.suffix().unwrap_or("check").to_lowercase();
        let label = match directive.origin {
            Origin::Offset(offset) => format!("{kind}:{}", self.checks.position(offset).0 + 1),
            Origin::Implicit(index) => format!("{kind}:imp{}", index + 1),
        };
        self.annotations.push(Annotation {
            label,
            span,
            lead,
            note: note.into(),
            is_error,
        });
    }
}

/// Where something like `example` starts, early in `text` but not at its very start.
fn nearest(example: &[u8], text: &[u8]) -> Option<usize> {
    const REACH: usize = 4096;
    const COMPARED: usize = 48;
    let example = example[..example.len().min(COMPARED)].to_vec();
    let starts_word = |&at: &usize| {
        !text[at].is_ascii_whitespace() && (at == 0 || text[at - 1].is_ascii_whitespace())
    };
    let distance = |at: usize| {
        let line = text[at..].iter().take_while(|&&byte| byte != b'\n');
        let candidate: Vec<u8> = line.take(example.len()).copied().collect();
        (strsim::generic_levenshtein(&example, &candidate), at)
    };
    let places = (0..text.len().min(REACH)).filter(starts_word);
    let (distance, at) = places.map(distance).min()?;
    (at > 0 && distance < example.len()).then_some(at)
}
