//! `switch-to-lookup`: turns a switch that only chooses constants into loads from tables.
//!
//! If the default chooses constants too, they get the last entry and no branch is left. It works on
//! the module, since each table is a new global. Linear time.

use lindworm_analysis::integers::{Width, literal};
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Align, Block, Constant, ConstantKind, Flags, Global, GlobalData, GlobalKind, Inst,
    IntPredicate, Intrinsic, Linkage, Module, Opcode, Operation, Type, UnnamedAddr, Value,
    Variable,
};

use super::new_function::{Names, define};
use crate::editing::{edit, is_optimizable};

const MIN_CASES: usize = 4;
const MAX_TABLES: usize = 3;
/// A table may be this many times as long as its switch has cases.
const MAX_SPARSENESS: u64 = 4;

/// What a switch chooses, from its least case on.
struct Choices {
    join: Block,
    least: u64,
    /// For each number, the block from which it reaches `join`. The default's is last, if it does.
    sources: Vec<Block>,
    length: u64,
}

pub fn run(module: &mut Module) {
    let mut names = Names::default();
    for function in module.defined_functions().collect::<Vec<_>>() {
        let (body, mut tables) = (
            module.globals[function].body().expect("bodies are loaded"),
            Vec::new(),
        );
        let may_choose = |block| {
            let switch = body.terminator(block);
            body.opcode(switch) == Opcode::Switch
                && body.cases(switch).len() >= MIN_CASES
                && body
                    .cases(switch)
                    .all(|it| body.block_range(it.1).len() == 1 || body.phis(it.1).next().is_some())
        };
        let set = module
            .attributes
            .function(module.function(function).attributes);
        if !body.blocks().any(may_choose)
            || module.attributes.string(set, "no-jump-tables") == Some(b"true")
            || !is_optimizable(module, function)
        {
            continue;
        }
        edit(module, function, |editor, _| {
            for switch in editor
                .blocks()
                .map(|it| editor.terminator(it))
                .collect::<Vec<_>>()
            {
                if let Some(choices) = find_choices(editor, switch) {
                    look_up(editor, switch, &choices, &mut tables);
                }
            }
        });
        for (global, contents) in tables {
            let name = names.fresh(module, function, b"table");
            define(module, global, table(module, &name, contents));
        }
    }
}

fn table(module: &Module, name: &[u8], contents: Constant) -> GlobalData {
    let variable = Variable {
        initializer: Some(contents),
        constant: true,
        ..Variable::default()
    };
    let mut data = GlobalData::new(
        name,
        module.constant_type(contents),
        GlobalKind::Variable(variable),
    );
    (data.linkage, data.unnamed_addr) = (Linkage::Private, Some(UnnamedAddr::Everywhere));
    data.align = module
        .types
        .layout(data.value_type)
        .ok()
        .and_then(|it| Align::new(it.align));
    data
}

fn can_be_entry(module: &Module, value: Value) -> bool {
    value
        .as_constant()
        .is_some_and(|constant| match module.constant(constant) {
            ConstantKind::Global(global) => {
                module.globals[global].thread_local.is_none()
                    && module.constant_type(constant) == Type::PTR
            }
            ConstantKind::Int(_)
            | ConstantKind::Float(_)
            | ConstantKind::Zero
            | ConstantKind::Undef
            | ConstantKind::Poison => {
                let ty = module.constant_type(constant);
                matches!(ty, Type::PTR | Type::FLOAT | Type::DOUBLE)
                    || ty.int_bits().is_some_and(|bits| bits <= 64)
            }
            _ => false,
        })
}

