//! Runs a list of passes.

use std::fmt;
use std::str::FromStr;

use lindworm_ir::edit::Editor;
use lindworm_ir::{CrashNote, Error, Global, Module, Result};

use crate::editing::{edit, is_optimizable, returns_twice_in_cycle};
use crate::syntax::{self, Step};
use crate::{Level, Pass, Reader, Remarks, Run, optimize};

/// Watches passes run, to time them, print the IR or verify it. `()` watches nothing.
///
/// `function` is the one that a function pass works on. Every body is in the module at each call.
pub trait Observer {
    /// Where passes put their remarks, if anywhere.
    fn remarks(&mut self) -> Option<&mut Remarks> {
        None
    }

    /// Called before a pass runs.
    fn before(&mut self, _pass: &'static Pass, _module: &Module, _function: Option<Global>) {}

    /// Called after a pass has run. An error stops the pipeline.
    fn after(
        &mut self,
        _pass: &'static Pass,
        _module: &Module,
        _function: Option<Global>,
    ) -> Result<()> {
        Ok(())
    }

    /// Called before each pass inside `default`. The function's body is in the editor alone.
    fn before_edit(&mut self, _pass: &'static str, _editor: &Editor) {}

    /// Called after each pass inside `default`. An error stops the pipeline.
    fn after_edit(&mut self, _pass: &'static str, _editor: &Editor) -> Result<()> {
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
        syntax::parse(text).map(Self)
    }
}

/// The passes that will run, in the same syntax.
impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |step: &Step| match step.parameters.0.join(";").as_str() {
            "" => step.pass.name.to_owned(),
            parameters => format!("{}<{parameters}>", step.pass.name),
        };
        let spell_group = |group: &[Step]| {
            let passes = group.iter().map(spell).collect::<Vec<_>>().join(",");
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
            step.parameters.0.insert(0, word.to_owned());
        }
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
    pub fn run(&self, module: &mut Module, observer: &mut dyn Observer) -> Result<()> {
        for group in self.groups() {
            let functions = match group[0].pass.run {
                run if !run.is_on_function() => vec![None],
                _ => module.defined_functions().map(Some).collect(),
            };
            for function in functions {
                for step in group {
                    observer.before(step.pass, module, function);
                    run_step(step, module, function, observer)?;
                    observer.after(step.pass, module, function)?;
                }
            }
        }
        Ok(())
    }
}

fn run_step(
    step: &Step,
    module: &mut Module,
    function: Option<Global>,
    observer: &mut dyn Observer,
) -> Result<()> {
    let note = CrashNote::pass(step.pass.name);
    match step.pass.run {
        Run::Module(run) => run(module, &step.parameters),
        Run::Remarking(run) => run(
            module,
            &step.parameters,
            observer.remarks().unwrap_or(&mut Remarks::default()),
        ),
        Run::Transform(run) => {
            run(module);
            Ok(())
        }
        Run::Preset if step.parameters.switch("O1").is_some() => {
            optimize(module, Level::O1, Reader::Any, observer)
        }
        Run::Preset => optimize(module, Level::O2, Reader::Any, observer),
        Run::Function(run) => {
            let function = function.expect("a function pass has a function");
            let mut body = module.take_body(function).expect("bodies are loaded");
            let note = note.on(module, function);
            let outcome = run(module, function, &mut body, &step.parameters);
            drop(note);
            module.set_body(function, body);
            outcome.map_err(|error| error.in_function(module.globals[function].name()))
        }
        Run::Edit(run) => {
            let function = function.expect("a function pass has a function");
            if is_optimizable(module, function) {
                edit(module, function, |editor, flow| {
                    let _note = note.on(editor.module, function);
                    if !returns_twice_in_cycle(editor, flow) {
                        run(editor, flow, &step.parameters);
                    }
                });
            }
            Ok(())
        }
    }
}
