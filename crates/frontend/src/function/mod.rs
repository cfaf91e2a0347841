//! The builder of one function: its state, its blocks, and the verified body at the end.

mod arithmetic;
mod bit_fields;
mod calls;
mod control;
mod debug;
mod memory;
mod properties;
mod shortcuts;
mod ssa;
mod variables;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use lindworm_ir::verify::{Place, check_instruction};
use lindworm_ir::{self as ir, Body, Definition, Error, Inst, Operation, Result};
use smallvec::SmallVec;

pub use debug::DebugVariable;

use crate::draft::{Draft, OpenBlock};
use crate::ids::Stamp;
use crate::marshal::Marshal;
use crate::misuse::{Fallback, Site};
use crate::module::CFunction;
use crate::{Block, Function, ModuleBuilder, Type, Value};

type Operands = SmallVec<[ir::Value; 12]>;

/// Builds the body of a function. [`ModuleBuilder::define`] makes one, and [`finish`](Self::finish)
/// ends it. If it is dropped instead, the function is a declaration that can be defined again.
/// That is an error once [`block_address`](Self::block_address) has been called.
///
/// Instructions go to the end of the current block, under LLVM's names and with LLVM's meaning.
/// Blocks may be filled in any order, and are laid out in the order in which they were first
/// entered. It dereferences to its module's builder, for types, constants and more globals.
///
/// ```
/// use lindworm::{IntPredicate, Jit, Module, ModuleBuilder, Type};
///
/// let mut module = ModuleBuilder::new();
/// let factorial = module.declare("factorial", module.function_type(Type::I64, &[Type::I64]));
/// let mut f = module.define(factorial);
/// let one = f.int(Type::I64, 1);
/// let (n, product) = (f.variable(f.parameter(0)), f.variable(one));
/// let (test, step, done) = (f.block(), f.block(), f.block());
/// f.br(test);
///
/// f.switch_to(test);
/// let (factor, so_far) = (f.get(n), f.get(product));
/// let goes_on = f.icmp(IntPredicate::Sgt, factor, one);
/// f.cond_br(goes_on, step, done);
///
/// f.switch_to(step);
/// let (less, more) = (f.sub(factor, one), f.mul(so_far, factor));
/// f.set(n, less);
/// f.set(product, more);
/// f.br(test);
///
/// f.switch_to(done);
/// f.ret(so_far);
/// f.finish()?;
///
/// let loaded = Jit::new().add(&Module::build(module)?)?;
/// let factorial = loaded.routine::<unsafe extern "C" fn(i64) -> i64>("factorial")?;
/// assert_eq!(unsafe { factorial(5) }, 120);
/// # Ok::<(), lindworm::Error>(())
/// ```
pub struct FunctionBuilder<'m> {
    module: &'m mut ModuleBuilder,
    function: ir::Global,
    stamp: Stamp,
    draft: Draft,
    /// Its C signature, if it was declared by one.
    source: Option<Arc<CFunction>>,
    parameters: Operands,
    /// The call that made each instruction, and each block.
    inst_sites: Vec<Site>,
    block_sites: SmallVec<[Site; 8]>,

    variables: variables::Variables,
    last_call: Option<Inst>,
    scopes: debug::Scopes,
    /// Tells the module that this builder is still there.
    _presence: Arc<()>,
}

impl Deref for FunctionBuilder<'_> {
    type Target = ModuleBuilder;

    fn deref(&self) -> &ModuleBuilder {
        self.module
    }
}

impl DerefMut for FunctionBuilder<'_> {
    fn deref_mut(&mut self) -> &mut ModuleBuilder {
        self.module
    }
}

impl std::fmt::Debug for FunctionBuilder<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("FunctionBuilder").finish_non_exhaustive()
    }
}

