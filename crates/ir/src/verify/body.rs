//! The body verifier: block structure, phis and dominance, around the other checks.
//!
//! One pass checks each instruction. A use of a value from earlier in its block, or from the entry
//! block, needs only a comparison of ids; the others are set aside, and dominators are built only
//! if there are any. Linear time, apart from sorting each `switch`.

use super::calls::CallChecker;
use super::debug_body::DebugChecker;
use super::glance::Glance;
use super::instruction::{check_instruction, expect_type};
use super::usual::Objects;
use super::{Fault, Place, attachments, exceptions};
use crate::attributes::AttributeKind;
use crate::graph::{Dominators, Graph};
use crate::{
    Block, Body, Call, Constant, ConstantKind, Global, Inst, Module, Opcode, Result, Sort, Type,
    Value, ValueKind,
};

/// A use that only dominators can judge.
struct FarUse {
    value: Inst,
    user: Inst,
    /// Where it is needed: the user's block or, for a phi, the incoming one.
    block: Block,
}

/// What the phi being checked says about one predecessor.
#[derive(Clone, Copy)]
struct Edge {
    phi: Option<Inst>,
    count: u32,
    value: Value,
}

/// Verifies the bodies of one module, reusing its buffers and what it has learnt about the module.
#[derive(Default)]
pub struct BodyVerifier {
    calls: CallChecker,
    objects: Objects,
    debug: DebugChecker,
    graph: Graph,
    dominators: Dominators,
    far_uses: Vec<FarUse>,
    phi_blocks: Vec<Block>,
    edges: Vec<Edge>,
    blocks_of: Vec<Block>,
    /// For each block, whether its `invoke`'s normal edge is the only way into its destination.
    sole_edges: Vec<Option<bool>>,
    cases: Vec<u32>,
    has_exceptions: bool,
    has_swift_error: bool,
}

/// The instruction being checked, and its surroundings.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub module: &'a Module,
    pub function: Global,
    pub body: &'a Body,
    pub block: Block,
    pub inst: Inst,
}

impl BodyVerifier {
    /// Verifies a function's body, apart from its debug information.
    pub fn verify(&mut self, module: &Module, function: Global, body: &Body) -> Result<(), Fault> {
        self.check(module, function, body, body.insts(), true)
            .map_err(|fault| name_function(module, function, fault))
    }

    /// The same by the general rules alone, to test the others against.
    pub fn verify_thoroughly(
        &mut self,
        module: &Module,
        function: Global,
        body: &Body,
    ) -> Result<(), Fault> {
        self.check(module, function, body, body.insts(), false)
            .map_err(|fault| name_function(module, function, fault))
    }

    /// The same, where a decoder has found all instructions but these to be [usual](super::usual).
    /// It has also seen that each block ends with its one terminator.
    pub fn verify_unusual(
        &mut self,
        module: &Module,
        function: Global,
        body: &Body,
        unusual: &[Inst],
    ) -> Result<(), Fault> {
        self.check(module, function, body, unusual.iter().copied(), true)
            .map_err(|fault| name_function(module, function, fault))
    }

    /// Whether a `call` without bundles is valid, if a plain pointer is its callee and its arguments
    /// are available and have the types of the parameters. It learns that from the calls before.
    #[inline]
    pub fn is_usual_call(&self, call: &Call) -> bool {
        self.calls.is_usual(call)
    }

    /// Verifies the debug information of a body that is otherwise valid.
    pub fn verify_debug_info(
        &mut self,
        module: &Module,
        function: Global,
        body: &Body,
    ) -> Result<(), Fault> {
        let result = self.debug.check(module, function, body);
        result.map_err(|fault| name_function(module, function, fault))
    }

