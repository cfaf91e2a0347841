//! Attributes that have been renamed or folded into others.

use crate::attributes::{Attribute, AttributeKind, MemoryEffects, MemoryLocation};
use crate::{AttributeSet, Attributes, Module};

/// What an old function attribute says about memory. Those of one function intersect.
pub fn legacy_memory(name: &str) -> Option<MemoryEffects> {
    let arguments = MemoryEffects::only(MemoryLocation::Argument);
    let inaccessible = MemoryEffects::only(MemoryLocation::Inaccessible);
    Some(match name {
        "readnone" => MemoryEffects::NONE,
        "readonly" => MemoryEffects::READ,
        "writeonly" => MemoryEffects::WRITE,
        "argmemonly" => arguments,
        "inaccessiblememonly" => inaccessible,
        "inaccessiblemem_or_argmemonly" => arguments.union(inaccessible),
        _ => return None,
    })
}

/// Replaces the old string attributes of a function or call. Only bitcode gets this upgrade.
pub fn upgrade_function_attributes(attributes: &Attributes, set: AttributeSet) -> AttributeSet {
    const OLD: [&str; 3] = [
        "no-frame-pointer-elim",
        "no-frame-pointer-elim-non-leaf",
        "null-pointer-is-valid",
    ];
    let values = OLD.map(|key| attributes.string(set, key));
    if values == [None; 3] {
        return set;
    }
    let frame_pointer = match values {
        [Some(b"true"), ..] => Some("all"),
        [_, Some(_), _] => Some("non-leaf"),
        [other, ..] => other.map(|_| "none"),
    };
    let frame_pointer = frame_pointer.map(|value| Attribute::string("frame-pointer", value));
    let null = (values[2] == Some(b"true")).then(|| AttributeKind::NullPointerIsValid.into());
    let kept = attributes.filter(set, |it| {
        !OLD.iter().any(|old| it.key() == Some(old.as_bytes()))
    });
    attributes.with(kept, frame_pointer.into_iter().chain(null))
}

/// Gives each known intrinsic with a valid signature the table's attributes.
pub(super) fn upgrade_declared_attributes(module: &mut Module) {
    for global in module.globals.ids().collect::<Vec<_>>() {
        let ty = module.globals[global].value_type;
        if let Some(intrinsic) = module.intrinsic(global.into())
            && intrinsic.overloads(&module.types, ty).is_some()
        {
            module.function_mut(global).attributes = intrinsic.attributes(module, ty);
        }
    }
}
