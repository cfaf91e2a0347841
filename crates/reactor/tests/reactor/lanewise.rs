//! Compares an operation with Rust's, on all pairs of edge values and on seeded random ones.

use std::fmt::Debug;

use lindworm::reactor::*;

pub trait Sample: Lane + Debug {
    fn edges() -> Vec<Self>;
    fn random(random: &mut fastrand::Rng) -> Self;
    fn agrees(self, other: Self) -> bool;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Sample for $ty {
            fn edges() -> Vec<Self> {
                let (bits, middle) = (Self::BITS as Self, 1 << (Self::BITS / 2));
                let ends = [Self::MIN, Self::MIN + 1, Self::MAX / 2 + 1, Self::MAX - 1, Self::MAX];
                [&ends[..], &[0, 1, 2, 7, !0, !1, bits - 1, bits, middle - 1, middle]].concat()
            }

            fn random(random: &mut fastrand::Rng) -> Self {
                random.u128(..) as Self >> (random.u32(..Self::BITS) * random.u32(..2))
            }

            fn agrees(self, other: Self) -> bool {
                self == other
            }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ty)*) => {$(
        impl Sample for $ty {
            fn edges() -> Vec<Self> {
                let special = [Self::MAX, Self::MIN_POSITIVE, Self::from_bits(1), Self::INFINITY];
                let limits = [31, 32, 63, 64, 127].map(|bits| (1_u128 << bits) as Self);
                let positive = [&special[..], &limits, &[0.0, 0.5, 1.0, 2.5, 255.5]].concat();
                positive.iter().flat_map(|&it| [it, -it]).chain([Self::NAN]).collect()
            }

            fn random(random: &mut fastrand::Rng) -> Self {
                match random.bool() {
                    true => Self::from_bits(random.u64(..) as _),
                    false => (random.f64() * 8.0 - 4.0) as Self,
                }
            }

            fn agrees(self, other: Self) -> bool {
                self.to_bits() == other.to_bits() || (self.is_nan() && other.is_nan())
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
floats!(f32 f64);

impl Sample for bool {
    fn edges() -> Vec<Self> {
        vec![false, true]
    }

    fn random(random: &mut fastrand::Rng) -> Self {
        random.bool()
    }

    fn agrees(self, other: Self) -> bool {
        self == other
    }
}

pub type Operation<T, U> = for<'f> fn(Val<'f, T>, Val<'f, T>) -> Val<'f, U>;

/// `reference` gives `None` for operands that have no one right answer.
pub fn check<T, U>(
    name: &str,
    operation: Operation<T, U>,
    reference: fn(T::Lane, T::Lane) -> Option<U::Lane>,
) where
    T: Primitive<Lane: Sample>,
    U: Primitive<Lane: Sample>,
{
    let name = format!("{name} of {}", std::any::type_name::<T>());
    let body =
        |_: Recorder, a: Val<*const T::Lane>, b: Val<*const T::Lane>, out: Val<*mut U::Lane>| {
            let result = operation(a.cast::<T>().load(), b.cast::<T>().load());
            out.cast::<U>().store(result);
        };
    for (tier, jit) in crate::jits().iter().enumerate() {
        let routine = jit
            .function(body)
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        let lanes = size_of::<T>() / size_of::<T::Lane>();
        compare(
            &format!("{name} on tier {tier}"),
            *routine,
            lanes,
            reference,
        );
    }
}

fn compare<T: Sample, U: Sample>(
    name: &str,
    routine: unsafe extern "C" fn(*const T, *const T, *mut U),
    lanes: usize,
    reference: fn(T, T) -> Option<U>,
) {
    let (edges, mut random) = (T::edges(), fastrand::Rng::with_seed(5));
    let (mut left, mut right, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    let mut add = |a, b| {
        if let Some(result) = reference(a, b) {
            left.push(a);
            right.push(b);
            expected.push(result);
        }
    };
    for &a in &edges {
        edges.iter().for_each(|&b| add(a, b));
    }
    (0..128).for_each(|_| add(T::random(&mut random), T::random(&mut random)));
    assert!(expected.len() >= 32, "{name} has too few cases");
    for start in (0..=expected.len() - lanes).step_by(lanes) {
        let mut found = vec![U::edges()[0]; lanes];
        unsafe {
            routine(
                left[start..].as_ptr(),
                right[start..].as_ptr(),
                found.as_mut_ptr(),
            )
        };
        for (index, found) in (start..).zip(found) {
            let (a, b, expected) = (left[index], right[index], expected[index]);
            assert!(
                found.agrees(expected),
                "{name}: {a:?}, {b:?} gave {found:?}, not {expected:?}"
            );
        }
    }
}
