//! Runs a pass, and shows it to an observer.

use lindworm_ir::edit::Editor;
use lindworm_ir::{CrashNote, Global, Module, Result};

use crate::editing::{is_optimizable, returns_twice_in_cycle};
use crate::pass::Run;
use crate::presets::{Level, Reader, optimize};
use crate::{Context, Step};

/// What a pass works on.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A module.
    Module(&'a Module),
    /// A function whose body is in its module.
    Function(&'a Module, Global),
    /// A function whose body is in the editor alone.
    Open(&'a Editor<'a>),
}

/// Watches passes run, to time them, print the IR or verify it. `()` watches nothing.
pub trait Observer {
    /// Called before a pass runs.
    fn before(&mut self, _step: &Step, _subject: Subject) {}

    /// Called after a pass has run. An error stops the pipeline.
    fn after(&mut self, _step: &Step, _subject: Subject) -> Result<()> {
        Ok(())
    }
}

impl Observer for () {}

impl Step {
    pub(crate) fn run_on_module(
        &self,
        module: &mut Module,
        context: &mut Context,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let _note = CrashNote::pass(self.pass.name);
        observer.before(self, Subject::Module(module));
        match self.pass.run {
            Run::Module(run) => run(module, context, &self.parameters)?,
            Run::Transform(run) => run(module),
            Run::Preset => {
                let level = self
                    .parameters
                    .switch("O1")
                    .map_or(Level::O2, |_| Level::O1);
                optimize(module, level, Reader::Any, context, observer)?
            }
            _ => context.edit_bottom_up(
                module,
                &mut (),
                |editor: &mut Editor, context: &mut Context, _: &mut dyn Observer| {
                    self.run_on_open(editor, context, &mut ()).map(drop)
                },
            )?,
        }
        observer.after(self, Subject::Module(module))
    }

    pub(crate) fn run_on_function(
        &self,
        module: &mut Module,
        function: Global,
        context: &mut Context,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        observer.before(self, Subject::Function(module, function));
        if let Run::Function(run) = self.pass.run {
            let mut body = module.take_body(function).expect("bodies are loaded");
            let note = CrashNote::pass(self.pass.name).on(module, function);
            let outcome = run(module, function, &mut body, &self.parameters);
            drop(note);
            module.set_body(function, body);
            outcome.map_err(|error| error.in_function(module.globals[function].name()))?;
        } else if is_optimizable(module, function) {
            context.edit(
                module,
                function,
                |editor, context| match returns_twice_in_cycle(editor, &context.flow) {
                    true => Ok(false),
                    false => self.run_on_open(editor, context, &mut ()),
                },
            )?;
        }
        observer.after(self, Subject::Function(module, function))
    }

    /// Runs a pass that edits. Says whether the passes that follow it up have something to do.
    pub(crate) fn run_on_open(
        &self,
        editor: &mut Editor,
        context: &mut Context,
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        let (Run::Edit(run) | Run::BottomUp(run)) = self.pass.run else {
            unreachable!("`{}` takes no open function", self.pass.name)
        };
        let _note = CrashNote::pass(self.pass.name).on(editor.module, editor.function);
        observer.before(self, Subject::Open(editor));
        let follow_up = run(editor, context, &self.parameters);
        observer.after(self, Subject::Open(editor))?;
        if let Some(error) = context.failure.take() {
            return Err(error.in_function(editor.module.globals[editor.function].name()));
        }
        Ok(follow_up.0)
    }
}
