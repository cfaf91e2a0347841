//! Recognises the [usual](super::usual) instructions of a body that no decoder has vouched for.

use super::calls::CallChecker;
use super::usual::{self, Object};
use crate::{Block, Body, Inst, Module, Opcode, Type, Types, Value};

/// What is known of each compound type, by its index.
#[derive(Default)]
pub(super) struct Objects(Vec<Option<Object>>);

impl Objects {
    #[inline(always)]
    fn of(&mut self, types: &Types, ty: Type) -> Object {
        match ty.compound_index() {
            None if ty.is_scalar() => Object::Whole,
            None => Object::Unusual,
            Some(index) if let Some(&Some(known)) = self.0.get(index) => known,
            Some(index) => self.learn(types, ty, index),
        }
    }

    #[cold]
    fn learn(&mut self, types: &Types, ty: Type, index: usize) -> Object {
        self.0.resize(self.0.len().max(index + 1), None);
        *self.0[index].insert(Object::of(types, ty))
    }
}

/// An instruction, and which values are sure to dominate it.
#[derive(Clone, Copy)]
pub(super) struct Glance<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub inst: Inst,
    /// Where its block begins.
    pub start: usize,
    /// Values below this are arguments, or in the entry block.
    pub everywhere: usize,
}

impl Glance<'_> {
    /// The type of an operand that any instruction here may use, and otherwise `void`.
    #[inline(always)]
    fn sure(self, value: Value) -> Type {
        if let Some(used) = value.as_inst() {
            let is_near = (self.start..self.inst.index()).contains(&used.index());
            return if is_near || used.index() < self.everywhere {
                self.body.ty(used)
            } else {
                Type::VOID
            };
        }
        if let Some((ty, _)) = value.as_small() {
            return ty;
        }
        let global = value.as_global().map(|it| &self.module.globals[it]);
        global
            .filter(|it| !it.is_reserved())
            .map_or(Type::VOID, |it| Type::pointer(it.address_space))
    }

    #[inline(always)]
    fn is_destination(self, value: Value) -> bool {
        value
            .as_block()
            .is_some_and(|it| it != Block::ENTRY && it.index() < self.body.block_count())
    }

    /// Whether the instruction is valid, and asks nothing of the rest of the body.
    #[inline(always)]
    pub fn is_usual(self, is_last: bool, objects: &mut Objects, calls: &CallChecker) -> bool {
        let (types, operation) = (&self.module.types, self.body.operation(self.inst));
        let (opcode, ty) = (operation.opcode, operation.ty);
        match (opcode, self.body.operands(self.inst)) {
            _ if opcode.is_terminator() != is_last => false,
            (Opcode::Load, &[address]) => {
                operation.is_plain_access() && usual::is_access(ty, self.sure(address))
            }
            (Opcode::Store, &[value, address]) => {
                operation.is_plain_access()
                    && ty == Type::VOID
                    && usual::is_access(self.sure(value), self.sure(address))
            }
            (Opcode::GetElementPtr, &[base, first, ref rest @ ..]) => {
                let object = objects.of(types, self.body.source_type(self.inst));
                let has_member = match *rest {
                    [] => true,
                    [second] => object.has_member(second, self.sure(second)),
                    _ => false,
                };
                has_member && self.sure(base) == ty && object.is_counted_by(ty, self.sure(first))
            }
            (Opcode::Alloca, &[count]) => {
                let allocation = self.body.allocation(self.inst);
                !allocation.swift_error
                    && objects
                        .of(types, allocation.ty)
                        .is_counted_by(ty, self.sure(count))
            }
            (Opcode::Br, &[to]) => ty == Type::VOID && self.is_destination(to),
            (Opcode::CondBr, &[condition, taken, other]) => {
                ty == Type::VOID
                    && self.sure(condition) == Type::I1
                    && self.is_destination(taken)
                    && self.is_destination(other)
            }
            (Opcode::ICmp | Opcode::FCmp, &[left, right]) => {
                ty == Type::I1 && usual::is_comparison(opcode, self.sure(left), self.sure(right))
            }
            (Opcode::Call, &[callee, ref arguments @ ..]) => {
                self.is_usual_call(callee, arguments, calls)
            }
            (_, &[left, right]) if opcode.is_binary() => {
                self.sure(left) == ty && usual::is_binary(opcode, ty, self.sure(right))
            }
            (_, &[value]) if opcode.is_cast() => {
                usual::is_cast(types, opcode, self.sure(value), ty)
            }
            _ => false,
        }
    }

    #[inline(never)]
    fn is_usual_call(self, callee: Value, arguments: &[Value], calls: &CallChecker) -> bool {
        let call = self.body.call(self.inst);
        let Some(signature) = self.module.types.as_function(call.function_type) else {
            return false;
        };
        let suits = |(&argument, &ty): (&Value, &Type)| ty.is_scalar() && self.sure(argument) == ty;
        calls.is_usual(call)
            && self.sure(callee).is_pointer()
            && self.body.bundles(self.inst).is_empty()
            && self.body.ty(self.inst) == signature.result
            && arguments.len() == call.argument_count as usize
            && arguments.len() == signature.parameters.len()
            && arguments.iter().zip(&signature.parameters).all(suits)
    }
}
