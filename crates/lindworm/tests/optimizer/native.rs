//! Compiled code against the interpreter: in the JIT, and as objects for both targets.

use std::fmt::Write;
use std::process::Command;

use lindworm::{Jit, Level, Module, Options, Routine};

use crate::generate::Flavour;
use crate::{Trial, trials};

type Entry = unsafe extern "C-unwind" fn(u64, u64) -> u64;

const LEVELS: [Level; 3] = [Level::O0, Level::O1, Level::O2];

/// How many modules are linked into one program.
const BATCH: usize = 100;

#[test]
fn the_jit_computes_what_the_interpreter_does() {
    let (jits, mut compared) = (LEVELS.map(Jit::with_level), 0);
    for trial in trials(60).filter(|it| it.flavour != Flavour::Throwing) {
        let module = Module::read(&trial.text).unwrap();
        for jit in &jits {
            let loaded = jit
                .add(&module)
                .unwrap_or_else(|error| panic!("seed {}: {error}", trial.seed));
            let routine: Routine<Entry> = loaded.routine(trial.entry()).unwrap();
            for ([x, y], wanted) in trial.results() {
                // SAFETY: The interpreter has found no undefined behaviour on this input.
                assert_eq!(unsafe { routine(x, y) }, wanted, "seed {}", trial.seed);
                compared += 1;
            }
        }
    }
    assert!(compared > 0);
}

/// A C program that calls each trial's function, and names the first that is wrong.
fn checker(trials: &[Trial]) -> String {
    let mut text = String::from("#include <stdio.h>\nint main(void) {\n");
    for trial in trials {
        let entry = trial.entry();
        writeln!(text, "unsigned long {entry}(unsigned long, unsigned long);").unwrap();
        writeln!(text, "puts(\"{entry}\"), fflush(stdout);").unwrap();
        for ([x, y], wanted) in trial.results() {
            writeln!(text, "if ({entry}({x}u, {y}u) != {wanted}u) return 1;").unwrap();
        }
    }
    text + "}\n"
}

/// `linker` and `runner` are commands with their first arguments.
fn check_objects(
    triple: &str,
    linker: &[&str],
    runner: &[&str],
    mut trials: impl Iterator<Item = Trial>,
) {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        name.to_owned()
    };
    let run = |words: &[&str]| {
        Command::new(words[0])
            .args(&words[1..])
            .current_dir(&folder)
            .output()
            .unwrap()
    };
    while let batch @ [_, ..] = &Vec::from_iter(trials.by_ref().take(BATCH))[..] {
        for level in LEVELS {
            let options = Options::new().level(level).target(triple);
            let object = |trial: &Trial| {
                let object = Module::read(&trial.text).unwrap().compile(&options);
                let object = object.unwrap_or_else(|error| panic!("seed {}: {error}", trial.seed));
                write(&format!("{}.o", trial.seed), &object)
            };
            let mut inputs: Vec<String> = batch.iter().map(object).collect();
            inputs.push(write("main.c", checker(batch).as_bytes()));
            let inputs = Vec::from_iter(inputs.iter().map(String::as_str));
            let linked = run(&[
                &linker[..1],
                &inputs,
                &linker[1..],
                &["-lm", "-o", "program"],
            ]
            .concat());
            assert!(
                linked.status.success(),
                "{}",
                String::from_utf8_lossy(&linked.stderr)
            );
            let done = run(&[runner, &["./program"]].concat());
            let printed = String::from_utf8_lossy(&done.stdout);
            assert!(
                done.status.success(),
                "{level:?}: {} in {:?}",
                done.status,
                printed.lines().last()
            );
        }
    }
}

#[test]
#[ignore = "needs libstdc++"]
fn objects_for_x86_64_compute_what_the_interpreter_does() {
    check_objects(
        "x86_64-linux-gnu",
        &["cc", "-lstdc++"],
        &["env"],
        trials(60),
    );
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn objects_for_aarch64_compute_what_the_interpreter_does() {
    let qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"];
    check_objects(
        "aarch64-linux-gnu",
        &["aarch64-linux-gnu-gcc", "-lstdc++"],
        &qemu,
        trials(60),
    );
}
