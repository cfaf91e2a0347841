//! Orders moves that are meant to happen all at once.

use rustc_hash::FxHashMap;

use crate::{Class, Location};

/// Where a move's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    At(Location),
    /// It is a constant, which this instruction makes.
    Remade(u32),
    /// It is in this integer register, which gets what the destination held.
    Exchanged(Location),
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub class: Class,
    pub to: Location,
    pub from: Source,
}

/// What the moves that are yet to be made have to do with one location.
#[derive(Clone, Copy, Default)]
struct Traffic {
    readers: u32,
    writer: Option<usize>,
    /// One of the readers. In a cycle it is the only one.
    reader: usize,
}

#[derive(Default)]
pub struct Sequencer {
    traffic: FxHashMap<Location, Traffic>,
    ready: Vec<usize>,
}

impl Sequencer {
    /// Hands over the moves in an order that reads each location before it is overwritten. No two
    /// have one destination. `spare` gives a slot that can break a cycle. Linear time.
    pub fn order(
        &mut self,
        moves: &mut Vec<Move>,
        mut spare: impl FnMut() -> Location,
        mut emit: impl FnMut(Move),
    ) {
        moves.retain(|each| each.from != Source::At(each.to));
        let overwrites = |each: &Move| moves.iter().any(|other| other.from == Source::At(each.to));
        if moves.len() <= 8 && !moves.iter().any(overwrites) {
            return moves.drain(..).for_each(emit);
        }
        self.traffic = FxHashMap::default();
        for (index, each) in moves.iter().enumerate() {
            self.traffic.entry(each.to).or_default().writer = Some(index);
            if let Source::At(from) = each.from {
                self.traffic.entry(from).or_default().readers += 1;
            }
        }
        self.ready
            .extend((0..moves.len()).filter(|&index| self.traffic[&moves[index].to].readers == 0));
        self.drain(moves, &mut emit);

        let is_left = |&index: &usize| self.traffic[&moves[index].to].writer.is_some();
        let in_cycles: Vec<usize> = (0..moves.len()).filter(is_left).collect();
        for &index in &in_cycles {
            if let Source::At(from) = moves[index].from {
                self.traffic.entry(from).or_default().reader = index;
            }
        }
        for index in in_cycles {
            let blocked = self.traffic[&moves[index].to];
            if blocked.writer.is_some() && !self.exchange(moves, index, &mut emit) {
                let (reader, to) = (&mut moves[blocked.reader], spare());
                emit(Move { to, ..*reader });
                reader.from = Source::At(to);
                self.ready.push(index);
                self.drain(moves, &mut emit);
            }
        }
        moves.clear();
    }

    /// Makes the moves of a cycle by exchanges, if they are all between integer registers.
    fn exchange(&mut self, moves: &[Move], first: usize, emit: &mut impl FnMut(Move)) -> bool {
        let (mut cycle, mut index) = (Vec::new(), first);
        loop {
            let Move {
                class: Class::Int,
                to: Location::Register(_),
                from: Source::At(from),
            } = moves[index]
            else {
                return false;
            };
            cycle.push((moves[index], from));
            index = self.traffic[&from].writer.expect("a cycle");
            if index == first {
                break;
            }
        }
        for (each, from) in cycle {
            self.traffic.entry(each.to).or_default().writer = None;
            // The last one finds its value in place.
            if from != moves[first].to {
                emit(Move {
                    from: Source::Exchanged(from),
                    ..each
                });
            }
        }
        true
    }

    /// Makes the moves that are ready, and those that this makes ready.
    fn drain(&mut self, moves: &[Move], emit: &mut impl FnMut(Move)) {
        while let Some(index) = self.ready.pop() {
            emit(moves[index]);
            self.traffic.entry(moves[index].to).or_default().writer = None;
            if let Source::At(from) = moves[index].from
                && let Some(traffic) = self.traffic.get_mut(&from)
            {
                traffic.readers -= 1;
                self.ready
                    .extend(traffic.writer.filter(|_| traffic.readers == 0));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    use crate::Register;

    /// The first few cells are registers, and the others slots.
    fn location(cell: usize) -> Location {
        if cell < 6 {
            Location::Register(Register(cell as u8))
        } else {
            Location::Slot(cell as i32)
        }
    }

    proptest! {
        #[test]
        fn ordered_moves_act_at_once(sources in prop::collection::vec(0..9_usize, 0..9)) {
            let pair = |(to, &from)| Move { class: Class::Int, to: location(to), from: Source::At(location(from)) };
            let mut moves: Vec<_> = sources.iter().enumerate().map(pair).collect();
            let mut cells: Vec<usize> = (0..10).collect();
            let cell = |wanted| (0..10).position(|cell| location(cell) == wanted).unwrap();
            Sequencer::default().order(&mut moves, || location(9), |each| match each.from {
                Source::At(from) => cells[cell(each.to)] = cells[cell(from)],
                Source::Exchanged(other) => cells.swap(cell(each.to), cell(other)),
                Source::Remade(_) => unreachable!(),
            });
            prop_assert_eq!(&cells[..sources.len()], &sources[..]);
        }
    }
}
