//! The attributes and children that a node gives its entry.

use gimli::{DwAt, DwTag, constants::*};
use lindworm_ir::metadata::{Field, Node, NodeKind, dwarf};
use lindworm_ir::{Constant, ConstantKind, Metadata};

use super::{Entry, MAX_DEPTH, UnitWriter, Value};
use crate::dwarf::push_unsigned;

/// `None` for what has no entry, such as a file, or a block that no code is in.
pub(super) fn tag(node: &Node) -> Option<DwTag> {
    let own = Some(DwTag(node.number(Field::Tag) as u16)).filter(|&tag| tag != DW_TAG_null);
    Some(match node.kind {
        NodeKind::Subprogram => DW_TAG_subprogram,
        NodeKind::Namespace => DW_TAG_namespace,
        NodeKind::Module => DW_TAG_module,
        NodeKind::SubroutineType => DW_TAG_subroutine_type,
        NodeKind::Subrange | NodeKind::SubrangeType => DW_TAG_subrange_type,
        NodeKind::Enumerator => DW_TAG_enumerator,
        NodeKind::TemplateTypeParameter => DW_TAG_template_type_parameter,
        NodeKind::GlobalVariable => DW_TAG_variable,
        NodeKind::LocalVariable if node.number(Field::Arg) > 0 => DW_TAG_formal_parameter,
        NodeKind::LocalVariable => DW_TAG_variable,
        NodeKind::TemplateValueParameter | NodeKind::ImportedEntity => own?,
        kind if kind.is_type() => own?,
        _ => return None,
    })
}

const FLAGS: [(u64, DwAt); 8] = [
    (dwarf::DIFlagFwdDecl, DW_AT_declaration),
    (dwarf::DIFlagStaticMember, DW_AT_declaration),
    (dwarf::DIFlagStaticMember, DW_AT_external),
    (dwarf::DIFlagArtificial, DW_AT_artificial),
    (dwarf::DIFlagPrototyped, DW_AT_prototyped),
    (dwarf::DIFlagVector, DW_AT_GNU_vector),
    (dwarf::DIFlagEnumClass, DW_AT_enum_class),
    (dwarf::DIFlagNoReturn, DW_AT_noreturn),
];

fn has_flag(node: &Node, flag: u64) -> bool {
    node.number(Field::Flags) & flag != 0
}

impl<'a> UnitWriter<'a> {
    pub(super) fn fill(&mut self, entry: Entry, node: &'a Node) {
        self.set_text(entry, DW_AT_name, node, Field::Name);
        self.set_text(entry, DW_AT_linkage_name, node, Field::LinkageName);
        self.set_type(entry, node.get(Field::BaseType));
        if let Some(line @ 1..) = Some(node.number(Field::Line))
            && let Some(file) = self.lines.file(node.get(Field::File))
        {
            self.set(entry, DW_AT_decl_file, Value::Unsigned(file.into()));
            self.set(entry, DW_AT_decl_line, Value::Unsigned(line));
        }
        for (flag, name) in FLAGS {
            self.set_flag(entry, name, has_flag(node, flag));
        }
        let access = match node.number(Field::Flags) & dwarf::DIFlagPublic {
            dwarf::DIFlagPublic => Some(DW_ACCESS_public),
            dwarf::DIFlagProtected => Some(DW_ACCESS_protected),
            dwarf::DIFlagPrivate => Some(DW_ACCESS_private),
            _ => None,
        };
        if let Some(access) = access {
            self.set(entry, DW_AT_accessibility, Value::Unsigned(access.0.into()));
        }
        if let align @ 8.. = node.number(Field::Align) {
            self.set(entry, DW_AT_alignment, Value::Unsigned(align / 8));
        }
        if let Some(declaration) = node.get(Field::Declaration).and_then(|it| self.entry(it)) {
            self.set(entry, DW_AT_specification, Value::Entry(declaration));
        }
        self.fill_by_kind(entry, node);
        for parameter in self.list(node, Field::TemplateParams) {
            self.add_child(entry, parameter);
        }
    }

