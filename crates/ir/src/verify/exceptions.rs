//! Exception handling: where pads stand, and which edges lead to them.

use super::{Fault, Place};
use crate::graph::Graph;
use crate::{Block, Body, Global, Inst, Module, Opcode, Result, Type, Value};

struct Checker<'a> {
    module: &'a Module,
    body: &'a Body,
    graph: &'a Graph,
    /// Each block's first instruction after its phis.
    leaders: Vec<Inst>,
    has_personality: bool,
    /// The one type of the function's landing pads and `resume`s.
    exception_type: Option<Type>,
}

pub(super) fn check_exceptions(
    module: &Module,
    function: Global,
    body: &Body,
    graph: &Graph,
) -> Result<(), Fault> {
    let leader = |block| Inst::from_index(body.block_range(block).start + body.phis(block).count());
    let mut checker = Checker {
        module,
        body,
        graph,
        leaders: body.blocks().map(leader).collect(),
        has_personality: module.function(function).personality.is_some(),
        exception_type: None,
    };
    for block in body.blocks() {
        for inst in body
            .block_insts(block)
            .filter(|&inst| body.opcode(inst).is_pad())
        {
            Place::Inst(inst).blame(checker.check_pad(block, inst))?;
        }
        let terminator = body.terminator(block);
        Place::Inst(terminator).blame(checker.check_terminator(terminator))?;
    }
    Ok(())
}

impl Checker<'_> {
    fn opcode_of(&self, value: Value) -> Option<Opcode> {
        Some(self.body.opcode(value.as_inst()?))
    }

    fn leader(&self, block: Block) -> Opcode {
        self.body.opcode(self.leaders[block.index()])
    }

    fn note_exception(&mut self, ty: Type) -> Result<()> {
        let is_same = *self.exception_type.get_or_insert(ty) == ty;
        ensure!(
            is_same,
            "a function's landing pads and `resume`s must have one type"
        );
        Ok(())
    }

    /// The block that a terminator unwinds to.
    fn unwind_block(&self, terminator: Inst) -> Option<Block> {
        let unwinds = match self.body.opcode(terminator) {
            Opcode::Invoke | Opcode::CleanupRet => true,
            Opcode::CatchSwitch => self.body.mark(terminator),
            _ => false,
        };
        self.body
            .operands(terminator)
            .last()
            .filter(|_| unwinds)?
            .as_block()
    }

    fn check_pad(&mut self, block: Block, pad: Inst) -> Result<()> {
        let (body, opcode) = (self.body, self.body.opcode(pad));
        let keyword = opcode.keyword();
        ensure!(
            self.has_personality,
            "`{keyword}` needs a function with a personality"
        );
        ensure!(
            self.leaders[block.index()] == pad,
            "`{keyword}` must come first after the phis"
        );
        ensure!(
            block != Block::ENTRY,
            "`{keyword}` cannot be in the entry block"
        );
        if opcode == Opcode::LandingPad {
            self.note_exception(body.ty(pad))?;
        } else {
            let parent = body.operand(pad, 0);
            let suits = match self.opcode_of(parent) {
                Some(Opcode::CatchSwitch) => opcode == Opcode::CatchPad,
                Some(Opcode::CatchPad | Opcode::CleanupPad) => {
                    opcode != Opcode::CatchPad && parent != pad.into()
                }
                Some(_) => false,
                None => opcode != Opcode::CatchPad && !self.module.is_undefined(parent),
            };
            ensure!(suits, "`{keyword}` has an invalid parent");
        }
        for &predecessor in self.graph.predecessors(block) {
            let terminator = body.terminator(predecessor);
            let is_invoke = body.opcode(terminator) == Opcode::Invoke;
            let unwinds_here = self.unwind_block(terminator) == Some(block)
                && !(is_invoke && body.destinations(terminator).next() == Some(block));
            let is_allowed = match opcode {
                Opcode::LandingPad => unwinds_here && is_invoke,
                Opcode::CatchPad => !unwinds_here && body.operand(pad, 0) == terminator.into(),
                _ => unwinds_here && terminator != pad,
            };
            ensure!(is_allowed, "only an exception can lead to a `{keyword}`");
        }
        Ok(())
    }

    fn check_terminator(&mut self, terminator: Inst) -> Result<()> {
        let (body, opcode) = (self.body, self.body.opcode(terminator));
        if let Some(block) = self.unwind_block(terminator) {
            ensure!(
                self.leader(block).is_pad(),
                "the block unwound to must start with a pad"
            );
        }
        let from = || self.opcode_of(body.operand(terminator, 0));
        match opcode {
            Opcode::Resume => {
                ensure!(
                    self.has_personality,
                    "`resume` needs a function with a personality"
                );
                self.note_exception(body.type_of(self.module, body.operand(terminator, 0)))?;
            }
            Opcode::CatchRet => {
                ensure!(
                    from() == Some(Opcode::CatchPad),
                    "`catchret` needs a `catchpad`"
                );
            }
            Opcode::CleanupRet => {
                ensure!(
                    from() == Some(Opcode::CleanupPad),
                    "`cleanupret` needs a `cleanuppad`"
                );
            }
            Opcode::CatchSwitch => {
                let count =
                    body.operands(terminator).len() - 1 - usize::from(body.mark(terminator));
                let mut handlers = body.destinations(terminator).take(count);
                let all_catch = handlers.all(|block| self.leader(block) == Opcode::CatchPad);
                ensure!(
                    all_catch,
                    "the handlers of a `catchswitch` must be `catchpad`s"
                );
            }
            _ => {}
        }
        Ok(())
    }
}
