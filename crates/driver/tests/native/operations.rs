//! Every operation on many types, with the same inputs through two back ends.
//!
//! Narrow operands are cut from wider ones, so that the bits above their width are not zero.
//! Operands that would give poison are brought into range first, and every NaN is stored alike.

mod idioms;

use std::fmt::{self, Write};

use fastrand::Rng;
use lindworm_target::Architecture::{self, AArch64, X86_64};

use crate::build::{BackEnd, OURS, Workshop, assert_same_lines, seed};

/// A scalar type, or a vector of one.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    /// Zero for a scalar.
    lanes: u32,
    bits: u32,
    /// Empty for an integer.
    float: &'static str,
}

const fn int(bits: u32) -> Shape {
    Shape {
        lanes: 0,
        bits,
        float: "",
    }
}

const fn float(float: &'static str, bits: u32) -> Shape {
    Shape {
        lanes: 0,
        bits,
        float,
    }
}

const WIDTHS: [u32; 14] = [1, 3, 8, 16, 24, 32, 33, 64, 65, 96, 128, 129, 192, 320];
const VECTORS: [(u32, u32); 12] = [
    (1, 32),
    (4, 1),
    (19, 1),
    (3, 8),
    (16, 8),
    (24, 8),
    (8, 16),
    (5, 24),
    (2, 32),
    (7, 32),
    (4, 64),
    (2, 128),
];
const FLOATS: [Shape; 5] = [
    float("half", 16),
    float("float", 32),
    float("double", 64),
    float("x86_fp80", 80),
    float("fp128", 128),
];

