//! Checks what only a function's body shows: its calls, and its metadata.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{
    AttributeList, Block, Body, Constant, Error, Global, Inst, Intrinsic, MetadataKind, Module,
    Opcode, Result, Value,
};

use super::{
    Seen, check_metadata, check_name, check_passing, check_strings, lists, not_instrumented,
};

/// The attributes that forbid calls, and whether each makes one an error.
const FORBIDDING: [(&str, bool); 2] = [("dontcall-error", true), ("dontcall-warn", false)];

/// Checks one body after another.
pub struct BodyCheck<'a> {
    module: &'a Module,
    /// The lists of calls and callees that need no further look.
    plain: Seen,
    /// The same for their function attributes alone.
    plain_sets: Seen,
    /// Whether the list of every function of the module is plain.
    has_plain_callees: bool,
}

impl<'a> BodyCheck<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut check = Self {
            module,
            plain: Seen::default(),
            plain_sets: Seen::default(),
            has_plain_callees: false,
        };
        let mut functions = module.globals.iter().filter_map(|it| it.1.as_function());
        check.has_plain_callees = functions.all(|function| check.is_plain(function.attributes));
        check
    }

    #[inline]
    fn is_plain(&mut self, list: AttributeList) -> bool {
        self.plain.contains(list.index()) || matches!(self.is_forbidding(list), Ok(false))
    }

    /// Gives the warnings that the body calls for.
    pub fn run(&mut self, function: Global, body: &Body) -> Result<Vec<String>> {
        let name = self.module.globals[function].name();
        self.check_metadata(function, body)
            .and_then(|()| self.check_calls(body))
            .map_err(|error| error.in_function(name))
    }

    fn check_metadata(&self, function: Global, body: &Body) -> Result<()> {
        let module = self.module;
        check_metadata(module, &module.globals[function], &body.metadata)?;
        for attachment in &body.attachments {
            match attachment.kind {
                MetadataKind::PCSECTIONS => check_name(lists::METADATA, "metadata", b"pcsections")?,
                MetadataKind::ALLOC_TOKEN => {
                    self.check_allocation(function, body, attachment.inst)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The pass for allocation tokens leaves no sign but the names of the allocators.
    fn check_allocation(&self, function: Global, body: &Body, inst: Inst) -> Result<()> {
        let (module, kind) = (self.module, AttributeKind::SanitizeAllocToken);
        let callee = body
            .operands(inst)
            .first()
            .and_then(|callee| callee.as_global());
        let is_plain =
            |callee: Global| !module.globals[callee].name().starts_with(b"__alloc_token_");
        if module
            .attributes
            .function_has(module.function(function).attributes, kind)
            && callee.is_some_and(is_plain)
        {
            return Err(not_instrumented(kind.name()));
        }
        Ok(())
    }

    fn check_calls(&mut self, body: &Body) -> Result<Vec<String>> {
        if self.has_plain_callees && body.calls().all(|call| self.is_plain(call.attributes)) {
            return Ok(Vec::new());
        }
        let mut forbidden = Vec::new();
        for inst in body.insts().filter(|&inst| body.opcode(inst).is_call()) {
            let own = body.call(inst).attributes;
            if !self.plain.contains(own.index()) {
                self.is_forbidding(own)?;
            }
            if let Some(callee) = body.operand(inst, 0).as_global()
                && let Some(declared) = self.module.globals[callee].as_function()
                && !self.plain.contains(declared.attributes.index())
                && self.is_forbidding(declared.attributes)?
            {
                forbidden.push((inst, callee));
            }
        }
        if forbidden.is_empty() {
            return Ok(Vec::new());
        }
        self.report(body, &forbidden)
    }

    /// Checks a list, and says whether it has one of the `dontcall` attributes.
    #[cold]
    fn is_forbidding(&mut self, list: AttributeList) -> Result<bool> {
        check_passing(self.module, list)?;
        let (table, set) = (
            &self.module.attributes,
            self.module.attributes.function(list),
        );
        if !self.plain_sets.contains(set.index()) {
            check_strings(self.module, lists::CALLS, set)?;
            if FORBIDDING
                .iter()
                .any(|(key, _)| table.string(set, key).is_some())
            {
                return Ok(true);
            }
            self.plain_sets.insert(set.index());
        }
        self.plain.insert(list.index());
        Ok(false)
    }

    /// Only the calls that can run count, as in LLVM, which removes the others at every level.
    #[cold]
    fn report(&self, body: &Body, calls: &[(Inst, Global)]) -> Result<Vec<String>> {
        let (module, is_reached) = (self.module, self.reached_blocks(body));
        let mut warnings = Vec::new();
        for &(_, callee) in calls
            .iter()
            .filter(|it| is_reached[body.block_of(it.0).index()])
        {
            let set = module
                .attributes
                .function(module.function(callee).attributes);
            for (key, is_error) in FORBIDDING {
                let Some(reason) = module.attributes.string(set, key) else {
                    continue;
                };
                let [name, reason] =
                    [module.globals[callee].name(), reason].map(String::from_utf8_lossy);
                let message = format!("it calls @{name}, which is marked `{key}`: {reason}");
                if is_error {
                    return Err(Error::new(message));
                }
                warnings.push(message);
            }
        }
        Ok(warnings)
    }

    fn reached_blocks(&self, body: &Body) -> Vec<bool> {
        let (mut is_reached, mut pending) = (vec![false; body.block_count()], vec![Block::ENTRY]);
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_reached[block.index()], true) {
                continue;
            }
            let last = body.terminator(block);
            let is_fork = body.opcode(last) == Opcode::CondBr;
            match is_fork
                .then(|| self.known_condition(body, body.operand(last, 0)))
                .flatten()
            {
                Some(holds) => pending.push(body.block_operand(last, if holds { 1 } else { 2 })),
                None => pending.extend(body.successors(block)),
            }
        }
        is_reached
    }

    /// The value of a literal, or of `llvm.is.constant` for what is not one.
    fn known_condition(&self, body: &Body, condition: Value) -> Option<bool> {
        let Some(inst) = condition.as_inst() else {
            return Some(condition.as_constant()? == Constant::TRUE);
        };
        let asks = body.opcode(inst) == Opcode::Call
            && self.module.intrinsic(body.operand(inst, 0)) == Some(Intrinsic::IsConstant);
        (asks && body.operand(inst, 1).as_inst().is_some()).then_some(false)
    }
}
