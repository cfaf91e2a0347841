//! What forbids inlining, whatever it would gain.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Body, Global, Inst, Intrinsic, Module, Opcode, Tail};

/// What in a function's own code keeps it from being inlined anywhere.
pub fn body_obstacle(module: &Module, function: Global, body: &Body) -> Option<&'static str> {
    let data = module.function(function);
    let has = |kind| module.attributes.function_has(data.attributes, kind);
    if module.globals[function].linkage.is_interposable() {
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

/// What keeps one call from being replaced by a callee that has no [`body_obstacle`].
pub fn obstacle(editor: &Editor, call: Inst, callee: Global) -> Option<&'static str> {
    let (module, site) = (editor.module, editor.call(call));
    let (inner, outer) = (module.function(callee), module.function(editor.function));
    let facts = CallFacts::of(module, editor, call);
    let differs = |kind| {
        let has = |list| module.attributes.function_has(list, kind);
        has(inner.attributes) != has(outer.attributes)
    };
    let unwinds_to_funclet = || {
        let mut pads = editor.destinations(call).skip(1);
        pads.any(|pad| editor.opcode(editor.first_non_phi(pad)) != Opcode::LandingPad)
    };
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
        () if site.convention != inner.convention => "the call has another convention",
        () if site.tail == Some(Tail::Must) => "the call is musttail",
        () if !editor.bundles(call).is_empty() => "the call has operand bundles",
        () if editor.opcode(call) == Opcode::CallBr => "the call is a callbr",
        () if editor.opcode(call) == Opcode::Invoke && unwinds_to_funclet() => {
            "the call unwinds to a funclet"
        }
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
        () if inner
            .personality
            .zip(outer.personality)
            .is_some_and(|(a, b)| a != b) =>
        {
            "the two have different personalities"
        }
        () if MUST_AGREE.iter().copied().any(differs) => {
            "the two differ in an attribute that changes their code"
        }
        () if protection(inner.attributes) > protection(outer.attributes) => {
            "the caller has less stack protection"
        }
        () if !shares_processor(module, callee, editor.function) => {
            "it needs other processor features"
        }
        () => return None,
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

const MUST_AGREE: [AttributeKind; 10] = [
    AttributeKind::StrictFp,
    AttributeKind::NullPointerIsValid,
    AttributeKind::SafeStack,
    AttributeKind::ShadowCallStack,
    AttributeKind::SpeculativeLoadHardening,
    AttributeKind::SanitizeAddress,
    AttributeKind::SanitizeHwAddress,
    AttributeKind::SanitizeMemTag,
    AttributeKind::SanitizeMemory,
    AttributeKind::SanitizeThread,
];

/// Whether the caller may use all that the callee may, and treats subnormal numbers alike.
fn shares_processor(module: &Module, callee: Global, caller: Global) -> bool {
    let set = |function| {
        module
            .attributes
            .function(module.function(function).attributes)
    };
    let (inner, outer) = (set(callee), set(caller));
    let text = |set, key| module.attributes.string(set, key).unwrap_or_default();
    let agree = |key| text(inner, key) == text(outer, key);
    let features = |set| text(set, "target-features").split(|&byte| byte == b',');
    let is_shared =
        |feature: &[u8]| !feature.starts_with(b"+") || features(outer).any(|it| it == feature);
    inner == outer
        || (agree("target-cpu") || text(inner, "target-cpu").is_empty())
            && agree("denormal-fp-math")
            && module.attributes.string(inner, "no-builtins")
                <= module.attributes.string(outer, "no-builtins")
            && (agree("target-features") || features(inner).all(is_shared))
}
