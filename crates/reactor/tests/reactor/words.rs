//! Labels, masks, shifts, addresses and fast math.

use lindworm::reactor::*;
use lindworm::{Jit, Level, Module, ModuleBuilder, Options};

use crate::routines;

#[test]
fn a_label_leaves_or_continues_an_outer_loop() {
    for routine in routines!(|f: Recorder<u32>, limit: Val<u32>| {
        let mut sum = f.var(0);
        f.labeled(|all| {
            f.for_range(0, 10_u32, |row| {
                f.labeled(|next_row| {
                    f.for_range(0, 10_u32, |column| {
                        f.when(column.gt(row), || f.break_to(next_row));
                        f.when(sum.ge(limit), || f.break_to(all));
                        sum += 1;
                    });
                    sum += 100;
                });
            });
            // The variable moves to memory after the edges that leave.
            sum.address().store(sum.max(1000));
        });
        f.ret(sum);
    }) {
        assert_eq!(unsafe { [routine(7), routine(999)] }, [7, 1000]);
    }
}

#[test]
fn a_label_is_refused_outside_its_block() {
    let late = Jit::new().function(|f: Recorder| {
        let mut kept = None;
        f.labeled(|label| kept = Some(label));
        f.labeled(|_| f.break_to(kept.unwrap()));
    });
    assert!(late.unwrap_err().message().contains(file!()));
}

#[test]
fn lanes_that_are_off_are_not_divided() {
    type Four = Vector<i32, 4>;
    for routine in routines!(|f: Recorder<Four>, a: Val<Four>, b: Val<Four>| {
        let mask = b.gt(0);
        f.ret(a.masked_div(b, mask) * 100 + a.masked_rem(b, mask) + mask.select_splat(0, -1));
    }) {
        let found = unsafe { routine(Vector([17, 5, i32::MIN, -9]), Vector([5, 0, -1, 2])) };
        assert_eq!(found.0, [302, -1, -1, -401]);
    }
}

#[test]
fn a_count_may_have_any_type() {
    type Two = Vector<i64, 2>;
    for routine in routines!(
        |f: Recorder<Two>, a: Val<Two>, count: Val<i8>, byte: Val<u8>| {
            f.ret(a.wrapping_shr(count) + byte.wrapping_shl(count.cast::<u64>()).cast::<i64>());
        }
    ) {
        assert_eq!(unsafe { routine(Vector([-64, 64]), 67, 0x21) }.0, [0, 16]);
    }
}

#[test]
fn numbers_become_addresses_whose_bytes_are_compared() {
    for routine in routines!(
        |f: Recorder<i32>, first: Val<usize>, second: Val<*const u16>| {
            let first = first.to_pointer::<u16>().cast_const();
            first.at(1_i64 << 40).prefetch();
            f.ret(first.compare_bytes(second, 2));
        }
    ) {
        let order = |a: [u16; 3], b: [u16; 3]| unsafe {
            routine(a.as_ptr().expose_provenance(), b.as_ptr())
        };
        assert_eq!(order([1, 2, 3], [1, 2, 4]), 0);
        assert!(order([1, 2, 3], [1, 3, 3]) < 0);
    }
}

#[test]
fn only_fast_math_lets_a_sum_of_floats_be_vectorized() {
    for is_fast in [false, true] {
        let mut module = ModuleBuilder::new();
        let sum = define(
            &mut module,
            "sum",
            |f: Recorder<f32>, rows: Val<*const f32>, count: Val<usize>| {
                let sum = f.var(0.0);
                f.fast_math(|| f.val(1.0) + 1.0_f32);
                f.for_range(0, count, |row| {
                    let add = || sum.set(sum + rows.at(row).load());
                    if is_fast { f.fast_math(add) } else { add() }
                });
                f.ret(sum);
            },
        );
        let module = Module::build(module)
            .unwrap()
            .optimize(&Options::new().level(Level::O2))
            .unwrap();
        assert_eq!(module.to_string().contains("load <"), is_fast);
        let sum = sum
            .unwrap()
            .routine(&Jit::new().add(&module).unwrap())
            .unwrap();
        assert_eq!(unsafe { sum([0.5; 77].as_ptr(), 77) }, 38.5);
    }
}

#[test]
fn operators_take_a_count_of_any_type_and_a_scalar_on_the_left() {
    type Four<T> = Vector<T, 4>;
    for routine in routines!(|f: Recorder<Four<i32>>,
                              lanes: Val<Four<i32>>,
                              scale: Val<i32>,
                              count: Val<u8>| {
        let mut shifted = f.var(lanes << count);
        shifted >>= f.val(Vector([0_u64, 1, 2, 35]));
        f.ret((scale << 33_u8) * shifted + (scale >> count.cast::<i128>()));
    }) {
        let expected =
            [(1, 0), (-2, 1), (3, 2), (-4, 3)].map(|(lane, by)| 48 * (lane << 2 >> by) + 6);
        // SAFETY: It only computes.
        assert_eq!(
            unsafe { routine(Vector([1, -2, 3, -4]), 24, 34) }.0,
            expected
        );
    }
}

#[test]
fn functions_pass_vectors_to_each_other_whole() {
    type Eight = Vector<f32, 8>;
    let build = |features: Option<&str>| {
        let mut module = ModuleBuilder::new();
        let blend = |f: Recorder<Eight>,
                     mask: Val<Vector<bool, 8>>,
                     lanes: Val<Eight>,
                     by: Val<[f32; 2]>| {
            f.ret(mask.select(by.elements()[0] * lanes, by.elements()[1]));
        };
        let blend = define(&mut module, "blend", blend).unwrap();
        let clip = |f: Recorder<Eight>, lanes: Val<Eight>| {
            f.ret(f.call(&blend, (lanes.gt(0.0), lanes, [2.0, -1.0])))
        };
        let clip = define(&mut module, "clip", clip).unwrap();
        if let Some(features) = features {
            let attribute = lindworm::Attribute::string("target-features", features);
            module.add_attribute(blend.function(), lindworm::Position::Function, attribute);
        }
        Module::build(module).map(|module| (module, clip))
    };
    let (module, clip) = build(None).unwrap();
    assert!(
        module
            .to_string()
            .contains("call <8 x float> @blend.whole(<8 x i1>")
    );
    for jit in crate::jits() {
        let clip = clip.routine(&jit.add(&module).unwrap()).unwrap();
        // SAFETY: It only computes.
        let clipped = unsafe { clip(Vector([1.0, -2.0, 3.0, 0.0, 5.0, 6.0, -7.0, 8.0])) };
        assert_eq!(clipped.0, [2.0, -1.0, 6.0, -1.0, 10.0, 12.0, -1.0, 16.0]);
    }
    assert!(
        build(Some("+avx"))
            .unwrap_err()
            .message()
            .contains("another processor")
    );
}
