//! Moves a region. It is first closed off inside its function, with one way in and a block for
//! each way out, and then cut out whole.

use lindworm_ir::attributes::AttributeKind::{self, NoReturn, StrictFp};
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{
    Align, AttributeSet, Block, Body, Call, Definition, Function, Global, GlobalData, GlobalKind,
    Inst, Linkage, MetadataKind, Opcode, Operation, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::region::{Region, is_static_slot};
use super::{debug, inherit};
use crate::support::ssa::is_lifetime_marker;

/// A value that is needed after the region, and the stack slot through which it comes back.
struct Output {
    value: Inst,
    slot: Inst,
    align: Align,
}

/// A way out: the last block inside, and the first outside.
struct Exit {
    stub: Block,
    target: Block,
}

/// Gives the new function, which is to have this id and name, and the call of it.
pub fn outline(
    editor: &mut Editor,
    mut region: Region,
    function: Global,
    name: &[u8],
    extra: &[AttributeKind],
) -> (GlobalData, Inst) {
    let location = debug::call_location(editor, &region);
    leave_behind(editor, &mut region);
    let (home, root) = close_entry(editor, &region);
    let exits = close_exits(editor, &mut region);
    let outputs = store_outputs(editor, &mut region);
    let result = return_exit_numbers(editor, &exits, home);

    let slots: FxHashSet<Inst> = outputs.iter().map(|it| it.slot).collect();
    let mut parameters = region.inputs(editor);
    parameters.retain(|it| !slots.contains(it));
    parameters.extend(outputs.iter().map(|it| it.slot));
    let blocks = [&[root], &region.blocks[..]].concat();
    let body = editor.finish_part(&parameters, &blocks);
    let own = extra
        .iter()
        .copied()
        .chain(exits.is_empty().then_some(NoReturn));
    let data = declare(editor, name, body, result, own);

    let call = call_of(editor, &data, parameters.len());
    let arguments: Vec<Value> = parameters.iter().map(|&it| it.into()).collect();
    let call = editor
        .at(home)
        .located(location)
        .call(call, function.into(), &arguments);
    for Output { value, slot, align } in outputs {
        let ty = editor.ty(value);
        let reload = editor
            .at(home)
            .located(location)
            .load(ty, slot.into(), align);
        editor.name_after(reload, value, ".reload");
        editor.name_after(slot, value, ".loc");
        editor.replace_uses(value, reload);
    }
    branch_to_exits(editor, call, &exits);
    editor.remove_blocks(&blocks);
    (data, call)
}

/// Moves out of the region what belongs to the function: its stack slots, and its `ret`s and
/// `resume`s. A slot from outside loses its lifetime markers, which only an `alloca` may have.
fn leave_behind(editor: &mut Editor, region: &mut Region) {
    if region.header() == Block::ENTRY {
        let insts = editor.block_insts(Block::ENTRY);
        let (slots, others): (Vec<_>, Vec<_>) = insts.partition(|&it| is_static_slot(editor, it));
        slots
            .into_iter()
            .for_each(|it| editor.move_to(it, others[0]));
        region.replace_header(editor.split_block(others[0]));
    }
    for &block in &region.blocks {
        let end = editor.terminator(block);
        if matches!(editor.opcode(end), Opcode::Ret | Opcode::Resume) {
            let rest = editor.split_block(end);
            editor.name_block_after(rest, block, ".ret");
        }
    }
    let markers = region
        .insts(editor)
        .filter(|&it| is_lifetime_marker(editor, it));
    for marker in markers.collect::<Vec<_>>() {
        let slot = editor.operand(marker, 1).as_inst();
        if let Some(slot) = slot.filter(|&it| editor.is_placed(marker) && !region.holds(editor, it))
        {
            let all = editor
                .users(slot)
                .filter(|&it| is_lifetime_marker(editor, it));
            all.collect::<Vec<_>>()
                .into_iter()
                .for_each(|it| editor.remove(it));
        }
    }
}

/// Gives the unfinished block that now takes the edges into the region, and the new function's entry.
fn close_entry(editor: &mut Editor, region: &Region) -> (Block, Block) {
    let header = region.header();
    let is_outside = |edge: &Use| !region.has(editor.block_of(edge.user));
    let edges: Vec<Use> = editor.edges_into(header).filter(is_outside).collect();
    let home = editor.split_edges(&edges, header);
    let root = editor.split_block(editor.terminator(home));
    editor.remove(editor.terminator(home));
    editor.set_location(editor.terminator(root), None);
    editor.set_block_name(home, b"codeRepl");
    editor.set_block_name(root, b"newFuncRoot");
    (home, root)
}

/// Leads all edges to one block outside through one inside, which merges what they give its phis.
fn close_exits(editor: &mut Editor, region: &mut Region) -> Vec<Exit> {
    let mut edges: FxHashMap<Block, Vec<Use>> = FxHashMap::default();
    for user in region.blocks.iter().map(|&it| editor.terminator(it)) {
        for (position, operand) in editor.operands(user).iter().enumerate() {
            if let Some(target) = operand.as_block().filter(|&it| !region.has(it)) {
                edges
                    .entry(target)
                    .or_default()
                    .push(Use { user, position });
            }
        }
    }
    let targets = region.exits(editor).into_iter();
    let close = |target| {
        let stub = editor.split_edges(&edges[&target], target);
        editor.name_block_after(stub, target, ".exitStub");
        region.add(stub);
        Exit { stub, target }
    };
    targets.map(close).collect()
}

/// Stores each output as soon as it is made. Whatever uses it outside is dominated by it, so it has
/// been made since the region was last entered.
fn store_outputs(editor: &mut Editor, region: &mut Region) -> Vec<Output> {
    let mut outputs = Vec::new();
    let mut after_phis: FxHashMap<Block, Inst> = FxHashMap::default();
    for value in region.outputs(editor) {
        let (ty, block) = (editor.ty(value), editor.block_of(value));
        let layout = editor.module.types.layout(ty).expect("it was checked");
        let align = Align::new(layout.align).unwrap_or_default();
        let slot = editor.add_alloca(ty, align);
        editor.name_after(slot, value, ".out");
        let place = match editor.opcode(value) {
            Opcode::Phi => *after_phis
                .entry(block)
                .or_insert_with(|| editor.insertion_point(block)),
            Opcode::Invoke => {
                let position = editor.operands(value).len() - 2;
                let between = editor.split_edge(Use {
                    user: value,
                    position,
                });
                region.add(between);
                editor.terminator(between)
            }
            _ => editor.next(value).expect("it is no terminator"),
        };
        editor.at(place).store(value.into(), slot.into(), align);
        outputs.push(Output { value, slot, align });
    }
    outputs
}

/// Makes each stub return its number, and gives the type of those.
fn return_exit_numbers(editor: &mut Editor, exits: &[Exit], home: Block) -> Type {
    let ty = match exits.len() {
        0 | 1 => Type::VOID,
        2 => Type::I1,
        _ => Type::I32,
    };
    for (number, exit) in (0..).zip(exits) {
        editor.rename_incoming(exit.stub, home);
        let number = (ty != Type::VOID).then(|| editor.module.int(ty, number).into());
        let operation = Operation::new(Opcode::Ret, Type::VOID);
        editor.rewrite(editor.terminator(exit.stub), operation, number.as_slice());
    }
    ty
}

fn branch_to_exits(editor: &mut Editor, call: Inst, exits: &[Exit]) {
    let (opcode, operands) = match exits {
        [] => (Opcode::Unreachable, Vec::new()),
        [only] => (Opcode::Br, vec![only.target.into()]),
        [no, yes] => (
            Opcode::CondBr,
            vec![call.into(), yes.target.into(), no.target.into()],
        ),
        [first, rest @ ..] => {
            let mut operands = vec![call.into(), first.target.into()];
            for (number, exit) in (1..).zip(rest) {
                operands.extend([
                    Value::from(editor.module.int(Type::I32, number)),
                    exit.target.into(),
                ]);
            }
            (Opcode::Switch, operands)
        }
    };
    if exits.len() > 1 {
        editor.set_name(call, b"targetBlock");
    }
    let (home, location) = (editor.block_of(call), editor.location(call));
    editor
        .at(home)
        .located(location)
        .push(Operation::new(opcode, Type::VOID), &operands);
}

fn declare(
    editor: &Editor,
    name: &[u8],
    mut body: Body,
    result: Type,
    extra: impl Iterator<Item = AttributeKind>,
) -> GlobalData {
    let (module, attributes) = (editor.module, &editor.module.attributes);
    let (outer, parent) = (
        &module.globals[editor.function],
        module.function(editor.function),
    );
    let inherited = attributes.filter(
        attributes.function(parent.attributes),
        inherit::is_inherited,
    );
    let own = attributes.with(inherited, extra.map(Into::into));
    let types: Vec<Type> = body.arguments().map(|it| body.ty(it)).collect();
    let has_pads = body.insts().any(|it| body.opcode(it).is_pad());
    let subprogram = debug::adopt(module, outer.subprogram(), name, &mut body);
    let kind = GlobalKind::Function(Function {
        attributes: attributes.list(own, AttributeSet::EMPTY, &[]),
        personality: parent.personality.filter(|_| has_pads),
        definition: Definition::Loaded(Box::new(body)),
        ..Function::default()
    });
    let mut data = GlobalData::new(name, module.types.function(result, &types, false), kind);
    (data.linkage, data.address_space) = (Linkage::Internal, outer.address_space);
    data.metadata
        .extend(subprogram.map(|it| (MetadataKind::DBG, it)));
    data
}

fn call_of(editor: &Editor, callee: &GlobalData, argument_count: usize) -> Call {
    let (attributes, list) = (
        &editor.module.attributes,
        editor.module.function(editor.function).attributes,
    );
    let mode = attributes.set(
        attributes
            .function_has(list, StrictFp)
            .then_some(StrictFp.into()),
    );
    Call {
        attributes: attributes.list(mode, AttributeSet::EMPTY, &[]),
        ..Call::new(callee.value_type, argument_count)
    }
}
