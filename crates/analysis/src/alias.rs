//! Whether two accesses can touch the same bytes, and what an instruction can do to some.
//!
//! It tells apart distinct objects, offsets in one object, objects whose address has not escaped,
//! `noalias` parameters, scopes and TBAA. A value that both addresses use must be the same at both, so
//! a question across a loop's iterations needs one address that does not change in the loop.

use lindworm_ir::attributes::{AttributeKind, MemoryAccess, MemoryLocation};
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Flags, GlobalKind, Inst, Intrinsic, Metadata, MetadataKind, Opcode, Ordering, Value, gc,
};
use rustc_hash::FxHashMap;

use crate::address::{
    element_offset, own_parameter, static_slot_size, store_size_of, strip_offsets,
    underlying_object,
};
use crate::effects::CallFacts;
use crate::escape::{Exposure, exposure};
use crate::scopes::Scopes;
use crate::tbaa;

/// Some bytes that an instruction touches.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// The address without its constant offset.
    pub base: Value,
    /// That offset.
    pub offset: i64,
    /// How many bytes; `None` for any, before the address too.
    pub size: Option<u64>,
    /// What the address was derived from.
    pub object: Value,
    /// The TBAA tag. A store gives memory its type, so tags only show that a load does not read what
    /// an earlier store wrote: they never let a store pass another access.
    pub tag: Option<Metadata>,
    /// The alias scopes.
    pub scopes: Scopes,
}

impl Location {
    /// Some bytes at a pointer.
    #[inline]
    pub fn new(editor: &Editor, pointer: Value, size: Option<u64>) -> Self {
        let (base, offset) = strip_offsets(editor, pointer);
        Self {
            base,
            offset,
            size,
            object: underlying_object(editor, base),
            tag: None,
            scopes: Scopes::default(),
        }
    }

    /// What a `load`, `store`, `cmpxchg` or `atomicrmw` touches.
    #[inline]
    pub fn of(editor: &Editor, access: Inst) -> Self {
        let operands = editor.operands(access);
        let (pointer, ty) = match editor.opcode(access) {
            Opcode::Load => (operands[0], editor.ty(access)),
            Opcode::Store => (operands[1], editor.value_type(operands[0])),
            _ => (operands[0], editor.value_type(operands[1])),
        };
        let mut location = Self::new(editor, pointer, store_size_of(editor.module, ty));
        for (kind, node) in editor.attachments(access) {
            match kind {
                MetadataKind::TBAA => location.tag = Some(node),
                MetadataKind::ALIAS_SCOPE => location.scopes.own = Some(node),
                MetadataKind::NOALIAS => location.scopes.avoided = Some(node),
                _ => {}
            }
        }
        location
    }

    /// What a `memcpy`, `memmove` or `memset` touches through its operand 1 or 2.
    pub fn of_transfer(editor: &Editor, call: Inst, position: usize) -> Self {
        let size = editor.module.as_unsigned(editor.operand(call, 3));
        Self::new(
            editor,
            editor.operand(call, position),
            size.and_then(|it| it.try_into().ok()),
        )
    }

    /// The same bytes, without what one access says of them.
    #[must_use]
    pub fn untyped(self) -> Self {
        Self {
            tag: None,
            scopes: Scopes::default(),
            ..self
        }
    }

    /// How far into this location another starts, if it lies wholly inside.
    #[inline]
    pub fn offset_of(&self, inner: &Self) -> Option<u64> {
        let start = u64::try_from(inner.offset.checked_sub(self.offset)?).ok()?;
        (self.base == inner.base && start.checked_add(inner.size?)? <= self.size?).then_some(start)
    }
}

/// The intrinsic of a call of `memcpy`, `memmove` or `memset` that is not volatile.
#[inline]
pub fn plain_transfer(editor: &Editor, inst: Inst) -> Option<Intrinsic> {
    let is_transfer = |it: &_| {
        matches!(
            it,
            Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet
        )
    };
    let intrinsic = editor.intrinsic(inst).filter(is_transfer)?;
    (editor.operand(inst, 4) == lindworm_ir::Constant::FALSE.into()).then_some(intrinsic)
}

