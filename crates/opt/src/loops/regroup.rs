//! `loop-regroup`: shortens the chain by which each round of a loop waits for the round before.
//!
//! In `min(min(carried, a), b)` the carried value passes two operations, and in `min(carried, min(a, b))`
//! one. That is done for integer minimums, maximums and products, which take a processor two cycles or
//! more. The new operations have no flags. The time is linear in each innermost loop.

use lindworm_analysis::{Flow, Loop};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, Inst, Intrinsic, Opcode, Value};
use rustc_hash::FxHashMap;

use crate::support::dead_code::remove_with_operands;

/// An operation whose operands can be regrouped at will.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Product,
    Extreme(Intrinsic),
}

impl Link {
    fn of(editor: &Editor, inst: Inst) -> Option<(Self, [Value; 2])> {
        use Intrinsic::*;
        match (editor.opcode(inst), editor.intrinsic(inst)) {
            (Opcode::Mul, _) => Some((Self::Product, editor.first_operands(inst))),
            (_, Some(extreme @ (SMin | SMax | UMin | UMax))) => {
                let [_, lhs, rhs] = editor.first_operands(inst);
                Some((Self::Extreme(extreme), [lhs, rhs]))
            }
            _ => None,
        }
    }

    fn make(self, editor: &mut Editor, before: Inst, [lhs, rhs]: [Value; 2]) -> Value {
        let (ty, mut cursor) = (editor.ty(before), editor.at(before));
        match self {
            Self::Product => cursor.binary(Opcode::Mul, Flags::empty(), lhs, rhs),
            Self::Extreme(extreme) => cursor.intrinsic(extreme, &[ty], &[lhs, rhs]).into(),
        }
    }
}

/// For each value of a loop, a bit for each of the header's first 64 phis that it is computed from.
struct Origins {
    bits: FxHashMap<Inst, u64>,
    /// The phis that are computed from themselves, other than by a counter's step.
    carried: u64,
}

impl Origins {
    fn new(editor: &Editor, cycle: &Loop) -> Self {
        let phis = || {
            editor
                .phis(cycle.header)
                .zip((0..u64::BITS).map(|it| 1 << it))
        };
        let mut origins = Self {
            bits: phis().collect(),
            carried: 0,
        };
        for inst in cycle.insts(editor) {
            let operands = editor.operands(inst).iter();
            let bits = operands.fold(0, |bits, &it| bits | origins.of(it));
            origins.bits.entry(inst).or_insert(bits);
        }
        for (phi, bit) in phis() {
            let next = editor.incoming_value(phi, cycle.latch);
            let is_step = next.as_inst().is_some_and(|step| {
                let is_fixed = |&it: &Value| it == phi.into() || cycle.is_invariant(editor, it);
                matches!(editor.opcode(step), Opcode::Add | Opcode::GetElementPtr)
                    && editor.operands(step).iter().all(is_fixed)
            });
            origins.carried |= if is_step { 0 } else { origins.of(next) & bit };
        }
        origins
    }

    fn of(&self, value: Value) -> u64 {
        let bits = value.as_inst().and_then(|it| self.bits.get(&it));
        bits.copied().unwrap_or(0)
    }

    fn is_late(&self, value: Value) -> bool {
        self.of(value) & self.carried != 0
    }
}

pub fn run(editor: &mut Editor, flow: &mut Flow) -> bool {
    super::for_innermost(editor, flow, |editor, cycle| {
        let link = |value: Value| Link::of(editor, value.as_inst()?);
        let continues = |&inst: &Inst| {
            link(inst.into()).is_some_and(|(outer, operands)| {
                let mut inner = operands.into_iter().filter_map(link);
                inner.any(|it| it.0 == outer)
            })
        };
        let links: Vec<Inst> = cycle.insts(editor).filter(continues).collect();
        if !links.is_empty() {
            let mut origins = Origins::new(editor, &cycle);
            for outer in links {
                regroup(editor, &mut origins, outer);
            }
        }
    })
}

/// `(late op a) op b` => `late op (a op b)`
fn regroup(editor: &mut Editor, origins: &mut Origins, outer: Inst) -> Option<()> {
    let late_first = |[lhs, rhs]: [Value; 2]| match (origins.is_late(lhs), origins.is_late(rhs)) {
        (true, false) => Some([lhs, rhs]),
        (false, true) => Some([rhs, lhs]),
        _ => None,
    };
    let (link, operands) = Link::of(editor, outer)?;
    let [inner, second] = late_first(operands)?;
    let inner = inner
        .as_inst()
        .filter(|&it| editor.has_one_use(it) && editor.block_of(it) == editor.block_of(outer))?;
    let (_, operands) = Link::of(editor, inner).filter(|it| it.0 == link)?;
    let [late, first] = late_first(operands)?;

    let early = link.make(editor, outer, [first, second]);
    let regrouped = link.make(editor, outer, [late, early]);
    let bits = origins.of(outer.into());
    origins.bits.insert(regrouped.as_inst()?, bits);
    editor.replace_uses(outer, regrouped);
    remove_with_operands(editor, outer);
    Some(())
}
