//! The builder's methods that only say something in the IR.

use lindworm::{AsmOptions, Convention, Module, ModuleBuilder, Ordering, Type, Visibility};

use crate::build;

fn assert_says(module: lindworm::Result<Module>, parts: &[&str]) {
    let text = module.unwrap().to_string();
    Module::read(&text).unwrap();
    for part in parts {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }
}

#[test]
fn globals_types_and_metadata_print_as_they_were_made() {
    let mut module = ModuleBuilder::new();
    let packed = module.packed_struct_type(&[Type::I8, Type::I32]);
    let named = module.named_struct_type("pair", &[packed, Type::PTR]);
    assert_eq!(module.element_type(named, 0), Some(packed));
    assert_eq!(module.element_type(named, 2), None);
    let [hidden, near] = ["hidden", "near"].map(|name| module.global(name, module.zero(named)));
    module.set_visibility(hidden, Visibility::Hidden);
    module.set_dso_local(near);
    module.set_unnamed_addr(near);

    let number = module.metadata_constant(module.int(Type::I32, 7));
    let tuple = module.metadata_tuple(&[module.metadata_string("seven"), number]);
    module.add_named_metadata("list", module.metadata_identity(&[tuple]));
    module.add_global_metadata(hidden, "note", tuple);

    let stop = module.declare("stop", module.function_type(Type::VOID, &[]));
    module.set_prefix(stop, module.int(Type::I32, 5));
    module.add_destructor(stop, 9);
    let mut f = module.define(stop);
    f.ret_void();
    f.finish().unwrap();
    assert_says(
        Module::build(module),
        &[
            "%pair = type { <{ i8, i32 }>, ptr }",
            "@hidden = hidden global %pair zeroinitializer, !note !0",
            "@near = dso_local unnamed_addr global",
            "@llvm.global_dtors = appending global",
            "{ i32 9, ptr @stop, ptr null }",
            "@stop() prefix i32 5",
            "!list = !{!1}",
            "!0 = !{!\"seven\", i32 7}",
            "!1 = distinct !{!1, !0}",
        ],
    );
}

#[test]
fn calls_and_atomics_print_as_they_were_made() {
    let module = build(|f, x| {
        let (itself, ty) = (f.function(), f.variadic_type(Type::I32, &[]));
        let personality = f.declare("__gcc_personality_v0", ty);
        f.set_personality(itself, personality);
        let (place, order) = (f.alloca(Type::I64), Ordering::Monotonic);
        let exchange = f.cmpxchg(place, x, x, order, order);
        f.set_weak(exchange);
        f.set_sync_scope(exchange, "singlethread");

        let register = f.metadata_tuple(&[f.metadata_string("rsp")]);
        f.intrinsic(
            "llvm.read_register",
            &[Type::I64],
            &[f.metadata_value(register)],
        );

        let (nullary, [pad, next, other]) = (
            f.function_type(Type::VOID, &[]),
            [(); 3].map(|()| f.block()),
        );
        let call = f.invoke_indirect(nullary, place, &[], pad);
        f.set_call_convention(call, Convention::FAST);
        let asm = f.inline_asm(nullary, "", "!i", AsmOptions::SIDE_EFFECTS);
        f.call_br(nullary, asm, &[], &[next, other]);
        f.switch_to(pad);
        f.landing_pad(true, &[]);
        f.br(next);
        f.switch_to(other);
        f.br(next);
        f.switch_to(next);
        x
    });
    assert_says(
        module,
        &[
            "cmpxchg weak ptr",
            "syncscope(\"singlethread\") monotonic monotonic",
            "@llvm.read_register.i64(metadata !0)",
            "invoke fastcc void %",
            "callbr void asm sideeffect \"\", \"!i\"()",
        ],
    );
}
