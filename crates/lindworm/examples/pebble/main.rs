//! Pebble: a small language with a REPL. `docs/front-ends.md` walks through it.
//!
//! Each line is compiled to a module of its own. A function is called through a stub, so that it is
//! compiled at its first call and can be replaced. An expression's module is freed once it has run.
//! If a folder is named on the command line, optimized code is kept there.

mod cache;
mod compile;
mod syntax;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::io::{BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;

use compile::{Arities, compile, symbol};
use lindworm::{CSignature, CType, Jit, Level, Module, Options, Stub};
use syntax::Form;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

thread_local! {
    /// What the running expression has printed.
    static PRINTED: RefCell<Vec<String>> = RefCell::default();
}

/// # Safety
///
/// `line` must be a C string.
unsafe extern "C" fn show(line: *const c_char) {
    // SAFETY: The caller says so.
    let line = unsafe { CStr::from_ptr(line) };
    PRINTED.with_borrow_mut(|printed| printed.push(line.to_string_lossy().into()));
}

/// Unwinds through the generated frames, to the REPL.
extern "C-unwind" fn check_division(left: i64, right: i64) {
    if left.checked_div(right).is_none() {
        resume_unwind(Box::new(()));
    }
}

#[derive(Default)]
struct Session {
    jit: Jit,
    arities: Arities,
    /// Each function by its name and arity, with its latest definition.
    functions: HashMap<(String, usize), (Stub, Module)>,
    cache: Option<PathBuf>,
}

impl Session {
    fn new(cache: Option<PathBuf>) -> Self {
        let session = Self {
            cache,
            ..Self::default()
        };
        session.jit.define("show", show as *const u8);
        session
            .jit
            .define("check_division", check_division as *const u8);
        session
    }

    /// The lines to show for a line of input.
    fn respond(&mut self, line: &str) -> Vec<String> {
        let answer = self
            .answer(line)
            .unwrap_or_else(|error| format!("error: {error}"));
        let mut lines = PRINTED.take();
        lines.push(answer);
        lines
    }

    fn answer(&mut self, line: &str) -> Outcome<String> {
        let forms = syntax::parse(line)?;
        if let [Form::List(list)] = &forms[..]
            && let [
                Form::Word(head),
                Form::Word(name),
                Form::List(parameters),
                body @ ..,
            ] = &list[..]
            && head == "fn"
        {
            self.define(name, parameters, body)?;
            return Ok(format!("defined {name}"));
        }
        if let [Form::List(list)] = &forms[..]
            && let [Form::Word(head), Form::Word(name)] = &list[..]
            && head == "hot"
        {
            let arity = self
                .arities
                .get(name)
                .ok_or(format!("`{name}` is not defined"))?;
            let (stub, module) = &self.functions[&(name.clone(), *arity)];
            let options = Options::new().level(Level::O2);
            let (body, was_cached) = match &self.cache {
                Some(folder) => cache::add(&self.jit, module, &options, folder)?,
                None => (self.jit.add_with(module, &options)?, false),
            };
            stub.redirect(&body)?;
            return Ok(format!(
                "{} {name}",
                if was_cached { "loaded" } else { "optimized" }
            ));
        }
        let module = self.jit.add(&compile("", &[], &forms, &self.arities)?)?;
        let run = module.routine::<unsafe extern "C-unwind" fn() -> i64>(symbol(""))?;
        // SAFETY: The function has this signature, and Pebble has no pointers.
        let value = catch_unwind(AssertUnwindSafe(|| unsafe { run() }));
        Ok(value.map_err(|_| "the division has no result")?.to_string())
    }

    fn define(&mut self, name: &str, parameters: &[Form], body: &[Form]) -> Outcome<()> {
        let names = parameters.iter().map(|parameter| match parameter {
            Form::Word(name) => Ok(name.as_str()),
            _ => Err("a parameter must be a word"),
        });
        let names: Vec<_> = names.collect::<Result<_, _>>()?;
        let mut arities = self.arities.clone();
        arities.insert(name.to_owned(), names.len());
        let module = compile(name, &names, body, &arities)?;
        let key = (name.to_owned(), names.len());
        let stub = match self.functions.get(&key) {
            Some((stub, _)) => {
                stub.redirect(&self.jit.add(&module)?)?;
                stub.clone()
            }
            None => {
                let signature = CSignature::new(CType::I64, &vec![CType::I64; names.len()]);
                let stub = self.jit.stub(&symbol(name), &signature)?;
                let (jit, module) = (self.jit.clone(), module.clone());
                stub.lazy(move || jit.add(&module));
                stub
            }
        };
        self.functions.insert(key, (stub, module));
        self.arities = arities;
        Ok(())
    }
}

fn main() -> Outcome<()> {
    let mut session = Session::new(std::env::args_os().nth(1).map(PathBuf::from));
    let mut lines = std::io::stdin().lock().lines();
    loop {
        print!("> ");
        std::io::stdout().flush()?;
        let Some(line) = lines.next() else {
            return Ok(());
        };
        println!("{}", session.respond(&line?).join("\n"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Types each line that starts with `>`, and expects the lines that follow it.
    fn replay(transcript: &str) {
        replay_in(Session::new(None), transcript);
    }

    fn replay_in(mut session: Session, transcript: &str) {
        let mut seen = Vec::new();
        for line in transcript.lines().filter(|line| line.starts_with("> ")) {
            seen.push(line.to_owned());
            seen.extend(session.respond(&line[2..]));
        }
        assert!(!seen.is_empty());
        assert_eq!(seen.join("\n"), transcript.trim());
    }

    #[test]
    fn a_hot_function_keeps_its_meaning() {
        replay(
            "> (fn half (n) (/ n 2))\ndefined half\n> (hot half)\noptimized half\n> (half 10)\n5",
        );
    }

    #[test]
    fn a_later_session_loads_hot_code_unless_it_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let check = |verb: &str| {
            let definition = "> (fn half (n) (/ n 2))\ndefined half";
            let transcript = format!("{definition}\n> (hot half)\n{verb} half\n> (half 10)\n5");
            replay_in(Session::new(Some(folder.path().into())), &transcript);
        };
        ["optimized", "loaded"].into_iter().for_each(check);
        for entry in std::fs::read_dir(&folder).unwrap() {
            std::fs::write(entry.unwrap().path(), "").unwrap();
        }
        ["optimized", "loaded"].into_iter().for_each(check);
    }

    #[test]
    fn the_session_in_the_guide_is_real() {
        let guide = include_str!("../../../../docs/front-ends.md");
        let (_, rest) = guide.split_once("```text").unwrap();
        replay(rest.split_once("```").unwrap().0);
    }

    #[test]
    fn a_new_definition_serves_earlier_callers_and_mistakes_are_survived() {
        replay(
            "> (fn one () 1)\ndefined one\n> (fn two () (* 2 (one)))\ndefined two\n\
             > (fn one () 10)\ndefined one\n> (+ (one) (two))\n30\n\
             > (one 1)\nerror: no `one` takes 1 values\n> (if 1 (let x 1) 0) x\n\
             error: `x` is not defined\n> (two\nerror: a `)` is missing\n> (two)\n20",
        );
    }
}
