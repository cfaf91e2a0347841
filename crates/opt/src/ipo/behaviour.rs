//! What single instructions show about their function and its pointers.
//!
//! `function-attrs` adds this up from what attributes state. `attributor` also has assumptions
//! about callees, which it gives as [`Beliefs`].

use lindworm_analysis::address::underlying_object;
use lindworm_analysis::alias::{argument_access, is_immutable, plain_transfer};
use lindworm_analysis::effects::{CallFacts, reads_memory, writes_memory};
use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::attributes::{
    Attribute, CaptureComponents, MemoryAccess, MemoryEffects, MemoryLocation,
};
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{AttributeSet, Attributes, Constant, Inst, Opcode, Ordering, Value, attributes};
use smallvec::{SmallVec, smallvec};

/// How many uses of a pointer are followed.
const MAX_USES: usize = 256;

/// The attributes that a function has if each of its instructions keeps them.
pub const PROMISES: [AttributeKind; 5] = [NoUnwind, NoFree, NoSync, WillReturn, NoRecurse];

/// The set of those [`PROMISES`] that pass a test, with a bit for each.
#[inline]
pub fn promises(test: impl Fn(AttributeKind) -> bool) -> u64 {
    let bits = PROMISES.into_iter().enumerate();
    bits.fold(0, |all, (bit, kind)| all | u64::from(test(kind)) << bit)
}

/// The attributes for the promises that are not in a set.
pub fn kept_promises(broken: u64) -> impl Iterator<Item = Attribute> {
    let bits = PROMISES.into_iter().enumerate();
    bits.filter(move |it| broken >> it.0 & 1 == 0)
        .map(|it| it.1.into())
}

/// What is believed of callees beyond their attributes. `()` believes nothing.
pub trait Beliefs {
    /// A bound on what a call does to memory.
    fn memory(&mut self, _editor: &Editor, _call: Inst) -> MemoryEffects {
        MemoryEffects::UNKNOWN
    }

    /// A bound on what a call does with the pointer that is one of its arguments.
    fn usage(&mut self, _editor: &Editor, _call: Inst, _argument: usize) -> Usage {
        Usage::ANY
    }
}

impl Beliefs for () {}

#[inline]
fn is_simple_access(editor: &Editor, inst: Inst) -> bool {
    matches!(editor.opcode(inst), Opcode::Load | Opcode::Store)
        && editor.access(inst).ordering <= Ordering::Unordered
        && !editor.access(inst).volatile
}

#[inline]
fn touches_memory(editor: &Editor, inst: Inst) -> bool {
    reads_memory(editor.module, editor, inst) || writes_memory(editor.module, editor, inst)
}

/// The [`promises`] that an instruction may break.
#[inline]
pub fn broken_promises(editor: &Editor, inst: Inst) -> u64 {
    match editor.opcode(inst) {
        Opcode::Resume => promises(|kind| kind == NoUnwind),
        opcode if opcode.is_call() => {
            let facts = CallFacts::of(editor.module, editor, inst);
            promises(|kind| match kind {
                _ if facts.has(kind) => false,
                NoFree => facts.memory().writes(),
                NoSync => plain_transfer(editor, inst).is_none(),
                NoRecurse => !facts.has(NoCallback),
                _ => true,
            })
        }
        _ if is_simple_access(editor, inst) || !touches_memory(editor, inst) => 0,
        _ => promises(|kind| matches!(kind, NoSync | WillReturn)),
    }
}

/// What an instruction may do to the memory that its function's callers can see.
#[inline]
pub fn memory_effects(editor: &Editor, inst: Inst, beliefs: &mut impl Beliefs) -> MemoryEffects {
    match editor.opcode(inst) {
        opcode if opcode.is_call() => call_effects(editor, inst, beliefs),
        Opcode::Load if is_simple_access(editor, inst) => {
            effects_through(editor, editor.operand(inst, 0), MemoryAccess::READ)
        }
        Opcode::Store if is_simple_access(editor, inst) => {
            effects_through(editor, editor.operand(inst, 1), MemoryAccess::WRITE)
        }
        _ if touches_memory(editor, inst) => MemoryEffects::UNKNOWN,
        _ => MemoryEffects::NONE,
    }
}

