//! Which attributes go with which types, and with each other.

use rustc_hash::FxHashSet;

use super::typing::is_sized;
use crate::attributes::AttributeKind::*;
use crate::attributes::{
    Attribute, AttributeKind, AttributeKinds, AttributePlaces, MemoryAccess, MemoryEffects,
    MemoryLocation,
};
use crate::{AttributeList, AttributeSet, FunctionType, Module, Result, Type, TypeKind, Types};

const POINTER_ONLY: AttributeKinds = AttributeKinds::of(&[
    NoAlias,
    NonNull,
    ReadNone,
    ReadOnly,
    Dereferenceable,
    DereferenceableOrNull,
    Writable,
    DeadOnUnwind,
    DeadOnReturn,
    Initializes,
    Captures,
    Nest,
    SwiftError,
    Preallocated,
    InAlloca,
    ByVal,
    StructRet,
    ByRef,
    ElementType,
    AllocatedPointer,
]);

/// Groups of which one set may hold only one member.
const EXCLUSIVE: &[AttributeKinds] = &[
    AttributeKinds::of(&[ByVal, InAlloca, Preallocated, StructRet, Nest, ByRef]),
    AttributeKinds::of(&[ByVal, InAlloca, Preallocated, InReg, Nest, ByRef]),
    AttributeKinds::of(&[InAlloca, ReadOnly]),
    AttributeKinds::of(&[StructRet, Returned]),
    AttributeKinds::of(&[ZeroExt, SignExt, NoExt]),
    AttributeKinds::of(&[ReadNone, ReadOnly, WriteOnly]),
    AttributeKinds::of(&[ReadNone, ReadOnly, Writable]),
    AttributeKinds::of(&[NoInline, AlwaysInline]),
    AttributeKinds::of(&[OptNone, OptSize]),
    AttributeKinds::of(&[OptNone, MinSize]),
    AttributeKinds::of(&[OptDebug, OptNone]),
    AttributeKinds::of(&[OptDebug, OptSize]),
    AttributeKinds::of(&[OptDebug, MinSize]),
    AttributeKinds::of(&[SanitizeRealtime, SanitizeRealtimeBlocking]),
];

/// What only one parameter of a function may have.
const UNIQUE: AttributeKinds =
    AttributeKinds::of(&[Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError]);

/// Whether a type is made of floating-point numbers alone.
pub fn is_floating(types: &Types, mut ty: Type) -> bool {
    if let Some(shape) = types.as_struct(ty) {
        let is_like_first =
            |&field: &Type| field == shape.fields[0] && types.scalar(field).is_float();
        return shape.name.is_none()
            && !shape.fields.is_empty()
            && shape.fields.iter().all(is_like_first);
    }
    while let TypeKind::Array(element, _) = types.kind(ty) {
        ty = element;
    }
    types.scalar(ty).is_float()
}

/// Whether an attribute may stand on a parameter or result of this type.
fn suits(types: &Types, attribute: &Attribute, kind: AttributeKind, ty: Type) -> bool {
    match (kind, attribute) {
        (AllocAlign | SignExt | ZeroExt, _) => ty.is_int(),
        (_, Attribute::Range(range)) => types.scalar(ty).int_bits() == Some(range.bits),
        (Align, _) => types.scalar(ty).is_pointer(),
        (NoFpClass, _) => is_floating(types, ty),
        (NoUndef, _) => ty != Type::VOID,
        _ => ty.is_pointer() || !POINTER_ONLY.contains(kind),
    }
}

fn check_set(module: &Module, set: AttributeSet, place: AttributePlaces) -> Result<()> {
    let kinds = module.attributes.kinds(set);
    for kind in kinds.iter() {
        ensure!(
            kind.places().contains(place),
            "`{}` cannot stand here",
            kind.name()
        );
    }
    let may_clash = kinds.count() > 1;
    for group in EXCLUSIVE
        .iter()
        .filter(|&&group| may_clash && kinds.intersects(group))
    {
        let mut both = kinds.intersection(*group).iter().map(AttributeKind::name);
        if let (Some(one), Some(other)) = (both.next(), both.next()) {
            ensure!(
                false,
                "the attributes `{one}` and `{other}` are incompatible"
            );
        }
    }
    Ok(())
}

