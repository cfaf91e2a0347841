//! The meaning of the numbers and ranges that attributes carry.

use bitflags::bitflags;
use num_bigint::BigUint;

bitflags! {
    /// What may be done to some memory.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct MemoryAccess: u8 {
        /// It may be read.
        const READ = 1;
        /// It may be written.
        const WRITE = 2;
    }
}

/// A part of memory that the `memory` attribute tells apart.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemoryLocation {
    /// What the pointer arguments point into.
    Argument,
    /// What the module cannot name.
    Inaccessible,
    /// The C library's `errno`.
    Errno,
    /// Everything that no other location covers.
    Other,
    /// State that the target defines.
    Target0,
    /// More state that the target defines.
    Target1,
}

impl MemoryLocation {
    /// Every location, in order.
    pub const ALL: [Self; 6] = [
        Self::Argument,
        Self::Inaccessible,
        Self::Errno,
        Self::Other,
        Self::Target0,
        Self::Target1,
    ];
}

/// The payload of `memory`: two bits of [`MemoryAccess`] for each location.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct MemoryEffects(pub u64);

impl MemoryEffects {
    /// `memory(none)`.
    pub const NONE: Self = Self(0);
    /// `memory(read)`.
    pub const READ: Self = Self::everywhere(MemoryAccess::READ);
    /// `memory(write)`.
    pub const WRITE: Self = Self::everywhere(MemoryAccess::WRITE);
    /// Any access anywhere, which is what the attribute's absence means.
    pub const UNKNOWN: Self = Self::everywhere(MemoryAccess::all());

    /// The same access to every location.
    pub const fn everywhere(access: MemoryAccess) -> Self {
        Self(access.bits() as u64 * 0b01_01_01_01_01_01)
    }

    /// Any access to one location, and none to the others.
    pub const fn only(location: MemoryLocation) -> Self {
        Self::NONE.with(location, MemoryAccess::all())
    }

    /// The access to one location.
    pub const fn at(self, location: MemoryLocation) -> MemoryAccess {
        MemoryAccess::from_bits_truncate((self.0 >> (2 * location as u32)) as u8)
    }

    /// These effects, with the access to one location replaced.
    pub const fn with(self, location: MemoryLocation, access: MemoryAccess) -> Self {
        let shift = 2 * location as u32;
        Self(self.0 & !(3 << shift) | (access.bits() as u64) << shift)
    }

    /// What either allows.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// What both allow.
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether any location may be read.
    pub const fn reads(self) -> bool {
        self.0 & Self::READ.0 != 0
    }

    /// Whether any location may be written.
    pub const fn writes(self) -> bool {
        self.0 & Self::WRITE.0 != 0
    }
}

bitflags! {
    /// The parts of a pointer that may be captured.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct CaptureComponents: u8 {
        /// Whether the address is null.
        const ADDRESS_IS_NULL = 1;
        /// The whole address.
        const ADDRESS = 3;
        /// The right to read through it.
        const READ_PROVENANCE = 4;
        /// The right to read and write through it.
        const PROVENANCE = 12;
    }
}

/// The payload of `captures`. `captures(none)` packs to zero.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Captures {
    /// What escapes through the result.
    pub result: CaptureComponents,
    /// What escapes in any other way.
    pub other: CaptureComponents,
}

impl Captures {
    /// Reads the attribute's number.
    pub const fn unpack(packed: u64) -> Self {
        Self {
            result: CaptureComponents::from_bits_truncate(packed as u8),
            other: CaptureComponents::from_bits_truncate((packed >> 4) as u8),
        }
    }

    /// The attribute's number.
    pub const fn pack(self) -> u64 {
        (self.other.bits() << 4 | self.result.bits()) as u64
    }
}

/// The words of `allockind`, from bit 0 up.
pub const ALLOC_KIND_NAMES: [&str; 6] = [
    "alloc",
    "realloc",
    "free",
    "uninitialized",
    "zeroed",
    "aligned",
];

/// The words of `nofpclass` and their bits, each group before its members.
pub const FLOAT_CLASS_NAMES: [(&str, u64); 16] = [
    ("all", 0x3ff),
    ("nan", 0x003),
    ("snan", 0x001),
    ("qnan", 0x002),
    ("inf", 0x204),
    ("ninf", 0x004),
    ("pinf", 0x200),
    ("zero", 0x060),
    ("nzero", 0x020),
    ("pzero", 0x040),
    ("sub", 0x090),
    ("nsub", 0x010),
    ("psub", 0x080),
    ("norm", 0x108),
    ("nnorm", 0x008),
    ("pnorm", 0x100),
];

/// The payload of `range`: from `lower` up to but not including `upper`, wrapping around.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct IntRange {
    /// The width of the integers.
    pub bits: u32,
    /// The first member, as an unsigned number.
    pub lower: BigUint,
    /// The first that is not a member, as an unsigned number.
    pub upper: BigUint,
}

impl IntRange {
    /// Whether the range holds this unsigned number. Equal bounds hold nothing if they are zero,
    /// and otherwise everything.
    pub fn contains(&self, number: &BigUint) -> bool {
        match self.lower.cmp(&self.upper) {
            std::cmp::Ordering::Less => self.lower <= *number && *number < self.upper,
            std::cmp::Ordering::Greater => self.lower <= *number || *number < self.upper,
            std::cmp::Ordering::Equal => self.lower != BigUint::ZERO,
        }
    }
}
