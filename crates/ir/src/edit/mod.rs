//! The editor through which passes change a body.
//!
//! Opening a [`Body`] links its instructions, its blocks and the uses of each into lists, in linear
//! time. Every edit then keeps those right, in time that follows the size of the edit. Ids stay
//! valid until [`finish`](Editor::finish), which numbers what is left in layout order.
//!
//! Edits keep lists right, not meaning: after changing a terminator, the caller changes the phis,
//! unless a method says that it does.

mod attachments;
mod build;
mod control;
mod copy;
mod facts;
mod finish;
mod order;
mod part;
mod records;
mod uses;
mod variables;

use std::cell::RefCell;
use std::ops::{Deref, Range};

use rustc_hash::FxHashMap;

pub use build::Cursor;
pub use copy::Copies;
pub use facts::Change;
pub use order::Place;
pub use uses::Use;

use crate::attributes::AttributeKind;
use crate::{
    Allocation, Attachment, AttributeList, Block, Body, Bundle, Call, Constant, Detail, Edited,
    Flags, Global, Inst, InstTable, Intrinsic, Label, Metadata, MetadataKind, Module, Opcode,
    Operation, Type, Value,
};
use records::Records;

/// Ends a list.
const NONE: u32 = u32::MAX;

/// How many instructions can be made before any list has to grow, besides half as many as there are.
const ROOM: usize = 32;

fn with_room<T: Clone>(item: T, length: usize, room: usize) -> Vec<T> {
    let mut list = Vec::with_capacity(length + room);
    list.resize(length, item);
    list
}

/// Where an argument or instruction stands, and who uses it.
#[derive(Clone, Copy)]
struct Node {
    /// [`NONE`] once it is removed.
    block: u32,
    previous: u32,
    next: u32,
    first_use: u32,
    /// How many operands fit where its operands lie.
    room: u32,
    first_attachment: u32,
    attachment_count: u16,
    is_touched: bool,
}

impl Node {
    const UNPLACED: Self = Self {
        block: NONE,
        previous: NONE,
        next: NONE,
        first_use: NONE,
        room: 0,
        first_attachment: 0,
        attachment_count: 0,
        is_touched: false,
    };
}

#[derive(Clone, Copy)]
struct BlockNode {
    first: u32,
    last: u32,
    previous: u32,
    next: u32,
    /// Its uses by terminators, which are its incoming edges.
    first_edge: u32,
    /// Its uses by phis.
    first_mention: u32,
    is_present: bool,
    has_label: bool,
    /// Whether it may hold a touched instruction.
    is_touched: bool,
}

impl BlockNode {
    const EMPTY: Self = Self {
        first: NONE,
        last: NONE,
        previous: NONE,
        next: NONE,
        first_edge: NONE,
        first_mention: NONE,
        is_present: true,
        has_label: false,
        is_touched: true,
    };
}

/// An operand's place in the list of uses of what it names.
#[derive(Clone, Copy)]
struct Link {
    user: Inst,
    previous: u32,
    next: u32,
}

impl Link {
    const UNUSED: Self = Self {
        user: Inst::from_index(0),
        previous: NONE,
        next: NONE,
    };
}

/// A body that is open for change. It reads as an [`InstTable`].
pub struct Editor<'m> {
    /// The module that the function is in.
    pub module: &'m Module,
    /// The function whose body this is.
    pub function: Global,
    /// The function's attributes. Inlining changes them, so they count and not the module's, until
    /// whoever finishes the body writes them back.
    pub attributes: AttributeList,
    /// The function's personality, in the same way.
    pub personality: Option<Constant>,
    /// Whether pairs of TBAA tags may alias, as far as that has been asked. It holds for the whole module,
    /// so whoever edits one function after another may hand it on.
    pub tag_answers: RefCell<FxHashMap<(Metadata, Metadata), bool>>,
    table: InstTable,
    nodes: Vec<Node>,
    blocks: Vec<BlockNode>,
    /// One for each operand in the pool.
    links: Vec<Link>,
    /// Lists that never change, so that copies can share them.
    attachments: Vec<Attachment>,
    records: Records,
    labels: Vec<(Label, Block)>,
    metadata: Vec<(MetadataKind, Metadata)>,
    touched: Vec<Inst>,
    size: usize,
    removed_blocks: usize,
    flow_version: u32,
}

