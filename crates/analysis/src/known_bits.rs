//! The bits of an integer that are the same on every run where it is not poison.
//!
//! Each question looks a few instructions deep and remembers nothing.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, Inst, Intrinsic, Opcode, Value};

use crate::integers::{Width, literal, low_bits};
use crate::ranges::Range;
use crate::recurrence::counting_step;

const MAX_DEPTH: u32 = 4;

/// A phi with more entries is not looked through.
const MAX_ENTRIES: usize = 4;

/// What is known of each bit of an integer, or of every lane of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// The bits that are clear.
    pub zeros: u64,
    /// The bits that are set.
    pub ones: u64,
    /// The integer's width.
    pub width: Width,
}

impl Known {
    /// What is known of a value of this width.
    #[inline]
    pub fn of(editor: &Editor, value: Value, width: Width) -> Self {
        Self::at_depth(editor, value, width, 0)
    }

    fn nothing(width: Width) -> Self {
        Self {
            zeros: 0,
            ones: 0,
            width,
        }
    }

    fn exactly(number: u64, width: Width) -> Self {
        Self {
            zeros: width.wrap(!number),
            ones: number,
            width,
        }
    }

    fn at_most(limit: u64, width: Width) -> Self {
        let zeros = width.wrap(!low_bits(64 - limit.leading_zeros()));
        Self {
            zeros,
            ones: 0,
            width,
        }
    }

    /// The number, if every bit is known.
    pub fn number(self) -> Option<u64> {
        (self.zeros | self.ones == self.width.mask()).then_some(self.ones)
    }

    /// The bits that may be set, which is also the greatest unsigned value.
    pub fn possible(self) -> u64 {
        self.width.wrap(!self.zeros)
    }

    /// Whether the top bit is clear.
    pub fn is_non_negative(self) -> bool {
        self.zeros & self.width.sign() != 0
    }

    /// How many of the lowest bits are clear.
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    fn either(self, other: Self) -> Self {
        self.map(self.zeros & other.zeros, self.ones & other.ones)
    }

    fn map(self, zeros: u64, ones: u64) -> Self {
        let width = self.width;
        Self {
            zeros: width.wrap(zeros),
            ones: width.wrap(ones),
            width,
        }
    }

    fn inverted(self) -> Self {
        self.map(self.ones, self.zeros)
    }

    /// A bit of a sum is known where both its addends and the carry into it are.
    fn add(self, other: Self, carry: u64) -> Self {
        let most = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let carries = !(most ^ self.zeros ^ other.zeros) | (least ^ self.ones ^ other.ones);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & carries;
        self.map(!most & known, least & known)
    }

    fn multiply(self, other: Self) -> Self {
        let most = self.possible().saturating_mul(other.possible());
        let low = low_bits(self.trailing_zeros() + other.trailing_zeros());
        self.map(Self::at_most(most, self.width).zeros | low, 0)
    }

    fn shift(self, opcode: Opcode, amount: Option<u64>) -> Self {
        let width = self.width;
        let arithmetic = |bits, amount| (width.signed(bits) >> amount) as u64;
        match (opcode, amount.filter(|&it| it < width.0.into())) {
            (Opcode::Shl, Some(by)) => {
                self.map(self.zeros << by | low_bits(by as u32), self.ones << by)
            }
            (Opcode::LShr, Some(by)) => {
                self.map(self.zeros >> by | !(width.mask() >> by), self.ones >> by)
            }
            (_, Some(by)) => self.map(arithmetic(self.zeros, by), arithmetic(self.ones, by)),
            (Opcode::Shl, None) => self.map(low_bits(self.trailing_zeros()), 0),
            (Opcode::LShr, None) => Self::at_most(self.possible(), width),
            (_, None) => self.map(self.zeros & width.sign(), self.ones & width.sign()),
        }
    }

    fn non_negative_if(self, holds: bool) -> Self {
        let sign = if holds {
            self.width.sign() & !self.ones
        } else {
            0
        };
        self.map(self.zeros | sign, self.ones)
    }

    #[inline]
    fn at_depth(editor: &Editor, value: Value, width: Width, depth: u32) -> Self {
        match value.as_inst() {
            Some(inst) if depth <= MAX_DEPTH => Self::of_inst(editor, inst, width, depth),
            Some(_) => Self::nothing(width),
            None => literal(editor.module, value)
                .map_or(Self::nothing(width), |it| Self::exactly(it, width)),
        }
    }

