//! Copies an ordinary module into a context: one that was read, or what became of an export.

use lindworm_ir::copy::{Importer, Mapping, Origins};
use lindworm_ir::link::copy_global;
use lindworm_ir::{Body, Definition, GlobalData, Module, Variable};
use rustc_hash::FxHashSet;

use super::TargetData;
use crate::prelude::*;

/// With more ids than this, those that passes have freed are used again. Until then, a stale handle
/// is always noticed.
const MANY_INSTRUCTIONS: usize = 1 << 20;

impl Context {
    /// Adds a valid module.
    pub fn import(&mut self, from: &Module) -> usize {
        let index = self.add_module(&from.identifier);
        self.replace_module(index, from, Origins::default());
        index
    }

    /// Makes a module say what its changed export does. The globals that are still there keep their
    /// handles, and so do parameters and entry blocks. A deferred body stays as it is.
    pub fn replace_module(&mut self, index: usize, from: &Module, origins: Origins) {
        let data = self.module_mut(index);
        data.source_filename.clone_from(&from.source_filename);
        data.triple.clone_from(&from.triple);
        data.assembly.clone_from(&from.assembly);
        data.layout = TargetData(from.types.data_layout().clone());
        let old = Vec::from_iter(self.globals_of(index));
        old.iter().for_each(|&global| self.unlink_global(global));
        for list in self.module(index).lists.clone() {
            self.lists[list].nodes.clear();
        }
        for list in &from.metadata.named {
            self.list(index, &list.name);
        }
        let new = self.copy_in(index, from, origins, None);
        let is_named = |&list: &usize| {
            from.metadata
                .named
                .iter()
                .any(|it| it.name == self.lists[list].name)
        };
        let lists = self
            .module(index)
            .lists
            .iter()
            .copied()
            .filter(is_named)
            .collect();
        self.module_mut(index).lists = lists;
        let new = FxHashSet::from_iter(new);
        for global in old.into_iter().filter(|it| !new.contains(it)) {
            self.delete_global(global);
        }
    }

    /// The same for one function, by its id in the export, and for what passes have declared for it.
    pub fn replace_function(
        &mut self,
        index: usize,
        from: &Module,
        mut origins: Origins,
        function: Global,
    ) {
        for (global, data) in from.globals.iter().filter(|it| !it.1.linkage.is_local()) {
            if let Some(known) = self.find_global(index, data.name()) {
                origins.globals.entry(global).or_insert(known);
            }
        }
        self.copy_in(index, from, origins, Some(function));
    }

    /// Gives the globals that it has put in the module.
    fn copy_in(
        &mut self,
        index: usize,
        from: &Module,
        mut origins: Origins,
        only: Option<Global>,
    ) -> Vec<Global> {
        let mut pairs = Vec::new();
        for global in from.globals.ids() {
            let known = origins.globals.get(&global).copied();
            if known.is_none() || only.is_none_or(|it| it == global) {
                let blank =
                    || GlobalData::new(b"", Type::I8, GlobalKind::Variable(Variable::default()));
                let target = known.unwrap_or_else(|| self.create_global(blank()));
                origins.globals.insert(global, target);
                pairs.push((global, target));
            }
        }
        // Bodies need their arguments before they can be filled, and constants their globals' types.
        let mut importer = Importer::new(from, &self.ir, &mut self.structs);
        importer.keeps_opaque = true;
        importer.return_to(origins);
        let copy =
            |&(global, _): &(Global, Global)| copy_global(&mut importer, &from.globals[global]);
        let copies = Vec::from_iter(pairs.iter().map(copy));
        let progress = importer.pause();
        for (&(global, target), mut copy) in pairs.iter().zip(copies) {
            copy.comdat = copy.comdat.map(|it| {
                let (original, comdat) = (
                    &from.comdats[it.index()],
                    self.comdat(index, &from.comdats[it.index()].name),
                );
                self.ir.comdats[comdat.index()].selection = original.selection;
                comdat
            });
            self.ir.globals[target] = copy.renamed(b"");
            self.fit_body(target);
            self.note_parts(target);
            if self.node(target).module.is_none() {
                self.append_global(index, target, from.globals[global].name());
            }
        }

        let mut bodies = Vec::new();
        for &(global, target) in &pairs {
            match from.globals[global].as_function().map(|it| &it.definition) {
                Some(Definition::Loaded(body)) => {
                    bodies.push((target, self.make_blocks(target, Some(body)), body))
                }
                Some(Definition::Declared) => _ = self.make_blocks(target, None),
                _ => {}
            }
        }
        let lists = from.metadata.named.iter().filter(|_| only.is_none());
        let lists = Vec::from_iter(lists.map(|it| (self.list(index, &it.name), &it.nodes)));
        let mut importer = Importer::resume(from, &self.ir, &mut self.structs, progress);
        for (function, blocks, body) in &bodies {
            let target = self.globals[function.index()].body.expect("a function");
            self.open.fill(target, blocks, body, &mut importer);
        }
        for (list, nodes) in lists {
            self.lists[list].nodes = nodes.iter().map(|&it| importer.metadata(it)).collect();
        }
        assert!(
            importer.reserved.is_empty(),
            "a valid module has every global that it names"
        );
        importer
            .finish()
            .or_stop("the module does not fit in its context");
        for (function, blocks, _) in bodies {
            self.note_filled(function, &blocks);
        }
        if self.open.inst_count() > MANY_INSTRUCTIONS {
            self.collect_garbage();
        }
        pairs.into_iter().map(|it| it.1).collect()
    }

    /// Empties a function, and gives it as many blocks as a body has.
    fn make_blocks(&mut self, function: Global, model: Option<&Body>) -> Vec<Block> {
        let (body, count) = (self.body(function), model.map_or(0, Body::block_count));
        let mut blocks = Vec::from_iter(self.open.blocks(body));
        for block in blocks.split_off(blocks.len().min(count).min(1)) {
            self.open.erase_block(&self.ir, block);
        }
        blocks
            .iter()
            .for_each(|&entry| self.open.clear_block(&self.ir, entry));
        while blocks.len() < count {
            let block = self.open.add_block();
            self.open.place_block(block, body, None);
            blocks.push(block);
        }
        blocks
    }

    fn note_filled(&mut self, function: Global, blocks: &[Block]) {
        for argument in self.open.arguments_of(self.body(function)).to_vec() {
            self.note_arrival(argument.into());
        }
        for &block in blocks {
            self.note_arrival(block.into());
            self.labels
                .extend(self.open.label(block).map(|label| (label, block)));
        }
    }
}
