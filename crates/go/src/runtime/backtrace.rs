//! The frames of stacks. The stack maps are read when they are first needed.

use alloc::vec::Vec;

use lindworm_gc_runtime::{Frame, Safepoints};

use super::stacks::Stack;
use super::{Owned, system};

/// Those of the JIT's module. An executable's are linked in.
static MAPS: Owned<&[u8]> = Owned::new(&[]);
static SAFEPOINTS: Owned<Option<Safepoints>> = Owned::new(None);

pub unsafe fn set_stack_maps(maps: *const [u8]) {
    *MAPS.get() = &*maps;
}

pub unsafe fn safepoints() -> &'static Safepoints {
    SAFEPOINTS.get().get_or_insert_with(|| {
        let mut safepoints = Safepoints::new();
        let outcome = safepoints
            .add(MAPS.get())
            .and_then(|()| safepoints.add_linked());
        outcome.unwrap_or_else(|_| system::fatal("malformed stack maps"));
        safepoints
    })
}

pub unsafe fn frames(stack: *mut Stack) -> Vec<Frame> {
    safepoints()
        .frames(Stack::last_frame(stack))
        .unwrap_or_else(|_| system::fatal("a frame has no stack map"))
}

/// Says how many there are, even if there is no room for all.
pub unsafe fn return_addresses(stack: *mut Stack, first: *mut usize, room: usize) -> usize {
    let frames = frames(stack);
    (0..room)
        .zip(&frames)
        .for_each(|(index, frame)| first.add(index).write(frame.return_address));
    frames.len()
}

pub unsafe fn call_number(address: usize) -> u64 {
    safepoints().id(address).unwrap_or(0)
}
