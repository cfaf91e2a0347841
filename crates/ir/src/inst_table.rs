//! What each instruction of a function is, apart from where it stands.
//!
//! A [`Body`](crate::Body) and an [`Editor`](crate::edit::Editor) both read as this table. They
//! differ in how they keep the order.

use std::ops::Range;

use crate::{
    Access, Allocation, Block, Bundle, Call, Detail, Flags, FloatPredicate, Inst, Insts,
    IntPredicate, Metadata, Module, Opcode, Operation, Text, Type, Value, ValueKind,
};

/// Stands for any larger operand count, which is then kept in [`InstTable::long_lists`].
const MANY: u8 = u8::MAX;

#[derive(Clone, Copy, Debug)]
struct InstData {
    opcode: Opcode,
    operand_count: u8,
    flags: Flags,
    ty: Type,
    /// An index into the pool or, for [`MANY`] operands, into the long lists.
    first_operand: u32,
    detail: Detail,
}

// Four instructions share a cache line; rarer fields live in side tables.
const _: () = assert!(size_of::<InstData>() == 16);

/// A call's operands, told apart.
#[derive(Clone, Copy, Debug)]
pub struct CallParts<'a> {
    /// What is called.
    pub callee: Value,
    /// The arguments.
    pub arguments: &'a [Value],
    /// The bundles, whose operands are in `bundle_operands`.
    pub bundles: &'a [Bundle],
    /// The operands of all bundles.
    pub bundle_operands: &'a [Value],
    /// The blocks that an `invoke` or `callbr` goes to.
    pub destinations: &'a [Value],
}

impl<'a> CallParts<'a> {
    /// Each bundle's tag and operands.
    pub fn each_bundle(self) -> impl Iterator<Item = (Text, &'a [Value])> {
        let mut rest = self.bundle_operands;
        self.bundles.iter().map(move |bundle| {
            let operands;
            (operands, rest) = rest.split_at(bundle.operand_count as usize);
            (bundle.tag, operands)
        })
    }
}

/// The operations, operands, names and locations of a function's arguments and instructions.
#[derive(Clone, Debug, Default)]
pub struct InstTable {
    insts: Vec<InstData>,
    operands: Vec<Value>,
    long_lists: Vec<Range<u32>>,
    argument_count: u32,
    /// How many functions have their [`Turn`](crate::Turn) before this one, while it has its own.
    pub(crate) turn: u32,
    calls: Vec<(Call, Range<u32>)>,
    bundles: Vec<Bundle>,
    allocations: Vec<Allocation>,
    name_bytes: Vec<u8>,
    inst_names: Vec<Range<u32>>,
    block_names: Vec<Range<u32>>,
    locations: Vec<Option<Metadata>>,
}

