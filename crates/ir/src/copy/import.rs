//! Carries types, constants, attributes and metadata from one module to another, on demand.

use rustc_hash::FxHashMap;

use super::Mapping;
use crate::attributes::Attribute;
use crate::metadata::{Link, MetadataData, MetadataGraph, NodeKind};
use crate::{
    AttributeList, AttributeSet, Constant, ConstantKind, Error, Expression, Global, InlineAsm,
    Label, Metadata, MetadataKind, Module, Result, Sort, StructType, SyncScope, TargetType, Text,
    Type, TypeKind, Value, ValueKind, VectorType,
};

/// The identified structs of a module that is imported into. Each [`Importer`] adds those it makes.
#[derive(Default)]
pub struct StructsByName(FxHashMap<Box<[u8]>, Type>);

impl StructsByName {
    /// Those that a module has now.
    pub fn of(module: &Module) -> Self {
        let structs = module.types.identified_structs();
        Self(structs.map(|(name, ty)| (name.into(), ty)).collect())
    }

    /// The struct of a name.
    pub fn find(&self, name: &[u8]) -> Option<Type> {
        self.0.get(name).copied().filter(|_| !name.is_empty())
    }

    /// Notes a struct that was made without an importer.
    pub fn insert(&mut self, name: &[u8], ty: Type) {
        self.0.insert(name.into(), ty);
    }
}

/// What an [`Importer`] has carried, and could not carry to the same place again.
pub struct Progress {
    globals: FxHashMap<Global, Global>,
    reserved: Vec<Global>,
    keeps_opaque: bool,
    types: FxHashMap<Type, Type>,
    labels: FxHashMap<Label, Label>,
    graph: MetadataGraph,
    is_visited: Vec<bool>,
    error: Option<Error>,
}

/// What the copies that an [`Importer`] made were copied from, for the way back.
#[derive(Default)]
pub struct Origins {
    /// The original of each global.
    pub globals: FxHashMap<Global, Global>,
    types: FxHashMap<Type, Type>,
    labels: FxHashMap<Label, Label>,
    /// Only the distinct nodes of debug information. Others find their equals, or may have changed.
    nodes: Vec<(Metadata, Metadata)>,
}

impl Origins {
    /// For a way back on which all but the types are copied anew.
    pub fn only_types(self) -> Self {
        Self {
            types: self.types,
            ..Self::default()
        }
    }
}

/// A [`Mapping`] between modules. It hands out ids for globals; its user defines them.
pub struct Importer<'m> {
    from: &'m Module,
    to: &'m Module,
    /// What each global has become. One that is missing gets a reserved id at its first use.
    pub globals: FxHashMap<Global, Global>,
    /// The originals of the ids that have been reserved, for the user to take.
    pub reserved: Vec<Global>,
    /// Whether an opaque struct of the other module is left so, for its maker to finish.
    pub keeps_opaque: bool,
    types: FxHashMap<Type, Type>,
    structs_by_name: &'m mut FxHashMap<Box<[u8]>, Type>,
    constants: FxHashMap<Constant, Constant>,
    lists: FxHashMap<AttributeList, AttributeList>,
    labels: FxHashMap<Label, Label>,
    /// Its slots are the indices of the original metadata.
    graph: MetadataGraph,
    is_visited: Vec<bool>,
    error: Option<Error>,
}

impl<'m> Importer<'m> {
    /// An importer that has carried nothing yet.
    pub fn new(from: &'m Module, to: &'m Module, structs: &'m mut StructsByName) -> Self {
        Self {
            from,
            to,
            globals: FxHashMap::default(),
            reserved: Vec::new(),
            keeps_opaque: false,
            types: FxHashMap::default(),
            structs_by_name: &mut structs.0,
            constants: FxHashMap::default(),
            lists: FxHashMap::default(),
            labels: FxHashMap::default(),
            graph: MetadataGraph::default(),
            is_visited: vec![false; from.metadata.count()],
            error: None,
        }
    }

    /// Lets go of the modules, so that the one that is imported into can be changed.
    pub fn pause(self) -> Progress {
        Progress {
            globals: self.globals,
            reserved: self.reserved,
            keeps_opaque: self.keeps_opaque,
            types: self.types,
            labels: self.labels,
            graph: self.graph,
            is_visited: self.is_visited,
            error: self.error,
        }
    }

