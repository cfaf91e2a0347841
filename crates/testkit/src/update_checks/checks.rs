//! Chooses prefixes, and writes the check lines of functions and globals.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::generalize::{Generalizer, escaped};
use super::names::{Names, Scope};
use super::options::{Filter, Globals, Options};
use super::output::{Function, Output, Section, as_regex};
use super::runs::Run;

/// The prefix, suffix and pattern of a check line.
pub fn parse_check(line: &str) -> Option<(&str, &str, &str)> {
    let form = regex!(r"^\s*;+\s*([^:\s]+?)(-NEXT|-NOT|-DAG|-LABEL|-SAME|-EMPTY)?:(.*)");
    let parts = form.captures(line)?;
    let part = |index| parts.get(index).map_or("", |part| part.as_str());
    Some((part(1), part(2), part(3)))
}

/// The patterns that the test has now, by prefix and function.
type OldChecks<'a> = FxHashMap<(&'a str, &'a str), Vec<&'a str>>;

fn old_checks<'a>(lines: &[&'a str]) -> OldChecks<'a> {
    let (mut checks, mut current) = (OldChecks::default(), None);
    for &line in lines {
        match parse_check(line) {
            Some((prefix, "-LABEL", pattern)) => {
                let name = regex!(r"@([-\w.$]+)")
                    .captures(pattern)
                    .and_then(|it| it.get(1));
                current = name.map(|name| (prefix, name.as_str()));
            }
            Some((prefix, _, pattern)) => {
                if let Some(key) = current.filter(|key| key.0 == prefix) {
                    checks.entry(key).or_default().push(pattern);
                }
            }
            None => current = None,
        }
    }
    checks
}

pub struct Writer<'a> {
    runs: &'a [Run],
    old: OldChecks<'a>,
    /// For each prefix, the variables for globals that its checks have defined so far.
    globals: FxHashMap<&'a str, Names>,
    pub used: BTreeSet<&'a str>,
    pub warnings: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(runs: &'a [Run], test: &[&'a str]) -> Self {
        Self {
            runs,
            old: old_checks(test),
            globals: FxHashMap::default(),
            used: BTreeSet::new(),
            warnings: Vec::new(),
        }
    }

    fn outputs(&self, prefix: &str) -> impl Iterator<Item = &'a Output> {
        let has_it = move |run: &&Run| run.prefixes.iter().any(|it| it == prefix);
        self.runs.iter().filter(has_it).map(|run| &run.output)
    }

    fn agreed_function(&self, prefix: &str, name: &str) -> Option<(&'a Output, &'a Function)> {
        let last = self.outputs(prefix).last()?;
        let function = last.functions.get(name)?;
        let agrees = |output: &Output| {
            output
                .functions
                .get(name)
                .is_some_and(|it| it.agrees_with(function))
        };
        self.outputs(prefix).all(agrees).then_some((last, function))
    }

    /// The variables that a prefix may use: those of each prefix that all its runs have.
    fn scope(&self, prefix: &str, run: &Run) -> Scope<'_> {
        let has = |run: &Run, prefix: &str| run.prefixes.iter().any(|it| it == prefix);
        let is_always_there = |other: &&str| {
            self.runs
                .iter()
                .all(|run| !has(run, prefix) || has(run, other))
        };
        let others = run
            .prefixes
            .iter()
            .map(String::as_str)
            .filter(is_always_there);
        let tables = others
            .chain([prefix])
            .rev()
            .filter_map(|prefix| self.globals.get(prefix));
        Scope {
            earlier: tables.collect(),
            own: Names::default(),
        }
    }

    fn remember(&mut self, prefix: &'a str, names: Names, warnings: Vec<String>) {
        self.globals.entry(prefix).or_default().adopt_globals(names);
        self.warnings.extend(warnings);
    }

    /// A function's checks for every run, each group followed by `;`.
    pub fn function(&mut self, name: &str, options: &Options) -> Vec<String> {
        let (mut lines, mut written) = (Vec::new(), FxHashSet::default());
        for run in self.runs {
            let mut prefixes = run.prefixes.iter();
            let chosen = prefixes.find_map(|it| Some((it, self.agreed_function(it, name)?)));
            match chosen {
                Some((prefix, _)) if written.insert(prefix) => {
                    lines.extend(self.function_for(prefix, run, name, options));
                }
                None if run.output.functions.contains_key(name) => {
                    let prefixes = run.prefixes.join(",");
                    let warning = format!("the runs that share {prefixes} disagree on @{name}");
                    self.warnings.push(warning);
                }
                _ => {}
            }
        }
        lines
    }

    /// The checks for every function in the output, prefix by prefix, as they go at a file's end.
    pub fn all_functions(&mut self, options: &Options) -> Vec<String> {
        let (mut groups, mut written) = (Vec::new(), FxHashSet::default());
        for run in self.runs {
            for name in &run.output.order {
                let is_agreed = |prefix: &&String| self.agreed_function(prefix, name).is_some();
                if let Some(prefix) = run.prefixes.iter().find(is_agreed)
                    && written.insert((prefix, name))
                {
                    groups.push(self.function_for(prefix, run, name, options));
                }
            }
        }
        groups.join(&";".to_owned())
    }

    fn function_for(
        &mut self,
        prefix: &'a str,
        run: &Run,
        name: &str,
        options: &Options,
    ) -> Vec<String> {
        let (output, function) = self
            .agreed_function(prefix, name)
            .expect("an agreed prefix");
        self.used.insert(prefix);
        let mut signature = function.signature.clone().unwrap_or_default();
        if options.check_globals == Some(Globals::None) {
            let attachments = regex!(r"(![\w.]+ !\d+ )+");
            signature = attachments.replace(&signature, as_regex(".*")).into();
        }
        let opening = if options.version >= 3 { "(" } else { "" };
        let mut texts = vec![signature.strip_prefix(opening).unwrap_or_default()];
        texts.extend(
            function
                .body
                .iter()
                .map(String::as_str)
                .filter(|it| !it.is_empty()),
        );
        let old = self
            .old
            .get(&(prefix, name))
            .filter(|_| !options.reset_variable_names);
        let (mut scope, mut warnings) = (self.scope(prefix, run), Vec::new());

        let mut generalizer = Generalizer {
            options,
            output,
            warnings: &mut warnings,
            in_function: true,
        };
        let patterns = generalizer.patterns(&texts, old.map_or(&[], |old| old), &mut scope);
        self.remember(prefix, scope.own, warnings);

        let mut lines = heading(prefix, function, opening, &patterns[0], options);
        let is_filtered = options.filters.iter().any(|it| it.0 != Filter::DropAfter);
        let (mut patterns, mut follows_gap) = (patterns[1..].iter(), false);
        for line in &function.body {
            if let Some(pattern) = (!line.is_empty()).then(|| patterns.next()).flatten() {
                lines.push(match (follows_gap, is_filtered) {
                    (true, _) => format!("; {prefix}:       {pattern}"),
                    (false, true) => format!("; {prefix}:  {pattern}"),
                    (false, false) => format!("; {prefix}-NEXT:  {pattern}"),
                });
            }
            follows_gap = line.is_empty();
        }
        lines.push(";".into());
        lines
    }

    /// The checks for some kinds of line outside functions, between `;.` lines.
    pub fn sections(&mut self, sections: &[Section], options: &Options) -> Vec<String> {
        let (mut lines, mut written) = (Vec::new(), FxHashSet::default());
        for run in self.runs {
            for &section in sections {
                let wanted = &run.output.sections[section as usize];
                let agrees = |output: &Output| output.sections[section as usize] == *wanted;
                let is_agreed = |prefix: &&String| self.outputs(prefix).all(agrees);
                if let Some(prefix) = run.prefixes.iter().find(is_agreed)
                    && written.insert((prefix, section as usize))
                {
                    lines.extend(self.section_for(prefix, run, section, options));
                }
            }
        }
        if !lines.is_empty() {
            lines.push(";.".into());
        }
        lines
    }

    fn section_for(
        &mut self,
        prefix: &'a str,
        run: &Run,
        section: Section,
        options: &Options,
    ) -> Vec<String> {
        let (mut scope, mut warnings) = (self.scope(prefix, run), Vec::new());
        let all = &run.output.sections[section as usize];
        let texts = match (options.globals(), section) {
            (Globals::All, _) => all.iter().map(String::as_str).collect(),
            (Globals::Smart, Section::Metadata) => reachable(all, &scope),
            _ => Vec::new(),
        };
        if texts.is_empty() {
            return Vec::new();
        }
        let mut generalizer = Generalizer {
            options,
            output: &run.output,
            warnings: &mut warnings,
            in_function: false,
        };
        let patterns = generalizer.patterns(&texts, &[], &mut scope);
        self.remember(prefix, scope.own, warnings);
        self.used.insert(prefix);
        let checks = patterns
            .iter()
            .map(|pattern| format!("; {prefix}: {pattern}"));
        [";.".into()].into_iter().chain(checks).collect()
    }
}

