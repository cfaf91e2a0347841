//! Initializers.

use crate::support::*;
use lindworm_code::*;
use lindworm_ir::*;

fn difference(program: &Program, plus: Constant, minus: Constant) -> Constant {
    let operands = [plus, minus].map(|side| program.apply(Opcode::PtrToInt, Type::I64, &[side]));
    let wide = program.apply(Opcode::Sub, Type::I64, &operands);
    program.apply(Opcode::Trunc, Type::I32, &[wide])
}

fn indexed(program: &Program, base: Global, ty: Type, indices: &[i64]) -> Constant {
    let mut operands = vec![base.into()];
    operands.extend(
        indices
            .iter()
            .map(|&index| program.module.int(Type::I32, index)),
    );
    let mut expression = Expression::new(Opcode::GetElementPtr, &operands);
    expression.source_type = ty;
    program.module.expression(Type::PTR, &expression)
}

#[test]
fn numbers_and_vectors_have_llvms_bytes() {
    let mut program = Program::default();
    let module = &program.module;
    let vector = |bits, lanes: &[i64]| {
        let lanes: Vec<_> = lanes
            .iter()
            .map(|&lane| module.int(Type::int(bits), lane))
            .collect();
        module.aggregate(
            module.types.vector(Type::int(bits), lanes.len() as u32),
            &lanes,
        )
    };
    let nibbles = vector(4, &[1, 2, 3, 4]);
    let mask = vector(32, &[7, 0]);
    let pair = module.types.vector(Type::int(4), 2);
    let mixed = [
        module.int(Type::I8, 1),
        module.undef(Type::I8),
        module.int(Type::I32, -2),
    ];
    let cases: [(Constant, &[u8]); 9] = [
        (module.int(Type::int(24), -1), &[255, 255, 255, 0]),
        (
            module.int(Type::int(130), -2),
            &[&[254][..], &[255; 15], &[3, 0]].concat(),
        ),
        (module.float(Type::FLOAT, 0x8000_0000), &[0, 0, 0, 0x80]),
        (program.structure(&mixed), &[1, 0, 0, 0, 254, 255, 255, 255]),
        (vector(1, &[1, 0, 1, 1, 0, 0, 0, 0, 1]), &[0b1101, 1]),
        (vector(12, &[0xabc, 0x123]), &[0xbc, 0x3a, 0x12, 0]),
        (vector(24, &[7, 7]), &[7, 0, 0, 7, 0, 0, 0, 0]),
        (
            program.apply(Opcode::BitCast, Type::I16, &[nibbles]),
            &[0x21, 0x43],
        ),
        (
            program.apply(Opcode::ShuffleVector, pair, &[nibbles, nibbles, mask]),
            &[0x14],
        ),
    ];
    for (index, (value, _)) in cases.iter().enumerate() {
        program.variable(&format!("v{index}"), *value);
    }
    program.check_both_ways(|find| {
        for (index, (_, expected)) in cases.iter().enumerate() {
            let start = find(&format!("v{index}"));
            let bytes: Vec<u8> = (0..expected.len() as isize)
                .map(|at| start.read(at))
                .collect();
            assert_eq!(bytes, *expected, "case {index}");
        }
    });
}

#[test]
fn addresses_and_aliases_keep_their_offsets() {
    let mut program = Program::default();
    let pair = program
        .module
        .types
        .literal_struct(&[Type::I8, Type::I32], false);
    let array = program.module.types.array(pair, 4);
    let base = program.variable("base", program.module.zero(array));
    program.data(base).align = Align::new(256);
    let outer = program.add("outer", Type::I32, GlobalKind::Alias(Constant::NULL));
    let field = indexed(&program, base, array, &[0, 2, 1]);
    let inner = program.add("inner", Type::I32, GlobalKind::Alias(field));
    program.data(outer).kind = GlobalKind::Alias(indexed(&program, inner, Type::I32, &[-1]));
    let missing = program.declare("nothing_defines_this");
    program.data(missing).linkage = Linkage::ExternWeak;
    let number = program.apply(Opcode::PtrToInt, Type::I64, &[base.into()]);
    let before = program.apply(
        Opcode::Add,
        Type::I64,
        &[number, program.module.int(Type::I64, -1)],
    );
    let table = program.variable("table", program.structure(&[field, before, missing.into()]));
    program.data(table).as_variable_mut().unwrap().constant = true;
    program.check_both_ways(|find| {
        let base = find("base").0;
        assert_eq!(base % 256, 0);
        assert_eq!(
            find("table").read::<[usize; 3]>(0),
            [base + 20, base - 1, 0]
        );
        assert_eq!((find("inner").0, find("outer").0), (base + 20, base + 16));
    });
}

