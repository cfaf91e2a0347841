//! Checks every integer rule with the interpreter, on all inputs at a small width.
//!
//! An example is an expression in prefix form. `x`, `y` and `z` are `i4`, `n` and `m` are `i2`, `a`
//! and `b` are `i1`, and `w` is `i32`. `C`, `D` and `E` are any literals, `icmp` is any test, and a
//! cast names its width, as in `zext.8`. Many choices of those and of flags are tried. Each time
//! that the function changes, it must be as defined as before on every input, poison included.

use std::collections::BTreeMap;

use lindworm_interpreter::{Datum, Interpreter, Stop};
use lindworm_ir::{IntPredicate, Module};

use super::*;
use crate::support::rules::USED;
use crate::support::simplify;

const TRIALS: usize = 160;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Tree {
    Leaf(String),
    Node(String, Vec<Tree>),
}

fn parse<'a>(words: &mut impl Iterator<Item = &'a str>) -> Tree {
    let (name, mut operands) = (words.next().unwrap().to_owned(), Vec::new());
    while let Some(word) = words.next().filter(|&word| word != ")") {
        operands.push(if word == "(" {
            parse(words)
        } else {
            Tree::Leaf(word.into())
        });
    }
    Tree::Node(name, operands)
}

fn variable_width(name: &str) -> Option<u32> {
    match name {
        "x" | "y" | "z" => Some(4),
        "n" | "m" => Some(2),
        "a" | "b" => Some(1),
        "w" => Some(32),
        _ => None,
    }
}

fn is_test(name: &str) -> bool {
    name == "icmp" || IntPredicate::from_keyword(name.as_bytes()).is_some()
}

impl Tree {
    fn width(&self) -> Option<u32> {
        match self {
            Self::Leaf(name) => variable_width(name),
            Self::Node(name, _) if is_test(name) || name == "extract.1" => Some(1),
            Self::Node(name, operands) if name == "select" => {
                operands[1..].iter().find_map(Self::width)
            }
            Self::Node(name, operands) => match name.split_once('.') {
                Some(("zext" | "sext" | "trunc", bits)) => bits.parse().ok(),
                _ => operands.iter().find_map(Self::width),
            },
        }
    }
}

/// Writes one instance of an example as IR.
struct Writer<'a> {
    random: &'a mut fastrand::Rng,
    lines: Vec<String>,
    known: BTreeMap<Tree, String>,
    variables: BTreeMap<String, u32>,
}

