//! A loop over arrays, for the vectorizers and the other passes that count rounds.
//!
//! The arrays lie in a few pools, so some overlap. Most end where their pool does, and the
//! interpreter stops at any access beyond. Trip counts lie on both sides of each vector's length.

use std::fmt::Write;

use fastrand::Rng;

use super::WIDTHS;

const POOL_BYTES: u32 = 1600;
const POOLS: usize = 3;
const ARRAYS: usize = 3;
const ACCUMULATORS: usize = 2;

#[derive(Clone, Copy)]
struct Array {
    pool: usize,
    bits: u32,
    /// How many elements a round moves on.
    stride: i32,
    /// How many neighbouring elements a round may touch.
    members: u32,
}

struct Kernel {
    random: Rng,
    text: String,
    names: u32,
    arrays: [Array; ARRAYS],
    accumulators: [u32; ACCUMULATORS],
    /// The width of the counter, and the flags of arithmetic on it.
    counter: (u32, &'static str),
    /// The member that alike statements side by side are at.
    lane: u32,
}

pub fn module(random: &mut Rng, name: u64) -> String {
    let usual = random.choice(WIDTHS).unwrap();
    let side_by_side = random.choice([1, 1, 1, 1, 2, 4]).unwrap();
    let arrays = std::array::from_fn(|index| {
        let stride = random.choice([1, 1, 1, 1, 1, 2, 3, 4, -1]).unwrap();
        let stride: i32 = if side_by_side > 1 {
            side_by_side
        } else {
            stride
        };
        Array {
            pool: random.choice([index, index, 0]).unwrap(),
            bits: random.choice([usual, usual, usual, 8, 16, 32, 64]).unwrap(),
            stride,
            members: stride.unsigned_abs() + random.choice([0, 0, 0, 1, 2]).unwrap(),
        }
    });
    let mut kernel = Kernel {
        text: String::new(),
        names: 0,
        arrays,
        accumulators: [usual, random.choice(WIDTHS).unwrap()],
        counter: random
            .choice([(64, ""), (64, "nuw"), (32, "nsw"), (32, "")])
            .unwrap(),
        lane: 0,
        random: random.fork(),
    };
    kernel.function(side_by_side as u32);
    kernel.caller(name);
    kernel.text
}

impl Kernel {
    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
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

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn resize(&mut self, value: &str, from: u32, to: u32) -> String {
        let cast = match from.cmp(&to) {
            std::cmp::Ordering::Equal => return value.into(),
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less => self.pick(&["zext", "zext", "sext"]),
        };
        self.value(format!("{cast} i{from} {value} to i{to}"))
    }

    /// Fills the pools, calls the loop, and sums up its result and the pools.
    fn caller(&mut self, name: u64) {
        let mask = self.pick(&[255, 255, 3]);
        let bytes = (0..POOL_BYTES + 16).map(|_| format!("\\{:02X}", self.random.u8(..) & mask));
        let bytes: String = bytes.collect();
        let length = POOL_BYTES + 16;
        self.line(format!(
            "@noise = private constant [{length} x i8] c\"{bytes}\""
        ));
        self.line(format!("define i64 @f{name}(i64 %x, i64 %y) {{\nentry:"));
        for pool in 0..POOLS {
            self.line(format!(
                "%pool{pool} = alloca [{POOL_BYTES} x i8], align 16"
            ));
            let from = self.value(format!("getelementptr i8, ptr @noise, i64 {}", pool * 5));
            self.line(format!(
                "call void @llvm.memcpy(ptr %pool{pool}, ptr {from}, i64 {POOL_BYTES}, i1 false)"
            ));
        }
        let round_bytes = self.arrays.map(|it| it.stride.unsigned_abs() * it.bits / 8);
        let limit = (POOL_BYTES - 400) / round_bytes.into_iter().max().unwrap();
        let (limit, bias) = (limit.min(self.pick(&[20, 70, 150])), self.random.u32(..150));
        self.line(format!(
            "%z = add i64 %x, {bias}\n%n = urem i64 %z, {limit}"
        ));
        let starts: String = self
            .arrays
            .map(|it| format!("ptr {}, ", self.start(it)))
            .concat();
        self.line(format!(
            "%result = call i64 @kernel({starts}i64 %n, i64 %y)"
        ));
        self.line("br label %sum\nsum:\n%at = phi i64 [0, %entry], [%next, %sum]");
        self.line("%sum0 = phi i64 [%result, %entry], [%sum3, %sum]");
        for pool in 0..POOLS {
            let place = self.value(format!("getelementptr i8, ptr %pool{pool}, i64 %at"));
            let word = self.value(format!("load i64, ptr {place}"));
            let turned = self.value(format!(
                "call i64 @llvm.fshl(i64 %sum{pool}, i64 %sum{pool}, i64 7)"
            ));
            self.line(format!("%sum{} = add i64 {turned}, {word}", pool + 1));
        }
        self.line(format!(
            "%next = add i64 %at, 8\n%more = icmp ult i64 %next, {POOL_BYTES}"
        ));
        self.line("br i1 %more, label %sum, label %end\nend:\nret i64 %sum3\n}");
    }

