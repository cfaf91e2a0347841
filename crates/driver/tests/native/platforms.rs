//! Code for Windows, run under wine, and for macOS, run under qemu by a small loader.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lindworm_driver::target_named;

use crate::build::{BackEnd, Workshop, assert_same_lines, object_for, output};

const MINGW: &str = "x86_64-pc-windows-gnu";
pub const MSVC: &str = "x86_64-pc-windows-msvc";
const MACOS: &str = "arm64-apple-macosx";

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../tests/platforms")
        .join(name)
}

pub fn clang(workshop: &mut Workshop, source: &Path, flags: &[&str]) -> PathBuf {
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

fn link(workshop: &mut Workshop, objects: &[PathBuf]) -> PathBuf {
    let program = workshop.file("exe", "");
    output(
        Command::new(input("link"))
            .arg(workshop.whole_target().to_string())
            .arg(&program)
            .args(objects),
    );
    program
}

/// Links objects and C sources for a system other than Linux, and gives what the program prints.
pub fn run(workshop: &mut Workshop, inputs: &[&Path]) -> String {
    let mut compile = |path: &&Path| match path.extension().is_some_and(|it| it == "c") {
        true => clang(workshop, path, &["-O2"]),
        false => path.into(),
    };
    let objects = Vec::from_iter(inputs.iter().map(&mut compile));
    let program = link(workshop, &objects);
    let triple = workshop.whole_target().to_string();
    output(Command::new(input("run")).arg(triple).arg(program))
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

/// The phi is read after a call that could have led to it again.
const RETRYING: &str = "declare i32 @__CxxFrameHandler3(...) declare void @step()
    define i32 @work() personality ptr @__CxxFrameHandler3 {
    first: invoke void @step() to label %never unwind label %choose
    choose: %tries = phi i32 [1, %first], [%more, %again]
      %switch = catchswitch within none [label %handler] unwind to caller
    handler: %token = catchpad within %switch [ptr null, i32 64, ptr null]
      catchret from %token to label %again
    again: %more = add i32 %tries, 1
      invoke void @step() to label %done unwind label %choose
    done: ret i32 %tries
    never: ret i32 0 }";

/// What a C++ program prints, with a module that the `-O2` tier compiles for MSVC.
fn run_with_msvc(module: &str, host: &str) -> String {
    let mut workshop = Workshop::for_target(target_named(MSVC).unwrap());
    let object = workshop.compile(module, BackEnd::Optimizing);
    let host = format!("extern \"C\" {{ int printf(const char *, ...); {host} }}");
    let host = workshop.file("cpp", host);
    let host = clang(&mut workshop, &host, &[]);
    workshop.run(&[&object, &host], &[])
}

#[test]
#[ignore = "needs clang-22, lld-22, wine and MinGW"]
fn a_phi_at_a_catchswitch_keeps_its_value() {
    let host = r#"int work(), calls; void step() { if (++calls <= 3) throw 0; }
        int main() { printf("%d", work()); }"#;
    assert_eq!(run_with_msvc(RETRYING, host), "3");
}

#[test]
#[ignore = "needs clang-22, lld-22, wine and MinGW"]
fn a_cleanup_may_hold_a_pad_that_only_terminates() {
    let module = r#"declare i32 @__CxxFrameHandler3(...) declare void @step(i32) declare void @abort()
        define void @work() personality ptr @__CxxFrameHandler3 {
          invoke void @step(i32 1) to label %never unwind label %clean
        clean: %outer = cleanuppad within none []
          invoke void @step(i32 2) ["funclet"(token %outer)] to label %leave unwind label %stop
        stop: %inner = cleanuppad within %outer []
          call void @abort() ["funclet"(token %inner)]
          br label %never
        leave: cleanupret from %outer unwind to caller
        never: unreachable }"#;
    let host = r#"void work(); void step(int n) { printf("%d", n); if (n == 1) throw 3; }
        int main() { try { work(); } catch (int n) { step(n); } }"#;
    assert_eq!(run_with_msvc(module, host), "123");
}

/// What one of LLVM's tools says of a module's object.
fn inspect(triple: &str, module: &str, tool: &str, flag: &str) -> String {
    let mut workshop = Workshop::for_target(target_named(triple).unwrap());
    let object = workshop.compile(module, BackEnd::Fast);
    output(Command::new(tool).arg(flag).arg(object))
}

#[test]
#[ignore = "needs llvm-objdump-22"]
fn no_jump_leaves_a_funclet() {
    let module = r#"declare i32 @__CxxFrameHandler3(...) declare void @fail()
        define void @f() personality ptr @__CxxFrameHandler3 {
          invoke void @fail() to label %never unwind label %choose
        choose: %switch = catchswitch within none [label %handler] unwind to caller
        handler: %token = catchpad within %switch [ptr null, i32 64, ptr null]
          call void @fail() ["funclet"(token %token)]
          br label %never
        never: unreachable }"#;
    let code = inspect(MSVC, module, "llvm-objdump-22", "--disassemble");
    assert_eq!(code.matches("ud2").count(), 2, "{code}");
    assert!(!code.contains("jmp"), "{code}");
}

#[test]
#[ignore = "needs clang-22 and llvm-readobj-22"]
fn codeview_names_each_function_in_full() {
    let mut workshop = Workshop::for_target(target_named(MSVC).unwrap());
    let source = workshop.file(
        "cpp",
        "namespace outer { struct Inner { void one(); }; void Inner::one() {} } void two() {}",
    );
    let module = clang(
        &mut workshop,
        &source,
        &["-g", "-gcodeview", "-S", "-emit-llvm"],
    );
    let module = fs::read_to_string(module).unwrap();
    let records = inspect(MSVC, &module, "llvm-readobj-22", "--codeview");
    for line in ["DisplayName: outer::Inner::one", "LinkageName: ?two@@YAXXZ"] {
        assert!(records.contains(line), "{records}");
    }
}

#[test]
#[ignore = "needs llvm-nm-22"]
fn microsofts_runtime_has_no_powi() {
    let module = "define float @f(float %x, i32 %n) {
        %y = call float @llvm.powi(float %x, i32 %n) ret float %y }";
    let needed = inspect(MSVC, module, "llvm-nm-22", "--undefined-only");
    assert_eq!(needed.trim(), "U pow");
}

#[test]
#[ignore = "needs clang-22, lld-22, qemu-user and g++-aarch64-linux-gnu"]
fn an_empty_weak_variable_takes_no_neighbour_with_it_on_macos() {
    let mut workshop = Workshop::for_target(target_named(MACOS).unwrap());
    let objects = [1, 2].map(|number| {
        let module = format!(
            "@empty = weak global [0 x i32] zeroinitializer
            @own = internal global i32 0
            define ptr @own{number}() {{ ret ptr @own }}"
        );
        workshop.compile(&module, BackEnd::Fast)
    });
    let host = workshop.file(
        "c",
        r#"int printf(const char *, ...), *own1(void), *own2(void);
        int main(void) { *own1() = 1, *own2() = 2; printf("%d %d", *own1(), *own2()); }"#,
    );
    assert_eq!(workshop.run(&[&objects[0], &objects[1], &host], &[]), "1 2");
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
    let program = link(&mut workshop, &[object]);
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
    let as_argument = RETRYING.replace("i32 64", "i32 %tries");
    let catching = "declare i32 @__CxxFrameHandler3(...) declare void @g()
        define void @f() personality ptr @__CxxFrameHandler3 {
          invoke void @g() to label %done unwind label %pad
        pad: %caught = landingpad ptr catch ptr null br label %done
        done: ret void }";
    let managed = r#"declare i32 @__CxxFrameHandler3(...)
        define void @f() gc "statepoint-example" personality ptr @__CxxFrameHandler3 { ret void }"#;
    for (triple, text, named) in [
        (MSVC, catching, "`landingpad` with clauses"),
        (MSVC, managed, "beside safepoints"),
        (MSVC, &as_argument, "`catchpad` without a type, flags"),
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
