//! Entering and leaving a function: its arguments, its result, and what it owes its caller.

use lindworm_ir::{AttributeSet, Error, Inst, Opcode, Result, Type};
use smallvec::SmallVec;

use super::Selector;
use super::call_plan::PlanNumber;
use crate::emitter::CallPlan;
use crate::emitter::check_stack_use;
use crate::emitter::{
    Operands, PieceTypes, ResultSpots, Treatment, add_unless_taken, fixed_registers,
};
use crate::requests::FramePointers;
use crate::{
    Address, Cursor, MAX_FRAME_BYTES, PAGE_BYTES, Passing, Register, RegisterSet, Requests, Spot,
    Step, Target, Term, Variadic, VariadicList, Virtual,
};
use crate::{Class, Emitter, Frame, Stated};

/// What the entry leaves for the rest of the function.
#[derive(Default)]
pub(super) struct Entry {
    /// The `sret` argument or the hidden pointer to the result.
    pub result_pointer: Option<Term>,
    /// Where each piece of the result goes, unless it goes through memory.
    result_spots: Option<ResultSpots>,
    result_extension: Option<bool>,
    pub variadic: Option<Variadic>,
    /// The bytes of the stack arguments, which a tail call may reuse; none if any is a `byval` copy.
    pub argument_room: u64,
    /// A variadic function's unnamed register arguments, which a `musttail` call passes on.
    pub forwarded: Vec<(Register, Virtual)>,
    /// The convention's [`held`](crate::Convention::held) registers.
    pub held: Vec<(Register, Virtual)>,
    /// The frame offset of the stack protector's canary.
    pub canary: Option<i32>,
    /// The frame offset at which each `invoke` saves the stack pointer, if a callee may move that.
    pub stack_pointer_slot: Option<i32>,
    /// The frame offset of the table that `llvm.localescape` fills.
    pub escaped_slots: Option<i32>,
    /// Set if the function was entered by its plan.
    pub plan: Option<PlanNumber>,
}

impl Entry {
    /// Notes what the returns need, as [`enter`](Selector::enter) would.
    pub fn follow(&mut self, plan: &CallPlan, number: PlanNumber) {
        self.result_spots = Some(ResultSpots::from_slice(&plan.results));
        self.result_extension = plan.result_extension;
        self.plan = Some(number);
    }
}

/// How a piece of an argument arrives.
#[derive(Clone, Copy)]
enum Arrival {
    Register(Virtual),
    /// In a part of a register that is held whole.
    Within(Virtual),
    Stack(Address),
    /// As a `byval` copy at this address.
    Copy(Address),
    /// In memory, whose address arrives as the piece before.
    Behind,
}