/// Sets an entry of a side table that is only as long as it needs to be.
#[inline]
fn set_sparse<T: Clone + Default>(table: &mut Vec<T>, index: usize, entry: T) {
    if table.len() == index {
        return table.push(entry);
    }
    if table.len() < index {
        table.resize(index + 1, T::default());
    }
    table[index] = entry;
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// Building.
impl InstTable {
    /// Empties the table, keeping its storage, and gives it arguments of these types.
    pub(crate) fn reset(&mut self, parameters: &[Type]) {
        self.insts.clear();
        self.operands.clear();
        self.long_lists.clear();
        self.calls.clear();
        self.bundles.clear();
        self.allocations.clear();
        self.clear_names();
        self.locations.clear();
        self.argument_count = parameters.len() as u32;
        for &ty in parameters {
            self.push(Operation::new(Opcode::Argument, ty), &[]);
        }
    }

    /// Makes room for this many more instructions and operands.
    pub fn reserve(&mut self, insts: usize, operands: usize) {
        self.insts.reserve(insts);
        self.operands.reserve(operands);
    }

    /// Adds `count` operands that belong to no instruction, and gives the index of the first.
    pub(crate) fn grow_pool(&mut self, count: usize) -> usize {
        let first = self.operands.len();
        self.operands
            .resize(first + count, crate::Constant::FALSE.into());
        first
    }

    /// Makes a range of the pool an instruction's operands.
    #[inline(always)]
    pub(crate) fn set_operand_range(&mut self, inst: Inst, range: Range<usize>) {
        let data = &mut self.insts[inst.index()];
        let narrow = range.start as u32..range.end as u32;
        if data.operand_count == MANY {
            self.long_lists[data.first_operand as usize] = narrow;
        } else if range.len() < MANY.into() {
            (data.first_operand, data.operand_count) = (narrow.start, range.len() as u8);
        } else {
            (data.first_operand, data.operand_count) = (self.long_lists.len() as u32, MANY);
            self.long_lists.push(narrow);
        }
    }

    /// The id that the next instruction will have.
    #[inline]
    pub fn next_inst(&self) -> Inst {
        Inst::from_index(self.insts.len())
    }

    /// Appends an instruction.
    #[inline]
    pub fn push(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.next_inst();
        let (first_operand, operand_count) = self.store_operands(operands);
        self.insts.push(InstData {
            opcode: operation.opcode,
            operand_count,
            flags: operation.flags,
            ty: operation.ty,
            first_operand,
            detail: operation.detail,
        });
        inst
    }

    #[inline(always)]
    fn store_operands(&mut self, operands: &[Value]) -> (u32, u8) {
        let start = self.operands.len() as u32;
        match *operands {
            // A call of `memcpy` takes longer than these.
            [only] => self.operands.push(only),
            [first, second] => self.operands.extend([first, second]),
            _ => self.operands.extend_from_slice(operands),
        }
        if operands.len() < MANY.into() {
            return (start, operands.len() as u8);
        }
        self.long_lists.push(start..self.operands.len() as u32);
        (self.long_lists.len() as u32 - 1, MANY)
    }

    /// Appends an instruction whose operands are yet to be computed.
    #[inline]
    pub(crate) fn push_each(
        &mut self,
        operation: Operation,
        operands: impl Iterator<Item = Value>,
    ) -> Inst {
        let (inst, start) = (self.push(operation, &[]), self.operands.len());
        self.operands.extend(operands);
        self.set_operand_range(inst, start..self.operands.len());
        inst
    }

    /// Appends another table's instruction, with each operand changed.
    #[inline]
    pub(crate) fn push_copy(
        &mut self,
        from: &Self,
        inst: Inst,
        change: impl Fn(Value) -> Value,
    ) -> Inst {
        let (copy, start) = (self.next_inst(), self.operands.len());
        let mut data = from.insts[inst.index()];
        if data.opcode == Opcode::Alloca || data.opcode.is_call() {
            data.detail = self.import_operation(from, inst).detail;
        }
        match *from.operands(inst) {
            [only] => self.operands.push(change(only)),
            [first, second] => self.operands.extend([change(first), change(second)]),
            ref all => self.operands.extend(all.iter().map(|&it| change(it))),
        }
        data.first_operand = start as u32;
        if data.operand_count == MANY {
            data.first_operand = self.long_lists.len() as u32;
            self.long_lists
                .push(start as u32..self.operands.len() as u32);
        }
        self.insts.push(data);
        copy
    }

    /// The detail for a `call`, `invoke` or `callbr` of this body.
    #[inline]
    pub fn add_call(&mut self, call: Call, bundles: &[Bundle]) -> Detail {
        let start = self.bundles.len() as u32;
        if !bundles.is_empty() {
            self.bundles.extend_from_slice(bundles);
        }
        self.calls.push((call, start..self.bundles.len() as u32));
        Detail(self.calls.len() as u32 - 1)
    }

    /// The detail for an `alloca` of this body.
    #[inline]
    pub fn add_allocation(&mut self, allocation: Allocation) -> Detail {
        self.allocations.push(allocation);
        Detail(self.allocations.len() as u32 - 1)
    }

    /// The operation of another body's instruction, with its detail moved into this body.
    #[inline]
    pub fn import_operation(&mut self, from: &Self, inst: Inst) -> Operation {
        let operation = from.operation(inst);
        match operation.opcode {
            Opcode::Alloca => operation.with(self.add_allocation(from.allocation(inst))),
            opcode if opcode.is_call() => {
                operation.with(self.add_call(*from.call(inst), from.bundles(inst)))
            }
            _ => operation,
        }
    }

    /// Changes what an instruction does, keeping its operands.
    #[inline]
    pub fn set_operation(&mut self, inst: Inst, operation: Operation) {
        let data = &mut self.insts[inst.index()];
        (data.opcode, data.flags) = (operation.opcode, operation.flags);
        (data.ty, data.detail) = (operation.ty, operation.detail);
    }

    /// Gives an instruction a new list of operands, of any length.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        // Searches of the whole pool must not find the old ones.
        self.operands_mut(inst).fill(crate::Constant::FALSE.into());
        let stored = self.store_operands(operands);
        let data = &mut self.insts[inst.index()];
        (data.first_operand, data.operand_count) = stored;
    }

    /// An instruction's operands, to change.
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        let range = self.operand_range(inst);
        &mut self.operands[range]
    }

    /// The operands of all instructions, to change. See [`operand_range`](Self::operand_range).
    #[inline]
    pub fn operand_pool_mut(&mut self) -> &mut [Value] {
        &mut self.operands
    }

    /// What a call says, to change.
    pub fn call_mut(&mut self, inst: Inst) -> &mut Call {
        let index = self.detail_index(inst);
        &mut self.calls[index].0
    }

    /// What an `alloca` reserves, to change.
    pub fn allocation_mut(&mut self, inst: Inst) -> &mut Allocation {
        let index = self.detail_index(inst);
        &mut self.allocations[index]
    }
}

