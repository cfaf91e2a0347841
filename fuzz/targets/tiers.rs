//! Valid modules, which must compute at each level what they do in the interpreter.
//!
//! The input's bytes make the generator's choices, so a small mutation is a small change.

#![no_main]

#[path = "../../crates/lindworm/tests/optimizer/generate/mod.rs"]
#[allow(dead_code, reason = "exceptions would need the C++ runtime")]
mod generate;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::{Bound, RangeBounds};

use lindworm::{Jit, Level, Routine};
use lindworm_interpreter::{Interpreter, Stop};

use generate::Flavour;

const ARGUMENTS: [[u64; 2]; 4] = [
    [0, 1],
    [3, u64::MAX],
    [0x8000_7fff_0080_ff01, 5],
    [0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3210],
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut random = Rng::new(bytes);
    let flavour = [Flavour::Plain, Flavour::Managed][random.usize(..2)];
    let text = generate::module(&mut random, 0, flavour);
    let answers = interpret(&text);
    let module = lindworm::Module::read(&text).unwrap();
    for level in [Level::O0, Level::O1, Level::O2] {
        let loaded = Jit::with_level(level).add(&module).unwrap();
        let routine: Routine<unsafe extern "C-unwind" fn(u64, u64) -> u64> =
            loaded.routine("f0").unwrap();
        for &([x, y], wanted) in &answers {
            // SAFETY: The interpreter has found no undefined behaviour on these arguments.
            let got = unsafe { routine(x, y) };
            assert_eq!(u128::from(got), wanted, "f({x}, {y}) at {level:?}\n{text}");
        }
    }
});

/// The arguments for which `@f0` has a result, with those results.
fn interpret(text: &str) -> Vec<([u64; 2], u128)> {
    let module = lindworm_text::read(text.as_bytes()).unwrap();
    let function = module.globals.find(b"f0").unwrap();
    let answer = |arguments: [u64; 2]| {
        let mut interpreter = Interpreter::new(&module, std::io::sink()).unwrap();
        match interpreter.call(function, &arguments.map(|it| u128::from(it).into())) {
            Err(Stop::Undefined(_) | Stop::Endless) => None,
            outcome => Some((arguments, outcome.unwrap().known()?)),
        }
    };
    ARGUMENTS.into_iter().filter_map(answer).collect()
}

/// The generator's choices: a byte of the input for each, then numbers that follow from its hash.
struct Rng {
    bytes: std::vec::IntoIter<u8>,
    rest: fastrand::Rng,
}

impl Rng {
    fn new(bytes: &[u8]) -> Self {
        Self {
            bytes: Vec::from(bytes).into_iter(),
            rest: fastrand::Rng::with_seed(
                BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes),
            ),
        }
    }

    fn u8(&mut self, range: impl RangeBounds<u8>) -> u8 {
        self.within(range)
    }

    fn u32(&mut self, range: impl RangeBounds<u32>) -> u32 {
        self.within(range)
    }

    fn usize(&mut self, range: impl RangeBounds<usize>) -> usize {
        self.within(range)
    }

    fn fork(&mut self) -> fastrand::Rng {
        self.rest.fork()
    }

    fn bool(&mut self) -> bool {
        self.u8(..2) == 1
    }

    fn choice<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.usize(..items.len())))
    }

    /// A number of a range that ends below 256.
    fn within<T: From<u8> + PartialOrd>(&mut self, range: impl RangeBounds<T>) -> T {
        let below_end = (Bound::Unbounded, range.end_bound());
        let small = (0..=u8::MAX).take_while(|&it| below_end.contains(&T::from(it)));
        let mut numbers = small.filter(|&it| range.contains(&T::from(it)));
        let byte = self.bytes.next().unwrap_or_else(|| self.rest.u8(..));
        let place = usize::from(byte) % numbers.clone().count();
        numbers.nth(place).unwrap().into()
    }
}
