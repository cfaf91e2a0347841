//! Follows the addresses of a function's stack slots, to see who uses each and what goes into it.
//!
//! A slot's type need not show its managed words: bytes that a managed pointer is stored to or
//! loaded from are managed words too, and so are those that a copy links with one, either way.

use std::collections::{BTreeSet, VecDeque};

use lindworm_analysis::address::constant_offset;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{ConstantKind, Global, Inst, Intrinsic, Opcode, Type, Types, Value, gc};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gc::calls::attribute_lists;
use crate::support::ssa::is_lifetime_marker;

/// What is done with one slot.
pub struct Trace {
    pub slot: Inst,
    /// The instructions that touch it or hand it on.
    pub users: Vec<Inst>,
    pub markers: Vec<Inst>,
    /// Those of the users that are plain loads and stores at known offsets, with offset and type.
    pub accesses: Vec<(u64, Type, Inst)>,
    /// Whether others than those may touch it later.
    pub escapes: bool,
    /// The offsets of its managed words, by its type and by its uses.
    words: BTreeSet<u64>,
    /// Whether a managed pointer is at an offset that is not known.
    has_hidden_words: bool,
    /// Whether one is stored at such an offset, through an address that can only be a slot's.
    has_hidden_store: bool,
    /// The offset and size of each store of something else.
    plain_stores: Vec<(u64, u64)>,
    /// Whether it is a byte array that is aligned as pointers are.
    is_untyped: bool,
    /// Whether such an array gets words from memory of no known type, and whether it gives them to any.
    blind_ends: [bool; 2],
}

/// The indices of [`Trace::blind_ends`].
const FILLED: usize = 0;
const READ: usize = 1;

/// A place in a slot: the index of its trace, and the offset if that is known.
type Place = (usize, Option<u64>);

/// A copy, as one of its ends sees it.
#[derive(Clone)]
struct Link {
    start: Option<u64>,
    other: Place,
    length: Option<u64>,
}

struct Tracer<'a> {
    editor: &'a Editor<'a>,
    types: &'a mut gc::ManagedTypes,
    traces: Vec<Trace>,
    /// What each `memcpy` may copy from, and to.
    sources: FxHashMap<Inst, Vec<Place>>,
    destinations: FxHashMap<Inst, Vec<Place>>,
    /// The traces that stand for variables which are copied to or from.
    variables: FxHashMap<Global, usize>,
}

/// The slots that have managed words.
pub fn managed_slots(editor: &Editor, types: &mut gc::ManagedTypes) -> Vec<Trace> {
    let mut traces = all_slots(editor, types);
    traces.retain(Trace::has_words);
    traces
}

/// The untyped slots through which words pass that may or may not be managed pointers.
pub fn blind_slots(editor: &Editor, types: &mut gc::ManagedTypes) -> Vec<Trace> {
    let has_other_words = |trace: &Trace| {
        let ty = gc::slot_type(editor.module, editor.function, editor, trace.slot);
        let layout = ty.and_then(|ty| editor.module.types.layout(ty).ok());
        layout.is_none_or(|it| it.size / 8 > trace.words.len() as u64)
    };
    let mut traces = all_slots(editor, types);
    traces.retain(|it| it.is_untyped && it.blind_ends == [true; 2] && has_other_words(it));
    traces
}

fn all_slots(editor: &Editor, types: &mut gc::ManagedTypes) -> Vec<Trace> {
    let mut tracer = Tracer {
        editor,
        types,
        traces: Vec::new(),
        sources: FxHashMap::default(),
        destinations: FxHashMap::default(),
        variables: FxHashMap::default(),
    };
    for slot in editor.arguments().chain(editor.insts()) {
        let stated = gc::slot_type(editor.module, editor.function, editor, slot);
        let allocated =
            || (editor.opcode(slot) == Opcode::Alloca).then(|| editor.allocation(slot).ty);
        if let Some(ty) = stated.or_else(allocated) {
            tracer.trace(slot, ty);
        }
    }
    let slot_count = tracer.traces.len();
    let links = tracer.links();
    tracer.follow_copies(&links);
    tracer.follow_blind_ends(&links);
    tracer.traces.truncate(slot_count);
    tracer.traces
}

