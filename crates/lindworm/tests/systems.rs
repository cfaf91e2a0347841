//! What the JIT, Reactor and the collector's kit need of the system. These tests run on every host, and
//! are the ones that run under wine and qemu.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::cell::RefCell;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicI64, Ordering};

use lindworm::reactor::{Recorder, Val, Yields};
use lindworm::{Jit, Level, LoadedModule, Module};
use lindworm_gc_runtime::{LastFrame, Safepoints};

thread_local! {
    static SAFEPOINTS: RefCell<Safepoints> = RefCell::default();
    static LAST_FRAME: LastFrame = const { LastFrame::new() };
}

static TOTAL: AtomicI64 = AtomicI64::new(0);

extern "C-unwind" fn throw() {
    resume_unwind(Box::new(()));
}

/// An object is one number. Each collection moves all of them, and leaves -1 behind.
extern "C" fn allocate(number: i64) -> *mut i64 {
    let visit = |safepoints: &Safepoints, last_frame: &LastFrame| unsafe {
        safepoints.visit_roots(last_frame, |root| {
            Box::into_raw(Box::new(root.base.cast::<i64>().replace(-1))).cast()
        })
    };
    SAFEPOINTS
        .with_borrow(|all| LAST_FRAME.with(|last| visit(all, last)))
        .unwrap();
    Box::into_raw(Box::new(number))
}

/// The module at each level, initialized.
fn loaded(text: &str) -> impl Iterator<Item = LoadedModule> {
    let module = Module::read(text).unwrap();
    [Level::O0, Level::O2].into_iter().map(move |level| {
        let jit = Jit::with_level(level);
        jit.define("throw", throw as *const u8);
        jit.define("allocate", allocate as *const u8);
        jit.define("total", TOTAL.as_ptr().cast());
        jit.define("last_frame", LAST_FRAME.with(LastFrame::address));
        let loaded = jit.add(&module).unwrap();
        unsafe { loaded.initialize() };
        loaded
    })
}

fn call(module: &LoadedModule, name: &str, argument: i64) -> i64 {
    unsafe {
        module
            .routine::<unsafe extern "C-unwind" fn(i64) -> i64>(name)
            .unwrap()(argument)
    }
}

#[test]
fn code_calls_the_c_library_and_the_compilers_runtime() {
    let text = r#"
        @format = constant [9 x i8] c"%.1f %d!\00"
        declare i32 @snprintf(ptr, i64, ptr, ...)
        declare i64 @strlen(ptr)
        define i64 @f(i64 %n) {
          %text = alloca [100000 x i8]
          call i32 (ptr, i64, ptr, ...) @snprintf(ptr %text, i64 20, ptr @format, double 12.5, i32 345)
          %length = call i64 @strlen(ptr %text)
          %wide = zext i64 %length to i128
          %high = shl i128 %wide, 70
          %by = zext i64 %n to i128
          %quotient = udiv i128 %high, %by
          %result = trunc i128 %quotient to i64
          ret i64 %result
        }"#;
    for module in loaded(text) {
        assert_eq!(call(&module, "f", 1 << 60), 9 << 10);
    }
}

#[test]
fn each_thread_has_its_own_variables() {
    let text = "
        @count = thread_local global i64 40
        define i64 @add(i64 %n) {
          %old = load i64, ptr @count
          %new = add i64 %old, %n
          store i64 %new, ptr @count
          ret i64 %new
        }";
    for module in loaded(text) {
        assert_eq!(call(&module, "add", 2), 42);
        let other = std::thread::scope(|scope| scope.spawn(|| call(&module, "add", 5)).join());
        assert_eq!((other.unwrap(), call(&module, "add", 1)), (45, 43));
    }
}

#[test]
fn constructors_run_first_and_exit_handlers_at_the_drop() {
    let text = "
        @total = external global i64
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]
        declare i32 @atexit(ptr)
        define internal void @start() { store i64 1, ptr @total  call i32 @atexit(ptr @end)  ret void }
        define internal void @end() { store i64 2, ptr @total  ret void }";
    for module in loaded(text) {
        assert_eq!(TOTAL.load(Ordering::Relaxed), 1);
        drop(module);
        assert_eq!(TOTAL.load(Ordering::Relaxed), 2);
    }
}

#[test]
fn a_collector_moves_roots_and_a_panic_unlists_their_frames() {
    let text = r#"
        @last_frame = external global ptr
        declare ptr addrspace(1) @allocate(i64)
        declare void @throw()
        define i64 @keep(i64 %n) "gc-last-frame"="last_frame" gc "statepoint-example" {
          %object = call ptr addrspace(1) @allocate(i64 %n)
          call ptr addrspace(1) @allocate(i64 0)
          %kept = load i64, ptr addrspace(1) %object
          ret i64 %kept
        }
        define i64 @fail(i64) "gc-last-frame"="last_frame" gc "statepoint-example" { call void @throw()  ret i64 0 }"#;
    let latest = || LAST_FRAME.with(|last| format!("{last:?}"));
    for module in loaded(text) {
        SAFEPOINTS.take();
        SAFEPOINTS
            .with_borrow_mut(|it| it.add_linked().and_then(|()| it.add(module.stack_maps())))
            .unwrap();
        let before = latest();
        assert_eq!(call(&module, "keep", 7), 7);
        assert!(catch_unwind(|| call(&module, "fail", 0)).is_err());
        assert_eq!(latest(), before);
    }
}