    /// The address of an array's first element, such that its last is at or near its pool's end.
    fn start(&mut self, array: Array) -> String {
        let size = array.bits / 8;
        let gap = self.pick(&[
            0,
            0,
            0,
            1,
            size,
            2 * size,
            3 * size,
            8 * size,
            31,
            32,
            33,
            128,
        ]);
        let last = POOL_BYTES - gap - array.members * size;
        let step = array.stride.max(0) as u32 * size;
        let covered = self.value(format!("mul i64 %n, {step}"));
        let offset = self.value(format!("sub i64 {}, {covered}", last + step));
        self.value(format!(
            "getelementptr i8, ptr %pool{}, i64 {offset}",
            array.pool
        ))
    }

    fn function(&mut self, side_by_side: u32) {
        let (arrays, (bits, flags)) = (self.arrays, self.counter);
        let mut parameters = String::new();
        for (index, array) in arrays.iter().enumerate() {
            let is_alone = arrays.iter().filter(|it| it.pool == array.pool).count() == 1;
            let promise = if is_alone && self.random.bool() {
                "noalias"
            } else {
                ""
            };
            write!(parameters, "ptr {promise} %a{index}, ").unwrap();
        }
        let attribute = self.pick(&["noinline", "noinline", ""]);
        self.line(format!(
            "define internal i64 @kernel({parameters}i64 %n, i64 %y) {attribute} {{"
        ));
        self.line(format!("%counter = alloca i{bits}\n%float = alloca float"));
        for (index, bits) in self.accumulators.into_iter().enumerate() {
            self.line(format!("%total{index} = alloca i{bits}"));
            let first = self.resize("%y", 64, bits);
            self.line(format!("store i{bits} {first}, ptr %total{index}"));
        }
        let (first, test) = self.pick(&[(0, "ne"), (0, "slt"), (0, "ult"), (1, "slt"), (3, "ult")]);
        let bound = self.resize("%n", 64, bits);
        self.line(format!(
            "store i{bits} {first}, ptr %counter\nstore float 1.0, ptr %float"
        ));
        self.line(format!(
            "br label %head\nhead:\n%i = load i{bits}, ptr %counter"
        ));
        self.line(format!("%goes = icmp {test} i{bits} %i, {bound}"));
        self.line("br i1 %goes, label %body, label %exit\nbody:");
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            let seed = self.random.u64(..);
            for lane in 0..side_by_side {
                (self.random, self.lane) = (Rng::with_seed(seed), lane);
                self.statement(2);
            }
        }
        self.line(format!(
            "%next = add {flags} i{bits} %i, 1\nstore i{bits} %next, ptr %counter"
        ));
        self.line("br label %head\nexit:\n%last = load float, ptr %float");
        let mut sum = self.value("fptosi float %last to i64".into());
        for (index, bits) in self.accumulators.into_iter().enumerate() {
            let total = self.value(format!("load i{bits}, ptr %total{index}"));
            let total = self.resize(&total, bits, 64);
            sum = self.value(format!("add i64 {sum}, {total}"));
        }
        self.line(format!("ret i64 {sum}\n}}"));
    }

