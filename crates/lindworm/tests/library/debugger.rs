//! DWARF, as gdb and LLVM's verifier see it.

use std::path::Path;
use std::process::Command;

use lindworm::{
    CSignature, CType, DebugVariable, Jit, Level, Module, ModuleBuilder, Options, Type,
};

use crate::output;

fn gdb(commands: &[&str], program: &Path, arguments: &[&str]) -> String {
    let commands = commands.iter().map(|command| format!("-ex={command}"));
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx", "-ex=set breakpoint pending on"]);
    output(
        gdb.args(commands)
            .arg("--args")
            .arg(program)
            .args(arguments),
    )
}

fn assert_shows(seen: &str, expected: &[&str]) {
    for text in expected {
        assert!(seen.contains(text), "no `{text}` in\n{seen}");
    }
}

/// `volume(box)`, with a `byval` parameter, a variable in a scope, and a global.
fn described() -> Module {
    let layout = CType::structure(&[CType::I64, CType::I64, CType::PTR]);
    let mut module = ModuleBuilder::new();
    let (long, shown) = (
        module.debug_scalar("long", &CType::I64),
        module.debug_struct("box"),
    );
    let next = module.debug_pointer(Some(shown));
    module.set_debug_fields(
        shown,
        &layout,
        &[("width", long), ("height", long), ("next", next)],
    );
    let depth = module.global("depth", module.int(Type::I64, 7));
    module.describe_global(depth, "depth", long, ("shapes.toy", 1));

    let volume = module.declare_c(
        "volume",
        &CSignature::new(CType::I64, std::slice::from_ref(&layout)),
    );
    let mut f = module.define(volume);
    f.describe("volume", Some(long), ("shapes.toy", 2));
    f.describe_memory(f.parameter(0), DebugVariable::parameter(0, "box", shown));
    f.set_location(3, 1);
    f.enter_scope();
    let fields = [0, 1].map(|index| f.c_field(&layout, f.parameter(0), index));
    let [width, height] = fields.map(|field| f.load(Type::I64, field));
    let base = f.variable(width);
    f.describe_variable(base, DebugVariable::local("base", long));
    let area = f.mul(width, height);
    f.set(base, area);
    f.set_location(4, 1);
    let depth = f.load(Type::I64, depth);
    let result = f.mul(area, depth);
    f.leave_scope();
    f.ret(result);
    f.finish().unwrap();
    Module::build(module).unwrap()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs support for debuggers")]
fn described_code_runs() {
    #[repr(C)]
    struct Shape(i64, i64, usize);
    let jit = Jit::new();
    jit.set_debugger_support(true);
    let loaded = jit.add(&described()).unwrap();
    let volume = loaded
        .routine::<unsafe extern "C" fn(Shape) -> i64>("volume")
        .unwrap();
    // SAFETY: The function has this signature.
    assert_eq!(unsafe { volume(Shape(3, 5, 0)) }, 105);
}

#[test]
#[ignore = "needs gdb"]
fn gdb_shows_the_variables_of_built_code_in_the_jit() {
    let commands = [
        "break shapes.toy:4",
        "run",
        "print box",
        "print base",
        "print depth",
        "bt",
    ];
    let (tests, only) = (
        std::env::current_exe().unwrap(),
        "debugger::described_code_runs",
    );
    assert_shows(
        &gdb(&commands, &tests, &[only]),
        &[
            "{width = 3, height = 5, next = 0x0}",
            "$2 = 15",
            "$3 = 7",
            "in library::debugger::",
        ],
    );
}

const CXX: &str = "struct Base { virtual ~Base() {} int bits : 3; static int shared; };
int Base::shared = 4;
struct Derived : virtual Base { int grid[2][2] = {{1, 2}, {3, 4}}; };
enum class Sign : char { Minus = -1, Plus };
namespace space { double ratio = 2.5; }
[[gnu::always_inline]] inline int twice(int n) { return n + n; }
int main() {
    static int calls = 6;
    Derived derived; derived.bits = -2;
    Sign sign = Sign::Minus;
    for (int index = 9; index < 10; index++)
        calls += twice(index);
}";

const RUST: &str = "pub enum Shape { Dot, Line(u8), Box { width: i64 } }
#[inline(never)] pub fn pick(all: &[Shape]) -> Option<&Shape> { all.iter().last() }";

fn object(
    directory: &Path,
    name: &str,
    source: &str,
    compiler: &[&str],
    level: Level,
) -> std::path::PathBuf {
    let [input, bitcode, object] = [name, "a.bc", "a.o"].map(|name| directory.join(name));
    std::fs::write(&input, source).unwrap();
    output(
        Command::new(compiler[0])
            .args(&compiler[1..])
            .args(["-g", "-o"])
            .args([&bitcode, &input]),
    );
    let bytes = lindworm::compile(
        std::fs::read(bitcode).unwrap(),
        &Options::new().level(level),
    );
    std::fs::write(&object, bytes.unwrap()).unwrap();
    output(
        Command::new("llvm-dwarfdump-22")
            .arg("--verify")
            .arg(&object),
    );
    object
}

#[test]
#[ignore = "needs clang 22, llvm-dwarfdump and gdb"]
fn clang_and_rustc_give_valid_dwarf_that_gdb_reads() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    for level in ["-Copt-level=0", "-O"] {
        let rustc = ["rustc", "--crate-type=lib", "--emit=llvm-bc", level];
        object(directory, "a.rs", RUST, &rustc, Level::O0);
    }
    let object = object(
        directory,
        "a.cpp",
        CXX,
        &["clang++-22", "-c", "-emit-llvm"],
        Level::O0,
    );
    let program = directory.join("program");
    output(Command::new("g++").arg(object).arg("-o").arg(&program));
    let commands = [
        "break twice",
        "run",
        "bt",
        "up",
        "info locals",
        "print space::ratio",
    ];
    assert_shows(
        &gdb(&commands, &program, &[]),
        &[
            "a.cpp:6",
            "a.cpp:12",
            "index = 9",
            "calls = 6",
            "bits = -2",
            "shared = 4",
            "grid = {{1, 2}, {3, 4}}",
            "sign = Sign::Minus",
            "$1 = 2.5",
        ],
    );
}

