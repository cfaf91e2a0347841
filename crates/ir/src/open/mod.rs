//! Functions that stay open, so that they can be built and changed in any order.
//!
//! [`OpenBodies`] holds any number of one module's functions, and does not borrow that module. Its
//! instructions and blocks keep their ids until they are erased. They may stand in no block or
//! function, move between functions, or break any other rule. Whatever compiles, prints or
//! verifies takes a [snapshot](OpenBodies::snapshot), which is an ordinary [`Body`].
//!
//! Appending an instruction neither hashes nor links its operands: the lists of uses are made when
//! they are first asked for. Passes, which always need them, have the [`Editor`](crate::edit::Editor).

mod order;
mod records;
mod recycle;
mod snapshot;
#[cfg(test)]
mod tests;
mod uses;

use std::ops::Deref;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::value::dense_id;
use crate::{
    Allocation, Block, Body, Bundle, Call, Detail, Inst, InstTable, Label, Metadata, MetadataKind,
    Opcode, Operation, Type, Value,
};

pub use crate::edit::{Place, Use};
pub use snapshot::Snapshot;

dense_id! {
    /// The arguments and blocks of one open function.
    OpenBody
}

dense_id! {
    /// A debug record of an open function.
    Record
}

/// Ends a list, and is the owner of what stands nowhere.
const NONE: u32 = u32::MAX;
/// The owner of what has been erased.
const ERASED: u32 = u32::MAX - 1;

/// Where an instruction stands in its block, or a block in its body.
#[derive(Clone, Copy)]
struct Node {
    /// For an argument, its body.
    owner: u32,
    /// For an argument, its position.
    previous: u32,
    next: u32,
    /// What the latest snapshot that had it called it.
    number: u32,
}

impl Node {
    const UNPLACED: Self = Self {
        owner: NONE,
        previous: NONE,
        next: NONE,
        number: 0,
    };
}

/// The ends of a list of nodes.
#[derive(Clone, Copy)]
struct Ends {
    first: u32,
    last: u32,
}

impl Ends {
    const EMPTY: Self = Self {
        first: NONE,
        last: NONE,
    };
}

#[derive(Clone)]
struct BodyData {
    arguments: SmallVec<[Inst; 6]>,
    blocks: Ends,
}

type Attachments = SmallVec<[(MetadataKind, Metadata); 2]>;

/// Open functions. It reads as an [`InstTable`], apart from that table's arguments.
#[derive(Default)]
pub struct OpenBodies {
    table: InstTable,
    inst_nodes: Vec<Node>,
    block_nodes: Vec<Node>,
    block_ends: Vec<Ends>,
    bodies: Vec<BodyData>,
    /// How many operands fit where an instruction's lie, if that is more than it has.
    rooms: FxHashMap<Inst, u32>,
    attachments: FxHashMap<Inst, Attachments>,
    labels: FxHashMap<Block, Label>,
    records: records::Records,
    uses: Option<uses::Uses>,
    forwards: Vec<Option<Value>>,
    spare: recycle::Spare,
    /// The numbers up to this one belong to earlier snapshots.
    last_number: u32,
}

impl Deref for OpenBodies {
    type Target = InstTable;

    #[inline]
    fn deref(&self) -> &InstTable {
        &self.table
    }
}

/// Making things.
impl OpenBodies {
    /// Makes room for this many more instructions and blocks.
    pub fn reserve(&mut self, insts: usize, blocks: usize) {
        self.table.reserve(insts, 2 * insts);
        self.inst_nodes.reserve(insts);
        self.block_nodes.reserve(blocks);
        self.block_ends.reserve(blocks);
    }

    /// Opens one body, verified or not. Its arguments, instructions and blocks keep their ids.
    pub fn of(mut body: Body) -> (Self, OpenBody) {
        let mut open = Self::default();
        open.inst_nodes.resize(body.inst_count(), Node::UNPLACED);
        let id = open.add_body(&[]);
        open.adopt_arguments(id, body.arguments().collect());
        for block in body.blocks() {
            open.add_block();
            open.place_block(block, id, None);
            for inst in body.block_insts(block) {
                open.place(inst, block.into());
            }
        }
        open.table = std::mem::take(&mut body.table);
        for it in body.attachments {
            open.attach(it.inst, it.kind, it.node);
        }
        for record in body.debug_records {
            open.add_record(record.before.into(), record);
        }
        open.labels
            .extend(body.labels.iter().map(|it| (it.1, it.0)));
        (open, id)
    }

    /// A body with arguments of these types, and no blocks.
    pub fn add_body(&mut self, parameters: &[Type]) -> OpenBody {
        let data = BodyData {
            arguments: SmallVec::new(),
            blocks: Ends::EMPTY,
        };
        let body = self.spare.bodies.pop().unwrap_or_else(|| {
            self.bodies.push(data);
            OpenBody::from_index(self.bodies.len() - 1)
        });
        self.set_parameters(body, parameters);
        body
    }

