//! `memcpyopt`: saves copies through temporaries.
//!
//! A copy of a copy reads the original, and code that fills a temporary only for it to be copied
//! fills the destination. What is left unread then goes in `instcombine` or `dse`.

use lindworm_analysis::Flow;
use lindworm_analysis::address::{extent, own_parameter, static_slot_size};
use lindworm_analysis::alias::{Aliases, Location, may_go_stale, plain_transfer};
use lindworm_analysis::effects::{goes_on, returns_twice};
use lindworm_analysis::escape::{Exposure, is_address_observed};
use lindworm_analysis::memory::{MemoryStates, State};
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::{Change, Editor};
use lindworm_ir::{Block, Constant, Flags, Inst, Intrinsic, MetadataKind, Opcode, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::support::ssa::is_lifetime_marker;

const BUDGET: u32 = 64;

/// How far before its copy a temporary may be filled.
const MAX_DISTANCE: usize = 96;

/// Says whether there were any copies.
pub fn run(editor: &mut Editor, flow: &mut Flow) -> bool {
    flow.update(editor);
    let is_copy =
        |&inst: &Inst| plain_transfer(editor, inst).is_some_and(|it| it != Intrinsic::MemSet);
    if !editor.calls().any(|it| is_copy(&it)) {
        return false;
    }
    let copies: Vec<Inst> = flow
        .order()
        .iter()
        .flat_map(|&block| editor.block_insts(block))
        .filter(is_copy)
        .collect();

    let mut memory = MemoryStates::new(editor, flow);
    for &copy in &copies {
        read_original(editor, flow, &mut memory, copy);
    }
    // After a second return of `setjmp`, a destination must still hold what it did.
    if editor
        .calls()
        .any(|it| returns_twice(editor.module, editor, it))
    {
        return true;
    }
    let has_tags = editor.has_seen_attachment(MetadataKind::TBAA);
    for copy in copies {
        if editor.is_placed(copy) && editor.intrinsic(copy) == Some(Intrinsic::MemCpy) {
            fill_destination(editor, flow, copy, has_tags);
        }
    }
    true
}

/// Makes a transfer another one, of the same length and to the same place.
fn retarget(editor: &mut Editor, copy: Inst, intrinsic: Intrinsic, source: Value) {
    let (module, [_, to, _, length]) = (editor.module, editor.first_operands(copy));
    let mut overloads: SmallVec<[_; 3]> = [to, source, length]
        .iter()
        .map(|&it| editor.value_type(it))
        .collect();
    if intrinsic == Intrinsic::MemSet {
        overloads.remove(1);
    }
    let callee = module.declare_intrinsic(intrinsic, &overloads);
    editor.set_operands(
        copy,
        &[callee.into(), to, source, length, Constant::FALSE.into()],
    );
    editor.keep_facts(copy, Change::Readdressed);
    let call = editor.call_mut(copy);
    (call.function_type, call.tail) = (module.globals[callee].value_type, None);
    call.attributes = module
        .attributes
        .with_parameter(call.attributes, 1, Default::default());
}

fn read_original(
    editor: &mut Editor,
    flow: &Flow,
    memory: &mut MemoryStates,
    copy: Inst,
) -> Option<()> {
    let [to, from] = [1, 2].map(|position| Location::of_transfer(editor, copy, position));
    if editor.intrinsic(copy) == Some(Intrinsic::MemMove)
        && !memory.aliases.may_alias(editor, &to, &from)
    {
        retarget(editor, copy, Intrinsic::MemCpy, editor.operand(copy, 2));
    }
    let mut last_change = |editor: &Editor, inst, location: &Location| {
        memory.last_change(editor, flow, memory.before(inst), location, &mut { BUDGET })
    };
    let State::After(write) = last_change(editor, copy, &from) else {
        return None;
    };
    if editor.intrinsic(write) == Some(Intrinsic::LifetimeStart)
        && editor.operand(write, 1) == from.object
    {
        editor.remove(copy);
        return None;
    }
    let transfer = plain_transfer(editor, write).filter(|_| editor.is_placed(write))?;
    let (offset, source) = (
        Location::of_transfer(editor, write, 1).offset_of(&from)?,
        editor.operand(write, 2),
    );
    if transfer == Intrinsic::MemSet {
        retarget(editor, copy, Intrinsic::MemSet, source);
        return Some(());
    }
    let original = Location::of_transfer(editor, write, 2);
    if transfer == Intrinsic::MemMove
        || may_go_stale(editor, &original)
        || last_change(editor, copy, &original) != last_change(editor, write, &original)
    {
        return None;
    }
    let may_overlap = memory.aliases.may_alias(editor, &to, &original);
    let source = editor
        .at(copy)
        .offset(Flags::IN_BOUNDS, source, offset as i64);
    retarget(
        editor,
        copy,
        if may_overlap {
            Intrinsic::MemMove
        } else {
            Intrinsic::MemCpy
        },
        source,
    );
    Some(())
}

/// The instructions that use a slot through any offset, lifetime markers aside.
fn accesses(editor: &Editor, slot: Inst) -> Option<SmallVec<[Inst; 16]>> {
    let mut found: SmallVec<[Inst; 16]> = editor
        .users(slot)
        .filter(|&it| !is_lifetime_marker(editor, it))
        .take(MAX_DISTANCE)
        .collect();
    let mut next = 0;
    while let Some(&user) = found.get(next) {
        next += 1;
        if editor.opcode(user) == Opcode::GetElementPtr {
            found.extend(editor.users(user).take(MAX_DISTANCE));
        }
        Some(()).filter(|_| found.len() < MAX_DISTANCE)?;
    }
    Some(found)
}

/// Whether a function may write to some bytes at any time, and whether others could see that if it
/// then unwound.
fn writability(editor: &Editor, location: &Location) -> Option<bool> {
    let object = location.base.as_inst()?;
    let end = u64::try_from(location.offset)
        .ok()?
        .checked_add(location.size?)?;
    let has = |kind| {
        editor
            .module
            .attributes
            .has(own_parameter(editor, object), kind)
    };
    match editor.opcode(object) {
        _ if end > extent(editor, location.base).0 => None,
        Opcode::Alloca => Some(false),
        _ => (has(AttributeKind::NoAlias) && has(AttributeKind::Writable))
            .then(|| !has(AttributeKind::DeadOnUnwind)),
    }
}

/// Whether a copy's destination may be read as another type than its source was written as. A front
/// end that uses TBAA marks the copies that are assignments.
fn may_change_type(editor: &Editor, copy: Inst) -> bool {
    let mut kinds = editor.attachments(copy).map(|it| it.0);
    !kinds.any(|kind| matches!(kind, MetadataKind::TBAA | MetadataKind::TBAA_STRUCT))
}

/// Whether an instruction is a call whose stores may have TBAA tags, which cannot be taken off them.
fn may_store_with_tags(editor: &Editor, inst: Inst, has_tags: bool) -> bool {
    let callee_has_tags = || {
        let callee = editor.operand(inst, 0).as_global();
        let Some(callee) = callee.filter(|&it| !editor.module.globals[it].is_declaration()) else {
            return false;
        };
        editor.body_of(callee).is_none_or(|body| {
            body.attachments
                .iter()
                .take(BUDGET as usize)
                .any(|it| it.kind == MetadataKind::TBAA)
        })
    };
    editor.opcode(inst).is_call()
        && plain_transfer(editor, inst).is_none()
        && (has_tags || callee_has_tags())
}

/// Replaces a temporary by the destination of its copy, if all its uses lead straight to that copy.
fn fill_destination(editor: &mut Editor, flow: &Flow, copy: Inst, has_tags: bool) -> Option<()> {
    let (to, temporary) = (
        Location::of_transfer(editor, copy, 1),
        editor.made_by(editor.operand(copy, 2), Opcode::Alloca)?,
    );
    let (is_visible, align) = (
        writability(editor, &to)?,
        editor.allocation(temporary).align,
    );
    let is_aligned = (extent(editor, to.base).1 | to.offset as u64).is_multiple_of(align.bytes());
    let mut aliases = Aliases::default();
    let fits =
        static_slot_size(editor, temporary) == to.size && is_aligned && to.base != temporary.into();
    // A collector finds the managed pointers in a slot by its type.
    if !fits
        || editor.module.function(editor.function).collector.is_some()
        || aliases.exposure(editor, temporary) != Exposure::Private
        || is_address_observed(editor, temporary)
    {
        return None;
    }
    let mut remaining = accesses(editor, temporary)?;
    remaining.retain(|user| *user != copy);
    let moved = remaining.clone();
    if may_change_type(editor, copy)
        && moved
            .iter()
            .any(|&it| may_store_with_tags(editor, it, has_tags))
    {
        return None;
    }
    let step_back = |&inst: &Inst| {
        editor
            .previous(inst)
            .or_else(|| Some(editor.terminator(editor.only_predecessor(editor.block_of(inst))?)))
    };
    let (mut first, mut life_start, mut branches) = (copy, None, false);
    for inst in std::iter::successors(step_back(&copy), step_back).take(MAX_DISTANCE) {
        if remaining.is_empty() {
            break;
        }
        if editor.intrinsic(inst) == Some(Intrinsic::LifetimeStart)
            && editor.operand(inst, 1) == to.base
        {
            life_start = Some(inst);
        } else if !aliases.effect(editor, inst, &to).is_empty()
            || is_visible && !goes_on(editor.module, editor, inst)
        {
            return None;
        }
        // On another path, the destination must hold nothing that is still needed.
        if editor.opcode(inst).is_terminator() && editor.opcode(inst) != Opcode::Br {
            life_start?;
            branches = true;
        }
        remaining.retain(|user| *user != inst);
        first = inst;
    }
    let is_early = |slot: Inst| {
        editor.block_of(first) != Block::ENTRY
            || editor.preceding(first).take(4096).any(|it| it == slot)
    };
    let is_there = editor.made_by(to.base, Opcode::Alloca).is_none_or(is_early);
    // In a loop, a temporary without markers may keep bytes from the time before.
    let starts_afresh = editor
        .users(temporary)
        .any(|it| is_lifetime_marker(editor, it) && is_just_before(editor, it, first))
        || !flow.has_cycles();
    if first == copy
        || !remaining.is_empty()
        || !is_there
        || !starts_afresh
        || editor.opcode(first).is_pad()
        || branches && may_be_alive(editor, flow, to.base.as_inst()?, editor.block_of(first))
    {
        return None;
    }
    if let Some(start) = life_start.filter(|&it| it != first) {
        editor.move_to(start, first);
    }
    for access in moved {
        editor.keep_facts(access, Change::Readdressed);
    }
    editor.remove(copy);
    for marker in editor
        .users(temporary)
        .filter(|&it| is_lifetime_marker(editor, it))
        .collect::<Vec<_>>()
    {
        editor.remove(marker);
    }
    let destination = editor
        .at(first)
        .offset(Flags::IN_BOUNDS, to.base, to.offset);
    editor.replace(temporary, destination);
    Some(())
}

/// Whether a lifetime of a slot may last to the end of a block. One may start again without an end.
fn may_be_alive(editor: &Editor, flow: &Flow, slot: Inst, goal: Block) -> bool {
    const MAX_STEPS: usize = 256;
    if editor.users(slot).nth(MAX_STEPS).is_some() {
        return true;
    }
    let markers = |intrinsic| {
        let users = editor.users(slot);
        Vec::from_iter(users.filter(|&it| editor.intrinsic(it) == Some(intrinsic)))
    };
    let [mut starts, ends] = [Intrinsic::LifetimeStart, Intrinsic::LifetimeEnd].map(markers);
    if starts.len() == 1 && !flow.has_cycles() {
        return false;
    }
    starts.retain(|&start| {
        let mut rest = editor.following(start).take(MAX_DISTANCE);
        !rest.any(|it| ends.contains(&it))
    });
    let mut alive = Vec::from_iter(starts.iter().map(|&it| editor.block_of(it)));
    let mut closed = FxHashSet::from_iter(ends.iter().map(|&it| editor.block_of(it)));
    while let Some(block) = alive.pop() {
        if block == goal || closed.len() > MAX_STEPS {
            return true;
        }
        alive.extend(editor.successors(block).filter(|&it| closed.insert(it)));
    }
    false
}

fn is_just_before(editor: &Editor, marker: Inst, inst: Inst) -> bool {
    editor
        .preceding(inst)
        .take(MAX_DISTANCE)
        .any(|it| it == marker)
}
