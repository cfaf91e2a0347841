use lindworm::reactor::*;
use lindworm::{Module, ModuleBuilder};

use crate::routines;

#[derive(Clone, Copy, Data, Debug, PartialEq)]
#[repr(C)]
struct Small {
    weight: f32,
    is_set: bool,
    id: i64,
}

#[derive(Clone, Copy, Data, Debug, PartialEq)]
#[repr(C)]
struct Large {
    tag: u8,
    pair: Pair<Small>,
    amount: i128,
    bytes: [u8; 3],
    color: Vector<f32, 3>,
    next: *const Large,
}

#[derive(Clone, Copy, Data, Debug, PartialEq)]
#[repr(C)]
struct Pair<T: Data>(T, T);

const SMALL: Small = Small {
    weight: 1.5,
    is_set: true,
    id: -7,
};
const LARGE: Large = Large {
    tag: 3,
    pair: Pair(SMALL, Small { id: 9, ..SMALL }),
    amount: -1 << 100,
    bytes: [1, 2, 3],
    color: Vector([0.25, 0.5, 0.75]),
    next: std::ptr::null(),
};

impl Large {
    extern "C" fn changed(mut self, small: Small, tag: u8) -> Self {
        (self.pair.0, self.tag) = (small, self.tag + tag);
        self
    }

    extern "C" fn bump(&mut self) {
        self.amount += 1;
    }
}

#[test]
fn structs_go_to_and_from_the_host_by_value() {
    for routine in routines!(|f: Recorder<Large>, small: Val<Small>, large: Val<Large>| {
        let id = large.get(Large::PAIR).get(Pair::_1).get(Small::ID);
        let small = small
            .with(Small::ID, id)
            .with(Small::IS_SET, !small.get(Small::IS_SET));
        let changed = Large::changed as extern "C" fn(_, _, _) -> _;
        let result = f.var(f.call(changed, (large, small, 4_u8)));
        let bump: extern "C" fn(*mut Large) =
            unsafe { std::mem::transmute(Large::bump as *const ()) };
        f.call(bump, (result.address(),));
        f.ret(result);
    }) {
        let mut expected = LARGE.changed(
            Small {
                is_set: false,
                id: 9,
                ..SMALL
            },
            4,
        );
        expected.bump();
        assert_eq!(unsafe { routine(SMALL, LARGE) }, expected);
    }
}

#[test]
fn structs_are_constants_variables_and_rows() {
    for routine in routines!(
        |f: Recorder<Small>, rows: Val<*mut Large>, count: Val<usize>| {
            let (a, b) = (
                f.var(SMALL),
                f.var(f.data(&[LARGE.pair.0, LARGE.pair.1]).at(1).load()),
            );
            f.for_range(0, count, |index| {
                rows.at(index).store(LARGE);
                rows.at(index).field(Large::TAG).store(index.cast::<u8>());
                let old = a.get();
                a.set(b);
                b.set(old);
            });
            f.ret(count.eq(0).select(f.zeroed::<Small>(), a));
        }
    ) {
        let mut rows = [Large { amount: 0, ..LARGE }; 3];
        assert_eq!(unsafe { routine(rows.as_mut_ptr(), 0) }.id, 0);
        assert_eq!(unsafe { routine(rows.as_mut_ptr(), 2) }, SMALL);
        assert_eq!(unsafe { routine(rows.as_mut_ptr(), 3) }, LARGE.pair.1);
        assert_eq!(rows, [0, 1, 2].map(|tag| Large { tag, ..LARGE }));
    }
}

#[test]
fn routines_call_pointers_and_each_other() {
    type Unary = unsafe extern "C" fn(i32) -> i32;
    for jit in crate::jits() {
        let double = jit
            .function(|f: Recorder<i32>, x: Val<i32>| f.ret(2 * x))
            .unwrap();
        let twice = jit.function(|f: Recorder<i32>, other: Val<Unary>, x: Val<i32>| {
            let positive = f.call(f.import::<Unary>("abs"), (x,));
            f.ret(f.call(other, (f.call(*double, (positive,)),)));
        });
        assert_eq!(unsafe { twice.unwrap()(*double, -5) }, 20);

        let mut module = ModuleBuilder::new();
        let factorial = define(&mut module, "factorial", |f: Recorder<i32>, n: Val<i32>| {
            f.when(n.le(1), || f.ret(1));
            f.ret(n * f.call(f.import::<Unary>("factorial"), (n - 1,)));
        });
        let factorial = factorial.unwrap();
        let entry = define(&mut module, "entry", |f: Recorder<i32>| {
            f.ret(f.call(&factorial, (5,)))
        });
        let loaded = jit.add(&Module::build(module).unwrap()).unwrap();
        assert_eq!(unsafe { entry.unwrap().routine(&loaded).unwrap()() }, 120);
    }
}