fn call_effects(editor: &Editor, call: Inst, beliefs: &mut impl Beliefs) -> MemoryEffects {
    let facts = CallFacts::of(editor.module, editor, call);
    let memory = facts.memory().intersection(beliefs.memory(editor, call));
    // The callee may find one of this function's own arguments where it was stored.
    let mut found = memory.at(MemoryLocation::Other);
    if !found.is_empty() && editor.arguments().all(|it| editor.ty(it).is_int()) {
        found = MemoryAccess::empty();
    }
    let mut effects = memory.with(MemoryLocation::Argument, found);
    // A volatile transfer is an effect, whichever memory it touches.
    let is_intrinsic = editor.intrinsic(call).is_some();
    if is_intrinsic && !facts.has(NoSync) && plain_transfer(editor, call).is_none() {
        effects = effects.union(MemoryEffects::only(MemoryLocation::Inaccessible));
    }
    for (index, pointer) in pointer_arguments(editor, call) {
        let mut access = argument_access(&facts, index);
        if !facts.parameter_has(index, ByVal) {
            access &= memory.at(MemoryLocation::Argument);
            access &= beliefs.usage(editor, call, index).access;
        }
        effects = effects.union(effects_through(editor, pointer, access));
    }
    effects
}

/// A call's arguments that are pointers or vectors of them, with their indices.
pub fn pointer_arguments<'a>(
    editor: &'a Editor,
    call: Inst,
) -> impl Iterator<Item = (usize, Value)> + 'a {
    let arguments = editor.call_parts(call).arguments.iter().copied();
    let scalar = |value| editor.module.types.scalar(editor.value_type(value));
    arguments
        .enumerate()
        .filter(move |it| scalar(it.1).is_pointer())
}

/// What an access through a pointer means to the function's callers.
pub fn effects_through(editor: &Editor, pointer: Value, access: MemoryAccess) -> MemoryEffects {
    use MemoryLocation::*;
    let object = underlying_object(editor, pointer);
    let places: &[MemoryLocation] = match object.as_inst().map(|it| editor.opcode(it)) {
        Some(Opcode::Alloca) => &[],
        Some(Opcode::Argument) => &[Argument],
        None if is_immutable(editor, object) => &[],
        None => &[Other, Errno],
        Some(_) => &[Argument, Other, Errno],
    };
    let add = |effects: MemoryEffects, &place| effects.with(place, access);
    places.iter().fold(MemoryEffects::NONE, add)
}

/// What may be done through a pointer, and learnt of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    pub access: MemoryAccess,
    pub captures: attributes::Captures,
    pub frees: bool,
}

impl Usage {
    pub const NONE: Self = Self::unpack(0);
    pub const ANY: Self = Self::unpack(u64::MAX);

    pub const fn unpack(bits: u64) -> Self {
        Self {
            access: MemoryAccess::from_bits_truncate((bits >> 8) as u8),
            captures: attributes::Captures::unpack(bits & 0xff),
            frees: bits >> 10 & 1 != 0,
        }
    }

    /// A bit for each thing that may happen.
    pub const fn pack(self) -> u64 {
        self.captures.pack() | (self.access.bits() as u64) << 8 | (self.frees as u64) << 10
    }

    /// Whether a copy of the pointer may be kept or returned.
    pub fn escapes(self) -> bool {
        (self.captures.result | self.captures.other).intersects(CaptureComponents::PROVENANCE)
    }

    /// What a call's attributes allow it to do with an argument.
    fn stated(editor: &Editor, call: Inst, index: usize) -> Self {
        let facts = CallFacts::of(editor.module, editor, call);
        let attributes = &editor.module.attributes;
        let captures = |set| attributes.int(set, Captures).unwrap_or(0xff);
        let [own, callee] = facts.parameter(index).map(captures);
        let (access, is_copied) = (
            argument_access(&facts, index),
            facts.parameter_has(index, ByVal),
        );
        let keeps = facts.has(NoFree) || facts.parameter_has(index, NoFree);
        Self {
            access,
            captures: attributes::Captures::unpack(if is_copied { 0 } else { own & callee }),
            frees: !is_copied && !keeps && facts.memory().writes(),
        }
    }

    /// Follows the uses of a pointer and of those derived from it.
    pub fn of(editor: &Editor, root: Inst, beliefs: &mut impl Beliefs) -> Self {
        Self::follow(editor, root, beliefs).unwrap_or(Self::ANY)
    }

