//! Copies between open functions and bodies, in time that follows the size of the function.

use smallvec::SmallVec;

use super::{Node, OpenBodies, OpenBody, Place};
use crate::copy::{Mapping, copy_record};
use crate::{Attachment, Block, Body, Inst, Module, Type, Value, ValueKind};

/// An open function as it was at one moment. It is not verified.
pub struct Snapshot {
    /// The copy. Its instructions are the function's, in order.
    pub body: Body,
    /// The first operand that is an instruction or block from outside the function. The copy has
    /// `poison` or its entry in the place of each.
    pub stray: Option<Value>,
}

struct Copier<'a, M> {
    open: &'a mut OpenBodies,
    module: &'a Module,
    map: &'a mut M,
    /// The number of the first argument, and of the first block.
    base: u32,
    stray: Option<Value>,
}

impl OpenBodies {
    /// Copies a function as it is now. `map` gets all but its own instructions and blocks.
    /// The records after a block's last instruction are left out.
    pub fn snapshot(
        &mut self,
        module: &Module,
        source: OpenBody,
        has_names: bool,
        map: &mut impl Mapping,
    ) -> Snapshot {
        let (base, inst_count, block_count) = self.number(source);
        let mut body = Body::default();
        body.reserve(inst_count, 2 * inst_count);
        body.reserve_blocks(block_count);
        let types = self
            .arguments_of(source)
            .iter()
            .map(|&it| map.ty(self.ty(it)));
        body.reset(&types.collect::<SmallVec<[Type; 8]>>());
        let mut copier = Copier {
            open: self,
            module,
            map,
            base,
            stray: None,
        };
        let mut next = copier.open.first_block(source);
        while let Some(block) = next {
            copier.copy_block(block, &mut body);
            next = copier.open.next_block(block);
        }
        let stray = copier.stray;
        if has_names {
            self.copy_names(source, &mut body);
        }
        Snapshot { body, stray }
    }

    /// Numbers a function's nodes from a base that is above all earlier numbers. Gives that, and the
    /// counts of instructions and blocks.
    fn number(&mut self, body: OpenBody) -> (u32, usize, usize) {
        if self.last_number > u32::MAX / 2 {
            let nodes = self.inst_nodes.iter_mut().chain(&mut self.block_nodes);
            nodes.for_each(|node| node.number = 0);
            self.last_number = 0;
        }
        let (base, data) = (self.last_number + 1, &self.bodies[body.index()]);
        let (mut next_inst, mut next_block) = (base, base);
        for argument in &data.arguments {
            self.inst_nodes[argument.index()].number = next_inst;
            next_inst += 1;
        }
        let mut block = data.blocks.first;
        while let Some(node) = self.block_nodes.get_mut(block as usize) {
            let mut inst = self.block_ends[block as usize].first;
            (node.number, next_block, block) = (next_block, next_block + 1, node.next);
            while let Some(node) = self.inst_nodes.get_mut(inst as usize) {
                (node.number, next_inst, inst) = (next_inst, next_inst + 1, node.next);
            }
        }
        self.last_number = next_inst.max(next_block);
        (
            base,
            (next_inst - base) as usize,
            (next_block - base) as usize,
        )
    }

    /// Gives its names to a snapshot of a function that has not changed since.
    pub fn copy_names(&self, source: OpenBody, body: &mut Body) {
        if !self.has_names() {
            return;
        }
        body.reserve_names();
        let insts = self
            .arguments_of(source)
            .iter()
            .copied()
            .chain(self.insts(source));
        for (index, inst) in insts.enumerate() {
            if !self.name(inst).is_empty() && self.ty(inst) != Type::VOID {
                body.set_name(Inst::from_index(index), self.name(inst));
            }
        }
        for (index, block) in self.blocks(source).enumerate() {
            if !self.block_name(block).is_empty() {
                body.set_block_name(Block::from_index(index), self.block_name(block));
            }
        }
    }

    /// The other way: copies a valid body's instructions into empty blocks, one for each of its own.
    /// `target` must have its parameters. `map` gets all but its own instructions and blocks.
    pub fn fill(
        &mut self,
        target: OpenBody,
        blocks: &[Block],
        body: &Body,
        map: &mut impl Mapping,
    ) {
        let mut ids = self.arguments_of(target).to_vec();
        // Operands may name what comes later, so they wait until everything has its id.
        for inst in body.insts() {
            let operation = self.table.copy_operation(body, inst, map);
            ids.push(self.create(operation, &[]));
        }
        let mut map = Filler {
            ids: &ids,
            blocks,
            map,
        };
        let mut operands = SmallVec::<[Value; 16]>::new();
        for (original, &block) in body.blocks().zip(blocks) {
            self.set_block_name(block, body.block_name(original));
            for inst in body.block_insts(original) {
                operands.clear();
                operands.extend(body.operands(inst).iter().map(|&it| map.value(it)));
                self.set_operands(ids[inst.index()], &operands);
                self.set_location(
                    ids[inst.index()],
                    body.location(inst).map(|it| map.metadata(it)),
                );
                self.place_ahead(ids[inst.index()], Place::End(block));
            }
        }
        for (index, &id) in ids.iter().enumerate() {
            let name = body.name(Inst::from_index(index));
            if name != self.name(id) {
                self.set_name(id, name);
            }
        }
        for it in &body.attachments {
            self.attach(
                ids[it.inst.index()],
                map.map.metadata_kind(it.kind),
                map.metadata(it.node),
            );
        }
        for record in &body.debug_records {
            let before = ids[record.before.index()];
            self.add_record(before.into(), copy_record(record, before, &mut map));
        }
        for &(label, block) in &body.labels {
            self.set_label(blocks[block.index()], map.map.label(label));
        }
    }
}

