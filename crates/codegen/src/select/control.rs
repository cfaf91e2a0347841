//! Control flow: terminators, phis, landing pads, and the loops and branches inside expansions.
//!
//! A phi has a variable, which each predecessor sets before it leaves and which the phi's block
//! copies at its start. So moves never conflict, and no edge has to be split.

use lindworm_code::{Clause, LandingPad};
use lindworm_ir::{
    Block, Constant, ConstantKind, Error, Global, Inst, Insts, IntPredicate, Opcode, Result, Type,
};
use smallvec::SmallVec;

use super::Terms;
use crate::{Class, CodeLabel, Selector, Step, Target, Term};

impl<T: Target> Selector<'_, T> {
    /// Selects a block's phis and landing pad, and gives the instructions after them.
    #[inline]
    pub(super) fn start_block(&mut self, block: Block) -> impl Insts + use<T> {
        let body = self.body;
        let mut rest = body.block_range(block);
        rest.start += body.phis(block).count();
        let first = Inst::from_index(rest.start);
        // The unwinder's registers come first: nothing may run before they are taken.
        if body.opcode(first) == Opcode::LandingPad {
            self.landing_pad(first);
            rest.start += 1;
        }
        for phi in body.phis(block) {
            let variable = self.tables.survey.phi_variables.pop().expect("surveyed");
            let value = self.read_variable(variable, body.ty(phi));
            self.define(phi, value);
        }
        rest.map(Inst::from_index)
    }

    pub(super) fn terminator(&mut self, inst: Inst) -> Result<()> {
        let (body, opcode) = (self.body, self.body.opcode(inst));
        if opcode.is_call() {
            return self.call_and_leave(inst);
        }
        while let Some(edge) = self.tables.survey.pop_move(self.block) {
            let value = self.term(edge.value);
            self.set_variable(edge.variable, value);
        }
        match opcode {
            Opcode::Br => self.go_to(body.block_operand(inst, 0)),
            Opcode::CondBr => {
                let [condition] = self.operands(inst);
                self.fork(condition, [1, 2].map(|at| body.block_operand(inst, at)));
            }
            Opcode::Ret => {
                let result = body.operands(inst).first();
                let result = result.map_or(Term::VOID, |&value| self.term(value));
                self.leave(result);
            }
            Opcode::Switch => self.switch(inst),
            Opcode::IndirectBr => {
                let [address] = self.operands(inst);
                let address = self.register(address);
                let labels: Vec<_> = body.destinations(inst).map(CodeLabel::from).collect();
                T::jump_to_address(self, address, &labels);
            }
            Opcode::Resume => {
                let [exception] = self.operands(inst);
                let parts = self.parts(exception);
                let Some(&pointer) = parts.first().filter(|&&p| self.class(p) == Class::Int) else {
                    return Err(Error::unsupported("`resume` of this type"));
                };
                self.call_runtime(
                    "_Unwind_Resume",
                    &[Term::new(Type::PTR, pointer)],
                    Type::VOID,
                );
                T::trap(self);
            }
            Opcode::Unreachable => T::trap(self),
            _ => return Err(Error::unsupported(format!("`{}`", opcode.keyword()))),
        }
        Ok(())
    }

    /// An `invoke` or `callbr`. Phis are set before the call, except those that take its result.
    fn call_and_leave(&mut self, inst: Inst) -> Result<()> {
        let mut waiting = SmallVec::<[_; 2]>::new();
        while let Some(edge) = self.tables.survey.pop_move(self.block) {
            if edge.value == inst.into() {
                waiting.push(edge.variable);
            } else {
                let value = self.term(edge.value);
                self.set_variable(edge.variable, value);
            }
        }
        let mut destinations = self.body.destinations(inst);
        let normal = destinations.next().expect("a normal destination");
        let unwind = destinations
            .next()
            .filter(|_| self.body.opcode(inst) == Opcode::Invoke);
        let result = self.call(inst, unwind.map(CodeLabel::from))?;
        self.define(inst, result);
        for variable in waiting {
            self.set_variable(variable, result);
        }
        self.go_to(normal);
        Ok(())
    }

    fn follows(&self, block: Block) -> bool {
        block.index() == self.block.index() + 1
    }

    /// Ends the block with a jump, unless its destination comes next.
    pub(super) fn go_to(&mut self, block: Block) {
        if !self.follows(block) {
            T::jump(self, block.into());
        }
    }

    fn fork(&mut self, condition: Term, [then, otherwise]: [Block; 2]) {
        if let Some(known) = self.immediate(condition) {
            return self.go_to(if known & 1 != 0 { then } else { otherwise });
        }
        let condition = self.condition(condition);
        if self.follows(then) {
            T::branch(self, condition.inverse(), otherwise.into());
        } else {
            T::branch(self, condition, then.into());
            self.go_to(otherwise);
        }
    }

    pub(super) fn branch_if(&mut self, condition: Term, to: CodeLabel) {
        T::branch(self, self.condition(condition), to);
    }

    /// The value of `then`, which runs only if `condition` holds, or else `otherwise`.
    pub fn when(
        &mut self,
        condition: Term,
        otherwise: Term,
        then: impl FnOnce(&mut Self) -> Term,
    ) -> Term {
        if let Some(known) = self.immediate(condition) {
            return if known & 1 != 0 {
                then(self)
            } else {
                otherwise
            };
        }
        let (result, end) = (self.new_variable(otherwise.ty), self.code.new_label());
        self.set_variable(result, otherwise);
        T::branch(self, self.condition(condition).inverse(), end);
        let value = then(self);
        self.set_variable(result, value);
        self.label(end);
        self.read_variable(result, otherwise.ty)
    }

    /// Runs `step` once or more. It gives the next state, and whether to go on with that.
    pub(crate) fn do_while<const N: usize>(
        &mut self,
        first: [Term; N],
        step: impl FnOnce(&mut Self, [Term; N]) -> ([Term; N], Term),
    ) -> [Term; N] {
        let variables = first.map(|term| self.new_variable(term.ty));
        let set = |selector: &mut Self, state: [Term; N]| {
            for (variable, term) in variables.into_iter().zip(state) {
                selector.set_variable(variable, term);
            }
        };
        set(self, first);
        let top = self.code.new_label();
        self.label(top);
        let state = std::array::from_fn(|at| self.read_variable(variables[at], first[at].ty));
        let (next, again) = step(self, state);
        set(self, next);
        self.branch_if(again, top);
        next
    }

    /// Counts a loop's counter down: its next value, and whether that is not yet zero.
    pub(crate) fn count_down(&mut self, counter: Term) -> (Term, Term) {
        let left = self.binary_with(Opcode::Sub, counter, 1);
        (left, self.compare_with(IntPredicate::Ne, left, 0))
    }

    fn landing_pad(&mut self, inst: Inst) {
        let (body, ty) = (self.body, self.body.ty(inst));
        let parts = [(); 2].map(|()| self.temporary(Class::Int));
        let defs = [0, 1].map(|at| parts[at].def().at(T::EXCEPTION_REGISTERS[at]));
        self.step(Step::Define, &defs, &[]);
        let classes = self.classes(ty);
        let value = match classes[..] {
            [] | [Class::Int] | [Class::Int, Class::Int] => {
                self.join_parts(ty, &parts[..classes.len()])
            }
            _ => self.refuse("a `landingpad` of this type", ty),
        };
        self.define(inst, value);

        let clauses = body.operands(inst).iter();
        let clauses = clauses.map(|clause| self.clause(clause.as_constant().expect("a constant")));
        let pad = LandingPad {
            offset: 0,
            cleanup: body.mark(inst),
            clauses: clauses.collect(),
        };
        let pads = &mut self.code.function.exceptions.pads;
        self.tables.pads.resize(body.block_count(), u32::MAX);
        self.tables.pads[self.block.index()] = pads.len() as u32;
        pads.push(pad);
    }

    fn clause(&mut self, clause: Constant) -> Clause {
        let ty = self.module.constant_type(clause);
        if !ty.is_array() {
            return Clause::Catch(self.type_selector(clause));
        }
        let types: Terms = self.split(Term::at(ty, super::Place::Constant(clause)));
        let selector = |term: Term| match term.as_constant() {
            Some(constant) => self.type_selector(constant),
            None => self.type_selector(clause),
        };
        Clause::Filter(types.into_iter().map(selector).collect())
    }

    /// The number by which the personality routine says that it caught a type.
    pub(crate) fn type_selector(&mut self, type_info: Constant) -> u32 {
        let global: Option<Global> = match self.module.constant(type_info) {
            ConstantKind::Global(global) => Some(global),
            ConstantKind::Zero => None,
            _ => {
                self.refuse("an exception type that is not a global", Type::VOID);
                None
            }
        };
        let types = &mut self.code.function.exceptions.types;
        let known = types.iter().position(|&known| known == global);
        1 + known.unwrap_or_else(|| {
            types.push(global);
            types.len() - 1
        }) as u32
    }

    /// Says where the landing pads and the blocks whose address is taken have ended up.
    pub(super) fn place_pads_and_labels(&mut self) {
        let offset = |code: &crate::Assembler, block: Block| {
            code.label_offset(block.into())
                .expect("every block is placed")
        };
        for (block, &pad) in self.body.blocks().zip(&self.tables.pads) {
            let offset = offset(&self.code, block);
            if let Some(pad) = self.code.function.exceptions.pads.get_mut(pad as usize) {
                pad.offset = offset;
            }
        }
        for site in &mut self.code.function.exceptions.call_sites {
            site.pad = self.tables.pads[site.pad as usize];
        }
        for &(label, block) in &self.body.labels {
            let offset = offset(&self.code, block);
            self.code.function.labels.push((label, offset));
        }
    }
}