/// Reading instructions.
impl InstTable {
    /// The number of arguments and instructions: the length of a side table over [`Inst`].
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The number of arguments.
    #[inline]
    pub fn argument_count(&self) -> usize {
        self.argument_count as usize
    }

    /// The arguments.
    #[inline]
    pub fn arguments(&self) -> impl Insts + use<> {
        (0..self.argument_count()).map(Inst::from_index)
    }

    /// The blocks that a terminator can go to, once for each edge.
    #[inline]
    pub fn destinations(&self, terminator: Inst) -> impl Iterator<Item = Block> + Clone + '_ {
        let operands = match self.opcode(terminator) {
            Opcode::Invoke | Opcode::CallBr => self.call_destinations(terminator),
            _ => self.operands(terminator),
        };
        operands.iter().filter_map(|operand| operand.as_block())
    }

    #[inline(never)]
    fn call_destinations(&self, call: Inst) -> &[Value] {
        self.call_parts(call).destinations
    }

    /// What an instruction does.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.index()].opcode
    }

    /// Each instruction from an id on, with what it does.
    #[inline]
    pub fn opcodes_from(&self, first: usize) -> impl Iterator<Item = (Inst, Opcode)> + Clone + '_ {
        (first..)
            .zip(&self.insts[first..])
            .map(|(index, data)| (Inst::from_index(index), data.opcode))
    }

    /// The type of an instruction's result, or `void`.
    #[inline]
    pub fn ty(&self, inst: Inst) -> Type {
        self.insts[inst.index()].ty
    }

    /// An instruction's promises and permissions.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst.index()].flags
    }

    /// An instruction without its operands.
    #[inline]
    pub fn operation(&self, inst: Inst) -> Operation {
        let data = &self.insts[inst.index()];
        Operation {
            opcode: data.opcode,
            flags: data.flags,
            ty: data.ty,
            detail: data.detail,
        }
    }

    /// Where an instruction's operands lie in the pool.
    #[inline]
    pub fn operand_range(&self, inst: Inst) -> Range<usize> {
        let data = &self.insts[inst.index()];
        let first = data.first_operand as usize;
        match data.operand_count {
            MANY => widen(&self.long_lists[first]),
            count => first..first + usize::from(count),
        }
    }

    /// The operands of all instructions. See [`operand_range`](Self::operand_range).
    #[inline]
    pub fn operand_pool(&self) -> &[Value] {
        &self.operands
    }

    /// An instruction's operands, in the order that its [`Opcode`] gives.
    #[inline(always)]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        let data = &self.insts[inst.index()];
        let first = data.first_operand as usize;
        // One way out for both rare cases keeps this small enough to be inlined everywhere.
        match self
            .operands
            .get(first..first + usize::from(data.operand_count))
        {
            Some(operands) if data.operand_count != MANY => operands,
            _ => self.long_list(first),
        }
    }

    #[cold]
    #[inline(never)]
    fn long_list(&self, index: usize) -> &[Value] {
        &self.operands[widen(&self.long_lists[index])]
    }

    /// One operand.
    #[inline(always)]
    pub fn operand(&self, inst: Inst, position: usize) -> Value {
        let data = &self.insts[inst.index()];
        let is_there = position < data.operand_count.into() && data.operand_count != MANY;
        match self.operands.get(data.first_operand as usize + position) {
            Some(&operand) if is_there => operand,
            _ => self.operand_in_long_list(inst, position),
        }
    }

    #[cold]
    #[inline(never)]
    fn operand_in_long_list(&self, inst: Inst, position: usize) -> Value {
        self.operands(inst)[position]
    }

    /// The first `N` operands of an instruction that has at least so many.
    #[inline(always)]
    pub fn first_operands<const N: usize>(&self, inst: Inst) -> [Value; N] {
        let data = &self.insts[inst.index()];
        let operands = match usize::from(data.operand_count) == N {
            true => &self.operands[data.first_operand as usize..][..N],
            false => self.operands_apart(inst),
        };
        *operands.first_chunk().expect("enough operands")
    }

    #[inline(never)]
    fn operands_apart(&self, inst: Inst) -> &[Value] {
        self.operands(inst)
    }

    /// The type of any operand of this body.
    #[inline]
    pub fn type_of(&self, module: &Module, value: Value) -> Type {
        if let Some(inst) = value.as_inst() {
            return self.ty(inst);
        }
        match value.kind() {
            ValueKind::Constant(constant) => module.constant_type(constant),
            ValueKind::Block(_) => Type::LABEL,
            _ => Type::METADATA,
        }
    }

    #[inline]
    fn detail_index(&self, inst: Inst) -> usize {
        self.insts[inst.index()].detail.0 as usize
    }

    /// The test of an `icmp`.
    #[inline]
    pub fn int_predicate(&self, inst: Inst) -> IntPredicate {
        IntPredicate::ALL[self.detail_index(inst)]
    }

    /// The test of an `fcmp`.
    #[inline]
    pub fn float_predicate(&self, inst: Inst) -> FloatPredicate {
        FloatPredicate::ALL[self.detail_index(inst)]
    }

    /// How a `load`, `store`, `fence`, `cmpxchg` or `atomicrmw` touches memory.
    #[inline]
    pub fn access(&self, inst: Inst) -> Access {
        self.insts[inst.index()].detail.access()
    }

    /// The type that a `getelementptr` indexes.
    #[inline]
    pub fn source_type(&self, inst: Inst) -> Type {
        Type::from_bits(self.insts[inst.index()].detail.0)
    }

    /// Whether a `landingpad` is a cleanup, or a `catchswitch` has an unwind block.
    pub fn mark(&self, inst: Inst) -> bool {
        self.detail_index(inst) != 0
    }

    /// What an `alloca` reserves.
    #[inline]
    pub fn allocation(&self, inst: Inst) -> Allocation {
        self.allocations[self.detail_index(inst)]
    }

    /// What a `call`, `invoke` or `callbr` says besides its operands.
    #[inline]
    pub fn call(&self, inst: Inst) -> &Call {
        &self.calls[self.detail_index(inst)].0
    }

    /// What each call says, and perhaps some that have been removed.
    #[inline]
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().map(|(call, _)| call)
    }

    /// The bundles of a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn bundles(&self, inst: Inst) -> &[Bundle] {
        &self.bundles[widen(&self.calls[self.detail_index(inst)].1)]
    }

    /// Whether it has any.
    #[inline]
    pub fn has_bundles(&self, inst: Inst) -> bool {
        !self.calls[self.detail_index(inst)].1.is_empty()
    }

    /// The operands of a `call`, `invoke` or `callbr`, told apart.
    #[inline]
    pub fn call_parts(&self, inst: Inst) -> CallParts<'_> {
        let (operands, bundles) = (self.operands(inst), self.bundles(inst));
        let (arguments, rest) = operands[1..].split_at(self.call(inst).argument_count as usize);
        let bundled = bundles.iter().map(|b| b.operand_count as usize).sum();
        let (bundle_operands, destinations) = rest.split_at(bundled);
        CallParts {
            callee: operands[0],
            arguments,
            bundles,
            bundle_operands,
            destinations,
        }
    }

    /// The pairs of value and block of a `phi`.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + '_ {
        pairs(self.operands(phi))
    }

    /// The pairs of constant and block of a `switch`.
    #[inline]
    pub fn cases(&self, switch: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + '_ {
        pairs(&self.operands(switch)[2..])
    }

    /// An operand that is known to be a block.
    #[inline(always)]
    pub fn block_operand(&self, inst: Inst, position: usize) -> Block {
        self.operand(inst, position).as_block().expect("a block")
    }
}

