//! Machine instructions over virtual registers: what a selector hands to a tier.
//!
//! The contract between the two:
//!
//! - A virtual register is written by one instruction, which dominates its reads. *Variables* are
//!   the exception: they are only touched by [`Step::Assign`] and [`Step::Copy`].
//! - An instruction declares all its operands at once, and reads its uses before it writes a
//!   plain def or a clobber.
//! - Nothing else lives from one instruction to the next: no flags, no scratch register, nothing
//!   on the x87 stack. A tier may put moves anywhere.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use lindworm_ir::{Block, Inst};

/// A hardware register: 0 to 31 hold integers, 32 to 63 floats and vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Register(pub u8);

impl Register {
    /// Its number within its bank, as instructions encode it.
    #[inline]
    pub const fn number(self) -> u8 {
        self.0 & 31
    }

    /// The class that saves all of it that a calling convention can promise to keep.
    pub fn whole_class(self) -> Class {
        if self.0 < 32 {
            Class::Int
        } else {
            Class::Vector
        }
    }
}

/// A set of hardware registers. It iterates from the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(pub u64);

impl RegisterSet {
    /// No registers.
    pub const EMPTY: Self = Self(0);

    /// The set of these registers.
    pub const fn of(registers: &[Register]) -> Self {
        match registers {
            [] => Self::EMPTY,
            [first, rest @ ..] => Self(1 << first.0 | Self::of(rest).0),
        }
    }

    /// The registers from `first` to `last`.
    pub const fn range(first: Register, last: Register) -> Self {
        Self(u64::MAX >> (63 - last.0) & u64::MAX << first.0)
    }

    /// As `|`, for constants.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has a register.
    #[inline]
    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    /// Adds a register.
    #[inline]
    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    /// Removes a register.
    #[inline]
    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    /// The lowest register.
    #[inline]
    pub fn first(self) -> Option<Register> {
        (self.0 != 0).then(|| Register(self.0.trailing_zeros() as u8))
    }
}

impl Iterator for RegisterSet {
    type Item = Register;

    #[inline]
    fn next(&mut self) -> Option<Register> {
        let first = self.first()?;
        self.0 &= self.0 - 1;
        Some(first)
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// What kind of register a part needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Up to 64 bits in an integer register. Bits above the value's width are undefined.
    Int,
    /// Up to 64 bits in a vector register.
    Float,
    /// 128 bits in a vector register.
    Vector,
    /// 256 bits in a vector register.
    WideVector,
    /// Up to 128 bits that only ever live in a stack slot, as x87 values do.
    Memory,
}

impl Class {
    /// The size of a stack slot for it.
    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Self::Int | Self::Float => 8,
            Self::Vector | Self::Memory => 16,
            Self::WideVector => 32,
        }
    }

    /// The registers of any target that can hold it.
    #[inline]
    pub fn bank(self) -> RegisterSet {
        match self {
            Self::Int => RegisterSet(u32::MAX as u64),
            Self::Memory => RegisterSet::EMPTY,
            _ => RegisterSet((u32::MAX as u64) << 32),
        }
    }
}

/// A virtual register: one part of a value, or a temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Virtual(pub(crate) u32);

impl Virtual {
    /// Its position in [`Run::virtuals`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What the emitter knows about a virtual register.
#[derive(Clone, Copy, Debug)]
#[repr(align(4))]
pub struct VirtualData {
    /// The kind of register that it needs.
    pub class: Class,
    /// Whether a later run may read it.
    pub outlives_run: bool,
    /// The bits of a word from this one up are known to be zero.
    pub(crate) zero_from: u8,
}

/// A place in the code that can be jumped to. Each IR block has one, and expansions add more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodeLabel(pub(crate) u32);

impl From<Block> for CodeLabel {
    #[inline]
    fn from(block: Block) -> Self {
        Self(block.index() as u32)
    }
}

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reads it.
    Use,
    /// Writes it after all reads, so it may share a use's register.
    Def,
    /// Writes it at any time, so it shares no use's register.
    EarlyDef,
    /// The `n`th def starts as a copy of the `n`th use, and shares no other use's register. Such
    /// defs come first.
    TiedDef,
    /// May jump to it. Targets come last.
    Target,
}

/// One operand of a machine instruction.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Operand {
    id: u32,
    /// What the instruction does with it.
    pub role: Role,
    /// The register that it must be in.
    pub fixed: Option<Register>,
    /// For a branch's target, how many times in 256 it is taken.
    pub odds: u8,
}

impl Operand {
    #[inline]
    fn new(id: u32, role: Role) -> Self {
        let (fixed, odds) = (None, 128);
        Self {
            id,
            role,
            fixed,
            odds,
        }
    }

    #[must_use]
    pub(crate) fn with_odds(self, odds: u8) -> Self {
        Self { odds, ..self }
    }

    #[must_use]
    pub(crate) fn with_register(self, register: Virtual) -> Self {
        Self {
            id: register.0,
            ..self
        }
    }

    /// The same operand, in one particular register.
    #[inline]
    #[must_use]
    pub fn at(self, register: Register) -> Self {
        let fixed = Some(register);
        Self { fixed, ..self }
    }

    /// The virtual register of a use or def.
    #[inline]
    pub fn virtual_register(self) -> Virtual {
        Virtual(self.id)
    }

    /// The label of a target.
    #[inline]
    pub fn label(self) -> CodeLabel {
        CodeLabel(self.id)
    }
}

