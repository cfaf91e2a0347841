//! Turns a checked program into a lindworm module, starting from `main` and taking what is reached.
//!
//! A small value is *flat*: a list of scalars, its *leaves*, in variables that need no memory. A
//! value with arrays or many fields is handled by its address. Every Go pointer is managed.

mod arithmetic;
mod builtins;
mod calls;
mod conversions;
mod debug;
mod descriptors;
mod expressions;
mod function;
mod interfaces;
mod loops;
mod maps;
mod memory;
mod places;
mod shape;
mod slices;
mod statements;
mod variables;

use std::rc::Rc;

use lindworm::{
    Attribute, CSignature, CType, DebugType, Function, Global, Linkage, Module, ModuleBuilder,
    Position, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::source::Sources;
use crate::tree::{FunctionId, GlobalId, Program};
use crate::types::{Ty, Types};
use shape::Shape;

/// The leaves of a flat value, or the address of any other.
type Parts = smallvec::SmallVec<[Value; 3]>;

/// What the functions of a program share.
struct Unit<'p> {
    program: &'p Program,
    types: &'p Types,
    sources: &'p Sources,
    is_described: bool,
    last_frame: Global,
    shapes: FxHashMap<Ty, Rc<Shape>>,
    functions: FxHashMap<FunctionId, Function>,
    /// Functions that are declared, and still to be defined.
    pending: Vec<FunctionId>,
    globals: FxHashMap<GlobalId, Global>,
    /// The address, size in words and layout of each variable that holds pointers.
    roots: Vec<Value>,
    descriptors: FxHashMap<Ty, Global>,
    /// Types whose descriptors are declared, and still to be filled in.
    undescribed: Vec<Ty>,
    strings: FxHashMap<Rc<[u8]>, Value>,
    /// Constant objects by their words.
    objects: FxHashMap<Vec<Value>, Value>,
    zeros: FxHashMap<u64, Value>,
    /// The layouts that do not fit in an object's header.
    layouts: Vec<u32>,
    known_layouts: FxHashMap<Ty, u32>,
    debug_types: FxHashMap<Ty, DebugType>,
    /// How many pointers lead to the type that is being described.
    debug_depth: usize,
    name_count: usize,
}

/// Makes the module, with debug information if `is_described`. It defines C's `main`.
pub fn lower(program: &Program, sources: &Sources, is_described: bool) -> lindworm::Result<Module> {
    let mut module = ModuleBuilder::new();
    module.set_source_name(&sources.files[0].path);
    let mut unit = Unit {
        program,
        types: &program.types,
        sources,
        is_described,
        last_frame: module.declare_global("lindworm_go_last_frame", Type::PTR),
        shapes: FxHashMap::default(),
        functions: FxHashMap::default(),
        pending: Vec::new(),
        globals: FxHashMap::default(),
        roots: Vec::new(),
        descriptors: FxHashMap::default(),
        undescribed: Vec::new(),
        strings: FxHashMap::default(),
        objects: FxHashMap::default(),
        zeros: FxHashMap::default(),
        layouts: Vec::new(),
        known_layouts: FxHashMap::default(),
        debug_types: FxHashMap::default(),
        debug_depth: 0,
        name_count: 0,
    };
    let entry = unit.function(&mut module, program.runtime["run"]);
    loop {
        if let Some(function) = unit.pending.pop() {
            function::define(&mut unit, &mut module, function)?;
        } else if let Some(ty) = unit.undescribed.pop() {
            unit.fill_descriptor(&mut module, ty);
        } else {
            break;
        }
    }
    unit.define_main(&mut module, entry)?;
    Module::build(module)
}

