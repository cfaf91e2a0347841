//! Random C signatures, calling and called by the system's C compiler, and by clang for other systems.
//!
//! Generated code moves each value between the call and a row of `slots`, where C checks it. So a
//! mistake in one direction cannot be undone by the same mistake in the other.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use lindworm::{
    CSignature, CType, FunctionBuilder, Jit, Level, Module, ModuleBuilder, Options, Type, Value,
};

const SIGNATURES: usize = 200;
const ROW: u64 = 4096;

const PRELUDE: &str = "#include <stdarg.h>
typedef float floats __attribute__((vector_size(16)));
typedef int ints __attribute__((vector_size(8)));
_Alignas(64) char slots[16][4096];
static int wrong;
#define SLOT(T, n) (*(T *)slots[n])
#define CHECK(holds) if (!(holds)) wrong = __LINE__;
";

/// A type in both languages, with the paths to the scalars that hold its value.
#[derive(Clone)]
struct Described {
    name: String,
    ty: CType,
    /// Each with its C type.
    leaves: Vec<(String, &'static str)>,
}

/// What a system's C has, and the oracle knows.
struct Dialect {
    long_double: CType,
    has_bit_fields: bool,
    /// Whether structs may be empty or packed. Microsoft's C lays those out by rules of its own.
    has_gnu_layout: bool,
}

const GNU: Dialect = Dialect {
    long_double: CType::X86_FP80,
    has_bit_fields: true,
    has_gnu_layout: true,
};

fn scalar(dice: &mut Rng, dialect: &Dialect) -> Described {
    let common = [
        ("int", CType::I32),
        ("float", CType::FLOAT),
        ("double", CType::DOUBLE),
    ];
    let rare = [
        ("_Bool", CType::BOOL),
        ("signed char", CType::I8),
        ("unsigned char", CType::U8),
        ("short", CType::I16),
        ("unsigned short", CType::U16),
        ("long long", CType::I64),
        ("void *", CType::PTR),
        ("__int128", CType::I128),
        ("long double", dialect.long_double.clone()),
        ("_Complex float", CType::complex(&CType::FLOAT)),
        ("_Complex double", CType::complex(&CType::DOUBLE)),
        ("_Complex long double", CType::complex(&dialect.long_double)),
        ("floats", CType::vector(&CType::FLOAT, 4)),
        ("ints", CType::vector(&CType::I32, 2)),
    ];
    let choices = if dice.bool() { &common[..] } else { &rare };
    let (name, ty) = dice.choice(choices).unwrap().clone();
    let lanes = |count, lane| (0..count).map(|it| (format!("[{it}]"), lane)).collect();
    let leaves = match name {
        "floats" => lanes(4, "float"),
        "ints" => lanes(2, "int"),
        _ => vec![(String::new(), name)],
    };
    let name = name.to_owned();
    Described { name, ty, leaves }
}

fn random_type(dice: &mut Rng, dialect: &Dialect, c: &mut String, depth: u32) -> Described {
    if depth == 0 || dice.u32(..10) < if depth == 2 { 3 } else { 8 } {
        return scalar(dice, dialect);
    }
    let (mut text, mut fields, mut leaves) = (String::new(), Vec::new(), Vec::new());
    let count = dice.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4]).unwrap();
    for index in 0..count.max(u32::from(!dialect.has_gnu_layout)) {
        if dice.u32(..8) == 0 && dialect.has_bit_fields {
            let integers = [
                ("unsigned char", CType::U8),
                ("int", CType::I32),
                ("long long", CType::I64),
            ];
            let (name, ty) = dice.choice(integers).unwrap();
            let width = dice.u32(2..8 * ty.size() as u32);
            write!(text, "{name} f{index} : {width}; ").unwrap();
            fields.push(CType::bit_field(&ty, width));
            leaves.push(vec![(format!(".f{index}"), "a bit-field")]);
            continue;
        }
        let field = random_type(dice, dialect, c, depth - 1);
        // gcc looks for misalignment in an array's first element only, and clang in each.
        let is_regular = field.leaves.len() < 2 || field.ty.align() > 1;
        let length = dice
            .choice([0, 0, 0, 0, 1, 2, 3])
            .filter(|&it| it > 0 && is_regular);
        let subscript = |it: Option<u64>| it.map_or(String::new(), |it| format!("[{it}]"));
        write!(text, "{} f{index}{}; ", field.name, subscript(length)).unwrap();
        fields.push(length.map_or(field.ty.clone(), |it| CType::array(&field.ty, it)));
        let paths = (0..length.unwrap_or(1)).flat_map(|element| {
            let start = format!(".f{index}{}", subscript(length.and(Some(element))));
            (field.leaves.iter()).map(move |(path, leaf)| (format!("{start}{path}"), *leaf))
        });
        leaves.push(paths.collect::<Vec<_>>());
    }
    let (keyword, mut attributes, mut ty) = match dice.u32(..6) {
        0 => ("union", String::new(), CType::union(&fields)),
        1 if dialect.has_gnu_layout => ("struct", "packed,".to_owned(), CType::packed(&fields)),
        _ => ("struct", String::new(), CType::structure(&fields)),
    };
    if dice.u32(..6) == 0 {
        let align = 1 << dice.u32(1..6);
        write!(attributes, "aligned({align})").unwrap();
        ty = ty.aligned(align);
    }
    let leaves = match keyword {
        "union" => dice.choice(leaves).unwrap_or_default(),
        _ => leaves.concat(),
    };
    let (name, size) = (format!("{keyword} t{}", c.len()), ty.size());
    writeln!(c, "{name} {{ {text}}} __attribute__(({attributes}));").unwrap();
    writeln!(
        c,
        "_Static_assert(sizeof({name}) == {size} && {size} <= {ROW}, \"\");"
    )
    .unwrap();
    Described { name, ty, leaves }
}

