//! `default<O1>` and `default<O2>`, as rows of the table.
//!
//! Functions are finished one at a time, callees first. Each is opened once, takes in the callees
//! that are worth it, and goes through the passes that its shape calls for. Vectorizing and unrolling
//! would make a callee look large, so for one that may be inlined they wait until all inlining is over.
//! So do most passes for a function that is expected to be inlined and to go: its caller runs them on
//! its code anyway.

use std::sync::OnceLock;

use lindworm_ir::edit::Editor;
use lindworm_ir::{Global, Intrinsic, Module, Opcode, Result};
use lindworm_target::costs::CALL;

use crate::editing::{can_edit_in_turn, is_optnone, returns_twice_in_cycle};
use crate::lowering::lower;
use crate::schedule::Change;
use crate::table::*;
use crate::{Context, Observer, Pass, gc};

/// How often calls that inlining has revealed are looked at in turn.
const INLINING_ROUNDS: usize = 4;
/// In a function of more instructions, a pass that runs again later finds too little the first time.
const SEARCHED_TWICE: usize = 400;

/// How much the optimizer does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// What costs least and gains most: values for stack slots, local rules, tiny callees.
    O1,
    /// Everything.
    O2,
}

/// Who gets the optimized module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// Our back end, which has no use for the attributes of a function that the module never calls.
    BackEnd,
    /// Anyone.
    Any,
}

/// Optimizes a verified module whose bodies are loaded. Fails if that would lose a collector's root.
pub fn optimize(
    module: &mut Module,
    level: Level,
    reader: Reader,
    context: &mut Context,
    observer: &mut dyn Observer,
) -> Result<()> {
    lower(module, context, observer)?;
    gc::check_all_hidden_roots(module)?;
    run_all(module, level, reader, context, observer)?;
    if reader == Reader::Any {
        gc::vouch_for_roots(module);
    }
    Ok(())
}

fn run_all(
    module: &mut Module,
    level: Level,
    reader: Reader,
    context: &mut Context,
    observer: &mut dyn Observer,
) -> Result<()> {
    let first = [&GLOBALDCE, &INFERATTRS, &GLOBALOPT];
    for pass in &first[..if level == Level::O2 { 3 } else { 2 }] {
        pass.with("").run_on_module(module, context, observer)?;
    }
    module.settle();
    let progress = vec![OnceLock::new(); module.globals.id_count()];
    let optimize = steps(|it| {
        let reached = it.optimize(level, reader)?;
        progress[it.editor.function.index()].get_or_init(|| reached);
        Ok(())
    });
    context.edit_bottom_up(module, observer, optimize)?;
    module.settle();
    let asking = asking_for_constants(module);
    context.edit_apart(module, asking, observer, steps(|it| it.answer_questions()))?;
    for pass in [&ELIM_AVAIL_EXTERN, &GLOBALDCE] {
        pass.with("").run_on_module(module, context, observer)?;
    }
    if level == Level::O1 {
        return Ok(());
    }
    SWITCH_TO_LOOKUP
        .with("")
        .run_on_module(module, context, observer)?;
    let reached = |function: Global| progress[function.index()].get().copied();
    let is_left = |&function: &Global| match reached(function) {
        Some(Progress::PutOff) => true,
        Some(Progress::Improved) => may_vectorize(module, function),
        Some(Progress::Finished) | None => false,
    };
    let left = module.defined_functions().filter(is_left).collect();
    let finish = steps(|it| it.finish(reached(it.editor.function) == Some(Progress::PutOff)));
    context.edit_apart(module, left, observer, finish)
}

/// How far a function has come in its first turn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    PutOff,
    Improved,
    Finished,
}

fn steps(run: impl Fn(&mut Optimizer) -> Result<()> + Sync) -> impl Change {
    move |editor: &mut Editor, context: &mut Context, observer: &mut dyn Observer| {
        run(&mut Optimizer {
            editor,
            context,
            observer,
        })
    }
}

/// Whether a function may have a loop, or a block with several stores, or many loads or comparisons.
fn may_vectorize(module: &Module, function: Global) -> bool {
    let body = module.globals[function].body().expect("bodies are loaded");
    let is_promising = |block| {
        // Two stores are enough, or four loads, or eight comparisons.
        let weight = |inst| match body.opcode(inst) {
            Opcode::Store => 4,
            Opcode::Load => 2,
            Opcode::ICmp | Opcode::FCmp => 1,
            _ => 0,
        };
        body.successors(block).any(|to| to <= block)
            || body.block_insts(block).map(weight).sum::<u32>() >= 8
    };
    body.blocks().any(is_promising)
}