    fn fill_by_kind(&mut self, entry: Entry, node: &'a Node) {
        match node.kind {
            NodeKind::Subprogram => self.fill_subprogram(entry, node),
            NodeKind::SubroutineType => self.fill_signature(entry, node, true),
            NodeKind::DerivedType => self.fill_derived(entry, node),
            NodeKind::CompositeType => self.fill_composite(entry, node),
            NodeKind::Namespace => {
                self.set_flag(
                    entry,
                    DW_AT_export_symbols,
                    node.number(Field::ExportSymbols) != 0,
                );
            }
            NodeKind::Subrange | NodeKind::SubrangeType => {
                // A count of -1 is unknown.
                let count = self.signed(node, Field::Count).filter(|&count| count >= 0);
                let lower = self.signed(node, Field::LowerBound).filter(|&it| it != 0);
                let upper = self.signed(node, Field::UpperBound);
                let names = [DW_AT_count, DW_AT_lower_bound, DW_AT_upper_bound];
                for (name, bound) in names.into_iter().zip([count, lower, upper]) {
                    bound.inspect(|&it| self.set(entry, name, Value::Signed(it)));
                }
                for (name, field) in
                    names
                        .into_iter()
                        .zip([Field::Count, Field::LowerBound, Field::UpperBound])
                {
                    if let Some(&variable) = node.get(field).and_then(|it| self.compiled.get(&it)) {
                        self.set(entry, name, Value::Entry(variable));
                    }
                }
            }
            NodeKind::ImportedEntity => {
                if let Some(target) = node.get(Field::Entity).and_then(|it| self.entry(it)) {
                    self.set(entry, DW_AT_import, Value::Entry(target));
                }
            }
            NodeKind::TemplateValueParameter => {
                let ty = node.get(Field::Type);
                self.set_type(entry, ty);
                self.set_number(
                    entry,
                    DW_AT_const_value,
                    node.get(Field::Value),
                    self.is_signed(ty),
                );
                // The value of a template is its name, and that of a pack is its parameters.
                self.set_text(entry, DW_AT_GNU_template_name, node, Field::Value);
                for parameter in self.list(node, Field::Value) {
                    let node = self.module.metadata.node(parameter);
                    if node.is_some_and(|it| self.linked(it, Field::Value).is_none()) {
                        self.add_child(entry, parameter);
                    }
                }
            }
            NodeKind::Enumerator => {
                let is_signed = node.number(Field::IsUnsigned) == 0;
                self.set_number(entry, DW_AT_const_value, node.get(Field::Value), is_signed);
            }
            kind if kind.is_type() => {
                self.set_size(entry, node);
                if let encoding @ 1.. = node.number(Field::Encoding) {
                    self.set(entry, DW_AT_encoding, Value::Unsigned(encoding));
                }
            }
            kind => {
                self.set_type(entry, node.get(Field::Type));
                let is_external = node.number(Field::IsLocal) == 0;
                self.set_flag(
                    entry,
                    DW_AT_external,
                    kind == NodeKind::GlobalVariable && is_external,
                );
            }
        }
    }

    fn fill_subprogram(&mut self, entry: Entry, node: &Node) {
        let has = |flag| node.number(Field::SubprogramFlags) & flag != 0;
        let is_definition = has(dwarf::DISPFlagDefinition);
        self.set_flag(entry, DW_AT_external, !has(dwarf::DISPFlagLocalToUnit));
        self.set_flag(
            entry,
            DW_AT_main_subprogram,
            has(dwarf::DISPFlagMainSubprogram),
        );
        self.set_flag(entry, DW_AT_declaration, !is_definition);
        if is_definition && !self.tree.has(entry, DW_AT_low_pc) {
            self.set(
                entry,
                DW_AT_inline,
                Value::Unsigned(DW_INL_inlined.0.into()),
            );
        }
        if has(dwarf::DISPFlagVirtual | dwarf::DISPFlagPureVirtual) {
            // gdb takes the slot only in this form, however small it is.
            let mut slot = vec![DW_OP_constu.0];
            push_unsigned(&mut slot, node.number(Field::VirtualIndex));
            self.set_expression(entry, DW_AT_vtable_elem_location, &slot);
            let virtuality = match has(dwarf::DISPFlagPureVirtual) {
                true => DW_VIRTUALITY_pure_virtual,
                false => DW_VIRTUALITY_virtual,
            };
            self.set(
                entry,
                DW_AT_virtuality,
                Value::Unsigned(virtuality.0.into()),
            );
            self.set_link(
                entry,
                DW_AT_containing_type,
                node.get(Field::ContainingType),
            );
        }
        if let Some(signature) = self.linked(node, Field::Type) {
            // A definition's parameters come from its variables.
            self.fill_signature(entry, signature, !is_definition);
        }
    }

