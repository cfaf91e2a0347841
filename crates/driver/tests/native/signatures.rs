//! Random signatures over all kinds of IR type, called across two objects.
//!
//! The caller passes constants. The callee stores what it gets, and returns a constant, which the
//! caller stores. A hash of all that is printed for each signature.

use std::fmt::Write;

use fastrand::Rng;
use lindworm_target::Architecture::{self, AArch64, X86_64};
use lindworm_target::{System, Target};

use crate::build::{BackEnd, OURS, Workshop, assert_same_lines, seed};
use crate::odd_conventions;

const HOST: &str = r#"
int printf(const char *, ...), fflush(void *);
_Alignas(64) unsigned char seen[1 << 16];
void show(const char *signature) {
    unsigned long long hash = 0;
    for (unsigned i = 0; i < sizeof seen; i++) hash = hash * 1000003 + seen[i], seen[i] = 0;
    printf("%08x%08x %s\n", (unsigned)(hash >> 32), (unsigned)hash, signature);
    fflush(0);
}
"#;

/// A type, and a constant of it.
type Sample = (String, String);

fn scalar_type(dice: &mut Rng, target: Architecture) -> &'static str {
    let common = ["i1", "i8", "i16", "i32", "i64", "ptr", "float", "double"];
    let long = if target == X86_64 {
        "x86_fp80"
    } else {
        "fp128"
    };
    let rare = [
        "i128", "i128", "i7", "i24", "i48", "i65", "i192", "half", long, "fp128",
    ];
    if dice.u8(..3) > 0 {
        common[dice.usize(..common.len())]
    } else {
        rare[dice.usize(..rare.len())]
    }
}

fn literal(dice: &mut Rng, ty: &str) -> String {
    let (low, high) = (dice.u64(..), dice.u64(..) >> 2);
    match ty {
        "ptr" => format!("inttoptr (i64 {high} to ptr)"),
        "float" | "double" => format!("{}.5", dice.i16(..)),
        "half" => format!("0xH{:04X}", high >> 48),
        "x86_fp80" => format!("0xK4001{:016X}", low | 1 << 63),
        "fp128" => format!("0xL{low:016X}{high:016X}"),
        _ => {
            let bits: u32 = ty[1..].parse().unwrap();
            (dice.i128(..) >> 128_u32.saturating_sub(bits)).to_string()
        }
    }
}

fn listed(samples: &[Sample]) -> String {
    let typed: Vec<_> = samples
        .iter()
        .map(|(ty, value)| format!("{ty} {value}"))
        .collect();
    typed.join(", ")
}

fn sample(dice: &mut Rng, target: Architecture, depth: u32) -> Sample {
    match dice.u8(..10) {
        0 | 1 => {
            let (ty, lanes) = (
                scalar_type(dice, target),
                [1, 2, 2, 3, 4, 4, 5, 7, 8, 16, 32][dice.usize(..11)],
            );
            let ty = if ty == "x86_fp80" { "float" } else { ty };
            let lanes: Vec<_> = (0..lanes)
                .map(|_| (ty.to_owned(), literal(dice, ty)))
                .collect();
            (
                format!("<{} x {ty}>", lanes.len()),
                format!("<{}>", listed(&lanes)),
            )
        }
        2 if depth > 0 => {
            let fields: Vec<_> = (0..dice.usize(..5))
                .map(|_| sample(dice, target, depth - 1))
                .collect();
            let types: Vec<_> = fields.iter().map(|(ty, _)| ty.as_str()).collect();
            (
                format!("{{ {} }}", types.join(", ")),
                format!("{{ {} }}", listed(&fields)),
            )
        }
        3 if depth > 0 => {
            let ty = scalar_type(dice, target);
            let elements: Vec<_> = (0..dice.usize(1..5))
                .map(|_| (ty.to_owned(), literal(dice, ty)))
                .collect();
            (
                format!("[{} x {ty}]", elements.len()),
                format!("[{}]", listed(&elements)),
            )
        }
        _ => {
            let ty = scalar_type(dice, target);
            (ty.to_owned(), literal(dice, ty))
        }
    }
}

