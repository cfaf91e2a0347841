//! The records of instructions.

use lindworm_ir::{Access, Inst, Opcode, Ordering, Tail, Type, Value};

use super::alignment;
use super::function::BodyWriter;
use crate::codes::{
    FIRST_INT_PREDICATE, alloca, call, encode_flags, encode_signed, inst, opcode_number,
};
use crate::stream::{Abbreviation, Encoding, Encoding::*};

const NUMBER: Encoding = Chunked(6);

pub const ABBREVIATIONS: &[Abbreviation] = &[
    (inst::LOAD, &[NUMBER, NUMBER, Chunked(4), Fixed(1)]),
    (inst::STORE, &[NUMBER, NUMBER, Chunked(4), Fixed(1)]),
    (inst::GEP, &[Fixed(3), NUMBER, Array, NUMBER]),
    (inst::ALLOCA, &[NUMBER, NUMBER, Chunked(8), Fixed(7)]),
    (inst::BINARY, &[NUMBER, NUMBER, Fixed(4)]),
    (inst::BINARY, &[NUMBER, NUMBER, Fixed(4), Fixed(8)]),
    (inst::CAST, &[NUMBER, NUMBER, Fixed(4)]),
    (inst::COMPARE, &[NUMBER, NUMBER, Fixed(6)]),
    (
        inst::CALL,
        &[NUMBER, Literal(call::EXPLICIT_TYPE), Array, NUMBER],
    ),
    (inst::CALL, &[NUMBER, Fixed(18), Array, NUMBER]),
    (inst::PHI, &[Array, NUMBER]),
    (inst::BR, &[NUMBER]),
    (inst::BR, &[NUMBER, NUMBER, NUMBER]),
    (inst::RET, &[]),
    (inst::RET, &[NUMBER]),
    (inst::UNREACHABLE, &[]),
    (inst::EXTRACT_VALUE, &[NUMBER, NUMBER]),
    (inst::BLOCK_COUNT, &[NUMBER]),
    (
        inst::LOCATION,
        &[
            NUMBER,
            NUMBER,
            NUMBER,
            NUMBER,
            Fixed(1),
            Literal(0),
            Literal(0),
        ],
    ),
    (inst::SAME_LOCATION, &[]),
    (
        inst::DEBUG_SIMPLE_VALUE,
        &[Chunked(8), Chunked(8), Chunked(8), NUMBER],
    ),
];

/// Each method appends to the record.
impl BodyWriter<'_, '_> {
    fn plain(&mut self, number: impl Into<u64>) -> &mut Self {
        self.numbers.push(number.into());
        self
    }

    fn ty(&mut self, ty: Type) -> &mut Self {
        let number = self.numbering.ty(ty);
        self.plain(number)
    }

    fn type_of(&mut self, value: Value) -> &mut Self {
        self.ty(self.body.type_of(self.numbering.module, value))
    }

    /// Blocks, or values by their numbers.
    fn absolute(&mut self, values: &[Value]) -> &mut Self {
        for &value in values {
            let number = self.number(value);
            self.plain(number);
        }
        self
    }

    fn value(&mut self, value: Value) -> &mut Self {
        let distance = self.distance(value);
        self.plain(distance)
    }

    /// Values, each followed by its type if it lies ahead.
    fn typed(&mut self, values: &[Value]) -> &mut Self {
        for &value in values {
            if self.value(value).number(value) >= self.next_value {
                self.type_of(value);
            }
        }
        self
    }

    fn indices(&mut self, indices: &[Value]) -> &mut Self {
        for &index in indices {
            self.plain(self.numbering.module.as_unsigned(index).expect("a literal") as u64);
        }
        self
    }

    fn flags(&mut self, inst: Inst) -> &mut Self {
        let bits = encode_flags(self.body.opcode(inst), self.body.flags(inst));
        self.numbers.extend((bits != 0).then_some(bits));
        self
    }

    fn align(&mut self, access: Access) -> &mut Self {
        self.plain(alignment(Some(access.align)))
    }

    fn ordering(&mut self, access: Access) -> &mut Self {
        let scope = self.numbering.sync_scopes.add(access.scope);
        self.plain(access.ordering as u64).plain(scope)
    }

    /// Writes the record.
    fn end(&mut self, code: u32) {
        self.out.record(code, &self.numbers);
        self.numbers.clear();
    }

