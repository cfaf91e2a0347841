//! Writes a function's part of `.gcc_except_table`, which the C, C++ and Rust personalities read.
//!
//! It has a header, the call sites, chains of actions, the types in reverse, and the filters.

use crate::dwarf::{self, DISTANCE_TO_POINTER, OMITTED, UNSIGNED};
use crate::{Clause, Exceptions, LandingPad, Section, SymbolId};
use rustc_hash::FxHashMap;

/// A run of instructions, and what happens to an exception from it.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// Its offset in the function.
    pub start: u32,
    /// The offset just after it.
    pub end: u32,
    /// The offset of its landing pad, or zero.
    pub pad: u32,
    /// The position of its first action, or zero.
    pub action: u32,
}

/// The parts of one function's table. The next function reuses the buffers.
#[derive(Default)]
pub struct ExceptionTable {
    /// They cover the whole function.
    pub regions: Vec<Region>,
    /// The chains of actions, encoded.
    pub actions: Vec<u8>,
    /// The lists of allowed types, encoded.
    pub filters: Vec<u8>,
    header: Vec<u8>,
    call_sites: Vec<u8>,
    /// Each action's position, by its selector and its successor's position. Positions count
    /// from one, leaving zero for "none".
    known_actions: FxHashMap<(i64, u32), u32>,
    /// The position of each landing pad's first action.
    first_actions: Vec<u32>,
}

impl ExceptionTable {
    /// Works out the table for `length` bytes of instructions.
    pub fn arrange(&mut self, exceptions: &Exceptions, length: u32) {
        self.actions.clear();
        self.filters.clear();
        self.known_actions.clear();
        self.first_actions.clear();
        for pad in &exceptions.pads {
            let first = self.add_actions(pad);
            self.first_actions.push(first);
        }
        self.find_regions(exceptions, length);
    }

    /// Appends it with pointers to its types, and returns its offset.
    pub(super) fn append_to(&mut self, section: &mut Section, types: &[Option<SymbolId>]) -> u32 {
        self.call_sites.clear();
        for &Region {
            start,
            end,
            pad,
            action,
        } in &self.regions
        {
            for field in [start, end - start, pad, action] {
                dwarf::push_unsigned(&mut self.call_sites, field.into());
            }
        }

        self.header.clear();
        self.header.push(UNSIGNED);
        dwarf::push_unsigned(&mut self.header, self.call_sites.len() as u64);

        section.align(4);
        // Landing pads count from the start of the function, so no other base is given.
        let start = section.append(&[OMITTED]);
        if self.actions.is_empty() && types.is_empty() {
            section.append(&[OMITTED]);
        } else {
            section.append(&[DISTANCE_TO_POINTER]);
            let before_types = self.header.len() + self.call_sites.len() + self.actions.len();
            dwarf::push_unsigned(&mut section.bytes, (before_types + 4 * types.len()) as u64);
            section.size = section.bytes.len() as u64;
        }
        section.append(&self.header);
        section.append(&self.call_sites);
        section.append(&self.actions);
        for &pointer in types.iter().rev() {
            match pointer {
                Some(pointer) => section.append_distance(pointer, 0),
                None => _ = section.append(&[0; 4]),
            }
        }
        section.append(&self.filters);
        start
    }

    /// Adds a pad's chain from its end, sharing tails with earlier chains.
    fn add_actions(&mut self, pad: &LandingPad) -> u32 {
        let mut next = 0;
        // A pad that only cleans up needs no chain at all.
        if pad.cleanup && !pad.clauses.is_empty() {
            next = self.add_action(0, next);
        }
        for clause in pad.clauses.iter().rev() {
            let selector = match clause {
                Clause::Catch(selector) => i64::from(*selector),
                Clause::Filter(allowed) => self.add_filter(allowed),
            };
            next = self.add_action(selector, next);
        }
        next
    }

    fn add_action(&mut self, selector: i64, next: u32) -> u32 {
        let actions = &mut self.actions;
        let entry = self.known_actions.entry((selector, next));
        *entry.or_insert_with(|| {
            let position = actions.len() as u32 + 1;
            dwarf::push_signed(actions, selector);
            let link = match next {
                0 => 0,
                _ => i64::from(next - 1) - actions.len() as i64,
            };
            dwarf::push_signed(actions, link);
            position
        })
    }

    /// Returns the filter's selector, which is negative.
    fn add_filter(&mut self, allowed: &[u32]) -> i64 {
        let selector = -1 - self.filters.len() as i64;
        for &allowed in allowed {
            dwarf::push_unsigned(&mut self.filters, allowed.into());
        }
        self.filters.push(0);
        selector
    }

    /// Covers the whole function, because an exception from a call with no entry ends the program.
    fn find_regions(&mut self, exceptions: &Exceptions, length: u32) {
        self.regions.clear();
        let mut push = |start: u32, end: u32, pad: u32, action: u32| {
            if start < end {
                self.regions.push(Region {
                    start,
                    end,
                    pad,
                    action,
                });
            }
        };
        let mut covered = 0;
        for site in &exceptions.call_sites {
            let pad = site.pad as usize;
            let offset = exceptions.pads[pad].offset;
            push(covered, site.start, 0, 0);
            push(site.start, site.end, offset, self.first_actions[pad]);
            covered = site.end;
        }
        push(covered, length, 0, 0);
    }
}
