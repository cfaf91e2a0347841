//! Out-argument packing: what a function only stores through a parameter, it returns instead.
//!
//! The stores move from the callee to just after each call. That is right only if each happens
//! whenever the function returns, and nothing in between can tell that it has not happened yet.
//! Each parameter that is looked at costs a few walks of its function.

use lindworm_analysis::address::own_parameter;
use lindworm_analysis::alias::{Aliases, Location, plain_transfer};
use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::attributes::MemoryEffects;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode};
use rustc_hash::FxHashSet;

use crate::Remarks;
use crate::ipo::program::{Member, Program};
use crate::ipo::signature::{self, Access, Passing, Piece, Plan};
use crate::remarks::local;
use crate::support::frames::needs_own_frame;
use crate::support::inlinable::{shares_processor, travels_by_processor};

/// The most values that a function returns besides its own result.
const MAX_OUTPUTS: usize = 8;

/// How many of a function's output parameters are looked at.
const MAX_PARAMETERS: usize = 16;

const SPECIAL: [(AttributeKind, &str); 3] = [
    (ByVal, "it is byval, so the caller must not see the stores"),
    (ByRef, "it is byref"),
    (Returned, "it is marked returned"),
];

type Refusal = &'static str;

/// Adds to a function's plan the output parameters that can be packed.
pub fn add_outputs(program: &Program, member: &Member, plan: &mut Plan, remarks: &mut Remarks) {
    let editor = &member.editor;
    let written = editor
        .arguments()
        .filter(|&it| is_stored_through(editor, it));
    let mut waiting: Vec<(Inst, Refusal)> =
        written.take(MAX_PARAMETERS).map(|it| (it, "")).collect();
    if waiting.is_empty() {
        return;
    }
    let mut packer = Packer {
        program,
        member,
        plan,
        later_stores: FxHashSet::default(),
    };
    let obstacle = obstacle(program, member);
    // One that is packed may clear the way for another that it aliases.
    let mut count = usize::MAX;
    while std::mem::replace(&mut count, waiting.len()) != waiting.len() {
        waiting.reverse();
        waiting.retain_mut(|(parameter, refusal)| {
            *refusal = obstacle
                .or_else(|| packer.pack(*parameter).err())
                .unwrap_or_default();
            !refusal.is_empty()
        });
        waiting.reverse();
    }
    for parameter in editor.arguments() {
        let name = || {
            local(
                editor.name(parameter),
                format_args!("parameter {}", parameter.index()),
            )
        };
        if let Some((_, refusal)) = waiting.iter().find(|it| it.0 == parameter) {
            remarks.add("attributor", editor, None, || {
                format!("did not pack {}: {refusal}", name())
            });
        } else if packer
            .plan
            .outputs
            .iter()
            .any(|it| it.0 == parameter.index())
        {
            remarks.add("attributor", editor, None, || {
                format!("packed {} into the result", name())
            });
        }
    }
}

/// Whether a parameter looks enough like an output to be worth a look, and a remark.
fn is_stored_through(editor: &Editor, parameter: Inst) -> bool {
    let mut pending = Vec::from_iter(editor.ty(parameter).is_pointer().then_some(parameter));
    while let Some(pointer) = pending.pop() {
        for by in editor.uses(pointer) {
            match (editor.opcode(by.user), by.position) {
                (Opcode::Store, 1) => return true,
                (Opcode::GetElementPtr, _) => pending.push(by.user),
                _ => {}
            }
        }
    }
    false
}

fn obstacle(program: &Program, member: &Member) -> Option<Refusal> {
    let (editor, function) = (
        &member.editor,
        program.module.function(member.editor.function),
    );
    let kinds = program
        .module
        .attributes
        .parameter_kinds(function.attributes);
    let is_wrapped = !member.has_known_callers;
    signature::obstacle(program, member).or(match () {
        () if !member.is_exact => Some("another definition may replace the function"),
        () if kinds.contains(StructRet) => Some("the function has an sret parameter"),
        () if function.collector.is_some() => Some("the function has a collector"),
        () if member.returns().next().is_none() => Some("the function never returns"),
        () if member.sites.is_empty() => Some("nothing here calls the function directly"),
        () if is_wrapped && editor.insts().any(|it| needs_own_frame(editor, it)) => {
            Some("the function needs a wrapper, and looks at its own frame")
        }
        () => None,
    })
}

struct Packer<'a, 'm> {
    program: &'a Program<'m>,
    member: &'a Member<'m>,
    plan: &'a mut Plan,
    /// The stores of the parameters packed so far, which callers make after those of any other.
    later_stores: FxHashSet<Inst>,
}

