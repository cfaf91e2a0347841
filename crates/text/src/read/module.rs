//! The module level: one pass over the text, then the settling of what was used before its
//! definition.

use std::borrow::Cow;

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::metadata::{Link, NamedMetadata};
use lindworm_ir::verify::{Fault, Place, check_compound_type, check_nesting};
use lindworm_ir::{
    Align, Comdat, ComdatData, ComdatSelection, DataLayout, Error, Global, GlobalKind,
    MetadataKind, Module, Result, Type, upgrade,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::Groups;
use super::cursor::{Cursor, Name};
use super::globals::{Loose, Written};
use super::parser::{Extent, Forward, NamedType, Parser, Promise, Scratch, Symbols};

struct Reader<'a> {
    cursor: Cursor<'a>,
    module: Module,
    symbols: Symbols,
    scratch: Scratch<'a>,
    /// The identified structs, and where each is defined.
    structs: Vec<Promise<Type>>,
    /// With where each was first used, until it is defined.
    comdats: FxHashMap<Cow<'a, [u8]>, (Comdat, Option<usize>)>,
    /// Each global, where it is defined, and its attribute groups.
    globals: Vec<(Promise<Global>, Groups)>,
    next_global_number: u32,
    bodies: Vec<Extent>,
    attachments: Vec<(Global, MetadataKind, Link)>,
    /// The entries of the named metadata, by their list's position.
    named_entries: Vec<(usize, Link)>,
    named_lists: FxHashMap<Cow<'a, [u8]>, usize>,
    defined_slots: FxHashSet<u32>,
}

/// Reads, upgrades and verifies everything but the bodies.
pub fn read_module_level(text: &[u8]) -> Result<(Module, Symbols)> {
    let mut forward = Box::<Forward>::default();
    forward.metadata_slots.reset(text.len());
    let mut reader = Reader {
        cursor: Cursor::new(text, 0),
        module: Module::default(),
        symbols: Symbols::default(),
        scratch: Scratch {
            forward: Some(forward),
            ..Scratch::default()
        },
        structs: Vec::new(),
        comdats: FxHashMap::default(),
        globals: Vec::new(),
        next_global_number: 0,
        bodies: Vec::new(),
        attachments: Vec::new(),
        named_entries: Vec::new(),
        named_lists: FxHashMap::default(),
        defined_slots: FxHashSet::default(),
    };
    reader.module.globals.make_room(text.len() / 1024);
    let symbols = &mut reader.symbols;
    symbols.types.reset(text.len());
    symbols.numbered_globals.reset(text.len());
    symbols.attribute_groups.reset(text.len());
    symbols.metadata.reset(text.len());
    while !reader.cursor.is_at_end() {
        reader.entity()?;
    }
    reader.finish()
}

impl<'a> Reader<'a> {
    fn parse<T>(&mut self, parse: impl FnOnce(&mut Parser<'a, '_>) -> Result<T>) -> Result<T> {
        let mut parser = Parser::new(self.cursor, &self.module, &self.symbols, &mut self.scratch);
        let parsed = parse(&mut parser);
        self.cursor = parser.cursor;
        parsed
    }

