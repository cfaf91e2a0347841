//! gdb and perf.

use crate::support::*;
use lindworm_code::Referent;
use lindworm_jit::Linker;

#[test]
fn the_perf_map_lists_functions() {
    let linker = Linker::new();
    linker.set_perf_map(true);
    let mut program = Program::default();
    program.function("two\nlines", returning(1));
    let module = program.load(&linker);
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert!(
        map.ends_with(&format!(
            "{:x} 6 two?lines\n",
            find(&module, "two\nlines").0
        )),
        "{map}"
    );
}

#[test]
#[ignore = "needs gdb"]
fn gdb_stops_in_generated_code_and_walks_out_of_it() {
    let commands = [
        "set breakpoint pending on",
        "break generated_inner",
        "run",
        "backtrace",
        "continue",
    ];
    let mut gdb = vec!["gdb", "-nx", "-batch"];
    gdb.extend(
        commands
            .into_iter()
            .flat_map(|command| ["-ex", command])
            .chain(["--args"]),
    );
    if let Some(output) = in_own_process(&gdb) {
        let frame = |number| {
            output
                .lines()
                .find(|line| line.starts_with(number))
                .unwrap_or("")
        };
        assert!(frame("#0").contains("generated_inner"), "{output}");
        assert!(frame("#1").contains("generated_outer"), "{output}");
        return assert!(
            frame("#2").contains("call") && output.contains("1 passed"),
            "{output}"
        );
    }
    let linker = Linker::new();
    linker.set_debugger_support(true);
    let mut program = Program::default();
    let inner = program.function("generated_inner", returning(5));
    program.function("generated_outer", calling(Referent::Global(inner)));
    let [first, second, third] = [(); 3].map(|()| program.load(&linker));
    drop((second, third));
    assert_eq!(find(&first, "generated_outer").call(), 5);
}
