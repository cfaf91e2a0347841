//! `lindworm-go` against `go build`, on the programs in `go/`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Result, ensure};

use crate::measure::{least_of, run, table};

const LANGUAGE: &[&str] = &[
    "bodies", "channels", "generics", "numbers", "trees", "words",
];
const LIBRARY: &[&str] = &["compression", "json", "regexp", "sorting"];

pub fn compare() -> Result<()> {
    let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
    run(Command::new("cargo")
        .args(["build", "--release"])
        .current_dir(bench.join("..")))?;
    let scratch = bench.join("target/go");
    fs::create_dir_all(&scratch)?;
    let executables = ["theirs", "ours"].map(|name| scratch.join(name));
    // A new comment keeps the program, but not Go's library, out of Go's build cache.
    let build = |name: &str, side: usize, level: &str, is_cold: bool| {
        let (source, text) = (
            scratch.join("main.go"),
            fs::read_to_string(bench.join(format!("go/{name}.go")))?,
        );
        fs::write(&source, format!("{text}// {:?}\n", SystemTime::now()))?;
        let mut command = Command::new(if side == 0 {
            "go".into()
        } else {
            bench.join("../target/release/lindworm-go")
        });
        command
            .arg("build")
            .args((side == 1).then_some(level))
            .arg("-o")
            .args([&executables[side], &source]);
        if is_cold {
            _ = fs::remove_dir_all(scratch.join("cache"));
            command.env("GOCACHE", scratch.join("cache"));
        }
        Ok(run(&mut command)?.seconds)
    };
    for (level, is_cold) in [("-O0", true), ("-O0", false), ("-O2", false)] {
        let row = |name| Ok((name, least_of(3, |side| build(name, side, level, is_cold))?));
        let cache = if is_cold { "an empty" } else { "a warm" };
        table(
            &format!("Build time (s): go build with {cache} cache / lindworm-go build {level}"),
            ["hello", "json"].into_iter().map(row),
        )?;
    }
    let row = |name| {
        least_of(1, |side| build(name, side, "-O2", false))?;
        let mut outputs = Vec::new();
        let [theirs, ours] = least_of(3, |side| {
            let cost = run(Command::new(&executables[side]).env("GOMAXPROCS", "1"))?;
            outputs.push(cost.output);
            Ok(cost.seconds)
        })?;
        ensure!(
            outputs.iter().all(|it| *it == outputs[0]),
            "{name} prints something else"
        );
        Ok((name, [ours, theirs]))
    };
    for programs in [LANGUAGE, LIBRARY] {
        table(
            "Run time (s): lindworm-go -O2 / go on one thread",
            programs.iter().copied().map(row),
        )?;
    }
    Ok(())
}
