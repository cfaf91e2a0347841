//! Which of a function's attributes also hold for a part of it.
//!
//! Every attribute that a function can have is in exactly one of two lists, or this file does not
//! compile. So a new one cannot be forgotten.

use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::attributes::{Attribute, AttributeKinds, AttributePlaces};

/// How the code is to be compiled, and promises about each instruction.
#[rustfmt::skip]
const INHERITED: AttributeKinds = AttributeKinds::of(&[
    AlwaysInline, Cold, DisableSanitizerInstrumentation, FnRetThunkExtern, Hot, HybridPatchable,
    InlineHint, MinSize, MustProgress, NoCallback, NoCfCheck, NoDuplicate, NoFree, NoImplicitFloat,
    NoInline, NoProfile, NoRecurse, NoRedZone, NoSanitizeBounds, NoSanitizeCoverage, NoUnwind,
    NonLazyBind, NullPointerIsValid, OptForFuzzing, OptDebug, OptSize, OptNone, SafeStack,
    SanitizeAddress, SanitizeAllocToken, SanitizeHwAddress, SanitizeMemTag, SanitizeMemory,
    SanitizeNumericalStability, SanitizeRealtime, SanitizeRealtimeBlocking, SanitizeThread,
    SanitizeType, ShadowCallStack, SkipProfile, SpeculativeLoadHardening, StackProtect,
    StackProtectReq, StackProtectStrong, StrictFp, UwTable, VScaleRange,
]);

/// What speaks of the whole call, or of the function's symbol, frame or parameters.
#[rustfmt::skip]
const LEFT_BEHIND: AttributeKinds = AttributeKinds::of(&[
    Builtin, Convergent, CoroDestroyOnlyWhenComplete, CoroElideSafe, JumpTable, Naked, NoBuiltin,
    NoCreateUndefOrPoison, NoDivergenceSource, NoMerge, NoReturn, NoSync, PresplitCoroutine,
    ReturnsTwice, Speculatable, WillReturn, Preallocated, AllocKind, AllocSize, Memory, AlignStack,
]);

const _: () = {
    let mut kinds = AttributeKind::ALL;
    while let [kind, rest @ ..] = kinds {
        let lists = INHERITED.contains(*kind) as u8 + LEFT_BEHIND.contains(*kind) as u8;
        let needed = kind.places().contains(AttributePlaces::FUNCTION) as u8;
        assert!(
            lists == needed,
            "decide whether an extracted function inherits each attribute"
        );
        kinds = rest;
    }
};

pub fn is_inherited(attribute: &Attribute) -> bool {
    match attribute.kind() {
        Some(kind) => INHERITED.contains(kind),
        None => attribute.key() != Some(b"thunk"),
    }
}
