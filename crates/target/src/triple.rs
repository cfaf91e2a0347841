//! The one reader of triples.
//!
//! Front ends spell them freely, with any vendor or none and with versions after the system's name.
//! So each word is recognized by how it starts, wherever it stands.

use std::str::FromStr;
use std::sync::LazyLock;

use lindworm_ir::{Error, Result};

use crate::host;

/// A family of processors whose data layout we know. We make code for only some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// x86-64, with 64-bit pointers.
    X86_64,
    /// AArch64, little-endian and with 64-bit pointers.
    AArch64,
    /// 32-bit x86.
    X86,
    /// 64-bit RISC-V.
    RiscV64,
    /// 32-bit RISC-V.
    RiscV32,
    /// WebAssembly with 32-bit pointers.
    Wasm32,
    /// AMD's graphics processors.
    AmdGcn,
    /// Nvidia's, with 64-bit pointers.
    Nvptx64,
}

/// An operating system, with the conventions that come with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// Linux.
    Linux,
    /// macOS and Apple's other systems.
    Darwin,
    /// Windows, with Microsoft's C.
    Windows,
    /// Windows, with GNU C.
    MinGw,
    /// The triple names no system.
    Unstated,
    /// Any other, or bare hardware.
    Other,
}

impl System {
    /// Whether it is Windows, with either C.
    #[inline]
    pub fn is_windows(self) -> bool {
        matches!(self, Self::Windows | Self::MinGw)
    }
}

/// What a triple says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triple {
    /// The processor.
    pub family: Family,
    /// The system.
    pub system: System,
}

impl FromStr for Triple {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A JIT asks for this one several times for each module.
        static HOST: LazyLock<Option<Triple>> = LazyLock::new(|| Triple::read(host::TRIPLE).ok());
        let known = HOST.filter(|_| text == host::TRIPLE);
        known.map_or_else(|| Self::read(text), Ok)
    }
}

impl Triple {
    fn read(text: &str) -> Result<Self> {
        let (processor, rest) = text.split_once('-').unwrap_or((text, ""));
        let has_other_sizes = ["x32", "ilp32", "emscripten"]
            .iter()
            .any(|it| rest.ends_with(it));
        let family = family(processor).filter(|_| !has_other_sizes);
        let family =
            family.ok_or_else(|| Error::unsupported(format_args!("the target `{text}`")))?;
        Ok(Self {
            family,
            system: system(rest),
        })
    }
}

fn family(word: &str) -> Option<Family> {
    Some(match word {
        "x86_64" | "x86_64h" | "amd64" => Family::X86_64,
        "aarch64" | "arm64" => Family::AArch64,
        "i386" | "i486" | "i586" | "i686" => Family::X86,
        "riscv64" | "riscv64gc" => Family::RiscV64,
        "riscv32" => Family::RiscV32,
        "wasm32" => Family::Wasm32,
        "amdgcn" => Family::AmdGcn,
        "nvptx64" => Family::Nvptx64,
        _ => return None,
    })
}

/// The system that the words after the processor name.
fn system(words: &str) -> System {
    let says = |starts: &[&str]| {
        let matches = |word: &str| starts.iter().any(|start| word.starts_with(start));
        words.split('-').any(matches)
    };
    let is_unstated = || {
        words
            .split('-')
            .all(|word| matches!(word, "" | "unknown" | "pc" | "elf" | "gnu"))
    };
    match () {
        () if says(&["linux"]) => System::Linux,
        () if is_unstated() => System::Unstated,
        () if says(&["apple", "darwin", "macos", "ios"]) => System::Darwin,
        () if says(&["mingw", "cygwin"]) || says(&["windows"]) && says(&["gnu", "cygnus"]) => {
            System::MinGw
        }
        () if says(&["windows", "win32", "uefi"]) => System::Windows,
        () => System::Other,
    }
}
