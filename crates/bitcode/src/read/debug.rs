//! Debug locations and debug records. Both follow the instruction that they belong to.

use lindworm_ir::Metadata;
use lindworm_ir::metadata::{Field, Node};
use lindworm_ir::{DebugAssignment, DebugOperand, DebugRecord, DebugRecordKind, Inst, Result};

use super::function::BodyReader;
use crate::codes::inst;
use crate::damaged;
use crate::stream::Fields;

impl BodyReader<'_> {
    fn last_inst(&self) -> Result<Inst> {
        let last = self.body.insts().next_back();
        last.ok_or_else(|| damaged("debug information has no instruction"))
    }

    #[inline(always)]
    pub fn read_location(&mut self, code: u32, fields: Fields<'_>) -> Result<()> {
        if code == inst::LOCATION {
            self.location = Some(self.new_location(fields)?);
        }
        let inst = self.last_inst()?;
        self.body.set_location(inst, self.location);
        Ok(())
    }

    #[inline(never)]
    fn new_location(&self, mut fields: Fields<'_>) -> Result<Metadata> {
        let [line, column, scope, inlined_at] = fields.array()?;
        let node = |number| self.buffers.metadata.node(self.module, self.tables, number);
        let inlined_at = inlined_at.checked_sub(1).map(node).transpose()?;
        let column = u16::try_from(column).unwrap_or(0);
        let mut location = Node::location(
            line as u32,
            column,
            node(scope.wrapping_sub(1))?,
            inlined_at,
        );
        if fields.0.iter().any(|&number| number != 0) {
            location.set_number(Field::IsImplicitCode, (fields.or_zero() != 0).into());
            location.set_number(Field::AtomGroup, fields.or_zero());
            location.set_number(Field::AtomRank, fields.or_zero() & 0xff);
        }
        Ok(self
            .buffers
            .metadata
            .graph
            .add(&self.module.metadata, location))
    }

    pub fn read_debug_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let (module, tables, table) = (self.module, self.tables, &self.buffers.metadata);
        let node = |fields: &mut Fields<'_>| table.node(module, tables, fields.next()?);
        let fields = &mut fields;
        let mut record = DebugRecord {
            before: self.last_inst()?,
            kind: match code {
                inst::DEBUG_DECLARE => DebugRecordKind::Declare,
                inst::DEBUG_DECLARE_VALUE => DebugRecordKind::DeclareValue,
                inst::DEBUG_ASSIGN => DebugRecordKind::Assign,
                inst::DEBUG_LABEL => DebugRecordKind::Label,
                _ => DebugRecordKind::Value,
            },
            location: node(fields)?,
            variable: node(fields)?,
            expression: (code != inst::DEBUG_LABEL)
                .then(|| node(fields))
                .transpose()?,
            operand: DebugOperand::List(Box::default()),
            assignment: None,
        };
        match code {
            inst::DEBUG_LABEL => {}
            inst::DEBUG_SIMPLE_VALUE => {
                record.operand = DebugOperand::One(self.untyped(fields)?.value)
            }
            inst::DEBUG_ASSIGN => {
                record.operand = table.operand(module, tables, fields.next()?)?;
                record.assignment = Some(DebugAssignment {
                    id: node(fields)?,
                    address_expression: node(fields)?,
                    address: table.value(module, tables, fields.next()?)?,
                });
            }
            _ => record.operand = table.operand(module, tables, fields.next()?)?,
        }
        self.body.debug_records.push(record);
        Ok(())
    }
}