/// The text of the two modules.
#[derive(Default)]
struct Modules {
    caller: String,
    callee: String,
}

/// An argument as the callee declares it, as the caller passes it, and the code that stores it.
fn argument(
    dice: &mut Rng,
    target: Architecture,
    modules: &mut Modules,
    [number, position]: [usize; 2],
) -> [String; 3] {
    let (ty, value) = sample(dice, target, 2);
    let place = format!(
        "ptr getelementptr (i8, ptr @seen, i64 {})",
        4096 * (position + 1)
    );
    let store = |ty: &str, value: &str| format!("store {ty} {value}{position}, {place}, align 1\n");
    match (dice.u8(..10), ty.as_str()) {
        (0, _) => {
            let (name, align) = (format!("@copied.{number}.{position}"), 1 << dice.u8(..6));
            writeln!(
                modules.caller,
                "{name} = private constant {ty} {value}, align 64"
            )
            .unwrap();
            let pointer = format!("ptr byval({ty}) align {align}");
            let load = format!("%v{position} = load {ty}, ptr %a{position}, align 1\n");
            [
                pointer.clone(),
                format!("{pointer} {name}"),
                load + &store(&ty, "%v"),
            ]
        }
        (choice @ 1..7, "i1" | "i7" | "i8" | "i16") => {
            let (attribute, cast) = if choice & 1 == 0 {
                ("zeroext", "zext")
            } else {
                ("signext", "sext")
            };
            let extend = format!("%v{position} = {cast} {ty} %a{position} to i32\n");
            [
                format!("{ty} {attribute}"),
                format!("{ty} {attribute} {value}"),
                extend + &store("i32", "%v"),
            ]
        }
        (1..5, "ptr") if position == 0 => [
            "ptr nest".into(),
            format!("ptr nest {value}"),
            store("ptr", "%a"),
        ],
        _ => [ty.clone(), format!("{ty} {value}"), store(&ty, "%a")],
    }
}

fn modules(target: Architecture, count: usize, attributes: &str) -> Modules {
    let keeps_more = if target == X86_64 {
        "coldcc"
    } else {
        "preserve_mostcc"
    };
    modules_with(
        target,
        count,
        attributes,
        ["", "", "fastcc", "tailcc", keeps_more, "preserve_allcc"],
    )
}

/// The last two conventions are only for functions that give a word.
fn modules_with(
    target: Architecture,
    count: usize,
    attributes: &str,
    conventions: [&str; 6],
) -> Modules {
    let (mut dice, mut modules, mut calls) =
        (Rng::with_seed(seed()), Modules::default(), String::new());
    for number in 0..count {
        let arguments = (0..dice.usize(..14))
            .map(|position| argument(&mut dice, target, &mut modules, [number, position]));
        let (mut declared, mut passed, mut stores) = (Vec::new(), Vec::new(), String::new());
        for (position, [parameter, argument, store]) in arguments.enumerate() {
            declared.push(format!("{parameter} %a{position}"));
            passed.push(argument);
            stores += &store;
        }
        // A large struct is copied with its padding, which may hold anything.
        let mut samples = std::iter::repeat_with(|| sample(&mut dice, target, 2));
        let (ty, result) = samples
            .find(|(ty, value)| !ty.starts_with('{') || value.len() < 1000)
            .unwrap();

        let convention = conventions[dice.usize(..if ty == "i64" { 6 } else { 4 })];
        // A callee cannot pop what is aligned further than the stack, and llc's own code fails on copies.
        let is_aligned = declared
            .iter()
            .any(|it| it.contains("byval") || it.contains('<'));
        let convention = if is_aligned && convention == "tailcc" {
            ""
        } else {
            convention
        };
        let head = format!("{convention} {ty} @f{number}({})", declared.join(", "));
        writeln!(
            modules.callee,
            "define {head} #0 {{\n{stores}ret {ty} {result}\n}}"
        )
        .unwrap();
        let (passed, length) = (passed.join(", "), head.len() + 1);
        writeln!(
            modules.caller,
            "declare {head} #0
             @name{number} = private constant [{length} x i8] c\"{head}\\00\"
             define void @call{number}() #0 {{
               %result = call {convention} {ty} @f{number}({passed})
               store {ty} %result, ptr @seen, align 1
               call void @show(ptr @name{number})
               ret void
             }}"
        )
        .unwrap();
        writeln!(calls, "call void @call{number}()").unwrap();
    }
    let shared = format!(
        "@seen = external global [65536 x i8]\nattributes #0 = {{ nounwind {attributes} }}\n"
    );
    modules.caller +=
        &format!("{shared}declare void @show(ptr)\ndefine i32 @main() {{\n{calls}ret i32 0\n}}");
    modules.callee += &shared;
    modules
}

