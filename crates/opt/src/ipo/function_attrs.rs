//! `function-attrs`: states in attributes what a function's code shows about it.
//!
//! Callees are looked at first. A call of the function itself is assumed to do no more than the
//! rest of it; any other recursion gives up. Only a definition that the linker cannot exchange for
//! another, even an equivalent one, is described. Linear time.

use lindworm_analysis::Flow;
use lindworm_analysis::address::{is_non_null, own_parameter, underlying_object};
use lindworm_analysis::alias::{argument_access, is_immutable};
use lindworm_analysis::effects::{CallFacts, reads_memory, writes_memory};
use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::attributes::{
    Attribute, CaptureComponents, MemoryAccess, MemoryEffects, MemoryLocation,
};
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{
    AttributeList, AttributeSet, Constant, Global, Inst, Linkage, Module, Opcode, Ordering, Value,
};
use smallvec::{SmallVec, smallvec};

/// How many uses of a parameter are followed.
const MAX_USES: usize = 256;

/// Whether callers may rely on what a function's body does.
pub fn is_exact(module: &Module, function: Global) -> bool {
    matches!(
        module.globals[function].linkage,
        Linkage::External | Linkage::Internal | Linkage::Private
    )
}

/// The function's attributes, with all that its code adds.
pub fn infer(editor: &mut Editor, flow: &mut Flow) -> AttributeList {
    let (attributes, list) = (
        &editor.module.attributes,
        editor.module.function(editor.function).attributes,
    );
    if !is_exact(editor.module, editor.function) {
        return list;
    }
    flow.update(editor);
    let mut behaviour = Behaviour::new(editor, flow);
    editor.insts().for_each(|inst| behaviour.note(inst));
    let results: SmallVec<[Value; 2]> = behaviour
        .returns
        .iter()
        .filter_map(|&it| editor.operands(it).first().copied())
        .collect();
    let mut result = attributes.result(list);
    if !results.is_empty() && results.iter().all(|&it| is_non_null(editor, it)) {
        result = attributes.with(result, [NonNull.into()]);
    }
    let mut parameters: SmallVec<[_; 8]> = editor
        .arguments()
        .map(|it| describe_parameter(editor, it))
        .collect();
    let is_marked = attributes.parameter_kinds(list).contains(Returned);
    let returned = results
        .first()
        .and_then(|it| it.as_inst())
        .filter(|&it| results.iter().all(|&other| other == it.into()));
    if let Some(set) = returned
        .and_then(|it| parameters.get_mut(it.index()))
        .filter(|_| !is_marked)
        && !attributes.has(*set, ByVal)
    {
        *set = attributes.with(*set, [Returned.into()]);
    }
    let function = behaviour.describe(attributes.function(list));
    if !attributes
        .memory(function)
        .at(MemoryLocation::Argument)
        .contains(MemoryAccess::WRITE)
    {
        parameters
            .iter_mut()
            .for_each(|set| *set = attributes.without(*set, Writable));
    }
    attributes.list(function, result, &parameters)
}

/// What has been seen of the function so far.
struct Behaviour<'a, 'm> {
    editor: &'a Editor<'m>,
    memory: MemoryEffects,
    /// Which of [`PROMISES`] still hold.
    holds: [bool; PROMISES.len()],
    recursive_calls: Vec<Inst>,
    returns: SmallVec<[Inst; 2]>,
}

const PROMISES: [AttributeKind; 5] = [NoUnwind, NoFree, NoSync, WillReturn, NoRecurse];

impl<'a, 'm> Behaviour<'a, 'm> {
    fn new(editor: &'a Editor<'m>, flow: &Flow) -> Self {
        let holds = PROMISES.map(|kind| kind != WillReturn || !flow.has_cycles());
        Self {
            editor,
            memory: MemoryEffects::NONE,
            holds,
            recursive_calls: Vec::new(),
            returns: SmallVec::new(),
        }
    }

    fn lose(&mut self, is_broken: impl Fn(AttributeKind) -> bool) {
        for (holds, kind) in self.holds.iter_mut().zip(PROMISES) {
            *holds = *holds && !is_broken(kind);
        }
    }

