//! The least and greatest values that an integer has when it is not poison.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, Inst, IntPredicate, Intrinsic, MetadataKind, Opcode, Value};

use crate::effects::CallFacts;
use crate::integers::{Width, literal};
use crate::known_bits::Known;
use crate::recurrence::counting_step;

const MAX_DEPTH: u32 = 2;

/// Inclusive bounds, for both ways to read the bits. Bounds that cross mean that no value fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// Read as unsigned.
    pub unsigned: (u64, u64),
    /// Read as signed.
    pub signed: (i64, i64),
    /// The integer's width.
    pub width: Width,
}

impl Range {
    /// The bounds of a value of this width.
    pub fn of(editor: &Editor, value: Value, width: Width) -> Self {
        Self::at_depth(editor, value, width, 0)
    }

    /// One number.
    pub fn exactly(number: u64, width: Width) -> Self {
        let signed = width.signed(number);
        Self {
            unsigned: (number, number),
            signed: (signed, signed),
            width,
        }
    }

    fn full(width: Width) -> Self {
        let least = width.signed(width.sign());
        Self {
            unsigned: (0, width.mask()),
            signed: (least, !least),
            width,
        }
    }

    /// The numbers from `first` up to `last`, wrapping round.
    fn between(first: u64, last: u64, width: Width) -> Self {
        let (mut range, signed) = (Self::full(width), (width.signed(first), width.signed(last)));
        if first <= last {
            range.unsigned = (first, last);
        }
        if signed.0 <= signed.1 {
            range.signed = signed;
        }
        range
    }

    fn within_unsigned(self, least: u64, most: u64) -> Self {
        let (least, most) = (least.max(self.unsigned.0), most.min(self.unsigned.1));
        if least <= most {
            self.both(Self::between(least, most, self.width))
        } else {
            self
        }
    }

    fn within_signed(self, least: i64, most: i64) -> Self {
        let (least, most) = (least.max(self.signed.0), most.min(self.signed.1));
        let wrap = |number| self.width.wrap(number as u64);
        if least <= most {
            self.both(Self::between(wrap(least), wrap(most), self.width))
        } else {
            self
        }
    }

    fn both(self, other: Self) -> Self {
        Self {
            unsigned: (
                self.unsigned.0.max(other.unsigned.0),
                self.unsigned.1.min(other.unsigned.1),
            ),
            signed: (
                self.signed.0.max(other.signed.0),
                self.signed.1.min(other.signed.1),
            ),
            ..self
        }
    }

    fn either(self, other: Self) -> Self {
        Self {
            unsigned: (
                self.unsigned.0.min(other.unsigned.0),
                self.unsigned.1.max(other.unsigned.1),
            ),
            signed: (
                self.signed.0.min(other.signed.0),
                self.signed.1.max(other.signed.1),
            ),
            ..self
        }
    }

    /// Whether no value is negative.
    pub fn is_non_negative(self) -> bool {
        self.signed.0 >= 0
    }

    /// The part of this range whose values can pass a test against some value of another.
    #[must_use]
    pub fn passing(self, predicate: IntPredicate, other: Self) -> Self {
        use IntPredicate::*;
        let strict = matches!(predicate, Ugt | Ult | Sgt | Slt);
        let (step, signed_step) = (u64::from(strict), i64::from(strict));
        match predicate {
            Eq => self.both(other),
            Ne if other.unsigned.0 != other.unsigned.1 => self,
            Ne if self.unsigned.0 == other.unsigned.0 => self.passing(Ugt, other),
            Ne if self.unsigned.1 == other.unsigned.0 => self.passing(Ult, other),
            Ne if self.signed.0 == other.signed.0 => self.passing(Sgt, other),
            Ne => self,
            Ugt | Uge => self.within_unsigned(other.unsigned.0.saturating_add(step), u64::MAX),
            Ult | Ule => self.within_unsigned(0, other.unsigned.1.saturating_sub(step)),
            Sgt | Sge => self.within_signed(other.signed.0.saturating_add(signed_step), i64::MAX),
            Slt | Sle => self.within_signed(i64::MIN, other.signed.1.saturating_sub(signed_step)),
        }
    }

