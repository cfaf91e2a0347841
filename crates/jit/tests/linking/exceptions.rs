//! Unwinding through generated frames.

use crate::support::*;
use lindworm_code::*;
use lindworm_jit::Linker;
use std::panic::{catch_unwind, resume_unwind};

fn invoke(code: Assembly, callee: Referent) -> Assembly {
    let start = code.here();
    let mut code = code.call(callee);
    let end = code.here();
    code.0
        .exceptions
        .call_sites
        .push(CallSite { start, end, pad: 0 });
    code
}

fn landing_pad(mut code: Assembly, cleanup: bool, clauses: &[Clause]) -> Assembly {
    let (offset, clauses) = (code.here(), clauses.to_vec());
    code.0.exceptions.pads.push(LandingPad {
        offset,
        cleanup,
        clauses,
    });
    code
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs GCC's personality")]
fn a_panic_runs_cleanups_and_passes_through_other_calls() {
    extern "C-unwind" fn panics() {
        resume_unwind(Box::new(42));
    }
    let mut program = Program::default();
    let log = program.number("trace", 0);
    let hook = program.number("hook", 0);
    // call [rax]
    let code = Assembly::framed()
        .bytes(&[0x90; 300])
        .address(RAX, hook)
        .bytes(&[0xff, 0x10]);
    let mut callee = Referent::Global(program.function("innermost", code.leave()));
    let personality = program.declare("__gcc_personality_v0");
    for (digit, is_invoke) in [(1, true), (2, false), (3, true)] {
        let code = Assembly::framed().bytes(&[0x90; 70_000]);
        let code = if is_invoke {
            invoke(code, callee)
        } else {
            code.call(callee)
        };
        // mov rdi, rax
        let code = landing_pad(code.leave(), true, &[]).bytes(&[0x48, 0x89, 0xc7]);
        let code = code
            .log(log, digit)
            .call(Referent::Runtime("_Unwind_Resume"));
        let function = program.function(&format!("level{digit}"), code);
        program.module.function_mut(function).personality = Some(personality.into());
        callee = Referent::Global(function);
    }
    program.check_both_ways(|find| {
        find("hook").write(0, panics as *const () as i64);
        let entry = find("level3");
        let payload = catch_unwind(|| entry.call()).unwrap_err();
        assert_eq!(
            (payload.downcast_ref(), find("trace").read::<i64>(0)),
            (Some(&42), 13)
        );
    });
}

#[test]
#[ignore = "needs libstdc++"]
fn the_cxx_personality_picks_the_right_clause() {
    use Clause::{Catch, Filter};
    let cases: [(bool, &[Clause], i64); 5] = [
        (false, &[Catch(1), Catch(2)], 2),
        (true, &[Catch(1), Catch(3), Catch(2)], 3),
        (false, &[Filter(vec![1])], -1),
        (false, &[Filter(vec![]), Catch(2)], -1),
        (false, &[Filter(vec![1, 2]), Catch(1), Catch(3)], 3),
    ];
    for (cleanup, clauses, selector) in cases {
        let mut program = Program::default();
        let (float, int) = (program.declare("_ZTIf"), program.declare("_ZTIi"));
        let code = Assembly::framed()
            .set(RDI, 4)
            .call(Referent::Runtime("__cxa_allocate_exception"));
        // mov rdi, rax; xor edx, edx
        let code = code
            .bytes(&[0x48, 0x89, 0xc7, 0x31, 0xd2])
            .address(RSI, int);
        let code = invoke(code, Referent::Runtime("__cxa_throw")).leave();
        // movsxd rbx, edx; mov rdi, rax
        let code = landing_pad(code, cleanup, clauses).bytes(&[0x48, 0x63, 0xda, 0x48, 0x89, 0xc7]);
        let code = code.call(Referent::Runtime("__cxa_begin_catch"));
        // mov rax, rbx
        let mut code = code
            .call(Referent::Runtime("__cxa_end_catch"))
            .bytes(&[0x48, 0x89, 0xd8])
            .leave();
        code.0.exceptions.types = vec![Some(float), Some(int), None];
        let function = program.function("select", code);
        let personality = program.declare("__gxx_personality_v0");
        program.module.function_mut(function).personality = Some(personality.into());
        assert_eq!(
            find(&program.load(&Linker::new()), "select").call(),
            selector,
            "{clauses:?}"
        );
    }
}
