//! The IR's small enums, as we promise them: open to new variants, and free of their numbering.

use lindworm_ir as ir;

macro_rules! mirror {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident $meaning:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $meaning] $variant),*
        }

        impl $name {
            pub(crate) fn raw(self) -> ir::$name {
                match self {
                    $(Self::$variant => ir::$name::$variant),*
                }
            }
        }
    )*};
}

mirror! {
    /// How integers or pointers are compared.
    IntPredicate {
        Eq "Equal", Ne "Not equal",
        Ugt "Greater, unsigned", Uge "Greater or equal, unsigned",
        Ult "Less, unsigned", Ule "Less or equal, unsigned",
        Sgt "Greater, signed", Sge "Greater or equal, signed",
        Slt "Less, signed", Sle "Less or equal, signed",
    }

    /// How floating-point numbers are compared. With a NaN, `O` tests fail and `U` tests hold.
    FloatPredicate {
        False "Never", Oeq "C's `==`", Ogt "C's `>`", Oge "C's `>=`", Olt "C's `<`", Ole "C's `<=`",
        One "Less or greater", Ord "Neither is NaN", Uno "Either is NaN",
        Ueq "Neither less nor greater", Ugt "Not `<=`", Uge "Not `<`", Ult "Not `>=`",
        Ule "Not `>`", Une "C's `!=`", True "Always",
    }

    /// How an atomic access is ordered with others.
    Ordering {
        Unordered "Only free of tearing", Monotonic "Rust's `Relaxed`", Acquire "Rust's `Acquire`",
        Release "Rust's `Release`", AcquireRelease "Rust's `AcqRel`",
        SequentiallyConsistent "Rust's `SeqCst`",
    }

    /// What an `atomicrmw` does.
    RmwOperation {
        Xchg "`xchg`", Add "`add`", Sub "`sub`", And "`and`", Nand "`nand`", Or "`or`", Xor "`xor`",
        Max "`max`, signed", Min "`min`, signed", UMax "`umax`", UMin "`umin`", FAdd "`fadd`",
        FSub "`fsub`", FMax "`fmax`", FMin "`fmin`", FMaximum "`fmaximum`", FMinimum "`fminimum`",
        UIncWrap "`uinc_wrap`", UDecWrap "`udec_wrap`", USubCond "`usub_cond`",
        USubSat "`usub_sat`",
    }

    /// What a call says about being a tail call.
    Tail {
        May "`tail`: the callee does not use the caller's stack",
        Must "`musttail`: the call reuses the caller's frame", Never "`notail`",
    }

    /// How a global is linked.
    Linkage {
        External "Other modules can name it: the default",
        Internal "Only this module can name it, like C's `static`",
        Private "Internal, and absent from symbol tables",
        AvailableExternally "A copy for the optimizer of what another module defines",
        LinkOnce "Weak, and dropped if unused", LinkOnceOdr "`LinkOnce`, with all copies alike",
        Weak "Gives way to another definition", WeakOdr "`Weak`, with all copies alike",
        ExternWeak "A declaration that is null if nothing defines it",
        Common "A zeroed variable that is merged with others of its name",
        Appending "An array that is joined to others of its name",
    }

    /// Which shared objects see a global.
    Visibility {
        Default "All", Hidden "Only its own", Protected "All, and its own uses are never redirected",
    }

    /// The most general way in which a thread-local has to be reached.
    ThreadLocalModel {
        GeneralDynamic "From anywhere", LocalDynamic "From its own shared object",
        InitialExec "It is never loaded by `dlopen`", LocalExec "It is in the executable",
    }

    /// How the linker chooses among comdats of one name.
    ComdatSelection { Any "It keeps any one", NoDeduplicate "It keeps all" }
}

/// A calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Convention(pub(crate) ir::CallingConvention);

impl Convention {
    /// `ccc`: the default.
    pub const C: Self = Self(ir::CallingConvention::C);
    /// `fastcc`
    pub const FAST: Self = Self(ir::CallingConvention::FAST);
    /// `coldcc`
    pub const COLD: Self = Self(ir::CallingConvention::COLD);
    /// `preserve_mostcc`
    pub const PRESERVE_MOST: Self = Self(ir::CallingConvention::PRESERVE_MOST);

    /// The convention with this number in LLVM, if the number is below 1024.
    pub fn numbered(number: u16) -> Option<Self> {
        (number < 1024).then_some(Self(ir::CallingConvention(number)))
    }
}

/// Promises that make an instruction's result poison when broken, and fast-math permissions.
/// They are joined with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub(crate) ir::Flags);

macro_rules! flags {
    ($($name:ident $meaning:literal),* $(,)?) => {$(
        #[doc = $meaning]
        pub const $name: Self = Self(ir::Flags::$name);
    )*};
}

impl Flags {
    flags! {
        NO_UNSIGNED_WRAP "`nuw`", NO_SIGNED_WRAP "`nsw`", EXACT "`exact`", DISJOINT "`disjoint`",
        NON_NEGATIVE "`nneg`", SAME_SIGN "`samesign`", NO_UNSIGNED_SIGNED_WRAP "`nusw`",
        IN_BOUNDS "`inbounds`", REASSOCIATE "`reassoc`", NO_NANS "`nnan`", NO_INFINITIES "`ninf`",
        NO_SIGNED_ZEROS "`nsz`", ALLOW_RECIPROCAL "`arcp`", CONTRACT "`contract`",
        APPROXIMATE "`afn`", FAST "`fast`: all seven fast-math permissions",
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a piece of inline assembly may do besides computing its outputs. They are joined with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AsmOptions(u8);

impl AsmOptions {
    /// `sideeffect`
    pub const SIDE_EFFECTS: Self = Self(1);
    /// `alignstack`
    pub const ALIGN_STACK: Self = Self(2);
    /// `inteldialect`
    pub const INTEL_DIALECT: Self = Self(4);
    /// `unwind`
    pub const UNWIND: Self = Self(8);

    pub(crate) fn has(self, option: Self) -> bool {
        self.0 & option.0 != 0
    }
}

impl std::ops::BitOr for AsmOptions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
