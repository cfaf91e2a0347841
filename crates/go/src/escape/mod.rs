//! Escape analysis: which variables and new objects can stay on the stack.
//!
//! A body is analysed with its closures, and after the functions that it calls by name. Those leave a
//! summary for each parameter. The arguments of any other call escape.

mod expressions;
mod graph;
mod statements;

use rustc_hash::FxHashSet;

use crate::program::{Instance, Program};
use crate::tree::{Expression, FunctionId, LocalId};
use crate::types::Types;
use graph::{Graph, Leaks, Location, LocationId, Sink, shifted};

/// A closure gets its own copy of a variable up to this size, if that never changes.
const MAX_COPIED: u64 = 64;

#[derive(Clone, Copy, Default)]
pub struct LocalFacts {
    /// Whether its address is taken, or a closure shares it.
    pub is_addressed: bool,
    pub escapes: bool,
    /// Whether it changes after its declaration.
    pub is_assigned: bool,
}

pub struct Facts {
    pub locals: Vec<LocalFacts>,
    /// The expressions whose new objects do not outlive the frame or the round.
    staying: FxHashSet<*const Expression>,
    parameters: Vec<Leaks>,
    /// How few calls by name lead from it to `runtime.Callers`.
    pub distance_to_callers: Option<usize>,
    pub calls_unknown: bool,
}

impl Facts {
    pub fn stays(&self, expression: &Expression) -> bool {
        self.staying.contains(&std::ptr::from_ref(expression))
    }
}

struct Walk<'p> {
    program: &'p mut Program,
    types: &'static Types,
    instance: &'static Instance,
    graph: Graph,
    facts: Facts,
    function: FunctionId,
    depth: usize,
    objects: Vec<(&'static Expression, LocationId)>,
    closures: Vec<(FunctionId, LocationId)>,
}

fn location_of(local: LocalId) -> LocationId {
    local + 1
}

pub fn analyse(program: &mut Program, instance: &'static Instance) -> Facts {
    let body = &instance.body;
    let variables = body.locals.iter().map(|it| Location::new(it.owner, 0));
    let mut walk = Walk {
        types: program.checker.types,
        instance,
        graph: Graph([Location::default()].into_iter().chain(variables).collect()),
        facts: Facts {
            locals: vec![LocalFacts::default(); body.locals.len()],
            staying: FxHashSet::default(),
            parameters: Vec::new(),
            distance_to_callers: (instance.name == "runtime.Callers").then_some(0),
            calls_unknown: false,
        },
        program,
        function: 0,
        depth: 0,
        objects: Vec::new(),
        closures: Vec::new(),
    };
    walk.enter(0);
    walk.capture();
    walk.finish()
}

impl Walk<'_> {
    fn enter(&mut self, id: FunctionId) {
        let function = &self.instance.body.functions[id];
        for &result in &function.results {
            self.graph.0[location_of(result)].is_result = true;
        }
        function
            .frame
            .into_iter()
            .for_each(|it| self.facts.locals[it].is_addressed = true);
        let outer = (self.function, self.depth);
        (self.function, self.depth) = (id, 0);
        self.statements(function.statements.as_deref().unwrap_or_default());
        (self.function, self.depth) = outer;
    }

    /// A location without a name, which lives as long as the round at hand.
    fn temporary(&mut self) -> LocationId {
        self.graph.0.push(Location::new(self.function, self.depth));
        self.graph.0.len() - 1
    }

    /// The new object that an expression makes, whose address goes to a sink.
    fn object(&mut self, sink: Sink, expression: &'static Expression) -> LocationId {
        let location = self.temporary();
        self.graph.flow(shifted(sink, -1), location);
        self.objects.push((expression, location));
        location
    }

    /// Only now is it known which variables never change.
    fn capture(&mut self) {
        let body = &self.instance.body;
        for &(function, closure) in &self.closures {
            for &local in &body.functions[function].captures {
                let facts = &mut self.facts.locals[local];
                facts.is_addressed |=
                    facts.is_assigned || self.types.size(body.locals[local].ty) > MAX_COPIED;
                self.graph.flow(
                    Some((closure, -i32::from(facts.is_addressed))),
                    location_of(local),
                );
            }
        }
    }

    fn finish(mut self) -> Facts {
        self.graph.solve();
        let (locations, function) = (&self.graph.0, &self.instance.body.functions[0]);
        for (local, facts) in self.facts.locals.iter_mut().enumerate() {
            facts.escapes = facts.is_addressed && locations[location_of(local)].escapes;
        }
        let staying = self.objects.iter().filter(|it| !locations[it.1].escapes);
        self.facts
            .staying
            .extend(staying.map(|it| std::ptr::from_ref(it.0)));
        let leaks = |&local: &LocalId| match &locations[location_of(local)] {
            location if location.escapes || function.statements.is_none() => Leaks::ALL,
            location => location.leaks,
        };
        self.facts.parameters = function.parameters.iter().map(leaks).collect();
        self.facts
    }
}
