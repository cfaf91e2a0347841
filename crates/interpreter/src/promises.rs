//! The attributes and metadata that make a value poison, or demand that it is not.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{AttributeSet, Body, Inst, MetadataKind, Module};

use crate::datum::lanewise;
use crate::{Datum, Outcome, undefined};

fn restrict(datum: Datum, is_allowed: impl Fn(u128) -> bool) -> Outcome<Datum> {
    lanewise(&[datum], |lane| {
        Ok(if lane[0].known().is_none_or(&is_allowed) {
            lane[0].clone()
        } else {
            Datum::Poison
        })
    })
}

fn demand_definite(datum: Datum, is_demanded: bool) -> Outcome<Datum> {
    match is_demanded && !datum.is_definite() {
        true => undefined("a `noundef` value is poison or undef"),
        false => Ok(datum),
    }
}

/// An argument or result, after the attributes on it.
pub fn passed(module: &Module, set: AttributeSet, mut datum: Datum) -> Outcome<Datum> {
    let attributes = &module.attributes;
    if let Some(range) = attributes.range(set) {
        datum = restrict(datum, |number| range.contains(&number.into()))?;
    }
    if attributes.has(set, AttributeKind::NonNull) {
        datum = restrict(datum, |address| address != 0)?;
    }
    demand_definite(datum, attributes.has(set, AttributeKind::NoUndef))
}

/// What a load gives, after the metadata on it.
pub fn loaded(module: &Module, body: &Body, load: Inst, mut datum: Datum) -> Outcome<Datum> {
    if let Some(node) = body.attachment(load, MetadataKind::RANGE) {
        let bound = |id: &Option<_>| module.as_unsigned(module.metadata.constant((*id)?)?);
        let bounds: Vec<u128> = module
            .metadata
            .operands(node)
            .iter()
            .filter_map(bound)
            .collect();
        let holds = |pair: &[u128], number| {
            (pair[0] <= number) ^ (pair[1] <= number) ^ (pair[1] <= pair[0])
        };
        datum = restrict(datum, |number| {
            bounds.chunks_exact(2).any(|pair| holds(pair, number))
        })?;
    }
    if body.attachment(load, MetadataKind::NONNULL).is_some() {
        datum = restrict(datum, |address| address != 0)?;
    }
    demand_definite(
        datum,
        body.attachment(load, MetadataKind::NOUNDEF).is_some(),
    )
}
