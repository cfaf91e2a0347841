//! How each type lies in leaves, in a stack slot and in a function's signature.

use std::ops::Range;

use lindworm::{ModuleBuilder, Type};

use super::Unit;
use crate::source::leak;
use crate::types::{Basic, Kind, Ty};

const MAX_LEAVES: usize = 8;
/// The most bytes that one value may take on the stack.
const MAX_ON_STACK: u64 = 1 << 16;
/// The most pointers that it may have there, each of which adds to every stack map.
const MAX_ROOTS: u64 = 64;

pub struct Shape {
    pub size: u64,
    /// The type of a slot for it, which shows where its pointers are.
    pub slot: Type,
    /// The offset and type of each leaf, if it is flat.
    pub leaves: Option<Vec<(u64, Type)>>,
    /// For each field of a flat struct, its leaves.
    pub field_leaves: Vec<Range<usize>>,
    /// Whether it always lives in the heap.
    pub is_huge: bool,
}

impl Shape {
    pub fn is_flat(&self) -> bool {
        self.leaves.is_some()
    }

    pub fn leaves(&self) -> &[(u64, Type)] {
        self.leaves.as_deref().unwrap_or_default()
    }

    /// Its leaves, or the address of a copy that the callee may change.
    fn passed(&self) -> impl Iterator<Item = Type> {
        let address = if self.is_huge {
            Type::MANAGED
        } else {
            Type::PTR
        };
        self.leaves()
            .iter()
            .map(|it| it.1)
            .chain((!self.is_flat()).then_some(address))
    }
}

fn scalars_of(kind: &Kind) -> Vec<Type> {
    match *kind {
        Kind::Basic(Basic::Bool | Basic::UntypedBool) => vec![Type::I1],
        Kind::Basic(Basic::Float32) => vec![Type::FLOAT],
        Kind::Basic(Basic::Float64) => vec![Type::DOUBLE],
        Kind::Basic(Basic::Complex64) => vec![Type::FLOAT; 2],
        Kind::Basic(Basic::Complex128) => vec![Type::DOUBLE; 2],
        Kind::Basic(Basic::String) => vec![Type::MANAGED, Type::I64],
        Kind::Basic(basic) if basic.is_integer() => vec![Type::int(basic.bits())],
        Kind::Slice(_) => vec![Type::MANAGED, Type::I64, Type::I64],
        Kind::Interface(_) => vec![Type::MANAGED; 2],
        _ => vec![Type::MANAGED],
    }
}

impl Unit<'_> {
    pub fn shape(&mut self, module: &ModuleBuilder, ty: Ty) -> &'static Shape {
        if let Some(shape) = self.shapes.get(&ty) {
            return shape;
        }
        let (types, layout) = (self.types, self.types.layout(ty));
        let (mut leaves, mut field_leaves, mut slots, mut is_flat) =
            (Vec::new(), Vec::new(), Vec::new(), true);
        match *types.kind(ty) {
            Kind::Array(..) if layout.size == 0 => {}
            Kind::Array(element, length) => {
                let element = self.shape(module, element);
                is_flat = length == 1 && element.is_flat();
                leaves.extend(element.leaves());
                field_leaves.push(0..leaves.len());
                slots.push(module.array_type(element.slot, length));
            }
            Kind::Struct(_) | Kind::Tuple(_) => {
                for (member, base) in types.members(ty).zip(&layout.offsets) {
                    let (member, start) = (self.shape(module, member), leaves.len());
                    is_flat &= member.is_flat();
                    leaves.extend(
                        member
                            .leaves()
                            .iter()
                            .map(|&(offset, ty)| (base + offset, ty)),
                    );
                    field_leaves.push(start..leaves.len());
                    slots.push(member.slot);
                }
                let is_padded = layout.size > 0
                    && types
                        .members(ty)
                        .last()
                        .is_some_and(|it| types.size(it) == 0);
                slots.extend(
                    (is_padded && matches!(types.kind(ty), Kind::Struct(_))).then_some(Type::I8),
                );
            }
            ref kind => {
                slots = scalars_of(kind);
                leaves.extend(
                    (0..)
                        .zip(&slots)
                        .map(|(index, &it)| (index * layout.size / slots.len() as u64, it)),
                );
            }
        }
        let unit = Type::int(8 * layout.align as u32);
        let slot = match slots[..] {
            [only @ (Type::MANAGED | Type::FLOAT | Type::DOUBLE)] => only,
            _ if layout.pointer_count > 0 => module.struct_type(&slots),
            // A struct tells the compiler that no word is a pointer, whatever is copied there.
            _ => module.struct_type(&[module.array_type(unit, layout.size / layout.align)]),
        };
        let leaves = (is_flat && leaves.len() <= MAX_LEAVES).then_some(leaves);
        let is_huge = layout.size > MAX_ON_STACK || layout.pointer_count > MAX_ROOTS;
        self.shapes.entry(ty).or_insert(leak(Shape {
            size: layout.size,
            slot,
            leaves,
            field_leaves,
            is_huge,
        }))
    }

    /// The parameters and the result of the machine's function for a Go function. Every one takes a
    /// closure first, so that any can be a value. Room for a result that is not flat comes next.
    pub fn signature(
        &mut self,
        module: &ModuleBuilder,
        parameters: &[Ty],
        result: Ty,
    ) -> (Vec<Type>, Type) {
        let (mut list, result) = (vec![Type::MANAGED], self.shape(module, result));
        let returned = match Vec::from_iter(result.passed())[..] {
            [] => Type::VOID,
            [address] if !result.is_flat() => {
                list.push(address);
                Type::VOID
            }
            [only] => only,
            ref several => module.struct_type(several),
        };
        for &ty in parameters {
            list.extend(self.shape(module, ty).passed());
        }
        (list, returned)
    }
}
