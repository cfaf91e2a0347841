//! The one table of instructions. Selection names its rows, the `-O2` tier asks them what an
//! instruction does, and the encoder takes their bytes.
//!
//! A new instruction is one line in [`rows`]. The encoder's tests hold every line against a
//! disassembler.

mod op;
mod rows;

use lindworm_ir::Opcode;
use lindworm_target::x86::Extensions;

pub use op::{Op, Size, Traits};
pub use rows::*;

use crate::form::Immediate;

/// What the table says of an instruction besides its encoding, which each [`Op`] carries.
pub struct Row {
    name: &'static str,
    pub does: Does,
    pub reads: Reads,
    pub needs: Needs,
}

impl Row {
    pub fn mnemonic(&self) -> &'static str {
        self.name
            .split_once('_')
            .map_or(self.name, |(mnemonic, _)| mnemonic)
    }
}

/// Where the operands are encoded, in their order, as in Intel's manual.
///
/// `R` is the ModRM byte's register and `M` its register or memory. `V` is a further register with
/// VEX; without it, that is the result's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::upper_case_acronyms)]
pub enum Operands {
    RM,
    RVM,
    RMV,
    MR,
    MVR,
    /// The register's field holds a digit of the opcode.
    M,
    /// The same, with a result apart.
    VM,
    /// The register is the low bits of the opcode.
    O,
    /// It has none.
    ZO,
}

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Does {
    /// It gives a result, or flags, from its operands alone.
    Computes,
    /// The same, and its two sources may change places.
    Commutes,
    /// The same, as one of a family whose forms can stand in for each other.
    Arithmetic(Alu),
    /// It copies its source, and clears the bits above that.
    Loads,
    /// It gives the address of its source, without reading there.
    Addresses,
    /// It writes memory, or depends on or changes other state.
    Acts,
}

/// What an instruction reads if its `M` operand is in memory, and how that must be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// No load is folded into it.
    Kept,
    /// A word of its [size](Op::size), from any address.
    Sized,
    /// This many bytes, from any address.
    Bytes(u8),
    /// Its vector's bytes divided by this, from any address.
    Fraction(u8),
    /// A whole vector, which must be aligned unless the instruction has VEX.
    Aligned,
}

/// What it takes for an instruction to be selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    Extension(Extensions),
    /// An intrinsic that names it: we keep no track of its feature.
    Naming,
}

/// The eight arithmetic instructions that share their forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    Or,
    Adc,
    Sbb,
    And,
    Sub,
    Xor,
    Cmp,
}

/// The instruction that extends the low bits of a word to all 64, if there is one.
#[inline]
pub fn extension(bits: u32, signed: bool) -> Option<Op> {
    Some(match (bits, signed) {
        (32, true) => MOVSXD,
        (32, false) => MOV,
        (16, true) => MOVSX_WORD,
        (16, false) => MOVZX_WORD,
        (8, true) => MOVSX_BYTE,
        (8, false) => MOVZX_BYTE,
        _ => return None,
    })
}

impl Alu {
    /// The one for a binary instruction of the IR, if any.
    #[inline]
    pub fn of(opcode: Opcode) -> Option<Self> {
        Some(match opcode {
            Opcode::Add => Self::Add,
            Opcode::Sub => Self::Sub,
            Opcode::And => Self::And,
            Opcode::Or => Self::Or,
            Opcode::Xor => Self::Xor,
            _ => return None,
        })
    }

    /// `op register, register/memory`
    #[inline]
    pub const fn op(self, size: Size) -> Op {
        const OPS: &[Op; 8] = &[ADD, OR, ADC, SBB, AND, SUB, XOR, CMP];
        OPS[self as usize].sized(size)
    }

    /// `op register/memory, register`
    pub const fn into_place(self, size: Size) -> Op {
        const OPS: &[Op; 8] = &[
            ADD_INTO, OR_INTO, ADC_INTO, SBB_INTO, AND_INTO, SUB_INTO, XOR_INTO, CMP_INTO,
        ];
        OPS[self as usize].sized(size)
    }

    /// `op register/memory, value`, in its shortest encoding.
    #[inline]
    pub fn with(self, size: Size, value: i32) -> (Op, Immediate) {
        const SHORT: &[Op; 8] = &[
            ADD_BYTE, OR_BYTE, ADC_BYTE, SBB_BYTE, AND_BYTE, SUB_BYTE, XOR_BYTE, CMP_BYTE,
        ];
        const FULL: &[Op; 8] = &[
            ADD_NUMBER, OR_NUMBER, ADC_NUMBER, SBB_NUMBER, AND_NUMBER, SUB_NUMBER, XOR_NUMBER,
            CMP_NUMBER,
        ];
        let (ops, width) = match i8::try_from(value) {
            Ok(_) if size != Size::Byte => (SHORT, Size::Byte),
            _ => (FULL, size),
        };
        (
            ops[self as usize].sized(size),
            Immediate::sized(width, value),
        )
    }
}
