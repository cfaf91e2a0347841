//! Infers type arguments by unification, as the specification's section on type inference says.

use super::Checker;
use crate::source::{Position, Result};
use crate::tree::{Expression, Form, Routine};
use crate::types::{Direction, Kind, Selector, Ty, Types};

/// Only constraints that refer to themselves unify this deeply, and they never end.
const MAX_DEPTH: usize = 50;

/// The parameters to solve for, each with what is known of it. That may be another of them.
struct Unknowns {
    types: &'static Types,
    parameters: Vec<Ty>,
    known: Vec<Option<Ty>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Match {
    Exact,
    /// As for an assignment, where a name and a literal may stand for each other.
    Loose,
}

impl Unknowns {
    fn index(&self, ty: Ty) -> Option<usize> {
        self.parameters.iter().position(|&it| it == ty)
    }

    /// The last of the parameters that one has been found equal to, or any other type itself.
    fn leader(&self, mut ty: Ty) -> Ty {
        while let Some(next) = self
            .index(ty)
            .and_then(|it| self.known[it])
            .filter(|&it| self.index(it).is_some())
        {
            ty = next;
        }
        ty
    }

    fn occurs_in(&self, ty: Ty) -> bool {
        let mut occurs = false;
        self.types
            .for_each_parameter(ty, &mut |it| occurs |= self.index(it).is_some());
        occurs
    }

    /// None if some parameter is unknown, or depends on itself.
    fn solve(&self) -> Option<Vec<Ty>> {
        let mut arguments: Vec<Ty> = self.known.iter().copied().collect::<Option<_>>()?;
        let first = arguments.clone();
        for _ in 0..=arguments.len() {
            if !arguments.iter().any(|&it| self.occurs_in(it)) {
                return Some(arguments);
            }
            arguments
                .iter_mut()
                .for_each(|it| *it = self.types.substitute(*it, &self.parameters, &first));
        }
        None
    }
}

impl Checker {
    /// Instantiates a generic function that is assigned to a type.
    pub(super) fn infer_from_target(
        &mut self,
        function: Expression,
        target: Option<Ty>,
    ) -> Result<Expression> {
        let mut values = [function];
        let (position, target) = (
            values[0].position,
            target.filter(|&it| matches!(self.types.core_kind(it), Kind::Function(_))),
        );
        match target {
            Some(target) => self.infer(None, &mut values, |_, _| vec![target], position)?,
            None => self.infer(Some(&mut values[0]), &mut [], |_, _| Vec::new(), position)?,
        }
        let [function] = values;
        Ok(function)
    }

    /// Instantiates a callee and its arguments, of which any may be generic. `wanted` gives the type
    /// that each argument is assigned to, from that of the callee.
    pub(super) fn infer(
        &mut self,
        callee: Option<&mut Expression>,
        arguments: &mut [Expression],
        wanted: impl FnOnce(&Types, Ty) -> Vec<Ty>,
        position: Position,
    ) -> Result<()> {
        let types = self.types;
        let mut unknowns = Unknowns {
            types,
            parameters: Vec::new(),
            known: Vec::new(),
        };
        let callee_type = callee
            .as_deref()
            .map(|it| self.add_unknowns(it, &mut unknowns))
            .transpose()?;
        let given: Vec<Ty> = arguments
            .iter()
            .map(|it| self.add_unknowns(it, &mut unknowns))
            .collect::<Result<_>>()?;
        let wanted = wanted(types, callee_type.unwrap_or_default());
        for ((&from, &to), argument) in given.iter().zip(&wanted).zip(&*arguments) {
            let is_open =
                !from.is_untyped() && (unknowns.occurs_in(from) || unknowns.occurs_in(to));
            if is_open && !self.unify_types(&mut unknowns, to, from, Match::Loose, 0) {
                fail!(
                    argument.position,
                    "type {} does not match {}",
                    self.show(from),
                    self.show(to)
                );
            }
        }
        self.use_constraints(&mut unknowns, position)?;
        // Untyped constants count last, and the latest kind among those of one parameter wins.
        let mut untyped = Vec::from_iter(
            given
                .iter()
                .zip(&wanted)
                .filter(|it| it.0.is_untyped() && *it.0 != Ty::NIL),
        );
        untyped.sort();
        for (from, &to) in untyped.into_iter().rev() {
            if let Some(index) = unknowns.index(unknowns.leader(to)) {
                unknowns.known[index].get_or_insert(from.or_default());
            }
        }
        let Some(solved) = unknowns.solve() else {
            let open = unknowns
                .known
                .iter()
                .position(Option::is_none)
                .unwrap_or_default();
            fail!(
                position,
                "cannot infer {}",
                self.show(unknowns.parameters[open])
            );
        };
        let mut solved = solved.into_iter();
        for function in callee
            .into_iter()
            .chain(arguments)
            .filter(|it| it.ty == Ty::GENERIC)
        {
            if let Form::Function(Routine::Declared(id, _)) = function.form {
                let count = self.function_type(id)?.parameters.len();
                *function = self.function_with(
                    id,
                    solved.by_ref().take(count).collect(),
                    function.position,
                )?;
            }
        }
        Ok(())
    }

    /// The type of a value. A generic function gets new parameters, since it may be calling itself.
    fn add_unknowns(&mut self, value: &Expression, unknowns: &mut Unknowns) -> Result<Ty> {
        let (Form::Function(Routine::Declared(id, stated)), Ty::GENERIC) = (&value.form, value.ty)
        else {
            return Ok(value.ty);
        };
        let generic = self.function_type(*id)?;
        let mut fresh = self.types.renamed(&generic.parameters);
        unknowns
            .known
            .extend((0..fresh.len()).map(|it| stated.get(it).copied()));
        unknowns.parameters.extend(&fresh);
        fresh[..stated.len()].copy_from_slice(stated);
        Ok(self
            .types
            .substitute(generic.ty, &generic.parameters, &fresh))
    }

