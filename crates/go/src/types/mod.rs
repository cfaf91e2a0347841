//! Go's types. They are interned, so identical types have one id.

mod basic;
mod generic;
mod layout;
mod names;

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

pub use basic::Basic;
pub use generic::Term;
pub use layout::{Layout, MAX_NESTING};

use crate::source::{PackageId, Sources, leak};
pub use crate::syntax::Direction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty(u32);

/// The name of a field or method. Exported ones sort first, as `reflect` expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub is_hidden: bool,
    pub text: &'static str,
    /// Zero unless it is hidden.
    pub package: PackageId,
}

impl Name {
    pub fn new(text: &'static str, package: PackageId) -> Self {
        let is_hidden = !is_exported(text);
        Self {
            is_hidden,
            text,
            package: if is_hidden { package } else { 0 },
        }
    }
}

pub fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Name,
    pub ty: Ty,
    pub is_embedded: bool,
    pub tag: Vec<u8>,
}

/// A method's name, and its type without the receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Selector {
    pub name: Name,
    pub ty: Ty,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Ty>,
    pub results: Vec<Ty>,
    pub is_variadic: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interface {
    /// Sorted by name.
    pub methods: Vec<Selector>,
    /// The types that a constraint is limited to.
    pub terms: Option<Vec<Term>>,
    pub is_comparable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Basic(Basic),
    /// The index of a [`Definition`], and an argument for each of its parameters.
    Named(usize, Vec<Ty>),
    Parameter(usize),
    Pointer(Ty),
    Slice(Ty),
    Array(Ty, u64),
    Map(Ty, Ty),
    Channel(Direction, Ty),
    Function(Signature),
    Struct(Vec<Field>),
    Interface(Interface),
    /// The results of a call.
    Tuple(Vec<Ty>),
}

impl Kind {
    /// Visits the types that it is spelled with.
    pub fn for_each_part(&self, visit: impl FnMut(Ty)) {
        match self {
            Self::Basic(_) | Self::Parameter(_) => {}
            Self::Named(_, list) | Self::Tuple(list) => list.iter().copied().for_each(visit),
            Self::Pointer(only)
            | Self::Slice(only)
            | Self::Array(only, _)
            | Self::Channel(_, only) => [*only].into_iter().for_each(visit),
            Self::Map(key, element) => [*key, *element].into_iter().for_each(visit),
            Self::Function(it) => it
                .parameters
                .iter()
                .chain(&it.results)
                .copied()
                .for_each(visit),
            Self::Struct(fields) => fields.iter().map(|it| it.ty).for_each(visit),
            Self::Interface(it) => {
                let terms = it.terms.iter().flatten().map(|it| it.ty);
                it.methods
                    .iter()
                    .map(|it| it.ty)
                    .chain(terms)
                    .for_each(visit)
            }
        }
    }

    /// The same kind with each of those replaced.
    pub fn map_parts(&self, mut change: impl FnMut(Ty) -> Ty) -> Self {
        let mut kind = self.clone();
        let mut visit = |part: &mut Ty| *part = change(*part);
        match &mut kind {
            Self::Basic(_) | Self::Parameter(_) => {}
            Self::Named(_, list) | Self::Tuple(list) => list.iter_mut().for_each(visit),
            Self::Pointer(only)
            | Self::Slice(only)
            | Self::Array(only, _)
            | Self::Channel(_, only) => visit(only),
            Self::Map(key, element) => [key, element].into_iter().for_each(visit),
            Self::Function(it) => it
                .parameters
                .iter_mut()
                .chain(&mut it.results)
                .for_each(visit),
            Self::Struct(fields) => fields.iter_mut().for_each(|it| visit(&mut it.ty)),
            Self::Interface(it) => {
                let terms = it.terms.iter_mut().flatten().map(|it| &mut it.ty);
                it.methods
                    .iter_mut()
                    .map(|it| &mut it.ty)
                    .chain(terms)
                    .for_each(visit)
            }
        }
        kind
    }
}

