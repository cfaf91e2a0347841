//! `shadow-stack-gc-lowering`: puts the roots of each `gc "shadow-stack"` function on a list.
//!
//! The roots move into one record on the stack, which starts with the address of the next record and
//! that of a constant map. `llvm_gc_root_chain` points to the record until the function returns or
//! an exception leaves it. A map has the number of roots, the number of those with metadata, and that
//! metadata. The layout is LLVM's.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Align, Block, Constant, ConstantKind, Error, Flags, Function, Global, GlobalData, GlobalKind,
    Inst, Intrinsic, Linkage, Module, Opcode, Operation, Result, Sort, Tail, Type, Value, Variable,
};

use super::new_function::Names;
use crate::lowering::has_roots;
use crate::support::ssa::is_lifetime_marker;

const WORD: Align = Align::of_power(3);
const CHAIN: &[u8] = b"llvm_gc_root_chain";

pub fn run(module: &mut Module) -> Result<()> {
    if !has_roots(module) {
        return Ok(());
    }
    let mut names = Names::default();
    for function in Vec::from_iter(module.defined_functions()) {
        if module
            .function(function)
            .collector
            .is_some_and(|it| module.text(it) == b"shadow-stack")
        {
            lower(module, function, &mut names)
                .map_err(|error| error.in_function(module.globals[function].name()))?;
        }
    }
    Ok(())
}

fn lower(module: &mut Module, function: Global, names: &mut Names) -> Result<()> {
    let body = module.globals[function].body().expect("bodies are loaded");
    let is_root = |&it: &Inst| {
        body.opcode(it) == Opcode::Call
            && module.intrinsic(body.operand(it, 0)) == Some(Intrinsic::GcRoot)
    };
    let (calls, mut roots) = (
        Vec::from_iter(body.insts().filter(is_root)),
        Vec::<(Inst, Constant)>::new(),
    );
    for &call in &calls {
        let is_slot = |&it: &Inst| {
            body.opcode(it) == Opcode::Alloca && module.as_unsigned(body.operand(it, 0)) == Some(1)
        };
        let root = body
            .operand(call, 1)
            .as_inst()
            .filter(is_slot)
            .zip(body.operand(call, 2).as_constant());
        roots.push(
            root.ok_or_else(|| Error::unsupported("`llvm.gcroot` of anything but one `alloca`"))?,
        );
    }
    if roots.is_empty() {
        return Ok(());
    }
    if crate::funclets::has_funclets(body) {
        return Err(Error::unsupported("a funclet beside `llvm.gcroot`"));
    }
    roots.order_by_key(|root| root.0);
    roots.dedup_by_key(|root| root.0);
    roots.order_by_key(|root| module.is_zero(root.1));
    let (map, chain) = (add_map(module, function, &roots, names), chain(module)?);

    let body = module.take_body(function).expect("bodies are loaded");
    let mut editor = Editor::open(module, function, *body);
    calls.into_iter().for_each(|call| editor.remove(call));
    let next = link(&mut editor, &roots, map, chain)?;
    catch_exceptions(&mut editor);
    for block in Vec::from_iter(editor.blocks()) {
        let end = editor.terminator(block);
        if matches!(editor.opcode(end), Opcode::Ret | Opcode::Resume) {
            let jump = editor.previous(end).filter(|&it| is_jump(&editor, it));
            editor
                .at(jump.unwrap_or(end))
                .store(next, chain.into(), WORD);
        }
    }
    let edited = editor.edited();
    module.set_edited(function, edited);
    Ok(())
}

fn is_jump(editor: &Editor, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::Call && editor.call(inst).tail == Some(Tail::Must)
}

fn add_map(
    module: &mut Module,
    function: Global,
    roots: &[(Inst, Constant)],
    names: &mut Names,
) -> Global {
    let metadata = Vec::from_iter(
        roots
            .iter()
            .map(|root| root.1)
            .filter(|&it| !module.is_zero(it)),
    );
    let mut fields = [roots.len(), metadata.len()]
        .map(|count| module.int(Type::I32, count as i64))
        .to_vec();
    fields.extend(metadata);
    let ty = module.types.literal_struct(
        &Vec::from_iter(fields.iter().map(|&it| module.constant_type(it))),
        false,
    );
    let map = Variable {
        initializer: Some(module.aggregate(ty, &fields)),
        constant: true,
        ..Variable::default()
    };
    let mut data = GlobalData::new(
        &names.fresh(module, function, b"roots"),
        ty,
        GlobalKind::Variable(map),
    );
    (data.linkage, data.align) = (Linkage::Internal, Some(WORD));
    module.globals.add(data).expect("the name is fresh")
}