impl ModuleBuilder {
    /// Starts the body of a declared function, in its entry block.
    ///
    /// Another function may be defined meanwhile, through the builder that this returns.
    #[track_caller]
    pub fn define(&mut self, function: Function) -> FunctionBuilder<'_> {
        let (site, presence) = (Site::of("define"), Arc::new(()));
        let ty = self.change("define", |module| {
            let function = module.raw_global(function)?;
            let facts = module.functions.get(&function);
            let unfinished = facts.and_then(|it| it.unfinished.as_ref());
            if unfinished.is_some_and(|(_, builder)| builder.strong_count() == 0) {
                module.abandon(function)?;
            }
            let data = &module.ir.globals[function];
            ensure!(data.is_declaration(), "this function is already defined");
            ensure!(!data.is_reserved(), "an intrinsic cannot be defined");
            let ty = data.value_type;
            module.ir.function_mut(function).definition = Definition::Deferred;
            module.functions.entry(function).or_default().unfinished =
                Some((site, Arc::downgrade(&presence)));
            Ok(Some(ty))
        });
        let slots = ty.map_or(&[][..], |ty| &self.ir.types.signature(ty).parameters);
        let draft = Draft::new(slots);
        let mut builder = FunctionBuilder {
            function: function.0,
            stamp: self.new_stamp(),
            source: self.source_signature(function.0),
            module: self,
            parameters: draft.arguments().iter().map(|&it| it.into()).collect(),
            draft,
            inst_sites: Vec::with_capacity(64),
            block_sites: SmallVec::from_elem(site, 1),

            variables: Default::default(),
            last_call: None,
            scopes: Default::default(),
            _presence: presence,
        };
        builder.edit("define", |f| {
            f.receive_parameters();
            Ok(())
        });
        builder
    }
}

/// The function as a whole, and its blocks.
impl FunctionBuilder<'_> {
    /// The function that is being defined.
    pub fn function(&self) -> Function {
        Function(self.function, self.module.stamp)
    }

    /// A parameter, counted from zero. In a function that was declared by its C signature these
    /// are the source's parameters, and an aggregate is the address of this call's own copy.
    #[track_caller]
    pub fn parameter(&self, index: usize) -> Value {
        self.inspect("parameter", || {
            let count = self.parameters.len();
            ensure!(index < count, "there is no parameter {index} among {count}");
            Ok(self.wrap(self.parameters[index]))
        })
    }

    /// The type of a value.
    #[track_caller]
    pub fn type_of(&self, value: impl Into<Value>) -> Type {
        self.inspect("type_of", || {
            Ok(self.wrap_type(self.ty(self.handle(value.into())?)))
        })
    }

    /// A new, empty block. One that is never used is left out.
    #[track_caller]
    pub fn block(&mut self) -> Block {
        self.edit("block", |f| Ok(Block(f.draft.open.add_block(), f.stamp)))
    }

    /// Makes instructions go to the end of a block.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        self.edit("switch_to", |f| {
            f.draft.enter(f.raw_block(block)?);
            Ok(())
        })
    }

    /// The block that instructions go to.
    pub fn current_block(&self) -> Block {
        Block(self.draft.current(), self.stamp)
    }

    /// Whether the current block has its terminator, so that nothing more can go in it.
    pub fn is_terminated(&self) -> bool {
        self.draft.open.terminator(self.draft.current()).is_some()
    }

    /// Turns the variables into SSA values, verifies the function and gives it its body.
    ///
    /// Fails with the first misuse of this builder or of its module's.
    pub fn finish(mut self) -> crate::Result<()> {
        self.module.error().map_or(Ok(()), Err)?;

        self.variables.finish(&self.module.ir, &mut self.draft);
        let (module, function) = (self.module, self.function);
        let finished = self.draft.finish(&module.ir);
        let outcome = finished
            .map_err(|open @ OpenBlock(block)| self.block_sites[block.index()].blame(&open.into()))
            .and_then(|body| {
                let site_of = |inst| {
                    self.inst_sites
                        .get(self.draft.origin(inst)?.index())
                        .copied()
                };
                install(module, function, body, site_of)
            });
        outcome.map_err(|error| {
            let error = error.in_function(module.ir.globals[function].name());
            crate::public_error(module.error.get_or_init(|| error).clone())
        })
    }
}

/// Verifies a body and gives it to its function.
fn install(
    module: &mut ModuleBuilder,
    function: ir::Global,
    body: Body,
    site_of: impl Fn(Inst) -> Option<Site>,
) -> Result<()> {
    let (verifier, ir) = (&mut module.verifier, &module.ir);
    let verified = verifier.verify(ir, function, &body);
    let verified = verified.and_then(|()| verifier.verify_debug_info(ir, function, &body));
    verified.map_err(|fault| {
        let site = match fault.place {
            Place::Inst(inst) => site_of(inst),
            _ => None,
        };
        site.map_or(fault.error.clone(), |site| site.blame(&fault.error))
    })?;
    module.ir.set_body(function, Box::new(body));
    module.functions.entry(function).or_default().unfinished = None;
    Ok(())
}

