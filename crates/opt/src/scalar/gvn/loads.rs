//! What a load would give: what was stored or loaded there before, on every path.
//!
//! Where paths differ, phis merge their values. If one path lacks the value, the load moves there.

use lindworm_analysis::Flow;
use lindworm_analysis::address::is_dereferenceable;
use lindworm_analysis::alias::{Location, never_changes, plain_transfer};
use lindworm_analysis::effects::goes_on;
use lindworm_analysis::memory::{MemoryStates, State};
use lindworm_ir::edit::{Change, Cursor, Editor};
use lindworm_ir::fold::{load_constant, offset_address};
use lindworm_ir::{Block, Flags, Inst, Intrinsic, MetadataKind, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Effort;
use crate::editing::is_large;
use crate::scalar::coerce::{self, is_bits};

/// The most phis that one load may become, and the most entries of each.
const MAX_MERGES: usize = 6;
const MAX_ENTRIES: usize = 16;

/// How many earlier loads of one address in one state are consulted.
const MAX_CANDIDATES: usize = 6;

/// Where a load's value can be had.
#[derive(Clone, Copy)]
enum Source {
    Constant(Value),
    /// So many bytes into what a load gave or a store wrote.
    Access(Inst, u64),
    /// The phi with this index in the plan.
    Merge(usize),
    /// By a new load at the end of the predecessor, which may or may not be sure to be needed.
    Missing(bool),
}

/// A phi that is to be made.
struct Merge {
    block: Block,
    location: Location,
    entries: SmallVec<[(Block, Source); 2]>,
}

pub struct Loads<'a> {
    flow: &'a Flow,
    effort: Effort,
    memory: MemoryStates,
    /// The loads that stay, by the state that they see and their address.
    seen: FxHashMap<(Value, Value, i64), SmallVec<[Inst; 2]>>,
    plan: Vec<Merge>,
    budget: u32,
}

impl<'a> Loads<'a> {
    pub fn new(editor: &Editor, flow: &'a Flow, effort: Effort) -> Self {
        let memory = MemoryStates::new(editor, flow);
        Self {
            flow,
            effort,
            memory,
            seen: FxHashMap::with_capacity_and_hasher(editor.size() / 8, Default::default()),
            plan: Vec::new(),
            budget: 0,
        }
    }

    pub fn see_same_memory(&self, first: Inst, second: Inst) -> bool {
        self.memory.before(first) == self.memory.before(second)
    }

    fn last_change(&mut self, editor: &Editor, state: State, location: &Location) -> State {
        self.memory
            .last_change(editor, self.flow, state, location, &mut self.budget)
    }

    fn start_search(&mut self, editor: &Editor, access: Inst, location: &Location) -> State {
        self.budget = match self.effort {
            Effort::Early => 24,
            Effort::Full if is_large(editor) => 32,
            Effort::Full => 96,
        };
        self.last_change(editor, self.memory.before(access), location)
    }

    /// Removes a store of what is there already. It has no value.
    pub fn store(&mut self, editor: &mut Editor, store: Inst) -> Option<Value> {
        self.memory.forget(store);
        let load = editor.made_by(editor.operand(store, 0), Opcode::Load)?;
        if editor.operand(load, 0) != editor.operand(store, 1) || !editor.access(store).is_plain() {
            return None;
        }
        // With another tag, it gives the memory another type.
        let location = Location::of(editor, store);
        if location.tag != editor.attachment(load, MetadataKind::TBAA) {
            return None;
        }
        let location = location.untyped();
        let state = self.start_search(editor, store, &location);
        if self
            .seen
            .get(&(state.id(), location.base, location.offset))?
            .contains(&load)
        {
            editor.remove(store);
        }
        None
    }

    /// The value of a load, if it need not run.
    pub fn load(&mut self, editor: &mut Editor, load: Inst) -> Option<Value> {
        let (location, ty, block) = (
            Location::of(editor, load),
            editor.ty(load),
            editor.block_of(load),
        );
        location.size.filter(|_| editor.access(load).is_plain())?;
        let state = match never_changes(editor, load, &location) {
            true => State::Start(Block::ENTRY),
            false => self.start_search(editor, load, &location),
        };
        if let Some(source) = self.find(editor, state, &location, ty, block) {
            return Some(fetch(&mut editor.at(load), source, load, &[]));
        }
        self.plan.clear();
        if self.effort == Effort::Full && self.plan_merge(editor, state, &location, load).is_some()
        {
            let merged = self.make_phis(editor, load);
            return Some(merged.into());
        }
        self.seen
            .entry((state.id(), location.base, location.offset))
            .or_default()
            .push(load);
        None
    }

