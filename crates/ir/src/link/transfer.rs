//! Copies the globals that linking takes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::resolve::{Resolution, merge_properties};
use crate::copy::{Importer, Mapping};
use crate::{
    Constant, Definition, Function, Global, GlobalData, GlobalKind, Linkage, Module, TypeKind,
    Variable, Visibility,
};

/// Copies the roots and whatever they use. Gives each original's new id and its copy.
pub fn copy_globals(
    importer: &mut Importer,
    source: &Module,
    destination: &Module,
    resolution: &Resolution,
) -> FxHashMap<Global, (Global, GlobalData)> {
    let mut copies = FxHashMap::default();
    let mut comdats = FxHashSet::default();
    let mut pending = resolution.roots.clone();
    while let Some(global) = pending.pop().or_else(|| importer.reserved.pop()) {
        if copies.contains_key(&global) {
            continue;
        }
        let mut original = &source.globals[global];
        let declared;
        if resolution.has_lost(original) {
            if !original.linkage.is_local() {
                declared = as_declaration(original);
                original = &declared;
            }
        } else if let Some(comdat) = original.comdat.filter(|&it| comdats.insert(it)) {
            for &member in &resolution.members[&comdat] {
                importer.global(member);
            }
        }
        let partner = resolution.partners.get(&global);
        let partner = partner.map(|&partner| &destination.globals[partner]);
        let mut copy = match original.linkage {
            Linkage::Appending => {
                let added = appended(source, original, resolution);
                joined(importer, destination, partner, original, added)
            }
            _ => copy_with_body(importer, original),
        };
        if let Some(partner) = partner {
            merge_properties(&mut copy, partner);
        }
        copies.insert(global, (importer.global(global), copy));
    }
    copies
}

/// All but the kind and the comdat.
fn copy_outside(importer: &mut Importer, original: &GlobalData, kind: GlobalKind) -> GlobalData {
    let mut copy = original.with_kind(kind);
    copy.value_type = importer.ty(copy.value_type);
    copy.section = copy.section.map(|text| importer.text(text));
    copy.partition = copy.partition.map(|text| importer.text(text));
    for (kind, node) in &mut copy.metadata {
        (*kind, *node) = (importer.metadata_kind(*kind), importer.metadata(*node));
    }
    copy
}

fn copy_with_body(importer: &mut Importer, original: &GlobalData) -> GlobalData {
    let mut copy = copy_global(importer, original);
    if let (Some(function), Some(body)) = (copy.as_function_mut(), original.body()) {
        function.definition = Definition::Loaded(Box::new(body.copied(importer)));
    }
    copy
}

/// A global as another module would have it, apart from its body and its comdat.
pub fn copy_global(importer: &mut Importer, original: &GlobalData) -> GlobalData {
    let kind = match &original.kind {
        GlobalKind::Function(function) => GlobalKind::Function(Function {
            attributes: importer.attributes(function.attributes),
            collector: function.collector.map(|text| importer.text(text)),
            personality: function.personality.map(|it| importer.constant(it)),
            prefix: function.prefix.map(|it| importer.constant(it)),
            prologue: function.prologue.map(|it| importer.constant(it)),
            definition: Definition::Declared,
            ..*function
        }),
        GlobalKind::Variable(variable) => GlobalKind::Variable(Variable {
            initializer: variable.initializer.map(|it| importer.constant(it)),
            attributes: importer.attribute_set(variable.attributes),
            ..*variable
        }),
        GlobalKind::Alias(target) => GlobalKind::Alias(importer.constant(*target)),
        GlobalKind::IFunc(resolver) => GlobalKind::IFunc(importer.constant(*resolver)),
    };
    copy_outside(importer, original, kind)
}

fn elements(module: &Module, array: &GlobalData) -> Vec<Constant> {
    let initializer = array.as_variable().and_then(|it| it.initializer);
    (0..)
        .map_while(|index| module.element(initializer?, index))
        .collect()
}

/// An appending array's elements, less the constructors of comdats that the destination has.
fn appended(source: &Module, array: &GlobalData, resolution: &Resolution) -> Vec<Constant> {
    let mut elements = elements(source, array);
    if matches!(array.name(), b"llvm.global_ctors" | b"llvm.global_dtors") {
        elements.retain(|&entry| {
            let key = source.element(entry, 2).and_then(Constant::as_global);
            key.is_none_or(|key| !resolution.has_lost(&source.globals[key]))
        });
    }
    elements
}

fn joined(
    importer: &mut Importer,
    destination: &Module,
    partner: Option<&GlobalData>,
    original: &GlobalData,
    added: Vec<Constant>,
) -> GlobalData {
    let mut all = partner.map_or(Vec::new(), |partner| elements(destination, partner));
    all.extend(added.into_iter().map(|element| importer.constant(element)));
    let TypeKind::Array(element, _) = destination.types.kind(importer.ty(original.value_type))
    else {
        unreachable!("the verifier lets only arrays be appending");
    };
    let ty = destination.types.array(element, all.len() as u64);
    let variable = Variable {
        initializer: Some(destination.aggregate(ty, &all)),
        constant: original.as_variable().is_some_and(|it| it.constant),
        ..Variable::default()
    };
    let mut copy = copy_outside(importer, original, GlobalKind::Variable(variable));
    copy.value_type = ty;
    copy
}

fn as_declaration(original: &GlobalData) -> GlobalData {
    let kind = match &original.kind {
        GlobalKind::Function(function) => GlobalKind::Function(Function {
            convention: function.convention,
            attributes: function.attributes,
            ..Function::default()
        }),
        GlobalKind::Variable(variable) => GlobalKind::Variable(Variable {
            initializer: None,
            ..*variable
        }),
        _ if original.value_type.is_function() => GlobalKind::Function(Function::default()),
        _ => GlobalKind::Variable(Variable::default()),
    };
    let mut declaration = original.with_kind(kind);
    (declaration.linkage, declaration.comdat) = (Linkage::External, None);
    declaration.metadata.clear();
    declaration
}

/// Leaves of a definition only what another module would say of it.
pub fn make_declaration(data: &mut GlobalData) {
    *data = as_declaration(data);
}

pub fn make_internal(data: &mut GlobalData) {
    if !data.linkage.is_local() {
        (data.linkage, data.visibility) = (Linkage::Internal, Visibility::Default);
        (data.dll_storage, data.comdat) = (None, None);
    }
}