/// Checks that each of `others` can call `judge` and be called by it.
fn check(target: Architecture, count: usize, attributes: &str, judge: BackEnd, others: &[BackEnd]) {
    check_modules(
        Workshop::new(target),
        &modules(target, count, attributes),
        judge,
        others,
    );
}

fn check_modules(mut workshop: Workshop, modules: &Modules, judge: BackEnd, others: &[BackEnd]) {
    let host = workshop.file("c", HOST);
    let [caller, callee] =
        [&modules.caller, &modules.callee].map(|text| workshop.compile(text, judge));
    let expected = workshop.run(&[&caller, &callee, &host], &[]);
    for &other in others {
        let [our_caller, our_callee] =
            [&modules.caller, &modules.callee].map(|text| workshop.compile(text, other));
        assert_same_lines(
            &workshop.run(&[&our_caller, &callee, &host], &[]),
            &expected,
            (other, "calls"),
        );
        assert_same_lines(
            &workshop.run(&[&caller, &our_callee, &host], &[]),
            &expected,
            (other, "is called"),
        );
    }
}

#[test]
fn the_tiers_call_each_other() {
    check(X86_64, 100, "", BackEnd::SpillAll, &OURS);
}

#[test]
#[ignore = "needs llc-22"]
fn we_call_llc_and_llc_calls_us() {
    check(X86_64, 600, "", BackEnd::Llc, &OURS);
}

#[test]
#[ignore = "needs llc-22, and a processor with AVX2"]
fn long_vectors_go_in_wide_registers_with_avx() {
    check(
        X86_64,
        300,
        r#""target-features"="+avx2""#,
        BackEnd::Llc,
        &OURS,
    );
}

#[test]
#[ignore = "needs llc-22, qemu-user and g++-aarch64-linux-gnu"]
fn we_call_llc_and_llc_calls_us_on_aarch64() {
    check(AArch64, 600, "", BackEnd::Llc, &OURS);
}

const UNLISTED: [BackEnd; 2] = [BackEnd::Fast, BackEnd::Optimizing];

#[test]
#[ignore = "needs llc-22"]
fn win64cc_on_linux_agrees_with_llc() {
    check_modules(
        Workshop::new(X86_64),
        &modules_with(X86_64, 150, "", ["win64cc"; 6]),
        BackEnd::Llc,
        &UNLISTED,
    );
}

#[test]
#[ignore = "needs llc-22, clang-22, wine and MinGW"]
fn we_call_llc_and_llc_calls_us_on_windows() {
    let modules = modules_with(
        X86_64,
        150,
        "",
        [
            "",
            "",
            "fastcc",
            "x86_64_sysvcc",
            "coldcc",
            "preserve_mostcc",
        ],
    );
    for system in [System::MinGw, System::Windows] {
        check_modules(
            Workshop::for_target(Target {
                architecture: X86_64,
                system,
            }),
            &modules,
            BackEnd::Llc,
            &UNLISTED,
        );
    }
}

