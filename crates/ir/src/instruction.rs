//! Opcodes, and what instructions carry besides their operands.

use crate::{AttributeList, Text, Type};

/// Declares an enum whose variants are keywords of the text format.
#[macro_export]
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $keyword:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $(#[$note])* $variant),*
        }

        impl $name {
            /// Every variant, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// How the text format writes it.
            pub fn keyword(self) -> &'static str {
                [$($keyword),*][self as usize]
            }

            /// The variant that the text format writes so.
            pub fn from_keyword(word: &[u8]) -> Option<Self> {
                $(if word == $keyword.as_bytes() {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}

keywords! {
    /// What an instruction does. Operands are in the order of the text format unless noted.
    Opcode {
        /// stands for a parameter. It is in no block.
        Argument = "argument",

        Ret = "ret",
        /// with one operand, the block.
        Br = "br",
        /// with a condition and two blocks.
        CondBr = "br",
        /// with the condition, the default block, then pairs of constant and block.
        Switch = "switch",
        IndirectBr = "indirectbr",
        /// with a call's operands, then the normal and the unwind block.
        Invoke = "invoke",
        /// with a call's operands, then the default and the indirect blocks.
        CallBr = "callbr",
        Resume = "resume",
        /// with the parent pad, the handlers, then the unwind block if the mark is set.
        CatchSwitch = "catchswitch",
        CatchRet = "catchret",
        /// with the pad, then the unwind block if there is one.
        CleanupRet = "cleanupret",
        Unreachable = "unreachable",

        FNeg = "fneg",

        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FRem = "frem",

        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FpToUi = "fptoui",
        FpToSi = "fptosi",
        UiToFp = "uitofp",
        SiToFp = "sitofp",
        FpTrunc = "fptrunc",
        FpExt = "fpext",
        PtrToInt = "ptrtoint",
        IntToPtr = "inttoptr",
        BitCast = "bitcast",
        AddrSpaceCast = "addrspacecast",
        PtrToAddr = "ptrtoaddr",

        /// with one operand, the count, which is `i32 1` unless stated.
        Alloca = "alloca",
        Load = "load",
        /// with the value, then the address.
        Store = "store",
        GetElementPtr = "getelementptr",
        Fence = "fence",
        CmpXchg = "cmpxchg",
        AtomicRmw = "atomicrmw",

        ICmp = "icmp",
        FCmp = "fcmp",
        /// with pairs of value and block.
        Phi = "phi",
        Select = "select",
        Freeze = "freeze",
        /// with the callee, the arguments, then the operands of each bundle.
        Call = "call",
        VaArg = "va_arg",
        ExtractElement = "extractelement",
        InsertElement = "insertelement",
        /// with two vectors and the constant mask.
        ShuffleVector = "shufflevector",
        /// with the aggregate, then each index as an `i32` constant.
        ExtractValue = "extractvalue",
        /// with the aggregate, the value, then each index as an `i32` constant.
        InsertValue = "insertvalue",
        /// with its clauses: an array is a filter, anything else a catch. The mark is `cleanup`.
        LandingPad = "landingpad",
        /// with the parent, then the arguments.
        CatchPad = "catchpad",
        /// with the parent, then the arguments.
        CleanupPad = "cleanuppad",
    }
}

impl Opcode {
    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        (Self::Ret..=Self::Unreachable).contains(&self)
    }

    /// Whether it combines two integers.
    #[inline]
    pub fn is_int_binary(self) -> bool {
        (Self::Add..=Self::Xor).contains(&self)
    }

    /// Whether it combines two values of its own type.
    #[inline]
    pub fn is_binary(self) -> bool {
        (Self::Add..=Self::FRem).contains(&self)
    }

    /// Whether it converts one value to another type.
    #[inline]
    pub fn is_cast(self) -> bool {
        (Self::Trunc..=Self::PtrToAddr).contains(&self)
    }

    /// Whether it is a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallBr)
    }

    /// Whether it starts a block that exceptions enter.
    #[inline]
    pub fn is_pad(self) -> bool {
        self >= Self::LandingPad || self == Self::CatchSwitch
    }

    /// Whether its two operands may change places.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }
}

