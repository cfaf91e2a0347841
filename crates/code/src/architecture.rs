//! What this crate needs to know about each processor.

use lindworm_target::Architecture;

use crate::UnwindStep;

pub(crate) struct Facts {
    /// Fills the gaps between functions.
    pub trap: u8,
    /// Fills a gap that is executed.
    pub no_operation: &'static [u8],
    /// The DWARF column of the return address.
    pub return_address: u8,
    /// The DWARF number of the frame pointer.
    pub frame_pointer: u8,
    /// The DWARF number of the stack pointer.
    pub stack_pointer: u8,
    /// How to find the caller's frame at a function's first instruction.
    pub at_entry: &'static [UnwindStep],
    /// The symbols that its ABI puts where instructions start, and where data does.
    pub marks: Option<[&'static [u8]; 2]>,
}

impl Facts {
    pub fn of(architecture: Architecture) -> &'static Facts {
        match architecture {
            Architecture::X86_64 => &Facts {
                trap: 0xcc,
                marks: None,
                no_operation: &[0x90],
                return_address: 16,
                frame_pointer: 6,
                stack_pointer: 7,
                at_entry: &[
                    UnwindStep::FrameAddress {
                        register: 7,
                        offset: 8,
                    },
                    UnwindStep::Saved {
                        register: 16,
                        below: 8,
                    },
                ],
            },
            Architecture::AArch64 => &Facts {
                trap: 0,
                marks: Some([b"$x", b"$d"]),
                no_operation: &[0x1f, 0x20, 0x03, 0xd5],
                return_address: 30,
                frame_pointer: 29,
                stack_pointer: 31,
                at_entry: &[UnwindStep::FrameAddress {
                    register: 31,
                    offset: 0,
                }],
            },
        }
    }
}
