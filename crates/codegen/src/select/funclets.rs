//! Funclets, for Microsoft's `__CxxFrameHandler3`.
//!
//! A funclet is a part of its function that the unwinder calls. It runs on a stack of its own, with
//! the function's frame pointer; so with the `-O0` tier, which keeps nothing in registers between
//! blocks, it finds every value where the function left it. The blocks of each funclet must follow its
//! pad, after all of the function's own.
//!
//! The routine knows each pad as a numbered *state*. Those inside a `try` have consecutive numbers, as
//! do those inside its handlers, so they are numbered by a walk from the outermost pads inward.

use lindworm_code::{Catch, Funclet, Funclets, NO_STATE, State, Try};
use lindworm_ir::{Block, Body, Error, Global, Inst, Module, Opcode, Result};
use rustc_hash::FxHashMap;

use super::Selector;
use crate::{Address, PAGE_BYTES, RegisterSet, STACK_ALIGN, Target};

/// What is decided ahead of the code.
#[derive(Default)]
pub(super) struct Plan {
    /// The frame offset of the word in which the routine notes how far it has got.
    progress: i32,
}

fn first_non_phi(body: &Body, block: Block) -> Inst {
    Inst::from_index(body.block_range(block).start + body.phis(block).count())
}

/// Each block that starts with a pad of the funclets' kind, and that pad.
fn pads(body: &Body) -> impl Iterator<Item = (Block, Inst)> {
    let firsts = body
        .blocks()
        .map(|block| (block, first_non_phi(body, block)));
    firsts.filter(|it| {
        matches!(
            body.opcode(it.1),
            Opcode::CatchSwitch | Opcode::CatchPad | Opcode::CleanupPad
        )
    })
}

pub(crate) fn has_funclets(module: &Module, function: Global, body: &Body) -> bool {
    module.function(function).personality.is_some() && pads(body).next().is_some()
}

/// A step of the walk that numbers the pads.
enum Visit {
    /// A `cleanuppad` or `catchswitch`, and the state that follows it.
    Pad(Inst, i32),
    /// The handlers of a `catchswitch`, once all that it covers has a number.
    Handlers(Inst, i32),
    /// The end of the `try` at this position.
    End(usize),
}

/// How the pads nest.
#[derive(Default)]
struct Nesting {
    /// Where exceptions go from each `cleanuppad` and `catchswitch`, if to a pad.
    onward: FxHashMap<Inst, Inst>,
    /// The pads that each is the next around: those beside it that unwind to it or, for a `catchpad`,
    /// those that leave it. The outermost have no key.
    inner: FxHashMap<Option<Inst>, Vec<Inst>>,
}

impl Nesting {
    fn new(body: &Body) -> Result<Self> {
        let mut nesting = Self::default();
        for last in body.blocks().map(|block| body.terminator(block)) {
            let (pad, to) = match body.opcode(last) {
                Opcode::CleanupRet => (
                    body.operand(last, 0).as_inst(),
                    body.destinations(last).next(),
                ),
                Opcode::CatchSwitch if body.mark(last) => {
                    (Some(last), body.destinations(last).last())
                }
                _ => continue,
            };
            nesting
                .onward
                .extend(pad.zip(to.map(|to| first_non_phi(body, to))));
        }
        let parent = |pad| body.operand(pad, 0).as_inst();
        for (_, pad) in pads(body).filter(|it| body.opcode(it.1) != Opcode::CatchPad) {
            if parent(pad).is_some_and(|it| body.opcode(it) == Opcode::CleanupPad) {
                return Err(Error::unsupported("a pad within a `cleanuppad`"));
            }
            let beside = nesting
                .onward
                .get(&pad)
                .copied()
                .filter(|&to| parent(to) == parent(pad));
            nesting
                .inner
                .entry(beside.or(parent(pad)))
                .or_default()
                .push(pad);
        }
        Ok(nesting)
    }

    fn visits(&self, around: Option<Inst>, state: i32) -> impl Iterator<Item = Visit> {
        self.inner
            .get(&around)
            .into_iter()
            .flatten()
            .map(move |&pad| Visit::Pad(pad, state))
    }
}

