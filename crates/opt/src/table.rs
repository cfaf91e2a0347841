//! The table of passes. It serves `-passes=`, `-O1` and `-O2`, timing, dumps and verification.

#![expect(
    clippy::unit_arg,
    reason = "`()` converts to a `FollowUp`, as `bool` does"
)]

use crate::combine::{self, Reach};
use crate::ipo::inline::{self, Choice};
use crate::pass::{Pass, Run};
use crate::scalar::gvn::{self, Effort};
use crate::support::{dead_code, library};
use crate::{c_abi, checks, gc, ipo, loops, names, scalar};

/// Every pass, in order of name.
#[rustfmt::skip]
pub const PASSES: &[&Pass] = &[
    &ADCE, &ALWAYS_INLINE, &ARGPROMOTION, &ATTRIBUTOR, &CORO_SPLIT, &DCE, &DEADARGELIM, &DEFAULT,
    &DROP_ASSUMPTIONS, &DSE, &EARLY_CSE, &ELIM_AVAIL_EXTERN, &EXTRACT_BLOCKS, &FUNCTION_ATTRS,
    &GLOBALDCE, &GLOBALOPT, &GVN, &HOTCOLDSPLIT, &INDVARS, &INFERATTRS, &INLINE, &INSTCOMBINE,
    &INSTNAMER, &INSTSIMPLIFY, &IPSCCP, &JUMP_THREADING, &LICM, &LOOP_DELETION, &LOOP_EXTRACT,
    &LOOP_IDIOM, &LOOP_LOAD_ELIM, &LOOP_REDUCE, &LOOP_REGROUP, &LOOP_ROTATE, &LOOP_SIMPLIFY,
    &LOOP_UNROLL, &LOOP_VECTORIZE,
    &LOWER_C_ABI, &LOWER_CONSTANT_INTRINSICS, &LOWER_EXPECT, &MEM2REG, &MEMCPYOPT, &MERGEFUNC,
    &NO_OP_FUNCTION, &NO_OP_MODULE, &PLACE_SAFEPOINTS, &REASSOCIATE, &REWRITE_STATEPOINTS_FOR_GC,
    &SCCP, &SHADOW_STACK_GC_LOWERING,
    &SIMPLIFYCFG, &SINK, &SLP_VECTORIZER, &SROA, &STRIP, &STRIP_NONDEBUG, &SWITCH_TO_LOOKUP,
    &TAILCALLELIM, &TRIGGER_CRASH_FUNCTION, &TRIGGER_VERIFIER_ERROR, &VERIFY, &VERIFY_SAFEPOINT_IR,
];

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

pub const ARGPROMOTION: Pass = Pass {
    name: "argpromotion",
    summary: "Passes the scalars that a function loads through a pointer in its place",
    parameters: &[],
    run: Run::Transform(ipo::argpromotion::run),
};

pub const ATTRIBUTOR: Pass = Pass {
    name: "attributor",
    summary: "Deduces attributes and constants across calls, and packs output parameters",
    parameters: &["max-iterations", "pack"],
    run: Run::Module(|module, cx, parameters| {
        ipo::attributor::run(module, parameters, &mut cx.remarks)
    }),
};

pub const CORO_SPLIT: Pass = Pass {
    name: "coro-split",
    summary: "Turns coroutines into plain functions, and lowers what uses their handles",
    parameters: &[],
    run: Run::Module(|module, _, _| ipo::coroutines::run(module)),
};

pub const DCE: Pass = Pass {
    name: "dce",
    summary: "Removes unused instructions",
    parameters: &[],
    run: Run::Edit(|editor, _, _| dead_code::remove_unused(editor).into()),
};

pub const DEADARGELIM: Pass = Pass {
    name: "deadargelim",
    summary: "Removes the parameters and results that nothing needs",
    parameters: &[],
    run: Run::Transform(ipo::attributor::remove_dead_arguments),
};

