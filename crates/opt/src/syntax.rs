//! LLVM's `-passes=` syntax: `name<parameter;...>(inner,...),...`.

use lindworm_ir::{Error, Result};

use crate::pass::Run;
use crate::table::VERIFY_FUNCTION;
use crate::{PASSES, Parameters, Pass, Step, llvm_passes};

const MAX_NESTING: usize = 64;

/// The names that take a nested pipeline, and whether it runs one function at a time.
const ADAPTORS: [(&str, bool); 7] = [
    ("module", false),
    ("cgscc", false),
    ("devirt", false),
    ("repeat", false),
    ("function", true),
    ("loop", true),
    ("loop-mssa", true),
];

/// Stands for a pass of the caller's. Its parameters start with that pass's index.
const OWN: Pass = Pass {
    name: "",
    summary: "",
    parameters: &[],
    run: Run::Transform(|_| {}),
};

/// A part of a pipeline that may name passes of the caller's own.
pub enum Stretch {
    /// Some of ours, in the same syntax.
    BuiltIn(String),
    /// One of the caller's, by its index, with its parameters.
    Own(usize, String),
}

/// Cuts a pipeline at each pass that has one of these names. Of equal names, the last counts.
pub fn split_pipeline(text: &str, own: &[String]) -> Result<Vec<Stretch>> {
    let is_own = |step: &Step| step.pass.name == OWN.name;
    let stretch = |steps: &[Step]| match steps[0]
        .parameters
        .0
        .split_once(';')
        .filter(|_| is_own(&steps[0]))
    {
        Some((index, rest)) => Stretch::Own(index.parse().expect("an index"), rest.to_owned()),
        None => Stretch::BuiltIn(Vec::from_iter(steps.iter().map(Step::to_string)).join(",")),
    };
    Ok(parse(text, own)?
        .chunk_by(|a, b| !is_own(a) && !is_own(b))
        .map(stretch)
        .collect())
}

/// The passes that a pipeline names, in order.
pub(crate) fn parse(text: &str, own: &[String]) -> Result<Vec<Step>> {
    let mut parser = Parser {
        rest: text.trim(),
        own,
        steps: Vec::new(),
        may_be_a_level: false,
    };
    if !parser.rest.is_empty() {
        parser.list(0, false)?;
    }
    if parser.may_be_a_level {
        llvm_passes::recognise_level(&mut parser.steps);
    }
    match parser.rest {
        "" => Ok(parser.steps),
        rest => Err(Error::new(format!("unexpected `{rest}` in the pipeline"))),
    }
}

