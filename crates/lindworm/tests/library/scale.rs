//! Long chains and deep nests, on a thread with Rust's usual stack.

use lindworm::reactor::{Recorder, Val};
use lindworm::{CSignature, CType, DebugVariable, Jit, Module, ModuleBuilder, Options, Type};

use crate::{build, call, load};

const LONG: usize = 20_000;

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(work);
    thread.unwrap().join().unwrap();
}

/// Writes a module in every way, and runs its `@f`.
fn use_in_every_way(module: &Module) -> i64 {
    module.compile(&Options::new().threads(1)).unwrap();
    Module::read(module.to_string()).unwrap();
    Module::read(module.to_bitcode().unwrap()).unwrap();
    let jit = Jit::new();
    jit.set_debugger_support(cfg!(target_os = "linux"));
    call(&load(&jit, module), 1)
}

#[test]
fn debug_types_and_scopes_may_be_any_depth() {
    on_a_small_stack(|| {
        let module = build(|f, x| {
            f.describe("f", None, ("deep.toy", 1));
            let mut ty = f.debug_scalar("int", &CType::I64);
            for _ in 0..LONG / 4 {
                let (inner, outer) = (f.debug_pointer(Some(ty)), f.debug_struct("node"));
                let inner = f.debug_array(f.debug_alias("link", inner), 1);
                f.set_debug_fields(outer, &CType::structure(&[CType::PTR]), &[("next", inner)]);
                ty = outer;
            }
            (0..LONG as u32 / 4).fold(x, |sum, line| {
                f.enter_scope();
                f.set_location(line + 2, 1);
                let variable = f.variable(sum);
                f.describe_variable(variable, DebugVariable::local("sum", ty));
                f.add(sum, x)
            })
        });
        assert_eq!(use_in_every_way(&module.unwrap()), 1 + LONG as i64 / 4);
    });
}

#[test]
fn c_types_and_constants_nest_up_to_their_limit() {
    on_a_small_stack(|| {
        let nested = |depth| {
            build(|f, x| {
                let ty = (0..depth).fold(CType::I64, |ty, _| CType::structure(&[ty]));
                let same = f.declare_c(
                    "same",
                    &CSignature::new(ty.clone(), std::slice::from_ref(&ty)),
                );
                let mut inner = f.define(same);
                inner.ret(inner.parameter(0));
                _ = inner.finish();
                let place = f.c_alloca(&ty);
                f.store(x, place);
                let address = f.constant_cast(same, Type::I64);
                let one = f.int(Type::I64, 1);
                let sum = (1..depth).fold(address, |sum, _| f.constant_sub(sum, one));
                let (_, constant) = (0..depth).fold((Type::I64, sum), |(ty, inner), _| {
                    let ty = f.array_type(ty, 1);
                    (ty, f.aggregate(ty, &[inner]))
                });
                f.global("constant", constant);
                let copy = f.call(same, &[place]);
                f.load(Type::I64, copy)
            })
        };
        assert_eq!(use_in_every_way(&nested(120).unwrap()), 1);
        let deepest = nested(250).unwrap();
        assert_eq!(call(&load(&Jit::new(), &deepest), 7), 7);
        assert!(nested(257).unwrap_err().message().contains("256 levels"));
    });
}

#[test]
fn a_chain_of_modules_links_and_is_dropped() {
    on_a_small_stack(|| {
        let jit = Jit::new();
        let mut last = None;
        for number in 0..LONG / 4 {
            let mut module = ModuleBuilder::new();
            let before = match number {
                0 => module.zero(Type::PTR),
                _ => module
                    .declare_global(&format!("v{}", number - 1), Type::PTR)
                    .into(),
            };
            module.global(&format!("v{number}"), before);
            last = Some(jit.add(&Module::build(module).unwrap()).unwrap());
        }
        let user = Module::read("@v0 = external global ptr\n@use = global ptr @v0").unwrap();
        assert!(jit.add(&user).is_ok());
        drop(last);
        assert!(jit.add(&user).is_err());
    });
}

#[test]
fn a_routine_may_be_any_length() {
    on_a_small_stack(|| {
        let routine = Jit::new().function(|f: Recorder<i64>, x: Val<i64>| {
            let sum = f.var(0);
            f.repeat(|| {
                for number in 0..LONG as i64 / 2 {
                    f.when(x.eq(number), || f.break_loop());
                    sum.set(sum + number);
                }
            });
            f.ret(sum);
        });
        // SAFETY: The routine only computes.
        assert_eq!(unsafe { routine.unwrap()(5_000) }, 5_000 * 4_999 / 2);
    });
}

#[test]
fn sizes_that_overflow_are_refused_with_their_cause() {
    let refusal = |text: &str| {
        let module = Module::read(text);
        module
            .and_then(|it| Jit::new().add(&it))
            .unwrap_err()
            .to_string()
    };
    let huge = "@a = global { [3000000000 x i8], i8 } { [3000000000 x i8] zeroinitializer, i8 1 }";
    assert!(refusal(huge).contains("2 GiB"));
    assert!(refusal("@a = global [281474976710657 x i8] zeroinitializer").contains("256 TiB"));
    assert!(refusal("@a = global [281474976710656 x i8] zeroinitializer").contains("cannot map"));
    let module = build(|f, x| {
        f.c_alloca(&CType::array(&CType::I64, u64::MAX));
        x
    });
    assert!(module.unwrap_err().message().contains("2^60 bytes"));
}