/// C statements about the value with this number: `action` is given each leaf and its content.
fn each_leaf(value: &Described, number: usize, action: impl Fn(&str, String) -> String) -> String {
    let statement = |(index, (path, leaf)): (usize, &(String, &str))| {
        let mixed = (0x9e37_79b9_7f4a_7c15_u64).wrapping_mul((64 * number + index + 1) as u64);
        let content = match *leaf {
            "__int128" => format!("((__int128){}ll << 64 | {index})", mixed >> 2),
            _ if leaf.starts_with("_Complex") => format!("({leaf})({mixed}ull + {index}.5iL)"),
            "a bit-field" => (mixed >> 63).to_string(),
            _ => format!("({leaf}){mixed}ull"),
        };
        action(path, content)
    };
    value.leaves.iter().enumerate().map(statement).collect()
}

fn fill(value: &Described, number: usize, place: &str) -> String {
    each_leaf(value, number, |path, content| {
        format!("{place}{path} = {content};\n")
    })
}

fn check(value: &Described, number: usize, place: &str) -> String {
    each_leaf(value, number, |path, content| {
        format!("CHECK({place}{path} == {content})\n")
    })
}

/// `values` has the result first. From `named` on they are extra arguments.
fn write_c(c: &mut String, index: usize, values: &[Described], named: usize) {
    let (result, last) = (&values[0].name, named - 1);
    let joined =
        |item: &dyn Fn(usize) -> String| (1..named).map(item).collect::<Vec<_>>().join(", ");
    let dots = if named < values.len() { ", ..." } else { "" };
    let parameters = joined(&|n| format!("{} v{n}", values[n].name));
    let slot = |n: usize| format!("SLOT({}, {n})", values[n].name);

    writeln!(
        c,
        "{result} callee{index}({parameters}{dots}) {{ {result} v0; va_list list;"
    )
    .unwrap();
    for (n, value) in values.iter().enumerate().skip(named) {
        let start = format!("va_start(list, v{last});");
        let promoted = match value.name.as_str() {
            "float" => "double",
            _ if !value.ty.is_aggregate() && value.ty.size() < 4 => "int",
            name => name,
        };
        let start = if n == named { &start } else { "" };
        writeln!(c, "{start} {promoted} v{n} = va_arg(list, {promoted});").unwrap();
    }
    c.extend((1..values.len()).map(|n| check(&values[n], n, &format!("v{n}"))));
    writeln!(c, "{} return v0; }}", fill(&values[0], 0, "v0")).unwrap();

    let pointers = format!("{result} (*defined)({parameters}), void (*caller)(void)");
    writeln!(c, "int test{index}({pointers}) {{ wrong = 0;").unwrap();
    c.extend((1..values.len()).map(|n| fill(&values[n], n, &slot(n))));
    writeln!(c, "caller(); {}", check(&values[0], 0, &slot(0))).unwrap();
    for (n, value) in values.iter().enumerate().take(named) {
        let place = if n == 0 { slot(0) } else { format!("v{n}") };
        writeln!(c, "{} v{n}; {}", value.name, fill(value, n + 20, &place)).unwrap();
    }
    writeln!(c, "v0 = defined({});", joined(&|n| format!("v{n}"))).unwrap();
    c.extend((1..named).map(|n| check(&values[n], n + 20, &slot(n))));
    writeln!(c, "{} return wrong; }}", check(&values[0], 20, "v0")).unwrap();
}

