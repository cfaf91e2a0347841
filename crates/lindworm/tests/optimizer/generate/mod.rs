//! Random modules as a front end would write them: variables in stack slots, structured control
//! flow, calls, and memory that is read at several widths. `i64 @fNAME(i64, i64)` sums up all of it.

mod arrays;
mod calls;
mod control;
mod integers;
mod memory;
mod numbers;

use std::fmt::Write;

use super::Rng;

const WIDTHS: [u32; 4] = [8, 16, 32, 64];
const VARIABLES: usize = 6;
const BUFFER_BYTES: u32 = 32;
const HELPERS: usize = 3;

/// What a module has besides what all have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Plain,
    Managed,
    /// It needs the C++ runtime.
    Throwing,
    /// It is one loop over arrays, and nothing else.
    Arrays,
}

const GLOBALS: &str = "
@g = internal global [32 x i8] zeroinitializer, align 16
@cells = internal global [2 x i32] zeroinitializer
@managed = internal global i32 0
@table = private constant [4 x i32] [i32 7, i32 -3, i32 0, i32 1000]
";

pub fn module(random: &mut Rng, name: u64, flavour: Flavour) -> String {
    if flavour == Flavour::Arrays {
        return arrays::module(&mut random.fork(), name);
    }
    let mut text = format!(
        "{GLOBALS}{}",
        calls::RUNTIME.replace("NAME", &name.to_string())
    );
    for callable in 0..=HELPERS {
        let widths = std::array::from_fn(|_| random.choice(WIDTHS).unwrap());
        let mut writer = Writer {
            random,
            name,
            flavour,
            text: String::new(),
            slots: String::new(),
            names: 0,
            widths,
            callable,
            counters: Vec::new(),
            exits: Vec::new(),
        };
        text += &writer.function();
    }
    text + memory::TAGS
}

struct Writer<'a> {
    random: &'a mut Rng,
    name: u64,
    flavour: Flavour,
    /// The function's code, and the `alloca`s that go before it.
    text: String,
    slots: String,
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

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn slot(&mut self, ty: &str) -> String {
        let name = format!("%s{}", self.label());
        writeln!(self.slots, "  {name} = alloca {ty}, align 16").unwrap();
        name
    }

    /// In a managed function, a slot's type must say that what is copied through it has no roots.
    fn buffer(&self) -> &'static str {
        match self.flavour {
            Flavour::Managed => "[8 x i32]",
            _ => "[32 x i8]",
        }
    }

    fn is_main(&self) -> bool {
        self.callable == HELPERS
    }

    fn header(&mut self) -> String {
        let (name, attributes) = (self.name, self.attributes());
        if self.is_main() {
            self.slots += &format!("  %p = alloca {}, align 16\n", self.buffer());
            self.line(format!(
                "%t = call ptr @hide{name}(ptr @cells)\n  %u = call ptr @hide{name}(ptr @cells)"
            ));
            self.line("store i64 0, ptr %t, align 4\n  store i32 0, ptr @managed");
            return format!("define i64 @f{name}(i64 %x, i64 %y) {attributes}");
        }
        // The interpreter finds the inputs on which `noalias` is false.
        let (promise, cells) = (
            self.pick(&["", "", "", "noalias"]),
            "ptr align 4 dereferenceable(8)",
        );
        let parameters = format!("i64 %x, i64 %y, ptr {promise} %p, {cells} %t, {cells} %u");
        format!(
            "define internal i64 @h{}({parameters}) {attributes}",
            self.callable
        )
    }

    fn function(&mut self) -> String {
        let (is_main, header) = (self.is_main(), self.header());
        self.slots += "  %k0 = alloca i8\n  %k1 = alloca i8\n";
        self.forget_kinds();
        if self.flavour == Flavour::Managed {
            self.line(format!("%m = call ptr addrspace(1) @object{}()", self.name));
        }
        let buffer = self.buffer();
        self.line(format!(
            "%a = alloca {buffer}, align 16\n%b = alloca {buffer}, align 16"
        ));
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
        format!("{header} {{\n{}{}", self.slots, self.text)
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
        places.extend(is_main.then(|| ("@cells".into(), 32)));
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

    /// Gives some variable a value of a width.
    fn assign(&mut self, value: String, bits: u32) {
        let index = self.random.usize(..VARIABLES);
        let value = self.resize(value, bits, self.widths[index]);
        self.line(format!(
            "store i{} {value}, ptr %s{index}",
            self.widths[index]
        ));
    }

    fn statement(&mut self, depth: u32) {
        let bits = self.pick(&WIDTHS);
        match self.random.u8(if depth == 0 { 0..13 } else { 0..22 }) {
            0..=2 => {
                let value = self.expression(bits, 2);
                self.assign(value, bits);
            }
            3..=5 => {
                let (value, address) = (self.expression(bits, 2), self.address(bits / 8));
                self.line(format!("store i{bits} {value}, ptr {address}, align 1"));
            }
            6 => self.transfer(),
            7 | 8 if self.callable > 0 => {
                let result = self.call();
                self.assign(result, 64);
            }
            7..=10 => self.typed_stores(),
            11 | 12 => self.rare_statement(),
            13..=17 => self.branch(depth - 1),
            18 => self.switch(depth - 1),
            _ => self.counted_loop(depth - 1),
        }
    }

    fn rare_statement(&mut self) {
        let (value, bits) = match (self.random.u8(..12), self.flavour) {
            (0..6, Flavour::Managed) => (self.touch_managed(), 32),
            (0..6, Flavour::Throwing) if !self.is_main() => return self.throw(),
            (0 | 1 | 6, _) if self.callable > 0 && !self.is_main() => return self.tail_call(),
            (2 | 7, _) => (self.pun(), 32),
            (3 | 8, _) => return self.dynamic_array(),
            (4 | 9, _) => return self.compare_addresses(),
            (5 | 10, _) => return self.idle_loop(),
            _ => (self.variadic_call(), 64),
        };
        self.assign(value, bits);
    }
}
