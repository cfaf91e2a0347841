//! Constrained floating point, in the default environment: rounding to nearest, and no traps.

use lindworm_ir::{Body, FloatPredicate, Inst, Intrinsic, Module, Opcode, Operation, Value};

use crate::{Datum, Outcome, intrinsics, operations, unsupported};

/// The name of the plain operation, if an intrinsic is a constrained one.
pub fn plain_name(intrinsic: Intrinsic) -> Option<&'static str> {
    intrinsic
        .name()
        .split_once("experimental.constrained.")
        .map(|it| it.1)
}

/// The result of a call of a constrained intrinsic.
pub fn compute(
    module: &Module,
    body: &Body,
    call: Inst,
    intrinsic: Intrinsic,
    arguments: &[Datum],
) -> Outcome<Datum> {
    let (name, given) = (
        plain_name(intrinsic).expect("it is constrained"),
        body.call_parts(call).arguments,
    );
    let word = |value: &Value| module.metadata.string(value.as_metadata()?);
    let words: Vec<&[u8]> = given.iter().filter_map(word).collect();
    let is_directed = |word: &&[u8]| {
        word.starts_with(b"round.") && !matches!(*word, b"round.dynamic" | b"round.tonearest")
    };
    if words.iter().any(is_directed) {
        return unsupported(format!("`{}` with directed rounding", intrinsic.name()));
    }
    let (from, ty) = (body.type_of(module, given[0]), body.ty(call));
    let operands = &arguments[..given.len() - words.len()];
    if name.starts_with("fcmp") {
        let predicate = FloatPredicate::from_keyword(words[0]).expect("it is verified");
        return operations::compute(
            module,
            Operation::new(Opcode::FCmp, ty).with(predicate),
            from,
            operands,
        );
    }
    // `trunc` is the name of an instruction too.
    match (
        Intrinsic::from_name(format!("llvm.{name}").as_bytes()),
        Opcode::from_keyword(name.as_bytes()),
    ) {
        (Some(plain), _) => intrinsics::compute(module, plain, from, ty, operands),
        (None, Some(opcode)) => {
            operations::compute(module, Operation::new(opcode, ty), from, operands)
        }
        (None, None) => unsupported(intrinsic.name()),
    }
}
