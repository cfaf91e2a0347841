//! Managed pointers in stack memory: in an `alloca`, or behind a `byval` or `sret` argument.
//!
//! A slot that can become a value does. Any other has its managed words zeroed at the entry, and is
//! listed by the safepoints between its first and its last use.

mod trace;

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Align, Block, Constant, Error, Inst, Intrinsic, Opcode, Result, Sort, Tail, Type, Value, gc,
};

use super::names::shown;
use crate::support::ssa;
use trace::Trace;

/// The strictest alignment that a fixed distance from the frame pointer can give.
const MAX_ALIGN: u64 = 16;

/// Turns the slots that hold managed pointers into values, where that is possible. Only then does
/// a derived pointer in one keep its base.
pub fn promote(editor: &mut Editor, types: &mut gc::ManagedTypes) {
    let mut slots = Vec::new();
    for mut trace in trace::managed_slots(editor, types) {
        if editor.opcode(trace.slot) != Opcode::Alloca
            || editor.block_of(trace.slot) != Block::ENTRY
        {
            continue;
        }
        match ssa::is_promotable(editor, trace.slot) {
            true => slots.push(trace.slot),
            false => slots.extend(split(editor, &mut trace)),
        }
    }
    ssa::promote(editor, &mut lindworm_analysis::Flow::default(), &slots);
}

/// Gives each part of a slot one of its own, if each is only loaded and stored whole.
fn split(editor: &mut Editor, trace: &mut Trace) -> Vec<Inst> {
    trace.accesses.order_by_key(|&(offset, ..)| offset);
    let size = |ty| {
        editor
            .module
            .types
            .layout(ty)
            .ok()
            .filter(|it| !it.scalable)
            .map(|it| it.size)
    };
    let are_apart = |&[(start, ty, _), (next, other, _)]: &[(u64, Type, Inst); 2]| {
        (start, ty) == (next, other) || size(ty).is_some_and(|size| size.max(1) <= next - start)
    };
    if trace.accesses.len() != trace.users.len() || !trace.accesses.array_windows().all(are_apart) {
        return Vec::new();
    }
    let parts = trace.accesses.chunk_by(|a, b| a.0 == b.0).map(|accesses| {
        let part = editor.add_alloca(accesses[0].1, Align::ONE);
        editor.name_after(part, trace.slot, ".part");
        for &(_, _, access) in accesses {
            editor.set_operand(access, editor.operands(access).len() - 1, part);
        }
        part
    });
    parts.collect()
}

/// For each safepoint, the slots that hold roots during it.
pub fn record(
    editor: &mut Editor,
    safepoints: &[Inst],
    types: &mut gc::ManagedTypes,
) -> Result<Vec<Vec<Inst>>> {
    let mut lists = vec![Vec::new(); safepoints.len()];
    if safepoints.is_empty() {
        return Ok(lists);
    }
    build_result_locally(editor, types);
    let traces = trace::managed_slots(editor, types);
    if traces.is_empty() {
        return Ok(lists);
    }
    let schedule = Schedule::new(editor, safepoints);
    for trace in traces {
        let Some(during) = schedule.during(editor, &trace) else {
            continue;
        };
        match prepare(editor, &trace, types) {
            Ok(()) => during
                .iter()
                .for_each(|&(_, index)| lists[index].push(trace.slot)),
            Err(_) if during.is_empty() => {}
            Err(reason) => {
                let slot = shown(editor, trace.slot);
                return Err(Error::new(format!(
                    "{slot} holds managed pointers over a safepoint, but {reason}"
                )));
            }
        }
    }
    Ok(lists)
}

/// The untyped slots that hold, over a safepoint, words of which nothing says whether they are managed.
pub fn blind(editor: &mut Editor, safepoints: &[Inst]) -> Vec<Inst> {
    let traces = trace::blind_slots(editor, &mut gc::ManagedTypes::default());
    let schedule = Schedule::new(editor, safepoints);
    let waits = |trace: &&Trace| {
        schedule
            .during(editor, trace)
            .is_some_and(|it| !it.is_empty())
    };
    traces.iter().filter(waits).map(|it| it.slot).collect()
}

/// When instructions and safepoints run.
struct Schedule {
    times: Vec<u32>,
    /// The time and the index of each, in order of time.
    safepoints: Vec<(u32, usize)>,
}

impl Schedule {
    fn new(editor: &mut Editor, safepoints: &[Inst]) -> Self {
        let times = times(editor);
        let mut safepoints = Vec::from_iter(safepoints.iter().map(|it| times[it.index()]).zip(0..));
        safepoints.order();
        Self { times, safepoints }
    }

    /// The safepoints from a slot's first use to its last, if it is used.
    fn during(&self, editor: &Editor, trace: &Trace) -> Option<&[(u32, usize)]> {
        let uses = || trace.users.iter().map(|user| self.times[user.index()]);
        let is_argument = editor.opcode(trace.slot) == Opcode::Argument;
        let first = if is_argument { 0 } else { uses().min()? };
        let last = if trace.escapes {
            u32::MAX
        } else {
            uses().max()?
        };
        let start = self.safepoints.partition_point(|&(time, _)| time < first);
        let end = self.safepoints.partition_point(|&(time, _)| time <= last);
        Some(&self.safepoints[start..end])
    }
}