fn find_choices(editor: &Editor, switch: Inst) -> Option<Choices> {
    editor
        .made_by(switch.into(), Opcode::Switch)
        .filter(|&it| editor.cases(it).len() >= MIN_CASES)?;
    let (module, top) = (editor.module, editor.block_of(switch));
    let width = Width::of_value(editor, editor.operand(switch, 0))?;
    // The block where a destination gives its constants, and the one from which it gets there.
    let arrival = |to: Block| match editor
        .only_successor(to)
        .filter(|_| editor.first(to) == Some(editor.terminator(to)))
    {
        Some(next) => (next, to),
        None => (to, top),
    };
    let join = arrival(editor.cases(switch).next()?.1).0;
    let source = |to| {
        let (block, from) = if to == join { (to, top) } else { arrival(to) };
        (block == join
            && editor
                .phis(join)
                .all(|phi| can_be_entry(module, editor.incoming_value(phi, from))))
        .then_some(from)
    };
    Some(()).filter(|_| (1..=MAX_TABLES).contains(&editor.phis(join).count()))?;
    let case = |(number, to)| Some((width.signed(literal(module, number)?), source(to)?));
    let cases: Vec<(i64, Block)> = editor.cases(switch).map(case).collect::<Option<_>>()?;
    let (least, most) = (
        cases.iter().map(|it| it.0).min()?,
        cases.iter().map(|it| it.0).max()?,
    );
    let length = most
        .abs_diff(least)
        .checked_add(1)
        .filter(|&it| it <= MAX_SPARSENESS * cases.len() as u64)?;
    let default = editor.block_operand(switch, 1);
    let is_never_taken = editor.opcode(editor.first_non_phi(default)) == Opcode::Unreachable;
    let filler = source(default)
        .or(Some(cases[0].1).filter(|_| is_never_taken || length == cases.len() as u64))?;
    let mut sources = vec![filler; length as usize + usize::from(source(default).is_some())];
    for (number, from) in cases {
        sources[number.abs_diff(least) as usize] = from;
    }
    Some(Choices {
        join,
        least: least as u64,
        sources,
        length,
    })
}

fn look_up(
    editor: &mut Editor,
    switch: Inst,
    choices: &Choices,
    tables: &mut Vec<(Global, Constant)>,
) {
    let (module, top, location) = (
        editor.module,
        editor.block_of(switch),
        editor.location(switch),
    );
    let (subject, default) = (editor.operand(switch, 0), editor.block_operand(switch, 1));
    let length = module.int(Type::I64, choices.length as i64).into();
    let mut cursor = editor.at(switch);
    let offset = cursor.binary_with(Opcode::Sub, subject, choices.least as i64);
    let mut index = cursor.cast(Opcode::ZExt, offset, Type::I64);
    let is_inside = cursor.compare(IntPredicate::Ult, index, length);
    let covers_default = choices.sources.len() as u64 > choices.length;
    if covers_default {
        index = cursor
            .intrinsic(Intrinsic::UMin, &[Type::I64], &[index, length])
            .into();
    }
    let block = editor.add_block_after(top);
    let end = editor.at(block).located(location).br(choices.join);
    for phi in editor.phi_list(choices.join) {
        let entry = |&from: &Block| {
            editor
                .incoming_value(phi, from)
                .as_constant()
                .expect("it was checked")
        };
        let entries: Vec<Constant> = choices.sources.iter().map(entry).collect();
        let value = load_entry(editor, end, &entries, index, tables);
        editor.add_incoming(phi, value, block);
    }
    let kept: Vec<(Inst, Value)> = editor
        .phis(default)
        .map(|phi| (phi, editor.incoming_value(phi, top)))
        .collect();
    editor.remove_terminator(top);
    if covers_default {
        editor.at(top).located(location).br(block);
    } else {
        editor
            .at(top)
            .located(location)
            .cond_br(is_inside, block, default);
        kept.into_iter()
            .for_each(|(phi, value)| editor.add_incoming(phi, value, top));
    }
}

/// Integers are stored in the fewest bytes that hold them all.
fn load_entry(
    editor: &mut Editor,
    place: Inst,
    entries: &[Constant],
    index: Value,
    tables: &mut Vec<(Global, Constant)>,
) -> Value {
    let (module, ty) = (editor.module, editor.module.constant_type(entries[0]));
    let number = |&entry: &Constant| module.as_unsigned(entry).unwrap_or(0);
    let bits = entries
        .iter()
        .map(|it| u128::BITS - number(it).leading_zeros())
        .max()
        .unwrap_or(0);
    let stored = if ty.is_int() {
        Type::int(bits.max(8).next_power_of_two())
    } else {
        ty
    };
    let narrowed = |entry: &Constant| {
        if ty.is_int() {
            module.int(stored, number(entry) as i64)
        } else {
            *entry
        }
    };
    let contents = module.aggregate(
        module.types.array(stored, entries.len() as u64),
        &Vec::from_iter(entries.iter().map(narrowed)),
    );
    let (global, mut cursor) = (module.globals.reserve(), editor.at(place));
    tables.push((global, contents));
    let operation = Operation::new(Opcode::GetElementPtr, Type::PTR)
        .with(stored)
        .with_flags(Flags::IN_BOUNDS);
    let address = cursor.push(operation, &[global.into(), index]);
    let align = module
        .types
        .layout(stored)
        .ok()
        .and_then(|it| Align::new(it.align))
        .unwrap_or_default();
    let entry = cursor.load(stored, address.into(), align);
    cursor.resize(Opcode::ZExt, entry.into(), ty)
}
