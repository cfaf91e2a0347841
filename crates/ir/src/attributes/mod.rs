//! Attributes, and the interned sets and lists that functions and calls refer to.

mod kind;
mod payload;

use smallvec::SmallVec;

pub use kind::{AttributeKind, AttributeKinds, AttributePlaces, AttributeShape};
pub use payload::{
    ALLOC_KIND_NAMES, CaptureComponents, Captures, FLOAT_CLASS_NAMES, IntRange, MemoryAccess,
    MemoryEffects, MemoryLocation,
};

use crate::Type;
use crate::store::Interner;

/// One attribute with its payload. The variant must suit the kind's [`AttributeShape`].
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Attribute {
    /// A bare keyword, such as `nounwind`.
    Flag(AttributeKind),
    /// A keyword with a type, such as `byval(T)`.
    Type(AttributeKind, Type),
    /// A keyword with a number, such as `align 8`.
    ///
    /// `allocsize` and `vscale_range` hold their first number in the upper half; an absent second
    /// one is all ones and zero respectively. `uwtable` is 1 for `sync` and 2 for `async`.
    Int(AttributeKind, u64),
    /// `range`.
    Range(Box<IntRange>),
    /// `initializes`, with half-open ranges of byte offsets.
    Initializes(Box<[(i64, i64)]>),
    /// `"key"="value"`, where the value may be empty.
    String(Box<[u8]>, Box<[u8]>),
}

impl Attribute {
    /// `"key"="value"`.
    pub fn string(key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Self {
        Self::String(key.as_ref().into(), value.as_ref().into())
    }

    /// The kind, unless this is a string attribute.
    pub fn kind(&self) -> Option<AttributeKind> {
        match *self {
            Self::Flag(kind) | Self::Type(kind, _) | Self::Int(kind, _) => Some(kind),
            Self::Range(_) => Some(AttributeKind::Range),
            Self::Initializes(_) => Some(AttributeKind::Initializes),
            Self::String(..) => None,
        }
    }

    /// The key, if this is a string attribute.
    pub fn key(&self) -> Option<&[u8]> {
        match self {
            Self::String(key, _) => Some(key),
            _ => None,
        }
    }

    /// Named attributes come first, by kind, and then strings, by key.
    fn order(&self) -> (Option<&[u8]>, Option<AttributeKind>) {
        (self.key(), self.kind())
    }
}

impl From<AttributeKind> for Attribute {
    fn from(kind: AttributeKind) -> Self {
        Self::Flag(kind)
    }
}

/// The attributes of one function, result or parameter. Equal sets have equal ids.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct AttributeSet(u32);

impl AttributeSet {
    /// No attributes.
    pub const EMPTY: Self = Self(0);

    /// The set with this [`index`](Self::index).
    pub fn from_index(index: u32) -> Self {
        Self(index)
    }

    /// A small number that identifies the set in its module.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The attribute sets of a function or a call, its result and its parameters.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct AttributeList(pub(crate) u32);

impl AttributeList {
    /// No attributes anywhere.
    pub const EMPTY: Self = Self(0);

    /// A small number that identifies the list in its module.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Default)]
struct SetData {
    kinds: AttributeKinds,
    /// Sorted, so a kind's position is its rank in `kinds`.
    attributes: Box<[Attribute]>,
}

#[derive(Clone, Default)]
struct ListData {
    function: AttributeSet,
    result: AttributeSet,
    /// Without the empty sets at the end.
    parameters: Box<[AttributeSet]>,
    parameter_kinds: AttributeKinds,
    function_kinds: AttributeKinds,
}

/// A module's attribute sets and lists.
#[derive(Clone)]
pub struct Attributes {
    sets: Interner<SetData>,
    lists: Interner<ListData>,
}

impl Default for Attributes {
    fn default() -> Self {
        Self {
            sets: Interner::starting_with(SetData::default()),
            lists: Interner::starting_with(ListData::default()),
        }
    }
}

impl Attributes {
    pub(crate) fn settle(&mut self) {
        self.sets.settle();
        self.lists.settle();
    }

    /// The set of these attributes. Of two with one kind or key, the later stays.
    pub fn set(&self, attributes: impl IntoIterator<Item = Attribute>) -> AttributeSet {
        self.with(AttributeSet::EMPTY, attributes)
    }

