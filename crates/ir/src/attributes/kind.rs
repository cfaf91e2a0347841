//! The table of LLVM's named attributes.

use bitflags::bitflags;

/// What an attribute carries besides its name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AttributeShape {
    /// Nothing.
    Flag,
    /// A type.
    Type,
    /// A number, packed as in bitcode, except that alignments are in bytes.
    Int,
    /// One range of integers.
    Range,
    /// A list of byte ranges.
    Ranges,
}

bitflags! {
    /// Where an attribute may stand.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct AttributePlaces: u8 {
        /// On a function or a call.
        const FUNCTION = 1;
        /// On a parameter or an argument.
        const PARAMETER = 2;
        /// On a result.
        const RESULT = 4;
    }
}

macro_rules! attributes {
    ($($kind:ident $name:literal $code:literal $shape:ident $($place:ident)|+;)*) => {
        /// An attribute that LLVM knows by name. The order is the one in which they are printed.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[non_exhaustive]
        pub enum AttributeKind {
            $(#[doc = concat!("`", $name, "`")] $kind,)*
        }

        impl AttributeKind {
            /// Every kind, in order.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The keyword in text.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// The kind with this keyword.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$kind),)* _ => None }
            }

            /// The number in bitcode.
            pub fn code(self) -> u64 {
                match self { $(Self::$kind => $code,)* }
            }

            /// The kind with this number in bitcode.
            pub fn from_code(code: u64) -> Option<Self> {
                match code { $($code => Some(Self::$kind),)* _ => None }
            }

            /// What the attribute carries.
            pub const fn shape(self) -> AttributeShape {
                match self { $(Self::$kind => AttributeShape::$shape,)* }
            }

            /// Where the attribute may stand.
            pub const fn places(self) -> AttributePlaces {
                AttributePlaces::from_bits_retain(match self {
                    $(Self::$kind => $(AttributePlaces::$place.bits())|+,)*
                })
            }
        }
    };
}

