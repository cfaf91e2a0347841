//! LLVM as the judge.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{MODULES, OLD_CXX, assemble, assert_same_text, disassemble};

fn run(tool: &str, input: &[u8]) -> Vec<u8> {
    let mut command = Command::new(tool);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().expect(tool);
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{tool}");
    assert!(output.status.success(), "{tool}");
    output.stdout
}

/// LLVM's text for some bitcode, without the comments that depend on the order of uses.
fn as_llvm_prints(bytes: &[u8]) -> String {
    let text = String::from_utf8(run("llvm-dis-22", bytes)).unwrap();
    let lines = text
        .lines()
        .filter_map(|line| line.split(" ; preds = ").next());
    lines.collect::<Vec<_>>().join("\n")
}

fn normalised(text: &str) -> String {
    as_llvm_prints(&run("llvm-as-22", text.as_bytes()))
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_reads_what_we_write() {
    for text in MODULES {
        assert_same_text(&as_llvm_prints(&assemble(text)), &normalised(text));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn we_read_what_llvm_writes() {
    for text in MODULES {
        let ours = disassemble(&run("llvm-as-22", text.as_bytes()));
        assert_same_text(&normalised(&ours), &normalised(text));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn we_upgrade_as_llvm_does() {
    // LLVM's upgrade leaves declarations behind that nothing uses, and numbers attributes by them.
    let definitions = |text: String| {
        let is_kept = |line: &&str| line.starts_with([' ', '@', '%', '!']);
        let lines = text.lines().filter(is_kept);
        let lines = lines.map(|line| line.replace(" #dbg", "dbg"));
        let lines = lines.filter_map(|line| line.split(" #").next().map(str::to_owned));
        lines.collect::<Vec<_>>().join("\n")
    };
    let ours = definitions(normalised(&disassemble(OLD_CXX)));
    assert_same_text(&ours, &definitions(normalised(&as_llvm_prints(OLD_CXX))));
}
