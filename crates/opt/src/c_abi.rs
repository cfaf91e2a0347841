//! `lower-c-abi`: rewrites what is marked `"c-abi"` to the signature that clang would give it.
//!
//! The IR types of a marked function stand for C types, and an integer is signed unless it is
//! `zeroext`. Its definition, and each call that names it or is itself marked, convert between
//! the two forms. Linear time; bodies that have neither are left alone.

use std::collections::HashMap;

use lindworm_abi::{Abi, CSignature, Disposition, Lowering, Passing, TypeMap, inspect};
use lindworm_frontend::draft::Draft;
use lindworm_frontend::marshal::{Held, Marshal};
use lindworm_ir::attributes::{Attribute, AttributeKind, AttributeKinds};
use lindworm_ir::{
    AttributeList, AttributeSet, Block, Body, Call, Error, Global, Inst, Module, Opcode, Operation,
    Result, Tail, Type, Value,
};

use crate::Parameters;

const MARK: &str = "c-abi";

/// The marked functions, with the attributes that they had.
type Marked = HashMap<Global, (AttributeList, Lowering)>;

pub fn lower_c_abi(module: &mut Module, _: &Parameters) -> Result<()> {
    if module.triple.is_empty() {
        module.triple = lindworm_target::host::TRIPLE.to_owned();
    }
    let (abi, layout) = Abi::of(&module.triple)?;
    if module.types.data_layout().as_str().is_empty() {
        module.types.set_data_layout(layout.clone());
    }
    let mut oracle = Oracle {
        abi,
        map: TypeMap::default(),
    };
    let (globals, mut marked) = (module.globals.ids().collect::<Vec<_>>(), Marked::new());
    for &global in &globals {
        let data = &module.globals[global];
        let attributes = data.as_function().map(|function| function.attributes);
        let Some(old) = attributes.filter(|&list| is_marked(module, list)) else {
            continue;
        };
        let signature = oracle.signature(module, data.value_type, &[], [old; 2]);
        let lowering = signature.and_then(|signature| oracle.lower(module, &signature));
        let lowering = lowering.map_err(|error| error.in_function(data.name()))?;
        module.function_mut(global).attributes = lowered_attributes(module, old, &lowering);
        module.globals[global].value_type = lowering.function_type;
        marked.insert(global, (old, lowering));
    }
    for global in globals {
        let is_affected = |body: &Body| {
            let mut insts = body.insts();
            marked.contains_key(&global) || insts.any(|it| is_c_call(module, &marked, body, it))
        };
        if module.globals[global].body().is_some_and(is_affected) {
            let old = module.take_body(global).expect("a loaded body");
            let new = rewrite(module, &mut oracle, &marked, global, &old);
            let new = new.map_err(|error| error.in_function(module.globals[global].name()))?;
            module.set_body(global, Box::new(new));
        }
    }
    Ok(())
}

fn is_marked(module: &Module, list: AttributeList) -> bool {
    let own = module.attributes.function(list);
    module.attributes.string(own, MARK).is_some()
}

fn is_c_call(module: &Module, marked: &Marked, body: &Body, inst: Inst) -> bool {
    let names_marked = || {
        let callee = body.operand(inst, 0).as_global();
        callee.is_some_and(|callee| marked.contains_key(&callee))
    };
    body.opcode(inst).is_call() && (names_marked() || is_marked(module, body.call(inst).attributes))
}

struct Oracle {
    abi: Abi,
    map: TypeMap,
}