    fn note(&mut self, inst: Inst) {
        let editor = self.editor;
        match editor.opcode(inst) {
            Opcode::Ret => self.returns.push(inst),
            Opcode::Resume => self.lose(|kind| kind == NoUnwind),
            Opcode::Call | Opcode::Invoke
                if editor.operand(inst, 0) == editor.function.into()
                    && editor.bundles(inst).is_empty() =>
            {
                self.recursive_calls.push(inst);
                self.lose(|kind| matches!(kind, WillReturn | NoRecurse));
            }
            opcode if opcode.is_call() => self.note_call(inst),
            Opcode::Load | Opcode::Store
                if editor.access(inst).ordering <= Ordering::Unordered
                    && !editor.access(inst).volatile =>
            {
                let access = if editor.opcode(inst) == Opcode::Load {
                    MemoryAccess::READ
                } else {
                    MemoryAccess::WRITE
                };
                self.touch(*editor.operands(inst).last().expect("an address"), access);
            }
            _ if reads_memory(editor.module, editor, inst)
                || writes_memory(editor.module, editor, inst) =>
            {
                self.memory = MemoryEffects::UNKNOWN;
                self.lose(|kind| matches!(kind, NoSync | WillReturn));
            }
            _ => {}
        }
    }

    fn note_call(&mut self, call: Inst) {
        let (editor, facts) = (
            self.editor,
            CallFacts::of(self.editor.module, self.editor, call),
        );
        let is_transfer = lindworm_analysis::alias::plain_transfer(editor, call).is_some();
        self.lose(|kind| match kind {
            NoFree => !facts.has(NoFree) && facts.memory().writes(),
            NoSync => !facts.has(NoSync) && !is_transfer,
            NoRecurse => !facts.has(NoRecurse) && !facts.has(NoCallback),
            _ => !facts.has(kind),
        });
        // A volatile transfer is an effect, whichever memory it touches.
        if editor.intrinsic(call).is_some() && !facts.has(NoSync) && !is_transfer {
            self.memory = self
                .memory
                .union(MemoryEffects::only(MemoryLocation::Inaccessible));
        }
        if self.memory != MemoryEffects::UNKNOWN {
            self.memory = self.memory.union(
                facts
                    .memory()
                    .with(MemoryLocation::Argument, MemoryAccess::empty()),
            );
            self.touch_arguments(call, |index| argument_access(&facts, index));
        }
    }

    fn touch_arguments(&mut self, call: Inst, access: impl Fn(usize) -> MemoryAccess) {
        let editor = self.editor;
        for (index, &argument) in editor.call_parts(call).arguments.iter().enumerate() {
            if editor
                .module
                .types
                .scalar(editor.value_type(argument))
                .is_pointer()
            {
                self.touch(argument, access(index));
            }
        }
    }

    fn touch(&mut self, pointer: Value, access: MemoryAccess) {
        use MemoryLocation::*;
        let (editor, object) = (self.editor, underlying_object(self.editor, pointer));
        let places: &[MemoryLocation] = match object.as_inst().map(|it| editor.opcode(it)) {
            Some(Opcode::Alloca) => &[],
            Some(Opcode::Argument) => &[Argument],
            None if is_immutable(editor, object) => &[],
            None => &[Other, Errno],
            Some(_) => &[Argument, Other, Errno],
        };
        for &place in places {
            self.memory = self.memory.with(place, self.memory.at(place) | access);
        }
    }

    fn describe(mut self, set: AttributeSet) -> AttributeSet {
        let attributes = &self.editor.module.attributes;
        for call in std::mem::take(&mut self.recursive_calls) {
            let through_arguments = self.memory.at(MemoryLocation::Argument) | MemoryAccess::READ;
            self.touch_arguments(call, |_| through_arguments);
        }
        let memory = self.memory.intersection(attributes.memory(set));
        let mut facts: SmallVec<[Attribute; 8]> = PROMISES
            .into_iter()
            .zip(self.holds)
            .filter(|it| it.1)
            .map(|it| it.0.into())
            .collect();
        facts
            .extend((memory != MemoryEffects::UNKNOWN).then_some(Attribute::Int(Memory, memory.0)));
        // A function that must make progress, and has no way to but by ending, ends.
        facts.extend(
            (attributes.has(set, MustProgress) && !memory.writes()).then_some(WillReturn.into()),
        );
        facts.extend(self.returns.is_empty().then_some(NoReturn.into()));
        facts.retain(|fact| {
            attributes.get(set, fact.kind().expect("a named attribute")) != Some(fact)
        });
        if facts.is_empty() {
            set
        } else {
            attributes.with(set, facts)
        }
    }
}

