//! Reactor's ways to the host, its names, and its control flow that gives or takes values.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::panic::{catch_unwind, resume_unwind};
use std::sync::Arc;

use lindworm::reactor::{Recorder, Val, Vector, Yields};
use lindworm::{Jit, Level, Type};

fn jits() -> [Jit; 2] {
    [Level::O0, Level::O2].map(Jit::with_level)
}

extern "C-unwind" fn checked(number: i64) -> i64 {
    if number < 0 {
        resume_unwind(Box::new(()))
    } else {
        number
    }
}

#[test]
fn a_panic_in_a_callback_or_closure_unwinds_to_the_engine() {
    let callee = checked as extern "C-unwind" fn(i64) -> i64;
    for jit in jits() {
        let kernel = jit.unwinding_function(|f: Recorder<i64>, a: Val<i64>, b: Val<i64>| {
            f.ret(f.call(callee, (a,)) + f.call_closure(|it: i64| checked(it), (b,)));
        });
        let kernel = kernel.unwrap();
        let attempt = |(a, b)| catch_unwind(|| unsafe { kernel(a, b) }).ok();
        assert_eq!(
            [(1, 2), (-1, 2), (1, -2)].map(attempt),
            [Some(3), None, None]
        );
        let plain = jit.function(|f: Recorder<i64>| f.ret(f.call(callee, (1,))));
        assert!(plain.unwrap_err().message().contains("unwinding_function"));
    }
}

#[test]
fn a_routine_owns_its_closure() {
    for jit in jits() {
        let table = Arc::new([10.0, 20.0]);
        let own = table.clone();
        let inner = jit.function(|f: Recorder<f64>, row: Val<usize>| {
            f.ret(f.call_closure(move |row: usize, by: f64| own[row] * by, (row, 0.5)));
        });
        let inner = inner.unwrap();
        let outer = jit
            .function(|f: Recorder<f64>| f.ret(f.call(&inner, (1,))))
            .unwrap();
        drop(inner);
        assert_eq!((unsafe { outer() }, Arc::strong_count(&table)), (10.0, 2));
        drop(outer);
        assert_eq!(Arc::strong_count(&table), 1);
    }
}

#[test]
fn intrinsics_and_the_builder_are_checked() {
    for jit in jits() {
        let routine = jit.function(|f: Recorder<u32>, x: Val<u32>| {
            f.intrinsic::<()>("llvm.assume", (true,));
            let reversed: Val<u32> = f.intrinsic("llvm.bitreverse.i32", (x,));
            f.ret(f.with_builder::<u32>((reversed, 2_u32), |b, it| b.udiv(it[0], it[1])));
        });
        assert_eq!(unsafe { routine.unwrap()(1) }, 1 << 30);
    }
    let jit = Jit::new();
    let errors = [
        jit.function(|f: Recorder<u32>| f.ret(f.intrinsic::<u32>("abs", (1,)))),
        jit.function(|f: Recorder<u32>| f.ret(f.intrinsic::<u32>("llvm.bitreverse.i32", (1.0,)))),
        jit.function(|f: Recorder<u32>| f.ret(f.with_builder::<u32>((), |b, _| b.zero(Type::I8)))),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert!(error.message().contains(file!()), "{error}");
    }
}

#[test]
fn a_named_routine_does_not_take_the_back_ends_calls() {
    let jit = Jit::new().named("floor");
    let floor = jit
        .function(|f: Recorder<f64>, x: Val<f64>| f.ret(x.floor()))
        .unwrap();
    assert_eq!(unsafe { floor(2.5) }, 2.0);
    assert!(floor.module().address("routine_floor").is_some());
}

#[test]
fn a_switch_runs_one_arm_even_if_another_moves_a_variable_to_memory() {
    for jit in jits() {
        let routine = jit.function(|f: Recorder<i32>, x: Val<i32>| {
            let result = f.var(100);
            f.switch(x, &[1, -2, 3, 4], |key| match key {
                Some(-2) => result.address().store(7),
                Some(3) => f.ret(0),
                Some(key) => result.set(result + key),
                None => f.when(x.eq(99), || f.trap()),
            });
            f.ret(f.choose(result.gt(100), || 1000 / (result - 100), || result));
        });
        let routine = routine.unwrap();
        assert_eq!(
            [1, -2, 3, 4, 5].map(|it| unsafe { routine(it) }),
            [1000, 7, 0, 250, 100]
        );
        let twice = jit.function(|f: Recorder, x: Val<u8>| f.switch(x, &[1, 1], |_| {}));
        assert!(twice.is_err());
    }
}

#[test]
fn pointers_are_compared_and_their_memory_is_moved() {
    for jit in jits() {
        let routine = jit.function(
            |f: Recorder<isize>, start: Val<*mut u16>, end: Val<*mut u16>| {
                f.when(start.eq(end) | end.lt(start), || {
                    f.ret(end.offset_from(start))
                });
                start.at(1).copy_from(start.cast_const(), 2);
                start.at(3).write_bytes(1, 1);
                f.ret(end.offset_from(start));
            },
        );
        let (routine, mut items) = (routine.unwrap(), [1, 2, 3, 4, 5]);
        let std::ops::Range { start, end } = items.as_mut_ptr_range();
        assert_eq!(
            unsafe { [routine(end, start), routine(end, end), routine(start, end)] },
            [-5, 0, 5]
        );
        assert_eq!(items, [1, 1, 2, 257, 5]);
    }
}