#[inline]
fn pairs(operands: &[Value]) -> impl ExactSizeIterator<Item = (Value, Block)> + '_ {
    let (pairs, _) = operands.as_chunks();
    let split = |&[value, block]: &[Value; 2]| (value, block.as_block().expect("a block"));
    pairs.iter().map(split)
}

/// Names and locations.
impl InstTable {
    fn store_name(&mut self, name: &[u8]) -> Range<u32> {
        let start = self.name_bytes.len() as u32;
        self.name_bytes.extend_from_slice(name);
        start..self.name_bytes.len() as u32
    }

    fn stored_name(&self, range: Option<&Range<u32>>) -> &[u8] {
        range.map_or(&[], |range| &self.name_bytes[widen(range)])
    }

    /// The name of an argument or instruction, without `%`; empty if it goes by a number.
    pub fn name(&self, inst: Inst) -> &[u8] {
        self.stored_name(self.inst_names.get(inst.index()))
    }

    /// Names an argument or instruction. Names need not be unique: printers make them so.
    pub fn set_name(&mut self, inst: Inst, name: &[u8]) {
        let stored = self.store_name(name);
        set_sparse(&mut self.inst_names, inst.index(), stored);
    }

    /// The name of a block; empty if it goes by a number.
    pub fn block_name(&self, block: Block) -> &[u8] {
        self.stored_name(self.block_names.get(block.index()))
    }

