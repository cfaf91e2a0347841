//! An open function, with the place where its next instruction goes.
//!
//! Blocks are laid out in the order in which they were first entered. Phis and fixed allocas go
//! before the rest of their block.

use lindworm_ir::open::{OpenBodies, OpenBody, Place};
use lindworm_ir::{
    Align, Allocation, Block, Body, DebugRecord, Error, Inst, Metadata, Module, Opcode, Operation,
    Type, Value,
};
use smallvec::SmallVec;

/// A draft starts with room for this many instructions, and for this many blocks.
const USUAL_SIZE: (usize, usize) = (64, 8);

/// A body in the making.
pub struct Draft {
    /// It holds just this function, whose entry is [`Block::ENTRY`].
    pub open: OpenBodies,
    /// The source location of the instructions that are pushed from now on.
    pub location: Option<Metadata>,
    body: OpenBody,
    current: Block,
    /// What instructions go before, unless that is the end of the current block.
    before: Option<Inst>,
    /// The last instruction that has been put at the start of each block.
    leaders: SmallVec<[Option<Inst>; 8]>,
}

/// A block that is used or holds instructions, but has no terminator.
pub struct OpenBlock(pub Block);

impl From<OpenBlock> for Error {
    fn from(_: OpenBlock) -> Self {
        Self::new("this block has no terminator, such as `ret` or `br`")
    }
}

impl Draft {
    /// An empty draft with these arguments, in its entry block.
    pub fn new(parameters: &[Type]) -> Self {
        let mut open = OpenBodies::default();
        open.reserve(USUAL_SIZE.0, USUAL_SIZE.1);
        let (body, entry) = (open.add_body(parameters), open.add_block());
        open.place_block(entry, body, None);
        Self::at_entry(open, body)
    }

    /// A draft of a body whose ids stay, but which gets new arguments in the place of its own.
    pub fn reopen(old: Body, parameters: &[Type]) -> Self {
        let (mut open, body) = OpenBodies::of(old);
        open.set_parameters(body, parameters);
        Self::at_entry(open, body)
    }

    fn at_entry(open: OpenBodies, body: OpenBody) -> Self {
        Self {
            open,
            location: None,
            body,
            current: Block::ENTRY,
            before: None,
            leaders: SmallVec::new(),
        }
    }

    /// The arguments.
    pub fn arguments(&self) -> &[Inst] {
        self.open.arguments_of(self.body)
    }

    /// Makes instructions go to the end of this block.
    pub fn enter(&mut self, block: Block) {
        (self.current, self.before) = (block, None);
        if self.open.body_of(block).is_none() {
            self.open.place_block(block, self.body, None);
        }
    }

    /// Makes instructions go just before one that is in a block.
    pub fn enter_before(&mut self, inst: Inst) {
        (self.current, self.before) = (self.open.block_of(inst).expect("it is placed"), Some(inst));
    }

    /// A new block that is laid out after the current one.
    pub fn block_after_current(&mut self) -> Block {
        let (block, next) = (self.open.add_block(), self.open.next_block(self.current));
        self.open.place_block(block, self.body, next);
        block
    }

    /// The block that instructions go to.
    pub fn current(&self) -> Block {
        self.current
    }

    #[inline]
    fn place(&self) -> Place {
        self.before.map_or(Place::End(self.current), Place::Before)
    }

    /// Adds an instruction to the current block; a phi goes to its start.
    #[inline]
    pub fn push(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.open.create(operation, operands);
        if operation.opcode == Opcode::Phi {
            self.lead(inst, self.current);
        } else {
            self.open.set_location(inst, self.location);
            self.open.place(inst, self.place());
        }
        inst
    }

    /// Puts an instruction at the start of a block, after those that have been put there before.
    pub fn lead(&mut self, inst: Inst, block: Block) {
        if self.leaders.len() <= block.index() {
            self.leaders.resize(self.open.block_count(), None);
        }
        let place = match self.leaders[block.index()].replace(inst) {
            Some(previous) => self.open.place_after(previous),
            None => self.open.start_of(block),
        };
        self.open.place_ahead(inst, place);
    }

    /// Puts a debug record before the next instruction.
    pub fn record(&mut self, record: DebugRecord) {
        self.open.add_record(self.place(), record);
    }

    /// An `alloca` at the start of the function, so that a loop does not grow the stack.
    pub fn slot(&mut self, module: &Module, ty: Type, align: Align) -> Inst {
        let space = module.types.data_layout().alloca_address_space();
        let detail = self.open.add_allocation(Allocation::new(ty, align));
        let operation = Operation::new(Opcode::Alloca, Type::pointer(space)).with(detail);
        let inst = self
            .open
            .create(operation, &[module.int(Type::I32, 1).into()]);
        self.lead(inst, Block::ENTRY);
        inst
    }

    /// The body as it is now. Blocks that are empty and unused are left out.
    pub fn finish(&mut self, module: &Module) -> Result<Body, OpenBlock> {
        let mut next = Some(Block::ENTRY);
        while let Some(block) = next {
            next = self.open.next_block(block);
            match self.open.terminator(block) {
                Some(_) => {}
                None if block == Block::ENTRY || self.open.first(block).is_some() => {
                    return Err(OpenBlock(block));
                }
                None => self.open.detach_block(block),
            }
        }
        let is_lost =
            |&it: &Block| self.open.body_of(it).is_none() && self.open.label(it).is_some();
        if let Some(block) = (0..self.open.block_count())
            .map(Block::from_index)
            .find(is_lost)
        {
            return Err(OpenBlock(block));
        }
        let snapshot = self
            .open
            .snapshot(module, self.body, true, &mut |value| value);
        match snapshot.stray {
            Some(stray) => Err(OpenBlock(
                stray
                    .as_block()
                    .expect("a used instruction is placed or forwarded"),
            )),
            None => Ok(snapshot.body),
        }
    }

    /// The argument or instruction that has this id in the [finished](Self::finish) body.
    pub fn origin(&self, inst: Inst) -> Option<Inst> {
        self.arguments()
            .iter()
            .copied()
            .chain(self.open.insts(self.body))
            .nth(inst.index())
    }
}
