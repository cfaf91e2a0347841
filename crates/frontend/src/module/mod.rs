//! The builder of a module: its state, its one error, and the checks on ids.

mod c_abi;
mod collector;
mod constants;
mod debug;
mod globals;
mod metadata;
mod properties;
mod twins;
mod types;

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Weak};

use lindworm_abi::{Abi, TypeMap};
use lindworm_ir::verify::{self, BodyVerifier};
use lindworm_ir::{self as ir, Error, Result, Sort};
use lindworm_target::{Architecture, Target};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use c_abi::CFunction;
pub use c_abi::{Lowering, Passing};
pub(crate) use types::alignment;

use crate::ids::Stamp;
use crate::misuse::{Fallback, Site};
use crate::ties::Ties;
use crate::{Global, Type, Value};

/// Builds a module: its types, constants and globals, and through [`define`](Self::define) its
/// functions. `Module::build` finishes it.
///
/// No method panics or returns an error. The first misuse is kept, with the method's name and the
/// place in your source that called it, and comes out of the next
/// [`finish`](crate::FunctionBuilder::finish) and of `Module::build`. Later calls do nothing.
///
/// ```
/// use lindworm::{Jit, Module, ModuleBuilder, Type};
///
/// let mut module = ModuleBuilder::new();
/// let twice = module.declare("twice", module.function_type(Type::I32, &[Type::I32]));
/// let mut f = module.define(twice);
/// let sum = f.add(f.parameter(0), f.parameter(0));
/// f.ret(sum);
/// f.finish()?;
///
/// let loaded = Jit::new().add(&Module::build(module)?)?;
/// let twice = loaded.routine::<unsafe extern "C" fn(i32) -> i32>("twice")?;
/// assert_eq!(unsafe { twice(21) }, 42);
/// # Ok::<(), lindworm::Error>(())
/// ```
pub struct ModuleBuilder {
    pub(crate) ir: ir::Module,
    pub(crate) stamp: Stamp,
    /// The last stamp that the module or one of its functions was given.
    last_stamp: Stamp,
    pub(crate) error: OnceCell<Error>,
    /// The user's call of a library that is driving the builder.
    pub(crate) principal: Cell<Option<Site>>,
    pub(crate) ties: RefCell<Ties>,
    abi: Abi,
    c_types: RefCell<TypeMap>,
    pub(crate) functions: FxHashMap<ir::Global, FunctionFacts>,
    /// How deeply each constant expression nests.
    depths: RefCell<FxHashMap<ir::Constant, u32>>,
    pub(crate) struct_names: FxHashSet<Box<str>>,
    constructors: [Vec<ir::Constant>; 2],
    /// The variables in which managed functions record their frames.
    last_frames: Vec<ir::Constant>,
    /// Each outer function with its twin, in the order of the twins.
    pub(crate) twins: Vec<(ir::Global, ir::Global)>,
    unit: Option<debug::Unit>,
    pub(crate) verifier: BodyVerifier,
    /// Whether a function has changed since a body that depends on it was verified.
    needs_verifying: bool,
}

/// What the builder knows of a function beyond the IR.
#[derive(Default)]
pub(crate) struct FunctionFacts {
    pub source: Option<Arc<CFunction>>,
    pub is_called: bool,
    /// Whether the address of one of its blocks has been taken.
    pub has_labels: bool,
    /// The call that began its body, and whether its builder lives, until that is finished.
    pub unfinished: Option<(Site, Weak<()>)>,
}

impl Default for ModuleBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for ModuleBuilder {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("ModuleBuilder").finish_non_exhaustive()
    }
}

impl ModuleBuilder {
    /// An empty module for the host.
    #[track_caller]
    pub fn new() -> Self {
        Self::for_target(lindworm_target::host::TRIPLE)
    }