fn is_question(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::IsConstant | Intrinsic::ObjectSize)
}

/// The functions that still call `llvm.is.constant` or `llvm.objectsize`, now that inlining is over.
fn asking_for_constants(module: &Module) -> Vec<Global> {
    let is_question = |value| module.intrinsic(value).is_some_and(is_question);
    if !module
        .globals
        .ids()
        .any(|global| is_question(global.into()))
    {
        return Vec::new();
    }
    let asks = |&function: &Global| {
        module.globals[function]
            .body()
            .is_some_and(|body| body.operand_pool().iter().any(|&it| is_question(it)))
    };
    module
        .globals
        .ids()
        .filter(asks)
        .filter(|&function| !is_optnone(module, function) && can_edit_in_turn(module, function))
        .collect()
}

/// One open function on its way through the passes.
struct Optimizer<'a, 'm> {
    editor: &'a mut Editor<'m>,
    context: &'a mut Context,
    observer: &'a mut dyn Observer,
}

impl Optimizer<'_, '_> {
    /// Runs a pass, and says whether to follow it up.
    fn run_with(&mut self, pass: &'static Pass, parameters: &'static str) -> Result<bool> {
        if self.context.omitted.contains(&pass.name) {
            return Ok(false);
        }
        pass.with(parameters)
            .run_on_open(self.editor, self.context, self.observer)
    }

    fn run(&mut self, pass: &'static Pass) -> Result<bool> {
        self.run_with(pass, "")
    }

    fn combine(&mut self) -> Result<bool> {
        self.run_with(&INSTCOMBINE, "prune")
    }

    fn tidy_blocks(&mut self) -> Result<bool> {
        self.run_with(&SIMPLIFYCFG, "no-speculate-blocks")
    }

    fn block_count(&self) -> usize {
        self.context.flow.order().len()
    }

    fn optimize(&mut self, level: Level, reader: Reader) -> Result<Progress> {
        let (module, function) = (self.editor.module, self.editor.function);
        if is_optnone(module, function) {
            let message = || {
                "not optimized, because it is `optnone`, as clang makes every function at -O0"
                    .into()
            };
            self.context
                .remarks
                .add("optnone", self.editor, None, message);
        }
        if is_optnone(module, function) || returns_twice_in_cycle(self.editor, &self.context.flow) {
            return self.run(&ALWAYS_INLINE).map(|_| Progress::Finished);
        }
        self.take_in_callees(level)?;
        let waits = level == Level::O2 && self.can_wait();
        if level == Level::O1 {
            self.run(&EARLY_CSE)?;
            self.run(&DROP_ASSUMPTIONS)?;
            self.combine()?;
        } else if !waits {
            self.improve()?;
        }
        // A tiny function is inlined before anything asks what it does.
        let is_asked = self.context.inliner.is_mentioned(function)
            && !(waits && self.editor.size() <= CALL as usize);
        if reader == Reader::Any || is_asked {
            self.run(&FUNCTION_ATTRS)?;
        }
        Ok(match level {
            _ if waits => Progress::PutOff,
            Level::O2 if self.can_finish() => self.finish(false).map(|()| Progress::Finished)?,
            _ => Progress::Improved,
        })
    }

    /// Whether nothing is gained by opening the function again later. A question is yet to be
    /// answered, and a switch in a loop may yet become a table.
    fn can_finish(&mut self) -> bool {
        let (editor, flow) = (&mut *self.editor, &mut self.context.flow);
        if !self.context.inliner.is_staying(editor) {
            return false;
        }
        flow.update(editor);
        let has_switch =
            |(block, repeats)| repeats && editor.opcode(editor.terminator(block)) == Opcode::Switch;
        let asks = |call| editor.intrinsic(call).is_some_and(is_question);
        !flow.repetitions().any(has_switch) && !editor.calls().any(asks)
    }

    /// Tiny callees come first, so that one `sroa` sees through them. The rest wait for constants.
    fn take_in_callees(&mut self, level: Level) -> Result<()> {
        self.run(&LOWER_EXPECT)?;
        self.run_with(&INLINE, "tiny")?;
        let choice = if level == Level::O1 { "cheap" } else { "" };
        for round in 0..=INLINING_ROUNDS {
            self.run(&SROA)?;
            self.combine()?;
            self.tidy_blocks()?;
            if round == INLINING_ROUNDS || !self.run_with(&INLINE, choice)? {
                break;
            }
        }
        Ok(())
    }