impl Virtual {
    /// As a [`Role::Use`].
    #[inline]
    pub fn read(self) -> Operand {
        Operand::new(self.0, Role::Use)
    }

    /// As a [`Role::Def`].
    #[inline]
    pub fn def(self) -> Operand {
        Operand::new(self.0, Role::Def)
    }

    /// As a [`Role::EarlyDef`].
    #[inline]
    pub fn early(self) -> Operand {
        Operand::new(self.0, Role::EarlyDef)
    }

    /// As a [`Role::TiedDef`].
    #[inline]
    pub fn tied(self) -> Operand {
        Operand::new(self.0, Role::TiedDef)
    }

    /// The operands of a jump that this word sends to one of the labels.
    pub fn with_targets(self, labels: &[CodeLabel]) -> Vec<Operand> {
        let targets = labels.iter().map(|label| label.target());
        std::iter::once(self.read()).chain(targets).collect()
    }
}

impl CodeLabel {
    /// As a [`Role::Target`].
    #[inline]
    pub fn target(self) -> Operand {
        Operand::new(self.0, Role::Target)
    }
}

/// Where a tier has put an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// In a register.
    Register(Register),
    /// At this offset from the top of the frame's locals.
    Slot(i32),
    /// It is a target.
    Label(CodeLabel),
}

impl Location {
    /// The encoding number of an operand whose class has registers.
    #[inline]
    pub fn number(self) -> u8 {
        match self {
            Self::Register(register) => register.number(),
            _ => unreachable!("the operand is in a register"),
        }
    }

    /// The offset of an operand of [`Class::Memory`].
    #[inline]
    pub fn slot(self) -> i32 {
        match self {
            Self::Slot(offset) => offset,
            _ => unreachable!("the operand is in a slot"),
        }
    }

    /// The label of a target.
    #[inline]
    pub fn label(self) -> CodeLabel {
        match self {
            Self::Label(label) => label,
            _ => unreachable!("the operand is a target"),
        }
    }
}

/// What an instruction is. `F` is a target's own kind of instruction.
#[derive(Clone, Copy, Debug)]
pub enum Step<F> {
    /// One of the target's instructions or pseudo-instructions.
    Machine(F),
    /// A label lies here.
    Label(CodeLabel),
    /// No code. Its defs hold what their registers held, as at the entry or a landing pad.
    /// Without defs, it keeps the loads before it from moving past it, and has its uses computed.
    Define,
    /// Sets a variable, its def, to its use.
    Assign,
    /// Sets its def to the present value of a variable, its use.
    Copy,
    /// No code. What follows belongs to this IR instruction, for the debugger.
    Source(Inst),
    /// No code. This is not expected to run.
    Unlikely,
    /// No code. The function needs a tier that moves and drops no instruction, and that can hand
    /// over any register. Another must decline it.
    Exact,
}

/// A step with its operands: the defs, then the uses, then the targets.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<F> {
    /// What it is.
    pub step: Step<F>,
    /// The registers that it destroys besides its defs.
    pub clobbers: RegisterSet,
    /// How many of [`Run::operands`] are its own, following those of the one before.
    pub operand_count: u32,
    /// How many of those are defs.
    pub def_count: u16,
    /// Whether it has clobbers or fixed operands.
    pub constrained: bool,
}

/// The instructions for one IR block. They start with its label.
#[derive(Clone, Debug)]
pub struct Run<F> {
    /// In order.
    pub instructions: Vec<Instruction<F>>,
    /// Those of all the instructions, in order.
    pub operands: Vec<Operand>,
    /// Every virtual register of the function so far.
    pub virtuals: Vec<VirtualData>,
}

impl<F> Default for Run<F> {
    fn default() -> Self {
        Self {
            instructions: Vec::new(),
            operands: Vec::new(),
            virtuals: Vec::new(),
        }
    }
}

impl<F> Run<F> {
    /// Each instruction with its operands.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&Instruction<F>, &[Operand])> {
        let mut rest = &self.operands[..];
        self.instructions.iter().map(move |instruction| {
            let own;
            (own, rest) = rest.split_at(instruction.operand_count as usize);
            (instruction, own)
        })
    }

    pub(crate) fn reserve(&mut self, instructions: usize) {
        self.instructions.reserve(instructions);
        self.operands.reserve(3 * instructions);
        self.virtuals.reserve(instructions);
    }

    /// Sets the odds of the branch that has just been added.
    pub(crate) fn set_odds(&mut self, odds: u8) {
        self.operands.last_mut().expect("a target").odds = odds;
    }

    /// Gives the last instruction one more use.
    #[inline(always)]
    pub(crate) fn add_use(&mut self, register: Virtual) {
        self.operands.push(register.read());
        self.instructions
            .last_mut()
            .expect("an instruction")
            .operand_count += 1;
    }

    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        step: Step<F>,
        defs: &[Operand],
        uses: &[Operand],
        clobbers: RegisterSet,
    ) {
        let is_fixed = |operand: &Operand| operand.fixed.is_some();
        let any_fixed = defs.iter().any(is_fixed) || uses.iter().any(is_fixed);
        self.operands.extend(defs.iter().chain(uses).copied());
        self.instructions.push(Instruction {
            step,
            clobbers,
            operand_count: (defs.len() + uses.len()) as u32,
            def_count: defs.len() as u16,
            constrained: any_fixed || clobbers != RegisterSet::EMPTY,
        });
    }
}
