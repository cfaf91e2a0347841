//! Writes the headers. One declares everything, and each of LLVM's names includes that.

use std::fmt::Write;

use crate::declarations::{Function, Missing};
use crate::passing::{c_parameters, c_type};
use crate::read;
use crate::types::Types;

const NAMES: &str = "Analysis BitReader BitWriter Comdat Core DebugInfo Disassembler \
    DisassemblerTypes Error ErrorHandling ExecutionEngine ExternC IRReader LLJIT LLJITUtils Linker Object Orc \
    OrcEE Remarks Support TargetMachine Transforms/PassBuilder Types";

/// Each list of targets that clients expand, by its file and its macro.
const LISTS: [(&str, &str); 4] = [
    ("Targets", "LLVM_TARGET"),
    ("AsmPrinters", "LLVM_ASM_PRINTER"),
    ("AsmParsers", "LLVM_ASM_PARSER"),
    ("Disassemblers", "LLVM_DISASSEMBLER"),
];

/// Each header's path and text.
pub fn write(types: &Types, functions: &[Function], missing: &[Missing]) -> Vec<(String, String)> {
    let everything = read("declarations/api.h")
        .replace("@TYPES@\n", &types.in_c())
        .replace("@FUNCTIONS@\n", &prototypes(types, functions, missing));
    let mut files = vec![
        ("llvm-c/Lindworm.h".into(), everything),
        ("llvm-c/DataTypes.h".into(), read("declarations/integers.h")),
        ("llvm-c/Target.h".into(), read("declarations/target.h")),
        (
            "llvm/Config/llvm-config.h".into(),
            read("declarations/config.h"),
        ),
    ];
    for name in NAMES.split(' ') {
        let inner = match name {
            "ExecutionEngine"
            | "TargetMachine"
            | "Orc"
            | "OrcEE"
            | "LLJIT"
            | "LLJITUtils"
            | "Transforms/PassBuilder" => "Target",
            _ => "Lindworm",
        };
        files.push((
            format!("llvm-c/{name}.h"),
            format!("#include \"llvm-c/{inner}.h\"\n"),
        ));
    }
    for (file, each) in LISTS {
        let text = format!("{each}(AArch64)\n{each}(X86)\n#undef {each}\n");
        files.push((format!("llvm/Config/{file}.def"), text));
    }
    files
}

fn prototypes(types: &Types, functions: &[Function], missing: &[Missing]) -> String {
    let mut text = String::new();
    for function in functions {
        let mut list = Vec::new();
        for (name, ty) in &function.parameters {
            // Capitals keep the names apart from C's keywords and from clients' macros.
            let name = String::from_iter(name.split('_').map(capitalized));
            let count = if name.is_empty() { "" } else { "Count" };
            for (ty, suffix) in c_parameters(types, ty).iter().zip(["", count]) {
                list.push(format!("{ty} {name}{suffix}").trim().replace("* ", "*"));
            }
        }
        let list = if list.is_empty() {
            "void".into()
        } else {
            list.join(", ")
        };
        let result = c_type(types, &function.result);
        _ = writeln!(text, "{result} {}({list});", function.name);
    }
    text += "\n/* lindworm lacks these. Each returns an error if it can, and otherwise stops. */\n";
    for it in missing {
        _ = writeln!(text, "{} {}({});", it.result, it.name, it.parameters);
    }
    text
}

fn capitalized(word: &str) -> String {
    let (first, rest) = word.split_at(word.len().min(1));
    first.to_uppercase() + rest
}
