//! The benchmarks behind the figures in `docs/performance.md`. Each figure is a ratio in one run.

mod build_time;
mod cores;
mod corpus;
mod go;
mod instructions;
mod interprocedural;
mod jit;
mod loops;
mod measure;
mod optimizer;
mod programs;
mod reactor;
mod reactor_kernels;
mod statepoints;

use clap::Parser;

#[derive(Parser)]
enum Benchmark {
    /// `-O0` against `llc -O0` on real programs: compile time, memory and run time
    Baseline(corpus::Arguments),
    /// `-O0` against `llc -O0` on the same programs built with `-g`: compile time
    DebugInfo(corpus::Arguments),
    /// `-O2` against `llc -O2` on optimized programs and vector kernels: compile time and run time
    BackEnd(corpus::Arguments),
    /// `-O2` against `opt -O2` and `llc -O2` on raw programs and vector kernels: compile time and run time
    Optimizer(corpus::Arguments),
    /// `-O2` against LLVM on loops as query engines and image code have them: run time
    Loops,
    /// The instructions that each level executes on real programs, which no noise affects
    Instructions(corpus::Arguments),
    /// What `-O2` would gain from 8 and 64 cores, by the times of its functions on one
    Cores(corpus::Arguments),
    /// Both tiers against `llc` for AArch64: compile time and code size
    Aarch64(corpus::Arguments),
    /// `attributor` against LLVM's on SQLite, and the run time that out-argument packing saves
    Interprocedural(corpus::Arguments),
    /// `lindworm-go` against `go build`: build time and run time
    Go,
    /// A small loop built, compiled and made callable, against cranelift-jit
    Jit,
    /// A clean build of a project that needs only a JIT, against one on cranelift-jit
    BuildTime,
    /// Resident memory while a million such loops are compiled and dropped
    JitMemory,
    /// Reactor: recording against the builder, and a query against an interpreter and Rust
    Reactor,
    /// `-O2` against LLVM on loops over Reactor's operations: run time
    ReactorLoops,
    /// The statepoint rewrite against LLVM's, at 1,000 and 4,000 safepoints in one function
    Statepoints,
}

fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Baseline(arguments) => programs::baseline(&arguments.prepare()?),
        Benchmark::DebugInfo(arguments) => {
            programs::debug_info(&arguments.prepare_with_debug_info()?)
        }
        Benchmark::BackEnd(arguments) => programs::back_end(&arguments.prepare()?),
        Benchmark::Optimizer(arguments) => optimizer::compare_all(&arguments.prepare()?),
        Benchmark::Aarch64(arguments) => programs::aarch64(&arguments.prepare_for_aarch64()?),
        Benchmark::Interprocedural(arguments) => interprocedural::compare(&arguments.prepare()?),
        Benchmark::Loops => loops::compare(),
        Benchmark::Instructions(arguments) => instructions::count(&arguments.prepare()?),
        Benchmark::Cores(arguments) => cores::estimate(&arguments.prepare()?),
        Benchmark::Go => go::compare(),
        Benchmark::Jit => jit::compare(),
        Benchmark::BuildTime => build_time::compare(),
        Benchmark::JitMemory => jit::memory(),
        Benchmark::Reactor => reactor::compare(),
        Benchmark::ReactorLoops => loops::compare_reactor(),
        Benchmark::Statepoints => statepoints::compare(),
    }
}