const CLASSES: &str = include_str!("../../../../tests/debug/classes.cpp");
const ENUMS: &str = include_str!("../../../../tests/debug/enums.rs");

/// The front end's level, and ours.
const LEVELS: [(&str, Level); 3] = [("0", Level::O0), ("0", Level::O2), ("2", Level::O2)];

/// Checks that gdb's backtrace has these functions and lines, innermost first.
fn assert_frames(seen: &str, expected: &[(&str, &str)]) {
    let mut frames = seen.lines().filter(|line| line.starts_with('#'));
    for (function, place) in expected {
        let frame = frames.next().unwrap_or_default();
        let is_right = frame.contains(&format!(" {function} (")) && frame.ends_with(place);
        assert!(is_right, "no frame for {function} at {place} in\n{seen}");
    }
}

#[test]
#[ignore = "needs clang 22, llvm-dwarfdump and gdb"]
fn gdb_shows_classes_templates_namespaces_and_inlined_frames() {
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join("program");
    let commands = [
        "break stop",
        "run",
        "bt",
        "frame 3",
        "info locals",
        "ptype row",
        "ptype box",
        "print ratio",
        "print chosen",
        "print geo::ratio * 2",
        "print row.at(2)",
        "print shape.area()",
    ];
    for (front, level) in LEVELS {
        let clang = [
            "clang++-22",
            "-std=c++20",
            "-w",
            "-c",
            "-emit-llvm",
            &format!("-O{front}"),
        ];
        let object = object(directory.path(), "a.cpp", CLASSES, &clang, level);
        output(Command::new("g++").arg(object).arg("-o").arg(&program));
        let count = if front == "0" { commands.len() } else { 3 };
        let seen = gdb(&commands[..count], &program, &[]);
        assert_frames(
            &seen,
            &[
                ("stop", "a.cpp:40"),
                ("inner", "a.cpp:43"),
                ("outer", "a.cpp:46"),
                ("main", "a.cpp:63"),
            ],
        );
        if front == "0" {
            assert_shows(
                &seen,
                &[
                    "inner (n=2)",
                    "row = {cells = {1, 2, 3}, static scale = 1.5, static most = 4294967295}",
                    "sign = geometry::v2::Sign::Minus",
                    "wide = geometry::v2::Top",
                    "holder = {inner = {size = 2}}",
                    "member = &Local::field",
                    "method = &virtual Shape::area() const",
                    "struct geometry::v2::Row<short, 3> [with T = short]",
                    "class Box : public Named, public virtual Shape",
                    "$1 = 2.5\n$2 = 8\n$3 = 5\n$4 = 3\n$5 = 9\n",
                ],
            );
        }
    }
}

