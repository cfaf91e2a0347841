//! Brings a coroutine into the shape that is cut apart.
//!
//! The entry holds all stack slots and nothing else. A block starts at each `coro.suspend` and each
//! `coro.end`, and after `coro.begin`. Any value that leaves its block goes through a slot, its
//! *carrier*. So only slots can outlast a suspension, and control can enter at any block.

use lindworm_analysis::Flow;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{
    Align, Block, Body, Constant, Error, Inst, Intrinsic, Opcode, Result, Type, Value,
};
use rustc_hash::FxHashMap;

use super::calls_of;
use super::stages::Stages;
use super::zones::{Zones, spread};
use crate::support::ssa::is_promotable;

/// Gives the body, and how many carriers it starts with.
pub fn prepare(mut editor: Editor) -> Result<(Body, usize)> {
    let (editor, mut flow) = (&mut editor, Flow::default());
    flow.update(editor);
    let &[begin] = &calls_of(editor, Intrinsic::CoroBegin)[..] else {
        return Err(Error::new(
            "a coroutine needs exactly one `llvm.coro.begin`",
        ));
    };
    refuse_repeated_slots(editor)?;
    copy_arguments(editor);
    let (slots, others): (Vec<Inst>, Vec<Inst>) = editor
        .insts()
        .partition(|&it| editor.opcode(it) == Opcode::Alloca);
    for &slot in &slots {
        if editor.module.as_unsigned(editor.operand(slot, 0)).is_none() {
            return Err(Error::unsupported("a dynamic `alloca` in a coroutine"));
        }
        editor.move_to(slot, others[0]);
    }
    editor.split_block(others[0]);
    // No slot is left for these to free, and a saved stack may be another part's.
    for call in calls_of(editor, Intrinsic::StackRestore) {
        editor.remove(call);
    }
    editor.split_block(editor.next(begin).expect("it is no terminator"));
    for call in [Intrinsic::CoroSuspend, Intrinsic::CoroEnd]
        .into_iter()
        .flat_map(|it| calls_of(editor, it))
        .collect::<Vec<_>>()
    {
        editor.split_block(call);
    }
    for call in calls_of(editor, Intrinsic::CoroFrame) {
        editor.replace(call, begin);
    }
    flow.update(editor);
    repeat_addresses(editor, &flow, begin);
    double_variables(editor, &slots, begin);
    let carriers = add_carriers(editor, begin);
    Ok((editor.finish(), carriers))
}

/// An `alloca` gives new memory each time, and a frame has room for one. That is enough only if no
/// address can reach the memory of an earlier round.
fn refuse_repeated_slots(editor: &Editor) -> Result<()> {
    let gives_address = |it| editor.opcode(it) == Opcode::Alloca && !is_promotable(editor, it);
    let stages = Stages::new(editor);
    let mut repeated = editor.blocks().filter(|&it| stages.is_in_cycle(it));
    match repeated.any(|block| editor.block_insts(block).any(gives_address)) {
        true => Err(Error::unsupported("an `alloca` in a coroutine's loop")),
        false => Ok(()),
    }
}

/// What the caller has copied to its own stack for an argument is gone after the first suspension.
fn copy_arguments(editor: &mut Editor) {
    let module = editor.module;
    for argument in editor.arguments() {
        let set = module
            .attributes
            .parameter(editor.attributes, argument.index());
        let Some(ty) = module.attributes.ty(set, AttributeKind::ByVal) else {
            continue;
        };
        let layout = module.types.layout(ty).expect("it is verified");
        let align = module
            .attributes
            .alignment(set)
            .unwrap_or(1)
            .max(layout.align);
        let slot = editor.add_alloca(ty, Align::new(align).expect("an alignment"));
        editor.replace_uses(argument, slot);
        copy(
            editor,
            editor.next(slot).expect("it is no terminator"),
            slot.into(),
            argument.into(),
            layout.size,
        );
    }
}

pub fn copy(editor: &mut Editor, before: Inst, to: Value, from: Value, bytes: u64) {
    let arguments = [
        to,
        from,
        editor.module.int(Type::I64, bytes as i64).into(),
        Constant::FALSE.into(),
    ];
    editor.at(before).intrinsic(
        Intrinsic::MemCpy,
        &[Type::PTR, Type::PTR, Type::I64],
        &arguments,
    );
}

