//! Attributes. The handle of one is the set that has only it.

use lindworm_ir::AttributeList;
use lindworm_ir::attributes::{Attribute, AttributeKind, AttributeShape, IntRange};

use super::constants::from_words;
use crate::prelude::*;

/// A function or a call.
type Site = Value;

fn kind(number: u32) -> Option<AttributeKind> {
    AttributeKind::ALL
        .get((number as usize).wrapping_sub(1))
        .copied()
}

fn kind_of_shape(number: u32, shapes: &[AttributeShape]) -> AttributeKind {
    let kind = kind(number).or_stop("no attribute has this number");
    if !shapes.contains(&kind.shape()) {
        stop!("`{}` is another sort of attribute", kind.name());
    }
    kind
}

fn attribute(cx: &Context, handle: AttributeSet) -> &Attribute {
    &cx.ir.attributes.members(handle)[0]
}

pub fn LLVMGetEnumAttributeKindForName(name: &[u8]) -> u32 {
    let kind = str::from_utf8(name).ok().and_then(AttributeKind::from_name);
    kind.map_or(0, |it| it as u32 + 1)
}

pub fn LLVMGetLastEnumAttributeKind() -> u32 {
    AttributeKind::ALL.len() as u32 + 1
}

pub fn LLVMCreateEnumAttribute(
    cx: &Context,
    _context: ContextRef,
    number: u32,
    value: u64,
) -> AttributeSet {
    let kind = kind_of_shape(number, &[AttributeShape::Flag, AttributeShape::Int]);
    cx.ir.attributes.set([match kind.shape() {
        AttributeShape::Int => Attribute::Int(kind, value),
        _ => Attribute::Flag(kind),
    }])
}

pub fn LLVMCreateTypeAttribute(
    cx: &Context,
    _context: ContextRef,
    number: u32,
    ty: Type,
) -> AttributeSet {
    cx.ir.attributes.set([Attribute::Type(
        kind_of_shape(number, &[AttributeShape::Type]),
        ty,
    )])
}

pub fn LLVMCreateConstantRangeAttribute(
    cx: &Context,
    _context: ContextRef,
    number: u32,
    bits: u32,
    lower: In<u64>,
    upper: In<u64>,
) -> AttributeSet {
    kind_of_shape(number, &[AttributeShape::Range]);
    let modulus = num_bigint::BigUint::from(1_u8) << bits;
    let [lower, upper] =
        [lower, upper].map(|it| from_words(&it.take(bits.div_ceil(64) as usize)) % &modulus);
    cx.ir
        .attributes
        .set([Attribute::Range(Box::new(IntRange { bits, lower, upper }))])
}

pub fn LLVMCreateStringAttribute(
    cx: &Context,
    _context: ContextRef,
    key: ShortBytes,
    value: ShortBytes,
) -> AttributeSet {
    cx.ir.attributes.set([Attribute::string(key, value)])
}

pub fn LLVMGetEnumAttributeKind(cx: &Context, handle: AttributeSet) -> u32 {
    attribute(cx, handle).kind().map_or(0, |it| it as u32 + 1)
}

pub fn LLVMGetEnumAttributeValue(cx: &Context, handle: AttributeSet) -> u64 {
    match *attribute(cx, handle) {
        Attribute::Int(_, value) => value,
        _ => 0,
    }
}

pub fn LLVMGetTypeAttributeValue(cx: &Context, handle: AttributeSet) -> Type {
    match *attribute(cx, handle) {
        Attribute::Type(_, ty) => ty,
        _ => stop!("expected an attribute with a type"),
    }
}

pub fn string_part(cx: &Context, is_key: bool, handle: AttributeSet, length: Out<u32>) -> Chars {
    match attribute(cx, handle) {
        Attribute::String(key, value) => cx.keep_counted(if is_key { key } else { value }, length),
        _ => stop!("expected a string attribute"),
    }
}

family! { string_part:
    LLVMGetStringAttributeKind(true);
    LLVMGetStringAttributeValue(false);
}

pub fn LLVMIsEnumAttribute(cx: &Context, handle: AttributeSet) -> bool {
    matches!(
        attribute(cx, handle),
        Attribute::Flag(_) | Attribute::Int(..)
    )
}

pub fn LLVMIsStringAttribute(cx: &Context, handle: AttributeSet) -> bool {
    matches!(attribute(cx, handle), Attribute::String(..))
}

pub fn LLVMIsTypeAttribute(cx: &Context, handle: AttributeSet) -> bool {
    matches!(attribute(cx, handle), Attribute::Type(..))
}

fn list(cx: &Context, site: Site) -> AttributeList {
    match (site.as_global(), site.as_inst()) {
        (Some(function), _) => cx.function(function).attributes,
        (_, Some(call)) => super::calls::call(cx, call).attributes,
        _ => stop!("expected a function or a call"),
    }
}

fn set_at(cx: &Context, site: Site, index: LLVMAttributeIndex) -> AttributeSet {
    let (store, list) = (&cx.ir.attributes, list(cx, site));
    match index {
        LLVMAttributeFunctionIndex => store.function(list),
        LLVMAttributeReturnIndex => store.result(list),
        _ => store.parameter(list, index as usize - 1),
    }
}

