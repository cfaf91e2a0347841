//! Follows the addresses of a function's stack slots, to see who uses each and what goes into it.
//!
//! A slot's type need not show its managed words: bytes that a managed pointer is stored to, or
//! copied to from a known place in another slot, are managed words too.

use std::collections::{BTreeSet, VecDeque};

use lindworm_analysis::address::constant_offset;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Inst, Intrinsic, Opcode, Type, Types, gc};
use rustc_hash::FxHashMap;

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
    /// The offset and size of each store of something else.
    plain_stores: Vec<(u64, u64)>,
}

/// A place in a slot: the index of its trace, and the offset if that is known.
type Place = (usize, Option<u64>);

struct Tracer<'a> {
    editor: &'a Editor<'a>,
    types: &'a mut gc::ManagedTypes,
    traces: Vec<Trace>,
    /// What each `memcpy` copies from.
    sources: FxHashMap<Inst, Place>,
    destinations: Vec<(Inst, Place)>,
}

/// The slots that have managed words.
pub fn managed_slots(editor: &Editor, types: &mut gc::ManagedTypes) -> Vec<Trace> {
    let mut tracer = Tracer {
        editor,
        types,
        traces: Vec::new(),
        sources: FxHashMap::default(),
        destinations: Vec::new(),
    };
    for slot in editor.arguments().chain(editor.insts()) {
        let stated = gc::slot_type(editor.module, editor.function, editor, slot);
        let allocated =
            || (editor.opcode(slot) == Opcode::Alloca).then(|| editor.allocation(slot).ty);
        if let Some(ty) = stated.or_else(allocated) {
            tracer.trace(slot, ty);
        }
    }
    tracer.follow_copies();
    tracer
        .traces
        .retain(|trace| trace.has_hidden_words || !trace.words.is_empty());
    tracer.traces
}

impl Tracer<'_> {
    fn trace(&mut self, slot: Inst, ty: Type) {
        let (editor, index) = (self.editor, self.traces.len());
        self.traces.push(Trace {
            slot,
            users: Vec::new(),
            markers: Vec::new(),
            accesses: Vec::new(),
            escapes: false,
            words: BTreeSet::new(),
            has_hidden_words: false,
            plain_stores: Vec::new(),
        });
        self.holds((index, Some(0)), ty);
        let mut pending = vec![(slot, Some(0))];
        while let Some((address, offset)) = pending.pop() {
            for operand @ Use { user, .. } in editor.uses(address) {
                match editor.opcode(user) {
                    Opcode::GetElementPtr if !editor.ty(user).is_vector() => {
                        let moved = offset.and_then(|it: u64| {
                            it.checked_add_signed(constant_offset(editor, user)?)
                        });
                        pending.push((user, moved));
                    }
                    _ if is_lifetime_marker(editor, user) => self.traces[index].markers.push(user),
                    _ => {
                        let is_contained = self.access(operand, (index, offset));
                        self.traces[index].users.push(user);
                        self.traces[index].escapes |= !is_contained;
                    }
                }
            }
        }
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
            (_, Some(MemCpy | MemCpyInline | MemMove), 1) => self.destinations.push((user, place)),
            (_, Some(MemCpy | MemCpyInline | MemMove), 2) => _ = self.sources.insert(user, place),
            (_, Some(MemSet | MemSetInline), _) | (Opcode::ICmp, ..) => {}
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
                return copied.is_some()
                    || sets
                        .iter()
                        .any(|&set| table.int(set, AttributeKind::Captures) == Some(0));
            }
            _ => return false,
        }
        true
    }

    /// Gives the slots that are copied to the managed words of those that are copied from.
    fn follow_copies(&mut self) {
        let mut copies = vec![Vec::new(); self.traces.len()];
        for &(copy, to) in &self.destinations {
            if let Some(&(from, offset)) = self.sources.get(&copy) {
                let length = self.editor.module.as_unsigned(self.editor.operand(copy, 3));
                copies[from].push((offset, to, length.map(|it| it as u64)));
            }
        }
        // Copies within a cycle could shift words on for very long, so a slot that keeps gaining
        // them counts as having some at unknown places.
        const MAX_GAINS: u32 = 64;
        let mut gains = vec![0; self.traces.len()];
        let mut is_queued = Vec::from_iter(self.traces.iter().map(|it| !it.words.is_empty()));
        let mut pending = VecDeque::from_iter((0..copies.len()).filter(|&it| is_queued[it]));
        while let Some(from) = pending.pop_front() {
            is_queued[from] = false;
            for &(start, (to, target), length) in &copies[from] {
                let copied = |((start, target), length): ((u64, u64), u64)| {
                    let words = self.traces[from]
                        .words
                        .range(start..start.saturating_add(length));
                    Vec::from_iter(words.map(|word| target.wrapping_add(word - start)))
                };
                let words = start.zip(target).zip(length).map(copied);
                let trace = &mut self.traces[to];
                let before = trace.words.len();
                trace.words.extend(words.unwrap_or_default());
                if trace.words.len() == before || is_queued[to] {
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

impl Trace {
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
        if self.has_hidden_words {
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
