//! What passes work with, besides the code.

use lindworm_analysis::Flow;
use lindworm_analysis::call_graph::CallGraph;
use lindworm_ir::edit::Editor;
use lindworm_ir::{AttributeSet, Global, MetadataKind, Module, Result};
use lindworm_target::{Compilation, Family, Machine, Processor};

use crate::Remarks;
use crate::editing::can_edit;
use crate::ipo::{self, inline::Inliner};
use crate::support::scopes;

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
    /// What passes have said.
    pub remarks: Remarks,
}

impl Context {
    /// For code that is to run on a processor of a family, if that is known.
    pub fn new(family: Option<Family>, processor: Processor, remarks: Remarks) -> Self {
        Self {
            compilation: Compilation { family, processor },
            remarks,
            ..Self::default()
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

    /// Makes a loaded function the one at hand, and edits it.
    pub(crate) fn edit<R>(
        &mut self,
        module: &mut Module,
        function: Global,
        change: impl FnOnce(&mut Editor, &mut Self) -> R,
    ) -> R {
        self.target_of(module, function);
        let body = module.take_body(function).expect("bodies are loaded");
        let mut editor = Editor::open(module, function, *body);
        self.flow.reset();
        self.flow.update(&mut editor);
        if editor.has_seen_attachment(MetadataKind::ALIAS_SCOPE) {
            scopes::settle(&mut editor, &self.flow);
        }
        let result = change(&mut editor, self);
        self.flow.update(&mut editor);
        let (attributes, body) = (editor.attributes, editor.finish());
        module.set_body(function, Box::new(body));
        module.function_mut(function).attributes = attributes;
        result
    }

    /// Edits each function after its callees, which the inliner may then take in.
    pub(crate) fn edit_bottom_up(
        &mut self,
        module: &mut Module,
        mut change: impl FnMut(&mut Editor, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let graph = CallGraph::new(module);
        self.inliner = Inliner::new(module, &graph);
        for (function, is_recursive) in ipo::bottom_up(&graph) {
            if can_edit(module, function) {
                self.inliner.start(module, &graph, function, is_recursive);
                self.edit(module, function, &mut change)?;
                self.inliner.finish(module, &self.target, &graph, function);
            }
        }
        Ok(())
    }
}
