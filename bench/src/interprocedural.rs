//! What `attributor` costs beside LLVM's, and what out-argument packing gains.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::corpus::Corpus;
use crate::measure::{least_of, run, table};

pub fn compare(corpus: &Corpus) -> Result<()> {
    table(
        "`attributor` after `sroa`, reading included, in seconds: opt / ours",
        std::iter::once(compile_time(corpus).map(|times| ("sqlite", times))),
    )?;
    table(
        "Run time at -O2, in seconds: with output parameters / packed",
        std::iter::once(run_time(corpus).map(|times| ("kernel", times))),
    )
}

fn compile_time(corpus: &Corpus) -> Result<[f64; 2]> {
    let sqlite = corpus.programs.iter().find(|it| it.name == "sqlite");
    let raw = corpus.module(sqlite.context("the corpus lacks SQLite")?, "raw", "bc");
    let input = corpus.object(0).with_extension("bc");
    run(Command::new("opt-22")
        .arg("-passes=sroa")
        .arg(raw)
        .arg("-o")
        .arg(&input))?;
    least_of(2, |side| {
        let mut command = Command::new([Path::new("opt-22"), &corpus.lindworm][side]);
        command.args((side == 1).then_some("opt"));
        command.args(["-passes=attributor", "-disable-output", "-disable-verify"]);
        Ok(run(command.arg(&input))?.seconds)
    })
}

fn run_time(corpus: &Corpus) -> Result<[f64; 2]> {
    let kernel = Path::new(env!("CARGO_MANIFEST_DIR")).join("out_parameters.ll");
    let module = corpus.object(0).with_extension("bc");
    let mut printed = None;
    least_of(5, |side| {
        let passes = ["-passes=attributor<no-pack>", "-passes=attributor"][side];
        run(Command::new(&corpus.lindworm)
            .args(["opt", passes])
            .arg(&kernel)
            .arg("-o")
            .arg(&module))?;
        let cost = run(Command::new(&corpus.lindworm)
            .args(["run", "-O2"])
            .arg(&module))?;
        let expected = printed.get_or_insert_with(|| cost.output.clone());
        ensure!(*expected == cost.output, "packing changed the result");
        Ok(cost.seconds)
    })
}
