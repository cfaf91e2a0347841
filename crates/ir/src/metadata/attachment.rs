//! The names under which nodes are attached to instructions and globals.

/// The name of an attachment, such as `!tbaa`. Fixed kinds have LLVM's numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct MetadataKind(pub(crate) u32);

impl MetadataKind {
    /// The kind with this [`index`](Self::index).
    pub fn from_index(index: u32) -> Self {
        Self(index)
    }

    /// A small number that identifies the kind in its module.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

macro_rules! fixed_kinds {
    ($($number:literal $constant:ident $name:literal;)*) => {
        impl MetadataKind {
            $(#[doc = concat!("`!", $name, "`")] pub const $constant: Self = Self($number);)*

            pub(super) fn fixed(name: &[u8]) -> Option<Self> {
                match str::from_utf8(name).ok()? { $($name => Some(Self($number)),)* _ => None }
            }
        }

        pub(super) const FIXED_NAMES: &[&str] = &[$($name),*];
    };
}

fixed_kinds! {
    0 DBG "dbg";
    1 TBAA "tbaa";
    2 PROF "prof";
    3 FPMATH "fpmath";
    4 RANGE "range";
    5 TBAA_STRUCT "tbaa.struct";
    6 INVARIANT_LOAD "invariant.load";
    7 ALIAS_SCOPE "alias.scope";
    8 NOALIAS "noalias";
    9 NONTEMPORAL "nontemporal";
    10 PARALLEL_LOOP_ACCESS "llvm.mem.parallel_loop_access";
    11 NONNULL "nonnull";
    12 DEREFERENCEABLE "dereferenceable";
    13 DEREFERENCEABLE_OR_NULL "dereferenceable_or_null";
    14 MAKE_IMPLICIT "make.implicit";
    15 UNPREDICTABLE "unpredictable";
    16 INVARIANT_GROUP "invariant.group";
    17 ALIGN "align";
    18 LOOP "llvm.loop";
    19 TYPE "type";
    20 SECTION_PREFIX "section_prefix";
    21 ABSOLUTE_SYMBOL "absolute_symbol";
    22 ASSOCIATED "associated";
    23 CALLEES "callees";
    24 IRR_LOOP "irr_loop";
    25 ACCESS_GROUP "llvm.access.group";
    26 CALLBACK "callback";
    27 PRESERVE_ACCESS_INDEX "llvm.preserve.access.index";
    28 VCALL_VISIBILITY "vcall_visibility";
    29 NOUNDEF "noundef";
    30 ANNOTATION "annotation";
    31 NOSANITIZE "nosanitize";
    32 FUNC_SANITIZE "func_sanitize";
    33 EXCLUDE "exclude";
    34 MEMPROF "memprof";
    35 CALLSITE "callsite";
    36 KCFI_TYPE "kcfi_type";
    37 PCSECTIONS "pcsections";
    38 ASSIGN_ID "DIAssignID";
    39 CORO_OUTSIDE_FRAME "coro.outside.frame";
    40 MMRA "mmra";
    41 NOALIAS_ADDRSPACE "noalias.addrspace";
    42 CALLEE_TYPE "callee_type";
    43 NOFREE "nofree";
    44 CAPTURES "captures";
    45 ALLOC_TOKEN "alloc_token";
    46 IMPLICIT_REF "implicit.ref";
}
