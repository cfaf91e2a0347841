//! `default<O1>` and `default<O2>`.
//!
//! Functions are finished one at a time, callees first. Each is opened once, takes in the callees
//! that are worth it, and goes through the passes that its shape calls for.

use lindworm_analysis::Flow;
use lindworm_analysis::call_graph::CallGraph;
use lindworm_ir::edit::Editor;
use lindworm_ir::{CrashNote, Global, Inst, Intrinsic, Module, Result};

use crate::combine::{self, Reach};
use crate::editing::{can_edit, is_optimizable, is_optnone, returns_twice_in_cycle};
use crate::ipo::inline::{Choice, Inliner};
use crate::ipo::{self, function_attrs, globaldce, library};
use crate::loops::{deletion, indvars, licm, rotate, unroll};
use crate::scalar::gvn::{self, Effort};
use crate::scalar::{
    dce, dse, hints, jump_threading, memcpyopt, simplifycfg, sink, sroa, tail_calls,
};
use crate::{Observer, Remarks};

/// How often calls that inlining has revealed are looked at in turn.
const INLINING_ROUNDS: usize = 4;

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

/// Optimizes a verified module whose bodies are loaded.
pub fn optimize(
    module: &mut Module,
    level: Level,
    reader: Reader,
    observer: &mut dyn Observer,
) -> Result<()> {
    globaldce::run(module);
    library::infer_attributes(module);
    let graph = CallGraph::new(module);
    let mut optimizer = Optimizer {
        level,
        reader,
        inliner: Inliner::new(module, &graph),
        flow: Flow::default(),
        observer,
    };
    for (function, is_recursive) in ipo::bottom_up(&graph) {
        if can_edit(module, function) {
            optimizer
                .inliner
                .start(module, &graph, function, is_recursive);
            optimizer.edit(module, function, Optimizer::optimize)?;
            optimizer.inliner.finish(module, &graph, function);
        }
    }
    for function in asking_for_constants(module) {
        optimizer.edit(module, function, Optimizer::answer_questions)?;
    }
    globaldce::forget_available_bodies(module);
    globaldce::run(module);
    Ok(())
}

/// The functions that still call `llvm.is.constant` or `llvm.objectsize`, now that inlining is over.
fn asking_for_constants(module: &Module) -> Vec<Global> {
    let is_question = |value| {
        matches!(
            module.intrinsic(value),
            Some(Intrinsic::IsConstant | Intrinsic::ObjectSize)
        )
    };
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
        .filter(|&function| is_optimizable(module, function))
        .collect()
}

struct Optimizer<'a> {
    level: Level,
    reader: Reader,
    inliner: Inliner,
    flow: Flow,
    observer: &'a mut dyn Observer,
}

