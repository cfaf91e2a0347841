//! Proves that a program reads the right value for every use, on every path.
//!
//! It knows nothing of groups, spans or the allocator. It runs the program on symbols: for each
//! location, the set of virtual registers whose present value lies there. Where paths meet, the
//! sets are intersected, until nothing changes.

use std::collections::BTreeSet;

use lindworm_ir::Block;
use lindworm_ir::graph::Graph;
use rustc_hash::FxHashMap;

use super::Describe;
use super::function::{Function, Kind};
use super::moves::Source;
use super::resolve::{Action, Program};
use crate::{Class, Location, Role};

#[derive(Clone, Default, PartialEq)]
struct Contents(FxHashMap<Location, BTreeSet<usize>>);

impl Contents {
    fn at(&self, location: Location) -> BTreeSet<usize> {
        self.0.get(&location).cloned().unwrap_or_default()
    }

    /// A value is being set anew, so its old copies are stale.
    fn forget(&mut self, value: usize) {
        self.0
            .values_mut()
            .for_each(|values| _ = values.remove(&value));
    }

    fn intersect(&self, other: &Self) -> Self {
        let common =
            |(&location, values): (_, &BTreeSet<usize>)| (location, values & &other.at(location));
        Self(
            self.0
                .iter()
                .map(common)
                .filter(|(_, values)| !values.is_empty())
                .collect(),
        )
    }
}

pub fn check<T: Describe>(function: &Function<T>, graph: &Graph, program: &Program) {
    let mut entries: Vec<Option<Contents>> = vec![None; function.blocks.len()];
    entries[0] = Some(Contents::default());
    let mut pending = BTreeSet::from([Block::ENTRY]);
    while let Some(block) = pending.pop_first() {
        let mut contents = entries[block.index()].clone().expect("a reached block");
        for action in &program.actions[program.blocks[block.index()].clone()] {
            match *action {
                Action::Run(index) => run(function, program, index, &mut contents),
                Action::Move(each) => {
                    let mut values = match each.from {
                        Source::At(from) => contents.at(from),
                        Source::Exchanged(other) => {
                            let displaced = contents.at(each.to);
                            contents.0.insert(other, displaced).unwrap_or_default()
                        }
                        Source::Remade(inst) => {
                            assert!(
                                matches!(each.to, Location::Register(_)),
                                "a constant is made in a register"
                            );
                            [function
                                .value(function.insts[inst as usize].defs().start)
                                .index()]
                            .into()
                        }
                    };
                    values.retain(|&value| {
                        function.classes[value].bytes() <= each.class.bytes()
                            || is_narrowed(function, value, each.class)
                    });
                    contents.0.insert(each.to, values);
                }
            }
        }
        for &successor in graph.successors(block) {
            let entry = &mut entries[successor.index()];
            let met = Some(contents.intersect(entry.as_ref().unwrap_or(&contents)));
            if *entry != met {
                *entry = met;
                pending.insert(successor);
            }
        }
    }
}

/// Whether a value is tied to a def of a smaller class, which takes only that much of it.
fn is_narrowed<T: Describe>(function: &Function<T>, value: usize, class: Class) -> bool {
    let mut ties = function.insts.iter().flat_map(|inst| inst.ties());
    ties.any(|(def, used)| {
        function.value(used).index() == value
            && function.classes[function.value(def).index()] == class
    })
}

fn run<T: Describe>(
    function: &Function<T>,
    program: &Program,
    index: usize,
    contents: &mut Contents,
) {
    let inst = &function.insts[index];
    let value = |operand| function.value(operand).index();
    if matches!(inst.kind, Kind::Copy) {
        inst.defs().for_each(|def| contents.forget(value(def)));
        for (def, used) in inst.ties() {
            let holders = contents
                .0
                .values_mut()
                .filter(|values| values.contains(&value(used)));
            holders.for_each(|values| _ = values.insert(value(def)));
        }
        return;
    }
    check_constraints(function, program, index);
    for used in inst.uses() {
        let location = program.locations[used];
        assert!(
            contents.at(location).contains(&value(used)),
            "instruction {index} misses its operand {} in {location:?}",
            value(used)
        );
    }
    for register in inst.clobbers | inst.form().map(T::scratch).unwrap_or_default() {
        contents.0.remove(&Location::Register(register));
    }
    for def in inst.defs() {
        contents.forget(value(def));
        contents
            .0
            .insert(program.locations[def], [value(def)].into());
    }
}

fn check_constraints<T: Describe>(function: &Function<T>, program: &Program, index: usize) {
    let (inst, locations) = (&function.insts[index], &program.locations);
    let Some(form) = inst.form() else {
        return;
    };
    for position in inst.defs().chain(inst.uses()) {
        let (operand, class) = (
            function.operands[position],
            function.classes[function.value(position).index()],
        );
        let is_right = match (locations[position], operand.fixed) {
            (Location::Register(register), Some(fixed)) => register == fixed,
            (Location::Register(register), None) => {
                class.bank().contains(register) && !T::scratch(form).contains(register)
            }
            _ => {
                class == Class::Memory
                    || position + 1 == inst.uses().end
                        && T::accepts_slot(form, class, inst.use_count as usize)
            }
        };
        assert!(
            is_right,
            "instruction {index} has {operand:?} in {:?}",
            locations[position]
        );
    }
    for (def, tied) in inst.defs().zip(inst.uses().start..) {
        let role = function.operands[def].role;
        let sharers: Vec<_> = inst
            .defs()
            .chain(inst.uses())
            .filter(|&other| other != def && locations[other] == locations[def])
            .collect();
        let is_right = match role {
            Role::TiedDef => {
                let may_share = |&other: &usize| {
                    other == tied
                        || inst.untied_uses().contains(&other)
                            && function.is_read_from_def(inst, other)
                };
                sharers.contains(&tied) && sharers.iter().all(may_share)
            }
            Role::EarlyDef => sharers.is_empty(),
            _ => sharers.iter().all(|other| inst.uses().contains(other)),
        };
        assert!(
            is_right,
            "instruction {index} shares the place of a def with the role {role:?}"
        );
    }
}