    fn check(
        &mut self,
        module: &Module,
        function: Global,
        body: &Body,
        insts: impl Iterator<Item = Inst>,
        glances: bool,
    ) -> Result<(), Fault> {
        Place::Global(function).blame(check_outline(module, function, body))?;
        self.far_uses.clear();
        self.phi_blocks.clear();
        self.calls.start_body();
        let attributes = module.function(function).attributes;
        let parameter_kinds = module.attributes.parameter_kinds(attributes);
        self.has_swift_error = parameter_kinds.contains(AttributeKind::SwiftError);
        self.has_exceptions = false;
        let result = module
            .types
            .signature(module.globals[function].value_type)
            .result;
        // Arguments, and all of the entry block but its terminator, dominate every other block.
        let entry_end = body.block_range(Block::ENTRY).end - 1;
        let (mut block, mut range) = (Block::ENTRY, body.block_range(Block::ENTRY));
        for inst in insts {
            let index = inst.index();
            while index >= range.end {
                block = Block::from_index(block.index() + 1);
                range = body.block_range(block);
            }
            let site = Site {
                module,
                function,
                body,
                block,
                inst,
            };
            let mut glance = Glance {
                module,
                body,
                inst,
                result,
                start: range.start,
                everywhere: entry_end.min(index),
                has_far_use: false,
            };
            if glances && glance.is_usual(index + 1 == range.end, &mut self.objects, &self.calls) {
                self.has_exceptions |= body.opcode(inst) == Opcode::Invoke;
                if glance.has_far_use {
                    Place::Inst(inst).blame(self.check_operands(
                        site,
                        range.start,
                        glance.everywhere,
                    ))?;
                }
                continue;
            }
            let checked = self
                .check_operands(site, range.start, entry_end.min(index))
                .and_then(|()| self.check_one(site, range.start, index + 1 == range.end));
            Place::Inst(inst).blame(checked)?;
        }
        if self.has_exceptions || !self.phi_blocks.is_empty() || !self.far_uses.is_empty() {
            self.graph.compute(body);
            self.check_phis(body)?;
            if !glances
                || !self
                    .far_uses
                    .iter()
                    .all(|it| is_enclosed(body, &self.graph, it))
            {
                self.check_far_uses(body)?;
            }
        }
        if self.has_exceptions {
            exceptions::check_exceptions(module, function, body, &self.graph)?;
        }
        let is_naked = module
            .attributes
            .function_has(attributes, AttributeKind::Naked);
        if self.has_swift_error || is_naked {
            super::calls::check_restricted_values(module, function, body)?;
        }
        attachments::check_body_attachments(module, body)
    }