fn replace_set(cx: &mut Context, site: Site, index: LLVMAttributeIndex, set: AttributeSet) {
    /// More than any function has, and little enough to make room for.
    const MOST_PARAMETERS: u32 = 1 << 20;
    let (store, list) = (&cx.ir.attributes, list(cx, site));
    let list = match index {
        LLVMAttributeFunctionIndex => store.with_function(list, set),
        LLVMAttributeReturnIndex => store.with_result(list, set),
        1..MOST_PARAMETERS => store.with_parameter(list, index as usize - 1, set),
        _ => stop!("there is no parameter {index}"),
    };
    match site.as_inst() {
        Some(call) => cx.open.call_mut(call).attributes = list,
        None => {
            cx.function_mut(site.as_global().expect("it has a list"))
                .attributes = list
        }
    }
}

pub(crate) fn add(cx: &mut Context, site: Site, index: LLVMAttributeIndex, attribute: Attribute) {
    match attribute {
        Attribute::Int(AttributeKind::Align | AttributeKind::AlignStack, 0) => return,
        Attribute::Int(AttributeKind::Align | AttributeKind::AlignStack, bytes) => {
            Align::new(bytes).or_stop("an alignment must be a power of two");
        }
        _ => {}
    }
    let set = cx.ir.attributes.with(set_at(cx, site, index), [attribute]);
    replace_set(cx, site, index, set);
}

pub fn LLVMAddAttributeAtIndex(
    cx: &mut Context,
    site: Value,
    index: LLVMAttributeIndex,
    handle: AttributeSet,
) {
    add(cx, site, index, attribute(cx, handle).clone());
}

fn members(
    cx: &Context,
    site: Site,
    index: LLVMAttributeIndex,
) -> impl Iterator<Item = &Attribute> {
    cx.ir.attributes.members(set_at(cx, site, index)).iter()
}

fn handle(cx: &Context, attribute: &Attribute) -> AttributeSet {
    cx.ir.attributes.set([attribute.clone()])
}

pub fn LLVMGetAttributeCountAtIndex(cx: &Context, site: Value, index: LLVMAttributeIndex) -> u32 {
    members(cx, site, index).count() as u32
}

pub fn LLVMGetAttributesAtIndex(
    cx: &Context,
    site: Value,
    index: LLVMAttributeIndex,
    all: Out<AttributeSet>,
) {
    all.fill(members(cx, site, index).map(|it| handle(cx, it)));
}

pub fn LLVMGetEnumAttributeAtIndex(
    cx: &Context,
    site: Value,
    index: LLVMAttributeIndex,
    number: u32,
) -> Option<AttributeSet> {
    Some(handle(
        cx,
        cx.ir
            .attributes
            .get(set_at(cx, site, index), kind(number)?)?,
    ))
}

pub fn LLVMGetStringAttributeAtIndex(
    cx: &Context,
    site: Value,
    index: LLVMAttributeIndex,
    key: ShortBytes,
) -> Option<AttributeSet> {
    Some(handle(
        cx,
        members(cx, site, index).find(|it| it.key() == Some(key))?,
    ))
}

pub fn LLVMRemoveEnumAttributeAtIndex(
    cx: &mut Context,
    site: Value,
    index: LLVMAttributeIndex,
    number: u32,
) {
    if let Some(kind) = kind(number) {
        let set = cx.ir.attributes.without(set_at(cx, site, index), kind);
        replace_set(cx, site, index, set);
    }
}

pub fn LLVMRemoveStringAttributeAtIndex(
    cx: &mut Context,
    site: Value,
    index: LLVMAttributeIndex,
    key: ShortBytes,
) {
    let set = cx
        .ir
        .attributes
        .filter(set_at(cx, site, index), |it| it.key() != Some(key));
    replace_set(cx, site, index, set);
}

family! { LLVMAddAttributeAtIndex: LLVMAddCallSiteAttribute(); }
family! { LLVMGetAttributeCountAtIndex: LLVMGetCallSiteAttributeCount(); }
family! { LLVMGetAttributesAtIndex: LLVMGetCallSiteAttributes(); }
family! { LLVMGetEnumAttributeAtIndex: LLVMGetCallSiteEnumAttribute(); }
family! { LLVMGetStringAttributeAtIndex: LLVMGetCallSiteStringAttribute(); }
family! { LLVMRemoveEnumAttributeAtIndex: LLVMRemoveCallSiteEnumAttribute(); }
family! { LLVMRemoveStringAttributeAtIndex: LLVMRemoveCallSiteStringAttribute(); }

pub fn LLVMAddTargetDependentFunctionAttr(
    cx: &mut Context,
    function: Value,
    key: Name,
    value: Name,
) {
    add(
        cx,
        function,
        LLVMAttributeFunctionIndex,
        Attribute::string(key, value),
    );
}

pub fn LLVMSetInstrParamAlignment(
    cx: &mut Context,
    site: Value,
    index: LLVMAttributeIndex,
    bytes: u32,
) {
    if let Some(align) = super::opcodes::alignment(bytes) {
        add(
            cx,
            site,
            index,
            Attribute::Int(AttributeKind::Align, align.bytes()),
        );
    }
}

pub fn LLVMSetParamAlignment(cx: &mut Context, parameter: Inst, bytes: u32) {
    let position = cx
        .open
        .argument_place(parameter)
        .or_stop("expected a parameter")
        .1;
    let function = cx.function_of(parameter.into()).expect("it has a body");
    LLVMSetInstrParamAlignment(cx, function.into(), position as u32 + 1, bytes);
}
