//! The module: everything that bodies share.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::store::Interner;
use crate::{
    Attributes, Body, ComdatData, Constants, Definition, Error, Function, Global, Globals,
    Intrinsic, Label, MetadataStore, Result, SyncScope, Text, Types, Value,
};

#[derive(Default)]
struct Counter(AtomicU32);

impl Clone for Counter {
    fn clone(&self) -> Self {
        Self(AtomicU32::new(self.0.load(Ordering::Relaxed)))
    }
}

/// A unit of compilation.
#[derive(Clone, Default)]
pub struct Module {
    /// What the `; ModuleID` comment says: usually the file that it was read from.
    pub identifier: Vec<u8>,
    /// `source_filename`
    pub source_filename: Vec<u8>,
    /// `target triple`; empty if unstated.
    pub triple: String,
    /// `module asm`, each line with its newline.
    pub assembly: Vec<u8>,
    /// The types and the data layout.
    pub types: Types,
    /// The constants that do not fit in an id.
    pub constants: Constants,
    /// The attribute sets and lists.
    pub attributes: Attributes,
    /// The metadata, named and unnamed.
    pub metadata: MetadataStore,
    /// The functions, variables, aliases and ifuncs.
    pub globals: Globals,
    /// Indexed by [`Comdat`](crate::Comdat).
    pub comdats: Vec<ComdatData>,
    texts: Interner<Box<[u8]>>,
    sync_scopes: Interner<Box<[u8]>>,
    labels: Counter,
}

/// The names of the scopes that every module has, by number.
const FIXED_SCOPES: [&[u8]; 2] = [b"", b"singlethread"];

impl Module {
    /// Makes what the tables hold so far quicker to read.
    pub fn settle(&mut self) {
        self.types.settle();
        self.constants.settle();
        self.attributes.settle();
        self.metadata.entries.settle();
        self.globals.entries.settle();
    }

    /// The id of a string.
    pub fn intern_text(&self, text: &[u8]) -> Text {
        Text(self.texts.intern_slice(text))
    }

    /// The string with this id.
    pub fn text(&self, text: Text) -> &[u8] {
        &self.texts[text.0]
    }

    /// The synchronization scope of this name. The system's is empty.
    pub fn sync_scope(&self, name: &[u8]) -> Result<SyncScope> {
        let fixed = FIXED_SCOPES.iter().position(|&fixed| fixed == name);
        let named = || FIXED_SCOPES.len() + self.sync_scopes.intern_slice(name) as usize;
        let too_many = |_| Error::new("the module is past the limit of 256 sync scopes");
        let number = u8::try_from(fixed.unwrap_or_else(named));
        number.map(SyncScope).map_err(too_many)
    }

    /// Whether a number is that of a synchronization scope.
    pub fn has_sync_scope(&self, scope: SyncScope) -> bool {
        usize::from(scope.0) < FIXED_SCOPES.len() + self.sync_scopes.len() as usize
    }

    /// The name of a synchronization scope.
    pub fn sync_scope_name(&self, scope: SyncScope) -> &[u8] {
        let number = usize::from(scope.0);
        match number.checked_sub(FIXED_SCOPES.len()) {
            Some(index) => &self.sync_scopes[index as u32],
            None => FIXED_SCOPES[number],
        }
    }

    /// A label for a `blockaddress`, to be bound in [`Body::labels`].
    pub fn new_label(&self) -> Label {
        Label(self.labels.0.fetch_add(1, Ordering::Relaxed))
    }

    /// The length of a side table over the labels made so far.
    pub fn label_count(&self) -> usize {
        self.labels.0.load(Ordering::Relaxed) as usize
    }

    /// What a global that is known to be a function has as one.
    #[inline]
    pub fn function(&self, function: Global) -> &Function {
        self.globals[function].as_function().expect("a function")
    }

    /// What a global that is known to be a function has as one, to change.
    pub fn function_mut(&mut self, function: Global) -> &mut Function {
        let data = &mut self.globals[function];
        data.as_function_mut().expect("a function")
    }

    /// The functions that have a body, loaded or not, in order.
    pub fn defined_functions(&self) -> impl Iterator<Item = Global> + '_ {
        self.globals.ids().filter(|&global| {
            let data = &self.globals[global];
            data.as_function().is_some() && !data.is_declaration()
        })
    }

    /// Whether the linker or the loader may put a definition that means something else in a global's
    /// place.
    pub fn is_interposable(&self, global: Global) -> bool {
        let data = &self.globals[global];
        let is_asked_for = || {
            let flag = self.metadata.module_flag("SemanticInterposition");
            let value = flag.and_then(|flag| self.metadata.constant(flag));
            value.is_some_and(|value| !self.is_zero(value))
        };
        data.linkage.is_interposable() || !data.is_dso_local() && is_asked_for()
    }

    /// The intrinsic that a callee names, if the table knows it.
    #[inline]
    pub fn intrinsic(&self, callee: Value) -> Option<Intrinsic> {
        self.globals[callee.as_global()?].as_function()?.intrinsic
    }

    /// Makes `body` the body of a function.
    pub fn set_body(&mut self, function: Global, mut body: Box<Body>) {
        self.globals[function].metadata.append(&mut body.metadata);
        self.function_mut(function).definition = Definition::Loaded(body);
    }

    /// Lends out a loaded body. The function stays a definition until [`set_body`](Self::set_body).
    pub fn take_body(&mut self, function: Global) -> Option<Box<Body>> {
        let definition = &mut self.globals[function].as_function_mut()?.definition;
        match std::mem::replace(definition, Definition::Deferred) {
            Definition::Loaded(body) => Some(body),
            other => {
                *definition = other;
                None
            }
        }
    }
}
