//! Bodies on demand.
//!
//! A reader takes in the module level and leaves each body [`Deferred`](Definition::Deferred) in
//! its input. A worker then decodes one body at a time into storage that it reuses.

use std::num::NonZeroUsize;

use crate::tally::Tally;
use crate::{Body, Definition, Global, Module, Result, threads};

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

    /// Promises that only a back end will read its bodies. If the input lists each node just once, it
    /// may then add their metadata without looking for equals.
    fn skip_merging(&mut self) {}

    /// What it has counted in the body that it has just decoded, if anything.
    fn tally(&self) -> Option<&Tally> {
        None
    }
}

impl Module {
    /// Decodes and verifies every deferred body.
    pub fn load_bodies(&mut self, source: &dyn BodySource, for_printing: bool) -> Result<()> {
        self.load_bodies_on(Some(NonZeroUsize::MIN), source, for_printing)
    }

    /// The same on at most so many threads, or else on one for each processor.
    pub fn load_bodies_on(
        &mut self,
        threads: Option<NonZeroUsize>,
        source: &dyn BodySource,
        for_printing: bool,
    ) -> Result<()> {
        let is_deferred =
            |&it: &Global| matches!(self.function(it).definition, Definition::Deferred);
        let functions: Vec<Global> = self.defined_functions().filter(is_deferred).collect();
        if functions.is_empty() {
            return Ok(());
        }
        let module = &*self;
        let bodies = threads::map(
            &functions,
            threads::useful(threads, functions.len()),
            || {
                let (mut decoder, mut scratch) = (source.decoder(for_printing), Body::default());
                move |&function: &Global| {
                    decoder.decode(module, function, &mut scratch)?;
                    // A clone takes only the room that it needs.
                    Ok(Box::new(scratch.clone()))
                }
            },
        );
        for (function, body) in functions.into_iter().zip(bodies) {
            self.set_body(function, body?);
        }
        Ok(())
    }
}
