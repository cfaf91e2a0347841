//! Has an exception or panic take each frame that it leaves off the list of `"gc-last-frame"`.
//!
//! Otherwise a host that catches it would be left with records in dead frames. Each function that
//! keeps such a record gets a personality routine, which the unwinder calls for its frame. So a call
//! that returns costs nothing more.

use lindworm_ir::attributes::{Attribute, AttributeKind};
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Align, AttributeSet, Block, Body, Call, Constant, Definition, Function, Global, GlobalData,
    GlobalKind, IntPredicate, Linkage, Module, Opcode, Operation, Type, Value, gc,
};
use rustc_hash::FxHashMap;

/// `_UA_CLEANUP_PHASE`: the frame is being left, and not just searched.
const CLEANUP_PHASE: i64 = 2;
/// `_URC_CONTINUE_UNWIND`
const CONTINUE: i64 = 8;
/// The version, the actions, the exception's class, the exception, and the unwinder's context.
const PARAMETERS: [Type; 5] = [Type::I32, Type::I32, Type::I64, Type::PTR, Type::PTR];

/// On Windows: the exception's record, the frame, its registers, and the dispatcher's context.
const WINDOWS_PARAMETERS: [Type; 4] = [Type::PTR; 4];
/// `EXCEPTION_COLLIDED_UNWIND`: the routine is called for a frame that it has seen. The record's flag
/// for leaving a frame has the value of [`CLEANUP_PHASE`].
const COLLIDED: i64 = 0x40;
/// `ExceptionContinueSearch`
const WINDOWS_CONTINUE: i64 = 1;

/// The functions that record their frames and may be unwound, each with its variable.
pub fn unwound_recorders(module: &Module) -> Vec<(Global, Global)> {
    let variable = |function| {
        let (table, list) = (&module.attributes, module.function(function).attributes);
        let name = table.string(table.function(list), gc::LAST_FRAME)?;
        let variable = module.globals.find(name)?;
        module.globals[variable].as_variable()?;
        (!table.function_has(list, AttributeKind::NoUnwind)).then_some((function, variable))
    };
    let managed = (module.defined_functions()).filter(|&it| gc::is_managed_function(module, it));
    managed.filter_map(variable).collect()
}

/// Gives those functions their routines. One that has a personality already still gets to use it.
pub fn unlink_on_unwinding(module: &mut Module, recorders: &[(Global, Global)], is_windows: bool) {
    let mut routines = FxHashMap::default();
    for &(function, variable) in recorders {
        let own = module.function(function).personality;
        let routine = *routines
            .entry((variable, own))
            .or_insert_with(|| add_routine(module, function, variable, own, is_windows));
        module.function_mut(function).personality = Some(routine.into());
    }
}

fn add_routine(
    module: &mut Module,
    user: Global,
    variable: Global,
    own: Option<Constant>,
    is_windows: bool,
) -> Global {
    let (parameters, goes_on) = match is_windows {
        true => (&WINDOWS_PARAMETERS[..], WINDOWS_CONTINUE),
        false => (&PARAMETERS[..], CONTINUE),
    };
    let table = &module.attributes;
    let stated = table.function(module.function(user).attributes);
    let key = "branch-target-enforcement";
    let protection = table
        .string(stated, key)
        .map(|it| Attribute::string(key, it));
    let kind = GlobalKind::Function(Function {
        attributes: table.list(table.set(protection), AttributeSet::EMPTY, &[]),
        definition: Definition::Declared,
        ..Function::default()
    });
    let mut name = b"lindworm.unlink_frame".to_vec();
    while module.globals.find(&name).is_some() {
        name.extend(format!(".{}", user.index()).bytes());
    }
    let ty = module.types.function(Type::I32, parameters, false);
    let mut data = GlobalData::new(&name, ty, kind);
    data.linkage = Linkage::Internal;
    let routine = module.globals.add(data).expect("the name is free");

    let mut body = Body::default();
    body.reset(parameters);
    body.start_block();
    body.push(Operation::new(Opcode::Unreachable, Type::VOID), &[]);
    let mut editor = Editor::open(module, routine, body);
    editor.remove_terminator(Block::ENTRY);
    let arguments = Vec::from_iter(editor.arguments().map(Value::from));
    let done = unlink(&mut editor, variable.into(), &arguments, is_windows);
    let answer = match own {
        Some(own) => (editor.at(done))
            .call(Call::new(ty, arguments.len()), own.into(), &arguments)
            .into(),
        None => module.int(Type::I32, goes_on).into(),
    };
    editor
        .at(done)
        .push(Operation::new(Opcode::Ret, Type::VOID), &[answer]);
    let body = editor.finish();
    module.set_body(routine, Box::new(body));
    routine
}

/// Drops the latest record if it is for the call that is being left, and gives the block to go on in.
/// The records of inner frames are gone by then.
fn unlink(editor: &mut Editor, variable: Value, arguments: &[Value], is_windows: bool) -> Block {
    let (module, word) = (editor.module, Align::new(8).expect("a power of two"));
    let ty = module.types.function(Type::PTR, &[Type::PTR], false);
    let name = b"_Unwind_GetIP";
    let declare = || GlobalData::new(name, ty, GlobalKind::Function(Function::default()));

    let compare = editor.add_block_after(Block::ENTRY);
    let drop = editor.add_block_after(compare);
    let done = editor.add_block_after(drop);

    let mut at = editor.at(Block::ENTRY);
    let record = at.load(Type::PTR, variable, word).into();
    let phase = if is_windows {
        let field = at.offset(lindworm_ir::Flags::IN_BOUNDS, arguments[0], 4);
        let flags = at.load(Type::I32, field, Align::ONE).into();
        at.binary_with(Opcode::And, flags, CLEANUP_PHASE | COLLIDED)
    } else {
        at.binary_with(Opcode::And, arguments[1], CLEANUP_PHASE)
    };
    let is_left = at.compare(
        IntPredicate::Eq,
        phase,
        module.int(Type::I32, CLEANUP_PHASE).into(),
    );
    let exists = at.compare(IntPredicate::Ne, record, module.zero(Type::PTR).into());
    let both = at.select(is_left, exists, Constant::FALSE.into());
    at.cond_br(both, compare, done);

    let mut at = editor.at(compare);
    let current = if is_windows {
        at.load(Type::PTR, arguments[3], word)
    } else {
        let get_address = module.globals.find_or_declare(name, declare);
        at.call(Call::new(ty, 1), get_address.into(), &arguments[4..])
    };
    let field = at.offset(lindworm_ir::Flags::IN_BOUNDS, record, 16);
    let recorded = at.load(Type::PTR, field, word);
    let is_own = at.compare(IntPredicate::Eq, recorded.into(), current.into());
    at.cond_br(is_own, drop, done);

    let mut at = editor.at(drop);
    let previous = at.load(Type::PTR, record, word);
    at.store(previous.into(), variable, word);
    at.br(done);
    done
}
