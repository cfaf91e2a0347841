//! Random functions mean the same in the interpreter, after each pass, and compiled at each level.
//!
//! `LINDWORM_SEED` picks other functions, and `LINDWORM_TRIALS` more of them.

mod generate;
mod native;
mod passes;

use fastrand::Rng;
use lindworm_interpreter::{Datum, Interpreter, Stop};
use lindworm_ir::Module;

use generate::Flavour;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

/// A result, or [`Stop::Endless`].
type Answer = Result<Datum, Stop>;

/// A module, and what it does on the inputs for which that is defined.
struct Trial {
    random: Rng,
    seed: u64,
    flavour: Flavour,
    text: String,
    module: Module,
    answers: Vec<([u64; 2], Answer)>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let flavours = [
            Flavour::Plain,
            Flavour::Plain,
            Flavour::Managed,
            Flavour::Throwing,
            Flavour::Arrays,
            Flavour::Arrays,
            Flavour::Arrays,
        ];
        let flavour = flavours[seed as usize % flavours.len()];
        let text = generate::module(&mut random, seed, flavour);
        let module =
            lindworm_text::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let inputs = [
            [0, 1],
            [3, u64::MAX],
            [random.u64(..), random.u64(..8)],
            [random.u64(..), random.u64(..)],
        ];
        let mut trial = Self {
            random,
            seed,
            flavour,
            text,
            module,
            answers: Vec::new(),
        };
        for input in inputs {
            match trial.interpret(&trial.module, input) {
                Err(Stop::Undefined(_)) => {}
                answer @ (Ok(_) | Err(Stop::Endless)) => trial.answers.push((input, answer)),
                Err(stop) => panic!("seed {seed}: {stop:?}"),
            }
        }
        trial
    }

    fn entry(&self) -> String {
        format!("f{}", self.seed)
    }

    fn interpret(&self, module: &Module, arguments: [u64; 2]) -> Answer {
        let mut interpreter = Interpreter::new(module, std::io::sink())?;
        let entry = module.globals.find(self.entry().as_bytes()).unwrap();
        interpreter.call(entry, &arguments.map(|it| u128::from(it).into()))
    }

    /// The inputs on which it returns, with every bit of the result known.
    fn results(&self) -> impl Iterator<Item = ([u64; 2], u64)> {
        let known =
            |(input, answer): &(_, Answer)| Some((*input, answer.as_ref().ok()?.known()? as u64));
        self.answers.iter().filter_map(known)
    }
}

fn trials(count: u64) -> impl Iterator<Item = Trial> {
    let first = setting("LINDWORM_SEED", 1);
    (first..first + setting("LINDWORM_TRIALS", count)).map(Trial::new)
}

#[test]
fn most_inputs_have_a_meaning() {
    let defined: usize = (1..=40)
        .map(|seed| Trial::new(seed).results().count())
        .sum();
    assert!(defined > 100, "{defined} of 160");
}
