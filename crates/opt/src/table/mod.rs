//! The table of passes. It serves `-passes=`, `-O1` and `-O2`, timing, dumps and verification.
//!
//! The rows here are those that `-O1` and `-O2` run.

#![expect(
    clippy::unit_arg,
    reason = "`()` converts to a `FollowUp`, as `bool` does"
)]

#[cfg(feature = "passes")]
mod others;

#[cfg(feature = "passes")]
pub use others::*;

use crate::combine::{self, Reach};
use crate::ipo::inline::{self, Choice};
use crate::pass::{Pass, Run};
use crate::scalar::gvn::{self, Effort};
use crate::support::{dead_code, library};
use crate::{ipo, loops, scalar};

pub const ADCE: Pass = Pass {
    name: "adce",
    summary: "Removes what nothing observable needs, dead cycles included",
    parameters: &[],
    run: Run::Edit(|editor, _, _| dead_code::remove_unneeded(editor).into()),
};

pub const ALWAYS_INLINE: Pass = Pass {
    name: "always-inline",
    summary: "Inlines the calls that are marked `alwaysinline`",
    parameters: &[],
    run: Run::BottomUp(|editor, cx, _| inline::run(editor, cx, Choice::Required).into()),
};

pub const DROP_ASSUMPTIONS: Pass = Pass {
    name: "drop-assumptions",
    summary: "Removes `llvm.assume`",
    parameters: &[],
    run: Run::Edit(|editor, _, _| scalar::hints::drop_assumptions(editor).into()),
};

pub const DSE: Pass = Pass {
    name: "dse",
    summary: "Removes stores that nothing can read",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| scalar::dse::run(editor, &mut cx.flow).into()),
};

pub const EARLY_CSE: Pass = Pass {
    name: "early-cse",
    summary: "Reuses values and nearby loads",
    parameters: &["memssa"],
    run: Run::Edit(|editor, cx, _| gvn::run(editor, &mut cx.flow, Effort::Early).into()),
};

pub const ELIM_AVAIL_EXTERN: Pass = Pass {
    name: "elim-avail-extern",
    summary: "Forgets `available_externally` bodies",
    parameters: &[],
    run: Run::Transform(ipo::globaldce::forget_available_bodies),
};

pub const FUNCTION_ATTRS: Pass = Pass {
    name: "function-attrs",
    summary: "States in attributes what each function's code shows",
    parameters: &[],
    run: Run::BottomUp(|editor, cx, _| ipo::function_attrs::infer(editor, &mut cx.flow).into()),
};

pub const GLOBALDCE: Pass = Pass {
    name: "globaldce",
    summary: "Removes the functions and variables that nothing needs",
    parameters: &[],
    run: Run::Transform(ipo::globaldce::run),
};

pub const GLOBALOPT: Pass = Pass {
    name: "globalopt",
    summary: "Makes constants of unwritten variables, and of parameters that never vary",
    parameters: &[],
    run: Run::Transform(ipo::globalopt::run),
};

pub const GVN: Pass = Pass {
    name: "gvn",
    summary: "Reuses values and loads, across branches and loops",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| gvn::run(editor, &mut cx.flow, Effort::Full).into()),
};

pub const INDVARS: Pass = Pass {
    name: "indvars",
    summary: "Widens the counters of loops that index memory",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::indvars::run(editor, &mut cx.flow).into()),
};

pub const INFERATTRS: Pass = Pass {
    name: "inferattrs",
    summary: "Describes the C library's functions in attributes",
    parameters: &[],
    run: Run::Transform(library::infer_attributes),
};

pub const INLINE: Pass = Pass {
    name: "inline",
    summary: "Inlines the calls that are worth it; with `tiny` or `cheap`, only the smallest",
    parameters: &["tiny", "cheap"],
    run: Run::BottomUp(|editor, cx, parameters| {
        inline::run(editor, cx, Choice::of(parameters)).into()
    }),
};

pub const INSTCOMBINE: Pass = Pass {
    name: "instcombine",
    summary: "Rewrites instructions by many small rules; with `prune`, also folds branches",
    parameters: &["prune", "verify-fixpoint", "max-iterations"],
    run: Run::Edit(|editor, cx, parameters| {
        combine::run(editor, &mut cx.flow, Reach::of(parameters)).into()
    }),
};

pub const JUMP_THREADING: Pass = Pass {
    name: "jump-threading",
    summary: "Leads edges past branches whose outcome is known on them",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| {
        scalar::jump_threading::run(editor, &mut cx.flow, &cx.target).into()
    }),
};

