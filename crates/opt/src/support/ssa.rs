//! Turns stack slots that are only loaded and stored whole into SSA values.
//!
//! One sweep forwards stores to the loads in their own block. Each variable with other loads then
//! has its live blocks found, and phis are placed where different stores meet among those. The
//! time is that of the sweep plus the sizes of the live ranges. Once those have used up a budget,
//! a variable with a long range stays in its slot, unless it holds managed pointers.
//!
//! Passes that copy code rebuild SSA form through this too: see [`demote`].

use lindworm_analysis::Flow;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::metadata::dwarf;
use lindworm_ir::{
    Align, Block, DebugOperand, DebugRecord, DebugRecordKind, Inst, Intrinsic, Opcode, Sort, Value,
    gc,
};
use smallvec::SmallVec;

/// After so many rounds, every loop in a live range gets a phi, needed or not.
const MAX_ROUNDS: usize = 6;

/// How many edges all live ranges may have: these, and a number for each instruction.
const EDGES_ALWAYS_ALLOWED: usize = 1 << 20;
const EDGES_PER_INSTRUCTION: usize = 8;

/// A range of this many edges is allowed even after that.
const SHORT_RANGE: usize = 32;

const NO_VARIABLE: u32 = u32::MAX;

/// Whether an instruction is an `alloca` of one element that is neither `inalloca` nor `swifterror`.
#[inline(always)]
pub fn is_plain_slot(editor: &Editor, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::Alloca
        && editor.module.as_unsigned(editor.operand(inst, 0)) == Some(1)
        && !editor.allocation(inst).in_alloca
        && !editor.allocation(inst).swift_error
}

/// Whether an instruction is `llvm.lifetime.start` or `llvm.lifetime.end`.
#[inline]
pub fn is_lifetime_marker(editor: &Editor, inst: Inst) -> bool {
    matches!(
        editor.intrinsic(inst),
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
    )
}

/// Whether [`promote`] can take an instruction of the entry block.
pub fn is_promotable(editor: &Editor, slot: Inst) -> bool {
    is_plain_slot(editor, slot) && {
        let ty = editor.allocation(slot).ty;
        editor.users(slot).all(|user| match editor.opcode(user) {
            Opcode::Load => editor.ty(user) == ty && !editor.access(user).volatile,
            Opcode::Store => {
                let stored = editor.operand(user, 0);
                stored != slot.into()
                    && editor.value_type(stored) == ty
                    && !editor.access(user).volatile
            }
            _ => is_lifetime_marker(editor, user),
        })
    }
}

/// Makes some uses of a value read it from a new stack slot, and gives that.
///
/// Copies of the code then copy the store too, and [`promote`] makes the phis that they need. The
/// value must be no terminator. Until then, a load may stand ahead of a `catchswitch`.
pub fn demote(editor: &mut Editor, value: Inst, uses: &[Use]) -> Inst {
    let ty = editor.ty(value);
    let slot = editor.add_alloca(ty, Align::ONE);
    editor.name_after(slot, value, "");
    for &operand in uses {
        if editor.operand(operand.user, operand.position) != value.into() {
            continue;
        }
        let place = match editor.opcode(operand.user) {
            Opcode::Phi => editor.terminator(editor.block_of_use(operand)),
            _ => operand.user,
        };
        let load = editor.at(place).load(ty, slot.into(), Align::ONE);
        editor.set_operand(operand.user, operand.position, load);
    }
    let place = match editor.opcode(value) {
        Opcode::Phi => editor.insertion_point(editor.block_of(value)),
        _ => editor.next(value).expect("the value is no terminator"),
    };
    editor
        .at(place)
        .store(value.into(), slot.into(), Align::ONE);
    slot
}

/// What a variable holds at some point.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Undefined,
    /// What this store wrote. The store stays until the end, so that its operand stays right.
    Stored(Inst),
    /// The variable's phi in this block.
    Merged(Block),
}

struct Variable {
    slot: Inst,
    /// What it holds at the end of each block that sets it.
    definitions: SmallVec<[(Block, Content); 2]>,
    /// The loads that come before any store in their block.
    exposed: SmallVec<[Inst; 4]>,
    declarations: Vec<DebugRecord>,
}

/// Replaces promotable stack slots by SSA values.
pub fn promote(editor: &mut Editor, flow: &mut Flow, slots: &[Inst]) {
    if slots.is_empty() {
        return;
    }
    flow.update(editor);
    let mut numbers = vec![NO_VARIABLE; editor.inst_count()];
    let mut has_users = vec![false; editor.block_count()];
    let mut variables = Vec::with_capacity(slots.len());
    for (number, &slot) in slots.iter().enumerate() {
        for user in editor.users(slot) {
            numbers[user.index()] = number as u32;
            has_users[editor.block_of(user).index()] = true;
        }
        variables.push(Variable {
            slot,
            definitions: SmallVec::new(),
            exposed: SmallVec::new(),
            declarations: take_plain_declarations(editor, slot),
        });
    }
    for &block in flow.order().iter().filter(|it| has_users[it.index()]) {
        let mut next = editor.first(block);
        while let Some(inst) = next {
            next = editor.next(inst);
            if let Some(variable) = variables.get_mut(numbers[inst.index()] as usize) {
                variable.visit(editor, block, inst);
            }
        }
    }
    let mut range = LiveRange::new(editor);
    for variable in &variables {
        if !variable.exposed.is_empty() && !variable.forward_only_store(editor, flow) {
            if !range.find_blocks(editor, flow, variable) {
                continue;
            }
            range.resolve(editor, flow, variable);
        }
        for &(_, content) in &variable.definitions {
            if let Content::Stored(store) = content {
                editor.remove(store);
            }
        }
        editor.remove(variable.slot);
    }
}

