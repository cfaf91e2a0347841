//! Source types and globals for the debugger. All of a module is one compile unit, shown as C.

use lindworm_abi::{CType, inspect};
use lindworm_ir::metadata::{Field, Node, NodeKind, dwarf};
use lindworm_ir::{self as ir, Error, Metadata, MetadataKind, Result};

use crate::{DebugType, Global, ModuleBuilder};

pub(super) struct Unit {
    node: Metadata,
    globals: Vec<Metadata>,
}

/// Debug information. See [`describe`](crate::FunctionBuilder::describe) for an example.
impl ModuleBuilder {
    /// A source name for a number or `bool`.
    #[track_caller]
    pub fn debug_scalar(&self, name: &str, ty: &CType) -> DebugType {
        self.debug_type("debug_scalar", || {
            let encoding = match self.raw_c_type(ty)? {
                ir::Type::I1 => dwarf::DW_ATE_boolean,
                raw if raw.is_float() => dwarf::DW_ATE_float,
                raw if !raw.is_int() => return Err(Error::new("this type is not a number")),
                _ if inspect::is_signed(ty) => dwarf::DW_ATE_signed,
                _ => dwarf::DW_ATE_unsigned,
            };
            let node = self.named(NodeKind::BasicType, name);
            let node = node.with(Field::Size, self.bits(ty.size()));
            Ok(node.with_number(Field::Encoding, encoding))
        })
    }

    /// A pointer to a source type, or to anything.
    #[track_caller]
    pub fn debug_pointer(&self, target: Option<DebugType>) -> DebugType {
        self.debug_type("debug_pointer", || {
            let target = target.map(|it| self.raw_debug_type(it)).transpose()?;
            let node = self.derived(dwarf::DW_TAG_pointer_type, "", target);
            Ok(node.with(Field::Size, self.bits(8)))
        })
    }

    /// An array of a source type.
    #[track_caller]
    pub fn debug_array(&self, element: DebugType, length: u64) -> DebugType {
        self.debug_type("debug_array", || {
            let store = &self.ir.metadata;
            let range = Node::new(NodeKind::Subrange).with(Field::Count, self.number(length));
            Ok(Node::new(NodeKind::CompositeType)
                .with_number(Field::Tag, dwarf::DW_TAG_array_type)
                .with(Field::BaseType, self.raw_debug_type(element)?)
                .with(Field::Elements, store.add_tuple([store.add(range)])))
        })
    }

    /// Another name for a source type.
    #[track_caller]
    pub fn debug_alias(&self, name: &str, ty: DebugType) -> DebugType {
        self.debug_type("debug_alias", || {
            Ok(self.derived(dwarf::DW_TAG_typedef, name, Some(self.raw_debug_type(ty)?)))
        })
    }

    /// A struct or union, which is opaque until [`set_debug_fields`](Self::set_debug_fields).
    /// So its fields can point to it.
    #[track_caller]
    pub fn debug_struct(&self, name: &str) -> DebugType {
        self.debug_type("debug_struct", || {
            let node = self.named(NodeKind::CompositeType, name).into_distinct();
            let node = node.with_number(Field::Tag, dwarf::DW_TAG_structure_type);
            Ok(node.with_number(Field::Flags, dwarf::DIFlagFwdDecl))
        })
    }

    /// Gives a [`debug_struct`](Self::debug_struct) the layout of a C struct or union, and a name
    /// and source type for each of that one's fields.
    #[track_caller]
    pub fn set_debug_fields(
        &mut self,
        ty: DebugType,
        layout: &CType,
        fields: &[(&str, DebugType)],
    ) {
        self.change("set_debug_fields", |module| {
            let ty = module.raw_debug_type(ty)?;
            module.raw_c_type(layout)?;
            let mismatch = || Error::new("the layout has another number of fields");
            if !layout.is_aggregate() || layout.field(fields.len()).is_some() {
                return Err(mismatch());
            }
            let mut members = Vec::new();
            for (index, &(name, shown)) in fields.iter().enumerate() {
                let (offset, field) = layout.field(index).ok_or_else(mismatch)?;
                let shown = module.raw_debug_type(shown)?;
                let bits = field
                    .bits()
                    .map_or(0..8 * field.size(), |it| it.start.into()..it.end.into());
                let mut member = (module.derived(dwarf::DW_TAG_member, name, Some(shown)))
                    .with(Field::Scope, ty)
                    .with(Field::Size, module.number(bits.end - bits.start))
                    .with(Field::Offset, module.number(8 * offset + bits.start));
                if field.bits().is_some() {
                    member.set_number(Field::Flags, dwarf::DIFlagBitField);
                }
                members.push(module.ir.metadata.add(member));
            }
            let (size, members) = (
                module.bits(layout.size()),
                module.ir.metadata.add_tuple(members),
            );
            let node = module.ir.metadata.node_mut(ty).expect("a type is a node");
            let is_opaque = node.number(Field::Flags) == dwarf::DIFlagFwdDecl;
            ensure!(is_opaque, "this is not a struct that awaits its fields");
            if inspect::is_union(layout) {
                node.set_number(Field::Tag, dwarf::DW_TAG_union_type);
            }
            node.set_number(Field::Flags, 0);
            node.set(Field::Size, size);
            node.set(Field::Elements, members);
            Ok(())
        })
    }

