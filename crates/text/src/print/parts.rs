//! Single values of a module as text.

use lindworm_ir::{Global, Module, Opcode, Value, ValueKind};

use super::{LocalNames, Numbering, Printer};

/// Something to print by itself.
#[derive(Clone, Copy)]
pub enum Part {
    /// A value, with the function that it belongs to if it is local.
    Value(Value, Option<Global>),
    /// One of a function's debug records, by its position.
    Record(Global, usize),
}

/// The definition of a global, instruction, block or node; anything else as an operand.
pub fn print_part(module: &Module, part: Part) -> String {
    let numbering = Numbering::new(module);
    let mut printer = Printer::new(module, &numbering);
    match part {
        Part::Value(value, None) => printer.shared_value(value),
        Part::Value(value, Some(function)) => printer.local_value(function, value),
        Part::Record(function, position) => {
            let body = module.globals[function].body().expect("a loaded body");
            printer.locals = LocalNames::new(body);
            printer.debug_record(body, &body.debug_records[position]);
            return printer.out.trim().to_owned();
        }
    }
    printer.out
}

impl Printer<'_> {
    fn shared_value(&mut self, value: Value) {
        match (value.as_global(), value.kind()) {
            (Some(global), _) if self.module.globals[global].as_function().is_some() => {
                self.function(global)
            }
            (Some(global), _) => self.data_global(global),
            (_, ValueKind::Constant(constant)) => self.typed_constant(constant),
            (_, ValueKind::Metadata(id)) => {
                self.metadata(id);
                if self.numbering.node_numbers.contains_key(&id) {
                    self.text(" = ");
                    self.node(id);
                }
            }
            _ => self.text("<badref>"),
        }
    }

    fn local_value(&mut self, function: Global, value: Value) {
        let body = self.module.globals[function].body().expect("a loaded body");
        self.locals = LocalNames::new(body);
        match value.kind() {
            ValueKind::Inst(inst) if body.opcode(inst) != Opcode::Argument => {
                self.statement(function, body, inst)
            }
            ValueKind::Block(block) => {
                put!(self, "\n{}:\n", self.locals.block(block));
                self.instructions(function, body, block);
            }
            _ => self.typed_value(body, value),
        }
    }
}
