//! The constraints of inline assembly, against its type and its calls.

use super::body::Site;
use crate::attributes::AttributeKind;
use crate::{InlineAsm, Module, Opcode, Result, Type};

/// What a constraint stands for, in the order in which they must come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Result,
    /// An output through a pointer argument.
    IndirectOutput,
    Input,
    IndirectInput,
    Label,
    Clobber,
}

fn roles(asm: &InlineAsm) -> impl Iterator<Item = (Role, &[u8])> + Clone {
    let all = asm.constraints.split(|&byte| byte == b',');
    all.filter(|_| !asm.constraints.is_empty())
        .map(|text| match text {
            [b'=', b'*', rest @ ..] => (Role::IndirectOutput, rest),
            [b'=', rest @ ..] => (Role::Result, rest),
            [b'*', rest @ ..] => (Role::IndirectInput, rest),
            [b'!', rest @ ..] => (Role::Label, rest),
            [b'~', rest @ ..] => (Role::Clobber, rest),
            _ => (Role::Input, text),
        })
}

fn is_well_formed(role: Role, text: &[u8], outputs: usize) -> bool {
    let is_output = matches!(role, Role::Result | Role::IndirectOutput);
    let codes = match text {
        [b'&', rest @ ..] if is_output => rest,
        [b'%', rest @ ..] if role != Role::Clobber => rest,
        _ => text,
    };
    match codes {
        [] | [b'&' | b'%' | b'#' | b'*', ..] => false,
        [b'{', rest @ ..] => rest.contains(&b'}'),
        _ if role == Role::Clobber => false,
        _ if codes.iter().all(u8::is_ascii_digit) => {
            let tied = String::from_utf8_lossy(codes).parse::<usize>();
            !is_output && tied.is_ok_and(|tied| tied < outputs)
        }
        _ => true,
    }
}

/// Checks that the constraints are well formed, in order, and agree with the function type.
pub fn check_inline_asm(module: &Module, asm: &InlineAsm) -> Result<()> {
    let signature = module
        .types
        .as_function(asm.function_type)
        .filter(|it| !it.variadic);
    let Some(signature) = signature else {
        return Err(crate::Error::new(
            "inline assembly needs a function type that is not variadic",
        ));
    };
    let (mut results, mut outputs, mut arguments) = (0, 0, 0);
    let (mut past_outputs, mut past_inputs) = (false, false);
    for (role, text) in roles(asm) {
        ensure!(
            is_well_formed(role, text, outputs),
            "malformed inline assembly constraint"
        );
        let is_output = matches!(role, Role::Result | Role::IndirectOutput);
        let is_in_order = if is_output {
            !past_outputs
        } else {
            role == Role::Clobber || !past_inputs
        };
        ensure!(
            is_in_order,
            "constraints must be outputs, then inputs and labels, then clobbers"
        );
        past_outputs |= !is_output;
        past_inputs |= role == Role::Clobber;
        outputs += usize::from(is_output);
        results += usize::from(role == Role::Result);
        arguments += usize::from(!matches!(role, Role::Result | Role::Label | Role::Clobber));
    }
    let returned = match module.types.as_struct(signature.result) {
        Some(shape) => Some(shape.fields.len()).filter(|&count| count > 1),
        None => Some(usize::from(signature.result != Type::VOID)),
    };
    ensure!(
        returned == Some(results),
        "the output constraints do not match the result"
    );
    ensure!(
        arguments == signature.parameters.len(),
        "the constraints do not match the arguments"
    );
    Ok(())
}

pub(super) fn check_asm_call(site: Site<'_>, asm: &InlineAsm) -> Result<()> {
    let Site {
        module, body, inst, ..
    } = site;
    let (call, parts) = (body.call(inst), body.call_parts(inst));
    ensure!(
        asm.function_type == call.function_type,
        "the inline assembly has another type"
    );
    check_inline_asm(module, asm)?;
    let roles = roles(asm).map(|(role, _)| role);
    let passed = roles
        .clone()
        .filter(|role| !matches!(role, Role::Result | Role::Label | Role::Clobber));
    for (index, (role, &argument)) in passed.zip(parts.arguments).enumerate() {
        let set = module.attributes.parameter(call.attributes, index);
        let is_typed = module.attributes.has(set, AttributeKind::ElementType);
        ensure!(
            is_typed == (role != Role::Input),
            "exactly the indirect operands need `elementtype`"
        );
        let is_pointer = body.type_of(module, argument).is_pointer();
        ensure!(
            role == Role::Input || is_pointer,
            "an indirect operand must be a pointer"
        );
    }
    let is_branch = body.opcode(inst) == Opcode::CallBr;
    let targets = if is_branch {
        parts.destinations.len() - 1
    } else {
        0
    };
    let labels = roles.filter(|&role| role == Role::Label).count();
    ensure!(
        labels == targets,
        "the label constraints do not match the indirect destinations"
    );
    ensure!(!is_branch || !asm.can_unwind, "a `callbr` cannot unwind");
    Ok(())
}
