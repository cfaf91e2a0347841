//! A pass of the user's own.

use lindworm::inspect::{Edits, Instruction, Operand};
use lindworm::{Jit, Level, Module, Options};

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
            "of its function",
        ),
        ("a", Operand::Instruction(named(&module, "r")), ""),
    ] {
        let mut edits = module.edit();
        edits.replace_uses(named(&module, old), new);
        refused(edits, reason);
    }
}
