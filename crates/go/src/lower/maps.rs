//! Maps, which are those of the library's `internal/runtime/maps`.

use lindworm::{Type, Value};

use super::Parts;
use super::data::ZEROS_SIZE;
use super::descriptors::MAX_IN_SLOT;
use super::function::Lowerer;
use crate::tree::Expression;
use crate::types::{Basic, Kind, Ty};

/// The runtime's functions for a key that is anywhere in memory, four bytes, a word, a pointer or a string.
type Family = [&'static str; 5];

const FIND: Family = [
    "mapFind",
    "mapFind32",
    "mapFind64",
    "mapFind64",
    "mapFindString",
];
const INSERT: Family = [
    "mapInsert",
    "mapInsert32",
    "mapInsert64",
    "mapInsertPointer",
    "mapInsertString",
];
const DELETE: Family = [
    "mapDelete",
    "mapDelete32",
    "mapDelete64",
    "mapDelete64",
    "mapDeleteString",
];

/// A literal with this many constant entries is filled from a table.
const MIN_TABLED: usize = 8;

impl Lowerer<'_, '_> {
    fn map_call(&mut self, family: Family, ty: Ty, map: Value, key: &[Value]) -> Parts {
        let &Kind::Map(key_type, element) = self.types.kind(ty) else {
            unreachable!("the type is a map")
        };
        let (mut arguments, layout) = (vec![self.descriptor(ty), map], self.types.layout(key_type));
        let is_fast = self.types.size(element) <= MAX_IN_SLOT;
        let member = match self.shape(key_type).leaves() {
            [(_, Type::I32)] if is_fast && layout.is_plain => 1,
            [(_, Type::I64)] if is_fast && layout.is_plain => 2,
            [(_, Type::MANAGED)] if is_fast && layout.is_plain => 3,
            _ if is_fast && self.types.is(key_type, Basic::is_string) => 4,
            _ => 0,
        };
        match member {
            0 => arguments.push(self.lend(key_type, key)),
            3 if family != INSERT => arguments.push(self.f.ptrtoint(key[0], Type::I64)),
            _ => arguments.extend(key),
        }
        self.runtime(family[member], &arguments)
    }

    /// An element or zero, and whether it is there.
    pub fn map_element(
        &mut self,
        map: &'static Expression,
        key: &'static Expression,
    ) -> (Parts, Value) {
        let (pointer, key) = (self.scalar(map), self.borrowed(key));
        self.look_up(map.ty, pointer, &key)
    }

    pub fn look_up(&mut self, ty: Ty, map: Value, key: &[Value]) -> (Parts, Value) {
        let (found, element) = (self.map_call(FIND, ty, map, key), self.types.element(ty));
        let value = match self.types.size(element) <= ZEROS_SIZE {
            true => self.load(element, found[0]),
            false => self.or_zero(element, found[1], |this| this.load(element, found[0])),
        };
        (value, found[1])
    }

    /// The address of a key's element, which is added as zero if it is absent.
    pub fn map_slot(&mut self, ty: Ty, map: Value, key: &[Value]) -> Value {
        self.map_call(INSERT, ty, map, key)[0]
    }

    pub fn delete(&mut self, map: &'static Expression, key: &'static Expression) -> Parts {
        let (pointer, key) = (self.scalar(map), self.borrowed(key));
        self.map_call(DELETE, map.ty, pointer, &key)
    }

    pub fn make_map(&mut self, ty: Ty, size: Value) -> Parts {
        if size == self.word(0) {
            return self.runtime("makeEmptyMap", &[]);
        }
        let arguments = [self.descriptor(ty), size];
        self.runtime("makeMap", &arguments)
    }

    pub fn map_literal(&mut self, ty: Ty, entries: &'static [[Expression; 2]]) -> Parts {
        let (map, count) = (
            self.make_map(ty, self.word(entries.len() as u64)),
            entries.len() as u64,
        );
        if entries.len() >= MIN_TABLED
            && entries
                .iter()
                .flatten()
                .all(|it| self.unit.is_constant_data(self.body, it))
        {
            let [keys, elements] = [0, 1].map(|side| {
                let spot = self.unit.constant_array(
                    &mut self.f,
                    self.code.instance,
                    entries.iter().map(|it| &it[side]),
                );
                self.pointer_to(spot)
            });
            let arguments = [
                self.descriptor(ty),
                map[0],
                keys,
                elements,
                self.word(count),
            ];
            self.runtime("fillMap", &arguments);
            return map;
        }
        for [key, element] in entries {
            let (key, value) = (self.owned_value(key), self.value(element));
            let address = self.map_slot(ty, map[0], &key);
            self.store(element.ty, &value, address);
        }
        map
    }
}
