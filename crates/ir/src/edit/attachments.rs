//! The metadata on instructions.

use super::Editor;
use crate::{Attachment, Inst, Metadata, MetadataKind, Sort};

impl Editor<'_> {
    pub(super) fn index_attachments(&mut self) {
        for (index, attachment) in self.attachments.iter().enumerate().rev() {
            let node = &mut self.nodes[attachment.inst.index()];
            node.first_attachment = index as u32;
            node.attachment_count = node.attachment_count.saturating_add(1);
        }
    }

    /// The metadata on an instruction, its `!dbg` aside.
    #[inline]
    pub fn attachments(&self, inst: Inst) -> impl Iterator<Item = (MetadataKind, Metadata)> + '_ {
        self.attachment_list(inst)
            .iter()
            .map(|it| (it.kind, it.node))
    }

    #[inline]
    fn attachment_list(&self, inst: Inst) -> &[Attachment] {
        let node = &self.nodes[inst.index()];
        &self.attachments[node.first_attachment as usize..][..node.attachment_count.into()]
    }

    /// The node attached to an instruction under one name.
    #[inline]
    pub fn attachment(&self, inst: Inst, kind: MetadataKind) -> Option<Metadata> {
        self.attachments(inst)
            .find(|it| it.0 == kind)
            .map(|it| it.1)
    }

    /// Whether any instruction has, or had, an attachment of this name. Takes linear time.
    pub fn has_seen_attachment(&self, kind: MetadataKind) -> bool {
        self.attachments.iter().any(|it| it.kind == kind)
    }

    /// Attaches a node under a name, or removes what is there.
    pub fn set_attachment(&mut self, inst: Inst, kind: MetadataKind, node: Option<Metadata>) {
        self.retain_attachments(inst, |other| other != kind);
        if let Some(node) = node {
            let start = self.copy_attachment_list(inst);
            self.attachments.push(Attachment { inst, kind, node });
            self.attachments[start..].order_by_key(|it| it.kind);
            self.adopt_attachments(inst, start);
        }
    }

    /// Removes the attachments whose names fail a test.
    #[inline]
    pub fn retain_attachments(&mut self, inst: Inst, keep: impl Fn(MetadataKind) -> bool) {
        if self.attachments(inst).all(|it| keep(it.0)) {
            return;
        }
        let start = self.copy_attachment_list(inst);
        self.attachments
            .extract_if(start.., |it| !keep(it.kind))
            .for_each(drop);
        self.adopt_attachments(inst, start);
    }

    /// Gives `to` the attachments of `from`, in place of its own.
    #[inline]
    pub fn copy_attachments(&mut self, from: Inst, to: Inst) {
        let (from, to) = (self.nodes[from.index()], &mut self.nodes[to.index()]);
        (to.first_attachment, to.attachment_count) = (from.first_attachment, from.attachment_count);
    }

    fn copy_attachment_list(&mut self, inst: Inst) -> usize {
        let (start, node) = (self.attachments.len(), &self.nodes[inst.index()]);
        let first = node.first_attachment as usize;
        self.attachments
            .extend_from_within(first..first + usize::from(node.attachment_count));
        start
    }

    /// Makes the end of the pool, from `start`, an instruction's attachments.
    pub(super) fn adopt_attachments(&mut self, inst: Inst, start: usize) {
        let node = &mut self.nodes[inst.index()];
        node.first_attachment = start as u32;
        node.attachment_count = (self.attachments.len() - start)
            .try_into()
            .unwrap_or(u16::MAX);
    }
}
