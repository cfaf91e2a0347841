//! What calls to particular intrinsics must satisfy beyond their signatures.

use super::body::Site;
use super::bundles::{bundle, producer};
use super::typing::{is_sized, shape};
use super::{Statepoints, attachments, statepoints};
use crate::attributes::{AttributeKind, AttributeShape};
use crate::{
    AttributeList, Block, Body, ConstantKind, FloatPredicate, Inst, IntPredicate, Intrinsic,
    Opcode, Result, Type, Value,
};

/// Checks the arguments that the callee's attributes mark `immarg`.
pub(super) fn check_immediates(site: Site<'_>, declared: AttributeList) -> Result<()> {
    let Site {
        module, body, inst, ..
    } = site;
    let is_tile = |value: &Value| {
        value
            .as_constant()
            .is_some_and(|it| module.constant_type(it) == Type::X86_AMX)
    };
    ensure!(
        !body.operands(inst).iter().any(is_tile),
        "an `x86_amx` argument cannot be a constant"
    );
    let attributes = &module.attributes;
    let pairs = attributes
        .parameters(declared)
        .iter()
        .zip(body.call_parts(inst).arguments);
    for (index, (&set, argument)) in pairs.enumerate() {
        if !attributes.has(set, AttributeKind::ImmArg) {
            continue;
        }
        let kind = argument.as_constant().map(|it| module.constant(it));
        ensure!(
            matches!(
                kind,
                Some(ConstantKind::Int(_) | ConstantKind::WideInt(_) | ConstantKind::Float(_))
            ),
            "immarg operand has non-immediate parameter: argument {} must be a literal",
            index + 1
        );
        let stated = attributes.parameter(body.call(inst).attributes, index);
        let range = attributes.range(stated).or(attributes.range(set));
        if let (Some(range), Some(ConstantKind::Int(value))) = (range, kind) {
            ensure!(
                range.contains(&value.into()),
                "immarg value {value} out of range"
            );
        }
    }
    Ok(())
}

/// The `alloca` that a pointer is, looking through a few casts.
pub(super) fn stripped_alloca(body: &Body, mut value: Value) -> Option<Inst> {
    for _ in 0..8 {
        let inst = value
            .as_inst()
            .filter(|inst| inst.index() < body.inst_count())?;
        match body.opcode(inst) {
            Opcode::Alloca => return Some(inst),
            Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr => {
                value = *body.operands(inst).first()?;
            }
            _ => return None,
        }
    }
    None
}

fn may_be_invoked(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        DoNothing
            | SehTryBegin
            | SehTryEnd
            | SehScopeBegin
            | SehScopeEnd
            | CoroResume
            | CoroDestroy
            | CoroAwaitSuspendVoid
            | CoroAwaitSuspendBool
            | CoroAwaitSuspendHandle
            | Patchpoint
            | PatchpointVoid
            | GcStatepoint
            | FakeUse
    )
}

fn is_rounding_mode(text: Option<&[u8]>) -> bool {
    let mode = text.and_then(|text| text.strip_prefix(b"round."));
    matches!(
        mode,
        Some(
            b"dynamic" | b"tonearest" | b"tonearestaway" | b"downward" | b"upward" | b"towardzero"
        )
    )
}

