//! Where the arguments and the result of a function go, if each piece has a register.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{AttributeList, AttributeSet, CallingConvention, Type};

use super::pieces::TREATED;
use super::{Emitter, ResultSpots, is_one_piece, word_bits};
use crate::RegisterSet;
use crate::{Cursor, Passing, Register, Spot, Target};

pub(crate) const MAX_ARGUMENTS: usize = 8;

/// How one argument is passed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passed {
    pub register: Register,
    /// Whether it is extended, and if so whether by its sign.
    pub extension: Option<bool>,
    pub is_result_pointer: bool,
}

/// What follows from a function type, a convention and the attributes.
pub(crate) struct CallPlan {
    arguments: [Passed; MAX_ARGUMENTS],
    argument_count: usize,
    /// None, one, or one for each of two words.
    pub results: ResultSpots,
    pub result_extension: Option<bool>,
    /// The registers of the arguments.
    pub reserved: RegisterSet,
    pub cursor: Cursor,
    pub is_cold: bool,
}

impl CallPlan {
    #[inline]
    pub fn arguments(&self) -> &[Passed] {
        &self.arguments[..self.argument_count]
    }

    /// The type and the register of each piece of the result.
    #[inline]
    pub fn results(&self) -> impl Iterator<Item = (Type, Register)> {
        self.results
            .iter()
            .filter_map(|&(ty, spot)| Some((ty, in_register(spot)?)))
    }
}

#[inline]
fn in_register(spot: Spot) -> Option<Register> {
    match spot {
        Spot::Register(register) => Some(register),
        _ => None,
    }
}

fn is_simple(ty: Type) -> bool {
    is_one_piece(ty) && ty != Type::X86_FP80
}

impl<T: Target> Emitter<'_, T> {
    /// The plan for the attributes of a call and of its callee, if there is one.
    #[cold]
    pub(crate) fn plan(
        &mut self,
        function_type: Type,
        convention: CallingConvention,
        lists: [AttributeList; 2],
    ) -> Option<CallPlan> {
        let (types, attributes) = (&self.module.types, &self.module.attributes);
        let signature = types.signature(function_type);
        let is_pair =
            |fields: &[Type]| fields.len() == 2 && fields.iter().all(|&it| word_bits(it).is_some());
        let result = signature.result;
        let fits = !signature.variadic
            && signature.parameters.len() <= MAX_ARGUMENTS
            && signature.parameters.iter().copied().all(is_simple)
            && (result == Type::VOID
                || is_simple(result)
                || types.as_struct(result).is_some_and(|it| is_pair(it.fields)));
        let convention = self
            .convention_named(convention)
            .ok()
            .filter(|it| fits && !it.is_unusual())?;
        let mut cursor = Cursor::for_arguments(convention, false);
        let mut arguments = [Passed::default(); MAX_ARGUMENTS];
        for (position, &ty) in signature.parameters.iter().enumerate() {
            let sets = lists.map(|list| attributes.parameter(list, position));
            let treatment = self.treatment(ty, sets).ok()?;
            if convention.passes_by_address(ty, treatment.passing) {
                return None;
            }
            arguments[position] = Passed {
                register: in_register(self.place_argument(&mut cursor, ty, treatment.passing))?,
                extension: treatment.extension,
                is_result_pointer: treatment.passing == Passing::ResultPointer,
            };
        }
        let mut reserved = RegisterSet::EMPTY;
        for passed in &arguments[..signature.parameters.len()] {
            reserved.insert(passed.register);
        }
        let mut results = ResultSpots::new();
        let is_placed = self.place_result(result, convention, &mut results)
            && results.iter().all(|it| in_register(it.1).is_some());
        let sets = [attributes.result(lists[0]), AttributeSet::EMPTY];
        is_placed.then_some(CallPlan {
            arguments,
            argument_count: signature.parameters.len(),
            reserved,
            results,
            result_extension: self.treatment(result, sets).ok()?.extension,
            cursor,
            is_cold: lists
                .iter()
                .any(|&list| attributes.function_has(list, AttributeKind::Cold)),
        })
    }

    /// Whether a list may make a plan differ from that for no attributes.
    #[inline(always)]
    pub(crate) fn bears_on_plans(&self, list: AttributeList) -> bool {
        let table = &self.module.attributes;
        let kinds = table
            .parameter_kinds(list)
            .union(table.kinds(table.result(list)));
        kinds.intersects(TREATED) || table.function_has(list, AttributeKind::Cold)
    }
}