/// Checks the attributes of a parameter, an argument or a result.
pub(super) fn check_value(
    module: &Module,
    set: AttributeSet,
    ty: Type,
    place: AttributePlaces,
) -> Result<()> {
    if set == AttributeSet::EMPTY {
        return Ok(());
    }
    check_set(module, set, place)?;
    let (types, members) = (&module.types, module.attributes.members(set));
    for attribute in members {
        let Some(kind) = attribute.kind() else { break };
        let name = kind.name();
        ensure!(
            suits(types, attribute, kind, ty),
            "`{name}` does not apply to {}",
            types.display(ty)
        );
        match *attribute {
            Attribute::Flag(ImmArg) => {
                let is_allowed = |other: &Attribute| matches!(other.kind(), Some(ImmArg | Range));
                ensure!(
                    members.iter().all(is_allowed),
                    "`immarg` goes only with `range`"
                );
            }
            Attribute::Type(ByVal | ByRef | InAlloca | Preallocated, pointee) => {
                ensure!(is_sized(types, pointee), "`{name}` needs a sized type");
                let fits = types
                    .layout(pointee)
                    .is_ok_and(|layout| layout.size < 1 << 32);
                ensure!(fits, "the type of `{name}` is past the limit of 4 GiB");
                let may_be_local = kind != ByVal || super::typing::storage_of(types, pointee).1;
                ensure!(may_be_local, "this target type cannot be on the stack");
            }

            Attribute::Int(Align, bytes) => {
                ensure!(crate::Align::new(bytes).is_some(), "invalid alignment");
            }
            Attribute::Int(NoFpClass, mask) => {
                ensure!((1..=0x3ff).contains(&mask), "invalid mask for `nofpclass`");
            }
            Attribute::Initializes(ref ranges) => {
                let rise = ranges
                    .iter()
                    .flat_map(|&(start, end)| [start, end])
                    .is_sorted_by(|a, b| a < b);
                ensure!(
                    rise && !ranges.is_empty(),
                    "`initializes` needs rising, separate ranges"
                );
            }
            _ => {}
        }
    }
    Ok(())
}

/// The sets that have passed, which many lists share.
#[derive(Default)]
pub(super) struct ValidSets {
    parameters: FxHashSet<(AttributeSet, Type)>,
    /// Those that suit a function of any type.
    functions: FxHashSet<AttributeSet>,
}

/// Checks the attributes of a function or call, as far as its fixed parameters go.
pub(super) fn check_list(
    module: &Module,
    list: AttributeList,
    signature: &FunctionType,
    is_intrinsic: bool,
    is_inline_asm: bool,
    valid: &mut ValidSets,
) -> Result<()> {
    let attributes = &module.attributes;
    check_value(
        module,
        attributes.result(list),
        signature.result,
        AttributePlaces::RESULT,
    )?;
    let mut seen = AttributeKinds::NONE;
    let pairs = attributes
        .parameters(list)
        .iter()
        .zip(&signature.parameters);
    for (index, (&set, &ty)) in pairs.enumerate() {
        if set == AttributeSet::EMPTY {
            continue;
        }
        if !valid.parameters.contains(&(set, ty)) {
            check_value(module, set, ty, AttributePlaces::PARAMETER)?;
            valid.parameters.insert((set, ty));
        }
        let kinds = attributes.kinds(set);
        if let Some(kind) = kinds.intersection(seen).intersection(UNIQUE).iter().next() {
            ensure!(false, "only one parameter can be `{}`", kind.name());
        }
        seen = seen.union(kinds);
        ensure!(
            is_intrinsic || !kinds.contains(ImmArg),
            "`immarg` applies only to intrinsics"
        );
        ensure!(
            is_intrinsic || is_inline_asm || !kinds.contains(ElementType),
            "`elementtype` applies only to intrinsics and inline assembly"
        );
        ensure!(
            index < 2 || !kinds.contains(StructRet),
            "`sret` must be on one of the first two parameters"
        );
        let is_last = index + 1 == signature.parameters.len();
        ensure!(
            is_last || !kinds.contains(InAlloca),
            "`inalloca` must be on the last parameter"
        );
        let bits = |ty: Type| module.types.bit_width(ty).filter(|_| ty.is_vector());
        let fits_result =
            ty == signature.result || bits(ty).is_some() && bits(ty) == bits(signature.result);
        ensure!(
            fits_result || !kinds.contains(Returned),
            "a `returned` parameter must have the result's type"
        );
    }
    let set = attributes.function(list);
    let writes_arguments = attributes
        .memory(set)
        .at(MemoryLocation::Argument)
        .contains(MemoryAccess::WRITE);
    ensure!(
        writes_arguments || !seen.contains(Writable),
        "`writable` needs `argmem: write`"
    );
    if valid.functions.contains(&set) {
        return Ok(());
    }
    check_set(module, set, AttributePlaces::FUNCTION)?;
    ensure!(
        !attributes.has(set, OptNone) || attributes.has(set, NoInline),
        "`optnone` needs `noinline`"
    );
    let members = attributes.members(set);
    members
        .iter()
        .try_for_each(|attribute| check_payload(attribute, signature))?;
    check_string_pairs(module, set)?;
    if !attributes.has(set, AllocSize) {
        valid.functions.insert(set);
    }
    Ok(())
}