struct Parser<'a> {
    rest: &'a str,
    own: &'a [String],
    steps: Vec<Step>,
    /// Whether it has `devirt`, as LLVM's levels do when they are spelled out.
    may_be_a_level: bool,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, mark: char) -> bool {
        let after = self.rest.trim_start().strip_prefix(mark);
        after.inspect(|&after| self.rest = after).is_some()
    }

    fn until(&mut self, marks: &[char]) -> &'a str {
        let end = self.rest.find(marks).unwrap_or(self.rest.len());
        let taken;
        (taken, self.rest) = self.rest.split_at(end);
        taken.trim()
    }

    fn close(&mut self, mark: char, name: &str) -> Result<()> {
        let missing = || Error::new(format!("`{name}` lacks its closing `{mark}`"));
        self.eat(mark).then_some(()).ok_or_else(missing)
    }

    fn list(&mut self, depth: usize, in_function: bool) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(Error::new(format!(
                "the pipeline is past the limit of {MAX_NESTING} levels"
            )));
        }
        loop {
            self.element(depth, in_function)?;
            if !self.eat(',') {
                return Ok(());
            }
        }
    }

    fn element(&mut self, depth: usize, in_function: bool) -> Result<()> {
        let name = self.until(&[',', '(', ')', '<']);
        let mut parameters = "";
        if self.eat('<') {
            parameters = self.until(&['>']);
            self.close('>', name)?;
        }
        let adaptor = ADAPTORS.iter().find(|adaptor| adaptor.0 == name);
        match (adaptor, self.eat('(')) {
            (Some(&(_, by_function)), true) => {
                let start = self.steps.len();
                self.may_be_a_level |= name == "devirt";
                self.list(depth + 1, in_function || by_function)?;
                self.close(')', name)?;
                if name == "repeat" {
                    self.repeat(start, parameters)?;
                }
                Ok(())
            }
            (Some(_), false) => Err(Error::new(format!("`{name}` needs passes in parentheses"))),
            (None, true) => Err(Error::new(format!("`{name}` takes no nested passes"))),
            (None, false) => self.pass(name, parameters, in_function),
        }
    }

    fn repeat(&mut self, start: usize, count: &str) -> Result<()> {
        const MAX_STEPS: usize = 1 << 16;
        let once = self.steps.split_off(start);
        let fits = |count: &usize| count.saturating_mul(once.len().max(1)) <= MAX_STEPS;
        let count = count.parse().ok().filter(fits).ok_or_else(|| {
            Error::new(format!(
                "`repeat` needs a count that gives at most {MAX_STEPS} passes"
            ))
        })?;
        self.steps
            .extend(std::iter::repeat_n(once, count).flatten());
        Ok(())
    }

    fn pass(&mut self, name: &str, parameters: &str, in_function: bool) -> Result<()> {
        if let Some(index) = self.own.iter().rposition(|it| it == name) {
            let parameters = Parameters(format!("{index};{parameters}").into());
            self.steps.push(Step {
                pass: &OWN,
                parameters,
            });
            return Ok(());
        }
        let pass = match name {
            "" => return Err(Error::new("the pipeline lacks the name of a pass")),
            _ if llvm_passes::is_preset(name) => {
                return self.preset(
                    name,
                    parameters.split(';').next().unwrap_or_default(),
                    in_function,
                );
            }
            "inline" if parameters == "only-mandatory" => {
                return self.pass("always-inline", "", in_function);
            }
            // Each pass computes the analyses that it needs, so none is ever cached.
            "require" | "invalidate" => return Ok(()),
            "verify" if parameters == "safepoint-ir" => {
                return self.pass("verify-safepoint-ir", "", in_function);
            }
            "verify" if in_function => &VERIFY_FUNCTION,
            _ => match (find(name), llvm_passes::stand_in(name)) {
                (Err(_), Some(passes)) => {
                    let mut names = passes.split_terminator(',');
                    return names.try_for_each(|name| self.step(find(name)?, "", in_function));
                }
                (found, _) => found?,
            },
        };
        self.step(pass, parameters, in_function)
    }

    fn step(&mut self, pass: &'static Pass, parameters: &str, in_function: bool) -> Result<()> {
        let name = pass.name;
        if in_function && !pass.run.is_on_function() {
            return Err(Error::new(format!(
                "`{name}` works on a module, so it cannot be nested in a function's pipeline"
            )));
        }
        let stem_of = |word| str::split(word, '=').next().unwrap_or(word);
        let only_tunes = |stem: &str| llvm_passes::only_tunes(name, stem.trim_start_matches("no-"));
        let words = parameters
            .split(';')
            .filter(|word| !word.is_empty() && !only_tunes(stem_of(word)));
        for word in words.clone() {
            let stem = stem_of(word);
            let is_known = |stem| pass.parameters.contains(&stem);
            if !is_known(stem) && !stem.strip_prefix("no-").is_some_and(is_known) {
                let hint = suggestion(stem, pass.parameters.iter().copied());
                return Err(Error::new(format!(
                    "the pass `{name}` has no parameter `{word}`{hint}"
                )));
            }
        }
        let parameters = Parameters(Vec::from_iter(words).join(";").into());
        self.steps.push(Step { pass, parameters });
        Ok(())
    }

    fn preset(&mut self, name: &str, level: &str, in_function: bool) -> Result<()> {
        match level {
            "O0" => Ok(()),
            "O1" => self.step(find("default")?, "O1", in_function),
            "O2" | "O3" | "Os" | "Oz" => self.step(find("default")?, "O2", in_function),
            _ => Err(Error::new(format!(
                "`{name}` needs one of the levels O0, O1, O2, O3, Os and Oz"
            ))),
        }
    }
}

fn find(name: &str) -> Result<&'static Pass> {
    let unknown = || {
        if llvm_passes::is_lacking(name) {
            return format!(
                "lindworm does not have LLVM's pass `{name}`; -print-passes lists ours"
            );
        }
        let names = PASSES.iter().map(|pass| pass.name);
        format!("unknown pass `{name}`{}", suggestion(name, names))
    };
    let found = PASSES.iter().find(|pass| pass.name == name);
    found.copied().ok_or_else(|| Error::new(unknown()))
}

fn suggestion<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let nearest = known.min_by_key(|known| strsim::damerau_levenshtein(word, known));
    nearest.map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> String {
        match parse(text, &[]) {
            Ok(steps) => steps.iter().map(|s| format!("{} ", s.pass.name)).collect(),
            Err(error) => error.message().into(),
        }
    }

    #[test]
    fn nesting_keeps_the_order() {
        assert_eq!(
            names("module(strip,cgscc(function<eager-inv>(loop(instnamer),verify))),default<O0>"),
            "strip instnamer verify "
        );
        assert_eq!(names("repeat<2>(strip),require<aa>"), "strip strip ");
    }

    #[test]
    fn llvms_passes_become_ours_or_nothing() {
        assert_eq!(
            names("newgvn,lcssa,licm<no-allowspeculation>,lto<O2>"),
            "gvn licm default "
        );
        let rounds = "sroa,gvn<no-pre>,vector-combine,".repeat(10);
        let level = format!("globalopt,cgscc(devirt<4>(inline,function({rounds}dse))),verify");
        assert_eq!(names(&level), "default verify ");
    }

    #[test]
    fn mistakes_are_explained() {
        for (text, message) in [
            ("verfy", "did you mean `verify`?"),
            ("asan", "does not have LLVM's pass"),
            ("function(strip)", "works on a module"),
            ("function(verify", "closing `)`"),
            ("verify)", "unexpected `)`"),
            ("verify,", "lacks the name"),
            ("strip<all>", "no parameter `all`"),
            ("strip(verify)", "no nested passes"),
            ("repeat<99999>(strip)", "at most"),
            (&"module(".repeat(100), "past the limit"),
        ] {
            assert!(names(text).contains(message), "{text}: {}", names(text));
        }
    }
}