    /// Names a block.
    pub fn set_block_name(&mut self, block: Block, name: &[u8]) {
        let stored = self.store_name(name);
        set_sparse(&mut self.block_names, block.index(), stored);
    }

    /// Makes room for a short name for each instruction, and for so many blocks.
    pub(crate) fn reserve_names(&mut self, block_count: usize) {
        self.inst_names.reserve(self.insts.len());
        self.block_names.reserve(block_count);
        self.name_bytes.reserve(4 * self.insts.len());
    }

    /// Whether any value or block has been named.
    pub fn has_names(&self) -> bool {
        !self.name_bytes.is_empty()
    }

    /// Forgets all names.
    pub fn clear_names(&mut self) {
        self.name_bytes.clear();
        self.inst_names.clear();
        self.block_names.clear();
    }

    /// An instruction's `!dbg`.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Metadata> {
        *self.locations.get(inst.index())?
    }

    /// Sets or removes an instruction's `!dbg`.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Metadata>) {
        if location.is_some() || inst.index() < self.locations.len() {
            set_sparse(&mut self.locations, inst.index(), location);
        }
    }

    /// Whether any instruction may have a `!dbg`.
    #[inline]
    pub fn has_locations(&self) -> bool {
        !self.locations.is_empty()
    }

    /// Removes every `!dbg`.
    pub fn clear_locations(&mut self) {
        self.locations.clear();
    }
}