fn slot(f: &mut FunctionBuilder, number: usize) -> Value {
    let slots = f.declare_global("slots", Type::I8);
    f.constant_offset(slots, ROW as i64 * number as i64)
}

/// An aggregate goes now by its address, now as an IR value.
fn read(f: &mut FunctionBuilder, ty: &CType, number: usize, dice: &mut Rng) -> Value {
    let address = slot(f, number);
    match ty.is_aggregate() && dice.bool() {
        true => address,
        false => f.load(f.c_type(ty), address),
    }
}

fn write(f: &mut FunctionBuilder, ty: &CType, number: usize, value: Value) {
    let address = slot(f, number);
    match ty.is_aggregate() {
        true => f.memcpy(address, value, f.int(Type::I64, ty.size() as i64)),
        false => f.store(value, address),
    };
}

fn build(module: &mut ModuleBuilder, index: usize, types: &[CType], named: usize, dice: &mut Rng) {
    let signature = CSignature::new(types[0].clone(), &types[1..named]);
    let defined = module.declare_c(&format!("defined{index}"), &signature);
    let mut f = module.define(defined);
    for (number, ty) in types.iter().enumerate().take(named).skip(1) {
        let value = f.parameter(number - 1);
        write(&mut f, ty, number, value);
    }
    let result = read(&mut f, &types[0], 0, dice);
    f.ret(result);
    f.finish().unwrap();

    let caller = module.declare("", module.function_type(Type::VOID, &[]));
    let mut f = module.define(caller);
    let arguments = (1..types.len()).map(|number| read(&mut f, &types[number], number, dice));
    let (arguments, name): (Vec<_>, _) = (arguments.collect(), format!("callee{index}"));
    let result = if named == types.len() {
        let callee = f.declare_c(&name, &signature);
        f.call(callee, &arguments)
    } else {
        let callee = f.declare_c(&name, &signature.clone().variadic(&[]));
        f.call_c(&signature.variadic(&types[named..]), callee, &arguments)
    };
    write(&mut f, &types[0], 0, result);
    f.ret_void();
    f.finish().unwrap();

    let two_pointers = module.function_type(Type::I32, &[Type::PTR; 2]);
    let test = module.declare(&format!("test{index}"), two_pointers);
    let run = module.declare(&format!("run{index}"), module.function_type(Type::I32, &[]));
    let mut f = module.define(run);
    let wrong = f.call(test, &[defined.into(), caller.into()]);
    f.ret(wrong);
    f.finish().unwrap();
}

/// Both sides. `run{index}` gives the line of a check that has failed, or 0.
fn generate(mut module: ModuleBuilder, dialect: &Dialect, count: usize) -> (String, Module) {
    let (mut dice, mut c) = (crate::dice(), PRELUDE.to_owned());
    for index in 0..count {
        let count = dice.usize(2..14);
        let values: Vec<_> = (0..count)
            .map(|_| random_type(&mut dice, dialect, &mut c, 2))
            .collect();
        let named = if index % 4 == 0 {
            dice.usize(2..=count)
        } else {
            count
        };
        write_c(&mut c, index, &values, named);
        let types: Vec<_> = values.into_iter().map(|value| value.ty).collect();
        build(&mut module, index, &types, named, &mut dice);
    }
    (c, Module::build(module).unwrap())
}

