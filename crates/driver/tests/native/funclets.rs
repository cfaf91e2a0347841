//! Random C++ with handlers and destructors for Microsoft's personality, against clang's own code.

use std::borrow::Cow;
use std::fs;
use std::process::Command;

use fastrand::Rng;
use lindworm_driver::{Job, Level, Options, Timings, target_named};
use lindworm_target::Target;

use crate::build::{BackEnd, Workshop, assert_same_lines, output, seed};
use crate::platforms::{MSVC, clang};

const FUNCTIONS: usize = 30;

/// `fail` throws at some of its calls, by a count. Whatever happens ends up in `trace`.
const PRELUDE: &str = r#"extern "C" int printf(const char *, ...);
#define APART [[gnu::noinline]]
unsigned trace, shared, calls, period;
APART void note(unsigned number) { trace = trace * 31 + number; }
void (*volatile unknown)(unsigned) = note;
struct Problem { unsigned code; ~Problem() { note(code + shared); } };
struct Guard { unsigned &watched; ~Guard() { trace = trace * 7 + watched++; } };
struct Caller { unsigned number; ~Caller() { unknown(number); } };
union Halves { unsigned long long whole; unsigned half[2]; };
APART unsigned fail(unsigned number) {
  if (++calls % period != 0) return number + 1;
  if (calls % 3 == 0) throw number;
  if (calls % 3 == 1) throw Problem{number};
  throw 2.5;
}
APART void fill(Halves *halves, unsigned number) { halves->whole = number * 0x100000003ull; }
inline unsigned checked(unsigned number) { return number % 4 == 0 ? fail(number) : number * 3; }
inline unsigned guarded(unsigned number) { Guard guard{number}; return fail(number); }
"#;

struct Writer {
    dice: Rng,
    /// How many functions there are to call.
    earlier: usize,
}

/// What encloses a statement.
#[derive(Clone, Copy)]
struct Scope {
    depth: u32,
    is_in_loop: bool,
}

impl Writer {
    fn place(&mut self) -> &'static str {
        let places = ["a", "b", "c", "a", "b", "shared", "row[1]", "row[a % 4]"];
        self.dice.choice(places).unwrap()
    }

    fn value(&mut self) -> String {
        let (left, right) = (self.place(), self.place());
        match self.dice.u32(..6) {
            0 => self.dice.u32(..9).to_string(),
            1 => format!("halves.half[{}]", self.dice.u32(..2)),
            2 => format!("{left} + {right}"),
            3 => format!("{left} * 5 + 1"),
            _ => left.into(),
        }
    }

    fn block(&mut self, scope: Scope) -> String {
        let inner = Scope {
            depth: scope.depth + 1,
            ..scope
        };
        let count = self.dice.u32(1..4);
        let statements = Vec::from_iter((0..count).map(|_| self.statement(inner)));
        format!("{{\n{}\n}}", statements.join("\n"))
    }

    fn handlers(&mut self, scope: Scope) -> String {
        let mut text = String::new();
        let chosen = self.dice.u32(1..8);
        let kinds = [
            ("unsigned number", "c += number;"),
            ("const Problem &problem", "b ^= problem.code;"),
            ("...", ""),
        ];
        for (bit, (caught, first)) in kinds.into_iter().enumerate() {
            if chosen >> bit & 1 != 0 {
                let last = self
                    .dice
                    .choice(["", "", "shared = 4;", "if (a & 1) throw;"]);
                let (block, last) = (self.block(scope), last.unwrap());
                text += &format!(" catch ({caught}) {{ {first} {block} {last} }}");
            }
        }
        text
    }

    fn statement(&mut self, scope: Scope) -> String {
        let (place, value) = (self.place(), self.value());
        let kinds =
            [0, 10, 6, 0][scope.depth.min(3) as usize]..if scope.depth < 4 { 20 } else { 12 };
        match self.dice.u32(kinds) {
            0 | 1 => format!("{place} = {value};"),
            2 | 3 => format!("fail({value});"),
            4 => format!("{place} = fail({value});"),
            5 => format!("{place} = checked({value});"),
            6 => format!("{place} += guarded({value});"),
            7 => format!("halves.whole = ({value}) * 0x500000001ull;"),
            8 => format!("fill(&halves, {value});"),
            9 if scope.is_in_loop => {
                let jump = self.dice.choice(["break", "continue"]).unwrap();
                format!("if ({place} & 2) {jump};")
            }
            9 => format!("if ({place} % 5 == 0) return {value};"),
            10 if self.earlier > 0 => {
                let callee = self.dice.usize(..self.earlier);
                format!("if (calls < 99) {place} = f{callee}({value}, b);")
            }
            10 | 11 => format!("note({value});"),
            12 => format!("{{ Guard guard{{{place}}}; {} }}", self.block(scope)),
            13 => format!("{{ Caller caller{{{value}}}; {} }}", self.block(scope)),
            14 => {
                let [yes, no] = [(); 2].map(|()| self.block(scope));
                format!("if (({value}) & 1) {yes} else {no}")
            }
            15 | 16 => {
                let body = self.block(Scope {
                    is_in_loop: true,
                    ..scope
                });
                format!("for (unsigned i = 0, n = ({value}) % 4; i < n; i++) {body}")
            }
            _ => format!("try {}{}", self.block(scope), self.handlers(scope)),
        }
    }
}