impl Unit<'_> {
    /// A symbol that is free, and starts with a name.
    fn symbol(&mut self, module: &ModuleBuilder, name: &str) -> String {
        self.name_count += 1;
        match module.find_global(name) {
            Some(_) => format!("{name}.{}", self.name_count),
            None => name.to_owned(),
        }
    }

    fn constant(&mut self, module: &mut ModuleBuilder, name: &str, contents: Value) -> Global {
        let global = module.global(&self.symbol(module, name), contents);
        module.set_linkage(global, Linkage::Private);
        module.set_constant(global);
        global
    }

    fn function(&mut self, module: &mut ModuleBuilder, id: FunctionId) -> Function {
        if let Some(&function) = self.functions.get(&id) {
            return function;
        }
        let source = &self.program.functions[id];
        let parameters = Vec::from_iter(
            source
                .parameters
                .iter()
                .map(|&it| self.program.locals[it].ty),
        );
        let signature = self.signature(source.is_closure, &parameters, source.result);
        let symbol = match source
            .name
            .split_once('.')
            .filter(|_| source.body.is_none())
        {
            Some(("math", name)) => name.to_lowercase(),
            Some((_, name)) if name.starts_with('_') => name.to_owned(),
            Some((_, name)) => format!("lindworm_go_{name}"),
            None => self.symbol(module, &source.name),
        };
        let function = module.declare_c(&symbol, &signature);
        if source.body.is_some() {
            module.set_linkage(function, Linkage::Internal);
            module.set_managed(function, self.last_frame);
            self.pending.push(id);
        }
        let mut add =
            |name| module.add_attribute(function, Position::Function, Attribute::flag(name));
        if source.never_returns {
            ["noreturn", "cold", "noinline"]
                .into_iter()
                .for_each(&mut add);
        } else if source.defers {
            add("noinline");
        } else if source.body.is_none() && (source.is_leaf || source.name.starts_with("math.")) {
            add("nounwind");
            module.set_leaf(function);
        }
        // No parameter before it is split, so its place is the same in the IR.
        if let Some(index) = parameters.iter().position(|&ty| ty == Ty::STACK_POINTER) {
            module.add_attribute(
                function,
                Position::Parameter(index),
                Attribute::words("captures", &["none"]),
            );
        }
        self.functions.insert(id, function);
        function
    }

    fn global(&mut self, module: &mut ModuleBuilder, id: GlobalId) -> Global {
        if let Some(&global) = self.globals.get(&id) {
            return global;
        }
        let source = &self.program.globals[id];
        let shape = self.shape(source.ty);
        let global = module.global(
            &self.symbol(module, &source.name),
            module.zero(module.c_type(&shape.c_type)),
        );
        module.set_linkage(global, Linkage::Internal);
        if shape.has_pointers {
            let [words, layout] = [shape.size / 8, self.layout_of(source.ty).into()]
                .map(|it| module.int(Type::I64, it as i64));
            self.roots
                .push(module.aggregate(root_type(module), &[global.into(), words, layout]));
        }
        self.describe_global(module, global, id);
        self.globals.insert(id, global);
        global
    }

    /// `main` hands the runtime the program's entry, and the tables of its collector.
    fn define_main(&mut self, module: &mut ModuleBuilder, entry: Function) -> lindworm::Result<()> {
        let layouts = Vec::from_iter(
            self.layouts
                .iter()
                .map(|&it| module.int(Type::I32, it.into())),
        );
        let layouts =
            module.aggregate(module.array_type(Type::I32, layouts.len() as u64), &layouts);
        let roots = module.aggregate(
            module.array_type(root_type(module), self.roots.len() as u64),
            &self.roots,
        );
        let (layouts, roots) = (
            self.constant(module, "go.layouts", layouts),
            self.constant(module, "go.roots", roots),
        );
        let parameters = [
            CType::I32,
            CType::PTR,
            CType::PTR,
            CType::PTR,
            CType::PTR,
            CType::U64,
        ];
        let start = module.declare_c(
            "lindworm_go_start",
            &CSignature::new(CType::I32, &parameters),
        );
        let main = module.declare_c("main", &CSignature::new(CType::I32, &parameters[..2]));
        let mut f = module.define(main);
        let count = f.int(Type::I64, self.roots.len() as i64);
        let status = f.call(
            start,
            &[
                f.parameter(0),
                f.parameter(1),
                entry.into(),
                layouts.into(),
                roots.into(),
                count,
            ],
        );
        f.ret(status);
        f.finish()
    }
}

fn root_type(module: &ModuleBuilder) -> Type {
    module.struct_type(&[Type::PTR, Type::I64, Type::I64])
}