#[test]
fn a_coroutine_can_have_a_larger_or_smaller_stack() {
    let large = Jit::new().coroutine(|f: Recorder<Yields<u8>>| {
        let buffer =
            f.with_builder::<*mut u8>((), |b, _| b.alloca(b.array_type(Type::I8, 3 << 20)));
        buffer.write_bytes(7, 3 << 20);
        f.yield_value(buffer.load());
    });
    let large = large.unwrap().with_stack_size(4 << 20);
    assert_eq!(unsafe { large.start(()) }.collect::<Vec<_>>(), [7]);
    let small = Jit::new().coroutine(|f: Recorder<Yields<u8>>| f.yield_value(1));
    assert_eq!(
        unsafe { small.unwrap().with_stack_size(0).start(()) }.count(),
        1
    );
}

#[test]
fn a_bitmap_becomes_a_mask_that_filters_a_column() {
    for jit in jits() {
        let filter = jit.function(|f: Recorder<usize>, bits: Val<u8>, out: Val<*mut i32>| {
            let mask = Val::<Vector<bool, 4>>::from_bits(bits);
            f.ret(out.compress_store(Vector([10, 20, 30, 40]), mask));
        });
        let filter = filter.unwrap();
        for bits in 0..=255 {
            let mut out = [0; 4];
            let count = unsafe { filter(bits, out.as_mut_ptr()) };
            let mut kept: Vec<_> = (0..4)
                .filter(|it| bits >> it & 1 == 1)
                .map(|it| 10 * it + 10)
                .collect();
            assert_eq!(count, kept.len());
            kept.resize(4, 0);
            assert_eq!(out[..], kept);
        }
    }
}

#[test]
fn lanes_are_reduced_by_their_own_order() {
    for jit in jits() {
        let routine = jit.function(
            |f: Recorder<[i32; 6]>, x: Val<Vector<i32, 4>>, y: Val<Vector<f32, 4>>| {
                let (unsigned, out) = (x.cast::<Vector<u32, 4>>(), f.zeroed::<[i32; 6]>());
                let ends = [
                    x.reduce_min(),
                    x.reduce_max(),
                    unsigned.reduce_min().cast(),
                    unsigned.reduce_max().cast(),
                    y.reduce_min().to_int_unchecked(),
                    y.reduce_max().to_int_unchecked(),
                ];
                (0..)
                    .zip(ends)
                    .for_each(|(index, end)| out.at(index).store(end));
                f.ret(out);
            },
        );
        let ends =
            unsafe { routine.unwrap()(Vector([3, -7, 9, 4]), Vector([f32::NAN, -2.5, 8.9, 1.0])) };
        assert_eq!(ends, [-7, 9, 3, -7, -2, 8]);
    }
}

#[test]
fn a_checked_cast_fails_where_try_from_does() {
    macro_rules! check {
        ($($from:ty => $to:ty),*) => {$(for jit in jits() {
            let routine = jit.function(|f: Recorder<i128>, x: Val<$from>| {
                f.when(x.eq(77).eq(false).likely(), || f.ret(x.checked_cast::<$to>(|| f.ret(77)).cast::<i128>()));
                f.ret(0);
            });
            let routine = routine.unwrap();
            for number in [0, 127, 128, 255, 256, -1, -128, -129_i64].map(|it| it as $from) {
                assert_eq!(unsafe { routine(number) }, <$to>::try_from(number).map_or(77, i128::from));
            }
        })*};
    }
    check!(i64 => u8, i64 => i8, u64 => i8, i8 => u64, u8 => i8, i64 => u64);
}

#[test]
fn panics_pass_through_routines_while_thousands_of_others_come_and_go() {
    use lindworm::reactor::{Recorder, Val};
    extern "C-unwind" fn throw(number: u32) {
        std::panic::resume_unwind(Box::new(number));
    }
    let jit = lindworm::Jit::new();
    let make = || {
        let body = |f: Recorder, number: Val<u32>| {
            _ = f.call(throw as extern "C-unwind" fn(u32), (number,))
        };
        jit.unwinding_function(body).unwrap()
    };
    let check = |routine: unsafe extern "C-unwind" fn(u32), number| {
        // SAFETY: It only calls `throw`.
        let thrown = std::panic::catch_unwind(|| unsafe { routine(number) }).unwrap_err();
        assert_eq!(thrown.downcast_ref(), Some(&number));
    };
    let mut routines = Vec::from_iter((0..2500).map(|_| make()));
    let (kept, mut random) = (routines.pop().unwrap(), fastrand::Rng::with_seed(1));
    std::thread::scope(|scope| {
        scope.spawn(|| (0..2000).for_each(|number| check(*kept, number)));
        while !routines.is_empty() {
            check(*routines.swap_remove(random.usize(..routines.len())), 7);
            routines.extend((random.u8(..4) == 0).then(make));
        }
    });
}