pub const DEFAULT: Pass = Pass {
    name: "default",
    summary: "Optimizes: `default<O1>` cheaply, `default<O2>` fully",
    parameters: &["O1", "O2"],
    run: Run::Preset,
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

pub const EXTRACT_BLOCKS: Pass = Pass {
    name: "extract-blocks",
    summary: "Moves the named blocks of a function to a new one",
    parameters: &["function", "blocks"],
    run: Run::Module(|module, _, parameters| ipo::extract::named::run(module, parameters)),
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

pub const HOTCOLDSPLIT: Pass = Pass {
    name: "hotcoldsplit",
    summary: "Moves code that rarely runs to functions of its own",
    parameters: &[],
    run: Run::Module(|module, cx, _| {
        ipo::extract::cold::run(module, &mut cx.remarks);
        Ok(())
    }),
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

pub const INSTNAMER: Pass = Pass {
    name: "instnamer",
    summary: "Names the arguments, blocks and results that go by numbers",
    parameters: &[],
    run: Run::Function(names::name_locals),
};

pub const INSTSIMPLIFY: Pass = Pass {
    name: "instsimplify",
    summary: "Applies the rules that make no instruction",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| combine::run(editor, &mut cx.flow, Reach::Simplify).into()),
};

pub const IPSCCP: Pass = Pass {
    name: "ipsccp",
    summary: "Propagates constants through branches, arguments and results",
    parameters: &[],
    run: Run::Transform(ipo::attributor::propagate_constants),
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

pub const LOOP_EXTRACT: Pass = Pass {
    name: "loop-extract",
    summary: "Moves each loop to a function of its own",
    parameters: &[],
    run: Run::Module(|module, cx, _| {
        ipo::extract::loops::run(module, &mut cx.remarks);
        Ok(())
    }),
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

pub const LOOP_SIMPLIFY: Pass = Pass {
    name: "loop-simplify",
    summary: "Gives each loop one way in and one way round",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::simplify(editor, &mut cx.flow).into()),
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

pub const LOWER_C_ABI: Pass = Pass {
    name: "lower-c-abi",
    summary: "Gives functions and calls marked \"c-abi\" the signatures that clang would",
    parameters: &[],
    run: Run::Module(|module, _, parameters| c_abi::lower_c_abi(module, parameters)),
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

pub const MEM2REG: Pass = Pass {
    name: "mem2reg",
    summary: "Turns stack slots that are loaded and stored whole into values",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| scalar::mem2reg::run(editor, &mut cx.flow).into()),
};

pub const MEMCPYOPT: Pass = Pass {
    name: "memcpyopt",
    summary: "Saves copies through temporaries",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| scalar::memcpyopt::run(editor, &mut cx.flow).into()),
};

pub const MERGEFUNC: Pass = Pass {
    name: "mergefunc",
    summary: "Keeps one of the functions that have the same code",
    parameters: &[],
    run: Run::Transform(ipo::mergefunc::run),
};

pub const NO_OP_FUNCTION: Pass = Pass {
    name: "no-op-function",
    summary: "Does nothing to each function",
    parameters: &[],
    run: Run::Function(|_, _, _, _| Ok(())),
};

pub const NO_OP_MODULE: Pass = Pass {
    name: "no-op-module",
    summary: "Does nothing",
    parameters: &[],
    run: Run::Transform(|_| {}),
};

pub const PLACE_SAFEPOINTS: Pass = Pass {
    name: "place-safepoints",
    summary: "Inlines polls for the collector at entries and in loops",
    parameters: &["counted-loop-trip-width", "split-backedge"],
    run: Run::Function(gc::place_safepoints),
};

pub const REASSOCIATE: Pass = Pass {
    name: "reassociate",
    summary: "Regroups chains of one integer operation",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| scalar::reassociate::run(editor, &mut cx.flow).into()),
};

pub const REWRITE_STATEPOINTS_FOR_GC: Pass = Pass {
    name: "rewrite-statepoints-for-gc",
    summary: "Makes calls statepoints, which relocate managed pointers",
    parameters: &["rematerialization-threshold"],
    run: Run::Module(|module, _, parameters| gc::rewrite_statepoints(module, parameters)),
};

pub const SCCP: Pass = Pass {
    name: "sccp",
    summary: "Propagates constants through branches and loops",
    parameters: &[],
    run: Run::Edit(|editor, _, _| scalar::sccp::run(editor).into()),
};

pub const SHADOW_STACK_GC_LOWERING: Pass = Pass {
    name: "shadow-stack-gc-lowering",
    summary: "Puts the roots that `llvm.gcroot` names on a list",
    parameters: &[],
    run: Run::Module(|module, _, _| ipo::shadow_stack::run(module)),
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

pub const STRIP: Pass = Pass {
    name: "strip",
    summary: "Removes debug information, and the names that linking does not need",
    parameters: &[],
    run: Run::Module(|module, _, parameters| names::strip(module, parameters)),
};

pub const STRIP_NONDEBUG: Pass = Pass {
    name: "strip-nondebug",
    summary: "Removes the names that linking does not need",
    parameters: &[],
    run: Run::Module(|module, _, parameters| names::strip_names(module, parameters)),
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

pub const TRIGGER_CRASH_FUNCTION: Pass = Pass {
    name: "trigger-crash-function",
    summary: "Panics on the first function, to show the crash report",
    parameters: &[],
    run: Run::Function(|_, _, _, _| panic!("a crash was asked for")),
};

pub const TRIGGER_VERIFIER_ERROR: Pass = Pass {
    name: "trigger-verifier-error",
    summary: "Makes each function invalid, to show that verification notices",
    parameters: &[],
    run: Run::Function(checks::break_body),
};

pub const VERIFY: Pass = Pass {
    name: "verify",
    summary: "Checks that the IR is valid",
    parameters: &[],
    run: Run::Module(|module, _, parameters| checks::verify(module, parameters)),
};

pub const VERIFY_SAFEPOINT_IR: Pass = Pass {
    name: "verify-safepoint-ir",
    summary: "Checks that no managed pointer is used unrelocated",
    parameters: &[],
    run: Run::Function(gc::verify_safepoints),
};

/// The table's `verify` is for modules. This one stands for it inside `function(...)`.
pub const VERIFY_FUNCTION: Pass = Pass {
    name: "verify",
    summary: "Checks that a function is valid",
    parameters: &[],
    run: Run::Function(checks::verify_body),
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_order() {
        assert!(PASSES.is_sorted_by(|a, b| a.name < b.name));
    }
}
