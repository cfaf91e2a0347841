//! Modules and single values as text. Each is exported, and goes to the one printer.

use lindworm_ir::{GlobalData, spelling};
use lindworm_text::Part;

use super::export::{Export, Extent};
use crate::prelude::*;

impl Context {
    pub fn print_module(&mut self, index: usize) -> String {
        self.settle_names();
        lindworm_text::print(&self.export(Extent::Module(index), true).module)
    }

    pub fn print_value(&mut self, value: Value) -> String {
        self.settle_names();
        let extent = match value.kind() {
            ValueKind::Constant(_) | ValueKind::Metadata(_) => value
                .as_global()
                .map_or(Extent::Value(value), Extent::Global),
            _ => return self.print_local(value),
        };
        let Export {
            mut module, root, ..
        } = self.export(extent, true);
        let root = root.expect("it was asked for");
        if let Some(node) = root
            .as_metadata()
            .filter(|&it| module.metadata.node(it).is_some())
        {
            module.metadata.named_nodes_mut(b"printed").push(node);
        }
        lindworm_text::print_part(&module, Part::Value(root, None))
    }

    fn print_local(&mut self, value: Value) -> String {
        let value = match value.kind() {
            ValueKind::Wrapped(inst) => inst.into(),
            _ => value,
        };
        let function = self.function_of(value);
        let Some(function) = function.filter(|&it| !self.is_declaration(it)) else {
            return self.print_detached(value);
        };
        let body = self.body(function);
        let copy = match value.as_block() {
            Some(block) => self
                .open
                .blocks(body)
                .position(|it| it == block)
                .map(|it| Block::from_index(it).into()),
            None => {
                let mut insts = self
                    .open
                    .arguments_of(body)
                    .iter()
                    .copied()
                    .chain(self.open.insts(body));
                insts
                    .position(|it| value == it.into())
                    .map(|it| Inst::from_index(it).into())
            }
        };
        let export = self.export(Extent::Global(function), true);
        let function = export.root.and_then(Value::as_global);
        lindworm_text::print_part(
            &export.module,
            Part::Value(copy.expect("it is there"), function),
        )
    }

    /// Lends something that is in no function to one that is made for the purpose.
    fn print_detached(&mut self, value: Value) -> String {
        if let Some(argument) = value
            .as_inst()
            .filter(|_| self.instruction(value).is_none())
        {
            let (ty, name) = (
                self.ir.types.display(self.open.ty(argument)),
                self.open.name(argument),
            );
            return match self.open.argument_place(argument) {
                Some((_, position)) if name.is_empty() => format!("{ty} %{position}"),
                _ => format!("{ty} %{}", spelling::name(name)),
            };
        }
        let ty = self.ir.types.function(Type::VOID, &[], false);
        let function = self.create_global(GlobalData::new(
            b"",
            ty,
            GlobalKind::Function(Default::default()),
        ));
        let own = value
            .as_block()
            .or_else(|| self.open.block_of(value.as_inst()?));
        let block = own.unwrap_or_else(|| self.open.add_block());
        let loose = value.as_inst().filter(|_| own.is_none());
        loose.inspect(|&inst| self.open.place(inst, Place::End(block)));
        self.open.place_block(block, self.body(function), None);
        let text = self.print_local(value);
        loose.inspect(|&inst| self.open.detach(inst));
        own.inspect(|&block| self.open.detach_block(block));
        self.delete_global(function);
        text
    }

    pub fn print_record(&mut self, record: Record) -> String {
        self.settle_names();
        let Some(&(_, Place::Before(inst))) = self.open.record(record) else {
            stop!("the record stands before no instruction");
        };
        let function = self
            .function_of(inst.into())
            .or_stop("the record is in no function");
        let insts = self.open.insts(self.body(function));
        let mut records = insts.flat_map(|it| self.open.records_at(it.into()));
        let position = records.position(|&it| it == record).expect("it is there");
        drop(records);
        let export = self.export(Extent::Global(function), true);
        let function = export
            .root
            .and_then(Value::as_global)
            .expect("it was asked for");
        lindworm_text::print_part(&export.module, Part::Record(function, position))
    }
}
