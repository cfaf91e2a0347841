//! Goes through the table of intrinsics: each compiles, or is on the list of those that are refused.

use std::collections::BTreeSet;

use lindworm_ir::{Intrinsic, Module, Type};
use lindworm_target::Architecture::{self, AArch64, X86_64};

use crate::build::{BackEnd, object};

/// The names that are refused on both targets, or the starts of those that end with a dot.
const REFUSED: &str = include_str!("intrinsics-refused.txt");

/// These mean something only among others, so whole programs test them.
const TESTED_IN_PROGRAMS: &str = "coro. dbg. eh.typeid.for experimental.deoptimize experimental.gc. \
    experimental.patchpoint experimental.patchpoint.void gcroot init.trampoline localrecover threadlocal.address";

fn is_listed(list: &str, intrinsic: Intrinsic) -> bool {
    let name = &intrinsic.name()["llvm.".len()..];
    list.split_whitespace()
        .any(|it| name == it || it.ends_with('.') && name.starts_with(it))
}

const SCALARS: [Type; 7] = [
    Type::I32,
    Type::DOUBLE,
    Type::PTR,
    Type::I64,
    Type::I1,
    Type::FLOAT,
    Type::I8,
];

fn spelled(module: &Module, ty: Type) -> String {
    if let Some(vector) = module.types.as_vector(ty) {
        return format!("<{} x {}>", vector.lanes, spelled(module, vector.element));
    }
    match module.types.as_struct(ty) {
        Some(shape) => format!(
            "{{ {} }}",
            Vec::from_iter(shape.fields.iter().map(|&it| spelled(module, it))).join(", ")
        ),
        None => format!("{ty:?}"),
    }
}

