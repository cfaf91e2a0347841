//! The instructions that make up nearly all code, known by their types alone.
//!
//! A decoder has those types in hand, so it can spare the verifier a second look. Each rule here
//! accepts only what [`check_instruction`](super::check_instruction) does, and refuses nothing: what
//! it does not accept is left to the verifier. An operand that may not be available, or that is no
//! [plain constant](is_plain_constant), is given as `void`, which no rule accepts.

use super::typing::{check_cast, is_scalable, is_sized, storage_of};
use crate::ConstantKind;
use crate::{Constant, Module, Opcode, Type, Types, Value};

/// Whether a constant of an [ordinary](crate::tally::is_ordinary) type may be any instruction's
/// operand, and is no expression.
#[inline]
pub fn is_plain_constant(module: &Module, constant: Constant) -> bool {
    match constant.as_global() {
        Some(global) => !module.globals[global].is_reserved(),
        None if constant.as_small().is_some() => true,
        None => matches!(
            module.constant(constant),
            ConstantKind::Int(_)
                | ConstantKind::Float(_)
                | ConstantKind::Zero
                | ConstantKind::Undef
                | ConstantKind::Poison
        ),
    }
}

/// A `load` or `store` that is not atomic.
#[inline]
pub fn is_access(ty: Type, address: Type) -> bool {
    ty.is_scalar() && address.is_pointer()
}

/// A binary operation, whose result has the type of its left operand.
#[inline]
pub fn is_binary(opcode: Opcode, left: Type, right: Type) -> bool {
    let suits = if opcode.is_int_binary() {
        left.is_int()
    } else {
        left.is_float()
    };
    suits && left == right
}

/// An `icmp` or `fcmp`, whose result is `i1`.
#[inline]
pub fn is_comparison(opcode: Opcode, left: Type, right: Type) -> bool {
    left == right && left.is_scalar() && left.is_float() == (opcode == Opcode::FCmp)
}

/// A cast.
#[inline]
pub fn is_cast(types: &Types, opcode: Opcode, from: Type, to: Type) -> bool {
    match (opcode, from.int_bits(), to.int_bits()) {
        (Opcode::ZExt | Opcode::SExt, Some(from), Some(to)) => from < to,
        _ => from.is_scalar() && to.is_scalar() && check_cast(types, opcode, from, to).is_ok(),
    }
}

/// What `alloca` and `getelementptr` may do with a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    /// Nothing that is usual.
    Unusual,
    /// Reserve it, and step over it.
    Whole,
    /// That, and choose an element.
    Array,
    /// That, and choose one of so many fields.
    Struct(u32),
}

impl Object {
    /// For any type.
    pub fn of(types: &Types, ty: Type) -> Self {
        match types.as_struct(ty) {
            _ if !is_sized(types, ty) || is_scalable(types, ty) || !storage_of(types, ty).1 => {
                Self::Unusual
            }
            Some(shape) => Self::Struct(shape.fields.len() as u32),
            None if ty.is_array() => Self::Array,
            None => Self::Whole,
        }
    }

    /// An `alloca` that is not `swifterror`, or a `getelementptr` with one index.
    #[inline]
    pub fn is_counted_by(self, pointer: Type, count: Type) -> bool {
        self != Self::Unusual && pointer.is_pointer() && count.is_int()
    }

    /// The second and last index of a `getelementptr`.
    #[inline]
    pub fn has_member(self, index: Value, ty: Type) -> bool {
        match (self, index.as_small()) {
            (Self::Struct(fields), Some((Type::I32, field))) => (field as u32) < fields,
            _ => self == Self::Array && ty.is_int(),
        }
    }
}

/// What is known of each compound type, by its index.
#[derive(Default)]
pub struct Objects(Vec<Option<Object>>);

impl Objects {
    /// As [`Object::of`].
    #[inline(always)]
    pub fn of(&mut self, types: &Types, ty: Type) -> Object {
        match ty.compound_index() {
            None if ty.is_scalar() => Object::Whole,
            None => Object::Unusual,
            Some(index) if let Some(&Some(known)) = self.0.get(index) => known,
            Some(index) => self.learn(types, ty, index),
        }
    }