#[test]
fn differences_become_numbers_or_relative_fields() {
    let mut program = Program::default();
    let labels = [program.module.new_label(), program.module.new_label()];
    let mut code = returning(1).set(RAX, 2).bytes(&[0xc3]);
    code.0.labels = vec![(labels[0], 0), (labels[1], 6)];
    let function = program.function("function", code);
    let [first, second] = labels.map(|label| {
        program
            .module
            .make_constant(Type::PTR, ConstantKind::BlockAddress(function, label))
    });
    let table = program.number("table", 0);
    let target = program.number("", 77);
    program.data(target).linkage = Linkage::Private;
    let process_id = if cfg!(windows) { "_getpid" } else { "getpid" };
    let foreign = ConstantKind::DsoLocalEquivalent(program.declare(process_id));
    let foreign = program.module.make_constant(Type::PTR, foreign);
    let fields = program.structure(&[
        second,
        difference(&program, first, second),
        difference(&program, target.into(), table.into()),
        difference(&program, foreign, table.into()),
    ]);
    program.data(table).value_type = program.module.constant_type(fields);
    let variable = program.data(table).as_variable_mut().unwrap();
    (variable.initializer, variable.constant) = (Some(fields), true);
    program.check_both_ways(|find| {
        let table = find("table");
        let relative = |at| Address(table.0.wrapping_add_signed(table.read::<i32>(at) as isize));
        assert_eq!(table.read::<Address>(0).call(), 2);
        assert_eq!(table.read::<i32>(8), -6);
        assert_eq!(relative(12).read::<i64>(0), 77);
        assert_eq!(relative(16).call() as u32, std::process::id());
    });
}

#[test]
fn prefix_data_precedes_an_aligned_entry_and_a_prologue_runs() {
    let mut program = Program::default();
    program.function("earlier", returning(1));
    let global = program.function("function", Assembly::leaf().bytes(&[0xc3]));
    program.data(global).align = Align::new(64);
    let prefix = program.module.int(Type::I32, 1234);
    let prologue = program
        .module
        .data(program.module.types.array(Type::I8, 5), &[0xb8, 9, 0, 0, 0]);
    let function = program.module.function_mut(global);
    (function.prefix, function.prologue) = (Some(prefix), Some(prologue));
    program.check_both_ways(|find| {
        let entry = find("function");
        assert_eq!(
            (entry.0 % 64, entry.read::<i32>(-4), entry.call()),
            (0, 1234, 9)
        );
    });
}

#[test]
fn huge_zeros_take_no_room_until_touched() {
    const SIZE: u64 = 1 << 30;
    let mut program = Program::default();
    let zeros = program
        .module
        .zero(program.module.types.array(Type::I8, SIZE));
    program.variable("zeros", zeros);
    let common = program.number("common", 0);
    program.data(common).linkage = Linkage::Common;
    let tail = program
        .module
        .zero(program.module.types.array(Type::I8, 1 << 20));
    program.variable("tail", program.structure(&[Constant::TRUE, tail]));
    program.number("after", 5);
    assert!(
        program
            .jit_code()
            .sections()
            .iter()
            .all(|section| section.bytes.len() < 100)
    );
    program.check_both_ways(|find| {
        find("zeros").write(SIZE as isize - 8, 3);
        assert_eq!(find("zeros").read::<[i64; 2]>(SIZE as isize - 16), [0, 3]);
        assert_eq!(
            (
                find("tail").read::<i64>(0),
                find("tail").read::<u8>(1 << 20)
            ),
            (1, 0)
        );
        assert_eq!(
            (find("common").read::<i64>(0), find("after").read::<i64>(0)),
            (0, 5)
        );
    });
}

#[test]
fn a_named_section_has_a_start_and_a_stop() {
    let mut program = Program::default();
    for (name, value, constant) in [("one", 1, false), ("two", 2, true)] {
        let member = program.number(name, value);
        program.data(member).section = Some(program.module.intern_text(b"set"));
        program.data(member).as_variable_mut().unwrap().constant = constant;
        program.number(&format!("after_{name}"), 9);
    }
    let bounds = ["__start_set", "__stop_set"].map(|name| program.declare(name).into());
    program.variable("bounds", program.structure(&bounds));
    program.check_both_ways(|find| {
        let [start, stop] = find("bounds").read::<[Address; 2]>(0);
        assert_eq!((start.read::<[i64; 2]>(0), stop.0 - start.0), ([1, 2], 16));
    });
}

#[test]
fn what_cannot_be_represented_names_the_global() {
    let refusal = |make: &dyn Fn(&mut Program, Global) -> Constant| {
        let mut program = Program::default();
        let other = program.number("other", 1);
        let value = make(&mut program, other);
        program.variable("culprit", value);
        let error = program.compile(SymbolModel::Pic).unwrap_err();
        assert_eq!(error.function(), Some("culprit"));
        error.message().to_owned()
    };
    let narrow =
        refusal(&|program, other| program.apply(Opcode::PtrToInt, Type::I16, &[other.into()]));
    assert_eq!(narrow, "no relocation can express 16 bits of addresses");
    let apart = refusal(&|program, other| {
        let foreign = program.declare("foreign");
        difference(program, other.into(), foreign.into())
    });
    assert_eq!(
        apart,
        "no relocation can express this difference of addresses"
    );
    let per_thread = refusal(&|program, other| {
        program.data(other).thread_local = Some(ThreadLocalModel::GeneralDynamic);
        other.into()
    });
    assert_eq!(
        per_thread,
        "the address of a thread-local is not a constant"
    );
    let vast = refusal(&|program, _| {
        let zeros = program
            .module
            .zero(program.module.types.array(Type::I8, 1 << 40));
        program.structure(&[zeros, Constant::TRUE])
    });
    assert_eq!(vast, "its section is past the limit of 2 GiB");
    let deep = refusal(&|program, other| {
        (0..100_000).fold(other.into(), |inner, _| {
            program.apply(Opcode::BitCast, Type::PTR, &[inner])
        })
    });
    assert_eq!(deep, "a constant nests past the limit of 256");
}
