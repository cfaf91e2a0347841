//! The `-O2` tier: records a whole function, improves it, allocates registers over all of it, and
//! only then encodes.

mod allocate;
mod check;
mod coalesce;
mod describe;
mod emit;
mod flow;
mod fold;
mod function;
mod layout;
mod lists;
mod liveness;
mod moves;
mod occupancy;
mod record;
mod resolve;
mod simplify;
mod spans;
mod split;
mod upper_halves;
mod whereabouts;

pub use describe::{Describe, Effect, FlagUse, Flow, Tested};

use lindworm_ir::graph::Graph;

use self::function::Function;
use crate::{Assembler, Class, Run, Tier};

type Check<T> = fn(&Function<T>, &Graph, &resolve::Program);

/// The `-O2` tier for the target `T`.
pub struct OptimizingTier<T: Describe> {
    function: Function<T>,
    recorder: record::Recorder,
    flow: flow::Analysis,
    search: spans::Search,
    liveness: liveness::Liveness,
    occupancy: occupancy::Occupancy,
    /// A pointer, so that the checker is compiled only for those who ask for it.
    check: Option<Check<T>>,
}

impl<T: Describe> Default for OptimizingTier<T> {
    fn default() -> Self {
        Self {
            function: Function::default(),
            recorder: record::Recorder::default(),
            flow: flow::Analysis::default(),
            search: spans::Search::default(),
            liveness: liveness::Liveness::default(),
            occupancy: occupancy::Occupancy::default(),
            check: None,
        }
    }
}

impl<T: Describe> OptimizingTier<T> {
    /// A tier that proves each allocation right, and panics if it cannot. The proof is slow.
    pub fn checked() -> Self {
        Self {
            check: Some(check::check),
            ..Self::default()
        }
    }

    fn compile(&mut self, code: &mut Assembler) -> Option<()> {
        let (function, liveness) = (&mut self.function, &mut self.liveness);
        self.recorder.finish(function);
        let has_vectors = function.classes.iter().any(|&class| class != Class::Int);
        if has_vectors {
            simplify::bypass_reclasses(function);
        }
        let mut counts = function.use_counts();
        simplify::remove_dead_code(function, &mut counts);
        fold::fold_memory(function, counts);
        if has_vectors {
            simplify::untie(function);
        }

        flow::split_critical_edges(function);
        self.flow.analyze(function);
        let hoisted = simplify::improve_loops(function, &self.flow);
        let arrangement = layout::arrange(function, &self.flow, hoisted);

        let mut spans = self.search.run(function, &arrangement.graph)?;
        coalesce::coalesce(function, &mut spans);
        liveness.compute(function, &spans);

        self.occupancy.reset(function);
        allocate::allocate(
            function,
            &arrangement,
            liveness,
            &mut self.occupancy,
            &mut code.frame,
        );
        let program = resolve::resolve(
            function,
            &arrangement,
            liveness,
            &self.occupancy,
            &mut code.frame,
        );
        if let Some(check) = self.check {
            check(function, &arrangement.graph, &program);
        }
        let trace = emit::emit(function, &program, &self.recorder, code);
        if let (Some(variables), Some(sources)) = (&mut code.variables, &self.recorder.sources) {
            whereabouts::find(function, &program, sources, &trace, variables);
        }
        Some(())
    }
}

impl<T: Describe> Tier<T> for OptimizingTier<T> {
    fn optimizes(&self) -> bool {
        true
    }

    fn start(&mut self, code: &mut Assembler) {
        self.recorder.start(&mut self.function);
        self.recorder.sources = code.variables.as_ref().map(|_| Vec::new());
    }

    fn add_run(&mut self, run: &Run<T::Form>, _: &mut Assembler) {
        self.recorder.add(run, &mut self.function);
    }

    fn finish(&mut self, code: &mut Assembler) -> bool {
        !self.recorder.is_declined && self.compile(code).is_some()
    }
}
