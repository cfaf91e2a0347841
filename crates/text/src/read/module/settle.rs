//! Settles what the module level has used before its definition, then upgrades and verifies it.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::verify::{Fault, Place, check_nesting};
use lindworm_ir::{Align, Error, GlobalKind, Module, Result, Type, upgrade};

use crate::read::parser::{Extent, Forward, Parser, Promise, Symbols};

use super::Reader;

impl Reader<'_> {
    /// Makes the labels for the `blockaddress`es in bodies, which may name other functions' blocks.
    fn find_block_addresses(&mut self) -> Result<()> {
        const WORD: &str = "blockaddress";
        let (text, finder) = (self.cursor.text, memchr::memmem::Finder::new(WORD));
        for Extent { start, end, .. } in std::mem::take(&mut self.bodies) {
            self.cursor.at = start;
            if finder.find(&text[start..end]).is_some() {
                while self.cursor.find_word(WORD, end)? {
                    self.cursor.word();
                    self.parse(|parser| parser.block_address(None))?;
                }
            }
        }
        Ok(())
    }

    /// The first use of anything that was never defined.
    fn first_undefined(&self, forward: &Forward<'_>) -> Option<(usize, String)> {
        let types = forward
            .types
            .iter()
            .map(|(name, it)| (it.at, format!("the type `%{name}` is not defined")));
        let globals = forward
            .globals
            .iter()
            .map(|(name, it)| (it.at, format!("`@{name}` is not defined")));
        let comdats = self
            .comdats
            .values()
            .filter_map(|it| Some((it.1?, "its comdat is not defined".to_owned())));
        let slots = (0..)
            .zip(&forward.slots)
            .filter(|(slot, _)| !self.defined_slots.contains(slot));
        let nodes =
            slots.filter_map(|(_, it)| Some((it.at, format!("`!{}` is not defined", it.id?))));
        types.chain(globals).chain(comdats).chain(nodes).min()
    }

    pub(super) fn finish(mut self) -> Result<(Module, Symbols)> {
        self.find_block_addresses()?;
        let mut forward = self
            .scratch
            .forward
            .take()
            .expect("the module level is being read");
        let cursor = self.cursor;
        if let Some((at, message)) = self.first_undefined(&forward) {
            return Err(cursor.error_at(at, message));
        }
        let structs: Vec<Type> = self.structs.iter().map(|it| it.id).collect();
        check_nesting(&self.module.types, &structs)
            .map_err(|(index, error)| error.at(cursor.text, self.structs[index].at))?;
        if let Some(other) = forward
            .functions
            .iter()
            .find(|it| !self.module.globals[it.id].value_type.is_function())
        {
            return Err(cursor.error_at(other.at, "expected a function"));
        }
        let bodiless = forward
            .labels
            .iter()
            .filter(|(function, _)| !self.symbols.bodies.contains_key(function));
        if let Some(at) = bodiless
            .flat_map(|(_, labels)| labels.values().map(|label| label.1))
            .min()
        {
            return Err(cursor.error_at(at, "the function has no body, so it has no such block"));
        }
        self.symbols.labels = std::mem::take(&mut forward.labels);
        self.settle_metadata(&mut forward);
        self.settle_attributes();
        match upgrade::finish_module(&mut self.module) {
            Ok(upgrades) => self.symbols.upgrades = upgrades,
            Err(fault) => return Err(self.locate(fault, &forward)),
        }
        Ok((self.module, self.symbols))
    }

    fn settle_metadata(&mut self, forward: &mut Forward<'_>) {
        let graph = &mut forward.graph;
        graph
            .resolve(&self.module.metadata)
            .expect("every slot is defined");
        for (slot, promise) in (0..).zip(&forward.slots) {
            if let (Some(number), Some(id)) = (promise.id, graph.get(slot)) {
                self.symbols.metadata.insert(number, id);
            }
        }
        for &(list, link) in &self.named_entries {
            self.module.metadata.named[list]
                .nodes
                .extend(graph.follow(link));
        }
        for &(global, kind, link) in &self.attachments {
            self.module.globals[global]
                .metadata
                .extend(graph.follow(link).map(|node| (kind, node)));
        }
    }

    /// Adds the attribute groups, and moves `align` from a function's attributes to the function.
    fn settle_attributes(&mut self) {
        for (Promise { id: global, .. }, groups) in &self.globals {
            let mut parser =
                Parser::new(self.cursor, &self.module, &self.symbols, &mut self.scratch);
            let attributes = &self.module.attributes;
            match &self.module.globals[*global].kind {
                GlobalKind::Function(function) => {
                    let list = function.attributes;
                    let set = parser.with_groups(attributes.function(list), groups);
                    let align = attributes.alignment(set).and_then(Align::new);
                    let set = attributes.without(set, AttributeKind::Align);
                    let list = parser.attribute_list(
                        set,
                        attributes.result(list),
                        attributes.parameters(list),
                    );
                    self.module.function_mut(*global).attributes = list;
                    let data = &mut self.module.globals[*global];
                    data.align = align.or(data.align);
                }
                GlobalKind::Variable(variable) => {
                    let set = parser.with_groups(variable.attributes, groups);
                    if let Some(variable) = self.module.globals[*global].as_variable_mut() {
                        variable.attributes = set;
                    }
                }
                _ => {}
            }
        }
    }

    /// Points a verifier's error at the definition of what is at fault.
    fn locate(&self, fault: Fault, forward: &Forward<'_>) -> Error {
        let at = match fault.place {
            Place::Global(global) => self
                .globals
                .iter()
                .find(|it| it.0.id == global)
                .map(|it| it.0.at),
            Place::Metadata(id) => (0..)
                .zip(&forward.slots)
                .find(|it| forward.graph.get(it.0) == Some(id))
                .map(|it| it.1.at),
            _ => None,
        };
        match at {
            Some(at) => fault.error.at(self.cursor.text, at),
            None => fault.error,
        }
    }
}