impl Writer<'_> {
    fn operand(&mut self, tree: &Tree, bits: u32) -> String {
        if let Some(known) = self
            .known
            .get(tree)
            .filter(|_| !matches!(tree, Tree::Node(name, _) if name == "icmp"))
        {
            return known.clone();
        }
        let text = match tree {
            Tree::Leaf(name) if variable_width(name).is_some() => {
                self.variables.insert(name.clone(), bits);
                format!("%{name}")
            }
            Tree::Leaf(name) if matches!(name.as_str(), "C" | "D" | "E") => {
                let most = if self.random.bool() {
                    bits.min(2)
                } else {
                    bits
                };
                self.random.u32(..1 << most).to_string()
            }
            Tree::Leaf(literal) => literal.clone(),
            Tree::Node(name, operands) => {
                let instruction = self.instruction(name, operands, bits);
                self.lines
                    .push(format!("%v{} = {instruction}", self.lines.len()));
                format!("%v{}", self.lines.len() - 1)
            }
        };
        self.known.insert(tree.clone(), text.clone());
        text
    }

    fn instruction(&mut self, name: &str, operands: &[Tree], bits: u32) -> String {
        let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
        let is_cast = matches!(stem, "zext" | "sext" | "trunc");
        let shared = operands[usize::from(stem == "select")..]
            .iter()
            .find_map(Tree::width);
        let inner = shared.unwrap_or(if is_cast || is_test(name) { 4 } else { bits });
        let width_at = |index| {
            if stem == "select" && index == 0 {
                1
            } else {
                inner
            }
        };
        let values: Vec<_> = operands
            .iter()
            .enumerate()
            .map(|(index, it)| self.operand(it, width_at(index)))
            .collect();
        let typed: Vec<_> = values
            .iter()
            .enumerate()
            .map(|(index, it)| format!("i{} {it}", width_at(index)))
            .collect();
        let (typed, plain, flags) = (typed.join(", "), values.join(", "), self.flags(stem));
        match stem {
            _ if is_cast => format!("{stem} {flags} {typed} to i{bits}"),
            "icmp" => format!(
                "icmp {flags} {} i{inner} {plain}",
                self.random.choice(IntPredicate::ALL).unwrap().keyword()
            ),
            _ if is_test(name) => format!("icmp {name} i{inner} {plain}"),
            "select" | "freeze" => format!("{name} {typed}"),
            "extract" => format!("extractvalue {{i{inner}, i1}} {plain}, {suffix}"),
            "uadd" | "sadd" | "usub" | "ssub" | "umul" | "smul" if suffix.is_empty() => {
                format!("call {{i{inner}, i1}} @llvm.{name}.with.overflow({typed})")
            }
            "abs" | "ctlz" => format!(
                "call i{bits} @llvm.{name}({typed}, i1 {})",
                self.random.bool()
            ),
            _ if Opcode::from_keyword(name.as_bytes()).is_some() => {
                format!("{name} {flags} i{bits} {plain}")
            }
            _ => format!("call i{bits} @llvm.{name}({typed})"),
        }
    }

    fn flags(&mut self, opcode: &str) -> String {
        let possible: &[&str] = match opcode {
            "add" | "sub" | "mul" | "shl" | "trunc" => &["nuw", "nsw"],
            "udiv" | "sdiv" | "lshr" | "ashr" => &["exact"],
            "or" => &["disjoint"],
            "zext" => &["nneg"],
            "icmp" => &["samesign"],
            _ => &[],
        };
        let chosen = possible.iter().filter(|_| self.random.u8(..5) < 2);
        chosen.copied().collect::<Vec<_>>().join(" ")
    }
}

/// A function for an example, and the widths of its parameters.
fn instance(tree: &Tree, random: &mut fastrand::Rng) -> (String, Vec<u32>) {
    let mut writer = Writer {
        random,
        lines: Vec::new(),
        known: BTreeMap::new(),
        variables: BTreeMap::new(),
    };
    let bits = tree.width().unwrap_or(4);
    let result = writer.operand(tree, bits);
    let parameters: Vec<_> = writer
        .variables
        .iter()
        .map(|(name, bits)| format!("i{bits} %{name}"))
        .collect();
    let (parameters, lines) = (parameters.join(", "), writer.lines.join("\n"));
    (
        format!("define i{bits} @f({parameters}) {{\n{lines}\nret i{bits} {result}\n}}"),
        writer.variables.into_values().collect(),
    )
}

/// Every list of arguments. A wide parameter takes some of its values.
fn inputs(widths: &[u32]) -> Vec<Vec<Datum>> {
    widths.iter().fold(vec![Vec::new()], |lists, &bits| {
        let numbers = (0..1_u128 << bits).step_by(if bits > 8 { 0x0123_4567 } else { 1 });
        let values: Vec<Datum> = numbers.map(Datum::from).chain([Datum::Poison]).collect();
        let longer = lists.iter().flat_map(|list| {
            values
                .iter()
                .map(|value| [&list[..], std::slice::from_ref(value)].concat())
        });
        longer.collect()
    })
}

