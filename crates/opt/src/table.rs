//! The table of passes.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Body, Global, Module, Result};

use crate::combine::{self, Reach};
use crate::ipo::{self, inline::Choice};
use crate::scalar::gvn::{self, Effort};
use crate::{Remarks, c_abi, checks, gc, loops, names, scalar};

/// What a pass works on, and the function that does the work.
#[derive(Clone, Copy)]
pub enum Run {
    /// The whole module, with every body loaded.
    Module(fn(&mut Module, &Parameters) -> Result<()>),
    /// The same, without parameters or failures.
    Transform(fn(&mut Module)),
    /// The whole module, by a pass that says what it did and why not.
    Remarking(fn(&mut Module, &Parameters, &mut Remarks) -> Result<()>),
    /// The optimizer as a whole, which shows the observer each pass that it runs.
    Preset,
    /// One body, which has been taken out of its function meanwhile.
    Function(fn(&Module, Global, &mut Body, &Parameters) -> Result<()>),
    /// One function, open for editing. One that is `optnone` is left alone.
    Edit(fn(&mut Editor, &mut Flow, &Parameters)),
}

impl Run {
    /// Whether it works on one function at a time.
    pub fn is_on_function(self) -> bool {
        matches!(self, Self::Function(_) | Self::Edit(_))
    }
}

/// A row of [`PASSES`].
pub struct Pass {
    /// LLVM's name for it, if LLVM has it.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// The words allowed between `<` and `>`. Each may have `no-` before it or `=value` after it.
    pub parameters: &'static [&'static str],
    /// The pass itself.
    pub run: Run,
}

