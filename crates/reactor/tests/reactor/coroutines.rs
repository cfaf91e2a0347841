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

#[test]
fn a_finished_stream_leaves_its_stack_to_the_next() {
    let marks = lindworm::Jit::new().coroutine(|f: Recorder<Yields<usize>>| {
        f.yield_value(f.var(0_u8).address().addr());
    });
    let marks = marks.unwrap();
    let mut first = unsafe { marks.start(()) };
    let place = first.next();
    assert_ne!(unsafe { marks.start(()) }.next(), place);
    drop(first);
    // It would take the place of a stack that had been unmapped.
    let other = marks.clone().with_stack_size(1 << 20);
    let _streams = [(); 2].map(|()| unsafe { other.start(()) });
    assert_eq!(unsafe { marks.start(()) }.next(), place);
}
