//! The parser's state. Its methods are in the files beside this one, by subject.
//!
//! The module level and the bodies share the code for types, constants, attributes and metadata.
//! At module level a name may be used before its definition, and [`Forward`] keeps track. By the
//! time a body is read, every name is in [`Symbols`], which threads share.

use std::ops::{Deref, DerefMut};

use lindworm_ir::attributes::Attribute;
use lindworm_ir::metadata::MetadataGraph;
use lindworm_ir::upgrade::Upgrades;
use lindworm_ir::{
    AttributeList, AttributeSet, Constant, Global, Label, MAX_NESTING, Metadata, Module, Result,
    Type,
};
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Name};
use super::tables::{Names, Numbered, Recent};

/// What a type's name stands for.
#[derive(Clone, Copy)]
pub struct NamedType {
    pub ty: Type,
    /// How deeply the type nests, if the name is a mere abbreviation.
    pub depth: u32,
    /// How long it then is when written out, in bytes.
    pub length: usize,
}

/// The labels of one function's blocks, and where each was first asked for.
pub type Labels = FxHashMap<Name<'static>, (Label, usize)>;

/// Where a function's text lies.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// The `(` before its parameters.
    pub parameters: usize,
    /// The `{` of its body.
    pub start: usize,
    pub end: usize,
}

/// The module-level names that the module itself does not keep.
#[derive(Default)]
pub struct Symbols {
    pub types: Names<'static, NamedType>,
    pub numbered_globals: Numbered<Global>,
    pub attribute_groups: Numbered<AttributeSet>,
    pub metadata: Numbered<Metadata>,
    pub labels: FxHashMap<Global, Labels>,
    pub bodies: FxHashMap<Global, Extent>,
    pub upgrades: Upgrades,
}

/// A name that has been used but not yet defined.
#[derive(Clone, Copy)]
pub struct Promise<T> {
    pub id: T,
    /// Where it was first used.
    pub at: usize,
}

/// What the module level has used ahead of its definition.
#[derive(Default)]
pub struct Forward<'a> {
    pub types: FxHashMap<Name<'a>, Promise<Type>>,
    /// With the type that each is used as, if any use states one.
    pub globals: FxHashMap<Name<'a>, Promise<(Global, Option<Type>)>>,
    pub labels: FxHashMap<Global, Labels>,
    /// Globals that must turn out to be functions.
    pub functions: Vec<Promise<Global>>,
    pub graph: MetadataGraph,
    /// Each metadata number's slot in the graph.
    pub metadata_slots: Numbered<u32>,
    /// For each slot, its number if it has one, and where it is defined or else first used.
    pub slots: Vec<Promise<Option<u32>>>,
}

/// Buffers and caches that last from one body to the next.
#[derive(Default)]
pub struct Scratch<'a> {
    /// `None` once the module level has been read.
    pub forward: Option<Box<Forward<'a>>>,
    pub attributes: Vec<Attribute>,
    /// Attribute sets and the lengths of their spellings, by the text ahead and their place.
    pub sets: FxHashMap<(&'a [u8], u8), (AttributeSet, usize)>,
    /// The set of just `noundef`.
    pub no_undef: Option<AttributeSet>,
    pub lists: Recent<AttributeList>,
    pub types: Recent<Type>,
    pub constants: Recent<Constant>,
}

pub struct Parser<'a, 's> {
    pub cursor: Cursor<'a>,
    pub module: &'s Module,
    pub symbols: &'s Symbols,
    pub scratch: &'s mut Scratch<'a>,
    depth: u32,
    /// The greatest depth so far.
    pub deepest: u32,
    /// The bytes that the abbreviations so far stand for.
    pub abbreviated: usize,
}

impl<'a> Deref for Parser<'a, '_> {
    type Target = Cursor<'a>;

    #[inline(always)]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl<'a> DerefMut for Parser<'a, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }
}

impl<'a, 's> Parser<'a, 's> {
    pub fn new(
        cursor: Cursor<'a>,
        module: &'s Module,
        symbols: &'s Symbols,
        scratch: &'s mut Scratch<'a>,
    ) -> Self {
        Self {
            cursor,
            module,
            symbols,
            scratch,
            depth: 0,
            deepest: 0,
            abbreviated: 0,
        }
    }

    /// Notes that what comes next reaches so many levels further down.
    pub fn reach(&mut self, levels: u32) -> Result<()> {
        self.deepest = self.deepest.max(self.depth + levels);
        if self.depth + levels > MAX_NESTING {
            return Err(self.error(format_args!(
                "this nests past the limit of {MAX_NESTING} levels"
            )));
        }
        Ok(())
    }

    /// Parses something inside something else. All recursion goes through here.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach(1)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses items separated by commas, up to and including the closing mark.
    #[inline]
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut more = !self.eat(close);
        while more {
            item(self)?;
            more = self.more(close)?;
        }
        Ok(())
    }

    /// Parses something in parentheses.
    pub fn in_parentheses<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let parsed = parse(self)?;
        self.expect(b')').map(|()| parsed)
    }

    /// The error for a value of the wrong type.
    #[cold]
    pub fn mismatch(&self, at: usize, found: Type, wanted: Type) -> lindworm_ir::Error {
        let (found, wanted) = (
            self.module.types.display(found),
            self.module.types.display(wanted),
        );
        self.error_at(
            at,
            format_args!("expected type {wanted}, but this has type {found}"),
        )
    }
}
