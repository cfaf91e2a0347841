//! The specialised nodes of debug information: what their fields may refer to.

use super::{Fault, Place};
use crate::metadata::dwarf::*;
use crate::metadata::{ABSENT, Field, FieldKind, MetadataData, Node, NodeKind, expression};
use crate::{GlobalData, Metadata, MetadataKind, MetadataStore, Module, Result};

/// Checks every node that the module has, used or not, and the attachments of its globals.
pub(crate) fn check_debug_info(module: &Module) -> Result<(), Fault> {
    let store = &module.metadata;
    store
        .ids()
        .try_for_each(|id| Place::Metadata(id).blame(check_node(module, id)))?;
    check_roots(module)
}

/// Checks the nodes that named metadata and globals lead to.
pub(super) fn check_reachable_nodes(module: &Module) -> Result<(), Fault> {
    let store = &module.metadata;
    let attached = module
        .globals
        .iter()
        .flat_map(|(_, data)| data.metadata.iter().map(|it| it.1));
    let mut pending: Vec<Metadata> = store
        .named
        .iter()
        .flat_map(|it| &it.nodes)
        .copied()
        .chain(attached)
        .collect();
    let mut seen = vec![false; store.count()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut seen[id.index() as usize], true) {
            Place::Metadata(id).blame(check_node(module, id))?;
            pending.extend(store.operands(id).iter().flatten());
        }
    }
    check_roots(module)
}

fn check_roots(module: &Module) -> Result<(), Fault> {
    let store = &module.metadata;
    for list in store
        .named
        .iter()
        .filter(|list| list.name.starts_with(b"llvm.dbg."))
    {
        ensure!(
            *list.name == *b"llvm.dbg.cu",
            "unknown named metadata under `llvm.dbg`"
        );
        let is_unit = |&id: &Metadata| store.node_of(id, NodeKind::CompileUnit).is_some();
        ensure!(
            list.nodes.iter().all(is_unit),
            "`!llvm.dbg.cu` can list only compile units"
        );
    }
    let mut described = rustc_hash::FxHashSet::default();
    for (global, data) in module
        .globals
        .iter()
        .filter(|(_, data)| !data.metadata.is_empty())
    {
        Place::Global(global).blame(check_attachment(store, data, &mut described))?;
    }
    Ok(())
}

fn check_attachment(
    store: &MetadataStore,
    data: &GlobalData,
    described: &mut rustc_hash::FxHashSet<Metadata>,
) -> Result<()> {
    let attached = data.metadata.iter().filter(|it| it.0 == MetadataKind::DBG);
    for (position, &(_, id)) in attached.enumerate() {
        let suits = match store.node(id).map(|node| (node.kind, node.distinct)) {
            Some((NodeKind::GlobalVariableExpression, _)) => data.as_variable().is_some(),
            Some((NodeKind::Subprogram, distinct))
                if position == 0 && data.as_function().is_some() =>
            {
                distinct != data.is_declaration() && (!distinct || described.insert(id))
            }
            _ => false,
        };
        ensure!(suits, "invalid `!dbg` on a global");
    }
    Ok(())
}

/// Whether a field of one kind of node may refer to a node of another.
fn may_refer(owner: NodeKind, field: Field, target: NodeKind) -> bool {
    use NodeKind::*;
    let is_variable = matches!(target, LocalVariable | GlobalVariable);
    match (owner, field) {
        (_, Field::File) => target == File || owner == Module,
        (Location | LocalVariable | Label | LexicalBlock | LexicalBlockFile, Field::Scope) => {
            target.is_local_scope()
        }
        (ImportedEntity | GlobalVariable | Module, Field::Scope) => true,
        (_, Field::Scope) => target.is_scope(),
        (_, Field::InlinedAt) => target == Location,
        (Subprogram, Field::Type) => target == SubroutineType,
        (LocalVariable, Field::Type) => target.is_type() && target != SubroutineType,
        (_, Field::Type | Field::BaseType | Field::VtableHolder | Field::ContainingType) => {
            target.is_type()
        }
        (Subprogram, Field::Declaration) => target == Subprogram,
        (GlobalVariable, Field::Declaration) => target == DerivedType,
        (_, Field::Unit) => target == CompileUnit,
        (_, Field::Variable) => target == GlobalVariable,
        (_, Field::Expression) => target == Expression,
        (_, Field::Discriminator) => target == DerivedType,
        (_, Field::Count | Field::LowerBound | Field::UpperBound | Field::Stride | Field::Bias) => {
            is_variable || target == Expression || owner == SubrangeType && target == DerivedType
        }
        (_, Field::Size) => is_variable || target == Expression,
        (_, Field::Entity) => !matches!(target, Tuple | Location | Expression),
        (
            _,
            Field::Elements
            | Field::Types
            | Field::TemplateParams
            | Field::Enums
            | Field::RetainedTypes
            | Field::Globals
            | Field::Imports
            | Field::Macros
            | Field::Nodes
            | Field::RetainedNodes
            | Field::ThrownTypes,
        ) => target == Tuple,
        _ => true,
    }
}

