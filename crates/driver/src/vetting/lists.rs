//! What the back end does about each thing that a module can ask for. `docs/support.md` has the same
//! lists, and a test compares them.
//!
//! An attribute with a keyword is refused unless it is listed. Of the things that are named by a
//! string, the lists have those that LLVM 22's back ends act on for our targets: any other string is
//! for an optimizer, another system or the front end itself.

use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::attributes::AttributeKinds;

/// The attributes with keywords that the code does as they say.
#[rustfmt::skip]
pub const HONOURED_KINDS: AttributeKinds = AttributeKinds::of(&[
    AlignStack, ByVal, ElementType, Naked, Nest, NoCfCheck, NoImplicitFloat, NoRedZone,
    PresplitCoroutine, ReturnsTwice, SignExt, StackProtect, StackProtectReq, StackProtectStrong,
    StrictFp, StructRet, UwTable, ZeroExt,
]);

/// Those that only make promises, give hints, or concern other systems.
#[rustfmt::skip]
pub const HARMLESS_KINDS: AttributeKinds = AttributeKinds::of(&[
    Align, AllocAlign, AllocKind, AllocSize, AllocatedPointer, AlwaysInline, Builtin, ByRef, Captures,
    Cold, Convergent, CoroDestroyOnlyWhenComplete, CoroElideSafe, DeadOnReturn, DeadOnUnwind,
    Dereferenceable, DereferenceableOrNull, DisableSanitizerInstrumentation, Hot, ImmArg, InReg,
    Initializes, InlineHint, JumpTable, Memory, MinSize, MustProgress, NoAlias, NoBuiltin, NoCallback,
    NoCreateUndefOrPoison, NoDivergenceSource, NoDuplicate, NoExt, NoFpClass, NoFree, NoInline,
    NoMerge, NoProfile, NoRecurse, NoReturn, NoSanitizeBounds, NoSanitizeCoverage, NoSync, NoUndef,
    NoUnwind, NonLazyBind, NonNull, NullPointerIsValid, OptDebug, OptNone, OptSize, Range, ReadNone,
    ReadOnly, Returned, SkipProfile, Speculatable, VScaleRange, WillReturn, Writable, WriteOnly,
]);

/// Those that ask for a pass of LLVM's, with functions that a module calls only once that has run.
#[rustfmt::skip]
pub const SANITIZERS: &[(AttributeKind, &[&str])] = &[
    (OptForFuzzing, &["__sanitizer_cov_8bit_counters_init", "__sanitizer_cov_pcs_init", "__sancov_lowest_stack"]),
    (SanitizeAddress, &["__asan_init"]),
    (SanitizeHwAddress, &["__hwasan_init"]),
    (SanitizeMemory, &["__msan_init"]),
    (SanitizeNumericalStability, &["__nsan_init"]),
    (SanitizeRealtime, &["__rtsan_ensure_initialized"]),
    (SanitizeRealtimeBlocking, &["__rtsan_ensure_initialized"]),
    (SanitizeThread, &["__tsan_init"]),
    (SanitizeType, &["__tysan_init"]),
    // It shows on each allocation instead.
    (SanitizeAllocToken, &[]),
];

/// What to do about a request for a pass that has not run.
pub const RUN_THE_PASSES: &str = "let the front end run its passes: leave out `-disable-llvm-passes` or `-C no-prepopulate-passes`";

/// What becomes of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Honoured,
    /// The code is right and as safe without it.
    Harmless,
    /// With what the user can do.
    Refused(&'static str),
}
use Verdict::*;

pub type List = [(Verdict, &'static [&'static str])];

const OTHER_COMPILER: Verdict = Refused("compile this file with LLVM");
const KCFI: Verdict = Refused("compile without `-fsanitize=kcfi`");
const POINTER_AUTHENTICATION: Verdict = Refused("compile without the `-fptrauth` flags");
const RETURN_THUNKS: Verdict = Refused("compile with `-mfunction-return=keep`");
const SIGNING_WITH_PC: Verdict = Refused("leave `+pc` out of `-mbranch-protection`");

/// Why each of the other attributes with keywords is refused.
#[rustfmt::skip]
pub const REFUSED_KINDS: &List = &[
    (RETURN_THUNKS, &["fn_ret_thunk_extern"]),
    (Refused("compile without `-fsanitize=safe-stack`"), &["safestack"]),
    (Refused("compile without `-fsanitize=memtag`"), &["sanitize_memtag"]),
    (Refused("compile without `-fsanitize=shadow-call-stack`"), &["shadowcallstack"]),
    (Refused("compile without `-mspeculative-load-hardening`"), &["speculative_load_hardening"]),
    (OTHER_COMPILER, &["hybrid_patchable", "inalloca", "preallocated", "swiftasync", "swifterror", "swiftself"]),
];

