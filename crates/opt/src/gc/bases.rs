//! Finds the base of a managed pointer: the one that it was computed from by offsets alone.
//!
//! Where pointers of different bases meet, in a phi, a select or a vector, a copy of that
//! instruction makes their bases meet in the same way. Each instruction is resolved once, so all
//! queries together take linear time.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Intrinsic, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::calls::attribute_lists;
use super::names::Names;

const MARK: &[u8] = b"is_base_value";

/// The bases that have been found in one function.
#[derive(Default)]
pub struct Bases {
    /// Where the offsets that lead to a pointer start.
    origins: FxHashMap<Inst, Value>,
    /// The base of each merge.
    resolved: FxHashMap<Inst, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unknown,
    Base(Value),
    /// It needs a copy.
    Conflict,
}

impl State {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, state) | (state, Self::Unknown) => state,
            _ if self == other => self,
            _ => Self::Conflict,
        }
    }
}

/// An instruction that chooses among pointers, and whose base is not yet known.
struct Merge {
    inst: Inst,
    /// The meet of its inputs so far.
    state: State,
    /// The merges that it is an input of, and whether each takes it without an offset.
    users: SmallVec<[(usize, bool); 2]>,
    /// How many of its inputs may not be bases themselves.
    doubts: usize,
}

/// The pointer that an instruction only adds an offset to, or passes on.
fn source(editor: &Editor, inst: Inst) -> Option<Value> {
    use Intrinsic::{GcGetPointerBase, LaunderInvariantGroup, PtrMask, StripInvariantGroup};
    match (editor.opcode(inst), editor.intrinsic(inst)) {
        (Opcode::GetElementPtr | Opcode::BitCast | Opcode::Freeze, _) => {
            Some(editor.operand(inst, 0))
        }
        (_, Some(GcGetPointerBase | PtrMask | LaunderInvariantGroup | StripInvariantGroup)) => {
            Some(editor.operand(inst, 1))
        }
        (Opcode::AddrSpaceCast, _) => {
            let original = editor.operand(
                editor.made_by(editor.operand(inst, 0), Opcode::AddrSpaceCast)?,
                0,
            );
            Some(original).filter(|&it| editor.value_type(it) == editor.ty(inst))
        }
        _ => None,
    }
}

/// A value without the casts and zero offsets that do not change it.
fn stripped(editor: &Editor, mut value: Value) -> Value {
    const MAX_STEPS: usize = 16;
    let is_zero = |index: &Value| {
        index
            .as_constant()
            .is_some_and(|it| editor.module.is_zero(it))
    };
    for _ in 0..MAX_STEPS {
        value = returned_argument(editor, value).unwrap_or(value);
        let cast = editor
            .made_by(value, Opcode::BitCast)
            .or(editor.made_by(value, Opcode::AddrSpaceCast));
        let cast = cast.or(editor.made_by(value, Opcode::GetElementPtr));
        match cast.filter(|&it| {
            !editor.ty(it).is_vector() && editor.operands(it)[1..].iter().all(is_zero)
        }) {
            Some(cast) => value = editor.operand(cast, 0),
            None => break,
        }
    }
    value
}

fn returned_argument(editor: &Editor, value: Value) -> Option<Value> {
    let (table, call) = (
        &editor.module.attributes,
        editor.made_by(value, Opcode::Call)?,
    );
    let mut sets = attribute_lists(editor, call)
        .into_iter()
        .flat_map(|list| table.parameters(list).iter().zip(1..));
    let (_, position) = sets.find(|&(&set, _)| table.has(set, AttributeKind::Returned))?;
    editor.operands(call).get(position).copied()
}

/// The positions of the pointers that an instruction chooses among; none if it is no merge.
fn inputs(editor: &Editor, inst: Inst) -> SmallVec<[usize; 4]> {
    match editor.opcode(inst) {
        Opcode::Phi => (0..editor.operands(inst).len()).step_by(2).collect(),
        Opcode::Select => smallvec![1, 2],
        Opcode::ExtractElement => smallvec![0],
        Opcode::ShuffleVector if is_splat(editor, inst) => smallvec![0],
        Opcode::InsertElement | Opcode::ShuffleVector => smallvec![0, 1],
        _ => SmallVec::new(),
    }
}

fn is_splat(editor: &Editor, shuffle: Inst) -> bool {
    let mask = editor.operand(shuffle, 2).as_constant();
    mask.is_some_and(|mask| editor.module.is_zero(mask))
        && editor.ty(shuffle) == editor.value_type(editor.operand(shuffle, 0))
}

impl Bases {
    /// The base of a managed pointer, or of each lane of a vector of them. A constant's is null.
    pub fn of(&mut self, editor: &mut Editor, names: &mut Names, pointer: Value) -> Value {
        let (origin, merge) = self.origin(editor, pointer);
        let Some(merge) = merge else {
            return origin;
        };
        let mut merges = self.gather(editor, merge);
        self.settle_own_bases(&mut merges);
        self.propagate(&mut merges);
        self.copy_conflicts(editor, names, &merges);
        self.resolved[&merge]
    }

