//! Which globals refer to which, and the order that has callees before their callers.

use lindworm_ir::{Body, Constant, ConstantKind, Global, GlobalKind, Module, Value};
use rustc_hash::FxHashSet;

/// Finds the globals that constants name, looking into each shared constant once.
#[derive(Default)]
pub struct References {
    seen: FxHashSet<Constant>,
    pending: Vec<Constant>,
}

impl References {
    /// Calls `found` with the globals in a value, except inside constants that it has seen before.
    #[inline]
    pub fn in_value(&mut self, module: &Module, value: Value, found: &mut impl FnMut(Global)) {
        if let Some(global) = value.as_global() {
            found(global);
        } else if let Some(constant) = value
            .as_constant()
            .filter(|it| it.interned_index().is_some())
        {
            self.in_constant(module, constant, found);
        }
    }

    fn in_constant(&mut self, module: &Module, root: Constant, found: &mut impl FnMut(Global)) {
        self.pending.push(root);
        while let Some(constant) = self.pending.pop() {
            let parts = match module.constant(constant) {
                ConstantKind::Global(global)
                | ConstantKind::BlockAddress(global, _)
                | ConstantKind::DsoLocalEquivalent(global)
                | ConstantKind::NoCfi(global) => {
                    found(global);
                    continue;
                }
                ConstantKind::Splat(lane) => {
                    self.pending.push(lane);
                    continue;
                }
                ConstantKind::Aggregate(parts) | ConstantKind::PtrAuth(parts) => parts,
                ConstantKind::Expression(expression) => &expression.operands,
                _ => continue,
            };
            if self.seen.insert(constant) {
                self.pending
                    .extend(parts.iter().filter(|it| it.as_small().is_none()));
            }
        }
    }

    /// The same for all that a global refers to outside its body.
    pub fn in_header(&mut self, module: &Module, global: Global, found: &mut impl FnMut(Global)) {
        let constants = match &module.globals[global].kind {
            GlobalKind::Function(function) => {
                [function.personality, function.prefix, function.prologue]
            }
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            &GlobalKind::Alias(target) | &GlobalKind::IFunc(target) => [Some(target), None, None],
        };
        for constant in constants.into_iter().flatten() {
            self.in_constant(module, constant, found);
        }
    }

    /// The same for all that a body's instructions refer to.
    pub fn in_body(&mut self, module: &Module, body: &Body, found: &mut impl FnMut(Global)) {
        for &operand in body.operand_pool() {
            self.in_value(module, operand, found);
        }
    }
}

/// The globals in a short constant table, such as that of a Rust trait object.
fn methods(module: &Module, table: Global) -> impl Iterator<Item = Global> {
    const MAX_MEMBERS: usize = 8;
    let variable = module.globals[table].as_variable().filter(|it| it.constant);
    let members = match variable
        .and_then(|it| it.initializer)
        .map(|it| module.constant(it))
    {
        Some(ConstantKind::Aggregate(members)) if members.len() <= MAX_MEMBERS => members,
        _ => &[],
    };
    members.iter().filter_map(|it| it.as_global())
}

/// The functions with loaded bodies, and those of them that each names as an operand.
pub struct CallGraph {
    edges: Vec<Vec<Global>>,
    functions: Vec<Global>,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    /// From 1, in the order of discovery.
    number: u32,
    lowest: u32,
    is_finished: bool,
}

impl CallGraph {
    /// Scans every loaded body. Naming a function, or a short table of them, counts as calling it, since
    /// it may come to that.
    pub fn new(module: &Module) -> Self {
        let body = |global: Global| module.globals[global].body();
        let functions: Vec<_> = module
            .globals
            .ids()
            .filter(|&it| body(it).is_some())
            .collect();
        let mut edges = vec![Vec::new(); module.globals.id_count()];
        for &function in &functions {
            let code = body(function).expect("it is loaded");
            let callees = &mut edges[function.index()];
            for named in code.operand_pool().iter().filter_map(|it| it.as_global()) {
                match body(named) {
                    Some(_) => callees.push(named),
                    None => callees.extend(methods(module, named).filter(|&it| body(it).is_some())),
                }
            }
        }
        Self { edges, functions }
    }

    /// The functions that a function names, once for each time.
    pub fn callees(&self, function: Global) -> &[Global] {
        &self.edges[function.index()]
    }

    /// The groups of functions that reach each other, each after all that it reaches.
    ///
    /// Tarjan's algorithm, without recursion. Within a group too, callees mostly come first.
    pub fn components(&self) -> Vec<Vec<Global>> {
        let mut visits = vec![Visit::default(); self.edges.len()];
        let (mut components, mut waiting, mut count) = (Vec::new(), Vec::<Global>::new(), 0);
        let mut path: Vec<(Global, usize)> =
            self.functions.iter().rev().map(|&it| (it, 0)).collect();
        while let Some((function, edge)) = path.pop() {
            if edge == 0 {
                if visits[function.index()].number != 0 {
                    continue;
                }
                count += 1;
                visits[function.index()] = Visit {
                    number: count,
                    lowest: count,
                    is_finished: false,
                };
            } else {
                let callee = visits[self.callees(function)[edge - 1].index()];
                let own = &mut visits[function.index()].lowest;
                *own = if callee.is_finished {
                    *own
                } else {
                    callee.lowest.min(*own)
                };
            }
            if let Some(&callee) = self.callees(function).get(edge) {
                path.extend([(function, edge + 1), (callee, 0)]);
                continue;
            }
            waiting.push(function);
            let Visit { number, lowest, .. } = visits[function.index()];
            if lowest == number {
                let inside = waiting
                    .iter()
                    .rev()
                    .take_while(|it| visits[it.index()].number >= number);
                let members = waiting.split_off(waiting.len() - inside.count());
                for member in &members {
                    visits[member.index()].is_finished = true;
                }
                components.push(members);
            }
        }
        components
    }
}
