//! The least and the greatest that the lanes of a vector can be, from a few instructions back.

use lindworm_ir::{Flags, Intrinsic, Opcode, Value};

use super::Selector;
use crate::{Fit, Target};

/// How many instructions deep a question goes.
const DEPTH: u32 = 6;
/// A constant with more lanes is not looked at.
const MOST_LANES: u32 = 64;

/// Bounds on lanes. They are read as signed numbers, unless the upper bound is too large for that.
#[derive(Clone, Copy)]
pub(super) struct Range {
    low: i128,
    high: i128,
}

impl Range {
    fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    fn signed(bits: u32) -> Self {
        Self::new(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    fn around(numbers: [i128; 4]) -> Self {
        Self::new(
            numbers.into_iter().fold(i128::MAX, i128::min),
            numbers.into_iter().fold(i128::MIN, i128::max),
        )
    }

    fn union(self, other: Self) -> Self {
        Self::around([self.low, self.high, other.low, other.high])
    }

    /// The same lanes of `bits`, read as signed numbers.
    fn read_signed(self, bits: u32) -> Self {
        if self.fits_signed(bits) {
            self
        } else {
            Self::signed(bits)
        }
    }

    /// The same lanes of `bits`, read as unsigned numbers.
    fn read_unsigned(self, bits: u32) -> Self {
        if self.low >= 0 {
            self
        } else {
            Self::new(0, (1 << bits) - 1)
        }
    }

    pub fn fits_signed(self, bits: u32) -> bool {
        let all = Self::signed(bits);
        all.low <= self.low && self.high <= all.high
    }

    pub fn fits_unsigned(self, bits: u32) -> bool {
        self.low >= 0 && self.high >> bits == 0
    }

    pub fn fit(self, bits: u32) -> Fit {
        match (self.fits_signed(bits), self.fits_unsigned(bits)) {
            (true, _) => Fit::Signed,
            (_, true) => Fit::Unsigned,
            _ => Fit::Unknown,
        }
    }
}

impl<T: Target> Selector<'_, '_, T> {
    /// The width of a value's lanes.
    pub(super) fn lane_bits(&self, value: Value) -> u32 {
        self.emitter
            .lane_bits(self.body.type_of(self.module, value))
    }

    /// Of a vector of integers of up to 64 bits.
    pub(super) fn range(&self, vector: Value) -> Range {
        self.range_within(vector, DEPTH)
            .read_signed(self.lane_bits(vector))
    }

    fn range_within(&self, vector: Value, depth: u32) -> Range {
        let bits = self.lane_bits(vector);
        let found = if depth > 0 {
            self.derived_range(vector, bits, depth - 1)
        } else {
            None
        };
        found
            .filter(|range| range.fits_signed(bits) || bits < 64 && range.fits_unsigned(bits))
            .unwrap_or(Range::signed(bits))
    }

    /// The range if nothing wraps round.
    fn derived_range(&self, vector: Value, bits: u32, depth: u32) -> Option<Range> {
        let (body, module) = (self.body, self.module);
        if let Some(constant) = vector.as_constant() {
            let count = self.emitter.packing(module.constant_type(constant)).count;
            let lane = |index: u32| {
                module
                    .as_signed(module.element(constant, index.into())?)
                    .map(|lane| Range::new(lane, lane))
            };
            let first = lane(0).filter(|_| count <= MOST_LANES)?;
            return (1..count).try_fold(first, |range, index| Some(range.union(lane(index)?)));
        }
        let inst = vector.as_inst()?;
        let either = |position| {
            let value = body.operand(inst, position);
            (self.range_within(value, depth), self.lane_bits(value))
        };
        let operand = |position| {
            let (range, bits) = either(position);
            range.read_signed(bits)
        };
        let unsigned = |position| {
            let (range, bits) = either(position);
            range.read_unsigned(bits)
        };
        let number = || {
            Some(operand(1))
                .filter(|range| range.low == range.high && range.low > 0)
                .map(|range| range.low)
        };
        let amount = || number().filter(|&amount| amount < bits.into());
        Some(match body.opcode(inst) {
            Opcode::ZExt => unsigned(0),
            Opcode::SExt => operand(0),
            // A lane that breaks the promise of a flag may come out as anything.
            Opcode::Trunc if self.lane_bits(body.operand(inst, 0)) <= 64 => Some(operand(0))
                .filter(|range| {
                    let flags = body.flags(inst);
                    (!flags.contains(Flags::NO_UNSIGNED_WRAP) || range.fits_unsigned(bits))
                        && (!flags.contains(Flags::NO_SIGNED_WRAP) || range.fits_signed(bits))
                })?,
            Opcode::Select => operand(1).union(operand(2)),
            Opcode::And => Range::new(0, unsigned(0).high.min(unsigned(1).high)),
            Opcode::Or | Opcode::Xor => {
                let high = operand(0).union(operand(1)).read_unsigned(bits).high;
                Range::new(0, (high as u128 + 1).next_power_of_two() as i128 - 1)
            }
            Opcode::Add => {
                let (a, b) = (operand(0), operand(1));
                Range::new(a.low + b.low, a.high + b.high)
            }
            Opcode::Sub => {
                let (a, b) = (operand(0), operand(1));
                Range::new(a.low - b.high, a.high - b.low)
            }
            Opcode::Mul => {
                let (a, b) = (operand(0), operand(1));
                Range::around([
                    a.low * b.low,
                    a.low * b.high,
                    a.high * b.low,
                    a.high * b.high,
                ])
            }
            Opcode::Shl => {
                let (amount, a) = (amount()?, operand(0));
                Range::new(a.low << amount, a.high << amount)
            }
            Opcode::AShr => {
                let (amount, a) = (amount()?, operand(0));
                Range::new(a.low >> amount, a.high >> amount)
            }
            Opcode::LShr => Range::new(0, unsigned(0).high >> amount()?),
            Opcode::UDiv => Range::new(0, unsigned(0).high / number()?),
            Opcode::URem => Range::new(0, number()? - 1),
            _ => {
                let intrinsic = self.intrinsic_of(inst).filter(|it| {
                    matches!(it, Intrinsic::SMin | Intrinsic::SMax | Intrinsic::UMin)
                })?;
                let arguments = body.call_parts(inst).arguments;
                let [a, b] = [0, 1].map(|position| {
                    self.range_within(arguments[position], depth)
                        .read_signed(bits)
                });
                match intrinsic {
                    Intrinsic::SMin => Range::new(a.low.min(b.low), a.high.min(b.high)),
                    Intrinsic::SMax => Range::new(a.low.max(b.low), a.high.max(b.high)),
                    _ => Range::new(
                        0,
                        a.read_unsigned(bits).high.min(b.read_unsigned(bits).high),
                    ),
                }
            }
        })
    }
}
