//! Cached code with damage, through the JIT's reader of objects and its linker.
//!
//! The first byte chooses an object. Each three after it are an offset and a new byte, and one or two
//! more say how much to cut off. The checksum must find the damage. With the checksum mended, the object
//! must give a module or an error.

#![no_main]

use std::sync::LazyLock;

use lindworm::{ErrorKind, Jit, Level, Module, Options};
use lindworm_code::{Code, SectionKind};
use lindworm_elf::cache;
use lindworm_jit::Linker;

/// It has each kind of section and symbol that the JIT loads.
const PROGRAM: &str = r#"
    $shared = comdat any
    @shared = linkonce_odr global i64 1, comdat
    @own = thread_local global i64 20
    @hidden = internal thread_local global i64 0
    @zeros = global [1000 x i64] zeroinitializer
    @common = common global i64 0
    @listed = constant i64 300, section "items"
    @table = constant [2 x ptr] [ptr @start, ptr @__start_items]
    @__start_items = external constant i64
    @chosen = ifunc void (), ptr @choose
    @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [
      { i32, ptr, ptr } { i32 7, ptr @start, ptr @shared }]
    declare i32 @atexit(ptr)
    declare i32 @sched_yield()
    declare i32 @__gcc_personality_v0(...)
    define internal ptr @choose() { ret ptr @start }
    define void @start() { call i32 @atexit(ptr @chosen)  ret void }
    define ptr addrspace(1) @keep(ptr addrspace(1) %object) gc "statepoint-example" {
      call i32 @sched_yield()
      ret ptr addrspace(1) %object
    }
    define double @f(double %x) personality ptr @__gcc_personality_v0 {
      store volatile double %x, ptr @hidden
      invoke i32 @sched_yield() to label %done unwind label %clean
    clean:
      %caught = landingpad { ptr, i32 } cleanup
      resume { ptr, i32 } %caught
    done:
      %rest = frem double %x, 3.0
      ret double %rest
    }"#;

static OBJECTS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let module = Module::read(PROGRAM).unwrap();
    [Level::O0, Level::O2].map(|level| {
        let compiled = Jit::new().compile(&module, &Options::new().level(level));
        let object = compiled.unwrap().to_object().unwrap();
        // SAFETY: It has just been made.
        unsafe { Jit::new().add_object(&object) }.unwrap();
        object
    })
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, damages)) = input.split_first() else {
        return;
    };
    let original = &OBJECTS[usize::from(choice) % OBJECTS.len()];
    let (mut object, field) = (original.clone(), checksum_place(original));
    let (changes, cut) = damages.as_chunks();
    for &[low, high, byte] in changes {
        object[usize::from(u16::from_le_bytes([low, high])) % original.len()] = byte;
    }
    object.truncate(original.len() - cut.iter().map(|&it| usize::from(it)).sum::<usize>());

    // A fuzzer that watches comparisons can forge the checksum itself.
    let is_sealed = object[field..][..8] == checksum(&object, field);
    if !is_sealed {
        let error = cache::read(&object)
            .map(drop)
            .expect_err("the damage is found");
        assert_eq!(*error.kind(), ErrorKind::UnusableObject);
    }
    let sum = checksum(&object, field);
    object[field..][..8].copy_from_slice(&sum);
    let codes = [
        cache::read(&object).map(|it| it.0),
        cache::read_any(&object),
    ];
    codes.into_iter().flatten().for_each(link);
});

fn checksum_place(object: &[u8]) -> usize {
    const OWNER: &[u8] = b"\x01\0\0\0lindworm\0\0\0\0";
    let start = object.windows(OWNER.len()).position(|it| it == OWNER);
    start.unwrap() + OWNER.len()
}

/// As `docs/jit.md` defines it.
fn checksum(object: &[u8], field: usize) -> [u8; 8] {
    let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let others = object[..field].iter().chain(&object[field + 8..]);
    others.fold(0xcbf2_9ce4_8422_2325, step).to_le_bytes()
}

/// None of the code runs. The process's unwinder would trust the unwind records, so they are left as data.
fn link(mut code: Code) {
    for id in code.section_ids() {
        let section = code.section_mut(id);
        if section.kind == SectionKind::Unwind {
            section.kind = SectionKind::Relocated;
        }
    }
    if let Ok(module) = Linker::with_common_memory().load(code) {
        module.stack_maps();
        for name in ["f", "chosen", "common", "own", "hidden"] {
            module.address(name);
        }
    }
}
