//! C programs that use the library through its generated headers.
//!
//! Each is compiled to a shared object, and runs in a copy of this process, which exports the API.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

const INCLUDE: &str = concat!(env!("OUT_DIR"), "/include");
const CRATE: &str = env!("CARGO_MANIFEST_DIR");

fn call_trial(library: String, function: String) {
    // Naming one export makes the linker take them all.
    std::hint::black_box(lindworm_llvm_c::exports::LLVMShutdown as *const ());
    let [library, function] = [library, function].map(|it| CString::new(it).unwrap());
    // SAFETY: The library is one of the clients, whose trials take and return nothing.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_NOW);
        assert!(
            !handle.is_null(),
            "{:?}",
            std::ffi::CStr::from_ptr(libc::dlerror())
        );
        let address = libc::dlsym(handle, function.as_ptr());
        assert!(!address.is_null());
        std::mem::transmute::<*mut libc::c_void, extern "C" fn()>(address)();
    }
}

/// Starts the test of this name again, for one trial.
fn run(test: &str, library: &Path, function: &str) -> Output {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture"]);
    command
        .env("LINDWORM_CLIENT", library)
        .env("LINDWORM_TRIAL", function);
    command
        .current_dir(library.parent().unwrap())
        .output()
        .unwrap()
}

/// Runs each `TRIAL(name)` of a file, which must succeed, and each `STOPS(name, "reason")`.
fn run_trials(name: &str) {
    if let (Ok(library), Ok(function)) = (env::var("LINDWORM_CLIENT"), env::var("LINDWORM_TRIAL")) {
        return call_trial(library, function);
    }
    let (folder, source) = (
        tempfile::tempdir().unwrap(),
        format!("{CRATE}/tests/clients/{name}.c"),
    );
    let library = folder.path().join("client.so");
    let mut compiler = Command::new("cc");
    compiler.args([
        "-shared", "-fPIC", "-Wall", "-Werror", "-I", INCLUDE, &source, "-o",
    ]);
    assert!(compiler.arg(&library).status().unwrap().success());
    let (mut count, mut failures) = (0, String::new());
    for line in fs::read_to_string(&source).unwrap().lines() {
        let Some(("TRIAL" | "STOPS", rest)) = line.split_once('(') else {
            continue;
        };
        let (function, reason) = (
            rest.split([',', ')']).next().unwrap(),
            rest.split('"').nth(1),
        );
        let output = run(name, &library, function);
        let errors = String::from_utf8_lossy(&output.stderr);
        if output.status.success() != reason.is_none() || !errors.contains(reason.unwrap_or("")) {
            failures += &format!("{function}: {}\n{errors}\n", output.status);
        }
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "{failures}");
}

#[test]
fn building() {
    run_trials("building");
}

#[test]
fn modules() {
    run_trials("modules");
}

#[test]
fn engines() {
    run_trials("engines");
}

#[test]
fn misuse() {
    run_trials("misuse");
}

fn function_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words
        .filter(|it| it.starts_with("LLVM") && it.len() > 4)
        .collect()
}

#[test]
fn the_manual_lists_exactly_the_missing_functions() {
    let manual = fs::read_to_string(format!("{CRATE}/../../docs/llvm-c.md")).unwrap();
    let section = manual
        .split("\n## ")
        .find(|it| it.starts_with("Missing functions"));
    let table = fs::read_to_string(format!("{CRATE}/declarations/missing.txt")).unwrap();
    let missing = table
        .lines()
        .filter_map(|it| it.split_once(" | "))
        .map(|it| it.0);
    assert_eq!(
        function_names(section.unwrap()),
        missing.filter(|it| !it.starts_with('#')).collect()
    );
}

#[test]
#[ignore = "needs LLVM 22's library"]
fn all_of_llvms_functions_are_declared() {
    let symbols = Command::new("nm")
        .args([
            "--dynamic",
            "--defined-only",
            "/usr/lib/llvm-22/lib/libLLVM.so.1",
        ])
        .output();
    let symbols = String::from_utf8(symbols.unwrap().stdout).unwrap();
    let names = symbols
        .lines()
        .filter_map(|it| it.split_once(" T LLVM")?.1.split('@').next());
    let header = fs::read_to_string(format!("{INCLUDE}/llvm-c/Lindworm.h")).unwrap();
    let declared =
        names.inspect(|name| assert!(header.contains(&format!(" LLVM{name}(")), "{name}"));
    assert_eq!(declared.count(), 1313);
}
