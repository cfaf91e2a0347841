//! What instructions cost, for the passes that trade size or work for speed.
//!
//! The unit is about one machine instruction.

use lindworm_ir::Opcode::*;
use lindworm_ir::{Inst, InstTable, Intrinsic, Module, Opcode, Type};

use crate::Machine;
use crate::x86::Extensions;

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
    #[inline(always)]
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

/// What is done to each lane of a vector.
#[derive(Clone, Copy)]
pub struct LaneWork {
    /// The instruction.
    pub opcode: Opcode,
    /// The intrinsic, if it is a call.
    pub intrinsic: Option<Intrinsic>,
    /// The type of the operands' lanes.
    pub from: Type,
    /// That of the result's.
    pub to: Type,
    /// Whether the last operand is the same in all lanes.
    pub is_uniform: bool,
    /// Whether it is a constant.
    pub is_constant: bool,
}

/// What moving one value into a vector or out of it costs.
pub const LANE_MOVE: u32 = 1;

fn bits_of(ty: Type) -> u32 {
    ty.int_bits().or(ty.float_bits()).unwrap_or(64).max(8)
}

/// Vectors.
impl Machine {
    fn has(&self, extensions: Extensions) -> bool {
        match self {
            Self::X86_64(features) => features.has(extensions),
            _ => true,
        }
    }

    /// How many registers so many lanes of a type fill.
    pub fn registers(&self, lane: Type, lanes: u32) -> u32 {
        (bits_of(lane) / 8 * lanes).div_ceil(self.vector_bytes().max(1))
    }

    /// Whether loads and stores of such lanes can take a mask.
    pub fn has_masked_access(&self, lane: Type) -> bool {
        matches!(self, Self::X86_64(features) if features.has(Extensions::AVX2))
            && bits_of(lane) >= 32
    }

    /// What some work costs on one scalar.
    pub fn scalar_cost(&self, work: LaneWork) -> u32 {
        use Intrinsic::{
            CopySign, FpToSiSat, FpToUiSat, MaxNum, Maximum, MinNum, Minimum, Round, Sqrt,
        };
        match (work.opcode, work.intrinsic) {
            (Trunc | BitCast | PtrToInt | IntToPtr | Freeze | ZExt, _) => 0,
            (UDiv | SDiv | URem | SRem, _) if work.is_constant => 4,
            (UDiv | SDiv | URem | SRem, _) => 12,
            (FDiv, _) | (_, Some(Sqrt | Round)) => 6,
            (_, Some(FpToSiSat | FpToUiSat | MinNum | MaxNum | Minimum | Maximum | CopySign)) => 4,
            (_, Some(Intrinsic::Ctpop)) if !self.has(Extensions::POPCNT) => 12,
            (Call, _) => 2,
            _ => 1,
        }
    }

    /// What some work costs on so many lanes.
    pub fn vector_cost(&self, work: LaneWork, lanes: u32) -> u32 {
        let registers = self
            .registers(work.from, lanes)
            .max(self.registers(work.to, lanes));
        match self.register_cost(work) {
            Some(cost) => cost * registers,
            None => lanes * (self.scalar_cost(work) + 3 * LANE_MOVE),
        }
    }

    /// What some work costs for each register, unless it goes lane by lane.
    fn register_cost(&self, work: LaneWork) -> Option<u32> {
        let (bits, is_x86) = (bits_of(work.from), matches!(self, Self::X86_64(_)));
        let [has_sse4, has_avx2] = [Extensions::SSE4_2, Extensions::AVX2].map(|it| self.has(it));
        let has_long_integer = [work.from, work.to].contains(&Type::I64);
        Some(match work.opcode {
            Call => return self.intrinsic_cost(work.intrinsic?, bits),
            BitCast | PtrToInt | IntToPtr | Freeze => 0,
            Mul if bits == 64 => is_x86.then_some(6)?,
            Mul if is_x86 && (bits == 8 || bits == 32 && !has_sse4) => 6,
            Shl | LShr | AShr if is_x86 && !work.is_uniform => {
                (has_avx2 && bits >= 32).then_some(2)?
            }
            AShr if is_x86 && matches!(bits, 8 | 64) => 4,
            Shl | LShr if is_x86 && bits == 8 => 2,
            UDiv | SDiv | URem | SRem => {
                (work.is_constant && matches!(bits, 16 | 32)).then_some(bits / 4)?
            }
            FDiv => 6,
            FRem => return None,
            ICmp if bits == 64 && !has_sse4 => 6,
            Select if !has_sse4 => 3,
            FpToSi | FpToUi | SiToFp | UiToFp if is_x86 && has_long_integer => return None,
            FpToUi | UiToFp if is_x86 => 4,
            Trunc if is_x86 => 2,
            SExt if !has_sse4 => 2,
            _ => 1,
        })
    }

    fn intrinsic_cost(&self, intrinsic: Intrinsic, bits: u32) -> Option<u32> {
        use Intrinsic::*;
        let (is_x86, has_sse4) = (
            matches!(self, Self::X86_64(_)),
            self.has(Extensions::SSE4_1),
        );
        Some(match intrinsic {
            UMin | UMax | SMin | SMax | Abs if bits == 64 => {
                if has_sse4 {
                    3
                } else {
                    9
                }
            }
            UMin | UMax | SMin | SMax | Abs if !has_sse4 && bits == 32 => 4,
            UAddSat | USubSat | SAddSat | SSubSat if is_x86 && bits > 16 => 5,
            Floor | Ceil | Intrinsic::Trunc | Rint | NearbyInt | RoundEven => {
                has_sse4.then_some(1)?
            }
            Round => has_sse4.then_some(4)?,
            Fma => self.has(Extensions::FMA).then_some(1)?,
            BSwap => {
                if self.has(Extensions::SSSE3) {
                    1
                } else {
                    6
                }
            }
            Ctpop | BitReverse => 10,
            Ctlz | Cttz => (!is_x86 && bits < 64).then_some(3)?,
            Sqrt | FpToSiSat | FpToUiSat => 6,
            MinNum | MaxNum | Minimum | Maximum | CopySign | FShl | FShr => 4,
            _ => 1,
        })
    }
}
