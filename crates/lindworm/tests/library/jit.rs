//! The JIT through the facade: threads, unwinding, and what it refuses.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicI64, Ordering};

use lindworm::{CSignature, CType, Jit, Module, ModuleBuilder, Options, Type};

use crate::{Unary, build, call, load};

#[test]
fn many_threads_compile_at_once_and_their_routines_outlive_the_jit() {
    let jit = Jit::new();
    let compile = |start: i64| {
        let jit = jit.clone();
        std::thread::spawn(move || {
            let adder = |number| build(|f, x| f.add(x, f.int(Type::I64, number))).unwrap();
            let all = (start..start + 200).map(|number| (number, load(&jit, &adder(number))));
            all.filter(|it| it.0 % 3 == 0)
                .collect::<Vec<(i64, Unary)>>()
        })
    };
    let threads: Vec<_> = (0..8).map(|index| compile(1000 * index)).collect();
    drop(jit);
    for (number, routine) in threads.into_iter().flat_map(|it| it.join().unwrap()) {
        assert_eq!(call(&routine, 1), number + 1);
    }
}

#[test]
fn a_host_panic_unwinds_through_generated_frames_and_runs_their_cleanups() {
    static CLEANED: AtomicI64 = AtomicI64::new(0);
    #[repr(C)]
    struct Pair(i64, f64);
    extern "C-unwind" fn checked(number: i64) -> Pair {
        if number < 0 {
            resume_unwind(Box::new(number));
        }
        Pair(2 * number, 0.5)
    }
    let module = build(|f, x| {
        let (itself, ty) = (f.function(), f.variadic_type(Type::I32, &[]));
        let personality = f.declare("__gcc_personality_v0", ty);
        f.set_personality(itself, personality);
        let signature = CSignature::new(
            CType::structure(&[CType::I64, CType::DOUBLE]),
            &[CType::I64],
        );
        let (cleanup, variable) = (f.block(), f.variable(x));
        let pair = f.invoke_c(
            &signature,
            f.host_address(checked as *const u8),
            &[x],
            cleanup,
        );
        let after = f.current_block();
        f.switch_to(cleanup);
        let (x, exception) = (f.get(variable), f.landing_pad(true, &[]));
        f.store(x, f.host_address(CLEANED.as_ptr()));
        f.resume(exception);
        f.switch_to(after);
        f.load(Type::I64, pair)
    });
    let routine = load(&Jit::new(), &module.unwrap());
    assert_eq!(
        (call(&routine, 21), CLEANED.load(Ordering::Relaxed)),
        (42, 0)
    );
    let payload = catch_unwind(AssertUnwindSafe(|| call(&routine, -7))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&-7_i64));
    assert_eq!(CLEANED.load(Ordering::Relaxed), -7);
}

#[test]
fn a_module_for_another_target_is_refused() {
    for triple in ["aarch64-linux-gnu", "x86_64-pc-windows-msvc"] {
        let built = Module::build(ModuleBuilder::for_target(triple)).unwrap();
        let read = Module::read(format!("target triple = \"{triple}\"")).unwrap();
        for module in [&built, &read] {
            assert!(
                Jit::new()
                    .add(module)
                    .unwrap_err()
                    .message()
                    .contains(triple)
            );
        }
        let as_linux = built.compile(&Options::new().target("x86_64-linux-gnu"));
        assert!(as_linux.unwrap_err().message().contains(triple));
    }
}

#[test]
fn builders_and_modules_cross_threads() {
    let builder = ModuleBuilder::new();
    let module = std::thread::spawn(|| Module::build(builder))
        .join()
        .unwrap();
    assert!(module.unwrap().to_string().contains("target triple"));
}
