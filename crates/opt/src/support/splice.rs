//! Puts a callee's body in place of one call.
//!
//! Constants are folded while copying, and blocks that they rule out are never copied. The time is
//! linear in what is copied, and in the rest of the call's block.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::copy::{Mapping, copy_record};
use lindworm_ir::edit::{Editor, Place};
use lindworm_ir::metadata::{Field, Node, NodeKind};
use lindworm_ir::{
    Align, Block, Body, Constant, Inst, Intrinsic, Metadata, Module, Opcode, Tail, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::support::specialize::{evaluate, taken_successor};
use crate::support::ssa::is_lifetime_marker;

/// Inlines a `call` or `invoke` of the function whose body this is.
///
/// The caller has checked that this is allowed: see `inlinable::obstacle`. If
/// the callee has landing pads, the caller must have or get its personality.
pub fn inline_call(editor: &mut Editor, call: Inst, callee: &Body) {
    let mut splice = Splice {
        callee,
        call,
        map: Correspondence::new(editor, call, callee),
        is_varied: vec![true; callee.inst_count()],
        blocks: vec![None; callee.block_count()],
        pending: Vec::new(),
        phis: Vec::new(),
        slots: Vec::new(),
        returns: Vec::new(),
        unrecorded: 0,
        unwinding: Vec::new(),
        has_dynamic_slots: false,
    };
    splice.pass_arguments(editor);
    let start = editor.previous(call);
    if callee.block_count() == 1
        && callee.opcode(callee.terminator(Block::ENTRY)) == Opcode::Ret
        && editor.opcode(call) == Opcode::Call
    {
        splice.copy_straight(editor, start);
    } else {
        splice.copy_graph(editor, start);
    }
}

/// What the callee's values and locations are in the caller.
struct Correspondence<'m> {
    module: &'m Module,
    values: Vec<Option<Value>>,
    /// The call's location, made distinct. Without one, the copies have none.
    inlined_at: Option<Metadata>,
    locations: FxHashMap<Metadata, Metadata>,
}

impl<'m> Correspondence<'m> {
    fn new(editor: &Editor<'m>, call: Inst, callee: &Body) -> Self {
        let metadata = &editor.module.metadata;
        let location = editor.location(call).filter(|_| callee.has_locations());
        let node = location.and_then(|location| metadata.node(location));
        Self {
            module: editor.module,
            values: vec![None; callee.inst_count()],
            inlined_at: node.map(|node| metadata.add(node.clone().into_distinct())),
            locations: FxHashMap::default(),
        }
    }

    /// A location whose chain of inlined calls ends in this one.
    fn location(&mut self, location: Metadata, mut outer: Metadata) -> Metadata {
        let metadata = &self.module.metadata;
        let (mut chain, mut next) = (SmallVec::<[_; 4]>::new(), Some(location));
        while let Some(link) = next {
            if let Some(&known) = self.locations.get(&link) {
                outer = known;
                break;
            }
            let node = metadata.node(link).expect("a location");
            chain.push((link, node));
            next = node.get(Field::InlinedAt);
        }
        for (link, node) in chain.into_iter().rev() {
            outer = metadata.add(node.clone().with(Field::InlinedAt, outer));
            self.locations.insert(link, outer);
        }
        outer
    }

    /// A new `!llvm.loop` with the same hints. It leaves out the callee's locations.
    fn loop_hints(&mut self, hints: Metadata) -> Metadata {
        let metadata = &self.module.metadata;
        *self.locations.entry(hints).or_insert_with(|| {
            let is_hint = |&it: &Metadata| metadata.node_of(it, NodeKind::Location).is_none();
            let rest = metadata.operands(hints).iter().skip(1).flatten().copied();
            let id = metadata.reserve();
            let operands = std::iter::once(id).chain(rest.filter(is_hint));
            metadata.fill(id, Node::tuple(operands.map(Some)).into_distinct());
            id
        })
    }
}

