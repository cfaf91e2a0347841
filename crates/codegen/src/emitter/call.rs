//! Calls: to functions of the IR, and to those of the runtime that legalization needs.

use lindworm_code::{Prototype, Referent, SymbolModel};
use lindworm_ir::Type;
use lindworm_ir::{Error, Result};
use smallvec::SmallVec;

use super::PieceTypes;
use super::pieces::is_one_piece;
use super::{ResultSpots, Terms, Treatment, word_bits};
use crate::STACK_ALIGN;
use crate::{
    Address, Base, Callee, CodeLabel, Convention, Cursor, Emitter, MAX_FRAME_BYTES, MachineCall,
    Operand, Passing, Register, RegisterSet, Spot, Target, Term, Tracking, VariadicList, Virtual,
};

pub(crate) type Arguments = SmallVec<[(Term, Treatment); 8]>;
pub(crate) type Operands = SmallVec<[Operand; 8]>;

/// A call, apart from its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Outgoing {
    pub callee: Callee,
    pub result: Type,
    pub convention: &'static Convention,
    pub variadic: bool,
    /// How many of the arguments, at the end, are unnamed.
    pub unnamed_count: usize,
    pub unwind: Option<CodeLabel>,
    pub safepoint: Option<std::num::NonZeroU32>,
    pub tracking: Tracking,
}

impl Outgoing {
    #[inline]
    fn placed<'a, T: Target>(
        &self,
        arguments: &'a [Operand],
        results: &'a [Operand],
        cursor: Cursor,
    ) -> MachineCall<'a> {
        MachineCall {
            callee: self.callee,
            arguments,
            results,
            cursor,
            tail: false,
            popped: if cursor.convention.callee_pops {
                popped_bytes::<T>(&cursor) as u16
            } else {
                0
            },
            unwind: self.unwind,
            safepoint: self.safepoint,
            tracking: self.tracking,
        }
    }
}

