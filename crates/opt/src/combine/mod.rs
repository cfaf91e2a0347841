//! `instcombine` and `instsimplify`: small rules, applied until none fits.
//!
//! One sweep visits the instructions that edits have touched, each after its operands. What that
//! touches in turn comes from the editor's worklist. So a second run costs little more than what
//! changed since the first. A budget, linear in the function's size, bounds the whole.
//!
//! The rules in `support::simplify` only find values that exist. The others make instructions, and move
//! toward LLVM's canonical forms, for which the back end is tuned.

mod address;
mod aggregate;
#[cfg(feature = "passes")]
mod amdgpu;
mod arithmetic;
mod bitwise;
mod builder;
mod call;
mod cast;
mod compare;
mod control;
mod demanded_bits;
mod demanded_lanes;
mod float;
mod library;
mod memory;
mod permutation;
mod phi;
mod select;
mod shift;
#[cfg(test)]
mod tests;
mod vector;

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode, Value};

use crate::Parameters;
use crate::support::dead_code::{is_dead, remove_with_operands};
use crate::support::pattern::Op;
use crate::support::simplify::simplify;
use builder::Combiner;

/// How many visits each instruction may have on average. Only rules that undo each other need more.
const VISITS_PER_INST: usize = 24;

/// The folds for one target's own intrinsics.
struct TargetRules {
    /// How the target's triples start, and its intrinsics' names after `llvm.`.
    name: &'static str,
    /// Like any rule, for a call of the intrinsic with this name, which lacks the target's prefix.
    call: fn(&mut Combiner, &[u8]) -> Option<Value>,
    /// A cheaper value for a call whose result is needed only in some lanes.
    lanes: fn(&mut Combiner, Inst, &[u8], u64) -> Option<Value>,
}

/// We make no code for these, so only a pipeline meets their modules.
const TARGETS: &[TargetRules] = &[
    #[cfg(feature = "passes")]
    amdgpu::RULES,
];

/// Which rules apply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Those that make nothing.
    Simplify,
    /// All that leave the edges alone.
    Combine,
    /// Also folds branches on constants, and so removes dead code before it is visited.
    Prune,
}

impl Reach {
    /// What the parameters of `instcombine` ask for.
    pub fn of(parameters: &Parameters) -> Self {
        match parameters.switch("prune") {
            Some(true) => Self::Prune,
            _ => Self::Combine,
        }
    }
}

/// Applies rules to all that is touched.
pub fn run(editor: &mut Editor, flow: &mut Flow, reach: Reach) {
    flow.update(editor);
    let (budget, version) = (
        VISITS_PER_INST * (editor.size() + 16),
        editor.flow_version(),
    );
    let mut cx = Combiner::new(editor, flow, reach, budget);
    for &block in flow.order() {
        if cx.flow_version() != version && has_lost_entry(&cx, block) {
            cx.editor
                .make_unreachable(cx.first(block).expect("a terminator"));
        } else if cx.editor.take_block_touch(block) {
            sweep(&mut cx, block);
        }
    }
    if cx.flow_version() != version {
        let budget = cx.budget;
        flow.update(editor);
        cx = Combiner::new(editor, flow, reach, budget);
    }
    while let Some(inst) = cx.editor.pop_touched() {
        visit(&mut cx, inst);
    }
}

/// Whether the only edges left into a block come from blocks that it dominates.
fn has_lost_entry(cx: &Combiner, block: Block) -> bool {
    block != Block::ENTRY
        && cx
            .predecessors(block)
            .all(|from| cx.flow.rank(from) >= cx.flow.rank(block) && cx.flow.dominates(block, from))
}

fn sweep(cx: &mut Combiner, block: Block) {
    let mut next = cx.first(block);
    while let Some(inst) = next {
        let before = cx.previous(inst);
        next = match cx.editor.take_touch(inst) && visit(cx, inst) {
            // What a rule has made stands just before where its instruction stood.
            true => resume_point(cx, block, before),
            false => cx.next(inst),
        };
    }
}

fn resume_point(cx: &Combiner, block: Block, mut before: Option<Inst>) -> Option<Inst> {
    while let Some(gone) = before.filter(|&it| !cx.is_placed(it)) {
        before = cx.previous(gone);
    }
    before.map_or(cx.first(block), |before| cx.next(before))
}

