//! Code that is saved as an object, and loaded again.

use std::process::Command;

use lindworm::{ErrorKind, Jit, Level, LoadedModule, Module, ModuleBuilder, Options};

use crate::{adding, call, calling, read};

fn saved(module: &Module, level: Level) -> Vec<u8> {
    let compiled = Jit::new().compile(module, &Options::new().level(level));
    compiled.unwrap().to_object().unwrap()
}

fn restore(jit: &Jit, object: &[u8]) -> lindworm::Result<LoadedModule> {
    // SAFETY: The tests wrote it, and damage it only as accidents do.
    unsafe { jit.add_object(object) }
}

const PROGRAM: &str = r#"
    $shared = comdat any
    @shared = linkonce_odr global i64 1, comdat
    @own = thread_local global i64 20
    @hidden = private thread_local global i64 0
    @zeros = global [100000 x i64] zeroinitializer
    @common = common global i64 0
    @listed = constant i64 300, section "items"
    @table = constant [1 x ptr] [ptr @start]
    @__start_items = external constant i64
    @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
      { i32, ptr, ptr } { i32 9, ptr @double, ptr null }, { i32, ptr, ptr } { i32 7, ptr @start, ptr null }]
    declare i64 @host(i64)
    declare i32 @__gcc_personality_v0(...)
    define private void @start() { store i64 2000, ptr @common  ret void }
    define internal void @double() {
      %old = load i64, ptr @common
      %new = shl i64 %old, 1
      store i64 %new, ptr @common
      ret void
    }
    define i64 @f(i64 %n) personality ptr @__gcc_personality_v0 {
      store volatile i64 %n, ptr @hidden
      %a = invoke i64 @host(i64 %n) to label %sum unwind label %clean
    clean:
      %caught = landingpad { ptr, i32 } cleanup
      store i64 7, ptr @zeros
      resume { ptr, i32 } %caught
    sum:
      %b = load i64, ptr @shared
      %c = load i64, ptr @own
      %d = load i64, ptr @__start_items
      %e = load i64, ptr @common
      %g = load i64, ptr @zeros
      %ab = add i64 %a, %b
      %cd = add i64 %c, %d
      %eg = add i64 %e, %g
      %most = add i64 %ab, %cd
      %all = add i64 %most, %eg
      ret i64 %all
    }"#;

extern "C-unwind" fn host(number: i64) -> i64 {
    match number {
        0 => std::panic::resume_unwind(Box::new(())),
        _ => number,
    }
}

#[test]
fn data_constructors_and_unwinding_survive() {
    for level in [Level::O0, Level::O2] {
        let jit = Jit::new();
        jit.define("host", host as *const u8);
        let loaded = restore(&jit, &saved(&read(PROGRAM), level)).unwrap();
        // SAFETY: The constructors only set a variable.
        unsafe { loaded.initialize() };
        let routine = loaded.routine("f").unwrap();
        assert_eq!(call(&routine, 50_000), 54_321);
        assert!(std::panic::catch_unwind(|| call(&routine, 0)).is_err());
        assert_eq!(call(&routine, 50_000), 54_328);
    }
}

#[test]
fn names_are_found_and_checked_as_for_a_module() {
    let (jit, object) = (Jit::new(), saved(&calling("f", "next"), Level::O0));
    let missing = ErrorKind::UndefinedSymbols(vec!["next".into()]);
    assert_eq!(*restore(&jit, &object).unwrap_err().kind(), missing);
    let wrong = jit
        .add(&read("define void @next(double %x) { ret void }"))
        .unwrap();
    assert_eq!(
        *restore(&jit, &object).unwrap_err().kind(),
        ErrorKind::Mismatch
    );
    drop(wrong);

    let next = restore(&jit, &saved(&adding("next", 1), Level::O2)).unwrap();
    let loaded = restore(&jit, &object).unwrap();
    drop(next);
    assert!(loaded.routine::<unsafe extern "C" fn(f64)>("f").is_err());
    assert_eq!(call(&loaded.routine("f").unwrap(), 4), 5);

    jit.set_process_symbols(false);
    assert!(restore(&jit, &saved(&calling("g", "labs"), Level::O0)).is_err());
    let remainder = read("define double @r(double %x) { %r = frem double %x, 3.0  ret double %r }");
    restore(&jit, &saved(&remainder, Level::O0)).unwrap();
}