impl Oracle {
    /// Either list may state a sign: the call's or the callee's.
    fn signature(
        &mut self,
        module: &Module,
        function_type: Type,
        extra: &[Type],
        lists: [AttributeList; 2],
    ) -> Result<CSignature> {
        use AttributeKind::*;
        const PLACING: AttributeKinds =
            AttributeKinds::of(&[ByVal, StructRet, InAlloca, Preallocated, InReg]);
        let attributes = &module.attributes;
        let says = |sets: [AttributeSet; 2], kind| sets.iter().any(|&it| attributes.has(it, kind));
        let parameter = |index| lists.map(|list| attributes.parameter(list, index));
        if (lists.iter()).any(|&list| attributes.parameter_kinds(list).intersects(PLACING)) {
            return Err(Error::new(
                "a \"c-abi\" signature cannot say itself where a parameter goes, as `byval` does",
            ));
        }
        let mut c_type = |ty, sets| self.map.c_type(&module.types, ty, !says(sets, ZeroExt));
        let declared = module.types.signature(function_type);
        let result = c_type(declared.result, lists.map(|list| attributes.result(list)))?;
        let all = declared.parameters.iter().chain(extra).enumerate();
        let all = all.map(|(index, &ty)| c_type(ty, parameter(index)));
        let all: Vec<_> = all.collect::<Result<_>>()?;
        if (1..all.len()).any(|index| says(parameter(index), Nest)) {
            return Err(Error::new("in a \"c-abi\" signature, `nest` comes first"));
        }
        let (named, extra) = all.split_at(declared.parameters.len());
        let mut signature = CSignature::new(result, named);
        if declared.variadic {
            signature = signature.variadic(extra);
        }
        if says(parameter(0), Nest) {
            signature = signature.with_static_chain();
        }
        Ok(signature)
    }

    fn lower(&mut self, module: &Module, signature: &CSignature) -> Result<Lowering> {
        lindworm_abi::lower(self.abi, module, &mut self.map, signature)
    }
}

/// The oracle's attributes, and those of the old ones that still hold.
fn lowered_attributes(module: &Module, old: AttributeList, lowering: &Lowering) -> AttributeList {
    use AttributeKind::*;
    let attributes = &module.attributes;
    let merged = |passing: &Passing, old, new| {
        let holds = |it: &&Attribute| match it.kind() {
            Some(SignExt | ZeroExt) => false,
            Some(Returned) => passing.is_as_is() && lowering.result.is_as_is(),
            _ => passing.is_as_is(),
        };
        attributes.with(new, attributes.members(old).iter().filter(holds).cloned())
    };
    let mut slots = attributes.parameters(lowering.attributes).to_vec();
    for (index, passing) in lowering.parameters.iter().enumerate() {
        if let Some(slot) = passing.first_slot {
            slots.resize(slots.len().max(slot + 1), AttributeSet::EMPTY);
            slots[slot] = merged(passing, attributes.parameter(old, index), slots[slot]);
        }
    }
    let [old_result, new_result] = [old, lowering.attributes].map(|it| attributes.result(it));
    let is_unchanged = is_unchanged(lowering);
    let own = attributes.filter(attributes.function(old), |it| match it.kind() {
        Some(Memory | Speculatable | AllocSize) => is_unchanged,
        _ => it.key() != Some(MARK.as_bytes()),
    });
    attributes.list(
        own,
        merged(&lowering.result, old_result, new_result),
        &slots,
    )
}

fn is_unchanged(lowering: &Lowering) -> bool {
    lowering.result.is_as_is() && lowering.parameters.iter().all(Passing::is_as_is)
}

fn rewrite(
    module: &Module,
    oracle: &mut Oracle,
    marked: &Marked,
    function: Global,
    old: &Body,
) -> Result<Body> {
    let own = marked.get(&function).map(|(_, lowering)| lowering);
    let slots = &(module.types.signature(module.globals[function].value_type)).parameters;
    let mut draft = Draft::reopen(old.clone(), slots);
    // Nothing may come before the code that receives the parameters, not even a debug record.
    let start = draft
        .open
        .create(Operation::new(Opcode::Unreachable, Type::VOID), &[]);
    draft
        .open
        .place_ahead(start, draft.open.start_of(Block::ENTRY));
    draft.enter_before(start);
    let mut marshal = Marshal {
        module,
        draft: &mut draft,
    };
    for argument in old.arguments() {
        let value = match own.map(|own| &own.parameters[argument.index()]) {
            Some(passing) => {
                let held = marshal.parameter(passing);
                marshal.value(passing, held)
            }
            None => marshal.draft.arguments()[argument.index()].into(),
        };
        substitute(marshal.draft, old, argument, value);
    }
    marshal.draft.open.detach(start);
    for inst in old.insts() {
        marshal.draft.enter_before(inst);
        marshal.draft.location = old.location(inst);
        match (old.opcode(inst), old.operands(inst), own) {
            (Opcode::Ret, &[value], Some(own)) => _ = marshal.ret(&own.result, Held::Value(value)),
            _ if is_c_call(module, marked, old, inst) => {
                rewrite_call(&mut marshal, oracle, marked, old, inst)?
            }
            _ => continue,
        }
        marshal.draft.open.detach(inst);
    }
    Ok(draft.finish(module)?)
}

