//! Folds of AMDGPU's intrinsics. They read `immarg` operands as literals.

use lindworm_analysis::integers::low_bits;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::fold::fold;
use lindworm_ir::intrinsics::mangled;
use lindworm_ir::{
    Call, Constant, FloatPredicate, GlobalData, Inst, IntPredicate, Intrinsic, Opcode, Operation,
    Type, Value,
};

use super::vector::{Mask, one_lane, shuffle};
use super::{Combiner, TargetRules};
use crate::support::pattern::{NONE, Patterns};

pub(super) const RULES: TargetRules = TargetRules {
    name: "amdgcn",
    call,
    lanes,
};

/// LLVM's number for the first integer predicate.
const FIRST_INT_PREDICATE: u64 = 32;

fn call(cx: &mut Combiner, name: &[u8]) -> Option<Value> {
    let arguments = cx.call_parts(cx.inst).arguments.to_vec();
    let is = |stem: &str| name.starts_with(stem.as_bytes());
    match arguments[..] {
        [_, enabled, _, _, ..] if is("exp.compr.") => {
            drop_sources(cx, &[0b0011, 0b1100], cx.literal(enabled)?)
        }
        [_, enabled, _, _, _, _, ..] if is("exp.") => {
            drop_sources(cx, &[1, 2, 4, 8], cx.literal(enabled)?)
        }
        [_, _, _, rows, banks, bounded] if is("update.dpp.") => {
            let writes_every_lane =
                [rows, banks, bounded].map(|it| cx.literal(it)) == [Some(15), Some(15), Some(1)];
            writes_every_lane.then(|| make_poison(cx, 1))?
        }
        [lhs, rhs, predicate] if is("icmp.") || is("fcmp.") => {
            wave_test(cx, is("icmp."), lhs, rhs, cx.literal(predicate)?)
        }
        _ => None,
    }
}

fn make_poison(cx: &mut Combiner, position: usize) -> Option<Value> {
    let operand = cx.operand(cx.inst, position);
    let poison = cx.module.poison(cx.value_type(operand)).into();
    (operand != poison).then(|| cx.change_operand(position, poison))?
}

/// An export's source is poison if none of its bits in the mask is set.
fn drop_sources(cx: &mut Combiner, bits_of_sources: &[u64], enabled: u64) -> Option<Value> {
    let mut unused = bits_of_sources
        .iter()
        .zip(3..)
        .filter(|&(bits, _)| bits & enabled == 0);
    unused.find_map(|(_, position)| make_poison(cx, position))
}

/// Calls the intrinsic of this name, declared like the callee of `like` but for its types.
fn call_like(
    cx: &mut Combiner,
    like: Inst,
    name: &[u8],
    result: Type,
    arguments: &[Value],
) -> Inst {
    let module = cx.module;
    let original = &module.globals[cx.operand(like, 0).as_global().expect("an intrinsic")];
    let parameters: Vec<Type> = arguments.iter().map(|&it| cx.value_type(it)).collect();
    let function_type = module.types.function(result, &parameters, false);
    let callee = module.globals.find_or_declare(name, || {
        GlobalData::new(name, function_type, original.kind.clone())
    });
    let call = Call {
        function_type,
        ..*cx.call(like)
    };
    let made = cx.editor.at(like).call(call, callee.into(), arguments);
    cx.editor.copy_attachments(like, made);
    cx.editor.name_after(made, like, "");
    made
}

/// The comparison that LLVM's number stands for.
fn comparison(is_integer: bool, number: u64) -> Option<Operation> {
    Some(match is_integer {
        true => Operation::new(Opcode::ICmp, Type::I1)
            .with(*IntPredicate::ALL.get(number.checked_sub(FIRST_INT_PREDICATE)? as usize)?),
        false => {
            Operation::new(Opcode::FCmp, Type::I1).with(*FloatPredicate::ALL.get(number as usize)?)
        }
    })
}

