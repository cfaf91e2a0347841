//! Checks a program's syntax trees, and makes its [typed tree](crate::tree).
//!
//! A package-level declaration is checked when it is first named, so order does not matter and a
//! program pays only for the parts of the library that it reaches. The first error ends the check.

/// Ends the check with an error at a position.
macro_rules! fail {
    ($checker:expr, $position:expr, $($message:tt)*) => {
        return Err($checker.sources.error($position, format!($($message)*)))
    };
}

mod assignments;
mod builtins;
mod calls;
mod conversions;
mod declarations;
mod defined_types;
mod expressions;
mod flow;
mod functions;
mod initialization;
mod literals;
mod members;
mod operators;
mod scope;
mod statements;
mod switches;
mod type_syntax;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::constant::Constant;
use crate::source::{MAX_DEPTH, Position, RUNTIME, Result, Sources};
use crate::tree::{Expression, Form, FunctionId, LocalId, Program};
use crate::types::{Ty, Types};
use declarations::Declaration;
use functions::Frame;
use scope::{Entity, Scopes};

struct Checker<'a> {
    sources: &'a Sources,
    program: Program,
    universe: FxHashMap<&'static str, Entity>,
    declarations: Vec<Declaration<'a>>,
    /// For each package, its declarations by name.
    packages: Vec<FxHashMap<&'a str, usize>>,
    /// For each file, what it imports.
    imports: Vec<Vec<scope::Import<'a>>>,
    /// The declarations of methods, by that of their receiver's type.
    methods: FxHashMap<usize, Vec<usize>>,
    /// Types that have been named, with the declarations that will give their structure.
    incomplete: BTreeMap<Ty, usize>,
    /// Each type that the source spells out, to be checked once all are complete.
    spelled: Vec<(Ty, Position)>,
    /// Functions whose bodies wait to be checked, with their declarations.
    unchecked: Vec<(FunctionId, usize)>,
    /// The declaration of each function that has one.
    function_declarations: FxHashMap<FunctionId, usize>,
    /// The closure that stands for each function that is used as a value.
    function_values: FxHashMap<FunctionId, FunctionId>,
    /// Each closure with each variable that it captures.
    captures: FxHashSet<(FunctionId, LocalId)>,
    label_count: usize,
    depth: usize,
    context: Context<'a>,
}

/// What belongs to the package-level declaration that is being checked.
#[derive(Default)]
struct Context<'a> {
    file: usize,
    declaration: Option<usize>,
    scopes: Scopes<'a>,
    /// The functions that are open, innermost last.
    frames: Vec<Frame<'a>>,
    iota: Option<usize>,
    /// Within a type, the types that it names need not be complete yet.
    is_in_type: bool,
}

pub fn check(sources: &Sources) -> Result<Program> {
    let mut checker = Checker {
        sources,
        program: Program {
            types: Types::new(),
            functions: Vec::new(),
            globals: Vec::new(),
            locals: Vec::new(),
            selectors: FxHashMap::default(),
            method_tables: FxHashMap::default(),
            runtime: FxHashMap::default(),
            start: 0,
        },
        universe: FxHashMap::default(),
        declarations: Vec::new(),
        packages: vec![FxHashMap::default(); sources.packages.len()],
        imports: Vec::new(),
        methods: FxHashMap::default(),
        incomplete: BTreeMap::new(),
        captures: FxHashSet::default(),
        spelled: Vec::new(),
        unchecked: Vec::new(),
        function_values: FxHashMap::default(),
        function_declarations: FxHashMap::default(),
        label_count: 0,
        depth: 0,
        context: Context::default(),
    };
    checker.fill_universe();
    checker.collect_declarations()?;
    checker.check_declarations()?;
    for (name, &index) in &checker.packages[RUNTIME] {
        if let Some(Entity::Function(function, _)) = checker.declarations[index].entity {
            checker.program.runtime.insert((*name).to_owned(), function);
        }
    }
    checker.check_imports_are_used()?;
    checker.make_start()?;
    checker.make_method_tables()?;
    Ok(checker.program)
}

impl Checker<'_> {
    fn types(&self) -> &Types {
        &self.program.types
    }

    fn show(&self, ty: Ty) -> String {
        self.types().name(ty).replace("main.", "")
    }

    fn package(&self) -> usize {
        self.sources.files[self.context.file].package
    }

    fn at(&self, offset: usize) -> Position {
        Position {
            file: self.context.file as u32,
            offset: offset as u32,
        }
    }

    fn nested<T>(
        &mut self,
        position: Position,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == MAX_DEPTH {
            fail!(
                self,
                position,
                "nesting deeper than {MAX_DEPTH} levels is not supported"
            );
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}

fn expression(form: Form, ty: Ty, position: Position) -> Expression {
    Expression { form, ty, position }
}

fn integer(value: u64, position: Position) -> Expression {
    expression(Form::Constant(Constant::integer(value)), Ty::INT, position)
}
