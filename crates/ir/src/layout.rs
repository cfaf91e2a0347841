//! Sizes, alignments and field offsets. A compound type's are worked out once.

use crate::{Error, TargetType, Type, TypeKind, Types, VectorType};

/// How deeply types and constants may nest. Code that walks either may recurse this far.
pub const MAX_NESTING: u32 = 256;

/// LLVM counts sizes in bits, in 64 of them.
const MAX_SIZE: u64 = (1 << 61) - 1;

/// How a type lies in memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The distance between neighbours in an array, padding included.
    pub size: u64,
    /// How much a store may write.
    pub store_size: u64,
    /// The alignment that the ABI requires.
    pub align: u64,
    /// The alignment for a variable that states none.
    pub preferred_align: u64,
    /// Whether the sizes are to be multiplied by `vscale`.
    pub scalable: bool,
}

/// Why a type has no [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutError {
    /// It is, or holds, something without a size, such as a function or an opaque struct.
    Unsized,
    /// Its size in bits does not fit in 64 bits.
    TooLarge,
    /// It nests deeper than [`MAX_NESTING`], or holds itself.
    TooDeep,
}

impl From<LayoutError> for Error {
    #[cold]
    fn from(error: LayoutError) -> Self {
        Error::new(match error {
            LayoutError::Unsized => "the type has no size".to_owned(),
            LayoutError::TooLarge => "the type's size is past the limit of 2^61 bytes".to_owned(),
            LayoutError::TooDeep => format!("the type nests past the limit of {MAX_NESTING}"),
        })
    }
}

#[derive(Clone)]
pub(crate) struct CachedLayout {
    layout: Layout,
    depth: u32,
    offsets: Box<[u64]>,
}

fn padded(store_size: u64, align: u64, preferred_align: u64) -> Layout {
    Layout {
        size: (store_size + align - 1) & !(align - 1),
        store_size,
        align,
        preferred_align,
        scalable: false,
    }
}

fn within_limit(size: Option<u64>) -> Result<u64, LayoutError> {
    let size = size.filter(|&size| size <= MAX_SIZE);
    size.ok_or(LayoutError::TooLarge)
}

impl Types {
    /// How a type lies in memory.
    #[inline]
    pub fn layout(&self, ty: Type) -> Result<Layout, LayoutError> {
        Ok(self.layout_and_depth(ty, 0)?.0)
    }

    /// The size in a type's [layout](Self::layout), if it has one that is not scalable.
    #[inline]
    pub fn fixed_size(&self, ty: Type) -> Option<u64> {
        let known = self.data_layout().word_size(ty);
        known.or_else(|| {
            self.layout(ty)
                .ok()
                .filter(|it| !it.scalable)
                .map(|it| it.size)
        })
    }

    /// The offset of each field of a struct type.
    #[inline]
    pub fn field_offsets(&self, ty: Type) -> Result<&[u64], LayoutError> {
        Ok(&self.cached_layout(ty, 0)?.offsets)
    }

    #[inline(always)]
    fn layout_and_depth(&self, ty: Type, level: u32) -> Result<(Layout, u32), LayoutError> {
        if ty.compound_index().is_some() {
            let cached = self.cached_layout(ty, level)?;
            return Ok((cached.layout, cached.depth));
        }
        match self.data_layout().scalar_rule(ty) {
            Some((bits, rule)) => {
                Ok((padded(bits.div_ceil(8).into(), rule.abi, rule.preferred), 0))
            }
            None if ty == Type::X86_AMX => Ok((padded(1024, 64, 64), 0)),
            None => Err(LayoutError::Unsized),
        }
    }

    #[inline]
    fn cached_layout(&self, ty: Type, level: u32) -> Result<&CachedLayout, LayoutError> {
        let cache = self.layout_cache(ty);
        match cache.get() {
            Some(cached) => Ok(cached),
            None => {
                let computed = self.compute_layout(ty, level)?;
                Ok(cache.get_or_init(|| computed))
            }
        }
    }