/// No collector may know the memory behind `sret`. So a result with managed words is built in a slot
/// of this function's, and copied out after the last safepoint.
fn build_result_locally(editor: &mut Editor, types: &mut gc::ManagedTypes) {
    let (module, table) = (editor.module, &editor.module.attributes);
    let stated = |argument: Inst| {
        let set = table.parameter(
            module.function(editor.function).attributes,
            argument.index(),
        );
        Some((
            argument,
            table.ty(set, AttributeKind::StructRet)?,
            table.alignment(set),
        ))
    };
    let Some((result, ty, align)) = editor.arguments().find_map(stated) else {
        return;
    };
    let layout = module
        .types
        .layout(ty)
        .ok()
        .filter(|_| editor.ty(result) == Type::PTR);
    let Some(layout) = layout.filter(|_| types.holds(&module.types, ty)) else {
        return;
    };
    let align = Align::new(align.unwrap_or(1).max(layout.align)).expect("a verified alignment");
    let slot = editor.add_alloca(ty, align);
    editor.name_after(slot, result, ".local");
    let is_tail_call = |editor: &Editor, inst| {
        editor.opcode(inst) == Opcode::Call && editor.call(inst).tail == Some(Tail::Must)
    };
    editor.replace_uses_if(result, slot, |editor, operand| {
        !is_tail_call(editor, operand.user)
    });
    let size = module.int(Type::I64, layout.size as i64);
    for end in Vec::from_iter(editor.blocks().map(|block| editor.terminator(block))) {
        if editor.opcode(end) == Opcode::Ret
            && !editor
                .previous(end)
                .is_some_and(|it| is_tail_call(editor, it))
        {
            let arguments = [
                result.into(),
                slot.into(),
                size.into(),
                Constant::FALSE.into(),
            ];
            (editor.at(end)).intrinsic(
                Intrinsic::MemCpy,
                &[Type::PTR, Type::PTR, Type::I64],
                &arguments,
            );
        }
    }
}

/// A number for each instruction that never falls while the function runs. All of a cycle has one.
///
/// So the safepoints between two numbers are passed without a break, and a slot that one of them
/// lists has missed no collection.
fn times(editor: &mut Editor) -> Vec<u32> {
    let flow = super::flow_of(editor);
    let (mut times, mut time, mut cycle_end) = (vec![0; editor.inst_count()], 0, None);
    for (&block, rank) in flow.order().iter().zip(0..) {
        time += u32::from(cycle_end < Some(rank));
        let sources = flow
            .graph
            .predecessors(block)
            .iter()
            .map(|&from| flow.rank(from));
        cycle_end = cycle_end.max(sources.filter(|&source| source >= rank).max());
        for inst in editor.block_insts(block) {
            time += u32::from(cycle_end < Some(rank));
            times[inst.index()] = time;
        }
    }
    times
}

/// Gives a slot a type that shows its managed words, and zeroes them. Or says why it cannot.
fn prepare(
    editor: &mut Editor,
    trace: &Trace,
    types: &mut gc::ManagedTypes,
) -> Result<(), &'static str> {
    let (module, slot) = (editor.module, trace.slot);
    let is_alloca = editor.opcode(slot) == Opcode::Alloca;
    let ty = gc::slot_type(module, editor.function, editor, slot)
        .filter(|_| editor.block_of(slot) == Block::ENTRY);
    let ty = ty.ok_or(
        "it is allocated while the function runs; give it a fixed size in the entry block",
    )?;
    if is_alloca && editor.allocation(slot).align.bytes() > MAX_ALIGN {
        return Err("it is aligned to more than 16 bytes");
    }
    let shown = trace.shown_type(&module.types, ty, types)?;
    let words = types
        .words(&module.types, shown)
        .ok_or("they are past the limit of a stack map")?;
    if !is_alloca {
        return if shown == ty {
            Ok(())
        } else {
            Err("its type does not say where")
        };
    }
    if shown != ty {
        editor.allocation_mut(slot).ty = shown;
        editor.set_operand(slot, 0, module.int(Type::I32, 1));
    }
    trace
        .markers
        .iter()
        .for_each(|&marker| editor.remove(marker));
    if let Some((first, last)) = words.first().zip(words.last()) {
        let length = module.int(
            Type::I64,
            (last.offset + 8 * last.count - first.offset) as i64,
        );
        let (ty, place) = (
            editor.ty(slot),
            editor.next(slot).expect("it is no terminator"),
        );
        let mut cursor = editor.at(place);
        let start = cursor.offset(
            lindworm_ir::Flags::IN_BOUNDS,
            slot.into(),
            first.offset as i64,
        );
        let arguments: [Value; 4] = [
            start,
            module.int(Type::I8, 0).into(),
            length.into(),
            Constant::FALSE.into(),
        ];
        cursor.intrinsic(Intrinsic::MemSet, &[ty, Type::I64], &arguments);
    }
    Ok(())
}
