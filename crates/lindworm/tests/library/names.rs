//! Where the JIT finds names, and how long their modules live.

use std::sync::mpsc::channel;

use lindworm::{Jit, Module, ModuleBuilder, Type};

use crate::{adding, call, calling, load, read};

#[test]
fn a_resolver_is_asked_before_the_process_and_its_module_is_kept() {
    let (jit, other) = (Jit::new(), Jit::new().add(&adding("g", 5)).unwrap());
    let (sender, unloaded) = channel();
    other.on_unload(move |_| sender.send(()).unwrap());
    jit.set_resolver(move |name| {
        other
            .address("g")
            .filter(|_| name == "labs")
            .map(|it| it.cast_const())
    });
    let routine = load(&jit, &calling("f", "labs"));
    assert_eq!(call(&load(&jit, &calling("f", "llabs")), -1), 1);
    jit.set_resolver(|_| None);
    assert!(unloaded.try_recv().is_err());
    assert_eq!(call(&routine, -1), 4);
    drop(routine);
    assert!(unloaded.try_recv().is_ok());
}

#[test]
fn only_the_back_end_sees_a_hidden_process() {
    let jit = Jit::new();
    jit.set_process_symbols(false);
    jit.set_resolver(|name| {
        assert_eq!(name, "time");
        None
    });
    assert_eq!(
        jit.add(&calling("f", "time")).unwrap_err().message(),
        "undefined symbol `time`"
    );
    let module = read(
        "define i64 @f(i64 %n) {
          %x = sitofp i64 %n to double
          %rest = frem double %x, 4.0
          %r = fptosi double %rest to i64
          ret i64 %r
        }",
    );
    assert_eq!(call(&load(&jit, &module), 7), 3);
}

#[test]
fn stack_maps_are_handed_back_when_the_last_user_goes() {
    let mut module = ModuleBuilder::new();
    let last_frame = module.global("last_frame", module.zero(Type::PTR));
    let ty = module.function_type(Type::I64, &[Type::I64]);
    let (managed, callee) = (module.declare("managed", ty), module.declare("g", ty));
    module.set_managed(managed, last_frame);
    let mut f = module.define(managed);
    let result = f.call(callee, &[f.parameter(0)]);
    f.ret(result);
    f.finish().unwrap();

    let (jit, (sender, receiver)) = (Jit::new(), channel());
    let _callee = jit.add(&adding("g", 1)).unwrap();
    let loaded = jit.add(&Module::build(module).unwrap()).unwrap();
    let maps = loaded.stack_maps().to_vec();
    loaded.on_unload(move |maps| sender.send(maps.to_vec()).unwrap());
    let user = load(&jit, &calling("f", "managed"));
    drop(loaded);
    assert!(receiver.try_recv().is_err() && !maps.is_empty());
    drop(user);
    assert_eq!(receiver.try_recv(), Ok(maps));
}

#[test]
fn routines_of_different_jits_share_pages() {
    let module = adding("f", 1);
    let routines: Vec<_> = (0..300).map(|_| load(&Jit::new(), &module)).collect();
    let pages = routines.iter().map(|it| it.code().as_ptr().addr() >> 12);
    assert!(pages.collect::<std::collections::HashSet<_>>().len() < 150);
}