    fn set_of<'a>(&self, attributes: impl Iterator<Item = &'a Attribute>) -> AttributeSet {
        let mut sorted: SmallVec<[&Attribute; 24]> = attributes.collect();
        if sorted.is_empty() {
            return AttributeSet::EMPTY;
        }
        sorted.sort_by(|a, b| a.order().cmp(&b.order()));
        sorted.dedup_by(|later, kept| {
            let is_repeated = later.order() == kept.order();
            if is_repeated {
                *kept = later;
            }
            is_repeated
        });
        let make = || {
            let kinds = sorted.iter().filter_map(|it| it.kind());
            SetData {
                kinds: kinds.fold(AttributeKinds::NONE, |all, kind| {
                    all.union(AttributeKinds::of(&[kind]))
                }),
                attributes: sorted.iter().map(|&it| it.clone()).collect(),
            }
        };
        let matches = |data: &SetData| data.attributes.iter().eq(sorted.iter().copied());
        AttributeSet(self.sets.intern_with(&sorted[..], matches, make))
    }

    /// `set` and more attributes, which replace those of the same kind or key.
    pub fn with(
        &self,
        set: AttributeSet,
        more: impl IntoIterator<Item = Attribute>,
    ) -> AttributeSet {
        let more: SmallVec<[Attribute; 8]> = more.into_iter().collect();
        match more.is_empty() {
            true => set,
            false => self.set_of(self.members(set).iter().chain(&more)),
        }
    }

    /// The members of `set` that `keep` accepts.
    pub fn filter(&self, set: AttributeSet, keep: impl Fn(&Attribute) -> bool) -> AttributeSet {
        self.set_of(self.members(set).iter().filter(|&it| keep(it)))
    }

    /// `set` without one kind.
    pub fn without(&self, set: AttributeSet, kind: AttributeKind) -> AttributeSet {
        if !self.has(set, kind) {
            return set;
        }
        self.filter(set, |attribute| attribute.kind() != Some(kind))
    }

    /// The attributes of a set, in printing order.
    pub fn members(&self, set: AttributeSet) -> &[Attribute] {
        &self.sets[set.0].attributes
    }

    /// The kinds in a set.
    #[inline]
    pub fn kinds(&self, set: AttributeSet) -> AttributeKinds {
        self.sets[set.0].kinds
    }

    /// Whether a set holds this kind.
    #[inline]
    pub fn has(&self, set: AttributeSet, kind: AttributeKind) -> bool {
        set != AttributeSet::EMPTY && self.kinds(set).contains(kind)
    }

    /// The attribute of this kind.
    #[inline]
    pub fn get(&self, set: AttributeSet, kind: AttributeKind) -> Option<&Attribute> {
        let SetData { kinds, attributes } = &self.sets[set.0];
        kinds.contains(kind).then(|| &attributes[kinds.rank(kind)])
    }

    /// The number that an attribute carries.
    pub fn int(&self, set: AttributeSet, kind: AttributeKind) -> Option<u64> {
        match self.get(set, kind)? {
            Attribute::Int(_, number) => Some(*number),
            _ => None,
        }
    }

    /// The type that an attribute such as `byval` or `sret` carries.
    pub fn ty(&self, set: AttributeSet, kind: AttributeKind) -> Option<Type> {
        match self.get(set, kind)? {
            Attribute::Type(_, ty) => Some(*ty),
            _ => None,
        }
    }

    /// The `align` attribute, in bytes.
    pub fn alignment(&self, set: AttributeSet) -> Option<u64> {
        self.int(set, AttributeKind::Align)
    }

    /// The `range` attribute.
    pub fn range(&self, set: AttributeSet) -> Option<&IntRange> {
        match self.get(set, AttributeKind::Range)? {
            Attribute::Range(range) => Some(range),
            _ => None,
        }
    }

    /// What the `memory` attribute allows: everything, if it is absent.
    pub fn memory(&self, set: AttributeSet) -> MemoryEffects {
        self.int(set, AttributeKind::Memory)
            .map_or(MemoryEffects::UNKNOWN, MemoryEffects)
    }

    /// The value of a string attribute.
    pub fn string(&self, set: AttributeSet, key: &str) -> Option<&[u8]> {
        let SetData { kinds, attributes } = &self.sets[set.0];
        let mut strings = attributes[kinds.count()..].iter();
        strings.find_map(|attribute| match attribute {
            Attribute::String(other, value) if **other == *key.as_bytes() => Some(&**value),
            _ => None,
        })
    }

