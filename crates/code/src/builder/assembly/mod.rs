//! Gathers a module's assembly and its functions' fragments, for one run of the system's assembler.

#[cfg(feature = "assembler")]
mod frames;
#[cfg(feature = "assembler")]
mod import;
#[cfg(feature = "assembler")]
mod own_symbols;

#[cfg(feature = "assembler")]
mod run;
#[cfg(feature = "assembler")]
mod versions;

use lindworm_ir::{Error, Global, Result};

use super::CodeBuilder;
use crate::{Binding, CompiledFunction, SectionId, SymbolId, UnwindStep};

/// How the assembler's input names things of ours. A number follows each.
const GLOBAL: &str = "lindworm.global.";
const FRAGMENT: &str = "lindworm.fragment.";
const GROUP: &str = "lindworm.group.";
const RESUME: &str = "lindworm.resume.";

/// What a fragment calls a global. No name of the user's is written into assembly.
pub fn name_in_assembly(global: Global) -> String {
    format!("{GLOBAL}{}", global.index())
}

#[derive(Default)]
pub struct Assembly {
    text: Vec<u8>,
    fragments: Vec<Fragment>,
}

/// Each lies in a section of its own, so that it is kept or discarded with its function.
#[cfg_attr(not(feature = "assembler"), expect(dead_code))]
struct Fragment {
    function: Global,
    start: SymbolId,
    resume: SymbolId,
}

impl CodeBuilder<'_> {
    /// Adds the text of a fragment that comes back to an offset in a section, and gives its symbol.
    pub(super) fn add_fragment(
        &mut self,
        function: Global,
        compiled: &CompiledFunction,
        index: u32,
        section: SectionId,
        resume: u32,
    ) -> SymbolId {
        self.code.directives.is_indivisible = true;
        let number = self.assembly.fragments.len();
        let jump = self.code.target.architecture.facts().assembler.jump;
        // A template may put sections of its own in its function's group.
        let group = self.code.sections[section.index()].group;
        let flags = match group {
            Some(group) => format!("\"axG\",@progbits,{GROUP}{},comdat", group.index()),
            None => "\"ax\"".to_owned(),
        };
        let section_directive = format!(".section {FRAGMENT}{number},{flags}");
        let before = format!(
            "{section_directive}\n.cfi_startproc\n{}# 1 \"{FRAGMENT}{number}\"\n",
            unwind_rules(compiled)
        );
        let after = format!("\n{jump} {RESUME}{number}\n.cfi_endproc\n");
        let text = &redirect_text(&compiled.fragments[index as usize], &section_directive);
        for piece in [before.as_bytes(), text, after.as_bytes()] {
            self.assembly.text.extend_from_slice(piece);
        }
        // Backtraces show this name.
        let name = [
            self.module.globals[function].name(),
            format!(".asm.{number}").as_bytes(),
        ]
        .concat();
        let name = self.code.add_name(&[&name]);
        let fragment = Fragment {
            function,
            start: self.code.add_symbol(name, Binding::Local),
            resume: self.code.add_marker(section, resume.into()),
        };
        let start = fragment.start;
        self.assembly.fragments.push(fragment);
        start
    }

    pub(super) fn add_assembly(&mut self) -> Result<()> {
        if self.assembly.fragments.is_empty() && self.module.assembly.trim_ascii().is_empty() {
            return Ok(());
        }
        self.assemble()
    }

    #[cfg(not(feature = "assembler"))]
    fn assemble(&mut self) -> Result<()> {
        let error = Error::unsupported("assembly, without the library's feature `assembler`,");
        Err(self.blame(0, error))
    }

    /// Has an error name the function of a fragment.
    fn blame(&self, fragment: usize, error: Error) -> Error {
        match self.assembly.fragments.get(fragment) {
            Some(fragment) => error.in_function(self.module.globals[fragment.function].name()),
            None => error,
        }
    }
}

/// A template that has gone to another section comes back with `.text`. That means its fragment.
fn redirect_text(text: &[u8], directive: &str) -> Vec<u8> {
    let mut output = Vec::with_capacity(text.len());
    let mut is_quoted = false;
    for piece in text.split_inclusive(|byte| b";:\n".contains(byte)) {
        let separates = |byte: &u8| byte.is_ascii_whitespace() || b",;".contains(byte);
        let mut words = piece.split(separates).filter(|word| !word.is_empty());
        match (words.next(), words.next()) {
            (Some(b".text"), _) | (Some(b".section"), Some(b".text" | b"\".text\""))
                if !is_quoted =>
            {
                output.extend(directive.bytes());
                output.push(if piece.ends_with(b";") { b';' } else { b'\n' });
            }
            _ => output.extend_from_slice(piece),
        }
        let quotes = piece.iter().filter(|&&byte| byte == b'"').count();
        is_quoted = is_quoted != (quotes % 2 == 1) && !piece.ends_with(b"\n");
    }
    output
}

/// A fragment runs in its function's frame, as the prologue left it.
fn unwind_rules(compiled: &CompiledFunction) -> String {
    let directive = |&(_, step): &(u32, UnwindStep)| match step {
        UnwindStep::Reloaded(_) | UnwindStep::Remember | UnwindStep::Restore => None,
        _ => Some(format!("{step}\n")),
    };
    let key = compiled
        .signs_with_second_key
        .then(|| ".cfi_b_key_frame\n".to_owned());
    key.into_iter()
        .chain(compiled.unwind.iter().map_while(directive))
        .collect()
}
