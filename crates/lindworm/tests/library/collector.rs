//! Built code under a moving collector that uses `gc-runtime`: C structs, unwinding, linked objects.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{catch_unwind, resume_unwind};
use std::process::Command;

use lindworm::{CSignature, CType, Function, Jit, Level, Module, ModuleBuilder, Options, Type};
use lindworm_gc_runtime::{Error, LastFrame, Location, Safepoints, records};

thread_local! {
    static SAFEPOINTS: RefCell<Safepoints> = RefCell::default();
    static LAST_FRAME: LastFrame = const { LastFrame::new() };
    static NOTED: RefCell<Vec<i64>> = RefCell::default();
}

/// An object is one number. Each collection moves all of them, and leaves -1 behind.
extern "C" fn allocate(number: i64) -> *mut i64 {
    let mut moved = HashMap::new();
    // SAFETY: Managed code has called this, and each of its bases points to a leaked number.
    let visit = |safepoints: &Safepoints, last_frame: &LastFrame| unsafe {
        safepoints.visit_roots(last_frame, |root| {
            let copy = || Box::into_raw(Box::new(root.base.cast::<i64>().replace(-1)));
            moved.entry(root.base).or_insert_with(copy).cast()
        })
    };
    SAFEPOINTS
        .with_borrow(|all| LAST_FRAME.with(|last| { visit }(all, last)))
        .unwrap();
    Box::into_raw(Box::new(number))
}

extern "C" fn note(number: i64) {
    NOTED.with_borrow_mut(|noted| noted.push(number));
}

extern "C-unwind" fn throw() {
    resume_unwind(Box::new(()));
}

extern "C" fn attempt(managed: extern "C-unwind" fn()) {
    let latest = || LAST_FRAME.with(|last| format!("{last:?}"));
    let before = latest();
    assert!(catch_unwind(|| managed()).is_err());
    assert_eq!(latest(), before);
}

/// What `run` notes, which is the same at each level.
fn noted(module: &Module) -> Vec<i64> {
    let [fast, optimized] = [Level::O0, Level::O2].map(|level| {
        let jit = Jit::with_level(level);
        jit.define("allocate", allocate as *const u8);
        jit.define("note", note as *const u8);
        jit.define("throw", throw as *const u8);
        jit.define("attempt", attempt as *const u8);
        jit.define("last_frame", LAST_FRAME.with(LastFrame::address));
        let loaded = jit.add(module).unwrap();
        SAFEPOINTS.take();
        SAFEPOINTS
            .with_borrow_mut(|it| it.add(loaded.stack_maps()))
            .unwrap();
        // SAFETY: Each test's `run` has this signature.
        unsafe { loaded.routine::<unsafe extern "C" fn()>("run").unwrap()() };
        NOTED.take()
    });
    assert_eq!(fast, optimized);
    fast
}

fn managed(module: &mut ModuleBuilder, name: &str, signature: &CSignature) -> Function {
    let last_frame = module.declare_global("last_frame", Type::PTR);
    let function = module.declare_c(name, signature);
    module.set_managed(function, last_frame);
    function
}

#[test]
fn c_structs_keep_their_pointers_however_they_are_passed() {
    use CType as C;
    let shapes: [&[CType]; 5] = [
        &[C::MANAGED],
        &[C::I32, C::MANAGED],
        &[C::DOUBLE, C::MANAGED],
        &[C::MANAGED, C::MANAGED],
        &[C::MANAGED, C::I64, C::I64, C::MANAGED],
    ];
    for (fields, padding) in shapes
        .into_iter()
        .flat_map(|it| [0, 5, 7, 8].map(|count| (it, count)))
    {
        let (ty, last) = (C::structure(fields), fields.len() - 1);
        let mut module = ModuleBuilder::new();
        let allocate = module.declare_c("allocate", &CSignature::new(C::MANAGED, &[C::I64]));
        let note = module.declare_c("note", &CSignature::new(C::VOID, &[C::I64]));
        module.set_leaf(note);
        let parameters = [vec![C::I64; padding], vec![ty.clone()]].concat();
        let echo = managed(
            &mut module,
            "echo",
            &CSignature::new(ty.clone(), &parameters),
        );
        let run = managed(&mut module, "run", &CSignature::new(C::VOID, &[]));
        let seven = module.int(Type::I64, 7);

        let mut f = module.define(echo);
        f.call(allocate, &[seven]);
        f.ret(f.parameter(padding));
        f.finish().unwrap();

        let mut f = module.define(run);
        let (given, object) = (f.c_alloca(&ty), f.call(allocate, &[seven]));
        let field = f.c_field(&ty, given, last);
        f.store(object, field);
        let echoed = f.call(echo, &[vec![seven; padding], vec![given]].concat());
        f.call(allocate, &[seven]);
        for copy in [given, echoed] {
            let field = f.c_field(&ty, copy, last);
            let object = f.load(Type::MANAGED, field);
            let number = f.load(Type::I64, object);
            f.call(note, &[number]);
        }
        f.ret_void();
        f.finish().unwrap();
        assert_eq!(noted(&Module::build(module).unwrap()), [7, 7], "{fields:?}");
    }
}

