//! Makes a node of debug information, a field at a time.

use lindworm_ir::metadata::{Field, Node, NodeKind};

use crate::prelude::*;

/// Metadata that may be null.
pub type Link = Option<Metadata>;

/// A node in the making.
pub(crate) struct Draft<'a>(&'a mut Context, Node);

impl<'a> Draft<'a> {
    pub fn new(cx: &'a mut Context, kind: NodeKind) -> Self {
        Self(cx, Node::new(kind))
    }

    pub fn link(self, field: Field, operand: impl Into<Link>) -> Self {
        Self(self.0, self.1.with(field, operand))
    }

    pub fn number(self, field: Field, number: impl Into<u64>) -> Self {
        Self(self.0, self.1.with_number(field, number.into()))
    }

    pub fn text(self, field: Field, text: &[u8]) -> Self {
        let string = (!text.is_empty()).then(|| self.0.ir.metadata.add_string(text));
        self.link(field, string)
    }

    pub fn constant(self, field: Field, constant: Constant) -> Self {
        let operand = self.0.ir.metadata.add_constant(constant);
        self.link(field, operand)
    }

    pub fn int(self, field: Field, number: i64) -> Self {
        let constant = self.0.ir.int(Type::I64, number);
        self.constant(field, constant)
    }

    /// A size or offset, which is absent if it is zero.
    pub fn bits(self, field: Field, bits: u64) -> Self {
        if bits == 0 {
            self
        } else {
            self.int(field, bits as i64)
        }
    }

    pub fn list(self, field: Field, elements: &[Link]) -> Self {
        let tuple = self.0.add_tuple(elements);
        self.link(field, tuple)
    }

    /// The compile unit is spelled as no scope.
    pub fn scope(self, scope: Link) -> Self {
        let is_unit = |&it: &Metadata| self.0.metadata_node(it).kind == NodeKind::CompileUnit;
        let scope = scope.filter(|it| !is_unit(it));
        self.link(Field::Scope, scope)
    }

    pub fn place(self, file: Link, line: u32) -> Self {
        self.link(Field::File, file).number(Field::Line, line)
    }

    pub fn sized(self, size: u64, alignment: u32) -> Self {
        self.bits(Field::Size, size).number(Field::Align, alignment)
    }

    pub fn flags(self, flags: LLVMDIFlags) -> Self {
        self.number(Field::Flags, flags)
    }

    pub fn identity(self, language: u32, identifier: &[u8]) -> Self {
        self.number(Field::RuntimeLanguage, language)
            .text(Field::Identifier, identifier)
    }

    pub fn distinct(mut self, is_distinct: bool) -> Self {
        self.1.distinct = is_distinct;
        self
    }

    pub fn add(self) -> Metadata {
        self.0.add_node(self.1)
    }

    pub fn add_temporary(self) -> Metadata {
        self.0.add_temporary(self.1)
    }
}
