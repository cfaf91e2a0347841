//! Removes the facts that stop being true once any call may move and free objects. Linear time.

use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    AttributeList, AttributeSet, Inst, Intrinsic, Metadata, MetadataKind, Module, Opcode, Type,
};

const OF_POINTERS: [AttributeKind; 7] = [
    Dereferenceable,
    DereferenceableOrNull,
    NoAlias,
    NoFree,
    ReadNone,
    ReadOnly,
    WriteOnly,
];
const OF_FUNCTIONS: [AttributeKind; 3] = [Memory, NoSync, NoFree];
const KEPT_ON_ACCESSES: [MetadataKind; 8] = [
    MetadataKind::TBAA,
    MetadataKind::RANGE,
    MetadataKind::ALIAS_SCOPE,
    MetadataKind::NONTEMPORAL,
    MetadataKind::NONNULL,
    MetadataKind::ALIGN,
    MetadataKind::TYPE,
    MetadataKind::ASSIGN_ID,
];

pub fn strip_stale_facts(module: &mut Module) {
    for global in Vec::from_iter(module.globals.ids()) {
        let data = &module.globals[global];
        let Some(function) = data.as_function().filter(|_| !data.is_reserved()) else {
            continue;
        };
        let (table, signature) = (&module.attributes, module.types.signature(data.value_type));
        let list = without_pointer_facts(
            module,
            function.attributes,
            signature.result,
            &signature.parameters,
        );
        let own = without(module, table.function(list), &OF_FUNCTIONS);
        module.function_mut(global).attributes = table.with_function(list, own);
        if let Some(body) = module.take_body(global) {
            let mut editor = Editor::open(module, global, *body);
            Vec::from_iter(editor.insts())
                .into_iter()
                .for_each(|inst| strip(&mut editor, inst));
            let body = editor.finish();
            module.set_body(global, Box::new(body));
        }
    }
}

fn without(module: &Module, set: AttributeSet, kinds: &[AttributeKind]) -> AttributeSet {
    kinds
        .iter()
        .fold(set, |set, &kind| module.attributes.without(set, kind))
}

fn without_pointer_facts(
    module: &Module,
    list: AttributeList,
    result: Type,
    parameters: &[Type],
) -> AttributeList {
    let table = &module.attributes;
    let stripped = |set, ty: Type| {
        if ty.is_pointer() {
            without(module, set, &OF_POINTERS)
        } else {
            set
        }
    };
    let sets = table.parameters(list).iter().zip(parameters);
    let sets = Vec::from_iter(sets.map(|(&set, &ty)| stripped(set, ty)));
    table.list(
        table.function(list),
        stripped(table.result(list), result),
        &sets,
    )
}

fn strip(editor: &mut Editor, inst: Inst) {
    let module = editor.module;
    if editor.intrinsic(inst) == Some(Intrinsic::InvariantStart) {
        return editor.remove(inst);
    }
    if let Some(tag) = editor.attachment(inst, MetadataKind::TBAA) {
        editor.set_attachment(inst, MetadataKind::TBAA, Some(mutable_tag(module, tag)));
    }
    match editor.opcode(inst) {
        Opcode::Load | Opcode::Store => {
            editor.retain_attachments(inst, |kind| KEPT_ON_ACCESSES.contains(&kind))
        }
        opcode if opcode.is_call() && editor.call(inst).attributes != AttributeList::EMPTY => {
            let arguments = editor.call_parts(inst).arguments.iter();
            let types = Vec::from_iter(arguments.map(|&it| editor.value_type(it)));
            let list = without_pointer_facts(
                module,
                editor.call(inst).attributes,
                editor.ty(inst),
                &types,
            );
            editor.call_mut(inst).attributes = list;
        }
        _ => {}
    }
}

/// An access tag without its claim that the memory never changes.
fn mutable_tag(module: &Module, tag: Metadata) -> Metadata {
    let (store, operands) = (&module.metadata, module.metadata.operands(tag));
    let access_type = operands.get(1).copied().flatten();
    let parent = access_type.and_then(|it| *store.operands(it).first()?);
    // In the newer form a type starts with its parent, and a tag states a size before the flag.
    let position = if parent.is_some_and(|it| store.node(it).is_some()) {
        4
    } else {
        3
    };
    let flag = operands.get(position).and_then(|&it| store.constant(it?));
    match flag.is_some_and(|flag| !module.is_zero(flag)) {
        true => store.add_tuple(operands[..position].iter().flatten().copied()),
        false => tag,
    }
}
