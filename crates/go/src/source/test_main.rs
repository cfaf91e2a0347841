//! Writes the `main` that hands a package's tests to `testing`.

use std::fmt::Write;

use super::{File, PackageId, Sources};
use crate::syntax::{Body, Declaration, Function};

/// The text, for a package and for its tests from outside.
pub fn write(sources: &Sources, packages: [PackageId; 2], has_benchmarks: bool) -> String {
    let [
        mut imports,
        mut tests,
        mut benchmarks,
        mut targets,
        mut examples,
    ] = [const { String::new() }; 5];
    let mut run = "os.Exit(m.Run())".to_owned();
    for (alias, package) in ["inside", "outside"]
        .into_iter()
        .zip(packages.map(|it| &sources.packages[it]))
    {
        _ = writeln!(imports, "import {alias} {}", quoted(&package.path));
        let files = package.files.iter().map(|&it| &sources.files[it]);
        for file in files.filter(|it| it.path.ends_with("_test.go")) {
            for function in functions(file) {
                let name = function.name.text;
                let entry = format!("{{{}, {alias}.{name}", quoted(name));
                let is_a = |kind| {
                    name.strip_prefix(kind)
                        .is_some_and(|it: &str| !it.starts_with(char::is_lowercase))
                };
                if name == "TestMain" {
                    run = format!("{alias}.TestMain(m); os.Exit(m.exitCode)");
                } else if is_a("Test") {
                    _ = writeln!(tests, "{entry}}},");
                } else if is_a("Benchmark") && has_benchmarks {
                    _ = writeln!(benchmarks, "{entry}}},");
                } else if is_a("Fuzz") {
                    _ = writeln!(targets, "{entry}}},");
                } else if is_a("Example")
                    && let Some((output, is_unordered)) = expected_output(file, function)
                {
                    _ = writeln!(examples, "{entry}, {}, {is_unordered}}},", quoted(&output));
                }
            }
        }
    }
    let path = quoted(&sources.packages[packages[0]].path);
    format!(
        r#"package main
import ("os"; "testing"; "testing/internal/testdeps")
{imports}
var tests = []testing.InternalTest{{{tests}}}
var benchmarks = []testing.InternalBenchmark{{{benchmarks}}}
var targets = []testing.InternalFuzzTarget{{{targets}}}
var examples = []testing.InternalExample{{{examples}}}
func main() {{
    m := testing.MainStart(testdeps.TestDeps{{Path: {path}}}, tests, benchmarks, targets, examples)
    {run}
}}
"#
    )
}

fn functions(file: &File) -> impl Iterator<Item = &Function> {
    file.syntax
        .iter()
        .flat_map(|it| &it.declarations)
        .filter_map(|it| match it {
            Declaration::Function(function) if function.receiver.is_none() => Some(function),
            _ => None,
        })
}

/// A literal of Go's, in which every byte is an escape.
pub fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        String::from_iter(text.bytes().map(|it| format!("\\x{it:02x}")))
    )
}

/// What an example's last comment says that it prints, and whether the order of the lines is free.
fn expected_output(file: &File, example: &Function) -> Option<(String, bool)> {
    let text = match example.body.as_ref()? {
        Body::Parsed(block) => file.between(example.name.position, block.end),
        Body::Skipped(start, end) => file.between(*start, *end),
    };
    let uncommented = |line: &'static str| line.trim_start().strip_prefix("//");
    let from_last = text
        .lines()
        .rev()
        .skip_while(|it| uncommented(it).is_none());
    let lines = from_last
        .map_while(uncommented)
        .map(|it| it.strip_prefix(' ').unwrap_or(it).trim_end());
    let mut lines = Vec::from_iter(lines);
    lines.reverse();
    // Runs of empty lines count as one.
    lines.dedup_by(|second, first| first.is_empty() && second.is_empty());
    let comment = lines.join("\n");
    let (heading, output) = comment.trim_start().split_once(':')?;
    match &*heading.to_lowercase() {
        "output" => Some((output.to_owned(), false)),
        "unordered output" => Some((output.to_owned(), true)),
        _ => None,
    }
}
