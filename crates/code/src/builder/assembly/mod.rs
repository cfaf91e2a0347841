//! Gathers a module's assembly and its functions' fragments, for one run of the system's assembler.

#[cfg(feature = "assembler")]
mod import;
#[cfg(feature = "assembler")]
mod relocations;
#[cfg(feature = "assembler")]
mod run;

use lindworm_ir::{Error, Global, Result};

use super::CodeBuilder;
use crate::{Architecture, Binding, GroupId, Name, SectionId, SymbolId};

/// How the assembler's input names things of ours. A number follows each.
const GLOBAL: &str = "lindworm.global.";
const FRAGMENT: &str = "lindworm.fragment.";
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
    group: Option<GroupId>,
    start: SymbolId,
    resume: SymbolId,
}

impl CodeBuilder<'_> {
    /// Adds the text of a fragment that comes back to an offset in a section, and gives its symbol.
    pub(super) fn add_fragment(
        &mut self,
        function: Global,
        text: &[u8],
        section: SectionId,
        resume: u32,
    ) -> SymbolId {
        let number = self.assembly.fragments.len();
        // To an unwinder, a fragment is a frame of no size that returns to its function. That address
        // is a constant, 32 bits away, and stands in a column that no register has.
        let (jump, stack_pointer, column) = match self.code.architecture {
            Architecture::X86_64 => ("jmp", 7, 16),
            Architecture::AArch64 => ("b", 31, 96),
        };
        let before = format!(
            ".section {FRAGMENT}{number},\"ax\"\n\
             .cfi_startproc simple\n\
             .cfi_return_column {column}\n\
             .cfi_def_cfa {stack_pointer}, 0\n\
             .cfi_val_encoded_addr {column}, 0x1b, {RESUME}{number}\n\
             # 1 \"{FRAGMENT}{number}\"\n"
        );
        let after = format!("\n{jump} {RESUME}{number}\n.cfi_endproc\n");
        for piece in [before.as_bytes(), text, after.as_bytes()] {
            self.assembly.text.extend_from_slice(piece);
        }
        let fragment = Fragment {
            function,
            group: self.code.sections[section.index()].group,
            start: self.code.add_symbol(Name::default(), Binding::Private),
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
