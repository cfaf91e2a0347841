//! The conventions that are not C's, with many words and floats, across two objects.

use std::fmt::Write;

use fastrand::Rng;
use lindworm_target::Architecture::{self, AArch64, X86_64};

use crate::build::{BackEnd, OURS, Workshop, assert_same_lines, seed};

/// The host keeps values in saved registers while the chains run.
const HOST: &str = r#"
#include <stdio.h>
#include <unistd.h>
unsigned long hash;
volatile long number = 1;
void chains(void);
void show(void) { printf("%lx\n", hash); fflush(stdout); }
int main(void) {
    long a = ++number, b = ++number, c = ++number, d = ++number, e = ++number, f = ++number;
    double g = ++number;
    alarm(20);
    chains();
    printf("%ld %ld %ld %ld %ld %ld %g\n", a, b, c, d, e, f, g);
}
"#;

const CONVENTIONS: [&str; 4] = ["tailcc", "ghccc", "preserve_allcc", "preserve_nonecc"];

fn parameters(dice: &mut Rng, convention: &str) -> Vec<&'static str> {
    // GHC's convention has no stack.
    let (words, floats) = if convention == "ghccc" {
        (dice.usize(..=10), dice.usize(..=4))
    } else {
        (dice.usize(..28), dice.usize(..12))
    };
    let mut types =
        Vec::from_iter((0..words).map(|_| ["i64", "i64", "i32", "i8", "i16"][dice.usize(..5)]));
    types.extend((0..floats).map(|_| ["double", "float"][dice.usize(..2)]));
    dice.shuffle(&mut types);
    types
}

fn arguments(dice: &mut Rng, types: &[&str]) -> String {
    let literal = |ty: &&str| {
        format!(
            "{ty} {}{}",
            dice.u8(..128),
            if ty.starts_with('i') { "" } else { ".5" }
        )
    };
    Vec::from_iter(types.iter().map(literal)).join(", ")
}

/// Code that mixes values into the hash.
fn mix(prefix: &str, types: &[&str]) -> String {
    let mut text = String::new();
    for (at, ty) in types.iter().enumerate() {
        let (v, cast) = (
            format!("%{prefix}{at}"),
            match *ty {
                "i64" => "bitcast",
                "double" | "float" => "fptosi",
                _ => "zext",
            },
        );
        writeln!(
            text,
            "{v}.word = {cast} {ty} {v} to i64
            {v}.old = load volatile i64, ptr @hash
            {v}.spread = mul i64 {v}.old, 1000003
            {v}.new = add i64 {v}.spread, {v}.word
            store volatile i64 {v}.new, ptr @hash"
        )
        .unwrap();
    }
    text
}

/// Chains of three calls that go back and forth between the modules. The middle one is a tail call.
fn modules(count: usize, chains_ghc: bool) -> [String; 2] {
    let (mut dice, mut calls) = (Rng::with_seed(seed()), String::new());
    let mut texts =
        [(); 2].map(|()| "@hash = external global i64\ndeclare void @show()\n".to_owned());
    for (number, convention) in (0..count).zip(CONVENTIONS.iter().cycle()) {
        let [first, second] = [(); 2].map(|()| parameters(&mut dice, convention));
        let head = |name: &str, types: &[&str]| {
            let named = Vec::from_iter(
                types
                    .iter()
                    .enumerate()
                    .map(|(at, ty)| format!("{ty} %a{at}")),
            );
            format!("{convention} void @{name}{number}({})", named.join(", "))
        };
        // In `llc`'s code, a function of GHC's has no frame from which to call.
        let show = if *convention == "ghccc" {
            ""
        } else {
            "call void @show()"
        };
        // On AArch64 it even makes a tail call with `bl`, after which it cannot return.
        let start = if *convention == "ghccc" && !chains_ghc {
            ";"
        } else {
            ""
        };
        let kept = ["i64", "double"].repeat(8);
        let load =
            |(at, ty): (usize, &&str)| format!("%k{at} = load volatile {ty}, ptr @kept.{ty}\n");
        writeln!(texts[0], "declare {}
            define {} {{\n{show}\n{}ret void }}
            define void @chain{number}() {{\n{}call {convention} void @first{number}({})\n{}call void @show()\nret void }}",
            head("first", &first), head("second", &second), mix("a", &second),
            String::from_iter(kept.iter().enumerate().map(load)), arguments(&mut dice, &first), mix("k", &kept)).unwrap();
        writeln!(
            texts[1],
            "declare {}
            define {} {{\n{}{start}tail call {convention} void @second{number}({})\nret void }}",
            head("second", &second),
            head("first", &first),
            mix("a", &first),
            arguments(&mut dice, &second)
        )
        .unwrap();
        writeln!(calls, "call void @chain{number}()").unwrap();
    }
    texts[0] += &format!(
        "@kept.i64 = global i64 77\n@kept.double = global double 5.5\ndefine void @chains() {{\n{calls}ret void }}"
    );
    texts
}

fn check(target: Architecture, count: usize, judge: BackEnd) {
    let (texts, mut workshop) = (
        modules(
            count,
            (target, matches!(judge, BackEnd::Llc)) != (AArch64, true),
        ),
        Workshop::new(target),
    );
    let host = workshop.file("c", HOST);
    let judges = texts.each_ref().map(|text| workshop.compile(text, judge));
    let expected = workshop.run(&[&judges[0], &judges[1], &host], &["-O2"]);
    assert!(expected.ends_with("2 3 4 5 6 7 8\n"));
    for back_end in OURS {
        for ours in [0, 1] {
            let object = workshop.compile(&texts[ours], back_end);
            let printed = workshop.run(&[&object, &judges[1 - ours], &host], &["-O2"]);
            assert_same_lines(&printed, &expected, (target, back_end, ours));
        }
    }
}

#[test]
fn the_tiers_agree_on_each_convention() {
    check(X86_64, 24, BackEnd::Fast);
}

#[test]
#[ignore = "needs llc-22"]
fn llc_agrees_on_each_convention_in_both_directions() {
    check(X86_64, 80, BackEnd::Llc);
}

#[test]
#[ignore = "needs llc-22, qemu-user and g++-aarch64-linux-gnu"]
fn llc_agrees_on_each_convention_on_aarch64() {
    check(AArch64, 80, BackEnd::Llc);
    check(AArch64, 24, BackEnd::Fast);
}
