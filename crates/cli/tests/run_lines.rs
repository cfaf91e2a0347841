//! Runs the RUN lines of every test under `tests/` at the repository's root.

use std::process::Command;

fn run(folder: &str, flags: &[&str]) {
    let done = Command::new(env!("CARGO_BIN_EXE_lindworm"))
        .args(["test", "--quiet", "--timeout=300", folder])
        .args(flags)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
        .output()
        .unwrap();
    let printed = [done.stdout, done.stderr].concat();
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&printed)
    );
}

#[test]
fn every_test_passes() {
    run("tests", &[]);
}

/// With these, the lines under `%if qemu` also build for AArch64 and run the result, and the tests
/// that start from C run too.
#[test]
#[ignore = "needs clang-22, qemu-user and g++-aarch64-linux-gnu"]
fn every_test_passes_with_its_lines_for_aarch64() {
    run(
        "tests",
        &[
            "--feature=clang",
            "--feature=qemu",
            "--substitute=%cross=aarch64-linux-gnu-gcc",
            "--substitute=%qemu=qemu-aarch64 -L /usr/aarch64-linux-gnu",
        ],
    );
}

/// The expectations about FileCheck and linking are LLVM's own.
#[test]
#[ignore = "needs LLVM 22"]
fn llvm_passes_the_same_tests() {
    run(
        "tests/filecheck",
        &["--tool=FileCheck=/usr/bin/FileCheck-22"],
    );
    run("tests/link", &["--tool=llvm-link=/usr/bin/llvm-link-22"]);
}
