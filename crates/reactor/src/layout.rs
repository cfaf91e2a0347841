//! What the emitter knows of a Rust type.

use lindworm_code::Passed;
use lindworm_frontend::{CType, ModuleBuilder, Type};

/// How a type lies in memory. Only `#[derive(Data)]` makes one.
#[doc(hidden)]
#[derive(Debug)]
pub struct Layout {
    pub(crate) shape: Shape,
    pub(crate) size: usize,
    pub(crate) align: usize,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Scalar(Class),
    Vector(&'static Layout, usize),
    Array(&'static Layout, usize),
    /// Each field with its offset.
    Struct(&'static [(usize, &'static Layout)]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// An `i1` as a value, and a byte in memory.
    Bool,
    Signed,
    Unsigned,
    /// An `i16`, until it is converted.
    Half,
    Float,
    Pointer,
}

impl Layout {
    /// The layout of the struct `T`.
    pub const fn structure<T>(fields: &'static [(usize, &'static Layout)]) -> Self {
        Self::of::<T>(Shape::Struct(fields))
    }

    pub(crate) const fn of<T>(shape: Shape) -> Self {
        let (size, align) = (size_of::<T>(), align_of::<T>());
        Self { shape, size, align }
    }

    /// A vector's lane, or else the type itself.
    pub(crate) const fn lane(&self) -> &Self {
        match self.shape {
            Shape::Vector(lane, _) => lane,
            _ => self,
        }
    }

    /// How many lanes a vector has.
    pub(crate) const fn lane_count(&self) -> Option<usize> {
        match self.shape {
            Shape::Vector(_, count) => Some(count),
            _ => None,
        }
    }

    /// The class of a scalar, or of a vector's lanes.
    pub(crate) const fn class(&self) -> Option<Class> {
        match self.lane().shape {
            Shape::Scalar(class) => Some(class),
            _ => None,
        }
    }

    pub(crate) fn is(&self, class: Class) -> bool {
        self.class() == Some(class)
    }

    /// The one of three alternatives that suits this kind of number.
    pub(crate) fn choose<T>(&self, signed: T, unsigned: T, float: T) -> T {
        match self.class() {
            Some(Class::Signed) => signed,
            Some(Class::Float) => float,
            _ => unsigned,
        }
    }

    pub(crate) fn lane_bits(&self) -> u32 {
        8 * self.lane().size as u32
    }

    /// The offset and layout of a lane, element or field.
    pub(crate) fn part(&self, index: usize) -> Option<(usize, &'static Self)> {
        match self.shape {
            Shape::Scalar(_) => None,
            Shape::Vector(part, count) | Shape::Array(part, count) => {
                (index < count).then(|| (index * part.size, part))
            }
            Shape::Struct(fields) => fields.get(index).copied(),
        }
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = (usize, &'static Self)> {
        (0..).map_while(|index| self.part(index))
    }

    /// Whether the value's IR type lies in memory as the Rust type does.
    pub(crate) fn is_plain(&self) -> bool {
        match self.shape {
            Shape::Scalar(_) | Shape::Vector(..) => !self.is(Class::Bool),
            Shape::Array(element, _) => element.is_scalar() && element.is_plain(),
            Shape::Struct(_) => false,
        }
    }

    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self.shape, Shape::Scalar(_))
    }

    /// The IR type of a value. A struct's has no padding: it is loaded and stored field by field.
    pub(crate) fn ir_type(&self, module: &ModuleBuilder) -> Type {
        match self.shape {
            Shape::Scalar(Class::Bool) => Type::I1,
            Shape::Scalar(Class::Pointer) => Type::PTR,
            Shape::Scalar(Class::Float) if self.size == 4 => Type::FLOAT,
            Shape::Scalar(Class::Float) => Type::DOUBLE,
            Shape::Scalar(_) => Type::int(self.lane_bits()),
            Shape::Vector(lane, _) => self.with_lane(module, lane.ir_type(module)),
            Shape::Array(element, count) => {
                module.array_type(element.ir_type(module), count as u64)
            }
            Shape::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|it| it.1.ir_type(module)).collect();
                module.struct_type(&fields)
            }
        }
    }

    /// The IR type with as many lanes as this one, each a `lane`.
    pub(crate) fn with_lane(&self, module: &ModuleBuilder, lane: Type) -> Type {
        match self.shape {
            Shape::Vector(_, count) => module.vector_type(lane, count as u32),
            _ => lane,
        }
    }

    /// What the JIT can check of it in a call.
    pub(crate) fn passed(&self) -> Passed {
        match self.shape {
            Shape::Scalar(Class::Float) => Passed::Float(self.lane_bits() as u8),
            Shape::Scalar(_) => Passed::int(self.lane_bits()),
            _ => Passed::Compound,
        }
    }

    /// A vector is a struct around an array, to C as to Rust.
    pub(crate) fn c_type(&self) -> CType {
        match self.shape {
            Shape::Scalar(Class::Bool) => CType::BOOL,
            Shape::Scalar(Class::Pointer) => CType::PTR,
            Shape::Scalar(_) => match self.size {
                1 => self.choose(CType::I8, CType::U8, CType::VOID),
                2 => self.choose(CType::I16, CType::U16, CType::VOID),
                4 => self.choose(CType::I32, CType::U32, CType::FLOAT),
                8 => self.choose(CType::I64, CType::U64, CType::DOUBLE),
                _ => self.choose(CType::I128, CType::U128, CType::VOID),
            },
            Shape::Vector(part, count) | Shape::Array(part, count) => {
                CType::array(&part.c_type(), count as u64)
            }
            Shape::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|it| it.1.c_type()).collect();
                let (ty, align) = (CType::structure(&fields), self.align as u64);
                match ty.align() < align {
                    true => ty.aligned(align),
                    false => ty,
                }
            }
        }
    }
}