impl<T: Target> Selector<'_, '_, T> {
    /// Gives the first slots of the frame to what the routine writes: its progress, and caught objects.
    #[cold]
    pub(super) fn plan_funclets(&mut self) -> Result<()> {
        let (module, body) = (self.module, self.body);
        let routine = module
            .function(self.function)
            .personality
            .and_then(|it| it.as_global());
        let name = routine.map_or(&[][..], |it| module.globals[it].name());
        if name != b"__CxxFrameHandler3" {
            let name = String::from_utf8_lossy(name);
            return Err(Error::unsupported(format!(
                "a funclet with the personality `{name}`"
            )));
        }
        if module.function(self.function).collector.is_some()
            || self.emitter.code.frame.saved != RegisterSet::EMPTY
        {
            return Err(Error::unsupported(
                "a funclet beside safepoints or calls that keep fewer registers than C's",
            ));
        }
        let progress = self.emitter.code.frame.allocate(8, 8);
        let mut lowest = progress;
        for (_, pad) in pads(body).filter(|it| body.opcode(it.1) == Opcode::CatchPad) {
            let Some(object) = body.operands(pad).get(3).and_then(|it| it.as_inst()) else {
                continue;
            };
            let bytes = self
                .static_bytes(object)
                .filter(|_| body.block_of(object) == Block::ENTRY);
            let Some(bytes) =
                bytes.filter(|_| body.allocation(object).align.bytes() <= STACK_ALIGN.into())
            else {
                return Err(Error::unsupported(
                    "a caught object that is no plain `alloca`",
                ));
            };
            if !self.tables.placed_allocas.contains_key(&object) {
                lowest = self
                    .emitter
                    .code
                    .frame
                    .allocate(bytes, body.allocation(object).align.bytes() as u32);
                self.tables.placed_allocas.insert(object, lowest);
            }
        }
        // To the routine, an offset of zero means no object.
        self.emitter.code.frame.allocate(8, STACK_ALIGN);
        let shared = (lowest.unsigned_abs() + 8).next_multiple_of(STACK_ALIGN);
        if shared > PAGE_BYTES - 2 * STACK_ALIGN {
            return Err(Error::new(
                "the caught objects are past the limit of 4,000 bytes",
            ));
        }
        let first_funclet = pads(body).next().map_or(0, |it| it.1.index());
        if body
            .insts()
            .any(|it| body.opcode(it) == Opcode::Alloca && it.index() >= first_funclet)
        {
            return Err(Error::unsupported("`alloca` in a funclet"));
        }
        self.emitter.code.frame.shared_bytes = Some(shared);
        self.funclets = Some(Box::new(Plan { progress }));
        Ok(())
    }

    /// Emits what comes first in a block, if it starts the function or a funclet.
    #[cold]
    pub(super) fn open_funclet(&mut self, block: Block) {
        /// The routine's mark for a frame that it has not begun to unwind.
        const UNTOUCHED: i64 = -2;
        if let (Block::ENTRY, Some(plan)) = (block, &self.funclets) {
            let mark = self.emitter.int(lindworm_ir::Type::I64, UNTOUCHED);
            self.emitter.store(mark, Address::frame(plan.progress));
        } else if let Opcode::CatchPad | Opcode::CleanupPad =
            self.body.opcode(first_non_phi(self.body, block))
        {
            T::enter_funclet(self.emitter);
        }
    }

