//! What names resolve to.

use crate::support::*;
use lindworm_code::*;
use lindworm_ir::*;
use lindworm_jit::Linker;

fn thread_local_address(global: Global) -> Assembly {
    let code = Assembly::framed().address(FIRST, global);
    code.call(Referent::Runtime(THREAD_LOCAL_HELPER)).leave()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs ifuncs")]
fn exact_names_and_ifuncs() {
    let mut program = Program::default();
    let own = program.function("\x01own", returning(3));
    program.data(own).visibility = Visibility::Hidden;
    let twin = program.declare("own");
    program.function("by_twin", calling(Referent::Global(twin)));
    program.function("by_runtime", calling(Referent::Runtime("own")));
    let resolver = program.function("resolver", locating(own));
    program.data(resolver).linkage = Linkage::Private;
    let ty = program.data(own).value_type;
    let chosen = program.add("chosen", ty, GlobalKind::IFunc(resolver.into()));
    program.function("by_ifunc", calling(Referent::Global(chosen)));
    program.check_both_ways(|find| {
        let names = ["by_twin", "by_runtime", "by_ifunc", "chosen"];
        assert_eq!(names.map(|name| find(name).call()), [3; 4]);
    });
}

#[test]
fn whatever_is_near_links_by_distance() {
    let mut program = Program::default();
    let mut names = Vec::new();
    for linkage in [
        Linkage::External,
        Linkage::Weak,
        Linkage::Internal,
        Linkage::Private,
    ] {
        for &visibility in Visibility::ALL {
            let name = format!("{linkage:?}{visibility:?}");
            let global = program.number(&name, 8);
            let data = program.data(global);
            (data.linkage, data.visibility, data.dso_local) = (linkage, visibility, true);
            let models = [SymbolModel::Pic, SymbolModel::Jit];
            if models
                .iter()
                .all(|&model| is_near(&program.module, global, model))
            {
                let code = Assembly::leaf().bytes(&[0x48, 0x8b, 0x05]);
                let code = code.field(RelocationKind::Relative32, Referent::Global(global), -4);
                program.function(names.push_mut(format!("read{name}")), code.bytes(&[0xc3]));
            }
        }
    }
    assert_eq!(names.len(), 7);
    program.check_both_ways(|find| assert!(names.iter().all(|name| find(name).call() == 8)));
}

#[test]
fn the_newest_living_definition_wins_but_a_weak_one_gives_way() {
    extern "C" fn host() -> i64 {
        1
    }
    let linker = Linker::new();
    let define = |value, linkage| {
        let mut program = Program::default();
        let function = program.function("answer", returning(value));
        program.data(function).linkage = linkage;
        program.load(&linker)
    };
    let mut user = Program::default();
    user.function("ask", calling(Referent::Runtime("answer")));
    linker.define("answer", host as *const u8);
    assert_eq!(find(&define(9, Linkage::Weak), "answer").call(), 1);
    let second = define(2, Linkage::External);
    let early_user = user.load(&linker);
    let third = define(3, Linkage::External);
    drop(second);
    let late_user = user.load(&linker);
    drop(third);
    assert_eq!(
        (
            find(&early_user, "ask").call(),
            find(&late_user, "ask").call()
        ),
        (2, 3)
    );
    drop((early_user, late_user));
    assert_eq!(find(&user.load(&linker), "ask").call(), 1);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glibc and GCC's runtime")]
fn the_compilers_runtime_needs_no_library() {
    let mut program = Program::default();
    let names = [
        "__divti3",
        "__floattidf",
        "__addtf3",
        "fmod",
        "_Unwind_Resume",
        "stat",
        "atexit",
    ];
    let more = [
        "__dso_handle",
        "pthread_atfork",
        "__truncsfbf2",
        "__cpu_model",
    ];
    let names = names.iter().chain(&more);
    let addresses: Vec<_> = names.map(|name| program.declare(name).into()).collect();
    program.variable("all", program.structure(&addresses));
    let module = program.load(&Linker::new());
    assert!(!find(&module, "all").read::<[usize; 11]>(0).contains(&0));
    let remainder: extern "C" fn(f64, f64) -> f64 = find(&module, "all").read(24);
    assert_eq!(remainder(7.5, 2.0), 1.5);
}

#[test]
fn mistakes_name_their_symbols() {
    let linker = Linker::new();
    let message = |program: &Program| {
        linker
            .load(program.jit_code())
            .unwrap_err()
            .message()
            .to_owned()
    };
    let mut program = Program::default();
    program.function("f", calling(Referent::Runtime("absent_one")));
    program.function("g", calling(Referent::Runtime("absent_two")));
    assert_eq!(
        message(&program),
        "undefined symbols `absent_one`, `absent_two`"
    );

    linker.define("distant", (1_usize << 60) as *const u8);
    let mut program = Program::default();
    let distant = program.declare("distant");
    program.function(
        "f",
        Assembly::leaf().field(RelocationKind::Relative32, Referent::Global(distant), 0),
    );
    assert_eq!(
        message(&program),
        "`distant` is out of reach of a 32-bit reference to it"
    );
    program.data(distant).thread_local = Some(ThreadLocalModel::GeneralDynamic);
    assert!(message(&program).starts_with("`distant` is thread-local in only one"));

    let mut program = Program::default();
    program.number("variable", 1);
    let routine = program.load(&linker).routine::<Nullary>("variable");
    assert!(routine.unwrap_err().message().contains("no function"));
    // SAFETY: There is no such library.
    let error = unsafe { linker.load_library("/no/such/library.so") }.unwrap_err();
    let cause = if cfg!(windows) {
        "not found"
    } else {
        "No such file"
    };
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn each_thread_has_its_own_variables_wherever_they_are_defined() {
    let directory = tempfile::tempdir().unwrap();
    let (source, library) = (directory.path().join("a.c"), directory.path().join("a.so"));
    std::fs::write(&source, "_Thread_local long in_library = 30;").unwrap();
    run(cc(&library).args(["-shared", "-fPIC"]).arg(&source));
    let linker = Linker::new();
    // SAFETY: The library has no code.
    unsafe { linker.load_library(&library) }.unwrap();

    let per_thread = Some(ThreadLocalModel::GeneralDynamic);
    let mut earlier = Program::default();
    let global = earlier.number("in_module", 20);
    earlier.data(global).thread_local = per_thread;
    let earlier = earlier.load(&linker);
    let mut program = Program::default();
    let globals = [
        program.number("zero", 0),
        program.number("ten", 10),
        program.declare_variable("in_module"),
        program.declare_variable("in_library"),
    ];
    program.data(globals[0]).align = Align::new(128);
    for (index, global) in globals.into_iter().enumerate() {
        program.data(global).thread_local = per_thread;
        program.function(&format!("f{index}"), thread_local_address(global));
    }
    let module = program.load(&linker);
    drop(earlier);

    let use_variables = || {
        let address = |index| Address(find(&module, &format!("f{index}")).call() as usize);
        assert_eq!((address(0).0 % 128, address(1)), (0, find(&module, "ten")));
        for index in 0..4 {
            assert_eq!(address(index).read::<i64>(0), 10 * index);
            address(index).write(0, -1);
            assert_eq!(address(index).read::<i64>(0), -1);
        }
    };
    use_variables();
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(use_variables)));
}
