//! The names of parameters, instructions and blocks.
//!
//! In a function each is unique, by a number if need be. Most clients never read one back, so a name
//! is only noted when it is given, and the numbers are worked out, in that order, when first needed.

use rustc_hash::FxHashMap;

use crate::prelude::*;

#[derive(Default)]
pub(super) struct LocalNames {
    unsettled: Vec<Value>,
    tables: FxHashMap<Global, Table>,
}

#[derive(Default)]
struct Table {
    /// Who took each name last. It may have another by now, or have left the function.
    holders: FxHashMap<Box<[u8]>, Value>,
    last_suffix: usize,
}

impl Context {
    fn local_name(&self, value: Value) -> &[u8] {
        match value.kind() {
            ValueKind::Inst(inst) => self.open.name(inst),
            ValueKind::Block(block) => self.open.block_name(block),
            _ => &[],
        }
    }

    #[inline]
    fn store_name(&mut self, value: Value, name: &[u8]) {
        match value.kind() {
            ValueKind::Inst(inst) => self.open.set_name(inst, name),
            ValueKind::Block(block) => self.open.set_block_name(block, name),
            _ => {}
        }
    }

    pub fn name(&mut self, value: Value) -> Vec<u8> {
        if let Some(global) = value.as_global() {
            return self.node(global).name.to_vec();
        }
        self.settle_names();
        self.local_name(value).to_vec()
    }

    pub fn rename(&mut self, value: Value, name: &[u8]) {
        if let Some(global) = value.as_global() {
            if *self.node(global).name != *name {
                self.rename_global(global, name);
            }
            return;
        }
        if !self.local_name(value).is_empty() {
            self.settle_names();
            self.store_name(value, b"");
        }
        self.give_name(value, name);
    }

    /// Names something that has no name.
    #[inline]
    pub fn give_name(&mut self, value: Value, name: &[u8]) {
        if !name.is_empty() && !self.discards_names && self.type_of(value) != Type::VOID {
            self.store_name(value, name);
            self.names.unsettled.push(value);
        }
    }

    /// Notes that something has come into a function, with all that it holds.
    pub fn note_arrival(&mut self, value: Value) {
        let insts = value
            .as_block()
            .into_iter()
            .flat_map(|it| self.open.block_insts(it));
        self.names
            .unsettled
            .extend([value].into_iter().chain(insts.map(Value::from)));
    }

    pub(super) fn forget_erased_names(&mut self) {
        self.names.unsettled.retain(|&it| !self.open.is_erased(it));
        let globals = &self.globals;
        self.names
            .tables
            .retain(|it, _| globals[it.index()].body.is_some());
    }

    pub fn settle_names(&mut self) {
        let mut names = std::mem::take(&mut self.names);
        for value in names.unsettled.drain(..) {
            let wanted = self.local_name(value);
            let Some(function) = self.function_of(value).filter(|_| !wanted.is_empty()) else {
                continue;
            };
            let table = names.tables.entry(function).or_default();
            let holds = |other: Value, name: &[u8]| {
                other != value
                    && self.function_of(other) == Some(function)
                    && self.local_name(other) == name
            };
            let mut name = Box::<[u8]>::from(wanted);
            while table.holders.get(&name).is_some_and(|&it| holds(it, &name)) {
                table.last_suffix += 1;
                name = [wanted, table.last_suffix.to_string().as_bytes()]
                    .concat()
                    .into();
            }
            if *name != *wanted {
                self.store_name(value, &name);
            }
            table.holders.insert(name, value);
        }
        self.names = names;
    }
}
