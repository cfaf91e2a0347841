//! Metadata: strings, constants and nodes, and the module's named lists of nodes.
//!
//! Metadata that mentions a function's own values lives in that function's body instead.

mod attachment;
pub(crate) mod behavior;
pub mod dwarf;
pub mod expression;
mod graph;
mod node;
mod schema;

use std::num::NonZeroU32;

pub use attachment::MetadataKind;
pub use graph::{Link, MetadataGraph};
pub use node::Node;
pub use schema::{ABSENT, Field, FieldKind, FieldSchema, NodeKind};

use crate::Constant;
use crate::store::Interner;
use attachment::FIXED_NAMES;

/// A string, a constant or a node. Equal ones have equal ids, unless they are distinct nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Metadata(NonZeroU32);

impl Metadata {
    /// The id with this index, which is below 2^29.
    #[inline]
    pub fn from_index(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    /// A number below [`MetadataStore::count`] that identifies it in its module.
    #[inline]
    pub fn index(self) -> u32 {
        self.0.get() - 1
    }
}

/// What a [`Metadata`] id stands for.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum MetadataData {
    /// `!"text"`.
    String(Box<[u8]>),
    /// A constant, such as `i32 1`.
    Constant(Constant),
    /// A tuple or a specialised node.
    Node(Node),
}

/// A named list of nodes, such as `!llvm.module.flags`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct NamedMetadata {
    /// The name, without the `!`.
    pub name: Box<[u8]>,
    /// The nodes.
    pub nodes: Vec<Metadata>,
}

/// A module's metadata.
#[derive(Clone, Default)]
pub struct MetadataStore {
    pub(crate) entries: Interner<MetadataData>,
    other_kinds: Interner<Box<[u8]>>,
    /// The named lists, in order.
    pub named: Vec<NamedMetadata>,
}

impl MetadataStore {
    /// The number of ids handed out.
    pub fn count(&self) -> usize {
        self.entries.len() as usize
    }

    /// Every id handed out so far.
    pub fn ids(&self) -> impl Iterator<Item = Metadata> + use<> {
        (0..self.entries.len()).map(Metadata::from_index)
    }

    /// `!"text"`.
    pub fn add_string(&self, text: impl AsRef<[u8]>) -> Metadata {
        let text = text.as_ref();
        let matches = |data: &_| matches!(data, MetadataData::String(other) if **other == *text);
        let make = || MetadataData::String(text.into());
        Metadata::from_index(self.entries.intern_with(text, matches, make))
    }

    /// A constant as metadata.
    pub fn add_constant(&self, constant: Constant) -> Metadata {
        Metadata::from_index(self.entries.intern_owned(MetadataData::Constant(constant)))
    }

    /// Adds a node, or finds its equal unless it is distinct.
    pub fn add(&self, node: Node) -> Metadata {
        Metadata::from_index(match node.distinct {
            true => self.entries.push_distinct(MetadataData::Node(node)),
            false => self.entries.intern_owned(MetadataData::Node(node)),
        })
    }

    /// Adds something without looking for its equal, or letting others find it.
    #[inline]
    fn add_unmerged(&self, data: MetadataData) -> Metadata {
        Metadata::from_index(self.entries.push_distinct(data))
    }

    /// `!{...}` without nulls.
    pub fn add_tuple(&self, operands: impl IntoIterator<Item = Metadata>) -> Metadata {
        self.add(Node::tuple(operands.into_iter().map(Some)))
    }

    /// An id that nodes can refer to before it is [`fill`](Self::fill)ed, to make a cycle.
    pub fn reserve(&self) -> Metadata {
        Metadata::from_index(self.entries.reserve())
    }

    /// Gives a reserved id its node, which is never merged with another.
    pub fn fill(&self, id: Metadata, node: Node) {
        let filled = self.entries.fill(id.index(), MetadataData::Node(node));
        assert!(filled, "an id is filled once");
    }

    /// What an id stands for, unless it is only reserved.
    #[inline]
    pub fn get(&self, id: Metadata) -> Option<&MetadataData> {
        self.entries.get(id.index())
    }