impl Optimizer<'_> {
    /// Opens a function for some passes.
    fn edit(
        &mut self,
        module: &mut Module,
        function: Global,
        passes: fn(&mut Self, &mut Editor) -> Result<()>,
    ) -> Result<()> {
        let body = module.take_body(function).expect("bodies are loaded");
        let mut editor = Editor::open(module, function, *body);
        self.flow.reset();
        self.flow.update(&mut editor);
        let outcome = passes(self, &mut editor);
        self.flow.update(&mut editor);
        let (attributes, body) = (editor.attributes, editor.finish());
        module.set_body(function, Box::new(body));
        module.function_mut(function).attributes = attributes;
        outcome
    }

    /// Runs one pass under its name in the table.
    fn pass<R>(
        &mut self,
        name: &'static str,
        editor: &mut Editor,
        run: impl FnOnce(&mut Editor, &mut Flow) -> R,
    ) -> Result<R> {
        let _note = CrashNote::pass(name).on(editor.module, editor.function);
        self.observer.before_edit(name, editor);
        let result = run(editor, &mut self.flow);
        self.observer.after_edit(name, editor)?;
        Ok(result)
    }

    fn inline(&mut self, editor: &mut Editor, choice: Choice, first: Inst) -> Result<bool> {
        let _note = CrashNote::pass("inline").on(editor.module, editor.function);
        self.observer.before_edit("inline", editor);
        let silence = &mut Remarks::default();
        let remarks = self.observer.remarks().unwrap_or(silence);
        let changed = self
            .inliner
            .round(editor, &mut self.flow, choice, first, remarks);
        self.observer.after_edit("inline", editor)?;
        Ok(changed)
    }

    fn combine(&mut self, editor: &mut Editor) -> Result<()> {
        self.pass("instcombine", editor, |editor, flow| {
            combine::run(editor, flow, Reach::Prune)
        })
    }

    fn tidy_blocks(&mut self, editor: &mut Editor, options: simplifycfg::Options) -> Result<()> {
        self.pass("simplifycfg", editor, |editor, flow| {
            simplifycfg::run(editor, flow, options)
        })
    }

    fn optimize(&mut self, editor: &mut Editor) -> Result<()> {
        if is_optnone(editor.module, editor.function) || returns_twice_in_cycle(editor, &self.flow)
        {
            self.inline(editor, Choice::Required, Inst::from_index(0))?;
            return Ok(());
        }
        self.take_in_callees(editor)?;
        match self.level {
            Level::O1 => {
                self.pass("early-cse", editor, |editor, flow| {
                    gvn::run(editor, flow, Effort::Early)
                })?;
                self.combine(editor)?;
            }
            Level::O2 => self.improve(editor)?,
        }
        if self.reader == Reader::BackEnd && !self.inliner.is_mentioned(editor.function) {
            return Ok(());
        }
        self.pass("function-attrs", editor, function_attrs::infer)
    }

    /// Tiny callees come first, so that one `sroa` sees through them. The rest wait for constants.
    fn take_in_callees(&mut self, editor: &mut Editor) -> Result<()> {
        self.pass("lower-expect", editor, |editor, _| {
            hints::lower_hints(editor)
        })?;
        let mut first = Inst::from_index(0);
        self.inline(editor, Choice::Tiny, first)?;
        let choice = if self.level == Level::O1 {
            Choice::Cheap
        } else {
            Choice::Profitable
        };
        for round in 0..=INLINING_ROUNDS {
            self.pass("sroa", editor, sroa::run)?;
            self.combine(editor)?;
            self.tidy_blocks(editor, Default::default())?;
            let fresh = std::mem::replace(&mut first, editor.next_inst());
            if round == INLINING_ROUNDS || !self.inline(editor, choice, fresh)? {
                break;
            }
        }
        Ok(())
    }

    fn improve(&mut self, editor: &mut Editor) -> Result<()> {
        self.number_values(editor)?;
        if self.flow.order().len() > 2 {
            self.thread_jumps(editor)?;
        }
        if self.flow.has_cycles() {
            self.improve_loops(editor)?;
        }
        if self.pass("memcpyopt", editor, memcpyopt::run)? {
            self.pass("sroa", editor, sroa::run)?;
        }
        self.pass("dse", editor, dse::run)?;
        if self.flow.order().len() > 1 {
            self.pass("adce", editor, |editor, _| dce::remove_unneeded(editor))?;
            self.tidy_blocks(
                editor,
                simplifycfg::Options {
                    hoists: true,
                    sinks: true,
                    flattens: true,
                },
            )?;
        }
        self.combine(editor)?;
        if self.flow.order().len() > 1 {
            self.pass("sink", editor, sink::run)?;
        }
        self.pass("tailcallelim", editor, |editor, _| tail_calls::run(editor))
    }

    fn number_values(&mut self, editor: &mut Editor) -> Result<()> {
        self.pass("gvn", editor, |editor, flow| {
            gvn::run(editor, flow, Effort::Full)
        })?;
        self.combine(editor)
    }

    fn thread_jumps(&mut self, editor: &mut Editor) -> Result<()> {
        for _ in 0..2 {
            if !self.pass("jump-threading", editor, jump_threading::run)? {
                break;
            }
            self.combine(editor)?;
            self.tidy_blocks(editor, Default::default())?;
        }
        Ok(())
    }

    fn improve_loops(&mut self, editor: &mut Editor) -> Result<()> {
        self.pass("loop-rotate", editor, rotate::run)?;
        self.combine(editor)?;
        self.tidy_blocks(
            editor,
            simplifycfg::Options {
                flattens: true,
                ..Default::default()
            },
        )?;
        self.pass("licm", editor, licm::run)?;
        self.pass("loop-deletion", editor, deletion::run)?;
        for _ in 0..2 {
            if !self.pass("loop-unroll", editor, unroll::run)? {
                break;
            }
            self.combine(editor)?;
            self.pass("sroa", editor, sroa::run)?;
            self.tidy_blocks(editor, Default::default())?;
        }
        self.pass("indvars", editor, indvars::run)?;
        self.number_values(editor)
    }

    fn answer_questions(&mut self, editor: &mut Editor) -> Result<()> {
        self.pass("lower-constant-intrinsics", editor, |editor, _| {
            hints::lower_constant_intrinsics(editor)
        })?;
        self.combine(editor)?;
        self.tidy_blocks(editor, Default::default())?;
        Ok(())
    }
}