/// A slot may move to the frame at `coro.begin`, so addresses in it are computed again after that.
fn repeat_addresses(editor: &mut Editor, flow: &Flow, begin: Inst) {
    let start = editor
        .only_successor(editor.block_of(begin))
        .expect("it has been split");
    let (place, mut copies) = (
        editor.first_non_phi(start),
        FxHashMap::<Value, Value>::default(),
    );
    let is_arithmetic = |opcode: Opcode| {
        opcode.is_cast()
            || opcode.is_binary()
            || matches!(
                opcode,
                Opcode::GetElementPtr | Opcode::Select | Opcode::InsertValue
            )
    };
    let early = flow
        .order()
        .iter()
        .filter(|&&it| it != start && flow.dominates(it, start));
    for inst in Vec::from_iter(early.flat_map(|&block| editor.block_insts(block))) {
        if editor.opcode(inst) == Opcode::Alloca {
            copies.insert(inst.into(), inst.into());
        } else if is_arithmetic(editor.opcode(inst))
            && editor
                .operands(inst)
                .iter()
                .any(|it| copies.contains_key(it))
        {
            let operands = editor.operands(inst).iter();
            let operands = Vec::from_iter(operands.map(|it| *copies.get(it).unwrap_or(it)));
            let copy = editor.duplicate(inst, place, &operands);
            editor.replace_uses_if(inst, copy, |editor, it| {
                flow.dominates(start, editor.block_of_use(it))
            });
            copies.insert(inst.into(), copy.into());
        }
    }
}

/// The frame may be gone when the ramp returns. So a variable that is used there and read in
/// resumed code gets a twin for the ramp, as if it had been promoted.
fn double_variables(editor: &mut Editor, slots: &[Inst], begin: Inst) {
    let zones = Zones::new(editor, begin);
    for &variable in slots {
        if !is_promotable(editor, variable) {
            continue;
        }
        let users = |opcode| {
            let users = editor.users(variable);
            Vec::from_iter(users.filter(|&it| editor.opcode(it) == opcode))
        };
        let (loads, stores) = (users(Opcode::Load), users(Opcode::Store));
        let is_resumed = |&load: &Inst| zones.resumed.contains(&editor.block_of(load));
        let is_returning = |&access: &Inst| zones.returning.contains(&editor.block_of(access));
        if !loads.iter().any(is_resumed) || !loads.iter().chain(&stores).any(is_returning) {
            continue;
        }
        let (moving, staying): (Vec<Inst>, Vec<Inst>) = loads.into_iter().partition(is_returning);
        let reading = staying.iter().map(|&load| editor.block_of(load));
        let needing = spread(reading, |to| editor.predecessors(to));
        let allocation = editor.allocation(variable);
        let twin = editor.add_alloca(allocation.ty, allocation.align);
        for store in stores {
            if needing.contains(&editor.block_of(store)) {
                editor.duplicate(store, store, &[editor.operand(store, 0), variable.into()]);
            }
            editor.set_operand(store, 1, twin);
        }
        for load in moving {
            editor.set_operand(load, 0, twin);
        }
    }
}

/// Says how many it has added.
fn add_carriers(editor: &mut Editor, begin: Inst) -> usize {
    let is_carried = |&value: &Inst| {
        value != begin && editor.opcode(value) != Opcode::Alloca && editor.ty(value) != Type::TOKEN
    };
    let values = Vec::from_iter(editor.arguments().chain(editor.insts()).filter(is_carried));
    for &invoke in &values {
        if editor.opcode(invoke) == Opcode::Invoke && editor.is_used(invoke) {
            editor.split_edge(Use {
                user: invoke,
                position: editor.operands(invoke).len() - 2,
            });
        }
    }
    // The frame may be gone when the ramp returns, so what only that runs has carriers of its own.
    let (resumed, mut count) = (Zones::new(editor, begin).resumed, 0);
    for (value, is_resumed) in values.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let home = editor.block_of(value);
        let is_served = |block: Block| block != home && resumed.contains(&block) == is_resumed;
        let uses = Vec::from_iter(
            editor
                .uses(value)
                .filter(|&it| is_served(editor.block_of_use(it))),
        );
        if uses.is_empty() {
            continue;
        }
        let ty = editor.ty(value);
        let align = editor
            .module
            .types
            .layout(ty)
            .ok()
            .and_then(|it| Align::new(it.align.min(16)))
            .unwrap_or_default();
        let slot = editor.add_alloca(ty, align);
        count += 1;
        // A phi that names a block twice must get one value from it.
        let mut loads = FxHashMap::default();
        for by in uses {
            let is_phi = editor.opcode(by.user) == Opcode::Phi;
            let place = if is_phi {
                editor.terminator(editor.block_of_use(by))
            } else {
                by.user
            };
            let load = *loads
                .entry(place)
                .or_insert_with(|| editor.at(place).load(ty, slot.into(), align));
            editor.set_operand(by.user, by.position, load);
        }
        let place = match editor.opcode(value) {
            Opcode::Argument => editor.first_non_phi(
                editor
                    .only_successor(Block::ENTRY)
                    .expect("it has been split"),
            ),
            Opcode::Phi => editor.insertion_point(home),
            Opcode::Invoke | Opcode::CallBr => {
                editor.insertion_point(editor.destinations(value).next().expect("a way on"))
            }
            _ => editor.next(value).expect("it is no terminator"),
        };
        editor.at(place).store(value.into(), slot.into(), align);
    }
    count
}