/// Every pass, in order of name.
pub const PASSES: &[Pass] = &[
    Pass {
        name: "adce",
        summary: "Removes what nothing observable needs, dead cycles included",
        parameters: &[],
        run: Run::Edit(|editor, _, _| scalar::dce::remove_unneeded(editor)),
    },
    Pass {
        name: "always-inline",
        summary: "Inlines the calls that are marked `alwaysinline`",
        parameters: &[],
        run: Run::Remarking(|module, _, remarks| {
            ipo::inline_calls(module, Choice::Required, remarks);
            Ok(())
        }),
    },
    Pass {
        name: "argpromotion",
        summary: "Passes the scalars that a function loads through a pointer in its place",
        parameters: &[],
        run: Run::Transform(ipo::argpromotion::run),
    },
    Pass {
        name: "attributor",
        summary: "Deduces attributes and constants across calls, and packs output parameters",
        parameters: &["max-iterations", "pack"],
        run: Run::Remarking(ipo::attributor::run),
    },
    Pass {
        name: "dce",
        summary: "Removes unused instructions",
        parameters: &[],
        run: Run::Edit(|editor, _, _| scalar::dce::remove_unused(editor)),
    },
    Pass {
        name: "deadargelim",
        summary: "Removes the parameters and results that nothing needs",
        parameters: &[],
        run: Run::Transform(ipo::attributor::remove_dead_arguments),
    },
    Pass {
        name: "default",
        summary: "Optimizes: `default<O1>` cheaply, `default<O2>` fully",
        parameters: &["O1", "O2"],
        run: Run::Preset,
    },
    Pass {
        name: "dse",
        summary: "Removes stores that nothing can read",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| scalar::dse::run(editor, flow)),
    },
    Pass {
        name: "early-cse",
        summary: "Reuses values and nearby loads",
        parameters: &["memssa"],
        run: Run::Edit(|editor, flow, _| gvn::run(editor, flow, Effort::Early)),
    },
    Pass {
        name: "elim-avail-extern",
        summary: "Forgets `available_externally` bodies",
        parameters: &[],
        run: Run::Transform(ipo::globaldce::forget_available_bodies),
    },
    Pass {
        name: "extract-blocks",
        summary: "Moves the named blocks of a function to a new one",
        parameters: &["function", "blocks"],
        run: Run::Module(ipo::extract::named::run),
    },
    Pass {
        name: "function-attrs",
        summary: "States in attributes what each function's code shows",
        parameters: &[],
        run: Run::Transform(ipo::infer_attributes),
    },
    Pass {
        name: "globaldce",
        summary: "Removes the functions and variables that nothing needs",
        parameters: &[],
        run: Run::Transform(ipo::globaldce::run),
    },
    Pass {
        name: "gvn",
        summary: "Reuses values and loads, across branches and loops",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| gvn::run(editor, flow, Effort::Full)),
    },
    Pass {
        name: "hotcoldsplit",
        summary: "Moves code that rarely runs to functions of its own",
        parameters: &[],
        run: Run::Remarking(|module, _, remarks| {
            ipo::extract::cold::run(module, remarks);
            Ok(())
        }),
    },
    Pass {
        name: "indvars",
        summary: "Widens the counters of loops that index memory",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| loops::indvars::run(editor, flow)),
    },
    Pass {
        name: "inferattrs",
        summary: "Describes the C library's functions in attributes",
        parameters: &[],
        run: Run::Transform(ipo::library::infer_attributes),
    },
    Pass {
        name: "inline",
        summary: "Inlines the calls that are worth it",
        parameters: &[],
        run: Run::Remarking(|module, _, remarks| {
            ipo::inline_calls(module, Choice::Profitable, remarks);
            Ok(())
        }),
    },
    Pass {
        name: "instcombine",
        summary: "Rewrites instructions by many small rules",
        parameters: &["verify-fixpoint", "max-iterations"],
        run: Run::Edit(|editor, flow, _| combine::run(editor, flow, Reach::Combine)),
    },
    Pass {
        name: "instnamer",
        summary: "Names the arguments, blocks and results that go by numbers",
        parameters: &[],
        run: Run::Function(names::name_locals),
    },
    Pass {
        name: "instsimplify",
        summary: "Applies the rules that make no instruction",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| combine::run(editor, flow, Reach::Simplify)),
    },
    Pass {
        name: "jump-threading",
        summary: "Leads edges past branches whose outcome is known on them",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| _ = scalar::jump_threading::run(editor, flow)),
    },
    Pass {
        name: "licm",
        summary: "Moves invariant code out of loops",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| loops::licm::run(editor, flow)),
    },
    Pass {
        name: "loop-deletion",
        summary: "Removes loops that do nothing",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| loops::deletion::run(editor, flow)),
    },
    Pass {
        name: "loop-extract",
        summary: "Moves each loop to a function of its own",
        parameters: &[],
        run: Run::Remarking(|module, _, remarks| {
            ipo::extract::loops::run(module, remarks);
            Ok(())
        }),
    },
    Pass {
        name: "loop-rotate",
        summary: "Moves a loop's test to its end",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| loops::rotate::run(editor, flow)),
    },
    Pass {
        name: "loop-simplify",
        summary: "Gives each loop one way in and one way round",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| loops::simplify(editor, flow)),
    },
    Pass {
        name: "loop-unroll",
        summary: "Unrolls short loops that run a known few times",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| _ = loops::unroll::run(editor, flow)),
    },
    Pass {
        name: "lower-c-abi",
        summary: "Gives functions and calls marked \"c-abi\" the signatures that clang would",
        parameters: &[],
        run: Run::Module(c_abi::lower_c_abi),
    },
    Pass {
        name: "lower-constant-intrinsics",
        summary: "Answers `llvm.is.constant` and `llvm.objectsize` for good",
        parameters: &[],
        run: Run::Edit(|editor, _, _| scalar::hints::lower_constant_intrinsics(editor)),
    },
    Pass {
        name: "lower-expect",
        summary: "Turns `llvm.expect` into branch weights",
        parameters: &[],
        run: Run::Edit(|editor, _, _| scalar::weights::lower_expect(editor)),
    },
    Pass {
        name: "mem2reg",
        summary: "Turns stack slots that are loaded and stored whole into values",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| scalar::mem2reg::run(editor, flow)),
    },
    Pass {
        name: "memcpyopt",
        summary: "Saves copies through temporaries",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| _ = scalar::memcpyopt::run(editor, flow)),
    },
    Pass {
        name: "mergefunc",
        summary: "Keeps one of the functions that have the same code",
        parameters: &[],
        run: Run::Transform(ipo::mergefunc::run),
    },
    Pass {
        name: "no-op-function",
        summary: "Does nothing to each function",
        parameters: &[],
        run: Run::Function(|_, _, _, _| Ok(())),
    },
    Pass {
        name: "no-op-module",
        summary: "Does nothing",
        parameters: &[],
        run: Run::Module(|_, _| Ok(())),
    },
    Pass {
        name: "place-safepoints",
        summary: "Inlines polls for the collector at entries and in loops",
        parameters: &["counted-loop-trip-width", "split-backedge"],
        run: Run::Function(gc::place_safepoints),
    },
    Pass {
        name: "reassociate",
        summary: "Regroups chains of one integer operation",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| scalar::reassociate::run(editor, flow)),
    },
    Pass {
        name: "rewrite-statepoints-for-gc",
        summary: "Makes calls statepoints, which relocate managed pointers",
        parameters: &["rematerialization-threshold"],
        run: Run::Module(gc::rewrite_statepoints),
    },
    Pass {
        name: "sccp",
        summary: "Propagates constants through branches and loops",
        parameters: &[],
        run: Run::Edit(|editor, _, _| scalar::sccp::run(editor)),
    },
    Pass {
        name: "simplifycfg",
        summary: "Joins and bypasses blocks, and turns short branches into selects",
        parameters: &[
            "hoist-common-insts",
            "sink-common-insts",
            "speculate-blocks",
        ],
        run: Run::Edit(scalar::simplifycfg::run_with),
    },
    Pass {
        name: "sink",
        summary: "Moves instructions to the block that uses them",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| scalar::sink::run(editor, flow)),
    },
    Pass {
        name: "sroa",
        summary: "Cuts stack slots into pieces, and makes values of those",
        parameters: &["modify-cfg", "preserve-cfg"],
        run: Run::Edit(|editor, flow, _| scalar::sroa::run(editor, flow)),
    },
    Pass {
        name: "strip",
        summary: "Removes debug information, and the names that linking does not need",
        parameters: &[],
        run: Run::Module(names::strip),
    },
    Pass {
        name: "strip-nondebug",
        summary: "Removes the names that linking does not need",
        parameters: &[],
        run: Run::Module(names::strip_names),
    },
    Pass {
        name: "tailcallelim",
        summary: "Marks the calls that can become jumps",
        parameters: &[],
        run: Run::Edit(|editor, _, _| scalar::tail_calls::run(editor)),
    },
    Pass {
        name: "trigger-crash-function",
        summary: "Panics on the first function, to show the crash report",
        parameters: &[],
        run: Run::Function(|_, _, _, _| panic!("a crash was asked for")),
    },
    Pass {
        name: "trigger-verifier-error",
        summary: "Makes each function invalid, to show that verification notices",
        parameters: &[],
        run: Run::Function(checks::break_body),
    },
    Pass {
        name: "verify",
        summary: "Checks that the IR is valid",
        parameters: &[],
        run: Run::Module(checks::verify),
    },
    Pass {
        name: "verify-safepoint-ir",
        summary: "Checks that no managed pointer is used unrelocated",
        parameters: &[],
        run: Run::Function(gc::verify_safepoints),
    },
];

