//! Calling a function whose type is known only at run time.

use std::fmt::Write;

use lindworm_ir::{sign_extend, truncate};

use super::errors::describe;
use super::execution::ExecutionEngine;
use crate::engine::units::Stage;
use crate::ffi::{Object, Word, system};
use crate::prelude::*;

/// An integer, a pointer, a `float` or a `double`, by its bits.
pub struct GenericValue {
    bits: u128,
    width: u32,
}

impl Object for GenericValue {}

fn value(bits: u128, width: u32) -> Box<GenericValue> {
    let bits = truncate(bits, width.min(128));
    Box::new(GenericValue { bits, width })
}

pub fn LLVMCreateGenericValueOfInt(
    ty: Type,
    bits: c_ulonglong,
    is_signed: bool,
) -> Box<GenericValue> {
    let bits = if is_signed {
        bits as i64 as u128
    } else {
        bits.into()
    };
    value(bits, super::types::LLVMGetIntTypeWidth(ty))
}

pub fn LLVMCreateGenericValueOfPointer(address: Opaque) -> Box<GenericValue> {
    value(address.0 as u128, 64)
}

pub fn LLVMCreateGenericValueOfFloat(ty: Type, number: f64) -> Box<GenericValue> {
    match ty {
        Type::FLOAT => value((number as f32).to_bits().into(), 32),
        Type::DOUBLE => value(number.to_bits().into(), 64),
        _ => stop!("expected `float` or `double`"),
    }
}

pub fn LLVMGenericValueIntWidth(value: &GenericValue) -> u32 {
    value.width
}

pub fn LLVMGenericValueToInt(value: &GenericValue, is_signed: bool) -> c_ulonglong {
    match is_signed {
        true => sign_extend(value.bits, value.width.min(128)) as u64,
        false => value.bits as u64,
    }
}

pub fn LLVMGenericValueToPointer(value: &GenericValue) -> Opaque {
    Opaque(value.bits as usize)
}

pub fn LLVMGenericValueToFloat(ty: Type, value: &GenericValue) -> f64 {
    match ty {
        Type::FLOAT => f32::from_bits(value.bits as u32).into(),
        Type::DOUBLE => f64::from_bits(value.bits as u64),
        _ => stop!("expected `float` or `double`"),
    }
}

pub fn LLVMDisposeGenericValue(_value: Option<Box<GenericValue>>) {}

/// The text of a function that calls another with arguments from slots, and puts the result in the
/// first. Also gives the width of that result.
fn caller(cx: &Context, function: Global, address: usize, count: usize) -> (String, u32) {
    use lindworm_ir::attributes::AttributeKind::{SignExt, ZeroExt};
    let (types, store, data) = (&cx.ir.types, &cx.ir.attributes, cx.function(function));
    let ty = cx.ir.globals[function].value_type;
    let signature = types.signature(ty);
    let width = |ty: Type| {
        let bits = types
            .bit_width(ty)
            .filter(|&it| ty.is_scalar() && it <= 128);
        bits.or_stop("only numbers and pointers can be passed") as u32
    };
    if signature.parameters.len() > count {
        stop!(
            "the function needs {} arguments",
            signature.parameters.len()
        );
    }
    let (mut text, mut arguments) = (
        String::from("define void @call(ptr %slots) {\n"),
        Vec::new(),
    );
    for (index, &parameter) in signature.parameters.iter().enumerate() {
        width(parameter);
        let (ty, set) = (
            types.display(parameter),
            store.parameter(data.attributes, index),
        );
        let extension = [SignExt, ZeroExt]
            .into_iter()
            .find(|&it| store.has(set, it));
        _ = writeln!(
            text,
            "%slot{index} = getelementptr i128, ptr %slots, i64 {index}"
        );
        _ = writeln!(text, "%argument{index} = load {ty}, ptr %slot{index}");
        arguments.push(format!(
            "{ty} {} %argument{index}",
            extension.map_or("", |it| it.name())
        ));
    }
    let (convention, ty, arguments) = (data.convention.0, types.display(ty), arguments.join(", "));
    let call = format!("call cc {convention} {ty} inttoptr (i64 {address} to ptr)({arguments})");
    match signature.result {
        Type::VOID => (format!("{text}{call}\nret void }}"), 32),
        result => {
            let ty = types.display(result);
            (
                format!("{text}%result = {call}\nstore {ty} %result, ptr %slots\nret void }}"),
                width(result),
            )
        }
    }
}

fn run(
    engine: &ExecutionEngine,
    function: Scoped<Global>,
    arguments: &[u128],
) -> Result<Box<GenericValue>> {
    let address = engine.address_of(function)?;
    let (text, width) = caller(&function.0.lock(), function.1, address, arguments.len());
    let (session, tracker) = (&engine.session, engine.session.new_id());
    let unit = session.define_over(0, tracker, Vec::new(), Stage::Busy);
    session.supply(unit, lindworm_text::read(text.as_bytes())?)?;
    let mut slots = [arguments, &[0]].concat();
    system::call_with_slots(session.address_in(unit, b"call")?, &mut slots);
    session.remove_tracked(tracker);
    Ok(value(
        if text.contains("%result") {
            slots[0]
        } else {
            0
        },
        width,
    ))
}

pub fn LLVMRunFunction(
    engine: &ExecutionEngine,
    function: Scoped<Global>,
    count: u32,
    arguments: In<&GenericValue>,
) -> Box<GenericValue> {
    let arguments = Vec::from_iter(arguments.take(count as usize).iter().map(|it| it.bits));
    run(engine, function, &arguments)
        .map_err(|it| describe(&it))
        .or_stop("cannot run the function")
}

pub fn LLVMRunFunctionAsMain(
    engine: &ExecutionEngine,
    function: Scoped<Global>,
    count: u32,
    words: In<Word>,
    environment: In<Word>,
) -> i32 {
    let mut words = Vec::from_iter(
        words
            .take(count as usize)
            .iter()
            .map(|it| [&it.0[..], &[0]].concat()),
    );
    let mut pointers = Vec::from_iter(
        words
            .iter_mut()
            .map(|it| it.as_mut_ptr().expose_provenance())
            .chain([0]),
    );
    let vector = pointers.as_mut_ptr().expose_provenance();
    let empty = vector + count as usize * size_of::<usize>();
    let environment = Some(environment.address().0)
        .filter(|&it| it != 0)
        .unwrap_or(empty);
    let outcome = run(
        engine,
        function,
        &[count.into(), vector as u128, environment as u128],
    );
    outcome
        .map_err(|it| describe(&it))
        .or_stop("cannot run the function")
        .bits as i32
}