/// Puts a new value in the place of an old one, under its name.
fn substitute(draft: &mut Draft, old: &Body, inst: Inst, value: Value) {
    draft.open.forward(inst, value);
    if let Some(new) = value.as_inst() {
        draft.open.set_name(new, old.name(inst));
    }
}

fn rewrite_call(
    marshal: &mut Marshal<'_>,
    oracle: &mut Oracle,
    marked: &Marked,
    old: &Body,
    inst: Inst,
) -> Result<()> {
    let (module, call, parts) = (marshal.module, old.call(inst), old.call_parts(inst));
    let callee = parts.callee.as_global().and_then(|it| marked.get(&it));
    let lists = [call.attributes, callee.map_or(call.attributes, |it| it.0)];
    let named = module.types.signature(call.function_type).parameters.len();
    let extra = parts.arguments[named..].iter();
    let extra: Vec<_> = extra.map(|&it| old.type_of(module, it)).collect();
    let signature = oracle.signature(module, call.function_type, &extra, lists)?;
    let lowering = oracle.lower(module, &signature)?;
    let is_unchanged = is_unchanged(&lowering);
    if !is_unchanged && (call.tail == Some(Tail::Must) || old.opcode(inst) == Opcode::CallBr) {
        return Err(Error::unsupported(
            "a \"c-abi\" `musttail` or `callbr` that converts its values",
        ));
    }

    let described = signature.parameters().iter().zip(&lowering.parameters);
    let held = |(&value, (c_type, passing)): (&Value, (_, &Passing))| {
        Held::Value(marshal.promote(value, inspect::is_signed(c_type), passing.ty))
    };
    let held: Vec<_> = parts.arguments.iter().zip(described).map(held).collect();
    let slots = marshal.arguments(&lowering, &held);
    let new_call = Call {
        function_type: lowering.function_type,
        attributes: lowered_attributes(module, call.attributes, &lowering),
        tail: call.tail.filter(|&it| is_unchanged || it == Tail::Never),
        argument_count: slots.len() as u32,
        ..*call
    };

    let mut destinations = parts.destinations.to_vec();
    let needs_edge = old.opcode(inst) == Opcode::Invoke && !lowering.result.is_as_is();
    let edge = needs_edge.then(|| split_normal_edge(marshal.draft, old, inst));
    if let Some(edge) = edge {
        destinations[0] = edge.into();
    }
    let returned = module.types.signature(lowering.function_type).result;
    let mut operation = Operation::new(old.opcode(inst), returned);
    if lowering.result.is_as_is() {
        operation.flags = old.flags(inst);
    }
    let operation = operation.with(marshal.draft.open.add_call(new_call, parts.bundles));
    let operands = [
        &[parts.callee],
        &slots[..],
        parts.bundle_operands,
        &destinations,
    ];
    let new = marshal.draft.push(operation, &operands.concat());

    if let Some(edge) = edge {
        marshal.draft.enter(edge);
    }
    let value = match lowering.result.disposition {
        Disposition::Ignore if lowering.result.ty != Type::VOID => {
            module.zero(lowering.result.ty).into()
        }
        _ => {
            let held = marshal.result(&lowering.result, &slots, new.into());
            marshal.value(&lowering.result, held)
        }
    };
    substitute(marshal.draft, old, inst, value);
    if edge.is_some() {
        let branch = Operation::new(Opcode::Br, Type::VOID);
        marshal.draft.push(branch, &parts.destinations[..1]);
    }
    Ok(())
}

/// A block for an `invoke`'s normal edge. The destination's phis are told of it.
fn split_normal_edge(draft: &mut Draft, old: &Body, invoke: Inst) -> Block {
    let (from, edge) = (Value::from(draft.current()), draft.block_after_current());
    for phi in old.phis(old.destinations(invoke).next().expect("a normal block")) {
        for position in 0..old.operands(phi).len() {
            if draft.open.operand(phi, position) == from {
                draft.open.set_operand(phi, position, edge.into());
            }
        }
    }
    edge
}