/// Checks a call whose arguments are known to suit the intrinsic's signature.
pub(super) fn check_call(site: Site<'_>, intrinsic: Intrinsic, known: &Statepoints) -> Result<()> {
    use Intrinsic::*;
    let Site {
        module, body, inst, ..
    } = site;
    let (arguments, name, ty) = (
        body.call_parts(inst).arguments,
        intrinsic.name(),
        body.ty(inst),
    );
    ensure!(
        body.opcode(inst) == Opcode::Call || may_be_invoked(intrinsic),
        "`{name}` cannot be invoked"
    );
    let number = |index: usize| module.as_unsigned(arguments[index]).unwrap_or(u128::MAX);
    let type_of = |index: usize| body.type_of(module, arguments[index]);
    let lane_bits = |ty| module.types.scalar(ty).int_bits().unwrap_or(0);
    let attributes_of = |index| {
        module
            .attributes
            .parameter(body.call(inst).attributes, index)
    };
    let callee = |index: usize| arguments[index].as_global().map(|it| &module.globals[it]);
    let holds = match intrinsic {
        MemCpy | MemMove | MemSet => true,
        LifetimeStart | LifetimeEnd => {
            let is_slot = arguments[0]
                .as_inst()
                .is_some_and(|it| body.opcode(it) == Opcode::Alloca);
            let is_poison = || arguments[0] == module.poison(type_of(0)).into();
            ensure!(
                is_slot || is_poison(),
                "`{name}` needs an `alloca` or poison"
            );
            true
        }
        Assume => return check_assumption(site),
        BSwap => lane_bits(ty).is_multiple_of(16),
        SCmp | UCmp => {
            lane_bits(ty) >= 2 && shape(&module.types, ty) == shape(&module.types, type_of(0))
        }
        FpToSiSat | FpToUiSat | LRint | LlRint | LRound | LlRound => {
            shape(&module.types, ty) == shape(&module.types, type_of(0))
        }
        SMulFix | SMulFixSat | SDivFix | SDivFixSat => number(2) < lane_bits(ty).into(),
        UMulFix | UMulFixSat | UDivFix | UDivFixSat => number(2) <= lane_bits(ty).into(),
        IsFpClass | VpIsFpClass => number(1) <= 0x3ff,
        Prefetch => number(1) < 2 && number(2) < 4 && number(3) < 2,
        PtrMask => {
            let space = module.types.scalar(ty).address_space();
            let bits = space.map(|space| module.types.data_layout().index_bits(space));
            bits.is_some_and(|bits| type_of(1) == module.types.with_scalar(ty, Type::int(bits)))
        }
        VaStart => {
            let own = module
                .types
                .signature(module.globals[site.function].value_type);
            ensure!(own.variadic, "`{name}` needs a variadic function");
            true
        }
        ThreadLocalAddress => {
            let is_thread_local = callee(0).is_some_and(|it| it.thread_local.is_some());
            ensure!(is_thread_local, "`{name}` needs a thread-local global");
            true
        }
        StackProtector => stripped_alloca(body, arguments[1]).is_some(),
        InitTrampoline => arguments[1].as_constant().is_some(),
        GetDynamicAreaOffset => {
            let layout = module.types.data_layout();
            ty.int_bits() == Some(layout.pointer_bits(layout.alloca_address_space()))
        }
        LocalEscape => {
            let is_static = |&argument: &Value| match stripped_alloca(body, argument) {
                Some(slot) => {
                    body.block_of(slot) == Block::ENTRY
                        && body
                            .operands(slot)
                            .iter()
                            .all(|it| it.as_constant().is_some())
                }
                None => argument == crate::Constant::NULL.into(),
            };
            site.block == Block::ENTRY && arguments.iter().all(is_static)
        }
        LocalRecover => {
            callee(0).is_some_and(|it| it.as_function().is_some() && !it.is_declaration())
        }
        MemCpyElementUnorderedAtomic
        | MemMoveElementUnorderedAtomic
        | MemSetElementUnorderedAtomic => {
            let pointers = if intrinsic == MemSetElementUnorderedAtomic {
                1
            } else {
                2
            };
            let is_aligned = |index| {
                module
                    .attributes
                    .alignment(attributes_of(index))
                    .map(u128::from)
                    >= Some(number(3))
            };
            number(3).is_power_of_two() && (0..pointers).all(is_aligned)
        }
        MemSetPattern => is_sized(&module.types, type_of(1)),
        PreserveArrayAccessIndex | PreserveStructAccessIndex => module
            .attributes
            .has(attributes_of(0), AttributeKind::ElementType),
        NoAliasScopeDecl => arguments[0].as_metadata().is_some_and(|list| {
            module.metadata.operands(list).len() == 1
                && attachments::check_scopes(module, list).is_ok()
        }),
        FpTruncRound => {
            let mode = arguments[1]
                .as_metadata()
                .and_then(|it| module.metadata.string(it));
            is_rounding_mode(mode) && mode != Some(b"round.dynamic")
        }
        EhExceptionCode | EhExceptionPointer => arguments[0]
            .as_inst()
            .is_some_and(|pad| body.opcode(pad) == Opcode::CatchPad),
        CallPreallocatedSetup => module.as_unsigned(arguments[0]).is_some(),
        CallPreallocatedArg | CallPreallocatedTeardown => {
            producer(site, arguments[0]) == Some(CallPreallocatedSetup)
        }
        ConvergenceEntry => site.block == Block::ENTRY && bundle(site, "convergencectrl").is_none(),
        ConvergenceAnchor => bundle(site, "convergencectrl").is_none(),
        ConvergenceLoop => bundle(site, "convergencectrl").is_some(),
        GcRoot | GcRead | GcWrite | GcStatepoint | GcResult | GcRelocate | Guard | Deoptimize => {
            return statepoints::check_call(site, intrinsic, arguments, known);
        }
        _ if (ConstrainedAcos..=ConstrainedUiToFp).contains(&intrinsic) => {
            constrained_holds(site, intrinsic, arguments)
        }
        _ => vector_rule_holds(site, intrinsic, arguments),
    };
    ensure!(holds, "invalid arguments for `{name}`");
    Ok(())
}