impl Tracer<'_> {
    /// Starts a trace with the managed words of a type, and gives its index.
    fn start(&mut self, slot: Inst, ty: Type) -> usize {
        let index = self.traces.len();
        self.traces.push(Trace {
            slot,
            users: Vec::new(),
            markers: Vec::new(),
            accesses: Vec::new(),
            escapes: false,
            words: BTreeSet::new(),
            has_hidden_words: false,
            has_hidden_store: false,
            plain_stores: Vec::new(),
            is_untyped: gc::is_untyped_slot(&self.editor.module.types, self.editor, slot),
            blind_ends: [false; 2],
        });
        self.holds((index, Some(0)), ty);
        index
    }

    fn trace(&mut self, slot: Inst, ty: Type) {
        let (editor, index) = (self.editor, self.start(slot, ty));
        let mut mixed = FxHashSet::default();
        let mut pending = vec![(slot, Some(0), true)];
        while let Some((address, offset, is_in_slot)) = pending.pop() {
            for operand @ Use { user, .. } in editor.uses(address) {
                match editor.opcode(user) {
                    Opcode::GetElementPtr if !editor.ty(user).is_vector() => {
                        let moved = offset.and_then(|it: u64| {
                            it.checked_add_signed(constant_offset(editor, user)?)
                        });
                        pending.push((user, moved, is_in_slot));
                    }
                    _ if is_lifetime_marker(editor, user) => self.traces[index].markers.push(user),
                    _ => {
                        let is_contained = self.access(operand, (index, offset));
                        self.traces[index].users.push(user);
                        self.traces[index].escapes |= !is_contained;
                        self.traces[index].has_hidden_store |=
                            is_in_slot && offset.is_none() && self.stores_words(operand);
                        // What goes through these may be the slot's, or another object's.
                        let passes_on = matches!(
                            editor.opcode(user),
                            Opcode::Phi | Opcode::Select | Opcode::Freeze | Opcode::AddrSpaceCast
                        );
                        if passes_on && mixed.insert(user) {
                            pending.push((user, None, chooses_slot(editor, user)));
                        }
                    }
                }
            }
        }
    }

    /// Whether a use is the address of a store of something with managed words.
    fn stores_words(&mut self, Use { user, position }: Use) -> bool {
        let (editor, all) = (self.editor, &self.editor.module.types);
        (editor.opcode(user), position) == (Opcode::Store, 1)
            && self
                .types
                .holds(all, editor.value_type(editor.operand(user, 0)))
    }

    /// Notes a value of some type at a place, and says whether it has managed words.
    fn holds(&mut self, (index, offset): Place, ty: Type) -> bool {
        let (all, trace) = (&self.editor.module.types, &mut self.traces[index]);
        let holds = self.types.holds(all, ty);
        match offset
            .filter(|_| holds)
            .and_then(|start| Some((start, self.types.words(all, ty)?)))
        {
            Some((start, runs)) => {
                let words = runs.iter().flat_map(gc::Words::offsets);
                trace
                    .words
                    .extend(words.map(|word| start.wrapping_add(word)));
            }
            None => trace.has_hidden_words |= holds,
        }
        holds
    }

    /// The same for the value of a load or store.
    fn moves(&mut self, access: Inst, place @ (index, offset): Place, ty: Type) -> bool {
        if gc::is_byte_array(&self.editor.module.types, ty) {
            let is_load = self.editor.opcode(access) == Opcode::Load;
            let is_computed = self.editor.operand(access, 0).as_inst().is_some();
            self.traces[index].blind_ends[if is_load { READ } else { FILLED }] |= is_computed;
        }
        let offset = offset.filter(|_| self.editor.access(access).is_plain());
        self.traces[index]
            .accesses
            .extend(offset.map(|offset| (offset, ty, access)));
        self.holds(place, ty)
    }

    /// Notes what an instruction does at a place. False if the address may outlive it.
    fn access(&mut self, Use { user, position }: Use, place: Place) -> bool {
        use Intrinsic::{MemCpy, MemCpyInline, MemMove, MemSet, MemSetInline};
        let editor = self.editor;
        match (editor.opcode(user), editor.intrinsic(user), position) {
            (Opcode::Load, ..) => _ = self.moves(user, place, editor.ty(user)),
            (Opcode::Store, _, 1) => {
                let value = editor.operand(user, 0);
                let ty = editor.value_type(value);
                let is_zero = value
                    .as_constant()
                    .is_some_and(|it| editor.module.is_zero(it));
                if !self.moves(user, place, ty) && !is_zero {
                    let size = editor.module.types.layout(ty).map_or(0, |it| it.store_size);
                    self.traces[place.0]
                        .plain_stores
                        .extend(place.1.map(|offset| (offset, size)));
                }
            }
            (Opcode::AtomicRmw | Opcode::CmpXchg, _, 0) => {
                self.holds(place, editor.value_type(editor.operand(user, 1)));
            }
            (_, Some(MemCpy | MemCpyInline | MemMove), 1) => {
                self.destinations.entry(user).or_default().push(place)
            }
            (_, Some(MemCpy | MemCpyInline | MemMove), 2) => {
                self.sources.entry(user).or_default().push(place)
            }
            (_, Some(MemSet | MemSetInline), _) => {
                let [byte, length] =
                    [2, 3].map(|it| editor.module.as_unsigned(editor.operand(user, it)));
                let size = length
                    .filter(|&it| it > 0 && byte != Some(0))
                    .map(|it| it as u64);
                self.traces[place.0].plain_stores.extend(place.1.zip(size));
            }
            (Opcode::ICmp, ..) => {}
            (opcode, ..)
                if opcode.is_call()
                    && (1..=editor.call(user).argument_count as usize).contains(&position) =>
            {
                let table = &editor.module.attributes;
                let sets =
                    attribute_lists(editor, user).map(|list| table.parameter(list, position - 1));
                let [copied, result] = [AttributeKind::ByVal, AttributeKind::StructRet]
                    .map(|kind| sets.iter().find_map(|&set| table.ty(set, kind)));
                copied.or(result).map(|ty| self.holds(place, ty));
                let callee = editor.operand(user, 0).as_global();
                self.traces[place.0].blind_ends[READ] |= copied.or(result).is_none()
                    && callee.is_some_and(|it| gc::is_managed_function(editor.module, it));
                return copied.is_some()
                    || sets
                        .iter()
                        .any(|&set| table.int(set, AttributeKind::Captures) == Some(0));
            }
            _ => return false,
        }
        true
    }

    /// The place in a variable that a copy's constant address names.
    fn in_variable(&mut self, copy: Inst, address: Value) -> Option<Place> {
        let module = self.editor.module;
        let (global, offset) = match module.constant(address.as_constant()?) {
            ConstantKind::Global(global) => (global, Some(0)),
            ConstantKind::Expression(sum) if sum.opcode == Opcode::GetElementPtr => {
                let bytes = match sum.operands[1..] {
                    [bytes] if sum.source_type == Type::I8 => module.as_unsigned(bytes),
                    _ => None,
                };
                (sum.operands[0].as_global()?, bytes.map(|it| it as u64))
            }
            _ => return None,
        };
        let ty = module.globals[global].value_type;
        self.types.holds(&module.types, ty).then_some(())?;
        if !self.variables.contains_key(&global) {
            let index = self.start(copy, ty);
            self.variables.insert(global, index);
        }
        Some((self.variables[&global], offset))
    }

    /// For each trace, the copies that link it with another, in either direction.
    fn links(&mut self) -> Vec<Vec<Link>> {
        let (editor, mut pairs) = (self.editor, Vec::new());
        for copy in editor.insts() {
            let known = [self.destinations.remove(&copy), self.sources.remove(&copy)];
            if known == [None, None] {
                continue;
            }
            let length = editor
                .module
                .as_unsigned(editor.operand(copy, 3))
                .map(|it| it as u64);
            let [destinations, sources] = [0, 1].map(|side| {
                let variable = self.in_variable(copy, editor.operand(copy, side + 1));
                Vec::from_iter(known[side].iter().flatten().copied().chain(variable))
            });
            for (ends, side, others, other) in [
                (&destinations, FILLED, &sources, editor.operand(copy, 2)),
                (&sources, READ, &destinations, editor.operand(copy, 1)),
            ] {
                if others.is_empty() && other.as_inst().is_some() && length.is_none_or(|it| it >= 8)
                {
                    ends.iter()
                        .for_each(|&(index, _)| self.traces[index].blind_ends[side] = true);
                }
            }
            // Among many possible ends, a link with the first of the other side connects them all.
            let fan = |ends: &[Place], others: &[Place]| {
                Vec::from_iter(
                    ends.iter()
                        .filter_map(|&end| Some((end, *others.first()?, length))),
                )
            };
            pairs.extend(fan(&destinations, &sources));
            pairs.extend(fan(sources.get(1..).unwrap_or_default(), &destinations));
        }
        let mut links = vec![Vec::new(); self.traces.len()];
        for (one, another, length) in pairs {
            for ((own, start), other) in [(one, another), (another, one)] {
                links[own].push(Link {
                    start,
                    other,
                    length,
                });
            }
        }
        links
    }

    /// Untyped slots that copies link share what is at their far ends.
    fn follow_blind_ends(&mut self, links: &[Vec<Link>]) {
        for side in [FILLED, READ] {
            let is_blind =
                |&it: &usize| self.traces[it].is_untyped && self.traces[it].blind_ends[side];
            let mut pending = Vec::from_iter((0..links.len()).filter(is_blind));
            while let Some(from) = pending.pop() {
                for &Link { other: (to, _), .. } in &links[from] {
                    let trace = &mut self.traces[to];
                    if trace.is_untyped && !std::mem::replace(&mut trace.blind_ends[side], true) {
                        pending.push(to);
                    }
                }
            }
        }
    }

    /// Gives both ends of each copy the managed words that either has.
    fn follow_copies(&mut self, links: &[Vec<Link>]) {
        // Copies within a cycle could shift words on for very long, so a slot that keeps gaining
        // them counts as having some at unknown places.
        const MAX_GAINS: u32 = 64;
        let mut gains = vec![0; self.traces.len()];
        let mut is_queued = Vec::from_iter(self.traces.iter().map(Trace::has_words));
        let mut pending = VecDeque::from_iter((0..links.len()).filter(|&it| is_queued[it]));
        while let Some(from) = pending.pop_front() {
            is_queued[from] = false;
            for link in &links[from] {
                let (words, to) = (self.traces[from].words_across(link), link.other.0);
                let trace = &mut self.traces[to];
                let before = (trace.words.len(), trace.has_hidden_words);
                trace.has_hidden_words |= words.is_none();
                trace.words.extend(words.unwrap_or_default());
                if (trace.words.len(), trace.has_hidden_words) == before || is_queued[to] {
                    continue;
                }
                gains[to] += 1;
                is_queued[to] = gains[to] <= MAX_GAINS;
                trace.has_hidden_words |= !is_queued[to];
                pending.extend(is_queued[to].then_some(to));
            }
        }
    }
}

