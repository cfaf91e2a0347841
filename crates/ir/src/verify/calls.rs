//! Calls: their callees, arguments and attributes.

use super::attributes::ValidSets;
use super::attributes::{check_list, check_value};
use super::body::Site;
use super::bundles::{bundle, check_bundles};
use super::tail_calls::check_must_tail;
use super::{Fault, Place, Statepoints, inline_asm, intrinsics};
use crate::attributes::AttributeKind::*;
use crate::attributes::{AttributeKinds, AttributePlaces};
use crate::{
    AttributeList, Body, Call, CallingConvention, ConstantKind, Global, Inst, Intrinsic, Module,
    Opcode, Result, Tail, Type, Value,
};

/// Conventions of entry points, such as GPU kernels and shaders.
const UNCALLABLE: [u16; 11] = [76, 87, 88, 89, 90, 91, 93, 95, 96, 104, 105];

const SHAPES: usize = 1024;
/// The attributes that say where an argument must come from.
const SPECIAL: AttributeKinds = AttributeKinds::of(&[SwiftError, InAlloca, Preallocated]);

/// What is remembered from one call to the next.
#[derive(Default)]
pub(super) struct CallChecker {
    /// Attribute lists and function types that were valid together for an ordinary callee.
    valid_shapes: Vec<(AttributeList, Type)>,
    /// The declarations of intrinsics whose signatures are right.
    valid_intrinsics: Vec<bool>,
    /// The same as `valid_shapes`, for intrinsics.
    valid_intrinsic_shapes: Vec<(AttributeList, Type)>,
    /// Those of the `valid_shapes` that ask nothing more of a call than arguments of the right types.
    usual_shapes: Vec<(AttributeList, Type)>,
    valid_sets: ValidSets,
    has_escape: bool,
    statepoints: Statepoints,
}

impl CallChecker {
    pub(super) fn start_body(&mut self) {
        self.has_escape = false;
        self.statepoints = Statepoints::default();
    }

    #[inline]
    pub(super) fn is_usual(&self, call: &Call) -> bool {
        let is_callable =
            call.convention == CallingConvention::C || !UNCALLABLE.contains(&call.convention.0);
        self.usual_shapes.get(hash(call) % SHAPES) == Some(&(call.attributes, call.function_type))
            && is_callable
            && call.tail != Some(Tail::Must)
    }

    pub(super) fn check(&mut self, site: Site<'_>) -> Result<()> {
        let Site {
            module, body, inst, ..
        } = site;
        let (call, parts) = (body.call(inst), body.call_parts(inst));
        let callee = parts
            .callee
            .as_global()
            .map(|global| &module.globals[global]);
        let is_intrinsic = callee.is_some_and(|it| it.is_reserved() && it.as_function().is_some());
        let asm = match parts
            .callee
            .as_constant()
            .filter(|_| callee.is_none())
            .map(|it| module.constant(it))
        {
            Some(ConstantKind::InlineAsm(asm)) => Some(asm),
            _ => None,
        };

        let (shapes, length) = match is_intrinsic {
            true => (&mut self.valid_intrinsic_shapes, SHAPES / 8),
            false => (&mut self.valid_shapes, SHAPES),
        };
        if shapes.is_empty() {
            shapes.resize(length, (AttributeList::EMPTY, Type::VOID));
        }
        let slot = hash(call) & (shapes.len() - 1);
        if shapes[slot] != (call.attributes, call.function_type) {
            check_shape(site, is_intrinsic, asm.is_some(), &mut self.valid_sets)?;
            let is_about_callee = module
                .attributes
                .function_has(call.attributes, Speculatable)
                || module
                    .attributes
                    .parameter_kinds(call.attributes)
                    .contains(ImmArg);
            if asm.is_none() && !is_about_callee {
                shapes[slot] = (call.attributes, call.function_type);
                if !is_intrinsic && asks_only_for_types(module, call) {
                    self.usual_shapes
                        .resize(SHAPES, (AttributeList::EMPTY, Type::VOID));
                    self.usual_shapes[slot] = (call.attributes, call.function_type);
                }
            }
        }
        check_arguments(site)?;
        if call.convention != CallingConvention::C {
            ensure!(
                !UNCALLABLE.contains(&call.convention.0),
                "this convention cannot be called"
            );
        }
        if let Some(asm) = asm {
            inline_asm::check_asm_call(site, asm)?;
        } else if body.opcode(inst) == Opcode::CallBr {
            let is_foreign = is_intrinsic && module.intrinsic(parts.callee).is_none();
            ensure!(is_foreign, "`callbr` needs inline assembly");
        }
        if !parts.bundles.is_empty() {
            check_bundles(site)?;
        }
        if call.tail == Some(Tail::Must) {
            check_must_tail(site, is_intrinsic)?;
        }
        match parts.callee.as_global() {
            Some(callee) if is_intrinsic => self.check_intrinsic(site, callee),
            _ => Ok(()),
        }
    }

