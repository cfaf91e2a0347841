//! A module with several packages, and its tests.

use std::fs;

use crate::{compiler, program, saved, transcript};

fn in_module(arguments: &[&str]) -> String {
    transcript(
        &compiler(arguments)
            .current_dir(program("../module"))
            .output()
            .unwrap(),
    )
}

#[test]
#[ignore = "needs Go 1.26"]
fn tags_vendored_modules_and_embedded_files_count() {
    let rest = " 3 \\\"one\\\n\\\" \\\"two\\\n\\\" [files/a.txt files/deep]\n";
    assert_eq!(in_module(&["run", "."]), format!("hello{rest}"));
    assert_eq!(
        in_module(&["run", "-tags", "loud", "."]),
        format!("HELLO{rest}")
    );
    assert_eq!(in_module(&["build", "./internal/greeting"]), "");
}

#[test]
#[ignore = "needs Go 1.26"]
fn tests_print_as_under_go() {
    let shown = in_module(&[
        "test",
        "-v",
        "-short",
        "-bench=Word",
        "-benchtime",
        "2x",
        "./...",
    ]);
    for line in [
        "?   \\texample.com/sample\\t[no test files]\n",
        "    --- PASS: TestWord/quiet (",
        "--- SKIP: TestLong (",
        "--- PASS: Example (",
        "BenchmarkWord \\t       2\\t",
        "PASS\nok  \\texample.com/sample/internal/greeting\\t",
    ] {
        assert!(shown.contains(line), "{line}: {shown}");
    }
    let shown = in_module(&[
        "test",
        "-tags",
        "loud",
        "-run",
        "Word",
        "./internal/greeting",
    ]);
    let failure = "        greeting_test.go:11: HELLO is loud\nFAIL\nFAIL\\texample.com/sample/internal/greeting";
    assert!(
        shown.contains(failure) && shown.contains("status 1"),
        "{shown}"
    );
}

#[test]
#[ignore = "needs Go 1.26"]
fn assembly_and_newer_forms_are_refused() {
    let directory = saved("package main\nfunc main() { for range 3 {} }");
    let complaint = || {
        transcript(
            &compiler(&["run", "."])
                .current_dir(&directory)
                .output()
                .unwrap(),
        )
    };
    fs::write(directory.path().join("go.mod"), "module old\ngo 1.21\n").unwrap();
    assert!(complaint().contains("requires go1.22 or later"));
    fs::write(directory.path().join("fast.s"), "").unwrap();
    assert!(complaint().contains("Go assembly in fast.s"));
}