    /// Goes on after a [`pause`](Self::pause), between the same modules.
    pub fn resume(
        from: &'m Module,
        to: &'m Module,
        structs: &'m mut StructsByName,
        progress: Progress,
    ) -> Self {
        Self {
            from,
            to,
            globals: progress.globals,
            reserved: progress.reserved,
            keeps_opaque: progress.keeps_opaque,
            types: progress.types,
            structs_by_name: &mut structs.0,
            constants: FxHashMap::default(),
            lists: FxHashMap::default(),
            labels: progress.labels,
            graph: progress.graph,
            is_visited: progress.is_visited,
            error: progress.error,
        }
    }

    /// The compound types that it has carried, in the order in which the first module made them.
    pub fn carried_types(&self) -> Vec<Type> {
        let mut types = Vec::from_iter(self.types.keys().copied());
        types.order_by_key(|it| it.compound_index());
        types
    }

    /// What it has carried so far, seen from the other module.
    pub fn origins(&self) -> Origins {
        let is_kept = |id: &Metadata| {
            let node = self.from.metadata.node(*id);
            node.is_some_and(|it| it.distinct && it.kind != NodeKind::Tuple)
        };
        let copied = |id: Metadata| Some((self.graph.get(id.index())?, id));
        Origins {
            globals: self.globals.iter().map(|(&a, &b)| (b, a)).collect(),
            types: self.types.iter().map(|(&a, &b)| (b, a)).collect(),
            labels: self.labels.iter().map(|(&a, &b)| (b, a)).collect(),
            nodes: Vec::from_iter(
                self.from
                    .metadata
                    .ids()
                    .filter_map(copied)
                    .filter(|it| is_kept(&it.1)),
            ),
        }
    }

    /// Has a new importer carry copies back to their originals.
    pub fn return_to(&mut self, origins: Origins) {
        (self.globals, self.types, self.labels) = (origins.globals, origins.types, origins.labels);
        for (copy, original) in origins.nodes {
            self.is_visited[copy.index() as usize] = true;
            self.graph.define(copy.index(), original);
        }
    }

    /// Fails if something did not fit in the other module.
    pub fn finish(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }

    /// A global's id in the other module.
    pub fn global(&mut self, global: Global) -> Global {
        *self.globals.entry(global).or_insert_with(|| {
            self.reserved.push(global);
            self.to.globals.reserve()
        })
    }

    /// A constant in the other module. The readers limit how deeply constants nest.
    pub fn constant(&mut self, constant: Constant) -> Constant {
        if constant.as_small().is_some() {
            return constant;
        }
        if let Some(&known) = self.constants.get(&constant) {
            return known;
        }
        let (to, ty) = (self.to, self.ty(self.from.constant_type(constant)));
        let make = |kind: ConstantKind| to.make_constant(ty, kind);
        let copy = match self.from.constant(constant) {
            ConstantKind::Global(global) => self.global(global).into(),
            ConstantKind::Aggregate(elements) => to.aggregate(ty, &self.constants(elements)),
            ConstantKind::Splat(lane) => to.splat(ty, self.constant(lane)),
            ConstantKind::PtrAuth(parts) => make(ConstantKind::PtrAuth(&self.constants(parts))),
            ConstantKind::Expression(expression) => make(ConstantKind::Expression(&Expression {
                operands: self.constants(&expression.operands),
                source_type: self.ty(expression.source_type),
                ..*expression
            })),
            ConstantKind::BlockAddress(function, label) => make(ConstantKind::BlockAddress(
                self.global(function),
                self.label(label),
            )),
            ConstantKind::DsoLocalEquivalent(global) => {
                make(ConstantKind::DsoLocalEquivalent(self.global(global)))
            }
            ConstantKind::NoCfi(global) => make(ConstantKind::NoCfi(self.global(global))),
            ConstantKind::InlineAsm(asm) => make(ConstantKind::InlineAsm(&InlineAsm {
                function_type: self.ty(asm.function_type),
                ..asm.clone()
            })),
            plain => make(plain),
        };
        self.constants.insert(constant, copy);
        copy
    }

    fn constants(&mut self, constants: &[Constant]) -> Box<[Constant]> {
        constants.iter().map(|&it| self.constant(it)).collect()
    }

    fn types(&mut self, types: &[Type]) -> Box<[Type]> {
        types.iter().map(|&it| self.ty(it)).collect()
    }

    /// A set of attributes in the other module.
    pub fn attribute_set(&mut self, set: AttributeSet) -> AttributeSet {
        let (members, store) = (self.from.attributes.members(set), &self.to.attributes);
        store.set(members.iter().map(|attribute| match *attribute {
            Attribute::Type(kind, ty) => Attribute::Type(kind, self.ty(ty)),
            _ => attribute.clone(),
        }))
    }

