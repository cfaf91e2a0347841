//! What instructions cost, for the passes that trade size or work for speed.
//!
//! The unit is about one machine instruction.

use lindworm_ir::Opcode::*;
use lindworm_ir::{Inst, InstTable, Intrinsic, Module};

use crate::Machine;

/// What a call costs besides its arguments.
pub const CALL: u32 = 5;

/// What the instructions and selects that replace a branch may cost.
pub const BRANCH: u32 = 6;

fn intrinsic(module: &Module, table: &InstTable, call: Inst) -> Option<Intrinsic> {
    module.intrinsic(table.operand(call, 0))
}

fn is_marker(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
}

impl Machine {
    /// What an instruction adds to each caller that its function is inlined into.
    #[inline]
    pub fn inlining_cost(&self, module: &Module, table: &InstTable, inst: Inst) -> u32 {
        let operands = table.operands(inst);
        match table.opcode(inst) {
            Phi | Br | Ret | Unreachable | Alloca | Freeze | ExtractValue | InsertValue => 0,
            Trunc | BitCast | PtrToInt | IntToPtr => 0,
            GetElementPtr => u32::from(operands[1..].iter().any(|it| it.as_inst().is_some())),
            Switch => 2 + operands.len() as u32 / 2,
            Call | Invoke => match intrinsic(module, table, inst) {
                Some(intrinsic) if is_marker(intrinsic) || intrinsic == Intrinsic::Assume => 0,
                Some(Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet) => CALL,
                Some(_) => 1,
                None => CALL + operands.len() as u32 - 1,
            },
            _ => 1,
        }
    }

    /// What a copy of an instruction for some of the paths through it adds.
    #[inline]
    pub fn copying_cost(&self, module: &Module, table: &InstTable, inst: Inst) -> usize {
        match table.opcode(inst) {
            Phi | Br | Trunc | ExtractValue | BitCast | Freeze => 0,
            Call => intrinsic(module, table, inst).map_or(4, |it| usize::from(!is_marker(it))),
            Switch => table.operands(inst).len() / 2,
            _ => 1,
        }
    }

    /// What an instruction adds to each copy of an unrolled loop.
    #[inline]
    pub fn unrolling_cost(&self, module: &Module, table: &InstTable, inst: Inst) -> usize {
        match table.opcode(inst) {
            Call if intrinsic(module, table, inst).is_none() => 8,
            _ => 1,
        }
    }

    /// What it costs to run an instruction needlessly.
    #[inline]
    pub fn speculation_cost(&self, module: &Module, table: &InstTable, inst: Inst) -> u32 {
        match table.opcode(inst) {
            Trunc | BitCast | PtrToInt | IntToPtr | ExtractValue | InsertValue | Freeze => 0,
            UDiv | SDiv | URem | SRem | FDiv | FRem => BRANCH,
            Call if module.types.scalar(table.ty(inst)).is_float() => BRANCH,
            Load | Mul | FAdd | FSub | FMul => 2,
            _ => 1,
        }
    }
}