    /// An element of this round, and its width.
    fn element(&mut self, index: usize) -> (String, u32) {
        let member = self.pick(&[0, 0, 1, 2, 3]) + self.lane;
        self.member(index, member)
    }

    fn member(&mut self, index: usize, member: u32) -> (String, u32) {
        let (array, (bits, flags)) = (self.arrays[index], self.counter);
        let member = member % array.members;
        let flags = if array.stride < 0 { "nsw" } else { flags };
        let scaled = self.value(format!("mul {flags} i{bits} %i, {}", array.stride));
        let at = self.value(format!("add {flags} i{bits} {scaled}, {member}"));
        let address = format!(
            "getelementptr inbounds i{}, ptr %a{index}, i{bits} {at}",
            array.bits
        );
        (self.value(address), array.bits)
    }

    fn statement(&mut self, depth: u32) {
        match self.random.u8(..if depth == 0 { 10 } else { 14 }) {
            0 | 1 if self.arrays[0].stride == 2 => self.mix_fields(),
            0..5 => {
                let index = self.pick(&[0, 0, 0, 1]);
                let (address, bits) = self.element(index);
                let depth = self.pick(&[0, 1, 2, 3]);
                let value = self.expression(bits, depth);
                self.line(format!("store i{bits} {value}, ptr {address}, align 1"));
            }
            5..9 => self.accumulate(),
            9 => {
                // Small whole numbers sum up exactly in any order.
                let (byte, flags) = (self.expression(8, 1), self.pick(&["reassoc", "fast", ""]));
                let term = self.value(format!("uitofp i8 {byte} to float"));
                let old = self.value("load float, ptr %float".into());
                let new = self.value(format!("fadd {flags} float {old}, {term}"));
                self.line(format!("store float {new}, ptr %float"));
            }
            10..13 => {
                let ([yes, no, join], condition) =
                    ([(); 3].map(|()| self.label()), self.condition(1));
                self.line(format!(
                    "br i1 {condition}, label %{yes}, label %{no}\n{yes}:"
                ));
                self.statement(depth - 1);
                self.line(format!("br label %{join}\n{no}:"));
                if self.random.bool() {
                    self.statement(depth - 1);
                }
                self.line(format!("br label %{join}\n{join}:"));
            }
            _ => self.check_bound(),
        }
    }

    /// Leaves the loop early, as a failed bounds check does.
    fn check_bound(&mut self) {
        let (bits, after) = (self.counter.0, self.label());
        let (test, shift) = (
            self.pick(&["ult", "ule", "slt", "ne", "uge"]),
            self.pick(&[0, 1, -1, 5]),
        );
        let (shifted, bound) = (
            self.value(format!("add i{bits} %i, {shift}")),
            self.resize("%y", 64, bits),
        );
        let mask = self.pick(&[-1, 63]);
        let bound = self.value(format!("and i{bits} {bound}, {mask}"));
        let fits = self.value(format!("icmp {test} i{bits} {shifted}, {bound}"));
        self.line(format!(
            "br i1 {fits}, label %{after}, label %exit\n{after}:"
        ));
    }

    fn accumulate(&mut self) {
        let index = self.random.usize(..ACCUMULATORS);
        let bits = self.accumulators[index];
        let (old, term) = (
            self.value(format!("load i{bits}, ptr %total{index}")),
            self.expression(bits, 2),
        );
        let new = match self.random.u8(..10) {
            0 => term,
            8 | 9 => self.count_if(bits, &old),
            1 => {
                let condition = self.condition(0);
                self.value(format!("select i1 {condition}, i{bits} 1, i{bits} {old}"))
            }
            _ => self.combine(bits, &old, &term),
        };
        self.line(format!("store i{bits} {new}, ptr %total{index}"));
    }

