//! A body whose blocks are filled in any order.
//!
//! A [`Body`] is always in layout order. So instructions are staged in the order of their making,
//! each is placed in a block, and one stable sort at the end gives the real body. Blocks are laid
//! out in the order in which they were first entered.

use lindworm_ir::{
    Align, Allocation, Attachment, Block, Body, Constant, DebugRecord, Error, Inst, Metadata,
    Module, Opcode, Operation, Type, Value, ValueKind,
};
use smallvec::SmallVec;

/// A draft starts with room for this many instructions.
const USUAL_SIZE: usize = 64;

#[derive(Clone, Copy)]
enum Item {
    Inst(Inst),
    /// An index into the draft's debug records.
    Record(u32),
}

#[derive(Clone, Copy)]
struct Placed {
    item: Item,
    block: Block,
    /// Phis and fixed allocas go before the rest of their block.
    is_leading: bool,
}

#[derive(Clone, Copy, Default)]
struct DraftBlock {
    /// Its place in the layout, once it has been entered.
    rank: Option<u32>,
    terminator: Option<Inst>,
}

/// A body in the making.
pub struct Draft {
    /// Every instruction, placed or not, with its names, attachments and labels. It has no blocks.
    pub staged: Body,
    /// The source location of the instructions that are pushed from now on.
    pub location: Option<Metadata>,
    arguments: SmallVec<[Inst; 8]>,
    placed: Vec<Placed>,
    records: Vec<DebugRecord>,
    blocks: Vec<DraftBlock>,
    entered: u32,
    current: Block,
    replacements: Vec<Option<Value>>,
}

/// A sorted body.
pub struct Finished {
    /// The body.
    pub body: Body,
    /// For each of its arguments and instructions, the staged one.
    pub origins: Vec<Inst>,
}

/// A block that is used or holds instructions, but has no terminator.
pub struct OpenBlock(pub Block);

impl From<OpenBlock> for Error {
    fn from(_: OpenBlock) -> Self {
        Self::new("this block has no terminator, such as `ret` or `br`")
    }
}

impl Draft {
    /// A draft with these arguments, in its entry block. `staged` is empty, or a body to rewrite,
    /// whose blocks and instructions keep their ids and are not yet placed.
    pub fn new(mut staged: Body, parameters: &[Type]) -> Self {
        let blocks = vec![DraftBlock::default(); staged.block_count().max(1)];
        staged.reserve(USUAL_SIZE, 2 * USUAL_SIZE);
        let argument = |&ty| staged.push(Operation::new(Opcode::Argument, ty), &[]);
        let mut draft = Self {
            arguments: parameters.iter().map(argument).collect(),
            staged,
            location: None,
            placed: Vec::with_capacity(USUAL_SIZE),
            records: Vec::new(),
            blocks,
            entered: 0,
            current: Block::ENTRY,
            replacements: Vec::new(),
        };
        draft.enter(Block::ENTRY);
        draft
    }

    /// The arguments.
    pub fn arguments(&self) -> &[Inst] {
        &self.arguments
    }

