//! Shortens the jumps and the padding of a function that has been encoded with both at their longest.
//!
//! The bytes between them are only moved, and every table that holds an offset follows. So a target that
//! has short jumps must go through a label for every distance within a function, and its late fields
//! for labels and for the pool must count from where they lie.

use super::{Assembler, Late, UNBOUND};
use crate::CodeLabel;

/// An opcode and a distance of one byte.
const SHORT_JUMP: u32 = 2;

/// Some bytes that may become fewer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    start: u32,
    end: u32,
    kind: Kind,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    /// With the opcode of its short form.
    LongJump(CodeLabel, u8),
    ShortJump(CodeLabel, u8),
    Padding,
}

/// A stretch that has been cut, and how far back what follows it has moved.
struct Cut {
    start: u32,
    end: u32,
    shift: u32,
}

/// Where the code has gone.
pub(crate) struct Cuts(Vec<Cut>);

impl Cuts {
    /// Where the cuts end that lie wholly before an offset.
    #[inline]
    fn passed(&self, offset: u32) -> usize {
        self.0.partition_point(|cut| cut.end <= offset)
    }

    #[inline]
    fn shift_after(&self, passed: usize) -> u32 {
        self.0[..passed].last().map_or(0, |cut| cut.shift)
    }

    /// Makes an offset that lies in no cut follow its code.
    #[inline]
    pub fn follow(&self, offset: &mut u32) {
        *offset -= self.shift_after(self.passed(*offset));
    }
}

impl Assembler {
    /// Notes a jump from `start` to here, which has a short form with this opcode.
    #[inline]
    pub fn note_jump(&mut self, start: u32, to: CodeLabel, short_opcode: u8) {
        if self.frame.is_final {
            self.note_stretch(start, Kind::LongJump(to, short_opcode));
        }
    }

    /// Leaves room for the most padding that an alignment can take.
    pub(crate) fn reserve_padding(&mut self, align: usize) {
        let start = self.offset();
        self.function.bytes.resize(start as usize + align - 1, 0);
        if self.offset() > start {
            self.note_stretch(start, Kind::Padding);
        }
    }

    #[inline]
    fn note_stretch(&mut self, start: u32, kind: Kind) {
        let end = self.offset();
        self.stretches.push(Stretch { start, end, kind });
    }

    /// Whether the next instruction may come to lie at the end of an earlier one.
    pub fn may_follow(&self, end: u32) -> bool {
        let is_padding = |last: &Stretch| {
            matches!(last.kind, Kind::Padding) && (last.start, last.end) == (end, self.offset())
        };
        end == self.offset() || self.stretches.last().is_some_and(is_padding)
    }

    /// Cuts each jump that can be short, and has `pad` write the padding that is needed.
    pub(crate) fn shorten(&mut self, align: usize, pad: fn(&mut Self, usize)) -> Cuts {
        if self.stretches.is_empty() {
            return Cuts(Vec::new());
        }
        self.find_short_jumps();
        std::mem::swap(&mut self.function.bytes, &mut self.long_bytes);
        self.function.bytes.clear();
        let long = std::mem::take(&mut self.long_bytes);
        let (mut cuts, mut copied) = (Vec::with_capacity(self.stretches.len()), 0);
        for index in 0..self.stretches.len() {
            let Stretch { start, end, kind } = self.stretches[index];
            if matches!(kind, Kind::LongJump(..)) {
                continue;
            }
            self.bytes(&long[copied..start as usize]);
            if let Kind::ShortJump(to, opcode) = kind {
                self.short_fields.push((self.offset() + 1, to));
                self.bytes(&[opcode, 0]);
            } else {
                pad(self, (self.offset() as usize).wrapping_neg() % align);
            }
            let shift = end - self.offset();
            cuts.push(Cut { start, end, shift });
            copied = end as usize;
        }
        self.bytes(&long[copied..]);
        self.long_bytes = long;
        let cuts = Cuts(cuts);
        self.move_late_fields(&cuts);
        self.move_tables(&cuts);
        cuts
    }

    fn find_short_jumps(&mut self) {
        /// A jump that becomes short brings others in reach, but little is gained after this.
        const ROUNDS: usize = 2;
        // For each jump, its target's offset and how many stretches lie before that.
        let target = |stretch: &Stretch| match stretch.kind {
            Kind::LongJump(to, _) => {
                let offset = self.label_offsets[to.0 as usize];
                let before = self.stretches.partition_point(|it| it.start < offset);
                (offset, before)
            }
            _ => (0, 0),
        };
        let targets: Vec<(u32, usize)> = self.stretches.iter().map(target).collect();
        // What the short jumps before each stretch save.
        let mut saved = vec![0; self.stretches.len() + 1];
        for _ in 0..ROUNDS {
            for (index, stretch) in self.stretches.iter_mut().enumerate() {
                let (offset, before) = targets[index];
                let distance =
                    i64::from(offset - saved[before]) - i64::from(stretch.start - saved[index]);
                if let (Kind::LongJump(to, opcode), -120..=127) = (stretch.kind, distance) {
                    stretch.kind = Kind::ShortJump(to, opcode);
                }
            }
            for (index, stretch) in self.stretches.iter().enumerate() {
                let is_short = matches!(stretch.kind, Kind::ShortJump(..));
                let saving = (stretch.end - stretch.start).saturating_sub(SHORT_JUMP);
                saved[index + 1] = saved[index] + saving * u32::from(is_short);
            }
        }
    }

    /// The fields are in rising order. Those of the jumps that have become short go.
    fn move_late_fields(&mut self, cuts: &Cuts) {
        let (bytes, mut passed) = (&mut self.function.bytes, 0);
        self.late_fields.retain_mut(|(offset, late)| {
            let rest = cuts.0[passed..].iter();
            passed += rest.take_while(|cut| cut.end <= *offset).count();
            if cuts.0.get(passed).is_some_and(|cut| cut.start < *offset) {
                return false;
            }
            let shift = cuts.shift_after(passed);
            *offset -= shift;
            if matches!(late, Late::Label(_) | Late::Pool) {
                super::add_to_field(bytes, *offset, shift);
            }
            true
        });
    }

    fn move_tables(&mut self, cuts: &Cuts) {
        let function = &mut self.function;
        let labels = self.label_offsets.iter_mut().filter(|it| **it != UNBOUND);
        let sites = function.exceptions.call_sites.iter_mut();
        labels
            .chain(function.fixups.iter_mut().map(|it| &mut it.offset))
            .chain(function.unwind.iter_mut().map(|it| &mut it.0))
            .chain(sites.flat_map(|it| [&mut it.start, &mut it.end]))
            .chain(self.late_instructions.iter_mut().map(|it| &mut it.0))
            .chain(self.sources.iter_mut().map(|it| &mut it.0))
            .chain(self.safepoints.iter_mut().map(|it| &mut it.0))
            .for_each(|offset| cuts.follow(offset));
    }
}
