//! The numeric fields of a specialised node, while its record is read.

use lindworm_ir::metadata::{ABSENT, Field, FieldKind, FieldSchema, Node, NodeKind};

use crate::layouts::{Item, LANGUAGE_NAME, POINTER_AUTH};

/// No kind of node has more.
const MOST: usize = 12;

pub struct Numbers {
    kind: NodeKind,
    slots: [u64; MOST],
}

impl Numbers {
    #[inline]
    pub fn new(kind: NodeKind) -> Self {
        let mut slots = [0; MOST];
        for schema in kind.defaults() {
            slots[usize::from(schema.slot)] = schema.default;
        }
        Self { kind, slots }
    }

    /// The node, without its operands.
    #[inline]
    pub fn into_node(self) -> Node {
        Node::from_numbers(self.kind, &self.slots)
    }

    /// Sets the fields that an item stands for.
    pub fn unpack(&mut self, item: Item, number: u64) {
        match item {
            Item::Optional(field) => self.set(field, number.wrapping_sub(1)),
            Item::Word(field) if number != u32::MAX.into() => self.set(field, number),
            Item::Language if number & LANGUAGE_NAME != 0 => {
                self.set(Field::SourceLanguageName, number)
            }
            Item::Language => self.set(Field::Language, number),
            Item::PointerAuth if number != 0 => {
                for (field, start, width) in POINTER_AUTH {
                    self.slots[usize::from(self.schema(field).slot)] =
                        number >> start & ((1 << width) - 1);
                }
            }
            _ => {}
        }
    }

    fn schema(&self, field: Field) -> &'static FieldSchema {
        self.kind.field(field).expect("the layout's field")
    }

    pub fn set(&mut self, field: Field, number: u64) {
        self.put(self.schema(field), number);
    }

    /// Sets a field, dropping the bits that it has no room for, as LLVM does.
    #[inline]
    pub fn put(&mut self, schema: &FieldSchema, number: u64) {
        self.slots[usize::from(schema.slot)] = match schema.kind {
            _ if number == ABSENT && schema.default == ABSENT => number,
            FieldKind::Bool => (number != 0).into(),
            FieldKind::Signed => number as i32 as u64,
            FieldKind::Unsigned(most) | FieldKind::Named(_, most) => {
                number & u64::MAX >> most.leading_zeros()
            }
            _ => number & u64::from(u32::MAX),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_has_room_and_starts_with_its_defaults() {
        for &kind in NodeKind::ALL {
            assert!(kind.fields().iter().filter(|it| !it.is_operand()).count() <= MOST);
            let mut node = Numbers::new(kind).into_node();
            node.operands.resize(kind.operand_count(), None);
            assert_eq!(node, Node::new(kind));
        }
    }
}