impl Shape {
    const fn times(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    fn with_bits(self, bits: u32) -> Self {
        int(bits).times(self.lanes)
    }

    fn total_bits(self) -> u32 {
        self.bits * self.lanes.max(1)
    }

    fn literal(self, value: impl fmt::Display) -> String {
        match self.lanes {
            0 => value.to_string(),
            _ => format!("splat ({} {value})", self.times(0)),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.float) {
            (0, "") => write!(out, "i{}", self.bits),
            (0, float) => out.write_str(float),
            (lanes, _) => write!(out, "<{lanes} x {}>", self.times(0)),
        }
    }
}

fn load(name: &str, shape: Shape) -> String {
    let wide = shape.with_bits(shape.bits.next_multiple_of(8).next_power_of_two());
    let load = |name: &str, shape: Shape, from: &str| {
        format!("%{name} = load {shape}, ptr %{from}.in, align 1\n")
    };
    match shape.float {
        // Most patterns of 80 bits are not numbers at all, so these come from wider floats.
        "x86_fp80" => {
            load(&format!("{name}.wide"), FLOATS[4], name)
                + &format!("%{name} = fptrunc fp128 %{name}.wide to x86_fp80\n")
        }
        "" if wide != shape => {
            load(&format!("{name}.wide"), wide, name)
                + &format!("%{name} = trunc {wide} %{name}.wide to {shape}\n")
        }
        _ => load(name, shape, name),
    }
}

#[derive(Default)]
struct Suite {
    text: String,
    /// Each function's name, with the bytes of its result and of its three operands.
    names: Vec<(String, [u32; 4])>,
    has_x87: bool,
    /// Whether operands and results go between memory and the operation with nothing in between.
    is_bare: bool,
}

impl Suite {
    /// Adds a function whose `code` computes `%r` from `%a`, `%b` and `%c`.
    fn add(&mut self, operands: Shape, result: Shape, code: &str) {
        let number = self.names.len();
        let [written, read] = [result, operands].map(|shape| shape.total_bits().div_ceil(8));
        // A lane's index or a gather may need more of the last operand.
        let last = match (code.contains("%pointers"), code.contains("%any")) {
            (true, _) => read.max(12 + operands.bits / 8),
            (_, true) => read.max(4),
            _ => read,
        };
        let name = code.lines().last().unwrap().trim().to_owned();
        self.names.push((name, [written, read, read, last]));
        let used = ["a", "b", "c"]
            .into_iter()
            .filter(|name| code.contains(&format!("%{name}")));
        let load = |name| match self.is_bare {
            true => format!("%{name} = load {operands}, ptr %{name}.in, align 1\n"),
            false => load(name, operands),
        };
        let loads: String = used.map(load).collect();
        let settle = match result.float {
            float if float.is_empty() || self.is_bare => format!("%kept = freeze {result} %r"),
            _ => format!(
                "%nan = fcmp uno {result} %r, %r
                 %kept = select {} %nan, {result} zeroinitializer, {result} %r",
                result.with_bits(1)
            ),
        };
        writeln!(
            self.text,
            "define void @f{number}(ptr %out, ptr %a.in, ptr %b.in, ptr %c.in) #0 {{
               {loads}{code}
               {settle}
               store {result} %kept, ptr %out, align 1
               ret void
             }}"
        )
        .unwrap();
    }

    fn call(&mut self, ty: Shape, result: Shape, name: &str, operands: &[&str], rest: &str) {
        let operands: Vec<_> = operands
            .iter()
            .map(|operand| format!("{ty} {operand}"))
            .collect();
        self.add(
            ty,
            result,
            &format!(
                "%r = call {result} @llvm.{name}({}{rest})",
                operands.join(", ")
            ),
        );
    }

    fn integer_arithmetic(&mut self, ty: Shape) {
        let (mask, width) = (ty.with_bits(1), ty.literal(ty.bits));
        let numbers = [1_i64, 8, -3, 0x1234_5678_9abc].map(|n| {
            ty.literal(n << 64_u32.saturating_sub(ty.bits) >> 64_u32.saturating_sub(ty.bits))
        });
        for rhs in numbers.iter().map(String::as_str).chain(["%a", "%b"]) {
            for opcode in ["add", "sub", "mul", "and", "or", "xor"] {
                self.add(ty, ty, &format!("%r = {opcode} {ty} %a, {rhs}"));
            }
        }
        // The operand lives on, so the sum cannot take its register.
        self.add(
            ty,
            ty,
            &format!("%sum = add {ty} %a, {} %r = mul {ty} %sum, %a", numbers[2]),
        );
        for rhs in [numbers[2].as_str(), "zeroinitializer", "%b"] {
            for predicate in [
                "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
            ] {
                self.add(ty, mask, &format!("%r = icmp {predicate} {ty} %a, {rhs}"));
            }
        }
        self.add(
            ty,
            ty,
            &format!("%t = icmp slt {ty} %a, %b\n%r = select {mask} %t, {ty} %c, {ty} %a"),
        );
        if ty.bits == 1 {
            return;
        }
        let amounts = [1, ty.bits / 2, ty.bits - 1].map(|amount| ty.literal(amount));
        for amount in amounts.iter().map(String::as_str).chain(["%n"]) {
            let in_range = if amount == "%n" {
                format!("%n = urem {ty} %b, {width}\n")
            } else {
                String::new()
            };
            for opcode in ["shl", "lshr", "ashr"] {
                self.add(
                    ty,
                    ty,
                    &format!("{in_range}%r = {opcode} {ty} %a, {amount}"),
                );
            }
            for name in ["sshl.sat", "ushl.sat"] {
                self.add(
                    ty,
                    ty,
                    &format!("{in_range}%r = call {ty} @llvm.{name}({ty} %a, {ty} {amount})"),
                );
            }
        }
        if ty.bits == 32 {
            let short = format!(
                "%x = ashr {ty} %a, {} %y = and {ty} %b, {}",
                ty.literal(16),
                ty.literal(32767)
            );
            self.add(ty, ty, &format!("{short} %r = mul {ty} %x, %y"));
        }
        let safe = format!(
            "%next = add {ty} %b, {one}
             %unsafe = icmp ule {ty} %next, {one}
             %d = select {mask} %unsafe, {ty} {one}, {ty} %b\n",
            one = numbers[0]
        );
        for opcode in ["udiv", "urem", "sdiv", "srem"] {
            self.add(ty, ty, &format!("{safe}%r = {opcode} {ty} %a, %d"));
            for divisor in [2, 3, -3, -4, 7, 10, 64, 641, -1000]
                .into_iter()
                .filter(|d: &i32| d.abs().ilog2() + 1 < ty.bits)
            {
                self.add(
                    ty,
                    ty,
                    &format!("%r = {opcode} {ty} %a, {}", ty.literal(divisor)),
                );
            }
        }
    }

    fn integer_intrinsics(&mut self, ty: Shape) {
        for name in [
            "smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat",
        ] {
            self.call(ty, ty, name, &["%a", "%b"], "");
        }
        for name in ["ctlz", "cttz", "abs"] {
            self.call(ty, ty, name, &["%a"], ", i1 false");
        }
        let swaps_bytes = ty.bits.is_multiple_of(16).then_some("bswap");
        for name in ["ctpop", "bitreverse"].into_iter().chain(swaps_bytes) {
            self.call(ty, ty, name, &["%a"], "");
        }
        for name in ["fshl", "fshr"] {
            // llc cannot reduce a variable amount modulo a width above 128.
            let amount = if ty.bits <= 128 {
                "%c".to_owned()
            } else {
                ty.literal(70)
            };
            for operands in [
                ["%a", "%b", &amount],
                ["%a", "%a", &amount],
                ["%a", "%b", &ty.literal(-1)],
            ] {
                self.call(ty, ty, name, &operands, "");
            }
        }
        for name in ["scmp", "ucmp"] {
            self.call(ty, ty.with_bits(8), name, &["%a", "%b"], "");
        }
        for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
            let pair = format!("{{ {ty}, {} }}", ty.with_bits(1));
            for (field, result) in [ty, ty.with_bits(1)].into_iter().enumerate() {
                let call =
                    format!("%both = call {pair} @llvm.{name}.with.overflow({ty} %a, {ty} %b)");
                self.add(
                    ty,
                    result,
                    &format!("{call} %r = extractvalue {pair} %both, {field}"),
                );
            }
        }
        for to in WIDTHS
            .map(|bits| ty.with_bits(bits))
            .into_iter()
            .filter(|to| to.total_bits() <= 1024)
        {
            let casts: &[_] = if to.bits < ty.bits {
                &["trunc"]
            } else {
                &["zext", "sext"]
            };
            for cast in casts.iter().filter(|_| to != ty) {
                self.add(ty, to, &format!("%r = {cast} {ty} %a to {to}"));
            }
        }
    }

    fn lanes(&mut self, ty: Shape) {
        let (lane, lanes, whole) = (ty.times(0), ty.lanes, int(ty.total_bits()));
        let index = format!("%any = load i32, ptr %c.in\n%index = urem i32 %any, {lanes}\n");
        for index_name in ["%index".to_owned(), (lanes - 1).to_string()] {
            self.add(
                ty,
                lane,
                &format!("{index}%r = extractelement {ty} %a, i32 {index_name}"),
            );
            let new = format!("%new = extractelement {ty} %b, i32 0\n");
            self.add(
                ty,
                ty,
                &format!("{index}{new}%r = insertelement {ty} %a, {lane} %new, i32 {index_name}"),
            );
        }
        for count in [1, 4, lanes, lanes + 3] {
            let mask: Vec<_> = (0..count)
                .map(|at| format!("i32 {}", (7 * at + 3) % (2 * lanes)))
                .collect();
            let mask = format!("<{count} x i32> <{}>", mask.join(", "));
            self.add(
                ty,
                ty.times(count),
                &format!("%r = shufflevector {ty} %a, {ty} %b, {mask}"),
            );
        }
        let mut dice = Rng::with_seed(seed() + u64::from(ty.total_bits()));
        for round in 0..12 {
            let (sources, run) = (lanes << (round % 2), 1 << (round / 2 % 3));
            let starts: Vec<_> = (0..lanes)
                .map(|_| dice.u32(..sources) / run * run)
                .collect();
            let index =
                |at: u32| format!("i32 {}", (starts[(at / run) as usize] + at % run) % sources);
            let mask: Vec<_> = (0..lanes).map(index).collect();
            self.add(
                ty,
                ty,
                &format!(
                    "%r = shufflevector {ty} %a, {ty} %b, <{lanes} x i32> <{}>",
                    mask.join(", ")
                ),
            );
        }
        let one = format!(
            "%x = extractelement {ty} %a, i32 0 %one = insertelement {ty} poison, {lane} %x, i32 0"
        );
        self.add(
            ty,
            ty,
            &format!(
                "{one} %r = shufflevector {ty} %one, {ty} poison, <{lanes} x i32> zeroinitializer"
            ),
        );
        if ty.float.is_empty() {
            let (bits, tests) = (
                ty.with_bits(1),
                format!("%p = icmp slt {ty} %a, %b %q = icmp ult {ty} %b, %c"),
            );
            self.add(
                ty,
                int(lanes),
                &format!("{tests} %both = xor {bits} %p, %q %r = bitcast {bits} %both to i{lanes}"),
            );
            self.add(
                ty,
                int(1),
                &format!("{tests} %r = call i1 @llvm.vector.reduce.or({bits} %p)"),
            );
            for to in [8, 32].map(|width| ty.with_bits(width)) {
                self.add(ty, to, &format!("{tests} %both = select {bits} %p, {bits} %q, {bits} zeroinitializer %r = zext {bits} %both to {to}"));
            }
        }
        self.add(ty, whole, &format!("%r = bitcast {ty} %a to {whole}"));
        self.add(whole, ty, &format!("%r = bitcast {whole} %a to {ty}"));
        for name in [
            "add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin",
        ]
        .iter()
        .filter(|_| ty.float.is_empty())
        {
            self.call(ty, lane, &format!("vector.reduce.{name}"), &["%a"], "");
        }
        if ty.bits.is_power_of_two() && ty.bits >= 8 {
            let mask = format!("{} %enabled", ty.with_bits(1));
            let enable = format!(
                "%enabled = {} {ty} %a, %b\n",
                if ty.float.is_empty() {
                    "icmp slt"
                } else {
                    "fcmp olt"
                }
            );
            let spread: Vec<_> = (0..lanes)
                .map(|at| format!("i64 {}", 5 * at % 13))
                .collect();
            let spread = format!(
                "%pointers = getelementptr i8, ptr %c.in, <{lanes} x i64> <{}>\n",
                spread.join(", ")
            );
            self.add(ty, ty, &format!("{enable}{spread}%r = call {ty} @llvm.masked.gather(<{lanes} x ptr> align 1 %pointers, {mask}, {ty} %a)"));
            for name in ["load", "expandload"] {
                self.add(ty, ty, &format!("{enable}%r = call {ty} @llvm.masked.{name}(ptr align 1 %c.in, {mask}, {ty} %a)"));
            }
            for name in ["store", "compressstore"] {
                let store =
                    format!("call void @llvm.masked.{name}({ty} %c, ptr align 1 %out, {mask})");
                self.add(
                    ty,
                    ty,
                    &format!("{enable}{store} %r = load {ty}, ptr %out, align 1"),
                );
            }
        }
    }

    fn floats(&mut self, ty: Shape) {
        let mask = ty.with_bits(1);
        for opcode in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
            self.add(ty, ty, &format!("%r = {opcode} {ty} %a, %b"));
        }
        self.add(ty, ty, &format!("%r = fneg {ty} %a"));
        for predicate in lindworm_ir::FloatPredicate::ALL
            .iter()
            .map(|predicate| predicate.keyword())
        {
            self.add(ty, mask, &format!("%r = fcmp {predicate} {ty} %a, %b"));
            self.add(
                ty,
                ty,
                &format!(
                    "%t = fcmp {predicate} {ty} %a, %b %r = select {mask} %t, {ty} %c, {ty} %a"
                ),
            );
        }
        for name in [
            "fabs",
            "sqrt",
            "floor",
            "ceil",
            "trunc",
            "round",
            "roundeven",
            "rint",
        ] {
            self.call(ty, ty, name, &["%a"], "");
        }
        let orders = ["minimum", "maximum", "minimumnum", "maximumnum"]
            .into_iter()
            .filter(|_| ty.bits <= 64);
        for name in orders.chain(["copysign"]) {
            self.call(ty, ty, name, &["%a", "%b"], "");
        }
        if matches!(ty.bits, 32 | 64) {
            self.call(ty, ty, "fma", &["%a", "%b", "%c"], "");
        }
        for class in (0..10).map(|bit| 1 << bit).chain([3, 504, 516]) {
            self.call(ty, mask, "is.fpclass", &["%a"], &format!(", i32 {class}"));
        }
        for to in FLOATS
            .map(|to| to.times(ty.lanes))
            .into_iter()
            .filter(|to| to.lanes == 0 || to.bits <= 64)
        {
            if to != ty && (self.has_x87 || to != FLOATS[3]) {
                let cast = if to.bits < ty.bits {
                    "fptrunc"
                } else {
                    "fpext"
                };
                self.add(ty, to, &format!("%r = {cast} {ty} %a to {to}"));
            }
        }
        for integer in [1, 8, 24, 32, 33, 64, 65, 128].map(|bits| ty.with_bits(bits)) {
            for sign in ["s", "u"] {
                self.add(
                    integer,
                    ty,
                    &format!("%r = {sign}itofp {integer} %a to {ty}"),
                );
                self.call(ty, integer, &format!("fpto{sign}i.sat"), &["%a"], "");
                if self.is_bare {
                    self.add(
                        ty,
                        integer,
                        &format!("%r = fpto{sign}i {ty} %a to {integer}"),
                    );
                }
            }
        }
    }

    fn atomics(&mut self, ty: Shape) {
        let operations = lindworm_ir::RmwOperation::ALL
            .iter()
            .map(|operation| operation.keyword());
        let finish = format!("%new = load atomic {ty}, ptr %out acquire, align 16");
        let start = format!("store atomic {ty} %a, ptr %out seq_cst, align 16\n");
        for operation in operations.filter(|name| !name.starts_with('f')) {
            let update =
                format!("%old = atomicrmw {operation} ptr %out, {ty} %b seq_cst, align 16");
            self.add(
                ty,
                ty,
                &format!("{start}{update} {finish} %r = sub {ty} %new, %old"),
            );
        }
        let swap = format!("%both = cmpxchg ptr %out, {ty} %b, {ty} %c seq_cst seq_cst, align 16");
        let take = |field| format!("%field{field} = extractvalue {{ {ty}, i1 }} %both, {field}");
        self.add(
            ty,
            ty,
            &format!(
                "{start}{swap} {} {} {finish} %r = select i1 %field1, {ty} %new, {ty} %field0",
                take(0),
                take(1)
            ),
        );
    }

    fn module(mut self, widths: &[u32], vectors: &[(u32, u32)], floats: &[Shape]) -> String {
        self.has_x87 = floats.contains(&FLOATS[3]);
        let vectors = vectors.iter().map(|&(lanes, bits)| int(bits).times(lanes));
        for ty in widths.iter().map(|&bits| int(bits)).chain(vectors) {
            self.integer_arithmetic(ty);
            self.integer_intrinsics(ty);
            match (ty.lanes, ty.bits) {
                (0, 8 | 16 | 32 | 64 | 128) if !self.is_bare => self.atomics(ty),
                (0, _) => {}
                _ => self.lanes(ty),
            }
        }
        for &ty in floats {
            self.floats(ty);
            if ty.lanes > 0 {
                self.lanes(ty);
            }
        }
        self.with_table()
    }

    fn with_table(mut self) -> String {
        const ROW: &str = "{ ptr, ptr, [4 x i32] }";
        let mut table = String::new();
        for (number, (name, sizes)) in self.names.iter().enumerate() {
            let (length, sizes) = (
                name.len() + 1,
                sizes.map(|size| format!("i32 {size}")).join(", "),
            );
            writeln!(
                self.text,
                "@name{number} = private constant [{length} x i8] c\"{name}\\00\""
            )
            .unwrap();
            write!(
                table,
                "{ROW} {{ ptr @name{number}, ptr @f{number}, [4 x i32] [{sizes}] }}, "
            )
            .unwrap();
        }
        let ty = format!("[{} x {ROW}]", self.names.len() + 1);
        self.text + &format!("@operations = constant {ty} [{table}{ROW} zeroinitializer]\n")
    }
}