/// What kind of thing an underlying object is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// A stack slot, a fresh allocation, or a `noalias` or `byval` parameter.
    Local(Inst),
    Global,
    Argument,
    /// A pointer from memory, a call or an integer, which can only lead to what has escaped.
    Outside,
    Merge,
    Unknown,
}

fn origin(editor: &Editor, object: Value) -> Origin {
    let module = editor.module;
    let Some(inst) = object.as_inst() else {
        return match object
            .as_global()
            .map(|global| &module.globals[global].kind)
        {
            Some(GlobalKind::Variable(_) | GlobalKind::Function(_)) => Origin::Global,
            _ => Origin::Outside,
        };
    };
    match editor.opcode(inst) {
        Opcode::Alloca => Origin::Local(inst),
        Opcode::Argument => {
            let has = |kind| module.attributes.has(own_parameter(editor, inst), kind);
            if has(AttributeKind::NoAlias) || has(AttributeKind::ByVal) {
                Origin::Local(inst)
            } else {
                Origin::Argument
            }
        }
        // A collector looks into a new managed object whether or not its address has escaped.
        Opcode::Call | Opcode::Invoke
            if editor.ty(inst) == lindworm_ir::Type::PTR
                && CallFacts::of(module, editor, inst).result_has(AttributeKind::NoAlias) =>
        {
            Origin::Local(inst)
        }
        Opcode::Call | Opcode::Invoke | Opcode::Load | Opcode::IntToPtr | Opcode::ExtractValue => {
            Origin::Outside
        }
        Opcode::Phi | Opcode::Select => Origin::Merge,
        _ => Origin::Unknown,
    }
}

/// Whether nothing writes to an object while the function runs.
pub fn is_immutable(editor: &Editor, object: Value) -> bool {
    match object.as_inst() {
        Some(inst) => {
            let has = |kind| {
                editor
                    .module
                    .attributes
                    .has(own_parameter(editor, inst), kind)
            };
            editor.opcode(inst) == Opcode::Argument
                && has(AttributeKind::NoAlias)
                && has(AttributeKind::ReadOnly)
        }
        None => {
            let variable = object
                .as_global()
                .and_then(|it| editor.module.globals[it].as_variable());
            variable.is_some_and(|variable| variable.constant)
        }
    }
}

/// Whether a load gives the same wherever in the function it runs.
///
/// `!invariant.load` on a slot of the function's own was stated in a callee, after the slot was filled.
pub fn never_changes(editor: &Editor, load: Inst, location: &Location) -> bool {
    is_immutable(editor, location.object)
        || editor
            .attachment(load, MetadataKind::INVARIANT_LOAD)
            .is_some()
            && editor.made_by(location.object, Opcode::Alloca).is_none()
}

/// Whether an address may be a plain pointer into a managed object, which the next safepoint spoils.
/// A call that touches no memory can be a safepoint too.
pub fn may_go_stale(editor: &Editor, location: &Location) -> bool {
    editor.module.function(editor.function).collector.is_some()
        && editor.value_type(location.base) != gc::POINTER
        && !matches!(origin(editor, location.object), Origin::Global)
        && editor.made_by(location.object, Opcode::Alloca).is_none()
}

/// Answers questions about one function. It must not outlast an edit that lets an address escape.
#[derive(Default)]
pub struct Aliases {
    exposures: FxHashMap<Inst, Exposure>,
}

impl Aliases {
    /// How far the address of a stack slot, allocation or parameter gets.
    pub fn exposure(&mut self, editor: &Editor, object: Inst) -> Exposure {
        *self.exposures.entry(object).or_insert_with(|| {
            // `llvm.stackrestore` frees such a slot without naming it.
            let is_dynamic = editor.opcode(object) == Opcode::Alloca
                && static_slot_size(editor, object).is_none();
            if is_dynamic {
                Exposure::Escaped
            } else {
                exposure(editor, object)
            }
        })
    }

