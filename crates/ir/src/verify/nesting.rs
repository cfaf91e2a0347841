//! How deep and how large types are. Code that walks a type relies on these limits.

use rustc_hash::FxHashMap;

use super::failure;
use crate::{Error, LayoutError, MAX_NESTING, Result, Type, TypeKind, Types};

/// The most parts that a type may have when it is written out. A file can share parts, and so
/// double that number with each few bytes.
pub const MAX_SPELLED_PARTS: u32 = 1 << 24;

#[derive(Clone, Copy)]
struct Measure {
    depth: u32,
    /// A struct with a name is written as that, and so counts as one.
    parts: u32,
}

/// Checks that none of these types holds itself or is past a limit, or returns the position of one
/// that is. Readers call it once all fields are set, before anything walks a type.
pub fn check_nesting(types: &Types, roots: &[Type]) -> Result<(), (usize, Error)> {
    let mut known = FxHashMap::default();
    for (position, &ty) in roots.iter().enumerate() {
        measure(types, ty, 0, &mut known).map_err(|error| (position, error))?;
    }
    Ok(())
}

/// `known` has no measure for a type that is being walked.
fn measure(
    types: &Types,
    ty: Type,
    level: u32,
    known: &mut FxHashMap<Type, Option<Measure>>,
) -> Result<Measure> {
    let mut whole = Measure { depth: 0, parts: 1 };
    let (first, rest): (_, &[Type]) = match types.kind(ty) {
        TypeKind::Array(element, _) => (Some(element), &[]),
        TypeKind::Vector(vector) if !vector.element.is_scalar() => (Some(vector.element), &[]),
        TypeKind::Struct(shape) => (None, shape.fields),
        TypeKind::Function(function) => (Some(function.result), &function.parameters),
        TypeKind::Target(target) => (None, &target.types),
        _ => return Ok(whole),
    };
    if let Some(&measure) = known.get(&ty) {
        return measure.ok_or_else(|| failure(format_args!("the type holds itself")));
    }
    known.insert(ty, None);
    // A signature may take the deepest types.
    let step = u32::from(!ty.is_function());
    for &part in first.iter().chain(rest) {
        if level > MAX_NESTING || ty.is_function() && part.is_function() {
            return Err(LayoutError::TooDeep.into());
        }
        let inner = measure(types, part, level + step, known)?;
        whole.depth = whole.depth.max(inner.depth + step);
        whole.parts = whole.parts.saturating_add(inner.parts);
    }
    if whole.depth > MAX_NESTING {
        return Err(LayoutError::TooDeep.into());
    }
    ensure!(
        whole.parts <= MAX_SPELLED_PARTS,
        "the type is past the limit of 2^24 parts"
    );
    if types.as_struct(ty).is_some_and(|it| it.name.is_some()) {
        whole.parts = 1;
    }
    known.insert(ty, Some(whole));
    Ok(whole)
}