struct Filler<'a, M> {
    ids: &'a [Inst],
    blocks: &'a [Block],
    map: &'a mut M,
}

impl<M: Mapping> Mapping for Filler<'_, M> {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        match value.kind() {
            ValueKind::Inst(inst) => self.ids[inst.index()].into(),
            ValueKind::Wrapped(inst) => Value::wrapped(self.ids[inst.index()]),
            ValueKind::Block(block) => self.blocks[block.index()].into(),
            _ => self.map.value(value),
        }
    }

    fn metadata(&mut self, metadata: crate::Metadata) -> crate::Metadata {
        self.map.metadata(metadata)
    }
}

impl<M: Mapping> Copier<'_, M> {
    fn copy_block(&mut self, block: Block, body: &mut Body) {
        let copy = body.start_block();
        if let Some(label) = self.open.label(block) {
            body.labels.push((self.map.label(label), copy));
        }
        let has_more = self.open.has_locations()
            || !self.open.attachments.is_empty()
            || !self.open.records.is_empty();
        let mut next = self.open.first(block);
        while let Some(inst) = next {
            let operation = body.copy_operation(self.open, inst, self.map);
            let slots = self.open.operand_range(inst);
            let operands = slots.map(|slot| self.value(self.open.operand_pool()[slot]));
            let copy = body.push_each(operation, operands);
            if has_more {
                self.copy_metadata(inst, copy, body);
            }
            next = self.open.next(inst);
        }
    }

    #[inline(never)]
    fn copy_metadata(&mut self, inst: Inst, copy: Inst, body: &mut Body) {
        body.set_location(
            copy,
            self.open.location(inst).map(|it| self.map.metadata(it)),
        );
        for &(kind, node) in self.open.attachments(inst) {
            let (kind, node) = (self.map.metadata_kind(kind), self.map.metadata(node));
            body.attachments.push(Attachment {
                inst: copy,
                kind,
                node,
            });
        }
        // A record is no use, so it may name what has gone.
        let stray = self.stray;
        for id in SmallVec::<[_; 4]>::from_slice(self.open.records_at(inst.into())) {
            let record = self.open.record(id).expect("it is listed").0.clone();
            body.debug_records.push(copy_record(&record, copy, self));
        }
        self.stray = stray;
    }

    #[inline]
    fn number(&self, node: Option<&Node>) -> Option<u32> {
        node?.number.checked_sub(self.base)
    }

    /// An instruction that has been forwarded, or is a stray.
    fn absent(&mut self, inst: Inst) -> Value {
        let resolved = self.open.resolve(inst.into());
        if resolved != inst.into() {
            return self.value(resolved);
        }
        self.stray.get_or_insert(resolved);
        self.map
            .value(self.module.poison(self.open.type_of_stray(inst)).into())
    }

    #[cold]
    fn wrapped(&mut self, inst: Inst) -> Value {
        let (value, store) = (self.open.resolve(inst.into()), &self.module.metadata);
        let own = value
            .as_inst()
            .and_then(|it| self.number(self.open.inst_nodes.get(it.index())));
        match (own, value.as_constant()) {
            (Some(number), _) => Value::wrapped(Inst(number)),
            (_, Some(constant)) => self.map.value(store.add_constant(constant).into()),
            _ => self.map.value(store.add_tuple([]).into()),
        }
    }
}

impl<M: Mapping> Mapping for Copier<'_, M> {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        if let Some(inst) = value.as_inst() {
            return match self.number(self.open.inst_nodes.get(inst.index())) {
                Some(number) => Inst(number).into(),
                None => self.absent(inst),
            };
        }
        match value.kind() {
            ValueKind::Block(block) => {
                let number = self.number(self.open.block_nodes.get(block.index()));
                if number.is_none() {
                    self.stray.get_or_insert(value);
                }
                number.map_or(Block::ENTRY, Block).into()
            }
            ValueKind::Wrapped(inst) => self.wrapped(inst),
            _ if value.as_small().is_some() => value,
            _ => self.map.value(value),
        }
    }

    fn metadata(&mut self, metadata: crate::Metadata) -> crate::Metadata {
        self.map.metadata(metadata)
    }
}

impl Body {
    /// Changes a body, verified or not, as an open function in which it keeps its ids. The body is
    /// then numbered anew. Gives what the change gave, and any [stray](Snapshot::stray).
    pub fn rewrite<R>(
        &mut self,
        module: &Module,
        change: impl FnOnce(&mut OpenBodies, OpenBody) -> R,
    ) -> (R, Option<Value>) {
        let metadata = std::mem::take(&mut self.metadata);
        let (mut open, body) = OpenBodies::of(std::mem::take(self));
        let outcome = change(&mut open, body);
        let snapshot = open.snapshot(module, body, true, &mut |value| value);
        *self = snapshot.body;
        self.metadata = metadata;
        (outcome, snapshot.stray)
    }
}
