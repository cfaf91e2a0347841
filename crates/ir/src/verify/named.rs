//! The named metadata that LLVM gives a meaning: module flags, `llvm.ident` and the like.

use rustc_hash::FxHashMap;

use super::{Fault, Place, int_operand, node_operand, string_operand};
use crate::metadata::behavior::{APPEND, APPEND_UNIQUE, MAX, MIN, REQUIRE};
use crate::{Metadata, Module, Result};

pub(super) fn check_named_metadata(module: &Module) -> Result<(), Fault> {
    for list in &module.metadata.named {
        let name = String::from_utf8_lossy(&list.name);
        for &node in &list.nodes {
            Place::Metadata(node).blame(check_entry(module, &name, node))?;
        }
    }
    let flags = module.metadata.named_nodes("llvm.module.flags");
    let mut values = FxHashMap::default();
    for &flag in flags {
        Place::Metadata(flag).blame(check_flag(module, flag, &mut values))?;
    }
    for &flag in flags {
        if let [behavior, _, requirement] = *module.metadata.operands(flag)
            && int_operand(module, behavior) == Some(REQUIRE)
        {
            let is_met = match node_operand(module, requirement) {
                Some([key, value]) => values.get(key) == Some(value),
                _ => false,
            };
            ensure!(is_met, "a module flag's requirement is not met");
        }
    }
    Ok(())
}

fn check_entry(module: &Module, name: &str, node: Metadata) -> Result<()> {
    ensure!(
        module.metadata.node(node).is_some(),
        "`!{name}` can list only nodes"
    );
    let operands = module.metadata.operands(node);
    match name {
        "llvm.ident" | "llvm.commandline" => {
            let is_string = matches!(*operands, [only] if string_operand(module, only).is_some());
            ensure!(is_string, "an entry of `!{name}` must hold one string");
        }
        "llvm.errno.tbaa" => {
            ensure!(
                operands.len() >= 3,
                "an entry of `!{name}` must be an access tag"
            );
        }
        _ => {}
    }
    Ok(())
}

fn check_flag(
    module: &Module,
    flag: Metadata,
    values: &mut FxHashMap<Option<Metadata>, Option<Metadata>>,
) -> Result<()> {
    let [behavior, key, value] = *module.metadata.operands(flag) else {
        return Err(crate::Error::new("a module flag needs three operands"));
    };
    let (Some(behavior @ 1..=MIN), Some(name)) =
        (int_operand(module, behavior), string_operand(module, key))
    else {
        return Err(crate::Error::new(
            "a module flag needs a behavior from 1 to 8 and a string",
        ));
    };
    let is_int = int_operand(module, value).is_some();
    let suits_behavior = match behavior {
        MIN | MAX => is_int,
        APPEND | APPEND_UNIQUE => node_operand(module, value).is_some(),
        _ => true,
    };
    let is_edge = |&edge: &Option<Metadata>| {
        let is_function = |end: Option<Metadata>| {
            let constant = end.and_then(|end| module.metadata.constant(end));
            let global = constant.and_then(|it| super::globals::stripped(module, it));
            end.is_none() || global.is_some_and(|it| module.globals[it].as_function().is_some())
        };
        matches!(node_operand(module, edge), Some(&[from, to, count])
            if is_function(from) && is_function(to) && int_operand(module, count).is_some())
    };
    let suits_name = match name {
        b"wchar_size" | b"SemanticInterposition" => is_int,
        b"Linker Options" => !module
            .metadata
            .named_nodes("llvm.linker.options")
            .is_empty(),
        b"CG Profile" => node_operand(module, value).is_some_and(|edges| edges.iter().all(is_edge)),
        _ => true,
    };
    let name = String::from_utf8_lossy(name);
    ensure!(
        suits_behavior && suits_name,
        "invalid value for the module flag \"{name}\""
    );
    let is_new = behavior == REQUIRE || values.insert(key, value).is_none();
    ensure!(is_new, "the module flag \"{name}\" is set twice");
    Ok(())
}
