//! Gives the roots of each statepoint their slots, before any is selected.
//!
//! All statepoints draw on one pool of slots. A pointer that was relocated by the statepoint just
//! before is still in its slot and stays there, so one that lives through a run of calls is stored
//! once and loaded only where it is used. Linear in the number of operands.

use lindworm_ir::graph::{Dominators, Graph};
use lindworm_ir::{Block, Error, Inst, Intrinsic, Opcode, Result, Value, gc};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::emitter::Variable;
use crate::select::Selector;
use crate::{Target, Term};
use lindworm_ir::tally::Usage;

/// Room in the frame for a value that the runtime reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    pub offset: i32,
    pub bytes: u16,
}

#[derive(Default)]
pub struct Statepoint {
    /// The values that are not yet in their slots, with the frame offsets of those.
    pub stores: Vec<(Value, i32)>,
    /// The slots of each base pointer and a pointer derived from it.
    pub pairs: Vec<[Slot; 2]>,
    /// The slot of each deoptimization value that needs one.
    pub state: Vec<Option<Slot>>,
    /// Its calls of `gc.result`.
    pub results: Vec<Inst>,
}

/// Where a `gc.result` finds its value.
#[derive(Clone, Copy)]
pub enum Outcome {
    Direct(Term),
    /// It lies in another block than its statepoint.
    Variable(Variable),
}

#[derive(Clone, Copy)]
pub struct Relocation {
    statepoint: Inst,
    pub slot: Slot,
    /// How many of its uses need only the slot.
    uses_in_place: u32,
}

impl Relocation {
    pub fn is_loaded(self, usage: Usage) -> bool {
        usage.count > self.uses_in_place
    }
}

#[derive(Default)]
pub struct Plan {
    pub statepoints: FxHashMap<Inst, Statepoint>,
    pub results: FxHashMap<Inst, Outcome>,
    pub relocations: FxHashMap<Inst, Relocation>,
}

/// A statepoint as the walk over the body finds it.
struct Found {
    inst: Inst,
    /// The statepoint that every path passes last, if they all agree.
    previous: Option<Inst>,
    relocates: Vec<Inst>,
    results: Vec<Inst>,
}

