//! Each pass against the interpreter.

use lindworm_interpreter::Stop;
use lindworm_ir::Module;
use lindworm_opt::{Context, PASSES, Pipeline, Remarks};
use lindworm_target::{Family, Processor};

use crate::generate::Flavour;
use crate::{Answer, Trial, trials};

/// The passes that need parameters, that fail on purpose, or whose output the interpreter refuses.
const UNFIT: [&str; 8] = [
    "default",
    "extract-blocks",
    "place-safepoints",
    "rewrite-statepoints-for-gc",
    "trigger-crash-function",
    "trigger-verifier-error",
    "verify",
    "verify-safepoint-ir",
];

/// Every other row of the table, so that a new pass is tested at once.
fn passes() -> Vec<&'static str> {
    let named = PASSES
        .iter()
        .map(|pass| pass.name)
        .filter(|name| !UNFIT.contains(name));
    let with_parameters = [
        "simplifycfg<hoist-common-insts;sink-common-insts>",
        "loop-unroll<runtime>",
        "default<O1>",
        "default<O2>",
    ];
    named.chain(with_parameters).collect()
}

impl Trial {
    /// For SSE2, AVX2 or NEON.
    fn context(&self) -> Context {
        let machines = [
            (Family::X86_64, "x86-64"),
            (Family::X86_64, "x86-64-v3"),
            (Family::AArch64, "generic"),
        ];
        let (family, name) = machines[self.seed as usize % machines.len()];
        let processor = Processor {
            name: name.into(),
            ..Processor::default()
        };
        Context::new(Some(family), processor, Remarks::default())
    }

    /// Runs passes on a module that means the same as the first, and checks that it still does.
    fn apply(&self, module: &mut Module, passes: &str) {
        let before = module.clone();
        let pipeline: Pipeline = format!("{passes},verify").parse().unwrap();
        let outcome = pipeline
            .run(module, &mut self.context(), &mut ())
            .map_err(|error| error.to_string());
        let agrees =
            |(input, wanted): &([u64; 2], Answer)| match (self.interpret(module, *input), wanted) {
                (Ok(got), Ok(wanted)) if got.refines(wanted) => Ok(()),
                (Err(got), Err(wanted)) if got == *wanted => Ok(()),
                // `sroa` may join a long vector into an integer that the interpreter lacks.
                (Err(Stop::Unsupported(what)), _) if what.contains("128 bits") => Ok(()),
                (got, _) => Err(format!("{input:?} gives {got:?}, not {wanted:?}")),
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
    let passes = passes();
    for mut trial in trials(12) {
        let mut module = trial.module.clone();
        for start in [
            "no-op-module",
            "sroa",
            "inline,sroa,instcombine,simplifycfg,loop-rotate",
            "instcombine,simplifycfg,licm,indvars,gvn,instcombine",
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
fn the_whole_optimizer_keeps_the_meaning() {
    for trial in trials(100) {
        let mut module = trial.module.clone();
        trial.apply(&mut module, "default<O2>");
        let is_managed = |&it: &_| lindworm_ir::gc::is_managed_function(&module, it);
        for function in module.defined_functions().filter(is_managed) {
            let body = module.globals[function].body().unwrap();
            lindworm_opt::check_hidden_roots(&module, function, body)
                .unwrap_or_else(|error| panic!("seed {}: {error}", trial.seed));
        }
    }
}

#[test]
fn many_random_loops_are_vectorized() {
    let loops = (1..=70)
        .map(Trial::new)
        .filter(|it| it.flavour == Flavour::Arrays);
    let has_vectors = |trial: &Trial| {
        let mut module = trial.module.clone();
        trial.apply(&mut module, "default<O2>");
        let text = lindworm_text::print(&module);
        text.lines().any(|line| line.contains("load <"))
    };
    let count = loops.filter(has_vectors).count();
    assert!(count >= 6, "{count} of 30");
}
