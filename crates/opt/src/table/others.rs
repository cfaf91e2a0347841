//! The rows that run only when a pipeline names them or a module needs them, and the list of all rows.

use super::*;
use crate::{c_abi, checks, gc, names};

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

pub const EXTRACT_BLOCKS: Pass = Pass {
    name: "extract-blocks",
    summary: "Moves the named blocks of a function to a new one",
    parameters: &["function", "blocks"],
    run: Run::Module(|module, _, parameters| ipo::extract::named::run(module, parameters)),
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

pub const LOOP_EXTRACT: Pass = Pass {
    name: "loop-extract",
    summary: "Moves each loop to a function of its own",
    parameters: &[],
    run: Run::Module(|module, cx, _| {
        ipo::extract::loops::run(module, &mut cx.remarks);
        Ok(())
    }),
};

pub const LOOP_SIMPLIFY: Pass = Pass {
    name: "loop-simplify",
    summary: "Gives each loop one way in and one way round",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| loops::simplify(editor, &mut cx.flow).into()),
};

pub const LOWER_C_ABI: Pass = Pass {
    name: "lower-c-abi",
    summary: "Gives functions and calls marked \"c-abi\" the signatures that clang would",
    parameters: &[],
    run: Run::Module(|module, _, parameters| c_abi::lower_c_abi(module, parameters)),
};

pub const MEM2REG: Pass = Pass {
    name: "mem2reg",
    summary: "Turns stack slots that are loaded and stored whole into values",
    parameters: &[],
    run: Run::Edit(|editor, cx, _| scalar::mem2reg::run(editor, &mut cx.flow).into()),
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