/// Applies the first rule that fits an instruction, and says whether there was one.
#[inline(always)]
fn visit(cx: &mut Combiner, inst: Inst) -> bool {
    if cx.budget == 0 {
        return false;
    }
    cx.budget -= 1;
    if is_dead(cx, inst) {
        remove_with_operands(cx.editor, inst);
        return true;
    }
    !is_inert(cx, inst) && rewrite(cx, inst)
}

/// Whether no rule is for an instruction. A pipeline leaves a load through a computed address to `gvn`.
#[inline(always)]
fn is_inert(cx: &Combiner, inst: Inst) -> bool {
    match cx.opcode(inst) {
        Opcode::Br | Opcode::Ret | Opcode::Unreachable => true,
        Opcode::Load => cx.reach == Reach::Prune && cx.operand(inst, 0).as_inst().is_some(),
        Opcode::GetElementPtr => address::is_settled(cx, inst),
        _ => false,
    }
}

#[inline(never)]
fn rewrite(cx: &mut Combiner, inst: Inst) -> bool {
    cx.inst = inst;
    let operands = cx.operands(inst);
    let old: [Option<Inst>; 4] = std::array::from_fn(|at| operands.get(at)?.as_inst());
    let Some(value) = apply_rules(cx, inst) else {
        return false;
    };
    if value != inst.into() {
        if let Some(new) = value
            .as_inst()
            .filter(|&new| new > inst && cx.name(new).is_empty())
        {
            cx.editor.name_after(new, inst, "");
        }
        cx.editor.replace_uses(inst, value);
        remove_with_operands(cx.editor, inst);
    } else if cx.is_placed(inst) {
        cx.editor.touch(inst);
    }
    for operand in old.into_iter().flatten() {
        if cx.is_placed(operand) && is_dead(cx, operand) {
            remove_with_operands(cx.editor, operand);
        }
    }
    true
}

/// What replaces an instruction: itself, if it was changed in place or removed.
fn apply_rules(cx: &mut Combiner, inst: Inst) -> Option<Value> {
    use Opcode::*;
    let operation = cx.operation(inst);
    let simpler = match operation.opcode {
        Store | Alloca | CondBr | Switch | Invoke => None,
        Call if cx.editor.intrinsic(inst).is_none() => None,
        Phi => phi::simplify(cx, inst),
        _ => simplify(cx, operation, cx.operands(inst)),
    };
    if simpler.is_some() || cx.reach == Reach::Simplify {
        return simpler;
    }
    let op = &match operation.opcode {
        GetElementPtr | Load | Store | Alloca | Phi | CondBr | Switch => {
            Op::without_numbers(operation, cx.operands(inst))
        }
        _ => Op::new(cx, operation, cx.operands(inst)),
    };
    if operation.opcode.is_commutative()
        && op.lhs.as_constant().is_some()
        && op.rhs.as_inst().is_some()
    {
        return cx.change_operands(&[op.rhs, op.lhs]);
    }
    let combined = match operation.opcode {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor
            if !op.is_narrow =>
        {
            None
        }
        Add => arithmetic::add(cx, op),
        Sub => arithmetic::sub(cx, op),
        Mul => arithmetic::mul(cx, op),
        UDiv | SDiv | URem | SRem => arithmetic::divide(cx, op),
        Shl | LShr | AShr => shift::shift(cx, op),
        And => bitwise::and(cx, op),
        Or => bitwise::or(cx, op),
        Xor => bitwise::xor(cx, op),
        Trunc => cast::trunc(cx, op),
        ZExt | SExt => cast::extend(cx, op),
        BitCast | PtrToInt | IntToPtr => cast::reinterpret(cx, op),
        ICmp => compare::compare(cx, op),
        Select => select::select(cx, op),
        FAdd | FSub | FMul | FDiv | FCmp | FpTrunc | SiToFp => return float::float(cx, op),
        GetElementPtr => return address::element_address(cx, op),
        Load => return memory::load(cx, op),
        Store => return memory::store(cx, op),
        Alloca => return memory::alloca(cx, op),
        Call | Invoke => return call::call(cx, op),
        ExtractValue => aggregate::extract_value(cx, op),
        InsertValue => return aggregate::insert_value(cx, op),
        ExtractElement | InsertElement | ShuffleVector => return vector::vector(cx, op),
        Freeze => None,
        Phi => return phi::phi(cx, op),
        CondBr | Switch => return control::branch(cx, op),
        _ => return None,
    };
    combined.or_else(|| phi::merge_operand(cx, op))
}