    /// A pointer's base if that is known, and otherwise the merge that it comes from, twice.
    fn origin(&mut self, editor: &Editor, mut value: Value) -> (Value, Option<Inst>) {
        let mut passed = SmallVec::<[Inst; 4]>::new();
        while let Some(inst) = value.as_inst()
            && let Some(source) = source(editor, inst)
        {
            passed.push(inst);
            value = self.origins.get(&inst).copied().unwrap_or(source);
        }
        self.origins
            .extend(passed.into_iter().map(|inst| (inst, value)));
        let Some(inst) = value.as_inst() else {
            return (editor.module.zero(editor.value_type(value)).into(), None);
        };
        if let Some(&base) = self.resolved.get(&inst) {
            return (base, None);
        }
        let is_marked = |(kind, _)| editor.module.metadata.kind_name(kind) == MARK;
        let is_merge = editor.opcode(inst) == Opcode::Phi || !inputs(editor, inst).is_empty();
        let is_base = !is_merge || editor.attachments(inst).any(is_marked);
        (value, (!is_base).then_some(inst))
    }

    /// The merges that one depends on, in the order in which a search meets them.
    fn gather(&mut self, editor: &Editor, first: Inst) -> Vec<Merge> {
        let new = |inst| Merge {
            inst,
            state: match editor.opcode(inst) {
                Opcode::Phi | Opcode::Select => State::Unknown,
                // Lanes move, so the bases have to move with them.
                _ => State::Conflict,
            },
            users: SmallVec::new(),
            doubts: 0,
        };
        let (mut merges, mut pending) = (vec![new(first)], vec![0]);
        let mut indices = FxHashMap::from_iter([(first, 0)]);
        while let Some(index) = pending.pop() {
            let inst = merges[index].inst;
            for position in inputs(editor, inst) {
                let input = editor.operand(inst, position);
                let (origin, merge) = self.origin(editor, input);
                let is_plain = [origin, inst.into()].contains(&stripped(editor, input));
                let Some(merge) = merge else {
                    merges[index].state = merges[index].state.meet(State::Base(origin));
                    merges[index].doubts += usize::from(!is_plain);
                    continue;
                };
                let other = *indices.entry(merge).or_insert_with(|| {
                    pending.push(merges.len());
                    merges.push(new(merge));
                    merges.len() - 1
                });
                if other != index || !is_plain {
                    merges[other].users.push((index, is_plain));
                    merges[index].doubts += 1;
                }
            }
        }
        merges
    }

    /// A merge whose inputs are all bases is one too.
    fn settle_own_bases(&mut self, merges: &mut [Merge]) {
        let mut pending = Vec::from_iter((0..merges.len()).filter(|&it| merges[it].doubts == 0));
        while let Some(index) = pending.pop() {
            let inst = merges[index].inst;
            merges[index].state = State::Base(inst.into());
            self.resolved.insert(inst, inst.into());
            for (user, is_plain) in merges[index].users.clone() {
                merges[user].doubts -= usize::from(is_plain);
                if is_plain && merges[user].doubts == 0 {
                    pending.push(user);
                }
            }
        }
    }

    fn propagate(&self, merges: &mut [Merge]) {
        let mut pending = Vec::from_iter(0..merges.len());
        while let Some(index) = pending.pop() {
            for (user, _) in merges[index].users.clone() {
                let state = merges[user].state.meet(merges[index].state);
                if merges[user].doubts > 0 && state != merges[user].state {
                    merges[user].state = state;
                    pending.push(user);
                }
            }
        }
    }

    fn copy_conflicts(&mut self, editor: &mut Editor, names: &mut Names, merges: &[Merge]) {
        let module = editor.module;
        let mut copies = Vec::new();
        for &Merge { inst, state, .. } in merges {
            if let State::Base(base) = state {
                self.resolved.insert(inst, base);
                continue;
            }
            let unnamed = match editor.opcode(inst) {
                Opcode::Phi => "base_phi",
                Opcode::Select => "base_select",
                Opcode::ExtractElement => "base_ee",
                Opcode::InsertElement => "base_ie",
                _ => "base_sv",
            };
            let operands = editor.operands(inst).to_vec();
            let copy = editor.duplicate(inst, inst, &operands);
            names.derive(editor, copy, inst, [".base", unnamed]);
            let mark = Some(module.metadata.add_tuple([]));
            editor.set_attachment(copy, module.metadata.kind(MARK), mark);
            self.resolved
                .extend([(inst, copy.into()), (copy, copy.into())]);
            copies.push(copy);
        }
        for copy in copies {
            for position in inputs(editor, copy) {
                let (base, _) = self.origin(editor, editor.operand(copy, position));
                editor.set_operand(copy, position, base);
            }
            if editor.opcode(copy) == Opcode::ShuffleVector && is_splat(editor, copy) {
                editor.set_operand(copy, 1, module.poison(editor.ty(copy)));
            }
        }
    }
}
