use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU8, AtomicU32, AtomicU64};

use lindworm::reactor::*;

use crate::lanewise::Sample;
use crate::routines;

#[test]
fn pointers_and_constant_data() {
    static HOST: [u32; 2] = [100, 200];
    for routine in routines!(|f: Recorder<u32>, bytes: Val<*mut u8>, back: Val<i8>| {
        f.when(bytes.is_null(), || f.ret(0));
        let unaligned = bytes.cast::<u32>().byte_offset(1);
        unaligned.store_aligned(unaligned.cast_const().load_aligned(1) + 1, 1);
        let own = f.data(&[1_u32, 2, 3]).at(2).at(back).load();
        f.ret(own + f.val(HOST.as_ptr()).cast_mut().at(1).load());
    }) {
        let mut bytes = [9, 255, 0, 0, 0, 9];
        assert_eq!(unsafe { routine(std::ptr::null_mut(), 0) }, 0);
        assert_eq!(unsafe { routine(bytes.as_mut_ptr(), -1) }, 202);
        assert_eq!(bytes, [9, 0, 1, 0, 0, 9]);
    }
}

#[test]
fn arrays_are_indexed_at_run_time() {
    for mode in routines!(
        |f: Recorder<u32>, items: Val<*const u8>, count: Val<usize>| {
            let (counts, weights, best) = (f.zeroed::<[u32; 100_000]>(), f.var([1, 10]), f.var(0));
            f.for_range(0, count, |index| {
                let place = counts.at(items.at(index).load());
                place.store(place.load() + weights.at(index & 1).load());
                best.set(place.load().max(best));
            });
            f.ret(best);
        }
    ) {
        let items = [200, 200, 3, 200, 3];
        assert_eq!(
            [5, 3].map(|count| unsafe { mode(items.as_ptr(), count) }),
            [21, 11]
        );
    }
}

#[test]
fn lanes_that_are_off_touch_nothing() {
    type Offsets = Vector<i32, 4>;
    for routine in routines!(|f: Recorder<Vector<f32, 4>>,
                              data: Val<*mut f32>,
                              offsets: Val<Offsets>| {
        let mask = offsets.lt(1000);
        let gathered = data.at(2).gather(offsets, mask);
        data.at(2).scatter(offsets, gathered * 10.0, mask);
        let tail = data.at(4).masked_load(mask);
        data.at(4).masked_store(tail + 0.5, mask);
        f.ret(gathered + tail);
    }) {
        let mut data = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
        let found = unsafe { routine(data.as_mut_ptr(), Vector([4, i32::MAX, -8, 0])) };
        assert_eq!(found, Vector([9.0, 0.0, 8.0, 11.0]));
        assert_eq!(data, [10.0, 2.0, 30.0, 40.0, 5.5, 6.0, 7.5, 8.5]);
    }
}

#[test]
fn atomics_do_what_rusts_do() {
    macro_rules! atomics {
        ($($ty:ident $atomic:ident),*) => {$(
            for routine in routines!(|f: Recorder<$ty>, at: Val<*mut $ty>, x: Val<$ty>, which: Val<u32>| {
                atomics!(@record f at x which);
            }) {
                let edges = $ty::edges();
                for (&old, &x) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
                    let updates = [
                        $atomic::swap, $atomic::fetch_add, $atomic::fetch_sub, $atomic::fetch_and,
                        $atomic::fetch_or, $atomic::fetch_xor, $atomic::fetch_min, $atomic::fetch_max,
                        |at: &$atomic, x, order| at.compare_exchange(x, 5, order, Relaxed).is_ok().into(),
                    ];
                    for (which, update) in (0..).zip(updates) {
                        let (mut found, expected) = (old, $atomic::new(old));
                        assert_eq!(unsafe { routine(&mut found, x, which) }, update(&expected, x, SeqCst));
                        assert_eq!(found, expected.into_inner());
                    }
                }
            }
        )*};
        (@record $f:ident $at:ident $x:ident $which:ident) => {
            $f.when($which.eq(0), || $f.ret($at.swap($x, AcqRel)));
            $f.when($which.eq(1), || $f.ret($at.fetch_add($x, Relaxed)));
            $f.when($which.eq(2), || $f.ret($at.fetch_sub($x, Acquire)));
            $f.when($which.eq(3), || $f.ret($at.fetch_and($x, Release)));
            $f.when($which.eq(4), || $f.ret($at.fetch_or($x, SeqCst)));
            $f.when($which.eq(5), || $f.ret($at.fetch_xor($x, SeqCst)));
            $f.when($which.eq(6), || $f.ret($at.fetch_min($x, SeqCst)));
            $f.when($which.eq(7), || $f.ret($at.fetch_max($x, SeqCst)));
            $f.ret($at.compare_exchange($x, 5, SeqCst, Relaxed).1.select($f.val(1), 0));
        };
    }
    atomics!(u8 AtomicU8, i32 AtomicI32, u32 AtomicU32, i64 AtomicI64, u64 AtomicU64);
}

#[test]
fn threads_lose_no_update() {
    for count in routines!(|f: Recorder, counters: Val<*mut u64>| {
        f.for_range(0, 20_000, |_| {
            counters.fetch_add(1, Relaxed);
            f.repeat(|| {
                let old = counters.at(1).atomic_load(Acquire);
                let (seen, _) = counters
                    .at(1)
                    .compare_exchange(old, old + 2, AcqRel, Acquire);
                f.when(seen.eq(old), || f.break_loop());
            });
        });
        f.fence(SeqCst);
        counters.at(2).atomic_store(7, Release);
    }) {
        let counters = [0; 3].map(AtomicU64::new);
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| unsafe { count(counters.as_ptr().cast_mut().cast()) });
            }
        });
        assert_eq!(counters.map(AtomicU64::into_inner), [60_000, 120_000, 7]);
    }
}
