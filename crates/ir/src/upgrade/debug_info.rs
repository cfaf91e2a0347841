//! Removes debug information.

use rustc_hash::FxHashMap;

use crate::metadata::{Node, NodeKind};
use crate::{Body, Metadata, MetadataKind, MetadataStore, Module};

/// Strips named metadata and globals. Returns whether there was anything to strip.
pub(super) fn strip_module_level(module: &mut Module) -> bool {
    let named = &mut module.metadata.named;
    let count = named.len();
    named.retain(|list| !list.name.starts_with(b"llvm.dbg.") && *list.name != *b"llvm.gcov");
    let mut changed = named.len() != count;
    for global in module.globals.ids().collect::<Vec<_>>() {
        changed |= strip_list(&mut module.globals[global].metadata);
    }
    changed
}

fn strip_list(attached: &mut Vec<(MetadataKind, Metadata)>) -> bool {
    attached
        .extract_if(.., |it| it.0 == MetadataKind::DBG)
        .count()
        > 0
}

/// Strips a body. Returns whether there was anything to strip.
pub(super) fn strip_body(module: &Module, body: &mut Body) -> bool {
    let changed =
        strip_list(&mut body.metadata) | body.has_locations() | !body.debug_records.is_empty();
    body.clear_locations();
    body.debug_records.clear();
    if body.attachments.is_empty() {
        return changed;
    }
    let store = &module.metadata;
    let mut loops = FxHashMap::default();
    body.attachments
        .retain_mut(|attachment| match attachment.kind {
            MetadataKind::ASSIGN_ID => false,
            MetadataKind::LOOP => {
                let stripped = loops
                    .entry(attachment.node)
                    .or_insert_with(|| strip_loop(store, attachment.node));
                stripped.inspect(|&node| attachment.node = node).is_some()
            }
            MetadataKind::TBAA => true,
            kind => store.kind_name(kind) != b"heapallocsite",
        });
    changed
}

/// A loop's node without its locations, unless that leaves nothing.
fn strip_loop(store: &MetadataStore, id: Metadata) -> Option<Metadata> {
    let is_location = |operand: &Option<Metadata>| {
        operand.is_some_and(|it| store.node_of(it, NodeKind::Location).is_some())
    };
    let properties = store.operands(id).get(1..).unwrap_or_default();
    if !properties.iter().any(is_location) {
        return Some(id);
    }
    let mut kept = properties
        .iter()
        .copied()
        .filter(|it| !is_location(it))
        .peekable();
    kept.peek()?;
    let new = store.reserve();
    store.fill(
        new,
        Node::tuple([Some(new)].into_iter().chain(kept)).into_distinct(),
    );
    Some(new)
}
