//! What records refer to by number.

use lindworm_ir::tally::is_ordinary;
use lindworm_ir::verify::MAX_SPELLED_PARTS;
use lindworm_ir::verify::usual::is_plain_constant;
use lindworm_ir::{
    Align, AttributeList, Constant, Metadata, MetadataKind, Result, SyncScope, Text, Type, Value,
};
use lindworm_ir::{Inst, Module};
use num_bigint::BigUint;
use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::Labels;
use super::legacy::TypedPointers;
use crate::codes::decode_signed;
use crate::damaged;
use crate::stream::{Block, BlockInfo, Span};

/// The entry with this number, which a message calls `what`.
#[inline(always)]
pub fn entry<T: Copy>(table: &[T], number: u64, what: &'static str) -> Result<T> {
    match table.get(number as usize) {
        Some(&entry) => Ok(entry),
        None => Err(unknown(what)),
    }
}

/// The entry before this number; none for zero.
#[inline(always)]
pub fn optional_entry<T: Copy>(table: &[T], number: u64, what: &'static str) -> Result<Option<T>> {
    let index = number.checked_sub(1);
    index.map(|index| entry(table, index, what)).transpose()
}

#[cold]
pub fn unknown(what: &str) -> lindworm_ir::Error {
    damaged(format_args!("a record names an unknown {what}"))
}

/// Refuses a name that neither text nor an object could hold.
#[inline]
pub fn check_name(name: &[u8]) -> Result<()> {
    match memchr::memchr(0, name).is_some() {
        true => Err(damaged("a name holds a zero byte")),
        false => Ok(()),
    }
}

/// An alignment, from its logarithm plus one; none for zero.
#[inline(always)]
pub fn alignment(number: u64) -> Result<Option<Align>> {
    let align = |log2| Align::from_log2(log2).ok_or_else(|| unknown("alignment"));
    number.checked_sub(1).map(align).transpose()
}

/// The integer type of this width.
pub fn int_type(bits: u64) -> Result<Type> {
    let is_valid = (1..=Type::MAX_INT_BITS.into()).contains(&bits);
    let ty = is_valid.then(|| Type::int(bits as u32));
    ty.ok_or_else(|| unknown("integer width"))
}

/// The pointer type of this address space.
#[inline]
pub fn pointer_type(address_space: u64) -> Result<Type> {
    let is_valid = address_space <= Type::MAX_ADDRESS_SPACE.into();
    let ty = is_valid.then(|| Type::pointer(address_space as u32));
    ty.ok_or_else(|| unknown("address space"))
}

/// An unsigned number, from its 64-bit words, each of which is written as a signed number.
pub fn wide_number(words: &[u64]) -> BigUint {
    let bytes = words
        .iter()
        .flat_map(|&word| decode_signed(word).to_le_bytes());
    BigUint::from_bytes_le(&bytes.collect::<Vec<_>>())
}

/// A value with its type.
#[derive(Clone, Copy)]
pub struct Typed {
    pub value: Value,
    pub ty: Type,
    /// Its type, if that is ordinary and any instruction that it is available to may use it; and
    /// otherwise `void`.
    pub sure: Type,
}

impl Typed {
    /// A constant, which is not sure until [`Values::find_sure_constants`] says so.
    #[inline(always)]
    pub fn new(value: impl Into<Value>, ty: Type) -> Self {
        Self {
            value: value.into(),
            ty,
            sure: Type::VOID,
        }
    }

    /// An argument, or an instruction's result.
    #[inline(always)]
    pub fn local(inst: Inst, ty: Type) -> Self {
        let sure = if is_ordinary(ty) { ty } else { Type::VOID };
        Self {
            value: inst.into(),
            ty,
            sure,
        }
    }
}

/// How large a constant is when its shared operands are written out.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub depth: u32,
    pub operands: u32,
}

/// The values by number: globals, the module's constants, then those of one body.
#[derive(Clone, Default)]
pub struct Values {
    pub list: Vec<Typed>,
    /// Of each constant with operands; zero for the others, and past the end.
    pub extents: Vec<Extent>,
    /// The constants that are, or hold, an expression that LLVM no longer has.
    pub retired: FxHashSet<Constant>,
}

impl Values {
    pub fn truncate(&mut self, count: usize) {
        self.list.truncate(count);
        self.extents.truncate(count);
    }

    /// Looks at each constant from this number on, once for all its uses.
    pub fn find_sure_constants(&mut self, module: &Module, first: usize) {
        for typed in &mut self.list[first..] {
            let constant = typed.value.as_constant();
            if is_ordinary(typed.ty) && constant.is_some_and(|it| is_plain_constant(module, it)) {
                typed.sure = typed.ty;
            }
        }
    }

    #[inline]
    pub fn constant(&self, number: u64) -> Result<Constant> {
        let value = entry(&self.list, number, "constant")?.value;
        value.as_constant().ok_or_else(|| unknown("constant"))
    }
}

/// What the module level defines for all bodies, apart from values.
#[derive(Default)]
pub struct Tables<'a> {
    /// The stream, without its wrapper.
    pub bytes: &'a [u8],
    pub block_info: BlockInfo,
    pub types: Vec<Type>,
    pub typed_pointers: TypedPointers,
    /// The first is the empty list.
    pub attribute_lists: Vec<AttributeList>,
    pub metadata: Vec<Option<Metadata>>,
    pub metadata_kinds: FxHashMap<u64, MetadataKind>,
    pub bundle_tags: Vec<Text>,
    pub sync_scopes: Vec<SyncScope>,
    /// Each function's block, by the index of its id.
    pub bodies: Vec<Option<Span>>,
    pub labels: Labels,
}

/// Bounds what records can make out of parts that they share, which costs the file next to nothing.
#[derive(Clone, Copy, Default)]
pub struct Allowance(usize);

impl Allowance {
    #[inline]
    pub fn spend(&mut self, count: usize, what: &str) -> Result<()> {
        let past = || {
            damaged(format_args!(
                "its {what} are past the limit for a file of this size"
            ))
        };
        self.0 = self.0.checked_sub(count).ok_or_else(past)?;
        Ok(())
    }
}

impl Tables<'_> {
    /// In proportion to the file, and far above what a compiler writes.
    #[inline]
    pub fn allowance(&self) -> Allowance {
        Allowance(MAX_SPELLED_PARTS as usize + 256 * self.bytes.len())
    }

    #[inline]
    pub fn open(&self, span: Span) -> Block<'_> {
        self.block_info.open(self.bytes, span)
    }

    #[inline(always)]
    pub fn ty(&self, number: u64) -> Result<Type> {
        entry(&self.types, number, "type")
    }

    #[inline]
    pub fn metadata_kind(&self, number: u64) -> Result<MetadataKind> {
        let kind = self.metadata_kinds.get(&number).copied();
        kind.ok_or_else(|| unknown("kind of metadata"))
    }
}