    /// Gives a body new arguments. The old ones then stand nowhere.
    pub fn set_parameters(&mut self, body: OpenBody, parameters: &[Type]) {
        let argument = |&ty| self.create(Operation::new(Opcode::Argument, ty), &[]);
        let arguments = parameters.iter().map(argument).collect();
        self.adopt_arguments(body, arguments);
    }

    fn adopt_arguments(&mut self, body: OpenBody, arguments: SmallVec<[Inst; 6]>) {
        for old in &self.bodies[body.index()].arguments {
            self.inst_nodes[old.index()].owner = NONE;
        }
        for (position, argument) in (0..).zip(&arguments) {
            let node = &mut self.inst_nodes[argument.index()];
            (node.owner, node.previous) = (body.0, position);
        }
        self.bodies[body.index()].arguments = arguments;
    }

    /// An empty block that is in no body.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        if let Some(block) = self.spare.blocks.pop() {
            self.block_nodes[block.index()] = Node::UNPLACED;
            return block;
        }
        self.block_nodes.push(Node::UNPLACED);
        self.block_ends.push(Ends::EMPTY);
        Block::from_index(self.block_nodes.len() - 1)
    }

    /// An instruction that is in no block.
    #[inline]
    pub fn create(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = match self.spare.insts.pop() {
            Some(inst) => self.reuse(inst, operation, operands),
            None => {
                self.inst_nodes.push(Node::UNPLACED);
                self.table.push(operation, operands)
            }
        };
        if self.uses.is_some() {
            self.link_operands(inst, 0);
        }
        inst
    }

    /// A copy of an instruction, with its metadata but without its name, that is in no block.
    pub fn duplicate(&mut self, inst: Inst) -> Inst {
        let operation = match self.opcode(inst) {
            Opcode::Alloca => {
                let detail = self.add_allocation(self.allocation(inst));
                self.operation(inst).with(detail)
            }
            opcode if opcode.is_call() => {
                let bundles = self.bundles(inst).to_vec();
                let detail = self.add_call(*self.call(inst), &bundles);
                self.operation(inst).with(detail)
            }
            _ => self.operation(inst),
        };
        let operands = self.operands(inst).to_vec();
        let copy = self.create(operation, &operands);
        self.set_location(copy, self.location(inst));
        if let Some(attached) = self.attachments.get(&inst).cloned() {
            self.attachments.insert(copy, attached);
        }
        copy
    }
}

/// What instructions and blocks have besides operands and places.
impl OpenBodies {
    /// The detail for one call.
    #[inline]
    pub fn add_call(&mut self, call: Call, bundles: &[Bundle]) -> Detail {
        self.table.add_call(call, bundles)
    }

    /// The detail for one `alloca`.
    #[inline]
    pub fn add_allocation(&mut self, allocation: Allocation) -> Detail {
        self.table.add_allocation(allocation)
    }

    /// Changes what an instruction does, keeping its operands.
    #[inline]
    pub fn set_operation(&mut self, inst: Inst, operation: Operation) {
        self.table.set_operation(inst, operation);
    }

    /// What a call says, to change.
    pub fn call_mut(&mut self, inst: Inst) -> &mut Call {
        self.table.call_mut(inst)
    }

    /// What an `alloca` reserves, to change.
    pub fn allocation_mut(&mut self, inst: Inst) -> &mut Allocation {
        self.table.allocation_mut(inst)
    }

    /// Names an argument or instruction.
    #[inline]
    pub fn set_name(&mut self, inst: Inst, name: &[u8]) {
        self.table.set_name(inst, name);
    }

    /// Names a block.
    #[inline]
    pub fn set_block_name(&mut self, block: Block, name: &[u8]) {
        self.table.set_block_name(block, name);
    }

    /// Sets or removes an instruction's `!dbg`.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Metadata>) {
        self.table.set_location(inst, location);
    }

    /// The metadata on an instruction, its `!dbg` aside.
    #[inline]
    pub fn attachments(&self, inst: Inst) -> &[(MetadataKind, Metadata)] {
        self.attachments.get(&inst).map_or(&[], |list| list)
    }

    /// Attaches a node, in place of any other of its name.
    pub fn attach(&mut self, inst: Inst, kind: MetadataKind, node: Metadata) {
        let list = self.attachments.entry(inst).or_default();
        match list.iter_mut().find(|it| it.0 == kind) {
            Some(old) => old.1 = node,
            None => list.push((kind, node)),
        }
    }

    /// Removes the attachment of a name.
    pub fn remove_attachment(&mut self, inst: Inst, kind: MetadataKind) {
        if let Some(list) = self.attachments.get_mut(&inst) {
            list.retain(|it| it.0 != kind);
        }
    }

    /// The label that stands for a block in a `blockaddress`, if it has one.
    pub fn label(&self, block: Block) -> Option<Label> {
        self.labels.get(&block).copied()
    }

    /// Binds a label to a block that has none.
    pub fn set_label(&mut self, block: Block, label: Label) {
        self.labels.insert(block, label);
    }
}
