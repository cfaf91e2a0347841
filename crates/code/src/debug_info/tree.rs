//! A unit's entries and their encoding (DWARF 5, section 7.5).
//!
//! Entries and attributes are linked lists in two vectors, which the next unit reuses. Nothing is
//! allocated for an entry, and writing takes one pass.

use std::num::NonZeroU32;

use gimli::{DwAt, DwForm, DwTag, constants::*};

use super::GlobalPlace;
use super::sections::{ADDRESS_SIZE, Sections, Table, VERSION, Written};
use super::shapes::{Shape, Shapes};
use crate::SymbolId;
use crate::dwarf::{push_signed, push_unsigned};

/// An entry, with its distance from the unit's own.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    index: u32,
    pub depth: u32,
}

pub(super) const ROOT: Entry = Entry { index: 0, depth: 0 };

/// Bytes that [`Tree::keep`] holds.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    start: u32,
    length: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Value {
    Flag,
    Unsigned(u64),
    Signed(i64),
    Block(Bytes),
    Entry(Entry),
    Address(SymbolId, u32),
    /// The distance between two offsets in a function.
    Length(SymbolId, u32, u32),
    /// The address zero.
    Null,
    /// A place in another section.
    Offset(Table, u32),
    Expression(Bytes),
    /// Operations that start from a symbol's address.
    AtSymbol(GlobalPlace, Bytes),
}

impl Value {
    fn form(self) -> DwForm {
        match self {
            Value::Flag => DW_FORM_flag_present,
            Value::Unsigned(_) | Value::Length(..) => DW_FORM_udata,
            Value::Signed(_) => DW_FORM_sdata,
            Value::Block(_) => DW_FORM_block,
            Value::Entry(_) => DW_FORM_ref4,
            Value::Address(..) | Value::Null => DW_FORM_addr,
            Value::Offset(Table::Strings, _) => DW_FORM_strp,
            Value::Offset(..) => DW_FORM_sec_offset,
            Value::Expression(_) | Value::AtSymbol(..) => DW_FORM_exprloc,
        }
    }
}

/// An index. The first entry is nobody's child, and attributes count from one.
type Link = Option<NonZeroU32>;

#[derive(Default)]
struct Record {
    shape: Shape,
    first_attribute: Link,
    first_child: Link,
    last_child: Link,
    next: Link,
    /// From the start of the unit, once it is written.
    offset: u32,
}

struct Attribute {
    next: Link,
    value: Value,
}

#[derive(Default)]
pub(super) struct Tree {
    records: Vec<Record>,
    attributes: Vec<Attribute>,
    kept: Vec<u8>,
    shapes: Shapes,
}

impl Tree {
    /// Has room for what so many pieces of metadata usually give: growing would copy it all.
    pub fn with_room(metadata: usize) -> Self {
        Self {
            records: Vec::with_capacity(metadata / 2),
            attributes: Vec::with_capacity(2 * metadata),
            ..Self::default()
        }
    }

    /// Leaves only [`ROOT`], without attributes.
    pub fn start_unit(&mut self) {
        self.records.clear();
        self.attributes.clear();
        self.kept.clear();
        self.records.push(Record {
            shape: self.shapes.of_tag(DW_TAG_compile_unit),
            ..Record::default()
        });
    }

    pub fn add(&mut self, parent: Entry, tag: DwTag) -> Entry {
        let index = self.records.len() as u32;
        let link = NonZeroU32::new(index);
        self.records.push(Record {
            shape: self.shapes.of_tag(tag),
            ..Record::default()
        });
        let record = &mut self.records[parent.index as usize];
        match std::mem::replace(&mut record.last_child, link) {
            Some(last) => self.records[last.get() as usize].next = link,
            None => record.first_child = link,
        }
        let depth = parent.depth + 1;
        Entry { index, depth }
    }

    /// Adds an attribute, unless the entry has one of that name.
    #[inline]
    pub fn set(&mut self, entry: Entry, name: DwAt, value: Value) {
        let record = &mut self.records[entry.index as usize];
        if let Some(shape) = self.shapes.with(record.shape, name, value.form()) {
            record.shape = shape;
            let link = NonZeroU32::new(self.attributes.len() as u32 + 1);
            let next = std::mem::replace(&mut record.first_attribute, link);
            self.attributes.push(Attribute { next, value });
        }
    }