/// What a declaration of a type states.
#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    /// None for `error` and `comparable`.
    pub package: Option<PackageId>,
    /// Those of the function around it come first.
    pub parameters: Vec<Ty>,
    pub outer_parameter_count: usize,
    /// For a type within a function, its place among the package's such types, from 1.
    pub local_number: usize,
    /// The type on its right side, once that has been checked.
    pub model: Cell<Option<Ty>>,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: &'static Kind,
    /// The type itself, while that of a named one is not known.
    underlying: Ty,
    /// How many types its name spells out, with repeats.
    part_count: u32,
    has_parameters: bool,
    layout: Option<&'static Layout>,
}

pub struct Types {
    sources: &'static Sources,
    entries: RefCell<Vec<Entry>>,
    ids: RefCell<FxHashMap<&'static Kind, Ty>>,
    definitions: RefCell<Vec<&'static Definition>>,
    /// The name and the constraint of each type parameter.
    parameters: RefCell<Vec<(&'static str, Ty)>>,
}

impl Types {
    pub fn new(sources: &'static Sources) -> Self {
        let types = Self {
            sources,
            entries: RefCell::default(),
            ids: RefCell::default(),
            definitions: RefCell::default(),
            parameters: RefCell::default(),
        };
        for &basic in Basic::ALL {
            types.intern(Kind::Basic(basic));
        }
        types.intern(Kind::Tuple(Vec::new()));
        types.intern(Kind::Interface(Interface::default()));
        types
    }

    fn entry(&self, ty: Ty) -> Entry {
        self.entries.borrow()[ty.0 as usize]
    }

    pub fn intern(&self, kind: Kind) -> Ty {
        if let Some(&ty) = self.ids.borrow().get(&kind) {
            return ty;
        }
        let (kind, ty) = (leak(kind), Ty(self.entries.borrow().len() as u32));
        let has_parameters = matches!(kind, Kind::Parameter(_));
        let mut entry = Entry {
            kind,
            underlying: ty,
            part_count: 1,
            has_parameters,
            layout: None,
        };
        kind.for_each_part(|part| {
            entry.part_count = entry.part_count.saturating_add(self.part_count(part));
            entry.has_parameters |= self.has_parameters(part);
        });
        self.entries.borrow_mut().push(entry);
        self.ids.borrow_mut().insert(kind, ty);
        ty
    }

    pub fn pointer(&self, target: Ty) -> Ty {
        self.intern(Kind::Pointer(target))
    }

    pub fn slice(&self, element: Ty) -> Ty {
        self.intern(Kind::Slice(element))
    }

    pub fn array(&self, element: Ty, length: u64) -> Ty {
        self.intern(Kind::Array(element, length))
    }

    /// One type stands for itself.
    pub fn tuple(&self, members: &[Ty]) -> Ty {
        match members {
            [] => Ty::VOID,
            &[only] => only,
            _ => self.intern(Kind::Tuple(members.into())),
        }
    }

    /// Adds a definition, and gives its type with its own parameters as the arguments.
    pub fn declare(&self, definition: Definition) -> Ty {
        let kind = Kind::Named(
            self.definitions.borrow().len(),
            definition.parameters.clone(),
        );
        self.definitions.borrow_mut().push(leak(definition));
        self.intern(kind)
    }

    pub fn definition(&self, ty: Ty) -> Option<&'static Definition> {
        match *self.own_kind(ty) {
            Kind::Named(index, _) => Some(self.definitions.borrow()[index]),
            _ => None,
        }
    }

    pub fn part_count(&self, ty: Ty) -> u32 {
        self.entry(ty).part_count
    }

    pub fn has_name(&self, ty: Ty) -> bool {
        matches!(
            self.own_kind(ty),
            Kind::Named(..) | Kind::Basic(_) | Kind::Parameter(_)
        )
    }

    /// The right side of a named type's declaration, with its arguments put in.
    pub fn model(&self, ty: Ty) -> Option<Ty> {
        let (Kind::Named(_, arguments), definition) = (self.own_kind(ty), self.definition(ty)?)
        else {
            return None;
        };
        Some(self.substitute(definition.model.get()?, &definition.parameters, arguments))
    }

