//! Programs under a collector that moves every object at every safepoint: those in
//! `tests/gc/programs`, and random ones with derived, vector and struct pointers.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use lindworm_target::Architecture;

use crate::build::{BackEnd, OURS, Workshop, seed};

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../tests/gc/programs")
        .join(name)
}

fn module(program: &str) -> String {
    let managed = r#""gc-last-frame"="last_frame" gc "statepoint-example""#;
    let program = program
        .replace("MP", "ptr addrspace(1)")
        .replace("MANAGED", managed);
    std::fs::read_to_string(file("prelude.inc")).unwrap() + &program
}

/// What `run` gives, which must be the same whether or not objects move.
fn result(workshop: &mut Workshop, text: &str, back_end: BackEnd) -> String {
    let object = workshop.compile(text, back_end);
    let flags = ["-O1", "-fomit-frame-pointer", "-Wl,--gc-sections,-z,text"];
    let storage = text.contains("thread_local").then_some("-DPER_THREAD");
    let flags = Vec::from_iter(flags.into_iter().chain(storage));
    let printed = workshop.run(&[&object, &file("collector.c")], &flags);
    let [still, moving] = Vec::from_iter(printed.lines()).try_into().unwrap();
    assert_eq!(still, moving, "{back_end:?}");
    still.to_owned()
}

fn check_programs(workshop: &mut Workshop) {
    for name in ["shuffles.inc", "memory.inc", "calls.inc"] {
        let program = std::fs::read_to_string(file(name)).unwrap();
        let expected = program
            .lines()
            .find_map(|line| line.strip_prefix("; EXPECT: "));
        for back_end in OURS {
            assert_eq!(
                result(workshop, &module(&program), back_end),
                expected.unwrap(),
                "{name}"
            );
        }
    }
}

fn check_random_programs(workshop: &mut Workshop) {
    let text = module(&random_program(seed()));
    let results = OURS.map(|back_end| result(workshop, &text, back_end));
    assert!(results.iter().all(|it| *it == results[0]), "{results:?}");
}

#[test]
fn programs_survive_a_collection_at_every_safepoint() {
    check_programs(&mut Workshop::new(Architecture::X86_64));
}

#[test]
fn the_last_frame_may_be_thread_local() {
    let text = module(&std::fs::read_to_string(file("calls.inc")).unwrap());
    let text = text.replace("external global", "external thread_local global");
    for back_end in OURS {
        assert_eq!(
            result(&mut Workshop::new(Architecture::X86_64), &text, back_end),
            "82"
        );
    }
}