    /// Whether only this function's own pointers lead to an object.
    pub fn is_unescaped(&mut self, editor: &Editor, object: Value) -> bool {
        matches!(origin(editor, object), Origin::Local(inst) if self.exposure(editor, inst) != Exposure::Escaped)
    }

    /// Whether two locations may share a byte.
    #[inline]
    pub fn may_alias(&mut self, editor: &Editor, first: &Location, second: &Location) -> bool {
        if first.base == second.base {
            return overlaps(first.offset, first.size, second.offset, second.size);
        }
        if let Some(tags) = first.tag.zip(second.tag).filter(|tags| tags.0 != tags.1)
            && !*editor
                .tag_answers
                .borrow_mut()
                .entry(tags)
                .or_insert_with(|| tbaa::may_alias(editor.module, tags.0, tags.1))
        {
            return false;
        }
        if first.scopes.are_apart(second.scopes, editor.module) {
            return false;
        }
        if first.object == second.object {
            return Indexed::of(editor, first).may_overlap(&Indexed::of(editor, second));
        }
        match (origin(editor, first.object), origin(editor, second.object)) {
            (Origin::Local(_) | Origin::Global, Origin::Local(_) | Origin::Global) => false,
            (Origin::Local(local), other) | (other, Origin::Local(local)) => match other {
                Origin::Argument => false,
                Origin::Outside => self.exposure(editor, local) == Exposure::Escaped,
                Origin::Merge => self.exposure(editor, local) != Exposure::Private,
                _ => true,
            },
            _ => true,
        }
    }

    /// What an instruction may do to a location. Ordering other threads' accesses counts as both.
    pub fn effect(&mut self, editor: &Editor, inst: Inst, location: &Location) -> MemoryAccess {
        let access = match editor.opcode(inst) {
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                return self.call_effect(editor, inst, location);
            }
            Opcode::VaArg | Opcode::CatchPad | Opcode::CatchRet => return MemoryAccess::all(),
            Opcode::Load => MemoryAccess::READ,
            Opcode::Store => MemoryAccess::WRITE,
            Opcode::Fence | Opcode::AtomicRmw | Opcode::CmpXchg => MemoryAccess::all(),
            _ => return MemoryAccess::empty(),
        };
        let how = editor.access(inst);
        if how.ordering.max(how.failure_ordering) > Ordering::Monotonic
            && !self.is_unescaped(editor, location.object)
        {
            return MemoryAccess::all();
        }
        if editor.opcode(inst) == Opcode::Fence
            || !self.may_alias(editor, &Location::of(editor, inst), location)
        {
            return MemoryAccess::empty();
        }
        if how.is_plain() {
            access
        } else {
            MemoryAccess::all()
        }
    }

    /// Whether an instruction may change a location.
    #[inline]
    pub fn may_write(&mut self, editor: &Editor, inst: Inst, location: &Location) -> bool {
        self.effect(editor, inst, location)
            .contains(MemoryAccess::WRITE)
    }

    fn call_effect(&mut self, editor: &Editor, call: Inst, location: &Location) -> MemoryAccess {
        let mut effect = MemoryAccess::empty();
        if let Some(transfer) = plain_transfer(editor, call) {
            let mut touches = |position| {
                self.may_alias(
                    editor,
                    &Location::of_transfer(editor, call, position),
                    location,
                )
            };
            effect.set(MemoryAccess::WRITE, touches(1));
            effect.set(
                MemoryAccess::READ,
                transfer != Intrinsic::MemSet && touches(2),
            );
            return effect;
        }
        let facts = CallFacts::of(editor.module, editor, call);
        if facts.has(AttributeKind::ReturnsTwice) {
            return MemoryAccess::all();
        }
        let memory = facts.memory();
        // `errno` is an `int`, so a wider access is not of it.
        let errno = match location.size {
            Some(5..) if location.tag.is_some() => MemoryAccess::empty(),
            _ => memory.at(MemoryLocation::Errno),
        };
        let elsewhere = memory.at(MemoryLocation::Other) | errno;
        if !elsewhere.is_empty() && !self.is_unescaped(editor, location.object) {
            effect = elsewhere;
        }
        let through_arguments = memory.at(MemoryLocation::Argument);
        if effect.contains(through_arguments) && !facts.any_parameter_has(AttributeKind::ByVal) {
            return effect;
        }
        for (index, &argument) in editor.call_parts(call).arguments.iter().enumerate() {
            let ty = editor.value_type(argument);
            if editor.module.types.scalar(ty).is_pointer()
                && (ty.is_vector()
                    || self.may_alias(editor, &Location::new(editor, argument, None), location))
            {
                effect |= argument_access(&facts, index);
            }
        }
        effect
    }
}