    pub fn write_instruction(&mut self, inst: Inst) {
        use Opcode::*;
        let (body, opcode, ty) = (self.body, self.body.opcode(inst), self.body.ty(inst));
        let all = body.operands(inst);
        match (opcode, all) {
            (Load | Store | Fence | CmpXchg | AtomicRmw, _) => self.write_access(inst),
            (Call | Invoke | CallBr, _) => self.write_call(inst),
            (Alloca, _) => self.write_alloca(inst),
            (GetElementPtr, _) => {
                self.plain(encode_flags(opcode, body.flags(inst)));
                self.ty(body.source_type(inst)).typed(all).end(inst::GEP);
            }
            (_, &[left, right]) if opcode.is_binary() => {
                self.typed(&[left])
                    .value(right)
                    .plain(opcode_number(opcode));
                self.flags(inst).end(inst::BINARY);
            }
            (_, [_]) if opcode.is_cast() => {
                self.typed(all)
                    .ty(ty)
                    .plain(opcode_number(opcode))
                    .flags(inst)
                    .end(inst::CAST);
            }
            (ICmp | FCmp, &[left, right]) => {
                let predicate = match opcode {
                    ICmp => FIRST_INT_PREDICATE + body.int_predicate(inst) as u64,
                    _ => body.float_predicate(inst) as u64,
                };
                self.typed(&[left])
                    .value(right)
                    .plain(predicate)
                    .flags(inst)
                    .end(inst::COMPARE);
            }
            (FNeg, _) => self.typed(all).plain(0_u64).flags(inst).end(inst::UNARY),
            (Freeze, _) => self.typed(all).end(inst::FREEZE),
            (Select, &[condition, chosen, other]) => {
                self.typed(&[chosen]).value(other).typed(&[condition]);
                self.flags(inst).end(inst::SELECT);
            }
            (Phi, _) => {
                self.ty(ty);
                for (value, block) in body.incoming(inst) {
                    let distance = self.next_value as i64 - self.number(value) as i64;
                    self.plain(encode_signed(distance))
                        .absolute(&[block.into()]);
                }
                self.flags(inst).end(inst::PHI);
            }
            (VaArg, &[list]) => self.type_of(list).value(list).ty(ty).end(inst::VA_ARG),
            (ExtractElement, _) => self.typed(all).end(inst::EXTRACT_ELEMENT),
            (InsertElement | ShuffleVector, &[vector, second, third]) => {
                self.typed(&[vector]).value(second).typed(&[third]);
                self.end(if opcode == ShuffleVector {
                    inst::SHUFFLE
                } else {
                    inst::INSERT_ELEMENT
                });
            }
            (ExtractValue, _) => self
                .typed(&all[..1])
                .indices(&all[1..])
                .end(inst::EXTRACT_VALUE),
            (InsertValue, _) => self
                .typed(&all[..2])
                .indices(&all[2..])
                .end(inst::INSERT_VALUE),
            _ => self.write_control(inst),
        }
    }

    /// Writes a terminator or a pad.
    fn write_control(&mut self, inst: Inst) {
        use Opcode::*;
        let (body, all) = (self.body, self.body.operands(inst));
        match (body.opcode(inst), all) {
            (Ret, _) => self.typed(all).end(inst::RET),
            (Br, _) => self.absolute(all).end(inst::BR),
            (Unreachable, _) => self.end(inst::UNREACHABLE),
            (Resume, _) => self.typed(all).end(inst::RESUME),
            (LandingPad, _) => {
                self.ty(body.ty(inst))
                    .plain(body.mark(inst))
                    .plain(all.len() as u64);
                for &clause in all {
                    let is_filter = body.type_of(self.numbering.module, clause).is_array();
                    self.plain(is_filter).typed(&[clause]);
                }
                self.end(inst::LANDING_PAD);
            }
            (opcode, &[first, ref rest @ ..]) => match opcode {
                CondBr => self.absolute(rest).value(first).end(inst::BR),
                Switch => self
                    .type_of(first)
                    .value(first)
                    .absolute(rest)
                    .end(inst::SWITCH),
                IndirectBr => self
                    .type_of(first)
                    .value(first)
                    .absolute(rest)
                    .end(inst::INDIRECT_BR),
                CatchRet => self.value(first).absolute(rest).end(inst::CATCH_RET),
                CleanupRet => self.value(first).absolute(rest).end(inst::CLEANUP_RET),
                CatchSwitch => {
                    let handler_count = rest.len() as u64 - u64::from(body.mark(inst));
                    self.value(first)
                        .plain(handler_count)
                        .absolute(rest)
                        .end(inst::CATCH_SWITCH);
                }
                CatchPad | CleanupPad => {
                    self.value(first).plain(rest.len() as u64).typed(rest);
                    self.end(if opcode == CatchPad {
                        inst::CATCH_PAD
                    } else {
                        inst::CLEANUP_PAD
                    });
                }
                _ => unreachable!("the body is verified"),
            },
            _ => unreachable!("the body is verified"),
        }
    }