/// The lines for a function's attributes, name and signature.
fn heading(
    prefix: &str,
    function: &Function,
    opening: &str,
    signature: &str,
    options: &Options,
) -> Vec<String> {
    let attributes = function.attributes.iter();
    let mut lines: Vec<_> = attributes
        .map(|it| format!("; {prefix}: Function Attrs: {it}"))
        .collect();
    let (name, result) = (escaped(&function.name), escaped(&function.result));
    let label = match (options.version, options.function_signature) {
        (1, false) => format!("; {prefix}-LABEL: @{name}("),
        (1, true) => format!("; {prefix}-LABEL: define {{{{[^@]+}}}}@{name}"),
        _ => format!("; {prefix}-LABEL: define {result}@{name}{opening}"),
    };
    // A label can hold no variable.
    if signature.contains("[[") {
        lines.extend([label, format!("; {prefix}-SAME: {signature}")]);
    } else {
        lines.push(label + signature);
    }
    lines
}

/// The metadata lines that those with variables lead to, in their own order.
fn reachable<'l>(lines: &'l [String], globals: &Scope) -> Vec<&'l str> {
    let key = |line: &'l str| line.split(' ').next().unwrap_or_default();
    let by_key: FxHashMap<_, _> = lines.iter().map(|line| (key(line), line)).collect();
    let mut pending: Vec<&str> = globals.keys().map(String::as_str).collect();
    let mut reached = FxHashSet::default();
    while let Some(next) = pending.pop() {
        if let Some(line) = by_key.get(next).filter(|_| reached.insert(next)) {
            pending.extend(regex!(r"!\d+").find_iter(line).map(|it| it.as_str()));
        }
    }
    let lines = lines.iter().map(String::as_str);
    lines.filter(|line| reached.contains(key(line))).collect()
}
