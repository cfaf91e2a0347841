use lindworm::reactor::*;

#[test]
fn streams_are_independent_and_outlive_their_coroutine() {
    for jit in crate::jits() {
        let walk = jit.coroutine(
            |f: Recorder<Yields<Vector<f32, 8>>>, step: Val<f32>, n: Val<u8>| {
                let mut position = f.var(Vector([1.0_f32; 8]));
                f.for_range(0, n, |_| {
                    f.yield_value(position);
                    position += step;
                });
            },
        );
        let walk = walk.unwrap();
        let [up, down, mut none] =
            [(0.5, 3), (-1.0, 4), (0.0, 0)].map(|it| unsafe { walk.start(it) });
        drop((walk, jit));
        let pairs: Vec<_> = up.zip(down).map(|(a, b)| (a.0[7], b.0[0])).collect();
        assert_eq!(pairs, [(1.0, 1.0), (1.5, 0.0), (2.0, -1.0)]);
        assert_eq!((none.next(), none.next()), (None, None));
    }
}

#[test]
fn it_starts_at_once_and_a_drop_ends_it_where_it_waits() {
    for jit in crate::jits() {
        let fibonacci = jit.coroutine(|f: Recorder<Yields<u64>>, passes: Val<*mut u32>| {
            let (a, b) = (f.var(0), f.var(1));
            f.repeat(|| {
                passes.store(passes.load() + 1);
                let sum = a + b;
                f.yield_value(a);
                a.set(b);
                b.set(sum);
            });
        });
        let passes = std::cell::Cell::new(0);
        let stream = unsafe { fibonacci.unwrap().start((passes.as_ptr(),)) };
        assert_eq!(passes.get(), 1);
        assert_eq!(stream.take(7).collect::<Vec<_>>(), [0, 1, 1, 2, 3, 5, 8]);
        assert_eq!(passes.get(), 7);
    }
}
