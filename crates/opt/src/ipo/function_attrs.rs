//! `function-attrs`: states in attributes what a function's code shows about it.
//!
//! Callees are looked at first. A call of the function itself is assumed to do no more than the
//! rest of it; any other recursion gives up. Only a definition that the linker cannot exchange for
//! another, even an equivalent one, is described. Linear time.

use lindworm_analysis::Flow;
use lindworm_analysis::address::{is_non_null, own_parameter};
use lindworm_ir::attributes::AttributeKind::*;
use lindworm_ir::attributes::{
    Attribute, CaptureComponents, MemoryAccess, MemoryEffects, MemoryLocation,
};
use lindworm_ir::edit::Editor;
use lindworm_ir::{AttributeSet, Global, Inst, Linkage, Module, Opcode, Value};
use smallvec::SmallVec;

use super::behaviour::{
    Beliefs, Usage, broken_promises, effects_through, kept_promises, memory_effects,
    pointer_arguments, promises,
};
use crate::editing::is_optnone;

/// Whether callers may rely on what a function's body does.
pub fn is_exact(module: &Module, function: Global) -> bool {
    let data = &module.globals[function];
    data.linkage.is_local()
        || data.linkage == Linkage::External && !module.is_interposable(function)
}

/// Adds to the function's attributes all that its code shows.
pub fn infer(editor: &mut Editor, flow: &mut Flow) {
    let (attributes, list) = (&editor.module.attributes, editor.attributes);
    if !is_exact(editor.module, editor.function) || is_optnone(editor.module, editor.function) {
        return;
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
    editor.attributes = attributes.list(function, result, &parameters);
}

/// What has been seen of the function so far.
struct Behaviour<'a, 'm> {
    editor: &'a Editor<'m>,
    memory: MemoryEffects,
    broken_promises: u64,
    /// The promises that the function makes anyway.
    stated: u64,
    /// Whether anything but its own cycles and calls of itself may keep it from returning.
    may_stay_elsewhere: bool,
    recursive_calls: Vec<Inst>,
    returns: SmallVec<[Inst; 2]>,
}

fn calls_itself(editor: &Editor, inst: Inst) -> bool {
    matches!(editor.opcode(inst), Opcode::Call | Opcode::Invoke)
        && editor.operand(inst, 0) == editor.function.into()
        && editor.bundles(inst).is_empty()
}

impl<'a, 'm> Behaviour<'a, 'm> {
    fn new(editor: &'a Editor<'m>, flow: &Flow) -> Self {
        Self {
            editor,
            memory: MemoryEffects::NONE,
            broken_promises: promises(|kind| kind == WillReturn && flow.has_cycles()),
            stated: promises(|kind| editor.function_has(kind)),
            may_stay_elsewhere: false,
            recursive_calls: Vec::new(),
            returns: SmallVec::new(),
        }
    }

    fn is_hopeless(&self) -> bool {
        self.may_stay_elsewhere
            && self.memory == MemoryEffects::UNKNOWN
            && self.broken_promises | self.stated == promises(|_| true)
    }

    fn note(&mut self, inst: Inst) {
        let editor = self.editor;
        if editor.opcode(inst) == Opcode::Ret {
            self.returns.push(inst);
        } else if self.is_hopeless() {
            // Nothing could make it worse.
        } else if calls_itself(editor, inst) {
            self.recursive_calls.push(inst);
            self.broken_promises |= promises(|kind| matches!(kind, WillReturn | NoRecurse));
        } else {
            let broken = broken_promises(editor, inst);
            self.broken_promises |= broken;
            self.may_stay_elsewhere |= broken & promises(|kind| kind == WillReturn) != 0;
            if self.memory != MemoryEffects::UNKNOWN {
                self.memory = self.memory.union(memory_effects(editor, inst, &mut ()));
            }
        }
    }

    fn describe(self, set: AttributeSet) -> AttributeSet {
        let (editor, attributes) = (self.editor, &self.editor.module.attributes);
        let mut memory = self.memory;
        for &call in &self.recursive_calls {
            let access = memory.at(MemoryLocation::Argument) | MemoryAccess::READ;
            for (_, pointer) in pointer_arguments(editor, call) {
                memory = memory.union(effects_through(editor, pointer, access));
            }
        }
        let memory = memory.intersection(attributes.memory(set));
        let mut facts: SmallVec<[Attribute; 8]> = kept_promises(self.broken_promises).collect();
        facts
            .extend((memory != MemoryEffects::UNKNOWN).then_some(Attribute::Int(Memory, memory.0)));
        // A function that must make progress, and has no way to but by ending, ends. The promise does
        // not bind its callees.
        let ends =
            attributes.has(set, MustProgress) && !memory.writes() && !self.may_stay_elsewhere;
        facts.extend(ends.then_some(WillReturn.into()));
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

/// Believes that a parameter which is passed on in its own place is used for nothing more.
struct Recursion(Inst);

impl Beliefs for Recursion {
    fn usage(&mut self, editor: &Editor, call: Inst, index: usize) -> Usage {
        let is_same = index == self.0.index() && editor.operand(call, 1 + index) == self.0.into();
        if !is_same || !calls_itself(editor, call) {
            return Usage::ANY;
        }
        let mut usage = Usage::NONE;
        if editor.ty(call).is_pointer() {
            usage.captures.result = CaptureComponents::all();
        }
        usage
    }
}

/// A pointer parameter's attributes, with what becomes of it and of the memory that it points into.
fn describe_parameter(editor: &Editor, argument: Inst) -> AttributeSet {
    let set = own_parameter(editor, argument);
    if !editor.ty(argument).is_pointer() {
        return set;
    }
    Usage::of(editor, argument, &mut Recursion(argument)).describe(&editor.module.attributes, set)
}