/// `icmp` and `fcmp` give the mask of the lanes in which a test holds.
fn wave_test(
    cx: &mut Combiner,
    is_integer: bool,
    lhs: Value,
    rhs: Value,
    number: u64,
) -> Option<Value> {
    let (test, callee) = (comparison(is_integer, number)?, cx.operand(cx.inst, 0));
    let predicate = |cx: &Combiner, number| cx.int(Type::I32, number);
    if let Some(lhs_constant) = lhs.as_constant() {
        if let Some(rhs) = rhs.as_constant() {
            let holds = fold(cx.module, test, &[lhs_constant, rhs])? == Constant::TRUE;
            return Some(if holds {
                active_lanes(cx)?
            } else {
                cx.int(cx.ty(cx.inst), 0)
            });
        }
        let swapped = match test.int_predicate() {
            Some(it) => FIRST_INT_PREDICATE + it.swapped() as u64,
            None => FloatPredicate::ALL[number as usize].swapped() as u64,
        };
        return cx.change_operands(&[callee, rhs, lhs, predicate(cx, swapped)]);
    }
    let is_equal = test.int_predicate().filter(|it| it.is_equality())? == IntPredicate::Eq;
    let (flag, extension) = cx
        .as_extension(lhs)
        .filter(|it| cx.value_type(it.0) == Type::I1)?;
    let when_set = if extension == Opcode::ZExt {
        1
    } else {
        cx.width(lhs)?.mask()
    };
    match cx.literal(rhs)? {
        0 => wave_test_of(cx, flag.as_inst()?, is_equal),
        number if number == when_set && is_equal => {
            let not_equal = predicate(cx, FIRST_INT_PREDICATE + IntPredicate::Ne as u64);
            cx.change_operands(&[callee, lhs, cx.int(cx.value_type(lhs), 0), not_equal])
        }
        _ => None,
    }
}

/// The `exec` register.
fn active_lanes(cx: &mut Combiner) -> Option<Value> {
    let (module, ty) = (cx.module, Some(cx.ty(cx.inst)).filter(|it| it.is_int())?);
    let register = module
        .metadata
        .add_tuple([module.metadata.add_string("exec")]);
    let read = cx
        .cursor()
        .intrinsic(Intrinsic::ReadRegister, &[ty], &[register.into()]);
    let convergent = module.attributes.set([AttributeKind::Convergent.into()]);
    cx.editor.call_mut(read).attributes = module
        .attributes
        .with_function(Default::default(), convergent);
    Some(read.into())
}

/// The mask of the lanes in which a comparison holds or, if `inverts`, does not.
fn wave_test_of(cx: &mut Combiner, test: Inst, inverts: bool) -> Option<Value> {
    let mut operands = matches!(cx.opcode(test), Opcode::ICmp | Opcode::FCmp)
        .then(|| cx.first_operands::<2>(test))?;
    let mut ty = cx.value_type(operands[0]);
    let (stem, number) = if cx.opcode(test) == Opcode::ICmp {
        let predicate = if inverts {
            cx.int_predicate(test).inverse()
        } else {
            cx.int_predicate(test)
        };
        let bits = ty.int_bits().filter(|bits| (2..=64).contains(bits))?;
        let extension = if predicate.is_signed() {
            Opcode::SExt
        } else {
            Opcode::ZExt
        };
        ty = Type::int(bits.next_power_of_two().max(16));
        operands = operands.map(|it| cx.cast(extension, it, ty));
        ("llvm.amdgcn.icmp", FIRST_INT_PREDICATE + predicate as u64)
    } else if matches!(ty, Type::HALF | Type::FLOAT | Type::DOUBLE) {
        let predicate = if inverts {
            cx.float_predicate(test).inverse()
        } else {
            cx.float_predicate(test)
        };
        ("llvm.amdgcn.fcmp", predicate as u64)
    } else {
        return None;
    };
    let result = cx.ty(cx.inst);
    let name = mangled(&cx.module.types, stem.as_bytes(), &[result, ty]);
    let arguments = [operands[0], operands[1], cx.int(Type::I32, number)];
    Some(call_like(cx, cx.inst, &name, result, &arguments).into())
}