    /// The node, if it is one.
    #[inline]
    pub fn node(&self, id: Metadata) -> Option<&Node> {
        match self.get(id)? {
            MetadataData::Node(node) => Some(node),
            _ => None,
        }
    }

    /// The node, if it is one of this kind.
    #[inline]
    pub fn node_of(&self, id: Metadata, kind: NodeKind) -> Option<&Node> {
        self.node(id).filter(|node| node.kind == kind)
    }

    /// The node, to change for all that refer to it. It is no longer merged with equal ones.
    pub fn node_mut(&mut self, id: Metadata) -> Option<&mut Node> {
        match self.entries.distinct_mut(id.index()) {
            MetadataData::Node(node) => Some(node),
            _ => None,
        }
    }

    /// Changes a constant or a node that is not distinct, for all that refer to it. Gives its id, or
    /// that of an equal one.
    pub fn replace(&mut self, id: Metadata, data: MetadataData) -> Metadata {
        Metadata::from_index(self.entries.replace_owned(id.index(), data))
    }

    /// A node's operands; none for a string or a constant.
    pub fn operands(&self, id: Metadata) -> &[Option<Metadata>] {
        self.node(id).map_or(&[], |node| &node.operands)
    }

    /// The text, if it is a string.
    pub fn string(&self, id: Metadata) -> Option<&[u8]> {
        match self.get(id)? {
            MetadataData::String(text) => Some(text),
            _ => None,
        }
    }

    /// The constant, if it is one.
    pub fn constant(&self, id: Metadata) -> Option<Constant> {
        match self.get(id)? {
            MetadataData::Constant(constant) => Some(*constant),
            _ => None,
        }
    }

    /// A string field of a specialised node; empty if it is null.
    pub fn text(&self, node: &Node, field: Field) -> &[u8] {
        node.get(field)
            .and_then(|id| self.string(id))
            .unwrap_or_default()
    }

    /// The attachment kind with this name, without the `!`.
    pub fn kind(&self, name: &[u8]) -> MetadataKind {
        MetadataKind::fixed(name).unwrap_or_else(|| {
            MetadataKind(FIXED_NAMES.len() as u32 + self.other_kinds.intern_slice(name))
        })
    }

    /// The name of an attachment kind.
    pub fn kind_name(&self, kind: MetadataKind) -> &[u8] {
        match FIXED_NAMES.get(kind.index()) {
            Some(name) => name.as_bytes(),
            None => &self.other_kinds[kind.0 - FIXED_NAMES.len() as u32],
        }
    }

    /// Every attachment kind, the fixed ones first.
    pub fn kinds(&self) -> impl Iterator<Item = MetadataKind> + use<> {
        (0..FIXED_NAMES.len() as u32 + self.other_kinds.len()).map(MetadataKind)
    }

    /// The nodes of a named list; none if there is no such list.
    pub fn named_nodes(&self, name: &str) -> &[Metadata] {
        let list = self
            .named
            .iter()
            .find(|list| *list.name == *name.as_bytes());
        list.map_or(&[], |list| &list.nodes)
    }

    /// The nodes of a named list, which is added if it is new.
    pub fn named_nodes_mut(&mut self, name: &[u8]) -> &mut Vec<Metadata> {
        let position = self.named.iter().position(|list| *list.name == *name);
        let position = position.unwrap_or_else(|| {
            self.named.push(NamedMetadata {
                name: name.into(),
                nodes: Vec::new(),
            });
            self.named.len() - 1
        });
        &mut self.named[position].nodes
    }

    /// The value of the entry of `!llvm.module.flags` with this key.
    pub fn module_flag(&self, key: &str) -> Option<Metadata> {
        let flags = self.named_nodes("llvm.module.flags");
        flags.iter().find_map(|&flag| match *self.operands(flag) {
            [_, Some(name), value] if self.string(name) == Some(key.as_bytes()) => value,
            _ => None,
        })
    }
}
