//! Whether a loop's accesses may run for several rounds at once.
//!
//! Two accesses conflict if one writes, they may share a byte, and their order would change. Distinct
//! objects and constant distances settle that now. What is left becomes [`Check`]s for run time.
//! The time is quadratic in the number of accesses, which the caller bounds.

use std::ops::Range;

use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Opcode};

use crate::alias::{Aliases, Location};
use crate::recurrence::{Recurrence, Sum};

/// A load or a store in a loop.
#[derive(Clone, Debug)]
pub struct Access {
    /// The instruction.
    pub inst: Inst,
    /// Its address, if that follows a line.
    pub line: Option<Recurrence>,
    /// How many bytes it touches.
    pub size: i64,
    /// Its place among the accesses once each runs for several rounds at a time.
    pub position: usize,
}

/// The bytes at some offsets from a recurrence, over all rounds.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// Its start has no constant.
    pub line: Recurrence,
    /// The offsets.
    pub bytes: Range<i64>,
}

/// Something that has to hold before the loop starts.
#[derive(Clone, Debug)]
pub enum Check {
    /// A distance lies outside a range.
    Distance(Sum, Range<i64>),
    /// Two sweeps share no byte.
    Apart(Sweep, Sweep),
}

/// Offsets and steps beyond this are not reasoned about, so that nothing here overflows.
const MAX_DISTANCE: u64 = 1 << 40;

/// What has to be checked for `rounds` rounds to run at once, or `None` if that could not be right.
/// The accesses are in the order of the code.
pub fn checks(editor: &Editor, accesses: &[Access], rounds: u32) -> Option<Vec<Check>> {
    let (mut aliases, mut checks) = (Aliases::default(), Vec::new());
    let writes = |access: &Access| editor.opcode(access.inst) == Opcode::Store;
    for (index, later) in accesses.iter().enumerate() {
        for earlier in accesses[..index]
            .iter()
            .filter(|it| writes(it) || writes(later))
        {
            let keeps_order = earlier.position < later.position;
            let [first, second] = [earlier, later].map(|it| region(editor, it));
            // Only a store that a load of a later round would have read can be told apart by type.
            let first = if keeps_order && !writes(earlier) {
                first
            } else {
                Location { tag: None, ..first }
            };
            if aliases.may_alias(editor, &first, &second) {
                compare(earlier, later, rounds.into(), &mut checks)?;
            }
        }
    }
    Some(checks)
}

/// All that an access may touch in any round.
fn region(editor: &Editor, access: &Access) -> Location {
    let mut location = Location {
        size: None,
        ..Location::of(editor, access.inst)
    };
    if let Some(term) = access.line.as_ref().and_then(|it| it.start.terms.first()) {
        let Location { base, object, .. } = Location::new(editor, term.value, None);
        (location.base, location.object) = (base, object);
    }

    location
}

fn compare(earlier: &Access, later: &Access, rounds: i64, checks: &mut Vec<Check>) -> Option<()> {
    let (first, second) = (earlier.line.as_ref()?, later.line.as_ref()?);
    let is_near = |line: &Recurrence| {
        line.step
            .unsigned_abs()
            .max(line.start.constant.unsigned_abs())
            < MAX_DISTANCE
    };
    if !is_near(first) || !is_near(second) {
        return None;
    }
    if first.step != second.step {
        // Both sweep the same object, in which they would nearly always meet.
        let meet = first.start.distance_to(&second.start) == Some(0);
        return (!meet).then(|| {
            add_apart(
                checks,
                sweep(first, earlier.size),
                sweep(second, later.size),
            )
        });
    }
    // By how many rounds the earlier access may be ahead of the later when the two change places.
    let leads = match earlier.position.cmp(&later.position) {
        std::cmp::Ordering::Less => 1..=rounds - 1,
        std::cmp::Ordering::Equal => 1 - rounds..=rounds - 1,
        std::cmp::Ordering::Greater => 1 - rounds..=0,
    };
    let overlapping =
        |lead: i64| lead * first.step - later.size + 1..lead * first.step + earlier.size;
    let distance = second.start.clone().plus(&first.start, -1);
    if distance.terms.is_empty() {
        return leads
            .map(overlapping)
            .all(|it| !it.contains(&distance.constant))
            .then_some(());
    }
    let bad = hull(&overlapping(*leads.start()), &overlapping(*leads.end()));
    let bad = bad.start - distance.constant..bad.end - distance.constant;
    add_distance(
        checks,
        Sum {
            constant: 0,
            ..distance
        },
        bad,
    );
    Some(())
}

fn hull(first: &Range<i64>, second: &Range<i64>) -> Range<i64> {
    first.start.min(second.start)..first.end.max(second.end)
}

fn sweep(line: &Recurrence, size: i64) -> Sweep {
    let mut line = line.clone();
    let offset = std::mem::take(&mut line.start.constant);
    Sweep {
        line,
        bytes: offset..offset + size,
    }
}

fn add_distance(checks: &mut Vec<Check>, distance: Sum, bad: Range<i64>) {
    for check in checks.iter_mut() {
        if let Check::Distance(known, range) = check
            && known.distance_to(&distance).is_some()
        {
            return *range = hull(range, &bad);
        }
    }
    checks.push(Check::Distance(distance, bad));
}

fn add_apart(checks: &mut Vec<Check>, first: Sweep, second: Sweep) {
    for check in checks.iter_mut() {
        if let Check::Apart(one, other) = check
            && (&one.line, &other.line) == (&first.line, &second.line)
        {
            one.bytes = hull(&one.bytes, &first.bytes);
            return other.bytes = hull(&other.bytes, &second.bytes);
        }
    }
    checks.push(Check::Apart(first, second));
}
