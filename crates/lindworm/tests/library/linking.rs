//! What the JIT checks before it binds a name, gives out a routine, or trusts a table.

use std::process::Command;

use lindworm::{Jit, Level, LoadedModule, Module, Options};

fn add(jit: &Jit, text: &str) -> lindworm::Result<LoadedModule> {
    jit.add(&Module::read(text).unwrap())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: lindworm::Result<T>, reason: &str) {
    let error = outcome.unwrap_err();
    assert!(error.message().contains(reason), "{error}");
}

fn number(module: &LoadedModule, name: &str) -> f64 {
    // SAFETY: The tests' functions of this type only compute.
    unsafe {
        module
            .routine::<unsafe extern "C" fn() -> f64>(name)
            .unwrap()()
    }
}

const HALF: &str = "define double @half(double %x) { ret double %x }\n@table = global i8 1";

#[test]
fn a_routine_has_its_function_s_signature() {
    let loaded = add(&Jit::new(), HALF).unwrap();
    let reason = "is used as `fn(i64) -> i64`, but is defined as `fn(f64) -> f64`";
    assert_refused(
        loaded.routine::<unsafe extern "C" fn(*const u8) -> u64>("half"),
        reason,
    );
    assert_refused(
        loaded.routine::<unsafe extern "C" fn(f32) -> f64>("half"),
        "f32",
    );
    assert_refused(
        loaded.routine::<unsafe extern "C" fn() -> f64>("half"),
        "`fn() -> f64`",
    );
    assert_refused(
        loaded.routine::<unsafe extern "C" fn()>("table"),
        "no function",
    );
    #[repr(C)]
    struct Wrapped(f64);
    assert!(
        loaded
            .routine::<unsafe extern "C" fn(Wrapped) -> f64>("half")
            .is_ok()
    );
}

#[test]
fn a_declaration_must_agree_with_its_definition() {
    let jit = Jit::new();
    let _defined = add(&jit, HALF).unwrap();
    let calling = |name, result| {
        format!(
            "declare {result} @{name}()\ndefine void @f() {{ call {result} @{name}() ret void }}"
        )
    };
    assert_refused(add(&jit, &calling("half", "double")), "`fn(f64) -> f64`");
    assert_refused(add(&jit, &calling("half", "void")), "`fn(f64) -> f64`");
    assert_refused(
        add(&jit, &calling("table", "void")),
        "defined as a variable",
    );
    assert_refused(
        add(&jit, "@half = external global i8\n@p = global ptr @half"),
        "used as a variable",
    );
    // C has declarations without a prototype, and clang has those of which it needs only the address.
    for declaration in ["double @half(...)", "void @half()"] {
        add(
            &jit,
            &format!("declare {declaration}\n@p = global ptr @half"),
        )
        .unwrap();
    }
}

#[test]
fn a_variable_gives_way_only_to_one_that_holds_it() {
    let jit = Jit::new();
    let _small = add(
        &jit,
        "@first = common global i8 0\n@shared = common global [2 x i8] zeroinitializer, align 1",
    )
    .unwrap();
    for linkage in ["common", "weak"] {
        let large = format!("@shared = {linkage} global [64 x i8] zeroinitializer");
        assert_refused(add(&jit, &large), "used as 64 bytes, but is defined as 2");
    }
    assert_refused(
        add(&jit, "@shared = common global i16 0, align 2"),
        "aligned",
    );
    add(&jit, "@shared = common global i8 0").unwrap();
}

#[test]
fn the_back_end_s_calls_pass_over_definitions_of_other_types() {
    const USER: &str = "@x = global double 7.5
        define double @rest() {
          %x = load volatile double, ptr @x
          %rest = frem double %x, 2.0
          ret double %rest
        }";
    for level in [Level::O0, Level::O2] {
        for other in [
            "define i64 @fmod(i64 %n) { ret i64 %n }",
            "@fmod = global i8 0",
        ] {
            let jit = Jit::with_level(level);
            let _earlier = add(&jit, other).unwrap();
            for text in [USER.to_owned(), format!("{other}\n{USER}")] {
                assert_eq!(number(&add(&jit, &text).unwrap(), "rest"), 1.5);
            }
        }
    }
    let jit = Jit::new();
    let _own = add(
        &jit,
        "define double @fmod(double %a, double %b) { ret double 9.0 }",
    )
    .unwrap();
    assert_eq!(number(&add(&jit, USER).unwrap(), "rest"), 9.0);

    let captured = Module::read(format!("@fmod = global i8 0\n{USER}")).unwrap();
    assert_refused(captured.compile(&Options::new()), "`fmod`");
}

