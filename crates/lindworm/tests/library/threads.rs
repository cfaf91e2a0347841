//! The library from many threads at once.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Barrier, Mutex};

use lindworm::{Jit, Level, Module, ModuleBuilder, Type};

use crate::{PERSONALITY, Unary, build, call, load};

const THREADS: i64 = 8;
const ROUNDS: i64 = 25;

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
fn builders_and_modules_cross_threads() {
    let builder = ModuleBuilder::new();
    let module = std::thread::spawn(|| Module::build(builder))
        .join()
        .unwrap();
    assert!(module.unwrap().to_string().contains("target triple"));
}

#[test]
fn what_is_promised_to_cross_threads_does() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<(Jit, Module, lindworm::LoadedModule, Unary)>();
    shared::<(lindworm::Error, lindworm::Options, lindworm::CSignature)>();
    shared::<(lindworm::Attribute, lindworm::Lowering)>();
}

extern "C-unwind" fn checked(number: i64) -> i64 {
    if number < 0 {
        resume_unwind(Box::new(number));
    }
    number
}

/// A module with a thread-local, a constructor and a destructor. Its `@{name}` counts its calls in
/// each thread, and gives `checked(x) + calls`.
fn callee(name: &str) -> String {
    format!(
        "@calls = internal thread_local global i64 0
        @living = external global i64
        @llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}]
            [{{ i32, ptr, ptr }} {{ i32 1, ptr @start, ptr null }}]
        @llvm.global_dtors = appending global [1 x {{ i32, ptr, ptr }}]
            [{{ i32, ptr, ptr }} {{ i32 1, ptr @stop, ptr null }}]
        declare i64 @checked(i64)
        define internal void @start() {{
          %old = atomicrmw add ptr @living, i64 1 monotonic
          ret void
        }}
        define internal void @stop() {{
          %old = atomicrmw sub ptr @living, i64 1 monotonic
          ret void
        }}
        define i64 @{name}(i64 %x) {{
          %checked = call i64 @checked(i64 %x)
          %place = call ptr @llvm.threadlocal.address(ptr @calls)
          %before = load i64, ptr %place
          %calls = add i64 %before, 1
          store i64 %calls, ptr %place
          %sum = add i64 %checked, %calls
          ret i64 %sum
        }}"
    )
}

/// A module whose `@f` gives `@{name}(x) + number`, and counts the panics that pass through it.
fn caller(name: &str, number: i64) -> String {
    format!(
        "@cleanups = external global i64
        declare i64 @{name}(i64)
        declare i32 @{PERSONALITY}(...)
        define i64 @f(i64 %x) personality ptr @{PERSONALITY} {{
          %result = invoke i64 @{name}(i64 %x) to label %done unwind label %clean
        done:
          %sum = add i64 %result, {number}
          ret i64 %sum
        clean:
          %panic = landingpad {{ ptr, i32 }} cleanup
          %old = atomicrmw add ptr @cleanups, i64 1 monotonic
          resume {{ ptr, i32 }} %panic
        }}"
    )
}

/// Each thread adds pairs of modules, calls them, unwinds through them, and leaves them for
/// whichever thread comes next to call and drop.
fn churn(jits: &[Jit]) {
    let (living, cleanups) = (AtomicI64::new(0), AtomicI64::new(0));
    for jit in jits {
        jit.define("checked", checked as *const u8);
        jit.define("living", living.as_ptr().cast());
        jit.define("cleanups", cleanups.as_ptr().cast());
    }
    let (start, left) = (Barrier::new(THREADS as usize), Mutex::new(None));
    let round = |number: i64| {
        let (jit, name) = (&jits[number as usize % jits.len()], format!("g{number}"));
        let inner = jit.add(&Module::read(callee(&name)).unwrap()).unwrap();
        // SAFETY: Its constructor and destructor change only `living`, which outlives it.
        unsafe { inner.initialize() };
        let routine = load(jit, &Module::read(caller(&name, number)).unwrap());
        drop(inner);
        assert_eq!(call(&routine, 10), 11 + number);
        let panic = catch_unwind(AssertUnwindSafe(|| call(&routine, -number))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&-number));
        let own = (routine, number, std::thread::current().id());
        let other = left.lock().unwrap().replace(own);
        if let Some((routine, number, maker)) = other {
            let calls = 1 + i64::from(maker == std::thread::current().id());
            assert_eq!(call(&routine, 0), calls + number);
        }
    };
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let (start, round) = (&start, &round);
            scope.spawn(move || {
                start.wait();
                (1..=ROUNDS).for_each(|index| round(thread * ROUNDS + index));
            });
        }
    });
    assert_eq!(living.load(Ordering::Relaxed), 1);
    drop(left);
    assert_eq!(living.into_inner(), 0);
    assert_eq!(cleanups.into_inner(), THREADS * ROUNDS);
}

#[test]
fn many_threads_add_call_unwind_and_drop_on_one_jit() {
    churn(&[Jit::new()]);
}

#[test]
fn many_threads_add_call_unwind_and_drop_on_several_jits() {
    let debugged = Jit::new();
    debugged.set_debugger_support(cfg!(target_os = "linux"));
    churn(&[Jit::new(), Jit::with_level(Level::O2), debugged]);
}