#[test]
#[ignore = "needs a rustc with LLVM 22 or older, llvm-dwarfdump and gdb"]
fn rust_backtraces_have_inlined_frames_and_gdb_shows_enums() {
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join("program");
    let libraries = output(Command::new("rustc").arg("--print=target-libdir"));
    let files = std::fs::read_dir(libraries.trim()).unwrap();
    let mut files = files.map(|file| file.unwrap().path());
    let is_std = |file: &str| file.contains("/libstd-") && file.ends_with(".so");
    let std = files.find(|file| is_std(&file.to_string_lossy())).unwrap();
    for (front, level) in LEVELS {
        let rustc = [
            "rustc",
            "--edition=2024",
            "--emit=llvm-bc",
            &format!("-Copt-level={front}"),
        ];
        let object = object(directory.path(), "a.rs", ENUMS, &rustc, level);
        let search = format!("-Wl,-rpath,{}", libraries.trim());
        output(
            Command::new("cc")
                .args([&object, &std])
                .args([&search, "-o"])
                .arg(&program),
        );

        let backtrace = output(&mut Command::new(&program));
        let ends = [
            "a::stop",
            "a.rs:23:20",
            "a::shapes::Shape::inner",
            "a.rs:15:13",
            "a::outer",
            "a.rs:29:11",
            "a::main",
            "a.rs:42:15",
        ];
        let matching = backtrace
            .lines()
            .zip(ends)
            .filter(|(line, end)| line.ends_with(end));
        assert_eq!(matching.count(), ends.len(), "{backtrace}");

        // gdb 13 aborts on an enum that lies in pieces, as it does with LLVM's code.
        let locals = if level == Level::O0 {
            "info locals"
        } else {
            "info locals ^[^f]"
        };
        let commands = [
            "break a::stop",
            "run",
            "bt",
            "frame 3",
            locals,
            "print a::shapes::LIMIT",
        ];
        let seen = gdb(&commands, &program, &[]);
        assert_frames(
            &seen,
            &[
                ("a::stop", "a.rs:23"),
                ("a::shapes::Shape::inner", "a.rs:15"),
                ("a::outer<char>", "a.rs:29"),
                ("a::main", "a.rs:42"),
            ],
        );
        // These stay in memory when optimized, in a frame without a frame pointer.
        assert_shows(
            &seen,
            &[
                "line = a::shapes::Shape::Line(2)",
                "dot = a::shapes::Shape::Dot",
                "signed = a::shapes::Signed::Low(1)",
                "none = core::option::Option<&u32>::None",
                "absent = core::option::Option<alloc::string::String>::None",
                "(a::shapes::Plain::Second, 1.5)",
                "text = \"words\"",
                "$1 = 77",
            ],
        );
        if level == Level::O0 {
            assert_shows(&seen, &["frame = a::shapes::Shape::Frame{width: -5}"]);
        }
    }
}

/// The variables of the caller at each call of `stop`, as `name = value`.
fn stops(front: &[&str], level: Level) -> Vec<Vec<String>> {
    const VALUES: &str = include_str!("../../../../tests/debug/values.c");
    const SCRIPT: &str = "break stop\ncommands\nsilent\nup-silently\necho stop\\n\ninfo args\ninfo locals\nprint own\ncontinue\nend\nrun";
    let directory = tempfile::tempdir().unwrap();
    let [program, script] = ["program", "script"].map(|name| directory.path().join(name));
    let clang = [&["clang-22", "-c", "-emit-llvm"], front].concat();
    let object = object(directory.path(), "a.c", VALUES, &clang, level);
    output(Command::new("cc").arg(object).arg("-o").arg(&program));
    std::fs::write(&script, SCRIPT).unwrap();
    let seen = gdb(&[&format!("source {}", script.display())], &program, &[]);
    let variables = |stop: &str| {
        Vec::from_iter(
            stop.lines()
                .filter(|it| it.contains(" = "))
                .map(str::to_owned),
        )
    };
    seen.split("stop\n").skip(1).map(variables).collect()
}

#[test]
#[ignore = "needs clang 22, llvm-dwarfdump and gdb"]
fn optimized_code_shows_the_right_values_or_none() {
    let plain = stops(&["-O0"], Level::O0);
    let all = plain.concat().join("\n");
    assert!(!all.contains("optimized out"), "{all}");
    assert_shows(&all, &["cells = {12, 13, 14}", "aligned = 6", "$1 = 12"]);
    for front in [&["-O2", "-Xclang", "-disable-llvm-passes"][..], &["-O2"]] {
        let optimized = stops(front, Level::O2);
        assert_eq!(optimized.len(), plain.len());
        let mut count = 0;
        for (shown, right) in optimized.iter().zip(&plain) {
            // LLVM's own optimizer drops the last assignments to these two.
            let is_stale = |line: &str| {
                front.len() == 1 && (line.starts_with("flag") || line.starts_with("unused"))
            };
            for line in shown
                .iter()
                .filter(|it| !it.contains("optimized out") && !is_stale(it))
            {
                assert!(right.contains(line), "{front:?}: `{line}` among {right:?}");
                count += 1;
            }
        }
        assert!(2 * count > plain.concat().len(), "{optimized:?}");
    }
}
