//! A pass of the user's own.

use lindworm::inspect::{Edits, Instruction, Operand};
use lindworm::{ErrorKind, IntPredicate, Jit, Level, Module, ModuleBuilder, Options, Type};

use crate::{call, load, read};

const PROGRAM: &str = "declare i64 @retain(i64)
    define i64 @f(i64 %n) {
    entry:
      %a = call i64 @retain(i64 %n)
      %b = call i64 @retain(i64 %a)
      %narrow = trunc i64 %n to i8
      br label %loop
    loop:
      %count = phi i8 [%narrow, %entry], [%next, %loop]
      %next = add i8 %count, 1
      br i1 false, label %loop, label %done
    done:
      %r = mul i64 %a, %b
      ret i64 %r
    }";

fn named<'m>(module: &'m Module, name: &str) -> Instruction<'m> {
    let mut all = module.function("f").unwrap().instructions();
    all.find(|it| it.name() == Some(name) || it.opcode() == name)
        .unwrap()
}

#[test]
fn a_pass_runs_between_others_and_visits_in_any_order() {
    let module = read(PROGRAM).run_passes("sroa", &Options::new()).unwrap();
    for order in [["a", "b"], ["b", "a"]] {
        let mut edits = module.edit();
        for call in order.map(|name| named(&module, name)) {
            edits.replace_uses(call, call.operands().nth(1).unwrap());
            edits.remove(call);
        }
        let edited = edits.apply().unwrap();
        assert!(!edited.to_string().contains("call"));
        for level in [Level::O0, Level::O2] {
            assert_eq!(call(&load(&Jit::with_level(level), &edited), 7), 49);
        }
    }
}

#[test]
fn constants_replace_values_and_a_dead_cycle_is_removed() {
    let module = read(PROGRAM);
    let mut edits = module.edit();
    edits.replace_uses(named(&module, "r"), Operand::Integer(-1 << 40));
    for name in ["a", "b", "r", "count", "next", "next"] {
        edits.remove(named(&module, name));
    }
    let edited = edits.apply().unwrap();
    assert_eq!(edited.function("f").unwrap().instructions().count(), 4);
    assert_eq!(call(&load(&Jit::new(), &edited), 7), -1 << 40);
}

#[test]
fn misuse_is_an_error() {
    let (module, other) = (read(PROGRAM), read(PROGRAM));
    let refused = |edits: Edits, reason| {
        let error = edits.apply().unwrap_err();
        assert!(error.message().contains(reason), "{error}");
    };
    for (instruction, reason) in [
        (named(&module, "a"), "still used"),
        (named(&module, "ret"), "ends its block"),
        (named(&other, "r"), "another module"),
    ] {
        let mut edits = module.edit();
        edits.remove(instruction);
        refused(edits, reason);
    }
    for (old, new, reason) in [
        ("next", Operand::Integer(128), "of type i8"),
        ("next", Operand::Parameter(0), "of type i8"),
        ("a", Operand::Parameter(1), "of type i64"),
        (
            "a",
            Operand::Block(named(&module, "r").block()),
            "of type i64",
        ),
        (
            "a",
            Operand::Instruction(named(&other, "b")),
            "one of its function",
        ),
        ("a", Operand::Instruction(named(&module, "r")), ""),
    ] {
        let mut edits = module.edit();
        edits.replace_uses(named(&module, old), new);
        refused(edits, reason);
    }
}

#[test]
fn built_code_goes_before_instructions_and_in_their_place() {
    let module = read(PROGRAM);
    let mut edits = module.edit();
    // Each `retain(x)` becomes `x < 10 ? x + n : x`, by way of a branch and a slot.
    for name in ["b", "a"] {
        edits.replace(
            named(&module, name),
            &[Operand::Parameter(0)],
            |f, operands| {
                let (x, slot, small, done) =
                    (operands[1], f.alloca(Type::I64), f.block(), f.block());
                f.store(x, slot);
                let is_small = f.icmp(IntPredicate::Slt, x, f.int(Type::I64, 10));
                f.cond_br(is_small, small, done);
                f.switch_to(small);
                let sum = f.add(x, operands[2]);
                f.ret(sum);
                f.switch_to(done);
                f.load(Type::I64, slot)
            },
        );
    }
    edits.insert_before(named(&module, "ret"), &[], |f, operands| {
        let zero = f.int(Type::I64, 0);
        let last = f.global("last", zero);
        f.store(operands[0], last);
    });
    let edited = edits.apply().unwrap();
    assert_eq!(
        edited.functions().filter(|it| !it.is_declaration()).count(),
        1
    );
    read(&edited.to_string());
    for level in [Level::O0, Level::O2] {
        let routine = load(&Jit::with_level(level), &edited);
        assert_eq!([call(&routine, 7), call(&routine, 3)], [14 * 14, 6 * 9]);
        // SAFETY: The variable is an `i64`.
        let last = unsafe { *routine.module().address("last").unwrap().cast::<i64>() };
        assert_eq!(last, 54);
    }
}

