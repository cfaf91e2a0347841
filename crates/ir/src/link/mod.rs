//! Links one module into another, by the rules of `llvm-link`.
//!
//! Symbols are resolved first. The definitions that the linker must keep are then copied, and
//! they pull in what they use: unused local, `linkonce` and declared globals are left behind.

mod comdats;
mod flags;
mod resolve;
mod transfer;

use rustc_hash::FxHashMap;

use crate::copy::{Importer, Mapping, StructsByName};
use crate::metadata::NamedMetadata;
use crate::{Error, Global, GlobalData, Module, Result, spelling};
use resolve::Resolution;

pub use transfer::{copy_global, make_declaration};

/// Which of a module's definitions a [`Linker`] takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkOptions {
    /// They replace any of the same name.
    pub overrides: bool,
    /// Only those that the destination declares, and what they use.
    pub only_needed: bool,
    /// Those that are taken become `internal`.
    pub internalize: bool,
}

/// A module that others are linked into. It keeps indices, so that each costs only its own size.
pub struct Linker {
    module: Module,
    comdats: comdats::Index,
    structs: StructsByName,
}

impl Linker {
    /// Starts from a module that is verified and loaded.
    pub fn new(module: Module) -> Self {
        Self {
            comdats: comdats::Index::new(&module),
            structs: StructsByName::of(&module),
            module,
        }
    }

    /// The module with all that was added. It then needs verifying.
    pub fn finish(self) -> Module {
        self.module
    }

    /// Adds a module that is verified and loaded, and gives the warnings.
    ///
    /// After an error, the linker is fit only to be dropped.
    pub fn add(&mut self, source: &Module, options: LinkOptions) -> Result<Vec<String>> {
        let destination = &mut self.module;
        let mut warnings = Vec::new();
        join_targets(destination, source, &mut warnings);
        let unstated = flags::unstated_minimums(destination, source);
        let comdats = self.comdats.choose(destination, source)?;
        let resolution = Resolution::new(destination, source, comdats, options)?;

        let mut importer = Importer::new(source, destination, &mut self.structs);
        importer.globals.extend(&resolution.partners);
        for &global in &resolution.roots {
            importer.global(global);
        }
        let mut lists = Vec::new();
        for list in &source.metadata.named {
            let nodes: Vec<_> = list.nodes.iter().map(|&it| importer.metadata(it)).collect();
            lists.push(NamedMetadata {
                name: list.name.clone(),
                nodes,
            });
        }
        let mut copies = transfer::copy_globals(&mut importer, source, destination, &resolution);
        importer.finish()?;

        for (global, partner) in &resolution.partners {
            resolve::merge_properties(&mut destination.globals[*partner], &source.globals[*global]);
        }
        let order = source.globals.ids();
        let copies: Vec<_> = order
            .filter_map(|it| Some((it, copies.remove(&it)?)))
            .collect();
        let mut namer = Namer::default();
        for (original, (id, mut data)) in copies {
            data.comdat = resolution.comdat_for(source, original, &data);
            if options.internalize && !data.is_declaration() && !data.name().starts_with(b"llvm.") {
                transfer::make_internal(&mut data);
            }
            self.comdats.note(id, &data);
            namer.install(destination, id, data);
        }
        join_named_metadata(destination, lists, &mut warnings)?;
        flags::clear(destination, &unstated);
        destination.assembly.extend_from_slice(&source.assembly);
        Ok(warnings)
    }
}

fn join_named_metadata(
    destination: &mut Module,
    lists: Vec<NamedMetadata>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let names = destination.metadata.named.iter().map(|it| it.name.clone());
    let places: FxHashMap<_, usize> = names.zip(0..).collect();
    for list in lists {
        match places.get(&list.name) {
            _ if *list.name == *b"llvm.module.flags" => {
                flags::merge(destination, &list.nodes, warnings)?
            }
            Some(&place) => destination.metadata.named[place].nodes.extend(list.nodes),
            None => destination.metadata.named.push(list),
        }
    }
    Ok(())
}

fn join_targets(destination: &mut Module, source: &Module, warnings: &mut Vec<String>) {
    let layout = source.types.data_layout();
    if destination.types.data_layout().as_str().is_empty() {
        destination.types.set_data_layout(layout.clone());
    }
    if destination.triple.is_empty() {
        destination.triple.clone_from(&source.triple);
    }
    for (what, ours, theirs) in [
        (
            "data layout",
            destination.types.data_layout().as_str(),
            layout.as_str(),
        ),
        ("triple", &destination.triple, &source.triple),
    ] {
        if !theirs.is_empty() && ours != theirs {
            warnings.push(format!("its {what} `{theirs}` gives way to `{ours}`"));
        }
    }
}

/// Puts globals in a module, and numbers the local ones whose names are taken.
#[derive(Default)]
struct Namer {
    last_number: usize,
}

impl Namer {
    fn install(&mut self, module: &mut Module, id: Global, data: GlobalData) {
        if module.globals.get(id).is_some() {
            module.globals[id] = data;
            return;
        }
        let name = data.name().to_vec();
        let is_local = data.linkage.is_local();
        let defined = module.globals.define(id, data.renamed(b""));
        defined.expect("any number of globals may have no name");
        if let Err(holder) = module.globals.rename(id, &name) {
            self.number(module, if is_local { id } else { holder }, &name);
            if !is_local {
                module
                    .globals
                    .rename(id, &name)
                    .expect("the name is free now");
            }
        }
    }

    fn number(&mut self, module: &mut Module, global: Global, stem: &[u8]) {
        loop {
            self.last_number += 1;
            let name = [stem, format!(".{}", self.last_number).as_bytes()].concat();
            if module.globals.rename(global, &name).is_ok() {
                return;
            }
        }
    }
}

fn conflict(name: &[u8], problem: &str) -> Error {
    Error::new(format!("cannot link `{}`: {problem}", spelling::name(name)))
}
