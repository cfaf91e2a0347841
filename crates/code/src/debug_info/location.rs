//! Where variables are: in one place throughout, or by a list of places for runs of the code.

use gimli::constants::*;
use lindworm_ir::metadata::{Field, Node, dwarf, expression};
use lindworm_ir::{Metadata, Sort};

use super::operations::{append, end_piece, locate};
use super::{Entry, GlobalPlace, Table, UnitWriter, Value};
use crate::{FrameVariable, Moment, SymbolId};

impl<'a> UnitWriter<'a> {
    /// Adds the variable of a `DIGlobalVariableExpression`.
    pub(super) fn add_global(&mut self, pair: Metadata, symbol: Option<GlobalPlace>) -> Option<()> {
        let pair = self.module.metadata.node(pair)?;
        let entry = self.entry(pair.get(Field::Variable)?)?;
        let elements = self.elements(pair.get(Field::Expression));
        if let [dwarf::DW_OP_constu, value, dwarf::DW_OP_stack_value] = *elements {
            self.set(entry, DW_AT_const_value, Value::Unsigned(value));
        }
        let symbol = symbol.filter(|_| expression::fragment(elements).is_none())?;
        self.operations.clear();
        append(&mut self.operations, elements)?;
        let rest = self.tree.keep(&self.operations);
        self.set(entry, DW_AT_location, Value::AtSymbol(symbol, rest));
        Some(())
    }

    /// Sets the location of a function's variable from all that is known of it.
    pub(super) fn set_location(
        &mut self,
        entry: Entry,
        function: SymbolId,
        pieces: &mut Vec<FrameVariable>,
    ) {
        if pieces.iter().all(|piece| piece.extent.is_none()) {
            if self.compose(pieces) {
                let location = self.tree.keep(&self.operations);
                self.set(entry, DW_AT_location, Value::Expression(location));
            }
            return;
        }
        let mut moments = Vec::from_iter(
            pieces
                .iter()
                .filter_map(|it| it.extent)
                .flat_map(<[Moment; 2]>::from),
        );
        moments.order();
        moments.dedup();
        pieces.order_by_key(|piece| std::cmp::Reverse(piece.extent));
        let (mut present, mut list) = (Vec::new(), Vec::<(Moment, Moment, Vec<u8>)>::new());
        for (&from, &to) in moments.iter().zip(&moments[1..]) {
            present.extend(std::iter::from_fn(|| {
                pieces.pop_if(|piece| piece.extent.is_none_or(|it| it.0 <= from))
            }));
            present.retain(|piece| piece.extent.is_none_or(|it| it.1 > from));
            if self.compose(&mut present) {
                match list.last_mut() {
                    Some(last) if last.1 == from && last.2 == self.operations => last.1 = to,
                    _ => list.push((from, to, self.operations.clone())),
                }
            }
        }
        if !list.is_empty() {
            let place = self.sections.add_locations(function, &list);
            self.set(
                entry,
                DW_AT_location,
                Value::Offset(Table::Locations, place),
            );
        }
    }

    /// Makes the operations for a variable that lies whole or in pieces. False if none can be found.
    fn compose(&mut self, pieces: &mut [FrameVariable]) -> bool {
        pieces.order_by_key(|piece| expression::fragment(self.elements(piece.expression)));
        self.operations.clear();
        let mut end = 0;
        for piece in &*pieces {
            let (elements, location) = (self.elements(piece.expression), &mut self.operations);
            let (fragment, length) = (expression::fragment(elements), location.len());
            let (start, bits) = fragment.unwrap_or_default();
            match start.checked_sub(end) {
                None => continue,
                Some(0) => {}
                Some(gap) => end_piece(location, gap),
            }
            if locate(location, piece, elements).is_none() {
                location.truncate(length);
            } else if fragment.is_none() {
                break;
            } else {
                end_piece(location, bits);
                end = start.saturating_add(bits);
            }
        }
        // gdb would take what follows the last piece for zeros.
        if end > 0
            && let Some(rest @ 1..) = self
                .module
                .variable_bits(pieces[0].variable)
                .and_then(|bits| bits.checked_sub(end))
        {
            end_piece(&mut self.operations, rest);
        }
        !self.operations.is_empty()
    }

    fn elements(&self, expression: Option<Metadata>) -> &'a [u64] {
        let node = expression.and_then(|id| self.module.metadata.node(id));
        node.map_or(&[], Node::elements)
    }
}
