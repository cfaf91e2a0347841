//! What only Linux has: gdb's and perf's interfaces, ifuncs, and libraries that export thread-locals.

use lindworm_code::Code;

use super::Placed;
use crate::error::Fault;

pub enum DebugObject {}

impl DebugObject {
    pub fn of(_: &Placed) -> Result<Self, Fault> {
        Err(Fault::OnlyOnLinux("debugger support"))
    }
}

pub fn append_to_perf_map(_: &Code, _: impl Iterator<Item = Option<usize>>) -> Result<(), Fault> {
    Err(Fault::OnlyOnLinux("the perf map"))
}

pub fn capabilities() -> [u64; 2] {
    [0; 2]
}

pub enum LibraryVariable {}

impl LibraryVariable {
    pub fn of(_: usize) -> Option<Self> {
        None
    }

    pub fn address(&self) -> *mut u8 {
        match *self {}
    }
}
