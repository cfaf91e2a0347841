//! Affine recurrences: values that change by a constant each time round a loop.
//!
//! All arithmetic has 64 bits and wraps. A narrower integer stands for its extension, which follows
//! the same line only while it does not wrap in its own type. Flags show that, or else the caller
//! may take it as an [`Assumption`] and test it at run time. A question looks a few instructions
//! deep, and remembers nothing.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, Inst, InstTable, Module, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::Loop;
use crate::address::{element_offset, strip_offsets};
use crate::integers::{Width, literal};

/// How many values one question visits.
const BUDGET: u32 = 48;

/// How a narrow integer gets 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    /// As by `sext`.
    Signed,
    /// As by `zext`.
    Unsigned,
}

/// A multiple of a value that does not change in the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    /// An integer or a pointer.
    pub value: Value,
    /// `Unsigned`, if it has 64 bits.
    pub extension: Extension,
    /// Not zero.
    pub factor: i64,
}

/// A sum of terms and a constant. In an address, the first term is the pointer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    /// No two have the same value and extension.
    pub terms: SmallVec<[Term; 3]>,
    /// What is added to them.
    pub constant: i64,
}

impl From<i64> for Sum {
    fn from(constant: i64) -> Self {
        Self {
            constant,
            ..Self::default()
        }
    }
}

impl Sum {
    /// This and a multiple of another.
    #[must_use]
    pub fn plus(mut self, other: &Self, factor: i64) -> Self {
        self.constant = self
            .constant
            .wrapping_add(other.constant.wrapping_mul(factor));
        for added in &other.terms {
            let factor = added.factor.wrapping_mul(factor);
            let is_alike =
                |it: &&mut Term| (it.value, it.extension) == (added.value, added.extension);
            match self.terms.iter_mut().find(is_alike) {
                Some(term) => term.factor = term.factor.wrapping_add(factor),
                None => self.terms.push(Term { factor, ..*added }),
            }
        }
        self.terms.retain(|it| it.factor != 0);
        self
    }

    /// How far after this another lies, if that is a constant.
    pub fn distance_to(&self, other: &Self) -> Option<i64> {
        let is_alike = self.terms.len() == other.terms.len()
            && self.terms.iter().all(|it| other.terms.contains(it));
        is_alike.then(|| other.constant.wrapping_sub(self.constant))
    }
}

/// `start + round * step`, where the first round is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recurrence {
    /// The value in the first round.
    pub start: Sum,
    /// What each round adds.
    pub step: i64,
}

impl Recurrence {
    fn plus(self, other: &Self, factor: i64) -> Self {
        Self {
            start: self.start.plus(&other.start, factor),
            step: self.step.wrapping_add(other.step.wrapping_mul(factor)),
        }
    }
}

/// That a recurrence stays within the numbers that a narrow type holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    /// The recurrence.
    pub line: Recurrence,
    /// The type's width.
    pub width: Width,
    /// How its bits are read.
    pub extension: Extension,
}

/// The literal and the flags, if `next` adds a literal to `phi`.
#[inline]
pub fn counting_step(
    module: &Module,
    table: &InstTable,
    phi: Inst,
    next: Value,
) -> Option<(u64, Flags)> {
    let add = next
        .as_inst()
        .filter(|&it| table.opcode(it) == Opcode::Add && table.operand(it, 0) == phi.into())?;
    Some((literal(module, table.operand(add, 1))?, table.flags(add)))
}

/// Which bits of a narrow value are wanted.
#[derive(Clone, Copy)]
struct Reading {
    extension: Extension,
    /// If not, only its own bits count, and the extension is a preference.
    is_whole: bool,
}

impl Reading {
    /// Whether it follows through an operation with these flags.
    fn passes(self, flags: Flags) -> bool {
        let needed = match self.extension {
            Extension::Signed => Flags::NO_SIGNED_WRAP,
            Extension::Unsigned => Flags::NO_UNSIGNED_WRAP,
        };
        !self.is_whole || flags.intersects(needed | Flags::DISJOINT)
    }

    fn of_literal(self, number: u64, width: Width) -> i64 {
        match self.extension {
            Extension::Unsigned if self.is_whole => number as i64,
            _ => width.signed(number),
        }
    }
}

/// Answers questions about the values of one loop.
pub struct Recurrences<'a, 'm> {
    editor: &'a Editor<'m>,
    cycle: Loop<'a>,
    budget: u32,
    /// What the answers so far rest on, if they may rest on anything.
    pub assumptions: Option<Vec<Assumption>>,
}

impl<'a, 'm> Recurrences<'a, 'm> {
    /// Its answers assume nothing.
    pub fn new(editor: &'a Editor<'m>, cycle: Loop<'a>) -> Self {
        Self {
            editor,
            cycle,
            budget: 0,
            assumptions: None,
        }
    }

    /// The line that a pointer or an integer follows in its own bits, wherever it is not poison.
    pub fn of(&mut self, value: Value) -> Option<Recurrence> {
        self.budget = BUDGET;
        let earlier = self.assumptions.as_ref().map_or(0, Vec::len);
        let line = self.read(
            value,
            Reading {
                extension: Extension::Signed,
                is_whole: false,
            },
        );
        if let Some(assumptions) = self.assumptions.as_mut().filter(|_| line.is_none()) {
            assumptions.truncate(earlier);
        }
        line
    }