#[test]
fn random_programs_survive_a_collection_at_every_safepoint() {
    check_random_programs(&mut Workshop::new(Architecture::X86_64));
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn the_same_programs_survive_on_aarch64() {
    check_programs(&mut Workshop::new(Architecture::AArch64));
    check_random_programs(&mut Workshop::new(Architecture::AArch64));
}

const FUNCTIONS: usize = 25;
const VECTOR: &str = "<2 x MP>";
const RECORD: &str = "{ i32, MP, [1 x <2 x MP>] }";

fn random_program(seed: u64) -> String {
    let mut writer = Writer {
        dice: fastrand::Rng::with_seed(seed),
        text: String::new(),
        count: 0,
    };
    (0..FUNCTIONS).for_each(|index| writer.function(index));
    writer.line("define i64 @run() MANAGED {".into());
    let mut sum = "0".to_owned();
    for index in 0..FUNCTIONS {
        let object = writer.value("call MP @allocate()".into());
        sum = writer.value(format!("call i64 @f{index}(MP {object}, i64 {sum})"));
    }
    writer.text + &format!("ret i64 {sum}\n}}\n")
}

/// Writes functions whose variables are allocas, so that promoting them makes the phis.
struct Writer {
    dice: fastrand::Rng,
    text: String,
    count: u32,
}

impl Writer {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.count += 1;
        format!("n{}", self.count)
    }

    fn value(&mut self, instruction: String) -> String {
        let name = self.name();
        self.line(format!("%{name} = {instruction}"));
        format!("%{name}")
    }

    fn variable(&mut self, ty: &str) -> String {
        let kind = [VECTOR, RECORD, "MP"]
            .iter()
            .position(|&it| it == ty)
            .unwrap();
        format!("%v{kind}.{}", self.dice.usize(..3))
    }

    fn get(&mut self, ty: &str) -> String {
        let variable = self.variable(ty);
        self.value(format!("load {ty}, ptr {variable}"))
    }

    fn set(&mut self, ty: &str, instruction: String) {
        let (value, variable) = (self.value(instruction), self.variable(ty));
        self.line(format!("store {ty} {value}, ptr {variable}"));
    }

    fn function(&mut self, index: usize) {
        self.line(format!(
            "define i64 @f{index}(MP %given, i64 %start) MANAGED {{"
        ));
        self.line("%sum = alloca i64\nstore i64 %start, ptr %sum\n%slot = alloca [2 x MP]".into());
        let half = self.value(format!("insertelement {VECTOR} poison, MP %given, i32 0"));
        let vector = self.value(format!(
            "shufflevector {VECTOR} {half}, {VECTOR} poison, <2 x i32> zeroinitializer"
        ));
        let record = self.value(format!("insertvalue {RECORD} poison, MP %given, 1"));
        let record = self.value(format!(
            "insertvalue {RECORD} {record}, {VECTOR} {vector}, 2, 0"
        ));
        self.line(format!("store {VECTOR} {vector}, ptr %slot, align 8"));
        for (kind, (ty, value)) in [(VECTOR, &*vector), (RECORD, &*record), ("MP", "%given")]
            .into_iter()
            .enumerate()
        {
            for number in 0..3 {
                let variable = format!("%v{kind}.{number}");
                self.line(format!(
                    "{variable} = alloca {ty}\nstore {ty} {value}, ptr {variable}"
                ));
            }
        }
        self.statements(2, 30);
        let sum = self.value("load i64, ptr %sum".into());
        self.line(format!("ret i64 {sum}\n}}"));
    }

    fn statements(&mut self, depth: u32, count: u32) {
        for _ in 0..count {
            match self.dice.u32(..12) {
                0 if depth > 0 => self.branch(depth - 1),
                1 if depth > 0 => self.repeat(depth - 1),
                2 | 3 => self.line("call void @collect()".into()),
                4 | 5 => self.observe(),
                6 | 7 => self.scalar(),
                8 | 9 => self.vector(),
                _ => self.member(),
            }
        }
    }

    fn bit(&mut self) -> String {
        let (sum, shift) = (self.value("load i64, ptr %sum".into()), self.dice.u32(..20));
        let shifted = self.value(format!("lshr i64 {sum}, {shift}"));
        self.value(format!("trunc i64 {shifted} to i1"))
    }

    fn lane(&mut self) -> String {
        let bit = self.bit();
        let variable = self.value(format!("zext i1 {bit} to i32"));
        self.dice
            .choice([variable, "0".into(), "1".into()])
            .unwrap()
    }

    fn branch(&mut self, depth: u32) {
        let (bit, [yes, no, end]) = (self.bit(), [(); 3].map(|()| self.name()));
        self.line(format!("br i1 {bit}, label %{yes}, label %{no}"));
        for label in [yes, no] {
            self.line(format!("{label}:"));
            self.statements(depth, 4);
            self.line(format!("br label %{end}"));
        }
        self.line(format!("{end}:"));
    }

    fn repeat(&mut self, depth: u32) {
        let [before, top, latch, end, trip] = [(); 5].map(|()| self.name());
        self.line(format!(
            "br label %{before}\n{before}:\nbr label %{top}\n{top}:"
        ));
        self.line(format!(
            "%{trip} = phi i32 [ 0, %{before} ], [ %{trip}.next, %{latch} ]"
        ));
        self.statements(depth, 7);
        self.line(format!(
            "br label %{latch}\n{latch}:\n%{trip}.next = add i32 %{trip}, 1"
        ));
        let again = self.value(format!("icmp ult i32 %{trip}, 2"));
        self.line(format!("br i1 {again}, label %{top}, label %{end}\n{end}:"));
    }

    fn observe(&mut self) {
        let pointer = self.get("MP");
        let word = self.value(format!("load i64, MP {pointer}"));
        let sum = self.value("load i64, ptr %sum".into());
        let scaled = self.value(format!("mul i64 {sum}, 31"));
        let sum = self.value(format!("add i64 {scaled}, {word}"));
        self.line(format!("store i64 {sum}, ptr %sum"));
    }

    /// How many words lead from a pointer to a random one of its object.
    fn step(&mut self, pointer: &str) -> String {
        let (word, target) = (
            self.value(format!("load i64, MP {pointer}")),
            self.dice.u32(..8),
        );
        let index = self.value(format!("and i64 {word}, 7"));
        self.value(format!("sub i64 {target}, {index}"))
    }

    fn scalar(&mut self) {
        let pointer = self.get("MP");
        let instruction = match self.dice.u32(..7) {
            0 | 1 => "call MP @allocate()".into(),
            2 => format!(
                "getelementptr i64, MP {pointer}, i64 {}",
                self.step(&pointer)
            ),
            3 => {
                let outside = self.value(format!("getelementptr i8, MP {pointer}, i64 -4000"));
                self.line("call void @collect()".into());
                format!("getelementptr i8, MP {outside}, i64 4000")
            }
            4 => format!(
                "select i1 {}, MP {pointer}, MP {}",
                self.bit(),
                self.get("MP")
            ),
            5 => {
                let base = self.value(format!(
                    "call MP @llvm.experimental.gc.get.pointer.base.p1.p1(MP {pointer})"
                ));
                let [to, from] = [(); 2].map(|()| {
                    let lane = self.lane();
                    self.value(format!("getelementptr MP, ptr %slot, i32 {lane}"))
                });
                self.line(format!("store MP {base}, ptr {to}"));
                format!("load MP, ptr {from}")
            }
            _ => format!(
                "extractelement {VECTOR} {}, i32 {}",
                self.get(VECTOR),
                self.lane()
            ),
        };
        self.set("MP", instruction);
    }

    fn vector(&mut self) {
        let (vector, other, pointer) = (self.get(VECTOR), self.get(VECTOR), self.get("MP"));
        let [low, high] = [(); 2].map(|()| self.dice.u32(..4));
        let instruction = match self.dice.u32(..6) {
            0 | 1 => format!(
                "insertelement {VECTOR} {vector}, MP {pointer}, i32 {}",
                self.lane()
            ),
            2 => format!(
                "shufflevector {VECTOR} {vector}, {VECTOR} {other}, <2 x i32> <i32 {low}, i32 {high}>"
            ),
            3 => {
                let mask = "<4 x i32> <i32 3, i32 0, i32 2, i32 1>";
                let wide = self.value(format!(
                    "shufflevector {VECTOR} {vector}, {VECTOR} {other}, {mask}"
                ));
                self.line("call void @collect()".into());
                format!(
                    "shufflevector <4 x MP> {wide}, <4 x MP> poison, <2 x i32> <i32 {low}, i32 {high}>"
                )
            }
            4 => {
                let mut steps = "poison".to_owned();
                for lane in 0..2 {
                    let step = self.step(&pointer);
                    steps = self.value(format!(
                        "insertelement <2 x i64> {steps}, i64 {step}, i32 {lane}"
                    ));
                }
                format!("getelementptr i64, MP {pointer}, <2 x i64> {steps}")
            }
            _ => {
                let chosen = format!(
                    "select <2 x i1> <i1 true, i1 false>, {VECTOR} {vector}, {VECTOR} {other}"
                );
                format!("freeze {VECTOR} {}", self.value(chosen))
            }
        };
        self.set(VECTOR, instruction);
    }

    fn member(&mut self) {
        let record = self.get(RECORD);
        let (ty, path) = self.dice.choice([("MP", "1"), (VECTOR, "2, 0")]).unwrap();
        let (ty, instruction) = match self.dice.u32(..5) {
            0 | 1 => (ty, format!("extractvalue {RECORD} {record}, {path}")),
            2 | 3 => (
                RECORD,
                format!(
                    "insertvalue {RECORD} {record}, {ty} {}, {path}",
                    self.get(ty)
                ),
            ),
            _ => (
                RECORD,
                format!(
                    "select i1 {}, {RECORD} {record}, {RECORD} {}",
                    self.bit(),
                    self.get(RECORD)
                ),
            ),
        };
        self.set(ty, instruction);
    }
}
