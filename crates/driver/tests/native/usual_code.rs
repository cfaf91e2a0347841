//! Random functions of the instructions that have shorter ways, among some that have none. They are
//! valid, but not meant to be run.

use std::fmt::Write;

use fastrand::Rng;

const TYPES: [&str; 6] = ["i1", "i8", "i16", "i32", "i64", "ptr"];

const DECLARATIONS: &str = r#"
%pair = type { i32, ptr }
%"odd:name" = type { i8, [40 x i64] }
@near = internal global i64 0
@far = external global i64
declare i32 @personality(...)
declare void @none()
declare i32 @two(ptr, i32)
declare ptr @six(i64, ptr, i32, ptr, i64, i8)
declare i8 @extended(i1 zeroext, i8 signext, i32 signext)
declare i64 @seven(i64, i64, i64, i64, i64, i64, i64)
declare { ptr, i64 } @both(i64)
"#;

const CALLEES: [(&str, &str, &[&str]); 6] = [
    ("void", "none", &[]),
    ("i32", "two", &["ptr", "i32"]),
    ("ptr", "six", &["i64", "ptr", "i32", "ptr", "i64", "i8"]),
    ("i8", "extended", &["i1", "i8", "i32"]),
    ("i64", "seven", &["i64"; 7]),
    ("{ ptr, i64 }", "both", &["i64"]),
];

struct Writer {
    random: Rng,
    text: String,
    /// Those that dominate what comes next.
    values: Vec<(&'static str, String)>,
    next_number: u32,
}

impl Writer {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    /// Most often a recent one.
    fn value(&mut self, ty: &str) -> String {
        let known = Vec::from_iter(self.values.iter().rev().filter(|it| it.0 == ty));
        let reach = self
            .random
            .choice([1, 1, 3, known.len()])
            .unwrap()
            .min(known.len());
        if reach > 0 && self.random.u8(..5) > 0 {
            return known[self.random.usize(..reach)].1.clone();
        }
        let literals: &[&str] = match ty {
            "ptr" => &["null", "@near", "@far"],
            "i1" => &["true", "false"],
            "i8" | "i16" => &["0", "1", "-1", "100"],
            "i32" | "i64" => &["0", "1", "3", "-2", "255", "4096", "65535", "2000000000"],
            _ => &["poison"],
        };
        self.pick(literals).into()
    }

    fn line(&mut self, ty: &'static str, instruction: String) {
        if ty == "void" {
            return writeln!(self.text, "  {instruction}").unwrap();
        }
        self.next_number += 1;
        let prefix = self.pick(&["", "", "", "v"]);
        let name = format!("%{prefix}{}", self.next_number);
        writeln!(self.text, "  {name} = {instruction}").unwrap();
        self.values.push((ty, name));
    }

    /// The type of a call's result, and what follows its opcode.
    fn call(&mut self) -> (&'static str, String) {
        let (result, name, parameters) = self.pick(&CALLEES);
        let arguments = Vec::from_iter(
            parameters
                .iter()
                .map(|ty| format!("{ty} noundef {}", self.value(ty))),
        );
        (
            result,
            format!("{result} @{name}({})", arguments.join(", ")),
        )
    }

