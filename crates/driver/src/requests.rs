//! Writes into a module what the options and its own flags ask of every variable or function.

use std::borrow::Cow;

use lindworm_code::flag_number;
use lindworm_ir::attributes::Attribute;
use lindworm_ir::{CodeModel, Global, Module};

/// Gives each variable that the code model lets lie far away the large model as its own.
pub fn mark_far_variables(module: &mut Cow<Module>, asked: Option<CodeModel>) {
    /// LLVM's, for the medium model.
    const USUAL_THRESHOLD: i64 = 65_536;
    let stated = match flag_number(module, "Code Model") {
        Some(3) => Some(CodeModel::Medium),
        Some(4) => Some(CodeModel::Large),
        _ => None,
    };
    let usual = match asked.or(stated) {
        Some(CodeModel::Medium) => USUAL_THRESHOLD,
        Some(CodeModel::Large) => 0,
        _ => return,
    };
    let threshold = flag_number(module, "Large Data Threshold").unwrap_or(usual) as u64;
    let is_far = |&global: &Global| {
        let data = &module.globals[global];
        let size = module
            .types
            .layout(data.value_type)
            .map_or(0, |layout| layout.size);
        // A declaration without a size may be of any.
        data.as_variable()
            .is_some_and(|variable| variable.code_model.is_none())
            && data.thread_local.is_none()
            && !data.is_reserved()
            && (size > threshold || size == 0)
    };
    for global in Vec::from_iter(module.globals.ids().filter(is_far)) {
        let variable = module.to_mut().globals[global].as_variable_mut();
        variable.expect("only variables are far").code_model = Some(CodeModel::Large);
    }
}

/// Gives a string attribute to each definition that lacks it.
pub fn state_default(module: &mut Module, key: &str, value: &str) {
    for function in Vec::from_iter(module.defined_functions()) {
        let (store, list) = (&module.attributes, module.function(function).attributes);
        let set = store.function(list);
        if store.string(set, key).is_none() {
            let set = store.set(
                store
                    .members(set)
                    .iter()
                    .cloned()
                    .chain([Attribute::string(key, value.as_bytes())]),
            );
            module.function_mut(function).attributes = store.with_function(list, set);
        }
    }
}