    /// The list of these sets.
    pub fn list(
        &self,
        function: AttributeSet,
        result: AttributeSet,
        mut parameters: &[AttributeSet],
    ) -> AttributeList {
        while let [rest @ .., AttributeSet::EMPTY] = parameters {
            parameters = rest;
        }
        let key = (function, result, parameters);
        if key == (AttributeSet::EMPTY, AttributeSet::EMPTY, &[]) {
            return AttributeList::EMPTY;
        }
        let matches = |data: &ListData| (data.function, data.result, &*data.parameters) == key;
        let make = || {
            let kinds = parameters.iter().map(|&set| self.kinds(set));
            ListData {
                function,
                result,
                parameters: parameters.into(),
                function_kinds: self.kinds(function),
                parameter_kinds: kinds.fold(AttributeKinds::NONE, AttributeKinds::union),
            }
        };
        AttributeList(self.lists.intern_with(key, matches, make))
    }

    /// The attributes of the function or call itself.
    #[inline]
    pub fn function(&self, list: AttributeList) -> AttributeSet {
        self.lists[list.0].function
    }

    /// The attributes of the result.
    #[inline]
    pub fn result(&self, list: AttributeList) -> AttributeSet {
        self.lists[list.0].result
    }

    /// The attributes of one parameter, counting from zero.
    #[inline]
    pub fn parameter(&self, list: AttributeList, index: usize) -> AttributeSet {
        let sets = self.parameters(list);
        sets.get(index).copied().unwrap_or_default()
    }

    /// The attributes of the parameters, up to the last that has any.
    #[inline]
    pub fn parameters(&self, list: AttributeList) -> &[AttributeSet] {
        &self.lists[list.0].parameters
    }

    /// The kinds that any parameter has, so that one test can rule out the rare ones.
    #[inline]
    pub fn parameter_kinds(&self, list: AttributeList) -> AttributeKinds {
        self.lists[list.0].parameter_kinds
    }

    /// Whether the function or call itself has this kind.
    #[inline]
    pub fn function_has(&self, list: AttributeList, kind: AttributeKind) -> bool {
        self.function_kinds(list).contains(kind)
    }

    /// The kinds of the function's own attributes.
    #[inline]
    pub fn function_kinds(&self, list: AttributeList) -> AttributeKinds {
        self.lists[list.0].function_kinds
    }

    /// `list` with other function attributes.
    pub fn with_function(&self, list: AttributeList, set: AttributeSet) -> AttributeList {
        self.list(set, self.result(list), self.parameters(list))
    }

    /// `list` with other result attributes.
    pub fn with_result(&self, list: AttributeList, set: AttributeSet) -> AttributeList {
        self.list(self.function(list), set, self.parameters(list))
    }

    /// `list` with other attributes for one parameter.
    pub fn with_parameter(
        &self,
        list: AttributeList,
        index: usize,
        set: AttributeSet,
    ) -> AttributeList {
        let mut parameters = self.parameters(list).to_vec();
        parameters.resize(parameters.len().max(index + 1), AttributeSet::EMPTY);
        parameters[index] = set;
        self.list(self.function(list), self.result(list), &parameters)
    }
}

#[cfg(test)]
mod tests {
    use super::AttributeKind::*;
    use super::*;

    #[test]
    fn a_set_ignores_order_and_keeps_the_later_duplicate() {
        let attributes = Attributes::default();
        let cpu = Attribute::string("target-cpu", "x86-64");
        let (four, eight) = (Attribute::Int(Align, 4), Attribute::Int(Align, 8));
        let set = attributes.set([cpu.clone(), four, NonNull.into(), eight.clone()]);
        assert_eq!(set, attributes.set([NonNull.into(), eight, cpu]));
        assert_eq!(attributes.alignment(set), Some(8));
        assert_eq!(attributes.string(set, "target-cpu"), Some(&b"x86-64"[..]));
        assert!(attributes.has(set, NonNull) && !attributes.has(set, NoAlias));
    }

    #[test]
    fn trailing_empty_sets_do_not_count() {
        let attributes = Attributes::default();
        let (none, some) = (AttributeSet::EMPTY, attributes.set([ZeroExt.into()]));
        assert_eq!(attributes.list(none, none, &[none]), AttributeList::EMPTY);
        let list = attributes.list(none, none, &[none, some, none]);
        assert_eq!(attributes.parameters(list), [none, some]);
        assert!(attributes.parameter_kinds(list).contains(ZeroExt));
    }

    #[test]
    fn names_and_codes_identify_kinds() {
        for &kind in AttributeKind::ALL {
            assert_eq!(AttributeKind::from_name(kind.name()), Some(kind));
            assert_eq!(AttributeKind::from_code(kind.code()), Some(kind));
        }
    }
}
