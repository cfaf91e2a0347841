//! Metadata: references, tuples and, by their schema, the specialised nodes.

use lindworm_ir::metadata::{
    Field, FieldKind, FieldSchema, MetadataData, NamedMetadata, Node, NodeKind, dwarf, expression,
};
use lindworm_ir::{ConstantKind, Metadata, MetadataKind, Type, spelling};

use super::Printer;
use super::attributes::names_of_bits;

impl Printer<'_> {
    /// Writes `!name`, with escapes in place of quotes.
    fn metadata_name(&mut self, name: &[u8]) {
        self.text("!");
        for (index, &byte) in name.iter().enumerate() {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'-' | b'$' | b'.' | b'_' => self.out.push(byte.into()),
                b'0'..=b'9' if index > 0 => self.out.push(byte.into()),
                _ => put!(self, "\\{byte:02X}"),
            }
        }
    }

    pub(super) fn attachments(&mut self, separator: &str, attached: &[(MetadataKind, Metadata)]) {
        for &(kind, node) in attached {
            put!(self, "{separator} ");
            self.metadata_name(self.module.metadata.kind_name(kind));
            self.text(" ");
            self.metadata(node);
        }
    }

    pub(super) fn named_metadata(&mut self, list: &NamedMetadata) {
        self.metadata_name(&list.name);
        self.text(" = !{");
        self.list(list.nodes.iter().copied(), Self::metadata);
        self.text("}");
    }

    /// Writes metadata where it is used.
    pub(super) fn metadata(&mut self, id: Metadata) {
        match (
            self.module.metadata.get(id),
            self.numbering.node_numbers.get(&id),
        ) {
            (_, Some(number)) => put!(self, "!{number}"),
            (Some(MetadataData::String(text)), _) => put!(self, "!{}", spelling::quoted(text)),
            (Some(MetadataData::Constant(constant)), _) => self.typed_constant(*constant),
            (Some(MetadataData::Node(node)), _) if node.kind == NodeKind::Expression => {
                self.debug_expression(node.elements())
            }
            _ => self.text("<badref>"),
        }
    }

    fn metadata_or_null(&mut self, operand: Option<Metadata>) {
        match operand {
            Some(id) => self.metadata(id),
            None => self.text("null"),
        }
    }

    fn operands(&mut self, operands: &[Option<Metadata>]) {
        self.text("{");
        self.list(operands.iter().copied(), Self::metadata_or_null);
        self.text("}");
    }

    /// Writes a node's definition.
    pub(super) fn node(&mut self, id: Metadata) {
        let Some(node) = self.module.metadata.node(id) else {
            return;
        };
        self.text(if node.distinct { "distinct !" } else { "!" });
        if node.kind == NodeKind::Tuple {
            return self.operands(&node.operands);
        }
        put!(self, "{}(", node.kind.name());
        self.list(
            node.kind.fields().iter().filter(|it| is_printed(node, it)),
            |printer, schema| {
                put!(printer, "{}: ", schema.field.name());
                match schema.is_operand() {
                    true => printer.operand_field(node, schema),
                    false => printer.number_field(node.number(schema.field), schema.kind),
                }
            },
        );
        self.text(")");
    }

    fn debug_expression(&mut self, elements: &[u64]) {
        self.text("!DIExpression(");
        if !expression::is_valid(elements) {
            self.list(elements, |printer, element| put!(printer, "{element}"));
            return self.text(")");
        }
        self.list(
            expression::operations(elements),
            |printer, (operation, arguments)| {
                printer.named_number(&dwarf::OPERATIONS, operation);
                for (index, &argument) in arguments.iter().enumerate() {
                    printer.text(", ");
                    match (operation, index) {
                        (dwarf::DW_OP_LLVM_convert, 1) => {
                            printer.named_number(&dwarf::ENCODINGS, argument)
                        }
                        _ => put!(printer, "{argument}"),
                    }
                }
            },
        );
        self.text(")");
    }

    fn named_number(&mut self, names: &dwarf::Names, number: u64) {
        match names.name(number) {
            Some(name) => self.text(name),
            None => put!(self, "{number}"),
        }
    }

    fn number_field(&mut self, mut number: u64, kind: FieldKind) {
        match kind {
            FieldKind::Bool => put!(self, "{}", number != 0),
            FieldKind::Signed => put!(self, "{}", number as i64),
            FieldKind::Named(names, _) => self.named_number(names, number),
            FieldKind::Bits(names) if number != 0 => {
                let named = names_of_bits(names.0.iter().copied(), &mut number);
                let rest = number.to_string();
                let rest = (number != 0).then_some(&*rest);
                self.text(
                    &named
                        .into_iter()
                        .chain(rest)
                        .collect::<Vec<_>>()
                        .join(" | "),
                );
            }
            _ => put!(self, "{number}"),
        }
    }

    fn operand_field(&mut self, node: &Node, schema: &FieldSchema) {
        let (module, operand) = (self.module, node.get(schema.field));
        let constant = operand.and_then(|id| module.metadata.constant(id));
        let number = constant.filter(|&it| {
            matches!(
                module.constant(it),
                ConstantKind::Int(_) | ConstantKind::WideInt(_)
            )
        });
        let is_unsigned = schema.kind == FieldKind::Size || node.number(Field::IsUnsigned) != 0;
        let elements = operand
            .and_then(|id| module.metadata.node(id))
            .map(Node::elements);
        match (schema.kind, number) {
            (FieldKind::List, _) => self.operands(&node.operands[usize::from(schema.slot)..]),
            (FieldKind::Text, _) => put!(
                self,
                "{}",
                spelling::quoted(module.metadata.text(node, schema.field))
            ),
            (FieldKind::Bound, _) if node.kind == NodeKind::SubrangeType => {
                self.metadata_or_null(operand)
            }
            (FieldKind::Size | FieldKind::Bound | FieldKind::WideInt, Some(number)) => {
                match module.constant(number) {
                    ConstantKind::Int(bits) if is_unsigned => put!(self, "{bits}"),
                    ConstantKind::WideInt(bits) if is_unsigned => put!(self, "{bits}"),
                    ConstantKind::Int(bit) if module.constant_type(number) == Type::I1 => {
                        put!(self, "{}", -(bit as i8))
                    }
                    _ => self.constant(number),
                }
            }
            (FieldKind::WideInt, None) => self.text("0"),
            _ => match (node.kind, elements) {
                (NodeKind::GenericSubrange, Some(&[dwarf::DW_OP_consts, bound])) => {
                    put!(self, "{}", bound as i64)
                }
                _ => self.metadata_or_null(operand),
            },
        }
    }
}

fn is_printed(node: &Node, schema: &FieldSchema) -> bool {
    let is_set = |field| node.number(field) != 0;
    let is_virtual = node.number(Field::SubprogramFlags)
        & (dwarf::DISPFlagVirtual | dwarf::DISPFlagPureVirtual)
        != 0;
    match schema.field {
        Field::Operands => node.operands.len() > usize::from(schema.slot),
        Field::VirtualIndex if is_virtual => true,
        Field::Language => !is_set(Field::SourceLanguageName),
        Field::Checksum => is_set(Field::ChecksumKind),
        Field::PtrAuthIsAddressDiscriminated
        | Field::PtrAuthIsaPointer
        | Field::PtrAuthAuthenticatesNullValues => is_set(Field::PtrAuthKey),
        _ if schema.always_printed => true,
        field if schema.is_operand() => node.get(field).is_some(),
        field => node.number(field) != schema.default,
    }
}