impl Mapping for Correspondence<'_> {
    fn value(&mut self, value: Value) -> Value {
        match value.kind() {
            lindworm_ir::ValueKind::Inst(inst) => {
                self.values[inst.index()].expect("a definition is copied before its uses")
            }
            lindworm_ir::ValueKind::Wrapped(_) => self.module.metadata.add_tuple([]).into(),
            _ => value,
        }
    }

    fn metadata(&mut self, metadata: Metadata) -> Metadata {
        match (
            self.module.metadata.node(metadata).map(|node| node.kind),
            self.inlined_at,
        ) {
            (Some(NodeKind::Location), Some(outer)) => self.location(metadata, outer),
            (Some(NodeKind::Tuple), _) => self.loop_hints(metadata),
            _ => metadata,
        }
    }
}

struct Splice<'a, 'm> {
    callee: &'a Body,
    call: Inst,
    map: Correspondence<'m>,
    /// Which of the callee's values may look different at this call. Copies that use none of them
    /// are as simple as they were, and so are not [touched](Editor::touch).
    is_varied: Vec<bool>,
    /// The copy of each of the callee's blocks that has been reached.
    blocks: Vec<Option<Block>>,
    pending: Vec<Block>,
    /// Each phi and its copy, which gets its entries last.
    phis: Vec<(Inst, Inst)>,
    /// The stack slots that the caller gains.
    slots: Vec<Inst>,
    /// Each copied `ret`'s block and value.
    returns: Vec<(Block, Option<Value>)>,
    /// The copied calls, landing pads and `resume`s.
    unwinding: Vec<Inst>,
    /// The first instruction of the block at hand whose debug records are yet to be copied.
    unrecorded: usize,
    has_dynamic_slots: bool,
}

impl Splice<'_, '_> {
    fn pass_arguments(&mut self, editor: &mut Editor) {
        let facts = CallFacts::of(editor.module, editor, self.call);
        let attributes = &editor.module.attributes;
        for index in 0..self.callee.argument_count() {
            let mut value = editor.operand(self.call, 1 + index);
            let sets = facts.parameter(index);
            if let Some(ty) = sets
                .iter()
                .find_map(|&it| attributes.ty(it, AttributeKind::ByVal))
            {
                let layout = editor.module.types.layout(ty).expect("it is verified");
                let align = sets.iter().filter_map(|&it| attributes.alignment(it)).max();
                let align = Align::new(align.unwrap_or(1).max(layout.align)).expect("an alignment");
                let slot = editor.add_alloca(ty, align);
                let size = editor.module.int(Type::I64, layout.size as i64);
                let overloads = [editor.ty(slot), editor.value_type(value), Type::I64];
                let arguments = [slot.into(), value, size.into(), Constant::FALSE.into()];
                editor
                    .at(self.call)
                    .intrinsic(Intrinsic::MemCpy, &overloads, &arguments);
                value = slot.into();
                if editor.call(self.call).tail == Some(Tail::May) {
                    editor.call_mut(self.call).tail = None;
                }
            }
            self.map.values[index] = Some(value);
        }
    }

    fn copy_straight(mut self, editor: &mut Editor, start: Option<Inst>) {
        let (call, home) = (self.call, editor.block_of(self.call));
        let ret = self.copy_block(editor, Block::ENTRY, call.into());
        self.copy_records(editor, ret, call);
        let result = self
            .callee
            .operands(ret)
            .first()
            .map(|&it| self.map.value(it));
        self.bracket(editor, home, start, &[call]);
        match result {
            Some(value) => {
                editor.replace(call, value);
                value.as_inst().into_iter().for_each(|it| editor.touch(it));
            }
            None => editor.remove(call),
        }
    }

