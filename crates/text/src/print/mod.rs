//! The printer. Its text is that of LLVM 22's `llvm-dis`.

/// Appends formatted text to a printer's output, which cannot fail.
macro_rules! put {
    ($printer:expr, $($text:tt)+) => {{
        let _ = std::fmt::Write::write_fmt(&mut $printer.out, format_args!($($text)+));
    }};
}

mod attributes;
mod constants;
mod globals;
mod instructions;
mod locals;
mod metadata;
mod numbering;
mod parts;

use lindworm_ir::graph::Graph;
use lindworm_ir::spelling::{self, TypeSpelling};
use lindworm_ir::verify::Statepoints;
use lindworm_ir::{Block, Body, Global, GlobalKind, Module, Type};

use locals::LocalNames;
use numbering::Numbering;

pub use parts::{Part, print_part};

/// A whole module as text. Its bodies must be loaded.
pub fn print(module: &Module) -> String {
    let numbering = Numbering::new(module);
    let mut printer = Printer::new(module, &numbering);
    printer.whole_module();
    printer.out
}

/// One function as text, with the numbers that it has in its module's.
pub fn print_function(module: &Module, function: Global) -> String {
    let numbering = Numbering::new(module);
    let mut printer = Printer::new(module, &numbering);
    printer.function(function);
    printer.out
}

/// Prints functions block by block, with the numbers that they have in their module's text.
pub struct BlockPrinter<'m> {
    module: &'m Module,
    numbering: Numbering,
}

impl<'m> BlockPrinter<'m> {
    /// Numbers the module, once.
    pub fn new(module: &'m Module) -> Self {
        let numbering = Numbering::new(module);
        Self { module, numbering }
    }

    /// The text of each block of a loaded function: a line with its label, then its instructions.
    pub fn blocks(&self, function: Global) -> Vec<String> {
        let Some(body) = self.module.globals[function].body() else {
            return Vec::new();
        };
        let mut printer = Printer::new(self.module, &self.numbering);
        printer.locals = LocalNames::new(body);
        let print_block = |block| {
            put!(printer, "{}:\n", printer.locals.block(block));
            printer.instructions(function, body, block);
            std::mem::take(&mut printer.out)
        };
        body.blocks().map(print_block).collect()
    }
}

struct Printer<'m> {
    module: &'m Module,
    numbering: &'m Numbering,
    /// Those of the body being printed.
    locals: LocalNames,
    statepoints: Statepoints,
    out: String,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module, numbering: &'m Numbering) -> Self {
        Self {
            module,
            numbering,
            locals: LocalNames::default(),
            statepoints: Statepoints::default(),
            out: String::new(),
        }
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Writes a space and a word, if there is a word.
    fn word(&mut self, word: Option<&str>) {
        if let Some(word) = word {
            put!(self, " {word}");
        }
    }

    fn spelled(&self, ty: Type) -> TypeSpelling<'m> {
        self.module
            .types
            .display(ty)
            .numbering(&self.numbering.struct_numbers)
    }

    fn ty(&mut self, ty: Type) {
        let spelled = self.spelled(ty);
        put!(self, "{spelled}");
    }

    /// Writes items with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index == 0 { "" } else { ", " });
            write(self, item);
        }
    }

    /// Writes a blank line and then a line for each item, if there are any.
    fn section<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index == 0 { "\n" } else { "" });
            write(self, item);
            self.text("\n");
        }
    }

    fn whole_module(&mut self) {
        let (module, numbering) = (self.module, self.numbering);
        self.heading();
        let structs = numbering
            .nameless_structs
            .iter()
            .chain(&numbering.named_structs);
        self.section(structs, |printer, &ty| {
            let spelled = printer.spelled(ty);
            put!(printer, "{spelled} = type {}", spelled.fields());
        });
        for comdat in numbering
            .comdats
            .iter()
            .map(|comdat| &module.comdats[comdat.index()])
        {
            put!(
                self,
                "\n${} = comdat {}\n",
                spelling::name(&comdat.name),
                comdat.selection.keyword()
            );
        }
        let of_kind = |is_it: fn(&GlobalKind) -> bool| {
            module
                .globals
                .ids()
                .filter(move |&global| is_it(&module.globals[global].kind))
        };
        self.section(
            of_kind(|kind| matches!(kind, GlobalKind::Variable(_))),
            Self::data_global,
        );
        self.section(
            of_kind(|kind| matches!(kind, GlobalKind::Alias(_))),
            Self::data_global,
        );
        self.section(
            of_kind(|kind| matches!(kind, GlobalKind::IFunc(_))),
            Self::data_global,
        );
        for function in of_kind(|kind| matches!(kind, GlobalKind::Function(_))) {
            self.text("\n");
            self.function(function);
        }
        self.section(
            numbering.groups.iter().enumerate(),
            |printer, (number, &set)| {
                put!(printer, "attributes #{number} = {{");
                printer.attribute_group(set);
                printer.text(" }");
            },
        );
        self.section(&module.metadata.named, Self::named_metadata);
        self.section(
            numbering.nodes.iter().enumerate(),
            |printer, (number, &id)| {
                put!(printer, "!{number} = ");
                printer.node(id);
            },
        );
    }

    fn heading(&mut self) {
        let module = self.module;
        let identifier = String::from_utf8_lossy(&module.identifier);
        if !identifier.is_empty() && !identifier.contains(['\n', '\r']) {
            put!(self, "; ModuleID = '{identifier}'\n");
        }
        let directives = [
            ("source_filename", &module.source_filename[..]),
            (
                "target datalayout",
                module.types.data_layout().as_str().as_bytes(),
            ),
            ("target triple", module.triple.as_bytes()),
        ];
        for (directive, text) in directives.into_iter().filter(|(_, text)| !text.is_empty()) {
            put!(self, "{directive} = {}\n", spelling::quoted(text));
        }
        self.section(
            module.assembly.split_inclusive(|&byte| byte == b'\n'),
            |printer, line| {
                put!(
                    printer,
                    "module asm {}",
                    spelling::quoted(line.strip_suffix(b"\n").unwrap_or(line))
                );
            },
        );
    }

    fn body(&mut self, function: Global, body: &Body) {
        self.statepoints = Statepoints::default();
        let mut graph = Graph::default();
        // A body that is being built may have blocks that are empty, or go on after a terminator.
        graph.compute_from(body.block_count(), |block| {
            let insts = body.block_insts(block);
            let terminators = insts.filter(|&inst| body.opcode(inst).is_terminator());
            terminators.flat_map(|inst| body.destinations(inst))
        });
        self.text(" {");
        for block in body.blocks() {
            if block != Block::ENTRY {
                self.text("\n");
                self.label_and_predecessors(block, graph.predecessors(block));
            } else if !body.block_name(block).is_empty() {
                put!(self, "\n{}:", self.locals.block(block));
            }
            self.text("\n");
            self.instructions(function, body, block);
        }
        self.text("}\n");
    }

    fn label_and_predecessors(&mut self, block: Block, predecessors: &[Block]) {
        put!(self, "{:<49} ; ", format!("{}:", self.locals.block(block)));
        self.text(if predecessors.is_empty() {
            "No predecessors!"
        } else {
            "preds = "
        });
        self.list(predecessors.iter().rev(), |printer, &from| {
            put!(printer, "%{}", printer.locals.block(from))
        });
    }
}
