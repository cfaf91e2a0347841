//! Each misuse is an error that names the call.

use lindworm::{
    Attribute, CSignature, CType, Convention, Flags, FunctionBuilder, Module, ModuleBuilder,
    Position, Type, Value,
};

use crate::build;

#[track_caller]
fn refused<T>(method: &str, reason: &str, body: impl FnOnce(&mut FunctionBuilder, Value) -> T) {
    let built = build(|f, x| {
        body(f, x);
        x
    });
    let error = built.unwrap_err();
    let (message, start) = (error.message(), format!("`{method}` at {}:", file!()));
    assert!(
        message.starts_with(&start) && message.contains(reason),
        "{message}"
    );
}

#[test]
fn wrong_types() {
    refused("add", "expected type i64, found i32", |f, x| {
        f.add(x, f.int(Type::I32, 1))
    });
    refused("fadd", "does not apply to i64", |f, x| f.fadd(x, x));
    refused("load", "needs a pointer", |f, x| f.load(Type::I8, x));
    refused("ret_void", "expected type i64", |f, _| f.ret_void());
    refused("int", "not an integer", |f, _| f.int(Type::DOUBLE, 1));
    refused("zero", "out of range", |f, _| f.zero(Type::int(0)));
    refused("alloca", "size", |f, _| f.alloca(Type::VOID));
    refused("array_type", "", |f, _| f.array_type(Type::VOID, 1));
    refused("intrinsic", "no such overload", |f, x| {
        f.intrinsic("llvm.sqrt", &[Type::I64], &[x])
    });
    refused("set", "expected type i64", |f, x| {
        let variable = f.variable(x);
        f.set(variable, f.bool(true));
    });
    refused("set_flags", "do not apply", |f, x| {
        let bits = f.xor(x, x);
        f.set_flags(bits, Flags::EXACT);
    });
}

#[test]
fn wrong_calls_and_declarations() {
    refused("parameter", "no parameter 1", |f, _| f.parameter(1));
    refused("call", "passes 0 arguments", |f, _| {
        f.call(f.function(), &[])
    });
    refused("global", "taken", |f, _| {
        let zero = f.zero(Type::I8);
        f.global("f", zero)
    });
    refused("define", "already defined", |f, _| {
        let itself = f.function();
        f.define(itself).unreachable()
    });
    refused("add_attribute", "no attribute `fast`", |f, _| {
        let itself = f.function();
        f.add_attribute(itself, Position::Function, Attribute::flag("fast"));
    });
    refused("set_convention", "already been called", |f, x| {
        let itself = f.function();
        f.call(itself, &[x]);
        f.set_convention(itself, Convention::FAST);
    });
    refused("declare_c", "power of two", |f, _| {
        f.declare_c("g", &CSignature::new(CType::structure(&[]).aligned(3), &[]))
    });
    refused("call", "needs `call_c`", |f, _| {
        let variadic = f.declare_c("g", &CSignature::new(CType::VOID, &[]).variadic(&[]));
        f.call(variadic, &[f.int(Type::I8, -1)])
    });
}

#[test]
fn wrong_flow() {
    refused("add", "has ended", |f, x| {
        f.unreachable();
        f.add(x, x)
    });
    refused("block", "no terminator", |f, _| {
        let (empty, other) = (f.block(), f.block());
        f.br(empty);
        f.switch_to(other);
    });
    refused("mul", "dominate", |f, x| {
        let (odd, side, join) = (f.trunc(x, Type::I1), f.block(), f.block());
        f.cond_br(odd, side, join);
        f.switch_to(side);
        let local = f.add(x, x);
        f.br(join);
        f.switch_to(join);
        f.mul(local, x)
    });
}

#[test]
fn ids_that_stray() {
    let other = ModuleBuilder::new();
    refused("zero", "another module", |f, _| {
        f.zero(other.array_type(Type::I8, 2))
    });
    refused("add", "another module", |f, x| {
        f.add(x, other.int(Type::I64, 1 << 40))
    });
    refused("ret", "another function", |f, x| {
        let ty = f.function_type(Type::I64, &[Type::I64]);
        let inner = f.declare("inner", ty);
        f.define(inner).ret(x)
    });
}

#[test]
fn an_abandoned_function_is_a_declaration_that_can_be_defined_again() {
    let mut module = ModuleBuilder::new();
    let ty = module.function_type(Type::I64, &[Type::I64]);
    let (again, left) = (module.declare("f", ty), module.declare("left", ty));
    for function in [again, left] {
        let mut f = module.define(function);
        f.describe("abandoned", None, ("a.c", 1));
        f.call(left, &[f.parameter(0)]);
    }
    let mut f = module.define(again);
    f.ret(f.parameter(0));
    f.finish().unwrap();
    let module = Module::build(module).unwrap();
    assert!(module.function("left").unwrap().is_declaration());
    assert_eq!(
        crate::call(&crate::load(&lindworm::Jit::new(), &module), 5),
        5
    );
}

#[test]
fn the_address_of_an_abandoned_block_does_not_reach_a_module() {
    for name in ["abandoned", "other"] {
        let mut module = ModuleBuilder::new();
        let ty = module.function_type(Type::PTR, &[]);
        let [abandoned, user] = ["abandoned", name].map(|it| module.declare(it, ty));
        let mut f = module.define(abandoned);
        let block = f.block();
        let address = f.block_address(block);
        drop(f);
        let mut f = module.define(user);
        f.ret(address);
        let error = f.finish().and_then(|()| Module::build(module)).unwrap_err();
        assert!(error.message().contains("a block's address"), "{error}");
    }
}

#[test]
fn a_mismatch_in_a_call_names_its_argument() {
    use lindworm::{CSignature, CType};
    refused(
        "call",
        "argument 1: expected type i32, found i64",
        |f, x| {
            let ty = f.function_type(Type::VOID, &[Type::I64, Type::I32]);
            let callee = f.declare("g", ty);
            f.call(callee, &[x, x])
        },
    );
    refused(
        "call",
        "argument 1: expected type i32, found i64",
        |f, x| {
            let callee = f.declare_c(
                "g",
                &CSignature::new(CType::VOID, &[CType::I64, CType::I32]),
            );
            f.call(callee, &[x, x])
        },
    );
}

#[test]
fn an_internal_function_that_is_never_finished_fails_its_module() {
    let mut module = ModuleBuilder::new();
    let forgotten = module.declare("forgotten", module.function_type(Type::VOID, &[]));
    module.set_linkage(forgotten, lindworm::Linkage::Internal);
    module.define(forgotten).ret_void();
    let error = Module::build(module).unwrap_err();
    assert_eq!(error.function(), Some("forgotten"));
    assert!(error.message().contains("`finish` was never called"));
}