fn assert_passed(c: &str, signature: impl std::fmt::Debug, line: usize) {
    if line != 0 {
        let before: Vec<_> = c.lines().take(line).collect();
        let declares = |it: &&&str| it.contains("__attribute__") || it.contains("callee");
        let context: Vec<_> = before.iter().rev().filter(declares).take(16).collect();
        panic!(
            "signature {signature:?}: {}\n{context:#?}",
            before[line - 1]
        );
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn every_value_arrives_in_both_directions() {
    let (c, module) = generate(ModuleBuilder::new(), &GNU, SIGNATURES);
    let directory = tempfile::tempdir().unwrap();
    let [source, library] = ["abi.c", "abi.so"].map(|name| directory.path().join(name));
    std::fs::write(&source, &c).unwrap();
    let flags = ["-w", "-Wno-psabi", "-shared", "-fPIC", "-o"];
    crate::output(Command::new("cc").args(flags).arg(&library).arg(source));

    let jit = Jit::new();
    // SAFETY: The library has no constructors.
    unsafe { jit.load_library(library) }.unwrap();
    let loaded = jit.add(&module).unwrap();
    for index in 0..SIGNATURES {
        let run = loaded.routine::<unsafe extern "C" fn() -> i32>(format!("run{index}"));
        // SAFETY: It has this signature, and writes only to `slots`.
        assert_passed(&c, index, unsafe { run.unwrap()() } as usize);
    }
}

fn check_against_clang(triple: &str, dialect: &Dialect) {
    const COUNT: usize = 100;
    let (mut c, module) = generate(ModuleBuilder::for_target(triple), dialect, COUNT);
    c += "int printf(const char *, ...); int main(void) {\n";
    for index in 0..COUNT {
        writeln!(c, r#"int run{index}(void); printf("%d\n", run{index}());"#).unwrap();
    }
    c += "}\n";
    let directory = tempfile::tempdir().unwrap();
    let [source, theirs, ours, program] =
        ["abi.c", "theirs.o", "ours.o", "abi.exe"].map(|name| directory.path().join(name));
    std::fs::write(&source, &c).unwrap();
    let flags = ["-target", triple, "-ffreestanding", "-w", "-c", "-o"];
    crate::output(
        Command::new("clang-22")
            .args(flags)
            .args([&theirs, &source]),
    );

    let script = |name| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/platforms");
        let mut command = Command::new(folder.join(name));
        command.arg(triple).arg(&program);
        command
    };
    for level in [Level::O0, Level::O2] {
        let object = module.compile(&Options::new().level(level)).unwrap();
        std::fs::write(&ours, object).unwrap();
        crate::output(script("link").args([&theirs, &ours]));
        let printed = crate::output(&mut script("run"));
        assert_eq!(printed.lines().count(), COUNT);
        for (index, line) in printed.lines().enumerate() {
            assert_passed(&c, (level, index), line.parse().unwrap());
        }
    }
}

#[test]
#[ignore = "needs clang-22, wine and MinGW"]
fn every_value_arrives_in_both_directions_with_mingw() {
    let dialect = Dialect {
        has_bit_fields: false,
        ..GNU
    };
    check_against_clang("x86_64-pc-windows-gnu", &dialect);
}

#[test]
#[ignore = "needs clang-22, lld-22, wine and MinGW"]
fn every_value_arrives_in_both_directions_with_msvc() {
    let dialect = Dialect {
        long_double: CType::DOUBLE,
        has_bit_fields: false,
        has_gnu_layout: false,
    };
    check_against_clang("x86_64-pc-windows-msvc", &dialect);
}

#[test]
#[ignore = "needs clang-22, lld-22, qemu-user and g++-aarch64-linux-gnu"]
fn every_value_arrives_in_both_directions_on_macos() {
    let dialect = Dialect {
        long_double: CType::DOUBLE,
        ..GNU
    };
    check_against_clang("arm64-apple-macosx", &dialect);
}
