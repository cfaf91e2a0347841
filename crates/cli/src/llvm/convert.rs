//! `llvm-as` and `llvm-dis`, and how LLVM's tools write a module.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use lindworm_ir::{Error, Module, Result};

use crate::files::{self, Input};

/// Turns LLVM's text into bitcode.
#[derive(clap::Parser)]
#[command(name = "llvm-as")]
pub struct Assemble {
    /// The text; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,

    /// The file to write [default: the input's name with `.bc`]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write bitcode even to a terminal
    #[arg(short)]
    force: bool,

    /// Only check the input
    #[arg(long)]
    disable_output: bool,

    /// The data layout, in place of the module's
    #[arg(long, value_name = "LAYOUT")]
    data_layout: Option<String>,
}

pub fn assemble(arguments: Assemble) -> Result<()> {
    let input = Input::open(&arguments.input)?;
    let module = input.read_with(|module| set_layout(module, arguments.data_layout.as_deref()))?;
    if arguments.disable_output {
        return Ok(());
    }
    let beside = || named_after(&arguments.input, &["ll"], "bc");
    let output = arguments.output.unwrap_or_else(beside);
    write_bitcode(&module, &output, arguments.force)
}

/// Turns LLVM's bitcode into text.
#[derive(clap::Parser)]
#[command(name = "llvm-dis")]
pub struct Disassemble {
    /// The bitcode files; `-` is standard input
    #[arg(default_value = "-")]
    inputs: Vec<PathBuf>,

    /// The file to write, for a single input [default: the input's name with `.ll`]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Accepted for LLVM's sake: text may always go to a terminal
    #[arg(short)]
    force: bool,

    /// Only check the input
    #[arg(long)]
    disable_output: bool,
}

pub fn disassemble(arguments: Disassemble) -> Result<()> {
    if arguments.inputs.len() > 1 && arguments.output.is_some() {
        return Err(Error::new("-o takes the text of a single input"));
    }
    for path in &arguments.inputs {
        let input = Input::open(path)?;
        if !lindworm_bitcode::is_bitcode(input.bytes()) {
            let other = || Error::new("this is not LLVM bitcode; `llvm-as` makes that from text");
            return input.blame(Err(
                lindworm_driver::mistaken_for_ir(input.bytes()).unwrap_or_else(other)
            ));
        }
        let module = input.read()?;
        if !arguments.disable_output {
            let beside = named_after(path, &["bc"], "ll");
            write_text(&module, arguments.output.as_ref().unwrap_or(&beside))?;
        }
    }
    Ok(())
}

pub fn set_layout(module: &mut Module, layout: Option<&str>) -> Result<()> {
    if let Some(layout) = layout {
        let layout = lindworm_ir::DataLayout::parse(layout)?;
        module.types.set_data_layout(layout);
    }
    Ok(())
}

/// The default output: the input with `extension` in place of a `usual` one, or else after it.
pub fn named_after(input: &Path, usual: &[&str], extension: &str) -> PathBuf {
    match input.extension() {
        _ if files::is_standard(input) => input.into(),
        Some(old) if usual.iter().any(|&usual| old == usual) => input.with_extension(extension),
        _ => input.with_added_extension(extension),
    }
}

fn write_text(module: &Module, path: &Path) -> Result<()> {
    files::write(path, |out| {
        out.write_all(lindworm_text::print(module).as_bytes())
    })
}

fn write_bitcode(module: &Module, path: &Path, force: bool) -> Result<()> {
    if files::is_standard(path) && std::io::stdout().is_terminal() && !force {
        crate::report(format_args!(
            "warning: bitcode is not written to a terminal without -f\n"
        ));
        return Ok(());
    }
    let bytes = lindworm_bitcode::write(module)?;
    files::write(path, |out| out.write_all(&bytes))
}

/// The flags of a tool that writes either form.
#[derive(clap::Args)]
pub struct Output {
    /// The file to write; `-` is standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    path: PathBuf,

    /// Write text, not bitcode
    #[arg(short = 'S')]
    text: bool,

    /// Write bitcode even to a terminal
    #[arg(short)]
    force: bool,
}

impl Output {
    pub fn write(&self, module: &Module) -> Result<()> {
        if self.text {
            write_text(module, &self.path)
        } else {
            write_bitcode(module, &self.path, self.force)
        }
    }
}
