//! Nodes: tuples and the specialised kinds, in one representation.

use smallvec::SmallVec;

use super::{Field, Metadata, NodeKind};

/// A metadata node. The [schema](NodeKind::fields) says where each field lies.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Node {
    /// What the node is.
    pub kind: NodeKind,
    /// Whether it differs from every other node, even one with the same contents.
    pub distinct: bool,
    /// The metadata that it refers to; `None` is `null`.
    pub operands: SmallVec<[Option<Metadata>; 4]>,
    /// An expression's elements, or the other fields without the zeros at the end.
    numbers: SmallVec<[u64; 2]>,
}

impl Node {
    /// A node whose fields all have their defaults.
    #[inline]
    pub fn new(kind: NodeKind) -> Self {
        let mut node = Self {
            kind,
            distinct: false,
            operands: SmallVec::from_elem(None, kind.slots().operand_count),
            numbers: SmallVec::new(),
        };
        for schema in kind.defaults() {
            node.set_number(schema.field, schema.default);
        }
        node
    }

    /// `!{...}`.
    pub fn tuple(operands: impl IntoIterator<Item = Option<Metadata>>) -> Self {
        let mut node = Self::new(NodeKind::Tuple);
        node.operands.extend(operands);
        node
    }

    /// `!DIExpression(...)`.
    pub fn expression(elements: &[u64]) -> Self {
        let mut node = Self::new(NodeKind::Expression);
        node.numbers.extend_from_slice(elements);
        node
    }

    /// `!DILocation(...)`.
    #[inline]
    pub fn location(line: u32, column: u16, scope: Metadata, inlined_at: Option<Metadata>) -> Self {
        let length = if column != 0 {
            2
        } else {
            usize::from(line != 0)
        };
        Self {
            kind: NodeKind::Location,
            distinct: false,
            operands: SmallVec::from_buf_and_len([Some(scope), inlined_at, None, None], 2),
            numbers: SmallVec::from_buf_and_len([line.into(), column.into()], length),
        }
    }

    /// A specialised node with its numeric fields, each at its [slot](super::FieldSchema::slot). It
    /// is yet to be given its operands.
    #[inline]
    pub fn from_numbers(kind: NodeKind, numbers: &[u64]) -> Self {
        let length = numbers
            .iter()
            .rposition(|&number| number != 0)
            .map_or(0, |last| last + 1);
        Self {
            kind,
            distinct: false,
            operands: SmallVec::new(),
            numbers: SmallVec::from_slice(&numbers[..length]),
        }
    }

    /// The elements of an expression; none for any other node.
    pub fn elements(&self) -> &[u64] {
        match self.kind {
            NodeKind::Expression => &self.numbers,
            _ => &[],
        }
    }

    /// The operand at `index`, unless it is null or there is none.
    #[inline]
    pub fn operand(&self, index: usize) -> Option<Metadata> {
        *self.operands.get(index)?
    }

    /// What a field refers to, unless it is null or this kind has no such operand.
    #[inline]
    pub fn get(&self, field: Field) -> Option<Metadata> {
        let slot = Some(self.kind.slots().operands[field as usize]);
        self.operand(slot.filter(|&slot| slot != u8::MAX)?.into())
    }

    /// A numeric field; zero if this kind has no such number.
    #[inline]
    pub fn number(&self, field: Field) -> u64 {
        let slot = Some(self.kind.slots().numbers[field as usize]).filter(|&slot| slot != u8::MAX);
        let number = slot.and_then(|slot| self.numbers.get(usize::from(slot)));
        number.copied().unwrap_or(0)
    }

    /// Changes what a field refers to.
    ///
    /// # Panics
    /// If this kind has no such operand.
    #[inline]
    pub fn set(&mut self, field: Field, operand: impl Into<Option<Metadata>>) {
        let slot = self.kind.slots().operands[field as usize];
        assert!(slot != u8::MAX, "the node has this operand");
        self.operands[usize::from(slot)] = operand.into();
    }

    /// Changes a numeric field.
    ///
    /// # Panics
    /// If this kind has no such number.
    #[inline]
    pub fn set_number(&mut self, field: Field, number: u64) {
        let slot = self.kind.slots().numbers[field as usize];
        assert!(slot != u8::MAX, "the node has this number");
        let slot = usize::from(slot);
        if slot < self.numbers.len() {
            self.replace_number(slot, number);
        } else if number != 0 {
            while self.numbers.len() < slot {
                self.numbers.push(0);
            }
            self.numbers.push(number);
        }
    }

    fn replace_number(&mut self, slot: usize, number: u64) {
        self.numbers[slot] = number;
        while self.numbers.last() == Some(&0) {
            self.numbers.pop();
        }
    }

    /// The node after [`set`](Self::set).
    #[inline]
    pub fn with(mut self, field: Field, operand: impl Into<Option<Metadata>>) -> Self {
        self.set(field, operand);
        self
    }

    /// The node after [`set_number`](Self::set_number).
    #[inline]
    pub fn with_number(mut self, field: Field, number: u64) -> Self {
        self.set_number(field, number);
        self
    }

    /// The node, made distinct.
    pub fn into_distinct(mut self) -> Self {
        self.distinct = true;
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_the_node_that_its_fields_make() {
        let [scope, call] = [0, 1].map(Metadata::from_index);
        for (line, column) in [(0, 0), (0, 2), (1, 0), (1, 2)] {
            let built = Node::new(NodeKind::Location)
                .with_number(Field::Line, line.into())
                .with_number(Field::Column, column.into())
                .with(Field::Scope, scope)
                .with(Field::InlinedAt, call);
            assert_eq!(Node::location(line, column, scope, Some(call)), built);
        }
    }
}