bitflags::bitflags! {
    /// Promises that make a result poison when broken, and fast-math permissions.
    ///
    /// Dropping any of them is always right.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// `nuw`
        const NO_UNSIGNED_WRAP = 1;
        /// `nsw`
        const NO_SIGNED_WRAP = 1 << 1;
        /// `exact`
        const EXACT = 1 << 2;
        /// `disjoint`
        const DISJOINT = 1 << 3;
        /// `nneg`
        const NON_NEGATIVE = 1 << 4;
        /// `samesign`
        const SAME_SIGN = 1 << 5;
        /// `nusw`
        const NO_UNSIGNED_SIGNED_WRAP = 1 << 6;
        /// `inbounds`, which includes `nusw`.
        const IN_BOUNDS = 1 << 7 | 1 << 6;
        /// `reassoc`
        const REASSOCIATE = 1 << 8;
        /// `nnan`
        const NO_NANS = 1 << 9;
        /// `ninf`
        const NO_INFINITIES = 1 << 10;
        /// `nsz`
        const NO_SIGNED_ZEROS = 1 << 11;
        /// `arcp`
        const ALLOW_RECIPROCAL = 1 << 12;
        /// `contract`
        const CONTRACT = 1 << 13;
        /// `afn`
        const APPROXIMATE = 1 << 14;
        /// `fast`: all seven fast-math flags.
        const FAST = 0x7f << 8;
    }
}

keywords! {
    /// The test of an `icmp`. LLVM's number for it is 32 more than ours.
    IntPredicate {
        Eq = "eq",
        Ne = "ne",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Sgt = "sgt",
        Sge = "sge",
        Slt = "slt",
        Sle = "sle",
    }
}

impl IntPredicate {
    /// The test that holds when this one does not.
    #[inline]
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same test for operands that have changed places.
    #[inline]
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// The same test for operands that are read as unsigned.
    pub fn unsigned(self) -> Self {
        Self::ALL[self as usize - if self.is_signed() { 4 } else { 0 }]
    }

    /// Whether it reads its operands as signed.
    #[inline]
    pub fn is_signed(self) -> bool {
        self >= Self::Sgt
    }

    /// Whether it is `eq` or `ne`.
    #[inline]
    pub fn is_equality(self) -> bool {
        self <= Self::Ne
    }
}

keywords! {
    /// The test of an `fcmp`. Its number has a bit for each of equal, greater, less and unordered.
    FloatPredicate {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }
}

impl FloatPredicate {
    /// The test that holds when this one does not.
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    /// The same test for operands that have changed places.
    pub fn swapped(self) -> Self {
        let bits = self as usize;
        Self::ALL[bits & 9 | (bits & 2) << 1 | (bits & 4) >> 1]
    }
}

keywords! {
    /// How an atomic access is ordered. The numbers are those of bitcode.
    Ordering {
        NotAtomic = "not_atomic",
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        SequentiallyConsistent = "seq_cst",
    }
}

impl Ordering {
    /// Whether the access is atomic at all.
    #[inline]
    pub fn is_atomic(self) -> bool {
        self != Self::NotAtomic
    }
}

keywords! {
    /// What an `atomicrmw` does. The numbers are those of bitcode.
    RmwOperation {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
    }
}

keywords! {
    /// What a call says about being a tail call.
    Tail { May = "tail", Must = "musttail", Never = "notail" }
}

/// An alignment: a power of two up to 2^32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// No alignment.
    pub const ONE: Self = Self(0);

    /// The alignment of this many bytes, if LLVM allows it.
    #[inline]
    pub fn new(bytes: u64) -> Option<Self> {
        Self::from_log2(bytes.trailing_zeros().into()).filter(|_| bytes.is_power_of_two())
    }

    /// The alignment of 2 to a power, up to 32.
    pub const fn of_power(exponent: u8) -> Self {
        assert!(exponent <= 32);
        Self(exponent)
    }

    /// The alignment of `2^log2` bytes, if LLVM allows it.
    #[inline]
    pub fn from_log2(log2: u64) -> Option<Self> {
        (log2 <= 32).then_some(Self(log2 as u8))
    }

    /// In bytes.
    #[inline]
    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The number of low address bits that are zero.
    #[inline]
    pub fn log2(self) -> u8 {
        self.0
    }
}