    /// Checks that the operands exist. Values below `everywhere` dominate the instruction.
    #[inline]
    fn check_operands(&mut self, site: Site<'_>, start: usize, everywhere: usize) -> Result<()> {
        let Site {
            body, inst, block, ..
        } = site;
        let (opcode, operands) = (body.opcode(inst), body.operands(inst));
        for (position, &operand) in operands.iter().enumerate() {
            if let Some(value) = operand.as_inst() {
                let is_near = (start..inst.index()).contains(&value.index());
                if value.index() >= everywhere && (!is_near || opcode == Opcode::Phi) {
                    ensure!(
                        value.index() < body.inst_count(),
                        "an operand does not exist"
                    );
                    let incoming = || operands.get(position + 1)?.as_block();
                    let incoming = (opcode == Opcode::Phi).then(incoming).flatten();
                    let block = incoming.unwrap_or(block);
                    self.far_uses.push(FarUse {
                        value,
                        user: inst,
                        block,
                    });
                }
                ensure!(body.ty(value) != Type::VOID, "an operand has no value");
            } else if operand.as_small().is_none() {
                check_other_operand(site, opcode, position, operand)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn check_one(&mut self, site: Site<'_>, start: usize, is_last: bool) -> Result<()> {
        let Site {
            module, body, inst, ..
        } = site;
        let opcode = body.opcode(inst);
        ensure!(
            opcode.is_terminator() == is_last,
            "a block must end with its one terminator"
        );
        check_instruction(module, body, inst)?;
        match opcode {
            Opcode::Call | Opcode::CallBr => self.calls.check(site)?,
            Opcode::Invoke => {
                self.has_exceptions = true;
                self.calls.check(site)?;
            }
            Opcode::Phi if inst.index() == start => self.phi_blocks.push(site.block),
            Opcode::Phi => {
                let previous = body.opcode(Inst::from_index(inst.index() - 1));
                ensure!(
                    previous == Opcode::Phi,
                    "phis must come first in their block"
                );
            }
            Opcode::Ret => {
                let signature = module
                    .types
                    .signature(module.globals[site.function].value_type);
                let returned = body.operands(inst).first();
                let returned = returned.map_or(Type::VOID, |&it| body.type_of(module, it));
                expect_type(module, returned, signature.result)?;
            }
            Opcode::Switch => {
                self.cases.clear();
                self.cases
                    .extend(body.cases(inst).map(|(case, _)| case.bits()));
                self.cases.order();
                ensure!(
                    self.cases.is_sorted_by(|a, b| a < b),
                    "the `switch` repeats a case"
                );
            }
            Opcode::Alloca if body.allocation(inst).swift_error => {
                self.has_swift_error = true;
                let is_single = module.as_unsigned(body.operand(inst, 0)) == Some(1);
                let is_pointer = body.allocation(inst).ty.is_pointer();
                ensure!(
                    is_single && is_pointer,
                    "a `swifterror` slot holds one pointer"
                );
            }
            Opcode::Resume | Opcode::CatchRet | Opcode::CleanupRet => self.has_exceptions = true,
            _ => self.has_exceptions |= opcode.is_pad(),
        }
        Ok(())
    }

    fn check_phis(&mut self, body: &Body) -> Result<(), Fault> {
        let unseen = Edge {
            phi: None,
            count: 0,
            value: Constant::NULL.into(),
        };
        self.edges.clear();
        self.edges.resize(body.block_count(), unseen);
        for &block in &self.phi_blocks {
            for phi in body.phis(block) {
                let checked = check_phi(body, phi, self.graph.predecessors(block), &mut self.edges);
                Place::Inst(phi).blame(checked)?;
            }
        }
        Ok(())
    }

    fn check_far_uses(&mut self, body: &Body) -> Result<(), Fault> {
        if self.far_uses.is_empty() {
            return Ok(());
        }
        self.dominators.compute(&self.graph);
        self.blocks_of.clear();
        for block in body.blocks() {
            self.blocks_of.resize(body.block_range(block).end, block);
        }
        self.sole_edges.clear();
        self.sole_edges.resize(body.block_count(), None);
        for &FarUse { value, user, block } in &self.far_uses {
            let (home, dominators) = (self.blocks_of[value.index()], &self.dominators);
            let is_phi = body.opcode(user) == Opcode::Phi;
            let dominates = if body.opcode(value) == Opcode::Invoke {
                // The result exists only along the normal edge.
                let normal = body.destinations(value).next().unwrap_or(home);
                let is_sole_edge = *self.sole_edges[home.index()].get_or_insert_with(|| {
                    let entries = self.graph.predecessors(normal).iter();
                    entries
                        .filter(|&&from| !dominators.dominates(normal, from))
                        .nth(1)
                        .is_none()
                });
                is_phi && block == home && self.blocks_of[user.index()] == normal
                    || is_sole_edge
                        && dominators.dominates(normal, block)
                        && !dominators.dominates(normal, home)
            } else {
                dominators.dominates(home, block) && (home != block || is_phi)
            };
            if !dominates && dominators.is_reachable(block) {
                let message = format_args!("an operand's definition does not dominate this use");
                return Place::Inst(user).blame(Err(super::failure(message)));
            }
        }
        Ok(())
    }
}

/// Whether a value lies a few blocks before its use, and the blocks between are entered only from each
/// other and from its own. It then dominates the use, as in any `?:` or `&&`.
fn is_enclosed(body: &Body, graph: &Graph, &FarUse { value, user, block }: &FarUse) -> bool {
    const MOST_BLOCKS: usize = 12;
    let home = body.block_of(value);
    if !(home.index()..home.index() + MOST_BLOCKS).contains(&block.index()) {
        return false;
    }
    let is_closed = |index| {
        let entries = graph.predecessors(Block::from_index(index));
        entries.first().is_none_or(|&first| first >= home)
            && entries.last().is_none_or(|&last| last <= block)
    };
    !body.opcode(value).is_terminator()
        && (home != block || body.opcode(user) == Opcode::Phi)
        && (home.index() + 1..=block.index()).all(is_closed)
}

fn name_function(module: &Module, function: Global, fault: Fault) -> Fault {
    let error = fault.error.in_function(module.globals[function].name());
    Fault { error, ..fault }
}

/// Checks what the rest relies on to walk the body at all.
fn check_outline(module: &Module, function: Global, body: &Body) -> Result<()> {
    let parameters = &module
        .types
        .signature(module.globals[function].value_type)
        .parameters;
    let arguments = body.arguments().map(|argument| body.ty(argument));
    ensure!(
        arguments.eq(parameters.iter().copied()),
        "the arguments differ from the parameters"
    );
    ensure!(body.block_count() > 0, "a body needs a block");
    let starts_at_entry = body.block_range(Block::ENTRY).start == body.argument_count();
    ensure!(starts_at_entry, "an instruction is in no block");
    let is_empty = |block| body.block_range(block).is_empty();
    ensure!(
        !body.blocks().any(is_empty),
        "a block must end with a terminator"
    );
    for &(_, block) in &body.labels {
        ensure!(
            block.index() < body.block_count(),
            "a `blockaddress` names no block"
        );
    }
    let exists = |value: &Value| match value.kind() {
        ValueKind::Inst(inst) => inst.index() < body.inst_count() && body.ty(inst) != Type::VOID,
        ValueKind::Block(block) => block.index() < body.block_count(),
        ValueKind::Wrapped(_) => false,
        _ => true,
    };
    for record in &body.debug_records {
        let address = record.assignment.as_ref().map(|rest| &rest.address);
        let is_whole = record.operand.values().iter().chain(address).all(exists);
        let is_placed = record.before.index() < body.inst_count();
        ensure!(
            is_whole && is_placed,
            "a debug record names a value that does not exist"
        );
    }
    Ok(())
}

/// Checks an operand that is neither a local value nor a small integer.
#[inline]
fn check_other_operand(
    site: Site<'_>,
    opcode: Opcode,
    position: usize,
    operand: Value,
) -> Result<()> {
    let Site { module, body, .. } = site;
    match operand.kind() {
        ValueKind::Block(block) => {
            ensure!(block.index() < body.block_count(), "a block does not exist");
            let is_edge = opcode.is_terminator();
            ensure!(
                !is_edge || block != Block::ENTRY,
                "nothing may branch to the entry block"
            );
            let is_incoming = opcode == Opcode::Phi && position % 2 == 1;
            let takes_blocks = is_edge && !matches!(opcode, Opcode::Ret | Opcode::Resume);
            ensure!(
                takes_blocks || is_incoming || opcode == Opcode::Call,
                "a block is no value"
            );
        }
        ValueKind::Constant(_) if position == 0 && opcode.is_call() => {}
        ValueKind::Constant(constant) => match module.constant(constant) {
            ConstantKind::Global(global) => {
                let is_bundled = || position > body.call(site.inst).argument_count as usize;
                let data = &module.globals[global];
                ensure!(
                    data.as_function().is_none()
                        || !data.is_reserved()
                        || opcode.is_call() && is_bundled(),
                    "an intrinsic can only be called"
                );
            }
            ConstantKind::InlineAsm(_) => {
                ensure!(false, "inline assembly can only be called");
            }
            _ => {}
        },
        kind => {
            let exists = !matches!(kind, ValueKind::Wrapped(it) if it.index() >= body.inst_count());
            ensure!(exists, "an operand does not exist");
            let takes_metadata = opcode.is_call() || opcode.is_pad();
            ensure!(takes_metadata, "only a call can take metadata");
        }
    }
    Ok(())
}

/// Checks that a phi has one entry for each edge, and one value for each predecessor.
fn check_phi(body: &Body, phi: Inst, predecessors: &[Block], edges: &mut [Edge]) -> Result<()> {
    let is_complete = body.incoming(phi).len() == predecessors.len();
    ensure!(
        is_complete,
        "a `phi` needs one entry for each edge into its block"
    );
    for (value, block) in body.incoming(phi) {
        let edge = &mut edges[block.index()];
        if edge.phi != Some(phi) {
            *edge = Edge {
                phi: Some(phi),
                count: 0,
                value,
            };
        }
        ensure!(
            edge.value == value,
            "a `phi` has different values for one block"
        );
        edge.count += 1;
    }
    for predecessor in predecessors {
        let edge = &mut edges[predecessor.index()];
        let is_listed = edge.phi == Some(phi) && edge.count > 0;
        ensure!(
            is_listed,
            "the blocks of a `phi` must be its block's predecessors"
        );
        edge.count -= 1;
    }
    Ok(())
}
