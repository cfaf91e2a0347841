//! Bodies on demand.
//!
//! A reader takes in the module level and leaves each body [`Deferred`](Definition::Deferred) in
//! its input. A worker then decodes one body at a time into storage that it reuses.

use crate::{Body, Definition, Global, Module, Result};

/// The input that a module's deferred bodies lie in.
pub trait BodySource: Sync {
    /// A decoder with its own buffers, for one thread.
    ///
    /// Without `for_printing` it may leave out what only a printer or writer needs, such as names.
    fn decoder(&self, for_printing: bool) -> Box<dyn BodyDecoder + '_>;
}

/// Decodes bodies, in any order.
pub trait BodyDecoder {
    /// Replaces `body` with the body of a deferred function, and verifies it.
    fn decode(&mut self, module: &Module, function: Global, body: &mut Body) -> Result<()>;
}

impl Module {
    /// Decodes and verifies every deferred body.
    pub fn load_bodies(&mut self, source: &dyn BodySource, for_printing: bool) -> Result<()> {
        let mut decoder = source.decoder(for_printing);
        let mut scratch = Body::default();
        for function in self.defined_functions().collect::<Vec<_>>() {
            if matches!(self.function(function).definition, Definition::Deferred) {
                decoder.decode(self, function, &mut scratch)?;
                // A clone takes only the room that it needs.
                self.set_body(function, Box::new(scratch.clone()));
            }
        }
        Ok(())
    }
}
