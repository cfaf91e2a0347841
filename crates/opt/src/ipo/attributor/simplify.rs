//! Puts constants in the place of values, and removes the code that never runs.

use lindworm_ir::attributes::{Attribute, AttributeKind, MemoryLocation};
use lindworm_ir::edit::Editor;
use lindworm_ir::{AttributeList, Block, Global, Inst, Module, Opcode, Operation, Type};
use rustc_hash::FxHashSet;

use super::constants::{CONSTANT, as_constant, constant};
use super::reachability::{EXIT, RETURNS, stops};
use super::solver::{Position, Solution, Solver};
use crate::ipo::program::{Member, Program};
use crate::support::dead_code;
use crate::support::frames::is_tied_to_return;

pub fn run(module: &mut Module, max_rounds: u32) {
    let program = Program::open(module);
    let solution = solve(&program, max_rounds);
    let returns = |callee| solution.get(&RETURNS, callee, Position::Function) != 0;
    let stops_of = |Member { editor, .. }: &Member| -> Vec<Inst> {
        let is_stop =
            |&it: &Inst| stops(&program, editor, it, returns) && !is_tied_to_return(editor, it);
        let first = |block| editor.block_insts(block).find(is_stop);
        editor.blocks().filter_map(first).collect()
    };
    let all_stops: Vec<_> = program.members().map(stops_of).collect();
    let is_rebased = |member: &&Member| gets_constant_pointer(&member.editor, &solution);
    let rebased = program.members().filter(is_rebased);
    let rebased: FxHashSet<Global> = rebased.map(|it| it.editor.function).collect();
    let mut bodies = Vec::new();
    for (mut member, stops) in program.into_members().zip(all_stops) {
        let Member { editor, flow, .. } = &mut *member;
        widen_calls(editor, &rebased);
        substitute(editor, &solution);
        stops.into_iter().for_each(|call| cut_after(editor, call));
        flow.update(editor);
        dead_code::remove_unneeded(editor);
        bodies.push((editor.function, editor.finish()));
    }
    for (function, body) in bodies {
        module.set_body(function, Box::new(body));
        if rebased.contains(&function) {
            let list = widen(module, module.function(function).attributes);
            module.function_mut(function).attributes = list;
        }
    }
}

fn solve(program: &Program, max_rounds: u32) -> Solution {
    let mut solver = Solver::new(program, max_rounds);
    for Member { editor, flow, .. } in program.members() {
        let function = editor.function;
        for argument in editor.arguments() {
            constant(&mut solver, function, argument.into());
        }
        for &block in flow.order() {
            for inst in editor.block_insts(block).filter(|&it| editor.is_used(it)) {
                constant(&mut solver, function, inst.into());
            }
            solver.ask(&EXIT, function, Position::Block(block));
        }
        solver.ask(&RETURNS, function, Position::Function);
    }
    solver.solve()
}

fn gets_constant_pointer(editor: &Editor, solution: &Solution) -> bool {
    editor.arguments().any(|argument| {
        let state = solution.get(&CONSTANT, editor.function, Position::Value(argument));
        editor.module.types.scalar(editor.ty(argument)).is_pointer() && as_constant(state).is_some()
    })
}

/// What a function did through a parameter, it now does to a global.
fn widen(module: &Module, list: AttributeList) -> AttributeList {
    let (attributes, set) = (&module.attributes, module.attributes.function(list));
    if !attributes.has(set, AttributeKind::Memory) {
        return list;
    }
    let memory = attributes.memory(set);
    let access = memory.at(MemoryLocation::Other) | memory.at(MemoryLocation::Argument);
    let memory = Attribute::Int(
        AttributeKind::Memory,
        memory.with(MemoryLocation::Other, access).0,
    );
    attributes.with_function(list, attributes.with(set, [memory]))
}

fn widen_calls(editor: &mut Editor, rebased: &FxHashSet<Global>) {
    let is_affected = |&inst: &Inst| {
        let callee = editor
            .opcode(inst)
            .is_call()
            .then(|| editor.operand(inst, 0));
        callee
            .and_then(|it| it.as_global())
            .is_some_and(|it| rebased.contains(&it))
    };
    for call in editor.insts().filter(is_affected).collect::<Vec<_>>() {
        editor.call_mut(call).attributes = widen(editor.module, editor.call(call).attributes);
    }
}

fn substitute(editor: &mut Editor, solution: &Solution) {
    let function = editor.function;
    let values = editor.arguments().chain(editor.insts());
    for inst in values.filter(|&it| editor.is_used(it)).collect::<Vec<_>>() {
        let state = solution.get(&CONSTANT, function, Position::Value(inst));
        if let Some(constant) = as_constant(state).filter(|_| !is_tied_to_return(editor, inst)) {
            editor.replace_uses(inst, constant);
        }
    }
    for block in editor.blocks().collect::<Vec<_>>() {
        let exit = u32::try_from(solution.get(&EXIT, function, Position::Block(block)));
        if let Ok(target) = exit
            && editor.opcode(editor.terminator(block)) != Opcode::Invoke
        {
            editor.branch_only_to(block, Block::from_index(target as usize));
        }
    }
}

/// Makes what follows a call unreachable.
fn cut_after(editor: &mut Editor, call: Inst) {
    let block = editor.block_of(call);
    let normal = editor.destinations(call).next();
    let next = normal.map_or(editor.next(call), |it| editor.first(it));
    let next = next.expect("something follows a call");
    match normal {
        _ if editor.opcode(next) == Opcode::Unreachable => {}
        None => editor.make_unreachable(next),
        Some(normal) => {
            let end = editor.add_block_after(block);
            editor.insert(end, Operation::new(Opcode::Unreachable, Type::VOID), &[]);
            editor.remove_incoming(block, normal);
            editor.set_operand(call, editor.operands(call).len() - 2, end);
        }
    }
}
