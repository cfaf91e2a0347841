//! Floating point, and vectors of which some lanes are poison.

use super::Writer;

/// A vector, and the lanes of it that are not poison.
struct Vector {
    name: String,
    defined: Vec<bool>,
}

impl Writer<'_> {
    fn float(&mut self, ty: &str, depth: u32) -> String {
        let instruction = match self.random.u8(if depth == 0 { 0..3 } else { 0..9 }) {
            0 => {
                return self
                    .pick(&["0.0", "-0.0", "1.0", "0.5", "-2.0", "3.0"])
                    .into();
            }
            1 | 2 => {
                let (bits, cast) = (self.pick(&[8, 32, 64]), self.pick(&["sitofp", "uitofp"]));
                format!("{cast} i{bits} {} to {ty}", self.expression(bits, 0))
            }
            3 => format!("fneg {ty} {}", self.float(ty, depth - 1)),
            4 if ty == "float" => format!(
                "fptrunc double {} to float",
                self.float("double", depth - 1)
            ),
            4 => format!("fpext float {} to double", self.float("float", depth - 1)),
            5 => {
                let name = self.pick(&["fabs", "sqrt", "floor", "trunc"]);
                format!("call {ty} @llvm.{name}({ty} {})", self.float(ty, depth - 1))
            }
            _ => {
                let [lhs, rhs] = [(); 2].map(|()| self.float(ty, depth - 1));
                format!(
                    "{} {ty} {lhs}, {rhs}",
                    self.pick(&["fadd", "fsub", "fmul", "fdiv"])
                )
            }
        };
        self.value(instruction)
    }

    /// An integer that comes from floats. The bits of a NaN never count.
    pub fn through_floats(&mut self, bits: u32, depth: u32) -> String {
        let (ty, size) = self.pick(&[("float", 32), ("double", 64)]);
        let number = self.float(ty, depth + 1);
        let (test, result) = match self.random.u8(..3) {
            0 => {
                let predicate = self.pick(lindworm_ir::FloatPredicate::ALL).keyword();
                let other = self.float(ty, depth);
                (
                    format!("fcmp {predicate} {ty} {number}, {other}"),
                    "1".into(),
                )
            }
            1 => {
                let image = self.value(format!("bitcast {ty} {number} to i{size}"));
                (
                    format!("fcmp ord {ty} {number}, 0.0"),
                    self.resize(image, size, bits),
                )
            }
            _ => {
                let magnitude = self.value(format!("call {ty} @llvm.fabs({ty} {number})"));
                let whole = self.value(format!("fptosi {ty} {number} to i{bits}"));
                (format!("fcmp olt {ty} {magnitude}, 127.0"), whole)
            }
        };
        let test = self.value(test);
        self.value(format!("select i1 {test}, i{bits} {result}, i{bits} 0"))
    }

    fn vector(&mut self, (lanes, bits): (usize, u32), depth: u32) -> Vector {
        let ty = format!("<{lanes} x i{bits}>");
        let (instruction, defined) = match self.random.u8(if depth == 0 { 0..3 } else { 0..9 }) {
            0 => {
                return Vector {
                    name: "poison".into(),
                    defined: vec![false; lanes],
                };
            }
            1 | 2 => {
                let address = self.address(lanes as u32 * bits / 8);
                (
                    format!("load {ty}, ptr {address}, align 1"),
                    vec![true; lanes],
                )
            }
            3 | 4 => {
                let (mut rest, lane) = (
                    self.vector((lanes, bits), depth - 1),
                    self.random.usize(..lanes),
                );
                rest.defined[lane] = true;
                let scalar = self.expression(bits, 0);
                (
                    format!(
                        "insertelement {ty} {}, i{bits} {scalar}, i32 {lane}",
                        rest.name
                    ),
                    rest.defined,
                )
            }
            5 => self.shuffle((lanes, bits), depth - 1),
            6 if bits == 32 => {
                let source = self.vector((lanes, bits), depth - 1);
                let small = self.value(format!("ashr {ty} {}, splat (i32 9)", source.name));
                let floats = self.value(format!("sitofp {ty} {small} to <{lanes} x float>"));
                (
                    format!("fptosi <{lanes} x float> {floats} to {ty}"),
                    source.defined,
                )
            }
            _ => {
                let [lhs, rhs] = [(); 2].map(|()| self.vector((lanes, bits), depth - 1));
                let both = lhs.defined.iter().zip(&rhs.defined).map(|(a, b)| a & b);
                let operands = format!("{ty} {}, {}", lhs.name, rhs.name);
                let instruction =
                    match self.pick(&["add", "sub", "mul", "and", "or", "xor", "icmp"]) {
                        "icmp" => {
                            let tests = self.value(format!("icmp slt {operands}"));
                            format!(
                                "select <{lanes} x i1> {tests}, {ty} {}, {ty} {}",
                                rhs.name, lhs.name
                            )
                        }
                        name => format!("{name} {operands}"),
                    };
                (instruction, both.collect())
            }
        };
        Vector {
            name: self.value(instruction),
            defined,
        }
    }

    fn shuffle(&mut self, (lanes, bits): (usize, u32), depth: u32) -> (String, Vec<bool>) {
        let [first, second] = [(); 2].map(|()| self.vector((lanes, bits), depth));
        let sources = [first.defined, second.defined].concat();
        let mask: Vec<usize> = (0..lanes)
            .map(|_| self.random.usize(..=2 * lanes))
            .collect();
        let spell = |&lane: &usize| match lane < 2 * lanes {
            true => format!("i32 {lane}"),
            false => "i32 poison".into(),
        };
        let (ty, spelled) = (
            format!("<{lanes} x i{bits}>"),
            Vec::from_iter(mask.iter().map(spell)).join(", "),
        );
        (
            format!(
                "shufflevector {ty} {}, {ty} {}, <{lanes} x i32> <{spelled}>",
                first.name, second.name
            ),
            mask.iter()
                .map(|&lane| sources.get(lane) == Some(&true))
                .collect(),
        )
    }

    /// A lane that is not poison, of a vector that may have passed through a slot.
    pub fn through_vectors(&mut self, bits: u32, depth: u32) -> String {
        let lanes = self.pick(&[8, 16, 16, 32]) * 8 / bits as usize;
        let (ty, mut vector) = (
            format!("<{lanes} x i{bits}>"),
            self.vector((lanes, bits), depth + 1),
        );
        if self.random.bool() {
            self.spoil_in_slot(&mut vector, bits);
        }
        let defined = (0..lanes).filter(|&lane| vector.defined[lane]);
        let Some(lane) = self.random.choice(Vec::from_iter(defined)) else {
            return self.literal(bits);
        };
        let chosen = self.value(format!("extractelement {ty} {}, i32 {lane}", vector.name));
        // A lane at a poison index is poison, and no access of memory.
        let wild = self.value(format!(
            "insertelement {ty} {}, i{bits} {chosen}, i64 poison",
            vector.name
        ));
        let wild = self.value(format!("extractelement {ty} {wild}, i64 poison"));
        self.value(format!("select i1 true, i{bits} {chosen}, i{bits} {wild}"))
    }

    /// Stores a vector, overwrites some bytes with poison, and loads it again.
    fn spoil_in_slot(&mut self, vector: &mut Vector, bits: u32) {
        let (lanes, size) = (vector.defined.len(), self.pick(&[1, 2, 4]));
        let (ty, offset) = (
            format!("<{lanes} x i{bits}>"),
            self.random.u32(..lanes as u32 * bits / 8 / size) * size,
        );
        let (slot, part) = (self.slot(&ty), format!("i{}", 8 * size));
        self.line(format!("store {ty} {}, ptr {slot}, align 16", vector.name));
        let amount = self.expression(8 * size, 0);
        let spoiled = self.value(format!("shl {part} 1, {amount}"));
        let address = self.value(format!(
            "getelementptr inbounds i8, ptr {slot}, i32 {offset}"
        ));
        self.line(format!("store {part} {spoiled}, ptr {address}, align 1"));
        for byte in offset..offset + size {
            vector.defined[(8 * byte / bits) as usize] = false;
        }
        vector.name = self.value(format!("load {ty}, ptr {slot}, align 16"));
    }
}
