//! Random modules as a front end would write them: variables in stack slots, structured control
//! flow, calls, and memory that is read at several widths. `i64 @f(i64, i64)` sums up all of it.

use std::fmt::Write;

use super::Rng;

const WIDTHS: [u32; 4] = [8, 16, 32, 64];
const VARIABLES: usize = 6;
const BUFFER_BYTES: u32 = 32;
const HELPERS: usize = 3;

pub fn module(random: &mut Rng) -> String {
    let mut text = String::from("@g = internal global [32 x i8] zeroinitializer, align 16\n");
    text += "@table = private constant [4 x i32] [i32 7, i32 -3, i32 0, i32 1000]\n";
    for callable in 0..=HELPERS {
        let widths = std::array::from_fn(|_| random.choice(WIDTHS).unwrap());
        let mut writer = Writer {
            random,
            text: &mut text,
            names: 0,
            widths,
            callable,
            counters: Vec::new(),
            exits: Vec::new(),
        };
        writer.function();
    }
    text
}

struct Writer<'a> {
    random: &'a mut Rng,
    text: &'a mut String,
    names: u32,
    widths: [u32; VARIABLES],
    /// How many helpers there are so far. The function at hand is the next, or `@f`.
    callable: usize,
    /// The slots of the counters of the loops around, and the blocks after those loops.
    counters: Vec<String>,
    exits: Vec<String>,
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "  {}", line.as_ref()).unwrap();
    }

    fn label(&mut self) -> String {
        self.names += 1;
        format!("b{}", self.names)
    }

    fn value(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.label());
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn go_to(&mut self, target: &str, next: &str) {
        self.line(format!("br label %{target}\n{next}:"));
    }

    fn function(&mut self) {
        let is_main = self.callable == HELPERS;
        match is_main {
            true => self.line("define i64 @f(i64 %x, i64 %y) {\n%p = alloca [32 x i8], align 16"),
            false => self.line(format!(
                "define internal i64 @h{}(i64 %x, i64 %y, ptr %p) {{",
                self.callable
            )),
        }
        self.line("%a = alloca [32 x i8], align 16\n%b = alloca [32 x i8], align 16");
        for depth in 0..4 {
            self.line(format!("%i{depth} = alloca i32"));
        }
        for (index, bits) in self.widths.into_iter().enumerate() {
            self.line(format!("%s{index} = alloca i{bits}"));
            let first = self.resize(["%x", "%y"][index % 2].into(), 64, bits);
            self.line(format!("store i{bits} {first}, ptr %s{index}"));
        }
        for buffer in &["%a", "%b", "%p", "@g"][..if is_main { 4 } else { 2 }] {
            let byte = self.random.choice([0, 0, 1, 255]).unwrap();
            self.line(format!(
                "call void @llvm.memset(ptr {buffer}, i8 {byte}, i64 32, i1 false)"
            ));
        }
        for _ in 0..self.random.u32(1..if is_main { 8 } else { 4 }) {
            self.statement(3);
        }
        self.return_sum(is_main);
    }

    fn return_sum(&mut self, is_main: bool) {
        let mut places: Vec<(String, u32)> = (0..VARIABLES)
            .map(|index| (format!("%s{index}"), self.widths[index]))
            .collect();
        for buffer in ["%a", "%p", "@g"]
            .into_iter()
            .take(if is_main { 3 } else { 1 })
        {
            for offset in [0, 8, 16, 24] {
                places.push((
                    self.value(format!(
                        "getelementptr inbounds i8, ptr {buffer}, i64 {offset}"
                    )),
                    64,
                ));
            }
        }
        places.retain(|_| self.random.u8(..4) < if is_main { 3 } else { 1 });
        let mut sum = String::from("0");
        for (place, bits) in places {
            let part = self.value(format!("load i{bits}, ptr {place}"));
            let (part, scaled) = (
                self.resize(part, bits, 64),
                self.value(format!("mul i64 {sum}, 1000003")),
            );
            sum = self.value(format!("add i64 {scaled}, {part}"));
        }
        self.line(format!("ret i64 {sum}\n}}"));
    }

    fn resize(&mut self, value: String, from: u32, to: u32) -> String {
        let cast = if from > to {
            "trunc"
        } else {
            self.random.choice(["zext", "sext"]).unwrap()
        };
        if from == to {
            value
        } else {
            self.value(format!("{cast} i{from} {value} to i{to}"))
        }
    }

    /// An address with room for so many bytes.
    fn address(&mut self, bytes: u32) -> String {
        let buffer = self
            .random
            .choice(["%a", "%a", "%b", "%p", "@g", "@g"])
            .unwrap();
        let counter = self
            .random
            .choice(&self.counters)
            .filter(|_| bytes <= 4)
            .cloned();
        match (self.random.u8(..10), counter) {
            (0..=2, Some(counter)) => {
                let index = self.value(format!("load i32, ptr {counter}"));
                let index = self.resize(index, 32, 64);
                self.value(format!(
                    "getelementptr inbounds [8 x i32], ptr {buffer}, i64 0, i64 {index}"
                ))
            }
            (3, _) if bytes <= 8 && !matches!(buffer, "%a" | "%b") => {
                let index = self.expression(32, 0);
                let index = self.value(format!("and i32 {index}, 3"));
                self.value(format!(
                    "getelementptr inbounds i64, ptr {buffer}, i32 {index}"
                ))
            }
            (4, _) if self.random.u8(..4) == 0 => {
                let condition = self.condition(0);
                self.value(format!("select i1 {condition}, ptr {buffer}, ptr %b"))
            }
            _ => {
                let offset =
                    self.random.u32(..=(BUFFER_BYTES - bytes) / bytes.min(8)) * bytes.min(8);
                self.value(format!(
                    "getelementptr inbounds i8, ptr {buffer}, i64 {offset}"
                ))
            }
        }
    }

    fn literal(&mut self, bits: u32) -> String {
        let power = 1_i64 << self.random.u32(..bits);
        let number = self
            .random
            .choice([
                0,
                1,
                2,
                3,
                -1,
                -2,
                7,
                power,
                power.wrapping_sub(1),
                power.wrapping_neg(),
            ])
            .unwrap();
        (number << (64 - bits) >> (64 - bits)).to_string()
    }

    fn expression(&mut self, bits: u32, depth: u32) -> String {
        let ty = format!("i{bits}");
        let instruction = match self.random.u8(if depth == 0 { 0..5 } else { 0..16 }) {
            0 | 1 => return self.literal(bits),
            2..=4 => {
                let index = self.random.usize(..VARIABLES);
                let value = self.value(format!("load i{}, ptr %s{index}", self.widths[index]));
                return self.resize(value, self.widths[index], bits);
            }
            5 | 6 => format!("load {ty}, ptr {}, align 1", self.address(bits / 8)),
            7 => {
                let other = self.random.choice(WIDTHS).unwrap();
                let value = self.expression(other, depth - 1);
                return self.resize(value, other, bits);
            }
            8 => {
                let condition = self.condition(depth - 1);
                return self.resize(condition, 1, bits);
            }
            9 => {
                let condition = self.condition(depth - 1);
                let [yes, no] = [(); 2].map(|()| self.expression(bits, depth - 1));
                format!("select i1 {condition}, {ty} {yes}, {ty} {no}")
            }
            _ => self.arithmetic(bits, depth - 1),
        };
        self.value(instruction)
    }

    fn arithmetic(&mut self, bits: u32, depth: u32) -> String {
        let names =
            "add add sub mul and and or xor shl lshr ashr udiv sdiv urem srem umin smax usub.sat";
        let name = self
            .random
            .choice(names.split(' ').collect::<Vec<_>>())
            .unwrap();
        let [lhs, mut rhs] = [(); 2].map(|()| self.expression(bits, depth));
        let flag = match name {
            "add" | "sub" | "mul" | "shl" if self.random.u8(..12) == 0 => {
                self.random.choice(["nsw", "nuw"]).unwrap()
            }
            _ => "",
        };
        match name {
            "umin" | "smax" | "usub.sat" => {
                return format!("call i{bits} @llvm.{name}(i{bits} {lhs}, i{bits} {rhs})");
            }
            "shl" | "lshr" | "ashr" => rhs = self.value(format!("and i{bits} {rhs}, {}", bits - 1)),
            "udiv" | "sdiv" | "urem" | "srem" => {
                let small = self.value(format!("and i{bits} {rhs}, 63"));
                rhs = self.value(format!("add i{bits} {small}, 1"));
            }
            _ => {}
        }
        format!("{name} {flag} i{bits} {lhs}, {rhs}")
    }

    fn condition(&mut self, depth: u32) -> String {
        if depth > 0 && self.random.u8(..3) == 0 {
            return self.short_circuit(depth - 1);
        }
        let bits = self.random.choice(self.widths).unwrap();
        let (lhs, rhs) = (self.expression(bits, depth), self.expression(bits, 0));
        let test = self
            .random
            .choice(lindworm_ir::IntPredicate::ALL)
            .unwrap()
            .keyword();
        self.value(format!("icmp {test} i{bits} {lhs}, {rhs}"))
    }

    fn short_circuit(&mut self, depth: u32) -> String {
        let ([from, second, end, join], is_and) =
            ([(); 4].map(|()| self.label()), self.random.bool());
        let first = self.condition(depth);
        self.go_to(&from, &from);
        let (yes, no) = if is_and {
            (&second, &join)
        } else {
            (&join, &second)
        };
        self.line(format!(
            "br i1 {first}, label %{yes}, label %{no}\n{second}:"
        ));
        let other = self.condition(depth);
        self.go_to(&end, &end);
        self.go_to(&join, &join);
        self.value(format!("phi i1 [{}, %{from}], [{other}, %{end}]", !is_and))
    }

    fn statement(&mut self, depth: u32) {
        let (index, bits) = (
            self.random.usize(..VARIABLES),
            self.random.choice(WIDTHS).unwrap(),
        );
        match self.random.u8(if depth == 0 { 0..9 } else { 0..16 }) {
            0..=2 => {
                let value = self.expression(self.widths[index], 2);
                self.line(format!(
                    "store i{} {value}, ptr %s{index}",
                    self.widths[index]
                ));
            }
            3..=5 => {
                let (value, address) = (self.expression(bits, 2), self.address(bits / 8));
                self.line(format!("store i{bits} {value}, ptr {address}, align 1"));
            }
            6 => self.transfer(),
            7 | 8 if self.callable > 0 => {
                let ([x, y], pointer) = (
                    [(); 2].map(|()| self.expression(64, 0)),
                    self.address(BUFFER_BYTES),
                );
                let callee = self.random.usize(..self.callable);
                let result = self.value(format!(
                    "call i64 @h{callee}(i64 {x}, i64 {y}, ptr {pointer})"
                ));
                let result = self.resize(result, 64, self.widths[index]);
                self.line(format!(
                    "store i{} {result}, ptr %s{index}",
                    self.widths[index]
                ));
            }
            7 | 8 => {}
            9..=12 => self.branch(depth - 1),
            13 => self.switch(depth - 1),
            _ => self.counted_loop(depth - 1),
        }
    }

    fn transfer(&mut self) {
        let bytes = self.random.choice([4, 8, 12, 16, 24, 32]).unwrap();
        let [to, from] = [(); 2].map(|()| self.address(bytes));
        let line = match self.random.u8(..8) {
            0 => format!(
                "call void @llvm.memset(ptr {to}, i8 {}, i64 {bytes}, i1 false)",
                self.expression(8, 0)
            ),
            1 => format!(
                "call void @llvm.memcpy(ptr {to}, ptr @table, i64 {}, i1 false)",
                bytes.min(16)
            ),
            2 => format!("call void @llvm.memcpy(ptr %a, ptr %b, i64 {bytes}, i1 false)"),
            3 if bytes >= 16 => {
                let ty = self
                    .random
                    .choice(["<4 x i32>", "{i64, [2 x i32]}", "i128"])
                    .unwrap();
                format!(
                    "store {ty} {}, ptr {to}, align 1",
                    self.value(format!("load {ty}, ptr {from}, align 1"))
                )
            }
            _ => format!("call void @llvm.memmove(ptr {to}, ptr {from}, i64 {bytes}, i1 false)"),
        };
        self.line(line);
    }

    /// Some statements, after which control goes to `after`, or sometimes leaves a loop.
    fn arm(&mut self, depth: u32, after: &str, next: &str) {
        for _ in 0..self.random.u8(..3) {
            self.statement(depth);
        }
        let exit = self
            .random
            .choice(&self.exits)
            .cloned()
            .filter(|_| self.random.u8(..8) == 0);
        self.go_to(exit.as_deref().unwrap_or(after), next);
    }

    fn branch(&mut self, depth: u32) {
        let ([yes, no, join], condition) = ([(); 3].map(|()| self.label()), self.condition(2));
        self.line(format!(
            "br i1 {condition}, label %{yes}, label %{no}\n{yes}:"
        ));
        self.arm(depth, &join, &no);
        self.arm(depth, &join, &join);
    }

    fn switch(&mut self, depth: u32) {
        let ([first, second, other, join], subject) =
            ([(); 4].map(|()| self.label()), self.expression(32, 1));
        let subject = self.value(format!("and i32 {subject}, 7"));
        let cases: String = (0..self.random.u8(1..6))
            .map(|case| {
                format!(
                    "i32 {case}, label %{} ",
                    self.random.choice([&first, &second, &join]).unwrap()
                )
            })
            .collect();
        self.line(format!(
            "switch i32 {subject}, label %{other} [ {cases}]\n{first}:"
        ));
        self.arm(depth, &second, &second);
        self.arm(depth, &join, &other);
        self.arm(depth, &join, &join);
    }

    fn counted_loop(&mut self, depth: u32) {
        let ([head, body, step, exit], counter) =
            ([(); 4].map(|()| self.label()), format!("%i{depth}"));
        let bound = self.expression(32, 0);
        let bound = self.value(format!("and i32 {bound}, 7"));
        self.line(format!("store i32 0, ptr {counter}"));
        self.go_to(&head, &head);
        let (count, test) = (
            self.value(format!("load i32, ptr {counter}")),
            self.random.choice(["slt", "ult", "ne", "sle"]).unwrap(),
        );
        let goes_on = self.value(format!("icmp {test} i32 {count}, {bound}"));
        self.line(format!(
            "br i1 {goes_on}, label %{body}, label %{exit}\n{body}:"
        ));
        self.counters.push(counter.clone());
        self.exits.push(exit.clone());
        self.statement(depth);
        self.arm(depth, &step, &step);
        self.counters.pop();
        self.exits.pop();
        let flag = self.random.choice(["nsw", "nuw", ""]).unwrap();
        let next = self.value(format!("add {flag} i32 {count}, 1"));
        self.line(format!("store i32 {next}, ptr {counter}"));
        self.go_to(&head, &exit);
    }
}