/// The `#dbg_declare`s of a slot that can speak of its values, with the expressions for those.
fn take_plain_declarations(editor: &mut Editor, slot: Inst) -> Vec<DebugRecord> {
    let mut declarations = editor.take_declarations(slot);
    declarations.retain(|record| {
        let node = record
            .expression
            .and_then(|it| editor.module.metadata.node(it));
        // With `DW_OP_deref`, the slot holds the variable's address. That reads the same for a value.
        matches!(
            node.map_or(&[][..], |node| node.elements()),
            [] | [dwarf::DW_OP_deref] | [dwarf::DW_OP_LLVM_fragment, _, _]
        )
    });
    declarations
}

impl Variable {
    fn visit(&mut self, editor: &mut Editor, block: Block, inst: Inst) {
        let current = self
            .definitions
            .last()
            .filter(|it| it.0 == block)
            .map(|it| it.1);
        let content = match (editor.opcode(inst), current) {
            (Opcode::Load, None) => return self.exposed.push(inst),
            (Opcode::Load, Some(content)) => {
                return editor.replace(inst, self.value(editor, content));
            }
            (Opcode::Store, _) => {
                self.describe(editor, inst, editor.operand(inst, 0));
                Content::Stored(inst)
            }
            _ => {
                editor.remove(inst);
                Content::Undefined
            }
        };
        if let Some(overwritten) = current {
            self.definitions.pop();
            if let Content::Stored(store) = overwritten {
                editor.remove(store);
            }
        }
        self.definitions.push((block, content));
    }

    /// The value of a content that is no phi.
    fn value(&self, editor: &Editor, content: Content) -> Value {
        match content {
            Content::Stored(store) => editor.operand(store, 0),
            _ => editor.module.undef(editor.allocation(self.slot).ty).into(),
        }
    }

    /// Tells debuggers that the variable has a value from here on.
    fn describe(&self, editor: &mut Editor, before: Inst, value: Value) {
        for declaration in &self.declarations {
            editor.add_record(DebugRecord {
                before,
                kind: DebugRecordKind::Value,
                operand: DebugOperand::One(value),
                ..declaration.clone()
            });
        }
    }

    /// The common case: one store, which dominates every load.
    fn forward_only_store(&self, editor: &mut Editor, flow: &Flow) -> bool {
        let mut stores = self
            .definitions
            .iter()
            .filter(|it| it.1 != Content::Undefined);
        let (Some(&(home, content)), None) = (stores.next(), stores.next()) else {
            return false;
        };
        let mut blocks = self.exposed.iter().map(|&load| editor.block_of(load));
        let is_dominant = blocks
            .all(|block| block != home && (home == Block::ENTRY || flow.dominates(home, block)));
        for &load in self.exposed.iter().filter(|_| is_dominant) {
            editor.replace(load, self.value(editor, content));
        }
        is_dominant
    }
}

/// What a block knows of the variable at hand. Fields count only if stamped with its slot.
#[derive(Clone, Copy)]
struct BlockState {
    defines: Option<Inst>,
    needs: Option<Inst>,
    at_start: Content,
    at_end: Content,
    phi: Option<Inst>,
}

struct LiveRange {
    states: Vec<BlockState>,
    /// The blocks at whose start the variable is live, in reverse postorder.
    blocks: Vec<Block>,
    budget: usize,
    managed: gc::ManagedTypes,
}

impl LiveRange {
    fn new(editor: &Editor) -> Self {
        let budget = EDGES_ALWAYS_ALLOWED + EDGES_PER_INSTRUCTION * editor.size();
        Self {
            states: Vec::new(),
            blocks: Vec::new(),
            budget,
            managed: gc::ManagedTypes::default(),
        }
    }

