//! Every edit of every instruction of one varied function gives an error or a sound module.

use lindworm::inspect::{Edits, Instruction, Operand};
use lindworm::{ErrorKind, Level, Module, Options, Type};

use crate::read;

const PROGRAM: &str = r#"
    @g = global ptr blockaddress(@f, %far)
    declare i32 @personality(...)
    define i32 @leaf(i32 %n) !dbg !5 { ret i32 %n }
    define i32 @f(i32 %n) personality ptr @personality !dbg !3 {
    entry:
      %slot = alloca { i32, i32 }
        #dbg_declare(ptr %slot, !6, !DIExpression(), !4)
      call void @llvm.lifetime.start.p0(ptr %slot), !dbg !4
      %field = getelementptr { i32, i32 }, ptr %slot, i32 0, i32 1
      %pair = load { i32, i32 }, ptr %slot
      %half = extractvalue { i32, i32 } %pair, 0
        #dbg_value(i32 %half, !6, !DIExpression(), !4)
      %lanes = shufflevector <1 x i8> <i8 1>, <1 x i8> poison, <2 x i32> zeroinitializer
      %zeros = call i32 @llvm.ctlz.i32(i32 %n, i1 false)
      call void asm "", "r"(ptr %field)
      %own = call i32 @llvm.read_register.i32(metadata !{!"esp"})
      switch i32 %n, label %loop [i32 1, label %try]
    loop:
      %count = phi i32 [%half, %entry], [%next, %loop]
      %next = add i32 %count, 1
      indirectbr ptr @g, [label %loop, label %far]
    try:
      %got = invoke i32 @leaf(i32 %zeros) ["tag"(i32 %n)] to label %far unwind label %clean, !dbg !4
    clean:
      %caught = landingpad { ptr, i32 } catch ptr @g
      resume { ptr, i32 } %caught
    far:
      %last = musttail call i32 @leaf(i32 %n), !dbg !4
      ret i32 %last
    unreached:
      %itself = add i32 %itself, 1
      br label %unreached
    }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
    !1 = !DIFile(filename: "a.c", directory: "")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
    !4 = !DILocation(line: 1, scope: !3)
    !5 = distinct !DISubprogram(name: "leaf", unit: !0, spFlags: DISPFlagDefinition)
    !6 = !DILocalVariable(name: "v", scope: !3)"#;

/// Says whether the edit was taken.
fn is_taken(outcome: lindworm::Result<Module>) -> bool {
    match outcome {
        Ok(module) => {
            let again =
                Module::read(module.to_string()).unwrap_or_else(|it| panic!("{it}\n{module}"));
            assert_eq!(again.warning(), None);
            again.optimize(&Options::new().level(Level::O2)).unwrap();
            true
        }
        Err(error) => {
            assert_eq!(*error.kind(), ErrorKind::Misuse, "{error}");
            false
        }
    }
}

fn tries<'m>(module: &'m Module, change: impl FnOnce(&mut Edits<'m>)) -> bool {
    let mut edits = module.edit();
    change(&mut edits);
    is_taken(edits.apply())
}

fn instructions(module: &Module) -> impl Iterator<Item = Instruction<'_>> {
    module.function("f").unwrap().instructions()
}

#[test]
fn any_operand_in_any_place() {
    let module = read(PROGRAM);
    let mut values = vec![
        Operand::Integer(-1),
        Operand::Integer(7),
        Operand::Parameter(9),
    ];
    for value in
        instructions(&module).flat_map(|it| it.operands().chain([Operand::Instruction(it)]))
    {
        if !values.contains(&value) {
            values.push(value);
        }
    }
    let mut taken = 0;
    for instruction in instructions(&module) {
        taken += usize::from(tries(&module, |edits| edits.remove(instruction)));
        for &value in &values {
            taken += usize::from(tries(&module, |edits| {
                edits.replace_uses(instruction, value)
            }));
            for position in 0..=instruction.operands().count() {
                let change =
                    |edits: &mut _| Edits::set_operand(edits, instruction, position, value);
                taken += usize::from(tries(&module, change));
            }
        }
    }
    assert!(taken > 100, "{taken}");
}

#[test]
fn new_code_in_any_place() {
    let module = read(PROGRAM);
    let mut refused = Vec::new();
    for instruction in instructions(&module) {
        let is_inserted = tries(&module, |edits| {
            edits.insert_before(instruction, &[Operand::Parameter(0)], |f, operands| {
                let (leaf, further) = (f.find_function("leaf").unwrap(), f.block());
                let (slot, number) = (
                    f.alloca(Type::I32),
                    f.call(leaf, &operands[operands.len() - 1..]),
                );
                f.br(further);
                f.switch_to(further);
                f.store(number, slot);
            })
        });
        refused.extend((!is_inserted).then(|| instruction.opcode()));
        tries(&module, |edits| {
            edits.replace(instruction, &[], |f, _| f.int(Type::I32, 3))
        });
    }
    assert_eq!(refused, ["phi", "landingpad", "ret"]);
}

#[test]
fn any_blocks_as_a_region() {
    let module = read(PROGRAM);
    let blocks = Vec::from_iter(module.function("f").unwrap().blocks());
    for &first in &blocks {
        for &second in &blocks {
            match module.extract([first, second], "part") {
                Ok(split) => assert!(is_taken(Ok(split))),
                Err(error) => assert!(error.message().contains("cannot"), "{error}"),
            }
        }
    }
}
