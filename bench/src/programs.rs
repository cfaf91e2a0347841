//! lindworm against LLVM 22 on the corpus, as whole processes on one thread.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::corpus::{Corpus, Program};
use crate::measure::{Cost, least_of, run, table};

const LLVM: usize = 0;
const OURS: usize = 1;

/// Compiles a module to one side's object. Only ours verifies its input.
fn compile(corpus: &Corpus, side: usize, module: &Path) -> Result<Cost> {
    let mut command = Command::new(if side == LLVM {
        Path::new("llc-22")
    } else {
        &corpus.lindworm
    });
    match side {
        LLVM => command.args(["-filetype=obj", "-relocation-model=pic", "-disable-verify"]),
        _ => command.args(["compile", "--threads", "1"]),
    };
    let object = corpus.object(side);
    if object.exists() {
        std::fs::remove_file(&object)?;
    }
    run(command.arg("-O0").arg(module).arg("-o").arg(object))
}

fn compare(
    corpus: &Corpus,
    title: &str,
    mut measure: impl FnMut(&Program) -> Result<[f64; 2]>,
) -> Result<()> {
    let rows = corpus
        .programs
        .iter()
        .map(|program| Ok((program.name.as_str(), measure(program)?)));
    table(title, rows)
}

fn ours_first(both: [f64; 2]) -> [f64; 2] {
    [both[OURS], both[LLVM]]
}

pub fn baseline(corpus: &Corpus) -> Result<()> {
    for (kind, name) in [("bc", "bitcode"), ("ll", "text")] {
        compare(
            corpus,
            &format!("Compile time from {name}, in seconds: llc -O0 / ours"),
            |program| {
                let module = corpus.module(program, "O0", kind);
                least_of(5, |side| Ok(compile(corpus, side, &module)?.seconds))
            },
        )?;
    }
    compare(
        corpus,
        "Peak memory, in megabytes: ours / llc -O0",
        |program| {
            let module = corpus.module(program, "O0", "bc");
            least_of(1, |side| Ok(compile(corpus, side, &module)?.peak_megabytes)).map(ours_first)
        },
    )?;
    compare(
        corpus,
        "Run time of the code, in seconds: ours / llc -O0",
        |program| {
            for side in [LLVM, OURS] {
                compile(corpus, side, &corpus.module(program, "O0", "bc"))?;
            }
            least_of(3, |side| Ok(corpus.execute(program, side)?.seconds)).map(ours_first)
        },
    )
}