/// Whether a list in this field may hold this member.
fn may_list(field: Field, member: Option<&Node>) -> bool {
    use NodeKind::*;
    let Some(member) = member else {
        return matches!(
            field,
            Field::Types | Field::Annotations | Field::ExtraData | Field::Value
        );
    };
    match field {
        Field::Types | Field::ThrownTypes => member.kind.is_type(),
        Field::TemplateParams => {
            matches!(member.kind, TemplateTypeParameter | TemplateValueParameter)
        }
        Field::Enums => member.number(Field::Tag) == DW_TAG_enumeration_type,
        Field::RetainedTypes => {
            member.kind.is_type() || member.kind == Subprogram && !is_definition(member)
        }
        Field::Globals => member.kind == GlobalVariableExpression,
        Field::Imports => member.kind == ImportedEntity,
        Field::Macros | Field::Nodes => matches!(member.kind, Macro | MacroFile),
        Field::RetainedNodes => matches!(member.kind, LocalVariable | Label | ImportedEntity),
        _ => true,
    }
}

fn is_definition(subprogram: &Node) -> bool {
    subprogram.number(Field::SubprogramFlags) & DISPFlagDefinition != 0
}

pub(super) fn check_node(module: &Module, id: Metadata) -> Result<()> {
    let store = &module.metadata;
    let Some(node) = store.node(id).filter(|node| node.kind != NodeKind::Tuple) else {
        return Ok(());
    };
    for schema in node
        .kind
        .fields()
        .iter()
        .filter(|it| it.is_operand() && it.kind != FieldKind::List)
    {
        let field = schema.field;
        let suits = match node
            .operand(schema.slot.into())
            .and_then(|it| store.get(it))
        {
            None => true,
            Some(MetadataData::String(_)) => {
                schema.kind == FieldKind::Text || matches!(field, Field::Value | Field::ExtraData)
            }
            Some(MetadataData::Constant(_)) => match schema.kind {
                FieldKind::Reference => matches!(
                    field,
                    Field::Value
                        | Field::ExtraData
                        | Field::BitStride
                        | Field::Discriminator
                        | Field::Associated
                        | Field::Allocated
                ),
                kind => kind != FieldKind::Text && node.kind != NodeKind::GenericSubrange,
            },
            Some(MetadataData::Node(target)) => {
                let member = |&it: &Option<Metadata>| it.and_then(|it| store.node(it));
                !matches!(schema.kind, FieldKind::Text | FieldKind::WideInt)
                    && may_refer(node.kind, field, target.kind)
                    && (target.kind != NodeKind::Tuple
                        || target.operands.iter().all(|it| may_list(field, member(it))))
            }
        };
        ensure!(
            suits,
            "invalid `{}` in a `!{}`",
            field.name(),
            node.kind.name()
        );
    }
    ensure!(
        is_consistent(module, id, node),
        "invalid `!{}`",
        node.kind.name()
    );
    Ok(())
}

