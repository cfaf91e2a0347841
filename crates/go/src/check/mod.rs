//! Checks a program's syntax, and makes the [typed tree](crate::tree) of each function.
//!
//! A package-level declaration is checked when it is first named, and a body when it is asked for.
//! The user's packages are checked whole; of the others, a program pays only for what it reaches.
//! An error ends its statement or declaration, and the check goes on with the next.

/// Returns an error at a position.
macro_rules! fail {
    ($position:expr, $($message:tt)*) => {
        return Err(crate::source::Error::at($position, format!($($message)*)))
    };
}

mod assignments;
mod builtins;
mod calls;
mod collection;
mod conversions;
mod declarations;
mod defined_types;
mod delayed;
mod expressions;
mod flow;
mod functions;
mod generics;
mod indexing;
mod inference;
mod initialization;
mod interfaces;
mod literals;
mod loops;
mod members;
mod operators;
mod postponed;
mod routines;
mod scope;
mod select;
mod statements;
mod switches;
mod type_syntax;
mod unsafe_package;
mod variables;
mod yielding;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{Error, File, MAX_DEPTH, PackageId, Position, Result, Sources, leak};
use crate::tree::{Body, DeclarationId, FunctionId, LocalId};
use crate::types::{Name, Ty, Types};
use declarations::Declaration;
use delayed::Delayed;
use functions::Frame;
use scope::{Entity, Scopes};

pub struct Checker {
    pub sources: &'static Sources,
    pub types: &'static Types,
    pub errors: Vec<Error>,
    universe: FxHashMap<&'static str, Entity>,
    declarations: Vec<Declaration>,
    /// For each package, its declarations by name.
    packages: Vec<FxHashMap<&'static str, DeclarationId>>,
    /// The methods of each type's declaration.
    methods: FxHashMap<DeclarationId, FxHashMap<Name, DeclarationId>>,
    /// The declaration of each package-level definition.
    definitions: FxHashMap<usize, DeclarationId>,
    /// What `//go:linkname` says: the other name of a declaration that has no body or value, and
    /// the declaration that stands for such a name.
    pulled: FxHashMap<DeclarationId, &'static str>,
    pushed: FxHashMap<&'static str, DeclarationId>,
    /// Types that have been named, and may still lack their structure.
    incomplete: Vec<DeclarationId>,
    delayed: Vec<(Position, Delayed)>,
    /// For each type parameter, those that it is passed to, and where if that makes a larger type.
    passed_on: FxHashMap<Ty, Vec<(Ty, Option<Position>)>>,
    /// Types with interfaces that they are known to implement.
    implemented: FxHashSet<(Ty, Ty)>,
    /// The positions of the imports that are used.
    used_imports: FxHashSet<Position>,
    /// For each package, how many types its functions have declared.
    local_type_counts: Vec<usize>,
    depth: usize,
    context: Context,
}

/// What belongs to the package-level declaration that is being checked.
#[derive(Default)]
struct Context {
    file: usize,
    declaration: Option<DeclarationId>,
    scopes: Scopes,
    body: Body,
    /// The functions of the body that are open, innermost last.
    open: Vec<FunctionId>,
    /// Those of them that the source spells. A loop's body that is a closure has no frame.
    frames: Vec<Frame>,
    /// Each closure with each variable that it captures.
    captures: FxHashSet<(FunctionId, LocalId)>,
    type_parameters: Vec<Ty>,
    label_count: usize,
    iota: Option<usize>,
    /// Within a type, the types that it names need not be complete yet.
    is_in_type: bool,
}

impl Checker {
    /// Checks the user's packages, and leaves what is wrong with them in `errors`.
    pub fn new(sources: &'static Sources) -> Self {
        let mut checker = Self {
            sources,
            types: leak(Types::new(sources)),
            errors: Vec::new(),
            universe: FxHashMap::default(),
            declarations: Vec::new(),
            packages: vec![FxHashMap::default(); sources.packages.len()],
            methods: FxHashMap::default(),
            definitions: FxHashMap::default(),
            pulled: FxHashMap::default(),
            pushed: FxHashMap::default(),
            incomplete: Vec::new(),
            delayed: Vec::new(),
            passed_on: FxHashMap::default(),
            implemented: FxHashSet::default(),
            used_imports: FxHashSet::default(),
            local_type_counts: vec![0; sources.packages.len()],
            depth: 0,
            context: Context::default(),
        };
        checker.fill_universe();
        checker.collect_declarations();
        checker.check_whole_packages();
        checker
    }

    fn check_whole_packages(&mut self) {
        for id in 0..self.declarations.len() {
            if self.sources.packages[self.package_of(id)].is_checked_whole {
                let outcome = self.check_declaration(id);
                self.report(outcome);
                self.run_delayed_checks();
            }
        }
        self.check_instantiations_end();
        self.check_initialization_order();
        if self.errors.is_empty() {
            self.check_imports_are_used();
        }
    }

    fn report<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.errors.push(error)).ok()
    }

    fn file(&self) -> &'static File {
        &self.sources.files[self.context.file]
    }

    /// Whether the code at hand may be wrong. Otherwise only what translates it is done.
    fn is_strict(&self) -> bool {
        self.sources.packages[self.file().package].is_checked_whole
    }

    fn package_of(&self, id: DeclarationId) -> PackageId {
        self.sources.files[self.declarations[id].file].package
    }

    fn show(&self, ty: Ty) -> String {
        self.types.name(ty).replace("main.", "")
    }

    fn require_version(&self, version: u32, feature: &str, position: Position) -> Result<()> {
        let stated = self.file().version;
        if stated < version {
            fail!(
                position,
                "{feature} requires go1.{version} or later, and this file is go1.{stated}; check go.mod"
            );
        }
        Ok(())
    }

    fn nested<T>(
        &mut self,
        position: Position,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(Error::too_deep(position));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}