impl Packer<'_, '_> {
    fn pack(&mut self, parameter: Inst) -> Result<(), Refusal> {
        let editor = &self.member.editor;
        let has = |kind| {
            editor
                .module
                .attributes
                .has(own_parameter(editor, parameter), kind)
        };
        if let Some((_, refusal)) = SPECIAL.iter().find(|it| has(it.0)) {
            return Err(refusal);
        }
        let stores = signature::accesses(editor, parameter, Opcode::Store)?;
        let pieces = signature::pieces(editor, &stores)?;
        if self.plan.outputs.len() + pieces.len() > MAX_OUTPUTS {
            return Err("the result would have too many fields");
        }
        if !pieces
            .iter()
            .all(|piece| is_always_written(editor, piece, &stores))
        {
            return Err("it is not written on every path to a return");
        }
        if pieces
            .iter()
            .any(|it| travels_by_processor(editor.module, it.ty))
            && self.has_foreign_caller()
        {
            return Err("a caller has other processor features, and would expect other registers");
        }
        let after = following(editor, &stores);
        self.check_completion(&after, has(DeadOnUnwind))?;
        if !has(NoAlias) {
            self.check_unobserved(parameter, &stores, &after)?;
        }
        self.plan.parameters[parameter.index()] = Passing::Dropped;
        let outputs = pieces.into_iter().map(|piece| (parameter.index(), piece));
        self.plan.outputs.splice(..0, outputs);
        self.later_stores.extend(stores.iter().map(|it| it.inst));
        Ok(())
    }

    fn has_foreign_caller(&self) -> bool {
        let module = self.program.module;
        let set = |member: &Member| module.attributes.function(member.editor.attributes);
        let mut callers = self
            .member
            .sites
            .iter()
            .map(|site| &self.program[site.caller]);
        callers.any(|caller| !shares_processor(module, set(caller), set(self.member)))
    }

    /// Checks that once a store has run, the function returns.
    fn check_completion(&self, after: &[Inst], is_dead_on_unwind: bool) -> Result<(), Refusal> {
        let Member { editor, flow, .. } = self.member;
        let list = editor.module.function(editor.function).attributes;
        let loops_end = editor.module.attributes.function_has(list, WillReturn);
        for &inst in after {
            let (block, opcode) = (editor.block_of(inst), editor.opcode(inst));
            let goes_back = || {
                editor
                    .successors(block)
                    .any(|to| flow.rank(to) <= flow.rank(block))
            };
            let (unwinds, stays) = match opcode {
                Opcode::Resume => (true, false),
                Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                    (false, editor.access(inst).volatile)
                }
                _ if opcode.is_call() => {
                    let facts = CallFacts::of(editor.module, editor, inst);
                    (!facts.has(NoUnwind), !facts.has(WillReturn))
                }
                _ => (false, false),
            };
            if unwinds && !is_dead_on_unwind {
                return Err("something after a store may unwind");
            }
            if stays || opcode.is_terminator() && !loops_end && goes_back() {
                return Err("something after a store may never end");
            }
        }
        Ok(())
    }

    /// Checks that nothing after a store reaches its bytes by another pointer, in any thread.
    fn check_unobserved(
        &self,
        parameter: Inst,
        stores: &[Access],
        after: &[Inst],
    ) -> Result<(), Refusal> {
        let (editor, mut aliases) = (&self.member.editor, Aliases::default());
        let own: FxHashSet<Inst> = stores.iter().map(|it| it.inst).collect();
        let location = Location::new(editor, parameter.into(), None);
        let may_synchronize = |inst| {
            editor.opcode(inst).is_call() && plain_transfer(editor, inst).is_none() && {
                let facts = CallFacts::of(editor.module, editor, inst);
                !facts.has(NoSync) && facts.memory() != MemoryEffects::NONE
            }
        };
        let mut others = after
            .iter()
            .filter(|it| !own.contains(it) && !self.later_stores.contains(it));
        match others
            .any(|&it| may_synchronize(it) || !aliases.effect(editor, it, &location).is_empty())
        {
            true => Err("it is not noalias, and something after a store may touch the same memory"),
            false => Ok(()),
        }
    }
}

/// Whether no path from the entry to a `ret` avoids the stores of a piece.
fn is_always_written(editor: &Editor, piece: &Piece, stores: &[Access]) -> bool {
    let mut is_closed = vec![false; editor.block_count()];
    for store in stores.iter().filter(|it| it.piece.offset == piece.offset) {
        is_closed[editor.block_of(store.inst).index()] = true;
    }
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_closed[block.index()], true) {
            if editor.opcode(editor.terminator(block)) == Opcode::Ret {
                return false;
            }
            pending.extend(editor.successors(block));
        }
    }
    true
}

/// The stores, and all that can run after one.
fn following(editor: &Editor, stores: &[Access]) -> Vec<Inst> {
    let (mut seen, mut found) = (vec![false; editor.inst_count()], Vec::new());
    let mut pending: Vec<Inst> = stores.iter().map(|it| it.inst).collect();
    while let Some(inst) = pending.pop() {
        if !std::mem::replace(&mut seen[inst.index()], true) {
            found.push(inst);
            match editor.next(inst) {
                Some(next) => pending.push(next),
                None => pending.extend(editor.destinations(inst).filter_map(|it| editor.first(it))),
            }
        }
    }
    found
}
