//! What any function may do with a coroutine's handle.

use lindworm_ir::edit::{Cursor, Editor};
use lindworm_ir::{
    Body, Call, CallingConvention, Definition, Flags, Function, Global, GlobalData, GlobalKind,
    Inst, IntPredicate, Intrinsic, Linkage, Module, Opcode, Operation, Type, Value, Variable,
};

use super::{HEADER_BYTES, WORD, called, is_true};
use crate::ipo::new_function::Names;

const IDLE_FRAME: &[u8] = b"lindworm.coro.noop";

/// The type of `.resume` and `.destroy`.
pub fn continuation_type(module: &Module) -> Type {
    module.types.function(Type::VOID, &[Type::PTR], false)
}

/// How those are called.
pub fn continuation_call(module: &Module) -> Call {
    Call {
        convention: CallingConvention::FAST,
        ..Call::new(continuation_type(module), 1)
    }
}

/// Loads the address of `.resume`, or with 1 that of `.destroy`.
pub fn continuation(cursor: &mut Cursor, handle: Value, which: i64) -> Value {
    let field = cursor.offset(Flags::IN_BOUNDS, handle, 8 * which);
    cursor.load(Type::PTR, field, WORD).into()
}

/// Makes a `call` or an `invoke` one of something else, with no bundles.
pub fn redirect(editor: &mut Editor, inst: Inst, call: Call, callee: Value, arguments: &[Value]) {
    let result = editor.module.types.signature(call.function_type).result;
    let mut operands = [&[callee], arguments].concat();
    operands.extend(editor.destinations(inst).map(Value::from));
    let operation = Operation::new(editor.opcode(inst), result).with(editor.add_call(call, &[]));
    editor.rewrite(inst, operation, &operands);
}

pub fn lower(module: &mut Module, function: Global, names: &mut Names) {
    let body = module.take_body(function).expect("bodies are loaded");
    let is_idle = |&callee: &Value| module.intrinsic(callee) == Some(Intrinsic::CoroNoop);
    let idle = body
        .operand_pool()
        .iter()
        .any(is_idle)
        .then(|| idle_frame(module, names));
    let mut editor = Editor::open(module, function, *body);
    for inst in Vec::from_iter(editor.calls()) {
        let (intrinsic, arguments) = (
            called(&editor, inst),
            editor.call_parts(inst).arguments.to_vec(),
        );
        let number = |value| module.as_unsigned(value).unwrap_or(0) as u64;
        let mut cursor = editor.at(inst);
        let value = match (intrinsic, &arguments[..]) {
            (Some(which @ (Intrinsic::CoroResume | Intrinsic::CoroDestroy)), &[handle]) => {
                let callee = continuation(
                    &mut cursor,
                    handle,
                    (which == Intrinsic::CoroDestroy).into(),
                );
                redirect(
                    &mut editor,
                    inst,
                    continuation_call(module),
                    callee,
                    &[handle],
                );
                continue;
            }
            (Some(Intrinsic::CoroSubfnAddr), &[handle, which]) => {
                continuation(&mut cursor, handle, (number(which) != 0).into())
            }
            (Some(Intrinsic::CoroDone), &[handle]) => {
                let next = continuation(&mut cursor, handle, 0);
                cursor.compare(IntPredicate::Eq, next, module.zero(Type::PTR).into())
            }
            (Some(Intrinsic::CoroPromise), &[pointer, align, is_promise]) => {
                let distance = HEADER_BYTES.next_multiple_of(number(align).max(1)) as i64;
                cursor.offset(
                    Flags::IN_BOUNDS,
                    pointer,
                    if is_true(is_promise) {
                        -distance
                    } else {
                        distance
                    },
                )
            }
            (Some(Intrinsic::CoroNoop), _) => idle.expect("it has been made").into(),
            _ => continue,
        };
        editor.replace(inst, value);
    }
    let body = editor.finish();
    module.set_body(function, Box::new(body));
}

/// The frame of the coroutine that does nothing when it is resumed or destroyed.
fn idle_frame(module: &mut Module, names: &mut Names) -> Global {
    if let Some(known) = module.globals.find(IDLE_FRAME) {
        return known;
    }
    let ty = module.types.array(Type::PTR, 2);
    let mut data = GlobalData::new(IDLE_FRAME, ty, GlobalKind::Variable(Variable::default()));
    (data.linkage, data.align) = (Linkage::Internal, Some(WORD));
    let frame = module.globals.add(data).expect("the name is free");

    let mut body = Body::default();
    body.reset(&[Type::PTR]);
    body.start_block();
    body.push(Operation::new(Opcode::Ret, Type::VOID), &[]);
    let kind = GlobalKind::Function(Function {
        convention: CallingConvention::FAST,
        definition: Definition::Loaded(Box::new(body)),
        ..Function::default()
    });
    let mut data = GlobalData::new(
        &names.fresh(module, frame, b"resume"),
        continuation_type(module),
        kind,
    );
    data.linkage = Linkage::Internal;
    let nothing = module.globals.add(data).expect("the name is fresh");
    let initializer = Some(module.aggregate(ty, &[nothing.into(); 2]));
    module.globals[frame].kind = GlobalKind::Variable(Variable {
        initializer,
        constant: true,
        ..Variable::default()
    });
    frame
}
