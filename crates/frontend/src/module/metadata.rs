//! Metadata other than debug information.

use lindworm_ir::metadata::Node;
use lindworm_ir::{self as ir, MetadataKind, Result};

use crate::{Global, Metadata, ModuleBuilder, Value};

/// Metadata.
impl ModuleBuilder {
    /// `!"text"`
    pub fn metadata_string(&self, text: &str) -> Metadata {
        Metadata(Some(self.ir.metadata.add_string(text)), self.stamp)
    }

    /// A constant as metadata.
    #[track_caller]
    pub fn metadata_constant(&self, constant: impl Into<Value>) -> Metadata {
        self.attempt("metadata_constant", || {
            let constant = self.raw_constant(constant.into())?;
            let id = self.ir.metadata.add_constant(constant);
            Ok(Metadata(Some(id), self.stamp))
        })
    }

    /// `!{operands}`
    #[track_caller]
    pub fn metadata_tuple(&self, operands: &[Metadata]) -> Metadata {
        self.attempt("metadata_tuple", || {
            let id = self.ir.metadata.add_tuple(self.raw_operands(operands)?);
            Ok(Metadata(Some(id), self.stamp))
        })
    }

    /// A distinct tuple of itself and then `operands`, as `!llvm.loop` and alias scopes need.
    #[track_caller]
    pub fn metadata_identity(&self, operands: &[Metadata]) -> Metadata {
        self.attempt("metadata_identity", || {
            let (operands, id) = (self.raw_operands(operands)?, self.ir.metadata.reserve());
            let node = Node::tuple([id].into_iter().chain(operands).map(Some));
            self.ir.metadata.fill(id, node.into_distinct());
            Ok(Metadata(Some(id), self.stamp))
        })
    }

    /// Metadata as an argument of an intrinsic.
    pub fn metadata_value(&self, metadata: Metadata) -> Value {
        Value(metadata.0.map(Into::into), metadata.1)
    }

    /// Appends a tuple to a named list, such as `llvm.module.flags`.
    #[track_caller]
    pub fn add_named_metadata(&mut self, name: &str, tuple: Metadata) {
        self.change("add_named_metadata", |module| {
            let tuple = module.raw_tuple(tuple)?;
            (module.ir.metadata.named_nodes_mut(name.as_bytes())).push(tuple);
            Ok(())
        })
    }

    /// Attaches a tuple to a function or variable, under a name such as `type`.
    #[track_caller]
    pub fn add_global_metadata(&mut self, global: impl Into<Global>, name: &str, tuple: Metadata) {
        self.change("add_global_metadata", |module| {
            let attachment = (module.attachment_kind(name)?, module.raw_tuple(tuple)?);
            module.object(global)?.metadata.push(attachment);
            Ok(())
        })
    }

    pub(crate) fn attachment_kind(&self, name: &str) -> Result<MetadataKind> {
        let is_free = !matches!(name, "" | "dbg");
        ensure!(is_free, "a tuple cannot be attached as `!{name}`");
        Ok(self.ir.metadata.kind(name.as_bytes()))
    }

    pub(crate) fn raw_tuple(&self, tuple: Metadata) -> Result<ir::Metadata> {
        let tuple = self.own(tuple.0, tuple.1, "metadata")?;
        let is_tuple = self.ir.metadata.node(tuple).is_some();
        ensure!(is_tuple, "this metadata is not a tuple");
        Ok(tuple)
    }

    fn raw_operands(&self, operands: &[Metadata]) -> Result<Vec<ir::Metadata>> {
        let raw = |operand: &Metadata| self.own(operand.0, operand.1, "metadata");
        operands.iter().map(raw).collect()
    }
}
