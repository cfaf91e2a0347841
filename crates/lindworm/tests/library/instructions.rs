//! The builder's instructions, globals and attributes, run or printed.

use lindworm::Ordering::{Acquire, Monotonic, SequentiallyConsistent};
use lindworm::{
    AsmOptions, Attribute, CSignature, CType, ComdatSelection, Flags, FloatPredicate,
    FunctionBuilder, Jit, Linkage, Position, RmwOperation, Tail, ThreadLocalModel, Type, Value,
};

use crate::{build, call, load, run};

#[test]
fn integer_arithmetic_is_rusts() {
    type Method = fn(&mut FunctionBuilder, Value, Value) -> Value;
    let (x, unsigned) = (-100_i64, -100_i64 as u64);
    let cases: [(Method, i64); 10] = [
        (|f, a, b| f.sub(a, b), x - 7),
        (|f, a, b| f.udiv(a, b), (unsigned / 7) as i64),
        (|f, a, b| f.sdiv(a, b), x / 7),
        (|f, a, b| f.urem(a, b), (unsigned % 7) as i64),
        (|f, a, b| f.srem(a, b), x % 7),
        (|f, a, b| f.shl(a, b), x << 7),
        (|f, a, b| f.lshr(a, b), (unsigned >> 7) as i64),
        (|f, a, b| f.ashr(a, b), x >> 7),
        (|f, a, b| f.or(a, b), x | 7),
        (|f, a, b| f.intrinsic("llvm.smax", &[Type::I64], &[a, b]), 7),
    ];
    for (method, expected) in cases {
        let computed = run(x, |f, x| {
            let seven = f.int(Type::I64, 7);
            method(f, x, seven)
        });
        assert_eq!(computed, expected);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a runtime for `fp128`")]
fn floating_point_constants_are_rounded_to_each_type() {
    for ty in [
        Type::HALF,
        Type::FLOAT,
        Type::DOUBLE,
        Type::X86_FP80,
        Type::FP128,
    ] {
        let computed = run(8, |f, x| {
            let x = f.sitofp(x, ty);
            let (product, negated) = (f.fmul(x, f.float(ty, 2.75)), f.fneg(x));
            let is_greater = f.fcmp(FloatPredicate::Ogt, product, negated);
            let chosen = f.select(is_greater, product, negated);
            f.fptosi(chosen, Type::I64)
        });
        assert_eq!(computed, 22);
    }
}

#[test]
fn vectors_and_aggregates() {
    let computed = run(5, |f, x| {
        let numbers = [10, 20, 30].map(|it| f.int(Type::I64, it));
        let (all, constant) = (
            f.splat(x, 3),
            f.aggregate(f.vector_type(Type::I64, 3), &numbers),
        );
        let sums = f.add(all, constant);
        let picked = f.shuffle_vector(all, sums, &[-1, 5]);
        let lane = f.extract_element(picked, f.int(Type::I32, 1));
        let pair = f.struct_type(&[Type::I8, f.array_type(Type::I64, 2)]);
        let (whole, slot) = (f.insert_value(f.zero(pair), lane, &[1, 1]), f.alloca(pair));
        f.store(whole, slot);
        let array = f.field(pair, slot, 1);
        let element = f.gep(Type::I64, array, &[f.int(Type::I32, 1)]);
        let (loaded, extracted) = (f.load(Type::I64, element), f.extract_value(whole, &[1, 1]));
        f.add(loaded, extracted)
    });
    assert_eq!(computed, 70);
}

#[test]
fn atomics() {
    let computed = run(5, |f, x| {
        let cell = f.dynamic_alloca(Type::I64, x);
        f.atomic_store(x, cell, Monotonic);
        let old = f.atomic_rmw(RmwOperation::Add, cell, x, SequentiallyConsistent);
        let [ten, hundred] = [10, 100].map(|it| f.int(Type::I64, it));
        f.cmpxchg(cell, ten, hundred, Acquire, Monotonic);
        f.fence(Acquire);
        let new = f.atomic_load(Type::I64, cell, Acquire);
        f.add(old, new)
    });
    assert_eq!(computed, 105);
}

#[test]
fn phis_and_computed_jumps() {
    let module = build(|f, x| {
        let (odd, side, join) = (f.trunc(x, Type::I1), f.block(), f.block());
        let (entry, addresses) = (
            f.current_block(),
            [side, join].map(|it| f.block_address(it)),
        );
        let address = f.select(odd, addresses[0], addresses[1]);
        f.indirect_br(address, &[side, join]);
        f.switch_to(join);
        let phi = f.phi(Type::I64);
        f.switch_to(side);
        let square = f.mul(x, x);
        f.br(join);
        f.add_incoming(phi, x, entry);
        f.add_incoming(phi, square, side);
        f.switch_to(join);
        phi
    });
    let routine = load(&Jit::new(), &module.unwrap());
    assert_eq!([call(&routine, 4), call(&routine, 5)], [4, 25]);
}

#[test]
fn a_variadic_definition_is_called_with_promotions() {
    let computed = run(40, |f, x| {
        let signature = CSignature::new(CType::I64, &[CType::I64]).variadic(&[]);
        let sum = f.declare_c("sum", &signature);
        let mut g = f.define(sum);
        let list = g.va_start();
        let extra = g.va_arg(list, Type::DOUBLE);
        let extra = g.fptosi(extra, Type::I64);
        let total = g.add(g.parameter(0), extra);
        g.ret(total);
        g.finish().unwrap();
        f.call(sum, &[x, f.float(Type::FLOAT, 2.0)])
    });
    assert_eq!(computed, 42);
}

#[test]
fn globals_constructors_and_host_addresses() {
    static HOST: i64 = 1000;
    let module = build(|f, x| {
        let (ty, zero) = (f.function_type(Type::VOID, &[]), f.int(Type::I64, 0));
        let (counter, start) = (f.global("counter", zero), f.declare("start", ty));
        f.set_thread_local(counter, ThreadLocalModel::GeneralDynamic);
        f.add_constructor(start, 65535);
        let mut g = f.define(start);
        g.store(g.int(Type::I64, 20), counter);
        g.ret_void();
        g.finish().unwrap();
        let text = f.c_string("ABC");
        let second = f.constant_offset(text, 1);
        let letter = f.alias("letter", Type::I8, second);
        let letter = f.load(Type::I8, letter);
        let parts = [
            f.zext(letter, Type::I64),
            f.load(Type::I64, counter),
            f.load(Type::I64, f.host_address(&HOST)),
        ];
        parts.into_iter().fold(x, |sum, part| f.add(sum, part))
    });
    let loaded = Jit::new().add(&module.unwrap()).unwrap();
    // SAFETY: The constructor only sets the counter.
    unsafe { loaded.initialize() };
    assert_eq!(call(&loaded.routine("f").unwrap(), 1), 1087);
}

#[test]
fn properties_reach_the_text() {
    let module = build(|f, x| {
        let (itself, sum) = (f.function(), f.add(x, x));
        f.set_flags(sum, Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
        f.set_name(sum, "sum");
        f.set_linkage(itself, Linkage::LinkOnceOdr);
        f.add_comdat(&[itself.into()], ComdatSelection::Any);
        f.add_attribute(itself, Position::Result, Attribute::range(Type::I64, -1, 9));
        let slot = f.alloca(Type::I64);
        let loaded = f.load(Type::I64, slot);
        f.set_align(slot, 64);
        f.set_volatile(loaded);
        f.attach(loaded, "noundef", f.metadata_tuple(&[]));
        let ty = f.function_type(Type::VOID, &[Type::PTR]);
        let asm = f.call_indirect(
            ty,
            f.inline_asm(ty, "", "r", AsmOptions::SIDE_EFFECTS),
            &[slot],
        );
        let captures = Attribute::words("captures", &["ret: address"]);
        f.add_call_attribute(asm, Position::Parameter(0), captures);
        let result = f.call(itself, &[sum]);
        f.set_tail(result, Tail::Never);
        f.add_bundle(result, "deopt", &[x]);
        result
    });
    let text = module.unwrap().to_string();
    for expected in [
        "define linkonce_odr range(i64 -1, 9) i64 @f(i64 %0) comdat",
        "%sum = add nuw nsw i64 %0, %0",
        "alloca i64, align 64",
        "load volatile i64, ptr %2, align 8, !noundef",
        r#"asm sideeffect "", "r"(ptr captures(ret: address) %2)"#,
        r#"notail call range(i64 -1, 9) i64 @f(i64 %sum) [ "deopt"(i64 %0) ]"#,
    ] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
}

#[test]
fn funclets_verify() {
    let module = build(|f, x| {
        let (itself, ty) = (f.function(), f.variadic_type(Type::I32, &[]));
        let personality = f.declare("__CxxFrameHandler3", ty);
        f.set_personality(itself, personality);
        let [dispatch, handler, cleanup] = [(); 3].map(|()| f.block());
        f.invoke(itself, &[x], dispatch);
        let (after, none) = (f.current_block(), f.zero(Type::TOKEN));
        f.switch_to(dispatch);
        let switch = f.catch_switch(none, &[handler], Some(cleanup));
        f.switch_to(handler);
        let pad = f.catch_pad(switch, &[]);
        f.catch_ret(pad, after);
        f.switch_to(cleanup);
        let pad = f.cleanup_pad(none, &[]);
        f.cleanup_ret(pad, None);
        f.switch_to(after);
        x
    });
    assert!(module.unwrap().to_string().contains("unwind to caller"));
}
