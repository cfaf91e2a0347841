//! The benchmarks behind the figures in `docs/performance.md`. Each figure is a ratio in one run.

mod corpus;
mod measure;
mod programs;

use clap::Parser;

#[derive(Parser)]
enum Benchmark {
    /// `-O0` against `llc -O0` on real programs: compile time, memory and run time
    Baseline(corpus::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Baseline(arguments) => programs::baseline(&arguments.prepare()?),
    }
}