    /// Shows a variable to the debugger, under a source name, as declared at a line of a file.
    #[track_caller]
    pub fn describe_global(
        &mut self,
        variable: Global,
        name: &str,
        ty: DebugType,
        (path, line): (&str, u32),
    ) {
        self.change("describe_global", |module| {
            module.variable_data(variable)?;
            let (ty, file) = (module.raw_debug_type(ty)?, module.debug_file(path));
            let unit = module.unit(file);
            let described = (module.named(NodeKind::GlobalVariable, name))
                .with(Field::Scope, unit)
                .with(Field::File, file)
                .with_number(Field::Line, line.into())
                .with(Field::Type, ty);
            let store = &module.ir.metadata;
            let pair = Node::new(NodeKind::GlobalVariableExpression)
                .with(Field::Variable, store.add(described.into_distinct()))
                .with(Field::Expression, store.add(Node::expression(&[])));
            let pair = store.add(pair);
            (module.ir.globals[variable.0].metadata).push((MetadataKind::DBG, pair));
            module.unit.as_mut().expect("just made").globals.push(pair);
            Ok(())
        })
    }

    pub(crate) fn raw_debug_type(&self, ty: DebugType) -> Result<Metadata> {
        self.own(ty.0, ty.1, "debug type")
    }

    pub(crate) fn named(&self, kind: NodeKind, name: &str) -> Node {
        let name = (!name.is_empty()).then(|| self.ir.metadata.add_string(name));
        Node::new(kind).with(Field::Name, name)
    }

    pub(crate) fn debug_file(&self, path: &str) -> Metadata {
        let store = &self.ir.metadata;
        store.add(Node::new(NodeKind::File).with(Field::Filename, store.add_string(path)))
    }

    /// The compile unit, which is named after the first file that needs one.
    pub(crate) fn unit(&mut self, file: Metadata) -> Metadata {
        if let Some(unit) = &self.unit {
            return unit.node;
        }
        let store = &self.ir.metadata;
        let unit = Node::new(NodeKind::CompileUnit)
            .with_number(Field::Language, dwarf::DW_LANG_C99)
            .with(Field::File, file)
            .with(Field::Producer, store.add_string("lindworm"))
            .with_number(Field::EmissionKind, dwarf::FullDebug);
        let node = store.add(unit.into_distinct());
        let [warning, version] =
            [2, 3].map(|it| store.add_constant(self.ir.int(ir::Type::I32, it)));
        let flag = store.add_tuple([warning, store.add_string("Debug Info Version"), version]);
        let store = &mut self.ir.metadata;
        store.named_nodes_mut(b"llvm.dbg.cu").push(node);
        store.named_nodes_mut(b"llvm.module.flags").push(flag);
        let globals = Vec::new();
        self.unit.insert(Unit { node, globals }).node
    }

    pub(super) fn complete_unit(&mut self) {
        if let Some(unit) = self.unit.take().filter(|unit| !unit.globals.is_empty()) {
            let globals = self.ir.metadata.add_tuple(unit.globals);
            let node = self.ir.metadata.node_mut(unit.node).expect("a node");
            node.set(Field::Globals, globals);
        }
    }

    #[track_caller]
    fn debug_type(&self, method: &'static str, make: impl FnOnce() -> Result<Node>) -> DebugType {
        self.attempt(method, || {
            Ok(DebugType(Some(self.ir.metadata.add(make()?)), self.stamp))
        })
    }

    fn derived(&self, tag: u64, name: &str, base: Option<Metadata>) -> Node {
        let node = self.named(NodeKind::DerivedType, name);
        node.with_number(Field::Tag, tag)
            .with(Field::BaseType, base)
    }

    fn number(&self, number: u64) -> Metadata {
        (self.ir.metadata).add_constant(self.ir.int(ir::Type::I64, number as i64))
    }

    fn bits(&self, bytes: u64) -> Metadata {
        self.number(8 * bytes)
    }
}
