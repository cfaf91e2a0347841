//! The table of passes.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Body, Global, Module, Result};

use crate::{c_abi, checks, gc, names, scalar};

/// What a pass works on, and the function that does the work.
#[derive(Clone, Copy)]
pub enum Run {
    /// The whole module, with every body loaded.
    Module(fn(&mut Module, &Parameters) -> Result<()>),
    /// One body, which has been taken out of its function meanwhile.
    Function(fn(&Module, Global, &mut Body, &Parameters) -> Result<()>),
    /// One function, open for editing. Functions that are `optnone` or `naked` are left alone.
    Edit(fn(&mut Editor, &mut Flow, &Parameters)),
}

impl Run {
    /// Whether it works on one function at a time.
    pub fn is_on_function(self) -> bool {
        !matches!(self, Self::Module(_))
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
        name: "instnamer",
        summary: "Names the arguments, blocks and results that go by numbers",
        parameters: &[],
        run: Run::Function(names::name_locals),
    },
    Pass {
        name: "lower-c-abi",
        summary: "Gives functions and calls marked \"c-abi\" the signatures that clang would",
        parameters: &[],
        run: Run::Module(c_abi::lower_c_abi),
    },
    Pass {
        name: "mem2reg",
        summary: "Turns stack slots that are loaded and stored whole into values",
        parameters: &[],
        run: Run::Edit(|editor, flow, _| scalar::mem2reg::run(editor, flow)),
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
        name: "rewrite-statepoints-for-gc",
        summary: "Makes calls statepoints, which relocate managed pointers",
        parameters: &["rematerialization-threshold"],
        run: Run::Module(gc::rewrite_statepoints),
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