    /// Replaces the exposed loads, once the blocks have been found.
    fn resolve(&mut self, editor: &mut Editor, flow: &Flow, variable: &Variable) {
        for round in 1.. {
            self.propagate(flow, variable.slot);
            if !self.merge_at_cycles(flow, round == MAX_ROUNDS) {
                break;
            }
        }
        self.blocks
            .retain(|&block| self.states[block.index()].at_start == Content::Merged(block));
        for &block in &self.blocks {
            let phi = editor.add_phi(block, editor.allocation(variable.slot).ty);
            editor.name_after(phi, variable.slot, ".0");
            self.states[block.index()].phi = Some(phi);
            if editor.has_records() && !editor.opcode(editor.insertion_point(block)).is_pad() {
                variable.describe(editor, editor.insertion_point(block), phi.into());
            }
        }
        let value = |editor: &Editor, content| match content {
            Content::Merged(block) => self.states[block.index()].phi.expect("it was made").into(),
            _ => variable.value(editor, content),
        };
        let mut entries = Vec::new();
        for &block in &self.blocks {
            entries.clear();
            for &from in flow.graph.predecessors(block) {
                entries.extend([value(editor, self.states[from.index()].at_end), from.into()]);
            }
            editor.push_operands(
                self.states[block.index()].phi.expect("it was made"),
                &entries,
            );
        }
        for &load in &variable.exposed {
            let content = self.states[editor.block_of(load).index()].at_start;
            editor.replace(load, value(editor, content));
        }
        if editor.has_records() {
            editor.resume_records(variable.slot, |editor, inst| {
                let state = self.states[editor.block_of(inst).index()];
                let is_stored = state.defines == Some(variable.slot)
                    && editor
                        .preceding(inst)
                        .any(|it| state.at_end == Content::Stored(it));
                let arriving = (state.needs == Some(variable.slot)).then_some(state.at_start);
                Some(value(
                    editor,
                    if is_stored { state.at_end } else { arriving? },
                ))
            });
        }
    }

    /// False if there are too many.
    fn find_blocks(&mut self, editor: &Editor, flow: &Flow, variable: &Variable) -> bool {
        let blank = BlockState {
            defines: None,
            needs: None,
            at_start: Content::Undefined,
            at_end: Content::Undefined,
            phi: None,
        };
        self.states.resize(editor.block_count(), blank);
        let stamp = Some(variable.slot);
        for &(block, content) in &variable.definitions {
            let state = &mut self.states[block.index()];
            (state.defines, state.at_end) = (stamp, content);
        }
        self.blocks.clear();
        for &load in &variable.exposed {
            self.need(editor.block_of(load), stamp);
        }
        // A collector would take an inner pointer in a slot for the start of an object.
        let ty = editor.allocation(variable.slot).ty;
        let allowed = match self.managed.holds(&editor.module.types, ty) {
            true => usize::MAX,
            false => self.budget.max(SHORT_RANGE),
        };
        let (mut next, mut work) = (0, 0);
        while let Some(&block) = self.blocks.get(next) {
            let predecessors = flow.graph.predecessors(block);
            (next, work) = (next + 1, work + predecessors.len());
            if work > allowed {
                self.budget = 0;
                return false;
            }
            for &from in predecessors {
                if self.states[from.index()].defines != stamp {
                    self.need(from, stamp);
                }
            }
        }
        // A range that holds many of the blocks is quicker to pick out than to sort.
        if 8 * self.blocks.len() > flow.order().len() {
            self.blocks.clear();
            self.blocks.extend(
                flow.order()
                    .iter()
                    .filter(|it| self.states[it.index()].needs == stamp),
            );
        } else {
            self.blocks.order_by_key(|&block| flow.rank(block));
        }
        self.budget = self.budget.saturating_sub(work);
        true
    }

    fn need(&mut self, block: Block, stamp: Option<Inst>) {
        let state = &mut self.states[block.index()];
        if state.needs != stamp {
            (state.needs, state.at_start) = (stamp, Content::Undefined);
            self.blocks.push(block);
        }
    }

    /// Carries contents along the forward edges, as if the backward ones brought nothing new.
    fn propagate(&mut self, flow: &Flow, slot: Inst) {
        for &block in &self.blocks {
            let mut content = Content::Merged(block);
            if self.states[block.index()].at_start != content {
                content = self.arriving(flow, block).unwrap_or(content);
            }
            let state = &mut self.states[block.index()];
            state.at_start = content;
            if state.defines != Some(slot) {
                state.at_end = content;
            }
        }
    }

    /// What all forward edges bring to a block, if they agree.
    #[inline]
    fn arriving(&self, flow: &Flow, block: Block) -> Option<Content> {
        let at_end = |from: &Block| self.states[from.index()].at_end;
        if let [only] = flow.graph.predecessors(block) {
            return Some(at_end(only));
        }
        let earlier = flow
            .graph
            .predecessors(block)
            .iter()
            .filter(|&&from| flow.rank(from) < flow.rank(block));
        let mut contents = earlier.map(at_end);
        let first = contents.next().unwrap_or(Content::Undefined);
        contents.all(|other| other == first).then_some(first)
    }

    /// Gives a phi to each block where a backward edge does bring something new. Says if any did.
    fn merge_at_cycles(&mut self, flow: &Flow, everywhere: bool) -> bool {
        let mut changed = false;
        for &block in self.blocks.iter().filter(|&&it| flow.starts_cycle(it)) {
            let assumed = self.states[block.index()].at_start;
            let differs = |&from: &Block| {
                flow.rank(from) >= flow.rank(block)
                    && (everywhere || self.states[from.index()].at_end != assumed)
            };
            if assumed != Content::Merged(block)
                && flow.graph.predecessors(block).iter().any(differs)
            {
                self.states[block.index()].at_start = Content::Merged(block);
                changed = true;
            }
        }
        changed
    }
}
