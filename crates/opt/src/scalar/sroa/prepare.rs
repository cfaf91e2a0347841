//! Rewrites the uses that keep a slot from being cut: loads through a phi or select of addresses
//! move to before it, and aggregates are loaded and stored member by member.

use lindworm_analysis::address::{align_at, is_dereferenceable, size_of, store_size_of};
use lindworm_analysis::effects::{goes_on, writes_memory};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Align, Flags, Inst, Module, Opcode, Type, TypeKind, Value};

/// A larger aggregate is loaded and stored whole.
const MAX_MEMBERS: u64 = 16;

/// How far after a phi its loads may stand.
const MAX_DISTANCE: usize = 64;

/// The number of scalars in a type, up to a little over the limit.
fn scalar_count(module: &Module, ty: Type) -> u64 {
    match module.types.kind(ty) {
        TypeKind::Array(element, length) => {
            length.saturating_mul(scalar_count(module, element).max(1))
        }
        TypeKind::Struct(fields) => {
            fields
                .fields
                .iter()
                .fold(0, |count: u64, &field| match count {
                    0..=MAX_MEMBERS => count.saturating_add(scalar_count(module, field).max(1)),
                    _ => count,
                })
        }
        _ => 1,
    }
}

pub fn can_take_apart(module: &Module, ty: Type) -> bool {
    ty.is_aggregate() && scalar_count(module, ty) <= MAX_MEMBERS
}

/// Removes all the obstacles or none, and says which.
pub fn remove_obstacles(editor: &mut Editor, obstacles: &[Inst]) -> bool {
    let is_merge =
        |editor: &Editor, inst| matches!(editor.opcode(inst), Opcode::Phi | Opcode::Select);
    if !obstacles
        .iter()
        .all(|&it| !is_merge(editor, it) || can_load_early(editor, it))
    {
        return false;
    }
    for &inst in obstacles {
        match editor.opcode(inst) {
            _ if !editor.is_placed(inst) => continue,
            Opcode::Phi => load_before_phi(editor, inst),
            Opcode::Select => load_before_select(editor, inst),
            _ => take_apart(editor, inst),
        }
        editor.remove(inst);
    }
    true
}

fn can_load_early(editor: &Editor, merge: Inst) -> bool {
    let module = editor.module;
    let is_safe = |address: Value, load| {
        let size = store_size_of(module, editor.ty(load));
        size.is_some_and(|size| is_dereferenceable(editor, address, size, Align::ONE))
    };
    editor.users(merge).all(|load| {
        if editor.opcode(load) != Opcode::Load || !editor.access(load).is_plain() {
            return false;
        }
        if editor.opcode(merge) == Opcode::Select {
            return editor.operands(merge)[1..]
                .iter()
                .all(|&arm| is_safe(arm, load));
        }
        let is_quiet =
            |&inst: &Inst| goes_on(module, editor, inst) && !writes_memory(module, editor, inst);
        editor
            .following(merge)
            .take(MAX_DISTANCE)
            .take_while(is_quiet)
            .any(|inst| inst == load)
            && editor.incoming(merge).all(|(address, from)| {
                let is_plain_edge = matches!(
                    editor.opcode(editor.terminator(from)),
                    Opcode::CondBr | Opcode::Switch
                );
                editor.only_successor(from).is_some() || is_plain_edge && is_safe(address, load)
            })
    })
}

fn load_before_select(editor: &mut Editor, select: Inst) {
    let [condition, yes, no] = editor.first_operands(select);
    for load in editor.users(select).collect::<Vec<_>>() {
        let (ty, mut cursor) = (editor.ty(load), editor.at(load));
        let [yes, no] = [yes, no].map(|arm| cursor.load(ty, arm, Align::ONE).into());
        let chosen = cursor.select(condition, yes, no);
        editor.replace(load, chosen);
    }
}

fn load_before_phi(editor: &mut Editor, phi: Inst) {
    for load in editor.users(phi).collect::<Vec<_>>() {
        let ty = editor.ty(load);
        let merged = editor.add_phi(editor.block_of(phi), ty);
        for (address, from) in editor.incoming(phi).collect::<Vec<_>>() {
            let value = match editor.incoming_position(merged, from) {
                Some(position) => editor.operand(merged, position),
                None => editor
                    .at(editor.terminator(from))
                    .load(ty, address, Align::ONE)
                    .into(),
            };
            editor.add_incoming(merged, value, from);
        }
        editor.replace(load, merged);
    }
}

/// Makes an access for each member. Those of inner aggregates are taken apart in turn, later.
fn take_apart(editor: &mut Editor, access: Inst) {
    let (module, align) = (editor.module, editor.access(access).align);
    let stored = (editor.opcode(access) == Opcode::Store).then(|| editor.operand(access, 0));
    let base = editor.operand(access, usize::from(stored.is_some()));
    let ty = stored.map_or(editor.ty(access), |it| editor.value_type(it));
    let (mut whole, mut cursor) = (Value::from(module.poison(ty)), editor.at(access));
    for index in 0..module.types.element_count(ty).expect("an aggregate") {
        let member = module.types.element(ty, index).expect("a member");
        let offset = match ty.is_struct() {
            true => module.types.field_offsets(ty).expect("it has a size")[index as usize],
            false => index * size_of(module, member).expect("it has a size"),
        };
        let (address, align) = (
            cursor.offset(Flags::IN_BOUNDS, base, offset as i64),
            align_at(align, offset),
        );
        if let Some(stored) = stored {
            let part = cursor.extract_value(stored, index as u32);
            cursor.store(part, address, align);
        } else {
            let part = cursor.load(member, address, align);
            whole = cursor.insert_value(whole, part.into(), index as u32);
        }
    }
    editor.replace_uses(access, whole);
}