    fn write_alloca(&mut self, inst: Inst) {
        let (allocation, count) = (self.body.allocation(inst), self.body.operand(inst, 0));
        let align = alignment(Some(allocation.align));
        let mut marks = align & 31 | align >> 5 << 8 | alloca::EXPLICIT_TYPE;
        marks |= u64::from(allocation.in_alloca) * alloca::IN_ALLOCA;
        marks |= u64::from(allocation.swift_error) * alloca::SWIFT_ERROR;
        self.ty(allocation.ty)
            .type_of(count)
            .absolute(&[count])
            .plain(marks);
        let usual = self
            .numbering
            .module
            .types
            .data_layout()
            .alloca_address_space();
        let space = self.body.ty(inst).address_space().filter(|&it| it != usual);
        self.numbers.extend(space.map(u64::from));
        self.end(inst::ALLOCA);
    }

    fn write_access(&mut self, inst: Inst) {
        let (access, all) = (self.body.access(inst), self.body.operands(inst));
        let [plain_code, atomic_code] = match self.body.opcode(inst) {
            Opcode::Load => {
                let ty = self.body.ty(inst);
                self.typed(all).ty(ty);
                [inst::LOAD, inst::ATOMIC_LOAD]
            }
            Opcode::Store => {
                self.typed(&[all[1], all[0]]);
                [inst::STORE, inst::ATOMIC_STORE]
            }
            Opcode::CmpXchg => {
                self.typed(&all[..2])
                    .value(all[2])
                    .plain(access.volatile)
                    .ordering(access);
                self.plain(access.failure_ordering as u64)
                    .plain(access.weak);
                return self.align(access).end(inst::CMPXCHG);
            }
            Opcode::AtomicRmw => {
                self.typed(all)
                    .plain(access.operation as u64)
                    .plain(access.volatile);
                return self.ordering(access).align(access).end(inst::ATOMIC_RMW);
            }
            _ => return self.ordering(access).end(inst::FENCE),
        };
        self.align(access).plain(access.volatile);
        match access.ordering {
            Ordering::NotAtomic => self.end(plain_code),
            _ => self.ordering(access).end(atomic_code),
        }
    }

    fn write_bundles(&mut self, inst: Inst) {
        let (body, module) = (self.body, self.numbering.module);
        for (tag, operands) in body.call_parts(inst).each_bundle() {
            let tag = self.numbering.bundle_tags.add(tag);
            self.plain(tag);
            for &operand in operands {
                match body.type_of(module, operand) {
                    Type::METADATA => self.plain(call::METADATA_OPERAND).value(operand),
                    _ => self.typed(&[operand]),
                };
            }
            self.end(inst::BUNDLE);
        }
    }

    fn write_call(&mut self, inst: Inst) {
        self.write_bundles(inst);
        let (body, types) = (self.body, &self.numbering.module.types);
        let (site, parts) = (body.call(inst), body.call_parts(inst));
        let attributes = self.numbering.attribute_lists.add(site.attributes);
        let convention = u64::from(site.convention.0);
        let marks = convention << 1 | call::EXPLICIT_TYPE;
        self.plain(attributes);
        let code = match body.opcode(inst) {
            Opcode::Invoke => {
                self.plain(convention | call::INVOKE_EXPLICIT_TYPE)
                    .absolute(parts.destinations);
                inst::INVOKE
            }
            Opcode::CallBr => {
                let (default, others) = parts.destinations.split_at(1);
                self.plain(marks)
                    .absolute(default)
                    .plain(others.len() as u64)
                    .absolute(others);
                inst::CALL_BR
            }
            _ => {
                let tail = site.tail.map_or(0, |tail| match tail {
                    Tail::May => call::TAIL,
                    Tail::Must => call::TAIL | call::MUST_TAIL,
                    Tail::Never => call::NO_TAIL,
                });
                let has_flags = encode_flags(Opcode::Call, body.flags(inst)) != 0;
                self.plain(marks | tail | if has_flags { call::FAST_MATH } else { 0 })
                    .flags(inst);
                inst::CALL
            }
        };
        let fixed_count = types.signature(site.function_type).parameters.len();
        let (fixed, variadic) = parts.arguments.split_at(fixed_count);
        self.ty(site.function_type).typed(&[parts.callee]);
        for &argument in fixed {
            self.value(argument);
        }
        self.typed(variadic).end(code);
    }
}
