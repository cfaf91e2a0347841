//! The JIT through the facade: unwinding, and what it refuses.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicI64, Ordering};

use lindworm::{CSignature, CType, Jit, Module, ModuleBuilder, Options, Type};

use crate::{build, call, load};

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
        let personality = f.declare(crate::PERSONALITY, ty);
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
    let other_system = match cfg!(windows) {
        true => "arm64-apple-macosx",
        false => "x86_64-pc-windows-msvc",
    };
    for triple in ["aarch64-linux-gnu", other_system] {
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
fn every_way_to_compile_refuses_hardening_that_is_not_done() {
    let text = r#"define void @f() "split-stack" { ret void }"#;
    let (module, options) = (Module::read(text).unwrap(), Options::new());
    for error in [
        lindworm::compile(text, &options).err(),
        module.compile(&options).err(),
        Jit::new().add(&module).err(),
    ] {
        assert!(error.unwrap().message().contains("`split-stack`"));
    }
}

#[test]
fn options_refuse_an_unknown_processor_or_feature() {
    let compile = |options| lindworm::compile("", &options);
    let error = compile(Options::new().cpu("skylaek")).unwrap_err();
    assert!(error.message().contains("`skylaek`"));
    let error = compile(Options::new().features("+avx3")).unwrap_err();
    assert!(error.message().contains("`avx3`"));
    compile(Options::new().cpu("native")).unwrap();
}

#[test]
fn a_module_cannot_pass_its_own_data_off_as_stack_maps() {
    let text = "@byte = global i8 0
        @__LLVM_StackMaps = alias [1000000000 x i8], ptr @byte";
    let loaded = Jit::new().add(&Module::read(text).unwrap()).unwrap();
    assert!(loaded.stack_maps().is_empty());
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs module assembly")]
fn assembly_cannot_hand_the_loader_tables_of_its_own() {
    for (assembly, reason) in [
        (r".section .eh_frame,\22a\22; .long 99", ".eh_frame"),
        (
            ".data; .globl x; .type x,%tls_object; x: .quad 1",
            "thread-local",
        ),
    ] {
        let module = Module::read(format!("module asm \"{assembly}\"")).unwrap();
        let error = Jit::new().add(&module).unwrap_err();
        assert!(error.message().contains(reason), "{error}");
    }
}

#[test]
fn a_weak_function_that_gives_way_to_null_is_no_routine() {
    let jit = Jit::new();
    jit.define("f", std::ptr::null());
    let loaded = jit.add(&Module::read("define weak void @f() { ret void }").unwrap());
    assert!(
        loaded
            .unwrap()
            .routine::<unsafe extern "C" fn()>("f")
            .is_err()
    );
}

#[test]
fn other_modules_cannot_name_a_reactor_routine() {
    use lindworm::reactor::Recorder;
    let jit = Jit::new();
    let _routine = jit.function(|f: Recorder<i32>| f.ret(1)).unwrap();
    let user = Module::read("declare i32 @routine()\n@use = global ptr @routine").unwrap();
    assert_eq!(
        jit.add(&user).unwrap_err().message(),
        "undefined symbol `routine`"
    );
}