    fn check_intrinsic(&mut self, site: Site<'_>, callee: Global) -> Result<()> {
        let Site {
            module, body, inst, ..
        } = site;
        let data = &module.globals[callee];
        let name = || String::from_utf8_lossy(data.name());
        let is_as_declared = data.value_type == body.call(inst).function_type;
        ensure!(
            is_as_declared,
            "`{}` is called with another type than it is declared with",
            name()
        );
        intrinsics::check_immediates(site, module.function(callee).attributes)?;
        let Some(intrinsic) = module.function(callee).intrinsic else {
            return Ok(());
        };
        if self.valid_intrinsics.get(callee.index()) != Some(&true) {
            let overloads = intrinsic.overloads(&module.types, data.value_type);
            ensure!(overloads.is_some(), "`{}` has the wrong signature", name());
            let length = self.valid_intrinsics.len().max(callee.index() + 1);
            self.valid_intrinsics.resize(length, false);
            self.valid_intrinsics[callee.index()] = true;
        }
        if intrinsic == Intrinsic::LocalEscape {
            ensure!(
                !std::mem::replace(&mut self.has_escape, true),
                "`llvm.localescape` is called twice"
            );
        }
        intrinsics::check_call(site, intrinsic, &self.statepoints)
    }
}

#[inline]
fn hash(call: &Call) -> usize {
    call.attributes.index() * 31 + call.function_type.bits() as usize
}

fn asks_only_for_types(module: &Module, call: &Call) -> bool {
    let (attributes, signature) = (
        &module.attributes,
        module.types.signature(call.function_type),
    );
    attributes.parameters(call.attributes).len() <= signature.parameters.len()
        && !attributes
            .parameter_kinds(call.attributes)
            .intersects(SPECIAL)
}

/// Checks what depends only on the call's attributes and type, and on the kind of callee.
fn check_shape(
    site: Site<'_>,
    is_intrinsic: bool,
    is_inline_asm: bool,
    valid: &mut ValidSets,
) -> Result<()> {
    let Site {
        module, body, inst, ..
    } = site;
    let call = body.call(inst);
    let signature = module.types.signature(call.function_type);
    check_list(
        module,
        call.attributes,
        signature,
        is_intrinsic,
        is_inline_asm,
        valid,
    )?;
    let callee = body.operand(inst, 0).as_global();
    let callee = callee.and_then(|callee| module.globals[callee].as_function());
    let declared = callee.map_or(AttributeList::EMPTY, |callee| callee.attributes);
    let attributes = &module.attributes;
    ensure!(
        !attributes.function_has(call.attributes, Speculatable)
            || attributes.function_has(declared, Speculatable),
        "a call can be `speculatable` only if its callee is"
    );
    ensure!(
        is_intrinsic || !attributes.function_has(call.attributes, Preallocated),
        "`preallocated` cannot stand here"
    );
    for (index, &set) in attributes.parameters(call.attributes).iter().enumerate() {
        let is_declared = attributes.has(attributes.parameter(declared, index), ImmArg);
        ensure!(
            is_declared || !attributes.has(set, ImmArg),
            "`immarg` must be on the declaration too"
        );
    }
    for &ty in signature
        .parameters
        .iter()
        .chain([&signature.result])
        .filter(|_| !is_intrinsic)
    {
        let is_special = matches!(ty, Type::METADATA | Type::TOKEN | Type::X86_AMX);
        ensure!(!is_special, "only an intrinsic can take or return {ty:?}");
        let is_aligned =
            ty.is_scalar() || !module.types.layout(ty).is_ok_and(|it| it.align > 1 << 32);
        ensure!(
            is_aligned,
            "an argument or result is aligned past the limit of 2^32"
        );
    }
    Ok(())
}

