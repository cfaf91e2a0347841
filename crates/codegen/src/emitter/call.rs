//! Calls: to functions of the IR, and to those of the runtime that legalization needs.

use lindworm_code::{Prototype, Referent, SymbolModel};
use lindworm_ir::{CallingConvention, Type};
use smallvec::SmallVec;

use super::pieces::is_one_piece;
use super::{ResultSpots, Terms, Treatment, word_bits};
use crate::{
    Address, Base, Callee, CodeLabel, Cursor, Emitter, MAX_FRAME_BYTES, MachineCall, Operand,
    Passing, Register, RegisterSet, Spot, Target, Term, Tracking, Virtual,
};

pub(crate) type Arguments = SmallVec<[(Term, Treatment); 8]>;
pub(crate) type Operands = SmallVec<[Operand; 8]>;

/// A call, apart from its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Outgoing {
    pub callee: Callee,
    pub result: Type,
    pub convention: CallingConvention,
    pub variadic: bool,
    pub unwind: Option<CodeLabel>,
    pub safepoint: Option<std::num::NonZeroU32>,
    pub tracking: Tracking,
}

impl Outgoing {
    #[inline]
    fn placed<'a>(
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
            unwind: self.unwind,
            safepoint: self.safepoint,
            tracking: self.tracking,
        }
    }
}

impl<T: Target> Emitter<'_, T> {
    /// Whether a call's arguments and result are all in registers.
    pub(crate) fn needs_no_stack(&mut self, outgoing: &Outgoing, arguments: &Arguments) -> bool {
        let mut cursor = Cursor::default();
        let is_in_register = |&(term, treatment): &(Term, Treatment)| {
            is_one_piece(term.ty)
                && matches!(
                    self.place_argument(&mut cursor, term.ty, treatment.passing),
                    Spot::Register(_)
                )
        };
        arguments.iter().all(is_in_register)
            && self.place_result(
                outgoing.result,
                outgoing.convention,
                &mut ResultSpots::new(),
            )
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
            convention: CallingConvention::C,
            variadic: false,
            unwind: None,
            safepoint: None,
            tracking: Tracking::Usual,
        };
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

        let (mut uses, mut cursor) = (Operands::new(), Cursor::default());
        cursor.variadic = outgoing.variadic;
        self.pass_arguments(
            Address::new(Base::Outgoing, 0),
            arguments,
            &mut cursor,
            &mut uses,
        );
        let mut defs = Operands::new();
        for &(piece, spot) in spots.iter().filter(|_| fits) {
            defs.push(self.expect(piece, spot));
        }
        T::call(self, outgoing.placed(&uses, &defs, cursor));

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
        let (mut uses, mut cursor) = (Operands::new(), Cursor::default());
        cursor.variadic = outgoing.variadic;
        self.pass_arguments(
            Address::incoming(T::INCOMING_OFFSET),
            arguments,
            &mut cursor,
            &mut uses,
        );
        add_unless_taken(&mut uses, unnamed);
        cursor.variadic &= unnamed.is_empty();
        T::call(
            self,
            MachineCall {
                tail: true,
                ..outgoing.placed(&uses, &[], cursor)
            },
        );
        self.undefined(outgoing.result)
    }

    fn result_buffer(&mut self, result: Type) -> Term {
        let layout = self.module.types.layout(result).expect("a checked type");
        self.stack_slot(layout.size, layout.preferred_align)
    }

    /// Stores the stack arguments, and adds a use for each of the others.
    #[inline]
    fn pass_arguments(
        &mut self,
        stack: Address,
        arguments: &Arguments,
        cursor: &mut Cursor,
        uses: &mut Operands,
    ) {
        let mut in_registers = SmallVec::<[(Term, Spot); 8]>::new();
        for &(term, treatment) in arguments {
            let term = self.extended(term, treatment);
            let mut marks = self.marks(term.ty, treatment).into_iter();
            self.cut(term, |emitter, piece| {
                let passing = marks.next().unwrap_or(treatment.passing);
                match emitter.place_argument(cursor, piece.ty, passing) {
                    // The frame's own check refuses the function.
                    Spot::Stack(_) if cursor.stack_bytes > MAX_FRAME_BYTES => {}
                    Spot::Stack(offset) => {
                        emitter.store_argument(piece, treatment, stack.plus(offset))
                    }
                    spot => in_registers.push((piece, spot)),
                }
            });
        }
        self.code
            .frame
            .reserve_outgoing(cursor.stack_bytes, cursor.stack_align);
        for &(piece, spot) in &in_registers {
            uses.push(self.send(piece, spot));
        }
    }

    fn store_argument(&mut self, piece: Term, treatment: Treatment, address: Address) {
        if let Passing::ByValue { bytes, .. } = treatment.passing {
            let source = self.address(piece);
            self.copy_bytes(address, source, bytes);
        } else if word_bits(piece.ty).is_some() {
            self.store(piece.retyped(Type::I64), address);
        } else {
            self.store(piece, address);
        }
    }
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
