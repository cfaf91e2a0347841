//! What a pass is, and how one is asked for.

use std::borrow::Cow;
use std::fmt;

use lindworm_ir::edit::Editor;
use lindworm_ir::{Body, Global, Module, Result};

use crate::Context;

/// A row of [`PASSES`](crate::PASSES).
pub struct Pass {
    /// LLVM's name for it, if LLVM has it.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// The words allowed between `<` and `>`. Each may have `no-` before it or `=value` after it.
    pub parameters: &'static [&'static str],
    pub(crate) run: Run,
}

/// Whether a pass says that the passes which follow it up have something to do.
pub struct FollowUp(pub bool);

impl From<bool> for FollowUp {
    fn from(is_needed: bool) -> Self {
        Self(is_needed)
    }
}

/// A pass that does not tell.
impl From<()> for FollowUp {
    fn from((): ()) -> Self {
        Self(true)
    }
}

pub type Edit = fn(&mut Editor, &mut Context, &Parameters) -> FollowUp;

/// What a pass works on, and the function that does the work.
#[derive(Clone, Copy)]
pub enum Run {
    /// The whole module, with every body loaded.
    Module(fn(&mut Module, &mut Context, &Parameters) -> Result<()>),
    /// The same, without parameters or failures.
    Transform(fn(&mut Module)),
    /// The optimizer as a whole, which runs other rows.
    Preset,
    /// One body, which has been taken out of its function meanwhile.
    Function(fn(&Module, Global, &mut Body, &Parameters) -> Result<()>),
    /// One function, open for editing. One that is `optnone` is left alone.
    Edit(Edit),
    /// The same for each function in turn, after its callees.
    BottomUp(Edit),
}

impl Run {
    /// Whether it works on one function, whatever has happened to the others.
    pub fn is_on_function(self) -> bool {
        matches!(self, Self::Function(_) | Self::Edit(_))
    }
}

/// What a pipeline says between `<` and `>` after a pass's name: words, with `;` between them.
#[derive(Clone, Debug)]
pub struct Parameters(pub Cow<'static, str>);

impl Parameters {
    /// The words, from the last.
    fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.0.as_bytes().rsplit(|&byte| byte == b';')
    }

    /// `Some(true)` for `word`, `Some(false)` for `no-word`. The last mention counts.
    pub fn switch(&self, word: &str) -> Option<bool> {
        self.words().find_map(|given| {
            let is_negated = given.strip_prefix(b"no-") == Some(word.as_bytes());
            (given == word.as_bytes() || is_negated).then_some(!is_negated)
        })
    }

    /// The value in `word=value`. The last mention counts.
    pub fn value(&self, word: &str) -> Option<&str> {
        let mut given = self.0.rsplit(';');
        given.find_map(|given| given.strip_prefix(word)?.strip_prefix('='))
    }
}

/// A pass with its parameters. It prints as `-passes=` takes it.
#[derive(Clone)]
pub struct Step {
    /// The pass.
    pub pass: &'static Pass,
    pub(crate) parameters: Parameters,
}

impl Pass {
    /// The pass with some parameters.
    pub(crate) const fn with(&'static self, parameters: &'static str) -> Step {
        Step {
            pass: self,
            parameters: Parameters(Cow::Borrowed(parameters)),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.parameters.0 {
            "" => out.write_str(self.pass.name),
            parameters => write!(out, "{}<{parameters}>", self.pass.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_mention_of_a_parameter_counts() {
        let parameters = Parameters("a;n=1;no-a;b;n=2".into());
        let switches = ["a", "b", "c"].map(|word| parameters.switch(word));
        assert_eq!(switches, [Some(false), Some(true), None]);
        assert_eq!(parameters.value("n"), Some("2"));
    }
}