fn check_payload(attribute: &Attribute, signature: &FunctionType) -> Result<()> {
    match *attribute {
        Attribute::Int(AllocSize, packed) => {
            let is_int = |index: u32| {
                signature
                    .parameters
                    .get(index as usize)
                    .is_some_and(|it| it.is_int())
            };
            let (size, count) = ((packed >> 32) as u32, packed as u32);
            ensure!(
                is_int(size) && (count == u32::MAX || is_int(count)),
                "`allocsize` must name integer parameters"
            );
        }
        Attribute::Int(AllocKind, bits) => {
            let (role, contents) = (bits & 7, bits >> 3 & 3);
            ensure!(
                role.is_power_of_two(),
                "`allockind` needs exactly one of alloc, realloc and free"
            );
            ensure!(
                contents != 3 && (role != 4 || bits == 4),
                "`allockind` has conflicting words"
            );
        }
        Attribute::Int(VScaleRange, packed) => {
            let (least, most) = ((packed >> 32) as u32, packed as u32);
            let is_bounded = most.is_power_of_two() && least <= most;
            ensure!(
                packed == 0 || least.is_power_of_two() && (most == 0 || is_bounded),
                "`vscale_range` needs rising powers of two"
            );
        }
        Attribute::Int(Memory, bits) => {
            ensure!(
                bits <= MemoryEffects::UNKNOWN.0,
                "invalid `memory` attribute"
            );
        }
        Attribute::String(ref key, ref value) => {
            let text = || String::from_utf8_lossy(key);
            ensure!(
                is_valid_string(key, value),
                "invalid value for the \"{}\" attribute",
                text()
            );
        }
        _ => {}
    }
    Ok(())
}

fn is_valid_string(key: &[u8], value: &[u8]) -> bool {
    let is_one_of = |words: &[&str]| words.iter().any(|word| word.as_bytes() == value);
    match key {
        b"frame-pointer" => {
            is_one_of(&["all", "non-leaf", "none", "reserved", "non-leaf-no-reserve"])
        }
        b"sign-return-address" => is_one_of(&["none", "all", "non-leaf"]),
        b"sign-return-address-key" => is_one_of(&["a_key", "b_key"]),
        b"less-precise-fpmad"
        | b"no-infs-fp-math"
        | b"no-nans-fp-math"
        | b"no-signed-zeros-fp-math"
        | b"no-jump-tables"
        | b"no-inline-line-tables"
        | b"profile-sample-accurate"
        | b"use-sample-profile"
        | b"loader-replaceable"
        | b"branch-target-enforcement"
        | b"branch-protection-pauth-lr"
        | b"guarded-control-stack" => is_one_of(&["", "true", "false"]),
        b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => {
            value.iter().all(u8::is_ascii_digit)
                && String::from_utf8_lossy(value).parse::<u32>().is_ok()
        }
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => !value.is_empty(),
        b"denormal-fp-math" | b"denormal-fp-math-f32" => {
            value.splitn(2, |&byte| byte == b',').all(|mode| {
                matches!(
                    mode,
                    b"" | b"ieee" | b"preserve-sign" | b"positive-zero" | b"dynamic"
                )
            })
        }
        _ => true,
    }
}

/// Checks the string attributes that exclude each other.
fn check_string_pairs(module: &Module, set: AttributeSet) -> Result<()> {
    let keys = module
        .attributes
        .members(set)
        .iter()
        .filter_map(Attribute::key);
    let count = |wanted: fn(&[u8]) -> bool| {
        keys.clone()
            .filter_map(|key| key.strip_prefix(b"aarch64_"))
            .filter(|it| wanted(it))
            .count()
    };
    let most = [
        count(|key| matches!(key, b"pstate_sm_enabled" | b"pstate_sm_compatible")),
        count(|key| key.ends_with(b"_za") || key == b"za_state_agnostic"),
        count(|key| key.ends_with(b"_zt0") || key == b"za_state_agnostic"),
    ];
    ensure!(
        most.iter().all(|&count| count <= 1),
        "the AArch64 state attributes exclude each other"
    );
    Ok(())
}