fn program(seed: u64) -> String {
    let (mut text, mut dice) = (PRELUDE.to_owned(), Rng::with_seed(seed));
    for earlier in 0..FUNCTIONS {
        let body = Writer {
            dice: dice.fork(),
            earlier,
        }
        .block(Scope {
            depth: 0,
            is_in_loop: false,
        });
        text += &format!(
            "unsigned f{earlier}(unsigned a, unsigned b) {{
              unsigned c = 1, row[4] = {{}}; Halves halves{{a}};
              {body}
              shared = 1;
              return a + b * 3 + c * 5 + row[1] + halves.half[1];
            }}\n"
        );
    }
    let list = Vec::from_iter((0..FUNCTIONS).map(|it| format!("f{it}"))).join(", ");
    text + &format!(
        r#"unsigned (*volatile functions[])(unsigned, unsigned) = {{{list}}};
        int main() {{
          for (int number = 0; number < {FUNCTIONS}; number++)
            for (unsigned round = 0; round < 12; round++) {{
              trace = shared = 0, calls = round / 4, period = 1 + round % 4;
              try {{ note(functions[number](round, round * 7 + 1)); }} catch (...) {{ note(1); }}
              printf("f%d %u: %u %u\n", number, round, trace, shared);
            }}
        }}"#
    )
}

fn optimizing(target: Target) -> Options {
    Options {
        target: Some(target),
        level: Level::O2,
        ..Options::default()
    }
}

#[test]
#[ignore = "needs clang-22, opt-22, lld-22, wine and MinGW"]
fn optimized_handlers_do_what_clangs_do() {
    let (target, timings) = (target_named(MSVC).unwrap(), Timings::default());
    let mut workshop = Workshop::for_target(target);
    let source = workshop.file("cpp", program(seed()));
    let reference = clang(&mut workshop, &source, &["-O0"]);
    let clangs = workshop.run(&[&reference], &[]);

    let raw = ["-O2", "-Xclang", "-disable-llvm-passes", "-g"];
    for (flags, is_raw) in [(&raw[..], true), (&["-O2"], false)] {
        let flags = [flags, &["-S", "-emit-llvm"]].concat();
        let text = fs::read_to_string(clang(&mut workshop, &source, &flags)).unwrap();
        let plain = workshop.compile(&text, BackEnd::Fast);
        let expected = workshop.run(&[&plain], &[]);
        // LLVM's optimizer changes what a few of these programs print.
        if is_raw {
            assert_same_lines(&expected, &clangs, "without passes");
        }
        let mut job = Job::open(text.as_bytes(), optimizing(target), &timings).unwrap();
        let object = lindworm_driver::write_object(job.compile().unwrap()).unwrap();
        let object = workshop.file("o", object);
        assert_same_lines(&workshop.run(&[&object], &[]), &expected, &flags);

        let module = lindworm_text::read(text.as_bytes()).unwrap();
        let job = Job::new(Cow::Owned(module), optimizing(target), &timings);
        let optimized = job.unwrap().run_passes("default<O2>").unwrap();
        check_bundles(&mut workshop, &lindworm_text::print(&optimized));
    }
}

/// LLVM verifies how the pads nest, and removes each call that has a wrong bundle.
fn check_bundles(workshop: &mut Workshop, module: &str) {
    let prepared = output(
        Command::new("opt-22")
            .args(["-passes=win-eh-prepare", "-S"])
            .arg(workshop.file("ll", module)),
    );
    let calls = |text: &str| {
        let is_call = |line: &&str| line.contains(" call ") || line.contains(" invoke ");
        let calls = text.lines().filter(is_call);
        calls.filter(|line| !line.contains("@llvm.")).count()
    };
    assert!(module.contains(r#""funclet"("#));
    assert_eq!(calls(&prepared), calls(module));
}
