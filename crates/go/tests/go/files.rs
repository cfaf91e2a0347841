//! Source as people save it, files that are given by mistake, and outputs that cannot be written.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use crate::{compiler, run, saved, transcript};

const SOURCE: &str = "package main\n// é\nfunc main() {\nprintln(len(`a\nb`), len(\"\\u00e9\"))\n}";

fn assert_says(source: impl AsRef<[u8]>, message: &str) {
    let shown = run(source);
    assert!(shown.contains(message), "{shown}");
}

#[test]
#[ignore = "needs Go 1.26"]
fn line_ends_marks_and_encodings_change_nothing() {
    let (right, windows) = (run(SOURCE), SOURCE.replace('\n', "\r\n"));
    assert!(right.ends_with("\n3 2\n"));
    let marked = format!("\u{feff}{windows}");
    for bytes in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.chars().map(|latin1| latin1 as u8).collect(),
    ] {
        assert_eq!(run(bytes), right);
    }
}

#[test]
fn what_cannot_be_read_as_go_is_named() {
    let unmarked = Vec::from_iter(SOURCE.encode_utf16().flat_map(u16::to_le_bytes));
    assert_says(unmarked, "UTF-16 without a byte order mark");
    assert_says(SOURCE.replace('\n', "\r"), "carriage returns");
    assert_says(b"package main\nvar s = \"\xe9\"", "2:9: this is not UTF-8");
    assert_says(b"package main\nvar caf\xe9 = 1", "2:8: this is not UTF-8");
    assert_says("#include <stdio.h>\nint main() {}", "C or C++ source");
    assert_says("define void @f() {\nret void\n}", "LLVM IR");
    assert_says(b"BC\xc0\xde\x35\x14\0\0", "LLVM IR");
    assert_says(b"\x7fELF\x02\x01\x01\0", "an ELF file");
    assert_says("", "unexpected end of file");
}

#[test]
fn a_syntax_error_is_on_its_own_line() {
    assert_says("package )", "main.go:1:9: syntax error");
    assert_says("package main ?", "main.go:1:14: syntax error");
    assert_says("package main\nvar é ?", "main.go:2:8: syntax error");
    assert_says(
        "package main\nimport (\n\"os\"\n)\ntype T struct {\na int\n// b\nb int\n}\nvar x = )",
        "main.go:10:9: syntax error",
    );
    assert_says(
        "package main\nvar s = `\n` /*\n*/\nvar x = f(1\n)",
        "main.go:5:12: syntax error: unexpected newline",
    );
}

#[test]
#[ignore = "needs Go 1.26"]
fn a_file_may_have_any_name() {
    let directory = saved("");
    let name = OsStr::from_bytes(b"./-a \"b\"\n$(c)\xff.go");
    fs::write(directory.path().join(name), SOURCE).unwrap();
    let mut build = compiler(&["build", "-g"]);
    assert!(
        build
            .arg(name)
            .current_dir(&directory)
            .status()
            .unwrap()
            .success()
    );
    let program = directory.path().join(name).with_extension("");
    assert_eq!(Command::new(program).output().unwrap().stderr, b"3 2\n");
}

/// Runs a shell command, in which `$0` is the compiler, where there is an old `main` and `main.ll`.
/// They and the temporary directory must come out unchanged.
fn failed_build(prepare: impl FnOnce(&Path), script: &str) -> std::process::Output {
    let (directory, temporary) = (saved(SOURCE), tempfile::tempdir().unwrap());
    let outputs = ["main", "main.ll"].map(|name| directory.path().join(name));
    outputs.iter().for_each(|it| fs::write(it, "old").unwrap());
    prepare(directory.path());
    let count = |path: &Path| fs::read_dir(path).unwrap().count();
    let before = count(directory.path());
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_lindworm-go")]);
    shell
        .current_dir(&directory)
        .env("TMPDIR", temporary.path());
    let output = shell.output().unwrap();
    assert_eq!(outputs.map(|it| fs::read(it).unwrap()), [b"old"; 2]);
    assert_eq!([directory.path(), temporary.path()].map(count), [before, 0]);
    output
}

#[test]
#[ignore = "needs Go 1.26"]
fn a_full_disk_or_a_closed_pipe_is_an_error_and_leaves_nothing() {
    for (script, cause) in [
        ("ulimit -f 1; \"$0\" build main.go", "File too large"),
        (
            "ulimit -f 1; \"$0\" build --emit-llvm main.go",
            "File too large",
        ),
        (
            "\"$0\" build --emit-llvm main.go -o - >/dev/full",
            "No space left",
        ),
    ] {
        let shown = transcript(&failed_build(|_| (), script));
        assert!(
            shown.contains("status 1") && shown.contains(cause),
            "{shown}"
        );
    }
    let (directory, (reader, writer)) = (saved(SOURCE), std::io::pipe().unwrap());
    drop(reader);
    let mut build = compiler(&["build", "main.go", "-o", "-"]);
    let output = build.current_dir(&directory).stdout(writer).output();
    assert!(transcript(&output.unwrap()).contains("Broken pipe"));
}

#[test]
#[ignore = "needs Go 1.26"]
fn an_interrupt_while_linking_leaves_nothing() {
    let add_linker = |directory: &Path| {
        let linker = directory.join("cc");
        fs::write(&linker, "#!/bin/sh\nkill -TERM $PPID $$\n").unwrap();
        fs::set_permissions(linker, fs::Permissions::from_mode(0o755)).unwrap();
    };
    let output = failed_build(add_linker, "PATH=$PWD:$PATH exec \"$0\" build main.go");
    assert_eq!(output.status.signal(), Some(15));
}

#[test]
#[ignore = "needs Go 1.26"]
fn a_link_and_a_pipe_stay_what_they_are() {
    let directory = saved(SOURCE);
    let script = "echo old >real && ln -s real link && mkfifo pipe &&
        \"$0\" build --emit-llvm main.go -o link && { cat pipe >copy & } &&
        \"$0\" build --emit-llvm main.go -o pipe && wait && cmp real copy";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_lindworm-go")]);
    assert!(shell.current_dir(&directory).status().unwrap().success());
    let kind = |name| {
        fs::symlink_metadata(directory.path().join(name))
            .unwrap()
            .file_type()
    };
    assert!(kind("link").is_symlink() && kind("pipe").is_fifo());
}
