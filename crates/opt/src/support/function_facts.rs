//! The table that says what inlining a function does to its caller's attributes.
//!
//! An attribute without a row speaks of its own function's symbol or of a whole call of it. The
//! caller's then stays true, and the callee's is not needed.

use lindworm_ir::AttributeSet;
use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::attributes::{Attribute, Attributes};

/// How one attribute of a callee and of its caller combine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// It changes what all the code means, so the call stays unless the two agree.
    Agreed,
    /// It must happen at each call, so the call stays.
    AtEntry,
    /// A restriction or a protection that the code needs wherever it is: the caller takes it on.
    Taken,
    /// The same, where the lesser number is the safer.
    Least,
    /// The same, where the greater number is.
    Greatest,
    /// A permission: the caller keeps it only if the callee has it too.
    Shared,
}

#[inline]
fn rule(attribute: &Attribute) -> Option<Rule> {
    match attribute {
        Attribute::String(key, _) => rule_of_key(key),
        _ => rule_of_kind(attribute.kind()?),
    }
}

fn rule_of_kind(kind: AttributeKind) -> Option<Rule> {
    Some(match kind {
        StrictFp
        | SafeStack
        | ShadowCallStack
        | SanitizeAddress
        | SanitizeHwAddress
        | SanitizeMemTag
        | SanitizeMemory
        | SanitizeThread
        | SanitizeType
        | SanitizeNumericalStability => Rule::Agreed,
        SanitizeRealtime | SanitizeRealtimeBlocking => Rule::AtEntry,
        NullPointerIsValid | NoImplicitFloat | NoRedZone | SpeculativeLoadHardening => Rule::Taken,
        AlignStack => Rule::Greatest,
        MustProgress => Rule::Shared,
        _ => return None,
    })
}

fn rule_of_key(key: &[u8]) -> Option<Rule> {
    Some(match key {
        b"denormal-fp-math"
        | b"denormal-fp-math-f32"
        | b"use-soft-float"
        | b"split-stack"
        | b"sign-return-address"
        | b"sign-return-address-key" => Rule::Agreed,
        _ if key.starts_with(b"aarch64_") => Rule::Agreed,
        b"instrument-function-entry"
        | b"instrument-function-exit"
        | b"dontcall-error"
        | b"dontcall-warn"
        | b"zero-call-used-regs" => Rule::AtEntry,
        b"probe-stack" | b"stackrealign" | b"no-jump-tables" => Rule::Taken,
        _ if key.starts_with(b"no-builtin") => Rule::Taken,
        b"stack-probe-size" | b"stack-protector-buffer-size" => Rule::Least,
        b"min-legal-vector-width" => Rule::Greatest,
        b"less-precise-fpmad"
        | b"no-infs-fp-math"
        | b"no-nans-fp-math"
        | b"unsafe-fp-math"
        | b"no-signed-zeros-fp-math"
        | b"approx-func-fp-math"
        | b"no-trapping-math" => Rule::Shared,
        _ => return None,
    })
}

/// The member of a set that has the kind or the key of an attribute.
fn counterpart<'a>(
    store: &'a Attributes,
    set: AttributeSet,
    of: &Attribute,
) -> Option<&'a Attribute> {
    let mut members = store.members(set).iter();
    members.find(|it| it.kind() == of.kind() && it.key() == of.key())
}

fn number(attribute: &Attribute) -> Option<u64> {
    match attribute {
        Attribute::Int(_, number) => Some(*number),
        Attribute::String(_, value) => str::from_utf8(value).ok()?.parse().ok(),
        _ => None,
    }
}

/// The attribute that keeps a callee out of a caller, if there is one.
pub fn conflict(
    store: &Attributes,
    callee: AttributeSet,
    caller: AttributeSet,
) -> Option<&Attribute> {
    let differs = |it: &Attribute, other| counterpart(store, other, it) != Some(it);
    let (inner, outer) = (store.members(callee), store.members(caller));
    let of_callee = inner.iter().find(|it| match rule(it) {
        Some(Rule::Agreed) => differs(it, caller),
        rule => rule == Some(Rule::AtEntry),
    });
    let mut of_caller = outer.iter().filter(|_| callee != caller);
    of_callee.or_else(|| of_caller.find(|it| rule(it) == Some(Rule::Agreed) && differs(it, callee)))
}

/// A caller's attributes once it holds a callee's code.
pub fn after_inlining(
    store: &Attributes,
    callee: AttributeSet,
    caller: AttributeSet,
) -> AttributeSet {
    if callee == caller {
        return caller;
    }
    let is_taken = |attribute: &&Attribute| {
        let own = || counterpart(store, caller, attribute);
        match rule(attribute) {
            Some(Rule::Taken) => own().is_none(),
            Some(Rule::Least) => own().is_none_or(|own| number(attribute) < number(own)),
            Some(Rule::Greatest) => own().is_none_or(|own| number(attribute) > number(own)),
            _ => false,
        }
    };
    let is_kept = |attribute: &Attribute| match rule(attribute) {
        // A callee that returns has made progress.
        _ if attribute.kind() == Some(MustProgress) && store.has(callee, WillReturn) => true,
        Some(Rule::Shared) => counterpart(store, callee, attribute) == Some(attribute),
        _ => true,
    };
    let kept = match store.members(caller).iter().all(is_kept) {
        true => caller,
        false => store.filter(caller, is_kept),
    };
    store.with(kept, store.members(callee).iter().filter(is_taken).cloned())
}