fn module(widths: &[u32], vectors: &[(u32, u32)], floats: &[Shape]) -> String {
    Suite::default().module(widths, vectors, floats)
}

/// Vector and wide operations whose loads and stores are all there for a back end to fold.
pub fn bare_module() -> String {
    let vectors = [
        (3, 8),
        (16, 8),
        (4, 16),
        (16, 16),
        (3, 32),
        (4, 32),
        (8, 32),
        (2, 64),
    ];
    let [single, double] = [FLOATS[1], FLOATS[2]];
    let floats = [
        single,
        double,
        single.times(2),
        single.times(4),
        single.times(8),
        double.times(2),
        double.times(4),
    ];
    let suite = Suite {
        is_bare: true,
        ..Suite::default()
    };
    suite.module(&[8, 24, 96, 128], &vectors, &floats)
}

fn check(text: &str, features: &str, judge: BackEnd, others: &[BackEnd]) {
    check_on(X86_64, text, &format!("+cx16{features}"), judge, others);
}

fn check_on(target: Architecture, text: &str, features: &str, judge: BackEnd, others: &[BackEnd]) {
    let text = &format!("{text}attributes #0 = {{ \"target-features\"=\"{features}\" }}");
    let mut workshop = Workshop::new(target);
    let host = workshop.file("c", include_str!("operations.c"));
    let mut printed = |back_end| {
        let object = workshop.compile(text, back_end);
        workshop.run(&[&object, &host], &["-O1"])
    };
    let expected = printed(judge);
    for &back_end in others {
        assert_same_lines(&printed(back_end), &expected, back_end);
    }
}

