//! The module level: one pass over the text.

mod settle;

use std::borrow::Cow;

use lindworm_ir::metadata::{Link, NamedMetadata};
use lindworm_ir::verify::{MAX_SPELLED_PARTS, check_compound_type};
use lindworm_ir::{
    Comdat, ComdatData, ComdatSelection, DataLayout, Global, MetadataKind, Module, Result, Type,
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
                    length: parser.at - at + parser.abbreviated,
                })
            })?;
            if named.length > MAX_SPELLED_PARTS as usize {
                return Err(self
                    .cursor
                    .error_at(at, "written out, the type is past the limit of 16 MiB"));
            }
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
        self.symbols.types.insert(
            name.into_owned(),
            NamedType {
                ty,
                depth: 0,
                length: 0,
            },
        );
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