    /// An empty module for a triple, which decides sizes and the C ABI: x86-64 with System V or
    /// Windows, AArch64 with AAPCS64 or Apple's variant, or 64-bit RISC-V Linux.
    ///
    /// Any of these can be built and printed, even where lindworm has no back end for it.
    #[track_caller]
    pub fn for_target(triple: &str) -> Self {
        let (site, known) = (Site::of("for_target"), Abi::of(triple));
        // After a failure, the calls that follow still need some sizes.
        let stand_in = || (Abi::SysV, Target::linux(Architecture::X86_64).data_layout());
        let (abi, layout) = known.as_ref().map_or_else(|_| stand_in(), |&known| known);
        // Leaves room for the reserved stamps below, and for the functions' above.
        let stamp = Stamp((RandomState::new().hash_one(()) as u32 >> 1) | 2);
        let mut builder = Self {
            ir: ir::Module::default(),
            stamp,
            last_stamp: stamp,
            error: OnceCell::new(),
            principal: Cell::new(None),
            ties: RefCell::default(),
            abi,
            c_types: RefCell::default(),
            functions: FxHashMap::default(),
            depths: RefCell::default(),
            struct_names: FxHashSet::default(),
            constructors: Default::default(),
            last_frames: Vec::new(),
            twins: Vec::new(),
            unit: None,
            verifier: BodyVerifier::default(),
            needs_verifying: false,
        };
        builder.settle(site, known.map(drop));
        builder.ir.triple = triple.to_owned();
        builder.ir.types.set_data_layout(layout.clone());
        builder
    }

    /// A builder that goes on with a finished module. One that names no target is for the host.
    #[track_caller]
    pub(crate) fn resume(mut module: ir::Module, ties: Ties) -> Self {
        if module.triple.is_empty() {
            module.triple = lindworm_target::host::TRIPLE.to_owned();
        }
        let mut builder = Self::for_target(&module.triple);
        module
            .types
            .set_data_layout(builder.ir.types.data_layout().clone());
        let names = module.types.identified_structs();
        builder.struct_names = names
            .map(|(name, _)| String::from_utf8_lossy(name).into())
            .collect();
        (builder.ir, builder.ties, builder.needs_verifying) = (module, ties.into(), true);
        builder
    }

    /// The first misuse so far.
    pub fn error(&self) -> Option<crate::Error> {
        self.error.get().cloned().map(crate::public_error)
    }

    /// Fails the builder for a reason of your own, as a misuse of the method `call` would.
    /// This is for libraries on top of the builder.
    #[track_caller]
    pub fn fail(&self, call: &'static str, reason: &str) {
        let site = Site::of(call);
        self.error.get_or_init(|| site.blame(&Error::new(reason)));
    }

    /// Names the source file that the module comes from.
    pub fn set_source_name(&mut self, name: &str) {
        self.ir.source_filename = name.into();
    }

    /// Appends a line of module-level assembly.
    pub fn add_assembly(&mut self, line: &str) {
        self.ir.assembly.extend(line.bytes().chain([b'\n']));
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.error.get().is_some()
    }

    /// Makes a declaration of a function whose builder was dropped.
    pub(crate) fn abandon(&mut self, function: ir::Global) -> Result<()> {
        let facts = self.functions.entry(function).or_default();
        ensure!(
            !facts.has_labels,
            "`finish` was never called for this function, and a block's address was taken"
        );
        facts.unfinished = None;
        self.ir.function_mut(function).definition = ir::Definition::Declared;
        let metadata = &mut self.ir.globals[function].metadata;
        metadata.retain(|&(kind, _)| kind != ir::MetadataKind::DBG);
        self.needs_verifying = true;
        Ok(())
    }

    /// Leaves each unfinished function to another module, if another could define it.
    fn abandon_unfinished(&mut self) -> Result<()> {
        let begun = |(&function, facts): (_, &FunctionFacts)| {
            Some((function, facts.unfinished.as_ref()?.0))
        };
        let mut unfinished: Vec<(ir::Global, Site)> =
            self.functions.iter().filter_map(begun).collect();
        unfinished.order_by_key(|it| it.0);
        for (function, site) in unfinished {
            let data = &mut self.ir.globals[function];
            if data.linkage.is_local() {
                let reason = "`finish` was never called for this internal function";
                return Err(site.blame(&Error::new(reason)).in_function(data.name()));
            }
            (data.linkage, data.comdat) = (ir::Linkage::External, None);
            self.ir.function_mut(function).personality = None;
            let abandoned = self.abandon(function);
            let name = self.ir.globals[function].name();
            abandoned.map_err(|error| site.blame(&error).in_function(name))?;
        }
        Ok(())
    }

