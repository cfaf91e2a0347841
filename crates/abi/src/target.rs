//! The conventions, and the triples that use them.

use lindworm_ir::{DataLayout, Error, Result};
use lindworm_target::{Family, System, Triple};

use crate::CType;

/// A C calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// System V on x86-64, without AVX.
    SysV,
    /// Arm's standard for AArch64.
    Aapcs64,
    /// Apple's variant of it.
    AppleArm64,
    /// Windows on x86-64, with Microsoft's C.
    Win64,
    /// Windows on x86-64, with GNU C.
    MinGw64,
    /// RISC-V with 64-bit integer and floating-point registers.
    Lp64d,
}

impl Abi {
    /// Refuses a type that this convention lays out or passes by rules of its own, which we lack.
    pub fn check(self, ty: &CType) -> Result<()> {
        let has_own_rules = matches!(self, Self::Win64 | Self::MinGw64 | Self::Lp64d);
        match has_own_rules && ty.as_aggregate().is_some_and(|it| it.holds_bit_field) {
            true => Err(Error::unsupported(
                "on Windows and RISC-V, a C type with a bit-field",
            )),
            false => Ok(()),
        }
    }

    /// The convention of the system that a triple names, with the sizes that go with it.
    pub fn of(name: &str) -> Result<(Self, &'static DataLayout)> {
        let refusal = || Error::unsupported(format_args!("the C ABI of the target `{name}`"));
        let triple: Triple = name.parse().map_err(|_| refusal())?;
        let abi = match (triple.family, triple.system) {
            (Family::X86_64, System::Windows) => Self::Win64,
            (Family::X86_64, System::MinGw) => Self::MinGw64,
            (Family::X86_64, _) => Self::SysV,
            (Family::AArch64, System::Darwin) => Self::AppleArm64,
            (Family::AArch64, System::Linux | System::Unstated | System::Other) => Self::Aapcs64,
            (Family::RiscV64, System::Linux) => Self::Lp64d,
            _ => return Err(refusal()),
        };
        Ok((abi, triple.data_layout()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triple_picks_its_convention_or_is_refused() {
        for (triple, abi) in [
            ("x86_64-linux-gnu", Some(Abi::SysV)),
            ("x86_64-w64-mingw32", Some(Abi::MinGw64)),
            ("x86_64-pc-windows-msvc19.33.0", Some(Abi::Win64)),
            ("aarch64-apple-darwin", Some(Abi::AppleArm64)),
            ("aarch64-pc-windows-msvc", None),
            ("x86_64-linux-gnux32", None),
            ("riscv64-unknown-elf", None),
        ] {
            assert_eq!(Abi::of(triple).ok().map(|it| it.0), abi, "{triple}");
        }
    }
}
