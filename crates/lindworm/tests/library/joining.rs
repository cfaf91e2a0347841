//! Linking modules, and inlining from a runtime.

use lindworm::{Jit, Level, Module, ModuleBuilder, Options};

use crate::{adding, build, call, calling, load, read};

#[test]
fn modules_that_refer_to_each_other_are_joined() {
    let [even, odd] = [("f", "odd", 1), ("odd", "f", 0)].map(|(name, other, at_zero)| {
        read(&format!(
            "declare i64 @{other}(i64)
            define i64 @{name}(i64 %n) {{
              %zero = icmp eq i64 %n, 0
              br i1 %zero, label %done, label %more
            more:
              %less = sub i64 %n, 1
              %r = call i64 @{other}(i64 %less)
              ret i64 %r
            done:
              ret i64 {at_zero}
            }}"
        ))
    });
    for order in [[&even, &odd], [&odd, &even]] {
        let is_even = load(&Jit::new(), &Module::link(order).unwrap());
        assert_eq!([call(&is_even, 10), call(&is_even, 7)], [1, 0]);
    }
}

#[test]
fn modules_that_disagree_are_refused() {
    let refused = |modules: &[Module], reason| {
        let error = Module::link(modules).unwrap_err();
        assert!(error.message().contains(reason), "{error}");
    };
    refused(&[], "no modules");
    refused(&[adding("f", 1), adding("f", 2)], "multiply defined");
    refused(&[calling("f", "g"), read("@g = global i8 0")], "a variable");
    refused(
        &[
            calling("f", "g"),
            read("define double @g() { ret double 0.0 }"),
        ],
        "f64",
    );
    let [any, float] = ["...", "double"].map(|it| read(&format!("declare i64 @g({it})")));
    refused(&[any, float, adding("g", 1)], "f64");
    let blank = |body| {
        read(&format!(
            "declare void @g() define void @f() {{ {body} ret void }}"
        ))
    };
    refused(&[blank("call void @g()"), adding("g", 1)], "`fn()`");
    Module::link(&[blank("call i64 @g(i64 1)"), adding("g", 1)]).unwrap();
    let targets = ["x86_64-linux-gnu", "aarch64-linux-gnu"].map(ModuleBuilder::for_target);
    refused(&targets.map(|it| Module::build(it).unwrap()), "aarch64");
}

#[test]
fn a_runtime_that_names_its_processor_is_inlined() {
    let cpu = if cfg!(target_arch = "x86_64") {
        "x86-64"
    } else {
        "generic"
    };
    let runtime = read(&format!(
        r#"%Pair = type {{ i64, i64 }}
        define fastcc i64 @next(i64 noundef %n) "target-cpu"="{cpu}" {{ %r = add i64 %n, 1  ret i64 %r }}
        define void @copy(ptr byval(%Pair) %pair) {{ ret void }}
        define void @unused() {{ ret void }}"#
    ));
    let program = build(|f, x| {
        runtime.declare_in(f, "copy");
        let next = runtime.declare_in(f, "next");
        assert_eq!(next, runtime.declare_in(f, "next"));
        f.call(next, &[x])
    });
    let program = program.unwrap().link_needed(&runtime).unwrap();
    assert!(program.function("unused").is_none());
    for level in [Level::O0, Level::O2] {
        let routine = load(&Jit::with_level(level), &program);
        assert_eq!(call(&routine, 1), 2);
        assert_eq!(
            routine.module().address("next").is_none(),
            level == Level::O2
        );
    }
    let mut builder = ModuleBuilder::new();
    runtime.declare_in(&mut builder, "absent");
    assert!(builder.error().unwrap().message().contains(file!()));
}

#[test]
fn an_address_in_this_process_is_not_forgotten() {
    static NUMBER: i64 = 3;
    let tied = build(|f, _| f.load(lindworm::Type::I64, f.host_address(&NUMBER))).unwrap();
    let (both, options) = (
        Module::link([&adding("g", 1), &tied]).unwrap(),
        Options::new(),
    );
    let optimized = both.run_passes("instcombine", &options).unwrap();
    assert!(optimized.compile(&options).is_err());
}
