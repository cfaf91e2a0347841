//! Routines in objects, and what they print.

use std::process::Command;

use lindworm::reactor::*;
use lindworm::{Level, Module, ModuleBuilder, Options};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn an_object_links_and_prints() {
    check(ModuleBuilder::new(), "cc", &["env"]);
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn an_object_for_aarch64_prints_the_same() {
    let emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"];
    check(
        ModuleBuilder::for_target("aarch64-linux-gnu"),
        "aarch64-linux-gnu-gcc",
        &emulator,
    );
}

fn check(mut module: ModuleBuilder, linker: &str, runner: &[&str]) {
    let mut line = 0;
    define(&mut module, "main", |f: Recorder<i32>, count: Val<i32>| {
        let (vector, total) = (count.cast::<f32>() * 0.5, f.var(-count));
        let vector = f.val(Vector([1.0_f32, 3.0])) * vector;
        f.print("{1} {0} 100% {{{2}}}\n", &[&total, &vector, &count.eq(1)]);
        f.print("{} {} {} {}\n", &[&u64::MAX, &-3_i8, &0.1, &[Half(0x3c00)]]);
        f.print(
            "{} {} {} {}\n",
            &[&i128::MIN, &u128::MAX, &0_i128, &10_u128.pow(18)],
        );
        line = line!() + 1;
        watch!(f, count, total + 5);
        f.ret(0);
    })
    .unwrap();
    let module = Module::build(module).unwrap();
    let wide = format!("{} {} 0 {}", i128::MIN, u128::MAX, 10_u128.pow(18));
    let expected = format!(
        "[0.5, 1.5] -1 100% {{true}}\n{} -3 0.10000000000000001 [1]\n{wide}\n",
        u64::MAX
    );
    for level in [Level::O0, Level::O2] {
        let directory = tempfile::tempdir().unwrap();
        let (object, program) = (
            directory.path().join("main.o"),
            directory.path().join("main"),
        );
        std::fs::write(
            &object,
            module.compile(&Options::new().level(level)).unwrap(),
        )
        .unwrap();
        let linked = Command::new(linker)
            .arg(&object)
            .arg("-o")
            .arg(&program)
            .status();
        assert!(linked.unwrap().success());
        let output = Command::new(runner[0])
            .args(&runner[1..])
            .arg(program)
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
        let watched = format!("{}:{line}: count = 1, total + 5 = 4\n", file!());
        assert_eq!(String::from_utf8_lossy(&output.stderr), watched);
    }
}
