//! Keeps what debug records say about variables true while code goes away or is copied.
//!
//! A record holds until the next one for its variable. So one that is dropped would leave a stale
//! value on show, and a record that says "unknown" takes its place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Editor, Place};
use crate::metadata::{Field, Node, dwarf, expression};
use crate::{Block, DebugOperand, DebugRecord, DebugRecordKind, Inst, Opcode, Sort, Type, Value};

/// An expression that would get more elements is given up.
const MAX_ELEMENTS: usize = 24;

impl Editor<'_> {
    /// Says at the start of each of `later` that the variables which some blocks set are unknown.
    pub fn forget_variables(&mut self, blocks: &[Block], later: &[Block]) {
        if !self.has_records() {
            return;
        }
        let (store, mut seen) = (&self.module.metadata, FxHashSet::default());
        let forgotten = |record: &DebugRecord| {
            let part = expression::fragment(store.node(record.expression?)?.elements());
            let call = store.node(record.location)?.get(Field::InlinedAt);
            let elements = part.map(|(start, bits)| [dwarf::DW_OP_LLVM_fragment, start, bits]);
            let is_new = record.kind != DebugRecordKind::Declare
                && seen.insert((record.variable, call, part));
            is_new.then(|| DebugRecord {
                kind: DebugRecordKind::Value,
                operand: self.unknown(),
                expression: Some(store.add(Node::expression(elements.as_slice().as_flattened()))),
                assignment: None,
                ..*record
            })
        };
        let all = blocks.iter().flat_map(|&block| self.records_in(block));
        let records = Vec::from_iter(all.filter_map(forgotten));
        for &block in later.iter().filter(|_| !records.is_empty()) {
            self.add_records_first(block, &records);
        }
    }

    /// The same wherever control went from blocks that are about to be removed. It may be that their
    /// work is now done in another way.
    pub fn forget_variables_after(&mut self, blocks: &[Block]) {
        let mut left: FxHashSet<Block> = blocks.iter().copied().collect();
        let all = left.clone();
        for &first in blocks {
            let mut region = Vec::from_iter(left.take(&first));
            let (mut later, mut next) = (Vec::new(), 0);
            while let Some(&block) = region.get(next) {
                next += 1;
                let successors = self
                    .first(block)
                    .into_iter()
                    .flat_map(|_| self.successors(block));
                later.extend(successors.clone().filter(|to| !all.contains(to)));
                region.extend(
                    successors
                        .chain(self.predecessors(block))
                        .filter(|it| left.remove(it)),
                );
            }
            later.order();
            later.dedup();
            later.retain(|&block| {
                self.first(block).is_some() && self.opcode(self.terminator(block)).is_terminator()
            });
            self.forget_variables(&region, &later);
        }
    }

    /// Takes a value from the records outside some blocks, which are about to be copied. Those wait
    /// for [`resume_records`](Self::resume_records) if a stack slot will carry the value to them.
    pub fn suspend_records(
        &mut self,
        value: Inst,
        is_inside: impl Fn(Block) -> bool,
        slot: Option<Inst>,
    ) {
        let Some(mentions) = self.records.mentions.remove(&value) else {
            return;
        };
        let (inside, outside): (Vec<u32>, Vec<u32>) = mentions.iter().partition(|&&index| {
            matches!(self.records.place(index), Place::Before(inst) if !self.is_removed(inst) && is_inside(self.block_of(inst)))
        });
        self.records.mentions.insert(value, inside);
        for &index in &outside {
            self.set_recorded(index, self.module.poison(self.ty(value)).into());
        }
        self.records
            .waiting
            .extend(slot.map(|slot| (slot, outside)));
    }

    /// Gives each record that waits for a slot what that holds before its instruction, if known.
    pub fn resume_records(&mut self, slot: Inst, held: impl Fn(&Self, Inst) -> Option<Value>) {
        let mut known = FxHashMap::default();
        for index in self.records.waiting.remove(&slot).unwrap_or_default() {
            if let Place::Before(inst) = self.records.place(index)
                && !self.is_removed(inst)
                && let Some(value) = *known.entry(inst).or_insert_with(|| held(self, inst))
            {
                self.set_recorded(index, value);
            }
        }
    }

    fn set_recorded(&mut self, index: u32, value: Value) {
        if let Some(record) = &mut self.records.entries[index as usize].record {
            record.operand = DebugOperand::One(value);
            if let Some(inst) = value.as_inst() {
                self.records.mentions.entry(inst).or_default().push(index);
            }
        }
    }

    /// Has the records that name an instruction, which is about to go, compute it from its operand.
    #[inline(never)]
    pub(super) fn salvage(&mut self, inst: Inst) {
        let Some(mentions) = self.records.mentions.remove(&inst) else {
            return;
        };
        let Some(steps) = self.as_operations(inst) else {
            return;
        };
        let store = &self.module.metadata;
        for index in mentions {
            let Some(record) = &mut self.records.entries[index as usize].record else {
                continue;
            };
            let old = record
                .expression
                .and_then(|it| store.node(it))
                .map_or(&[][..], Node::elements);
            let (own, part) =
                old.split_at(old.len() - 3 * usize::from(expression::fragment(old).is_some()));
            let end: &[u64] = match expression::operations(own).last() {
                None => &[dwarf::DW_OP_stack_value],
                Some((dwarf::DW_OP_stack_value | dwarf::DW_OP_deref, _)) => &[],
                Some(_) => continue,
            };
            let is_listed = matches!(
                own,
                [dwarf::DW_OP_LLVM_arg | dwarf::DW_OP_LLVM_entry_value, ..]
            );
            if !is_listed && steps.len() + old.len() <= MAX_ELEMENTS {
                record.expression =
                    Some(store.add(Node::expression(&[&steps, own, end, part].concat())));
                self.set_recorded(index, self.operand(inst, 0));
            }
        }
    }

    /// DWARF's operations for an instruction on a word and perhaps a literal.
    fn as_operations(&self, inst: Inst) -> Option<Vec<u64>> {
        use Opcode::*;
        let width = |ty: Type| match ty {
            Type::PTR => Some(self.module.types.data_layout().pointer_bits(0).into()),
            _ => ty.int_bits().filter(|&bits| bits <= 64).map(u64::from),
        };
        let (opcode, to) = (self.opcode(inst), width(self.ty(inst))?);
        let convert = |bits, encoding| [dwarf::DW_OP_LLVM_convert, bits, encoding];
        let cut = convert(to, dwarf::DW_ATE_unsigned);
        let (operation, number) = match (opcode, self.operands(inst)) {
            (ZExt | SExt | Trunc | PtrToInt | IntToPtr | Freeze, &[source]) => {
                let encoding = if opcode == SExt {
                    dwarf::DW_ATE_signed
                } else {
                    dwarf::DW_ATE_unsigned
                };
                return Some([convert(width(self.value_type(source))?, encoding), cut].concat());
            }
            (GetElementPtr, &[_, index]) => {
                let size = self.module.types.layout(self.source_type(inst)).ok()?.size;
                (
                    dwarf::DW_OP_plus,
                    (self.module.as_signed(index)? as u64).wrapping_mul(size),
                )
            }
            (Add | Sub | Mul | And | Or | Xor | Shl | LShr, &[_, literal]) => {
                let operation = match opcode {
                    Add => dwarf::DW_OP_plus,
                    Sub => dwarf::DW_OP_minus,
                    Mul => dwarf::DW_OP_mul,
                    And => dwarf::DW_OP_and,
                    Or => dwarf::DW_OP_or,
                    Xor => dwarf::DW_OP_xor,
                    Shl => dwarf::DW_OP_shl,
                    _ => dwarf::DW_OP_shr,
                };
                (operation, self.module.as_unsigned(literal)? as u64)
            }
            _ => return None,
        };
        let cut = if to < 64 { &cut[..] } else { &[] };
        Some([&[dwarf::DW_OP_constu, number, operation], cut].concat())
    }
}
