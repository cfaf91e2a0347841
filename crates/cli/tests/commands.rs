//! `compile`, `run` and `verify`, as a user calls them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const ANSWER: &str = "define i32 @main() {\n  %x = add i32 40, 2\n  ret i32 %x\n}\n";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

fn lindworm(directory: &Path, arguments: &[&str], input: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lindworm"));
    command
        .args(arguments)
        .current_dir(directory)
        .stdin(Stdio::piped());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    child.wait_with_output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

#[test]
fn the_readme_example_runs() {
    let done = lindworm(&in_repository(""), &["run", "examples/hello.ll"], "");
    assert!(text(&done.stdout).ends_with("fib(10) = 55\n"), "{done:?}");
}

#[test]
fn main_gets_the_arguments_and_gives_the_status() {
    let module = "define i32 @main(i32 %count) { ret i32 %count }";
    let done = lindworm(
        Path::new("."),
        &["run", "-O0", "-", "--", "one", "--two"],
        module,
    );
    assert_eq!(done.status.code(), Some(3));
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let done = lindworm(
        Path::new("."),
        &["compile", "-", "-o", "-", "--time"],
        ANSWER,
    );
    assert!(done.stdout.starts_with(b"\x7fELF"));
    assert!(text(&done.stderr).contains("generate code"));
}

#[test]
fn a_fault_in_text_is_shown_in_its_line() {
    let done = lindworm(
        Path::new("."),
        &["verify", "-"],
        &ANSWER.replace("ret i32 %x", "ret i32 %y"),
    );
    let message = text(&done.stderr);
    assert_eq!(done.status.code(), Some(1));
    assert!(
        message.starts_with("<stdin>:3:11: error: ")
            && message.ends_with("  ret i32 %y\n          ^\n"),
        "{message}"
    );
}

#[test]
fn a_refusal_names_its_cause_and_keeps_the_old_output() {
    let in_f = |code: &str| {
        format!("declare void @g(ptr)\ndefine void @f(ptr %p) {{\n{code}\nret void\n}}")
    };
    for (module, words) in [
        (
            in_f("call void asm \"fly\", \"\"()"),
            "in @f: in inline assembly: no such instruction",
        ),
        (
            in_f("call swiftcc void @g(ptr %p)"),
            "in @f: the calling convention `cc 16`",
        ),
        (
            in_f("call void @g(ptr %p) [\"deopt\"()]"),
            "in @f: the operand bundle `deopt`",
        ),
        (in_f("store ppc_fp128 poison, ptr %p"), "in @f: ppc_fp128"),
        (
            in_f("%v = load <vscale x 4 x i32>, ptr %p"),
            "in @f: a scalable vector",
        ),
        (
            in_f("%v = load i8, ptr addrspace(256) null"),
            "in @f: ptr addrspace(256)",
        ),
        (
            in_f("call void @llvm.x86.mmx.emms()").replace("@g(ptr)", "@llvm.x86.mmx.emms()"),
            "`llvm.x86.mmx.emms`",
        ),
        (
            in_f("%a = alloca [1099511627776 x i8]\ncall void @g(ptr %a)"),
            "limit of 1 GiB",
        ),
        (
            format!("target triple = \"sparc-sun-solaris\"\n{ANSWER}"),
            "`sparc-sun-solaris`",
        ),
        (
            format!("module asm \"fly\"\n{ANSWER}"),
            "in module assembly: no such instruction",
        ),
        (
            "@g = global <4000000000 x i8> splat (i8 1)".to_owned(),
            "limit of 2 GiB",
        ),
        ("#include <stdio.h>\n".to_owned(), "clang"),
    ] {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join("in.ll"), module).unwrap();
        fs::write(directory.path().join("out.o"), "old").unwrap();
        let done = lindworm(directory.path(), &["compile", "in.ll", "-o", "out.o"], "");
        let message = text(&done.stderr);
        assert!(
            message.starts_with("in.ll") && message.contains(words),
            "{words}: {message}"
        );
        assert_eq!(done.status.code(), Some(1));
        assert_eq!(fs::read(directory.path().join("out.o")).unwrap(), b"old");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
    }
}
