//! `lindworm graph`

use std::fmt::Write;
use std::path::PathBuf;

use lindworm_ir::{Block, Body, Error, Global, Module, Opcode, Result};

use crate::files::{self, Input};

#[derive(clap::Args)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    input: PathBuf,

    /// The function to draw, without `@` [default: each one, as a graph of its own]
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,

    /// The file to write; `-` is standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

pub fn main(arguments: &Arguments) -> Result<()> {
    let input = Input::open(&arguments.input)?;
    let module = input.read()?;
    let functions = match &arguments.function {
        Some(name) => vec![input.blame(find(&module, name))?],
        None => module.defined_functions().collect(),
    };
    let printer = lindworm_text::BlockPrinter::new(&module);
    files::write(&arguments.output, |out| {
        functions.iter().try_for_each(|&function| {
            out.write_all(draw(&module, function, &printer.blocks(function)).as_bytes())
        })
    })
}

fn find(module: &Module, name: &str) -> Result<Global> {
    let found = module.globals.find(name.as_bytes());
    let defined = found.filter(|&global| module.globals[global].body().is_some());
    defined.ok_or_else(|| Error::new(format!("the module defines no function @{name}")))
}

fn draw(module: &Module, function: Global, blocks: &[String]) -> String {
    let data = &module.globals[function];
    let body = data.body().expect("a loaded function");
    let name = escaped(&String::from_utf8_lossy(data.name()));
    let mut out = format!(
        "digraph \"{name}\" {{\n  label=\"@{name}\";\n  labelloc=t;\n  \
         node [shape=box, fontname=monospace];\n"
    );
    for (block, text) in body.blocks().zip(blocks) {
        let from = block.index();
        let _ = writeln!(out, "  b{from} [label=\"{}\"];", escaped(text));
        for (position, to) in body.successors(block).enumerate() {
            let label = edge_label(module, body, block, position);
            let label = label.map_or(String::new(), |label| format!(" [label=\"{label}\"]"));
            let _ = writeln!(out, "  b{from} -> b{}{label};", to.index());
        }
    }
    out + "}\n"
}

fn edge_label(module: &Module, body: &Body, block: Block, position: usize) -> Option<String> {
    let terminator = body.terminator(block);
    let word = match (body.opcode(terminator), position) {
        (Opcode::CondBr, _) => ["true", "false"][position],
        (Opcode::Invoke, 1) => "unwind",
        (Opcode::Switch, 0) => "default",
        (Opcode::Switch, _) => {
            let case = module.as_signed(body.operand(terminator, 2 * position))?;
            return Some(case.to_string());
        }
        _ => return None,
    };
    Some(word.into())
}

/// Text for a quoted label, in which nothing is markup. Lines are set flush left.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '&' => out.push_str("&amp;"),
            '\n' => out.push_str("\\l"),
            _ if character.is_control() => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
    out
}