    /// Keeps a number that follows the counter, from the last round in which a condition holds.
    fn count_if(&mut self, bits: u32, old: &str) -> String {
        let (counter, factor) = (
            self.resize("%i", self.counter.0, bits),
            self.pick(&[1, 1, -1, 77]),
        );
        let number = self.value(format!("mul i{bits} {counter}, {factor}"));
        let condition = self.condition(0);
        self.value(format!(
            "select i1 {condition}, i{bits} {number}, i{bits} {old}"
        ))
    }

    /// Whether any or all of many like comparisons hold.
    fn listed(&mut self, bits: u32) -> String {
        let (value, (test, join)) = (
            self.leaf(bits),
            self.pick(&[("eq", "or"), ("ne", "and"), ("slt", "xor")]),
        );
        let mut all = self.value(format!("icmp {test} i{bits} {value}, 1"));
        for index in 1..self.pick(&[8, 13, 16, 35]) {
            let holds = self.value(format!("icmp {test} i{bits} {value}, {}", index * 3));
            all = self.value(format!("{join} i1 {all}, {holds}"));
        }
        all
    }

    fn bit_test(&mut self, bits: u32, test: &str) -> String {
        let mut word = self.leaf(bits);
        if self.random.bool() {
            let place = self.leaf(bits);
            let place = self.value(format!("and i{bits} {place}, 7"));
            word = self.value(format!("lshr i{bits} {word}, {place}"));
        }
        let (mask, wanted) = self.pick(&[(1, 0), (6, 2), (-128, 0), (127, 5)]);
        let masked = self.value(format!("and i{bits} {word}, {mask}"));
        self.value(format!("icmp {test} i{bits} {masked}, {wanted}"))
    }

    /// Stores each field of a record from all those of another, as a complex product does.
    fn mix_fields(&mut self) {
        let (lane, source) = (self.lane, self.pick(&[0, 1, 1, 2]));
        for field in 0..self.arrays[0].members {
            let bits = self.arrays[0].bits;
            let mut mixed = field.to_string();
            for member in 0..self.arrays[source].members {
                let (address, own) = self.member(source, member + lane);
                let loaded = self.value(format!("load i{own}, ptr {address}, align 1"));
                let term = self.resize(&loaded, own, bits);
                mixed = self.combine(bits, &mixed, &term);
            }
            let (address, _) = self.member(0, field + lane);
            self.line(format!("store i{bits} {mixed}, ptr {address}, align 1"));
        }
    }

    /// An element that is loaded only under a condition, as one that may be null is.
    fn element_or_zero(&mut self, bits: u32) -> String {
        let ([test, present, join], flag) = ([(); 3].map(|()| self.label()), self.leaf(8));
        let is_present = self.value(format!("icmp sgt i8 {flag}, 1"));
        self.line(format!(
            "br label %{test}\n{test}:\nbr i1 {is_present}, label %{present}, label %{join}\n{present}:"
        ));
        let (address, own) = self.element(2);
        let loaded = self.value(format!("load i{own}, ptr {address}, align 1"));
        self.line(format!("br label %{join}\n{join}:"));
        let chosen = self.value(format!("phi i{own} [0, %{test}], [{loaded}, %{present}]"));
        self.resize(&chosen, own, bits)
    }

    /// An element that several rounds share, as the bits of a bitmap do.
    fn shared_element(&mut self, bits: u32) -> String {
        let (counter, own) = (self.counter.0, self.arrays[1].bits);
        let (bias, amount) = (self.pick(&[0, 0, 0, 1, 4]), self.pick(&[1, 2, 3, 3, 6]));
        let moved = self.value(format!("add i{counter} %i, {bias}"));
        let at = self.value(format!("lshr i{counter} {moved}, {amount}"));
        let address = self.value(format!("getelementptr i{own}, ptr @noise, i{counter} {at}"));
        let loaded = self.value(format!("load i{own}, ptr {address}, align 1"));
        self.resize(&loaded, own, bits)
    }

