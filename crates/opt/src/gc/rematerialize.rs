//! Computes a derived pointer again from its relocated base, where that is cheaper than keeping it.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Opcode, Sort, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::names::Names;
use super::rewrite::Roots;

/// A chain that costs this much is not computed again.
pub const DEFAULT_THRESHOLD: u32 = 6;
const MAX_LENGTH: usize = 10;
const VARIABLE_INDEX_COST: u32 = 2;

/// The instructions that lead to a pointer from its base, last first.
struct Chain {
    steps: SmallVec<[Inst; 4]>,
    base: Value,
    cost: u32,
}

impl Chain {
    fn to(editor: &Editor, derived: Inst, base: Value) -> Option<Self> {
        let (mut steps, mut root, mut cost) = (SmallVec::new(), Value::from(derived), 0);
        while let Some(step) = editor
            .made_by(root, Opcode::GetElementPtr)
            .or(editor.made_by(root, Opcode::BitCast))
        {
            if steps.len() == MAX_LENGTH {
                return None;
            }
            let is_variable = |&index| editor.module.as_signed(index).is_none();
            if editor.operands(step)[1..].iter().any(is_variable) {
                cost += VARIABLE_INDEX_COST;
            }
            steps.push(step);
            root = editor.operand(step, 0);
        }
        let is_rooted = root == base || are_equal_phis(editor, [root, base]);
        (is_rooted && !steps.is_empty()).then_some(Self { steps, base, cost })
    }

    fn copy(&self, editor: &mut Editor, names: &mut Names, before: Inst) -> Inst {
        let mut last = self.base;
        for &step in self.steps.iter().rev() {
            let mut operands = SmallVec::<[Value; 4]>::from_slice(editor.operands(step));
            operands[0] = last;
            let copy = editor.duplicate(step, before, &operands);
            names.derive(editor, copy, step, [".remat"; 2]);
            last = copy.into();
        }
        last.as_inst().expect("a chain has a step")
    }
}

fn are_equal_phis(editor: &Editor, values: [Value; 2]) -> bool {
    let [Some(one), Some(other)] = values.map(|it| editor.made_by(it, Opcode::Phi)) else {
        return false;
    };
    editor.block_of(one) == editor.block_of(other) && editor.operands(one) == editor.operands(other)
}

/// Which chains are computed again.
#[derive(Clone, Copy)]
pub struct Policy {
    pub threshold: u32,
    /// Whether the back end comes next, where a constant offset at its use is part of an address.
    pub are_offsets_free: bool,
}

/// Moves a chain to its uses if those are fewer than the safepoints that it lives through.
pub fn move_to_uses(editor: &mut Editor, names: &mut Names, roots: &mut Roots, policy: Policy) {
    let mut crossings = FxHashMap::<Inst, usize>::default();
    for &pointer in roots.live.iter().flatten() {
        *crossings.entry(pointer).or_default() += 1;
    }
    let mut moved = FxHashSet::default();
    for &pointer in &roots.order {
        let base = roots.bases[&pointer];
        let Some(chain) = Chain::to(editor, pointer, base).filter(|it| it.cost < policy.threshold)
        else {
            continue;
        };
        let mut users = Vec::from_iter(editor.users(pointer));
        let crossed = crossings.get(&pointer).copied().unwrap_or(0);
        let is_local =
            matches!(users[..], [user] if editor.block_of(user) == editor.block_of(pointer));
        let pays = crossed > users.len()
            || chain.cost == 0 && (crossed == users.len() || policy.are_offsets_free);
        if !pays || is_local || users.iter().any(|&it| editor.opcode(it) == Opcode::Phi) {
            continue;
        }
        users.order_by(|a, b| b.cmp(a));
        users.dedup();
        for user in users {
            let copy = chain.copy(editor, names, user);
            for position in 0..editor.operands(user).len() {
                if editor.operand(user, position) == pointer.into() {
                    editor.set_operand(user, position, copy);
                }
            }
            roots.bases.insert(copy, base);
        }
        moved.insert(pointer);
    }
    for live in &mut roots.live {
        live.retain(|pointer| !moved.contains(pointer));
    }
}

/// Copies each cheap chain to just after the safepoints that it lives through, and takes it off
/// their lists. Gives each pointer with a copy that stands for it from there on.
pub fn copy_after_safepoints(
    editor: &mut Editor,
    names: &mut Names,
    roots: &mut Roots,
    threshold: u32,
) -> Vec<(Inst, Inst)> {
    let mut copies = Vec::new();
    for (&safepoint, live) in roots.safepoints.iter().zip(&mut roots.live) {
        let successors = SmallVec::<[_; 2]>::from_iter(editor.destinations(safepoint));
        live.retain(|&pointer| {
            let is_cheap =
                |chain: &Chain| chain.cost * (successors.len().max(1) as u32) < threshold;
            let Some(chain) = Chain::to(editor, pointer, roots.bases[&pointer]).filter(is_cheap)
            else {
                return true;
            };
            let starts = successors
                .iter()
                .map(|&block| editor.insertion_point(block));
            for place in SmallVec::<[_; 2]>::from_iter(starts.chain(editor.next(safepoint))) {
                copies.push((pointer, chain.copy(editor, names, place)));
            }
            false
        });
    }
    copies
}