    /// A block with nothing in it.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(DraftBlock::default());
        Block::from_index(self.blocks.len() - 1)
    }

    /// How many blocks there are, entered or not.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Makes instructions go to the end of this block.
    pub fn enter(&mut self, block: Block) {
        self.current = block;
        self.blocks[block.index()].rank.get_or_insert(self.entered);
        self.entered += 1;
    }

    /// The block that instructions go to.
    pub fn current(&self) -> Block {
        self.current
    }

    /// The instruction that ends a block, if it has one yet.
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].terminator
    }

    /// Appends an instruction to the current block; a phi goes to its start.
    pub fn push(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.staged.push(operation, operands);
        if operation.opcode != Opcode::Phi {
            self.staged.set_location(inst, self.location);
        }
        self.place(inst, self.current);
        inst
    }

    /// Appends a staged instruction to a block; a phi goes to its start.
    pub fn place(&mut self, inst: Inst, block: Block) {
        let opcode = self.staged.opcode(inst);
        if opcode.is_terminator() {
            self.blocks[block.index()].terminator = Some(inst);
        }
        self.placed.push(Placed {
            item: Item::Inst(inst),
            block,
            is_leading: opcode == Opcode::Phi,
        });
    }

    /// Puts a debug record before the next instruction of the current block.
    pub fn record(&mut self, record: DebugRecord) {
        self.placed.push(Placed {
            item: Item::Record(self.records.len() as u32),
            block: self.current,
            is_leading: false,
        });
        self.records.push(record);
    }

    /// An `alloca` at the start of the function, so that a loop does not grow the stack.
    pub fn slot(&mut self, module: &Module, ty: Type, align: Align) -> Inst {
        let space = module.types.data_layout().alloca_address_space();
        let detail = self.staged.add_allocation(Allocation::new(ty, align));
        let operation = Operation::new(Opcode::Alloca, Type::pointer(space)).with(detail);
        let one: Constant = module.int(Type::I32, 1);
        let inst = self.staged.push(operation, &[one.into()]);
        self.placed.push(Placed {
            item: Item::Inst(inst),
            block: Block::ENTRY,
            is_leading: true,
        });
        inst
    }

    /// Makes every use of an instruction that is never placed, past or future, a use of a value.
    pub fn replace(&mut self, inst: Inst, value: Value) {
        let length = self.replacements.len().max(inst.index() + 1);
        self.replacements.resize(length, None);
        self.replacements[inst.index()] = Some(value);
    }

    /// What a value has been replaced with in the end.
    pub fn resolve(&mut self, start: Value) -> Value {
        let next = |replacements: &[Option<Value>], value: Value| {
            *replacements.get(value.as_inst()?.index())?
        };
        let mut end = start;
        while let Some(value) = next(&self.replacements, end) {
            end = value;
        }
        // Shortens the chain for the next search.
        let mut value = start;
        while let (Some(inst), Some(after)) = (value.as_inst(), next(&self.replacements, value)) {
            self.replacements[inst.index()] = Some(end);
            value = after;
        }
        end
    }

    /// Sorts the draft into a body. Blocks that are empty and unused are left out.
    pub fn finish(mut self, module: &Module) -> Result<Finished, OpenBlock> {
        let mut placed = std::mem::take(&mut self.placed);
        placed.sort_by_key(|it| (self.blocks[it.block.index()].rank, !it.is_leading));
        let mut origins = Vec::with_capacity(self.arguments.len() + placed.len());
        origins.extend_from_slice(&self.arguments);
        let mut numbers = Numbers {
            insts: vec![None; self.staged.inst_count()],
            blocks: vec![None; self.blocks.len()],
        };
        for (index, run) in placed.chunk_by(|a, b| a.block == b.block).enumerate() {
            let block = run[0].block;
            self.terminator(block).ok_or(OpenBlock(block))?;
            numbers.blocks[block.index()] = Some(Block::from_index(index));
            origins.extend(run.iter().filter_map(|it| match it.item {
                Item::Inst(inst) => Some(inst),
                Item::Record(_) => None,
            }));
        }
        numbers.block(Block::ENTRY)?;
        for (index, origin) in origins.iter().enumerate() {
            numbers.insts[origin.index()] = Some(Inst::from_index(index));
        }
        let mut body = self.copy_in_order(module, &placed, &numbers)?;
        self.copy_side_tables(&mut body, &origins, &numbers)?;
        Ok(Finished { body, origins })
    }

    fn copy_in_order(
        &mut self,
        module: &Module,
        placed: &[Placed],
        numbers: &Numbers,
    ) -> Result<Body, OpenBlock> {
        let mut body = Body::default();
        body.reserve(self.staged.inst_count(), self.staged.operand_pool().len());
        let parameters = self.arguments.iter().map(|&it| self.staged.ty(it));
        body.reset(&parameters.collect::<SmallVec<[Type; 8]>>());
        let mut operands: SmallVec<[Value; 16]> = SmallVec::new();
        for run in placed.chunk_by(|a, b| a.block == b.block) {
            body.start_block();
            for it in run {
                match it.item {
                    Item::Inst(inst) => {
                        operands.clear();
                        operands.extend_from_slice(self.staged.operands(inst));
                        for operand in &mut operands {
                            *operand = self.renumber(module, *operand, numbers)?;
                        }
                        let operation = body.import_operation(&self.staged, inst);
                        body.push(operation, &operands);
                    }
                    Item::Record(index) => {
                        let mut record = self.records[index as usize].clone();
                        record.before = body.next_inst();
                        for value in record.values_mut() {
                            *value = self.renumber(module, *value, numbers)?;
                        }
                        body.debug_records.push(record);
                    }
                }
            }
        }
        Ok(body)
    }

    fn renumber(
        &mut self,
        module: &Module,
        value: Value,
        numbers: &Numbers,
    ) -> Result<Value, OpenBlock> {
        let inst = match value.kind() {
            ValueKind::Inst(inst) | ValueKind::Wrapped(inst) => inst,
            ValueKind::Block(block) => return Ok(numbers.block(block)?.into()),
            _ => return Ok(value),
        };
        let resolved = self.resolve(inst.into());
        let number = resolved.as_inst().map(|it| numbers.insts[it.index()]);
        Ok(match (value.kind(), number, resolved.as_constant()) {
            (ValueKind::Inst(_), Some(Some(number)), _) => number.into(),
            (ValueKind::Inst(_), None, _) => resolved,
            (_, Some(Some(number)), _) => Value::wrapped(number),
            (_, _, Some(constant)) => module.metadata.add_constant(constant).into(),
            _ => unreachable!("a used instruction is placed or replaced"),
        })
    }

    fn copy_side_tables(
        &mut self,
        body: &mut Body,
        origins: &[Inst],
        numbers: &Numbers,
    ) -> Result<(), OpenBlock> {
        let staged = &mut self.staged;
        if staged.has_names() || staged.has_locations() {
            for (index, &origin) in origins.iter().enumerate() {
                body.set_name(Inst::from_index(index), staged.name(origin));
                body.set_location(Inst::from_index(index), staged.location(origin));
            }
            for (index, block) in numbers.blocks.iter().enumerate() {
                if let Some(block) = *block {
                    body.set_block_name(block, staged.block_name(Block::from_index(index)));
                }
            }
        }
        for attachment in &staged.attachments {
            let moved = |inst| Attachment {
                inst,
                ..*attachment
            };
            (body.attachments).extend(numbers.insts[attachment.inst.index()].map(moved));
        }
        body.attachments.sort_by_key(|attachment| attachment.inst);
        for &(label, block) in &staged.labels {
            body.labels.push((label, numbers.block(block)?));
        }
        body.metadata = std::mem::take(&mut staged.metadata);
        Ok(())
    }
}

/// The ids in the sorted body, by those in the draft.
struct Numbers {
    insts: Vec<Option<Inst>>,
    blocks: Vec<Option<Block>>,
}

impl Numbers {
    fn block(&self, block: Block) -> Result<Block, OpenBlock> {
        self.blocks[block.index()].ok_or(OpenBlock(block))
    }
}
