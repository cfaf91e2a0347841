//! lindworm against LLVM 22 on the corpus, as whole processes on one thread.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::corpus::{Corpus, Program};
use crate::measure::{Cost, least_of, run, table};

pub const LLVM: usize = 0;
pub const OURS: usize = 1;

/// Compiles a module to one side's object, with the back end alone. Only ours verifies its input.
pub fn compile(corpus: &Corpus, side: usize, level: &str, module: &Path) -> Result<Cost> {
    let mut command = Command::new(if side == LLVM {
        Path::new("llc-22")
    } else {
        &corpus.lindworm
    });
    match side {
        LLVM => command.args(["-filetype=obj", "-relocation-model=pic", "-disable-verify"]),
        _ if level == "-O0" => command.args(["compile", "--threads", "1"]),
        _ => command.args([
            "llc",
            "-filetype=obj",
            "-relocation-model=pic",
            "--threads=1",
        ]),
    };
    let object = corpus.object(side);
    if object.exists() {
        std::fs::remove_file(&object)?;
    }
    run(command.arg(level).arg(module).arg("-o").arg(object))
}

pub fn compare(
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

pub fn ours_first(both: [f64; 2]) -> [f64; 2] {
    [both[OURS], both[LLVM]]
}

pub fn baseline(corpus: &Corpus) -> Result<()> {
    for (kind, name) in [("bc", "bitcode"), ("ll", "text")] {
        compare(
            corpus,
            &format!("Compile time from {name}, in seconds: llc -O0 / ours"),
            |program| {
                let module = corpus.module(program, "O0", kind);
                least_of(5, |side| Ok(compile(corpus, side, "-O0", &module)?.seconds))
            },
        )?;
    }
    compare(
        corpus,
        "Peak memory, in megabytes: ours / llc -O0",
        |program| {
            let module = corpus.module(program, "O0", "bc");
            least_of(1, |side| {
                Ok(compile(corpus, side, "-O0", &module)?.peak_megabytes)
            })
            .map(ours_first)
        },
    )?;
    run_time(corpus, "O0")
}

/// Our objects are run, but only to check them.
pub fn debug_info(corpus: &Corpus) -> Result<()> {
    let title = "Compile time from bitcode with -g, in seconds: llc -O0 / ours";
    compare(corpus, title, |program| {
        let module = corpus.module(program, "O0", "bc");
        let seconds = least_of(5, |side| Ok(compile(corpus, side, "-O0", &module)?.seconds))?;
        corpus.execute(program, OURS)?;
        Ok(seconds)
    })
}

fn run_time(corpus: &Corpus, form: &str) -> Result<()> {
    compare(
        corpus,
        &format!("Run time of the code, in seconds: ours / llc -{form}"),
        |program| {
            for side in [LLVM, OURS] {
                compile(
                    corpus,
                    side,
                    &format!("-{form}"),
                    &corpus.module(program, form, "bc"),
                )?;
            }
            least_of(3, |side| Ok(corpus.execute(program, side)?.seconds)).map(ours_first)
        },
    )
}

pub fn back_end(corpus: &Corpus) -> Result<()> {
    compare(
        corpus,
        "Compile time of optimized bitcode, in seconds: llc -O2 / ours",
        |program| {
            let module = corpus.module(program, "O2", "bc");
            least_of(2, |side| Ok(compile(corpus, side, "-O2", &module)?.seconds))
        },
    )?;
    run_time(corpus, "O2")?;
    vector_run_time(corpus, &[], |side, module| {
        compile(corpus, side, "-O2", module).map(drop)
    })
}

/// The modules name their target. The optimized objects are run, but only to check them.
pub fn aarch64(corpus: &Corpus) -> Result<()> {
    for (form, rounds) in [("O0", 5), ("O2", 2)] {
        let level = format!("-{form}");
        compare(
            corpus,
            &format!("Compile time from bitcode, in seconds: llc {level} / ours"),
            |program| {
                let module = corpus.module(program, form, "bc");
                least_of(rounds, |side| {
                    Ok(compile(corpus, side, &level, &module)?.seconds)
                })
            },
        )?;
    }
    compare(
        corpus,
        "Code size, in kilobytes: ours / llc -O2",
        |program| {
            let module = corpus.module(program, "O2", "bc");
            let sizes = least_of(1, |side| {
                compile(corpus, side, "-O2", &module)?;
                text_kilobytes(&corpus.object(side))
            })?;
            corpus.emulate(program, OURS)?;
            Ok(ours_first(sizes))
        },
    )
}

/// The size of an object's `.text` sections. Ours also hold the jump tables and pooled constants.
fn text_kilobytes(object: &Path) -> Result<f64> {
    let listing =
        String::from_utf8(run(Command::new("llvm-size-22").arg("-A").arg(object))?.output)?;
    let sections = listing.lines().filter(|line| line.starts_with(".text"));
    let sizes = sections.filter_map(|line| line.split_whitespace().nth(1));
    Ok(sizes.map(str::parse::<f64>).sum::<Result<f64, _>>()? / 1000.0)
}

/// Kernels in 256-bit vectors, from clang for AVX2.
pub fn vector_run_time(
    corpus: &Corpus,
    more_flags: &[&str],
    compile: impl Fn(usize, &Path) -> Result<()>,
) -> Result<()> {
    let (source, module) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/vectors.c"),
        corpus.object(OURS).with_extension("bc"),
    );
    let flags = [
        "-O2",
        "-march=x86-64-v3",
        "-ffp-contract=off",
        "-c",
        "-emit-llvm",
        source,
        "-o",
    ];
    run(Command::new("clang-22")
        .args(more_flags)
        .args(flags)
        .arg(&module))?;
    let executable = |side| corpus.object(side).with_extension("");
    for side in [LLVM, OURS] {
        compile(side, &module)?;
        run(Command::new("cc")
            .arg(corpus.object(side))
            .arg("-o")
            .arg(executable(side)))?;
    }
    let row = |kernel| {
        let expected = run(Command::new(executable(LLVM)).arg(kernel))?.output;
        let both = least_of(5, |side| {
            let cost = run(Command::new(executable(side)).arg(kernel))?;
            ensure!(cost.output == expected, "{kernel} printed something else");
            Ok(cost.seconds)
        })?;
        Ok((kernel, ours_first(both)))
    };
    table(
        "Run time of vector kernels, in seconds: ours / LLVM's",
        ["mandelbrot", "filter", "blend"].into_iter().map(row),
    )
}
