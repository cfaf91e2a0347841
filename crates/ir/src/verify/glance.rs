//! Recognises the [usual](super::usual) instructions in a finished body, and a few that a decoder
//! cannot vouch for. Like those rules, it refuses nothing.

use super::calls::CallChecker;
use super::usual::{self, Objects};
use crate::{Block, Body, Inst, Module, Opcode, Type, Value};

/// An instruction, and which values are sure to dominate it.
pub(super) struct Glance<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub inst: Inst,
    /// What the function returns.
    pub result: Type,
    /// Where its block begins.
    pub start: usize,
    /// Values below this are arguments, or in the entry block.
    pub everywhere: usize,
    /// Set once it has met an operand that only dominators can judge.
    pub has_far_use: bool,
}

impl Glance<'_> {
    /// The type of an operand that any instruction may use where it is available, and otherwise `void`.
    #[inline(always)]
    fn sure(&mut self, value: Value) -> Type {
        if let Some(used) = value.as_inst() {
            let is_near = (self.start..self.inst.index()).contains(&used.index());
            self.has_far_use |= !is_near & (used.index() >= self.everywhere);
            return if used.index() < self.body.inst_count() {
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
    fn is_destination(&self, value: Value) -> bool {
        value
            .as_block()
            .is_some_and(|it| it != Block::ENTRY && it.index() < self.body.block_count())
    }

    /// Whether the instruction is valid, apart from any far uses and from where an `invoke` unwinds to.
    #[inline(always)]
    pub fn is_usual(&mut self, is_last: bool, objects: &mut Objects, calls: &CallChecker) -> bool {
        let (types, operation) = (&self.module.types, self.body.operation(self.inst));
        let (opcode, ty) = (operation.opcode, operation.ty);
        let body = self.body;
        match (opcode, body.operands(self.inst)) {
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
            (Opcode::Invoke, &[callee, ref arguments @ .., normal, unwind]) => {
                self.is_destination(normal)
                    && self.is_destination(unwind)
                    && self.is_usual_call(callee, arguments, calls)
            }
            (Opcode::Ret, []) => ty == Type::VOID && self.result == Type::VOID,
            (Opcode::Ret, &[value]) => {
                ty == Type::VOID && self.result != Type::VOID && self.sure(value) == self.result
            }
            (Opcode::Unreachable, []) => ty == Type::VOID,
            (Opcode::ExtractValue, &[aggregate, index]) => {
                let field = types
                    .as_struct(self.sure(aggregate))
                    .zip(index.as_small().filter(|it| it.0 == Type::I32));
                ty.is_scalar()
                    && field.is_some_and(|(shape, index)| {
                        shape.fields.get(index.1 as usize) == Some(&ty)
                    })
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
    fn is_usual_call(&mut self, callee: Value, arguments: &[Value], calls: &CallChecker) -> bool {
        let call = self.body.call(self.inst);
        let Some(signature) = self.module.types.as_function(call.function_type) else {
            return false;
        };

        calls.is_usual(call)
            && self.sure(callee).is_pointer()
            && self.body.bundles(self.inst).is_empty()
            && self.body.ty(self.inst) == signature.result
            && arguments.len() == call.argument_count as usize
            && arguments.len() == signature.parameters.len()
            && arguments
                .iter()
                .zip(&signature.parameters)
                .all(|(&argument, &ty)| ty.is_scalar() && self.sure(argument) == ty)
    }
}