/// The rules that involve more than what one field refers to.
#[allow(non_upper_case_globals)]
fn is_consistent(module: &Module, id: Metadata, node: &Node) -> bool {
    let store = &module.metadata;
    let (tag, flags) = (node.number(Field::Tag), node.number(Field::Flags));
    let has = |field| node.get(field).is_some();
    let target = |field| store.node(node.get(field)?);
    let both = |bits: u64| flags & bits == bits;
    if both(DIFlagLValueReference | DIFlagRValueReference) {
        return false;
    }
    let is_in_definition = || {
        target(Field::Scope).is_some_and(|it| it.kind != NodeKind::Subprogram || is_definition(it))
    };
    match node.kind {
        NodeKind::Location | NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => {
            is_in_definition()
        }
        NodeKind::LocalVariable | NodeKind::Label => has(Field::Scope),
        NodeKind::Expression => expression::is_valid(node.elements()),
        NodeKind::Generic => tag != 0,
        NodeKind::Subrange => {
            let count = node
                .get(Field::Count)
                .and_then(|it| module.as_signed(store.constant(it)?));
            !(has(Field::Count) && has(Field::UpperBound)) && count.is_none_or(|count| count >= -1)
        }
        NodeKind::GenericSubrange => {
            has(Field::Count) != has(Field::UpperBound)
                && has(Field::LowerBound)
                && has(Field::Stride)
        }
        NodeKind::BasicType => matches!(
            tag,
            DW_TAG_base_type | DW_TAG_unspecified_type | DW_TAG_string_type
        ),
        NodeKind::FixedPointType => {
            tag == DW_TAG_base_type
                && matches!(
                    node.number(Field::Encoding),
                    DW_ATE_signed_fixed | DW_ATE_unsigned_fixed
                )
        }
        NodeKind::StringType => {
            tag == DW_TAG_string_type && !both(DIFlagBigEndian | DIFlagLittleEndian)
        }
        NodeKind::DerivedType => match tag {
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => true,
            _ if node.number(Field::DwarfAddressSpace) != ABSENT => false,
            DW_TAG_ptr_to_member_type => {
                target(Field::ExtraData).is_none_or(|it| it.kind.is_type())
            }
            DW_TAG_variable => flags & DIFlagStaticMember != 0,
            DW_TAG_set_type => target(Field::BaseType).is_none_or(|base| {
                base.kind == NodeKind::SubrangeType
                    || base.number(Field::Tag) == DW_TAG_enumeration_type
                    || matches!(
                        base.number(Field::Encoding),
                        DW_ATE_boolean | DW_ATE_signed..=DW_ATE_unsigned_char
                    )
            }),
            _ => matches!(
                tag,
                DW_TAG_typedef
                    | DW_TAG_const_type
                    | DW_TAG_immutable_type
                    | DW_TAG_volatile_type
                    | DW_TAG_restrict_type
                    | DW_TAG_atomic_type
                    | DW_TAG_LLVM_ptrauth_type
                    | DW_TAG_member
                    | DW_TAG_inheritance
                    | DW_TAG_friend
                    | DW_TAG_template_alias
            ),
        },
        NodeKind::CompositeType => {
            let describes_array = [
                Field::DataLocation,
                Field::Associated,
                Field::Allocated,
                Field::Rank,
            ]
            .into_iter()
            .any(has);
            let suits_tag = match tag {
                DW_TAG_array_type => has(Field::BaseType),
                DW_TAG_structure_type
                | DW_TAG_union_type
                | DW_TAG_enumeration_type
                | DW_TAG_class_type
                | DW_TAG_variant_part
                | DW_TAG_variant
                | DW_TAG_namelist => !describes_array,
                _ => false,
            };
            let has_one_range = || target(Field::Elements).is_some_and(|it| it.operands.len() == 1);
            suits_tag
                && (tag == DW_TAG_variant_part || !has(Field::Discriminator))
                && flags & DIFlagReservedBit4 == 0
                && (flags & DIFlagVector == 0 || has_one_range())
        }
        NodeKind::File => {
            let digits = store.text(node, Field::Checksum);
            let wanted = [0, 32, 40, 64].get(node.number(Field::ChecksumKind) as usize);
            Some(&digits.len()) == wanted && digits.iter().all(u8::is_ascii_hexdigit)
        }
        NodeKind::CompileUnit => {
            let is_named = target(Field::File)
                .is_some_and(|file| !store.text(file, Field::Filename).is_empty());
            node.distinct && is_named && store.named_nodes("llvm.dbg.cu").contains(&id)
        }
        NodeKind::Subprogram => {
            let is_placed = has(Field::File) || node.number(Field::Line) == 0;
            is_placed
                && !target(Field::Declaration).is_some_and(is_definition)
                && match is_definition(node) {
                    true => node.distinct && has(Field::Unit),
                    false => {
                        !has(Field::Unit)
                            && !has(Field::Declaration)
                            && flags & DIFlagAllCallsDescribed == 0
                    }
                }
        }
        NodeKind::Module | NodeKind::Macro => has(Field::Name),
        NodeKind::TemplateValueParameter => matches!(
            tag,
            DW_TAG_template_value_parameter
                | DW_TAG_GNU_template_template_param
                | DW_TAG_GNU_template_parameter_pack
        ),
        NodeKind::GlobalVariable => has(Field::Type) || node.number(Field::IsDefinition) == 0,
        NodeKind::GlobalVariableExpression => {
            match (node.get(Field::Variable), target(Field::Expression)) {
                (Some(variable), Some(expression)) => fragment_fits(module, variable, expression),
                (variable, _) => variable.is_some(),
            }
        }
        NodeKind::ImportedEntity => {
            matches!(tag, DW_TAG_imported_module | DW_TAG_imported_declaration)
        }
        NodeKind::AssignId => node.distinct,
        _ => true,
    }
}

/// Whether an expression's fragment, if it has one, is a proper part of the variable.
pub(super) fn fragment_fits(module: &Module, variable: Metadata, expression: &Node) -> bool {
    let Some((offset, size)) = expression::fragment(expression.elements()) else {
        return true;
    };
    let store = &module.metadata;
    let Some(variable) = store
        .node(variable)
        .filter(|it| it.number(Field::Flags) & DIFlagArtificial == 0)
    else {
        return true;
    };
    let base = |ty: &&Node| {
        store.node(
            ty.get(Field::BaseType)
                .filter(|_| ty.kind == NodeKind::DerivedType)?,
        )
    };
    let chain = std::iter::successors(
        variable.get(Field::Type).and_then(|it| store.node(it)),
        base,
    );
    let mut sizes = chain
        .take(crate::MAX_NESTING as usize)
        .filter_map(|ty| super::int_operand(module, ty.get(Field::Size)));
    let (offset, size) = (u128::from(offset), u128::from(size));
    sizes
        .find(|&whole| whole != 0)
        .is_none_or(|whole| offset + size <= whole && size != whole)
}