    #[cold]
    fn compute_layout(&self, ty: Type, level: u32) -> Result<CachedLayout, LayoutError> {
        if level > MAX_NESTING {
            return Err(LayoutError::TooDeep);
        }
        let mut depth = 0;
        let mut inner = |ty| {
            let (layout, inner_depth) = self.layout_and_depth(ty, level + 1)?;
            depth = depth.max(inner_depth + 1);
            Ok(layout)
        };
        let mut offsets = Vec::new();
        let layout = match self.kind(ty) {
            TypeKind::Vector(vector) => {
                let bits = self.bit_width(ty).unwrap_or(0);
                let rule = self.data_layout().vector_rule(bits);
                Layout {
                    scalable: vector.scalable,
                    ..padded(bits.div_ceil(8), rule.abi, rule.preferred)
                }
            }
            TypeKind::Array(element, length) => {
                let element = inner(element)?;
                let size = within_limit(element.size.checked_mul(length))?;
                Layout {
                    size,
                    store_size: size,
                    ..element
                }
            }
            TypeKind::Struct(fields) if !fields.opaque => {
                let (mut end, mut align, mut scalable) = (0_u64, 1, false);
                for &field in fields.fields {
                    let field = inner(field)?;
                    let field_align = if fields.packed { 1 } else { field.align };
                    let offset = end.next_multiple_of(field_align);
                    offsets.push(offset);
                    end = within_limit(offset.checked_add(field.size))?;
                    align = align.max(field_align);
                    scalable |= field.scalable;
                }
                let rule = self.data_layout().aggregate_rule();
                let abi = if fields.packed { 1 } else { rule.abi };
                let size = end.next_multiple_of(align);
                Layout {
                    scalable,
                    ..padded(size, align.max(abi), align.max(rule.preferred))
                }
            }
            TypeKind::Target(target) => inner(self.stand_in(target))?,
            _ => return Err(LayoutError::Unsized),
        };
        if depth > MAX_NESTING {
            return Err(LayoutError::TooDeep);
        }
        Ok(CachedLayout {
            layout,
            depth,
            offsets: offsets.into(),
        })
    }

    /// The type whose layout a target extension type takes; `void` if it has none.
    fn stand_in(&self, target: &TargetType) -> Type {
        let scalable = |element, lanes| {
            self.vector_of(VectorType {
                element,
                lanes,
                scalable: true,
            })
        };
        match (&*target.name, &*target.types, &*target.integers) {
            (b"aarch64.svcount", ..) => scalable(Type::I1, 16),
            (b"riscv.vector.tuple", &[field], &[count]) => {
                let lanes = self.as_vector(field).map_or(8, |field| field.lanes.max(8));
                scalable(Type::I8, lanes.saturating_mul(count))
            }
            (b"amdgcn.named.barrier", ..) => self.vector(Type::I32, 4),
            (b"llvm.test.vectorelement", ..) => Type::I32,
            (name, ..) if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => Type::PTR,
            _ => Type::VOID,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DataLayout;

    fn x86_types() -> Types {
        let mut types = Types::default();
        types.set_data_layout(DataLayout::parse("e-i64:64-i128:128-f80:128").unwrap());
        types
    }

    #[test]
    fn odd_types_are_padded() {
        let types = x86_types();
        let sizes = |ty| types.layout(ty).map(|l| (l.store_size, l.size, l.align));
        assert_eq!(sizes(Type::int(24)), Ok((3, 4, 4)));
        assert_eq!(sizes(Type::int(129)), Ok((17, 32, 16)));
        assert_eq!(sizes(Type::X86_FP80), Ok((10, 16, 16)));
        assert_eq!(sizes(types.vector(Type::I32, 3)), Ok((12, 16, 16)));
        assert_eq!(sizes(types.vector(Type::I1, 9)), Ok((2, 2, 2)));
    }

    #[test]
    fn fields_are_aligned_unless_packed() {
        let types = x86_types();
        let offsets = |packed| {
            let ty = types.literal_struct(&[Type::I8, Type::I64, Type::I16], packed);
            (
                types.field_offsets(ty).unwrap(),
                types.layout(ty).unwrap().size,
            )
        };
        assert_eq!(offsets(false), (&[0, 8, 16][..], 24));
        assert_eq!(offsets(true), (&[0, 1, 9][..], 11));
    }

    #[test]
    fn limits_are_errors() {
        let types = x86_types();
        let huge = types.array(Type::I64, 1 << 61);
        assert_eq!(types.layout(huge), Err(LayoutError::TooLarge));
        let deep = (0..100_000).fold(Type::I8, |ty, _| types.array(ty, 1));
        assert_eq!(types.layout(deep), Err(LayoutError::TooDeep));
        let cyclic = types.identified_struct(b"cyclic");
        types.set_fields(cyclic, &[cyclic], false);
        assert_eq!(types.layout(cyclic), Err(LayoutError::TooDeep));
    }
}
