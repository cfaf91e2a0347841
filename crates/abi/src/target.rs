//! The conventions, and the triples that use them.

use std::str::FromStr;
use std::sync::OnceLock;

use lindworm_ir::{DataLayout, Error, Result};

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

impl FromStr for Abi {
    type Err = Error;

    fn from_str(triple: &str) -> Result<Self> {
        let mut words = triple.split('-');
        let processor = words.next().unwrap_or_default();
        let says = |starts: &[&str]| {
            let matches = |word: &str| starts.iter().any(|start| word.starts_with(start));
            words.clone().any(matches)
        };
        let is_windows = says(&["windows", "win32", "mingw", "cygwin", "uefi"]);
        let has_short_pointers = triple.ends_with("x32") || triple.ends_with("ilp32");
        match processor {
            _ if has_short_pointers => None,
            "x86_64" | "amd64" if !is_windows => Some(Self::SysV),
            "x86_64" | "amd64" if says(&["gnu", "mingw", "cygwin"]) => Some(Self::MinGw64),
            "x86_64" | "amd64" => Some(Self::Win64),
            "aarch64" | "arm64" if says(&["apple", "darwin"]) => Some(Self::AppleArm64),
            "aarch64" | "arm64" if !is_windows => Some(Self::Aapcs64),
            "riscv64" | "riscv64gc" if says(&["linux", "freebsd"]) => Some(Self::Lp64d),
            _ => None,
        }
        .ok_or_else(|| Error::unsupported(format_args!("the C ABI of the target `{triple}`")))
    }
}

impl Abi {
    /// The triple of the system that this process runs on.
    pub const HOST_TRIPLE: &str = {
        let (is_x86, is_arm) = (cfg!(target_arch = "x86_64"), cfg!(target_arch = "aarch64"));
        match () {
            () if cfg!(not(target_pointer_width = "64")) => "unknown",
            () if is_x86 && cfg!(target_os = "linux") => "x86_64-unknown-linux-gnu",
            () if is_x86 && cfg!(windows) => "x86_64-pc-windows-msvc",
            () if is_arm && cfg!(target_os = "linux") => "aarch64-unknown-linux-gnu",
            () if is_arm && cfg!(target_os = "macos") => "arm64-apple-macosx",
            () if cfg!(target_arch = "riscv64") => "riscv64-unknown-linux-gnu",
            () => "unknown",
        }
    };

    /// The sizes and alignments that go with the convention.
    pub fn data_layout(self) -> DataLayout {
        static PARSED: [OnceLock<DataLayout>; 6] = [const { OnceLock::new() }; 6];
        const X86: &str = "i64:64-i128:128-f80:128-n8:16:32:64-S128";
        let (mangling, rest) = match self {
            Self::SysV => ('e', X86),
            Self::Win64 | Self::MinGw64 => ('w', X86),
            Self::Aapcs64 => ('e', "i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"),
            Self::AppleArm64 => ('o', "i64:64-i128:128-n32:64-S128-Fn32"),
            Self::Lp64d => ('e', "i64:64-i128:128-n32:64-S128"),
        };
        let pointers = match self {
            Self::Lp64d => "p:64:64",
            _ => "p270:32:32-p271:32:32-p272:64:64",
        };
        let parse = || DataLayout::parse(&format!("e-m:{mangling}-{pointers}-{rest}"));
        let parsed = PARSED[self as usize].get_or_init(|| parse().expect("well formed"));
        parsed.clone()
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
            assert_eq!(triple.parse().ok(), abi, "{triple}");
        }
    }
}