    fn fill_signature(&mut self, entry: Entry, signature: &Node, lists_parameters: bool) {
        let types = self
            .linked(signature, Field::Types)
            .map(|it| &it.operands[..]);
        let Some((&result, parameters)) = types.and_then(<[_]>::split_first) else {
            return;
        };
        self.set_type(entry, result);
        for &ty in parameters {
            match ty.and_then(|ty| self.module.metadata.node(ty)) {
                None => _ = self.tree.add(entry, DW_TAG_unspecified_parameters),
                Some(node) if lists_parameters => {
                    let parameter = self.tree.add(entry, DW_TAG_formal_parameter);
                    self.set_type(parameter, ty);
                    let is_artificial = has_flag(node, dwarf::DIFlagArtificial);
                    self.set_flag(parameter, DW_AT_artificial, is_artificial);
                }
                Some(_) => {}
            }
        }
    }

    #[allow(non_upper_case_globals)]
    fn fill_derived(&mut self, entry: Entry, node: &Node) {
        let offset = self.signed(node, Field::Offset).unwrap_or(0) as u64;
        let extra = node.get(Field::ExtraData);
        match DwTag(node.number(Field::Tag) as u16) {
            _ if has_flag(node, dwarf::DIFlagStaticMember) => {
                let is_signed = self.is_signed(node.get(Field::BaseType));
                self.set_number(entry, DW_AT_const_value, extra, is_signed);
            }
            DW_TAG_member if has_flag(node, dwarf::DIFlagBitField) => {
                self.set_number(entry, DW_AT_bit_size, node.get(Field::Size), false);
                self.set(entry, DW_AT_data_bit_offset, Value::Unsigned(offset));
            }
            DW_TAG_inheritance if has_flag(node, dwarf::DIFlagVirtual) => {
                // The distance to a virtual base lies `offset` bytes before the table's entries.
                let mut base = vec![DW_OP_dup.0, DW_OP_deref.0, DW_OP_constu.0];
                push_unsigned(&mut base, offset);
                base.extend([DW_OP_minus.0, DW_OP_deref.0, DW_OP_plus.0]);
                self.set_expression(entry, DW_AT_data_member_location, &base);
                self.set(
                    entry,
                    DW_AT_virtuality,
                    Value::Unsigned(DW_VIRTUALITY_virtual.0.into()),
                );
            }
            DW_TAG_member | DW_TAG_inheritance => {
                self.set(
                    entry,
                    DW_AT_data_member_location,
                    Value::Unsigned(offset / 8),
                );
            }
            DW_TAG_ptr_to_member_type => self.set_link(entry, DW_AT_containing_type, extra),
            _ => {}
        }
    }

    fn fill_composite(&mut self, entry: Entry, node: &Node) {
        let tag = DwTag(node.number(Field::Tag) as u16);
        if tag == DW_TAG_variant_part {
            return self.fill_variants(entry, node);
        }
        if tag != DW_TAG_array_type && !has_flag(node, dwarf::DIFlagFwdDecl) {
            self.set_size(entry, node);
        }
        if has_flag(node, dwarf::DIFlagTypePassByReference) {
            let convention = Value::Unsigned(DW_CC_pass_by_reference.0.into());
            self.set(entry, DW_AT_calling_convention, convention);
        }
        self.set_link(entry, DW_AT_containing_type, node.get(Field::VtableHolder));
        for element in self.list(node, Field::Elements) {
            self.add_child(entry, element);
        }
    }

    /// A Rust enum: each member becomes a variant, chosen by the value in its extra data.
    fn fill_variants(&mut self, entry: Entry, node: &Node) {
        let discriminator = node.get(Field::Discriminator);
        if let Some(member) = discriminator.and_then(|it| self.add_child(entry, it)) {
            self.set(entry, DW_AT_discr, Value::Entry(member));
        }
        let member = self.linked(node, Field::Discriminator);
        let is_signed = self.is_signed(member.and_then(|it| it.get(Field::BaseType)));
        for element in self.list(node, Field::Elements) {
            let variant = self.tree.add(entry, DW_TAG_variant);
            let value = self
                .module
                .metadata
                .node(element)
                .map(|it| it.get(Field::ExtraData));
            self.set_number(variant, DW_AT_discr_value, value.flatten(), is_signed);
            self.add_child(variant, element);
        }
    }

