//! The one table of data layouts. They are LLVM 22's.

use std::sync::OnceLock;

use lindworm_ir::DataLayout;

use crate::{Family, System, Triple};

/// Pointers that x86 code can mix with its own, which AArch64 has for Windows' sake.
const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";

const AMD_GCN: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
    p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-\
    v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

const FAMILIES: usize = Family::Nvptx64 as usize + 1;
const SYSTEMS: usize = System::Other as usize + 1;

impl Triple {
    /// Its sizes and alignments.
    pub fn data_layout(self) -> &'static DataLayout {
        // A JIT asks for each module that it compiles.
        static PARSED: [[OnceLock<DataLayout>; SYSTEMS]; FAMILIES] =
            [const { [const { OnceLock::new() }; SYSTEMS] }; FAMILIES];
        let parse = || DataLayout::parse(&self.spelled_layout()).expect("the table is well formed");
        PARSED[self.family as usize][self.system as usize].get_or_init(parse)
    }

    fn spelled_layout(self) -> String {
        use {Family::*, System::*};
        let mangling = match self.system {
            Linux | Unstated | Other => 'e',
            Darwin => 'o',
            Windows | MinGw if self.family == X86 => 'x',
            Windows | MinGw => 'w',
        };
        let rest = match (self.family, self.system) {
            (X86_64, _) => "i64:64-i128:128-f80:128-n8:16:32:64-S128",
            (AArch64, Linux | Unstated | Other) => {
                "i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
            }
            (AArch64, Darwin) => "i64:64-i128:128-n32:64-S128-Fn32",
            (AArch64, Windows | MinGw) => "p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32",
            (X86, Linux | Unstated | Other) => "i128:128-f64:32:64-f80:32-n8:16:32-S128",
            (X86, Darwin) => "i128:128-f64:32:64-f80:128-n8:16:32-S128",
            (X86, Windows) => "i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32",
            (X86, MinGw) => "i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32",
            (RiscV64, _) => "p:64:64-i64:64-i128:128-n32:64-S128",
            (RiscV32, _) => "p:32:32-i64:64-n32-S128",
            (Wasm32, _) => "p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
            (AmdGcn, _) => return AMD_GCN.into(),
            (Nvptx64, _) => {
                return "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64".into();
            }
        };
        match self.family {
            X86_64 | AArch64 => format!("e-m:{mangling}-{MIXED_POINTERS}-{rest}"),
            X86 => format!("e-m:{mangling}-p:32:32-{MIXED_POINTERS}-{rest}"),
            _ => format!("e-m:{mangling}-{rest}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    #[ignore = "needs LLVM 22"]
    fn the_layouts_are_those_of_llvm() {
        let triples = "x86_64 x86_64-redhat-linux x86_64-apple-macosx14.0 x86_64-pc-windows-msvc19.33.0 \
            x86_64-w64-mingw32 x86_64-unknown-freebsd aarch64-linux-gnu aarch64-unknown-none arm64-apple-ios \
            aarch64-pc-windows-msvc i686-linux-gnu i386-apple-darwin i686-pc-windows-msvc i686-pc-windows-gnu \
            riscv64-unknown-elf riscv32-unknown-elf wasm32-wasi amdgcn--amdpal nvptx64-nvidia-cuda";
        for triple in triples.split_whitespace() {
            let mut opt = Command::new("opt-22");
            let printed = opt
                .args(["-S", "-mtriple", triple])
                .stdin(Stdio::null())
                .output()
                .unwrap();
            let ours = triple.parse::<Triple>().unwrap().data_layout();
            let line = format!("target datalayout = \"{}\"", ours.as_str());
            assert!(
                String::from_utf8_lossy(&printed.stdout).contains(&line),
                "{triple}"
            );
        }
    }
}
