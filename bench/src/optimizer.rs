//! `lindworm compile -O2` against `opt -O2` and `llc -O2`, from a front end's raw IR.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::corpus::Corpus;
use crate::measure::{least_of, run};
use crate::programs::{self, LLVM, OURS, compare, ours_first};

/// Compiles raw IR to one side's object, and gives the seconds. Only ours verifies its input.
fn compile(corpus: &Corpus, side: usize, module: &Path) -> Result<f64> {
    let object = corpus.object(side);
    if side == OURS {
        let mut ours = Command::new(&corpus.lindworm);
        return Ok(run(ours
            .args(["compile", "-O2", "--threads", "1"])
            .arg(module)
            .arg("-o")
            .arg(object))?
        .seconds);
    }
    let optimized = object.with_extension("optimized.bc");
    let passes = run(Command::new("opt-22")
        .args(["-O2", "-disable-verify"])
        .arg(module)
        .arg("-o")
        .arg(&optimized))?;
    Ok(passes.seconds + programs::compile(corpus, LLVM, "-O2", &optimized)?.seconds)
}

pub fn compare_all(corpus: &Corpus) -> Result<()> {
    let mut run_times = Vec::new();
    compare(
        corpus,
        "Compile time of raw bitcode, in seconds: opt -O2 and llc -O2 / ours",
        |program| {
            let module = corpus.module(program, "raw", "bc");
            let times = least_of(2, |side| compile(corpus, side, &module))?;
            run_times.push(least_of(3, |side| {
                Ok(corpus.execute(program, side)?.seconds)
            })?);
            Ok(times)
        },
    )?;
    let mut run_times = run_times.into_iter().map(ours_first);
    compare(
        corpus,
        "Run time of the code, in seconds: ours / LLVM's",
        |_| Ok(run_times.next().expect("one for each program")),
    )?;
    let unoptimized = ["-Xclang", "-disable-llvm-passes"];
    programs::vector_run_time(corpus, &unoptimized, |side, module| {
        compile(corpus, side, module).map(drop)
    })
}
