//! Calls: to functions of the IR, and to those of the runtime that legalization needs.

use lindworm_code::{Prototype, Referent, SymbolModel};
use lindworm_ir::Intrinsic::{DebugTrap, GcRelocate, GcResult, GcStatepoint, Trap, UbsanTrap};
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{
    AttributeList, CallingConvention, ConstantKind, Error, Inst, Result, Tail, Type,
};
use smallvec::SmallVec;

use super::pieces::{ResultSpots, Treatment, is_one_piece};
use super::{Terms, word_bits};
use crate::{
    Address, Base, Callee, CodeLabel, Cursor, MAX_FRAME_BYTES, MachineCall, Operand, Passing,
    RegisterSet, Selector, Spot, Step, Target, Term, Tracking,
};

pub(super) type Arguments = SmallVec<[(Term, Treatment); 8]>;
pub(super) type Operands = SmallVec<[Operand; 8]>;

/// A call, apart from its arguments.
#[derive(Clone, Copy)]
pub(super) struct Outgoing {
    pub callee: Callee,
    pub result: Type,
    pub convention: CallingConvention,
    pub variadic: bool,
    pub tail: bool,
    pub unwind: Option<CodeLabel>,
    pub safepoint: Option<std::num::NonZeroU32>,
    pub tracking: Tracking,
}

/// What a convention keeps beyond C's registers, or a refusal.
pub(super) fn also_preserved<T: Target>(convention: CallingConvention) -> Result<RegisterSet> {
    let refusal = || Error::unsupported(format!("the calling convention `cc {}`", convention.0));
    T::also_preserved(convention).ok_or_else(refusal)
}

