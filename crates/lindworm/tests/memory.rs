//! Routines that are compiled and dropped leave memory flat. This has a process to itself.
//!
//! `LINDWORM_ROUTINES` sets how many there are.

use lindworm::{Jit, Module, ModuleBuilder, Type};

/// Counted exactly, and without the program's own file, whose pages come in as new code first runs.
fn resident_kilobytes() -> u64 {
    let totals = std::fs::read_to_string("/proc/self/smaps_rollup").unwrap();
    let kilobytes = |name| -> u64 {
        let line = totals.lines().find(|line| line.starts_with(name)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    kilobytes("Anonymous:") + kilobytes("Pss_Shmem:")
}

fn compile_and_drop(jit: &Jit, number: i64) {
    let (name, mut module) = (format!("routine{number}"), ModuleBuilder::new());
    let function = module.declare(&name, module.function_type(Type::I64, &[]));
    let mut f = module.define(function);
    f.ret(f.int(Type::I64, number));
    f.finish().unwrap();
    let loaded = jit.add(&Module::build(module).unwrap()).unwrap();
    let routine = loaded
        .routine::<unsafe extern "C" fn() -> i64>(name)
        .unwrap();
    // SAFETY: The function has this signature.
    assert_eq!(unsafe { routine() }, number);
}

#[test]
fn memory_stays_flat() {
    let count = std::env::var("LINDWORM_ROUTINES").map_or(4000, |it| it.parse().unwrap());
    let jit = Jit::new();
    (-200..0).for_each(|number| compile_and_drop(&jit, number));
    let before = resident_kilobytes();
    (0..count).for_each(|number| compile_and_drop(&jit, number));
    let after = resident_kilobytes();
    println!("{before} kB before and {after} kB after {count} routines");
    assert!(after < before + 128);
}
