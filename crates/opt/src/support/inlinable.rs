//! What forbids inlining, whatever it would gain.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::intrinsics::is_target_specific;
use lindworm_ir::{
    AttributeSet, Body, ConstantKind, Global, Inst, Intrinsic, Module, Opcode, Tail, Type, TypeKind,
};
use lindworm_target::{Compilation, Fit};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::support::function_facts::conflict;

/// What in a function's own code keeps it from being inlined anywhere.
pub fn body_obstacle(module: &Module, function: Global, body: &Body) -> Option<&'static str> {
    let data = module.function(function);
    let has = |kind| module.attributes.function_has(data.attributes, kind);
    if module.is_interposable(function) {
        return Some("another definition may replace it");
    }
    if has(AttributeKind::Naked) || has(AttributeKind::PresplitCoroutine) || data.prologue.is_some()
    {
        return Some("it has a frame of its own making");
    }
    if !body.labels.is_empty() {
        return Some("it takes the address of a block");
    }
    body.insts().find_map(|inst| match body.opcode(inst) {
        Opcode::Call | Opcode::Invoke => call_obstacle(module, function, body, inst),
        Opcode::IndirectBr | Opcode::CallBr => Some("it has a computed branch"),
        Opcode::CatchSwitch | Opcode::CleanupPad => Some("it has funclets"),
        _ => None,
    })
}

fn call_obstacle(
    module: &Module,
    function: Global,
    body: &Body,
    call: Inst,
) -> Option<&'static str> {
    use Intrinsic::*;
    let callee = body.operand(call, 0);
    match module.intrinsic(callee) {
        Some(VaStart) => Some("it reads variadic arguments"),
        Some(LocalEscape | IcallBranchFunnel | Deoptimize | GcRoot | GcStatepoint | Guard) => {
            Some("an intrinsic needs its frame")
        }
        Some(ConvergenceEntry | EhReturnI32 | EhReturnI64 | EhUnwindInit | EhSjljSetjmp) => {
            Some("an intrinsic needs its frame")
        }
        Some(_) => None,
        None if callee == function.into() => Some("it calls itself"),
        None if body.call(call).tail == Some(Tail::Must) => Some("it makes a musttail call"),
        None => {
            let facts = CallFacts::of(module, body, call);
            let is_unique =
                facts.has(AttributeKind::ReturnsTwice) || facts.has(AttributeKind::NoDuplicate);
            is_unique.then_some("it makes a call that returns twice or may not be copied")
        }
    }
}

/// How the attributes of a callee and of a caller go together, worked out once for each pair.
#[derive(Clone, Default)]
pub struct Pairings {
    compilation: Compilation,
    known: FxHashMap<[AttributeSet; 2], Pairing>,
}

#[derive(Clone, Copy)]
struct Pairing {
    has_conflict: bool,
    /// Nothing, if they run on the same processor.
    fit: Option<Fit>,
}

impl Pairings {
    pub fn new(compilation: Compilation) -> Self {
        Self {
            compilation,
            known: FxHashMap::default(),
        }
    }

    fn of(&mut self, module: &Module, [callee, caller]: [AttributeSet; 2]) -> Pairing {
        *self
            .known
            .entry([callee, caller])
            .or_insert_with(|| Pairing {
                has_conflict: conflict(&module.attributes, callee, caller).is_some(),
                fit: self.compilation.fit(module, callee, caller),
            })
    }
}

/// What keeps one call from being replaced by a callee that has no [`body_obstacle`].
pub fn obstacle(
    editor: &Editor,
    pairings: &mut Pairings,
    call: Inst,
    callee: Global,
) -> Option<&'static str> {
    let (module, site) = (editor.module, editor.call(call));
    let (inner, outer) = (module.function(callee), module.function(editor.function));
    let facts = CallFacts::of(module, editor, call);
    let edited = editor.edited_callee(callee);
    let attributes = edited.map_or(inner.attributes, |it| it.attributes);
    let personality = edited.map_or(inner.personality, |it| it.personality);
    let sets = [attributes, editor.attributes].map(|it| module.attributes.function(it));
    let pairing = pairings.of(module, sets);
    let is_leaf = |list| {
        let set = module.attributes.function(list);
        module.attributes.string(set, "gc-leaf-function").is_some()
    };
    let protection = |list| {
        STACK_PROTECTION
            .iter()
            .rposition(|&kind| module.attributes.function_has(list, kind))
    };
    Some(match () {
        () if site.function_type != module.globals[callee].value_type => {
            "the call has another type"
        }
        () if module.globals[callee].linkage == lindworm_ir::Linkage::AvailableExternally
            && super::library::called_routine(editor, call).is_some() =>
        {
            "a rule for this library function does better"
        }
        () if site.convention != inner.convention => "the call has another convention",
        () if site.tail == Some(Tail::Must) => "the call is musttail",
        () if !editor.bundles(call).is_empty() => "the call has operand bundles",
        () if editor.opcode(call) == Opcode::CallBr => "the call is a callbr",
        () if UNUSUAL_PASSING
            .iter()
            .any(|&kind| facts.any_parameter_has(kind)) =>
        {
            "an argument is passed in a special way"
        }
        () if inner.collector != outer.collector
            && (inner.collector.is_some() || !facts.has(AttributeKind::AlwaysInline)) =>
        {
            "the two have different collectors"
        }
        () if outer.collector.is_some()
            && (is_leaf(inner.attributes) || is_leaf(site.attributes)) =>
        {
            "its calls would become safepoints"
        }
        () if personality
            .zip(editor.personality)
            .is_some_and(|(a, b)| a != b) =>
        {
            "the two have different personalities"
        }
        () if pairing.has_conflict => "an attribute that changes their code keeps the two apart",
        () if protection(attributes) > protection(outer.attributes)
            && has_slots(editor, callee) =>
        {
            "the caller has less stack protection"
        }
        () => misfit(
            editor,
            callee,
            pairing.fit?,
            facts.has(AttributeKind::AlwaysInline),
        )?,
    })
}

