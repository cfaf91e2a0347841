//! What passes work with, besides the code.

use std::num::NonZeroUsize;

use lindworm_analysis::Flow;
use lindworm_analysis::call_graph::CallGraph;
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    AttributeSet, Body, Edited, Error, Global, Metadata, MetadataKind, Module, Result,
};
use lindworm_target::{Compilation, Family, Machine, Processor};
use rustc_hash::FxHashMap;

use crate::editing::can_edit_in_turn;
use crate::ipo::{self, inline::Inliner};
use crate::schedule::{Change, plan};
use crate::support::inlinable::Pairings;
use crate::support::scopes;
use crate::{Observer, Remarks};

/// One run of passes on one module.
#[derive(Default)]
pub struct Context {
    pub(crate) compilation: Compilation,
    /// The attributes from which `target` was worked out.
    attributes: Option<AttributeSet>,
    /// What the function at hand runs on.
    pub(crate) target: Machine,
    /// The flow graph of the function at hand.
    pub(crate) flow: Flow,
    pub(crate) inliner: Inliner,
    pub(crate) pairings: Pairings,
    /// What each editor leaves to the next.
    tag_answers: FxHashMap<(Metadata, Metadata), bool>,
    /// `simplifycfg` has asked whether the calls before this instruction return.
    pub(crate) first_unseen_call: usize,
    /// What passes have said.
    pub remarks: Remarks,
    /// The names of the passes that the default pipelines leave out of their work on functions.
    pub omitted: Vec<&'static str>,
    /// Whether other threads may edit functions, and how many at most.
    pub(crate) is_shared: bool,
    pub(crate) threads: Option<NonZeroUsize>,
    /// Why the function at hand cannot be optimized, if a pass has found that.
    pub(crate) failure: Option<Error>,
}

impl Context {
    /// For code that is to run on a processor of a family, if that is known.
    pub fn new(family: Option<Family>, processor: Processor, remarks: Remarks) -> Self {
        let compilation = Compilation { family, processor };
        Self {
            pairings: Pairings::new(compilation.clone()),
            compilation,
            remarks,
            ..Self::default()
        }
    }

    /// Lets at most so many threads edit functions, or else one for each processor. The outcome is
    /// the same, but an observer misses the passes of the other threads.
    #[must_use]
    pub fn shared_among(self, threads: Option<NonZeroUsize>) -> Self {
        Self {
            is_shared: true,
            threads,
            ..self
        }
    }

    /// What a function of the module runs on.
    pub fn target_of(&mut self, module: &Module, function: Global) -> Machine {
        let set = module
            .attributes
            .function(module.function(function).attributes);
        if self.attributes.replace(set) != Some(set) {
            self.target = self.compilation.machine(module, set);
        }
        self.target
    }

    /// What makes a context for one thread's share of the functions.
    pub(crate) fn for_workers(&self) -> impl Fn() -> Self + Sync {
        let (compilation, inliner, wants_remarks) =
            (&self.compilation, &self.inliner, self.remarks.is_enabled());
        let omitted = &self.omitted;
        move || Self {
            omitted: omitted.clone(),
            compilation: compilation.clone(),
            pairings: Pairings::new(compilation.clone()),
            inliner: inliner.clone(),
            remarks: Remarks::new(wants_remarks),
            ..Self::default()
        }
    }

    /// Makes a loaded function the one at hand, and edits it.
    pub(crate) fn edit<R>(
        &mut self,
        module: &mut Module,
        function: Global,
        change: impl FnOnce(&mut Editor, &mut Self) -> R,
    ) -> R {
        let body = module.take_body(function).expect("bodies are loaded");
        let (edited, result) = self.edit_body(module, function, *body, change);
        module.set_edited(function, edited);
        result
    }

    /// The same for a body that has been taken out of its function.
    pub(crate) fn edit_body<R>(
        &mut self,
        module: &Module,
        function: Global,
        body: Body,
        change: impl FnOnce(&mut Editor, &mut Self) -> R,
    ) -> (Edited, R) {
        self.target_of(module, function);
        let mut editor = Editor::open(module, function, body);
        editor.tag_answers = std::mem::take(&mut self.tag_answers).into();
        self.first_unseen_call = 0;
        self.flow.reset();
        self.flow.update(&mut editor);
        if editor.has_seen_attachment(MetadataKind::ALIAS_SCOPE) {
            scopes::settle(&mut editor, &self.flow);
        }
        let result = change(&mut editor, self);
        self.flow.update(&mut editor);
        self.tag_answers = editor.tag_answers.take();
        (editor.edited(), result)
    }

    /// Edits each function after its callees, which the inliner may then take in.
    pub(crate) fn edit_bottom_up(
        &mut self,
        module: &mut Module,
        observer: &mut dyn Observer,
        change: impl Change,
    ) -> Result<()> {
        let graph = CallGraph::new(module);
        let functions: Vec<(Global, bool)> = ipo::bottom_up(&graph)
            .filter(|it| can_edit_in_turn(module, it.0))
            .collect();
        self.inliner = Inliner::new(module, &graph, &functions);
        let order = plan(
            module,
            &graph,
            &Vec::from_iter(functions.iter().map(|it| it.0)),
        );
        let started = |editor: &mut Editor, context: &mut Self, observer: &mut dyn Observer| {
            context.inliner.start(editor);
            change(editor, context, observer)
        };
        let outcome = self.edit_in_turns(module, &order, |place| place, observer, &started);
        self.inliner = Inliner::default();
        outcome
    }
}