impl<T: Target> Emitter<'_, T> {
    /// Whether a call needs no more of the stack than the `room` that this function's arguments took.
    pub(crate) fn fits_in_place(
        &mut self,
        outgoing: &Outgoing,
        arguments: &Arguments,
        room: u64,
    ) -> bool {
        if outgoing.unnamed_count > 0 && outgoing.convention.list == VariadicList::Pointer {
            return false;
        }
        let mut cursor = Cursor::for_arguments(outgoing.convention, false);
        let is_alike = std::ptr::eq(outgoing.convention, self.convention);
        let fits = |&(term, treatment): &(Term, Treatment)| {
            is_one_piece(term.ty)
                && !outgoing
                    .convention
                    .passes_by_address(term.ty, treatment.passing)
                && match self.place_argument(&mut cursor, term.ty, treatment.passing) {
                    Spot::Register(_) | Spot::FramePointer => true,
                    Spot::Stack { .. } => is_alike && cursor.stack_bytes <= room,
                    _ => false,
                }
        };
        arguments.iter().all(fits)
            && self.place_result(
                outgoing.result,
                outgoing.convention,
                &mut ResultSpots::new(),
            )
    }

    /// Places a call's arguments by their types alone, and refuses what cannot be passed.
    pub(crate) fn rehearse(
        &mut self,
        mut cursor: Cursor,
        result: Type,
        arguments: impl Iterator<Item = (Type, Treatment)>,
    ) -> Result<Cursor> {
        let convention = cursor.convention;
        let is_hidden = !self.place_result(result, convention, &mut ResultSpots::new());
        let hidden = is_hidden.then_some((Type::PTR, Treatment::RESULT_POINTER));
        for (ty, treatment) in hidden.into_iter().chain(arguments) {
            let mut pieces = PieceTypes::new();
            self.piece_types(ty, &mut pieces);
            let mut marks = self.marks(ty, treatment).into_iter();
            for piece in pieces {
                let passing = marks.next().unwrap_or(treatment.passing);
                let placed = if piece == ty {
                    ty
                } else {
                    convention.member_as_placed(piece)
                };
                if let Spot::Register(_) = self.place_argument(&mut cursor, placed, passing) {
                    self.check_register(piece)?;
                }
            }
        }
        check_stack_use::<T>(&cursor)?;
        Ok(cursor)
    }

    /// Refuses arguments that cannot be passed. Those of the usual kinds always can.
    #[inline]
    pub(crate) fn check_arguments(
        &mut self,
        outgoing: &Outgoing,
        arguments: &Arguments,
    ) -> Result<()> {
        if !outgoing.convention.is_unusual() && arguments.iter().all(|it| it.0.ty.is_scalar()) {
            return Ok(());
        }
        let cursor = Cursor::for_arguments(outgoing.convention, outgoing.variadic);
        let types = arguments
            .iter()
            .map(|&(term, treatment)| (term.ty, treatment));
        self.rehearse(cursor, outgoing.result, types).map(drop)
    }

    /// Calls a C function of the C library or the compiler's runtime.
    pub fn call_runtime(&mut self, name: &'static str, arguments: &[Term], result: Type) -> Term {
        let calls = &mut self.code.function.runtime_calls;
        if self.model == SymbolModel::Jit && calls.iter().all(|&(known, _)| known != name) {
            let parameters = arguments.iter().map(|term| term.ty);
            calls.push((name, Prototype::of_types(self.module, result, parameters)));
        }
        self.call_symbol(Referent::Runtime(name), arguments, result)
    }

    pub(crate) fn call_symbol(
        &mut self,
        callee: Referent,
        arguments: &[Term],
        result: Type,
    ) -> Term {
        let outgoing = Outgoing {
            callee: Callee::Direct(callee),
            result,
            convention: self.runtime_convention(),
            variadic: false,
            unnamed_count: 0,
            unwind: None,
            safepoint: None,
            tracking: Tracking::Usual,
        };
        if outgoing.convention.is_microsofts {
            return self.call_microsoft_runtime(outgoing, arguments);
        }
        let plain = |&term: &Term| (term, Treatment::plain(term.ty));
        self.emit_call(&outgoing, &mut arguments.iter().map(plain).collect())
    }

    pub(crate) fn emit_call(&mut self, outgoing: &Outgoing, arguments: &mut Arguments) -> Term {
        let mut spots = ResultSpots::new();
        let fits = self.place_result(outgoing.result, outgoing.convention, &mut spots);
        let buffer = (!fits).then(|| self.result_buffer(outgoing.result));
        if let Some(buffer) = buffer {
            arguments.insert(0, (buffer, Treatment::RESULT_POINTER));
        }

        let (stack, mut uses) = (Address::new(Base::Outgoing, 0), Operands::new());
        let cursor = self.pass_arguments(outgoing, stack, arguments, &mut uses);
        if cursor.convention.callee_pops {
            // For a moment, the stack pointer is not where the unwinder would expect it.
            self.code.frame.needs_pointer = true;
        }
        let mut defs = Operands::new();
        for &(piece, spot) in spots.iter().filter(|_| fits) {
            defs.push(self.expect(piece, spot));
        }
        T::call(self, outgoing.placed::<T>(&uses, &defs, cursor));

        if let Some(buffer) = buffer {
            let address = self.address(buffer);
            return self.load(outgoing.result, address);
        }
        match defs[..] {
            [] => return Term::VOID.retyped(outgoing.result),
            [def] if is_one_piece(outgoing.result) => {
                return self.receive(outgoing.result, def.virtual_register());
            }
            _ => {}
        }
        let arrived = spots.iter().zip(&defs);
        let pieces = arrived.map(|(&(piece, _), def)| self.receive(piece, def.virtual_register()));
        let pieces: Terms = pieces.collect();
        self.assemble(outgoing.result, &mut pieces.into_iter())
    }

    /// A call that takes the place of this function, with its pointer to the result and the
    /// registers that hold its unnamed arguments.
    pub(crate) fn emit_tail_call(
        &mut self,
        outgoing: &Outgoing,
        arguments: &mut Arguments,
        result_pointer: Option<Term>,
        unnamed: &[(Register, Virtual)],
    ) -> Term {
        if !self.place_result(
            outgoing.result,
            outgoing.convention,
            &mut ResultSpots::new(),
        ) {
            let buffer = result_pointer.unwrap_or_else(|| self.result_buffer(outgoing.result));
            arguments.insert(0, (buffer, Treatment::RESULT_POINTER));
        }
        let popped = match outgoing.convention.callee_pops {
            true => self.move_return_address(outgoing, arguments),
            false => 0,
        };
        let (stack, mut uses) = (
            Address::incoming(T::INCOMING_OFFSET).plus(popped),
            Operands::new(),
        );
        let mut cursor = self.pass_arguments(outgoing, stack, arguments, &mut uses);
        add_unless_taken(&mut uses, unnamed);
        cursor.variadic &= unnamed.is_empty();
        T::call(
            self,
            MachineCall {
                tail: true,
                popped,
                ..outgoing.placed::<T>(&uses, &[], cursor)
            },
        );
        self.undefined(outgoing.result)
    }

    /// Prepares for a tail call whose stack arguments end where this function's do, and gives what lies
    /// below them. The frame has its own copy of a return address that a call pushes.
    fn move_return_address(&mut self, outgoing: &Outgoing, arguments: &Arguments) -> u16 {
        let types = arguments
            .iter()
            .map(|&(term, treatment)| (term.ty, treatment));
        let cursor = self.rehearse(
            Cursor::for_arguments(outgoing.convention, false),
            Type::VOID,
            types,
        );
        let popped = self.code.frame.popped
            - popped_bytes::<T>(&cursor.expect("they have been checked")) as u16;
        let pushed = T::ARCHITECTURE.facts().pushed_by_call as i32;
        if pushed > 0 && popped > 0 {
            let place = Address::incoming(T::INCOMING_OFFSET - pushed);
            let address = self.load(Type::PTR, place);
            self.store(address, place.plus(popped));
        }
        popped
    }

    /// The result of a call with a plan.
    #[inline]
    pub(crate) fn returned(&mut self, ty: Type, parts: &[Virtual]) -> Term {
        match *parts {
            [] => Term::VOID,
            [part] => Term::new(ty, part),
            _ => self.join_parts(ty, parts),
        }
    }

    fn result_buffer(&mut self, result: Type) -> Term {
        let layout = self.module.types.layout(result).expect("a checked type");
        self.stack_slot(layout.size, layout.preferred_align)
    }

    /// Stores the stack arguments, and adds a use for each of the others.
    #[inline]
    fn pass_arguments(
        &mut self,
        outgoing: &Outgoing,
        stack: Address,
        arguments: &Arguments,
        uses: &mut Operands,
    ) -> Cursor {
        let mut cursor = Cursor::for_arguments(outgoing.convention, outgoing.variadic);
        let mut in_registers = SmallVec::<[(Term, Spot); 8]>::new();
        let named_count = arguments.len() - outgoing.unnamed_count;
        for (position, &(stated, treatment)) in arguments.iter().enumerate() {
            if position == named_count {
                cursor.start_unnamed();
            }
            let term = self.extended(stated, treatment);
            let mut marks = self.marks(term.ty, treatment).into_iter();
            self.cut(term, |emitter, mut piece| {
                let mut passing = marks.next().unwrap_or(treatment.passing);
                // The callee knows nothing of a word's extension when it looks for it.
                let mut ty = if is_one_piece(stated.ty) {
                    stated.ty
                } else {
                    cursor.convention.member_as_placed(piece.ty)
                };
                if cursor.convention.passes_by_address(piece.ty, passing) {
                    piece = emitter.copy_for_callee(piece, passing);
                    (ty, passing) = (Type::PTR, Passing::Plain);
                }
                match emitter.place_argument(&mut cursor, ty, passing) {
                    spot @ (Spot::Register(_) | Spot::FloatStack) => {
                        in_registers.push((piece, spot))
                    }
                    // The frame's own check refuses the function.
                    _ if cursor.stack_bytes > MAX_FRAME_BYTES => {}
                    spot => emitter.store_argument(piece, passing, spot, stack),
                }
            });
        }
        let bytes = match cursor.convention {
            // The frame pointer waits there during the call, above the argument that takes its place.
            Convention {
                is_frameless: true, ..
            } => 16,
            Convention {
                callee_pops: true, ..
            } => popped_bytes::<T>(&cursor),
            _ => cursor.stack_bytes,
        };
        self.code.frame.reserve_outgoing(bytes, cursor.stack_align);
        for &(piece, spot) in &in_registers {
            uses.push(self.send(piece, spot));
        }
        if cursor.variadic && cursor.convention.list == VariadicList::Shadowed {
            self.shadow_floats(&cursor, &in_registers, uses);
        }
        cursor
    }

    fn store_argument(&mut self, piece: Term, passing: Passing, spot: Spot, stack: Address) {
        match (spot, passing) {
            (Spot::Copy(offset), Passing::ByValue { bytes, .. }) => {
                let source = self.address(piece);
                self.copy_bytes(stack.plus(offset), source, bytes);
            }
            (Spot::FramePointer, _) => {
                self.store(piece.retyped(Type::I64), Address::new(stack.base, 0))
            }
            (Spot::Stack { offset, bytes }, _) if word_bits(piece.ty).is_some() => {
                self.store(piece.retyped(Type::int(8 * bytes)), stack.plus(offset))
            }
            (Spot::Stack { offset, .. }, _) => self.store(piece, stack.plus(offset)),
            _ => unreachable!("the piece goes on the stack"),
        }
    }
}

