//! How many instructions a compilation executes. Unlike a time, that is the same in every run.

use std::process::Command;

use anyhow::{Context, Result};

use crate::corpus::Corpus;
use crate::measure::run;

pub fn count(corpus: &Corpus) -> Result<()> {
    println!(
        "Millions of instructions, by callgrind\n  {:12} {:>10} {:>10}",
        "", "-O0", "-O2"
    );
    for program in &corpus.programs {
        let count = |level: &str, form: &str| -> Result<f64> {
            let (object, profile) = (
                corpus.object(0),
                corpus.object(0).with_extension("callgrind"),
            );
            run(Command::new("valgrind")
                .args(["--tool=callgrind", "--quiet"])
                .arg(format!("--callgrind-out-file={}", profile.display()))
                .arg(&corpus.lindworm)
                .args(["compile", level, "--threads", "1"])
                .arg(corpus.module(program, form, "bc"))
                .arg("-o")
                .arg(object))?;
            let text = std::fs::read_to_string(profile)?;
            let total = text.lines().find_map(|line| line.strip_prefix("summary: "));
            Ok(total
                .context("the profile has no summary")?
                .parse::<f64>()?
                / 1e6)
        };
        println!(
            "  {:12} {:10.1} {:10.1}",
            program.name,
            count("-O0", "O0")?,
            count("-O2", "raw")?
        );
    }
    Ok(())
}
