//! Metadata that changes: temporary nodes, and the nodes that lead to them.
//!
//! Replacing a node changes its users in place. One that then equals another is replaced in its turn.
//! Attachments and named lists keep the old ids, and are read through [`Context::resolve`].

use lindworm_ir::metadata::{MetadataData, Node, NodeKind};
use rustc_hash::FxHashMap;

use crate::prelude::*;

#[derive(Default)]
pub(super) struct Temporaries {
    /// Each node that may yet be replaced, with those that name it.
    users: FxHashMap<Metadata, Vec<Metadata>>,
    pub replacements: FxHashMap<Metadata, Metadata>,
}

impl Temporaries {
    #[inline]
    pub fn resolve(&self, mut id: Metadata) -> Metadata {
        while let Some(&next) = self.replacements.get(&id) {
            id = next;
        }
        id
    }
}

impl Context {
    /// What has become of some metadata.
    pub fn resolve(&self, id: Metadata) -> Metadata {
        self.nodes.resolve(id)
    }

    pub fn metadata_node(&self, id: Metadata) -> &Node {
        self.ir
            .metadata
            .node(self.resolve(id))
            .or_stop("expected a metadata node")
    }

    /// Stops unless a node is of one of these kinds.
    pub fn expect_node(&self, id: Metadata, kinds: &[NodeKind], noun: &str) {
        if !kinds.contains(&self.metadata_node(id).kind) {
            stop!("expected {noun}");
        }
    }

    pub fn add_node(&mut self, mut node: Node) -> Metadata {
        self.resolve_operands(&mut node);
        let id = self.ir.metadata.add(node);
        self.note_operands(id);
        id
    }

    pub fn add_tuple(&mut self, operands: &[Option<Metadata>]) -> Metadata {
        self.add_node(Node::tuple(operands.iter().copied()))
    }

    pub fn add_temporary(&mut self, mut node: Node) -> Metadata {
        self.resolve_operands(&mut node);
        let id = self.ir.metadata.reserve();
        self.ir.metadata.fill(id, node);
        self.nodes.users.insert(id, Vec::new());
        self.note_operands(id);
        id
    }

    fn resolve_operands(&self, node: &mut Node) {
        for operand in node.operands.iter_mut().flatten() {
            *operand = self.resolve(*operand);
        }
    }

    fn note_operands(&mut self, id: Metadata) {
        if self.nodes.users.is_empty() {
            return;
        }
        let node = self.ir.metadata.node(id).expect("a node");
        let mut may_change = false;
        for operand in node.operands.iter().flatten() {
            if let Some(users) = self.nodes.users.get_mut(operand) {
                users.push(id);
                may_change = true;
            }
        }
        if may_change && !node.distinct {
            self.nodes.users.entry(id).or_default();
        }
    }

    /// Changes a node for all that refer to it. Gives it, or another that it now equals.
    pub fn change_node(&mut self, id: Metadata, change: impl FnOnce(&mut Node)) -> Metadata {
        let id = self.resolve(id);
        let mut node = self.metadata_node(id).clone();
        change(&mut node);
        self.resolve_operands(&mut node);
        let equal = self.store_node(id, node);
        self.note_operands(id);
        equal
    }

    fn store_node(&mut self, id: Metadata, mut node: Node) -> Metadata {
        // A node that holds itself can equal no other.
        node.distinct |= node.operands.contains(&Some(id));
        if node.distinct {
            *self.ir.metadata.node_mut(id).expect("a node") = node;
            return id;
        }
        self.ir.metadata.replace(id, MetadataData::Node(node))
    }

    pub fn replace_node(&mut self, old: Metadata, new: Metadata) {
        let Some(users) = self.nodes.users.remove(&old) else {
            stop!("only a temporary node can be replaced");
        };
        let mut pending = vec![(old, new, users)];
        while let Some((old, new, mut users)) = pending.pop() {
            let new = self.resolve(new);
            if new == old {
                continue;
            }
            self.nodes.replacements.insert(old, new);
            users.dedup();
            users.retain(|it| !self.nodes.replacements.contains_key(it));
            for &user in &users {
                let mut node = self.metadata_node(user).clone();
                self.resolve_operands(&mut node);
                let equal = self.store_node(user, node);
                if equal != user
                    && let Some(users) = self.nodes.users.remove(&user)
                {
                    pending.push((user, equal, users));
                }
            }
            if let Some(others) = self.nodes.users.get_mut(&new) {
                others.extend(users);
            }
        }
    }

    pub(super) fn replace_in_metadata(&mut self, old: Constant, new: Constant) {
        let wrapper = self.ir.metadata.add_constant(old);
        self.ir
            .metadata
            .replace(wrapper, MetadataData::Constant(new));
    }

    /// Metadata as a value. A tuple of just one constant stands for that constant.
    pub fn metadata_value(&self, id: Metadata) -> Value {
        let (id, store) = (self.resolve(id), &self.ir.metadata);
        let tuple = store.node_of(id, NodeKind::Tuple);
        match tuple.map(|it| &it.operands[..]) {
            Some(&[Some(only)]) if store.constant(only).is_some() => only.into(),
            _ => id.into(),
        }
    }

    /// The other way, where a node is needed.
    pub fn value_node(&self, value: Value) -> Metadata {
        let id = self.resolve(value.as_metadata().or_stop("expected metadata as a value"));
        match self.ir.metadata.constant(id) {
            Some(_) => self.ir.metadata.add_tuple([id]),
            None if self.ir.metadata.node(id).is_some() => id,
            None => stop!("expected a metadata node, not a string"),
        }
    }
}
