use lindworm::reactor::*;
use lindworm::{Module, ModuleBuilder};

use crate::routines;

#[test]
fn only_a_variable_with_an_address_touches_memory() {
    let text = |takes_address: bool| {
        let mut module = ModuleBuilder::new();
        define(&mut module, "sum", |f: Recorder<i64>, n: Val<i64>| {
            let mut total = f.var(0);
            f.for_range(0, n, |i| f.when(i.ne(3), || total += i));
            if takes_address {
                total.address().store(1);
            }
            f.ret(total);
        })
        .unwrap();
        Module::build(module).unwrap().to_string()
    };
    let count = |text: &str| ["alloca", "store", "load", "phi"].map(|it| text.matches(it).count());
    assert_eq!(count(&text(false))[..3], [0, 0, 0]);
    assert_eq!(count(&text(true))[..3], [1, 2, 1]);
    assert_eq!(count(&text(true))[3], count(&text(false))[3]);
}

#[test]
fn an_address_that_is_taken_in_a_branch_holds_after_it() {
    for routine in routines!(|f: Recorder<i32>, which: Val<bool>| {
        let (a, b, chosen) = (f.var(1), f.var(2), f.var(std::ptr::null_mut::<i32>()));
        f.if_else(
            which,
            || chosen.set(a.address()),
            || chosen.set(b.address()),
        );
        chosen.get().store(7);
        f.ret(10 * a + b);
    }) {
        assert_eq!(
            [true, false].map(|which| unsafe { routine(which) }),
            [72, 17]
        );
    }
}

#[test]
fn a_pointer_comes_round_a_loop() {
    for routine in routines!(|f: Recorder<i32>, n: Val<i32>| {
        let (total, pointer) = (f.var(100), f.var(f.var(0).address()));
        f.for_range(0, n, |_| {
            pointer.get().store(pointer.get().load() + 1);
            pointer.set(total.address());
        });
        f.ret(total);
    }) {
        assert_eq!([0, 1, 5].map(|n| unsafe { routine(n) }), [100, 100, 104]);
    }
}

enum Statement {
    Add(usize, usize),
    AddThroughPointer(usize),
    Branch(usize, Vec<Statement>, Vec<Statement>),
    Loop(Vec<Statement>),
    Break(usize),
    Continue(usize),
}

fn block(random: &mut fastrand::Rng, depth: u32, in_loop: bool) -> Vec<Statement> {
    let statement = |_| match (random.u32(..7), random.usize(..4)) {
        (0, at) => Statement::AddThroughPointer(at),
        (1 | 2, at) if depth > 0 => {
            let then = block(random, depth - 1, in_loop);
            Statement::Branch(at, then, block(random, depth - 1, in_loop))
        }
        (3, _) if depth > 0 => Statement::Loop(block(random, depth - 1, true)),
        (4, at) if in_loop && random.bool() => Statement::Break(at),
        (4, at) if in_loop => Statement::Continue(at),
        (_, at) => Statement::Add(at, random.usize(..4)),
    };
    (0..3).map(statement).collect()
}

fn record(f: Recorder<u32>, vars: [Var<u32>; 4], block: &[Statement]) {
    let is_odd = |at: usize| (vars[at] & 1).eq(1);
    for statement in block {
        match statement {
            &Statement::Add(to, from) => vars[to].set(vars[to] * 3 + vars[from] + 1),
            &Statement::AddThroughPointer(at) => {
                let address = vars[at].address();
                address.store(address.load() + 5);
            }
            Statement::Branch(at, then, otherwise) => {
                f.if_else(
                    is_odd(*at),
                    || record(f, vars, then),
                    || record(f, vars, otherwise),
                );
            }
            Statement::Loop(body) => f.for_range(0, 3, |_| record(f, vars, body)),
            &Statement::Break(at) => f.when(is_odd(at), || f.break_loop()),
            &Statement::Continue(at) => f.when(is_odd(at), || f.continue_loop()),
        }
    }
}

/// Gives whether a `break` or a `continue` ended the block early.
fn run(vars: &mut [u32; 4], block: &[Statement]) -> Result<(), bool> {
    for statement in block {
        match statement {
            &Statement::Add(to, from) => {
                vars[to] = vars[to]
                    .wrapping_mul(3)
                    .wrapping_add(vars[from])
                    .wrapping_add(1);
            }
            &Statement::AddThroughPointer(at) => vars[at] = vars[at].wrapping_add(5),
            Statement::Branch(at, then, _) if vars[*at] & 1 == 1 => run(vars, then)?,
            Statement::Branch(_, _, otherwise) => run(vars, otherwise)?,
            Statement::Loop(body) => _ = (0..3).any(|_| run(vars, body) == Err(true)),
            &Statement::Break(at) if vars[at] & 1 == 1 => return Err(true),
            &Statement::Continue(at) if vars[at] & 1 == 1 => return Err(false),
            Statement::Break(_) | Statement::Continue(_) => {}
        }
    }
    Ok(())
}

#[test]
fn variables_keep_their_values_wherever_they_materialise() {
    let mut compiled = 0;
    for (seed, jit) in (0..200).flat_map(|seed| crate::jits().map(|jit| (seed, jit))) {
        let mut random = fastrand::Rng::with_seed(seed);
        let program = block(&mut random, 3, false);
        let routine = jit.function(|f: Recorder<u32>, state: Val<*mut [u32; 4]>| {
            let vars = state.load().elements().map(|it| f.var(it));
            record(f, vars, &program);
            (0..4).for_each(|at| state.cast::<u32>().at(at).store(vars[at]));
            f.ret(0);
        });
        match routine {
            Err(error) => assert!(error.message().contains("before the loop"), "{error}"),
            Ok(routine) => {
                compiled += 1;
                for _ in 0..8 {
                    let mut found = [(); 4].map(|()| random.u32(..));
                    let mut expected = found;
                    run(&mut expected, &program).unwrap();
                    unsafe { routine(&mut found) };
                    assert_eq!(found, expected, "seed {seed}");
                }
            }
        }
    }
    assert!(compiled > 200, "{compiled}");
}