/// What a callee pops, if it does: so much that the stack stays aligned through any tail calls.
pub(crate) fn popped_bytes<T: Target>(cursor: &Cursor) -> u64 {
    let pushed = u64::from(T::ARCHITECTURE.facts().pushed_by_call);
    (cursor.stack_bytes + pushed).next_multiple_of(STACK_ALIGN.into()) - pushed
}

/// Refuses placed arguments that their convention has no room for.
pub(crate) fn check_stack_use<T: Target>(cursor: &Cursor) -> Result<()> {
    /// Twice this fits in the number that a return pops.
    const MOST_POPPED: u64 = 32_000;
    let convention = cursor.convention;
    let construct = match () {
        () if !convention.is_unusual() => return Ok(()),
        () if cursor.variadic => "a variadic function",
        () if convention.is_frameless && cursor.stack_bytes > 0 => {
            "an argument that gets no register"
        }
        () if convention.callee_pops && popped_bytes::<T>(cursor) > MOST_POPPED => {
            "more than 32,000 bytes of arguments"
        }
        () if convention.callee_pops && cursor.stack_align > STACK_ALIGN => {
            "a stack argument aligned to more than 16"
        }
        () => return Ok(()),
    };
    Err(Error::unsupported(format!(
        "in this calling convention, {construct}"
    )))
}

pub(crate) fn fixed_registers(operands: &[Operand]) -> RegisterSet {
    let mut registers = RegisterSet::EMPTY;
    for register in operands.iter().filter_map(|operand| operand.fixed) {
        registers.insert(register);
    }
    registers
}

/// Adds a use of each held register that no use has yet.
pub(crate) fn add_unless_taken(uses: &mut Operands, held: &[(Register, Virtual)]) {
    if !held.is_empty() {
        let taken = fixed_registers(uses);
        let free = held
            .iter()
            .filter(|&&(register, _)| !taken.contains(register));
        uses.extend(free.map(|&(register, part)| part.read().at(register)));
    }
}
