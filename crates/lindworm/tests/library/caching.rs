//! A level for each module, and code that is kept in files.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::panic::{catch_unwind, resume_unwind};

use lindworm::{Jit, Level, Module, Options};

use crate::{adding, build, call, calling, read};

fn object(module: &Module, level: Level) -> Vec<u8> {
    let compiled = Jit::new().compile(module, &Options::new().level(level));
    compiled.unwrap().to_object().unwrap()
}

#[test]
fn one_jit_holds_modules_of_several_levels() {
    let (jit, hot) = (Jit::new(), Options::new().level(Level::O2));
    let _cold = jit.add(&adding("g", 1)).unwrap();
    let both = calling("f", "h").link_needed(&calling("h", "g")).unwrap();
    let loaded = jit.add_with(&both, &hot).unwrap();
    assert!(loaded.address("h").is_none() && jit.add(&both).unwrap().address("h").is_some());
    assert_eq!(call(&loaded.routine("f").unwrap(), 1), 2);
    assert!(jit.add_with(&both, &Options::new().cpu("skylaek")).is_err());
    let other = if cfg!(target_arch = "x86_64") {
        "aarch64"
    } else {
        "x86_64"
    };
    assert!(jit.add_with(&both, &hot.target(other)).is_err());
}

#[test]
fn a_cached_object_links_unwinds_and_keeps_its_types() {
    extern "C-unwind" fn helper(number: i64) -> i64 {
        if number < 0 {
            resume_unwind(Box::new(()))
        } else {
            number + 7
        }
    }
    let module = read(
        "@sum = thread_local global i64 100
        declare i64 @helper(i64)
        define i64 @f(i64 %n) {
          %r = call i64 @helper(i64 %n)
          %old = atomicrmw add ptr @sum, i64 %r monotonic
          ret i64 %old
        }",
    );
    for level in [Level::O0, Level::O2] {
        let (jit, object) = (Jit::new(), object(&module, level));
        assert!(
            unsafe { jit.add_object(&object) }
                .unwrap_err()
                .message()
                .contains("`helper`")
        );
        jit.define("helper", helper as *const u8);
        let loaded = unsafe { jit.add_object(&object) }.unwrap();
        assert!(loaded.routine::<unsafe extern "C" fn(f64)>("f").is_err());
        let routine = loaded.routine("f").unwrap();
        assert_eq!([call(&routine, 1), call(&routine, 1)], [100, 108]);
        assert!(catch_unwind(|| call(&routine, -1)).is_err());
    }
}

#[test]
fn a_cached_object_keeps_its_debug_information() {
    let module = build(|f, x| {
        f.describe("f", None, ("a.c", 1));
        x
    });
    let jit = Jit::new();
    jit.set_debugger_support(true);
    let loaded = unsafe { jit.add_object(&object(&module.unwrap(), Level::O0)) };
    assert_eq!(call(&loaded.unwrap().routine("f").unwrap(), 9), 9);
}

#[test]
fn a_damaged_or_foreign_object_is_an_error() {
    let (jit, module) = (Jit::new(), adding("f", 1));
    let is_refused = |bytes: &[u8]| unsafe { jit.add_object(bytes) }.is_err();
    let mut bytes = object(&module, Level::O0);
    for index in 0..bytes.len() {
        assert!(is_refused(&bytes[..index]));
        bytes[index] ^= 0x10;
        assert!(is_refused(&bytes));
        bytes[index] ^= 0x10;
    }
    assert!(!is_refused(&bytes) && bytes.starts_with(b"\x7fELF"));
    assert!(is_refused(&module.compile(&Options::new()).unwrap()));
}

#[test]
fn a_fingerprint_follows_only_what_changes_code() {
    let plain = Options::new().fingerprint();
    assert_eq!(Options::new().threads(3).remarks(true).fingerprint(), plain);
    let new = Options::new;
    for other in [
        new().level(Level::O1),
        new().cpu("native"),
        new().features("+avx2"),
        new().target("aarch64"),
    ] {
        assert_ne!(other.fingerprint(), plain);
    }
}