    /// Describes the finished code for the routine.
    #[cold]
    pub(super) fn finish_funclets(&mut self) -> Result<()> {
        let (body, frame) = (self.body, &self.emitter.code.frame);
        if frame.outgoing_bytes() >= (PAGE_BYTES - STACK_ALIGN).into()
            || frame.stack_align() > STACK_ALIGN
        {
            return Err(Error::unsupported(
                "beside a funclet, a realigned stack or a page of arguments",
            ));
        }
        let mut tables = Funclets {
            progress: self.shared_offset(self.funclets.as_ref().map_or(0, |it| it.progress)),
            outgoing_bytes: frame.outgoing_bytes() as u32,
            ..Funclets::default()
        };
        let nesting = Nesting::new(body)?;
        let states = self.number_pads(&nesting, &mut tables)?;

        let sites = std::mem::take(&mut self.emitter.code.function.exceptions.call_sites);
        let mut sites = sites.into_iter().peekable();
        let funclets = pads(body).filter(|it| body.opcode(it.1) != Opcode::CatchSwitch);
        let mut parts = funclets
            .map(|(_, pad)| (self.offset_of(pad), Some(pad)))
            .peekable();
        let mut part = Some((0, None));
        while let Some((start, pad)) = part {
            let catch = pad.filter(|&it| body.opcode(it) == Opcode::CatchPad);
            let base = catch
                .and_then(|it| states.get(&it).copied())
                .unwrap_or(NO_STATE);
            // From a handler, the way to the pad after its `catchswitch` leads through its own state.
            let after = catch.and_then(|it| nesting.onward.get(&body.operand(it, 0).as_inst()?));
            tables.parts.extend(pad.map(|_| Funclet {
                offset: start,
                is_catch: catch.is_some(),
            }));
            tables.changes.push((start, base));
            let end = parts.peek().map_or(u32::MAX, |it| it.0);
            while let Some(site) = sites.next_if(|site| site.start < end) {
                let to = first_non_phi(body, Block::from_index(site.pad as usize));
                let state = states
                    .get(&to)
                    .filter(|_| Some(&to) != after)
                    .map_or(base, |&it| it);
                // The routine looks up the address that a call returns to.
                tables
                    .changes
                    .extend([(site.start + 1, state), (site.end + 1, base)]);
            }
            part = parts.next();
        }
        drop(parts);
        self.emitter.code.function.exceptions.funclets = Some(Box::new(tables));
        Ok(())
    }

    /// Lists the states and the `try`s, and gives the state of each pad.
    fn number_pads(
        &mut self,
        nesting: &Nesting,
        tables: &mut Funclets,
    ) -> Result<FxHashMap<Inst, i32>> {
        let (body, mut states) = (self.body, FxHashMap::default());
        let mut pending = Vec::from_iter(nesting.visits(None, NO_STATE));
        while let Some(visit) = pending.pop() {
            let state = tables.states.len() as i32;
            match visit {
                Visit::Pad(pad, outer) => {
                    let is_cleanup = body.opcode(pad) == Opcode::CleanupPad;
                    tables.states.push(State {
                        outer,
                        cleanup: is_cleanup.then(|| self.offset_of(pad)),
                    });
                    states.insert(pad, state);
                    pending.extend((!is_cleanup).then_some(Visit::Handlers(pad, outer)));
                    pending.extend(nesting.visits(Some(pad), state));
                }
                Visit::Handlers(switch, outer) => {
                    tables.states.push(State {
                        outer,
                        cleanup: None,
                    });
                    pending.push(Visit::End(tables.tries.len()));
                    let count = body.destinations(switch).count() - usize::from(body.mark(switch));
                    let mut catches = Vec::new();
                    for pad in body
                        .destinations(switch)
                        .take(count)
                        .map(|it| first_non_phi(body, it))
                    {
                        catches.push(self.catch(pad)?);
                        states.insert(pad, state);
                        pending.extend(nesting.visits(Some(pad), state));
                    }
                    tables.tries.push(Try {
                        first: states[&switch],
                        last: state - 1,
                        last_of_handlers: state,
                        catches,
                    });
                }
                Visit::End(position) => tables.tries[position].last_of_handlers = state - 1,
            }
        }
        Ok(states)
    }

    fn catch(&mut self, pad: Inst) -> Result<Catch> {
        let malformed = || Error::unsupported("a `catchpad` without a type, flags and an object");
        let &[_, type_info, flags, object] = self.body.operands(pad) else {
            return Err(malformed());
        };
        Ok(Catch {
            selector: self.type_selector(type_info.as_constant().ok_or_else(malformed)?)?,
            flags: self.module.as_unsigned(flags).ok_or_else(malformed)? as u32,
            object: object
                .as_inst()
                .map_or(0, |it| self.shared_offset(self.tables.placed_allocas[&it])),
            handler: self.offset_of(pad),
        })
    }

    /// How far a slot lies above the address by which the routine knows the frame.
    fn shared_offset(&self, slot: i32) -> u32 {
        self.emitter
            .code
            .frame
            .shared_bytes
            .unwrap_or(0)
            .wrapping_add_signed(slot)
    }

    fn offset_of(&self, pad: Inst) -> u32 {
        self.emitter
            .code
            .label_offset(self.body.block_of(pad).into())
            .expect("every block is placed")
    }
}
