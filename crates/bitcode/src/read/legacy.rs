//! What bitcode with typed pointers, up to LLVM 16, leaves to the pointers' types.
//!
//! Values never need their old types: wherever a pointee matters, it is that of a parameter, which
//! the function type's record gives.

use lindworm_ir::attributes::{Attribute, AttributeKind};
use lindworm_ir::{AttributeList, Call, ConstantKind, InlineAsm, Module, Type, Value};
use rustc_hash::FxHashMap;

use super::tables::Tables;
use crate::codes::ty;

/// What the type table says about pointees, by the numbers of types.
#[derive(Default)]
pub struct TypedPointers {
    pointees: FxHashMap<u64, u64>,
    parameters: FxHashMap<u64, Box<[u64]>>,
}

impl TypedPointers {
    /// Takes in the record of the type with this number.
    pub fn note(&mut self, number: usize, code: u32, fields: &[u64]) {
        match (code, fields) {
            (ty::TYPED_POINTER, &[pointee, ..]) => {
                self.pointees.insert(number as u64, pointee);
            }
            (ty::FUNCTION, [_, _, parameters @ ..]) if self.are_used() => {
                self.parameters.insert(number as u64, parameters.into());
            }
            _ => {}
        }
    }

    #[inline]
    pub fn are_used(&self) -> bool {
        !self.pointees.is_empty()
    }

    pub fn pointee(&self, pointer: u64) -> Option<u64> {
        self.pointees.get(&pointer).copied()
    }

    /// A list in which one parameter has an attribute with the type that it points to.
    fn with_pointee(
        &self,
        module: &Module,
        tables: &Tables<'_>,
        function_type: u64,
        list: AttributeList,
        (index, kind): (usize, AttributeKind),
    ) -> Option<AttributeList> {
        let attributes = &module.attributes;
        let set = attributes.parameter(list, index);
        if attributes.ty(set, kind).is_some_and(|ty| ty != Type::VOID) {
            return None;
        }
        let pointee = self.pointee(*self.parameters.get(&function_type)?.get(index)?)?;
        let typed = Attribute::Type(kind, tables.ty(pointee).ok()?);
        Some(attributes.with_parameter(list, index, attributes.with(set, [typed])))
    }

    /// Gives each `byval`, `sret` and `inalloca` without a type the one that it points to.
    #[inline]
    pub fn complete(
        &self,
        module: &Module,
        tables: &Tables<'_>,
        function_type: u64,
        mut list: AttributeList,
    ) -> AttributeList {
        if !self.are_used() {
            return list;
        }
        for (index, &set) in module.attributes.parameters(list).iter().enumerate() {
            for attribute in module.attributes.members(set) {
                if let Attribute::Type(kind, Type::VOID) = *attribute {
                    let typed =
                        self.with_pointee(module, tables, function_type, list, (index, kind));
                    list = typed.unwrap_or(list);
                }
            }
        }
        list
    }
}

/// The constraints that each take an argument.
fn argument_constraints(asm: &InlineAsm) -> impl Iterator<Item = &[u8]> {
    let all = asm.constraints.split(|&byte| byte == b',');
    all.filter(|constraint| {
        matches!(constraint, [b'=', b'*', ..])
            || !matches!(constraint, [] | [b'=' | b'~' | b'!', ..])
    })
}

/// The arguments that need `elementtype`.
fn element_typed_arguments(module: &Module, callee: Value) -> Vec<usize> {
    const LOADS: [&str; 6] = [
        "llvm.preserve.array.access.index.",
        "llvm.preserve.struct.access.index.",
        "llvm.aarch64.ldxr.",
        "llvm.aarch64.ldaxr.",
        "llvm.arm.ldrex.",
        "llvm.arm.ldaex.",
    ];
    const STORES: [&str; 4] = [
        "llvm.aarch64.stxr.",
        "llvm.aarch64.stlxr.",
        "llvm.arm.strex.",
        "llvm.arm.stlex.",
    ];
    match callee.as_constant().map(|callee| module.constant(callee)) {
        Some(ConstantKind::InlineAsm(asm)) => {
            let is_indirect = |constraint: &[u8]| matches!(constraint, [b'*', ..] | [_, b'*', ..]);
            let constraints = argument_constraints(asm).enumerate();
            constraints
                .filter(|it| is_indirect(it.1))
                .map(|it| it.0)
                .collect()
        }
        Some(ConstantKind::Global(global)) => {
            let name = module.globals[global].name();
            let is_among = |stems: &&[&str]| stems.iter().any(|it| name.starts_with(it.as_bytes()));
            [&LOADS[..], &STORES]
                .iter()
                .position(is_among)
                .into_iter()
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Gives a call the types that its attributes lack, and the `elementtype`s that it now needs.
#[cold]
pub fn complete_call(
    module: &Module,
    tables: &Tables<'_>,
    function_type: u64,
    callee: Value,
    call: &mut Call,
) {
    let pointers = &tables.typed_pointers;
    call.attributes = pointers.complete(module, tables, function_type, call.attributes);
    for index in element_typed_arguments(module, callee) {
        let wanted = (index, AttributeKind::ElementType);
        let typed = pointers.with_pointee(module, tables, function_type, call.attributes, wanted);
        call.attributes = typed.unwrap_or(call.attributes);
    }
}

/// Upgrades a `callbr` that passes the addresses of its `label_count` blocks as its last arguments.
///
/// They leave the call, and their constraints become label constraints.
#[cold]
pub fn drop_label_arguments(
    module: &Module,
    label_count: usize,
    call: &mut Call,
    operands: &mut Vec<Value>,
) {
    let Some(ConstantKind::InlineAsm(old)) =
        operands[0].as_constant().map(|it| module.constant(it))
    else {
        return;
    };
    let signature = module.types.signature(call.function_type);
    let kept = signature.parameters.len().checked_sub(label_count);
    let Some(kept) = kept.filter(|_| !old.constraints.contains(&b'!')) else {
        return;
    };
    let labels: Vec<_> = argument_constraints(old).skip(kept).collect();
    let mark = |constraint: &[u8]| match labels.iter().any(|&label| std::ptr::eq(label, constraint))
    {
        true => [b"!", constraint].concat(),
        false => constraint.to_vec(),
    };
    let constraints: Vec<_> = old
        .constraints
        .split(|&byte| byte == b',')
        .map(mark)
        .collect();
    call.function_type =
        module
            .types
            .function(signature.result, &signature.parameters[..kept], false);
    call.argument_count = kept as u32;
    let asm = InlineAsm {
        function_type: call.function_type,
        constraints: constraints.join(&b',').into(),
        ..old.clone()
    };
    operands.truncate(1 + kept);
    operands[0] = module
        .make_constant(Type::PTR, ConstantKind::InlineAsm(&asm))
        .into();
}
