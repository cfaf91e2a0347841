//! What all the conventions of a processor share.

use lindworm_ir::{Type, VectorType};
use lindworm_target::{Architecture, System};

use super::{Conventions, Cursor, Passing, Spot};
use crate::Register;

/// How a vector is cut into pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorPassing {
    /// Each lane goes as a scalar.
    Lanes,
    /// Each lane, of 64 bits, goes as a `double`.
    Doubles,
    /// The lanes are widened to `lane_bits`, then packed into registers of `register_bytes`.
    Packed {
        /// The width of a lane in the register.
        lane_bits: u32,
        /// The size of each piece.
        register_bytes: u32,
    },
}

/// A processor's features, its conventions, and the rules by which those place pieces.
pub trait Abi {
    /// What a function's attributes say about the processor.
    type Features: Copy + Default;

    /// The processor.
    const ARCHITECTURE: Architecture;
    /// Whether the processor faults on a stack pointer that is not aligned, so that no caller has one.
    const CHECKS_STACK_ALIGNMENT: bool;
    /// The offset of the first stack argument from [`Base::Incoming`](crate::Base::Incoming).
    const INCOMING_OFFSET: i32;
    /// The conventions that are supported, on Linux.
    const CONVENTIONS: Conventions;
    /// Where a landing pad finds the exception and the selector.
    const EXCEPTION_REGISTERS: [Register; 2];

    /// C's `long double`. No other target's is supported.
    const LONG_DOUBLE: Type;
    /// Whether an `i1` is passed and returned as 0 or 1, even without `zeroext`.
    const EXTENDS_BOOLEANS: bool;
    /// Whether a function that calls others joins the chain of frame pointers without being asked.
    const LINKS_FRAMES: bool;

    /// The conventions that are supported on a system.
    fn conventions(system: System) -> Conventions;

    /// Adds what the attributes and module flags that only this processor knows ask for.
    fn read_requests(
        requests: &mut crate::Requests,
        stated: crate::Stated,
    ) -> lindworm_ir::Result<()>;

    /// Whether pointers into an address space are ordinary 64-bit addresses.
    fn is_flat(address_space: u32) -> bool;

    /// Reads a processor's name and lists of features.
    fn features(cpu: &[u8], lists: [&[u8]; 2], is_host: bool) -> Self::Features;

    /// The features as they bear on a function with these attributes, whose processor they are of.
    fn tuned(
        features: Self::Features,
        _cpu: &[u8],
        _lists: [&[u8]; 2],
        _stated: crate::Stated,
    ) -> Self::Features {
        features
    }

    /// A register's number in DWARF.
    fn dwarf_number(register: crate::Register) -> u8;

    /// Whether optimized code for these features is encoded in the target's extended way.
    fn is_extended(_features: Self::Features) -> bool {
        false
    }

    /// How a vector whose lanes have `lane_bits` is passed and returned.
    fn vector_passing(
        features: Self::Features,
        vector: VectorType,
        lane_bits: u32,
    ) -> VectorPassing;

    /// Places the next piece of the arguments. A vector piece comes with its size.
    fn argument(cursor: &mut Cursor, piece: Type, bytes: u32, passing: Passing) -> Spot;

    /// Places the next piece of the result. If any gets no place, the result goes through memory.
    fn result(cursor: &mut Cursor, piece: Type) -> Option<Spot>;
}
