//! Runs inline and module assembly. Each module prints what llc's code for it prints.

use lindworm_target::Architecture;

use crate::build::{BackEnd, OURS, Workshop, assert_same_lines, object};

const X86: &str = include_str!("assembly-x86-64.ll");
const AARCH64: &str = include_str!("assembly-aarch64.ll");

/// A line that ends with `; = 7` prints 7.
fn check(target: Architecture, text: &str, back_end: BackEnd) {
    let stated = text.lines().filter_map(|line| line.split_once("; = "));
    let expected: String = stated.map(|(_, number)| format!("{number}\n")).collect();
    let mut workshop = Workshop::new(target);
    let object = workshop.compile(text, back_end);
    assert_same_lines(
        &workshop.run(&[&object], &["-Wl,--gc-sections"]),
        &expected,
        back_end,
    );
}

#[test]
fn every_kind_of_operand_reaches_its_template() {
    for back_end in OURS {
        check(Architecture::X86_64, X86, back_end);
    }
}

#[test]
#[ignore = "needs llc-22, qemu-user and g++-aarch64-linux-gnu"]
fn llc_agrees_and_so_does_aarch64() {
    check(Architecture::X86_64, X86, BackEnd::Llc);
    for back_end in OURS.into_iter().chain([BackEnd::Llc]) {
        check(Architecture::AArch64, AARCH64, back_end);
    }
}

#[test]
fn a_fragment_is_discarded_with_its_comdat() {
    let shared = "$seven = comdat any
        define linkonce_odr i32 @seven() comdat {
          %r = call i32 asm \"movl $$7, $0\", \"=r\"()
          ret i32 %r
        }";
    let mut workshop = Workshop::new(Architecture::X86_64);
    let copies = OURS.map(|back_end| workshop.compile(shared, back_end));
    let host = "#include <stdio.h>\nint seven(void);\nint main() { printf(\"%d\", seven()); }";
    let host = workshop.file("c", host);
    assert_eq!(workshop.run(&[&host, &copies[0], &copies[1]], &[]), "7");
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    for (call, words) in [
        ("void asm \"nop\", \"~{rbp}\"()", "clobbers `rbp`"),
        ("i64 asm \"pxor $0, $0\", \"=y\"()", "the constraint `y`"),
        ("void asm \"nop $3\", \"\"()", "`${3}`"),
        ("void asm unwind \"nop\", \"\"()", "unwinds"),
        ("void asm \"jmp 1f\", \"\"()", "assembly"),
    ] {
        let text = format!("define void @f() {{\ncall {call}\nret void\n}}");
        let error = object(&text, Architecture::X86_64, BackEnd::Fast, 1).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
