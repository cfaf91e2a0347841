//! One function from IR to bytes.

use lindworm_code::{CompiledFunction, SymbolModel};
use lindworm_ir::{Body, Global, Module, Result};

use crate::select::{Buffers, is_optimizable};
use crate::{Assembler, Encode, FastTier, Run, Selector, Target};

/// Gives machine instructions their registers and has them encoded.
///
/// A tier may do so run by run, or keep the runs until it has the whole function.
/// [`machine`](crate::machine) states what it may rely on.
pub trait Tier<T: Encode> {
    /// Whether the selector should spend time on better code. Such a tier finds out for itself what
    /// is live, and removes what is dead.
    fn optimizes(&self) -> bool {
        false
    }

    /// Starts a function.
    fn start(&mut self, code: &mut Assembler);

    /// Takes the instructions of the next block.
    fn add_run(&mut self, run: &Run<T::Form>, code: &mut Assembler);

    /// Ends the function, and has all its instructions in `code`. Or it returns false, and leaves
    /// the function to the `-O0` tier.
    fn finish(&mut self, code: &mut Assembler) -> bool;
}

/// What the code may assume about the processor, beyond what each function's attributes say.
#[derive(Clone, Debug, Default)]
pub struct Processor {
    /// Such as `x86-64-v3`, for functions that name none.
    pub name: String,
    /// Such as `+avx2,-fma`. They come after a function's own.
    pub features: String,
    /// Whether the code may also use every instruction that this machine has. That never changes
    /// how arguments are passed.
    pub is_host: bool,
}

/// What holds for all functions of a module.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The module.
    pub module: &'a Module,
    /// How the code reaches symbols.
    pub model: SymbolModel,
    /// What it may assume about the processor.
    pub processor: &'a Processor,
}

/// Compiles functions of one module, one after another, in buffers that it reuses.
pub struct Compiler<'a, T: Target> {
    context: Context<'a>,
    tier: Box<dyn Tier<T>>,
    buffers: Buffers<T>,
}

impl<'a, T: Target> Compiler<'a, T> {
    /// A compiler whose tier decides how good the code is, and how soon it is ready.
    pub fn new(context: Context<'a>, tier: Box<dyn Tier<T>>) -> Self {
        let buffers = Buffers::default();
        Self {
            context,
            tier,
            buffers,
        }
    }

    /// Compiles the verified body of a function.
    pub fn compile(&mut self, function: Global, body: &Body) -> Result<&CompiledFunction> {
        let (context, buffers) = (self.context, &mut self.buffers);
        let mut attempt = |tier: &mut dyn Tier<T>| {
            let mut selector = Selector::new(context, function, body, std::mem::take(buffers));
            let outcome = selector.select_function(tier);
            *buffers = selector.into_buffers();
            outcome.map_err(|error| error.in_function(context.module.globals[function].name()))
        };
        let is_suited =
            !self.tier.optimizes() || is_optimizable::<T>(context.module, function, body);
        if !(is_suited && attempt(&mut *self.tier)?) {
            attempt(&mut FastTier::default())?;
        }
        Ok(&self.buffers.code.function)
    }
}