    /// Learns from the core types and methods of the constraints, until nothing more follows.
    fn use_constraints(&mut self, unknowns: &mut Unknowns, position: Position) -> Result<()> {
        loop {
            let before = unknowns.known.iter().flatten().count();
            for parameter in unknowns.parameters.clone() {
                let bounds = self.types.bounds(parameter).expect("it is a parameter");
                let leader = unknowns.leader(parameter);
                let index = unknowns.index(leader).expect("it is one of them");
                let (only, core) = (
                    bounds.terms.as_deref().filter(|it| it.len() == 1),
                    self.types.core(parameter),
                );
                let exact = only.filter(|it| !it[0].is_loose).map(|it| it[0].ty);
                let Some(known) = unknowns.known[index] else {
                    unknowns.known[index] = exact;
                    continue;
                };
                let core = exact
                    .or(Some(core).filter(|&it| it != parameter))
                    .filter(|&it| unknowns.occurs_in(it));
                let open = Vec::from_iter(
                    bounds
                        .methods
                        .iter()
                        .copied()
                        .filter(|it| unknowns.occurs_in(it.ty)),
                );
                if core
                    .is_some_and(|core| !self.unify_types(unknowns, known, core, Match::Loose, 0))
                    || !self.unify_methods(unknowns, known, &open, 0)
                {
                    fail!(
                        position,
                        "{} does not satisfy the constraint of {}",
                        self.show(known),
                        self.show(parameter)
                    );
                }
            }
            if unknowns.known.iter().flatten().count() == before {
                return Ok(());
            }
        }
    }

    fn unify_methods(
        &mut self,
        unknowns: &mut Unknowns,
        ty: Ty,
        methods: &[Selector],
        depth: usize,
    ) -> bool {
        methods.iter().all(|method| {
            let own = self.method_type(ty, method.name);
            own.is_some_and(|own| {
                self.unify_types(unknowns, own, method.ty, Match::Exact, depth + 1)
            })
        })
    }

    fn unify_types(
        &mut self,
        unknowns: &mut Unknowns,
        left: Ty,
        right: Ty,
        mode: Match,
        depth: usize,
    ) -> bool {
        let (types, left, right) = (self.types, unknowns.leader(left), unknowns.leader(right));
        if left == right || depth > MAX_DEPTH {
            return left == right;
        }
        let is_open = |ty| unknowns.index(ty).map(|it| unknowns.known[it].is_none());
        let (left, right) = if is_open(left) >= is_open(right) {
            (left, right)
        } else {
            (right, left)
        };
        if let Some(index) = unknowns.index(left) {
            return self.unify_parameter(unknowns, index, right, mode, depth);
        }
        if mode == Match::Exact {
            return self.unify_parts(unknowns, left, right, mode, depth);
        }
        match (types.interface(left), types.interface(right)) {
            (Some(one), Some(other)) if one.methods.len() <= other.methods.len() => {
                self.unify_methods(unknowns, right, &one.methods, depth)
            }
            (_, Some(other)) => self.unify_methods(unknowns, left, &other.methods, depth),
            (Some(one), None) => self.unify_methods(unknowns, right, &one.methods, depth),
            _ if types.definition(left).is_some() && types.definition(right).is_some() => {
                self.unify_parts(unknowns, left, right, mode, depth)
            }
            _ => self.unify_parts(unknowns, types.core(left), types.core(right), mode, depth),
        }
    }

    fn unify_parameter(
        &mut self,
        unknowns: &mut Unknowns,
        index: usize,
        ty: Ty,
        mode: Match,
        depth: usize,
    ) -> bool {
        let types = self.types;
        let Some(known) = unknowns.known[index] else {
            unknowns.known[index] = Some(ty);
            return true;
        };
        if !self.unify_types(unknowns, known, ty, mode, depth + 1) {
            return false;
        }
        let other = unknowns
            .index(ty)
            .and_then(|it| unknowns.known[it])
            .unwrap_or(ty);
        // Of two types that fit, the one that says more is kept.
        let is_directed = matches!(types.kind(other), Kind::Channel(direction, _) if *direction != Direction::Both);
        if types.definition(known).is_none()
            && !types.is_parameter(known)
            && (types.definition(other).is_some() || is_directed)
        {
            unknowns.known[index] = Some(other);
        }
        let method_count = |ty| types.interface(ty).map(|it| it.methods.len());
        method_count(known) == method_count(other)
    }

    /// Whether two types have one shape, and their parts unify exactly.
    fn unify_parts(
        &mut self,
        unknowns: &mut Unknowns,
        left: Ty,
        right: Ty,
        mode: Match,
        depth: usize,
    ) -> bool {
        let [(left_shape, left_parts), (right_shape, right_parts)] = [left, right].map(|ty| {
            let mut parts = Vec::new();
            let shape = self.types.own_kind(ty).map_parts(|part| {
                parts.push(part);
                Ty::VOID
            });
            (shape, parts)
        });
        let are_channels = matches!(
            (&left_shape, &right_shape),
            (Kind::Channel(..), Kind::Channel(..))
        );
        (left_shape == right_shape || (are_channels && mode == Match::Loose))
            && left_parts
                .into_iter()
                .zip(right_parts)
                .all(|(left, right)| {
                    self.unify_types(unknowns, left, right, Match::Exact, depth + 1)
                })
    }
}
