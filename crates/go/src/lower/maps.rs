//! Maps. The runtime finds and adds entries; generated code reads, writes and walks them.

use std::mem::offset_of;

use lindworm::{Type, Value};
use smallvec::smallvec;

use super::function::Lowerer;
use super::{Parts, Unit};
use crate::runtime::map::{KEY_OFFSET, Map};
use crate::tree::Expression;
use crate::types::{Kind, Ty};

pub struct Entry {
    pub key: Ty,
    pub value: Ty,
    pub value_offset: u64,
    pub size: u64,
}

impl Unit<'_> {
    pub fn map_entry(&mut self, map: Ty) -> Entry {
        let &Kind::Map(key, value) = self.types.kind(map) else {
            unreachable!("the type is a map")
        };
        let value_offset = KEY_OFFSET as u64 + self.shape(key).size.next_multiple_of(8);
        Entry {
            key,
            value,
            value_offset,
            size: value_offset + self.shape(value).size.next_multiple_of(8),
        }
    }

    pub fn entry_layout(&mut self, map: Ty) -> u32 {
        let (entry, mut words) = (self.map_entry(map), Vec::new());
        self.pointer_words(entry.key, KEY_OFFSET as u64, &mut words);
        self.pointer_words(entry.value, entry.value_offset, &mut words);
        self.layout(entry.size, &words)
    }
}

impl<'p> Lowerer<'_, 'p> {
    /// Calls the runtime with a key on the stack, where the collector keeps it current.
    pub fn map_call(&mut self, name: &str, ty: Ty, map: Value, key: &[Value]) -> Parts {
        let key_type = self.unit.map_entry(ty).key;
        let (slot, descriptor) = (self.slot(key_type), self.descriptor(ty));
        self.store(key_type, key, slot);
        if self
            .types
            .facts(key_type)
            .is_some_and(|it| it.holds_interface)
        {
            let offender = self.runtime("unhashable", &[descriptor, slot])[0];
            let is_fine = self.is_nil(offender);
            let fails = self.not(is_fine);
            self.fail_when(fails, "panicUnhashable", &[offender]);
        }
        self.runtime(name, &[descriptor, map, slot])
    }

    pub fn map_element(&mut self, map: &'p Expression, key: &'p Expression, ty: Ty) -> Parts {
        let (pointer, key, element) = (
            self.scalar(map),
            self.value(key),
            self.types.element(map.ty),
        );
        let address = self.map_call("mapFind", map.ty, pointer, &key)[0];
        let (is_absent, size) = (self.is_nil(address), self.shape(element).size);
        let zeros = self.unit.zeros(&mut self.f, size);
        let address = self.f.select(is_absent, zeros, address);
        let value = self.load(element, address);
        if ty == element {
            return value;
        }
        let is_present = self.not(is_absent);
        self.join(ty, vec![value, smallvec![is_present]])
    }

    /// The address of a key's value, which is added as zero if it is absent.
    pub fn map_slot(&mut self, ty: Ty, map: Value, key: &[Value]) -> Value {
        let is_nil = self.is_nil(map);
        self.fail_when(is_nil, "panicNilMap", &[]);
        self.map_call("mapInsert", ty, map, key)[0]
    }

    pub fn map_literal(&mut self, ty: Ty, entries: &'p [[Expression; 2]]) -> Parts {
        let map = self.runtime("makeMap", &[]);
        for [key, element] in entries {
            let (key, value) = (self.value(key), self.value(element));
            let address = self.map_call("mapInsert", ty, map[0], &key)[0];
            self.store(element.ty, &value, address);
        }
        map
    }

    /// A count in a map's header, which is zero for the nil map.
    fn map_count(&mut self, map: Value, offset: usize) -> Value {
        let (is_nil, zeros) = (
            self.is_nil(map),
            self.unit.zeros(&mut self.f, size_of::<Map>() as u64),
        );
        let header = self.f.select(is_nil, zeros, map);
        let address = self.offset(header, offset as u64);
        self.f.load(Type::I64, address)
    }

    pub fn map_length(&mut self, map: Value) -> Value {
        self.map_count(map, offset_of!(Map, count))
    }

    /// How many entries have ever been in use. An entry keeps its number when the map grows.
    pub fn map_extent(&mut self, map: Value) -> Value {
        self.map_count(map, offset_of!(Map, extent))
    }

    pub fn map_entry_at(&mut self, entry: &Entry, map: Value, index: Value) -> Value {
        let address = self.offset(map, offset_of!(Map, entries) as u64);
        let entries = self.f.load(Type::MANAGED, address);
        self.f
            .gep(self.f.array_type(Type::I8, entry.size), entries, &[index])
    }
}
