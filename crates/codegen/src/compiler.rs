//! One function from IR to bytes.

use lindworm_code::{CompiledFunction, SymbolModel};
use lindworm_ir::tally::Tally;
use lindworm_ir::{Body, Error, Global, Module, Result};
use lindworm_target::{Processor, System};

use crate::select::{Attempt, Buffers, is_optimizable, select};
use crate::select::{has_funclets, may_save_all, saves_all};
use crate::{Assembler, Conventions, Describe, Encode, FastTier, OptimizingTier, Run, Target};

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

    /// The tier itself, if it is the one that the selector can drive directly.
    fn as_fast(&mut self) -> Option<&mut FastTier<T>> {
        None
    }

    /// Starts a function.
    fn start(&mut self, code: &mut Assembler);

    /// Takes the instructions of the next block.
    fn add_run(&mut self, run: &Run<T::Form>, code: &mut Assembler);

    /// Ends the function, and has all its instructions in `code`. Or it returns false, and leaves
    /// the function to the `-O0` tier.
    fn finish(&mut self, code: &mut Assembler) -> bool;
}

/// What holds for all functions of a module.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The module.
    pub module: &'a Module,
    /// How the code reaches symbols.
    pub model: SymbolModel,
    /// What it runs on.
    pub system: System,
    /// What it may assume about the processor.
    pub processor: &'a Processor,
}

/// A [`Compiler`], whatever its target.
///
/// Each target's crate makes its own. So the generic code is compiled there alone, and not once more
/// in the crate that drives it.
pub trait AnyCompiler {
    /// Has each function get its outline, for assembly.
    fn keep_outlines(&mut self);

    /// Compiles a verified body, with what the decoder of that very body has counted.
    fn compile_tallied(
        &mut self,
        function: Global,
        body: &Body,
        tally: Option<&Tally>,
    ) -> Result<&mut CompiledFunction>;
}

/// Compiles functions of one module, one after another, in buffers that it reuses.
pub struct Compiler<'a, T: Target> {
    context: Context<'a>,
    conventions: Conventions,
    tier: Box<dyn Tier<T>>,
    buffers: Buffers<'a, T>,
    outlines: bool,
    may_save_all: bool,
}

impl<'a, T: Target> Compiler<'a, T> {
    /// A compiler whose tier decides how good the code is, and how soon it is ready.
    pub fn new(context: Context<'a>, tier: Box<dyn Tier<T>>) -> Self {
        let conventions = T::conventions(context.system);
        let buffers = Buffers::new(context, conventions);
        Self {
            context,
            conventions,
            tier,
            outlines: false,
            may_save_all: may_save_all(context.module),
            buffers,
        }
    }

    /// The same compiler, for other conventions than the target's usual ones.
    #[must_use]
    pub fn with_conventions(self, conventions: Conventions) -> Self {
        Self {
            conventions,
            buffers: Buffers::new(self.context, conventions),
            ..self
        }
    }

    /// The same compiler without the shorter ways for usual instructions, to test them against.
    #[must_use]
    pub fn without_shortcuts(mut self) -> Self {
        self.buffers.takes_shortcuts = false;
        self
    }

    /// Compiles the verified body of a function.
    pub fn compile(&mut self, function: Global, body: &Body) -> Result<&mut CompiledFunction> {
        self.compile_tallied(function, body, None)
    }

    fn attempt(
        &mut self,
        function: Global,
        body: &Body,
        tally: Option<&Tally>,
        mut is_suited: bool,
    ) -> Result<()> {
        /// Few functions have more code than this for each IR instruction.
        const USUAL_BYTES: u32 = 8;
        self.buffers.emitter.code.expected_bytes =
            USUAL_BYTES.saturating_mul(body.inst_count() as u32);
        loop {
            let mut fast_tier = None;
            let tier: &mut dyn Tier<T> = match is_suited {
                true => &mut *self.tier,
                false => fast_tier.insert(FastTier::default()),
            };
            let attempt = select(self.context, function, body, tally, tier, &mut self.buffers);
            let code = &mut self.buffers.emitter.code;
            match attempt? {
                Attempt::Done => return Ok(()),
                Attempt::Declined => is_suited = false,
                Attempt::TooLong if code.offset() > code.expected_bytes => {
                    code.expected_bytes = code.offset().saturating_add(code.offset() / 4);
                }
                Attempt::TooLong => {
                    return Err(Error::new("the function is longer than a jump can reach"));
                }
            }
        }
    }
}

impl<'a, T: Target + Describe> Compiler<'a, T> {
    /// A compiler with the `-O2` tier, or else the `-O0` tier.
    pub fn boxed(context: Context<'a>, optimizes: bool) -> Box<dyn AnyCompiler + 'a> {
        Box::new(match optimizes {
            true => Self::new(context, Box::new(OptimizingTier::default())),
            false => Self::new(context, Box::new(FastTier::default())),
        })
    }
}

impl<T: Target> AnyCompiler for Compiler<'_, T> {
    fn keep_outlines(&mut self) {
        self.outlines = true;
    }

    fn compile_tallied(
        &mut self,
        function: Global,
        body: &Body,
        tally: Option<&Tally>,
    ) -> Result<&mut CompiledFunction> {
        let module = self.context.module;
        // Text may call an intrinsic without declaring it.
        let may_save_all = self.may_save_all || module.globals.has_late_declarations();
        self.buffers.saves_all = may_save_all && saves_all(module, body);
        self.buffers.has_funclets =
            self.context.system.is_windows() && has_funclets(module, function, body);
        let is_suited = !self.tier.optimizes()
            || !self.buffers.saves_all
                && !self.buffers.has_funclets
                && is_optimizable(module, self.conventions, function, body);
        self.attempt(function, body, tally, is_suited)
            .map_err(|error| error.in_function(module.globals[function].name()))?;
        let code = &mut self.buffers.emitter.code;
        if self.outlines {
            code.function.outline = Some(Box::new(code.outline(body)));
        }
        Ok(&mut code.function)
    }
}
