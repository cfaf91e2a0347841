//! Pebble: a small language with a REPL. `docs/front-ends.md` walks through it.
//!
//! Each line is compiled to a module of its own. A function's module is kept, so that later lines
//! link to it, and an expression's is freed as soon as it has run.

mod compile;
mod syntax;

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::io::{BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use compile::{Arities, compile, symbol};
use lindworm::{Jit, LoadedModule};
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
    functions: Vec<LoadedModule>,
}

impl Session {
    fn new() -> Self {
        let session = Self::default();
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
        self.functions.push(self.jit.add(&module)?);
        self.arities = arities;
        Ok(())
    }
}

fn main() -> Outcome<()> {
    let (mut session, mut lines) = (Session::new(), std::io::stdin().lock().lines());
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
        let (mut session, mut seen) = (Session::new(), Vec::new());
        for line in transcript.lines().filter(|line| line.starts_with("> ")) {
            seen.push(line.to_owned());
            seen.extend(session.respond(&line[2..]));
        }
        assert!(!seen.is_empty());
        assert_eq!(seen.join("\n"), transcript.trim());
    }

    #[test]
    fn the_session_in_the_guide_is_real() {
        let guide = include_str!("../../../../docs/front-ends.md");
        let (_, rest) = guide.split_once("```text").unwrap();
        replay(rest.split_once("```").unwrap().0);
    }

    #[test]
    fn a_new_definition_serves_only_later_code_and_mistakes_are_survived() {
        replay(
            "> (fn one () 1)\ndefined one\n> (fn two () (* 2 (one)))\ndefined two\n\
             > (fn one () 10)\ndefined one\n> (+ (one) (two))\n12\n\
             > (one 1)\nerror: no `one` takes 1 values\n> (if 1 (let x 1) 0) x\n\
             error: `x` is not defined\n> (two\nerror: a `)` is missing\n> (two)\n2",
        );
    }
}
