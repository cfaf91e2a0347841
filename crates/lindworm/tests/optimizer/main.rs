//! Random functions mean the same in the interpreter, after each pass, and compiled at each level.
//!
//! `LINDWORM_SEED` picks other functions, and `LINDWORM_TRIALS` more of them.

mod generate;

use fastrand::Rng;
use lindworm::{Jit, Level, Routine};
use lindworm_interpreter::{Datum, Interpreter, Stop};
use lindworm_ir::Module;
use lindworm_opt::Pipeline;

const PASSES: &str = "adce always-inline dce dse early-cse function-attrs globaldce gvn indvars inline instcombine \
    instsimplify jump-threading licm loop-deletion loop-rotate loop-simplify loop-unroll mem2reg memcpyopt reassociate \
    sccp simplifycfg simplifycfg<hoist-common-insts;sink-common-insts> sink sroa tailcallelim default<O1> default<O2>";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

fn interpret(module: &Module, arguments: [u64; 2]) -> Result<Datum, Stop> {
    let mut interpreter = Interpreter::new(module, std::io::sink())?;
    interpreter.call(
        module.globals.find(b"f").unwrap(),
        &arguments.map(|it| u128::from(it).into()),
    )
}

/// A module, and its results on the inputs for which it has one.
struct Trial {
    random: Rng,
    seed: u64,
    text: String,
    module: Module,
    answers: Vec<([u64; 2], Datum)>,
}

fn trials(count: u64) -> impl Iterator<Item = Trial> {
    let first = setting("LINDWORM_SEED", 1);
    (first..first + setting("LINDWORM_TRIALS", count)).map(|seed| {
        let mut random = Rng::with_seed(seed);
        let text = generate::module(&mut random);
        let module =
            lindworm_text::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let inputs = [
            [0, 1],
            [3, u64::MAX],
            [random.u64(..), random.u64(..8)],
            [random.u64(..), random.u64(..)],
        ];
        let answer = |input| match interpret(&module, input) {
            Err(Stop::Undefined(_)) => None,
            outcome => Some((input, outcome.unwrap())),
        };
        let answers = inputs.into_iter().filter_map(answer).collect();
        Trial {
            random,
            seed,
            text,
            module,
            answers,
        }
    })
}

impl Trial {
    /// Runs passes on a module that means the same as the first, and checks that it still does.
    fn apply(&self, module: &mut Module, passes: &str) {
        let (before, pipeline) = (
            module.clone(),
            format!("{passes},verify").parse::<Pipeline>().unwrap(),
        );
        let outcome = pipeline
            .run(module, &mut ())
            .map_err(|error| error.to_string());
        let agrees = |(input, wanted): &([u64; 2], Datum)| match interpret(module, *input) {
            Ok(got) if got.refines(wanted) => Ok(()),
            got => Err(format!("{input:?} gives {got:?}, not {wanted:?}")),
        };
        if let Err(fault) = outcome.and_then(|()| self.answers.iter().try_for_each(agrees)) {
            let path = format!("{}/seed-{}.ll", env!("CARGO_TARGET_TMPDIR"), self.seed);
            std::fs::write(&path, lindworm_text::print(&before)).unwrap();
            panic!("after {passes} on {path}: {fault}");
        }
    }
}

#[test]
fn each_pass_keeps_the_meaning() {
    let passes: Vec<&str> = PASSES.split_whitespace().collect();
    for mut trial in trials(12) {
        let mut module = trial.module.clone();
        for start in [
            "no-op-module",
            "sroa",
            "inline,sroa,instcombine,simplifycfg,loop-rotate",
        ] {
            trial.apply(&mut module, start);
            for pass in &passes {
                trial.apply(&mut module.clone(), pass);
            }
        }
        for _ in 0..12 {
            let pass = trial.random.choice(&passes).unwrap();
            trial.apply(&mut module, pass);
        }
    }
}

#[test]
fn every_level_computes_what_the_interpreter_does() {
    let (jits, mut compared) = ([Level::O0, Level::O1, Level::O2].map(Jit::with_level), 0);
    for trial in trials(80) {
        trial.apply(&mut trial.module.clone(), "default<O2>");
        let module = lindworm::Module::read(&trial.text).unwrap();
        for jit in &jits {
            let routine: Routine<unsafe extern "C-unwind" fn(u64, u64) -> u64> =
                jit.add(&module).unwrap().routine("f").unwrap();
            for ([x, y], wanted) in trial
                .answers
                .iter()
                .filter_map(|(input, it)| Some((*input, it.known()?)))
            {
                // SAFETY: The interpreter has found no undefined behaviour on this input.
                let got = unsafe { routine(x, y) };
                assert_eq!(u128::from(got), wanted, "seed {}", trial.seed);
                compared += 1;
            }
        }
    }
    assert!(compared > 0);
}