    #[cold]
    fn learn(&mut self, types: &Types, ty: Type, index: usize) -> Object {
        self.0.resize(self.0.len().max(index + 1), None);
        *self.0[index].insert(Object::of(types, ty))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verify::check_instruction;
    use crate::{Access, Align, Allocation, Body, Inst, Operation, VectorType};

    fn all_kinds(types: &Types) -> Vec<Type> {
        let scalable = types.vector_of(VectorType {
            element: Type::I8,
            lanes: 4,
            scalable: true,
        });
        let simple = [
            Type::VOID,
            Type::LABEL,
            Type::TOKEN,
            Type::I1,
            Type::I32,
            Type::I64,
            Type::FLOAT,
            Type::DOUBLE,
        ];
        let others = [
            Type::PTR,
            Type::pointer(1),
            scalable,
            types.vector(Type::I32, 2),
            types.array(Type::I8, 3),
            types.literal_struct(&[Type::I8, Type::PTR], false),
            types.literal_struct(&[scalable; 2], false),
            types.identified_struct(b"opaque"),
            types.function(Type::VOID, &[], false),
        ];
        [&simple[..], &others].concat()
    }

    #[test]
    fn what_is_usual_is_valid() {
        let (module, mut body, mut accepted) = (Module::default(), Body::default(), 0);
        let (types, access) = (&module.types, Access::plain(Align::ONE));
        let all = all_kinds(types);
        let [first, second] = [0, 1].map(|index| Value::from(Inst::from_index(index)));
        for (&a, &b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            body.reset(&[a, b]);
            let mut cases = vec![
                (
                    is_access(b, a),
                    Operation::new(Opcode::Load, b).with(access),
                    vec![first],
                ),
                (
                    is_access(a, b),
                    Operation::new(Opcode::Store, Type::VOID).with(access),
                    vec![first, second],
                ),
            ];
            for &opcode in Opcode::ALL {
                cases.push(match opcode {
                    Opcode::ICmp | Opcode::FCmp => (
                        is_comparison(opcode, a, b),
                        Operation::new(opcode, Type::I1),
                        vec![first, second],
                    ),
                    _ if opcode.is_binary() => (
                        is_binary(opcode, a, b),
                        Operation::new(opcode, a),
                        vec![first, second],
                    ),
                    _ if opcode.is_cast() => (
                        is_cast(types, opcode, a, b),
                        Operation::new(opcode, b),
                        vec![first],
                    ),
                    _ => continue,
                });
            }
            for &ty in &all {
                let object = Object::of(types, ty);
                let slot = Allocation {
                    ty,
                    align: Align::ONE,
                    in_alloca: false,
                    swift_error: false,
                };
                let (is_usual, slot) = (object.is_counted_by(a, b), body.add_allocation(slot));
                let element = Operation::new(Opcode::GetElementPtr, a).with(ty);
                cases.push((
                    is_usual,
                    Operation::new(Opcode::Alloca, a).with(slot),
                    vec![second],
                ));
                cases.push((is_usual, element, vec![first, second]));
                let literals = [
                    (Type::I32, 1),
                    (Type::I32, 2),
                    (Type::I32, -1),
                    (Type::I64, 0),
                ];
                let literals = literals.map(|(ty, number)| (module.int(ty, number).into(), ty));
                for (index, ty) in literals.into_iter().chain([(first, a), (second, b)]) {
                    cases.push((
                        is_usual && object.has_member(index, ty),
                        element,
                        vec![first, second, index],
                    ));
                }
            }
            for (_, operation, operands) in cases.into_iter().filter(|it| it.0) {
                let inst = body.push(operation, &operands);
                check_instruction(&module, &body, inst).unwrap();
                accepted += 1;
            }
        }
        assert!(accepted > 200, "{accepted}");
    }
}