#[test]
fn a_routine_waits_for_the_constructors_that_it_may_need() {
    let jit = Jit::new();
    let text = "@answer = global double 0.0
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
          [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]
        define internal void @start() { store double 42.0, ptr @answer ret void }
        define double @get() { %answer = load double, ptr @answer ret double %answer }";
    let first = add(&jit, text).unwrap();
    let text =
        "declare double @get()\ndefine double @ask() { %n = call double @get() ret double %n }";
    let second = add(&jit, text).unwrap();
    for (module, name) in [(&first, "get"), (&second, "ask")] {
        assert_refused(
            module.routine::<unsafe extern "C" fn() -> f64>(name),
            "`initialize`",
        );
    }
    // SAFETY: The constructor only sets its module's variable.
    unsafe { second.initialize() };
    assert_eq!([number(&first, "get"), number(&second, "ask")], [42.0; 2]);
}

#[test]
fn a_name_for_a_module_s_address_keeps_that_alive_or_goes_with_it() {
    let jit = Jit::new();
    let first = add(&Jit::new(), "define double @one() { ret double 1.0 }").unwrap();
    jit.define("lent", first.address("one").unwrap());
    let text =
        "declare double @lent()\ndefine double @ask() { %n = call double @lent() ret double %n }";
    let user = add(&jit, text).unwrap();
    drop(first);
    assert_eq!(number(&user, "ask"), 1.0);
    drop(user);
    assert_refused(add(&jit, text), "undefined symbol `lent`");
}

#[test]
fn huge_thread_locals_are_refused() {
    let text = "@x = thread_local global [70368744177664 x i8] zeroinitializer";
    assert_refused(add(&Jit::new(), text), "limit of 1 GiB");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn constants_are_only_readable() {
    for padding in [1, 1 << 20] {
        let text = format!(
            r#"@plain = constant i8 1
            @listed = constant i8 1, section "own_table"
            @relocated = constant ptr @plain
            @variable = global [{padding} x i8] zeroinitializer
            define void @code() {{ ret void }}"#
        );
        let loaded = add(&Jit::new(), &text).unwrap();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let rights = ["plain", "listed", "relocated", "variable", "code"].map(|name| {
            let address = loaded.address(name).unwrap().addr();
            let of_line = |line: &str| {
                let (range, rest) = line.split_once(' ')?;
                let end = usize::from_str_radix(range.split_once('-')?.1, 16).ok()?;
                (address < end).then(|| rest[..3].to_owned())
            };
            maps.lines().find_map(of_line).unwrap()
        });
        assert_eq!(rights, ["r--", "r--", "r--", "rw-", "r-x"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs module assembly")]
fn assembly_is_judged_by_the_sections_that_it_makes() {
    let with = |assembly: &str| {
        let mut module = lindworm::ModuleBuilder::new();
        module.add_assembly(assembly);
        Jit::new().add(&Module::build(module).unwrap())
    };
    let function =
        ".text; f: .cfi_startproc; .cfi_personality 0x1b, f; .cfi_lsda 0x1b, f; nop; .cfi_endproc";
    for start in [
        r#".section ".eh_fram\145","a""#,
        ".irp n,frame\n.section .eh_\\n,\"a\"\n.endr",
        r#".section .eh_frame,"a"; .subsection 1"#,
        r#".section .eh_frame,"a",%progbits,unique,1"#,
    ] {
        assert_refused(
            with(&format!("{function}\n{start}\n.long 2147483000, 7, 7, 7")),
            ".eh_frame",
        );
    }
    with(&format!("{function}\n.data; .ascii \".eh_frame\"")).unwrap();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn a_library_that_lacks_a_name_is_refused_when_it_is_loaded() {
    let text = "declare void @absent_helper()\ndefine void @cached() { call void @absent_helper() ret void }";
    let folder = tempfile::tempdir().unwrap();
    let [object, library] = ["cached.o", "cached.so"].map(|name| folder.path().join(name));
    std::fs::write(&object, lindworm::compile(text, &Options::new()).unwrap()).unwrap();
    crate::output(
        Command::new("cc")
            .arg("-shared")
            .arg(&object)
            .arg("-o")
            .arg(&library),
    );
    // SAFETY: The library has no constructors.
    assert_refused(
        unsafe { Jit::new().load_library(&library) },
        "absent_helper",
    );
}