/// What may stand for the metadata arguments.
const WORDS: [[&str; 2]; 6] = [
    [r#"!"round.dynamic""#, r#"!"fpexcept.strict""#],
    [r#"!"fpexcept.strict""#; 2],
    [r#"!"oeq""#, r#"!"fpexcept.strict""#],
    [r#"!{!"sp"}"#; 2],
    [r#"!{!"rsp"}"#; 2],
    ["!0"; 2],
];

fn call(
    module: &Module,
    intrinsic: Intrinsic,
    overloads: &[Type],
    literal: u32,
    words: [&str; 2],
) -> Option<String> {
    let signature = module
        .types
        .signature(intrinsic.signature(&module.types, overloads)?);
    let name = String::from_utf8(intrinsic.mangled_name(&module.types, overloads)).unwrap();
    let (mut types, mut arguments, mut loads, mut words) =
        (Vec::new(), Vec::new(), String::new(), words.iter().cycle());
    for (at, &parameter) in signature.parameters.iter().enumerate() {
        let ty = spelled(module, parameter);
        arguments.push(match parameter {
            Type::METADATA => format!("metadata {}", words.next()?),
            Type::TOKEN => "token none".into(),
            Type::PTR => "ptr align 8 %slot".into(),
            Type::DOUBLE if intrinsic.is_immediate(at) => "double 0.5".into(),
            Type::I1 if intrinsic.is_immediate(at) => "i1 false".into(),
            _ if intrinsic.is_immediate(at) => format!("{ty} {literal}"),
            _ => {
                loads += &format!("%a{at} = load volatile {ty}, ptr %p\n");
                format!("{ty} %a{at}")
            }
        });
        types.push(ty);
    }
    types.extend(signature.variadic.then(|| "...".into()));
    let (result, types, arguments) = (
        spelled(module, signature.result),
        types.join(", "),
        arguments.join(", "),
    );
    let call = format!("call {result} ({types}) @{name}({arguments})");
    let call = match signature.result {
        Type::VOID | Type::TOKEN => call,
        _ => format!("%r = {call}\nstore {result} %r, ptr %p"),
    };
    let collector = if name.starts_with("llvm.gc") {
        r#"gc "shadow-stack""#
    } else {
        ""
    };
    Some(format!(
        "declare {result} @{name}({types})
        define void @f(ptr %p, ...) {collector} {{\n%slot = alloca [32 x i8]\n{loads}{call}\nret void }}
        !0 = !{{!1}}\n!1 = distinct !{{!1, !2}}\n!2 = distinct !{{!2}}"
    ))
}

/// The first few valid modules that call an intrinsic.
fn samples(intrinsic: Intrinsic) -> Vec<String> {
    let module = Module::default();
    let mut types = SCALARS.to_vec();
    types.extend(
        [Type::I32, Type::DOUBLE, Type::PTR, Type::I1].map(|lane| module.types.vector(lane, 4)),
    );
    types.extend([8, 6, 10, 14].map(|lanes| module.types.vector(Type::I32, lanes)));
    let count = types.len();
    let choices =
        (0..4).flat_map(|length| (0..count.pow(length)).map(move |number| (length, number)));
    let overloads = choices.map(|(length, number)| {
        Vec::from_iter((0..length).map(|at| types[number / count.pow(at) % count]))
    });
    let is_valid = |text: &String| lindworm_driver::read(text.as_bytes()).is_ok();
    let sample = |overloads: Vec<Type>| {
        intrinsic.signature(&module.types, &overloads)?;
        let texts = [0, 1, 4]
            .into_iter()
            .flat_map(|literal| WORDS.map(|words| (literal, words)));
        let texts =
            BTreeSet::from_iter(texts.filter_map(|(literal, words)| {
                call(&module, intrinsic, &overloads, literal, words)
            }));
        Some(Vec::from_iter(texts.into_iter().filter(is_valid).take(6)))
    };
    overloads.filter_map(sample).take(24).flatten().collect()
}

/// Those without a sample that the back end compiles.
fn refused(target: Architecture) -> Vec<Intrinsic> {
    let compiles = |text: &String| {
        [BackEnd::Fast, BackEnd::Optimizing].map(|it| object(text, target, it, 1).is_ok())
            == [true; 2]
    };
    let asked = Intrinsic::ALL
        .iter()
        .copied()
        .filter(|&it| !is_listed(TESTED_IN_PROGRAMS, it));
    asked
        .filter(|&it| !samples(it).iter().any(compiles))
        .collect()
}

fn listed(target: Architecture) -> String {
    let other = if target == X86_64 {
        "aarch64:"
    } else {
        "x86-64:"
    };
    let lines = REFUSED
        .lines()
        .filter(|line| !line.starts_with('#') && !line.starts_with(other));
    Vec::from_iter(lines).join(" ")
}

#[test]
fn every_intrinsic_compiles_or_is_listed() {
    for target in [X86_64, AArch64] {
        let (refused, list) = (refused(target), listed(target));
        let asked = Intrinsic::ALL
            .iter()
            .filter(|&&it| !is_listed(TESTED_IN_PROGRAMS, it));
        let wrong = asked.filter(|&&it| refused.contains(&it) != is_listed(&list, it));
        assert_eq!(
            Vec::from_iter(wrong.map(|it| it.name())),
            [""; 0],
            "{target:?}"
        );
    }
}

/// These stay out although `llc` may take them: vector predication, what belongs to other systems and
/// runtimes, and what it compiles by dropping a check or a jump.
const LEFT_OUT: &str = "vp. experimental.vp. asan. hwasan. ptrauth. swift. seh. experimental.convergence. \
    eh.return. eh.sjlj. type.test public.type.test";

#[test]
#[ignore = "needs llc-22"]
fn llc_lacks_the_refused_intrinsics_too() {
    let mut compiled = Vec::new();
    for target in [X86_64, AArch64] {
        let (list, mut workshop) = (listed(target), crate::build::Workshop::new(target));
        for &intrinsic in Intrinsic::ALL
            .iter()
            .filter(|&&it| is_listed(&list, it) && !is_listed(LEFT_OUT, it))
        {
            let triple = format!("-mtriple={}", lindworm_target::Target::linux(target));
            let compiles = |text: &String| {
                let mut llc = std::process::Command::new("llc-22");
                llc.env("LLVM_DISABLE_SYMBOLIZATION", "1")
                    .args([&triple, "-O1"])
                    .arg(workshop.file("ll", text));
                llc.output().unwrap().status.success()
            };
            compiled.extend(
                samples(intrinsic)
                    .iter()
                    .take(2)
                    .any(compiles)
                    .then_some((target, intrinsic.name())),
            );
        }
    }
    assert_eq!(compiled, []);
}