/// The threads that an atomic access synchronizes with. See [`Module::sync_scope`].
///
/// [`Module::sync_scope`]: crate::Module::sync_scope
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SyncScope(pub(crate) u8);

impl SyncScope {
    /// All threads: the default.
    pub const SYSTEM: Self = Self(0);
    /// `syncscope("singlethread")`
    pub const SINGLE_THREAD: Self = Self(1);

    /// A small number that identifies the scope in its module.
    pub fn index(self) -> u8 {
        self.0
    }

    /// The scope with this [`index`](Self::index).
    pub fn from_index(index: u8) -> Self {
        Self(index)
    }
}

/// How a `load`, `store`, `fence`, `cmpxchg` or `atomicrmw` touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment of the address.
    pub align: Align,
    /// `volatile`
    pub volatile: bool,
    /// For a `cmpxchg`, the ordering on success.
    pub ordering: Ordering,
    /// The ordering of a `cmpxchg` that fails.
    pub failure_ordering: Ordering,
    /// Whether a `cmpxchg` may fail spuriously.
    pub weak: bool,
    /// What an `atomicrmw` does.
    pub operation: RmwOperation,
    /// Whom an atomic access synchronizes with.
    pub scope: SyncScope,
}

impl Access {
    /// An access that is neither volatile nor atomic.
    #[inline]
    pub fn plain(align: Align) -> Self {
        Self {
            align,
            volatile: false,
            ordering: Ordering::NotAtomic,
            failure_ordering: Ordering::NotAtomic,
            weak: false,
            operation: RmwOperation::Xchg,
            scope: SyncScope::SYSTEM,
        }
    }

    /// Whether it is neither volatile nor atomic.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }
}

/// What an `alloca` reserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Allocation {
    /// The type of each element.
    pub ty: Type,
    /// The alignment of the first.
    pub align: Align,
    /// `inalloca`
    pub in_alloca: bool,
    /// `swifterror`
    pub swift_error: bool,
}

impl Allocation {
    /// An ordinary allocation.
    #[inline]
    pub fn new(ty: Type, align: Align) -> Self {
        Self {
            ty,
            align,
            in_alloca: false,
            swift_error: false,
        }
    }
}

/// A calling convention, by LLVM's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallingConvention(pub u16);

impl CallingConvention {
    /// `ccc`
    pub const C: Self = Self(0);
    /// `fastcc`
    pub const FAST: Self = Self(8);
    /// `coldcc`
    pub const COLD: Self = Self(9);
    /// `preserve_mostcc`
    pub const PRESERVE_MOST: Self = Self(14);
    /// `preserve_allcc`
    pub const PRESERVE_ALL: Self = Self(15);
    /// `preserve_nonecc`
    pub const PRESERVE_NONE: Self = Self(21);
    /// `ghccc`
    pub const GHC: Self = Self(10);
    /// `anyregcc`
    pub const ANY_REGISTER: Self = Self(13);
    /// `tailcc`
    pub const TAIL: Self = Self(18);
    /// `x86_64_sysvcc`
    pub const X86_64_SYSV: Self = Self(78);
    /// `win64cc`
    pub const WIN64: Self = Self(79);
}

/// An operand bundle of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    /// Such as `deopt`.
    pub tag: Text,
    /// How many of the call's operands it takes.
    pub operand_count: u32,
}

/// What a `call`, `invoke` or `callbr` says besides its operands and bundles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The type that the callee is called as.
    pub function_type: Type,
    /// The attributes at this call.
    pub attributes: AttributeList,
    /// The convention that the callee is called by.
    pub convention: CallingConvention,
    /// Its tail call marker.
    pub tail: Option<Tail>,
    /// How many arguments follow the callee.
    pub argument_count: u32,
}