    /// The outcome of a test, if it is the same for all values of both ranges.
    pub fn decide(self, predicate: IntPredicate, other: Self) -> Option<bool> {
        let inverse = || self.always(predicate.inverse(), other).then_some(false);
        self.always(predicate, other)
            .then_some(true)
            .or_else(inverse)
    }

    fn always(self, predicate: IntPredicate, other: Self) -> bool {
        use IntPredicate::*;
        match predicate {
            Eq => self.always(Ule, other) && self.always(Uge, other),
            Ne => [Ult, Ugt, Slt, Sgt]
                .into_iter()
                .any(|it| self.always(it, other)),
            Ult => self.unsigned.1 < other.unsigned.0,
            Ule => self.unsigned.1 <= other.unsigned.0,
            Slt => self.signed.1 < other.signed.0,
            Sle => self.signed.1 <= other.signed.0,
            Ugt | Uge | Sgt | Sge => other.always(predicate.swapped(), self),
        }
    }

    /// The least and greatest exact result of `add`, `sub` or `mul`, on signed or unsigned values.
    fn extremes(self, opcode: Opcode, other: Self, signed: bool) -> (i128, i128) {
        let wide = |range: Self| match signed {
            true => (i128::from(range.signed.0), i128::from(range.signed.1)),
            false => (range.unsigned.0.into(), range.unsigned.1.into()),
        };
        let ((a, b), (c, d)) = (wide(self), wide(other));
        match opcode {
            Opcode::Add => (a + c, b + d),
            Opcode::Sub => (a - d, b - c),
            _ => {
                let products = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| x.saturating_mul(y));
                products
                    .into_iter()
                    .fold((i128::MAX, i128::MIN), |(least, most), it| {
                        (least.min(it), most.max(it))
                    })
            }
        }
    }

    /// Which of `nuw` and `nsw` hold for `add`, `sub` or `mul` on all values of two ranges.
    pub fn wrap_flags(self, opcode: Opcode, other: Self) -> Flags {
        let (width, mut flags) = (self.width, Flags::empty());
        let (least, most) = self.extremes(opcode, other, false);
        flags.set(
            Flags::NO_UNSIGNED_WRAP,
            width.holds_unsigned(least) && width.holds_unsigned(most),
        );
        let (least, most) = self.extremes(opcode, other, true);
        flags.set(
            Flags::NO_SIGNED_WRAP,
            width.holds_signed(least) && width.holds_signed(most),
        );
        flags
    }

    fn arithmetic(self, opcode: Opcode, flags: Flags, other: Self) -> Self {
        let (flags, mut result) = (
            flags | self.wrap_flags(opcode, other),
            Self::full(self.width),
        );
        if flags.contains(Flags::NO_UNSIGNED_WRAP) {
            let clamp = |number: i128| number.clamp(0, u64::MAX.into()) as u64;
            let (least, most) = self.extremes(opcode, other, false);
            result = result.within_unsigned(clamp(least), clamp(most));
        }
        if flags.contains(Flags::NO_SIGNED_WRAP) {
            let clamp = |number: i128| number.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
            let (least, most) = self.extremes(opcode, other, true);
            result = result.within_signed(clamp(least), clamp(most));
        }
        result
    }

    /// What a `range` attribute or `!range` metadata promises.
    pub fn stated(editor: &Editor, inst: Inst, width: Width) -> Option<Self> {
        let module = editor.module;
        let half_open =
            |first: u64, end: u64| Self::between(first, width.wrap(end.wrapping_sub(1)), width);
        let from_set = |set| {
            let range = module.attributes.range(set)?;
            Some(half_open(
                (&range.lower).try_into().ok()?,
                (&range.upper).try_into().ok()?,
            ))
        };
        if let Some(node) = editor.attachment(inst, MetadataKind::RANGE) {
            let number = |id| literal(module, module.metadata.constant(id)?.into());
            let &[first, end] = module.metadata.operands(node) else {
                return None;
            };
            return Some(half_open(number(first?)?, number(end?)?));
        }
        match editor.opcode(inst) {
            Opcode::Argument => {
                let list = module.function(editor.function).attributes;
                from_set(module.attributes.parameter(list, inst.index()))
            }
            Opcode::Call => CallFacts::of(module, editor, inst)
                .result()
                .into_iter()
                .find_map(from_set),
            _ => None,
        }
    }

    /// These bounds of a phi, from its literal start on if it counts up without wrapping.
    fn counting(self, editor: &Editor, phi: Inst) -> Self {
        let &[first, _, second, _] = editor.operands(phi) else {
            return self;
        };
        let counter = |(start, next)| {
            Some((
                literal(editor.module, start)?,
                counting_step(editor.module, editor, phi, next)?,
            ))
        };
        match [(first, second), (second, first)]
            .into_iter()
            .find_map(counter)
        {
            Some((start, (_, flags))) if flags.contains(Flags::NO_UNSIGNED_WRAP) => {
                self.within_unsigned(start, u64::MAX)
            }
            _ => self,
        }
    }

    fn from_bits(known: Known) -> Self {
        let (width, unknown_sign) = (
            known.width,
            known.width.sign() & !(known.zeros | known.ones),
        );
        Self {
            unsigned: (known.ones, known.possible()),
            signed: (
                width.signed(known.ones | unknown_sign),
                width.signed(known.possible() & !unknown_sign),
            ),
            width,
        }
    }

    fn at_depth(editor: &Editor, value: Value, width: Width, depth: u32) -> Self {
        let full = Self::full(width);
        let Some(inst) = value.as_inst() else {
            return literal(editor.module, value).map_or(full, |it| Self::exactly(it, width));
        };
        let operand = |index| Self::at_depth(editor, editor.operand(inst, index), width, depth + 1);
        let opcode = editor.opcode(inst);
        match opcode {
            Opcode::Load | Opcode::Argument => Self::stated(editor, inst, width).unwrap_or(full),
            _ if depth > MAX_DEPTH => full,
            Opcode::Add | Opcode::Sub | Opcode::Mul => {
                operand(0).arithmetic(opcode, editor.flags(inst), operand(1))
            }
            Opcode::URem => full.passing(IntPredicate::Ult, operand(1)),
            Opcode::Select => operand(1).either(operand(2)),
            Opcode::Phi => Self::from_bits(Known::of(editor, value, width)).counting(editor, inst),
            Opcode::AShr => match literal(editor.module, editor.operand(inst, 1)) {
                Some(by) if by < width.0.into() => {
                    let (least, most) = operand(0).signed;
                    full.within_signed(least >> by, most >> by)
                }
                _ => full,
            },
            Opcode::ZExt | Opcode::SExt => {
                let source = editor.operand(inst, 0);
                let from = Width::of_value(editor, source).expect("it is narrower");
                let range = Self::at_depth(editor, source, from, depth + 1);
                match opcode {
                    Opcode::SExt => full.within_signed(range.signed.0, range.signed.1),
                    _ if editor.flags(inst).is_empty() => {
                        full.within_unsigned(range.unsigned.0, range.unsigned.1)
                    }
                    _ => full
                        .within_unsigned(range.unsigned.0, range.unsigned.1.min(from.sign() - 1)),
                }
            }
            Opcode::Call => match editor.intrinsic(inst).and_then(selecting_predicate) {
                Some(test) => {
                    let (lhs, rhs, test) = (operand(1), operand(2), test.swapped().inverse());
                    lhs.either(rhs).passing(test, lhs).passing(test, rhs)
                }
                None => Self::stated(editor, inst, width)
                    .unwrap_or_else(|| Self::from_bits(Known::of(editor, value, width))),
            },
            _ => Self::from_bits(Known::of(editor, value, width)),
        }
    }
}

/// The strict test that, when it holds, makes a minimum or maximum give its first operand.
pub fn selecting_predicate(intrinsic: Intrinsic) -> Option<IntPredicate> {
    Some(match intrinsic {
        Intrinsic::UMin => IntPredicate::Ult,
        Intrinsic::UMax => IntPredicate::Ugt,
        Intrinsic::SMin => IntPredicate::Slt,
        Intrinsic::SMax => IntPredicate::Sgt,
        _ => return None,
    })
}