/// Whether an instruction only chooses among slots.
fn chooses_slot(editor: &Editor, inst: Inst) -> bool {
    let is_other = |&it: &Value| {
        editor.value_type(it).is_pointer() && editor.made_by(it, Opcode::Alloca).is_none()
    };
    matches!(editor.opcode(inst), Opcode::Phi | Opcode::Select)
        && !editor.operands(inst).iter().any(is_other)
}

impl Trace {
    fn has_words(&self) -> bool {
        self.has_hidden_words || !self.words.is_empty()
    }

    /// The managed words at a copy's other end. `None` if it may have some at unknown places.
    fn words_across(&self, link: &Link) -> Option<Vec<u64>> {
        let end = link
            .start
            .zip(link.length)
            .map(|(start, length)| start.saturating_add(length));
        let mut within = self
            .words
            .range(link.start.unwrap_or(0)..end.unwrap_or(u64::MAX));
        match (link.start, link.other.1, end) {
            _ if self.words.is_empty() => None,
            (Some(start), Some(target), Some(_)) => Some(
                within
                    .map(|word| target.wrapping_add(word - start))
                    .collect(),
            ),
            _ => within.next().is_none().then(Vec::new),
        }
    }

    /// A type of the same size as the slot's own that shows all its managed words.
    pub fn shown_type(
        &self,
        all: &Types,
        own: Type,
        types: &mut gc::ManagedTypes,
    ) -> Result<Type, &'static str> {
        let is_overwritten = |&(offset, size): &(u64, u64)| {
            self.words
                .range(offset.saturating_sub(7)..offset.saturating_add(size))
                .next()
                .is_some()
        };
        if self.plain_stores.iter().any(is_overwritten) {
            return Err("other values are stored in the same bytes");
        }
        let Some(runs) = types.words(all, own) else {
            return Ok(own);
        };
        let stated: u64 = runs.iter().map(|run| run.count).sum();
        if stated > 0 && stated == self.words.len() as u64 {
            return Ok(own);
        }
        // An access at an unknown place may be another object's, so a struct is taken at its word.
        let is_believed = own.is_struct() && (stated > 0 || !self.has_hidden_store);
        if self.has_hidden_words && !is_believed {
            return Err("its type does not say where");
        }
        let size = all.layout(own).map_or(0, |layout| layout.size);
        let (mut fields, mut end) = (Vec::new(), 0);
        for &word in self
            .words
            .iter()
            .filter(|&&word| word.saturating_add(8) <= size)
        {
            let gap = word.checked_sub(end).ok_or("they overlap")?;
            fields.extend(
                (gap > 0)
                    .then(|| all.array(Type::I8, gap))
                    .into_iter()
                    .chain([gc::POINTER]),
            );
            end = word + 8;
        }
        fields.extend((size > end).then(|| all.array(Type::I8, size - end)));
        Ok(all.literal_struct(&fields, true))
    }
}