#[test]
fn the_oracle_never_makes_a_managed_pointer_an_integer() {
    let lowered = |triple, fields: &[CType]| {
        let (module, ty) = (ModuleBuilder::for_target(triple), CType::structure(fields));
        let lowering = module.lower(&CSignature::new(ty.clone(), &[ty]));
        lowering.map(|it| {
            module
                .type_name(it.function_type)
                .replace("ptr addrspace(1)", "P")
        })
    };
    let mixed = [CType::I32, CType::MANAGED];
    assert_eq!(
        lowered("x86_64-linux-gnu", &mixed).unwrap(),
        "{ i32, P } (i32, P)"
    );
    assert_eq!(
        lowered("aarch64-linux-gnu", &mixed).unwrap(),
        "[1 x { i64, P }] ([1 x { i64, P }])"
    );
    assert_eq!(
        lowered("x86_64-pc-windows-msvc", &mixed[1..]).unwrap(),
        "P (P)"
    );
    let hidden = lowered("x86_64-linux-gnu", &[CType::union(&mixed)]).unwrap_err();
    assert!(
        hidden
            .to_string()
            .contains("a union cannot hold a managed pointer")
    );
}

fn read(text: &str) -> Module {
    let managed = r#""gc-last-frame"="last_frame" gc "statepoint-example""#;
    let text = text
        .replace("MP", "ptr addrspace(1)")
        .replace("MANAGED", managed)
        .replace("__gcc_personality_v0", crate::PERSONALITY);
    let prelude = "@last_frame = external global ptr\ndeclare ptr addrspace(1) @allocate(i64)\n";
    Module::read(format!("{prelude}{text}")).unwrap()
}

#[test]
#[cfg_attr(target_env = "msvc", ignore = "needs GCC's personality")]
fn landing_pads_get_relocated_pointers_and_unwinding_unlists_frames() {
    let module = read(
        r#"
        declare void @note(i64) "gc-leaf-function"
        declare void @throw()
        declare void @attempt(ptr)
        declare i32 @__gcc_personality_v0(...)
        define void @deep() MANAGED {
          call MP @allocate(i64 0)
          call void @throw()
          ret void
        }
        define void @cleans_up() MANAGED personality ptr @__gcc_personality_v0 {
          %object = call MP @allocate(i64 5)
          %which = load i64, MP %object
          %far = getelementptr [1 x [1 x [1 x i8]]], MP %object, i64 %which, i64 %which, i64 %which
          %farther = getelementptr i8, MP %far, i64 %which
          invoke void @deep() to label %end unwind label %pad
        pad:
          %exception = landingpad { ptr, i32 } cleanup
          call MP @allocate(i64 0)
          %back = getelementptr i8, MP %farther, i64 -20
          %number = load i64, MP %back
          call void @note(i64 %number)
          resume { ptr, i32 } %exception
        end:
          ret void
        }
        define void @run() MANAGED {
          %object = call MP @allocate(i64 6)
          call void @attempt(ptr @cleans_up)
          call MP @allocate(i64 0)
          %number = load i64, MP %object
          call void @note(i64 %number)
          ret void
        }"#,
    );
    assert_eq!(noted(&module), [5, 6]);
}

#[test]
fn a_record_has_the_id_and_the_deoptimization_state() {
    let module = read(
        r#"define void @run(i32 %n) MANAGED {
             call MP @allocate(i64 0) "statepoint-id"="9" [ "deopt"(i8 -2, i64 8589934592, i32 %n) ]
             ret void
           }"#,
    );
    let jit = Jit::new();
    jit.define("allocate", allocate as *const u8);
    jit.define("last_frame", LAST_FRAME.with(LastFrame::address));
    let loaded = jit.add(&module).unwrap();
    let [record] = records(loaded.stack_maps()).unwrap().try_into().unwrap();
    assert_eq!(
        (record.id, record.function),
        (9, loaded.address("run").unwrap().addr())
    );
    assert_eq!(
        record.locations[..5],
        [0, 0, 3, -2, 1 << 33].map(Location::Constant)
    );
    assert!(matches!(
        record.locations[5..],
        [Location::Slot { size: 4, .. }]
    ));
}

#[test]
fn a_frame_whose_map_is_missing_is_an_error() {
    extern "C" fn walk() {
        // SAFETY: Managed code has called this.
        let frames = LAST_FRAME.with(|last| unsafe { Safepoints::new().frames(last) });
        note(matches!(frames, Err(Error::UnknownFrame(_))).into());
    }
    let jit = Jit::new();
    jit.define("walk", walk as *const u8);
    jit.define("last_frame", LAST_FRAME.with(LastFrame::address));
    let text = "declare void @walk()\ndefine void @run() MANAGED {\ncall void @walk()\nret void\n}";
    let run = jit
        .add(&read(text))
        .unwrap()
        .routine::<unsafe extern "C" fn()>("run")
        .unwrap();
    // SAFETY: That is its signature.
    unsafe { run() };
    assert_eq!(NOTED.take(), [1]);
}

