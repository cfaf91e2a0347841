//! Lazy compilation and redefinition.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::collections::HashSet;
use std::panic::catch_unwind;
use std::sync::Barrier;
use std::sync::mpsc::channel;

use lindworm::reactor::{self, Recorder, Val};
use lindworm::{CSignature, CType, Error, Jit, Level, Module, ModuleBuilder, Stub};

use crate::{Unary, adding, call, calling, load, read};

fn stub(jit: &Jit, name: &str) -> Stub {
    jit.stub(name, &CSignature::new(CType::I64, &[CType::I64]))
        .unwrap()
}

#[test]
fn old_and_new_callers_follow_a_redirection_while_they_run() {
    let jit = Jit::new();
    let (stub, old) = (stub(&jit, "g"), load(&jit, &calling("f", "g")));
    stub.redirect(&jit.add(&adding("g", 0)).unwrap()).unwrap();
    let new = load(&jit, &calling("f", "g"));
    let bodies: Vec<_> = (1..=20)
        .map(|it| jit.add(&adding("g", it)).unwrap())
        .collect();
    std::thread::scope(|scope| {
        for caller in [&old, &new] {
            scope.spawn(move || {
                let mut seen = 0;
                while seen < 20 {
                    let next = call(caller, 0);
                    assert!((seen..=20).contains(&next));
                    seen = next;
                }
            });
        }
        bodies
            .into_iter()
            .for_each(|body| stub.redirect(&body).unwrap());
    });
}

#[test]
fn a_wrong_body_changes_nothing() {
    let jit = Jit::new();
    let stub = stub(&jit, "g");
    let routine: Unary = stub.routine().unwrap();
    stub.redirect(&jit.add(&adding("g", 1)).unwrap()).unwrap();
    for wrong in [
        adding("h", 2),
        read("define void @g(double %x) { ret void }"),
    ] {
        assert!(stub.redirect(&jit.add(&wrong).unwrap()).is_err());
    }
    assert!(stub.redirect(routine.module()).is_err());
    assert!(
        jit.stub("v", &CSignature::new(CType::I64, &[]).variadic(&[]))
            .is_err()
    );
    assert_eq!(call(&routine, 1), 2);
}

#[test]
fn a_lazy_body_is_made_once_and_a_failure_is_tried_again() {
    let (jit, (sender, attempts)) = (Jit::new(), channel());
    let (stub, routine) = (stub(&jit, "g"), load(&jit, &calling("f", "g")));
    let message = || {
        *catch_unwind(|| call(&routine, 0))
            .unwrap_err()
            .downcast::<String>()
            .unwrap()
    };
    assert_eq!(message(), "cannot call `g`: its stub has no body");
    let mut outcomes = vec![Ok(adding("g", 3)), Err(Error::new("not yet"))];
    stub.lazy(move || {
        sender.send(()).unwrap();
        jit.add(&outcomes.pop().unwrap()?)
    });
    assert_eq!(message(), "cannot call `g`: not yet");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(call(&routine, 1), 4));
        }
    });
    assert_eq!(attempts.try_iter().count(), 2);
}

#[test]
fn threads_race_through_lazy_stubs_while_others_redirect_them() {
    const LINKS: usize = 40;
    let (jit, (sender, made)) = (Jit::new(), channel());
    let name = |index: usize| format!("g{index}");
    let body = move |index: usize| match index {
        0 => adding(&name(0), 7),
        _ => calling(&name(index), &name(index - 1)),
    };
    let stubs = Vec::from_iter((0..LINKS).map(|index| stub(&jit, &name(index))));
    for (index, stub) in stubs.iter().enumerate() {
        let (jit, sender) = (jit.clone(), sender.clone());
        stub.lazy(move || {
            sender.send(index).unwrap();
            jit.add(&body(index))
        });
    }
    let start = Barrier::new(8);
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let (jit, stubs, start) = (&jit, &stubs, &start);
            scope.spawn(move || {
                start.wait();
                for index in (0..LINKS).map(|step| (7 * step + 5 * thread) % LINKS) {
                    if thread % 4 == 0 {
                        stubs[index]
                            .redirect(&jit.add(&body(index)).unwrap())
                            .unwrap();
                    }
                    assert_eq!(call(&stubs[index].routine().unwrap(), 1), 8);
                }
            });
        }
    });
    let made = Vec::from_iter(made.try_iter());
    assert_eq!(made.len(), HashSet::<_>::from_iter(&made).len());
}

#[test]
fn bodies_that_link_to_each_others_stubs_go_with_the_stubs() {
    let (jit, (sender, unloaded)) = (Jit::new(), channel());
    let stubs = [stub(&jit, "a"), stub(&jit, "b")];
    for (stub, body) in stubs.iter().zip([calling("a", "b"), calling("b", "a")]) {
        let (body, sender) = (jit.add(&body).unwrap(), sender.clone());
        body.on_unload(move |_| sender.send(()).unwrap());
        stub.redirect(&body).unwrap();
    }
    let survivor = load(&jit, &calling("f", "a"));
    drop(stubs);
    assert_eq!(unloaded.try_iter().count(), 2);
    assert!(jit.add(&calling("f", "a")).is_err());
    assert!(catch_unwind(|| call(&survivor, 0)).is_err());
}

#[test]
fn every_kind_of_argument_survives_lazy_compilation() {
    #[derive(Clone, Copy, Debug, PartialEq, reactor::Data)]
    #[repr(C)]
    struct Big {
        items: [i64; 4],
    }
    type Wide = unsafe extern "C" fn(f64, Big, i8, i64, i64, i64, i64, i64, i64) -> Big;
    let (big, word) = (
        CType::structure(&[CType::array(&CType::I64, 4)]),
        CType::I64,
    );
    let mut parameters = vec![CType::DOUBLE, big.clone(), CType::I8];
    parameters.resize(9, word);
    for level in [Level::O0, Level::O2] {
        let jit = Jit::with_level(level);
        let stub = jit
            .stub("g", &CSignature::new(big.clone(), &parameters))
            .unwrap();
        stub.lazy(move || {
            let mut module = ModuleBuilder::new();
            type Word<'f> = Val<'f, i64>;
            let body = |f: Recorder<Big>,
                        x: Val<f64>,
                        big: Val<Big>,
                        small: Val<i8>,
                        a: Word,
                        _: Word,
                        _: Word,
                        _: Word,
                        _: Word,
                        last: Word| {
                let items = f.var(big.get(Big::ITEMS));
                items.at(0).store(x.cast::<i64>());
                items.at(1).store(small.cast::<i64>());
                items.at(2).store(a * 10 + last);
                f.ret(big.with(Big::ITEMS, items));
            };
            reactor::define(&mut module, "g", body)?;
            jit.add(&Module::build(module)?)
        });
        let routine = stub.routine::<Wide>().unwrap();
        for _ in 0..2 {
            let result = unsafe { routine(2.0, Big { items: [9; 4] }, -3, 1, 2, 3, 4, 5, 6) };
            assert_eq!(result.items, [2, -3, 16, 9]);
        }
    }
}
