//! A root that the collector cannot be told of is an error, and is never passed over.

use std::cell::{Cell, RefCell};

use lindworm::{Jit, Level, Module, ModuleBuilder, Type};
use lindworm_gc_runtime::{Error, LastFrame, Safepoints};

thread_local! {
    static SAFEPOINTS: RefCell<Safepoints> = RefCell::default();
    static LAST_FRAME: LastFrame = const { LastFrame::new() };
    static WALKED: Cell<Option<Result<usize, Error>>> = const { Cell::new(None) };
}

extern "C" fn collect(object: *mut u8) -> *mut u8 {
    // SAFETY: Managed code of this thread has called this.
    let frames = SAFEPOINTS.with_borrow(|all| LAST_FRAME.with(|last| unsafe { all.frames(last) }));
    WALKED.set(Some(frames.map(|frames| frames.len())));
    object
}

/// `name(object) { callee(object); return object }`, with the functions in `managed` marked so.
fn keeper(name: &str, callee: &str, managed: &[&str]) -> lindworm::Result<Module> {
    let mut module = ModuleBuilder::new();
    let last_frame = module.declare_global("last_frame", Type::PTR);
    let ty = module.function_type(Type::MANAGED, &[Type::MANAGED]);
    let (own, callee) = (module.declare(name, ty), module.declare(callee, ty));
    for name in managed {
        module.set_managed(module.find_function(name).unwrap(), last_frame);
    }
    let mut f = module.define(own);
    f.call(callee, &[f.parameter(0)]);
    f.ret(f.parameter(0));
    f.finish()?;
    Module::build(module)
}

#[test]
fn a_function_that_holds_a_pointer_over_a_call_must_be_marked() {
    for managed in [&["inner"][..], &[]] {
        let error = keeper("outer", "inner", managed).unwrap_err();
        assert_eq!(error.function(), Some("outer"));
        assert!(error.message().contains("`set_managed`"), "{error}");
    }
}

#[test]
fn a_walk_fails_on_any_managed_frame_without_maps() {
    for level in [Level::O0, Level::O2] {
        let jit = Jit::with_level(level);
        jit.define("last_frame", LAST_FRAME.with(LastFrame::address));
        jit.define("collect", collect as *const u8);
        let modules = [
            keeper("inner", "collect", &["inner"]),
            keeper("middle", "inner", &["middle", "inner"]),
            keeper("outer", "middle", &["outer", "middle"]),
        ];
        let loaded = modules.map(|module| jit.add(&module.unwrap()).unwrap());
        let outer = loaded[2].routine::<unsafe extern "C" fn(*mut u8) -> *mut u8>("outer");
        for missing in 0..4 {
            let mut safepoints = Safepoints::new();
            for (_, module) in loaded.iter().enumerate().filter(|it| it.0 != missing) {
                safepoints.add(module.stack_maps()).unwrap();
            }
            SAFEPOINTS.set(safepoints);
            // SAFETY: The functions only pass the pointer on.
            unsafe { outer.as_ref().unwrap()(&mut 0) };
            match WALKED.take().unwrap() {
                Ok(count) => assert_eq!((missing, count), (3, 3)),
                Err(error) => assert!(missing < 3 && matches!(error, Error::UnknownFrame(_))),
            }
        }
    }
}