    fn copy_graph(mut self, editor: &mut Editor, start: Option<Inst>) {
        let (call, home) = (self.call, editor.block_of(self.call));
        let rest = editor.split_block(call);
        editor.remove(editor.terminator(home));
        self.blocks[0] = Some(home);
        self.pending.push(Block::ENTRY);
        while let Some(block) = self.pending.pop() {
            let copy = self.blocks[block.index()].expect("it was reached");
            let terminator = self.copy_block(editor, block, copy.into());
            self.copy_terminator(editor, terminator, copy, rest);
        }
        self.fill_phis(editor);
        let exits: Vec<Inst> = self
            .returns
            .iter()
            .map(|it| editor.terminator(it.0))
            .collect();
        if editor.is_used(call) {
            let phi = editor.add_phi(rest, editor.ty(call));
            for &(from, value) in &self.returns {
                editor.add_incoming(phi, value.expect("the callee has a result"), from);
            }
            editor.name_after(phi, call, "");
            editor.replace_uses(call, phi);
        }
        self.bracket(editor, home, start, &exits);
        if editor.opcode(call) == Opcode::Invoke {
            self.lead_exceptions_to_pad(editor);
            editor.invoke_to_call(call);
        }
        editor.remove(call);
    }

    fn reach(&mut self, editor: &mut Editor, block: Block, rest: Block) -> Block {
        *self.blocks[block.index()].get_or_insert_with(|| {
            self.pending.push(block);
            let copy = editor.add_block_before(rest);
            if !self.callee.block_name(block).is_empty() {
                editor.set_block_name(copy, &[self.callee.block_name(block), b".i"].concat());
            }
            copy
        })
    }

    /// Copies a block up to its terminator, which it gives.
    fn copy_block(&mut self, editor: &mut Editor, block: Block, place: Place) -> Inst {
        let (callee, terminator) = (self.callee, self.callee.terminator(block));
        self.unrecorded = callee.block_range(block).start;
        let mut operands: SmallVec<[Value; 8]> = SmallVec::new();
        for inst in callee.block_insts(block).take_while(|&it| it != terminator) {
            operands.clear();
            if callee.opcode(inst) != Opcode::Phi {
                operands.extend(callee.operands(inst).iter().map(|&it| self.map.value(it)));
            }
            let value = match evaluate(editor.module, callee, inst, &operands) {
                Some(value) => value,
                None => {
                    let copy = self.copy_inst(editor, block, inst, place, &operands);
                    self.note_variety(editor, inst, copy);
                    copy.into()
                }
            };
            self.map.values[inst.index()] = Some(value);
        }
        terminator
    }

    fn note_variety(&mut self, editor: &mut Editor, inst: Inst, copy: Inst) {
        let (opcode, operands) = (self.callee.opcode(inst), self.callee.operands(inst));
        let is_varied = |operand: &Value| {
            operand
                .as_inst()
                .is_some_and(|it| self.is_varied[it.index()])
        };
        let has_varied = opcode == Opcode::Phi || operands.iter().any(is_varied);
        if !has_varied && opcode != Opcode::Alloca {
            editor.take_touch(copy);
        }
        self.is_varied[inst.index()] = has_varied && opcode != Opcode::Load;
    }

    fn copy_inst(
        &mut self,
        editor: &mut Editor,
        block: Block,
        inst: Inst,
        mut place: Place,
        operands: &[Value],
    ) -> Inst {
        let opcode = self.callee.opcode(inst);
        let is_static = opcode == Opcode::Alloca
            && block == Block::ENTRY
            && operands[0].as_constant().is_some();
        if is_static {
            place = editor
                .first(Block::ENTRY)
                .map_or(Block::ENTRY.into(), Place::Before);
        }
        let copy = editor.import((self.callee, inst), place, operands, &mut self.map);
        if self.map.inlined_at.is_none() || opcode.is_call() && editor.location(copy).is_none() {
            editor.set_location(copy, editor.location(self.call).filter(|_| !is_static));
        }
        match opcode {
            Opcode::Phi => self.phis.push((inst, copy)),
            Opcode::Alloca if is_static => self.slots.push(copy),
            Opcode::Alloca => self.has_dynamic_slots = true,
            Opcode::LandingPad | Opcode::Resume => self.unwinding.push(copy),
            Opcode::Call => {
                self.unwinding.push(copy);
                // `tail` says that a call touches none of its function's stack slots.
                if editor.call(copy).tail == Some(Tail::May) {
                    editor.call_mut(copy).tail = editor.call(self.call).tail;
                }
            }
            _ => {}
        }
        if !is_static && opcode != Opcode::Phi {
            self.copy_records(editor, inst, copy);
        }
        copy
    }

