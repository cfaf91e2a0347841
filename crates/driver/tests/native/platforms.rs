//! Code for Windows, run under wine, and for macOS, run under qemu by a small loader.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use lindworm_driver::target_named;
use lindworm_target::System;

use crate::build::{BackEnd, Workshop, assert_same_lines, object_for, output};

const MINGW: &str = "x86_64-pc-windows-gnu";
const MSVC: &str = "x86_64-pc-windows-msvc";
const MACOS: &str = "arm64-apple-macosx";

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../tests/platforms")
        .join(name)
}

fn clang(workshop: &mut Workshop, source: &Path, flags: &[&str]) -> PathBuf {
    let (compiled, target) = (
        workshop.file("o", ""),
        format!("--target={}", workshop.whole_target()).replace("macosx", "macosx13"),
    );
    output(
        Command::new("clang-22")
            .args([&target, "-c", "-w"])
            .args(flags)
            .arg(source)
            .arg("-o")
            .arg(&compiled),
    );
    compiled
}

fn macho_loader() -> &'static Path {
    static LOADER: OnceLock<PathBuf> = OnceLock::new();
    LOADER.get_or_init(|| {
        let loader = Path::new(env!("CARGO_TARGET_TMPDIR")).join("macho-run");
        let libraries = ["-Wl,--no-as-needed", "-lm", "-lgcc_s", "-o"];
        output(
            Command::new("aarch64-linux-gnu-gcc")
                .arg(input("macho-run.c"))
                .args(libraries)
                .arg(&loader),
        );
        loader
    })
}

fn link_for_macos(objects: &[PathBuf], program: &Path) {
    let flags = "-arch arm64 -platform_version macos 13.0 13.0 -fixup_chains -dead_strip -undefined dynamic_lookup -o";
    output(
        Command::new("ld64.lld-22")
            .args(objects)
            .args(flags.split(' '))
            .arg(program),
    );
}

/// Links objects and C sources for a system other than Linux, and gives what the program prints.
pub fn run(workshop: &mut Workshop, inputs: &[&Path]) -> String {
    let mut compile = |path: &&Path| match path.extension().is_some_and(|it| it == "c") {
        true => clang(workshop, path, &["-O2"]),
        false => path.into(),
    };
    let objects = Vec::from_iter(inputs.iter().map(&mut compile));
    let program = workshop.file("exe", "");
    if workshop.system == System::Darwin {
        link_for_macos(&objects, &program);
        return output(
            Command::new("qemu-aarch64")
                .args(["-L", "/usr/aarch64-linux-gnu"])
                .arg(macho_loader())
                .arg(program),
        );
    }
    match workshop.system {
        System::MinGw => output(
            Command::new("x86_64-w64-mingw32-g++")
                .args(objects)
                .args(["-static", "-o"])
                .arg(&program),
        ),
        _ => output(
            Command::new(input("windows-link"))
                .args(objects)
                .arg(format!("-out:{}", program.display())),
        ),
    };
    // Wine's server outlives the program, and would hold a pipe open.
    let printed = workshop.file("txt", "");
    let mut wine = Command::new("wine");
    wine.arg(&program)
        .env("WINEDEBUG", "-all")
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    let status = wine
        .stdout(File::create(&printed).unwrap())
        .status()
        .expect("wine starts");
    let printed = fs::read_to_string(printed).unwrap().replace("\r\n", "\n");
    assert!(
        status.success(),
        "{program:?} ended with {status} after {:?}",
        printed.lines().last()
    );
    printed
}

/// Compiles a source's IR, as clang leaves it and as LLVM optimizes it, with each tier.
fn check(triple: &str, source: &str, expected: &str) {
    let mut workshop = Workshop::for_target(target_named(triple).unwrap());
    let expected = fs::read_to_string(input(expected)).unwrap();
    for (level, tier) in [
        ("-O0", BackEnd::Fast),
        ("-O2", BackEnd::Fast),
        ("-O2", BackEnd::Optimizing),
    ] {
        let module = clang(
            &mut workshop,
            &input(source),
            &[level, "-g", "-S", "-emit-llvm"],
        );
        let object = workshop.compile(&fs::read_to_string(module).unwrap(), tier);
        assert_same_lines(
            &workshop.run(&[&object], &[]),
            &expected,
            (triple, level, tier),
        );
    }
}