const LINKED_RUNTIME: &str = r#"
    use lindworm_gc_runtime::{LastFrame, Safepoints};
    #[unsafe(no_mangle)]
    static last_frame: LastFrame = LastFrame::new();
    unsafe extern "C" { fn first() -> i64; }
    #[unsafe(no_mangle)]
    unsafe extern "C" fn allocate(number: i64) -> *mut i64 {
        let mut safepoints = Safepoints::new();
        safepoints.add_linked().unwrap();
        let copy = |old: *mut i64| Box::into_raw(Box::new(old.replace(-1)));
        safepoints.visit_roots(&last_frame, |root| copy(root.base.cast()).cast()).unwrap();
        Box::into_raw(Box::new(number))
    }
    fn main() { print!("{}", unsafe { first() }); }"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs rustc and ELF")]
fn the_runtime_finds_the_maps_of_every_linked_object() {
    let function = |name: &str, number: u32, then: &str| {
        format!(
            "define {name}() MANAGED {{
               %object = call MP @allocate(i64 {number})
               %other = {then}
               %own = load i64, MP %object
               %sum = add i64 %own, %other
               ret i64 %sum
             }}\n"
        )
    };
    let shared = function(
        "linkonce_odr i64 @shared",
        300,
        "ptrtoint ptr null to i64\ncall MP @allocate(i64 0)",
    );
    let shared = format!(
        "$shared = comdat any\n{}",
        shared.replace(
            "MANAGED",
            r#""gc-last-frame"="last_frame" comdat gc "coreclr""#
        )
    );
    let texts = [
        function("i64 @first", 1, "call i64 @second()") + "declare i64 @second()\n" + &shared,
        function("i64 @second", 20, "call i64 @shared()") + &shared,
    ];
    let directory = tempfile::tempdir().unwrap();
    let rustc = || {
        let mut command = Command::new("rustc");
        command.current_dir(directory.path());
        command
    };
    let library = concat!(env!("CARGO_MANIFEST_DIR"), "/../gc-runtime/src/lib.rs");
    crate::output(rustc().args([
        "--edition=2024",
        "--crate-type=rlib",
        "--crate-name=gc",
        library,
    ]));
    let mut link = rustc();
    for (name, text) in ["first.o", "second.o"].into_iter().zip(texts) {
        std::fs::write(
            directory.path().join(name),
            read(&text).compile(&Options::new()).unwrap(),
        )
        .unwrap();
        link.arg(format!("-Clink-arg={name}"));
    }
    std::fs::write(directory.path().join("main.rs"), LINKED_RUNTIME).unwrap();
    link.args([
        "--edition=2021",
        "--extern=lindworm_gc_runtime=libgc.rlib",
        "main.rs",
    ]);
    crate::output(link.arg("-Clink-arg=-Wl,--gc-sections,-z,text"));
    assert_eq!(
        crate::output(&mut Command::new(directory.path().join("main"))),
        "321"
    );
}

#[test]
#[cfg_attr(target_env = "msvc", ignore = "needs GCC's personality")]
fn a_panic_takes_the_frames_that_it_leaves_off_the_list() {
    // `again` comes back through the host, so three records of one call are on the list. `guarded`
    // has a personality of its own, and its call has no landing pad.
    let module = Module::read(
        r#"@last_frame = external global ptr
        @llvm.compiler.used = appending global [1 x ptr] [ptr @last_frame], section "llvm.metadata"
        @depth = global i32 0
        @next = global [4 x ptr] [ptr @again, ptr @again, ptr @guarded, ptr @throw]
        declare ptr addrspace(1) @allocate(i64)
        declare void @note(i64) "gc-leaf-function"
        declare void @throw()
        declare void @attempt(ptr)
        declare i32 @__gcc_personality_v0(...)
        define void @guarded() #0 gc "statepoint-example" personality ptr @__gcc_personality_v0 {
          call void @throw()
          ret void
        }
        define void @again() #0 gc "statepoint-example" {
          %depth = atomicrmw add ptr @depth, i32 1 monotonic
          %place = getelementptr ptr, ptr @next, i32 %depth
          %next = load ptr, ptr %place
          call void %next()
          ret void
        }
        define void @run() #0 gc "statepoint-example" {
          %object = call ptr addrspace(1) @allocate(i64 7)
          call void @attempt(ptr @again)
          call ptr addrspace(1) @allocate(i64 8)
          %number = load i64, ptr addrspace(1) %object
          call void @note(i64 %number)
          ret void
        }
        attributes #0 = { noinline "gc-last-frame"="last_frame" }"#
            .replace("__gcc_personality_v0", crate::PERSONALITY),
    );
    assert_eq!(noted(&module.unwrap()), [7]);
}