impl Deref for Editor<'_> {
    type Target = InstTable;

    #[inline]
    fn deref(&self) -> &InstTable {
        &self.table
    }
}

impl<'m> Editor<'m> {
    /// Opens a verified body. Every instruction starts out [touched](Self::touch).
    pub fn open(module: &'m Module, function: Global, mut body: Body) -> Self {
        let ranges: Vec<Range<usize>> = body.blocks().map(|it| body.block_range(it)).collect();
        let mut table = std::mem::take(&mut body.table);
        let room = ROOM + table.inst_count() / 2;
        table.reserve(room, 2 * room);
        let mut editor = Self {
            module,
            function,
            attributes: module.function(function).attributes,
            personality: module.function(function).personality,
            tag_answers: RefCell::default(),
            nodes: with_room(Node::UNPLACED, table.inst_count(), room),
            blocks: Vec::with_capacity(ranges.len() + room / 4),
            links: with_room(Link::UNUSED, table.operand_pool().len(), 2 * room),
            attachments: body.attachments,
            records: Records::default(),
            labels: body.labels,
            metadata: body.metadata,
            touched: Vec::with_capacity(room),
            size: table.inst_count() - table.argument_count(),
            removed_blocks: 0,
            flow_version: 0,
            table,
        };
        editor.link_order(&ranges);
        editor.link_operands();
        editor.index_attachments();
        for record in body.debug_records {
            editor.add_record(record);
        }
        for &(_, block) in &editor.labels {
            editor.blocks[block.index()].has_label = true;
        }
        editor
    }

    fn link_order(&mut self, ranges: &[Range<usize>]) {
        for argument in self.table.arguments() {
            self.nodes[argument.index()].block = 0;
        }
        for (block, range) in ranges.iter().enumerate() {
            self.blocks.push(BlockNode {
                first: range.start as u32,
                last: range.end as u32 - 1,
                previous: block.checked_sub(1).map_or(NONE, |it| it as u32),
                next: if block + 1 < ranges.len() {
                    block as u32 + 1
                } else {
                    NONE
                },
                ..BlockNode::EMPTY
            });
            let nodes = &mut self.nodes[range.clone()];
            for (index, node) in (range.start as u32..).zip(nodes.iter_mut()) {
                (node.block, node.is_touched) = (block as u32, true);
                (node.previous, node.next) = (index.wrapping_sub(1), index + 1);
            }
            (nodes[0].previous, nodes[nodes.len() - 1].next) = (NONE, NONE);
        }
    }

    /// Goes backwards, so that each list of uses starts out in layout order.
    fn link_operands(&mut self) {
        for inst in (self.argument_count()..self.inst_count()).rev() {
            let (inst, node) = (Inst::from_index(inst), &mut self.nodes[inst]);
            let slots = self.table.operand_range(inst);
            node.room = slots.len() as u32;
            for slot in slots.rev() {
                if self.table.operand_pool()[slot].as_constant().is_none() {
                    self.link(inst, slot);
                }
            }
        }
    }

    /// Whether the function itself has an attribute.
    #[inline]
    pub fn function_has(&self, kind: AttributeKind) -> bool {
        self.module.attributes.function_has(self.attributes, kind)
    }

