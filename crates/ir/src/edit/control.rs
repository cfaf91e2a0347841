//! Edges, and the edits of control flow that keep phis right.
//!
//! A phi has one entry for each edge, so a block that is reached twice from another is named twice.

use smallvec::SmallVec;

use super::{Editor, Place, Use};
use crate::{Block, Inst, Opcode, Operation, Type, Value};

/// A phi with more operands also looks for an entry in its block's list of mentions.
const SHORT_PHI: usize = 32;

impl Editor<'_> {
    /// The blocks that a block can go to, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        self.destinations(self.terminator(block))
    }

    /// The blocks that can go to a block, once for each edge.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        let edges = self.slots(self.blocks[block.index()].first_edge);
        edges.map(|(_, terminator)| self.block_of(terminator))
    }

    /// The operands of terminators that lead to a block.
    pub fn edges_into(&self, block: Block) -> impl Iterator<Item = Use> + Clone + '_ {
        let edges = self.slots(self.blocks[block.index()].first_edge);
        edges.map(|slot| self.as_use(slot))
    }

    /// The source of the edge, if exactly one leads to a block.
    #[inline]
    pub fn only_predecessor(&self, block: Block) -> Option<Block> {
        let mut predecessors = self.predecessors(block);
        predecessors
            .next()
            .filter(|_| predecessors.next().is_none())
    }

    /// Where a block goes, if it ends in an unconditional `br`.
    #[inline(always)]
    pub fn only_successor(&self, block: Block) -> Option<Block> {
        let terminator = self.terminator(block);
        (self.opcode(terminator) == Opcode::Br).then(|| self.block_operand(terminator, 0))
    }

    /// The position of a value that a phi takes from a block.
    #[inline]
    pub fn incoming_position(&self, phi: Inst, from: Block) -> Option<usize> {
        if self.operands(phi).len() <= SHORT_PHI {
            return self
                .incoming(phi)
                .position(|it| it.1 == from)
                .map(|at| 2 * at);
        }
        // The entry is in both lists, so the search ends with the shorter one.
        let mentions = self.slots(self.blocks[from.index()].first_mention);
        let mut pairs = mentions.zip(self.incoming(phi).enumerate());
        pairs.find_map(|(mention, (at, (_, block)))| match mention.1 == phi {
            true => Some(self.as_use(mention).position - 1),
            false => (block == from).then_some(2 * at),
        })
    }

    /// The value that a phi takes from a predecessor.
    #[inline]
    pub fn incoming_value(&self, phi: Inst, from: Block) -> Value {
        let position = self.incoming_position(phi, from);
        self.operand(phi, position.expect("the phi has an entry for each edge"))
    }

    /// What `value` is on the edge between two blocks: a phi of `to` gives its entry.
    #[inline]
    pub fn value_on_edge(&self, value: Value, from: Block, to: Block) -> Value {
        match self.made_by(value, Opcode::Phi) {
            Some(phi) if self.block_of(phi) == to => self.incoming_value(phi, from),
            _ => value,
        }
    }

    /// Adds a phi without entries at the start of a block.
    pub fn add_phi(&mut self, block: Block, ty: Type) -> Inst {
        let place = self.first(block).map_or(Place::End(block), Place::Before);
        self.insert(place, Operation::new(Opcode::Phi, ty), &[])
    }

    /// Gives a phi one more entry.
    #[inline]
    pub fn add_incoming(&mut self, phi: Inst, value: impl Into<Value>, from: Block) {
        self.push_operands(phi, &[value.into(), from.into()]);
    }

    /// Gives each phi of `to` an entry for a new edge, with the value that it takes from `like`.
    pub fn add_incoming_like(&mut self, to: Block, from: Block, like: Block) {
        for phi in self.phi_list(to) {
            self.add_incoming(phi, self.incoming_value(phi, like), from);
        }
    }

    /// Takes one edge's entry out of each phi of `to`.
    pub fn remove_incoming(&mut self, from: Block, to: Block) {
        let mut next = self.first(to);
        while let Some(phi) = next.filter(|&it| self.opcode(it) == Opcode::Phi) {
            next = self.next(phi);
            if let Some(position) = self.incoming_position(phi, from) {
                self.remove_pair(phi, position);
            }
        }
    }

    /// Makes every phi that names `old` name `new`.
    pub fn rename_incoming(&mut self, old: Block, new: Block) {
        loop {
            let first = self.slots(self.blocks[old.index()].first_mention).next();
            match first {
                Some((slot, phi)) => self.set_slot(phi, slot, new.into()),
                None => return,
            }
        }
    }

    /// Removes a block's terminator, and its edges' entries from phis.
    pub fn remove_terminator(&mut self, block: Block) {
        for successor in self.successors(block).collect::<SmallVec<[_; 4]>>() {
            self.remove_incoming(block, successor);
        }
        self.remove(self.terminator(block));
    }

    /// Makes a block go straight to one of its successors. Keeps phis right.
    pub fn branch_only_to(&mut self, block: Block, target: Block) {
        let mut others: SmallVec<[_; 4]> = self.successors(block).collect();
        let kept = others.iter().position(|&successor| successor == target);
        others.swap_remove(kept.expect("the target is a successor"));
        for successor in others {
            self.remove_incoming(block, successor);
        }
        let terminator = self.terminator(block);
        self.rewrite(
            terminator,
            Operation::new(Opcode::Br, Type::VOID),
            &[target.into()],
        );
        self.retain_attachments(terminator, |kind| kind == crate::MetadataKind::LOOP);
    }

    /// Replaces an instruction and the rest of its block by `unreachable`. Keeps phis right.
    pub fn make_unreachable(&mut self, first: Inst) {
        let (block, location) = (self.block_of(first), self.location(first));
        self.remove_terminator(block);
        while self.is_placed(first) {
            self.remove(self.terminator(block));
        }
        let end = self.insert(block, Operation::new(Opcode::Unreachable, Type::VOID), &[]);
        self.set_location(end, location);
    }

    /// Removes a block that never runs. Keeps phis right. Edges into it must go too.
    ///
    /// A block whose address is taken stays, as a lone `unreachable`.
    pub fn remove_block(&mut self, block: Block) {
        self.remove_blocks(&[block]);
    }

    /// The same for several.
    pub fn remove_blocks(&mut self, blocks: &[Block]) {
        if self.has_records() {
            self.forget_variables_after(blocks);
        }
        blocks.iter().for_each(|&block| self.discard_block(block));
    }

    fn discard_block(&mut self, block: Block) {
        match self.first(block) {
            Some(first) if self.has_label(block) => self.make_unreachable(first),
            Some(_) => {
                self.remove_terminator(block);
                while self.first(block).is_some() {
                    self.remove(self.terminator(block));
                }
            }
            None => {}
        }
        if !self.has_label(block) {
            self.unlink_block(block);
        }
    }

    /// Moves `first` and all after it to the end of `to`, with their debug records.
    fn move_tail(&mut self, first: Inst, to: Block) {
        let from = self.block_of(first);
        let mut next = Some(first);
        while let Some(inst) = next {
            next = self.next(inst);
            self.detach(inst);
            self.attach(inst, Place::End(to));
        }
        self.rename_incoming(from, to);
        self.flow_version += 1;
    }

    /// Moves an instruction and all after it to a new block, which the old one then goes to.
    pub fn split_block(&mut self, first: Inst) -> Block {
        let head = self.block_of(first);
        let tail = self.add_block_after(head);
        self.move_tail(first, tail);
        let location = self.location(first);
        self.at(head).located(location).br(tail);
        tail
    }

    /// Appends a block to its only predecessor, whose only successor it is.
    pub fn merge_into_predecessor(&mut self, block: Block) {
        let head = self.only_predecessor(block).expect("one edge leads here");
        for phi in self.phi_list(block) {
            self.replace(phi, self.operand(phi, 0));
        }
        self.remove(self.terminator(head));
        self.move_tail(self.first_non_phi(block), head);
        self.unlink_block(block);
    }

    /// Whether a block can be put on an edge: not on an unwinding or a computed one.
    pub fn can_split_edge(&self, from: Block, to: Block) -> bool {
        match self.opcode(self.terminator(from)) {
            Opcode::Br | Opcode::CondBr | Opcode::Switch => true,
            Opcode::Invoke => !self.is_pad(to),
            _ => false,
        }
    }

    /// Puts a new block on one edge, given as the terminator's operand. Keeps phis right.
    pub fn split_edge(&mut self, Use { user, position }: Use) -> Block {
        let (from, to) = (self.block_of(user), self.block_operand(user, position));
        let between = self.add_block_after(from);
        self.set_operand(user, position, between);
        let location = self.location(user);
        self.at(between).located(location).br(to);
        for phi in self.phi_list(to) {
            let position = self.incoming_position(phi, from).expect("an entry");
            self.set_operand(phi, position + 1, between);
        }
        between
    }

    /// The first of a block's edges to another.
    pub fn edge(&self, from: Block, to: Block) -> Use {
        let user = self.terminator(from);
        let position = self.operands(user).iter().rposition(|&it| it == to.into());
        let position = position.expect("the edge exists");
        Use { user, position }
    }

    /// Leads some edges into `to` through one new block, with phis of its own where they differ.
    pub fn split_edges(&mut self, edges: &[Use], to: Block) -> Block {
        let between = self.add_block_before(to);
        let location = self.location(edges[0].user);
        self.at(between).located(location).br(to);
        for phi in self.phi_list(to) {
            let mut entries: SmallVec<[Value; 8]> = SmallVec::new();
            for edge in edges {
                let from = self.block_of(edge.user);
                let position = self.incoming_position(phi, from).expect("an entry");
                entries.extend([self.operand(phi, position), from.into()]);
                self.remove_pair(phi, position);
            }
            let mut value = entries[0];
            if entries.iter().step_by(2).any(|&other| other != value) {
                let merged = self.add_phi(between, self.ty(phi));
                self.push_operands(merged, &entries);
                self.name_after(merged, phi, ".ph");
                value = merged.into();
            }
            self.add_incoming(phi, value, between);
        }
        for edge in edges {
            self.set_operand(edge.user, edge.position, between);
        }
        between
    }

    /// Makes an `invoke` that cannot unwind a `call`. Keeps phis right.
    pub fn invoke_to_call(&mut self, invoke: Inst) {
        let (block, count) = (self.block_of(invoke), self.operands(invoke).len() - 2);
        let normal = self.block_operand(invoke, count);
        self.remove_incoming(block, self.block_operand(invoke, count + 1));
        self.truncate_operands(invoke, count);
        self.set_opcode(invoke, Opcode::Call);
        self.retain_attachments(invoke, |kind| kind != crate::MetadataKind::PROF);
        let location = self.location(invoke);
        self.at(block).located(location).br(normal);
    }

    /// Makes a `call` an `invoke`, and gives the new block that follows it. The caller adds the
    /// entries to the phis of `unwind`.
    pub fn call_to_invoke(&mut self, call: Inst, unwind: Block) -> Block {
        let rest = self.split_block(self.next(call).expect("a call is no terminator"));
        self.remove(self.terminator(self.block_of(call)));
        self.set_opcode(call, Opcode::Invoke);
        self.call_mut(call).tail = None;
        self.push_operands(call, &[rest.into(), unwind.into()]);
        rest
    }

    /// Changes an instruction's opcode, keeping its flags, type and detail.
    #[inline]
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        self.set_operation(
            inst,
            Operation {
                opcode,
                ..self.operation(inst)
            },
        );
    }
}
