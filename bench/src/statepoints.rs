//! `rewrite-statepoints-for-gc` against LLVM's, on one function with very many safepoints.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::corpus::build_command;
use crate::measure::{least_of, run};

const POINTER: &str = "ptr addrspace(1)";
const POINTERS: usize = 8;

/// Eight pointers, half of them derived, live through every safepoint. Each step replaces one.
fn module(safepoints: usize, branches: bool) -> Result<String> {
    let mut text = format!(
        "declare {POINTER} @next({POINTER})\n\
         declare void @keep({POINTER}) \"gc-leaf-function\"\n\
         define void @f({POINTER} %first, i1 %flag, i64 %index) gc \"statepoint-example\" {{\nb0:\n"
    );
    let mut live = vec!["%first".to_owned(); POINTERS];
    for step in 0..safepoints {
        let (old, after) = (&live[step % POINTERS], step + 1);
        if branches {
            writeln!(
                text,
                "br i1 %flag, label %c{step}, label %b{after}\nc{step}:"
            )?;
        }
        writeln!(text, "%n{step} = call {POINTER} @next({POINTER} {old})")?;
        let mut new = format!("%n{step}");
        if step % 2 == 1 {
            writeln!(
                text,
                "%d{step} = getelementptr i64, {POINTER} {new}, i64 %index"
            )?;
            new = format!("%d{step}");
        }
        if branches {
            writeln!(text, "br label %b{after}\nb{after}:")?;
            writeln!(
                text,
                "%p{step} = phi {POINTER} [ {old}, %b{step} ], [ {new}, %c{step} ]"
            )?;
            new = format!("%p{step}");
        }
        live[step % POINTERS] = new;
    }
    for pointer in live {
        writeln!(text, "call void @keep({POINTER} {pointer})")?;
    }
    Ok(text + "ret void\n}\n")
}

pub fn compare() -> Result<()> {
    let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (input, ours) = (bench.join("target/safepoints.ll"), build_command()?);
    std::fs::create_dir_all(bench.join("target"))?;
    println!("shape     safepoints  LLVM (s)  ours (s)");
    for (shape, branches) in [("straight", false), ("branching", true)] {
        // For 10,000 branches, LLVM takes over five minutes.
        for safepoints in [1_000, 4_000] {
            std::fs::write(&input, module(safepoints, branches)?)?;
            let [llvm, own] = least_of(1, |side| {
                let mut command = Command::new(if side == 0 {
                    Path::new("opt-22")
                } else {
                    &ours
                });
                command.args((side == 1).then_some("opt"));
                command.args([
                    "-passes=rewrite-statepoints-for-gc",
                    "-disable-output",
                    "-disable-verify",
                ]);
                Ok(run(command.arg(&input))?.seconds)
            })?;
            println!("{shape:9} {safepoints:10} {llvm:9.3} {own:9.3}");
        }
    }
    Ok(())
}
