//! `argpromotion`: passes the few scalars that a function loads through a pointer in its place.
//!
//! The loads move to every caller, so nothing before them may change the memory, and they must
//! not be able to fault there. Each parameter that is looked at costs one walk of its function.

use lindworm_analysis::address::{align_at, is_dereferenceable, own_parameter, store_size_of};
use lindworm_analysis::alias::{Aliases, Location};
use lindworm_analysis::effects::goes_on;
use lindworm_ir::attributes::AttributeKind::{ByRef, ByVal, NoAlias, StructRet};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Align, Block, Inst, Module, Opcode, Value};

use super::program::{Member, Program};
use super::signature::{self, Access, Passing, Piece, Plan};

/// The most scalars that one pointer becomes.
const MAX_PIECES: usize = 3;

/// How many of a function's pointer parameters are looked at.
const MAX_PARAMETERS: usize = 16;

pub fn run(module: &mut Module) {
    let program = Program::open(module);
    let plans = program.members().filter_map(|it| plan(&program, it));
    let plans = plans.collect();
    drop(program);
    signature::rewrite(module, plans);
}

fn plan(program: &Program, member: &Member) -> Option<Plan> {
    if !member.has_known_callers || signature::obstacle(program, member).is_some() {
        return None;
    }
    let (editor, mut plan) = (&member.editor, Plan::new(member));
    let has = |argument, kind| {
        program
            .module
            .attributes
            .has(own_parameter(editor, argument), kind)
    };
    // `sret` has to stay among the first two.
    let first = editor.arguments().position(|it| has(it, StructRet));
    let later = editor.arguments().skip(first.map_or(0, |index| index + 1));
    let pointers = later.filter(|&it| editor.ty(it).is_pointer() && !has(it, ByRef));
    for pointer in pointers.take(MAX_PARAMETERS) {
        if let Some(pieces) = promotable(program, member, pointer) {
            plan.parameters[pointer.index()] = Passing::Loaded(pieces);
        }
    }
    plan.changes_something().then_some(plan)
}

fn promotable(program: &Program, member: &Member, pointer: Inst) -> Option<Vec<Piece>> {
    let (editor, attributes) = (&member.editor, &program.module.attributes);
    let loads = signature::accesses(editor, pointer, Opcode::Load).ok()?;
    let mut pieces = signature::pieces(editor, &loads).ok()?;
    if !(1..=MAX_PIECES).contains(&pieces.len()) || pieces.iter().any(|it| !it.ty.is_scalar()) {
        return None;
    }
    let set = own_parameter(editor, pointer);
    let mut certain = vec![false; editor.inst_count()];
    for inst in editor.block_insts(Block::ENTRY) {
        certain[inst.index()] = true;
        if !goes_on(program.module, editor, inst) {
            break;
        }
    }
    for piece in &mut pieces {
        if attributes.has(set, ByVal) {
            let given = Align::new(attributes.alignment(set).unwrap_or(1))?;
            piece.align = piece.align.min(align_at(given, piece.offset as u64));
        }
        let is_certain = |it: &Access| it.piece.offset == piece.offset && certain[it.inst.index()];
        let is_passed_whole = member.sites.iter().all(|&site| {
            can_load(
                &program[site.caller].editor,
                program.passed(site, pointer),
                piece,
            )
        });
        if !(loads.iter().any(is_certain)
            || is_passed_whole
            || can_load(editor, pointer.into(), piece))
        {
            return None;
        }
    }
    let is_private = attributes.has(set, ByVal) || attributes.has(set, NoAlias);
    (is_private || is_unchanged(editor, pointer, &loads)).then_some(pieces)
}

fn can_load(editor: &Editor, pointer: Value, piece: &Piece) -> bool {
    let (start, size) = (
        u64::try_from(piece.offset),
        store_size_of(editor.module, piece.ty),
    );
    start.ok().zip(size).is_some_and(|(start, size)| {
        start.is_multiple_of(piece.align.bytes())
            && is_dereferenceable(editor, pointer, start + size, piece.align)
    })
}

/// Whether nothing that can run before a load may write through the pointer's object.
fn is_unchanged(editor: &Editor, pointer: Inst, loads: &[Access]) -> bool {
    let (location, mut aliases) = (
        Location::new(editor, pointer.into(), None),
        Aliases::default(),
    );
    let mut seen = vec![false; editor.inst_count()];
    let mut pending: Vec<Inst> = loads.iter().map(|it| it.inst).collect();
    while let Some(inst) = pending.pop() {
        if std::mem::replace(&mut seen[inst.index()], true) {
            continue;
        }
        if aliases.may_write(editor, inst, &location) {
            return false;
        }
        match editor.previous(inst) {
            Some(previous) => pending.push(previous),
            None => pending.extend(editor.edges_into(editor.block_of(inst)).map(|it| it.user)),
        }
    }
    true
}