/// A buffer or image load that fetches only the lanes that are needed.
fn lanes(cx: &mut Combiner, load: Inst, name: &[u8], demanded: u64) -> Option<Value> {
    let (name, ty) = (str::from_utf8(name).ok()?, cx.ty(load));
    let (vector, types) = (cx.module.types.as_vector(ty)?, &cx.module.types);
    let suffix = mangled(types, b"", &[ty]);
    let (stem, rest) = name.split_once(str::from_utf8(&suffix).ok()?)?;
    let mut arguments = cx.call_parts(load).arguments.to_vec();
    let is_image = ["image.load.", "image.sample.", "image.get"]
        .iter()
        .any(|it| stem.starts_with(it));
    let fetched = match is_image {
        true => choose_channels(cx, arguments.first_mut()?, demanded)?,
        false => choose_run(cx, load, stem, &mut arguments, demanded)?,
    };
    let count = fetched.count_ones();
    if count == 0 {
        return Some(cx.module.poison(ty).into());
    }
    if count == vector.lanes && arguments == cx.call_parts(load).arguments {
        return None;
    }
    let narrow = if count == 1 {
        vector.element
    } else {
        types.vector(vector.element, count)
    };
    let name = [
        &mangled(types, format!("llvm.amdgcn.{stem}").as_bytes(), &[narrow]),
        rest.as_bytes(),
    ]
    .concat();
    let loaded = call_like(cx, load, &name, narrow, &arguments).into();
    if count == 1 {
        return Some(one_lane(cx, ty, loaded, fetched.trailing_zeros()));
    }
    let source = |lane| (fetched >> lane & 1 != 0).then(|| (fetched & low_bits(lane)).count_ones());
    Some(shuffle(
        cx,
        loaded,
        None,
        &(0..vector.lanes).map(source).collect::<Mask>(),
    ))
}

/// Clears the bits of an image load's `dmask` whose lanes are not needed, and gives the lanes left.
fn choose_channels(cx: &Combiner, dmask: &mut Value, demanded: u64) -> Option<u64> {
    let channels = Some(cx.literal(*dmask)? & 0xf).filter(|&it| it != 0)?;
    let present = (0..4).filter(|channel| channels >> channel & 1 != 0);
    let kept = present
        .enumerate()
        .filter(|(lane, _)| demanded >> lane & 1 != 0);
    *dmask = cx.int(
        cx.value_type(*dmask),
        kept.map(|(_, channel)| 1 << channel).sum(),
    );
    Some(demanded & low_bits(channels.count_ones()))
}

/// The run of lanes that a buffer load has to fetch. Moves its offset past those that it skips.
fn choose_run(
    cx: &mut Combiner,
    load: Inst,
    stem: &str,
    arguments: &mut [Value],
    demanded: u64,
) -> Option<u64> {
    let (end, unused) = (64 - demanded.leading_zeros(), demanded.trailing_zeros());
    let (layout, operation) = stem.split_once('.')?;
    let position = match (layout, operation.strip_prefix("ptr.").unwrap_or(operation)) {
        // Three lanes would be fetched as four anyway.
        ("s", "buffer.load") if (unused, end) == (1, 4) => None,
        ("raw" | "s", "buffer.load") => Some(1),
        ("struct", "buffer.load") => Some(2),
        ("raw" | "struct", "buffer.load.format" | "tbuffer.load") => None,
        _ => return None,
    };
    let Some(offset) = position
        .filter(|_| unused > 0)
        .and_then(|at| arguments.get_mut(at))
    else {
        return Some(low_bits(end));
    };
    let lane_bytes = cx
        .module
        .types
        .bit_width(cx.module.types.scalar(cx.ty(load)))?
        / 8;
    let skipped = cx
        .width(*offset)
        .map(|_| cx.int(cx.value_type(*offset), u64::from(unused) * lane_bytes))?;
    *offset = cx
        .editor
        .at(load)
        .binary(Opcode::Add, NONE, *offset, skipped);
    Some(low_bits(end) & !low_bits(unused))
}
