//! Lets threads edit a module's functions as if one thread took them in turn.
//!
//! A body sees what became of each function whose turn is before its own, and waits for that if it
//! has to. Of the others it sees only the headers that they started with. So no result depends on
//! which thread is faster. Turns must be started in order; then the earliest open one never waits.

use std::sync::{Mutex, OnceLock};

use crate::store::lock;
use crate::{AttributeList, Body, Constant, Definition, Function, Global, InstTable, Module};

/// What editing makes of a function.
#[derive(Clone, Debug)]
pub struct Edited {
    /// Its body.
    pub body: Box<Body>,
    /// Its attributes.
    pub attributes: AttributeList,
    /// Its personality.
    pub personality: Option<Constant>,
}

/// A function's place among those that are being edited.
#[derive(Debug)]
pub struct Turn {
    number: u32,
    waiting: Mutex<Option<Box<Body>>>,
    /// Nothing, if its editor has panicked.
    outcome: OnceLock<Option<Edited>>,
}

impl Clone for Turn {
    fn clone(&self) -> Self {
        Self {
            number: self.number,
            waiting: Mutex::new(lock(&self.waiting).clone()),
            outcome: self.outcome.clone(),
        }
    }
}

/// Ends a turn when it is dropped, so that no thread waits for ever after a panic.
pub struct OpenTurn<'m>(&'m Turn);

impl OpenTurn<'_> {
    /// Shows the outcome to the later turns.
    pub fn finish(self, edited: Edited) {
        self.0.outcome.get_or_init(|| Some(edited));
    }
}

impl Drop for OpenTurn<'_> {
    fn drop(&mut self) {
        self.0.outcome.get_or_init(|| None);
    }
}

impl Function {
    /// What has become of the function, if its turn is before that of the body that asks.
    #[inline]
    pub fn edited_before(&self, asker: &InstTable) -> Option<&Edited> {
        match &self.definition {
            Definition::InTurn(turn) if turn.number < asker.turn => turn.outcome.wait().as_ref(),
            _ => None,
        }
    }

    /// The function's attributes, as a body sees them.
    #[inline]
    pub fn attributes_for(&self, asker: &InstTable) -> AttributeList {
        self.edited_before(asker)
            .map_or(self.attributes, |it| it.attributes)
    }
}

impl Module {
    /// Gives each of some loaded functions a turn. Those with one number do not see each other.
    pub fn begin_turns(&mut self, turns: impl Iterator<Item = (u32, Global)>) {
        for (number, function) in turns {
            let body = self.take_body(function).expect("bodies are loaded");
            self.function_mut(function).definition = Definition::InTurn(Box::new(Turn {
                number,
                waiting: Mutex::new(Some(body)),
                outcome: OnceLock::new(),
            }));
        }
    }

    /// Hands out the body of a function whose turn has come.
    pub fn open_turn(&self, function: Global) -> (Body, OpenTurn<'_>) {
        let Definition::InTurn(turn) = &self.function(function).definition else {
            panic!("the function has no turn")
        };
        let mut body = lock(&turn.waiting).take().expect("a turn comes once");
        body.turn = turn.number;
        (*body, OpenTurn(turn))
    }

    /// Puts back each function as its turn has left it, or as it was if that never came.
    pub fn end_turns(&mut self) {
        for global in self.defined_functions().collect::<Vec<_>>() {
            let function = self.function_mut(global);
            let Definition::InTurn(turn) = &mut function.definition else {
                continue;
            };
            let (waiting, outcome) = (lock(&turn.waiting).take(), turn.outcome.take().flatten());
            function.definition = Definition::Deferred;
            match (outcome, waiting) {
                (Some(edited), _) => self.set_edited(global, edited),
                (None, Some(body)) => self.set_body(global, body),
                (None, None) => {}
            }
        }
    }

    /// Makes what an editor has finished the function.
    pub fn set_edited(&mut self, global: Global, edited: Edited) {
        let function = self.function_mut(global);
        (function.attributes, function.personality) = (edited.attributes, edited.personality);
        self.set_body(global, edited.body);
    }
}
