use lindworm::reactor::*;

use crate::routines;

#[test]
fn branches() {
    for clamp in routines!(|f: Recorder<i32>, x: Val<i32>| {
        f.when(x.lt(0), || f.ret(0));
        f.if_else(x.gt(255), || f.ret(255), || f.ret(x));
    }) {
        assert_eq!([-4, 9, 300].map(|x| unsafe { clamp(x) }), [0, 9, 255]);
    }
}

#[test]
fn code_after_a_return_never_runs() {
    for routine in routines!(|f: Recorder<i32>, x: Val<i32>| {
        let mut total = f.var(x);
        f.when(x.gt(0), || {
            f.ret(1);
            total += 1;
            f.for_range(0, x, |i| f.when(i.gt(2), || total += i));
        });
        f.ret(total);
        f.repeat(|| total += 1);
    }) {
        assert_eq!([-4, 9].map(|x| unsafe { routine(x) }), [-4, 1]);
    }
}

#[test]
fn while_and_until() {
    for steps in routines!(|f: Recorder<u32>, start: Val<u64>| {
        let (n, mut count) = (f.var(start), f.var(0));
        f.while_loop(
            || n.get().ne(1),
            || {
                count += 1;
                f.if_else((n & 1).eq(0), || n.set(n / 2), || n.set(3 * n + 1));
            },
        );
        f.do_until(
            || {
                n.set(n + 1);
                f.when(n.get().eq(3), || f.continue_loop());
                count += 1000;
            },
            || n.get().ge(4),
        );
        f.ret(count);
    }) {
        assert_eq!([1, 27].map(|n| unsafe { steps(n) }), [2000, 2111]);
    }
}

#[test]
fn break_and_continue_leave_the_innermost_loop() {
    let expected = |n: i32| {
        (0..n)
            .map(|i| (0..i.min(7)).filter(|j| j % 3 != 0).sum::<i32>() + 1)
            .sum::<i32>()
    };
    for routine in routines!(|f: Recorder<i32>, n: Val<i32>| {
        let mut total = f.var(0);
        f.for_range(0, n, |i| {
            f.for_range(0, i, |j| {
                f.when(j.eq(7), || f.break_loop());
                f.when((j % 3).eq(0), || f.continue_loop());
                total += j;
            });
            f.repeat(|| {
                total += 1;
                f.break_loop();
            });
        });
        f.ret(total);
    }) {
        (-1..12).for_each(|n| assert_eq!(unsafe { routine(n) }, expected(n)));
    }
}

#[test]
fn a_step_never_wraps_past_the_end() {
    for routine in routines!(
        |f: Recorder<i32>, start: Val<i8>, end: Val<i8>, step: Val<i8>| {
            let mut total = f.var(0);
            f.for_step(start, end, step, |i| total += i.cast::<i32>() + 1000);
            f.ret(total);
        }
    ) {
        for (start, end, step) in [
            (0, 8, 4),
            (0, 9, 4),
            (-128, 127, 100),
            (120, 127, 50),
            (3, 3, 1),
        ] {
            let expected = (start..end)
                .step_by(step as usize)
                .map(|i| i32::from(i) + 1000);
            assert_eq!(unsafe { routine(start, end, step) }, expected.sum());
        }
    }
}

#[test]
fn threads_record_at_once_and_routines_outlive_their_jit() {
    for jit in crate::jits() {
        let threads = [2, 3, 4].map(|factor| {
            let jit = jit.clone();
            std::thread::spawn(move || {
                jit.function(|f: Recorder<i32>, x: Val<i32>| f.ret(x * factor))
            })
        });
        drop(jit);
        let routines = threads.map(|thread| thread.join().unwrap().unwrap());
        assert_eq!(routines.map(|routine| unsafe { routine(5) }), [10, 15, 20]);
    }
}