/// The table's `verify` is for modules. This one stands for it inside `function(...)`.
pub(crate) const VERIFY_FUNCTION: Pass = Pass {
    name: "verify",
    summary: "Checks that a function is valid",
    parameters: &[],
    run: Run::Function(checks::verify_body),
};

/// What a pipeline says between `<` and `>` after a pass's name.
#[derive(Clone, Debug, Default)]
pub struct Parameters(pub(crate) Vec<String>);

impl Parameters {
    /// `Some(true)` for `word`, `Some(false)` for `no-word`. The last mention counts.
    pub fn switch(&self, word: &str) -> Option<bool> {
        self.0.iter().rev().find_map(|given| {
            let is_negated = given.strip_prefix("no-") == Some(word);
            (given == word || is_negated).then_some(!is_negated)
        })
    }

    /// The value in `word=value`. The last mention counts.
    pub fn value(&self, word: &str) -> Option<&str> {
        let mut given = self.0.iter().rev();
        given.find_map(|given| given.strip_prefix(word)?.strip_prefix('='))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_order() {
        assert!(PASSES.is_sorted_by(|a, b| a.name < b.name));
    }

    #[test]
    fn the_last_mention_of_a_parameter_counts() {
        let parameters = Parameters(["a", "n=1", "no-a", "b", "n=2"].map(String::from).into());
        let switches = ["a", "b", "c"].map(|word| parameters.switch(word));
        assert_eq!(switches, [Some(false), Some(true), None]);
        assert_eq!(parameters.value("n"), Some("2"));
    }
}
