//! The intrinsics of garbage collection and deoptimization.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::body::Site;
use super::bundles::bundle;
use crate::attributes::{AttributeKind, MemoryEffects};
use crate::{Body, FunctionType, Inst, Intrinsic, Module, Opcode, Result, Type, Value};

/// The type of the call that a statepoint wraps.
fn wrapped_type<'a>(site: Site<'a>, statepoint: Inst) -> Option<&'a FunctionType> {
    let attributes = &site.module.attributes;
    let set = attributes.parameter(site.body.call(statepoint).attributes, 2);
    site.module
        .types
        .as_function(attributes.ty(set, AttributeKind::ElementType)?)
}

fn check_statepoint(site: Site<'_>, arguments: &[Value]) -> Result<()> {
    let Site {
        module, body, inst, ..
    } = site;
    let effects = module
        .attributes
        .memory(module.attributes.function(body.call(inst).attributes));
    ensure!(
        effects == MemoryEffects::UNKNOWN,
        "gc.statepoint must read and write all memory"
    );
    let number = |index: usize| module.as_signed(*arguments.get(index)?);
    ensure!(
        number(1) >= Some(0),
        "gc.statepoint number of patchable bytes must be positive"
    );
    let Some(wrapped) = wrapped_type(site, inst) else {
        return Err(crate::Error::new(
            "gc.statepoint callee argument must have elementtype attribute",
        ));
    };
    let count = number(3).and_then(|count| usize::try_from(count).ok());
    let count = count.filter(|&count| match wrapped.variadic {
        true => count >= wrapped.parameters.len() && wrapped.result == Type::VOID,
        false => count == wrapped.parameters.len(),
    });
    let Some(count) = count.filter(|count| arguments.len() >= count + 7) else {
        return Err(crate::Error::new(
            "gc.statepoint has the wrong number of call arguments",
        ));
    };
    ensure!(
        matches!(number(4), Some(0..=3)),
        "gc.statepoint has an unknown flag"
    );
    let mut passed = arguments[5..].iter().zip(&wrapped.parameters);
    let types_match = passed.all(|(&argument, &ty)| body.type_of(module, argument) == ty);
    ensure!(
        types_match,
        "gc.statepoint call argument does not match the wrapped function type"
    );
    ensure!(
        number(count + 5) == Some(0),
        "gc.statepoint w/inline transition bundle is deprecated"
    );
    ensure!(
        number(count + 6) == Some(0),
        "gc.statepoint w/inline deopt operands is deprecated"
    );
    ensure!(
        arguments.len() == count + 7,
        "gc.statepoint too many arguments"
    );
    Ok(())
}

/// Finds the statepoints of one body by their tokens.
#[derive(Default)]
pub struct Statepoints {
    /// An `invoke` for each block that one unwinds to, once a landing pad has been asked about.
    invokes: OnceCell<FxHashMap<Value, Inst>>,
}

impl Statepoints {
    /// The statepoint that a token stands for, directly or as its landing pad.
    pub fn of(&self, module: &Module, body: &Body, token: Value) -> Option<Inst> {
        let mut inst = token.as_inst()?;
        if body.opcode(inst) == Opcode::LandingPad {
            let invokes = self.invokes.get_or_init(|| {
                let all = body.insts().filter(|&it| body.opcode(it) == Opcode::Invoke);
                all.filter_map(|it| Some((*body.operands(it).last()?, it)))
                    .collect()
            });
            inst = *invokes.get(&body.block_of(inst).into())?;
        }
        // It may come later in the body, and so be unchecked.
        let exists = |value: &Value| {
            value
                .as_inst()
                .is_none_or(|it| it.index() < body.inst_count())
        };
        let is_call = body.opcode(inst).is_call()
            && body.operands(inst).iter().all(exists)
            && super::check_instruction(module, body, inst).is_ok();
        (is_call && module.intrinsic(body.operand(inst, 0)) == Some(Intrinsic::GcStatepoint))
            .then_some(inst)
    }
}

fn check_relocate(site: Site<'_>, statepoint: Inst, arguments: &[Value]) -> Result<()> {
    let Site {
        module, body, inst, ..
    } = site;
    let live = bundle(
        Site {
            inst: statepoint,
            ..site
        },
        "gc-live",
    );
    let live = live.unwrap_or(body.call_parts(statepoint).arguments);
    let type_at = |index: Value| {
        let value = live.get(usize::try_from(module.as_unsigned(index)?).ok()?)?;
        Some(body.type_of(module, *value)).filter(|&ty| module.types.scalar(ty).is_pointer())
    };
    let (base, derived) = (type_at(arguments[1]), type_at(arguments[2]));
    ensure!(
        base.is_some() && derived.is_some(),
        "gc.relocate must name live pointers"
    );
    let kind = |ty: Type| (ty.is_vector(), module.types.scalar(ty));
    ensure!(
        derived.map(kind) == Some(kind(body.ty(inst))),
        "gc.relocate must keep the pointer's type"
    );
    Ok(())
}

pub(super) fn check_call(
    site: Site<'_>,
    intrinsic: Intrinsic,
    arguments: &[Value],
    statepoints: &Statepoints,
) -> Result<()> {
    use Intrinsic::*;
    let Site {
        module, body, inst, ..
    } = site;
    let name = intrinsic.name();
    if matches!(
        intrinsic,
        GcRoot | GcRead | GcWrite | GcStatepoint | GcResult
    ) {
        let has_collector = module.function(site.function).collector.is_some();
        ensure!(
            has_collector,
            "`{name}` needs a function with a `gc` strategy"
        );
    }
    match intrinsic {
        GcStatepoint => check_statepoint(site, arguments)?,
        GcResult | GcRelocate if arguments[0].as_constant().is_none() => {
            let Some(statepoint) = statepoints.of(module, body, arguments[0]) else {
                return Err(crate::Error::new(format!(
                    "`{name}` must be tied to a statepoint"
                )));
            };
            if intrinsic == GcRelocate {
                return check_relocate(site, statepoint, arguments);
            }
            let result = wrapped_type(site, statepoint).map(|wrapped| wrapped.result);
            ensure!(
                result == Some(body.ty(inst)),
                "gc.result must have the wrapped call's type"
            );
        }
        GcResult | GcRelocate => {
            ensure!(
                module.is_undefined(arguments[0]),
                "`{name}` must be tied to a statepoint"
            );
        }
        GcRoot => {
            let Some(slot) = super::intrinsics::stripped_alloca(body, arguments[0]) else {
                return Err(crate::Error::new("`llvm.gcroot` needs an `alloca`"));
            };
            let is_described = body.allocation(slot).ty.is_pointer()
                || arguments[1] != crate::Constant::NULL.into();
            let is_constant = arguments[1].as_constant().is_some();
            ensure!(
                is_constant && is_described,
                "`llvm.gcroot` needs constant metadata, null only for a pointer slot"
            );
        }
        Guard | Deoptimize => {
            ensure!(
                bundle(site, "deopt").is_some(),
                "`{name}` needs a \"deopt\" bundle"
            );
            if intrinsic == Deoptimize {
                let next = Inst::from_index(inst.index() + 1);
                let returns_it = body.opcode(next) == Opcode::Ret
                    && body.operands(next)
                        == [Value::from(inst)][..usize::from(body.ty(inst) != Type::VOID)].as_ref();
                ensure!(
                    returns_it,
                    "`{name}` must be followed by a `ret` of its result"
                );
            }
        }
        _ => {}
    }
    Ok(())
}