fn check_assumption(site: Site<'_>) -> Result<()> {
    let Site {
        module, body, inst, ..
    } = site;
    let parts = body.call_parts(inst);
    for (tag, operands) in parts.each_bundle() {
        let is_true = parts.arguments[0] == crate::Constant::TRUE.into();
        ensure!(is_true, "an `llvm.assume` with bundles must assume `true`");
        let tag = String::from_utf8_lossy(module.text(tag));
        let types: Vec<Type> = operands
            .iter()
            .map(|&it| body.type_of(module, it))
            .collect();
        let suits = match (&*tag, &types[..]) {
            ("ignore", _) => true,
            ("separate_storage", [one, other]) => one.is_pointer() && other.is_pointer(),
            ("align", [pointer, rest @ ..]) => {
                pointer.is_pointer()
                    && matches!(rest.len(), 1 | 2)
                    && rest.iter().all(|it| it.is_int())
            }
            ("dereferenceable", [pointer, size]) => pointer.is_pointer() && size.is_int(),
            _ => {
                AttributeKind::from_name(&tag).is_some_and(|kind| match (kind.shape(), operands) {
                    (AttributeShape::Int, &[_, number]) => module.as_unsigned(number).is_some(),
                    (AttributeShape::Int, _) => false,
                    _ => {
                        operands.len()
                            == usize::from(
                                kind.places() != crate::attributes::AttributePlaces::FUNCTION,
                            )
                    }
                })
            }
        };
        ensure!(suits, "invalid \"{tag}\" bundle on `llvm.assume`");
    }
    Ok(())
}

fn constrained_holds(site: Site<'_>, intrinsic: Intrinsic, arguments: &[Value]) -> bool {
    use Intrinsic::*;
    let Site {
        module, body, inst, ..
    } = site;
    let text = |value: &Value| module.metadata.string(value.as_metadata()?);
    let modes = arguments
        .iter()
        .filter(|&&it| body.type_of(module, it) == Type::METADATA);
    let mut modes = modes.rev().map(text);
    let excepts = matches!(
        modes.next(),
        Some(Some(
            b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict"
        ))
    );
    let (from, to) = (body.type_of(module, arguments[0]), body.ty(inst));
    let cast = |opcode| super::check_cast(&module.types, opcode, from, to).is_ok();
    let converts = match intrinsic {
        ConstrainedFCmp | ConstrainedFCmpSignaling => {
            let predicate = modes
                .next()
                .flatten()
                .and_then(FloatPredicate::from_keyword);
            !matches!(
                predicate,
                None | Some(FloatPredicate::False | FloatPredicate::True)
            )
        }
        ConstrainedFpToSi | ConstrainedFpToUi => cast(Opcode::FpToSi),
        ConstrainedSiToFp | ConstrainedUiToFp => cast(Opcode::SiToFp),
        ConstrainedFpTrunc => cast(Opcode::FpTrunc),
        ConstrainedFpExt => cast(Opcode::FpExt),
        ConstrainedLRint | ConstrainedLlRint | ConstrainedLRound | ConstrainedLlRound => {
            !from.is_vector() && !to.is_vector()
        }
        _ => true,
    };
    excepts && converts && modes.all(is_rounding_mode)
}