/// The string attributes that matter where a function or a variable is defined.
#[rustfmt::skip]
pub const DEFINITIONS: &List = &[
    (Honoured, &[
        "branch-target-enforcement", "bss-section", "data-section", "disable-tail-calls", "fentry-call",
        "frame-pointer", "guarded-control-stack", "instrument-function-entry",
        "instrument-function-entry-inlined", "instrument-function-exit",
        "instrument-function-exit-inlined", "no-jump-tables", "patchable-function",
        "patchable-function-entry", "patchable-function-entry-section", "patchable-function-prefix",
        "probe-stack", "relro-section", "rodata-section", "sign-return-address",
        "sign-return-address-key", "stack-probe-size", "stack-protector-buffer-size", "stackrealign",
        "target-cpu", "target-features", "warn-stack-size",
    ]),
    (Harmless, &[
        "denormal-fp-math", "denormal-fp-math-f32", "indirect-tls-seg-refs", "less-precise-fpmad",
        "min-legal-vector-width", "no-infs-fp-math", "no-inline-line-tables", "no-nans-fp-math",
        "no-realign-stack", "no-signed-zeros-fp-math", "no-stack-arg-probe", "no-trapping-math",
        "prefer-vector-width", "reciprocal-estimates", "thunk", "tune-cpu",
    ]),
    (SIGNING_WITH_PC, &["branch-protection-pauth-lr"]),
    (Refused("compile without `-fxray-instrument`"), &["function-instrument", "xray-instruction-threshold"]),
    (Refused("compile without `-mnop-mcount` and `-mrecord-mcount`"), &["mnop-mcount", "mrecord-mcount"]),
    (POINTER_AUTHENTICATION, &[
        "aarch64-jump-table-hardening", "ptrauth-auth-traps", "ptrauth-calls", "ptrauth-indirect-gotos",
        "ptrauth-returns",
    ]),
    (Refused("compile without `-fsplit-stack`"), &["split-stack"]),
    (Refused("compile without `-msoft-float`"), &["use-soft-float"]),
    (Refused("compile without `-fzero-call-used-regs`"), &["zero-call-used-regs"]),
    (Refused("give the function a `section`"), &["implicit-section-name"]),
    (OTHER_COMPILER, &[
        "aarch64_new_za", "aarch64_new_zt0", "aarch64_pstate_sm_body", "aarch64_pstate_sm_compatible",
        "aarch64_za_state_agnostic", "no_caller_saved_registers",
    ]),
];

/// Those that also matter on a call and on its callee.
#[rustfmt::skip]
pub const CALLS: &List = &[
    (Honoured, &["dontcall-error", "dontcall-warn", "trap-func-name"]),
    (OTHER_COMPILER, &[
        "aarch64_in_za", "aarch64_in_zt0", "aarch64_inout_za", "aarch64_inout_zt0", "aarch64_out_za",
        "aarch64_out_zt0", "aarch64_preserves_za", "aarch64_preserves_zt0", "aarch64_pstate_sm_enabled",
        "no_callee_saved_registers",
    ]),
];

/// Module flags. One whose value is zero asks for nothing.
#[rustfmt::skip]
pub const FLAGS: &List = &[
    (Honoured, &[
        "Code Model", "Large Data Threshold",
        "SemanticInterposition", "branch-target-enforcement", "cf-protection-branch",
        "cf-protection-return", "guarded-control-stack", "override-stack-alignment", "probe-stack",
        "sign-return-address", "sign-return-address-all", "sign-return-address-with-bkey",
        "stack-probe-size", "stack-protector-guard", "stack-protector-guard-offset",
        "stack-protector-guard-reg", "stack-protector-guard-symbol",
    ]),
    (Harmless, &[
        "CG Profile", "DWARF64", "Dwarf Version", "PIC Level", "PIE Level",
        "RtLibUseGOT", "SkipRaxSetup", "direct-access-external-data", "frame-pointer", "uwtable",
        "wchar_size",
    ]),
    (Refused("compile without `-fsanitize-cfi-cross-dso`"), &["Cross-DSO CFI"]),
    (SIGNING_WITH_PC, &["branch-protection-pauth-lr"]),
    (RETURN_THUNKS, &["function_return_thunk_extern"]),
    (Refused("compile without `-mindirect-branch-cs-prefix`"), &["indirect_branch_cs_prefix"]),
    (KCFI, &["kcfi"]),
    (POINTER_AUTHENTICATION, &[
        "aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version", "ptrauth-elf-got",
        "ptrauth-sign-personality",
    ]),
    (OTHER_COMPILER, &["Objective-C Image Info Section"]),
];

/// Those that mean something only on Windows.
#[rustfmt::skip]
pub const WINDOWS_FLAGS: &List = &[
    (Refused("compile without Control Flow Guard"), &["cfguard", "ehcontguard"]),
    (Refused("compile without `-fasync-exceptions`"), &["eh-asynch"]),
];

/// What may be attached to a global or an instruction, and named metadata.
#[rustfmt::skip]
pub const METADATA: &List = &[
    (Honoured, &["associated", "dbg", "exclude", "func_sanitize", "llvm.commandline", "llvm.dependent-libraries"]),
    (Harmless, &[
        "callee_type", "llvm.ident", "llvm.linker.options", "nontemporal", "prof", "section_prefix",
        "srcloc", "type", "unpredictable",
    ]),
    (Refused("declare the symbol without it"), &["absolute_symbol"]),
    (KCFI, &["kcfi_type"]),
    (Refused("compile without `-fexperimental-sanitize-metadata`"), &["pcsections"]),
];

/// What the user can do about a name, if a list refuses it.
pub fn remedy(list: &List, name: &[u8]) -> Option<&'static str> {
    list.iter().find_map(|&(verdict, names)| match verdict {
        Refused(remedy) if names.iter().any(|it| it.as_bytes() == name) => Some(remedy),
        _ => None,
    })
}
