//! `globaldce`: removes the functions and variables that nothing needs, in linear time.
//!
//! A comdat lives or dies whole. What metadata names stays; what only a debug record names goes.

use lindworm_analysis::call_graph::References;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Definition, Global, GlobalData, Linkage, Module, gc};

pub fn run(module: &mut Module) {
    remove_unneeded(module, |_, _| true);
}

/// The same for only the globals that pass a test. All others count as needed.
pub fn remove_unneeded(module: &mut Module, may_go: impl Fn(Global, &GlobalData) -> bool) {
    let is_live = find_live(module, may_go);
    if module.globals.ids().all(|global| is_live[global.index()]) {
        return;
    }
    module.globals.retain(|global, _| is_live[global.index()]);
    let has_records = |&function: &Global| {
        module.globals[function]
            .body()
            .is_some_and(|it| !it.debug_records.is_empty())
    };
    for function in module.globals.ids().filter(has_records).collect::<Vec<_>>() {
        let mut body = module.take_body(function).expect("it is loaded");
        for value in body
            .debug_records
            .iter_mut()
            .flat_map(|record| record.values_mut())
        {
            let mut is_dangling = false;
            References::default().in_value(module, *value, &mut |global| {
                is_dangling |= !is_live[global.index()]
            });
            if let Some(constant) = value.as_constant().filter(|_| is_dangling) {
                *value = module.poison(module.constant_type(constant)).into();
            }
        }
        module.set_body(function, body);
    }
}

fn find_live(module: &Module, may_go: impl Fn(Global, &GlobalData) -> bool) -> Vec<bool> {
    let (mut references, mut is_live) = (
        References::default(),
        vec![false; module.globals.id_count()],
    );
    let (mut members, mut pending) = (vec![Vec::new(); module.comdats.len()], Vec::new());
    for (global, data) in module.globals.iter() {
        if let Some(comdat) = data.comdat {
            members[comdat.index()].push(global);
        }
        let is_optional = data.is_declaration() || data.linkage.is_discardable();
        pending.extend((!is_optional || !may_go(global, data)).then_some(global));
    }
    for constant in module
        .metadata
        .ids()
        .filter_map(|id| module.metadata.constant(id))
    {
        references.in_value(module, constant.into(), &mut |global| pending.push(global));
    }
    while let Some(global) = pending.pop() {
        if std::mem::replace(&mut is_live[global.index()], true) {
            continue;
        }
        let data = &module.globals[global];
        pending.extend(
            data.comdat
                .map(|comdat| std::mem::take(&mut members[comdat.index()]))
                .unwrap_or_default(),
        );
        let found = &mut |other: Global| pending.extend((!is_live[other.index()]).then_some(other));
        references.in_header(module, global, found);
        if let Some(variable) = last_frame_variable(module, data) {
            found(variable);
        }
        if let Some(body) = data.body() {
            references.in_body(module, body, found);
        }
    }
    is_live
}

/// The variable that a managed function names only in an attribute.
pub fn last_frame_variable(module: &Module, data: &GlobalData) -> Option<Global> {
    let own = module.attributes.function(data.as_function()?.attributes);
    let name = module.attributes.string(own, gc::LAST_FRAME)?;
    module.globals.find(name)
}

/// `elim-avail-extern`: forgets the bodies that were there only to be inlined.
///
/// One that is `alwaysinline` stays, since no other module need have its code.
pub fn forget_available_bodies(module: &mut Module) {
    for function in module.defined_functions().collect::<Vec<_>>() {
        let is_needed = module.attributes.function_has(
            module.function(function).attributes,
            AttributeKind::AlwaysInline,
        );
        let data = &mut module.globals[function];
        if data.linkage == Linkage::AvailableExternally && !is_needed {
            (data.linkage, data.comdat) = (Linkage::External, None);
            data.metadata.clear();
            let function = module.function_mut(function);
            (function.definition, function.personality) = (Definition::Declared, None);
            (function.prefix, function.prologue) = (None, None);
        }
    }
}
