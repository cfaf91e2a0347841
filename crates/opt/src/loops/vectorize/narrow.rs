//! Finds how few bits the lanes of each integer need.
//!
//! C computes in `int` what it loads and stores as bytes. A walk forwards bounds each value, and a
//! walk backwards finds how many of its low bits are used. A lane holds those bits, or else the
//! whole value, which is extended wherever more are wanted.

use lindworm_analysis::integers::{Width, literal};
use lindworm_analysis::ranges::{Range, selecting_predicate};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Intrinsic, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::accesses::Way;
use super::plan::Plan;
use crate::support::lanes::lane_operands;

/// The lanes of one instruction.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub result: Type,
    /// The type in which its integer operands are taken, if that is not their own.
    pub operands: Option<Type>,
    /// Whether the value is never negative, so that `zext` gives it back.
    pub is_unsigned: bool,
    /// Whether the operands are never negative, and may use the top bit of their narrower lanes.
    pub has_unsigned_operands: bool,
}

/// The least and the greatest value, read as signed.
#[derive(Clone, Copy)]
struct Bounds(i128, i128);

impl Bounds {
    fn of_type(bits: u32) -> Self {
        Self(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    fn around(numbers: impl IntoIterator<Item = i128>) -> Self {
        numbers
            .into_iter()
            .fold(Self(i128::MAX, i128::MIN), |all, it| {
                Self(all.0.min(it), all.1.max(it))
            })
    }

    fn signed_bits(self) -> u32 {
        129 - (self.0.min(0).unsigned_abs().saturating_sub(1) | self.1.max(0) as u128)
            .leading_zeros()
    }

    /// The bits from which `zext` or `sext` gives the value back.
    fn bits(self) -> u32 {
        self.signed_bits() - u32::from(self.0 >= 0)
    }
}

struct Narrowing<'a, 'm> {
    editor: &'a Editor<'m>,
    bounds: FxHashMap<Inst, Bounds>,
    demands: FxHashMap<Inst, u32>,
}

pub fn choose_lanes(editor: &Editor, plan: &Plan) -> FxHashMap<Inst, Lanes> {
    let mut narrowing = Narrowing {
        editor,
        bounds: FxHashMap::default(),
        demands: FxHashMap::default(),
    };
    for &inst in &plan.insts {
        if let Some(bits) = editor.ty(inst).int_bits() {
            let (whole, is_carried) = (
                Bounds::of_type(bits),
                editor.opcode(inst) == Opcode::Phi && editor.block_of(inst) == plan.cycle.header,
            );
            let found = narrowing
                .bound(inst, bits)
                .filter(|it| !is_carried && it.0 >= whole.0 && it.1 <= whole.1);
            narrowing.bounds.insert(inst, found.unwrap_or(whole));
        }
    }
    for &phi in &plan.handover.carried {
        narrowing.demand(editor.incoming_value(phi, plan.cycle.latch), 64);
    }
    for way in &plan.accesses.ways {
        if let Way::Gathered(gather) = way {
            narrowing.demand(gather.index, 64);
        }
    }
    let insts = plan
        .insts
        .iter()
        .rev()
        .filter(|it| !plan.handover.carried.contains(it));
    insts.map(|&inst| (inst, narrowing.choose(inst))).collect()
}

impl Narrowing<'_, '_> {
    fn bounds_of(&self, value: Value) -> Bounds {
        let known = value.as_inst().and_then(|it| self.bounds.get(&it)).copied();
        known.unwrap_or_else(|| {
            let width = Width::of_value(self.editor, value).expect("an integer");
            let (least, most) = Range::of(self.editor, value, width).signed;
            Bounds(least.min(most).into(), most.max(least).into())
        })
    }

    /// Bounds that are right if they fit the type.
    fn bound(&self, inst: Inst, bits: u32) -> Option<Bounds> {
        let editor = self.editor;
        if editor.opcode(inst) == Opcode::Phi {
            return Some(Bounds::around(
                editor
                    .incoming(inst)
                    .map(|it| self.bounds_of(it.0))
                    .flat_map(|it| [it.0, it.1]),
            ));
        }
        let operands = lane_operands(editor, inst)?;
        let operands = &operands[usize::from(editor.opcode(inst) == Opcode::Select)..];
        let from = editor.value_type(operands[0]).int_bits()?;
        let (x, y) = (
            self.bounds_of(operands[0]),
            self.bounds_of(operands[operands.len() - 1]),
        );
        let amount = (y.0 == y.1 && (0..bits.into()).contains(&y.0)).then_some(y.0);
        Some(match (editor.opcode(inst), editor.intrinsic(inst)) {
            (Opcode::ZExt, _) if x.0 < 0 => Bounds(0, (1 << from) - 1),
            (Opcode::ZExt | Opcode::SExt | Opcode::Trunc, _) => x,
            (Opcode::Add, _) => Bounds(x.0 + y.0, x.1 + y.1),
            (Opcode::Sub, _) => Bounds(x.0 - y.1, x.1 - y.0),
            (Opcode::Mul, _) => Bounds::around([x.0 * y.0, x.0 * y.1, x.1 * y.0, x.1 * y.1]),
            (Opcode::Shl, _) => Bounds(x.0 << amount?, x.1 << amount?),
            (Opcode::LShr, _) if x.0 < 0 => Bounds(0, ((1 << bits) - 1) >> amount?),
            (Opcode::LShr | Opcode::AShr, _) => Bounds(x.0 >> amount?, x.1 >> amount?),
            (Opcode::And, _) => Bounds(
                0,
                [x, y].iter().filter(|it| it.0 >= 0).map(|it| it.1).min()?,
            ),
            (Opcode::Or | Opcode::Xor, _) if x.0.min(y.0) >= 0 => {
                Bounds(0, (1 << x.bits().max(y.bits())) - 1)
            }
            (Opcode::UDiv | Opcode::SDiv, _) if x.0 >= 0 && y.0 > 0 => Bounds(0, x.1 / y.0),
            (Opcode::Select, _) => Bounds::around([x.0, x.1, y.0, y.1]),
            (_, Some(Intrinsic::UMin | Intrinsic::UMax)) if x.0.min(y.0) < 0 => return None,
            (_, Some(Intrinsic::SMin | Intrinsic::UMin)) => Bounds(x.0.min(y.0), x.1.min(y.1)),
            (_, Some(Intrinsic::SMax | Intrinsic::UMax)) => Bounds(x.0.max(y.0), x.1.max(y.1)),
            (_, Some(Intrinsic::Abs)) => Bounds(0, x.1.max(-x.0)),
            _ => return None,
        })
    }

    fn demand(&mut self, value: Value, bits: u32) {
        if let Some(inst) = value.as_inst() {
            let demand = self.demands.entry(inst).or_default();
            *demand = bits.max(*demand);
        }
    }

    /// Chooses an instruction's lanes once all its users have, and passes its demand on.
    fn choose(&mut self, inst: Inst) -> Lanes {
        let (editor, ty) = (self.editor, self.editor.ty(inst));
        let is_unsigned = self.bounds.get(&inst).is_some_and(|it| it.0 >= 0);
        let mut lanes = Lanes {
            result: ty,
            operands: None,
            is_unsigned,
            has_unsigned_operands: false,
        };
        let mut demanded = 64;
        if let Some(narrow) = self.narrower(inst) {
            (lanes.operands, lanes.has_unsigned_operands, demanded) = (
                Some(Type::int(narrow.bits)),
                narrow.is_unsigned,
                narrow.demand,
            );
            lanes.is_unsigned |= narrow.is_unsigned && ty != Type::I1;
            lanes.result = if ty == Type::I1 {
                ty
            } else {
                Type::int(narrow.bits)
            };
        }
        for &operand in editor.operands(inst) {
            self.demand(operand, demanded);
        }
        lanes
    }

    /// Whether this is part of `(x & y) == z`, where `x` has full lanes anyway. To narrow it would
    /// cost more than it saves.
    fn is_in_bit_test(&self, inst: Inst) -> bool {
        let editor = self.editor;
        let masked = match editor.opcode(inst) {
            Opcode::ICmp => editor.operand(inst, 0),
            _ => inst.into(),
        };
        let is_full = |value: Inst| match editor.opcode(value) {
            Opcode::LShr | Opcode::AShr => {
                literal(editor.module, editor.operand(value, 1)).is_none()
            }
            opcode => opcode == Opcode::Load,
        };
        editor.made_by(masked, Opcode::And).is_some_and(|and| {
            editor.has_one_use(masked)
                && editor
                    .users(and)
                    .all(|it| editor.opcode(it) == Opcode::ICmp)
                && editor.operand(and, 0).as_inst().is_some_and(is_full)
        })
    }

    /// The lanes in which an operation on integers still gives the bits that are used.
    fn narrower(&self, inst: Inst) -> Option<Narrow> {
        use Opcode::*;
        let (editor, opcode) = (self.editor, self.editor.opcode(inst));
        let typed = if opcode == ICmp {
            editor.value_type(editor.operand(inst, 0))
        } else {
            editor.ty(inst)
        };
        let own = typed.int_bits().filter(|&bits| bits >= 8)?;
        if own <= 32 && self.is_in_bit_test(inst) {
            return None;
        }
        let used = self.demands.get(&inst).map_or(own, |&it| it.min(own));
        // Processors multiply, divide and shift no lanes of a byte.
        let least = if matches!(opcode, Mul | Shl | LShr | AShr | UDiv | SDiv | URem | SRem) {
            16
        } else {
            8
        };
        let amount = || Some(literal(editor.module, editor.operand(inst, 1))?.min(64) as u32);
        let lanes = |bits: u32| bits.max(least).next_power_of_two().min(own);
        let low = |demand, at_least: u32| Narrow {
            bits: lanes(at_least.max(demand)),
            demand,
            is_unsigned: false,
        };
        let whole = |bits, is_unsigned| Narrow {
            bits: lanes(bits),
            demand: lanes(bits),
            is_unsigned,
        };
        let modular = |at_least: u32| match self.bounds[&inst].bits() {
            fitting if fitting < used => whole(fitting.max(at_least), false),
            _ => low(used, at_least),
        };
        let exact = |operands: &[Value], allows_signs: bool, at_least: u32| {
            let all = Bounds::around(
                operands
                    .iter()
                    .map(|&it| self.bounds_of(it))
                    .flat_map(|it| [it.0, it.1]),
            );
            (all.0 >= 0 || allows_signs).then(|| whole(all.bits().max(at_least), all.0 >= 0))
        };
        match (opcode, editor.intrinsic(inst)) {
            (Add | Sub | Mul | And | Or | Xor | Select | Phi | ZExt | SExt | Trunc, _) => {
                Some(modular(0))
            }
            (Shl, _) => Some(modular(amount()? + 1)),
            (LShr | AShr, _) => {
                let by_use = low((used + amount()?).min(own), amount()? + 1);
                let by_bounds = exact(&editor.operands(inst)[..1], opcode == AShr, amount()? + 1);
                Some(
                    by_bounds
                        .filter(|it| it.bits < by_use.bits)
                        .unwrap_or(by_use),
                )
            }
            (ICmp, _) => exact(editor.operands(inst), true, 0),
            (UDiv | SDiv | URem | SRem, _) => exact(editor.operands(inst), false, 0),
            (_, Some(Intrinsic::Abs)) => Some(whole(
                self.bounds_of(editor.operand(inst, 1)).signed_bits(),
                false,
            )),
            (_, Some(extreme)) => selecting_predicate(extreme)
                .and_then(|_| exact(&editor.operands(inst)[1..], true, 0)),
            _ => None,
        }
    }
}

struct Narrow {
    bits: u32,
    /// How many low bits of the operands count.
    demand: u32,
    is_unsigned: bool,
}
