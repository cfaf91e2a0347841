//! `indvars`: gives 64 bits to a counter that is extended for addresses and cannot wrap.

use lindworm_analysis::Flow;
use lindworm_analysis::conditions::Comparison;
use lindworm_analysis::integers::Width;
use lindworm_analysis::recurrence::{Recurrence, counting_step};
use lindworm_analysis::trips::{Test, only_test};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, Inst, IntPredicate, Opcode, Type, Value};

use super::Loop;

pub fn run(editor: &mut Editor, flow: &mut Flow) {
    super::simplify(editor, flow);
    for &header in flow.nest.headers() {
        let Some(cycle) = Loop::new(editor, flow, header) else {
            continue;
        };
        for phi in editor.phi_list(header) {
            if let Some(counter) =
                Counter::of(editor, &cycle, phi).filter(|_| editor.ty(phi) == Type::I32)
                && let Some(extension) = wanted_extension(editor, &cycle, &counter)
            {
                widen(editor, &cycle, &counter, extension);
            }
        }
    }
}

/// A phi that a literal is added to each time round.
struct Counter {
    phi: Inst,
    next: Inst,
    start: Value,
    step: u64,
    flags: Flags,
}

impl Counter {
    fn of(editor: &Editor, cycle: &Loop, phi: Inst) -> Option<Self> {
        let next = editor.incoming_value(phi, cycle.latch);
        let (step, flags) = counting_step(editor.module, editor, phi, next)?;
        let start = editor.incoming_value(phi, cycle.preheader);
        Some(Self {
            phi,
            next: next.as_inst()?,
            start,
            step,
            flags,
        })
    }
}

/// Whether an instruction extends its operand to 64 bits as `extension` would.
fn extends_like(editor: &Editor, inst: Inst, extension: Opcode) -> bool {
    let either =
        editor.opcode(inst) == Opcode::ZExt && editor.flags(inst).contains(Flags::NON_NEGATIVE);
    editor.ty(inst) == Type::I64 && (editor.opcode(inst) == extension || either)
}

/// Whether the counter cannot pass the greatest unsigned number, because it counts up by one and
/// goes round only below a bound.
fn stops_below_bound(editor: &Editor, cycle: &Loop, counter: &Counter) -> bool {
    let starts_low = editor
        .module
        .as_unsigned(counter.start)
        .is_some_and(|start| start < u32::MAX.into());
    let is_below = |test: Test| {
        let first = editor
            .module
            .as_unsigned(counter.start)
            .map(|start| start as i64 + 1);
        let line = first.map(|first| Recurrence {
            start: first.into(),
            step: 1,
        });
        test.predicate == IntPredicate::Ult && test.width == Width(32) && Some(test.counter) == line
    };
    counter.step == 1 && starts_low && only_test(editor, cycle, cycle.latch).is_some_and(is_below)
}

fn wanted_extension(editor: &Editor, cycle: &Loop, counter: &Counter) -> Option<Opcode> {
    let users = editor.users(counter.phi).chain(editor.users(counter.next));
    let is_wanted = |extension| {
        users
            .clone()
            .any(|it| extends_like(editor, it, extension) && cycle.contains(editor.block_of(it)))
    };
    if counter.flags.contains(Flags::NO_SIGNED_WRAP) && is_wanted(Opcode::SExt) {
        return Some(Opcode::SExt);
    }
    let never_wraps = counter.flags.contains(Flags::NO_UNSIGNED_WRAP)
        || stops_below_bound(editor, cycle, counter);
    (never_wraps && is_wanted(Opcode::ZExt)).then_some(Opcode::ZExt)
}

fn widen(editor: &mut Editor, cycle: &Loop, counter: &Counter, extension: Opcode) {
    let before_loop = editor.terminator(cycle.preheader);
    let (step, flags) = match extension {
        Opcode::SExt => (Width(32).signed(counter.step), Flags::NO_SIGNED_WRAP),
        _ => (
            counter.step as i64,
            Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP,
        ),
    };
    let phi = editor.add_phi(cycle.header, Type::I64);
    editor.name_after(phi, counter.phi, ".wide");
    let start = editor
        .at(before_loop)
        .cast(extension, counter.start, Type::I64);
    let step = editor.module.int(Type::I64, step).into();
    let next = editor
        .at(counter.next)
        .binary(Opcode::Add, flags, phi.into(), step);
    editor.push_operands(
        phi,
        &[start, cycle.preheader.into(), next, cycle.latch.into()],
    );
    let places = [counter.next, editor.insertion_point(cycle.header)];
    let narrowed = [(next, places[0]), (phi.into(), places[1])]
        .map(|(wide, place)| (wide, editor.at(place).cast(Opcode::Trunc, wide, Type::I32)));
    for (narrow, (wide, cut)) in [counter.next, counter.phi].into_iter().zip(narrowed) {
        for user in editor.users(narrow).collect::<Vec<_>>() {
            if extends_like(editor, user, extension) {
                editor.replace(user, wide);
            } else {
                widen_test(editor, cycle, user, (narrow.into(), wide), extension);
            }
        }
        editor.replace(narrow, cut);
    }
}

/// Makes a test of the counter against an invariant one of 64 bits. A sign extension keeps both orders.
fn widen_test(
    editor: &mut Editor,
    cycle: &Loop,
    user: Inst,
    (narrow, wide): (Value, Value),
    extension: Opcode,
) -> Option<()> {
    let test = Comparison::of(editor, user.into())
        .filter(|it| extension == Opcode::SExt || !it.predicate.is_signed())?;
    let position = usize::from(test.rhs == narrow);
    let bound = editor.operand(user, 1 - position);
    let is_early = bound.as_inst().is_none_or(|it| {
        cycle.contains(editor.block_of(user)) && !cycle.contains(editor.block_of(it))
    });
    let bound = is_early.then(|| {
        editor
            .at(editor.terminator(cycle.preheader))
            .cast(extension, bound, Type::I64)
    })?;
    editor.set_operand(user, position, wide);
    editor.set_operand(user, 1 - position, bound);
    editor.set_flags(user, Flags::empty());
    Some(())
}