#[test]
fn the_tiers_agree() {
    let text = module(&[1, 8, 24, 32, 64, 128, 129], &[(16, 8), (3, 32)], &FLOATS);
    check(&text, "", BackEnd::SpillAll, &OURS[..OURS.len() - 1]);
}

#[test]
#[ignore = "needs llc-22"]
fn integers_agree_with_llc() {
    check(&module(&WIDTHS, &[], &[]), "", BackEnd::Llc, &OURS);
}

#[test]
#[ignore = "needs llc-22"]
fn integer_vectors_agree_with_llc() {
    check(
        &module(&[], &VECTORS, &[]),
        "",
        BackEnd::Llc,
        &OURS[..OURS.len() - 1],
    );
}

#[test]
#[ignore = "needs llc-22"]
fn floats_agree_with_llc() {
    let vectors = [
        FLOATS[0].times(4),
        FLOATS[1].times(2),
        FLOATS[1].times(7),
        FLOATS[2].times(4),
    ];
    check(
        &module(&[], &[], &[&FLOATS[..], &vectors].concat()),
        "",
        BackEnd::Llc,
        &OURS,
    );
}

/// `-O0` goes lane by lane, and `-O2` uses every instruction that the features allow.
fn check_against_lanes(features: &str) {
    let vectors = [
        (8, 8),
        (32, 8),
        (16, 16),
        (3, 32),
        (8, 32),
        (2, 64),
        (4, 64),
        (12, 32),
    ];
    let floats = [FLOATS[1], FLOATS[2], FLOATS[1].times(8), FLOATS[2].times(4)];
    check(
        &module(&[16, 32, 64], &vectors, &floats),
        features,
        BackEnd::Fast,
        &[BackEnd::Optimizing],
    );
}