#[test]
#[ignore = "needs llc-22, clang-22, lld-22, qemu-user and g++-aarch64-linux-gnu"]
fn we_call_llc_and_llc_calls_us_on_macos() {
    let workshop = Workshop::for_target(Target {
        architecture: AArch64,
        system: System::Darwin,
    });
    check_modules(
        workshop,
        &modules(AArch64, 150, ""),
        BackEnd::Llc,
        &UNLISTED,
    );
}

/// With odd conventions on both sides, each tier gets the values that it would with the usual ones.
fn check_odd_conventions(target: Architecture) {
    let (modules, mut workshop) = (modules(target, 150, ""), Workshop::new(target));
    let (host, texts) = (workshop.file("c", HOST), [&modules.caller, &modules.callee]);
    let [usual_caller, usual_callee] = texts.map(|text| workshop.compile(text, BackEnd::Fast));
    let expected = workshop.run(&[&usual_caller, &usual_callee, &host], &[]);
    let objects = OURS.map(|tier| {
        texts.map(|text| workshop.file("o", odd_conventions::object(text, target, tier)))
    });
    assert_ne!(
        std::fs::read(&objects[0][1]).unwrap(),
        std::fs::read(&usual_callee).unwrap()
    );
    for (position, [caller, _]) in objects.iter().enumerate() {
        let [_, callee] = &objects[(position + 1) % objects.len()];
        assert_same_lines(
            &workshop.run(&[caller, callee, &host], &[]),
            &expected,
            OURS[position],
        );
    }

    let host = workshop.file("c", KEEPING_HOST);
    for tier in OURS {
        let object = workshop.file("o", odd_conventions::object(UNNAMED, target, tier));
        assert_eq!(
            workshop.run(&[&object, &host], &["-O2"]),
            "4326 2 3 4 5 6 7\n",
            "{tier:?}"
        );
    }
}

/// It keeps values in the saved registers across its call.
const KEEPING_HOST: &str = r#"
#include <stdio.h>
long outer(long);
volatile long number = 1;
int main(void) {
    long a = ++number, b = ++number, c = ++number, d = ++number, e = ++number, f = ++number;
    long result = outer(1);
    printf("%ld %ld %ld %ld %ld %ld %ld\n", result, a, b, c, d, e, f);
}
"#;

/// A call that may not become a jump, and unnamed arguments after packed ones. `fastcc` has none.
const UNNAMED: &str = "
define i64 @outer(i64 %one) {
  %result = tail call fastcc i64 @middle(i64 %one)
  ret i64 %result
}
define fastcc i64 @middle(i64 %one) {
  %sum = call x86_64_sysvcc i64 (i64, i64, i64, i64, i8, ...) @sum(i64 0, i64 0, i64 0, i64 0, i8 signext 5, i32 20, double 300.0, i64 4000)
  %result = add i64 %sum, %one
  ret i64 %result
}
define x86_64_sysvcc i64 @sum(i64, i64, i64, i64, i8 signext %byte, ...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start(ptr %list)
  %first = va_arg ptr %list, i32
  call void @llvm.va_copy(ptr %copy, ptr %list)
  %second = va_arg ptr %copy, double
  %third = va_arg ptr %copy, i64
  %a = sext i8 %byte to i64
  %b = sext i32 %first to i64
  %c = fptosi double %second to i64
  %ab = add i64 %a, %b
  %abc = add i64 %ab, %c
  %all = add i64 %abc, %third
  ret i64 %all
}
";

#[test]
fn a_convention_with_other_registers_agrees_with_itself() {
    check_odd_conventions(X86_64);
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn a_convention_with_other_registers_agrees_with_itself_on_aarch64() {
    check_odd_conventions(AArch64);
}