/// The slots of the function, by size.
#[derive(Default)]
struct Pool {
    slots: FxHashMap<u16, Vec<i32>>,
    /// For the present statepoint: the slot of each value, the slots taken, and for each size how
    /// many slots have been passed.
    placed: FxHashMap<Value, Slot>,
    taken: FxHashSet<i32>,
    passed: FxHashMap<u16, usize>,
}

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn plan_statepoints(&mut self) -> Result<()> {
        let (mut plan, mut pool) = (Plan::default(), Pool::default());
        for found in self.find_statepoints()? {
            let mut statepoint = self.place_roots(&found, &mut plan, &mut pool)?;
            for &user in &found.results {
                if self.body.block_of(user) != self.body.block_of(found.inst) {
                    let variable = self.emitter.new_variable(self.body.ty(user));
                    plan.results.insert(user, Outcome::Variable(variable));
                }
            }
            statepoint.results = found.results;
            plan.statepoints.insert(found.inst, statepoint);
            self.emitter.code.frame.needs_pointer = true;
        }
        self.managed().plan = plan;
        Ok(())
    }

    /// The reachable statepoints, each after those that dominate it.
    fn find_statepoints(&self) -> Result<Vec<Found>> {
        let (module, body) = (self.module, self.body);
        let (mut graph, mut dominators) = (Graph::default(), Dominators::default());
        graph.compute(body);
        dominators.compute(&graph);
        let on_entry = self.latest_statepoints(&graph);
        let (mut found, mut positions) = (Vec::<Found>::new(), FxHashMap::default());
        for &block in dominators.reverse_postorder() {
            let mut latest = on_entry[block.index()].flatten();
            for inst in body
                .block_insts(block)
                .filter(|&it| body.opcode(it).is_call())
            {
                let token = || body.operand(inst, 1).as_inst();
                match module.intrinsic(body.operand(inst, 0)) {
                    Some(Intrinsic::GcStatepoint) => {
                        positions.insert(inst, found.len());
                        found.push(Found {
                            inst,
                            previous: latest.replace(inst),
                            relocates: Vec::new(),
                            results: Vec::new(),
                        });
                    }
                    Some(Intrinsic::GcResult) if let Some(token) = token() => {
                        let misplaced = || Error::unsupported("`gc.result` of a landing pad");
                        let position = *positions.get(&token).ok_or_else(misplaced)?;
                        found[position].results.push(inst);
                    }
                    Some(Intrinsic::GcRelocate) if let Some(token) = token() => {
                        let owner = match body.opcode(token) {
                            Opcode::LandingPad => on_entry[body.block_of(token).index()].flatten(),
                            _ => Some(token),
                        };
                        let Some(owner) = owner.filter(|_| owner == latest) else {
                            return Err(Error::unsupported(
                                "a `gc.relocate` that may follow another statepoint than its own",
                            ));
                        };
                        found[positions[&owner]].relocates.push(inst);
                    }
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    /// For each reachable block, the statepoint that every path to it passes last, if there is one.
    fn latest_statepoints(&self, graph: &Graph) -> Vec<Option<Option<Inst>>> {
        let (module, body) = (self.module, self.body);
        let mut on_entry = vec![None; body.block_count()];
        on_entry[0] = Some(None);
        let mut pending = vec![Block::ENTRY];
        while let Some(block) = pending.pop() {
            let own = (body.block_insts(block)).rfind(|&it| gc::is_statepoint(module, body, it));
            let latest = own.or(on_entry[block.index()].flatten());
            for &next in graph.successors(block) {
                let known = on_entry[next.index()];
                let merged = Some(latest.filter(|_| known.is_none_or(|known| known == latest)));
                if std::mem::replace(&mut on_entry[next.index()], merged) != merged {
                    pending.push(next);
                }
            }
        }
        on_entry
    }

    fn place_roots(
        &mut self,
        found: &Found,
        plan: &mut Plan,
        pool: &mut Pool,
    ) -> Result<Statepoint> {
        let (module, body) = (self.module, self.body);
        let live = gc::bundle(module, body, found.inst, "gc-live");
        (pool.placed, pool.taken, pool.passed) = Default::default();
        for &value in live.unwrap_or_default() {
            let relocation = value.as_inst().and_then(|it| plan.relocations.get_mut(&it));
            if let Some(relocation) = relocation.filter(|it| Some(it.statepoint) == found.previous)
            {
                relocation.uses_in_place += 1;
                pool.taken.insert(relocation.slot.offset);
                pool.placed.insert(value, relocation.slot);
            }
        }
        let live = live.unwrap_or(body.call_parts(found.inst).arguments);
        let (mut statepoint, mut listed) = (Statepoint::default(), FxHashSet::default());
        for &relocate in &found.relocates {
            let [base, derived] = [2, 3].map(|position| {
                let index = module.as_unsigned(body.operand(relocate, position));
                live[index.expect("an `immarg`") as usize]
            });
            let base = self.root_slot(base, pool, &mut statepoint)?;
            let slot = self.root_slot(derived, pool, &mut statepoint)?;
            if base.bytes != slot.bytes {
                return Err(Error::unsupported(
                    "a vector of pointers with a scalar base",
                ));
            }
            if listed.insert([base, slot]) {
                statepoint.pairs.push([base, slot]);
            }
            let relocation = Relocation {
                statepoint: found.inst,
                slot,
                uses_in_place: 0,
            };
            plan.relocations.insert(relocate, relocation);
        }
        for &value in gc::bundle(module, body, found.inst, "deopt").unwrap_or_default() {
            let slot = match self.literal_state(value).is_some() || self.is_static_slot(value) {
                true => None,
                false => Some(self.root_slot(value, pool, &mut statepoint)?),
            };
            statepoint.state.push(slot);
        }
        Ok(statepoint)
    }

    fn root_slot(
        &mut self,
        value: Value,
        pool: &mut Pool,
        statepoint: &mut Statepoint,
    ) -> Result<Slot> {
        if let Some(&slot) = pool.placed.get(&value) {
            return Ok(slot);
        }
        let layout = self
            .module
            .types
            .layout(self.body.type_of(self.module, value))?;
        let bytes = u16::try_from(layout.store_size)
            .map_err(|_| Error::new("a value at a statepoint is past the limit of 65535 bytes"))?;
        let (slots, passed) = (
            pool.slots.entry(bytes).or_default(),
            pool.passed.entry(bytes).or_default(),
        );
        while slots.get(*passed).is_some_and(|it| pool.taken.contains(it)) {
            *passed += 1;
        }
        if *passed == slots.len() {
            let align = layout.align.clamp(8, 16) as u32;
            slots.push(self.emitter.code.frame.allocate(layout.size.max(8), align));
        }
        let offset = slots[*passed];
        *passed += 1;
        statepoint.stores.push((value, offset));
        pool.placed.insert(value, Slot { offset, bytes });
        Ok(Slot { offset, bytes })
    }
}
