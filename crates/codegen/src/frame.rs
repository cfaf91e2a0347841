//! The stack frame: saved registers, then locals and spill slots, then outgoing arguments.

use lindworm_ir::{Error, Result};

use crate::{Register, RegisterSet};

/// The largest frame, in bytes. Two such offsets still add up to a 32-bit displacement.
pub const MAX_FRAME_BYTES: u64 = 1 << 30;

/// The alignment of the top of the locals, and the least one of the stack pointer at a call.
pub const STACK_ALIGN: u32 = 16;

/// The size of the smallest guard below a stack.
pub const PAGE_BYTES: u32 = 4096;

/// The frame of the function being compiled. It grows until the last instruction is encoded.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    local_bytes: u64,
    outgoing_bytes: u64,
    outgoing_align: u32,
    /// Whether each page must be touched as the stack grows.
    pub probes: bool,
    /// By how much the guard below the stack is smaller than a page.
    pub(crate) guard_shortfall: u32,
    /// Whether the caller may have aligned the stack only to a word. The locals then are too, and
    /// the prologue aligns the stack pointer below them.
    pub realigns: bool,
    /// Whether something moves the stack pointer, or asks for the frame's address.
    pub needs_pointer: bool,
    /// Whether the prologue has the shape that Windows' unwinder needs, which can also save vectors.
    pub has_windows_shape: bool,
    /// The system's function that touches the pages of a large frame, if it has one.
    pub prober: Option<&'static str>,
    /// With funclets, how many bytes at the top of the locals the personality routine reaches into.
    pub shared_bytes: Option<u32>,
    /// A construct that was met where nothing can fail, and for which the function is refused.
    pub refusal: Option<&'static str>,
    /// Whether the tier has given the frame pointer's register to values.
    pub omits_pointer: bool,
    /// The [working](crate::Convention::working) registers of the function's convention.
    pub working: RegisterSet,
    /// Those that it [saves](crate::Convention::saved) if they are used.
    pub(crate) callee_saved: RegisterSet,
    /// Those of them that the prologue saves. A tier may add to them until the frame is final.
    pub saved: RegisterSet,
    /// Whether all of this is known before the first instruction is encoded.
    pub is_final: bool,
    /// Whether the function calls others; known only if the frame is final.
    pub has_calls: bool,
    /// Whether the function is `naked`: it has no frame at all.
    pub(crate) is_absent: bool,
    /// The registers in which it gets something, so far.
    pub arguments: RegisterSet,
    /// Room that the prologue leaves below the stack arguments, for tail calls that have more.
    pub argument_gap: u32,
    /// What a return takes off the stack: that room, and the arguments if the callee pops them.
    pub popped: u16,
    /// How locals and incoming arguments are reached. The target's prologue sets it.
    pub anchor: FrameAnchor,
}

/// A register, and what to add to it for each kind of offset.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameAnchor {
    /// The frame pointer or the stack pointer.
    pub register: Register,
    /// For an offset from [`Frame::allocate`].
    pub locals: i32,
    /// For an offset from [`Base::Incoming`](crate::Base::Incoming).
    pub incoming: i32,
}

impl Frame {
    /// Reserves a slot, aligned to at most [`STACK_ALIGN`], and gives its offset.
    #[inline]
    pub fn allocate(&mut self, bytes: u64, align: u32) -> i32 {
        let mask = u64::from(align.min(STACK_ALIGN)) - 1;
        // Past the limit the offsets mean nothing, and `check` refuses the function.
        let end = (self.local_bytes + bytes.min(2 * MAX_FRAME_BYTES) + mask) & !mask;
        self.local_bytes = end;
        -(end.min(MAX_FRAME_BYTES) as i32)
    }

    /// Makes room for the stack arguments of a call.
    #[inline]
    pub fn reserve_outgoing(&mut self, bytes: u64, align: u32) {
        self.outgoing_bytes = self.outgoing_bytes.max(bytes);
        self.outgoing_align = self.outgoing_align.max(align);
    }

    /// The alignment that a slot can have.
    #[inline]
    pub fn slot_align(&self) -> u64 {
        if self.realigns { 8 } else { STACK_ALIGN.into() }
    }

    /// How far apart probes may lie.
    pub fn probe_interval(&self) -> i32 {
        (PAGE_BYTES - self.guard_shortfall) as i32
    }

    /// The alignment that the stack pointer must keep.
    pub fn stack_align(&self) -> u32 {
        self.outgoing_align.max(STACK_ALIGN)
    }

    /// The size of the area for outgoing arguments.
    pub fn outgoing_bytes(&self) -> u64 {
        self.outgoing_bytes
            .next_multiple_of(self.stack_align().into())
    }

    /// The size of the locals and the outgoing arguments, before any further alignment.
    pub fn bytes(&self) -> u64 {
        self.local_bytes.next_multiple_of(STACK_ALIGN.into()) + self.outgoing_bytes()
    }

    /// Gives up the frame pointer unless it is needed, and says whether it is kept.
    pub(crate) fn settle_pointer(&mut self) -> bool {
        /// More probes are a loop, through which the unwinder needs the pointer.
        const MOST_IN_LINE: u64 = 8;
        let has_loop = self.probes && self.bytes() > MOST_IN_LINE * self.probe_interval() as u64;
        self.omits_pointer = !self.needs_pointer
            && !has_loop
            && !self.has_windows_shape
            && self.stack_align() == STACK_ALIGN;
        !self.omits_pointer
    }

    /// Refuses a frame that is past the limit, or that has a [refusal](Self::refusal).
    pub fn check(&self) -> Result<()> {
        if let Some(construct) = self.refusal {
            return Err(Error::unsupported(construct));
        }
        if self.bytes() > MAX_FRAME_BYTES {
            return Err(Error::new("the stack frame is past the limit of 1 GiB"));
        }
        if self.is_absent && (self.bytes() > 0 || self.needs_pointer) {
            return Err(Error::new(
                "a `naked` function has no frame, and this code needs one",
            ));
        }
        Ok(())
    }
}