#[test]
#[ignore = "needs clang-22, lld-22, wine and MinGW"]
fn programs_run_on_windows() {
    for triple in [MINGW, MSVC] {
        check(triple, "probe.c", "probe.txt");
        check(triple, "kept.c", "kept.txt");
        check(triple, "exceptions.cpp", "exceptions.txt");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22, wine and MinGW"]
fn a_cleanup_gets_its_own_copy_of_shared_blocks() {
    const HOST: &str = "extern \"C\" void work(int);
        extern \"C\" int step(int number) { return number == 1 ? throw 0 : number + 1; }
        int main() { try { work(FIRST); } catch (...) {} return 1; }";
    let mut workshop = Workshop::for_target(target_named(MSVC).unwrap());
    let object = workshop.compile(
        &fs::read_to_string(input("shared_cleanup.ll")).unwrap(),
        BackEnd::Optimizing,
    );
    let host = workshop.file("cpp", HOST);
    for (first, expected) in [(103, "111 0\n"), (1, "112 11\n"), (0, "115 38\n")] {
        let host = clang(&mut workshop, &host, &[&format!("-DFIRST={first}")]);
        let printed = workshop.run(&[&object, &host], &[]);
        assert_eq!(printed, expected, "{first}");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22, qemu-user and g++-aarch64-linux-gnu"]
fn a_program_runs_on_macos() {
    check(MACOS, "probe.c", "probe.txt");

    // The loader has no unwinder, so C++ is only linked, and the linker's table is read.
    let mut workshop = Workshop::for_target(target_named(MACOS).unwrap());
    let module = clang(
        &mut workshop,
        &input("exceptions.cpp"),
        &["-O1", "-S", "-emit-llvm"],
    );
    let object = workshop.compile(&fs::read_to_string(module).unwrap(), BackEnd::Optimizing);
    let program = workshop.file("exe", "");
    link_for_macos(&[object], &program);
    let frames = output(
        Command::new("llvm-dwarfdump-22")
            .arg("--eh-frame")
            .arg(program),
    );
    assert_eq!(frames.matches("LSDA Address").count(), 4, "{frames}");
}

#[test]
fn each_system_gets_its_format() {
    for (triple, start) in [
        (MINGW, &b"\x64\x86"[..]),
        (MSVC, b"\x64\x86"),
        (MACOS, b"\xcf\xfa\xed\xfe"),
    ] {
        let object = object_for(
            "define i32 @one() { ret i32 1 }",
            target_named(triple).unwrap(),
            BackEnd::Fast,
            1,
        );
        assert!(object.unwrap().starts_with(start), "{triple}");
    }
}

#[test]
fn what_a_system_cannot_express_is_named() {
    let ifunc = "@f = ifunc void (), ptr @resolve define ptr @resolve() { ret ptr null }";
    let structured = "declare i32 @__C_specific_handler(...) declare void @g()
        define void @f() personality ptr @__C_specific_handler {
          invoke void @g() to label %done unwind label %pad
        pad: %token = cleanuppad within none [] cleanupret from %token unwind to caller
        done: ret void }";
    let retrying = "declare i32 @__CxxFrameHandler3(...) declare void @g()
        define i32 @f() personality ptr @__CxxFrameHandler3 {
        first: invoke void @g() to label %never unwind label %choose
        choose: %tries = phi i32 [1, %first], [2, %again]
          %switch = catchswitch within none [label %handler] unwind to caller
        handler: %token = catchpad within %switch [ptr null, i32 64, ptr null]
          catchret from %token to label %again
        again: invoke void @g() to label %done unwind label %choose
        done: ret i32 %tries
        never: ret i32 0 }";
    let as_argument = retrying
        .replace("i32 64", "i32 %tries")
        .replace(
            "invoke void @g() to label %done unwind label %choose",
            "br label %done",
        )
        .replace(", [2, %again]", "");
    for (triple, text, named) in [
        (MSVC, &*as_argument, "a pad's argument"),
        (MSVC, retrying, "catchswitch"),
        (MINGW, ifunc, "ifunc"),
        (MACOS, ifunc, "ifunc"),
        (MSVC, "module asm \"nop\"", "module assembly"),
        (MSVC, "define tailcc void @f() { ret void }", "cc 18"),
        (MSVC, structured, "__C_specific_handler"),
        (MSVC, "@v = global i8 0, align 16384", "alignment"),
        (
            MSVC,
            "!llvm.module.flags = !{!0} !0 = !{i32 2, !\"cfguard\", i32 2}",
            "cfguard",
        ),
        (MACOS, "@v = global i8 0, section \".mine\"", ".mine"),
        (
            MACOS,
            "define fp128 @f(fp128 %x) { %y = call fp128 @llvm.sin(fp128 %x) ret fp128 %y }",
            "math function",
        ),
    ] {
        let error = object_for(text, target_named(triple).unwrap(), BackEnd::Fast, 1).unwrap_err();
        assert!(error.to_string().contains(named), "{triple}: {error}");
    }
}
