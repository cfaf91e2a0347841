//! Passes that give names or take them away. They take linear time and change no behaviour.

use std::collections::HashSet;

use lindworm_ir::upgrade::strip_debug_info;
use lindworm_ir::{Body, ConstantKind, Global, Module, Result, Type};

use crate::Parameters;

pub fn name_locals(_: &Module, _: Global, body: &mut Body, _: &Parameters) -> Result<()> {
    for argument in body.arguments() {
        if body.name(argument).is_empty() {
            body.set_name(argument, b"arg");
        }
    }
    for block in body.blocks() {
        if body.block_name(block).is_empty() {
            body.set_block_name(block, b"bb");
        }
    }
    for inst in body.insts() {
        if body.name(inst).is_empty() && body.ty(inst) != Type::VOID {
            body.set_name(inst, b"i");
        }
    }
    Ok(())
}

pub fn strip(module: &mut Module, parameters: &Parameters) -> Result<()> {
    strip_debug_info(module);
    strip_names(module, parameters)
}

/// A local global keeps its name if `llvm.used` lists it or a comdat goes by it.
pub fn strip_names(module: &mut Module, _: &Parameters) -> Result<()> {
    let used = marked_as_used(module);
    for global in module.globals.ids().collect::<Vec<_>>() {
        let data = &module.globals[global];
        let comdat = data.comdat.map(|comdat| &module.comdats[comdat.index()]);
        let names_comdat = comdat.is_some_and(|comdat| *comdat.name == *data.name());
        if data.linkage.is_local() && !used.contains(&global) && !names_comdat {
            let renamed = module.globals.rename(global, b"");
            renamed.expect("any number of globals may have no name");
        }
        if let Some(mut body) = module.take_body(global) {
            body.clear_names();
            module.set_body(global, body);
        }
    }
    Ok(())
}

fn marked_as_used(module: &Module) -> HashSet<Global> {
    let members = |name: &str| {
        let list = module.globals.find(name.as_bytes())?;
        match module.constant(module.globals[list].as_variable()?.initializer?) {
            ConstantKind::Aggregate(members) => Some(members),
            _ => None,
        }
    };
    let lists = ["llvm.used", "llvm.compiler.used"].into_iter();
    let members = lists.filter_map(members).flatten();
    members.filter_map(|member| member.as_global()).collect()
}
