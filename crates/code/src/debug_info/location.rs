//! Where variables are. One whose expression has anything else than address arithmetic gets no
//! location, and shows as optimized out.

use gimli::constants::*;
use lindworm_ir::Metadata;
use lindworm_ir::metadata::{Field, Node, dwarf, expression};

use super::{Entry, UnitWriter, Value};
use crate::dwarf::{push_signed, push_unsigned};
use crate::{FrameVariable, SymbolId};

fn append(location: &mut Vec<u8>, elements: &[u64]) -> Option<()> {
    for operation in expression::operations(elements) {
        match operation {
            (code @ (dwarf::DW_OP_plus_uconst | dwarf::DW_OP_constu), &[number]) => {
                location.push(code as u8);
                push_unsigned(location, number);
            }
            (code @ (dwarf::DW_OP_deref | dwarf::DW_OP_plus | dwarf::DW_OP_minus), _) => {
                location.push(code as u8)
            }
            (dwarf::DW_OP_LLVM_fragment, _) => {}
            _ => return None,
        }
    }
    Some(())
}

/// Ends a piece of a variable. One with no operations is optimized out.
fn end_piece(location: &mut Vec<u8>, bits: u64) {
    location.push(DW_OP_bit_piece.0);
    push_unsigned(location, bits);
    location.push(0);
}

impl<'a> UnitWriter<'a> {
    /// Adds the variable of a `DIGlobalVariableExpression`.
    pub(super) fn add_global(&mut self, pair: Metadata, symbol: Option<SymbolId>) -> Option<()> {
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

    /// Sets the location of a variable that lies in the frame, whole or in pieces.
    pub(super) fn set_frame_location(
        &mut self,
        entry: Entry,
        pieces: &mut Vec<FrameVariable>,
    ) -> Option<()> {
        pieces.retain(|piece| piece.offset.is_some());
        pieces.sort_by_key(|piece| expression::fragment(self.elements(piece.expression)));
        pieces.first()?;
        self.operations.clear();
        let mut end = 0;
        for piece in pieces {
            let (elements, location) = (self.elements(piece.expression), &mut self.operations);
            let fragment = expression::fragment(elements);
            let (start, bits) = fragment.unwrap_or_default();
            match start.checked_sub(end) {
                None => continue,
                Some(0) => {}
                Some(gap) => end_piece(location, gap),
            }
            location.push(DW_OP_fbreg.0);
            push_signed(location, piece.offset?.into());
            append(location, elements)?;
            if fragment.is_none() {
                break;
            }
            end_piece(location, bits);
            end = start.saturating_add(bits);
        }
        let location = self.tree.keep(&self.operations);
        self.set(entry, DW_AT_location, Value::Expression(location));
        Some(())
    }

    fn elements(&self, expression: Option<Metadata>) -> &'a [u64] {
        let node = expression.and_then(|id| self.module.metadata.node(id));
        node.map_or(&[], Node::elements)
    }
}
