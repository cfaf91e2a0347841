//! Random functions with more live values than registers, through the checked `-O2` tier.
//!
//! Each block takes a state of several values through phis, mixes it with values from the entry,
//! and passes a shuffle of it on. The edges are random, so many loops have several entries.

use std::fmt::Write;

use fastrand::Rng;
use lindworm_target::Architecture;

use crate::build::{BackEnd, Workshop, assert_same_lines, seed};

/// Where an edge comes from, the fuel that is left on it, and the values that it carries.
type Edge = (String, String, Vec<String>);

const PRELUDE: &str = r#"
@line = private constant [10 x i8] c"%d %016lx\00"
@cells = global [16 x i64] zeroinitializer
declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)

define i64 @mix(i64 %a, double %b, i64 %c) {
  %bits = bitcast double %b to i64
  %sum = add i64 %bits, %c
  %product = mul i64 %a, 31
  %mixed = xor i64 %product, %sum
  ret i64 %mixed
}
"#;

/// The values that a block has at hand.
#[derive(Clone, Default)]
struct Values {
    words: Vec<String>,
    reals: Vec<String>,
}

struct Writer {
    dice: Rng,
    text: String,
    names: usize,
}

impl Writer {
    fn define(&mut self, code: &str) -> String {
        self.names += 1;
        writeln!(self.text, "%v{} = {code}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    fn pick(&mut self, among: &[String]) -> String {
        among[self.dice.usize(..among.len())].clone()
    }

    /// Adds one value, by an operation that has its own demands on registers.
    fn compute(&mut self, values: &mut Values) {
        let ([a, b, c], real) = (
            [(); 3].map(|()| self.pick(&values.words)),
            self.pick(&values.reals),
        );
        let code = match self.dice.u8(..12) {
            0 => format!("call i64 @mix(i64 {a}, double {real}, i64 {b})"),
            1 => format!("udiv i64 {a}, {}", self.define(&format!("or i64 {b}, 1"))),
            2 => format!("lshr i64 {a}, {}", self.define(&format!("and i64 {b}, 63"))),
            3 => format!(
                "select i1 {}, i64 {c}, i64 {a}",
                self.define(&format!("icmp slt i64 {a}, {b}"))
            ),
            4 => format!("xor i64 {a}, {}", self.dice.i64(..)),
            5 => {
                let index = self.define(&format!("and i64 {a}, 15"));
                let cell = self.define(&format!("getelementptr i64, ptr @cells, i64 {index}"));
                let old = self.define(&format!("load i64, ptr {cell}"));
                let new = self.define(&format!("add i64 {old}, {b}"));
                writeln!(self.text, "store i64 {new}, ptr {cell}").unwrap();
                "load i64, ptr @cells".to_owned()
            }
            6 | 7 => {
                let converted = self.define(&format!("sitofp i64 {a} to double"));
                let half = self.define(&format!("fmul double {real}, 0.5"));
                return values
                    .reals
                    .push(self.define(&format!("fsub double {converted}, {half}")));
            }
            8 => format!("mul i64 {a}, {}", 2 * self.dice.u8(1..9) + 1),
            choice => format!(
                "{} i64 {a}, {b}",
                ["add", "sub", "xor"][usize::from(choice) - 9]
            ),
        };
        values.words.push(self.define(&code));
    }

    fn function(&mut self, number: usize) {
        let (blocks, words, reals) = (
            self.dice.usize(1..9),
            self.dice.usize(1..18),
            self.dice.usize(1..18),
        );
        writeln!(
            self.text,
            "define i64 @f{number}(i64 %x, double %y) {{\nentry:"
        )
        .unwrap();
        let mut lasting = Values {
            words: vec!["%x".into()],
            reals: vec!["%y".into()],
        };
        (0..self.dice.usize(..20)).for_each(|_| self.compute(&mut lasting));
        self.text += "br label %b0\n";
        let head = std::mem::take(&mut self.text);

        // For each block, its text and the edges into it, with the fuel and the state on each.
        let state = |writer: &mut Self, values: &Values| {
            let mut state: Vec<_> = (0..words).map(|_| writer.pick(&values.words)).collect();
            state.extend((0..reals).map(|_| writer.pick(&values.reals)));
            state
        };
        let mut entries = vec![Vec::new(); blocks + 1];
        entries[0].push(("%entry".to_owned(), "200".to_owned(), state(self, &lasting)));
        let mut bodies = Vec::new();
        for block in 0..=blocks {
            let mut values = lasting.clone();
            values
                .words
                .extend((0..words).map(|at| format!("%p{block}.{at}")));
            values
                .reals
                .extend((words..words + reals).map(|at| format!("%p{block}.{at}")));
            if block == blocks {
                let mix = |sum: String, (word, real)| {
                    self.define(&format!(
                        "call i64 @mix(i64 {sum}, double {real}, i64 {word})"
                    ))
                };
                let sum = values
                    .words
                    .iter()
                    .zip(values.reals.iter().cycle())
                    .fold("0".to_owned(), mix);
                writeln!(self.text, "ret i64 {sum}").unwrap();
            } else {
                (0..self.dice.usize(..25)).for_each(|_| self.compute(&mut values));
                let fuel = self.define(&format!("sub i32 %fuel{block}, 1"));
                let key = self.pick(&values.words);
                let key = self.define(&format!("and i64 {key}, 7"));
                let is_spent = self.define(&format!("icmp eq i32 {fuel}, 0"));
                let key = self.define(&format!("select i1 {is_spent}, i64 8, i64 {key}"));
                let mut targets = vec![(block + 1) % blocks, blocks];
                targets.extend((0..self.dice.usize(..7)).map(|_| self.dice.usize(..blocks)));
                let cases = [8, 0, 1, 2, 3, 4, 5].iter().zip(&targets[1..]);
                let cases: Vec<_> = cases
                    .map(|(case, to)| format!("i64 {case}, label %b{to}"))
                    .collect();
                writeln!(
                    self.text,
                    "switch i64 {key}, label %b{} [{}]",
                    targets[0],
                    cases.join(" ")
                )
                .unwrap();
                let states: Vec<_> = (0..=blocks).map(|_| state(self, &values)).collect();
                for to in targets {
                    entries[to].push((format!("%b{block}"), fuel.clone(), states[to].clone()));
                }
            }
            bodies.push(std::mem::take(&mut self.text));
        }

        self.text = head;
        for (block, (edges, body)) in entries.iter().zip(bodies).enumerate() {
            let listed = |value: &dyn Fn(&Edge) -> String| {
                edges
                    .iter()
                    .map(|edge| format!("[{}, {}]", value(edge), edge.0))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            writeln!(
                self.text,
                "b{block}:\n%fuel{block} = phi i32 {}",
                listed(&|edge| edge.1.clone())
            )
            .unwrap();
            for at in 0..words + reals {
                let ty = if at < words { "i64" } else { "double" };
                writeln!(
                    self.text,
                    "%p{block}.{at} = phi {ty} {}",
                    listed(&|edge| edge.2[at].clone())
                )
                .unwrap();
            }
            self.text += &body;
        }
        self.text += "}\n";
    }
}

#[test]
fn random_functions_are_proved_and_give_what_the_fast_tier_gives() {
    check(Architecture::X86_64);
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn they_also_do_on_aarch64() {
    check(Architecture::AArch64);
}

fn check(target: Architecture) {
    let mut writer = Writer {
        dice: Rng::with_seed(seed()),
        text: PRELUDE.to_owned(),
        names: 0,
    };
    let mut calls = String::new();
    for number in 0..40 {
        writer.function(number);
        writeln!(
            calls,
            "%r{number} = call i64 @f{number}(i64 {}, double 2.5)
             call i32 (ptr, ...) @printf(ptr @line, i32 {number}, i64 %r{number})
             call i32 @putchar(i32 10)",
            writer.dice.i64(..)
        )
        .unwrap();
    }
    let (text, mut workshop) = (
        format!("{}define i32 @main() {{\n{calls}ret i32 0\n}}", writer.text),
        Workshop::new(target),
    );
    let [fast, optimized] = [BackEnd::Fast, BackEnd::Optimizing].map(|back_end| {
        let object = workshop.compile(&text, back_end);
        workshop.run(&[&object], &[])
    });
    assert_same_lines(&optimized, &fast, "-O2");
}
