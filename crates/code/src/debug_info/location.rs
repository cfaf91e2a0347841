//! Where variables are. One whose expression has anything else than address arithmetic gets no
//! location, and shows as optimized out.

use gimli::constants::{DW_AT_const_value, DW_AT_location};
use gimli::write::{AttributeValue, Expression};
use lindworm_ir::Metadata;
use lindworm_ir::metadata::{Field, Node, dwarf, expression};

use super::{Entry, UnitWriter, address};
use crate::{FrameVariable, SymbolId};

#[allow(non_upper_case_globals)]
fn append(location: &mut Expression, elements: &[u64]) -> Option<()> {
    use dwarf::*;
    for operation in expression::operations(elements) {
        match operation {
            (DW_OP_plus_uconst, &[bytes]) => location.op_plus_uconst(bytes),
            (DW_OP_constu, &[number]) => location.op_constu(number),
            (code @ (DW_OP_deref | DW_OP_plus | DW_OP_minus), _) => {
                location.op(gimli::DwOp(code as u8));
            }
            (DW_OP_LLVM_fragment, _) => {}
            _ => return None,
        }
    }
    Some(())
}

impl<'a> UnitWriter<'a> {
    /// Adds the variable of a `DIGlobalVariableExpression`.
    pub(super) fn add_global(&mut self, pair: Metadata, symbol: Option<SymbolId>) -> Option<()> {
        let pair = self.module.metadata.node(pair)?;
        let entry = self.entry(pair.get(Field::Variable)?)?;
        let elements = self.elements(pair.get(Field::Expression));
        if let [dwarf::DW_OP_constu, value, dwarf::DW_OP_stack_value] = *elements {
            self.set(entry, DW_AT_const_value, AttributeValue::Udata(value));
        }
        let mut location = Expression::new();
        let symbol = symbol.filter(|_| expression::fragment(elements).is_none());
        location.op_addr(address(symbol?, 0));
        append(&mut location, elements)?;
        self.set(entry, DW_AT_location, AttributeValue::Exprloc(location));
        Some(())
    }

    /// Sets the location of a variable that lies in the frame, whole or in pieces.
    pub(super) fn set_frame_location(
        &mut self,
        entry: Entry,
        pieces: &[FrameVariable],
    ) -> Option<()> {
        let fragment =
            |piece: &FrameVariable| expression::fragment(self.elements(piece.expression));
        let mut pieces: Vec<_> = pieces
            .iter()
            .map(|piece| (fragment(piece), piece))
            .collect();
        pieces.sort_by_key(|piece| piece.0);
        let (mut location, mut end) = (Expression::new(), 0);
        pieces.first()?;
        for (fragment, piece) in pieces {
            let (start, bits) = fragment.unwrap_or_default();
            match start.checked_sub(end) {
                None => continue,
                Some(0) => {}
                Some(gap) => location.op_bit_piece(gap, 0),
            }
            location.op_fbreg(piece.offset?.into());
            append(&mut location, self.elements(piece.expression))?;
            if fragment.is_none() {
                break;
            }
            location.op_bit_piece(bits, 0);
            end = start.saturating_add(bits);
        }
        self.set(entry, DW_AT_location, AttributeValue::Exprloc(location));
        Some(())
    }

    fn elements(&self, expression: Option<Metadata>) -> &'a [u64] {
        let node = expression.and_then(|id| self.module.metadata.node(id));
        node.map_or(&[], Node::elements)
    }
}
