//! `loop-idiom`: turns a loop's stores that fill or copy an array into `memset` or `memcpy`.
//!
//! The loop has one exit with an exact count, and nothing else in it may touch the array or stop.
//! `loop-deletion` removes what is then left idle.

use lindworm_analysis::address::store_size_of;
use lindworm_analysis::alias::{Aliases, Location};
use lindworm_analysis::effects::{goes_on, reads_memory, writes_memory};
use lindworm_analysis::recurrence::{Recurrence, Recurrences};
use lindworm_analysis::trips::{Test, Trips};
use lindworm_analysis::{Flow, Loop};
use lindworm_ir::edit::Editor;
use lindworm_ir::fold::read_constant;
use lindworm_ir::{Constant, Inst, Intrinsic, Opcode, Type, Value};

use super::expander::Expander;
use crate::support::dead_code::remove_with_operands;
use crate::support::library::may_call_library;

const MAX_SIZE: usize = 48;

/// What is stored.
enum Content {
    Byte(Value),
    /// What a load gives, whose address follows this line.
    Copy(Recurrence),
}

/// Says whether any store was replaced.
pub fn run(editor: &mut Editor, flow: &mut Flow) -> bool {
    may_call_library(editor) && super::for_innermost(editor, flow, replace_stores)
}

fn replace_stores(editor: &mut Editor, cycle: Loop) {
    let is_passed = |(count, inst)| count < MAX_SIZE && goes_on(editor.module, editor, inst);
    if !cycle.insts(editor).enumerate().all(is_passed) {
        return;
    }
    let stores = cycle
        .insts(editor)
        .filter(|&it| editor.opcode(it) == Opcode::Store);
    for store in stores.collect::<Vec<_>>() {
        if let Some((line, content)) = recognize(editor, &cycle, store)
            && let Some(Trips {
                last: Some(test),
                others,
                ..
            }) = Trips::of(editor, &cycle)
            && others.is_empty()
            && is_alone(editor, &cycle, store, &line, &content)
        {
            transfer(editor, &cycle, store, &test, (&line, content));
        }
    }
}

/// The byte that each byte of a value is.
fn repeated_byte(editor: &Editor, value: Value, size: u64) -> Option<Value> {
    let Some(constant) = value.as_constant() else {
        return (editor.value_type(value) == Type::I8).then_some(value);
    };
    let byte = |offset| read_constant(editor.module, constant, offset, Type::I8);
    let first = byte(0)?;
    (size <= 64 && (1..size).all(|offset| byte(offset) == Some(first))).then_some(first.into())
}

fn recognize(editor: &Editor, cycle: &Loop, store: Inst) -> Option<(Recurrence, Content)> {
    let (value, mut lines) = (editor.operand(store, 0), Recurrences::new(editor, *cycle));
    let size = store_size_of(editor.module, editor.value_type(value))?;
    let load = editor
        .made_by(value, Opcode::Load)
        .filter(|&it| editor.access(it).is_plain());
    let is_fixed = cycle.is_invariant(editor, value);
    if !editor.access(store).is_plain()
        || !cycle.always_runs(editor.block_of(store))
        || !is_fixed && load.is_none()
    {
        return None;
    }
    let line = lines
        .of(editor.operand(store, 1))
        .filter(|it| it.step.unsigned_abs() == size && size > 0)?;
    let content = match load {
        Some(load) if !is_fixed => Content::Copy(
            lines
                .of(editor.operand(load, 0))
                .filter(|it| it.step == line.step)?,
        ),
        _ => Content::Byte(repeated_byte(editor, value, size)?),
    };
    Some((line, content))
}

/// Whether nothing else touches what a store writes, or writes what it copies.
fn is_alone(
    editor: &Editor,
    cycle: &Loop,
    store: Inst,
    line: &Recurrence,
    content: &Content,
) -> bool {
    let (module, mut aliases) = (editor.module, Aliases::default());
    let array = |line: &Recurrence| Location::new(editor, line.start.terms[0].value, None);
    let mut others = cycle.insts(editor).filter(|&it| {
        it != store && (reads_memory(module, editor, it) || writes_memory(module, editor, it))
    });
    others.all(|other| {
        aliases.effect(editor, other, &array(line)).is_empty()
            && !matches!(content, Content::Copy(source) if aliases.may_write(editor, other, &array(source)))
    })
}

fn transfer(
    editor: &mut Editor,
    cycle: &Loop,
    store: Inst,
    test: &Test,
    (line, content): (&Recurrence, Content),
) {
    let (place, location) = (editor.terminator(cycle.preheader), editor.location(store));
    let mut code = Expander::new(editor, place);
    let last = code.passing_rounds(test);
    let (rounds, lowest) = (
        code.binary_with(Opcode::Add, last, 1),
        if line.step < 0 { last } else { code.literal(0) },
    );
    let (length, to) = (
        code.binary_with(Opcode::Mul, rounds, line.step.abs()),
        code.in_round(line, Type::PTR, lowest),
    );
    let (intrinsic, overloads, source) = match content {
        Content::Byte(byte) => (Intrinsic::MemSet, &[Type::PTR, Type::I64][..], byte),
        Content::Copy(from) => (
            Intrinsic::MemCpy,
            &[Type::PTR, Type::PTR, Type::I64][..],
            code.in_round(&from, Type::PTR, lowest),
        ),
    };
    editor.at(place).located(location).intrinsic(
        intrinsic,
        overloads,
        &[to, source, length, Constant::FALSE.into()],
    );
    remove_with_operands(editor, store);
}