const UNUSUAL_PASSING: [AttributeKind; 3] = [
    AttributeKind::InAlloca,
    AttributeKind::Preallocated,
    AttributeKind::SwiftError,
];

const STACK_PROTECTION: [AttributeKind; 3] = [
    AttributeKind::StackProtect,
    AttributeKind::StackProtectStrong,
    AttributeKind::StackProtectReq,
];

/// Whether two functions are compiled for the same processor, with the same features.
pub fn shares_processor(module: &Module, first: AttributeSet, second: AttributeSet) -> bool {
    let agree = |key| module.attributes.string(first, key) == module.attributes.string(second, key);
    first == second || agree("target-cpu") && agree("target-features")
}

/// Whether the registers that a value of a type is passed in depend on the processor's features:
/// it holds a vector that is wider than the baseline's registers, or a vector of `i1`.
pub fn travels_by_processor(module: &Module, ty: Type) -> bool {
    let (types, mut pending) = (&module.types, vec![ty]);
    let mut seen = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        match types.kind(ty) {
            TypeKind::Vector(vector) if vector.element == Type::I1 => return true,
            TypeKind::Vector(_) if types.bit_width(ty).is_none_or(|bits| bits > 128) => {
                return true;
            }
            TypeKind::Array(element, _) => pending.push(element),
            TypeKind::Struct(shape) if seen.insert(ty) => pending.extend(shape.fields.iter()),
            _ => {}
        }
    }
    false
}

/// Whether a callee receives exceptions, or passes them on.
pub fn has_landing_pads(editor: &Editor, function: Global) -> bool {
    let lands = |opcode| matches!(opcode, Opcode::LandingPad | Opcode::Resume);
    let body = editor.body_of(function);
    body.is_none_or(|body| body.insts().any(|it| lands(body.opcode(it))))
}

fn has_slots(editor: &Editor, function: Global) -> bool {
    let body = editor.body_of(function);
    body.is_none_or(|body| body.insts().any(|it| body.opcode(it) == Opcode::Alloca))
}

/// What keeps a callee out of a caller that has other processor features.
fn misfit(editor: &Editor, callee: Global, fit: Fit, is_required: bool) -> Option<&'static str> {
    const NEEDS_FEATURES: &str = "it needs other processor features";
    let module = editor.module;
    let body = editor
        .body_of(callee)
        .filter(|_| fit.is_as_fast || is_required);
    let Some(body) = body else {
        return Some(NEEDS_FEATURES);
    };
    let mut calls = body
        .insts()
        .filter(|&it| (!fit.has_all_features || !fit.passes_alike) && body.opcode(it).is_call());
    calls.find_map(|call| {
        let arguments = body.call_parts(call).arguments.iter();
        let mut types = arguments
            .map(|&it| body.type_of(module, it))
            .chain([body.ty(call)]);
        match body
            .operand(call, 0)
            .as_constant()
            .map(|it| module.constant(it))
        {
            Some(ConstantKind::InlineAsm(_)) => (!fit.has_all_features).then_some(NEEDS_FEATURES),
            Some(ConstantKind::Global(global)) if module.globals[global].is_reserved() => {
                (!fit.has_all_features && is_target_specific(module.globals[global].name()))
                    .then_some(NEEDS_FEATURES)
            }
            _ if fit.passes_alike => None,
            _ => types
                .any(|ty| !ty.is_scalar() && travels_by_processor(module, ty))
                .then_some("a call in it would pass vectors in other registers"),
        }
    })
}