impl<T: Target> Selector<'_, T> {
    /// A `call`, or the call in an `invoke` or `callbr`.
    pub(super) fn call(&mut self, inst: Inst, unwind: Option<CodeLabel>) -> Result<Term> {
        let (module, call, parts) = (
            self.module,
            self.body.call(inst),
            self.body.call_parts(inst),
        );
        let result = self.body.ty(inst);
        let direct = parts
            .callee
            .as_global()
            .map(|global| (global, &module.globals[global]));
        let function = direct.and_then(|(_, data)| Some((data, data.as_function()?)));
        if let Some((data, function)) = function
            && data.is_reserved()
        {
            if let Some(id @ (GcStatepoint | GcResult | GcRelocate)) = function.intrinsic {
                return self.statepoint_intrinsic(id, inst, unwind);
            }
            let name = || String::from_utf8_lossy(data.name());
            let selected = match function.intrinsic {
                Some(Trap | DebugTrap | UbsanTrap)
                    if let Some(done) = self.call_trap_function(inst) =>
                {
                    Some(done)
                }
                Some(id) => self.intrinsic(id, parts.arguments, result),
                None => {
                    let arguments: Terms = parts
                        .arguments
                        .iter()
                        .map(|&value| self.term(value))
                        .collect();
                    T::own_intrinsic(self, data.name(), &arguments, result)
                }
            };
            return selected
                .ok_or_else(|| Error::unsupported(format!("the intrinsic `{}`", name())));
        }
        if let Some(bundle) = parts.bundles.first() {
            let tag = String::from_utf8_lossy(module.text(bundle.tag));
            return Err(Error::unsupported(format!("the operand bundle `{tag}`")));
        }
        if let Some(ConstantKind::InlineAsm(asm)) =
            parts.callee.as_constant().map(|c| module.constant(c))
        {
            return self.inline_asm(asm, inst);
        }
        also_preserved::<T>(call.convention)?;

        let declared = function.filter(|(data, _)| data.value_type == call.function_type);
        let declared = declared.map_or(AttributeList::EMPTY, |(_, function)| function.attributes);
        self.check_stack_guard_before([call.attributes, declared]);
        let lists = [call.attributes, declared].map(|list| module.attributes.parameters(list));
        let mut arguments = Arguments::new();
        for (position, &argument) in parts.arguments.iter().enumerate() {
            let term = self.term(argument);
            let sets = lists.map(|sets| sets.get(position).copied().unwrap_or_default());
            arguments.push((term, self.treatment(term.ty, sets)?));
        }
        let callee = match direct {
            Some((global, data)) if data.thread_local.is_none() => {
                Callee::Direct(Referent::Global(global))
            }
            _ => {
                let pointer = self.term(parts.callee);
                Callee::Indirect(self.register(pointer))
            }
        };
        let is_cold = |list| module.attributes.function_has(list, AttributeKind::Cold);
        if self.optimizes && (is_cold(call.attributes) || is_cold(declared)) {
            self.step(Step::Unlikely, &[], &[]);
        }
        let mut outgoing = Outgoing {
            callee,
            result,
            convention: call.convention,
            variadic: module.types.signature(call.function_type).variadic,
            tail: call.tail == Some(Tail::Must),
            unwind,
            safepoint: None,
            tracking: self.tracking([call.attributes, declared]),
        };
        outgoing.tail |= self.optimizes
            && self.is_in_tail_position(inst)
            && self.needs_no_stack(&outgoing, &arguments);
        Ok(self.emit_call(&outgoing, &mut arguments))
    }

    /// Whether a call's arguments and result are all in registers, and it passes on nothing else.
    fn needs_no_stack(&mut self, outgoing: &Outgoing, arguments: &Arguments) -> bool {
        let mut cursor = Cursor::default();
        let is_in_register = |&(term, treatment): &(Term, Treatment)| {
            is_one_piece(term.ty)
                && matches!(
                    self.place_argument(&mut cursor, term.ty, treatment.passing),
                    Spot::Register(_)
                )
        };
        arguments.iter().all(is_in_register)
            && self.variadic().is_none()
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

    pub(super) fn call_symbol(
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
            tail: false,
            unwind: None,
            safepoint: None,
            tracking: Tracking::Usual,
        };
        let plain = |&term: &Term| (term, Treatment::plain(term.ty));
        self.emit_call(&outgoing, &mut arguments.iter().map(plain).collect())
    }

    pub(super) fn emit_call(&mut self, outgoing: &Outgoing, arguments: &mut Arguments) -> Term {
        let mut spots = ResultSpots::new();
        let fits = self.place_result(outgoing.result, outgoing.convention, &mut spots);
        let buffer = (!fits).then(|| self.result_buffer(outgoing));
        if let Some(buffer) = buffer {
            arguments.insert(0, (buffer, Treatment::RESULT_POINTER));
        }
        if outgoing.tail {
            self.prepare_tail_call(arguments);
        }
        let (mut uses, mut cursor) = (Operands::new(), Cursor::default());
        cursor.variadic = outgoing.variadic;
        self.pass_arguments(outgoing, arguments, &mut cursor, &mut uses);
        if outgoing.tail {
            cursor.variadic &= !self.forward_registers(&mut uses);
        }
        let mut defs = Operands::new();
        for &(piece, spot) in spots.iter().filter(|_| fits && !outgoing.tail) {
            defs.push(self.expect(piece, spot));
        }
        let call = MachineCall {
            callee: outgoing.callee,
            arguments: &uses,
            results: &defs,
            cursor,
            tail: outgoing.tail,
            unwind: outgoing.unwind,
            safepoint: outgoing.safepoint,
            tracking: outgoing.tracking,
        };
        T::call(self, call);

        if outgoing.tail {
            return self.undefined(outgoing.result);
        }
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

    fn result_buffer(&mut self, outgoing: &Outgoing) -> Term {
        match self.entry.result_pointer {
            Some(own) if outgoing.tail => own,
            _ => {
                let layout = self.module.types.layout(outgoing.result);
                let layout = layout.expect("a checked type");
                self.stack_slot(layout.size, layout.preferred_align)
            }
        }
    }

    /// A tail call overwrites this function's stack arguments, so copies of them are taken first.
    fn prepare_tail_call(&mut self, arguments: &mut Arguments) {
        for (term, treatment) in arguments {
            if let Passing::ByValue { bytes, .. } = treatment.passing {
                let (copy, source) = (self.stack_slot(bytes, 16), self.address(*term));
                let destination = self.address(copy);
                self.copy_bytes(destination, source, bytes);
                *term = copy;
            }
        }
        self.call_hooks(self.code.requests.exit_hooks);
        self.check_stack_guard();
    }

    /// Stores the stack arguments, and adds a use for each of the others.
    #[inline]
    fn pass_arguments(
        &mut self,
        outgoing: &Outgoing,
        arguments: &Arguments,
        cursor: &mut Cursor,
        uses: &mut Operands,
    ) {
        let stack = if outgoing.tail {
            Address::incoming(T::INCOMING_OFFSET)
        } else {
            Address::new(Base::Outgoing, 0)
        };
        let mut in_registers = SmallVec::<[(Term, Spot); 8]>::new();
        for &(term, treatment) in arguments {
            let term = self.extended(term, treatment);
            let mut marks = self.marks(term.ty, treatment).into_iter();
            self.cut(term, |selector, piece| {
                let passing = marks.next().unwrap_or(treatment.passing);
                match selector.place_argument(cursor, piece.ty, passing) {
                    // The frame's own check refuses the function.
                    Spot::Stack(_) if cursor.stack_bytes > MAX_FRAME_BYTES => {}
                    Spot::Stack(offset) => {
                        selector.store_argument(piece, treatment, stack.plus(offset))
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