    fn instruction(&mut self) {
        let [from, to] = [(); 2].map(|()| self.random.usize(..5));
        let (any, int) = (
            self.pick(&TYPES),
            self.pick(&["i8", "i32", "i32", "i64", "i64"]),
        );
        let [pointer, word, left, right] = ["ptr", any, int, int].map(|ty| self.value(ty));
        let (ty, instruction) = match self.random.u8(..18) {
            0..3 => (any, format!("load {any}, ptr {pointer}, align 1")),
            3..5 => (
                "void",
                format!("store {any} {word}, ptr {pointer}, align 1"),
            ),
            5 => {
                let source = self.pick(&["%pair", "%\"odd:name\""]);
                (
                    "ptr",
                    format!(
                        "getelementptr inbounds nuw {source}, ptr {pointer}, i32 0, i32 {}",
                        from % 2
                    ),
                )
            }
            6 => {
                let source = self.pick(&["i8", "i64", "%pair"]);
                (
                    "ptr",
                    format!("getelementptr inbounds {source}, ptr {pointer}, {int} {left}"),
                )
            }
            7 => (
                "ptr",
                format!("getelementptr [9 x i32], ptr {pointer}, i64 0, {int} {left}"),
            ),
            8..10 => {
                let opcode = self.pick(&[
                    "add nsw", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "sdiv",
                ]);
                (int, format!("{opcode} {int} {left}, {right}"))
            }
            10 => {
                let predicate = self.pick(&["eq", "ne", "slt", "uge"]);
                (
                    "i1",
                    format!("icmp {predicate} {any} {word}, {}", self.value(any)),
                )
            }
            11 if from != to => {
                let opcode = if from > to {
                    "trunc"
                } else {
                    self.pick(&["zext", "sext"])
                };
                (
                    TYPES[to],
                    format!(
                        "{opcode} {} {} to {}",
                        TYPES[from],
                        self.value(TYPES[from]),
                        TYPES[to]
                    ),
                )
            }
            11 => ("i64", format!("ptrtoint ptr {pointer} to i64")),
            12 => (
                int,
                format!(
                    "select i1 {}, {int} {left}, {int} {right}",
                    self.value("i1")
                ),
            ),
            13 => (
                "i64",
                format!(
                    "extractvalue {{ ptr, i64 }} {}, 1",
                    self.value("{ ptr, i64 }")
                ),
            ),
            14 => {
                let (pair, member) = (
                    self.value("{ ptr, i64 }"),
                    [
                        format!("ptr {pointer}, 0"),
                        format!("i64 {}, 1", self.value("i64")),
                    ],
                );
                (
                    "{ ptr, i64 }",
                    format!("insertvalue {{ ptr, i64 }} {pair}, {}", member[from % 2]),
                )
            }
            15 => {
                let (source, bytes) = (self.value("ptr"), self.random.u8(..100));
                (
                    "void",
                    format!(
                        "call void @llvm.memcpy.p0.p0.i64(ptr {pointer}, ptr {source}, i64 {bytes}, i1 false)"
                    ),
                )
            }
            _ => {
                let (result, call) = self.call();
                (result, format!("call {call}"))
            }
        };
        self.line(ty, instruction);
    }

    fn instructions(&mut self) {
        (0..self.random.u8(..25)).for_each(|_| self.instruction());
    }

    fn label(&mut self, name: String) {
        writeln!(self.text, "\n{name}:").unwrap();
    }

    /// From the block `step`, through one that it may skip, to the next.
    fn diamond(&mut self, step: u32) {
        let (side, next) = (format!("side{step}"), format!("step{}", step + 1));
        let (condition, early) = (self.value("i1"), self.value("i32"));
        let ways = if self.random.bool() {
            [&side, &next]
        } else {
            [&next, &side]
        };
        self.line(
            "void",
            format!("br i1 {condition}, label %{}, label %{}", ways[0], ways[1]),
        );
        let dominating = self.values.len();
        self.label(side.clone());
        self.instructions();
        let late = self.value("i32");
        match self.call() {
            (ty, call) if self.random.bool() => self.line(
                ty,
                format!("invoke {call} to label %{next} unwind label %pad"),
            ),
            _ => self.line("void", format!("br label %{next}")),
        }
        self.values.truncate(dominating);
        self.label(next);
        if self.random.u8(..3) == 0 {
            self.line(
                "i32",
                format!("phi i32 [ {early}, %step{step} ], [ {late}, %{side} ]"),
            );
        }
    }

    fn function(&mut self, number: u32) {
        let result = self.pick(&["void", "i32", "ptr", "i8", "{ ptr, i64 }"]);
        let mark = if result == "void" {
            self.pick(&["", "sret(%pair) "])
        } else {
            ""
        };
        let parameters = format!("ptr {mark}%a, i64 %b, i32 %c, i8 %d");
        writeln!(
            self.text,
            "define {result} @f{number}({parameters}) personality ptr @personality {{\nstep0:"
        )
        .unwrap();
        self.values = [("ptr", "%a"), ("i64", "%b"), ("i32", "%c"), ("i8", "%d")]
            .map(|it| (it.0, it.1.into()))
            .into();
        self.next_number = 0;
        for ty in ["ptr", "%pair", "%\"odd:name\"", "i8", "[24 x i8]"] {
            self.line("ptr", format!("alloca {ty}, align 8"));
        }
        for step in 0..self.random.u32(..6) {
            self.instructions();
            self.diamond(step);
        }
        self.instructions();
        let returned = if result == "void" {
            String::new()
        } else {
            self.value(result)
        };
        self.line("void", format!("ret {result} {returned}"));
        self.text +=
            "\npad:\n  %e = landingpad { ptr, i32 } cleanup\n  resume { ptr, i32 } %e\n}\n";
    }
}

pub fn random_module(seed: u64) -> String {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        text: DECLARATIONS.into(),
        values: Vec::new(),
        next_number: 0,
    };
    (0..10).for_each(|number| writer.function(number));
    writer.text
}
