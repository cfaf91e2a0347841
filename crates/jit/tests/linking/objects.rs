//! What only object files do.

use crate::support::*;
use lindworm_code::*;
use lindworm_ir::*;
use std::process::Command;

/// Links programs with a C file, and returns what the result prints.
fn link_and_run(programs: &[&Program], model: SymbolModel, flags: &[&str], source: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = |name: &str| directory.path().join(name);
    std::fs::write(path("main.c"), format!("#include <stdio.h>\n{source}")).unwrap();
    let mut command = cc(&path("main"));
    command.args(flags).arg(path("main.c"));
    for (index, program) in programs.iter().enumerate() {
        command.arg(program.write_object(model, path(&format!("{index}.o"))));
    }
    run(&mut command);
    run(&mut Command::new(path("main")))
}

#[test]
fn a_comdat_and_its_constructor_are_kept_once() {
    let [first, second] = [1, 2].map(|digit| {
        let mut program = Program::default();
        let log = program.declare("trace");
        let comdat = program.comdat("shared");
        let constructor = program.function("constructor", logging(log, digit));
        let shared = program.function("shared", returning(digit.into()));
        (
            program.data(constructor).comdat,
            program.data(shared).comdat,
        ) = (comdat, comdat);
        program.data(constructor).linkage = Linkage::Internal;
        program.data(shared).linkage = Linkage::LinkOnceOdr;
        let member = program.number("member", digit.into());
        program.data(member).comdat = program.comdat("no_symbol_has_this_name");
        program.list(
            "llvm.global_ctors",
            &[program.constructor(65535, constructor, shared.into())],
        );
        program
    });
    let source = r#"long trace; extern long member; long shared(void);
        int main(void) { printf("%ld %ld %ld", trace, shared(), member); }"#;
    assert_eq!(
        link_and_run(&[&first, &second], SymbolModel::Pic, &["-pie"], source),
        "1 1 1"
    );
    assert_eq!(
        link_and_run(
            &[&second, &first],
            SymbolModel::Static,
            &["-no-pie"],
            source
        ),
        "2 2 2"
    );
}

#[test]
fn each_way_to_a_thread_local_links() {
    let mut program = Program::default();
    program.module.source_filename = b"variables.c".to_vec();
    let [direct, tabled, dynamic] = [("direct", 0), ("tabled", 5), ("", 6)].map(|(name, value)| {
        let global = program.number(name, value);
        program.data(global).thread_local = Some(ThreadLocalModel::GeneralDynamic);
        program.data(global).linkage = Linkage::Private;
        Referent::Global(global)
    });
    let code = Assembly::leaf().bytes(&[0x64, 0x48, 0x8b, 0x04, 0x25]);
    program.function(
        "a",
        code.field(RelocationKind::ThreadOffset32, direct, 0)
            .bytes(&[0xc3]),
    );
    let code = Assembly::leaf().bytes(&[0x48, 0x8b, 0x05]);
    let code = code.field(RelocationKind::ThreadOffsetEntry32, tabled, -4);
    program.function("b", code.bytes(&[0x64, 0x48, 0x8b, 0x00, 0xc3]));
    let code = Assembly::framed().bytes(&[0x66, 0x48, 0x8d, 0x3d]);
    let code = code
        .field(RelocationKind::ThreadDescriptor32, dynamic, -4)
        .bytes(&[0x66, 0x66, 0x48]);
    let code = code.call(Referent::Runtime("__tls_get_addr"));
    program.function("c", code.bytes(&[0x48, 0x8b, 0x00]).leave());
    let source = r#"long a(), b(), c(); int main(void) { printf("%ld %ld %ld", a(), b(), c()); }"#;
    assert_eq!(
        link_and_run(&[&program], SymbolModel::Pic, &[], source),
        "0 5 6"
    );
}

#[test]
fn used_globals_survive_garbage_collection() {
    let mut program = Program::default();
    let ring = program.declare("ring");
    let members = [("kept", 1), ("dropped", 2)].map(|(name, value)| {
        let member = program.number(name, value);
        program.data(member).section = Some(program.module.intern_text(b"set"));
        member
    });
    program.list("llvm.used", &[members[0].into(), ring.into()]);
    let source = r#"extern long __start_set[], __stop_set[];
        int main(void) { printf("%td %ld", __stop_set - __start_set, *__start_set); }"#;
    let flags = ["-Wl,--gc-sections,-z,start-stop-gc"];
    assert_eq!(
        link_and_run(&[&program], SymbolModel::Pic, &flags, source),
        "1 1"
    );
}

#[test]
fn more_sections_than_sixteen_bits_count() {
    let mut program = Program::default();
    for index in 0..33_000 {
        let name = format!("f{index}");
        let function = program.function(&name, returning(index));
        program.data(function).comdat = program.comdat(&name);
    }
    let source = r#"long f0(), f32999(); int main(void) { printf("%ld %ld", f0(), f32999()); }"#;
    assert_eq!(
        link_and_run(&[&program], SymbolModel::Pic, &[], source),
        "0 32999"
    );
}

#[test]
fn the_bytes_do_not_depend_on_ids_or_unused_declarations() {
    let [plain, shifted] = [0, 3].map(|extra| {
        let mut program = Program::default();
        for index in 0..extra {
            program.declare(&format!("unused{index}"));
            program.module.new_label();
            program.module.int(Type::I64, i64::MAX - index);
        }
        let label = program.module.new_label();
        let mut code = calling(Referent::Runtime("memcpy"));
        code.0.labels.push((label, 1));
        let function = program.function("", code);
        let block = ConstantKind::BlockAddress(function, label);
        program.variable("block", program.module.make_constant(Type::PTR, block));
        program.number("large", i64::MAX);
        lindworm_elf::write(program.compile(SymbolModel::Pic).unwrap()).unwrap()
    });
    assert_eq!(plain, shifted);
}