#[test]
fn stack_maps_come_back() {
    let module = read(
        r#"declare i32 @sched_yield()
        define ptr addrspace(1) @keep(ptr addrspace(1) %object) gc "statepoint-example" {
          call i32 @sched_yield()
          ret ptr addrspace(1) %object
        }"#,
    );
    let loaded = restore(&Jit::new(), &saved(&module, Level::O0)).unwrap();
    let records = lindworm_gc_runtime::records(loaded.stack_maps()).unwrap();
    let start = loaded.address("keep").unwrap().addr();
    assert!((start..start + 100).contains(&records[0].return_address));
}

#[test]
fn any_damage_and_any_foreign_object_is_an_error() {
    let (jit, module) = (Jit::new(), adding("f", 1));
    let refused = |object: &[u8]| {
        assert_eq!(
            *restore(&jit, object).unwrap_err().kind(),
            ErrorKind::UnusableObject
        )
    };
    let object = saved(&module, Level::O0);
    for position in 0..object.len() {
        let mut changed = object.clone();
        changed[position] ^= 1 << (position % 8);
        refused(&changed);
        refused(&object[..position]);
    }
    refused(&[&object[..], &[0; 64]].concat());
    refused(&module.compile(&Options::new()).unwrap());
    refused(b"define void @f() { ret void }");
}

/// The C API loads such objects, which have no checksum.
#[test]
fn a_foreign_object_with_an_impossible_alignment_is_an_error() {
    let mut object = adding("f", 1).compile(&Options::new()).unwrap();
    lindworm_elf::cache::read_any(&object).unwrap();
    let headers = usize::from_le_bytes(object[40..48].try_into().unwrap());
    for header in object[headers..].chunks_mut(64) {
        header[48..56].fill(0xff);
    }
    assert!(lindworm_elf::cache::read_any(&object).is_err());
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_object_lists_the_features_that_its_options_allow() {
    let lists = |options: Options, feature: &str| {
        let compiled = Jit::new().compile(&adding("f", 1), &options).unwrap();
        let object = compiled.to_object().unwrap();
        object
            .windows(feature.len())
            .any(|it| it == feature.as_bytes())
    };
    assert!(lists(Options::new().cpu("x86-64-v3"), "avx2"));
    assert!(lists(Options::new().features("+bmi2"), "bmi2"));
    assert!(!lists(Options::new().cpu("x86-64-v2"), "avx"));
    assert!(!lists(Options::new().cpu("x86-64-v4"), "avx512f"));
}

#[test]
fn a_host_address_is_not_saved_and_other_tools_read_the_object() {
    let mut module = ModuleBuilder::new();
    module.global("tied", module.host_address(host as *const u8));
    let compiled = Jit::new().compile(&Module::build(module).unwrap(), &Options::new());
    assert!(compiled.unwrap().to_object().is_err());

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, saved(&read(PROGRAM), Level::O0)).unwrap();
    let notes = crate::output(Command::new("readelf").arg("--notes").arg(file.path()));
    assert!(notes.contains(" lindworm "), "{notes}");
}

#[test]
fn a_fingerprint_follows_what_changes_the_code() {
    let base = Options::new;
    let all = [
        base(),
        base().level(Level::O2),
        base().cpu("native"),
        base().cpu("x86-64-v3"),
        base().features("+avx"),
        base().target("aarch64-linux-gnu"),
    ];
    assert_eq!(
        std::collections::HashSet::from(all.map(|it| it.fingerprint())).len(),
        6
    );
    assert_eq!(base().threads(3).fingerprint(), base().fingerprint());
}
