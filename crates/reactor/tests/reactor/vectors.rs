use std::array::from_fn;

use lindworm::reactor::*;

use crate::lanewise::Sample;
use crate::routines;

/// Compares an operation on two whole vectors with Rust on two arrays.
macro_rules! whole {
    ($lane:ty, $count:literal => $result:ty, |$a:ident, $b:ident| $recorded:expr, $rust:expr) => {
        #[allow(unused_variables)]
        for routine in
            routines!(|f: Recorder<$result>,
                       $a: Val<Vector<$lane, $count>>,
                       $b: Val<Vector<$lane, $count>>| { f.ret($recorded) })
        {
            let (mut random, edges) = (fastrand::Rng::with_seed(7), <$lane>::edges());
            for _ in 0..200 {
                let [$a, $b]: [[$lane; $count]; 2] = from_fn(|_| {
                    from_fn(|_| match random.bool() {
                        true => edges[random.usize(..edges.len())],
                        false => <$lane>::random(&mut random),
                    })
                });
                let (found, expected): (_, $result) =
                    (unsafe { routine(Vector($a), Vector($b)) }, $rust);
                assert_eq!(
                    format!("{found:?}"),
                    format!("{expected:?}"),
                    stringify!($recorded)
                );
            }
        }
    };
}

#[test]
fn swizzles() {
    type Four = Vector<i32, 4>;
    whole!(i32, 4 => Four, |a, b| a.swizzle(0x3102), Vector([a[3], a[1], a[0], a[2]]));
    whole!(f32, 4 => Vector<f32, 3>, |a, b| a.swizzle(b"wyr"), Vector([a[3], a[1], a[0]]));
    whole!(i32, 4 => Four, |a, b| a.shuffle(b, [7, 0, 4, 2]), Vector([b[3], a[0], b[0], a[2]]));
    whole!(i32, 4 => Four, |a, b| a.with_lanes(b"zx", b.swizzle(b"yw")), Vector([b[3], a[1], b[1], a[3]]));
    whole!(i32, 2 => Four, |a, b| a.resize::<4>(), Vector([a[0], a[1], 0, 0]));
    whole!(i32, 8 => Four, |a, b| a.resize::<4>(), Vector(from_fn(|lane| a[lane])));
    whole!(i32, 4 => Four, |a, b| a.unpack_low(b), Vector([a[0], b[0], a[1], b[1]]));
    whole!(i32, 4 => Four, |a, b| a.unpack_high(b), Vector([a[2], b[2], a[3], b[3]]));
    whole!(u8, 4 => u32, |a, b| a.bitcast::<u32>(), u32::from_le_bytes(a));
}

#[test]
fn lanes() {
    whole!(u16, 8 => u16, |a, b| a.lane(b.lane(9)), a[usize::from(b[1]) % 8]);
    whole!(u32, 4 => Vector<u32, 4>, |a, b| a.with_lane(b.lane(0), 9), {
        Vector(from_fn(|lane| if lane == b[0] as usize % 4 { 9 } else { a[lane] }))
    });
    whole!(f32, 4 => Vector<f32, 4>, |a, b| a * b.lanes()[2], Vector(a.map(|lane| lane * b[2])));
    whole!(i32, 8 => i32, |a, b| a.sum(), a.into_iter().fold(0, i32::wrapping_add));
    whole!(f64, 4 => f64, |a, b| a.sum(), a.into_iter().sum());
}

#[test]
fn masks() {
    let bits = |set: &[bool]| {
        (0..)
            .zip(set)
            .map(|(lane, &it)| u64::from(it) << lane)
            .sum::<u64>()
    };
    whole!(f32, 8 => u64, |a, b| a.sign_mask(), bits(&a.map(f32::is_sign_negative)));
    whole!(u8, 32 => u64, |a, b| a.sign_mask(), bits(&a.map(|lane| lane > 127)));
    whole!(i32, 4 => u64, |a, b| a.gt(0).to_bits(), bits(&a.map(|lane| lane > 0)));
    whole!(i32, 4 => bool, |a, b| a.gt(0).any(), a.iter().any(|&lane| lane > 0));
    whole!(i32, 4 => bool, |a, b| a.gt(0).all(), a.iter().all(|&lane| lane > 0));
    whole!(f32, 4 => Vector<i32, 4>, |a, b| a.lt(b).to_lanes::<i32>(), {
        Vector(from_fn(|lane| -i32::from(a[lane] < b[lane])))
    });
}

#[test]
fn packing() {
    macro_rules! packs {
        ($($from:ident $to:ident $count:literal $double:literal),*) => {$(
            whole!($from, $count => Vector<$to, $double>, |a, b| a.pack::<$to, $double>(b), {
                let narrow = |it: $from| i64::from(it).clamp($to::MIN.into(), $to::MAX.into()) as $to;
                Vector(from_fn(|lane| narrow([a, b].concat()[lane])))
            });
        )*};
    }
    packs!(i16 i8 8 16, i16 u8 4 8, i32 i16 4 8, i32 u16 8 16, u32 i16 2 4);
    whole!(i16, 8 => Vector<i32, 4>, |a, b| a.mul_add_pairs::<i32, 4>(b), {
        let product = |lane: usize| i32::from(a[lane]) * i32::from(b[lane]);
        Vector(from_fn(|pair| product(2 * pair).wrapping_add(product(2 * pair + 1))))
    });
}