    fn combine(&mut self, bits: u32, first: &str, second: &str) -> String {
        let instruction = match self.random.u8(..4) {
            0 => {
                let name = self.pick(&["smin", "smax", "umin", "umax", "uadd.sat", "ssub.sat"]);
                format!("call i{bits} @llvm.{name}(i{bits} {first}, i{bits} {second})")
            }
            _ => {
                let name = self.pick(&["add", "add", "add", "sub", "mul", "and", "or", "xor"]);
                format!("{name} i{bits} {first}, {second}")
            }
        };
        self.value(instruction)
    }

    fn condition(&mut self, depth: u32) -> String {
        let (bits, test) = (
            self.pick(&[8, 32, self.arrays[1].bits]),
            self.pick(&["eq", "ne", "ult", "slt", "sge", "ugt"]),
        );
        match self.random.u8(..8) {
            0 => return self.listed(bits),
            1 => return self.bit_test(bits, test),
            _ => {}
        }
        let (first, second) = (self.expression(bits, depth), self.expression(bits, 0));
        self.value(format!("icmp {test} i{bits} {first}, {second}"))
    }

    fn leaf(&mut self, bits: u32) -> String {
        match self.random.u8(..16) {
            0..2 => self.pick(&[0, 1, 2, 77, -1, -128]).to_string(),
            2 => self.resize("%y", 64, bits),
            3 => self.resize("%i", self.counter.0, bits),
            5 if self.random.bool() => self.shared_element(bits),
            6 if self.arrays[2].stride == 1 && self.arrays[2].bits >= 32 => {
                self.element_or_zero(bits)
            }
            4 if self.random.bool() => {
                let own = self.accumulators[0];
                let total = self.value(format!("load i{own}, ptr %total0"));
                self.resize(&total, own, bits)
            }
            _ => {
                let index = self.pick(&[0, 1, 1, 2]);
                let (address, own) = self.element(index);
                let loaded = self.value(format!("load i{own}, ptr {address}, align 1"));
                self.resize(&loaded, own, bits)
            }
        }
    }

    fn expression(&mut self, bits: u32, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(bits);
        }
        let (kind, other) = (self.random.u8(..12), self.pick(&WIDTHS));
        if kind < 2 {
            let value = self.expression(other, depth);
            return self.resize(&value, other, bits);
        }
        let first = self.expression(bits, depth - 1);
        let instruction = match kind {
            2 | 3 => format!(
                "{} i{bits} {first}, {}",
                self.pick(&["shl", "lshr", "ashr"]),
                self.random.u32(1..bits.min(17))
            ),
            4 => format!(
                "{} i{bits} {first}, {}",
                self.pick(&["udiv", "sdiv", "urem", "srem"]),
                self.pick(&[3, 4, 7, 10, 127, -5])
            ),
            5 => {
                let (condition, second) =
                    (self.condition(depth - 1), self.expression(bits, depth - 1));
                format!("select i1 {condition}, i{bits} {first}, i{bits} {second}")
            }
            6 => format!("call i{bits} @llvm.abs(i{bits} {first}, i1 false)"),
            7 => return self.through_floats(bits, &first),
            _ => {
                let second = self.expression(bits, depth - 1);
                return self.combine(bits, &first, &second);
            }
        };
        self.value(instruction)
    }

    fn through_floats(&mut self, bits: u32, value: &str) -> String {
        let (ty, cast) = (
            self.pick(&["float", "double"]),
            self.pick(&["sitofp", "uitofp"]),
        );
        let number = self.value(format!("{cast} i{bits} {value} to {ty}"));
        let scaled = self.value(format!("fmul {ty} {number}, 0.375"));
        let function = self.pick(&["fabs", "floor", "trunc", "round", "rint"]);
        let whole = self.value(format!("call {ty} @llvm.{function}({ty} {scaled})"));
        self.value(format!("fptosi {ty} {whole} to i{bits}"))
    }
}
