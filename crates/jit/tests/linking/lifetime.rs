//! Starting modules, dropping them, and their memory.

use crate::support::*;
use lindworm_code::*;
use lindworm_ir::*;
use lindworm_jit::{Linker, LoadedModule, Routine};
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

fn constant_routine(linker: &Linker, value: i32) -> Routine<Nullary> {
    let mut program = Program::default();
    program.function("kernel", returning(value));
    program.load(linker).routine("kernel").unwrap()
}

fn call(routine: &Routine<Nullary>) -> i64 {
    // SAFETY: These routines only return a number.
    unsafe { routine() }
}

/// Logs 1, 2 and 3 when it starts, and 4, 5 and 6 when it ends.
fn logging_program() -> Program {
    let mut program = Program::default();
    let log = program.declare("trace");
    let [first, second, handler, fifth, sixth] =
        [1, 2, 4, 5, 6].map(|digit| program.function(&format!("log{digit}"), logging(log, digit)));
    let code = Assembly::framed().log(log, 3).address(FIRST, handler);
    let third = program.function("log3", code.call(Referent::Runtime("atexit")).leave());
    let entry = |(priority, function)| program.constructor(priority, function, Constant::NULL);
    let constructors = [(65535, second), (65535, third), (200, first)].map(entry);
    let destructors = [(200, sixth), (65535, fifth)].map(entry);
    program.list("llvm.global_ctors", &constructors);
    program.list("llvm.global_dtors", &destructors);
    program
}

#[test]
fn constructors_and_destructors_run_in_order() {
    static TRACE: AtomicI64 = AtomicI64::new(0);
    let linker = Linker::new();
    linker.define("trace", TRACE.as_ptr().cast());
    let mut program = logging_program();
    drop(linker.load(program.jit_code()));
    assert_eq!(TRACE.load(SeqCst), 0);
    let module = program.load(&linker);
    assert_eq!(TRACE.load(SeqCst), 123);
    drop(module);
    assert_eq!(TRACE.load(SeqCst), 123456);

    let log = program.module.globals.find(b"trace").unwrap();
    let initializer = Some(program.module.int(Type::I64, 0));
    program.data(log).kind = GlobalKind::Variable(Variable {
        initializer,
        ..Variable::default()
    });
    program.data(log).value_type = Type::I64;
    program.check_both_ways(|find| assert_eq!(find("trace").read::<i64>(0), 123));
}

#[test]
fn main_gets_its_arguments_and_destructors_wait_for_exit() {
    static TRACE: AtomicI64 = AtomicI64::new(0);
    extern "C" fn report() {
        println!("trace {}", TRACE.load(SeqCst));
    }
    if let Some(output) = in_own_process(&[]) {
        return assert!(output.contains("trace 123456"), "{output}");
    }
    let linker = Linker::new();
    linker.define("trace", TRACE.as_ptr().cast());
    let mut program = logging_program();
    // mov rax, [second + 8]; movzx eax, byte [rax]; add eax, first; ret
    let second = if cfg!(windows) { 2 } else { RSI };
    let [load, add] = [0x40 | second, 0xc0 | FIRST << 3];
    let code = [0x48, 0x8b, load, 8, 0x0f, 0xb6, 0x00, 0x01, add, 0xc3];
    program.function("main", Assembly::leaf().bytes(&code));
    let module = linker.load(program.jit_code()).unwrap();
    // SAFETY: The program is sound.
    let status = unsafe {
        libc::atexit(report);
        module.run_main(&["program", "A"])
    };
    assert_eq!((status.unwrap(), TRACE.load(SeqCst)), (67, 123));
}

#[test]
fn a_threads_destructor_keeps_its_module_loaded() {
    static TRACE: AtomicI64 = AtomicI64::new(0);
    let linker = Linker::new();
    linker.define("trace", TRACE.as_ptr().cast());
    let mut program = Program::default();
    let log = program.declare("trace");
    let [per_thread, per_module] = [1, 2].map(|digit| program.function("", logging(log, digit)));
    let code = Assembly::framed().address(FIRST, per_thread);
    program.function(
        "register",
        code.call(Referent::Runtime("__cxa_thread_atexit")).leave(),
    );
    program.list(
        "llvm.global_dtors",
        &[program.constructor(1, per_module, Constant::NULL)],
    );
    let module = program.load(&linker);
    let thread = std::thread::spawn(move || {
        find(&module, "register").call();
        drop(module);
        TRACE.load(SeqCst)
    });
    assert_eq!((thread.join().unwrap(), TRACE.load(SeqCst)), (0, 12));
}

