//! From C types to the IR types that hold them, and back. Both remember what they have seen, so
//! a type that shares its parts costs no more than its text.

use std::sync::Arc;

use lindworm_ir::{Error, Result, Type, TypeKind, Types};
use rustc_hash::FxHashMap;

use crate::CType;
use crate::c_type::{Aggregate, Form, Kind, STRAY_BIT_FIELD, Scalar};

/// The pairs of C and IR types of one module.
#[derive(Default)]
pub struct TypeMap {
    /// By the aggregate's address, which the clone keeps from being reused.
    to_ir: FxHashMap<usize, (Type, CType)>,
    to_c: FxHashMap<Type, CType>,
}

impl Scalar {
    pub(crate) fn value_type(self, types: &Types) -> Type {
        match self.lanes {
            1 => self.lane,
            lanes => types.vector(self.lane, lanes),
        }
    }

    pub(crate) fn member_type(self, types: &Types) -> Type {
        match self.value_type(types) {
            Type::I1 => Type::I8,
            other => other,
        }
    }
}

impl TypeMap {
    /// The IR type of a C value. It has the C type's size, though not always its alignment.
    pub fn ir_type(&mut self, types: &Types, ty: &CType) -> Result<Type> {
        let aggregate = match &ty.0 {
            Kind::Void => return Ok(Type::VOID),
            Kind::Scalar(scalar) => return Ok(scalar.value_type(types)),
            Kind::Invalid(reason) => return Err(Error::new(*reason)),
            Kind::BitField(_) => return Err(Error::new(STRAY_BIT_FIELD)),
            Kind::Aggregate(aggregate) => aggregate,
        };
        let key = Arc::as_ptr(aggregate).addr();
        if let Some(&(known, _)) = self.to_ir.get(&key) {
            return Ok(known);
        }
        let made = self.aggregate_type(types, aggregate)?;
        self.to_ir.insert(key, (made, ty.clone()));
        Ok(made)
    }

    fn aggregate_type(&mut self, types: &Types, aggregate: &Aggregate) -> Result<Type> {
        // Bit-fields lie in the bytes between the other members.
        let members = aggregate.members.iter().filter(|it| it.1.bits().is_none());
        let mut fields = Vec::new();
        for (_, member) in members.clone() {
            fields.push(match member.as_scalar() {
                Some(scalar) => scalar.member_type(types),
                None => self.ir_type(types, member)?,
            });
        }
        match aggregate.form {
            Form::Array(length) => return Ok(types.array(fields[0], length)),
            Form::Union => {
                // Integers, unlike any one member, carry every byte.
                let unit = aggregate.align.min(8);
                let words = types.array(Type::int(8 * unit as u32), aggregate.size / unit);
                return Ok(types.literal_struct(&[words], false));
            }
            Form::Struct | Form::Packed => {}
        }
        let plain = types.literal_struct(&fields, aggregate.form == Form::Packed);
        let offsets = aggregate.members.iter().map(|(offset, _)| offset);
        if types.layout(plain)?.size == aggregate.size && offsets.eq(types.field_offsets(plain)?) {
            return Ok(plain);
        }
        let (mut padded, mut end) = (Vec::new(), 0);
        let gap = |from: u64, to: u64| (to > from).then(|| types.array(Type::I8, to - from));
        for ((offset, member), field) in members.zip(fields) {
            padded.extend(gap(end, *offset).into_iter().chain([field]));
            end = offset + member.size();
        }
        padded.extend(gap(end, aggregate.size));
        Ok(types.literal_struct(&padded, true))
    }

    /// The C type that an IR type stands for. [`ir_type`](Self::ir_type) gives the IR type back.
    pub fn c_type(&mut self, types: &Types, ty: Type, is_signed: bool) -> Result<CType> {
        if let Some(known) = self.to_c.get(&ty) {
            return Ok(known.clone());
        }
        let no_match = || Error::new(format!("{} stands for no C type", types.display(ty)));
        let made = match types.kind(ty) {
            _ if ty == Type::VOID => CType::VOID,
            TypeKind::Int(1) => CType::BOOL,
            TypeKind::Int(8 | 16 | 32 | 64 | 128) => CType::scalar(ty, is_signed),
            TypeKind::Float if ty != Type::PPC_FP128 => CType::scalar(ty, true),
            TypeKind::Pointer(space) => CType::pointer(space),
            TypeKind::Vector(vector) if !vector.scalable => {
                CType::vector(&self.c_type(types, vector.element, true)?, vector.lanes)
            }
            TypeKind::Array(element, length) => {
                CType::array(&self.c_type(types, element, true)?, length)
            }
            TypeKind::Struct(shape) if !shape.opaque => {
                let fields = shape.fields.iter().map(|&it| self.c_type(types, it, true));
                let fields: Vec<_> = fields.collect::<Result<_>>()?;
                match shape.packed {
                    true => CType::packed(&fields),
                    false => CType::structure(&fields),
                }
            }
            _ => return Err(no_match()),
        };
        if let Kind::Aggregate(aggregate) = &made.0 {
            if types.layout(ty)?.size != aggregate.size {
                return Err(no_match());
            }
            let key = Arc::as_ptr(aggregate).addr();
            self.to_ir.insert(key, (ty, made.clone()));
            self.to_c.insert(ty, made.clone());
        }
        Ok(made)
    }
}