    /// A source that needs no phi, for a load late in a block that sees a state.
    fn find(
        &self,
        editor: &Editor,
        state: State,
        location: &Location,
        ty: Type,
        block: Block,
    ) -> Option<Source> {
        let written = match state {
            State::After(write) if editor.is_placed(write) => {
                written_by(editor, write, location, ty)
            }
            State::Start(Block::ENTRY)
                if editor.made_by(location.base, Opcode::Alloca).is_some() =>
            {
                Some(Source::Constant(editor.module.undef(ty).into()))
            }
            _ => None,
        };
        written.or_else(|| {
            let loads = self
                .seen
                .get(&(state.id(), location.base, location.offset))?;
            let serves = |&&load: &&Inst| {
                let size =
                    lindworm_analysis::address::store_size_of(editor.module, editor.ty(load));
                self.flow.dominates(editor.block_of(load), block)
                    && size >= location.size
                    && can_give(editor, editor.ty(load), ty)
            };
            loads
                .iter()
                .rev()
                .take(MAX_CANDIDATES)
                .find(serves)
                .map(|&load| Source::Access(load, 0))
        })
    }

    /// Plans the phi for a location at the start of a block, and the phis that it needs in turn.
    fn plan_merge(
        &mut self,
        editor: &Editor,
        state: State,
        location: &Location,
        load: Inst,
    ) -> Option<Source> {
        let (State::Start(block), index) = (state, self.plan.len()) else {
            return None;
        };
        let is_planned =
            |merge: &Merge| merge.block == block && merge.location.offset_of(location) == Some(0);
        if let Some(planned) = self.plan.iter().position(is_planned) {
            return Some(Source::Merge(planned));
        }
        let predecessors = self.flow.graph.predecessors(block);
        let phi = editor
            .made_by(location.base, Opcode::Phi)
            .filter(|&it| editor.block_of(it) == block);
        let is_known = phi.is_some() || self.flow.is_available(editor, location.base, block);
        if !is_known || index == MAX_MERGES || !(2..=MAX_ENTRIES).contains(&predecessors.len()) {
            return None;
        }
        self.plan.push(Merge {
            block,
            location: *location,
            entries: SmallVec::new(),
        });
        let mut may_miss = index == 0;
        for &from in predecessors {
            let mut there = phi.map_or(*location, |phi| {
                Location::new(editor, editor.incoming_value(phi, from), location.size)
            });
            if phi.is_some() {
                (there.offset, there.tag) =
                    (there.offset.wrapping_add(location.offset), location.tag);
            }
            let planned = self.plan.len();
            let state = self.last_change(editor, self.memory.at_end(from), &there);
            let source = self
                .find(editor, state, &there, editor.ty(load), from)
                .or_else(|| self.plan_merge(editor, state, &there, load));
            let source = source
                .filter(|_| {
                    let end = editor.opcode(editor.terminator(from));
                    !end.is_call() && !end.is_pad() || is_exact(editor, source, load)
                })
                .or_else(|| {
                    self.plan.truncate(planned);
                    let is_certain = std::mem::take(&mut may_miss)
                        && self.can_load_in(editor, from, block, load);
                    (is_certain || self.can_reload_in(editor, from, &there, load))
                        .then_some(Source::Missing(is_certain))
                })?;
            self.plan[index].entries.push((from, source));
        }
        Some(Source::Merge(index))
    }

    /// Whether a load may move to the end of a block, because it would certainly run after that.
    fn can_load_in(&self, editor: &Editor, from: Block, merge: Block, load: Inst) -> bool {
        const MAX_DISTANCE: usize = 32;
        let mut before = editor.preceding(load);
        editor.block_of(load) == merge
            && editor.only_successor(from).is_some()
            && self.flow.rank(from) < self.flow.rank(merge)
            && before
                .by_ref()
                .take(MAX_DISTANCE)
                .all(|inst| goes_on(editor.module, editor, inst))
            && before.next().is_none()
    }