#[test]
fn many_threads_load_at_once_and_routines_outlive_the_linker() {
    fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(Linker, LoadedModule, Routine<Nullary>, Code)>();
    let linker = Linker::new();
    let threads = [0, 1, 2, 3].map(|thread| {
        let linker = linker.clone();
        std::thread::spawn(move || {
            let values = 1000 * thread..1000 * thread + 1000;
            let routines = values.map(|value| (value, constant_routine(&linker, value)));
            routines
                .filter(|(value, _)| value % 3 == 0)
                .collect::<Vec<_>>()
        })
    });
    drop(linker);
    for (value, routine) in threads
        .into_iter()
        .flat_map(|thread| thread.join().unwrap())
    {
        assert_eq!(call(&routine), i64::from(value));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn small_modules_share_pages_that_are_never_writable_and_executable() {
    let linker = Linker::new();
    let routines: Vec<_> = (0..20)
        .map(|value| constant_routine(&linker, value))
        .collect();
    assert_eq!(*routines[0] as usize / 4096, *routines[19] as usize / 4096);
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(!maps.contains(" rwx"), "{maps}");
}

#[test]
fn modules_spill_into_further_chunks_and_reuse_their_gaps() {
    let linker = Linker::new();
    let load = |value: i32| {
        let mut program = Program::default();
        program.function("kernel", returning(value).bytes(&[0xcc; 50_000]));
        program.number("zero", 0);
        let module = program.load(&linker);
        assert_eq!(find(&module, "zero").read::<i64>(0), 0);
        find(&module, "zero").write(0, 1);
        (value, module)
    };
    let mut modules = Vec::new();
    for round in 0..4 {
        modules.extend((100 * round..100 * round + 100).map(load));
        for (value, module) in &modules {
            assert_eq!(find(module, "kernel").call(), i64::from(*value));
        }
        modules.retain(|(value, _)| value % 100 < 50 && value % 4 > round);
    }
}

#[test]
fn a_long_chain_of_modules_is_dropped_without_recursion() {
    let linker = Linker::new();
    let mut last = constant_routine(&linker, 7).module().clone();
    for index in 0..20_000 {
        let mut program = Program::default();
        let previous = match index {
            0 => program.declare("kernel"),
            _ => program.declare_variable(["kernel", "other"][index % 2]),
        };
        program.variable(["other", "kernel"][index % 2], previous);
        last = program.load(&linker);
    }
    let first = (0..20_000).fold(find(&last, "kernel"), |link, _| link.read(0));
    assert_eq!(first.call(), 7);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn memory_stays_flat() {
    if in_own_process(&[]).is_some() {
        return;
    }
    // The program's own file is left out: its pages come in as new code first runs.
    let resident_pages = || {
        let totals = std::fs::read_to_string("/proc/self/smaps_rollup").unwrap();
        let is_counted =
            |line: &&str| line.starts_with("Anonymous:") || line.starts_with("Pss_Shmem:");
        let pages = |line: &str| {
            line.split_whitespace()
                .nth(1)
                .unwrap()
                .parse::<i64>()
                .unwrap()
                / 4
        };
        totals.lines().filter(is_counted).map(pages).sum::<i64>()
    };
    let mut program = logging_program();
    let global = program.number("per_thread", 1);
    program.data(global).thread_local = Some(ThreadLocalModel::GeneralDynamic);
    let (linker, code, trace) = (Linker::new(), program.jit_code(), AtomicI64::new(0));
    linker.define("trace", trace.as_ptr().cast());
    let churn = |rounds| {
        for _ in 0..rounds {
            let module = linker.load(code.clone()).unwrap();
            // SAFETY: The program is sound.
            unsafe { module.initialize() };
            assert_eq!(find(&module, "per_thread").read::<i64>(0), 1);
            find(&module, "per_thread").write(0, 2);
        }
        resident_pages()
    };
    let before = churn(100);
    // A leak of 16 bytes a round would be 78 pages.
    assert!(churn(20_000) - before < 32);
}

#[test]
#[cfg(unix)]
fn after_a_fork_neither_process_disturbs_the_others_code() {
    if in_own_process(&[]).is_some() {
        return;
    }
    let linker = Linker::new();
    let [mut mine, mut yours] = [1, 2].map(|value| constant_routine(&linker, value));
    let (mut near, mut far) = std::os::unix::net::UnixStream::pair().unwrap();
    // SAFETY: The only other thread is waiting for this one, and holds no lock.
    let child = unsafe { libc::fork() };
    if child == 0 {
        std::mem::swap(&mut mine, &mut yours);
        std::mem::swap(&mut near, &mut far);
    }
    drop((yours, far));
    let new = constant_routine(&linker, child);
    std::io::Write::write_all(&mut near, &[0]).unwrap();
    std::io::Read::read_exact(&mut near, &mut [0]).unwrap();
    let results = (call(&mine), call(&new));
    let mut status = -1;
    // SAFETY: The child leaves at once, and the parent's status is writable.
    unsafe {
        if child == 0 {
            libc::_exit((results != (2, 0)).into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!((results, status), ((1, child.into()), 0));
}