impl Call {
    /// A call by the C convention, without attributes.
    pub fn new(function_type: Type, argument_count: usize) -> Self {
        Self {
            function_type,
            attributes: AttributeList::default(),
            convention: CallingConvention::C,
            tail: None,
            argument_count: argument_count as u32,
        }
    }
}

/// The 32 bits of an instruction whose meaning its opcode decides.
///
/// Calls and allocas hold an index into a table of their body, so theirs mean nothing in another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Detail(pub(crate) u32);

impl Detail {
    /// For an instruction that has only operands.
    pub const NONE: Self = Self(0);

    /// The detail as a number, for comparing and hashing. It must never reach the output.
    pub fn bits(self) -> u32 {
        self.0
    }

    #[inline]
    pub(crate) fn access(self) -> Access {
        let field = |shift: u32, bits: u32| (self.0 >> shift & ((1 << bits) - 1)) as usize;
        let ordering = |shift| Ordering::ALL[field(shift, 3).min(Ordering::ALL.len() - 1)];
        Access {
            align: Align(field(0, 6) as u8),
            volatile: field(6, 1) != 0,
            weak: field(7, 1) != 0,
            ordering: ordering(8),
            failure_ordering: ordering(11),
            operation: RmwOperation::ALL[field(16, 5).min(RmwOperation::ALL.len() - 1)],
            scope: SyncScope(field(24, 8) as u8),
        }
    }
}

impl From<Access> for Detail {
    #[inline(always)]
    fn from(access: Access) -> Self {
        Self(
            u32::from(access.align.0)
                | u32::from(access.volatile) << 6
                | u32::from(access.weak) << 7
                | (access.ordering as u32) << 8
                | (access.failure_ordering as u32) << 11
                | (access.operation as u32) << 16
                | u32::from(access.scope.0) << 24,
        )
    }
}

impl From<IntPredicate> for Detail {
    #[inline]
    fn from(predicate: IntPredicate) -> Self {
        Self(predicate as u32)
    }
}

impl From<FloatPredicate> for Detail {
    #[inline]
    fn from(predicate: FloatPredicate) -> Self {
        Self(predicate as u32)
    }
}

/// The source type of a `getelementptr`.
impl From<Type> for Detail {
    #[inline]
    fn from(ty: Type) -> Self {
        Self(ty.bits())
    }
}

/// The mark of a `landingpad` or `catchswitch`.
impl From<bool> for Detail {
    fn from(mark: bool) -> Self {
        Self(mark.into())
    }
}

/// An instruction without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// What it does.
    pub opcode: Opcode,
    /// Its promises and permissions.
    pub flags: Flags,
    /// The type of its result, or `void`.
    pub ty: Type,
    /// What else its opcode needs.
    pub detail: Detail,
}

impl Operation {
    /// An operation without flags or detail.
    #[inline]
    pub fn new(opcode: Opcode, ty: Type) -> Self {
        Self {
            opcode,
            flags: Flags::empty(),
            ty,
            detail: Detail::NONE,
        }
    }

    /// The test, if it is an `icmp`.
    #[inline]
    pub fn int_predicate(self) -> Option<IntPredicate> {
        (self.opcode == Opcode::ICmp).then(|| IntPredicate::ALL[self.detail.0 as usize])
    }

    /// How a `load`, `store`, `fence`, `cmpxchg` or `atomicrmw` touches memory.
    #[inline]
    pub fn access(self) -> Access {
        self.detail.access()
    }

    /// Whether that access [is plain](Access::is_plain), found without unpacking it.
    #[inline]
    pub fn is_plain_access(self) -> bool {
        const VOLATILE_AND_ORDERING: u32 = 1 << 6 | 7 << 8;
        const { assert!(Ordering::NotAtomic as u32 == 0) };
        self.detail.0 & VOLATILE_AND_ORDERING == 0
    }

    /// The same with these flags.
    #[inline]
    #[must_use]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The same with a predicate, an [`Access`], a source type, a mark or a body's table entry.
    #[inline]
    #[must_use]
    pub fn with(self, detail: impl Into<Detail>) -> Self {
        let detail = detail.into();
        Self { detail, ..self }
    }
}