    /// Whether a slot that a loop reads in each round may be read again at the end of a block that only
    /// some rounds run, just after what has changed it.
    fn can_reload_in(&self, editor: &Editor, from: Block, there: &Location, load: Inst) -> bool {
        let Some(header) = self
            .plan
            .first()
            .map(|it| it.block)
            .filter(|&it| self.flow.starts_cycle(it))
        else {
            return false;
        };
        let mut latches = self
            .flow
            .graph
            .predecessors(header)
            .iter()
            .filter(|&&it| self.flow.dominates(header, it));
        let misses = self
            .plan
            .iter()
            .flat_map(|it| &it.entries)
            .filter(|it| matches!(it.1, Source::Missing(false)));
        let is_there = || {
            is_dereferenceable(
                editor,
                editor.operand(load, 0),
                there.size.unwrap_or(u64::MAX),
                editor.access(load).align,
            )
        };
        editor.only_successor(from).is_some()
            && self.flow.dominates(header, from)
            && latches.all(|&latch| !self.flow.dominates(from, latch))
            && misses.count() == 0
            && editor.made_by(there.base, Opcode::Alloca).is_some()
            && Location::of(editor, load).base == there.base
            && editor.module.function(editor.function).collector.is_none()
            && is_there()
    }

    fn make_phis(&mut self, editor: &mut Editor, load: Inst) -> Inst {
        let ty = editor.ty(load);
        let phis: SmallVec<[Inst; MAX_MERGES]> = self
            .plan
            .iter()
            .map(|merge| editor.add_phi(merge.block, ty))
            .collect();
        for (merge, &phi) in self.plan.iter().zip(&phis) {
            editor.name_after(phi, load, "");
            for &(from, source) in &merge.entries {
                let end = editor.terminator(from);
                let value = match (editor.incoming_position(phi, from), source) {
                    (Some(position), _) => editor.operand(phi, position),
                    (None, Source::Missing(is_certain)) => {
                        let base = editor.value_on_edge(merge.location.base, from, merge.block);
                        let address =
                            editor
                                .at(end)
                                .offset(Flags::empty(), base, merge.location.offset);
                        let copy = editor.duplicate(load, end, &[address]);
                        if !is_certain {
                            editor.keep_facts(copy, Change::Speculated);
                        }
                        copy.into()
                    }
                    (None, _) => fetch(&mut editor.at(end), source, load, &phis),
                };
                editor.add_incoming(phi, value, from);
            }
        }
        phis[0]
    }
}

/// Whether a source's value needs no instruction to become the load's.
fn is_exact(editor: &Editor, source: Option<Source>, load: Inst) -> bool {
    match source {
        Some(Source::Access(access, _)) => {
            editor.value_type(accessed_value(editor, access)) == editor.ty(load)
        }
        _ => true,
    }
}

fn accessed_value(editor: &Editor, access: Inst) -> Value {
    if editor.opcode(access) == Opcode::Load {
        access.into()
    } else {
        editor.operand(access, 0)
    }
}

/// Whether part or all of a value of one type can be read as another.
fn can_give(editor: &Editor, from: Type, to: Type) -> bool {
    let (module, types) = (editor.module, &editor.module.types);
    let is_cheap = || {
        types.bit_width(from) == types.bit_width(to)
            || from.is_int() && !types.data_layout().is_big_endian()
    };
    from == to || is_bits(module, from) && is_bits(module, to) && is_cheap()
}

/// What a write has put at a location, if it covers that.
fn written_by(editor: &Editor, write: Inst, location: &Location, ty: Type) -> Option<Source> {
    let module = editor.module;
    if editor.opcode(write) == Opcode::Store {
        let offset = Location::of(editor, write).offset_of(location)?;
        let fits = editor.access(write).is_plain()
            && can_give(editor, editor.value_type(editor.operand(write, 0)), ty);
        return fits.then_some(Source::Access(write, offset));
    }
    if editor.intrinsic(write)? == Intrinsic::LifetimeStart {
        return (editor.operand(write, 1) == location.object)
            .then(|| Source::Constant(module.undef(ty).into()));
    }
    let (transfer, source) = (plain_transfer(editor, write)?, editor.operand(write, 2));
    let offset = Location::of_transfer(editor, write, 1).offset_of(location)?;
    Some(Source::Constant(match transfer {
        Intrinsic::MemSet => coerce::repeated_byte(module, source, ty)?,
        _ => load_constant(
            module,
            offset_address(module, source.as_constant()?, offset as i64)?,
            ty,
        )?
        .into(),
    }))
}

/// The value from a source, as the load's type.
fn fetch(cursor: &mut Cursor, source: Source, load: Inst, phis: &[Inst]) -> Value {
    match source {
        Source::Constant(value) => value,
        Source::Merge(index) => phis[index].into(),
        Source::Access(access, offset) => {
            if cursor.editor.opcode(access) == Opcode::Load {
                cursor.editor.keep_facts(access, Change::StandsFor(load));
            }
            let (value, ty) = (
                accessed_value(cursor.editor, access),
                cursor.editor.ty(load),
            );
            coerce::extract(cursor, value, offset, ty)
        }
        Source::Missing(_) => unreachable!("the caller makes the load"),
    }
}
