//! `lindworm run --interpret`

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};

use lindworm_interpreter::{Interpreter, Stop};
use lindworm_ir::{Error, Module, Result};

/// Runs a module's `main`, and gives its status.
pub fn run(module: &Module, words: &[OsString]) -> Result<i32> {
    crate::system::restore(&words[0]);
    let words: Vec<&[u8]> = words.iter().map(|word| word.as_encoded_bytes()).collect();
    let mut output = BufWriter::new(io::stdout());
    let (outcome, place) = match Interpreter::new(module, &mut output) {
        Ok(mut interpreter) => (interpreter.run_main(&words), interpreter.stopped_in()),
        Err(stop) => (Err(stop), None),
    };
    output
        .flush()
        .map_err(|error| Error::new(format!("cannot write the output: {error}")))?;
    let error = match outcome {
        Ok(status) | Err(Stop::Exit(status)) => return Ok(status),
        Err(Stop::Undefined(what)) => Error::new(format!("undefined behaviour: {what}")),
        Err(Stop::Endless) => Error::new("the program would run for ever without any effect"),
        Err(Stop::Unsupported(what)) => {
            Error::unsupported(format_args!("in the interpreter, {what}"))
        }
    };
    Err(match place {
        Some(function) => error.in_function(module.globals[function].name()),
        None => error,
    })
}
