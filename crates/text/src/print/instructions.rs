//! Instructions and debug records.

use lindworm_ir::{
    Access, Block, Body, ConstantKind, DebugOperand, DebugRecord, DebugRecordKind, Global, Inst,
    Intrinsic, Opcode, Ordering, SyncScope, Tail, Type, Value, ValueKind, spelling,
};

use super::Printer;
use super::numbering::attached_to_inst;
use super::numbering::record_nodes;

/// What continues an instruction on the next line.
const CONTINUED: &str = "\n          ";

impl Printer<'_> {
    pub(super) fn instructions(&mut self, function: Global, body: &Body, block: Block) {
        for inst in body.block_insts(block) {
            body.debug_records_before(inst)
                .iter()
                .for_each(|record| self.debug_record(body, record));
            self.statement(function, body, inst);
            self.text("\n");
        }
    }

    pub(super) fn statement(&mut self, function: Global, body: &Body, inst: Inst) {
        self.text("  ");
        if body.ty(inst) != Type::VOID {
            put!(self, "%{} = ", self.locals.inst(inst));
        }
        match body.opcode(inst).is_call() {
            true => self.call(function, body, inst),
            false => self.instruction(body, inst),
        }
        self.attachments(",", &attached_to_inst(body, inst));
        self.relocation_comment(body, inst);
    }

    fn value(&mut self, body: &Body, value: Value) {
        match value.kind() {
            ValueKind::Inst(inst) => put!(self, "%{}", self.locals.inst(inst)),
            ValueKind::Block(block) => put!(self, "%{}", self.locals.block(block)),
            ValueKind::Constant(constant) => self.constant(constant),
            ValueKind::Metadata(id) => self.metadata(id),
            ValueKind::Wrapped(inst) => self.typed_value(body, inst.into()),
        }
    }

    pub(super) fn typed_value(&mut self, body: &Body, value: Value) {
        self.ty(body.type_of(self.module, value));
        self.text(" ");
        self.value(body, value);
    }

    /// Writes some text, then values with their types and commas between them.
    fn typed_values(&mut self, before: &str, body: &Body, values: &[Value]) {
        self.text(before);
        self.list(values, |printer, &value| printer.typed_value(body, value));
    }

    fn type_after(&mut self, before: &str, ty: Type) {
        self.text(before);
        self.ty(ty);
    }

    fn instruction(&mut self, body: &Body, inst: Inst) {
        let (opcode, ty, operands) = (body.opcode(inst), body.ty(inst), body.operands(inst));
        self.text(opcode.keyword());
        self.flags(body.flags(inst));
        match opcode {
            Opcode::ICmp => self.word(Some(body.int_predicate(inst).keyword())),
            Opcode::FCmp => self.word(Some(body.float_predicate(inst).keyword())),
            _ => {}
        }
        match (opcode, operands) {
            (
                Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw,
                _,
            ) => self.access(body, inst),
            (Opcode::Alloca, _) => self.alloca(body, inst),
            (Opcode::GetElementPtr, _) => {
                self.type_after(" ", body.source_type(inst));
                self.typed_values(", ", body, operands);
            }
            (_, &[left, right])
                if opcode.is_binary() || matches!(opcode, Opcode::ICmp | Opcode::FCmp) =>
            {
                self.typed_values(" ", body, &[left]);
                self.text(", ");
                self.value(body, right);
            }
            _ if opcode.is_cast() || opcode == Opcode::VaArg => {
                self.typed_values(" ", body, operands);
                self.type_after(if opcode.is_cast() { " to " } else { ", " }, ty);
            }
            (Opcode::Phi, _) => {
                self.type_after(" ", ty);
                self.text(" ");
                self.list(body.incoming(inst), |printer, (value, block)| {
                    printer.text("[ ");
                    printer.value(body, value);
                    put!(printer, ", %{} ]", printer.locals.block(block));
                });
            }
            (Opcode::Ret, []) => self.text(" void"),
            (Opcode::Unreachable, _) => {}
            (Opcode::Switch, _) => {
                self.typed_values(" ", body, &operands[..2]);
                self.text(" [");
                operands[2..]
                    .chunks(2)
                    .for_each(|case| self.typed_values("\n    ", body, case));
                self.text("\n  ]");
            }
            (Opcode::IndirectBr, &[address, ref blocks @ ..]) => {
                self.typed_values(" ", body, &[address]);
                self.typed_values(", [", body, blocks);
                self.text("]");
            }
            (Opcode::ExtractValue | Opcode::InsertValue, _) => {
                let (values, indices) =
                    operands.split_at(if opcode == Opcode::InsertValue { 2 } else { 1 });
                self.typed_values(" ", body, values);
                for index in indices
                    .iter()
                    .filter_map(|&index| self.module.as_unsigned(index))
                {
                    put!(self, ", {index}");
                }
            }
            (Opcode::ShuffleVector, &[left, right, mask]) => {
                self.typed_values(" ", body, &[left, right]);
                self.shuffle_mask(body, mask);
            }
            _ if opcode.is_pad() || matches!(opcode, Opcode::CatchRet | Opcode::CleanupRet) => {
                self.exception_handling(body, inst)
            }
            _ => self.typed_values(" ", body, operands),
        }
    }

    /// Only a very long mask is written as a splat. Undefined lanes are poison.
    fn shuffle_mask(&mut self, body: &Body, mask: Value) {
        let (module, ty) = (self.module, body.type_of(self.module, mask));
        self.type_after(", ", ty);
        let Some(mask) = mask.as_constant() else {
            return;
        };
        let lanes = (0..module.types.element_count(ty).unwrap_or(0))
            .filter_map(|index| module.element(mask, index));
        match module.constant(mask) {
            ConstantKind::Zero => self.text(" zeroinitializer"),
            ConstantKind::Splat(_) if !self.is_spelled_out(ty) => {
                self.text(" ");
                self.constant(mask);
            }
            _ if module.is_undefined(mask)
                || lanes.clone().all(|lane| module.is_undefined(lane)) =>
            {
                self.text(" poison")
            }
            _ => {
                self.text(" <");
                self.list(lanes, |printer, lane| match module.as_unsigned(lane) {
                    Some(index) => put!(printer, "i32 {index}"),
                    None => printer.text("i32 poison"),
                });
                self.text(">");
            }
        }
    }

    fn alloca(&mut self, body: &Body, inst: Inst) {
        let (allocation, count) = (body.allocation(inst), body.operand(inst, 0));
        self.word(allocation.in_alloca.then_some("inalloca"));
        self.word(allocation.swift_error.then_some("swifterror"));
        self.type_after(" ", allocation.ty);
        if count.as_small() != Some((Type::I32, 1)) {
            self.typed_values(", ", body, &[count]);
        }
        put!(self, ", align {}", allocation.align.bytes());
        if let Some(space @ 1..) = body.ty(inst).address_space() {
            put!(self, ", addrspace({space})");
        }
    }

    fn access(&mut self, body: &Body, inst: Inst) {
        let (opcode, access) = (body.opcode(inst), body.access(inst));
        let is_atomic = access.ordering != Ordering::NotAtomic;
        self.word(
            (is_atomic && matches!(opcode, Opcode::Load | Opcode::Store)).then_some("atomic"),
        );
        self.word(access.weak.then_some("weak"));
        self.word(access.volatile.then_some("volatile"));
        self.word((opcode == Opcode::AtomicRmw).then(|| access.operation.keyword()));
        match opcode {
            Opcode::Fence => return self.synchronization(access),
            Opcode::Load => {
                self.type_after(" ", body.ty(inst));
                self.text(",");
            }
            _ => {}
        }
        self.typed_values(" ", body, body.operands(inst));
        if is_atomic {
            self.synchronization(access);
        }
        self.word((opcode == Opcode::CmpXchg).then(|| access.failure_ordering.keyword()));
        put!(self, ", align {}", access.align.bytes());
    }

    fn synchronization(&mut self, access: Access) {
        if access.scope != SyncScope::SYSTEM {
            put!(
                self,
                " syncscope({})",
                spelling::quoted(self.module.sync_scope_name(access.scope))
            );
        }
        self.word(Some(access.ordering.keyword()));
    }

    fn exception_handling(&mut self, body: &Body, inst: Inst) {
        let (opcode, operands) = (body.opcode(inst), body.operands(inst));
        if opcode == Opcode::LandingPad {
            self.type_after(" ", body.ty(inst));
            if body.mark(inst) {
                put!(self, "{CONTINUED}cleanup");
            }
            for &clause in operands {
                self.text(CONTINUED);
                let is_filter = body.type_of(self.module, clause).is_array();
                self.typed_values(
                    if is_filter { "filter " } else { "catch " },
                    body,
                    &[clause],
                );
            }
            return;
        }
        self.text(if opcode.is_pad() {
            " within "
        } else {
            " from "
        });
        self.value(body, operands[0]);
        let mut rest = &operands[1..];
        if opcode.is_pad() {
            let unwinds = opcode == Opcode::CatchSwitch && body.mark(inst);
            let listed;
            (listed, rest) = rest.split_at(rest.len() - usize::from(unwinds));
            self.typed_values(" [", body, listed);
            self.text("]");
        }
        match opcode {
            Opcode::CatchRet => self.typed_values(" to ", body, rest),
            Opcode::CatchPad | Opcode::CleanupPad => {}
            _ if rest.is_empty() => self.text(" unwind to caller"),
            _ => self.typed_values(" unwind ", body, rest),
        }
    }

    fn call(&mut self, function: Global, body: &Body, inst: Inst) {
        let module = self.module;
        let (call, parts) = (body.call(inst), body.call_parts(inst));
        if let Some(tail) = call.tail {
            put!(self, "{} ", tail.keyword());
        }
        self.text(body.opcode(inst).keyword());
        self.flags(body.flags(inst));
        self.convention(call.convention);
        self.attributes(module.attributes.result(call.attributes));
        self.code_address_space(
            body.type_of(module, parts.callee)
                .address_space()
                .unwrap_or(0),
        );
        let is_variadic = |ty| module.types.signature(ty).variadic;
        self.type_after(
            " ",
            if is_variadic(call.function_type) {
                call.function_type
            } else {
                body.ty(inst)
            },
        );
        self.text(" ");
        self.value(body, parts.callee);
        self.text("(");
        self.list(
            parts.arguments.iter().enumerate(),
            |printer, (index, &argument)| {
                printer.ty(body.type_of(module, argument));
                printer.attributes(module.attributes.parameter(call.attributes, index));
                printer.text(" ");
                printer.value(body, argument);
            },
        );
        let forwards =
            call.tail == Some(Tail::Must) && is_variadic(module.globals[function].value_type);
        self.close_parameters(forwards, parts.arguments.is_empty());
        self.group_reference(module.attributes.function(call.attributes));
        if !parts.bundles.is_empty() {
            self.text(" [ ");
            self.list(parts.each_bundle(), |printer, (tag, operands)| {
                put!(printer, "{}", spelling::quoted(module.text(tag)));
                printer.typed_values("(", body, operands);
                printer.text(")");
            });
            self.text(" ]");
        }
        let Some((&normal, others)) = parts.destinations.split_first() else {
            return;
        };
        self.text(CONTINUED);
        self.typed_values("to ", body, &[normal]);
        let is_invoke = body.opcode(inst) == Opcode::Invoke;
        self.typed_values(if is_invoke { " unwind " } else { " [" }, body, others);
        self.text(if is_invoke { "" } else { "]" });
    }

    /// After a `gc.relocate`, names the base and the derived pointer that its indices stand for.
    fn relocation_comment(&mut self, body: &Body, inst: Inst) {
        let module = self.module;
        let [callee, token, base, derived] = *body.operands(inst) else {
            return;
        };
        if body.opcode(inst) != Opcode::Call
            || module.intrinsic(callee) != Some(Intrinsic::GcRelocate)
        {
            return;
        }
        let Some(statepoint) = self.statepoints.of(module, body, token) else {
            return;
        };
        let live = lindworm_ir::gc::bundle(module, body, statepoint, "gc-live");
        let live = live.unwrap_or(body.call_parts(statepoint).arguments);
        let pointers = [base, derived]
            .into_iter()
            .filter_map(|index| live.get(module.as_unsigned(index)? as usize));
        self.text(" ; (");
        self.list(pointers, |printer, &pointer| printer.value(body, pointer));
        self.text(")");
    }

    fn described(&mut self, body: &Body, value: Value) {
        match value.as_metadata() {
            Some(id) => self.metadata(id),
            None => self.typed_value(body, value),
        }
        self.text(", ");
    }

    pub(super) fn debug_record(&mut self, body: &Body, record: &DebugRecord) {
        put!(self, "    #{}(", record.kind.keyword());
        match &record.operand {
            _ if record.kind == DebugRecordKind::Label => {}
            DebugOperand::One(value) => self.described(body, *value),
            DebugOperand::List(values) => {
                self.typed_values("!DIArgList(", body, values);
                self.text("), ");
            }
        }
        record_nodes(record).for_each(|value| self.described(body, value));
        self.metadata(record.location);
        self.text(")\n");
    }
}