    /// What has become of another function, if it has been edited before this one.
    #[inline]
    pub fn edited_callee(&self, callee: Global) -> Option<&'m Edited> {
        self.module.globals[callee]
            .as_function()?
            .edited_before(self)
    }

    /// Another function's body, unless it has none or is yet to be edited.
    pub fn body_of(&self, callee: Global) -> Option<&'m Body> {
        let edited = self.edited_callee(callee).map(|it| &*it.body);
        edited.or(self.module.globals[callee].body())
    }

    /// The number of instructions that are in blocks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Changes whenever a block or an edge comes or goes.
    pub fn flow_version(&self) -> u32 {
        self.flow_version
    }

    /// The type of any operand.
    #[inline]
    pub fn value_type(&self, value: Value) -> Type {
        self.table.type_of(self.module, value)
    }

    /// The instruction that `value` is, if it has this opcode.
    #[inline(always)]
    pub fn made_by(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.opcode(inst) == opcode)
    }

    /// The intrinsic that a `call` calls.
    #[inline(always)]
    pub fn intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        match self.opcode(inst) {
            Opcode::Call => self.module.intrinsic(self.operand(inst, 0)),
            _ => None,
        }
    }

    /// Changes what an instruction does, keeping its operands. It must not become or stop being a
    /// phi.
    #[inline]
    pub fn set_operation(&mut self, inst: Inst, operation: Operation) {
        debug_assert_eq!(
            self.opcode(inst) == Opcode::Phi,
            operation.opcode == Opcode::Phi
        );
        self.table.set_operation(inst, operation);
        self.touch(inst);
    }

    /// Changes an instruction's promises and permissions.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        let operation = self.operation(inst).with_flags(flags);
        self.table.set_operation(inst, operation);
    }

    /// The detail for a call in this function.
    pub fn add_call(&mut self, call: Call, bundles: &[Bundle]) -> Detail {
        self.table.add_call(call, bundles)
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
    pub fn set_name(&mut self, inst: Inst, name: &[u8]) {
        self.table.set_name(inst, name);
    }

    /// Names `inst` after `original` and a suffix, if that has a name.
    pub fn name_after(&mut self, inst: Inst, original: Inst, suffix: &str) {
        if !self.name(original).is_empty() {
            let name = [self.name(original), suffix.as_bytes()].concat();
            self.table.set_name(inst, &name);
        }
    }

    /// Names a block.
    pub fn set_block_name(&mut self, block: Block, name: &[u8]) {
        self.table.set_block_name(block, name);
    }

    /// Names `block` after `original` and a suffix, if that has a name.
    pub fn name_block_after(&mut self, block: Block, original: Block, suffix: &str) {
        if !self.block_name(original).is_empty() {
            let name = [self.block_name(original), suffix.as_bytes()].concat();
            self.table.set_block_name(block, &name);
        }
    }

    /// Sets or removes an instruction's `!dbg`.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Metadata>) {
        self.table.set_location(inst, location);
    }

    /// Notes that an instruction may now be simplified. Edits do so for what they make, for what
    /// gets another operand, and for what is left with one use or none.
    #[inline(always)]
    pub fn touch(&mut self, inst: Inst) {
        let node = &mut self.nodes[inst.index()];
        if !std::mem::replace(&mut node.is_touched, true) {
            self.touched.push(inst);
            if let Some(block) = self.blocks.get_mut(node.block as usize) {
                block.is_touched = true;
            }
        }
    }

    /// Whether an instruction is touched.
    #[inline]
    pub fn is_touched(&self, inst: Inst) -> bool {
        self.nodes[inst.index()].is_touched
    }

    /// Whether an instruction was touched, which it then no longer is.
    #[inline]
    pub fn take_touch(&mut self, inst: Inst) -> bool {
        std::mem::take(&mut self.nodes[inst.index()].is_touched)
    }

    /// Whether any of a block's instructions may have been touched since this was last asked.
    #[inline]
    pub fn take_block_touch(&mut self, block: Block) -> bool {
        std::mem::take(&mut self.blocks[block.index()].is_touched)
    }

    /// Makes every instruction count as untouched, in a body that has been simplified before.
    pub fn forget_touches(&mut self) {
        self.nodes
            .iter_mut()
            .for_each(|node| node.is_touched = false);
        self.blocks
            .iter_mut()
            .for_each(|block| block.is_touched = false);
        self.touched.clear();
    }

    /// Takes one of the instructions that edits have touched, the latest first.
    pub fn pop_touched(&mut self) -> Option<Inst> {
        loop {
            let inst = self.touched.pop()?;
            if self.take_touch(inst) && self.is_placed(inst) {
                return Some(inst);
            }
        }
    }
}
