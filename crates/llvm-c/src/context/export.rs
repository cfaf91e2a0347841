//! Copies a module, or a part of one, out of its context.

use lindworm_ir::copy::{Importer, Mapping, Origins, StructsByName};
use lindworm_ir::link::{copy_global, make_declaration};
use lindworm_ir::metadata::{NamedMetadata, NodeKind};
use lindworm_ir::verify::{self, BodyVerifier};
use lindworm_ir::{
    AttributeList, Definition, GlobalData, Label, Module, SyncScope, Text, spelling,
};
use rustc_hash::FxHashMap;

use super::nodes::Temporaries;
use crate::prelude::*;

/// How much to copy. Other globals that it names become declarations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Module(usize),
    /// A module whose bodies stay behind, as if they were deferred.
    Outline(usize),
    Global(Global),
    /// A constant, or metadata.
    Value(Value),
}

pub struct Export {
    pub module: Module,
    pub origins: Origins,
    /// The copy of the global or value that was asked for.
    pub root: Option<Value>,
    /// What is invalid in the original, but could not be so in the copy.
    pub fault: Option<Error>,
}

/// An importer that follows replaced metadata.
struct Resolving<'a, 'm>(&'a mut Importer<'m>, &'a Temporaries);

impl Mapping for Resolving<'_, '_> {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        match value.as_metadata() {
            Some(id) => self.metadata(id).into(),
            None => self.0.value(value),
        }
    }

    #[inline]
    fn ty(&mut self, ty: Type) -> Type {
        match ty.compound_index() {
            Some(_) => self.0.ty(ty),
            None => ty,
        }
    }

    fn attributes(&mut self, list: AttributeList) -> AttributeList {
        self.0.attributes(list)
    }

    fn text(&mut self, text: Text) -> Text {
        self.0.text(text)
    }

    fn metadata(&mut self, metadata: Metadata) -> Metadata {
        self.0.metadata(self.1.resolve(metadata))
    }

    fn metadata_kind(&mut self, kind: MetadataKind) -> MetadataKind {
        self.0.metadata_kind(kind)
    }

    fn sync_scope(&mut self, scope: SyncScope) -> SyncScope {
        self.0.sync_scope(scope)
    }

    fn label(&mut self, label: Label) -> Label {
        self.0.label(label)
    }
}

impl Context {
    /// The names of local values come only if it `is_complete`.
    pub fn export(&mut self, extent: Extent, is_complete: bool) -> Export {
        let (home, members) = match extent {
            Extent::Module(it) | Extent::Outline(it) => {
                (Some(it), Vec::from_iter(self.globals_of(it)))
            }
            Extent::Global(global) => (self.node(global).module, vec![global]),
            Extent::Value(_) => (None, Vec::new()),
        };
        let is_whole = matches!(extent, Extent::Module(_) | Extent::Outline(_));
        let mut module = home.map_or_else(Module::default, |it| self.heading(it));
        let mut lists = Vec::new();
        for &list in home.map_or(&[][..], |it| &self.module(it).lists) {
            if is_whole || *self.lists[list].name == *b"llvm.module.flags" {
                lists.push(&self.lists[list]);
            }
        }
        let mut structs = StructsByName::default();
        let mut importer = Importer::new(&self.ir, &module, &mut structs);
        for &global in &members {
            importer.global(global);
        }
        let mut map = Resolving(&mut importer, &self.nodes);
        let named = Vec::from_iter(lists.iter().map(|list| NamedMetadata {
            name: list.name.clone(),
            nodes: list.nodes.iter().map(|&it| map.metadata(it)).collect(),
        }));
        let root = match extent {
            Extent::Global(global) => Some(map.value(global.into())),
            Extent::Value(value) => Some(map.value(value)),
            _ => None,
        };

        let (mut copies, mut fault) = (Vec::new(), None);
        while let Some(&global) = importer.reserved.get(copies.len()) {
            let (node, mut original) = (
                &self.globals[global.index()],
                self.ir.globals[global].clone(),
            );
            let is_member = copies.len() < members.len();
            original
                .metadata
                .iter_mut()
                .for_each(|it| it.1 = self.nodes.resolve(it.1));
            if !is_member && (!self.is_declaration(global) || !original.metadata.is_empty()) {
                let linkage = original.linkage;
                make_declaration(&mut original);
                if linkage == lindworm_ir::Linkage::ExternWeak {
                    original.linkage = linkage;
                }
            }
            if node.module != home {
                let place = node
                    .module
                    .map_or("has been deleted", |_| "is in another module");
                let name = spelling::name(&node.name);
                fault.get_or_insert(Error::new(format!("@{name} is used, but {place}")));
            }
            let mut copy = copy_global(&mut importer, &original).renamed(&node.name);
            let body = node
                .body
                .filter(|&it| is_member && self.open.first_block(it).is_some());
            if let (Some(body), Some(function)) = (body, copy.as_function_mut()) {
                function.definition = Definition::Deferred;
                if !matches!(extent, Extent::Outline(_)) {
                    let mut map = Resolving(&mut importer, &self.nodes);
                    let snapshot = self.open.snapshot(&self.ir, body, is_complete, &mut map);
                    function.definition = Definition::Loaded(Box::new(snapshot.body));
                    if snapshot.stray.is_some() {
                        let reason = "it uses an instruction or block that is not in it";
                        fault.get_or_insert(Error::new(reason).in_function(&node.name));
                    }
                }
            }
            copies.push((importer.global(global), copy));
        }
        let origins = importer.origins();
        let bad_type = check_types(&self.ir, &importer.carried_types()).err();
        let fault = fault.or(bad_type).or(importer.finish().err());
        module.metadata.named = named;
        if matches!(extent, Extent::Global(_)) {
            list_compile_units(&mut module);
        }
        self.define_copies(&mut module, copies);
        Export {
            module,
            origins,
            root,
            fault,
        }
    }