pub const LICM: Pass = Pass {
    name: "licm",
    summary: "Moves invariant code out of loops",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::licm::run(editor, &mut cx.flow).into()),
};

pub const LOOP_DELETION: Pass = Pass {
    name: "loop-deletion",
    summary: "Removes loops that do nothing",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::deletion::run(editor, &mut cx.flow).into()),
};

pub const LOOP_IDIOM: Pass = Pass {
    name: "loop-idiom",
    summary: "Turns loops that fill or copy an array into `memset` and `memcpy`",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::idiom::run(editor, &mut cx.flow).into()),
};

pub const LOOP_LOAD_ELIM: Pass = Pass {
    name: "loop-load-elim",
    summary: "Hands what a loop's round stores to the next round's load",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::load_elimination::run(editor, &mut cx.flow).into()),
};

pub const LOOP_REDUCE: Pass = Pass {
    name: "loop-reduce",
    summary: "Computes a loop's addresses from one counter",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::reduce::run(editor, &mut cx.flow).into()),
};

pub const LOOP_REGROUP: Pass = Pass {
    name: "loop-regroup",
    summary: "Regroups minimums, maximums and products so that a loop's carried value comes last",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::regroup::run(editor, &mut cx.flow).into()),
};

pub const LOOP_ROTATE: Pass = Pass {
    name: "loop-rotate",
    summary: "Moves a loop's test to its end",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::rotate::run(editor, &mut cx.flow, &cx.target).into()),
};

pub const LOOP_UNROLL: Pass = Pass {
    name: "loop-unroll",
    summary: "Unrolls loops that run a known few times; with `runtime`, short ones in part",
    parameters: &["runtime"],
    run: Run::Edit(
        |editor, cx, parameters| match parameters.switch("runtime") {
            Some(true) => loops::unroll_partly::run(editor, &mut cx.flow, &cx.target).into(),
            _ => loops::unroll::run(editor, &mut cx.flow, &cx.target).into(),
        },
    ),
};

pub const LOOP_VECTORIZE: Pass = Pass {
    name: "loop-vectorize",
    summary: "Has loops do several rounds at once, in the lanes of vectors",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::vectorize::run(editor, cx).into()),
};

pub const LOWER_CONSTANT_INTRINSICS: Pass = Pass {
    name: "lower-constant-intrinsics",
    summary: "Answers `llvm.is.constant` and `llvm.objectsize` for good",
    parameters: &[],
    run: Run::Edit(|editor, _, _| scalar::hints::lower_constant_intrinsics(editor).into()),
};

pub const LOWER_EXPECT: Pass = Pass {
    name: "lower-expect",
    summary: "Turns `llvm.expect` into branch weights",
    parameters: &[],
    run: Run::Edit(|editor, _, _| scalar::expectations::run(editor).into()),
};

pub const MEMCPYOPT: Pass = Pass {
    name: "memcpyopt",
    summary: "Saves copies through temporaries",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| scalar::memcpyopt::run(editor, &mut cx.flow).into()),
};

pub const SIMPLIFYCFG: Pass = Pass {
    name: "simplifycfg",
    summary: "Joins and bypasses blocks, and turns short branches into selects",
    parameters: &[
        "hoist-common-insts",
        "sink-common-insts",
        "speculate-blocks",
    ],
    run: Run::Edit(|editor, cx, parameters| {
        scalar::simplifycfg::run(editor, cx, parameters).into()
    }),
};

pub const SINK: Pass = Pass {
    name: "sink",
    summary: "Moves instructions to the block that uses them",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| scalar::sink::run(editor, &mut cx.flow).into()),
};

pub const SLP_VECTORIZER: Pass = Pass {
    name: "slp-vectorizer",
    summary: "Does like operations on neighbouring data at once",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| scalar::slp::run(editor, cx).into()),
};

pub const SROA: Pass = Pass {
    name: "sroa",
    summary: "Cuts stack slots into pieces, and makes values of those",
    parameters: &["modify-cfg", "preserve-cfg"],
    run: Run::Edit(|editor, cx, _| scalar::sroa::run(editor, &mut cx.flow).into()),
};

pub const SWITCH_TO_LOOKUP: Pass = Pass {
    name: "switch-to-lookup",
    summary: "Turns switches that only choose constants into loads from tables",
    parameters: &[],
    run: Run::Transform(ipo::lookup_tables::run),
};

pub const TAILCALLELIM: Pass = Pass {
    name: "tailcallelim",
    summary: "Marks the calls that can become jumps",
    parameters: &[],
    run: Run::Edit(|editor, _, _| scalar::tail_calls::run(editor).into()),
};
