//! What `-O2` would gain from more cores, by replaying its schedule with times measured on one.
//!
//! Each of the optimizer's turns is timed. Reading bodies and generating code are timed whole, and shared
//! out among the functions by their sizes. All else counts as serial. Caches and locks are not modelled.

use std::borrow::Cow;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::Result;
use lindworm_analysis::call_graph::CallGraph;
use lindworm_driver::{Job, Level, Options, Stage, Timings};
use lindworm_ir::{Global, Module};
use lindworm_opt::{Context, Observer, Reader, Remarks, Step, Subject};

use crate::corpus::Corpus;

const CORES: [usize; 3] = [2, 8, 64];

/// Functions in the order in which threads take them, each with its seconds.
type Phase = Vec<(Global, f64)>;

/// Times the turns. A pass on the module ends a phase.
struct Stopwatch {
    phases: Vec<Phase>,
    open: Option<(Global, Instant)>,
}

impl Stopwatch {
    fn end_turn(&mut self) {
        if let (Some((function, start)), Some(phase)) = (self.open.take(), self.phases.last_mut()) {
            phase.push((function, start.elapsed().as_secs_f64()));
        }
    }
}

impl Observer for Stopwatch {
    fn before(&mut self, _: &Step, subject: Subject) {
        match subject {
            Subject::Open(editor) if self.open.is_some_and(|it| it.0 == editor.function) => {}
            Subject::Open(editor) => {
                self.end_turn();
                self.open = Some((editor.function, Instant::now()));
            }
            _ => {
                self.end_turn();
                self.phases.push(Phase::new());
            }
        }
    }
}

/// How long a phase lasts if each function goes to the first free core, and waits there for its callees.
fn replay(phase: &Phase, graph: Option<&CallGraph>, cores: usize) -> f64 {
    let (mut free, mut ends) = (vec![0.0_f64; cores], HashMap::new());
    for &(function, seconds) in phase {
        let callees = graph.map_or(&[][..], |it| it.callees(function));
        let awaited = callees.iter().filter_map(|it| ends.get(it).copied());
        free.sort_by(f64::total_cmp);
        free[0] = awaited.fold(free[0], f64::max) + seconds;
        ends.insert(function, free[0]);
    }
    free.into_iter().fold(0.0, f64::max)
}

fn by_size(module: &Module, seconds: f64) -> Phase {
    let size = |function| {
        module.globals[function]
            .body()
            .map_or(0, |it| it.inst_count()) as f64
    };
    let total: f64 = module.defined_functions().map(size).sum();
    let share = |function| (function, seconds * size(function) / total);
    module.defined_functions().map(share).collect()
}

fn speedups(bytes: &[u8]) -> Result<[f64; 3]> {
    let start = Instant::now();
    let (mut module, source) = lindworm_driver::open(bytes)?;
    let loading = Instant::now();
    module.load_bodies(&source, false)?;
    let mut apart = vec![by_size(&module, loading.elapsed().as_secs_f64())];
    let graph = CallGraph::new(&module);

    let family = lindworm_driver::target_of(&module)?.architecture.family();
    let mut context = Context::new(Some(family), Default::default(), Remarks::default());
    let (level, phases, open) = (lindworm_opt::Level::O2, Vec::new(), None);
    let mut watch = Stopwatch { phases, open };
    lindworm_opt::optimize(
        &mut module,
        level,
        Reader::BackEnd,
        &mut context,
        &mut watch,
    )?;
    watch.end_turn();
    let mut phases = watch.phases.into_iter().filter(|it| !it.is_empty());
    let bottom_up = phases.next().unwrap_or_default();
    apart.extend(phases);

    let options = Options {
        level: Level::O2,
        skips_passes: true,
        threads: Some(NonZeroUsize::MIN),
        ..Options::default()
    };
    let timings = Timings::new(true);
    lindworm_driver::write_object(Job::new(Cow::Borrowed(&module), options, &timings)?.compile()?)?;
    let total = start.elapsed().as_secs_f64();
    let generating = timings.stages().nth(Stage::Generate as usize);
    apart.push(by_size(
        &module,
        generating.map_or(0.0, |it| it.1.as_secs_f64()),
    ));

    let shared = |cores| {
        let others = apart.iter().map(|it| replay(it, None, cores));
        replay(&bottom_up, Some(&graph), cores) + others.sum::<f64>()
    };
    Ok(CORES.map(|cores| total / (total - shared(1) + shared(cores))))
}

pub fn estimate(corpus: &Corpus) -> Result<()> {
    println!("The speed-up that the schedule allows on {CORES:?} cores");
    for program in &corpus.programs {
        let bytes = std::fs::read(corpus.module(program, "raw", "bc"))?;
        let [two, some, many] = speedups(&bytes)?;
        println!("  {:12} {two:6.1} {some:6.1} {many:6.1}", program.name);
    }
    Ok(())
}