    /// What others may name has one entry, in its own scope. Equal members of two types do not.
    fn add_child(&mut self, parent: Entry, id: Metadata) -> Option<Entry> {
        let node = self.module.metadata.node(id)?;
        let is_variant_part = tag(node) == Some(DW_TAG_variant_part);
        let is_named = matches!(node.kind, NodeKind::Subprogram | NodeKind::CompositeType);
        if has_flag(node, dwarf::DIFlagStaticMember) || (is_named && !is_variant_part) {
            return self.entry(id);
        }
        // Only variant parts nest, and one that holds itself would do so forever.
        let is_seen = is_variant_part && self.shared.insert(id, parent).is_some();
        (!is_seen && parent.depth < 2 * MAX_DEPTH).then(|| self.add_node(parent, node))?
    }

    fn set_size(&mut self, entry: Entry, node: &Node) {
        let bits = self.signed(node, Field::Size).unwrap_or(0) as u64;
        if tag(node) != Some(DW_TAG_unspecified_type) {
            self.set(entry, DW_AT_byte_size, Value::Unsigned(bits.div_ceil(8)));
        }
    }

    fn set_type(&mut self, entry: Entry, ty: Option<Metadata>) {
        self.set_link(entry, DW_AT_type, ty);
    }

    fn set_link(&mut self, entry: Entry, name: DwAt, ty: Option<Metadata>) {
        let is_type = |&id: &Metadata| {
            self.module
                .metadata
                .node(id)
                .is_some_and(|it| it.kind.is_type())
        };
        if let Some(target) = ty.filter(is_type).and_then(|ty| self.entry(ty)) {
            self.set(entry, name, Value::Entry(target));
        }
    }

    fn set_flag(&mut self, entry: Entry, name: DwAt, holds: bool) {
        if holds {
            self.set(entry, name, Value::Flag);
        }
    }

    /// Whether a type is a signed integer, under any names and qualifiers.
    fn is_signed(&self, ty: Option<Metadata>) -> bool {
        let first = ty.and_then(|ty| self.module.metadata.node(ty));
        let chain = std::iter::successors(first, |it| self.linked(it, Field::BaseType));
        let encoding = chain
            .take(MAX_DEPTH as usize)
            .last()
            .map(|it| it.number(Field::Encoding));
        matches!(
            encoding,
            Some(dwarf::DW_ATE_signed | dwarf::DW_ATE_signed_char)
        )
    }

    /// Sets an attribute if the metadata is an integer or a float.
    fn set_number(&mut self, entry: Entry, name: DwAt, number: Option<Metadata>, is_signed: bool) {
        let constant = number.and_then(|it| self.module.metadata.constant(it));
        if let Some(value) = constant.and_then(|it| self.number(it, is_signed)) {
            self.set(entry, name, value);
        }
    }

    fn number(&mut self, constant: Constant, is_signed: bool) -> Option<Value> {
        let (module, ty) = (self.module, self.module.constant_type(constant));
        if let ConstantKind::Float(bits) = module.constant(constant) {
            let bytes = &bits.to_le_bytes()[..ty.float_bits()?.next_power_of_two() as usize / 8];
            return Some(Value::Block(self.tree.keep(bytes)));
        }
        let unsigned = module.as_unsigned(constant)?;
        let value = match is_signed && ty.int_bits() != Some(1) {
            true => i64::try_from(module.as_signed(constant)?).map(Value::Signed),
            false => u64::try_from(unsigned).map(Value::Unsigned),
        };
        Some(value.unwrap_or_else(|_| Value::Block(self.tree.keep(&unsigned.to_le_bytes()))))
    }

    fn signed(&self, node: &Node, field: Field) -> Option<i64> {
        let constant = self.module.metadata.constant(node.get(field)?)?;
        self.module.as_signed(constant)?.try_into().ok()
    }
}