/// What the public methods are made of.
impl FunctionBuilder<'_> {
    /// Does a method's work, unless the builder has failed.
    #[track_caller]
    fn inspect<T: Fallback>(&self, method: &'static str, work: impl FnOnce() -> Result<T>) -> T {
        match self.has_failed() {
            true => T::FALLBACK,
            false => self.settle(self.module.site(method), work()),
        }
    }

    /// The same for work that changes the function.
    #[track_caller]
    fn edit<T: Fallback>(
        &mut self,
        method: &'static str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> T {
        if self.has_failed() {
            return T::FALLBACK;
        }
        let (site, outcome) = (self.module.site(method), work(self));
        self.note_site(site);
        self.settle(site, outcome)
    }

    /// Says where the newest instructions and blocks come from.
    fn note_site(&mut self, site: Site) {
        self.inst_sites.resize(self.draft.open.inst_count(), site);
        self.block_sites.resize(self.draft.open.block_count(), site);
    }

    /// The same for work that appends instructions.
    #[track_caller]
    fn emit(
        &mut self,
        method: &'static str,
        work: impl FnOnce(&mut Self) -> Result<ir::Value>,
    ) -> Value {
        self.edit(method, |f| {
            f.check_open()?;
            work(f).map(|value| f.wrap(value))
        })
    }

    fn settle<T: Fallback>(&self, site: Site, outcome: Result<T>) -> T {
        outcome.unwrap_or_else(|error| {
            let name = self.ir.globals[self.function].name();
            (self.module.error).get_or_init(|| site.blame(&error).in_function(name));
            T::FALLBACK
        })
    }

    fn check_open(&self) -> Result<()> {
        ensure!(
            !self.is_terminated(),
            "the current block has ended; `switch_to` another"
        );
        Ok(())
    }

    /// Appends an instruction, and checks its types.
    fn push(&mut self, operation: Operation, operands: &[ir::Value]) -> Result<ir::Value> {
        let inst = self.draft.push(operation, operands);
        check_instruction(&self.module.ir, &self.draft.open, inst)?;
        Ok(inst.into())
    }

    fn marshal(&mut self) -> Marshal<'_> {
        Marshal {
            module: &self.module.ir,
            draft: &mut self.draft,
        }
    }

    fn ty(&self, value: ir::Value) -> ir::Type {
        self.draft.open.type_of(&self.ir, value)
    }

    fn wrap(&self, value: ir::Value) -> Value {
        let stamp = value.as_inst().map_or(self.module.stamp, |_| self.stamp);
        Value(Some(value), stamp)
    }

    /// Any value of this function or its module, even an instruction without a result.
    fn handle(&self, Value(raw, stamp): Value) -> Result<ir::Value> {
        if raw.and_then(ir::Value::as_inst).is_none() {
            return self.own(raw, stamp, "constant");
        }
        self.local(raw, stamp, "value")
    }

    fn local<T>(&self, raw: Option<T>, stamp: Stamp, what: &str) -> Result<T> {
        let local = raw.filter(|_| stamp == self.stamp);
        local.ok_or_else(|| Error::new(format!("this {what} belongs to another function")))
    }

    fn operand(&self, value: impl Into<Value>) -> Result<ir::Value> {
        let value = self.handle(value.into())?;
        let is_void = |inst| self.draft.open.ty(inst) == ir::Type::VOID;
        ensure!(
            !value.as_inst().is_some_and(is_void),
            "this operand is an instruction without a result"
        );
        Ok(value)
    }

    fn operands(&self, values: &[Value]) -> Result<Operands> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn pointer(&self, value: impl Into<Value>) -> Result<ir::Value> {
        let value = self.operand(value)?;
        if !self.ty(value).is_pointer() {
            self.expect_type(self.ty(value), ir::Type::PTR)?;
        }
        Ok(value)
    }

    fn raw_block(&self, block: Block) -> Result<ir::Block> {
        self.local(Some(block.0), block.1, "block")
    }

    fn target(&self, block: Block) -> Result<ir::Value> {
        let block = self.raw_block(block)?;
        ensure!(
            block != ir::Block::ENTRY,
            "nothing can go to the entry block"
        );
        Ok(block.into())
    }

    fn targets(&self, blocks: &[Block]) -> Result<Operands> {
        blocks.iter().map(|&block| self.target(block)).collect()
    }
}
