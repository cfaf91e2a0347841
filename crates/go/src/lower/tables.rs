//! What the runtime is told of the whole program: its `programTables`, and the collector's roots.

use lindworm::{ModuleBuilder, Type};

use super::Unit;
use super::data::{CONSTANTS, Spot};
use super::declarations::Code;
use crate::source::Result;

impl Unit<'_> {
    /// Makes room for one of the tables, and gives the place of each of its entries.
    fn table(
        &mut self,
        module: &ModuleBuilder,
        index: u64,
        count: usize,
        size: u64,
    ) -> impl Iterator<Item = Spot> + use<> {
        let first = self.data.reserve(CONSTANTS, size * count as u64, 8);
        self.data.put_slice(
            module,
            Spot {
                region: CONSTANTS,
                offset: 24 * index,
            },
            first,
            count as u64,
        );
        (0..count as u64).map(move |it| first.after(size * it))
    }

    pub fn write_tables(&mut self, module: &ModuleBuilder) {
        self.link_pointer_types();
        let functions = self.functions.all.clone();
        self.table(module, 0, functions.len(), 16)
            .zip(functions)
            .for_each(|(entry, code)| self.put_function(entry, code));
        let is_asked = self.reflection.names_functions || !self.reflection.callers.is_empty();
        for (index, entry) in self
            .table(
                module,
                1,
                if is_asked {
                    self.functions.taken.len()
                } else {
                    0
                },
                24,
            )
            .enumerate()
        {
            let code = self.functions.taken[index];
            self.data.put_address(entry, code.function.into());
            self.data.put_word(entry.after(8), code.number as u64);
            self.reflection
                .callers
                .get(index)
                .into_iter()
                .for_each(|&thunk| self.data.point(module, entry.after(16), thunk));
        }
        for (index, entry) in self
            .table(module, 2, self.reflection.receivers.len(), 16)
            .enumerate()
        {
            let (descriptor, thunk) = self.reflection.receivers[index];
            self.data.point(module, entry, descriptor);
            self.data.put_address(entry.after(8), thunk.into());
        }
        let unnamed = Vec::from_iter(
            self.descriptors
                .all
                .iter()
                .filter(|it| !self.types.has_name(it.0))
                .map(|it| it.1),
        );
        self.table(module, 3, unnamed.len(), 4)
            .zip(unnamed)
            .for_each(|(entry, spot)| self.data.put_offset(entry, spot));
    }

    /// Writes a `Func`.
    fn put_function(&mut self, entry: Spot, code: Code) {
        let source = &code.instance.body.functions[code.id];
        let file = self.sources.file_at(source.position);
        let path = std::path::absolute(&file.path)
            .ok()
            .filter(|_| !file.is_ours);
        let name = self.text(&[&*code.instance.name, &source.suffix].concat());
        let path = self.text(
            path.as_ref()
                .and_then(|it| it.to_str())
                .unwrap_or(&file.path),
        );
        self.data.put_offset(entry, name);
        self.data.put_offset(entry.after(4), path);
        self.data.put(
            entry.after(8),
            &file.line_and_column(source.position).0.to_le_bytes(),
        );
        self.data.put(
            entry.after(12),
            &[u8::from(source.is_wrapper || source.statements.is_none())],
        );
    }

    /// `main` hands the runtime the code with which goroutines start, and the variables with pointers.
    pub fn define_main(&mut self, module: &mut ModuleBuilder, entry: Code) -> Result<()> {
        let roots = std::mem::take(&mut self.data.roots);
        let first = self.data.reserve(CONSTANTS, 24 * roots.len() as u64, 8);
        for (index, &(variable, layout, size)) in (0..).zip(&roots) {
            self.data.point(module, first.after(24 * index), variable);
            self.data.point(module, first.after(24 * index + 8), layout);
            self.data.put_word(first.after(24 * index + 16), size);
        }
        let parameters = [Type::I32, Type::PTR, Type::PTR, Type::PTR, Type::I64];
        let start = module.declare(
            "lindworm_go_start",
            module.function_type(Type::I32, &parameters),
        );
        let main = module.declare("main", module.function_type(Type::I32, &parameters[..2]));
        let mut f = module.define(main);
        let (first, count) = (
            self.data.address(&f, first),
            f.int(Type::I64, roots.len() as i64),
        );
        let status = f.call(
            start,
            &[
                f.parameter(0),
                f.parameter(1),
                entry.function.into(),
                first,
                count,
            ],
        );
        f.ret(status);
        Ok(f.finish()?)
    }
}
