//! One function from IR to bytes.

use lindworm_code::{CompiledFunction, SymbolModel};
use lindworm_ir::{Body, Global, Module, Result};

use crate::select::Buffers;
use crate::{Assembler, Encode, Run, Selector, Target};

/// Gives machine instructions their registers and has them encoded.
///
/// A tier may do so run by run, or keep the runs until it has the whole function.
/// [`machine`](crate::machine) states what it may rely on.
pub trait Tier<T: Encode> {
    /// Starts a function.
    fn start(&mut self, code: &mut Assembler);

    /// Takes the instructions of the next block.
    fn add_run(&mut self, run: &Run<T::Form>, code: &mut Assembler);

    /// Ends the function. Afterwards all its instructions are in `code`.
    fn finish(&mut self, code: &mut Assembler);
}

/// Compiles functions of one module, one after another, in buffers that it reuses.
pub struct Compiler<'a, T: Target> {
    module: &'a Module,
    model: SymbolModel,
    tier: Box<dyn Tier<T>>,
    buffers: Buffers<T>,
}

impl<'a, T: Target> Compiler<'a, T> {
    /// A compiler whose tier decides how good the code is, and how soon it is ready.
    pub fn new(module: &'a Module, model: SymbolModel, tier: Box<dyn Tier<T>>) -> Self {
        Self {
            module,
            model,
            tier,
            buffers: Buffers::default(),
        }
    }

    /// Compiles the verified body of a function.
    pub fn compile(&mut self, function: Global, body: &Body) -> Result<&CompiledFunction> {
        let buffers = std::mem::take(&mut self.buffers);
        let mut selector = Selector::new(self.module, self.model, function, body, buffers);
        let outcome = selector.select_function(&mut *self.tier);
        self.buffers = selector.into_buffers();
        outcome.map_err(|error| error.in_function(self.module.globals[function].name()))?;
        Ok(&self.buffers.code.function)
    }
}