    /// Copies the records up to an instruction, with those before any that was folded away.
    #[inline]
    fn copy_records(&mut self, editor: &mut Editor, inst: Inst, before: Inst) {
        if self.map.inlined_at.is_some() {
            self.copy_located_records(editor, inst, before);
        }
    }

    #[inline(never)]
    fn copy_located_records(&mut self, editor: &mut Editor, inst: Inst, before: Inst) {
        let (callee, passed) = (
            self.callee,
            std::mem::replace(&mut self.unrecorded, inst.index() + 1)..=inst.index(),
        );
        for record in passed.flat_map(|it| callee.debug_records_before(Inst::from_index(it))) {
            let mut record = record.clone();
            for value in record.values_mut() {
                if let Some(local) = value
                    .as_inst()
                    .filter(|it| self.map.values[it.index()].is_none())
                {
                    *value = editor.module.poison(self.callee.ty(local)).into();
                }
            }
            editor.add_record(copy_record(&record, before, &mut self.map));
        }
    }

    fn copy_terminator(&mut self, editor: &mut Editor, inst: Inst, copy: Block, rest: Block) {
        let first = self
            .callee
            .operands(inst)
            .first()
            .map(|&it| self.map.value(it));
        let target = match self.callee.opcode(inst) {
            Opcode::Ret => {
                self.returns.push((copy, first));
                Some(rest)
            }
            _ => first
                .and_then(|it| taken_successor(editor.module, self.callee, inst, it))
                .map(|taken| self.reach(editor, taken, rest)),
        };
        if let Some(target) = target {
            let location = editor.location(self.call);
            let branch = editor.at(copy).located(location).br(target);
            return self.copy_records(editor, inst, branch);
        }
        let mut operands: SmallVec<[Value; 8]> = SmallVec::new();
        for &operand in self.callee.operands(inst) {
            operands.push(match operand.as_block() {
                Some(target) => self.reach(editor, target, rest).into(),
                None => self.map.value(operand),
            });
        }
        let made = self.copy_inst(editor, Block::ENTRY, inst, copy.into(), &operands);
        self.map.values[inst.index()] = Some(made.into());
    }

    /// Gives each phi an entry for each edge that was copied.
    fn fill_phis(&mut self, editor: &mut Editor) {
        let mut values = FxHashMap::default();
        let mut entries = Vec::new();
        for &(phi, copy) in &self.phis {
            values.clear();
            let incoming = self.callee.incoming(phi);
            values.extend(
                incoming.filter_map(|(value, from)| Some((self.blocks[from.index()]?, value))),
            );
            entries.clear();
            for from in editor.predecessors(editor.block_of(copy)) {
                entries.extend([self.map.value(values[&from]), from.into()]);
            }
            editor.push_operands(copy, &entries);
        }
    }

