//! The numbers that records refer to things by.

use std::hash::Hash;

use lindworm_ir::{
    AttributeList, Block, Constant, Global, GlobalKind, Label, Metadata, Module, SyncScope, Text,
    Type, TypeKind,
};
use rustc_hash::FxHashMap;

use super::{constants, metadata};

/// Things in the order of their first mention.
pub struct Numbered<T> {
    list: Vec<T>,
    numbers: FxHashMap<T, u64>,
    /// How many numbers have been left to other things.
    skipped: usize,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self {
            list: Vec::new(),
            numbers: FxHashMap::default(),
            skipped: 0,
        }
    }
}

impl<T: Copy + Eq + Hash> Numbered<T> {
    pub fn list(&self) -> &[T] {
        &self.list
    }

    pub fn get(&self, thing: T) -> Option<u64> {
        self.numbers.get(&thing).copied()
    }

    /// The number of a thing, which is the next if it has none.
    pub fn add(&mut self, thing: T) -> u64 {
        let next = self.next_number();
        *self.numbers.entry(thing).or_insert_with(|| {
            self.list.push(thing);
            next
        })
    }

    pub fn next_number(&self) -> u64 {
        (self.list.len() + self.skipped) as u64
    }

    /// Leaves the next numbers to other things, until the list is truncated.
    pub fn skip(&mut self, count: usize) {
        self.skipped += count;
    }

    /// The number plus one, or zero for nothing.
    pub fn add_optional(&mut self, thing: Option<T>) -> u64 {
        thing.map_or(0, |thing| self.add(thing) + 1)
    }

    pub fn truncate(&mut self, count: usize) {
        self.skipped = 0;
        for thing in self.list.drain(count..) {
            self.numbers.remove(&thing);
        }
    }
}

pub struct Numbering<'a> {
    pub module: &'a Module,
    /// Variables, functions, aliases, then ifuncs.
    pub globals: Vec<Global>,
    /// The globals, the module's constants, then those of the body being written.
    pub constants: Numbered<Constant>,
    /// Strings first.
    pub metadata: Numbered<Metadata>,
    pub types: Numbered<Type>,
    pub attribute_lists: Numbered<AttributeList>,
    pub bundle_tags: Numbered<Text>,
    pub sync_scopes: Numbered<SyncScope>,
    pub labels: FxHashMap<Label, Block>,
}

impl<'a> Numbering<'a> {
    /// Numbers the globals, the metadata, and the constants that either use.
    pub fn new(module: &'a Module) -> Self {
        let mut globals: Vec<_> = module.globals.ids().collect();
        globals.sort_by_key(|&global| match module.globals[global].kind {
            GlobalKind::Variable(_) => 0,
            GlobalKind::Function(_) => 1,
            GlobalKind::Alias(_) => 2,
            GlobalKind::IFunc(_) => 3,
        });
        let bodies = module.globals.iter().filter_map(|(_, data)| data.body());
        let mut numbering = Self {
            module,
            constants: Numbered::default(),
            metadata: metadata::number(module, &globals),
            types: Numbered::default(),
            attribute_lists: Numbered::default(),
            bundle_tags: Numbered::default(),
            sync_scopes: Numbered::default(),
            labels: bodies
                .flat_map(|body| body.labels.iter().copied())
                .collect(),
            globals,
        };
        numbering.attribute_lists.add(AttributeList::EMPTY);
        numbering.sync_scopes.add(SyncScope::SINGLE_THREAD);
        numbering.sync_scopes.add(SyncScope::SYSTEM);
        for &global in &numbering.globals {
            numbering.constants.add(global.into());
        }
        let in_metadata = numbering.metadata.list().iter();
        let in_metadata: Vec<_> = in_metadata
            .filter_map(|&id| module.metadata.constant(id))
            .collect();
        for constant in in_metadata {
            numbering.constant(constant);
        }
        numbering
    }

    /// The number of a type. Its parts get theirs first.
    pub fn ty(&mut self, ty: Type) -> u64 {
        if let Some(number) = self.types.get(ty) {
            return number;
        }
        let (first, rest) = match self.module.types.kind(ty) {
            TypeKind::Vector(vector) => (Some(vector.element), &[][..]),
            TypeKind::Array(element, _) => (Some(element), &[][..]),
            TypeKind::Struct(shape) => (None, shape.fields),
            TypeKind::Function(function) => (Some(function.result), &function.parameters[..]),
            TypeKind::Target(target) => (None, &target.types[..]),
            _ => (None, &[][..]),
        };
        for &part in first.iter().chain(rest) {
            self.ty(part);
        }
        self.types.add(ty)
    }

    /// The number of a constant. Its operands get theirs first.
    pub fn constant(&mut self, constant: Constant) -> u64 {
        if let Some(number) = self.constants.get(constant) {
            return number;
        }
        for &operand in constants::operands(self.module, constant).iter() {
            self.constant(operand);
        }
        self.constants.add(constant)
    }

    /// The number of a constant's type.
    pub fn type_of(&mut self, constant: Constant) -> u64 {
        self.ty(self.module.constant_type(constant))
    }

    /// The number of a string, constant or node.
    pub fn metadata(&self, id: Metadata) -> u64 {
        self.metadata
            .get(id)
            .expect("all metadata is numbered first")
    }

    /// The number plus one, or zero for null.
    pub fn optional_metadata(&self, id: Option<Metadata>) -> u64 {
        id.map_or(0, |id| self.metadata(id) + 1)
    }
}
