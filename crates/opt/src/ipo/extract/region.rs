//! Regions, what crosses their border, and what keeps one from moving.

use lindworm_analysis::effects::CallFacts;
use lindworm_analysis::escape::{Exposure, exposure};
use lindworm_ir::attributes::AttributeKind::{Convergent, ReturnsTwice, SwiftError};
use lindworm_ir::edit::Editor;
use lindworm_ir::intrinsics::may_become_variable;
use lindworm_ir::{Block, ConstantKind, Inst, Intrinsic, Opcode, Type};
use rustc_hash::FxHashSet;

use crate::support::frames::{is_tied_to_return, needs_own_frame};
use crate::support::ssa::is_lifetime_marker;

/// Why a region stays where it is.
pub type Refusal = &'static str;

/// Blocks that can be extracted. Only the first is entered from outside.
pub struct Region {
    pub blocks: Vec<Block>,
    members: FxHashSet<Block>,
}

/// The first of each of some items, in order.
fn distinct<T: Copy + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.filter(|&item| seen.insert(item)).collect()
}

impl Region {
    pub fn new(editor: &Editor, blocks: &[Block]) -> Result<Self, Refusal> {
        let region = Self {
            blocks: distinct(blocks.iter().copied()),
            members: blocks.iter().copied().collect(),
        };
        if editor.module.function(editor.function).collector.is_some() {
            return Err("the function has a collector, which would not know the new frame");
        }
        if blocks.iter().any(|&block| !editor.has_block(block)) {
            return Err("a block of it never runs");
        }
        for &block in &region.blocks {
            region.check_edges(editor, block)?;
        }
        for inst in region.insts(editor) {
            region.check_inst(editor, inst)?;
            region.check_operands(editor, inst)?;
        }
        let is_storable = |&it: &Inst| editor.module.types.layout(editor.ty(it)).is_ok();
        match region.outputs(editor).iter().all(is_storable) {
            true => Ok(region),
            false => Err("a value that is needed afterwards cannot be stored"),
        }
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    pub fn has(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    pub fn add(&mut self, block: Block) {
        self.blocks.push(block);
        self.members.insert(block);
    }

    pub fn replace_header(&mut self, block: Block) {
        self.members
            .remove(&std::mem::replace(&mut self.blocks[0], block));
        self.members.insert(block);
    }

    pub fn insts<'a>(&'a self, editor: &'a Editor) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flat_map(|&it| editor.block_insts(it))
    }

    /// Whether an instruction moves. The entry block's stack slots do not.
    pub fn holds(&self, editor: &Editor, inst: Inst) -> bool {
        editor.is_placed(inst) && self.has(editor.block_of(inst)) && !is_static_slot(editor, inst)
    }

    /// The values from outside that it uses.
    pub fn inputs(&self, editor: &Editor) -> Vec<Inst> {
        let operands = self.insts(editor).flat_map(|it| editor.operands(it));
        let values = operands.filter_map(|it| it.as_inst());
        distinct(values.filter(|&it| !self.holds(editor, it)))
    }

    /// Its values that are used outside.
    pub fn outputs(&self, editor: &Editor) -> Vec<Inst> {
        let is_output = |&inst: &Inst| {
            self.holds(editor, inst) && editor.users(inst).any(|it| !self.holds(editor, it))
        };
        self.insts(editor).filter(is_output).collect()
    }

    /// The blocks outside that it goes to.
    pub fn exits(&self, editor: &Editor) -> Vec<Block> {
        let successors = self.blocks.iter().flat_map(|&it| editor.successors(it));
        distinct(successors.filter(|&it| !self.has(it)))
    }

    fn check_edges(&self, editor: &Editor, block: Block) -> Result<(), Refusal> {
        let is_header = block == self.header();
        let is_computed = |from| {
            matches!(
                editor.opcode(editor.terminator(from)),
                Opcode::IndirectBr | Opcode::CallBr
            )
        };
        let is_entered =
            block == Block::ENTRY || editor.predecessors(block).any(|it| !self.has(it));
        Err(match () {
            () if is_entered != is_header => "it has more than one entry, or starts at another",
            () if is_header && editor.is_pad(block) => "it starts with a landing pad",
            () if editor.has_label(block) => "the address of a block of it is taken",
            () if is_computed(block) || editor.predecessors(block).any(is_computed) => {
                "a computed branch is in it or leads to it"
            }
            () if editor
                .successors(block)
                .any(|to| !self.has(to) && editor.is_pad(to)) =>
            {
                "a call in it unwinds to a landing pad outside"
            }
            () => return Ok(()),
        })
    }

    fn check_inst(&self, editor: &Editor, inst: Inst) -> Result<(), Refusal> {
        let has = |kind| {
            editor.opcode(inst).is_call() && CallFacts::of(editor.module, editor, inst).has(kind)
        };
        Err(match (editor.opcode(inst), editor.intrinsic(inst)) {
            (Opcode::Alloca, _) if self.holds(editor, inst) && !self.confines(editor, inst) => {
                "a stack slot that it makes may be used after it"
            }
            (Opcode::LandingPad, _)
                if !editor.operands(inst).is_empty() && selects_handlers(editor) =>
            {
                "it catches by type, and types are numbered for each function"
            }
            (_, Some(Intrinsic::EhTypeIdFor)) => {
                "it catches by type, and types are numbered for each function"
            }
            (_, Some(Intrinsic::StackSave | Intrinsic::StackRestore)) => {
                "it saves or restores the stack"
            }
            _ if needs_own_frame(editor, inst) => {
                "an intrinsic in it needs the function's own frame"
            }
            _ if is_tied_to_return(editor, inst) => "it makes a musttail call",
            _ if has(ReturnsTwice) => "it makes a call that returns twice",
            _ if has(Convergent) => "it makes a convergent call",
            _ => return Ok(()),
        })
    }

    /// Checks that each value from outside may become a parameter.
    fn check_operands(&self, editor: &Editor, inst: Inst) -> Result<(), Refusal> {
        let module = editor.module;
        let callee = editor
            .opcode(inst)
            .is_call()
            .then(|| editor.operand(inst, 0));
        let callee = callee
            .and_then(|it| it.as_constant())
            .map(|it| module.constant(it));
        // The markers are removed, and assembly takes a variable wherever it already has one.
        if matches!(callee, Some(ConstantKind::InlineAsm(_))) || is_lifetime_marker(editor, inst) {
            return Ok(());
        }
        for (position, operand) in editor.operands(inst).iter().enumerate() {
            let Some(input) = operand.as_inst().filter(|&it| !self.holds(editor, it)) else {
                continue;
            };
            let is_error = editor.opcode(input) == Opcode::Argument && {
                let set = lindworm_analysis::address::own_parameter(editor, input);
                module.attributes.has(set, SwiftError)
            };
            let is_tile = editor.ty(input) == Type::X86_AMX;
            if is_error || is_tile || !may_become_variable(module, editor, inst, position) {
                return Err("an operand in it may not become a parameter");
            }
        }
        Ok(())
    }

    /// Whether no pointer into a stack slot leaves the region.
    fn confines(&self, editor: &Editor, slot: Inst) -> bool {
        let mut pending = vec![slot];
        while let Some(pointer) = pending.pop() {
            if editor.users(pointer).any(|it| !self.holds(editor, it)) {
                return false;
            }
            let is_element = |&it: &Inst| editor.opcode(it) == Opcode::GetElementPtr;
            pending.extend(editor.users(pointer).filter(is_element));
        }
        exposure(editor, slot) == Exposure::Private
    }
}

pub fn is_static_slot(editor: &Editor, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::Alloca
        && editor.block_of(inst) == Block::ENTRY
        && editor.operand(inst, 0).as_constant().is_some()
}

/// Whether any function of the module may compare a landing pad's selector with a type's number.
fn selects_handlers(editor: &Editor) -> bool {
    editor
        .module
        .globals
        .find(b"llvm.eh.typeid.for.p0")
        .is_some()
}