/// A pointer parameter's attributes, with what becomes of it and of the memory that it points into.
fn describe_parameter(editor: &Editor, argument: Inst) -> AttributeSet {
    let (attributes, set) = (&editor.module.attributes, own_parameter(editor, argument));
    let is_special = [InAlloca, Preallocated, SwiftError]
        .iter()
        .any(|&kind| attributes.has(set, kind));
    let Some((access, captured)) = (editor.ty(argument).is_pointer() && !is_special)
        .then(|| follow(editor, argument))
        .flatten()
    else {
        return set;
    };
    let captures = lindworm_ir::attributes::Captures {
        result: captured,
        other: captured,
    };
    let captures =
        (!attributes.has(set, Captures)).then_some(Attribute::Int(Captures, captures.pack()));
    let is_stated = [ReadNone, ReadOnly, WriteOnly, Writable, Initializes]
        .iter()
        .any(|&kind| attributes.has(set, kind));
    let limit = match (
        access.contains(MemoryAccess::READ),
        access.contains(MemoryAccess::WRITE),
    ) {
        (false, false) => Some(ReadNone),
        (true, false) => Some(ReadOnly),
        (false, true) => Some(WriteOnly),
        (true, true) => None,
    };
    attributes.with(
        set,
        captures
            .into_iter()
            .chain(limit.filter(|_| !is_stated).map(Attribute::from)),
    )
}

/// What is done through a pointer and learnt of its address, unless it gets out of sight.
fn follow(editor: &Editor, argument: Inst) -> Option<(MemoryAccess, CaptureComponents)> {
    let (mut access, mut captured) = (MemoryAccess::empty(), CaptureComponents::empty());
    let mut derived: SmallVec<[Inst; 16]> = smallvec![argument];
    let (mut next, mut budget) = (0, MAX_USES);
    while let Some(&pointer) = derived.get(next) {
        next += 1;
        for Use { user, position } in editor.uses(pointer) {
            budget = budget.checked_sub(1)?;
            match (editor.opcode(user), position) {
                (Opcode::Load | Opcode::Store, _) if editor.access(user).volatile => return None,
                (Opcode::Load, _) => access |= MemoryAccess::READ,
                (Opcode::Store, 1) => access |= MemoryAccess::WRITE,
                (Opcode::ICmp, 0)
                    if pointer == argument
                        && editor.operand(user, 1) == Constant::NULL.into()
                        && editor.int_predicate(user).is_equality() =>
                {
                    captured |= CaptureComponents::ADDRESS_IS_NULL;
                }
                (Opcode::ICmp, _) => captured |= CaptureComponents::ADDRESS,
                (Opcode::GetElementPtr, _) => derived.push(user),
                (Opcode::Phi | Opcode::Select, _) => {
                    derived.extend((!derived.contains(&user)).then_some(user))
                }
                (Opcode::Call | Opcode::Invoke, 1..)
                    if position <= editor.call(user).argument_count as usize =>
                {
                    if editor.operand(user, 0) == editor.function.into()
                        && (pointer, position - 1) == (argument, argument.index())
                    {
                        continue;
                    }
                    let facts = CallFacts::of(editor.module, editor, user);
                    let kept = lindworm_analysis::escape::captured_by(editor, &facts, position - 1);
                    captured |=
                        Some(kept).filter(|it| !it.intersects(CaptureComponents::PROVENANCE))?;
                    access |= argument_access(&facts, position - 1);
                }
                _ => return None,
            }
        }
    }
    Some((access, captured))
}
