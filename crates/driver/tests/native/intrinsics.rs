//! Compiles a call to each of a target's own intrinsics, and compares what it does with llc's code.

use std::collections::BTreeSet;
use std::fmt::Write;

use lindworm_target::Architecture;

use crate::build::{BackEnd, OURS, Workshop, assert_same_lines, object};

/// A line of a list: `name(type, type = literal literal) result`.
struct Signature<'a> {
    name: &'a str,
    parameters: Vec<&'a str>,
    result: &'a str,
}

impl<'a> Signature<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, rest) = line.strip_prefix("llvm.")?.split_once('(')?;
        let (parameters, result) = rest.split_once(") ")?;
        let parameters = parameters.split(", ").filter(|ty| !ty.is_empty()).collect();
        Some(Self {
            name,
            parameters,
            result,
        })
    }

    fn literals(&self) -> Vec<&'a str> {
        let listed = self
            .parameters
            .iter()
            .find_map(|parameter| parameter.split_once(" = "));
        listed
            .map_or("-", |(_, literals)| literals)
            .split(' ')
            .collect()
    }

    fn types(&self) -> impl Iterator<Item = &'a str> {
        self.parameters
            .iter()
            .map(|parameter| parameter.split(" = ").next().unwrap())
    }

    fn body(&self, literal: &str) -> String {
        let (mut body, mut arguments) = (String::new(), Vec::new());
        for (at, (ty, parameter)) in self.types().zip(&self.parameters).enumerate() {
            let load = format!(
                "%p{at} = getelementptr [64 x i8], ptr %arguments, i64 {at}\n%a{at} = load {ty}, ptr %p{at}\n"
            );
            body += &load;
            arguments.push(match ty {
                "ptr" => "ptr %memory".to_owned(),
                _ if ty != *parameter => format!("{ty} {literal}"),
                _ if self.name.contains("gather") && at == 2 => {
                    let lane = &ty[ty.len() - 4..][..3];
                    writeln!(body, "%near = and {ty} %a{at}, splat ({lane} 63)").unwrap();
                    format!("{ty} %near")
                }
                _ => format!("{ty} %a{at}"),
            });
        }
        let (ty, arguments) = (self.result, arguments.join(", "));
        let call = format!("call {ty} @llvm.{}({arguments})", self.name);
        body + &match ty {
            "void" => call,
            _ => format!("%r = {call}\nstore {ty} %r, ptr %result"),
        }
    }
}

fn module<'a>(lines: impl Iterator<Item = &'a str>, features: &str) -> String {
    let (mut text, mut trials, mut declarations) = (String::new(), Vec::new(), BTreeSet::new());
    for signature in lines.filter_map(Signature::parse) {
        let types = signature.types().collect::<Vec<_>>().join(", ");
        declarations.insert(format!(
            "declare {} @llvm.{}({types})\n",
            signature.result, signature.name
        ));
        for literal in signature.literals() {
            let (number, name, body) = (
                trials.len(),
                format!("{} {literal}", signature.name),
                signature.body(literal),
            );
            writeln!(
                text,
                "@name{number} = constant [{} x i8] c\"{name}\\00\"",
                name.len() + 1
            )
            .unwrap();
            writeln!(text, "define void @trial{number}(ptr %arguments, ptr %memory, ptr %result) #0 {{\n{body}\nret void\n}}").unwrap();
            trials.push(format!("ptr @name{number}, ptr @trial{number}"));
        }
    }
    let (count, trials) = (2 * trials.len() + 1, trials.join(", "));
    writeln!(
        text,
        "@trials = constant [{count} x ptr] [{trials}, ptr null]"
    )
    .unwrap();
    writeln!(
        text,
        "attributes #0 = {{ \"target-features\"=\"{features}\" }}"
    )
    .unwrap();
    text + &String::from_iter(declarations)
}

fn compare(target: Architecture, text: &str) {
    compare_with(target, text, text);
}

fn compare_with(target: Architecture, text: &str, reference: &str) {
    let mut workshop = Workshop::new(target);
    let host = workshop.file("c", include_str!("intrinsics.c"));
    let mut run = |text, back_end| {
        let object = workshop.compile(text, back_end);
        workshop.run(&[&object, &host], &["-O1"])
    };
    let expected = run(reference, BackEnd::Llc);
    for back_end in OURS {
        assert_same_lines(&run(text, back_end), &expected, back_end);
    }
}