    /// Starts the life of the callee's stack after `start`, and ends it before each exit.
    fn bracket(&self, editor: &mut Editor, home: Block, start: Option<Inst>, exits: &[Inst]) {
        /// With more exits, the markers cost more than sharing the slot could save.
        const MAX_EXITS: usize = 4;
        let after_start = start.map_or(editor.first(home), |start| editor.next(start));
        let mut rest = std::iter::successors(after_start, |&inst| editor.next(inst));
        let first = rest.find(|&inst| !is_static_slot(editor, inst));
        let first = first.expect("a block has a terminator");
        for &slot in self.slots.iter().filter(|_| exits.len() <= MAX_EXITS) {
            let takes_markers = editor.is_used(slot) && !editor.allocation(slot).swift_error;
            if takes_markers && !editor.users(slot).any(|it| is_lifetime_marker(editor, it)) {
                let (overloads, arguments) = ([editor.ty(slot)], [slot.into()]);
                editor
                    .at(first)
                    .intrinsic(Intrinsic::LifetimeStart, &overloads, &arguments);
                for &exit in exits {
                    editor
                        .at(exit)
                        .intrinsic(Intrinsic::LifetimeEnd, &overloads, &arguments);
                }
            }
        }
        if self.has_dynamic_slots {
            let overloads = [Type::pointer(
                editor.module.types.data_layout().alloca_address_space(),
            )];
            let saved = editor
                .at(first)
                .intrinsic(Intrinsic::StackSave, &overloads, &[]);
            for &exit in exits {
                editor
                    .at(exit)
                    .intrinsic(Intrinsic::StackRestore, &overloads, &[saved.into()]);
            }
        }
    }

    /// Makes whatever leaves the callee by an exception arrive at the `invoke`'s landing pad.
    fn lead_exceptions_to_pad(&self, editor: &mut Editor) {
        let source = editor.block_of(self.call);
        let pad_block = editor
            .destinations(self.call)
            .nth(1)
            .expect("an invoke has a pad");
        let pad = editor.first_non_phi(pad_block);
        let mut resumes = Vec::new();
        for &inst in self.unwinding.iter().rev() {
            match editor.opcode(inst) {
                Opcode::Resume => resumes.push(inst),
                Opcode::LandingPad => {
                    let clauses: SmallVec<[Value; 4]> = editor.operands(pad).into();
                    editor.push_operands(inst, &clauses);
                    let is_cleanup = editor.mark(inst) || editor.mark(pad);
                    editor.set_operation(inst, editor.operation(inst).with(is_cleanup));
                }
                _ if may_unwind(editor, inst) => {
                    let from = editor.block_of(inst);
                    editor.call_to_invoke(inst, pad_block);
                    editor.add_incoming_like(pad_block, from, source);
                }
                _ => {}
            }
        }
        if !resumes.is_empty() {
            resume_after_pad(editor, pad, source, &resumes);
        }
    }
}

fn is_static_slot(editor: &Editor, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::Alloca && editor.operand(inst, 0).as_constant().is_some()
}

fn may_unwind(editor: &Editor, call: Inst) -> bool {
    let module = editor.module;
    let can_be_invoked = match editor
        .operand(call, 0)
        .as_constant()
        .map(|it| module.constant(it))
    {
        Some(lindworm_ir::ConstantKind::InlineAsm(asm)) => asm.can_unwind,
        Some(lindworm_ir::ConstantKind::Global(callee)) => !module.globals[callee].is_reserved(),
        _ => true,
    };
    can_be_invoked && !CallFacts::of(module, editor, call).has(AttributeKind::NoUnwind)
}

/// Turns `resume`s into branches to just after a landing pad, as if they came from `source`.
fn resume_after_pad(editor: &mut Editor, pad: Inst, source: Block, resumes: &[Inst]) {
    let pad_block = editor.block_of(pad);
    let after = editor.split_block(editor.next(pad).expect("a pad is no terminator"));
    for value in editor.phi_list(pad_block).into_iter().chain([pad]) {
        let phi = editor.add_phi(after, editor.ty(value));
        editor.replace_uses(value, phi);
        editor.add_incoming(phi, value, pad_block);
        for &resume in resumes {
            let arriving = match value == pad {
                true => editor.operand(resume, 0),
                false => editor.incoming_value(value, source),
            };
            editor.add_incoming(phi, arriving, editor.block_of(resume));
        }
    }
    for &resume in resumes {
        editor.at(resume).br(after);
        editor.remove(resume);
    }
}