/// Checks the variadic arguments, and those whose attributes say where they must come from.
#[inline]
fn check_arguments(site: Site<'_>) -> Result<()> {
    let Site {
        module, body, inst, ..
    } = site;
    let (call, attributes) = (body.call(inst), &module.attributes);
    let arguments = &body.operands(inst)[1..=call.argument_count as usize];
    let sets = attributes.parameters(call.attributes);
    ensure!(
        sets.len() <= arguments.len(),
        "there are attributes past the last argument"
    );
    let fixed = module.types.signature(call.function_type).parameters.len();
    for (index, &argument) in arguments.iter().enumerate().skip(fixed) {
        let (set, ty) = (
            attributes.parameter(call.attributes, index),
            body.type_of(module, argument),
        );
        ensure!(ty != Type::LABEL, "a block is no value");
        check_value(module, set, ty, AttributePlaces::PARAMETER)?;
        let is_statepoint =
            || module.intrinsic(body.operand(inst, 0)) == Some(Intrinsic::GcStatepoint);
        ensure!(
            !attributes.has(set, StructRet) || is_statepoint(),
            "a variadic argument cannot be `sret`"
        );
        let is_last = index + 1 == arguments.len();
        ensure!(
            is_last || !attributes.has(set, InAlloca),
            "`inalloca` must be on the last argument"
        );
    }
    if !attributes
        .parameter_kinds(call.attributes)
        .intersects(SPECIAL)
    {
        return Ok(());
    }
    for (&set, &argument) in sets.iter().zip(arguments) {
        if attributes.has(set, SwiftError) {
            let is_slot = is_swift_error(module, site.function, body, argument);
            ensure!(
                is_slot,
                "a `swifterror` argument must be a `swifterror` slot or parameter"
            );
        }
        let slot = argument
            .as_inst()
            .filter(|&it| body.opcode(it) == Opcode::Alloca);
        if let Some(slot) = slot.filter(|_| attributes.has(set, InAlloca)) {
            ensure!(
                body.allocation(slot).in_alloca,
                "an `inalloca` argument needs an `inalloca` slot"
            );
        }
        if attributes.has(set, Preallocated) {
            let has_bundle = bundle(site, "preallocated").is_some();
            let is_must_tail = call.tail == Some(Tail::Must);
            ensure!(
                has_bundle != is_must_tail,
                "`preallocated` needs either its bundle or `musttail`"
            );
        }
    }
    Ok(())
}

fn is_swift_error(module: &Module, function: Global, body: &Body, value: Value) -> bool {
    value.as_inst().is_some_and(|inst| match body.opcode(inst) {
        Opcode::Alloca => body.allocation(inst).swift_error,
        Opcode::Argument => {
            let set = module
                .attributes
                .parameter(module.function(function).attributes, inst.index());
            module.attributes.has(set, SwiftError)
        }
        _ => false,
    })
}

/// Checks the uses of `swifterror` values, and that a `naked` function leaves its arguments alone.
pub(super) fn check_restricted_values(
    module: &Module,
    function: Global,
    body: &Body,
) -> Result<(), Fault> {
    let attributes = &module.attributes;
    let is_naked = attributes.function_has(module.function(function).attributes, Naked);
    let check = |inst: Inst| {
        for (position, &operand) in body.operands(inst).iter().enumerate() {
            let is_argument = operand
                .as_inst()
                .is_some_and(|it| it.index() < body.argument_count());
            ensure!(
                !is_naked || !is_argument,
                "a `naked` function cannot use its arguments"
            );
            let is_allowed = match body.opcode(inst) {
                Opcode::Load => true,
                Opcode::Store => position == 1,
                Opcode::Call | Opcode::Invoke if position > 0 => attributes.has(
                    attributes.parameter(body.call(inst).attributes, position - 1),
                    SwiftError,
                ),
                _ => false,
            };
            ensure!(
                is_allowed || !is_swift_error(module, function, body, operand),
                "a `swifterror` value can only be loaded from, stored to or passed as `swifterror`"
            );
        }
        Ok(())
    };
    body.insts()
        .try_for_each(|inst| Place::Inst(inst).blame(check(inst)))
}