/// The state of placing a function's parameters.
struct Incoming {
    cursor: Cursor,
    defs: Operands,
    pieces: SmallVec<[(Type, Arrival); 8]>,
}

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn enter(&mut self) -> Result<()> {
        let (module, body) = (self.module, self.body);
        let function = module.function(self.function);
        let signature = module
            .types
            .signature(module.globals[self.function].value_type);

        if function.prologue.is_some() {
            return Err(Error::unsupported("prologue data"));
        }
        if self.emitter.code.frame.is_absent {
            return Ok(());
        }
        self.emitter.check_use(Opcode::Ret, signature.result)?;
        self.emitter.check_passed(signature.result)?;
        let result_sets = [
            module.attributes.result(function.attributes),
            AttributeSet::EMPTY,
        ];
        self.entry.result_extension = self
            .emitter
            .treatment(signature.result, result_sets)?
            .extension;

        let convention = self.emitter.convention;
        let mut incoming = Incoming {
            cursor: Cursor::for_arguments(convention, signature.variadic),
            defs: Operands::new(),
            pieces: SmallVec::new(),
        };
        let mut spots = ResultSpots::new();
        let hidden = !self
            .emitter
            .place_result(signature.result, convention, &mut spots);
        self.entry.result_spots = (!hidden).then_some(spots);
        if hidden {
            self.expect_argument(&mut incoming, Type::PTR, Treatment::RESULT_POINTER)?;
        }
        let mut stated_result = None;
        for argument in body.arguments() {
            let set = module
                .attributes
                .parameter(function.attributes, argument.index());
            let treatment = self
                .emitter
                .treatment(body.ty(argument), [set, AttributeSet::EMPTY])?;
            self.expect_argument(&mut incoming, body.ty(argument), treatment)?;
            let is_result = treatment.passing == Passing::ResultPointer;
            stated_result = stated_result.or(is_result.then_some(argument));
        }
        check_stack_use::<T>(&incoming.cursor)?;
        if incoming.cursor.stack_bytes > MAX_FRAME_BYTES {
            return Err(Error::new("the arguments are past the limit of 1 GiB"));
        }
        if signature.variadic
            && let VariadicList::Record {
                registers,
                implicit_floats,
                ..
            } = convention.list
        {
            let mut unnamed = registers - fixed_registers(&incoming.defs);
            if self.emitter.code.requests.avoids_vectors {
                unnamed = unnamed - implicit_floats;
            }
            self.entry.forwarded = self.hold(unnamed, &mut incoming.defs);
        }
        if signature.variadic && convention.list == VariadicList::Shadowed {
            if convention.shadow_bytes == 0 {
                return Err(Error::unsupported(
                    "in this calling convention, a variadic function",
                ));
            }
            let unnamed = Emitter::<T>::unnamed_positions(&incoming.cursor);
            self.entry.forwarded = self.hold(unnamed, &mut incoming.defs);
        }
        let is_copy = |(_, arrival): &(Type, Arrival)| matches!(arrival, Arrival::Copy(_));
        if !incoming.pieces.iter().any(is_copy) {
            self.entry.argument_room = incoming.cursor.stack_bytes;
        }
        if convention.held != RegisterSet::EMPTY {
            self.entry.held = self.hold_whole(convention.held, &mut incoming);
        }
        self.emitter.code.frame.arguments = fixed_registers(&incoming.defs);
        self.emitter.step(Step::Define, &incoming.defs, &[]);

        match self.entry.canary {
            Some(canary) => self.protect_frame(canary)?,
            None if self.emitter.optimizes => self.share_allocas(|_| true),
            None => {}
        }
        if signature.variadic {
            let save_area = match convention.list {
                VariadicList::Record { .. } => {
                    T::save_variadic(self.emitter, &self.entry.forwarded)
                }
                VariadicList::Pointer => 0,
                VariadicList::Shadowed => {
                    self.emitter.fill_shadow_space(&self.entry.forwarded);
                    0
                }
            };
            let named = incoming.cursor;
            self.entry.variadic = Some(Variadic { named, save_area });
        }
        self.define_arguments(&incoming, hidden, stated_result);
        self.call_hooks(self.emitter.code.requests.entry_hooks);
        Ok(())
    }

    pub(super) fn read_function_attributes(&mut self) -> Result<()> {
        let attributes = &self.module.attributes;
        let set = attributes.function(self.module.function(self.function).attributes);
        let (features, requests) = match self.tables.stated.get(&set) {
            Some(&known) => known,
            None => {
                let (cpu, lists) = self.processor.of_function(self.module, set);
                let features = T::features(cpu, lists, self.processor.uses_host(cpu));
                let features = T::tuned(features, cpu, lists, Stated(self.module, set));
                let read = (features, Requests::read::<T>(self.module, set)?);
                *self.tables.stated.entry(set).or_insert(read)
            }
        };
        self.emitter.code.requests = requests;
        self.emitter.set_features(features);
        self.emitter
            .set_convention(self.module.function(self.function).convention)?;

        // Windows grows a stack only page by page.
        let probes = requests.probes || self.emitter.system.is_windows();
        let frame = &mut self.emitter.code.frame;
        (frame.probes, frame.realigns) = (probes, requests.realigns);
        frame.guard_shortfall = PAGE_BYTES - requests.probe_interval;
        frame.reserve_outgoing(0, requests.stack_align);
        frame.needs_pointer = match requests.frame_pointers {
            FramePointers::All => true,
            FramePointers::NonLeaf => !T::LINKS_FRAMES,
            FramePointers::None => requests.realigns,
        };
        self.reserve_canary();
        Ok(())
    }

    /// Decides what the prologue must know besides, now that the body has been surveyed.
    pub(super) fn settle_frame(&mut self) -> Result<()> {
        let (frame, convention) = (&mut self.emitter.code.frame, self.emitter.convention);
        if self.emitter.code.requests.is_naked {
            // Such a frame has neither a prologue nor an epilogue.
            let working = frame.working;
            *frame = Frame::default();
            (
                frame.is_absent,
                frame.is_final,
                frame.omits_pointer,
                frame.working,
            ) = (true, true, true, working);
            return Ok(());
        }
        if self.saves_all {
            frame.saved |= frame.callee_saved - RegisterSet::of(&[T::FRAME_REGISTER]);
        }
        frame.needs_pointer |= convention.is_frameless;
        if self.funclets.is_some() {
            return self.plan_funclets();
        }
        if convention.callee_pops {
            self.plan_popping()
        } else {
            Ok(())
        }
    }

    fn expect_argument(
        &mut self,
        incoming: &mut Incoming,
        ty: Type,
        treatment: Treatment,
    ) -> Result<()> {
        let mut pieces = PieceTypes::new();
        self.emitter.piece_types(ty, &mut pieces);
        let mut marks = self.emitter.marks(ty, treatment).into_iter();
        for piece in pieces {
            let passing = marks.next().unwrap_or(treatment.passing);
            if incoming.cursor.convention.passes_by_address(piece, passing) {
                self.expect_argument(incoming, Type::PTR, Treatment::plain(Type::PTR))?;
                if !piece.is_pointer() {
                    incoming.pieces.push((piece, Arrival::Behind));
                }
                continue;
            }
            let stack = self.emitter.first_argument();
            let placed = if piece == ty {
                ty
            } else {
                incoming.cursor.convention.member_as_placed(piece)
            };
            let arrival = match self
                .emitter
                .place_argument(&mut incoming.cursor, placed, passing)
            {
                Spot::Copy(offset) => Arrival::Copy(stack.plus(offset)),
                Spot::Stack { offset, .. } => Arrival::Stack(stack.plus(offset)),
                Spot::FramePointer => Arrival::Stack(Address::incoming(0)),
                spot => {
                    self.emitter.check_register(piece)?;
                    let def = self.emitter.expect(piece, spot);
                    incoming.defs.push(def);
                    Arrival::Register(def.virtual_register())
                }
            };
            incoming.pieces.push((piece, arrival));
        }
        Ok(())
    }

    /// Keeps what registers hold at the entry, whole, for the rest of the function.
    #[cold]
    fn hold_whole(
        &mut self,
        registers: RegisterSet,
        incoming: &mut Incoming,
    ) -> Vec<(Register, Virtual)> {
        let mut pieces = PieceTypes::new();
        if self.emitter.convention.holds_wide_vectors {
            self.emitter
                .piece_types(self.module.types.vector(Type::I64, 4), &mut pieces);
        }
        let hold_one = |register: Register| {
            let class = match register.whole_class() {
                Class::Vector if pieces.len() == 1 => Class::WideVector,
                class => class,
            };
            let def = incoming
                .defs
                .iter_mut()
                .find(|def| def.fixed == Some(register));
            let argument = def.as_ref().map(|def| def.virtual_register());
            let large_enough =
                argument.filter(|&it| self.emitter.class(it).bytes() >= class.bytes());
            let part = large_enough.unwrap_or_else(|| self.emitter.temporary(class));
            match def {
                Some(def) => *def = part.def().at(register),
                None => incoming.defs.push(part.def().at(register)),
            }
            for (_, arrival) in incoming
                .pieces
                .iter_mut()
                .filter(|_| large_enough.is_none())
            {
                if matches!(*arrival, Arrival::Register(it) if Some(it) == argument) {
                    *arrival = Arrival::Within(part);
                }
            }
            self.emitter.keep(part);
            (register, part)
        };
        registers.map(hold_one).collect()
    }

    /// The argument at the low end of a vector register.
    #[cold]
    fn low_piece(&mut self, piece: Type, mut whole: Virtual) -> Term {
        if self.emitter.class(whole) == Class::WideVector {
            whole = T::split_halves(self.emitter, whole)[0];
        }
        let room = self.emitter.scratch(16);
        self.emitter.store(Term::new(Type::FP128, whole), room);
        self.emitter.load(piece, room)
    }

    /// Keeps what registers that take no argument hold at the entry, for the rest of the function.
    fn hold(&mut self, registers: RegisterSet, defs: &mut Operands) -> Vec<(Register, Virtual)> {
        let hold_one = |register: Register| {
            let part = self.emitter.temporary(register.whole_class());
            self.emitter.keep(part);
            defs.push(part.def().at(register));
            (register, part)
        };
        registers.map(hold_one).collect()
    }

    fn define_arguments(&mut self, incoming: &Incoming, hidden: bool, stated_result: Option<Inst>) {
        let mut pieces = SmallVec::<[Term; 8]>::new();
        for &(piece, arrival) in &incoming.pieces {
            let term = match arrival {
                Arrival::Register(part) => self.emitter.receive(piece, part),
                Arrival::Within(whole) => self.low_piece(piece, whole),
                Arrival::Stack(address) => self.emitter.load(piece, address),
                Arrival::Copy(address) => self.emitter.pointer(address).retyped(piece),
                Arrival::Behind => {
                    let address = self.emitter.address(pieces.pop().expect("its address"));
                    self.emitter.load(piece, address)
                }
            };
            pieces.push(term);
        }
        let mut pieces = pieces.iter().copied();
        let mut result_pointer = if hidden { pieces.next() } else { None };
        for argument in self.body.arguments() {
            let term = self.emitter.assemble(self.body.ty(argument), &mut pieces);
            result_pointer = result_pointer.or((stated_result == Some(argument)).then_some(term));
            self.define(argument, term);
        }
        if let Some(pointer) = result_pointer {
            let part = self.emitter.register(pointer);
            self.emitter.keep(part);
            self.entry.result_pointer = Some(Term::new(pointer.ty, part));
        }
    }

    pub(super) fn leave(&mut self, result: Term) {
        if self.emitter.code.frame.is_absent {
            return T::leave(self.emitter, &[]);
        }
        self.call_hooks(self.emitter.code.requests.exit_hooks);
        self.check_stack_guard();
        let mut uses = Operands::new();
        if let Some(spots) = &self.entry.result_spots {
            let treatment = Treatment {
                extension: self.entry.result_extension,
                ..Treatment::plain(result.ty)
            };
            let result = self.emitter.extended(result, treatment);
            self.emitter.cut(result, |emitter, piece| {
                uses.push(emitter.send(piece, spots[uses.len()].1));
            });
        } else {
            let address = self
                .emitter
                .address(self.entry.result_pointer.expect("the hidden pointer"));
            self.emitter.store(result, address);
        }
        if let (Some(pointer), Some(register)) = (
            self.entry.result_pointer,
            self.emitter.convention.returned_pointer,
        ) {
            uses.push(self.emitter.register(pointer).read().at(register));
        }
        add_unless_taken(&mut uses, &self.entry.held);
        T::leave(self.emitter, &uses);
    }
}
