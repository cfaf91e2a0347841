//! Passes that a text names, to run in order.

use std::fmt;
use std::str::FromStr;

use lindworm_ir::{Error, Module, Result};

use crate::pass::Run;
use crate::{Context, Observer, Step, syntax};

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