    /// Fails if the pointer gets out of sight.
    fn follow(editor: &Editor, root: Inst, beliefs: &mut impl Beliefs) -> Option<Self> {
        let mut usage = Self::NONE;
        let mut derived: SmallVec<[Inst; 16]> = smallvec![root];
        let (mut next, mut budget) = (0, MAX_USES);
        while let Some(&pointer) = derived.get(next) {
            next += 1;
            for by in editor.uses(pointer) {
                budget = budget.checked_sub(1)?;
                let derives = usage.note(editor, by, pointer == root, beliefs)?;
                let is_element = editor.opcode(by.user) == Opcode::GetElementPtr;
                if derives && (is_element || !derived.contains(&by.user)) {
                    derived.push(by.user);
                }
            }
        }
        usage.captures.result |= usage.captures.other;
        Some(usage)
    }

    /// Adds one use, and says whether its result is derived from the pointer.
    fn note(
        &mut self,
        editor: &Editor,
        Use { user, position }: Use,
        is_root: bool,
        beliefs: &mut impl Beliefs,
    ) -> Option<bool> {
        match (editor.opcode(user), position) {
            (Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg, _)
                if editor.access(user).volatile =>
            {
                return None;
            }
            (Opcode::Load, _) => self.access |= MemoryAccess::READ,
            (Opcode::Store, 1) => self.access |= MemoryAccess::WRITE,
            (Opcode::AtomicRmw | Opcode::CmpXchg, 0) => self.access = MemoryAccess::all(),
            (Opcode::ICmp, 0)
                if is_root
                    && editor.operand(user, 1) == Constant::NULL.into()
                    && editor.int_predicate(user).is_equality() =>
            {
                self.captures.other |= CaptureComponents::ADDRESS_IS_NULL;
            }
            (Opcode::ICmp, _) => self.captures.other |= CaptureComponents::ADDRESS,
            (Opcode::Ret, _) => self.captures.result = CaptureComponents::all(),
            (Opcode::GetElementPtr | Opcode::Phi | Opcode::Select, _) => return Some(true),
            (Opcode::Call | Opcode::Invoke, 1..)
                if position <= editor.call(user).argument_count as usize =>
            {
                return self.note_argument(editor, user, position - 1, beliefs);
            }
            _ => return None,
        }
        Some(false)
    }

    fn note_argument(
        &mut self,
        editor: &Editor,
        call: Inst,
        index: usize,
        beliefs: &mut impl Beliefs,
    ) -> Option<bool> {
        let mut inner = Self::stated(editor, call, index);
        if !CallFacts::of(editor.module, editor, call).parameter_has(index, ByVal) {
            inner = Self::unpack(inner.pack() & beliefs.usage(editor, call, index).pack());
        }
        let attributes::Captures { result, other } = inner.captures;
        let derives = result.intersects(CaptureComponents::PROVENANCE);
        if other.intersects(CaptureComponents::PROVENANCE)
            || derives && !editor.ty(call).is_pointer()
        {
            return None;
        }
        // A result may be the pointer for some addresses and another for the rest.
        self.captures.other |= other | result & CaptureComponents::ADDRESS;
        self.access |= inner.access;
        self.frees |= inner.frees;
        Some(derives)
    }

    /// A parameter's attributes, with what this adds about captures and accesses.
    pub fn describe(self, attributes: &Attributes, set: AttributeSet) -> AttributeSet {
        let has_any = |kinds: &[AttributeKind]| kinds.iter().any(|&it| attributes.has(set, it));
        if self == Self::ANY || has_any(&[InAlloca, Preallocated, SwiftError]) {
            return set;
        }
        let stated = attributes.int(set, Captures).unwrap_or(u64::MAX);
        let captures = Attribute::Int(Captures, self.captures.pack() & stated);
        let limit = match self.access {
            _ if has_any(&[ReadNone, ReadOnly, WriteOnly, Writable, Initializes]) => None,
            MemoryAccess::READ => Some(ReadOnly),
            MemoryAccess::WRITE => Some(WriteOnly),
            access => access.is_empty().then_some(ReadNone),
        };
        attributes.with(
            set,
            [captures].into_iter().chain(limit.map(Attribute::from)),
        )
    }
}