#[test]
fn sse2_agrees_with_going_lane_by_lane() {
    check_against_lanes("");
}

#[test]
#[ignore = "needs a processor with SSE4.2"]
fn sse4_agrees_with_going_lane_by_lane() {
    check_against_lanes(",+sse4.2,+popcnt");
}

#[test]
#[ignore = "needs a processor with AVX2, FMA and BMI2"]
fn avx2_agrees_with_going_lane_by_lane() {
    check_against_lanes(",+avx2,+fma,+bmi,+bmi2,+lzcnt");
}

#[test]
#[ignore = "needs llc-22, qemu-user and g++-aarch64-linux-gnu"]
fn scalars_agree_with_llc_on_aarch64() {
    let floats = [FLOATS[0], FLOATS[1], FLOATS[2], FLOATS[4]];
    let text = module(&[1, 3, 8, 16, 24, 32, 33, 64, 128, 129], &[], &floats);
    check_on(AArch64, &text, "+neon", BackEnd::Llc, &OURS);
}

#[test]
#[ignore = "needs llc-22, qemu-user and g++-aarch64-linux-gnu"]
fn neon_agrees_with_llc() {
    let vectors = [(4, 1), (8, 8), (16, 8), (16, 16), (3, 32), (4, 32), (2, 64)];
    let floats = [FLOATS[1].times(4), FLOATS[2].times(2), FLOATS[2].times(4)];
    let text = module(&[], &vectors, &floats);
    check_on(
        AArch64,
        &text,
        "+neon",
        BackEnd::Llc,
        &OURS[..OURS.len() - 1],
    );
}