fn vector_rule_holds(site: Site<'_>, intrinsic: Intrinsic, arguments: &[Value]) -> bool {
    use Intrinsic::*;
    let Site {
        module, body, inst, ..
    } = site;
    let (types, ty) = (&module.types, body.ty(inst));
    let number = |index: usize| module.as_unsigned(arguments[index]).unwrap_or(0);
    let type_of = |index: usize| body.type_of(module, arguments[index]);
    let lanes = |ty| {
        types
            .as_vector(ty)
            .map_or(0, |vector| u128::from(vector.lanes))
    };
    let is_scalable = |ty| types.as_vector(ty).is_some_and(|vector| vector.scalable);
    let cast = |opcode| super::check_cast(types, opcode, type_of(0), ty).is_ok();
    let predicate = || {
        arguments[2]
            .as_metadata()
            .and_then(|it| module.metadata.string(it))
    };
    let holds_part = |whole: Type, part: Type, index: u128| {
        let fits = is_scalable(whole) != is_scalable(part) || index + lanes(part) <= lanes(whole);
        types.scalar(whole) == types.scalar(part) && index.is_multiple_of(lanes(part)) && fits
    };
    match intrinsic {
        VectorReduceFAdd | VectorReduceFMul => type_of(0).is_float(),
        VectorReduceFMax | VectorReduceFMin | VectorReduceFMaximum | VectorReduceFMinimum => {
            ty.is_float()
        }
        _ if (VectorReduceAdd..=VectorReduceXor).contains(&intrinsic) => ty.is_int(),
        VectorExtract => holds_part(type_of(0), ty, number(1)),
        VectorInsert => holds_part(ty, type_of(1), number(2)),
        VectorSpliceLeft | VectorSpliceRight => {
            let own = module
                .attributes
                .function(module.function(site.function).attributes);
            let scale = module
                .attributes
                .int(own, AttributeKind::VScaleRange)
                .filter(|_| is_scalable(ty));
            let least = lanes(ty) * u128::from(scale.map_or(1, |packed| packed >> 32));
            number(2) < least + u128::from(intrinsic == VectorSpliceRight)
        }
        VectorPartialReduceAdd | VectorPartialReduceFAdd => {
            lanes(type_of(1)).is_multiple_of(lanes(ty))
        }
        StepVector => types.scalar(ty).int_bits() >= Some(8),
        GetActiveLaneMask => types.scalar(ty) == Type::I1,
        GetVectorLength => module.as_signed(arguments[1]) > Some(0),
        MatrixTranspose => lanes(ty) == number(1) * number(2),
        MatrixColumnMajorLoad => lanes(ty) == number(3) * number(4),
        MatrixColumnMajorStore => lanes(type_of(0)) == number(4) * number(5),
        MatrixMultiply => {
            let (rows, inner, columns) = (number(2), number(3), number(4));
            [lanes(type_of(0)), lanes(type_of(1)), lanes(ty)]
                == [rows * inner, inner * columns, rows * columns]
        }
        VpTrunc => cast(Opcode::Trunc),
        VpZExt | VpSExt => cast(Opcode::ZExt),
        VpFpTrunc => cast(Opcode::FpTrunc),
        VpFpExt => cast(Opcode::FpExt),
        VpFpToSi | VpFpToUi | VpLRint | VpLlRint => cast(Opcode::FpToSi),
        VpSiToFp | VpUiToFp => cast(Opcode::SiToFp),
        VpPtrToInt => cast(Opcode::PtrToInt),
        VpIntToPtr => cast(Opcode::IntToPtr),
        VpFCmp => predicate().and_then(FloatPredicate::from_keyword).is_some(),
        VpICmp => predicate().and_then(IntPredicate::from_keyword).is_some(),
        _ => true,
    }
}