    /// Copies are saved level by level, an assumption would count as code, and a question is
    /// answered before a function that waits has its turn.
    fn can_wait(&self) -> bool {
        use Intrinsic::*;
        let is_pressing = |call| {
            matches!(
                self.editor.intrinsic(call),
                Some(MemCpy | MemMove | Assume | IsConstant | ObjectSize)
            )
        };
        self.context.inliner.is_passing_through(self.editor)
            && !self.editor.calls().any(is_pressing)
    }

    fn improve(&mut self) -> Result<()> {
        let is_assumption = |call| self.editor.intrinsic(call) == Some(Intrinsic::Assume);
        let has_assumptions = self.editor.calls().any(is_assumption);
        // The passes for loops end with the full search.
        if !self.context.flow.has_cycles() {
            self.run(&GVN)?;
        } else if has_assumptions || self.editor.size() <= SEARCHED_TWICE {
            self.run(&EARLY_CSE)?;
        }
        if has_assumptions {
            self.run(&DROP_ASSUMPTIONS)?;
        }
        self.combine()?;
        if self.block_count() > 2 {
            self.thread_jumps()?;
        }
        if self.context.flow.has_cycles() {
            self.improve_loops()?;
        }
        if self.run(&MEMCPYOPT)? {
            self.run(&SROA)?;
        }
        self.run(&DSE)?;
        if self.block_count() > 1 {
            // Only a cycle can hide dead code from `instcombine`.
            match self.context.flow.has_cycles() {
                true => self.run(&ADCE)?,
                false => self.combine()?,
            };
            self.run_with(&SIMPLIFYCFG, "hoist-common-insts;sink-common-insts")?;
        }
        self.combine()?;
        if self.block_count() > 1 {
            self.run(&SINK)?;
        }
        if self.run(&TAILCALLELIM)? {
            self.combine()?;
            self.tidy_blocks()?;
            self.improve_loops()?;
            self.run(&SIMPLIFYCFG)?;
        }
        Ok(())
    }

    fn thread_jumps(&mut self) -> Result<()> {
        let rounds = if self.editor.size() <= SEARCHED_TWICE {
            2
        } else {
            1
        };
        for _ in 0..rounds {
            if !self.run(&JUMP_THREADING)? {
                break;
            }
            self.combine()?;
            self.tidy_blocks()?;
        }
        Ok(())
    }

    fn improve_loops(&mut self) -> Result<()> {
        self.run(&LOOP_ROTATE)?;
        self.combine()?;
        if self.editor.size() <= SEARCHED_TWICE {
            self.run(&SIMPLIFYCFG)?;
        }
        self.run(&LICM)?;
        self.run(&LOOP_DELETION)?;
        for _ in 0..2 {
            if !self.run(&LOOP_UNROLL)? {
                break;
            }
            self.combine()?;
            self.run(&SROA)?;
            self.tidy_blocks()?;
        }
        self.run(&INDVARS)?;
        self.run(&GVN)?;
        self.combine()?;
        if self.run(&LOOP_IDIOM)? {
            self.combine()?;
            self.run(&LOOP_DELETION)?;
        }
        Ok(())
    }

    fn finish(&mut self, was_put_off: bool) -> Result<()> {
        if returns_twice_in_cycle(self.editor, &self.context.flow) {
            return Ok(());
        }
        self.editor.forget_touches();
        if was_put_off {
            self.improve()?;
        }
        self.vectorize()
    }

    fn vectorize(&mut self) -> Result<()> {
        let mut has_changed = false;
        if self.context.flow.has_cycles() {
            has_changed = self.run(&LOOP_VECTORIZE)? | self.run(&LOOP_REDUCE)?;
        }
        has_changed |= self.run(&SLP_VECTORIZER)?;
        if self.context.flow.has_cycles() {
            has_changed |= self.run_with(&LOOP_UNROLL, "runtime")? | self.run(&LOOP_LOAD_ELIM)?;
            has_changed |= self.run(&LOOP_REGROUP)?;
        }
        if has_changed {
            self.combine()?;
        }
        if self.context.flow.has_cycles() {
            self.tidy_blocks()?;
        }
        Ok(())
    }

    fn answer_questions(&mut self) -> Result<()> {
        self.run(&LOWER_CONSTANT_INTRINSICS)?;
        self.combine()?;
        self.tidy_blocks().map(drop)
    }
}
