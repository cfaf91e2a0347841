//! Keywords that the reader and the printer share.

use lindworm_ir::attributes::{CaptureComponents, MemoryAccess, MemoryLocation};
use lindworm_ir::{Flags, Sanitizers};

/// The calling conventions that have a keyword. The others are written `ccN`.
#[rustfmt::skip]
pub const CONVENTIONS: &[(&str, u16)] = &[
    ("ccc", 0), ("fastcc", 8), ("coldcc", 9), ("ghccc", 10), ("anyregcc", 13),
    ("preserve_mostcc", 14), ("preserve_allcc", 15), ("swiftcc", 16), ("cxx_fast_tlscc", 17),
    ("tailcc", 18), ("cfguard_checkcc", 19), ("swifttailcc", 20), ("preserve_nonecc", 21),
    ("x86_stdcallcc", 64), ("x86_fastcallcc", 65), ("arm_apcscc", 66), ("arm_aapcscc", 67),
    ("arm_aapcs_vfpcc", 68), ("msp430_intrcc", 69), ("x86_thiscallcc", 70), ("ptx_kernel", 71),
    ("ptx_device", 72), ("spir_func", 75), ("spir_kernel", 76), ("intel_ocl_bicc", 77),
    ("x86_64_sysvcc", 78), ("win64cc", 79), ("x86_vectorcallcc", 80), ("hhvmcc", 81),
    ("hhvm_ccc", 82), ("x86_intrcc", 83), ("avr_intrcc", 84), ("avr_signalcc", 85),
    ("amdgpu_vs", 87), ("amdgpu_gs", 88), ("amdgpu_ps", 89), ("amdgpu_cs", 90),
    ("amdgpu_kernel", 91), ("x86_regcallcc", 92), ("amdgpu_hs", 93), ("amdgpu_ls", 95),
    ("amdgpu_es", 96), ("aarch64_vector_pcs", 97), ("aarch64_sve_vector_pcs", 98),
    ("amdgpu_gfx", 100), ("aarch64_sme_preservemost_from_x0", 102),
    ("aarch64_sme_preservemost_from_x2", 103), ("amdgpu_cs_chain", 104),
    ("amdgpu_cs_chain_preserve", 105), ("m68k_rtdcc", 106), ("graalcc", 107),
    ("riscv_vector_cc", 110), ("aarch64_sme_preservemost_from_x1", 111),
    ("amdgpu_gfx_whole_wave", 124), ("cheriot_compartmentcallcc", 125),
    ("cheriot_compartmentcalleecc", 126), ("cheriot_librarycallcc", 127),
];

/// `riscv_vls_cc(32)`; each doubling of the length, up to 65536, takes the next number.
pub const RISCV_VLS: std::ops::RangeInclusive<u16> = 112..=123;

/// The flags of instructions, in printing order: each group before its members.
pub const FLAGS: [(&str, Flags); 16] = [
    ("inbounds", Flags::IN_BOUNDS),
    ("nusw", Flags::NO_UNSIGNED_SIGNED_WRAP),
    ("nuw", Flags::NO_UNSIGNED_WRAP),
    ("nsw", Flags::NO_SIGNED_WRAP),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NON_NEGATIVE),
    ("samesign", Flags::SAME_SIGN),
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOCIATE),
    ("nnan", Flags::NO_NANS),
    ("ninf", Flags::NO_INFINITIES),
    ("nsz", Flags::NO_SIGNED_ZEROS),
    ("arcp", Flags::ALLOW_RECIPROCAL),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::APPROXIMATE),
];

pub const SANITIZERS: [(&str, Sanitizers); 4] = [
    ("no_sanitize_address", Sanitizers::NO_ADDRESS),
    ("no_sanitize_hwaddress", Sanitizers::NO_HARDWARE_ADDRESS),
    ("sanitize_memtag", Sanitizers::MEMORY_TAG),
    ("sanitize_address_dyninit", Sanitizers::DYNAMIC_INIT),
];

pub const MEMORY_LOCATIONS: [(&str, MemoryLocation); 5] = [
    ("argmem", MemoryLocation::Argument),
    ("inaccessiblemem", MemoryLocation::Inaccessible),
    ("errnomem", MemoryLocation::Errno),
    ("target_mem0", MemoryLocation::Target0),
    ("target_mem1", MemoryLocation::Target1),
];

/// Indexed by the access's bits.
pub const MEMORY_ACCESSES: [(&str, MemoryAccess); 4] = [
    ("none", MemoryAccess::empty()),
    ("read", MemoryAccess::READ),
    ("write", MemoryAccess::WRITE),
    ("readwrite", MemoryAccess::all()),
];

/// In printing order: each whole before its part.
pub const CAPTURES: [(&str, CaptureComponents); 4] = [
    ("address", CaptureComponents::ADDRESS),
    ("address_is_null", CaptureComponents::ADDRESS_IS_NULL),
    ("provenance", CaptureComponents::PROVENANCE),
    ("read_provenance", CaptureComponents::READ_PROVENANCE),
];

/// What a word stands for in one of these tables.
#[inline]
pub fn meaning<T: Copy>(table: &[(&str, T)], word: &[u8]) -> Option<T> {
    table
        .iter()
        .find(|row| row.0.as_bytes() == word)
        .map(|row| row.1)
}