    /// The struct of the same name if it is alike or either is opaque, or else a new one.
    fn identified_struct(&mut self, name: &[u8], original: StructType) -> Type {
        let (types, fields) = (&self.to.types, self.types(original.fields));
        let is_alike = |&ty: &Type| {
            let other = types.as_struct(ty).expect("a struct");
            original.opaque
                || match other.opaque {
                    true => !self.keeps_opaque,
                    false => (other.fields, other.packed) == (&fields, original.packed),
                }
        };
        let mut free = name.to_vec();
        let mut numbers = 0_u64..;
        let ty = loop {
            match self
                .structs_by_name
                .get(&*free)
                .filter(|_| !name.is_empty())
            {
                Some(ty) if is_alike(ty) => break *ty,
                Some(_) => {
                    let number = numbers.next().expect("some name is free");
                    free = [name, format!(".{number}").as_bytes()].concat();
                }
                None => {
                    let ty = types.identified_struct(&free);
                    self.structs_by_name.insert(free.into(), ty);
                    break ty;
                }
            }
        };
        if !original.opaque {
            types.set_fields(ty, &fields, original.packed);
        }
        ty
    }
}

impl Mapping for Importer<'_> {
    fn value(&mut self, value: Value) -> Value {
        match value.kind() {
            ValueKind::Constant(constant) => self.constant(constant).into(),
            ValueKind::Metadata(metadata) => self.metadata(metadata).into(),
            _ => value,
        }
    }

    fn ty(&mut self, ty: Type) -> Type {
        if ty.compound_index().is_none() {
            return ty;
        }
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let types = &self.to.types;
        let copy = match self.from.types.kind(ty) {
            TypeKind::Vector(vector) => types.vector_of(VectorType {
                element: self.ty(vector.element),
                ..vector
            }),
            TypeKind::Array(element, length) => types.array(self.ty(element), length),
            TypeKind::Struct(original) => match original.name {
                Some(name) => self.identified_struct(name, original),
                None => types.literal_struct(&self.types(original.fields), original.packed),
            },
            TypeKind::Function(it) => {
                types.function(self.ty(it.result), &self.types(&it.parameters), it.variadic)
            }
            TypeKind::Target(target) => types.target(&TargetType {
                types: self.types(&target.types),
                ..target.clone()
            }),
            _ => ty,
        };
        self.types.insert(ty, copy);
        copy
    }

    fn attributes(&mut self, list: AttributeList) -> AttributeList {
        if let Some(&known) = self.lists.get(&list) {
            return known;
        }
        let store = &self.from.attributes;
        let function = self.attribute_set(store.function(list));
        let result = self.attribute_set(store.result(list));
        let parameters = store.parameters(list).iter();
        let parameters: Vec<_> = parameters.map(|&set| self.attribute_set(set)).collect();
        let copy = self.to.attributes.list(function, result, &parameters);
        self.lists.insert(list, copy);
        copy
    }

    fn text(&mut self, text: Text) -> Text {
        self.to.intern_text(self.from.text(text))
    }

    fn metadata(&mut self, root: Metadata) -> Metadata {
        let store = &self.to.metadata;
        let mut pending = vec![root];
        while let Some(next) = pending.pop() {
            let slot = next.index();
            if std::mem::replace(&mut self.is_visited[slot as usize], true) {
                continue;
            }
            match self.from.metadata.get(next).expect("verified metadata") {
                MetadataData::String(text) => self.graph.define(slot, store.add_string(text)),
                MetadataData::Constant(constant) => {
                    let copy = store.add_constant(self.constant(*constant));
                    self.graph.define(slot, copy);
                }
                MetadataData::Node(node) => {
                    let link =
                        |it: &Option<Metadata>| it.map_or(Link::Null, |it| Link::Slot(it.index()));
                    let links: Vec<_> = node.operands.iter().map(link).collect();
                    self.graph.define_node(store, slot, node.clone(), &links);
                    pending.extend(node.operands.iter().flatten());
                }
            }
        }
        self.graph
            .resolve(store)
            .expect("every operand has been visited");
        self.graph.get(root.index()).expect("it is resolved")
    }

    fn metadata_kind(&mut self, kind: MetadataKind) -> MetadataKind {
        self.to.metadata.kind(self.from.metadata.kind_name(kind))
    }

    fn sync_scope(&mut self, scope: SyncScope) -> SyncScope {
        let copy = self.to.sync_scope(self.from.sync_scope_name(scope));
        copy.unwrap_or_else(|error| {
            self.error = Some(error);
            SyncScope::SYSTEM
        })
    }

    fn label(&mut self, label: Label) -> Label {
        *self
            .labels
            .entry(label)
            .or_insert_with(|| self.to.new_label())
    }
}
