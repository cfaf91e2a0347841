//! Runs passes, and shows each to an observer.

use std::fmt;
use std::str::FromStr;

use lindworm_ir::edit::Editor;
use lindworm_ir::{CrashNote, Error, Global, Module, Result};

use crate::editing::{is_optimizable, returns_twice_in_cycle};
use crate::pass::Run;
use crate::presets::{Level, Reader, optimize};
use crate::{Context, Step, syntax};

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

/// Passes in order, parsed from LLVM's `-passes=` syntax.
#[derive(Clone, Default)]
pub struct Pipeline(Vec<Step>);

impl FromStr for Pipeline {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        syntax::parse(text, &[]).map(Self)
    }
}

/// The passes that will run, in the same syntax.
impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell_group = |group: &[Step]| {
            let passes = Vec::from_iter(group.iter().map(Step::to_string)).join(",");
            match group[0].pass.run {
                run if !run.is_on_function() => passes,
                _ => format!("function({passes})"),
            }
        };
        out.write_str(&self.groups().map(spell_group).collect::<Vec<_>>().join(","))
    }
}

impl Pipeline {
    /// Gives each run of a pass a parameter, unless it states otherwise.
    pub fn add_parameter(&mut self, pass: &str, word: &str) {
        for step in self.0.iter_mut().filter(|step| step.pass.name == pass) {
            let all = format!("{word};{}", step.parameters.0);
            step.parameters.0 = all.trim_end_matches(';').to_owned().into();
        }
    }

    /// Whether it is just `default<O1>` or `default<O2>`.
    pub fn is_preset(&self) -> bool {
        matches!(&self.0[..], [only] if matches!(only.pass.run, Run::Preset))
    }

    /// Each module pass alone, and neighbouring function passes together.
    fn groups(&self) -> impl Iterator<Item = &[Step]> {
        let on_function = |step: &Step| step.pass.run.is_on_function();
        self.0
            .chunk_by(move |a, b| on_function(a) && on_function(b))
    }

    /// Runs the passes on a verified module whose bodies are loaded.
    ///
    /// Neighbouring function passes all finish one function before the next is started.
    pub fn run(
        &self,
        module: &mut Module,
        context: &mut Context,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        for group in self.groups() {
            if !group[0].pass.run.is_on_function() {
                group[0].run_on_module(module, context, observer)?;
                continue;
            }
            for function in module.defined_functions().collect::<Vec<_>>() {
                for step in group {
                    step.run_on_function(module, function, context, observer)?;
                }
            }
        }
        Ok(())
    }
}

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

    fn run_on_function(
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
