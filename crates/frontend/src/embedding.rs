//! What the facade and a language that is embedded in Rust need of the builder, beyond the promised API.

use std::panic::Location;

use lindworm_ir::copy::{Importer, Mapping, StructsByName};
use lindworm_ir::{self as ir, AttributeSet, ConstantKind, Error};

use crate::misuse::Site;
use crate::ties::{Possession, Ties};
use crate::{Function, FunctionBuilder, Linkage, ModuleBuilder, Value};

/// Lays what goes wrong from now on to a call of the user's, and not to the builder's own caller.
#[inline]
pub fn act_for(builder: &ModuleBuilder, call: Option<(&'static str, &'static Location<'static>)>) {
    builder
        .principal
        .set(call.map(|(method, caller)| Site::at(method, caller)));
}

/// Whether a test holds for any lane of an integer constant. `None` for any other value.
pub fn any_lane(
    builder: &ModuleBuilder,
    value: Value,
    test: impl Fn(i128) -> bool,
) -> Option<bool> {
    let constant = value
        .is_constant()
        .then(|| builder.raw_constant(value).ok())??;
    let holds = |lane| builder.ir.as_signed(lane).map(&test);
    match builder.ir.constant(constant) {
        ConstantKind::Zero => Some(test(0)),
        ConstantKind::Splat(lane) => holds(lane),
        ConstantKind::Aggregate(lanes) => lanes
            .iter()
            .try_fold(false, |any, &lane| Some(any | holds(lane)?)),
        _ => holds(constant),
    }
}

/// Fails the builder, in the name of the call that it acts for.
pub fn refuse(builder: &ModuleBuilder, reason: &str) {
    builder.attempt("refuse", || Err(lindworm_ir::Error::new(reason)))
}

/// Has the module, and any code that is made of it, own something.
pub fn keep(builder: &ModuleBuilder, possession: Possession) {
    builder.ties.borrow_mut().keep(possession);
}

/// Has a function's attributes, collector and section also be those of another, which has its code.
pub fn set_twin(builder: &mut ModuleBuilder, outer: Function, twin: Function) {
    let position = builder.twins.partition_point(|it| it.1 < twin.0);
    builder.twins.insert(position, (outer.0, twin.0));
}

/// The value of a scalar integer constant.
pub fn signed_value(builder: &ModuleBuilder, value: Value) -> Option<i128> {
    builder
        .ir
        .as_signed(value.0.filter(|_| value.1 == builder.stamp)?)
}

/// Ends the block with a `musttail` call that hands all the arguments to an address.
pub fn forward(builder: &mut FunctionBuilder<'_>, address: Value) {
    builder.forward(address);
}

/// Declares another module's function, with its type, its convention and its values' attributes.
#[track_caller]
pub fn declare_like(builder: &mut ModuleBuilder, source: &ir::Module, name: &str) -> Function {
    builder.change("declare_in", |builder| {
        let is_visible = |&global: &ir::Global| {
            let data = &source.globals[global];
            data.as_function().is_some() && !data.linkage.is_local()
        };
        let missing = || Error::new(format!("the module has no external function `{name}`"));
        let original = source
            .globals
            .find(name.as_bytes())
            .filter(is_visible)
            .ok_or_else(missing)?;
        let model = source.function(original);

        let mut structs = StructsByName::of(&builder.ir);
        let mut importer = Importer::new(source, &builder.ir, &mut structs);
        let ty = importer.ty(source.globals[original].value_type);
        let attributes = source
            .attributes
            .with_function(model.attributes, AttributeSet::EMPTY);
        let attributes = importer.attributes(attributes);
        importer.finish()?;
        let names = builder.ir.types.identified_structs();
        builder
            .struct_names
            .extend(names.map(|(name, _)| String::from_utf8_lossy(name).into()));

        let is_new = builder.find_function(name).is_none();
        let function = builder.declare_function(name, ty)?;
        let is_plain = builder.source_signature(function).is_none();
        ensure!(is_plain, "`{name}` was declared by its C signature");
        let declared = builder.ir.function_mut(function);
        if is_new {
            (declared.convention, declared.attributes) = (model.convention, attributes);
        }
        let is_same = (declared.convention, declared.attributes) == (model.convention, attributes);
        ensure!(is_same, "`{name}` is already declared in another way");
        Ok(Function(function, builder.stamp))
    })
}

/// A builder that goes on with a finished module.
#[track_caller]
pub fn resume(module: ir::Module, ties: Ties) -> ModuleBuilder {
    ModuleBuilder::resume(module, ties)
}

/// Builds a private function that is to be inlined, unless the builder fails. It has a parameter for
/// each of some values, with their types, that is no constant. `build` gets them all.
#[track_caller]
pub fn build_part(
    builder: &mut ModuleBuilder,
    (values, result): (&[(ir::Value, ir::Type)], ir::Type),
    build: impl FnOnce(&mut FunctionBuilder<'_>, &[Value]) -> Option<Value>,
) -> Option<ir::Global> {
    let variables = values.iter().filter(|it| it.0.as_constant().is_none());
    let ty = builder
        .ir
        .types
        .function(result, &Vec::from_iter(variables.map(|it| it.1)), false);
    let part = builder.declare("", builder.wrap_type(ty));
    let (mut f, mut count) = (builder.define(part), 0);
    let operand = |(value, _): &(ir::Value, _)| match value.as_constant() {
        Some(constant) => f.wrap_constant(constant),
        None => {
            count += 1;
            f.parameter(count - 1)
        }
    };
    let operands = Vec::from_iter(values.iter().map(operand));
    match build(&mut f, &operands).filter(|_| result != ir::Type::VOID) {
        _ if f.is_terminated() => {}
        Some(value) => _ = f.ret(value),
        None => _ = f.ret_void(),
    }
    f.finish().ok().map(|()| part.0)
}

/// A linkage as users know it.
pub fn linkage(raw: ir::Linkage) -> Linkage {
    match raw {
        ir::Linkage::External => Linkage::External,
        ir::Linkage::Internal => Linkage::Internal,
        ir::Linkage::Private => Linkage::Private,
        ir::Linkage::AvailableExternally => Linkage::AvailableExternally,
        ir::Linkage::LinkOnce => Linkage::LinkOnce,
        ir::Linkage::LinkOnceOdr => Linkage::LinkOnceOdr,
        ir::Linkage::Weak => Linkage::Weak,
        ir::Linkage::WeakOdr => Linkage::WeakOdr,
        ir::Linkage::ExternWeak => Linkage::ExternWeak,
        ir::Linkage::Common => Linkage::Common,
        ir::Linkage::Appending => Linkage::Appending,
    }
}
