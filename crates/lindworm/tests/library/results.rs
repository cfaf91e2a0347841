//! Seeing what became of a module: its IR, assembly, remarks and code.

use lindworm::inspect::Operand;
use lindworm::{Jit, Level, Linkage, Options};

use crate::{adding, call, load, read};

const PROGRAM: &str = "define internal i64 @twice(i64 %n) { %r = add i64 %n, %n  ret i64 %r }
    define i64 @f(i64 %n) {
    entry:
      %slot = alloca i64
      store i64 %n, ptr %slot
      br label %rest
    rest:
      %m = load i64, ptr %slot
      %r = call i64 @twice(i64 %m)
      %s = sub i64 %r, -3
      ret i64 %s
    }";

#[test]
fn optimized_ir_is_a_module_like_any_other() {
    let module = read(PROGRAM);
    for (level, is_inlined) in [(Level::O0, false), (Level::O1, false), (Level::O2, true)] {
        let optimized = module.optimize(&Options::new().level(level)).unwrap();
        assert!(!is_inlined || optimized.function("twice").is_none());
        assert_eq!(optimized.to_string().contains("alloca"), level == Level::O0);
        assert_eq!(
            call(&load(&Jit::new(), &read(&optimized.to_string())), 4),
            11
        );
        assert_eq!(call(&load(&Jit::new(), &optimized), 4), 11);
    }
}

#[test]
fn chosen_passes_run_and_tie_the_module_to_their_target() {
    let (module, x86) = (read(PROGRAM), Options::new().target("x86_64-linux-gnu"));
    let after = module.run_passes("sroa", &x86).unwrap();
    assert!(!after.to_string().contains("alloca") && after.function("twice").is_some());
    assert!(
        after
            .compile(&Options::new().target("aarch64-linux-gnu"))
            .is_err()
    );
    assert!(
        module
            .run_passes("srao", &x86)
            .unwrap_err()
            .message()
            .contains("srao")
    );
}

#[test]
fn passes_check_their_processor_and_state_it() {
    let (module, x86) = (read(PROGRAM), || Options::new().target("x86_64-linux-gnu"));
    assert!(module.run_passes("sroa", &x86().cpu("skylaek")).is_err());
    let after = module.run_passes("sroa", &x86().cpu("skylake").features("-fma"));
    let text = after.unwrap().to_string();
    assert!(
        text.contains(r#""target-cpu"="skylake" "target-features"="-fma""#),
        "{text}"
    );
}

#[test]
fn assembly_is_for_the_chosen_target() {
    for (triple, register) in [("x86_64-linux-gnu", "%rdi"), ("aarch64-linux-gnu", "x0")] {
        let options = Options::new().target(triple).level(Level::O2);
        let text = read(PROGRAM).assembly(&options).unwrap();
        assert!(text.contains("f:") && text.contains(register), "{text}");
    }
}

#[test]
fn remarks_come_only_on_request_and_stages_are_timed() {
    let (jit, module, options) = (Jit::new(), read(PROGRAM), Options::new().level(Level::O2));
    assert_eq!(jit.compile(&module, &options).unwrap().remarks().count(), 0);
    let compiled = jit.compile(&module, &options.remarks(true)).unwrap();
    assert!(compiled.remarks().any(|it| it.contains("@twice")));
    assert_eq!(compiled.timings().filter(|it| !it.1.is_zero()).count(), 3);
    assert_eq!(
        call(&jit.load(compiled).unwrap().routine("f").unwrap(), 1),
        5
    );
}

#[test]
fn a_routine_shows_the_bytes_that_an_object_holds() {
    let module = adding("f", 0x1234);
    let (routine, object) = (
        load(&Jit::new(), &module),
        module.compile(&Options::new()).unwrap(),
    );
    let code = routine.code();
    assert_eq!(code.as_ptr(), *routine as *const u8);
    assert!(code.len() > 4 && object.windows(code.len()).any(|it| it == code));
}

#[test]
fn functions_blocks_and_operands_can_be_walked() {
    let module = read(PROGRAM);
    let [twice, f] = module.functions().collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(
        (twice.name(), twice.linkage()),
        (Some("twice"), Linkage::Internal)
    );
    assert_eq!(f.type_name(), "i64 (i64)");
    let [entry, rest] = f.blocks().collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(
        (entry.name(), entry.successors().collect()),
        (Some("entry"), vec![rest])
    );
    let all: Vec<_> = f.instructions().collect();
    let opcodes: Vec<_> = all.iter().map(|it| it.opcode()).collect();
    assert_eq!(opcodes.join(" "), "alloca store br load call sub ret");
    let operands = |index: usize| all[index].operands().collect::<Vec<_>>();
    assert!(operands(1).contains(&Operand::Parameter(0)));
    assert_eq!(
        operands(4),
        [Operand::Function(twice), Operand::Instruction(all[3])]
    );
    assert_eq!(operands(5)[1], Operand::Integer(-3));
    assert_eq!(
        (all[4].callee(), all[4].block(), all[3].callee()),
        (Some("twice"), rest, None)
    );
    assert_eq!(
        (all[3].name(), all[3].type_name().as_str()),
        (Some("m"), "i64")
    );
}

#[test]
fn functions_and_variables_get_sections_of_their_own_on_request() {
    let module = read("@count = global i32 1  define void @tick() { ret void }");
    for is_asked in [false, true] {
        let options = Options::new().target("x86_64-linux-gnu");
        let listing = module.assembly(&options.separate_sections(is_asked));
        let listing = listing.unwrap();
        assert_eq!(listing.contains(".text.tick"), is_asked);
        assert_eq!(listing.contains(".data.count"), is_asked);
    }
}
