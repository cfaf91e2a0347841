//! What rules look at, and the shapes that they look for.

use lindworm_analysis::integers::{Width, literal};
use lindworm_analysis::known_bits::Known;
use lindworm_analysis::ranges::Range;
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Align, Constant, ConstantKind, Flags, Inst, IntPredicate, Opcode, Operation, Type, Value,
};

pub const NONE: Flags = Flags::empty();
pub const NUW: Flags = Flags::NO_UNSIGNED_WRAP;
pub const NSW: Flags = Flags::NO_SIGNED_WRAP;

/// An operation and its first operands, which need not be an instruction.
#[derive(Clone, Copy)]
pub struct Op {
    pub opcode: Opcode,
    pub flags: Flags,
    pub ty: Type,
    /// Meaningful for `icmp` only.
    pub predicate: IntPredicate,
    pub lhs: Value,
    pub rhs: Value,
    pub third: Value,
    /// Whether it works on integers of at most 64 bits: its result, or the operands of an `icmp`.
    pub is_narrow: bool,
    /// The width of those.
    pub width: Width,
    /// The number that `rhs` is.
    pub literal: Option<u64>,
}

impl Op {
    #[inline(always)]
    pub fn new(editor: &Editor, operation: Operation, operands: &[Value]) -> Self {
        let op = Self::without_numbers(operation, operands);
        let (predicate, width) = match operation.int_predicate() {
            Some(predicate) => (predicate, Width::of_value(editor, op.lhs)),
            None => (IntPredicate::Eq, Width::of(editor.module, operation.ty)),
        };
        Self {
            predicate,
            is_narrow: width.is_some(),
            width: width.unwrap_or(Width(64)),
            literal: operands
                .get(1)
                .and_then(|it| literal(editor.module, it.as_constant()?.into())),
            ..op
        }
    }

    /// For an operation whose rules need no width and no literal.
    #[inline(always)]
    pub fn without_numbers(operation: Operation, operands: &[Value]) -> Self {
        let operand = |index: usize| {
            operands
                .get(index)
                .copied()
                .unwrap_or(Constant::NULL.into())
        };
        Self {
            opcode: operation.opcode,
            flags: operation.flags,
            ty: operation.ty,
            predicate: IntPredicate::Eq,
            lhs: operand(0),
            rhs: operand(1),
            third: operand(2),
            is_narrow: false,
            width: Width(64),
            literal: None,
        }
    }

    /// The first answer for the first two operands, taken either way round.
    #[inline]
    pub fn either_way<T>(&self, mut rule: impl FnMut(Value, Value) -> Option<T>) -> Option<T> {
        rule(self.lhs, self.rhs).or_else(|| rule(self.rhs, self.lhs))
    }
}

/// Takes values apart.
pub trait Patterns {
    fn editor(&self) -> &Editor<'_>;

    /// The operands and flags of a binary operation.
    #[inline(always)]
    fn as_binary(&self, value: Value, opcode: Opcode) -> Option<(Value, Value, Flags)> {
        let inst = self.editor().made_by(value, opcode)?;
        let [lhs, rhs] = self.editor().first_operands(inst);
        Some((lhs, rhs, self.editor().flags(inst)))
    }

    /// The same, if the right operand is a literal.
    #[inline]
    fn as_binary_with(&self, value: Value, opcode: Opcode) -> Option<(Value, u64, Flags)> {
        let (lhs, rhs, flags) = self.as_binary(value, opcode)?;
        Some((lhs, self.literal(rhs)?, flags))
    }

    /// The other operand of a commutative operation that has `known` as one.
    #[inline]
    fn other_operand(&self, value: Value, opcode: Opcode, known: Value) -> Option<Value> {
        let (lhs, rhs, _) = self.as_binary(value, opcode)?;
        (lhs == known)
            .then_some(rhs)
            .or((rhs == known).then_some(lhs))
    }

    /// The operand of a cast.
    #[inline(always)]
    fn as_cast(&self, value: Value, opcode: Opcode) -> Option<Value> {
        Some(
            self.editor()
                .operand(self.editor().made_by(value, opcode)?, 0),
        )
    }

    /// The operand of a `zext` or `sext`, and which it is.
    #[inline]
    fn as_extension(&self, value: Value) -> Option<(Value, Opcode)> {
        let (editor, inst) = (self.editor(), value.as_inst()?);
        let opcode = editor.opcode(inst);
        matches!(opcode, Opcode::ZExt | Opcode::SExt).then(|| (editor.operand(inst, 0), opcode))
    }

    /// The condition and the arms of a `select`.
    #[inline(always)]
    fn as_select(&self, value: Value) -> Option<[Value; 3]> {
        Some(
            self.editor()
                .first_operands(self.editor().made_by(value, Opcode::Select)?),
        )
    }

    /// `x` in `xor x, -1`.
    #[inline]
    fn as_not(&self, value: Value) -> Option<Value> {
        let (inner, mask, _) = self.as_binary_with(value, Opcode::Xor)?;
        (mask == self.width(value)?.mask()).then_some(inner)
    }

    /// `x` in `sub 0, x`.
    #[inline]
    fn as_negation(&self, value: Value) -> Option<Value> {
        let (zero, inner, _) = self.as_binary(value, Opcode::Sub)?;
        (self.literal(zero) == Some(0)).then_some(inner)
    }

    /// The value, if it has one use.
    #[inline]
    fn sole(&self, value: Value) -> Option<Value> {
        self.editor().has_one_use(value).then_some(value)
    }

    #[inline]
    fn literal(&self, value: Value) -> Option<u64> {
        literal(self.editor().module, value)
    }

    #[inline]
    fn width(&self, value: Value) -> Option<Width> {
        Width::of_value(self.editor(), value)
    }

    /// Whether a value is `i1` or a vector of them.
    #[inline]
    fn is_boolean(&self, value: Value) -> bool {
        self.width(value) == Some(Width(1))
    }

    /// A literal of a type of at most 64 bits, cut to its width.
    #[inline]
    fn int(&self, ty: Type, number: u64) -> Value {
        self.editor().module.int(ty, number as i64).into()
    }

    #[inline]
    fn known(&self, value: Value, width: Width) -> Known {
        Known::of(self.editor(), value, width)
    }

    fn range(&self, value: Value, width: Width) -> Range {
        Range::of(self.editor(), value, width)
    }
}

impl Patterns for Editor<'_> {
    #[inline]
    fn editor(&self) -> &Editor<'_> {
        self
    }
}

/// The number that a `float` or `double` is, or has in every lane.
pub fn float_literal(editor: &Editor, value: Value) -> Option<f64> {
    let (module, constant) = (editor.module, value.as_constant()?);
    let bits = match module.constant(constant) {
        ConstantKind::Float(bits) => bits,
        ConstantKind::Zero => 0,
        ConstantKind::Splat(lane) => return float_literal(editor, lane.into()),
        _ => return None,
    };
    match module.types.scalar(module.constant_type(constant)) {
        Type::FLOAT => Some(f32::from_bits(bits as u32).into()),
        Type::DOUBLE => Some(f64::from_bits(bits as u64)),
        _ => None,
    }
}

/// The alignment that a call states for one of its operands.
pub fn stated_align(editor: &Editor, call: Inst, position: usize) -> Align {
    let attributes = &editor.module.attributes;
    let set = attributes.parameter(editor.call(call).attributes, position - 1);
    attributes
        .alignment(set)
        .and_then(Align::new)
        .unwrap_or(Align::ONE)
}
