//! What brackets do to an operand: indices, slices and instantiation.

use super::Checker;
use super::expressions::Operand;
use crate::constant::Constant;
use crate::source::Result;
use crate::syntax;
use crate::tree::{Expression, Form, Routine};
use crate::types::{Basic, Kind, Ty};

impl Checker {
    pub(super) fn indexed(
        &mut self,
        whole: &'static syntax::Expression,
        indices: &'static [syntax::Expression],
    ) -> Result<Operand> {
        let position = whole.position;
        match (self.operand(whole)?, indices) {
            (Operand::GenericType(generic), _) => {
                let arguments = self.type_arguments(indices)?;
                self.instantiate(generic, &arguments, position)
                    .map(Operand::Type)
            }
            (Operand::Type(ty), _) => fail!(position, "{} is not a generic type", self.show(ty)),
            (
                Operand::Value(Expression {
                    form: Form::Function(Routine::Declared(id, stated)),
                    ty: Ty::GENERIC,
                    ..
                }),
                _,
            ) if stated.is_empty() => {
                let arguments = self.type_arguments(indices)?;
                self.function_with(id, arguments, position)
                    .map(Operand::Value)
            }
            (operand, [index]) => {
                let whole = self.as_one_value(operand, position)?;
                let whole = self.with_default_type(whole)?;
                self.element_of(whole, index).map(Operand::Value)
            }
            _ => fail!(position, "a value takes one index"),
        }
    }

    fn element_of(
        &mut self,
        whole: Expression,
        index: &'static syntax::Expression,
    ) -> Result<Expression> {
        let (types, mut shared) = (self.types, None);
        let is_indexable = types.all(whole.ty, |ty| {
            let key = match *types.kind(ty) {
                Kind::Map(key, _) => Some(key),
                Kind::Slice(_) | Kind::Basic(Basic::String) => None,
                _ if types.array_behind(ty).is_some() => None,
                _ => return false,
            };
            *shared.get_or_insert((key, types.element(ty))) == (key, types.element(ty))
        });
        match shared.filter(|_| is_indexable) {
            Some((Some(key), element)) => {
                let key = self.value_as(index, key)?;
                Ok(whole.wrap(element, |map| Form::MapIndex(map, key.into())))
            }
            Some((None, element)) => {
                let index = self.value(index)?;
                let index = self.as_index(index, self.fixed_length(&whole))?;
                Ok(whole.wrap(element, |whole| Form::Index(whole, index.into())))
            }
            None => fail!(
                whole.position,
                "cannot index a value of type {}",
                self.show(whole.ty)
            ),
        }
    }

    /// The length of an array or of a constant string.
    pub(super) fn fixed_length(&self, value: &Expression) -> Option<u64> {
        match value.constant() {
            Some(Constant::String(bytes)) => Some(bytes.len() as u64),
            _ => self.types.array_behind(value.ty).map(|it| it.1),
        }
    }

    /// An index, bound or size, of any integer type. A constant one must be below the limit.
    pub(super) fn as_index(&mut self, value: Expression, limit: Option<u64>) -> Result<Expression> {
        let value = self.settle(value, Ty::INT)?;
        if !self.types.is(value.ty, Basic::is_integer) {
            fail!(
                value.position,
                "a value of type {} is not an integer",
                self.show(value.ty)
            );
        }
        match value.as_i128() {
            Some(index) if !(0..limit.map_or(1 << 63, i128::from)).contains(&index) => {
                fail!(value.position, "the constant {index} is out of range")
            }
            _ => Ok(value),
        }
    }

    pub(super) fn constant_index(&mut self, value: Expression) -> Result<u64> {
        let index = self.as_index(value, None)?;
        match index.as_i128() {
            Some(index) => Ok(index as u64),
            None => fail!(
                index.position,
                "an array's length or index must be constant"
            ),
        }
    }

    /// Whether each type that this one stands for is a string or a slice of bytes.
    pub(super) fn is_text(&self, ty: Ty) -> bool {
        self.types.all(ty, |it| {
            matches!(
                self.types.kind(it),
                Kind::Slice(Ty::UINT8) | Kind::Basic(Basic::String | Basic::UntypedString)
            )
        })
    }

    pub(super) fn slice(
        &mut self,
        whole: &'static syntax::Expression,
        syntax: &'static [Option<syntax::Expression>; 3],
    ) -> Result<Expression> {
        let mut whole = self.typed_value(whole)?;
        let (limit, mut bounds) = (
            self.fixed_length(&whole).map(|it| it + 1),
            [None, None, None],
        );
        for (bound, syntax) in bounds.iter_mut().zip(syntax) {
            if let Some(syntax) = syntax {
                let value = self.value(syntax)?;
                *bound = Some(Box::new(self.as_index(value, limit)?));
            }
        }
        if !bounds
            .iter()
            .flatten()
            .filter_map(|it| it.as_i128())
            .is_sorted()
        {
            fail!(
                whole.position,
                "the constant bounds of this slice are out of order"
            );
        }
        let core = self.types.core(whole.ty);
        let ty = match (self.types.kind(core), self.types.array_behind(core)) {
            (Kind::Slice(_), _) => whole.ty,
            (Kind::Pointer(_), Some((element, _))) => self.types.slice(element),
            (_, Some((element, _))) if self.is_addressable(&whole) => {
                whole = self.address_of(whole);
                self.types.slice(element)
            }
            _ if self.is_text(whole.ty) && bounds[2].is_none() => whole.ty,
            _ => fail!(
                whole.position,
                "cannot slice this value of type {}",
                self.show(whole.ty)
            ),
        };
        Ok(whole.wrap(ty, |whole| Form::Slice(whole, bounds)))
    }
}
