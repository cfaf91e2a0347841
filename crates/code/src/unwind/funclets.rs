//! The tables that Microsoft's `__CxxFrameHandler3` reads.

use crate::{RelocationKind, Section, SymbolId};

/// The state outside every cleanup and `try`.
pub const NO_STATE: i32 = -1;

/// What a function with funclets tells its personality routine. Offsets in the frame count up from its
/// base, and those in the code from the function's start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Funclets {
    /// The funclets, in order. They follow the function's own code.
    pub parts: Vec<Funclet>,
    /// The room that each makes for arguments.
    pub outgoing_bytes: u32,
    /// Where the routine notes how far it has unwound the frame.
    pub progress: u32,
    /// The states, by number.
    pub states: Vec<State>,
    /// A `try` comes after those that it covers, and before those in its handlers.
    pub tries: Vec<Try>,
    /// Each state with the return address from which it holds, in rising order.
    pub changes: Vec<(u32, i32)>,
}

/// Code that the unwinder calls. It stores `rdx` in its shadow space (5 bytes), pushes `rbp` (1 byte),
/// and subtracts [`Funclets::outgoing_bytes`] from `rsp` (7 bytes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Funclet {
    /// Where it starts.
    pub offset: u32,
    /// Whether it handles an exception, and does not only clean up.
    pub is_catch: bool,
}

/// What is left to do if an exception leaves some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// The state after this one.
    pub outer: i32,
    /// The funclet to call on the way there.
    pub cleanup: Option<u32>,
}

/// A `catchswitch`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Try {
    /// The first state that it covers.
    pub first: i32,
    /// The last.
    pub last: i32,
    /// The last of the states in its handlers, which follow those.
    pub last_of_handlers: i32,
    /// In the order in which they are tried.
    pub catches: Vec<Catch>,
}

/// A `catchpad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Catch {
    /// Its type: see [`Exceptions::types`](crate::Exceptions::types).
    pub selector: u32,
    /// Whether it takes a reference, and the like.
    pub flags: u32,
    /// Where the caught object goes, or zero.
    pub object: u32,
    /// Its funclet.
    pub handler: u32,
}

impl Funclets {
    /// Appends the tables to a section whose start is `own`, and gives the offset of their head.
    pub(super) fn append_to(
        &self,
        section: &mut Section,
        [own, function]: [SymbolId; 2],
        types: &[Option<SymbolId>],
    ) -> u32 {
        const VERSION: u32 = 0x1993_0522;
        /// Only calls throw.
        const IS_SYNCHRONOUS: u32 = 1;
        /// From a funclet's stack pointer to its copy of `rdx`, but for the room for arguments.
        const BASE_IN_FUNCLET: u32 = 24;
        let number = |section: &mut Section, number: u32| _ = section.append(&number.to_le_bytes());
        let address = |section: &mut Section, place: Option<(SymbolId, u32)>| match place {
            Some((symbol, offset)) => {
                section.append_field(RelocationKind::ImageOffset32, symbol, offset)
            }
            None => number(section, 0),
        };

        let states = section.align(4) as u32;
        for state in &self.states {
            number(section, state.outer as u32);
            address(section, state.cleanup.map(|offset| (function, offset)));
        }
        let mut catches = section.size as u32;
        for catch in self.tries.iter().flat_map(|it| &it.catches) {
            number(section, catch.flags);
            address(
                section,
                types[catch.selector as usize - 1].map(|symbol| (symbol, 0)),
            );
            number(section, catch.object);
            address(section, Some((function, catch.handler)));
            number(section, self.outgoing_bytes + BASE_IN_FUNCLET);
        }
        let tries = section.size as u32;
        for each in &self.tries {
            for field in [
                each.first,
                each.last,
                each.last_of_handlers,
                each.catches.len() as i32,
            ] {
                number(section, field as u32);
            }
            address(section, Some((own, catches)));
            catches += 20 * each.catches.len() as u32;
        }
        // A call that follows another at once starts its state where the other's ends.
        let runs = self.changes.chunk_by(|one, next| one.0 >= next.0);
        let mut changes = Vec::from_iter(runs.map(|run| run[run.len() - 1]));
        changes.dedup_by_key(|change| change.1);
        let first_change = section.size as u32;
        for &(offset, state) in &changes {
            address(section, Some((function, offset)));
            number(section, state as u32);
        }

        let head = section.append(&VERSION.to_le_bytes());
        for (count, start) in [
            (self.states.len(), states),
            (self.tries.len(), tries),
            (changes.len(), first_change),
        ] {
            number(section, count as u32);
            address(section, (count > 0).then_some((own, start)));
        }
        for field in [self.progress, 0, IS_SYNCHRONOUS] {
            number(section, field);
        }
        head
    }
}
