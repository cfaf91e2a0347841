//! Names and bodies for the functions that passes add.

use lindworm_ir::attributes::AttributeKind::{ByVal, StrictFp};
use lindworm_ir::{
    AttributeSet, Body, Call, Global, GlobalData, Module, Opcode, Operation, Tail, Type, Value,
};
use rustc_hash::FxHashMap;

/// Hands out names that no global has, in constant time however many want the same.
#[derive(Default)]
pub struct Names(FxHashMap<Vec<u8>, u32>);

impl Names {
    /// `parent.suffix`, with a number after it if that is taken.
    pub fn fresh(&mut self, module: &Module, parent: Global, suffix: &[u8]) -> Vec<u8> {
        let stem = [module.globals[parent].name(), b".", suffix].concat();
        let mut name = stem.clone();
        while self.0.contains_key(&name) || module.globals.find(&name).is_some() {
            let count = self.0.entry(stem.clone()).or_default();
            *count += 1;
            name = [&stem[..], format!(".{count}").as_bytes()].concat();
        }
        self.0.insert(name.clone(), 0);
        name
    }
}

/// Adds a global whose name came from [`Names`], under a reserved id.
pub fn define(module: &mut Module, global: Global, data: GlobalData) {
    let defined = module.globals.define(global, data);
    defined.expect("the name is fresh");
}

/// Makes a function do nothing but call another of the same signature. It loses its `!dbg`.
pub fn forward(module: &mut Module, function: Global, target: Global) {
    let (ty, callee) = (module.globals[target].value_type, module.function(target));
    let (signature, attributes) = (module.types.signature(ty), &module.attributes);
    let own = attributes.function(callee.attributes);
    let mode = match attributes.has(own, StrictFp) {
        true => attributes.set([StrictFp.into()]),
        false => AttributeSet::EMPTY,
    };
    let has_copies = attributes
        .parameter_kinds(callee.attributes)
        .contains(ByVal);
    let call = Call {
        attributes: attributes.with_function(callee.attributes, mode),
        convention: callee.convention,
        tail: (!has_copies).then_some(Tail::May),
        ..Call::new(ty, signature.parameters.len())
    };
    let mut body = Body::default();
    body.reset(&signature.parameters);
    body.start_block();
    let mut operands = vec![Value::from(target)];
    operands.extend(body.arguments().map(Value::from));
    let operation = Operation::new(Opcode::Call, signature.result).with(body.add_call(call, &[]));
    let result = [body.push(operation, &operands).into()];
    let count = usize::from(signature.result != Type::VOID);
    body.push(Operation::new(Opcode::Ret, Type::VOID), &result[..count]);
    module.set_body(function, Box::new(body));
    let metadata = &mut module.globals[function].metadata;
    metadata.retain(|it| it.0 != lindworm_ir::MetadataKind::DBG);
}
