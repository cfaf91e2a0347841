//! The approximate functions keep to their stated errors, and give the same bits at every level.

use lindworm::reactor::*;

type Eight = Vector<f32, 8>;
type Function = for<'f> fn(Val<'f, Eight>, Val<'f, Eight>) -> Val<'f, Eight>;

/// The function of each input and a second argument.
fn results(function: Function, inputs: &[f32], second: f32) -> Vec<f32> {
    let body = |f: Recorder<Eight>, x: Val<Eight>, y: Val<Eight>| f.ret(function(x, y));
    let [plain, optimized] = crate::routines!(body).map(|routine| {
        let run = |eight: &[f32]| unsafe {
            routine(Vector(eight.try_into().unwrap()), Vector([second; 8])).0
        };
        Vec::from_iter(inputs.chunks(8).flat_map(run))
    });
    let is_same = |(a, b): (&f32, &f32)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    assert!(plain.iter().zip(&optimized).all(is_same));
    optimized
}

/// Checks each result against a right one, with an error that may depend on that.
fn check(
    function: Function,
    inputs: &[f32],
    second: f32,
    right: impl Fn(f64) -> f64,
    error: fn(f64) -> f64,
) {
    for (&input, found) in inputs.iter().zip(results(function, inputs, second)) {
        let wanted = right(input.into());
        assert!(
            (f64::from(found) - wanted).abs() <= error(wanted),
            "{input}: {found}, not {wanted}"
        );
    }
}

fn between(low: f32, high: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..40_000)
        .map(|_| low + random.f32() * (high - low))
        .collect()
}

fn powers_of_two(low: f32, high: f32) -> Vec<f32> {
    between(low, high).into_iter().map(f32::exp2).collect()
}

#[test]
fn errors_are_as_stated() {
    for angles in [between(-7.0, 7.0), between(-1e4, 1e4)] {
        check(|x, _| x.approx_sin(), &angles, 0.0, f64::sin, |_| 3e-7);
        check(|x, _| x.approx_cos(), &angles, 0.0, f64::cos, |_| 3e-7);
    }
    let relative: fn(f64) -> f64 = |wanted| 4e-7 * wanted.abs();
    check(
        |x, _| x.approx_exp2(),
        &between(-126.0, 127.99),
        0.0,
        f64::exp2,
        relative,
    );
    for numbers in [between(0.5, 2.0), powers_of_two(-149.0, 127.9)] {
        check(|x, _| x.approx_log2(), &numbers, 0.0, f64::log2, relative);
    }
    for exponent in [2.2_f32, -0.4, 12.0] {
        let right = |base: f64| base.powf(exponent.into());
        let error = |wanted: f64| 4e-7 * wanted * (1.0 + wanted.log2().abs());
        check(
            |x, y| x.approx_powf(y),
            &powers_of_two(-10.0, 10.0),
            exponent,
            right,
            error,
        );
    }
    let both_signs = Vec::from_iter(
        powers_of_two(-122.9, 122.9)
            .into_iter()
            .flat_map(|it| [it, -it]),
    );
    check(
        |x, _| x.approx_recip(),
        &both_signs,
        0.0,
        f64::recip,
        |wanted| 1e-5 * wanted.abs(),
    );
}

#[test]
fn edges_are_those_of_the_exact_functions() {
    let edges = [
        0.0,
        -0.0,
        1.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
        -512.0,
        512.0,
    ];
    let same = |function: Function, second, right: fn(f32) -> f32| {
        let shown = |numbers: Vec<f32>| format!("{numbers:?}");
        assert_eq!(
            shown(results(function, &edges, second)),
            shown(edges.map(right).into())
        );
    };
    same(|x, _| x.approx_exp2(), 0.0, f32::exp2);
    // Wine's `log2` of -0 has the wrong sign.
    same(|x, _| x.approx_log2(), 0.0, |x| (x + 0.0).log2());
    same(|x, y| x.approx_powf(y), 0.0, |_| 1.0);
    same(|x, y| x.abs().approx_powf(y), 2.0, |x| x * x);
    assert!(
        results(|x, _| x.approx_sin(), &edges, 0.0)[3..6]
            .iter()
            .all(|it| it.is_nan())
    );
}
