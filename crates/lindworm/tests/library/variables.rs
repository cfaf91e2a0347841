//! Variables in random flow graphs, against an interpreter.

use lindworm::{IntPredicate, Jit, Type};

use crate::{build, call, load, run};

const VARIABLES: usize = 4;
const FUEL: i64 = 40;

/// Assignments `a = b * 3 + c`, or copies, then a choice of block by a variable's low bits.
struct Step {
    assignments: Vec<([usize; 3], bool)>,
    chooser: usize,
    targets: [usize; 3],
}

fn interpret(steps: &[Step], argument: i64) -> i64 {
    let (mut values, mut at) = ([argument, 1, 2, 3], 0);
    for _ in 0..FUEL {
        for &([a, b, c], is_copy) in &steps[at].assignments {
            let mixed = values[b].wrapping_mul(3).wrapping_add(values[c]);
            values[a] = if is_copy { values[b] } else { mixed };
        }
        at = steps[at].targets[(values[steps[at].chooser] as usize & 3).min(2)];
    }
    values
        .into_iter()
        .fold(0, |all, value| all.wrapping_mul(31) ^ value)
}

#[test]
fn any_flow_graph_in_any_order_computes_what_the_interpreter_does() {
    let (mut dice, jit) = (crate::dice(), Jit::new());
    for _ in 0..300 {
        let (count, is_sparse) = (dice.usize(1..48), dice.bool());
        let step = |_| Step {
            assignments: (0..if is_sparse {
                dice.usize(..8) / 7
            } else {
                dice.usize(..3)
            })
                .map(|_| ([(); 3].map(|()| dice.usize(..VARIABLES)), dice.bool()))
                .collect(),
            chooser: dice.usize(..VARIABLES),
            targets: [(); 3].map(|()| dice.usize(..count)),
        };
        let steps: Vec<_> = (0..count).map(step).collect();
        let mut order: Vec<_> = (0..count).collect();
        dice.shuffle(&mut order);
        let module = build(|f, argument| {
            let numbers = [0, 1, 2, 3, 31, FUEL].map(|number| f.int(Type::I64, number));
            let [zero, one, two, three, prime, fuel] = numbers;
            let (values, fuel) = (
                [argument, one, two, three].map(|it| f.variable(it)),
                f.variable(fuel),
            );
            let (blocks, done): (Vec<_>, _) =
                (steps.iter().map(|_| f.block()).collect(), f.block());
            f.br(blocks[0]);
            for index in order {
                let (step, choose) = (&steps[index], f.block());
                f.switch_to(blocks[index]);
                for &([a, b, c], is_copy) in &step.assignments {
                    let (b, c) = (f.get(values[b]), f.get(values[c]));
                    let product = f.mul(b, three);
                    let mixed = f.add(product, c);
                    f.set(values[a], if is_copy { b } else { mixed });
                }
                let left = f.get(fuel);
                let (less, is_last) = (f.sub(left, one), f.icmp(IntPredicate::Eq, left, one));
                f.set(fuel, less);
                f.cond_br(is_last, done, choose);
                f.switch_to(choose);
                let chooser = f.get(values[step.chooser]);
                let (bits, targets) = (f.and(chooser, three), step.targets.map(|it| blocks[it]));
                f.switch(bits, targets[2], &[(zero, targets[0]), (one, targets[1])]);
            }
            f.switch_to(done);
            values.into_iter().fold(zero, |all, variable| {
                let (spread, value) = (f.mul(all, prime), f.get(variable));
                f.xor(spread, value)
            })
        });
        let (routine, argument) = (load(&jit, &module.unwrap()), dice.i64(..));
        assert_eq!(call(&routine, argument), interpret(&steps, argument));
    }
}

#[test]
fn a_long_chain_needs_no_stack_and_an_unchanged_variable_no_phi() {
    let module = build(|f, argument| {
        let (variable, odd) = (f.variable(argument), f.trunc(argument, Type::I1));
        for _ in 0..20_000 {
            let (side, join) = (f.block(), f.block());
            f.cond_br(odd, side, join);
            f.switch_to(side);
            f.br(join);
            f.switch_to(join);
        }
        f.get(variable)
    });
    let text = module.unwrap().to_string();
    assert!(!text.contains("phi") && text.contains("ret i64 %0"));
}

#[test]
fn a_path_that_skips_a_variable_reads_zero() {
    let skipped_if_odd = |argument| {
        run(argument, |f, argument| {
            let (odd, declare, join) = (f.trunc(argument, Type::I1), f.block(), f.block());
            f.cond_br(odd, join, declare);
            f.switch_to(declare);
            let variable = f.variable(argument);
            f.br(join);
            f.switch_to(join);
            f.get(variable)
        })
    };
    assert_eq!([skipped_if_odd(6), skipped_if_odd(7)], [6, 0]);
}

#[test]
fn many_variables_live_through_many_blocks() {
    let total = run(1, |f, argument| {
        let (odd, mut variables) = (f.trunc(argument, Type::I1), Vec::new());
        for number in 1..=5_000 {
            let (variable, side, join) = (f.variable(argument), f.block(), f.block());
            f.cond_br(odd, side, join);
            f.switch_to(side);
            f.set(variable, f.int(Type::I64, number));
            f.br(join);
            f.switch_to(join);
            variables.push(variable);
        }
        variables.into_iter().fold(argument, |sum, variable| {
            let value = f.get(variable);
            f.add(sum, value)
        })
    });
    assert_eq!(total, 1 + 5_000 * 5_001 / 2);
}
