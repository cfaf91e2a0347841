//! What an optimizing selector decides before it starts: whether it can take the function, and
//! which calls become jumps.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::graph::{Graph, Walk};
use lindworm_ir::{Block, Body, Global, Inst, Module, Opcode, Tail};

use super::Selector;
use crate::{Conventions, RegisterSet, Target, convention};

/// Whether the `-O2` tier takes a function. The others are rare, and the `-O0` tier is right for them:
///
/// - After a second return from `setjmp`, no register or shared slot holds what it held.
/// - With several computed gotos, an edge could be critical and yet impossible to split.
/// - A convention that keeps even the scratch registers leaves none for moves.
/// - Moves between slots go through a vector register, which `noimplicitfloat` forbids.
pub(crate) fn is_optimizable(
    module: &Module,
    conventions: Conventions,
    function: Global,
    body: &Body,
) -> bool {
    let (attributes, own) = (&module.attributes, module.function(function));
    let returns_twice = |inst| {
        let callee = body
            .operand(inst, 0)
            .as_global()
            .and_then(|callee| module.globals[callee].as_function());
        let mut lists = callee
            .map(|callee| callee.attributes)
            .into_iter()
            .chain([body.call(inst).attributes]);
        lists.any(|list| attributes.function_has(list, AttributeKind::ReturnsTwice))
    };
    !attributes.function_has(own.attributes, AttributeKind::OptNone)
        && !attributes.function_has(own.attributes, AttributeKind::Naked)
        && !attributes.function_has(own.attributes, AttributeKind::NoImplicitFloat)
        && convention::find(conventions, own.convention)
            .is_some_and(|it| it.held == RegisterSet::EMPTY)
        && body
            .insts()
            .filter(|&inst| body.opcode(inst) == Opcode::IndirectBr)
            .nth(1)
            .is_none()
        && !body
            .insts()
            .any(|inst| body.opcode(inst).is_call() && returns_twice(inst))
}

/// The reachable blocks, each after those that dominate it.
pub(super) fn reverse_postorder(body: &Body) -> Vec<Block> {
    if body.block_count() == 1 {
        return vec![Block::ENTRY];
    }
    let (mut graph, mut walk) = (Graph::default(), Walk::default());
    graph.compute(body);
    walk.compute(&graph);
    walk.order().to_vec()
}

impl<T: Target> Selector<'_, '_, T> {
    /// Whether the function returns just what a `tail` call does, and in the same way.
    pub(super) fn is_in_tail_position(&self, inst: Inst) -> bool {
        let (body, attributes, own) = (
            self.body,
            &self.module.attributes,
            self.module.function(self.function),
        );
        let call = body.call(inst);
        if call.tail != Some(Tail::May)
            || body.opcode(inst) != Opcode::Call
            || self.entry.result_pointer.is_some() && !self.emitter.convention.guarantees_tail_calls
            || self.entry.variadic.is_some()
        {
            return false;
        }
        let mut next = Inst::from_index(inst.index() + 1);
        let mut result = inst;
        if body.opcode(next) == Opcode::Br {
            next = Inst::from_index(body.block_range(body.block_operand(next, 0)).start);
            // A phi of very many entries is not searched for each of them.
            if body.opcode(next) == Opcode::Phi && body.operands(next).len() <= 256 {
                if body
                    .incoming(next)
                    .any(|incoming| incoming == (inst.into(), self.block))
                {
                    result = next;
                }
                next = Inst::from_index(next.index() + 1);
            }
        }
        let is_extended_alike = [AttributeKind::ZeroExt, AttributeKind::SignExt]
            .into_iter()
            .all(|kind| {
                let [wanted, given] = [own.attributes, call.attributes]
                    .map(|list| attributes.has(attributes.result(list), kind));
                given || !wanted
            });
        let gives_same = match body.operands(next) {
            // A result on the x87 stack would be left there.
            [] => !body.ty(inst).is_float() && body.ty(inst).compound_index().is_none(),
            &[returned] => {
                returned == result.into()
                    && is_extended_alike
                    && (body.ty(inst).is_scalar() || call.convention == own.convention)
            }
            _ => false,
        };
        body.opcode(next) == Opcode::Ret
            && gives_same
            && (!self.emitter.code.requests.avoids_tail_calls
                || self.emitter.convention.guarantees_tail_calls)
    }
}