    fn forward(&mut self) -> &mut Forward<'a> {
        self.scratch
            .forward
            .as_mut()
            .expect("the module level is being read")
    }

    fn entity(&mut self) -> Result<()> {
        let (at, cursor) = (self.cursor.at, &mut self.cursor);
        let written = match cursor.peek() {
            b'@' => self.parse(|parser| parser.global_definition())?,
            b'%' => return self.type_definition(),
            b'$' => return self.comdat_definition(),
            b'!' if cursor.sees_metadata_name() => return self.named_metadata(),
            b'!' => return self.numbered_metadata(),
            b'^' => return self.skip_summary(),
            _ if cursor.eat_word("define") => self.parse(|parser| parser.function(true))?,
            _ if cursor.eat_word("declare") => self.parse(|parser| parser.function(false))?,
            _ => return self.directive(),
        };
        self.define_global(written, at)
    }

    fn directive(&mut self) -> Result<()> {
        let (at, cursor) = (self.cursor.at, &mut self.cursor);
        match cursor.word() {
            b"attributes" => return self.attribute_group(),
            b"source_filename" => {
                cursor.expect(b'=')?;
                self.module.source_filename = cursor.string()?.into();
            }
            b"module" => {
                cursor.expect_word("asm")?;
                let assembly = &mut self.module.assembly;
                assembly.extend_from_slice(&cursor.string()?);
                if assembly.last().is_some_and(|&last| last != b'\n') {
                    assembly.push(b'\n');
                }
            }
            b"target" => {
                let is_triple = cursor.eat_word("triple");
                if !is_triple {
                    cursor.expect_word("datalayout")?;
                }
                cursor.expect(b'=')?;
                let (at, text) = (
                    cursor.at,
                    String::from_utf8_lossy(&cursor.string()?).into_owned(),
                );
                match is_triple {
                    true => self.module.triple = text,
                    false => self
                        .module
                        .types
                        .set_data_layout(cursor.locate(at, DataLayout::parse(&text))?),
                }
            }
            word @ (b"uselistorder" | b"uselistorder_bb") => self.parse(|parser| {
                match word {
                    b"uselistorder" => drop(parser.typed_constant()?),
                    _ => parser.block_reference()?,
                }
                parser.expect(b',')?;
                parser.use_list_order()
            })?,
            _ => return Err(cursor.error_at(at, "expected a definition or declaration of LLVM IR")),
        }
        Ok(())
    }

    /// Skips an entry of a ThinLTO summary, which only a linker reads.
    fn skip_summary(&mut self) -> Result<()> {
        let cursor = &mut self.cursor;
        cursor.name()?;
        cursor.expect(b'=')?;
        match cursor.eat_field() {
            Some(b"flags" | b"blockcount") => cursor.number::<u64>().map(drop),
            Some(b"gv" | b"module" | b"typeid" | b"typeidCompatibleVTable") => {
                cursor.skip_bracketed(b'(', b')')
            }
            _ => Err(cursor.expected("a summary entry")),
        }
    }

    fn attribute_group(&mut self) -> Result<()> {
        let (number, set) = self.parse(|parser| {
            parser.expect(b'#')?;
            let number = parser.number()?;
            parser.expect(b'=')?;
            parser.expect(b'{')?;
            let set = parser.function_attributes(None)?;
            if parser.module.attributes.members(set).is_empty() {
                return Err(parser.expected("an attribute"));
            }
            parser.expect(b'}')?;
            Ok((number, parser.with_groups(set, &[number])))
        })?;
        self.symbols.attribute_groups.insert(number, set);
        Ok(())
    }

    fn type_definition(&mut self) -> Result<()> {
        let (at, name) = (self.cursor.at, self.cursor.name()?);
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("type")?;
        if self.symbols.types.get(&name).is_some() {
            return Err(self
                .cursor
                .error_at(at, format_args!("the type `%{name}` is defined twice")));
        }
        if !self.cursor.sees("opaque") && !self.parse(|parser| Ok(parser.sees_struct()))? {
            let named = self.parse(|parser| {
                Ok(NamedType {
                    ty: parser.ty()?,
                    depth: parser.deepest,
                })
            })?;
            if self.forward().types.contains_key(&name) {
                return Err(self
                    .cursor
                    .error_at(at, "only a struct can be used before its definition"));
            }
            self.symbols.types.insert(name.into_owned(), named);
            return Ok(());
        }
        let promised = self.forward().types.remove(&name).map(|promise| promise.id);
        let ty = promised.unwrap_or_else(|| self.module.types.identified_struct(name.text()));
        self.symbols
            .types
            .insert(name.into_owned(), NamedType { ty, depth: 0 });
        self.structs.push(Promise { id: ty, at });
        if !self.cursor.eat_word("opaque") {
            let (fields, packed) = self.parse(|parser| parser.struct_fields())?;
            self.module.types.set_fields(ty, &fields, packed);
        }
        self.cursor
            .locate(at, check_compound_type(&self.module.types, ty))
    }

    /// The comdat of this name, and where it was first used if it is not defined yet.
    fn comdat(&mut self, name: Cow<'a, [u8]>, at: usize) -> &mut (Comdat, Option<usize>) {
        let comdats = &mut self.module.comdats;
        self.comdats.entry(name).or_insert_with_key(|name| {
            comdats.push(ComdatData {
                name: (**name).into(),
                selection: ComdatSelection::Any,
            });
            (Comdat::from_index(comdats.len() - 1), Some(at))
        })
    }

    fn comdat_definition(&mut self) -> Result<()> {
        let (at, name) = (self.cursor.at, self.parse(|parser| parser.comdat_name())?);
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("comdat")?;
        let selection = self
            .cursor
            .expect_known("a kind of comdat", ComdatSelection::from_keyword)?;
        let entry = self.comdat(name, at);
        let (comdat, is_new) = (entry.0, entry.1.take().is_some());
        self.module.comdats[comdat.index()].selection = selection;
        if is_new {
            Ok(())
        } else {
            Err(self.cursor.error_at(at, "the comdat is defined twice"))
        }
    }

    fn named_metadata(&mut self) -> Result<()> {
        let (name, named) = (
            self.cursor.metadata_name()?,
            &mut self.module.metadata.named,
        );
        let list = *self.named_lists.entry(name).or_insert_with_key(|name| {
            named.push(NamedMetadata {
                name: (**name).into(),
                nodes: Vec::new(),
            });
            named.len() - 1
        });
        b"=!{"
            .iter()
            .try_for_each(|&mark| self.cursor.expect(mark))?;
        let mut more = !self.cursor.eat(b'}');
        while more {
            let link = self.parse(|parser| parser.node())?;
            self.named_entries.push((list, link));
            more = self.cursor.more(b'}')?;
        }
        Ok(())
    }

    fn numbered_metadata(&mut self) -> Result<()> {
        let at = self.cursor.at;
        self.cursor.expect(b'!')?;
        let number = self.cursor.number()?;
        self.cursor.expect(b'=')?;
        let distinct = self.cursor.eat_word("distinct");
        let draft = self.parse(|parser| parser.draft(distinct))?;
        let slot = self.forward().slot_of(number, at);
        if !self.defined_slots.insert(slot) {
            return Err(self
                .cursor
                .error_at(at, format_args!("`!{number}` is defined twice")));
        }
        let forward = self
            .scratch
            .forward
            .as_mut()
            .expect("the module level is being read");
        forward.slots[slot as usize].at = at;
        forward
            .graph
            .define_node(&self.module.metadata, slot, draft.node, &draft.links);
        Ok(())
    }

    fn define_global(&mut self, written: Written<'a>, at: usize) -> Result<()> {
        let Written {
            mut name,
            mut data,
            loose:
                Loose {
                    comdat,
                    attachments,
                    groups,
                    body,
                },
        } = written;
        if name == Name::Text(Cow::default()) {
            name = Name::Number(self.next_global_number);
        }
        let promised = self
            .forward()
            .globals
            .remove(&name)
            .map(|promise| promise.id);
        let (global, used_as) = promised.unwrap_or_else(|| (self.module.globals.reserve(), None));
        if used_as.is_some_and(|ty| ty != Type::pointer(data.address_space)) {
            return Err(self.cursor.error_at(
                at,
                format_args!("`@{name}` is used with another address space"),
            ));
        }
        if let Name::Number(number) = name {
            if number < self.next_global_number {
                return Err(self.cursor.error_at(
                    at,
                    format_args!("expected a number from {} on", self.next_global_number),
                ));
            }
            self.next_global_number = number.saturating_add(1);
            self.symbols.numbered_globals.insert(number, global);
        }
        data.comdat = comdat.map(|comdat| self.comdat(comdat, at).0);
        if self.module.globals.define(global, data).is_err() {
            return Err(self
                .cursor
                .error_at(at, format_args!("`@{name}` is defined twice")));
        }
        self.attachments.extend(
            attachments
                .into_iter()
                .map(|(kind, link)| (global, kind, link)),
        );
        self.globals.push((Promise { id: global, at }, groups));
        if let Some(extent) = body {
            self.bodies.push(extent);
            self.symbols.bodies.insert(global, extent);
        }
        Ok(())
    }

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

    fn finish(mut self) -> Result<(Module, Symbols)> {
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

impl Parser<'_, '_> {
    /// Parses the `@function, %block` of a `uselistorder_bb`.
    fn block_reference(&mut self) -> Result<()> {
        let (at, function) = (self.at, self.global(None)?);
        self.expect(b',')?;
        let is_named = self.peek() == b'%' && matches!(self.name()?, Name::Text(_));
        if !is_named || !self.symbols.bodies.contains_key(&function) {
            return Err(self.error_at(at, "expected a defined function and the name of its block"));
        }
        Ok(())
    }
}
