//! An argument keeps its value until its last use, across calls, spills and over-aligned locals.

use lindworm::reactor::*;

use crate::routines;

#[derive(Clone, Copy, Data)]
#[repr(C, align(256))]
struct Aligned(i32);

/// Overwrites the registers that carry arguments.
extern "C" fn is_wanted(round: i32) -> bool {
    let noise = std::hint::black_box(format!("{round} {} {}", 1.5_f64, 2.5_f32));
    !noise.is_empty()
}

#[derive(Clone, Copy, Debug)]
enum Variant {
    Plain,
    FirstReadAfterCall,
    OverAligned,
}

const VARIANTS: [Variant; 3] = [
    Variant::Plain,
    Variant::FirstReadAfterCall,
    Variant::OverAligned,
];

fn add_five_times<'f>(
    f: Recorder<'f, i32>,
    variant: Variant,
    read: impl Fn() -> [Val<'f, i32>; 12],
) {
    let ask = |round: i32| f.call(is_wanted as extern "C" fn(_) -> _, (round,));
    let mut total = f.var(0);
    match variant {
        Variant::Plain => {}
        Variant::FirstReadAfterCall => f.when(!ask(0), || f.ret(-1)),
        Variant::OverAligned => {
            let local = f.var(Aligned(0)).address();
            total += (local.addr() % 256).cast::<i32>() + local.field(Aligned::_0).load();
        }
    }
    for round in 0..5 {
        let locals = read().map(|argument| f.var(argument));
        locals.iter().for_each(|local| _ = local.address());
        f.when(ask(round), || {
            locals.iter().for_each(|&local| total += local)
        });
    }
    f.ret(total);
}

macro_rules! twelve {
    ($test:ident: $($name:ident $ty:ident $value:literal),*) => {
        #[test]
        fn $test() {
            for variant in VARIANTS {
                for routine in routines!(|f: Recorder<i32>, $($name: Val<$ty>),*| {
                    add_five_times(f, variant, || [$($name.cast()),*]);
                }) {
                    assert_eq!(unsafe { routine($($value),*) }, 390, "{variant:?}");
                }
            }
        }
    };
}

twelve! { twelve_integers:
    a i32 1, b i32 2, c i32 3, d i32 4, e i32 5, g i32 6,
    h i32 7, i i32 8, j i32 9, k i32 10, l i32 11, m i32 12
}

twelve! { twelve_floats:
    a f32 1.0, b f64 2.0, c f32 3.0, d f64 4.0, e f32 5.0, g f64 6.0,
    h f32 7.0, i f64 8.0, j f32 9.0, k f64 10.0, l f32 11.0, m f64 12.0
}

twelve! { twelve_mixed:
    a i8 1, b f64 2.0, c i128 3, d f32 4.0, e u16 5, g i64 6,
    h u128 7, i f32 8.0, j u8 9, k i128 10, l f64 11.0, m i16 12
}