#[test]
fn reactor_makes_routines_and_coroutines() {
    for jit in [Level::O0, Level::O2].map(Jit::with_level) {
        let square = jit.function(|f: Recorder<f32>, x: Val<f32>| f.ret(x * x));
        assert_eq!(unsafe { square.unwrap()(1.5) }, 2.25);
        let count = jit.coroutine(|f: Recorder<Yields<u8>>, n: Val<u8>| {
            f.for_range(0, n, |it| f.yield_value(it))
        });
        assert_eq!(
            Vec::from_iter(unsafe { count.unwrap().start((3,)) }),
            [0, 1, 2]
        );
    }
}

#[test]
#[cfg(target_env = "msvc")]
fn funclets_clean_up_after_a_panic_and_catch_what_generated_code_throws() {
    let text = r#"
        @__ImageBase = external constant i8
        @int = global { ptr, ptr, [3 x i8] } { ptr null, ptr null, [3 x i8] c".H\00" }
        @as_int = constant [7 x i32] [i32 1, i32 OFFSET(@int), i32 0, i32 -1, i32 0, i32 4, i32 0]
        @ways = constant [2 x i32] [i32 1, i32 OFFSET(@as_int)]
        @thrown = constant [4 x i32] [i32 0, i32 0, i32 0, i32 OFFSET(@ways)]
        @cleaned = global i64 0
        declare i32 @__CxxFrameHandler3(...)
        declare void @_CxxThrowException(ptr, ptr)
        declare void @throw()
        define i64 @clean(i64 %n) personality ptr @__CxxFrameHandler3 {
          invoke void @throw() to label %done unwind label %pad
        pad:
          %token = cleanuppad within none []
          store i64 %n, ptr @cleaned
          cleanupret from %token unwind to caller
        done:
          ret i64 0
        }
        define i64 @catch(i64 %n) personality ptr @__CxxFrameHandler3 {
          %object = alloca i64
          %caught = alloca i32
          store i64 %n, ptr %object
          invoke void @_CxxThrowException(ptr %object, ptr @thrown) to label %done unwind label %choose
        choose:
          %switch = catchswitch within none [label %handler] unwind to caller
        handler:
          %token = catchpad within %switch [ptr @int, i32 0, ptr %caught]
          catchret from %token to label %done
        done:
          %number = load i32, ptr %caught
          %wide = zext i32 %number to i64
          ret i64 %wide
        }"#;
    let text = ["@int", "@as_int", "@ways"].iter().fold(text.to_owned(), |text, name| {
        let offset = format!("trunc (i64 sub (i64 ptrtoint (ptr {name} to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32)");
        text.replace(&format!("OFFSET({name})"), &offset)
    });
    for module in loaded(&text) {
        assert!(catch_unwind(|| call(&module, "clean", 9)).is_err());
        assert_eq!(
            unsafe { *module.address("cleaned").unwrap().cast::<i64>() },
            9
        );
        assert_eq!(call(&module, "catch", 42), 42);
    }
}

// An ifunc of the program itself, whose resolver notes what glibc gives it.
#[cfg(all(target_os = "linux", target_arch = "aarch64"))]
std::arch::global_asm!(
    ".pushsection .bss; .balign 8; .globl from_glibc; .hidden from_glibc; from_glibc: .zero 32; .popsection",
    ".globl chosen; .hidden chosen; .type chosen, %gnu_indirect_function",
    "chosen: adrp x2, from_glibc; add x2, x2, :lo12:from_glibc",
    "ldp x3, x4, [x1]; ldr x5, [x1, 16]; stp x0, x3, [x2]; stp x4, x5, [x2, 16]; adr x0, 1f",
    "1: ret",
);

#[test]
#[cfg(all(target_os = "linux", target_arch = "aarch64"))]
fn an_ifunc_resolver_gets_what_glibc_gives_one() {
    unsafe extern "C" {
        static from_glibc: [u64; 4];
        fn chosen();
    }
    let text = "
        @given = global [4 x i64] zeroinitializer
        @chosen = ifunc void (), ptr @resolve
        define void @nothing() { ret void }
        define ptr @resolve(i64 %first, ptr %record) {
          store i64 %first, ptr @given
          call void @llvm.memcpy(ptr getelementptr (i8, ptr @given, i64 8), ptr %record, i64 24, i1 false)
          ret ptr @nothing
        }";
    let [first, size, rest @ ..] = unsafe {
        chosen();
        from_glibc
    };
    for module in loaded(text) {
        let ours = unsafe { *module.address("given").unwrap().cast::<[u64; 4]>() };
        // A later glibc's record is longer.
        assert_eq!(
            (ours[0], ours[1], &ours[2..]),
            (first, size.min(24), &rest[..])
        );
    }
}