    fn heading(&self, index: usize) -> Module {
        let (data, mut module) = (self.module(index), Module::default());
        module.identifier.clone_from(&data.identifier);
        module.source_filename.clone_from(&data.source_filename);
        module.triple.clone_from(&data.triple);
        module.assembly.clone_from(&data.assembly);
        module.types.set_data_layout(data.layout.0.clone());
        module
    }

    fn define_copies(&self, module: &mut Module, copies: Vec<(Global, GlobalData)>) {
        let mut comdats = FxHashMap::default();
        module.globals.make_room(copies.len());
        for (id, mut copy) in copies {
            copy.comdat = copy.comdat.map(|comdat| {
                *comdats.entry(comdat).or_insert_with(|| {
                    module.comdats.push(self.ir.comdats[comdat.index()].clone());
                    Comdat::from_index(module.comdats.len() - 1)
                })
            });
            // Only a stranger from another module can have a name that is taken.
            if module.globals.find(copy.name()).is_some() {
                copy = copy.renamed(b"");
            }
            module.globals.define(id, copy).expect("its name is free");
        }
        module.settle();
    }

    /// A copy that is valid.
    pub fn export_valid(&mut self, extent: Extent, is_complete: bool) -> Result<Export> {
        let mut export = self.export(extent, is_complete);
        if let Some(fault) = export.fault.take() {
            return Err(fault);
        }
        let module = &export.module;
        let outcome = match extent {
            // Debug information may be unfinished until the whole module is.
            Extent::Global(_) => verify_functions(module),
            _ => verify::verify(module).map_err(Error::from),
        };
        match outcome {
            // The message is better with names.
            Err(_) if !is_complete => self.export_valid(extent, true),
            _ => outcome.map(|()| export),
        }
    }
}

fn verify_functions(module: &Module) -> Result<()> {
    verify::verify_globals(module)?;
    let mut verifier = BodyVerifier::default();
    for (function, data) in module.globals.iter() {
        if let Some(body) = data.body() {
            verifier.verify(module, function, body)?;
        }
    }
    Ok(())
}

/// The verifier leaves this to whoever makes the types.
fn check_types(module: &Module, types: &[Type]) -> Result<()> {
    verify::check_nesting(&module.types, types).map_err(|it| it.1)?;
    types
        .iter()
        .try_for_each(|&ty| verify::check_compound_type(&module.types, ty))
}

fn list_compile_units(module: &mut Module) {
    let store = &mut module.metadata;
    let is_unit = |&id: &Metadata| store.node_of(id, NodeKind::CompileUnit).is_some();
    let units = Vec::from_iter(store.ids().filter(is_unit));
    if !units.is_empty() {
        *store.named_nodes_mut(b"llvm.dbg.cu") = units;
    }
}