/// An input on which `after` is less defined than `before`, or differs from it.
fn counterexample(before: &Module, after: &Module, widths: &[u32]) -> Option<Vec<Datum>> {
    let function = before.globals.find(b"f").unwrap();
    let [mut source, mut target] =
        [before, after].map(|module| Interpreter::new(module, std::io::sink()).unwrap());
    inputs(widths)
        .into_iter()
        .find(|input| match source.call(function, input) {
            Ok(wanted) => {
                !std::mem::take(&mut source.has_chosen)
                    && !target
                        .call(function, input)
                        .is_ok_and(|got| got.refines(&wanted))
            }
            Err(Stop::Undefined(_)) => false,
            Err(stop) => panic!("{stop:?}"),
        })
}

fn check(examples: &[(&str, &str)]) {
    let (mut random, mut faults) = (fastrand::Rng::with_seed(7), Vec::new());
    let pipeline: crate::Pipeline = "instcombine,verify".parse().unwrap();
    for &(rule, example) in examples {
        USED.take();
        let tree = parse(&mut example.replace('(', "( ").replace(')', " )").split(' '));
        let instances: BTreeMap<_, _> = (0..TRIALS).map(|_| instance(&tree, &mut random)).collect();
        let fault = instances.iter().find_map(|(text, widths)| {
            let before = lindworm_text::read(text.as_bytes())
                .unwrap_or_else(|error| panic!("{text}\n{error}"));
            let mut after = before.clone();
            pipeline
                .run(&mut after, &mut Default::default(), &mut ())
                .unwrap_or_else(|error| panic!("{text}\n{error}"));
            let printed = lindworm_text::print(&after);
            let input = (printed != lindworm_text::print(&before))
                .then(|| counterexample(&before, &after, widths))??;
            Some(format!(
                "{text}\nbecame{printed}which is wrong for {input:?}"
            ))
        });
        let is_idle = !rule.is_empty() && !USED.take().contains(rule);
        faults.extend(fault.or(is_idle.then(|| format!("{rule} never applies to `{example}`"))));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn identities_refine() {
    check(&[simplify::integer::EXAMPLES, simplify::comparison::EXAMPLES].concat());
}

#[test]
fn rules_of_arithmetic_refine() {
    check(
        &[
            arithmetic::EXAMPLES,
            shift::EXAMPLES,
            aggregate::EXAMPLES,
            call::EXAMPLES,
        ]
        .concat(),
    );
}

#[test]
fn rules_of_bits_refine() {
    check(&[bitwise::EXAMPLES, cast::EXAMPLES].concat());
}

#[test]
fn rules_of_conditions_refine() {
    check(&[compare::EXAMPLES, select::EXAMPLES, phi::EXAMPLES].concat());
}

#[test]
fn constants_fold_as_the_interpreter_computes() {
    let binary = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor icmp umin umax smin smax ucmp scmp \
        uadd.sat usub.sat sadd.sat ssub.sat".split(' ').map(|name| format!("{name} C D"));
    let checked = ["uadd", "sadd", "usub", "ssub", "umul", "smul"]
        .map(|name| format!("extract.1 ({name} C D)"));
    let others = [
        "abs C",
        "ctlz C",
        "ctpop C",
        "bitreverse C",
        "fshl C D E",
        "fshr C D E",
        "sext.8 C",
        "trunc.2 C",
    ];
    let examples: Vec<String> = binary
        .chain(checked)
        .chain(others.map(String::from))
        .collect();
    let folds = examples.iter().map(|example| ("", example.as_str()));
    check(&folds.collect::<Vec<_>>());
}

#[test]
fn the_judge_refuses_a_rule_that_adds_poison() {
    let [plain, flagged] = ["", "nsw"].map(|flag| {
        let text = format!("define i4 @f(i4 %x) {{\n%y = add {flag} i4 %x, 1\nret i4 %y\n}}");
        lindworm_text::read(text.as_bytes()).unwrap()
    });
    assert_eq!(
        counterexample(&plain, &flagged, &[4]),
        Some(vec![7_u128.into()])
    );
    assert_eq!(counterexample(&flagged, &plain, &[4]), None);
}
