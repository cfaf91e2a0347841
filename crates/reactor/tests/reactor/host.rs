//! Routines that hold addresses in this process.

use lindworm::reactor::*;
use lindworm::{Jit, Module, ModuleBuilder, Options};

fn constant(jit: &Jit, number: i32) -> lindworm::Routine<unsafe extern "C" fn() -> i32> {
    jit.function(|f: Recorder<i32>| f.ret(number)).unwrap()
}

#[test]
fn a_routine_keeps_alive_those_that_it_calls() {
    for jit in crate::jits() {
        let caller = jit.function(|f: Recorder<i32>| {
            let by_reference = f.call(&constant(&jit, 1), ());
            let by_address = f.call(*constant(&jit, 20), ());
            let of_another_jit = f.call(*constant(&Jit::new(), 300), ());
            let from_a_table = f.call(f.data(&[*constant(&jit, 4000)]).load(), ());
            f.ret(by_reference + by_address + of_another_jit + from_a_table);
        });
        let _others = [(); 4].map(|()| constant(&jit, 0));
        assert_eq!(unsafe { caller.unwrap()() }, 4321);
    }
}

#[test]
fn an_address_cannot_go_into_a_file() {
    static CELL: i32 = 0;
    let built = |address: *const i32, in_table: bool| {
        let mut module = ModuleBuilder::new();
        let body = |f: Recorder<*const i32>| match in_table {
            true => f.ret(f.data(&[[address]]).load().elements()[0]),
            false => f.ret(address),
        };
        define(&mut module, "f", body).unwrap();
        Module::build(module).unwrap()
    };
    for in_table in [false, true] {
        let module = built(&CELL, in_table);
        for error in [module.compile(&Options::new()), module.to_bitcode()] {
            let error = error.unwrap_err().to_string();
            assert!(
                error.contains("in this process") && error.contains(file!()),
                "{error}"
            );
        }
        built(std::ptr::null(), in_table)
            .compile(&Options::new())
            .unwrap();
    }
}

#[test]
fn a_definition_is_not_taken_from_another_module_of_another_type() {
    let other = Module::read("define double @f(double %x) { ret double %x }").unwrap();
    let other = Jit::new().add(&other).unwrap();
    let function = define(
        &mut ModuleBuilder::new(),
        "f",
        |f: Recorder<i64>, x: Val<i64>| f.ret(x),
    );
    assert!(function.unwrap().routine(&other).is_err());
    let coroutine = define_coroutine(&mut ModuleBuilder::new(), "f", |_: Recorder<Yields<u8>>| {});
    assert!(coroutine.unwrap().routine(&other).is_err());
}

#[test]
fn a_frame_that_only_values_make_large_is_probed() {
    let mut module = ModuleBuilder::new();
    let swap = |_: Recorder, a: Val<*mut [u64; 200_000]>, b: Val<*mut [u64; 200_000]>| {
        let (first, second) = (a.load(), b.load());
        a.store(second);
        b.store(first);
    };
    define(&mut module, "swap", swap).unwrap();
    assert!(
        Module::build(module)
            .unwrap()
            .to_string()
            .contains("probe-stack")
    );
}