/// The head of the list, which every module that needs it defines unless another does.
fn chain(module: &mut Module) -> Result<Global> {
    let declared = GlobalData::new(CHAIN, Type::PTR, GlobalKind::Variable(Variable::default()));
    let chain = module.globals.add(declared).unwrap_or_else(|known| known);
    let (null, data) = (
        module.zero(module.globals[chain].value_type),
        &mut module.globals[chain],
    );
    if data.is_declaration() {
        data.linkage = Linkage::LinkOnce;
    }
    let variable = data
        .as_variable_mut()
        .ok_or_else(|| Error::new("`llvm_gc_root_chain` must be a variable"))?;
    variable.initializer.get_or_insert(null);
    Ok(chain)
}

/// Puts the record on the list, with every root null, and gives what the head was before.
fn link(
    editor: &mut Editor,
    roots: &[(Inst, Constant)],
    map: Global,
    chain: Global,
) -> Result<Value> {
    let (module, mut offsets, mut end) = (editor.module, Vec::new(), 16);
    let mut align = WORD.bytes();
    for &(slot, _) in roots {
        let layout = module.types.layout(editor.allocation(slot).ty)?;
        offsets.push(u64::next_multiple_of(end, layout.align));
        (end, align) = (
            offsets[offsets.len() - 1].saturating_add(layout.size),
            align.max(layout.align),
        );
    }
    let record = editor.add_alloca(
        module.types.array(Type::I8, end),
        Align::new(align).expect("an alignment"),
    );
    let first = editor
        .block_insts(Block::ENTRY)
        .find(|&it| editor.opcode(it) != Opcode::Alloca);
    let first = first.expect("a block has a terminator");
    let next = editor.at(first).load(Type::PTR, chain.into(), WORD).into();
    for (&(slot, _), offset) in roots.iter().zip(offsets) {
        let (null, mut cursor) = (module.zero(editor.allocation(slot).ty), editor.at(first));
        let place = cursor.offset(Flags::IN_BOUNDS, record.into(), offset as i64);
        cursor.store(null.into(), place, Align::ONE);
        editor.replace_uses(slot, place);
    }
    let mut cursor = editor.at(first);
    let field = cursor.offset(Flags::IN_BOUNDS, record.into(), 8);
    cursor.store(map.into(), field, WORD);
    cursor.store(next, record.into(), WORD);
    cursor.store(record.into(), chain.into(), WORD);
    // A callee now reads this function's stack, and a marker may name only a whole slot.
    for call in Vec::from_iter(editor.calls()) {
        if is_lifetime_marker(editor, call)
            && editor
                .made_by(editor.operand(call, 1), Opcode::GetElementPtr)
                .is_some()
        {
            editor.remove(call);
        } else {
            editor
                .call_mut(call)
                .tail
                .take_if(|tail| *tail == Tail::May);
        }
    }
    Ok(next)
}

/// Has every exception that leaves the function do so by a `resume`.
fn catch_exceptions(editor: &mut Editor) {
    let module = editor.module;
    if editor.function_has(AttributeKind::NoUnwind) {
        return;
    }
    for pad in Vec::from_iter(
        editor
            .insts()
            .filter(|&it| editor.opcode(it) == Opcode::LandingPad),
    ) {
        editor.set_operation(pad, editor.operation(pad).with(true));
    }
    let may_throw = |&call: &Inst| {
        let callee = editor.operand(call, 0).as_constant();
        let is_function = match callee.map(|it| module.constant(it)) {
            Some(ConstantKind::Global(global)) => !module.globals[global].is_reserved(),
            Some(ConstantKind::InlineAsm(_)) => false,
            _ => true,
        };
        editor.opcode(call) == Opcode::Call
            && is_function
            && !is_jump(editor, call)
            && !CallFacts::of(module, editor, call).has(AttributeKind::NoUnwind)
    };
    let calls = Vec::from_iter(editor.calls().filter(may_throw));
    if calls.is_empty() {
        return;
    }
    editor.personality.get_or_insert_with(|| {
        let (name, ty) = (
            b"__gcc_personality_v0",
            module.types.function(Type::I32, &[], true),
        );
        module
            .globals
            .find_or_declare(name, || {
                GlobalData::new(name, ty, GlobalKind::Function(Function::default()))
            })
            .into()
    });
    let pad = editor.add_block_after(editor.blocks().last().expect("an entry"));
    let ty = module.types.literal_struct(&[Type::PTR, Type::I32], false);
    let exception = editor
        .at(pad)
        .push(Operation::new(Opcode::LandingPad, ty).with(true), &[]);
    editor.at(pad).push(
        Operation::new(Opcode::Resume, Type::VOID),
        &[exception.into()],
    );
    for call in calls.into_iter().rev() {
        editor.call_to_invoke(call, pad);
    }
}