    fn of_inst(editor: &Editor, inst: Inst, width: Width, depth: u32) -> Self {
        let operand = |index| Self::at_depth(editor, editor.operand(inst, index), width, depth + 1);
        let (opcode, nothing) = (editor.opcode(inst), Self::nothing(width));
        let keeps_sign = editor.flags(inst).contains(Flags::NO_SIGNED_WRAP);
        match opcode {
            Opcode::And | Opcode::Or | Opcode::Xor => {
                let (lhs, rhs) = (operand(0), operand(1));
                let (both_clear, both_set) = (lhs.zeros & rhs.zeros, lhs.ones & rhs.ones);
                match opcode {
                    Opcode::And => lhs.map(lhs.zeros | rhs.zeros, both_set),
                    Opcode::Or => lhs.map(both_clear, lhs.ones | rhs.ones),
                    _ => lhs.map(
                        both_clear | both_set,
                        lhs.zeros & rhs.ones | lhs.ones & rhs.zeros,
                    ),
                }
            }
            Opcode::Add | Opcode::Mul => {
                let rhs = operand(1);
                if rhs == nothing && opcode == Opcode::Add {
                    return nothing;
                }
                let lhs = operand(0);
                let result = if opcode == Opcode::Add {
                    lhs.add(rhs, 0)
                } else {
                    lhs.multiply(rhs)
                };
                result.non_negative_if(keeps_sign && lhs.is_non_negative() && rhs.is_non_negative())
            }
            Opcode::Sub => match operand(0) {
                lhs if lhs == nothing => nothing,
                lhs => lhs.add(operand(1).inverted(), 1),
            },
            Opcode::Shl | Opcode::LShr | Opcode::AShr => {
                let shifted = operand(0);
                let result = shifted.shift(opcode, literal(editor.module, editor.operand(inst, 1)));
                result.non_negative_if(keeps_sign && shifted.is_non_negative())
            }
            Opcode::UDiv => Self::at_most(operand(0).possible() / operand(1).ones.max(1), width),
            Opcode::URem => Self::at_most(
                operand(0)
                    .possible()
                    .min(operand(1).possible().saturating_sub(1)),
                width,
            ),
            Opcode::ZExt | Opcode::SExt | Opcode::Trunc => {
                Self::of_cast(editor, inst, width, depth)
            }
            Opcode::Select => match operand(1) {
                yes if yes == nothing => nothing,
                yes => yes.either(operand(2)),
            },
            Opcode::Phi => Self::of_phi(editor, inst, width, depth),
            Opcode::Call => match editor.intrinsic(inst) {
                Some(Intrinsic::Ctpop | Intrinsic::Ctlz | Intrinsic::Cttz) => {
                    Self::at_most(width.0.into(), width)
                }
                Some(Intrinsic::UMin) => {
                    Self::at_most(operand(1).possible().min(operand(2).possible()), width)
                }
                Some(Intrinsic::UMax | Intrinsic::SMin) => operand(1).either(operand(2)),
                Some(Intrinsic::SMax) => nothing.non_negative_if(operand(2).is_non_negative()),
                _ => Self::stated(editor, inst, width),
            },
            Opcode::Load | Opcode::Argument => Self::stated(editor, inst, width),
            _ => nothing,
        }
    }

    fn stated(editor: &Editor, inst: Inst, width: Width) -> Self {
        let range = Range::stated(editor, inst, width);
        range.map_or(Self::nothing(width), |range| {
            Self::at_most(range.unsigned.1, width)
        })
    }

    fn of_cast(editor: &Editor, cast: Inst, width: Width, depth: u32) -> Self {
        let (source, nothing) = (editor.operand(cast, 0), Self::nothing(width));
        let Some(from) = Width::of_value(editor, source) else {
            return nothing;
        };
        let known = Self::at_depth(editor, source, from, depth + 1);
        match editor.opcode(cast) {
            Opcode::ZExt => {
                let known = known.non_negative_if(editor.flags(cast).contains(Flags::NON_NEGATIVE));
                nothing.map(known.zeros | !from.mask(), known.ones)
            }
            Opcode::SExt => nothing.map(
                from.signed(known.zeros) as u64,
                from.signed(known.ones) as u64,
            ),
            _ => nothing.map(known.zeros, known.ones),
        }
    }

    fn of_phi(editor: &Editor, phi: Inst, width: Width, depth: u32) -> Self {
        let nothing = Self::nothing(width);
        if editor.incoming(phi).len() > MAX_ENTRIES || depth >= MAX_DEPTH {
            return nothing;
        }
        let mut result: Option<Self> = None;
        for (value, _) in editor.incoming(phi) {
            let known = match counting_step(editor.module, editor, phi, value) {
                // Such a step keeps the low zeros that it has too, and without wrapping, the sign.
                Some((step, flags)) => {
                    let rises = step < width.sign() && flags.contains(Flags::NO_SIGNED_WRAP);
                    nothing
                        .map(low_bits(step.trailing_zeros()), 0)
                        .non_negative_if(rises)
                }
                None => Self::at_depth(editor, value, width, MAX_DEPTH),
            };
            result = Some(result.map_or(known, |so_far| so_far.either(known)));
            if result == Some(nothing) {
                break;
            }
        }
        result.unwrap_or(nothing)
    }
}
