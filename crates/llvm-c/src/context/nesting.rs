//! Keeps types and constants within the limit on nesting as they are made, since copying and printing
//! recurse through them.

use lindworm_ir::{Error, Expression, LayoutError, MAX_NESTING, VectorType, verify};
use rustc_hash::FxHashSet;

use crate::prelude::*;

impl Context {
    /// Gives a type back, or stops if it is past a limit.
    pub fn within_limits(&self, ty: Type) -> Type {
        if let Err((_, error)) = verify::check_nesting(&self.ir.types, &[ty]) {
            stop!("{}", error.message());
        }
        self.deepen_parts(ty);
        ty
    }

    /// Notes how deep a type's parts now lie, and stops if that is past the limit. A struct may get its
    /// fields when others already hold it, so the type's own depth does not tell.
    fn deepen_parts(&self, ty: Type) {
        let mut levels = self.levels.borrow_mut();
        let mut pending = vec![(ty, levels.get(&ty).copied().unwrap_or(0))];
        while let Some((whole, level)) = pending.pop() {
            // As for the verifier, a vector of scalars is no level.
            if matches!(self.ir.types.kind(whole), TypeKind::Vector(it) if it.element.is_scalar()) {
                continue;
            }
            for part in self.type_parts(whole) {
                if level >= MAX_NESTING {
                    stop!("{}", Error::from(LayoutError::TooDeep).message());
                }
                let known = levels.entry(part).or_default();
                if *known <= level {
                    *known = level + 1;
                    pending.push((part, level + 1));
                }
            }
        }
    }

    /// The types that a type is made of.
    pub fn type_parts(&self, ty: Type) -> Vec<Type> {
        match self.ir.types.kind(ty) {
            TypeKind::Vector(VectorType { element, .. }) | TypeKind::Array(element, _) => {
                vec![element]
            }
            TypeKind::Struct(shape) => shape.fields.to_vec(),
            TypeKind::Function(it) => [&[it.result], &*it.parameters].concat(),
            TypeKind::Target(target) => target.types.to_vec(),
            _ => Vec::new(),
        }
    }

    /// How many expressions lie within each other in the deepest of some constants.
    fn depth(&self, constants: &[Constant]) -> u32 {
        let depths = self.depths.borrow();
        let known = constants.iter().filter_map(|it| depths.get(it));
        known.max().copied().unwrap_or(0)
    }

    /// Whether an expression of these operands would be within the limit, with room for the aggregates
    /// and the instruction around it. If not, the builder makes an instruction instead.
    pub fn folds_further(&self, operands: &[Constant]) -> bool {
        self.depth(operands) < MAX_NESTING / 2
    }

    /// Stops if it is past the limit.
    pub fn expression(&self, ty: Type, expression: &Expression) -> Constant {
        let depth = self.depth(&expression.operands) + 1;
        if depth > MAX_NESTING {
            stop!("the constant nests past the limit of {MAX_NESTING}");
        }
        let constant = self.ir.expression(ty, expression);
        self.depths.borrow_mut().insert(constant, depth);
        constant
    }

    /// Whether one constant is made of another, at any depth. A global is made of nothing.
    pub(super) fn is_made_of(&self, whole: Constant, part: Constant) -> bool {
        let (mut pending, mut seen) = (vec![whole], FxHashSet::default());
        while let Some(constant) = pending.pop() {
            let parts = self.ir.constant_parts(constant);
            if parts.contains(&part) {
                return true;
            }
            pending.extend(parts.into_iter().filter(|&it| seen.insert(it)));
        }
        false
    }
}
