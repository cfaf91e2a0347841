//! The choice of an object format, which goes with the system.

use lindworm_code::{Code, Format, SymbolModel};
use lindworm_ir::{Error, Result};
use lindworm_target::{System, Target};

/// The rules by which code for a target is gathered. Inline assembly is always read back from ELF.
pub fn format(target: Target) -> Format {
    let elf = lindworm_elf::format(target.architecture);
    match target.system {
        System::Linux => elf,
        _ => Format {
            marks: None,
            properties: |_| None,
            kind_by_name: |_| None,
            far_section: |_| None,
            ..elf
        },
    }
}

/// Objects for Windows and for macOS have one way each to reach symbols, in programs and libraries alike.
pub fn symbol_model(target: Target, asked: SymbolModel) -> SymbolModel {
    match (target.system, asked) {
        (System::Linux, _) | (_, SymbolModel::Jit) => asked,
        (System::Darwin, _) => SymbolModel::Pic,
        _ => SymbolModel::Static,
    }
}

/// The bytes of an object in the format of the code's system.
pub fn write_object(code: Code) -> Result<Vec<u8>> {
    match code.target().system {
        System::Linux => lindworm_elf::write(code),
        #[cfg(feature = "coff")]
        System::Windows | System::MinGw => lindworm_coff::write(code),
        #[cfg(feature = "macho")]
        System::Darwin => lindworm_macho::write(code),
        _ => Err(Error::unsupported(format!(
            "without the library's feature `objects`, an object for {}",
            code.target()
        ))),
    }
}

/// Refuses to write assembly for a system whose objects are not ELF.
pub fn check_listable(target: Target) -> Result<()> {
    match target.system {
        System::Linux => Ok(()),
        _ => Err(Error::unsupported(format!("assembly output for {target}"))),
    }
}