/// What a call may do to the memory that one argument points into.
pub fn argument_access(facts: &CallFacts, index: usize) -> MemoryAccess {
    let has = |kind| facts.parameter_has(index, kind);
    let allowed = match () {
        () if has(AttributeKind::ByVal) => return MemoryAccess::READ,
        () if has(AttributeKind::ReadNone) => MemoryAccess::empty(),
        () if has(AttributeKind::ReadOnly) => MemoryAccess::READ,
        () if has(AttributeKind::WriteOnly) => MemoryAccess::WRITE,
        () => MemoryAccess::all(),
    };
    allowed & facts.memory().at(MemoryLocation::Argument)
}

#[inline]
fn overlaps(first: i64, first_size: Option<u64>, second: i64, second_size: Option<u64>) -> bool {
    let distance = second.wrapping_sub(first) as u64;
    first_size
        .zip(second_size)
        .is_none_or(|sizes| distance < sizes.0 || distance.wrapping_neg() < sizes.1)
}

/// A location as `base + index * stride + offset`.
struct Indexed {
    base: Value,
    index: Option<(Value, u64)>,
    /// Whether the index can only add.
    rises: bool,
    offset: i64,
    size: Option<u64>,
}

impl Indexed {
    fn of(editor: &Editor, location: &Location) -> Self {
        let Location {
            base, offset, size, ..
        } = *location;
        let plain = Self {
            base,
            index: None,
            rises: true,
            offset,
            size,
        };
        let Some(step) = editor.made_by(base, Opcode::GetElementPtr) else {
            return plain;
        };
        let (mut index, mut count) = (None, 0);
        let added = element_offset(editor, step, |value, stride| {
            (index, count) = (Some((value, stride)), count + 1)
        });
        let Some(added) = added.filter(|_| count == 1) else {
            return plain;
        };
        let (base, before) = strip_offsets(editor, editor.operand(step, 0));
        let rises = editor
            .flags(step)
            .contains(Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP);
        Self {
            base,
            index,
            rises,
            offset: offset.wrapping_add(added).wrapping_add(before),
            size,
        }
    }

    fn may_overlap(&self, other: &Self) -> bool {
        let Some((size, other_size)) = self
            .size
            .zip(other.size)
            .filter(|_| self.base == other.base)
        else {
            return true;
        };
        if self.index == other.index {
            return overlaps(self.offset, self.size, other.offset, other.size);
        }
        let ends_before = |fixed: &Self, size: u64, moving: &Self| {
            let end = i128::from(fixed.offset) + i128::from(size);
            fixed.index.is_none()
                && moving.rises
                && fixed.offset >= 0
                && end <= moving.offset.into()
        };
        // Whatever the indices are, the distance keeps its remainder by this power of two.
        let strides = self.index.map_or(0, |it| it.1) | other.index.map_or(0, |it| it.1);
        let period = 1_u64 << strides.trailing_zeros().min(32);
        let distance = other.offset.wrapping_sub(self.offset) as u64 % period;
        let interleaves = distance >= size && period - distance >= other_size;
        !(interleaves || ends_before(self, size, other) || ends_before(other, other_size, self))
    }
}