    pub(crate) fn new_stamp(&mut self) -> Stamp {
        self.last_stamp.0 += 1;
        self.last_stamp
    }

    /// The call of the user's that has led to this call of a method.
    #[inline]
    #[track_caller]
    pub(crate) fn site(&self, method: &'static str) -> Site {
        self.principal.get().unwrap_or(Site::of(method))
    }

    /// Does a method's work, unless the builder has failed.
    #[track_caller]
    pub(crate) fn attempt<T: Fallback>(
        &self,
        method: &'static str,
        work: impl FnOnce() -> Result<T>,
    ) -> T {
        match self.has_failed() {
            true => T::FALLBACK,
            false => self.settle(self.site(method), work()),
        }
    }

    /// The same for work that changes the builder.
    #[track_caller]
    pub(crate) fn change<T: Fallback>(
        &mut self,
        method: &'static str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> T {
        if self.has_failed() {
            return T::FALLBACK;
        }
        let outcome = work(self);
        self.settle(self.site(method), outcome)
    }

    fn settle<T: Fallback>(&self, site: Site, outcome: Result<T>) -> T {
        outcome.unwrap_or_else(|error| {
            self.error.get_or_init(|| site.blame(&error));
            T::FALLBACK
        })
    }

    /// Checks that an id was made by this builder.
    pub(crate) fn own<T>(&self, raw: Option<T>, stamp: Stamp, what: &str) -> Result<T> {
        let own = raw.filter(|_| stamp == self.stamp);
        own.ok_or_else(|| Error::new(format!("this {what} belongs to another module")))
    }

    pub(crate) fn raw_type(&self, ty: Type) -> Result<ir::Type> {
        match ty.1 {
            Stamp::ANY => Ok(ty.0),
            Stamp::INVALID => Err(Error::new("this type's width or space is out of range")),
            stamp => self.own(Some(ty.0), stamp, "type"),
        }
    }

    pub(crate) fn raw_types(&self, types: &[Type]) -> Result<smallvec::SmallVec<[ir::Type; 8]>> {
        types.iter().map(|&ty| self.raw_type(ty)).collect()
    }

    pub(crate) fn raw_global(&self, global: impl Into<Global>) -> Result<ir::Global> {
        let Global(raw, stamp) = global.into();
        self.own(Some(raw), stamp, "global")
    }

    pub(crate) fn raw_constant(&self, value: Value) -> Result<ir::Constant> {
        ensure!(value.is_constant(), "this value is not a constant");
        self.own(
            value.0.and_then(ir::Value::as_constant),
            value.1,
            "constant",
        )
    }

    pub(crate) fn wrap_type(&self, ty: ir::Type) -> Type {
        Type(ty, ty.compound_index().map_or(Stamp::ANY, |_| self.stamp))
    }

    pub(crate) fn wrap_constant(&self, constant: ir::Constant) -> Value {
        Value(Some(constant.into()), self.stamp)
    }

    pub(crate) fn expect_type(&self, found: ir::Type, wanted: ir::Type) -> Result<()> {
        let name = |ty| self.ir.types.display(ty);
        ensure!(
            found == wanted,
            "expected type {}, found {}",
            name(wanted),
            name(found)
        );
        Ok(())
    }
}

/// The verified module with its ties to this process, or the builder's first error.
pub fn finish(mut builder: ModuleBuilder) -> Result<(ir::Module, Ties)> {
    if let Some(error) = builder.error.take() {
        return Err(error);
    }
    builder.abandon_unfinished()?;
    builder.finish_twins()?;
    builder.list_constructors()?;
    builder.keep_last_frames()?;
    builder.complete_unit();
    match builder.needs_verifying {
        true => verify::verify(&builder.ir)?,
        false => verify::verify_module(&builder.ir)?,
    }
    Ok((builder.ir, builder.ties.into_inner()))
}