    fn read(&mut self, value: Value, mut reading: Reading) -> Option<Recurrence> {
        let (editor, ty) = (self.editor, self.editor.value_type(value));
        let bits = if ty == Type::PTR {
            editor.index_type(ty).int_bits().filter(|&it| it == 64)
        } else {
            ty.int_bits()
        };
        let width = Width(bits.filter(|&bits| bits <= 64)?);
        reading.is_whole &= width.0 < 64;
        if let Some(number) = literal(editor.module, value) {
            return Some(Recurrence {
                start: reading.of_literal(number, width).into(),
                step: 0,
            });
        }
        self.budget = self.budget.saturating_sub(1);
        let inst = value.as_inst().filter(|_| self.budget > 0);
        if let Some(line) = inst.and_then(|inst| self.through(inst, width, reading)) {
            return Some(line);
        }
        if self.cycle.is_invariant(editor, value) {
            let extension = if width.0 == 64 {
                Extension::Unsigned
            } else {
                reading.extension
            };
            let (value, constant) = if ty == Type::PTR {
                strip_offsets(editor, value)
            } else {
                (value, 0)
            };
            let terms = [Term {
                value,
                extension,
                factor: 1,
            }]
            .into_iter()
            .collect();
            return Some(Recurrence {
                start: Sum { terms, constant },
                step: 0,
            });
        }
        self.assumptions.as_ref().filter(|_| reading.is_whole)?;
        let line = self.read(
            value,
            Reading {
                is_whole: false,
                ..reading
            },
        )?;
        let assumption = Assumption {
            line: line.clone(),
            width,
            extension: reading.extension,
        };
        if let Some(all) = self
            .assumptions
            .as_mut()
            .filter(|all| !all.contains(&assumption))
        {
            all.push(assumption);
        }
        Some(line)
    }

    fn through(&mut self, inst: Inst, width: Width, reading: Reading) -> Option<Recurrence> {
        let (editor, flags) = (self.editor, self.editor.flags(inst));
        let operand = |position| editor.operand(inst, position);
        let whole = |extension| Reading {
            extension,
            is_whole: true,
        };
        match editor.opcode(inst) {
            Opcode::Phi if editor.block_of(inst) == self.cycle.header => {
                self.counter(inst, width, reading)
            }
            Opcode::GetElementPtr => self.address(inst),
            Opcode::SExt if !reading.is_whole || reading.extension == Extension::Signed => {
                self.read(operand(0), whole(Extension::Signed))
            }
            Opcode::ZExt if flags.contains(Flags::NON_NEGATIVE) => {
                self.read(operand(0), whole(Extension::Signed))
            }
            Opcode::ZExt => self.read(operand(0), whole(Extension::Unsigned)),
            _ if !reading.passes(flags) => None,
            Opcode::Trunc => self.read(operand(0), reading),
            Opcode::Or if !flags.contains(Flags::DISJOINT) => None,
            opcode @ (Opcode::Add | Opcode::Or | Opcode::Sub) => {
                let sign = if opcode == Opcode::Sub { -1 } else { 1 };
                Some(
                    self.read(operand(0), reading)?
                        .plus(&self.read(operand(1), reading)?, sign),
                )
            }
            opcode @ (Opcode::Mul | Opcode::Shl) => {
                let number = literal(editor.module, operand(1))?;
                let factor = match opcode {
                    Opcode::Mul => reading.of_literal(number, width),
                    _ => (number < width.0.into()).then(|| 1 << number)?,
                };
                Some(Recurrence::default().plus(&self.read(operand(0), reading)?, factor))
            }
            _ => None,
        }
    }

    fn counter(&mut self, phi: Inst, width: Width, reading: Reading) -> Option<Recurrence> {
        let (editor, next) = (
            self.editor,
            self.editor.incoming_value(phi, self.cycle.latch),
        );
        let step = match editor.ty(phi) {
            Type::PTR => {
                Some(strip_offsets(editor, next))
                    .filter(|it| it.0 == phi.into())?
                    .1
            }
            _ => {
                let (step, _) = counting_step(editor.module, editor, phi, next)
                    .filter(|it| reading.passes(it.1))?;
                reading.of_literal(step, width)
            }
        };
        let first = self.read(editor.incoming_value(phi, self.cycle.preheader), reading)?;
        Some(Recurrence { step, ..first })
    }

    fn address(&mut self, element: Inst) -> Option<Recurrence> {
        let mut indices: SmallVec<[(Value, u64); 2]> = SmallVec::new();
        let offset = element_offset(self.editor, element, |index, stride| {
            indices.push((index, stride))
        })?;
        let reading = Reading {
            extension: Extension::Signed,
            is_whole: true,
        };
        let mut line = self.read(self.editor.operand(element, 0), reading)?;
        line.start.constant = line.start.constant.wrapping_add(offset);
        for (index, stride) in indices {
            line = line.plus(&self.read(index, reading)?, stride as i64);
        }
        Some(line)
    }
}
