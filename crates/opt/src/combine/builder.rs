//! How rules make instructions: before the one at hand, and only if nothing simpler will do.

use std::ops::Deref;

use lindworm_analysis::Flow;
use lindworm_ir::edit::{Cursor, Editor};
use lindworm_ir::fold::fold_intrinsic;
use lindworm_ir::{Flags, Inst, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};

use super::{Reach, TARGETS, TargetRules, simplify};
use crate::support::pattern::{NONE, Patterns};

/// What a rule works with. It reads as the editor.
pub struct Combiner<'a, 'm> {
    pub editor: &'a mut Editor<'m>,
    /// Edges may have gone since, so it can only understate dominance.
    pub flow: &'a Flow,
    /// The instruction at hand.
    pub inst: Inst,
    pub reach: Reach,
    /// How many more visits are allowed.
    pub budget: usize,
}

impl<'m> Deref for Combiner<'_, 'm> {
    type Target = Editor<'m>;

    #[inline]
    fn deref(&self) -> &Editor<'m> {
        self.editor
    }
}

impl<'a, 'm> Combiner<'a, 'm> {
    pub fn new(editor: &'a mut Editor<'m>, flow: &'a Flow, reach: Reach, budget: usize) -> Self {
        Self {
            editor,
            flow,
            inst: Inst::from_index(0),
            reach,
            budget,
        }
    }

    /// The rules of the module's target for a call of one of its intrinsics, and the rest of the name.
    pub(super) fn target_rules(&self, call: Inst) -> Option<(&'static TargetRules, &'m [u8])> {
        let module = self.module;
        let callee = &module.globals[self.operand(call, 0).as_global()?];
        let name = callee
            .is_reserved()
            .then(|| &callee.name()["llvm.".len()..])?;
        let rules = TARGETS
            .iter()
            .find(|rules| module.triple.starts_with(rules.name))?;
        Some((
            rules,
            name.strip_prefix(rules.name.as_bytes())?
                .strip_prefix(b".")?,
        ))
    }

    /// Makes instructions just as they are asked for.
    pub fn cursor(&mut self) -> Cursor<'_, 'm> {
        self.editor.at(self.inst)
    }

    pub fn make(&mut self, operation: Operation, operands: &[Value]) -> Value {
        simplify(self, operation, operands)
            .unwrap_or_else(|| self.cursor().push(operation, operands).into())
    }

    pub fn binary(&mut self, opcode: Opcode, flags: Flags, lhs: Value, rhs: Value) -> Value {
        self.make(
            Operation::new(opcode, self.value_type(lhs)).with_flags(flags),
            &[lhs, rhs],
        )
    }

    /// An operation on a value of at most 64 bits and a literal.
    pub fn binary_with(&mut self, opcode: Opcode, flags: Flags, lhs: Value, rhs: u64) -> Value {
        self.binary(opcode, flags, lhs, self.int(self.value_type(lhs), rhs))
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_with(Opcode::Xor, NONE, value, u64::MAX)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        self.binary(
            Opcode::Sub,
            NONE,
            self.int(self.value_type(value), 0),
            value,
        )
    }

    pub fn compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        let ty = self
            .module
            .types
            .with_scalar(self.value_type(lhs), Type::I1);
        self.make(
            Operation::new(Opcode::ICmp, ty).with(predicate),
            &[lhs, rhs],
        )
    }

    /// A test of a value of at most 64 bits against a literal.
    pub fn compare_with(&mut self, predicate: IntPredicate, lhs: Value, rhs: u64) -> Value {
        self.compare(predicate, lhs, self.int(self.value_type(lhs), rhs))
    }

    /// A cast, or the value itself if it has the type.
    pub fn cast(&mut self, opcode: Opcode, value: Value, ty: Type) -> Value {
        match self.value_type(value) == ty {
            true => value,
            false => self.make(Operation::new(opcode, ty), &[value]),
        }
    }

    /// An integer truncated, or extended by `extension`, to a type.
    pub fn resize(&mut self, extension: Opcode, value: Value, ty: Type) -> Value {
        let bits = |ty| self.module.types.scalar(ty).int_bits();
        match bits(self.value_type(value)) > bits(ty) {
            true => self.cast(Opcode::Trunc, value, ty),
            false => self.cast(extension, value, ty),
        }
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.make(
            Operation::new(Opcode::Select, self.value_type(yes)),
            &[condition, yes, no],
        )
    }

    /// A call of an intrinsic whose result and only overload are the type of its first argument.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
        let ty = self.value_type(arguments[0]);
        let constants: Option<Vec<_>> = arguments.iter().map(|it| it.as_constant()).collect();
        match constants.and_then(|it| fold_intrinsic(self.module, intrinsic, ty, &it)) {
            Some(folded) => folded.into(),
            None => self.cursor().intrinsic(intrinsic, &[ty], arguments).into(),
        }
    }

    /// The answer of a rule that has changed the instruction at hand in place.
    pub fn changed(&self) -> Option<Value> {
        Some(self.inst.into())
    }

    pub fn change_operand(&mut self, position: usize, value: Value) -> Option<Value> {
        self.editor.set_operand(self.inst, position, value);
        self.changed()
    }

    pub fn change_operands(&mut self, operands: &[Value]) -> Option<Value> {
        self.editor.set_operands(self.inst, operands);
        if self.opcode(self.inst).is_call() {
            // What a call says of its arguments, it said of the old ones.
            let (store, list) = (&self.module.attributes, self.call(self.inst).attributes);
            let rest = store.list(store.function(list), store.result(list), &[]);
            self.editor.call_mut(self.inst).attributes = rest;
        }
        self.changed()
    }

    /// Removes the instruction at hand, whose result is not needed.
    pub fn erase(&mut self) -> Option<Value> {
        self.editor.remove(self.inst);
        self.changed()
    }
}