    /// A named type whose structure is not yet known is its own.
    pub fn underlying(&self, ty: Ty) -> Ty {
        let entry = self.entry(ty);
        if entry.underlying != ty || !matches!(entry.kind, Kind::Named(..)) {
            return entry.underlying;
        }
        let mut chain =
            std::iter::successors(Some(ty), |&it| self.model(self.entry(it).underlying));
        let is_last =
            |&it: &Ty| !matches!(self.own_kind(self.entry(it).underlying), Kind::Named(..));
        let last = chain
            .find(is_last)
            .map_or(ty, |it| self.entry(it).underlying);
        self.entries.borrow_mut()[ty.0 as usize].underlying = last;
        last
    }

    pub fn own_kind(&self, ty: Ty) -> &'static Kind {
        self.entry(ty).kind
    }

    /// The kind of the underlying type.
    pub fn kind(&self, ty: Ty) -> &'static Kind {
        match self.own_kind(ty) {
            Kind::Named(..) => self.own_kind(self.underlying(ty)),
            kind => kind,
        }
    }

    pub fn basic(&self, ty: Ty) -> Option<Basic> {
        match *self.kind(ty) {
            Kind::Basic(basic) => Some(basic),
            _ => None,
        }
    }

    /// Whether it is a basic type that passes a test, or a parameter that stands only for such.
    pub fn is(&self, ty: Ty, test: impl Fn(Basic) -> bool) -> bool {
        self.all(ty, |it| self.basic(it).is_some_and(&test))
    }

    pub fn interface(&self, ty: Ty) -> Option<&'static Interface> {
        match self.kind(ty) {
            Kind::Interface(interface) => Some(interface),
            _ => None,
        }
    }

    pub fn is_interface(&self, ty: Ty) -> bool {
        self.interface(ty).is_some()
    }

    pub fn pointee(&self, ty: Ty) -> Option<Ty> {
        match *self.kind(ty) {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// The element type and the length of an array, or of one that a pointer points to.
    pub fn array_behind(&self, ty: Ty) -> Option<(Ty, u64)> {
        match *self.kind(self.pointee(ty).unwrap_or(ty)) {
            Kind::Array(element, length) => Some((element, length)),
            _ => None,
        }
    }

    /// The type of an element of a slice, array, map, channel or string.
    pub fn element(&self, ty: Ty) -> Ty {
        match *self.kind(ty) {
            Kind::Slice(element) | Kind::Map(_, element) | Kind::Channel(_, element) => element,
            _ => self.array_behind(ty).map_or(Ty::UINT8, |it| it.0),
        }
    }

    pub fn signature(&self, ty: Ty) -> &'static Signature {
        match self.kind(self.core(ty)) {
            Kind::Function(signature) => signature,
            _ => unreachable!("the type is a function's"),
        }
    }

    /// The type of a struct's field or of a tuple's member.
    pub fn member(&self, ty: Ty, index: usize) -> Option<Ty> {
        match self.kind(ty) {
            Kind::Struct(fields) => fields.get(index).map(|it| it.ty),
            Kind::Tuple(members) => members.get(index).copied(),
            _ => None,
        }
    }

    pub fn members(&self, ty: Ty) -> impl Iterator<Item = Ty> {
        (0..).map_while(move |index| self.member(ty, index))
    }

    /// Whether it is one word that can be nil.
    pub fn is_reference(&self, ty: Ty) -> bool {
        use Kind::*;
        matches!(
            self.kind(ty),
            Pointer(_) | Map(..) | Channel(..) | Function(_) | Basic(self::Basic::UnsafePointer)
        )
    }

    pub fn has_nil(&self, ty: Ty) -> bool {
        self.all(ty, |it| {
            self.is_reference(it) || matches!(self.kind(it), Kind::Slice(_) | Kind::Interface(_))
        })
    }
}

impl Ty {
    /// A number that no other type has.
    pub fn number(self) -> u32 {
        self.0
    }
}
