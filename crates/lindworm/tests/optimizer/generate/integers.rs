//! Expressions and conditions.

use super::{VARIABLES, WIDTHS, Writer};

impl Writer<'_> {
    pub fn literal(&mut self, bits: u32) -> String {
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

    pub fn expression(&mut self, bits: u32, depth: u32) -> String {
        let ty = format!("i{bits}");
        let instruction = match self.random.u8(if depth == 0 { 0..5 } else { 0..19 }) {
            16 => return self.through_floats(bits, depth - 1),
            17 => return self.through_vectors(bits, depth - 1),
            18 => {
                let value = self.typed_load();
                return self.resize(value, 32, bits);
            }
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

    pub fn arithmetic(&mut self, bits: u32, depth: u32) -> String {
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

    pub fn condition(&mut self, depth: u32) -> String {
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

    pub fn short_circuit(&mut self, depth: u32) -> String {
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
}
