//! Moves small heap blocks that never leave their function to its stack.

use lindworm_analysis::Flow;
use lindworm_analysis::effects::returns_twice;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Align, Constant, Inst, Intrinsic, Opcode, Tail, Type};

use crate::ipo::behaviour::{Beliefs, Usage};
use crate::support::frames::is_tied_to_return;
use crate::support::library::{Routine, called_routine};

/// The largest block that moves, and the most that one frame takes.
const MAX_BLOCK: u64 = 128;
const MAX_FRAME: u64 = 1024;

/// What `malloc` promises.
const ALIGNMENT: u64 = 16;

/// Believes that releasing the very block does nothing, since those calls go too.
struct Releases(Inst);

impl Releases {
    fn has(&self, editor: &Editor, call: Inst) -> bool {
        routine(editor, call) == Some(Routine::Release) && editor.operand(call, 1) == self.0.into()
    }
}

impl Beliefs for Releases {
    fn usage(&mut self, editor: &Editor, call: Inst, _: usize) -> Usage {
        match self.has(editor, call) {
            true => Usage::NONE,
            false => Usage::ANY,
        }
    }
}

fn routine(editor: &Editor, inst: Inst) -> Option<Routine> {
    (editor.opcode(inst) == Opcode::Call).then(|| called_routine(editor, inst))?
}

pub fn run(editor: &mut Editor, flow: &Flow) {
    let module = editor.module;
    let allocations = allocations_outside_cycles(editor, flow);
    let is_unusual = |inst| is_tied_to_return(editor, inst) || returns_twice(module, editor, inst);
    if allocations.is_empty()
        || module.types.data_layout().alloca_address_space() != 0
        || editor.insts().any(is_unusual)
    {
        return;
    }
    let mut room = MAX_FRAME;
    for call in allocations {
        let Some(size) = size(editor, call).filter(|size| (1..=MAX_BLOCK.min(room)).contains(size))
        else {
            continue;
        };
        let usage = Usage::of(editor, call, &mut Releases(call));
        if !usage.escapes() && !usage.frees {
            room -= size;
            move_to_stack(editor, call, size);
        }
    }
    // `tail` says that a call touches none of its function's stack slots.
    let is_tail =
        |&it: &Inst| editor.opcode(it) == Opcode::Call && editor.call(it).tail == Some(Tail::May);
    for call in editor
        .insts()
        .filter(|it| room < MAX_FRAME && is_tail(it))
        .collect::<Vec<_>>()
    {
        editor.call_mut(call).tail = None;
    }
}

fn allocations_outside_cycles(editor: &Editor, flow: &Flow) -> Vec<Inst> {
    let once = flow.repetitions().filter(|it| !it.1);
    let insts = once.flat_map(|it| editor.block_insts(it.0));
    insts
        .filter(|&it| routine(editor, it) == Some(Routine::Allocate))
        .collect()
}

fn size(editor: &Editor, call: Inst) -> Option<u64> {
    let mut factors = editor.call_parts(call).arguments.iter();
    factors.try_fold(1_u64, |size, &factor| {
        size.checked_mul(editor.module.as_unsigned(factor)?.try_into().ok()?)
    })
}

fn move_to_stack(editor: &mut Editor, call: Inst, size: u64) {
    let (module, align) = (
        editor.module,
        Align::new(ALIGNMENT).expect("a power of two"),
    );
    let slot = editor.add_alloca(module.types.array(Type::I8, size), align);
    editor.name_after(slot, call, "");
    let is_calloc = editor.call(call).argument_count == 2;
    if is_calloc {
        let (zero, size) = (module.int(Type::I8, 0), module.int(Type::I64, size as i64));
        let arguments = [
            slot.into(),
            zero.into(),
            size.into(),
            Constant::FALSE.into(),
        ];
        editor
            .at(call)
            .intrinsic(Intrinsic::MemSet, &[Type::PTR, Type::I64], &arguments);
    }
    let releases = editor
        .users(call)
        .filter(|&it| Releases(call).has(editor, it));
    for release in releases.collect::<Vec<_>>() {
        editor.remove(release);
    }
    editor.replace(call, slot);
}