const CHOICE: &str = "define i64 @twice(i64 %n) { %r = shl i64 %n, 1  ret i64 %r }
    define i64 @same(i64 %n) { ret i64 %n }
    define fastcc i64 @other(i64 %n) { ret i64 %n }
    define i64 @f(i64 %n) {
      br label %first
    first:
      ret i64 0
    second:
      %r = call i64 @same(i64 %n)
      %sum = add i64 %r, 1
      ret i64 %sum
    }";

#[test]
fn operands_callees_and_destinations_change() {
    let module = read(CHOICE);
    let function = |name| Operand::Function(module.function(name).unwrap());
    let mut edits = module.edit();
    edits.set_operand(
        named(&module, "br"),
        0,
        Operand::Block(named(&module, "r").block()),
    );
    edits.set_operand(named(&module, "r"), 0, function("twice"));
    edits.set_operand(named(&module, "sum"), 1, Operand::Integer(100));
    assert_eq!(call(&load(&Jit::new(), &edits.apply().unwrap()), 4), 108);

    for (name, position, new) in [
        ("r", 0, function("other")),
        ("r", 2, Operand::Integer(1)),
        ("br", 0, Operand::Integer(1)),
        ("br", 0, Operand::Block(named(&module, "br").block())),
        ("sum", 0, function("same")),
    ] {
        let mut edits = module.edit();
        edits.set_operand(named(&module, name), position, new);
        assert_eq!(*edits.apply().unwrap_err().kind(), ErrorKind::Misuse);
    }
}

#[test]
fn wrong_new_code_is_an_error() {
    let (module, other) = (read(PROGRAM), read(PROGRAM));
    let later = Operand::Instruction(named(&module, "r"));
    for (old, others) in [
        (named(&module, "count"), vec![]),
        (named(&module, "ret"), vec![]),
        (named(&module, "narrow"), vec![]),
        (named(&other, "r"), vec![]),
        (named(&module, "r"), vec![later]),
        (named(&module, "a"), vec![later]),
        (named(&module, "a"), vec![Operand::Integer(1)]),
    ] {
        let mut edits = module.edit();
        edits.replace(old, &others, |f, _| f.int(Type::I64, 1));
        assert_eq!(
            *edits.apply().unwrap_err().kind(),
            ErrorKind::Misuse,
            "{old:?}"
        );
    }
    let mut edits = module.edit();
    edits.insert_before(named(&module, "narrow"), &[], |f, operands| {
        _ = f.call(f.function(), operands)
    });
    assert!(edits.apply().unwrap_err().message().contains("no address"));
}

#[test]
fn a_region_moves_to_a_function_of_its_own() {
    let module = read(&PROGRAM.replace("@retain", "@labs"));
    let blocks = |names: &'static [&str]| names.iter().map(|name| named(&module, name).block());
    let split = module.extract(blocks(&["count", "r"]), "tail").unwrap();
    assert!(
        split
            .function("tail")
            .unwrap()
            .instructions()
            .any(|it| it.opcode() == "phi")
    );
    assert_eq!(call(&load(&Jit::new(), &split), -7), 49);
    assert!(module.extract(blocks(&["r", "count"]), "tail").is_err());
    assert!(module.extract(blocks(&["count"]), "labs").is_err());
    assert!(module.extract([], "tail").is_err());
    assert!(split.extract(blocks(&["count"]), "more").is_err());
}

#[test]
fn a_builder_goes_on_with_a_finished_module() {
    let mut module = ModuleBuilder::from(crate::adding("next", 1));
    let next = module.find_function("next").unwrap();
    let function = module.declare("f", module.function_type(Type::I64, &[Type::I64]));
    let mut f = module.define(function);
    let result = f.call(next, &[f.parameter(0)]);
    f.ret(result);
    f.finish().unwrap();
    assert_eq!(
        call(&load(&Jit::new(), &Module::build(module).unwrap()), 4),
        5
    );
}

#[test]
fn a_pipeline_runs_passes_of_ones_own_in_their_places() {
    let module = Module::read("define i32 @f() { %n = add i32 1, 2  ret i32 %n }").unwrap();
    let (options, mut seen) = (lindworm::Options::new(), Vec::new());
    let mut passes = lindworm::Passes::new().with("count", |module, label| {
        let count = module.function("f").unwrap().instructions().count();
        seen.push(format!("{label}{count}"));
        Ok(module.clone())
    });
    let pipeline = "count<a>,function(instcombine,repeat<2>(count<b;c>)),count";
    passes.run(&module, pipeline, &options).unwrap();
    let error = passes.run(&module, "count,cuont", &options).unwrap_err();
    assert!(error.message().contains("unknown pass `cuont`"), "{error}");
    drop(passes);
    assert_eq!(seen, ["a2", "b;c1", "b;c1", "1"]);
}