    pub fn has(&self, entry: Entry, name: DwAt) -> bool {
        self.shapes
            .has(self.records[entry.index as usize].shape, name)
    }

    pub fn keep(&mut self, bytes: &[u8]) -> Bytes {
        let (start, length) = (self.kept.len() as u32, bytes.len() as u32);
        self.kept.extend_from_slice(bytes);
        Bytes { start, length }
    }

    /// The last one set comes first.
    fn attributes_of(&self, index: u32) -> impl Iterator<Item = &Attribute> {
        let follow = |link: Link| Some(&self.attributes[link?.get() as usize - 1]);
        let first = follow(self.records[index as usize].first_attribute);
        std::iter::successors(first, move |it| follow(it.next))
    }

    pub fn write(&mut self, sections: &mut Sections) {
        let info = &mut sections[Table::Info];
        let start = info.open();
        info.bytes.extend(VERSION.to_le_bytes());
        info.bytes.extend([DW_UT_compile.0, ADDRESS_SIZE]);
        info.push_offset(Table::Abbreviations, 0);

        let mut references = Vec::new();
        // What comes after each open entry's children.
        let (mut resumptions, mut next) = (Vec::new(), Some(0));
        while let Some(index) = next {
            let record = &self.records[index as usize];
            let code = self
                .shapes
                .code(record.shape, record.first_child.is_some(), sections);
            let info = &mut sections[Table::Info];
            self.records[index as usize].offset = (info.bytes.len() - start) as u32;
            push_unsigned(&mut info.bytes, code.into());
            for attribute in self.attributes_of(index) {
                self.write_value(attribute.value, info, &mut references);
            }
            let record = &self.records[index as usize];
            resumptions.extend(record.first_child.map(|_| record.next));
            let mut link = record.first_child.or(record.next);
            while link.is_none()
                && let Some(sibling) = resumptions.pop()
            {
                info.bytes.push(0);
                link = sibling;
            }
            next = link.map(NonZeroU32::get);
        }
        let info = &mut sections[Table::Info];
        for (position, target) in references {
            info.patch(position as usize, self.records[target as usize].offset);
        }
        info.close(start);
    }

    fn write_value(&self, value: Value, info: &mut Written, references: &mut Vec<(u32, u32)>) {
        let kept = |bytes: Bytes| &self.kept[bytes.start as usize..][..bytes.length as usize];
        match value {
            Value::Flag => {}
            Value::Unsigned(number) => push_unsigned(&mut info.bytes, number),
            Value::Signed(number) => push_signed(&mut info.bytes, number),
            Value::Entry(target) => {
                references.push((info.position(), target.index));
                info.bytes.extend([0; 4]);
            }
            Value::Address(symbol, offset) => info.push_address(symbol, offset),
            Value::Length(function, start, end) => info.push_length(function, start..end),
            Value::Null => info.bytes.extend([0; 8]),
            Value::Offset(table, offset) => info.push_offset(table, offset),
            Value::Block(bytes) | Value::Expression(bytes) => {
                push_unsigned(&mut info.bytes, bytes.length.into());
                info.bytes.extend_from_slice(kept(bytes));
            }
            Value::AtSymbol(GlobalPlace::InThread(symbol), rest) => {
                push_unsigned(&mut info.bytes, 10 + u64::from(rest.length));
                info.bytes.push(DW_OP_const8u.0);
                info.push_thread_offset(symbol);
                info.bytes.push(DW_OP_form_tls_address.0);
                info.bytes.extend_from_slice(kept(rest));
            }
            Value::AtSymbol(GlobalPlace::Shared(symbol), rest) => {
                push_unsigned(&mut info.bytes, 9 + u64::from(rest.length));
                info.bytes.push(DW_OP_addr.0);
                info.push_address(symbol, 0);
                info.bytes.extend_from_slice(kept(rest));
            }
        }
    }
}
