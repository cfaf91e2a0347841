//! Turns a program into one lindworm module, starting from `main` and taking only what is reached.
//!
//! A small value is *flat*: a list of scalars, its *leaves*, in variables that need no memory. A
//! value with arrays or many fields is handled by its address. Every Go pointer is managed.

mod arithmetic;
mod builtins;
mod calls;
mod comparisons;
mod conversions;
mod data;
mod debug;
mod declarations;
mod descriptors;
mod expressions;
mod function;
mod interfaces;
mod intrinsics;
mod loops;
mod maps;
mod memory;
mod methods;
mod nil_checks;
mod places;
mod reflection;
mod shape;
mod slices;
mod statements;
mod statics;
mod tables;
mod variables;

use lindworm::{DebugType, Global, Module, ModuleBuilder, Type, Value};
use rustc_hash::FxHashMap;

use crate::program::{Instance, Program};
use crate::source::{Error, Result, Sources};
use crate::tree::{DeclarationId, Expression, FunctionId, Routine};
use crate::types::{Ty, Types};
use data::Data;
use declarations::{Code, Functions};
use descriptors::Descriptors;
use methods::Methods;
use reflection::Reflection;
use shape::Shape;

/// The leaves of a flat value, or the address of any other.
type Parts = smallvec::SmallVec<[Value; 3]>;

#[derive(Clone, Copy)]
pub struct Settings {
    pub triple: &'static str,
    pub is_optimized: bool,
    /// Whether to add debug information.
    pub is_described: bool,
}

/// Something that has been referred to, and is still to be made.
enum Work {
    Function(Code),
    Descriptor(Ty),
    /// An initializer, or a function `init`.
    Starter(Routine),
}

/// What the functions of a program share.
struct Unit<'p> {
    program: &'p mut Program,
    types: &'static Types,
    sources: &'static Sources,
    settings: Settings,
    last_frame: Global,
    pending: Vec<Work>,
    shapes: FxHashMap<Ty, &'static Shape>,
    functions: Functions,
    data: Data,
    descriptors: Descriptors,
    methods: Methods,
    reflection: Reflection,
    globals: FxHashMap<DeclarationId, data::Spot>,
    /// What runs before `main`. None for a variable whose value is all data.
    starters: FxHashMap<Routine, Option<Code>>,
    /// For an instance that initializes a variable, the parts that are not data, with their addresses.
    leftovers: FxHashMap<usize, Vec<(Value, &'static Expression)>>,
    debug_types: FxHashMap<Ty, DebugType>,
    /// How many pointers lead to the type that is being described.
    debug_depth: usize,
}

/// Makes the module, which defines C's `main`. The checker has any errors in what that reaches.
pub fn lower(program: &mut Program, settings: Settings) -> Result<Module> {
    let (sources, mut module) = (
        program.checker.sources,
        ModuleBuilder::for_target(settings.triple),
    );
    module.set_source_name(&sources.files[sources.packages[sources.root].files[0]].path);
    let main = program.checker.main_function()?;
    let roots = program.checker.startup_roots();
    let mut unit = Unit {
        types: program.checker.types,
        program,
        sources,
        settings,
        last_frame: module.declare_global("lindworm_go_last_frame", Type::PTR),
        pending: Vec::from_iter(roots.into_iter().chain([main]).map(Work::Starter)),
        shapes: FxHashMap::default(),
        functions: Functions::default(),
        data: Data::new(&mut module),
        descriptors: Descriptors::default(),
        methods: Methods::default(),
        reflection: Reflection::default(),
        globals: FxHashMap::default(),
        starters: FxHashMap::default(),
        leftovers: FxHashMap::default(),
        debug_types: FxHashMap::default(),
        debug_depth: 0,
    };
    let outcome = unit.lower_all(&mut module);
    // What a wrong body leads to says nothing more.
    if !unit.program.checker.errors.is_empty() {
        return Err(Error::REPORTED);
    }
    outcome?;
    Ok(Module::build(module)?)
}

impl Unit<'_> {
    fn lower_all(&mut self, module: &mut ModuleBuilder) -> Result<()> {
        let entry = self.runtime_code(module, "goroutineMain");
        self.drain(module)?;
        // These two depend on all else that the program has.
        for code in std::mem::take(&mut self.functions.last) {
            function::define(self, module, code)?;
        }
        self.drain(module)?;
        self.write_tables(module);
        self.define_main(module, entry)?;
        self.data.finish(module);
        Ok(())
    }

    fn drain(&mut self, module: &mut ModuleBuilder) -> Result<()> {
        while !self.pending.is_empty() {
            while let Some(work) = self.pending.pop() {
                match work {
                    _ if !self.program.checker.errors.is_empty() => return Err(Error::REPORTED),
                    Work::Function(code) => function::define(self, module, code)?,
                    Work::Descriptor(ty) => self.fill_descriptor(module, ty),
                    Work::Starter(routine) => self.add_starter(module, routine),
                }
            }
            self.settle_methods(module);
            self.make_thunks(module)?;
        }
        Ok(())
    }

    fn function_of(&self, instance: &'static Instance, id: FunctionId) -> (Vec<Ty>, Ty) {
        let (function, locals) = (&instance.body.functions[id], &instance.body.locals);
        let [parameters, results] = [&function.parameters, &function.results]
            .map(|list| Vec::from_iter(list.iter().map(|&it| locals[it].ty)));
        (parameters, self.types.tuple(&results))
    }
}
