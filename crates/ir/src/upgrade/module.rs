//! Outdated module flags and data layouts.

use crate::metadata::Node;
use crate::metadata::behavior::{ERROR, MAX, MIN, OVERRIDE};
use crate::{Metadata, Module, Type};

/// Gives flags the behaviors that let today's modules link with them.
pub(super) fn upgrade_module_flags(module: &mut Module) {
    let old = module.metadata.named_nodes("llvm.module.flags");
    let mut new: Vec<Metadata> = old
        .iter()
        .map(|&flag| upgrade_flag(module, flag).unwrap_or(flag))
        .collect();
    let store = &module.metadata;
    let number = |value: u128| store.add_constant(module.int(Type::I32, value as i64));
    const PROPERTIES: &str = "Objective-C Class Properties";
    if store
        .module_flag("Objective-C Image Info Version")
        .is_some()
        && store.module_flag(PROPERTIES).is_none()
    {
        new.push(store.add_tuple([number(OVERRIDE), store.add_string(PROPERTIES), number(0)]));
    }
    if new != old {
        *module.metadata.named_nodes_mut(b"llvm.module.flags") = new;
    }
}

fn upgrade_flag(module: &Module, flag: Metadata) -> Option<Metadata> {
    let store = &module.metadata;
    let [Some(mut behavior), Some(mut key), Some(mut value)] = *store.operands(flag) else {
        return None;
    };
    let int = |id| module.as_unsigned(store.constant(id)?);
    let number = |ty, value: u128| store.add_constant(module.int(ty, value as i64));
    match (store.string(key)?, int(behavior)?) {
        (b"PIC Level", ERROR | MAX) => behavior = number(Type::I32, MIN),
        (b"PIE Level", ERROR) => behavior = number(Type::I32, MAX),
        (name, ERROR)
            if name == b"branch-target-enforcement" || name.starts_with(b"sign-return-address") =>
        {
            behavior = number(Type::I32, MIN);
        }
        (b"Objective-C Image Info Section", _) => {
            let letters = store
                .string(value)?
                .iter()
                .copied()
                .filter(|&byte| byte != b' ');
            value = store.add_string(letters.collect::<Vec<_>>());
        }
        (b"Objective-C Garbage Collection", _)
            if module.constant_type(store.constant(value)?) != Type::I8 =>
        {
            (behavior, value) = (number(Type::I32, ERROR), number(Type::I8, int(value)?));
        }
        (b"amdgpu_code_object_version", _) => key = store.add_string("amdhsa_code_object_version"),
        _ => return None,
    }
    Some(store.add(Node::tuple([behavior, key, value].map(Some))))
}

/// Adds what later releases added to the data layouts of x86 and AArch64: the address spaces for
/// mixed pointer sizes, and the alignments of `i128` and of function pointers.
///
/// Only bitcode gets this upgrade.
pub fn upgrade_data_layout(layout: &str, triple: &str) -> String {
    const SPACES: [&str; 3] = ["p270:32:32", "p271:32:32", "p272:64:64"];
    let architecture = triple.split('-').next().unwrap_or_default();
    let is_x86 = matches!(
        architecture,
        "x86_64" | "amd64" | "i386" | "i486" | "i586" | "i686"
    );
    let is_aarch64 = architecture.starts_with("aarch64") || architecture.starts_with("arm64");
    if layout.is_empty() || !is_x86 && !is_aarch64 {
        return layout.to_owned();
    }
    let mut items: Vec<&str> = layout.split('-').collect();
    if is_aarch64 && !items.contains(&"Fn32") {
        items.push("Fn32");
    }
    if !items.contains(&SPACES[0]) && items.get(1).is_some_and(|it| it.starts_with("m:")) {
        let position = if items.get(2) == Some(&"p:32:32") {
            3
        } else {
            2
        };
        items.splice(position..position, SPACES);
    }
    if is_x86 && items[0] == "e" && !items.contains(&"i128:128") && !triple.ends_with("elfiamcu") {
        let leading = items[1..]
            .iter()
            .take_while(|it| it.starts_with(['m', 'p', 'i']))
            .count();
        // LLVM leaves a layout in any other order alone.
        if !items[1 + leading..]
            .iter()
            .any(|it| it.starts_with(['m', 'p', 'i']))
        {
            items.insert(1 + leading, "i128:128");
        }
    }
    items.join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_x86_layout_gains_the_alignment_of_i128() {
        let new = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
        let upgrade = |layout| upgrade_data_layout(layout, "x86_64-pc-linux-gnu");
        assert_eq!(upgrade("e-m:e-i64:64-f80:128-n8:16:32:64-S128"), new);
        assert_eq!(upgrade(new), new);
    }
}