attributes! {
    AllocAlign "allocalign" 80 Flag PARAMETER;
    AllocatedPointer "allocptr" 81 Flag PARAMETER;
    AlwaysInline "alwaysinline" 2 Flag FUNCTION;
    Builtin "builtin" 35 Flag FUNCTION;
    Cold "cold" 36 Flag FUNCTION;
    Convergent "convergent" 43 Flag FUNCTION;
    CoroDestroyOnlyWhenComplete "coro_only_destroy_when_complete" 90 Flag FUNCTION;
    CoroElideSafe "coro_elide_safe" 98 Flag FUNCTION;
    DeadOnReturn "dead_on_return" 103 Flag PARAMETER;
    DeadOnUnwind "dead_on_unwind" 91 Flag PARAMETER;
    DisableSanitizerInstrumentation "disable_sanitizer_instrumentation" 78 Flag FUNCTION;
    FnRetThunkExtern "fn_ret_thunk_extern" 84 Flag FUNCTION;
    Hot "hot" 72 Flag FUNCTION;
    HybridPatchable "hybrid_patchable" 95 Flag FUNCTION;
    ImmArg "immarg" 60 Flag PARAMETER;
    InReg "inreg" 5 Flag PARAMETER | RESULT;
    InlineHint "inlinehint" 4 Flag FUNCTION;
    JumpTable "jumptable" 40 Flag FUNCTION;
    MinSize "minsize" 6 Flag FUNCTION;
    MustProgress "mustprogress" 70 Flag FUNCTION;
    Naked "naked" 7 Flag FUNCTION;
    Nest "nest" 8 Flag PARAMETER;
    NoAlias "noalias" 9 Flag PARAMETER | RESULT;
    NoBuiltin "nobuiltin" 10 Flag FUNCTION;
    NoCallback "nocallback" 71 Flag FUNCTION;
    NoCfCheck "nocf_check" 56 Flag FUNCTION;
    NoCreateUndefOrPoison "nocreateundeforpoison" 105 Flag FUNCTION;
    NoDivergenceSource "nodivergencesource" 100 Flag FUNCTION;
    NoDuplicate "noduplicate" 12 Flag FUNCTION;
    NoExt "noext" 99 Flag PARAMETER | RESULT;
    NoFree "nofree" 62 Flag FUNCTION | PARAMETER;
    NoImplicitFloat "noimplicitfloat" 13 Flag FUNCTION;
    NoInline "noinline" 14 Flag FUNCTION;
    NoMerge "nomerge" 66 Flag FUNCTION;
    NoProfile "noprofile" 73 Flag FUNCTION;
    NoRecurse "norecurse" 48 Flag FUNCTION;
    NoRedZone "noredzone" 16 Flag FUNCTION;
    NoReturn "noreturn" 17 Flag FUNCTION;
    NoSanitizeBounds "nosanitize_bounds" 79 Flag FUNCTION;
    NoSanitizeCoverage "nosanitize_coverage" 76 Flag FUNCTION;
    NoSync "nosync" 63 Flag FUNCTION;
    NoUndef "noundef" 68 Flag PARAMETER | RESULT;
    NoUnwind "nounwind" 18 Flag FUNCTION;
    NonLazyBind "nonlazybind" 15 Flag FUNCTION;
    NonNull "nonnull" 39 Flag PARAMETER | RESULT;
    NullPointerIsValid "null_pointer_is_valid" 67 Flag FUNCTION;
    OptForFuzzing "optforfuzzing" 57 Flag FUNCTION;
    OptDebug "optdebug" 88 Flag FUNCTION;
    OptSize "optsize" 19 Flag FUNCTION;
    OptNone "optnone" 37 Flag FUNCTION;
    PresplitCoroutine "presplitcoroutine" 83 Flag FUNCTION;
    ReadNone "readnone" 20 Flag PARAMETER;
    ReadOnly "readonly" 21 Flag PARAMETER;
    Returned "returned" 22 Flag PARAMETER;
    ReturnsTwice "returns_twice" 23 Flag FUNCTION;
    SignExt "signext" 24 Flag PARAMETER | RESULT;
    SafeStack "safestack" 44 Flag FUNCTION;
    SanitizeAddress "sanitize_address" 30 Flag FUNCTION;
    SanitizeAllocToken "sanitize_alloc_token" 104 Flag FUNCTION;
    SanitizeHwAddress "sanitize_hwaddress" 55 Flag FUNCTION;
    SanitizeMemTag "sanitize_memtag" 64 Flag FUNCTION;
    SanitizeMemory "sanitize_memory" 32 Flag FUNCTION;
    SanitizeNumericalStability "sanitize_numerical_stability" 93 Flag FUNCTION;
    SanitizeRealtime "sanitize_realtime" 96 Flag FUNCTION;
    SanitizeRealtimeBlocking "sanitize_realtime_blocking" 97 Flag FUNCTION;
    SanitizeThread "sanitize_thread" 31 Flag FUNCTION;
    SanitizeType "sanitize_type" 101 Flag FUNCTION;
    ShadowCallStack "shadowcallstack" 58 Flag FUNCTION;
    SkipProfile "skipprofile" 85 Flag FUNCTION;
    Speculatable "speculatable" 53 Flag FUNCTION;
    SpeculativeLoadHardening "speculative_load_hardening" 59 Flag FUNCTION;
    StackProtect "ssp" 26 Flag FUNCTION;
    StackProtectReq "sspreq" 27 Flag FUNCTION;
    StackProtectStrong "sspstrong" 28 Flag FUNCTION;
    StrictFp "strictfp" 54 Flag FUNCTION;
    SwiftAsync "swiftasync" 75 Flag PARAMETER;
    SwiftError "swifterror" 47 Flag PARAMETER;
    SwiftSelf "swiftself" 46 Flag PARAMETER;
    WillReturn "willreturn" 61 Flag FUNCTION;
    Writable "writable" 89 Flag PARAMETER;
    WriteOnly "writeonly" 52 Flag PARAMETER;
    ZeroExt "zeroext" 34 Flag PARAMETER | RESULT;
    ByRef "byref" 69 Type PARAMETER;
    ByVal "byval" 3 Type PARAMETER;
    ElementType "elementtype" 77 Type PARAMETER;
    InAlloca "inalloca" 38 Type PARAMETER;
    Preallocated "preallocated" 65 Type FUNCTION | PARAMETER;
    StructRet "sret" 29 Type PARAMETER;
    Align "align" 1 Int PARAMETER | RESULT;
    AllocKind "allockind" 82 Int FUNCTION;
    AllocSize "allocsize" 51 Int FUNCTION;
    Captures "captures" 102 Int PARAMETER;
    Dereferenceable "dereferenceable" 41 Int PARAMETER | RESULT;
    DereferenceableOrNull "dereferenceable_or_null" 42 Int PARAMETER | RESULT;
    Memory "memory" 86 Int FUNCTION;
    NoFpClass "nofpclass" 87 Int PARAMETER | RESULT;
    AlignStack "alignstack" 25 Int FUNCTION | PARAMETER | RESULT;
    UwTable "uwtable" 33 Int FUNCTION;
    VScaleRange "vscale_range" 74 Int FUNCTION;
    Range "range" 92 Range PARAMETER | RESULT;
    Initializes "initializes" 94 Ranges PARAMETER;
}

/// A set of attribute kinds, one bit each.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct AttributeKinds(u128);

const _: () = assert!(AttributeKind::ALL.len() <= 128);

impl AttributeKinds {
    /// No kinds.
    pub const NONE: Self = Self(0);

    /// The set of these kinds.
    pub const fn of(mut kinds: &[AttributeKind]) -> Self {
        let mut bits = 0;
        while let [kind, rest @ ..] = kinds {
            bits |= 1 << *kind as u32;
            kinds = rest;
        }
        Self(bits)
    }

    /// Whether `kind` is in the set.
    #[inline]
    pub const fn contains(self, kind: AttributeKind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    /// Whether the sets share a kind.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The kinds in either set.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The kinds in both sets.
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The number of kinds.
    pub const fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The number of kinds that come before `kind`.
    #[inline]
    pub(super) const fn rank(self, kind: AttributeKind) -> usize {
        (self.0 & ((1 << kind as u32) - 1)).count_ones() as usize
    }

    /// The kinds, in order.
    pub fn iter(self) -> impl Iterator<Item = AttributeKind> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let kind = *AttributeKind::ALL.get(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(kind)
        })
    }
}
