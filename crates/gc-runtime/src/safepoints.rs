//! The roots of each call by its return address, and the walk over a stack.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::{Error, Frame, LastFrame, Location, Record, linked, records};

/// The DWARF number of the frame pointer.
const FRAME_POINTER: u16 = if cfg!(target_arch = "aarch64") { 29 } else { 6 };

/// A pointer that managed code holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Root {
    /// The pointer that it was computed from, as the code loaded or was given it. Never null.
    pub base: *mut u8,
    /// The pointer itself. It is `base` plus any offset, so it may lie outside the object.
    pub derived: *mut u8,
}

/// Slots of bases and of the pointers derived from them, as offsets from the frame pointer.
#[derive(Clone, Copy, Debug)]
struct Pairs {
    base: i32,
    derived: i32,
    count: u16,
}

#[derive(Clone, Debug)]
struct Safepoint {
    id: u64,
    roots: Box<[Pairs]>,
}

/// Knows where the roots are at each safepoint of the code whose stack maps it has been given.
#[derive(Clone, Debug, Default)]
pub struct Safepoints {
    by_return_address: BTreeMap<usize, Safepoint>,
}

impl Safepoints {
    /// Knows no code yet.
    pub const fn new() -> Self {
        Self {
            by_return_address: BTreeMap::new(),
        }
    }

    /// Learns stack maps whose addresses are filled in, such as those of a module in the JIT.
    pub fn add(&mut self, maps: &[u8]) -> Result<(), Error> {
        let entry = |record: &Record| {
            Ok((
                record.return_address,
                Safepoint {
                    id: record.id,
                    roots: pairs(record)?,
                },
            ))
        };
        let entries: Vec<_> = records(maps)?.iter().map(entry).collect::<Result<_, _>>()?;
        self.by_return_address.extend(entries);
        Ok(())
    }

    /// Learns the stack maps of every object of lindworm's in the executable or shared library that
    /// this crate is linked into.
    pub fn add_linked(&mut self) -> Result<(), Error> {
        linked::tables().try_for_each(|maps| self.add(maps))
    }

    /// Forgets stack maps. Do so when nothing will call their module again, and before its
    /// addresses are used again: in the JIT, from `LoadedModule::on_unload`.
    pub fn remove(&mut self, maps: &[u8]) -> Result<(), Error> {
        for record in records(maps)? {
            self.by_return_address.remove(&record.return_address);
        }
        Ok(())
    }

    /// The number of the call that returns to an address: its attribute `"statepoint-id"`. A front
    /// end that numbers its calls can turn [`frames`](Self::frames) into a backtrace with lines.
    pub fn id(&self, return_address: usize) -> Option<u64> {
        Some(self.by_return_address.get(&return_address)?.id)
    }

    /// The managed frames of a stack, innermost first, whatever frames of the host lie between.
    /// It is an error if the maps of any of them have not been added.
    ///
    /// # Safety
    ///
    /// `last_frame` must be the variable of this stack, or of one that is stopped in a call to the
    /// host. The maps that have been added must describe the code that is now at their addresses.
    pub unsafe fn frames(&self, last_frame: &LastFrame) -> Result<Vec<Frame>, Error> {
        let (mut frames, mut exit) = (Vec::new(), last_frame.latest());
        // SAFETY: Each record lies in a live managed frame, as does each address with a map.
        unsafe {
            while let Some(record) = exit.as_ref() {
                let mut frame = Frame::new(record.pointer, record.return_address);
                self.pairs_of(frame)?;
                while self.pairs_of(frame).is_ok() {
                    // A call that might have gone to the host has a record, wherever it went.
                    if let Some(own) = exit.as_ref().filter(|it| it.pointer == frame.pointer) {
                        exit = own.previous;
                    }
                    frames.push(frame);
                    frame = frame.caller();
                }
                if frame.is_at_safepoint() {
                    return Err(Error::UnknownFrame(frame.return_address));
                }
            }
        }
        Ok(frames)
    }

    /// Hands each root of a stack to the collector, which answers with the new address of its
    /// base. A derived pointer moves by as much as its base does.
    ///
    /// One object can be handed over many times, always by its old address. After an error, nothing
    /// has been handed over.
    ///
    /// # Safety
    ///
    /// As for [`frames`](Self::frames), and managed code must be able to go on with the answers.
    pub unsafe fn visit_roots(
        &self,
        last_frame: &LastFrame,
        relocate: impl FnMut(Root) -> *mut u8,
    ) -> Result<(), Error> {
        // SAFETY: The caller's promises are those of both functions.
        unsafe { self.visit_frames(&self.frames(last_frame)?, relocate) }
    }

    /// As [`visit_roots`](Self::visit_roots), for some frames only.
    ///
    /// # Safety
    ///
    /// The frames must be live and distinct, and managed code must be able to go on with the answers.
    pub unsafe fn visit_frames(
        &self,
        frames: &[Frame],
        mut relocate: impl FnMut(Root) -> *mut u8,
    ) -> Result<(), Error> {
        frames
            .iter()
            .try_for_each(|&frame| self.pairs_of(frame).map(drop))?;
        // A slot can be in many pairs, so a frame is read whole before any of it is written.
        let mut updates = Vec::new();
        for &frame in frames {
            for pairs in self.pairs_of(frame)? {
                for lane in 0..usize::from(pairs.count) {
                    let slots = [pairs.base, pairs.derived].map(|offset| {
                        let first = frame.pointer.wrapping_offset(offset as isize);
                        first.cast::<*mut u8>().wrapping_add(lane)
                    });
                    // SAFETY: The map says that these are slots of the frame.
                    let [base, derived] = slots.map(|slot| unsafe { slot.read_unaligned() });
                    if !base.is_null() {
                        let moved = relocate(Root { base, derived });
                        let distance = derived.addr().wrapping_sub(base.addr());
                        updates
                            .extend(slots.into_iter().zip([moved, moved.wrapping_add(distance)]));
                    }
                }
            }
            for (slot, pointer) in updates.drain(..) {
                // SAFETY: The same slots.
                unsafe { slot.write_unaligned(pointer) };
            }
        }
        Ok(())
    }

    fn pairs_of(&self, frame: Frame) -> Result<&[Pairs], Error> {
        match self.by_return_address.get(&frame.return_address) {
            Some(safepoint) => Ok(&safepoint.roots),
            None => Err(Error::UnknownFrame(frame.return_address)),
        }
    }
}

fn pairs(record: &Record) -> Result<Box<[Pairs]>, Error> {
    let [_, _, Location::Constant(state), rest @ ..] = &record.locations[..] else {
        return Err(Error::Malformed);
    };
    let roots = rest.get(*state as usize..).ok_or(Error::Malformed)?;
    let in_frame = |location: &Location| match *location {
        Location::Slot {
            register: FRAME_POINTER,
            offset,
            size,
        } => Some((offset, size / 8)),
        _ => None,
    };
    let pair = |pair: &[Location]| {
        let ((base, count), (derived, lanes)) = (in_frame(&pair[0])?, in_frame(pair.get(1)?)?);
        (count == lanes).then_some(Pairs {
            base,
            derived,
            count,
        })
    };
    let movable = roots
        .chunks(2)
        .filter(|pair| !matches!(pair[0], Location::Constant(_)));
    let pairs: Option<_> = movable.map(pair).collect();
    pairs.ok_or(Error::UnreachableRoot(record.return_address))
}
