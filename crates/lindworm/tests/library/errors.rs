//! The kinds of errors, and the disagreements between modules that are errors.

use lindworm::{Error, ErrorKind, Jit, Module, Options, Type};

use crate::{build, calling, read};

fn kind<T: std::fmt::Debug>(outcome: lindworm::Result<T>) -> ErrorKind {
    outcome.unwrap_err().kind().clone()
}

#[test]
fn each_fault_has_its_kind() {
    let jit = Jit::new();
    assert_eq!(kind(Module::read("define")), ErrorKind::Invalid);
    let guarded = read("define void @f() safestack { ret void }");
    assert_eq!(
        kind(guarded.compile(&Options::new())),
        ErrorKind::Unsupported
    );
    assert_eq!(
        kind(build(|f, n| f.add(n, f.int(Type::I8, 1)))),
        ErrorKind::Misuse
    );
    let missing = ErrorKind::UndefinedSymbols(vec!["nowhere".into()]);
    assert_eq!(kind(jit.add(&calling("f", "nowhere"))), missing);
    // SAFETY: There is no such library.
    let library = unsafe { jit.load_library("/no/such/library.so") };
    assert_eq!(kind(library), ErrorKind::System);
    assert_eq!(*Error::new("mine").kind(), ErrorKind::Other);
    let waiting = read(
        "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]
        define void @f() { ret void }",
    );
    let routine = jit
        .add(&waiting)
        .unwrap()
        .routine::<unsafe extern "C" fn()>("f");
    assert_eq!(kind(routine), ErrorKind::NotInitialized);
}

#[test]
fn conventions_must_agree() {
    let user = |convention: &str| {
        read(&format!(
            "declare {convention} i64 @g(i64)
            define i64 @f(i64 %n) {{ %r = call {convention} i64 @g(i64 %n)  ret i64 %r }}"
        ))
    };
    let callee = |convention: &str| {
        read(&format!(
            "define {convention} i64 @g(i64 %n) {{ ret i64 %n }}"
        ))
    };
    let conventions = ["ccc", "fastcc", "preserve_mostcc"];
    for defined in conventions {
        let (jit, callee) = (Jit::new(), callee(defined));
        let loaded = jit.add(&callee).unwrap();
        assert_eq!(
            loaded
                .routine::<unsafe extern "C" fn(i64) -> i64>("g")
                .is_ok(),
            defined == "ccc"
        );
        for used in conventions {
            for outcome in [
                jit.add(&user(used)).map(drop),
                Module::link([&user(used), &callee]).map(drop),
            ] {
                let expected = (used != defined).then_some(ErrorKind::Mismatch);
                assert_eq!(
                    outcome.err().map(|it| it.kind().clone()),
                    expected,
                    "{used} {defined}"
                );
            }
        }
    }
    let error = Module::link([&user("ccc"), &callee("fastcc")]).unwrap_err();
    assert!(
        error.message().contains("`fastcc fn(i64) -> i64`"),
        "{error}"
    );
}
