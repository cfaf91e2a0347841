//! A routine traps just where Rust panics. Each trap ends a process of its own.

use std::process::{Command, ExitStatus};

use lindworm::reactor::*;

use crate::{jits, routines};

/// SIGILL on x86-64, and SIGTRAP on AArch64.
#[cfg(unix)]
fn has_trapped(status: ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status)
        == Some(if cfg!(target_arch = "x86_64") { 4 } else { 5 })
}

/// `STATUS_ILLEGAL_INSTRUCTION`
#[cfg(windows)]
fn has_trapped(status: ExitStatus) -> bool {
    status.code() == Some(0xc000_001d_u32 as i32)
}

type Case = for<'f> fn(Recorder<'f, i8>, Val<'f, i8>, Val<'f, i8>) -> Val<'f, i8>;

/// Each with operands at which it traps, and some at which it gives 4.
#[rustfmt::skip]
const CASES: [(Case, [i8; 2], [i8; 2]); 8] = [
    (|_, a, b| a / b, [7, 0], [-4, -1]),
    (|_, a, b| a / b, [i8::MIN, -1], [i8::MIN, -32]),
    (|_, a, _| a / -1, [i8::MIN, 0], [-4, 0]),
    (|_, a, b| (a.cast::<u8>() % b.cast::<u8>()).cast(), [7, 0], [4, -1]),
    (|f, a, b| (a.splat() / f.vector([f.val(1), b])).lane(1), [7, 0], [8, 2]),
    (|_, a, b| a.clamp(4, b), [0, 3], [0, 4]),
    (|_, a, b| a.cast::<f32>().clamp(4.0, 32.0 / b.cast::<f32>()).cast(), [0, 9], [0, 8]),
    (|f, a, b| { let mut count = f.var(0); f.for_step(0, a, b, |_| count += 1); count.get() }, [7, 0], [7, 2]),
];

#[test]
fn routines_trap_where_rust_panics() {
    let chosen = std::env::var("LINDWORM_TRAP").ok();
    for (level, jit) in jits().iter().enumerate() {
        for (number, (body, bad, good)) in CASES.into_iter().enumerate() {
            let routine =
                jit.function(|f: Recorder<i8>, a: Val<i8>, b: Val<i8>| f.ret(body(f, a, b)));
            let (routine, name) = (routine.unwrap(), format!("{level} {number}"));
            assert_eq!(unsafe { routine(good[0], good[1]) }, 4, "{name}");
            if chosen.as_ref() == Some(&name) {
                unsafe { routine(bad[0], bad[1]) };
            } else if chosen.is_none() {
                let mut child = Command::new(std::env::current_exe().unwrap());
                child.arg("routines_trap_where").env("LINDWORM_TRAP", &name);
                assert!(has_trapped(child.output().unwrap().status), "{name}");
            }
        }
    }
}

#[test]
fn clamp_keeps_a_nan_and_the_sign_of_zero() {
    for clamp in routines!(|f: Recorder<f64>, x: Val<f64>| f.ret(x.clamp(0.0, 1.0))) {
        for x in [f64::NAN, -0.0, -1.0, 0.5, 2.0] {
            assert_eq!(unsafe { clamp(x) }.to_bits(), x.clamp(0.0, 1.0).to_bits());
        }
    }
}

#[test]
fn unchecked_division_makes_no_test() {
    let mut module = lindworm::ModuleBuilder::new();
    let body = |f: Recorder<i32>, a: Val<i32>, b: Val<i32>| {
        f.ret(a.unchecked_div(b) + a.unchecked_rem(b) + a / 3)
    };
    let defined = define(&mut module, "f", body).unwrap();
    let module = lindworm::Module::build(module).unwrap();
    assert!(!module.to_string().contains("icmp"));
    let routine = defined.routine(&lindworm::Jit::new().add(&module).unwrap());
    assert_eq!(unsafe { routine.unwrap()(-7, 2) }, -3 - 1 - 2);
}