const X86: &str = include_str!("intrinsics-x86-64.txt");

#[test]
#[ignore = "needs llc-22, and a processor with AVX2, SHA, VAES and VPCLMULQDQ"]
fn x86_intrinsics_do_what_llc_makes_them_do() {
    let features = "+avx2,+fma,+f16c,+bmi,+bmi2,+aes,+sha,+pclmul,+vaes,+vpclmulqdq,+crc32";
    compare(Architecture::X86_64, &module(X86.lines(), features));
}

#[test]
#[ignore = "needs llc-22"]
fn x86_intrinsics_do_the_same_with_sse_or_avx_alone() {
    let is_of = |line: &&str, families: &[&str]| {
        families
            .iter()
            .any(|family| line.starts_with(&format!("llvm.x86.{family}")))
    };
    let sse = X86
        .lines()
        .filter(|line| is_of(line, &["ss"]) && !line.contains(".cmp."));
    compare(Architecture::X86_64, &module(sse, "+sse4.2,+crc32"));
    let avx = X86.lines().filter(|line| is_of(line, &["avx."]));
    compare(Architecture::X86_64, &module(avx, "+avx"));
}

#[test]
#[ignore = "needs llc-22, qemu-user and g++-aarch64-linux-gnu"]
fn aarch64_intrinsics_do_what_llc_makes_them_do() {
    let lines = include_str!("intrinsics-aarch64.txt").lines();
    compare(
        Architecture::AArch64,
        &module(lines, "+neon,+crc,+aes,+sha2,+sha3,+dotprod,+rdm"),
    );
}

#[test]
#[ignore = "needs llc-22, qemu-user and g++-aarch64-linux-gnu"]
fn shared_intrinsics_do_what_llc_makes_them_do() {
    for target in [Architecture::X86_64, Architecture::AArch64] {
        compare(
            target,
            &module(include_str!("intrinsics-shared.txt").lines(), ""),
        );
    }
}

/// llc would need AVX-512 for these, so it gets their definitions in plain IR.
#[test]
#[ignore = "needs llc-22, and a processor with AVX2"]
fn wider_intrinsics_do_what_their_definitions_say() {
    let lines = [
        "llvm.x86.avx512.pslli.d.512(<16 x i32>, i32 = 3) <16 x i32>",
        "llvm.x86.avx512.vpdpbusd.512(<16 x i32>, <64 x i8>, <64 x i8>) <16 x i32>",
        "llvm.x86.avx512.pternlog.q.512(<8 x i64>, <8 x i64>, <8 x i64>, i32 = 0 1 28 150 202 255) <8 x i64>",
    ];
    let text = module(lines.into_iter(), "+avx2");
    let calls = text.lines().filter(|line| !line.starts_with("declare"));
    let calls: String = calls
        .map(|line| line.replace("@llvm.x86.", "@") + "\n")
        .collect();
    compare_with(
        Architecture::X86_64,
        &text,
        &(calls + include_str!("intrinsics-defined.ll")),
    );
}

#[test]
fn an_intrinsic_with_other_types_or_a_variable_immediate_is_refused() {
    for (target, line) in [
        (
            Architecture::X86_64,
            "llvm.x86.ssse3.pshuf.b.128(<32 x i8>, <32 x i8>) <32 x i8>",
        ),
        (
            Architecture::X86_64,
            "llvm.x86.pclmulqdq(<2 x i64>, <2 x i64>, i8) <2 x i64>",
        ),
        (
            Architecture::X86_64,
            "llvm.x86.bmi.pdep.32(float, float) float",
        ),
        (Architecture::X86_64, "llvm.aarch64.crc32b(i32, i32) i32"),
        (
            Architecture::AArch64,
            "llvm.aarch64.neon.shadd.v2i64(<2 x i64>, <2 x i64>) <2 x i64>",
        ),
        (
            Architecture::AArch64,
            "llvm.aarch64.neon.cls.v4i32(<4 x i32>, <4 x i32>) <4 x i32>",
        ),
    ] {
        let error = object(&module([line].into_iter(), ""), target, BackEnd::Fast, 1).unwrap_err();
        let name = line.split('(').next().unwrap();
        assert!(
            error
                .to_string()
                .contains(&format!("@trial0: the intrinsic `{name}`")),
            "{error}"
        );
    }
}
