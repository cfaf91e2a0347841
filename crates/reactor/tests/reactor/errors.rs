//! Each mistake is an error that says what is wrong, and where in the user's source.

use std::sync::atomic::Ordering;

use lindworm::Jit;
use lindworm::reactor::*;

#[track_caller]
fn refuses(reason: &str, body: impl FnOnce(Recorder<i32>, Val<i32>)) {
    let error = Jit::new().function(|f: Recorder<i32>, x: Val<i32>| body(f, x));
    let error = error.unwrap_err().to_string();
    assert!(error.contains(reason) && error.contains(file!()), "{error}");
}

#[test]
fn a_value_outside_its_branch_or_loop() {
    let reason = "outside the branch or loop that made it";
    refuses(reason, |f, x| {
        let mut escaped = x;
        f.when(x.gt(0), || escaped = x + 1);
        f.ret(escaped);
    });
    refuses(reason, |f, x| {
        let escaped = std::cell::Cell::new(x);
        f.if_else(x.gt(0), || escaped.set(x + 1), || f.ret(2 * escaped.get()));
    });
    refuses(reason, |f, x| {
        let mut escaped = f.var(x);
        f.for_range(0, x, |index| escaped = f.var(index));
        escaped += 1;
    });
}

#[test]
fn a_value_in_another_function() {
    refuses("in another function", |f, x| {
        let total = f.var(x);
        refuses("belongs to another function", |inner, y| inner.ret(y + x));
        refuses("belongs to another function", |inner, _| inner.ret(total));
        refuses("in another function", |_, y| f.ret(y));
    });
}

#[test]
fn other_mistakes() {
    refuses("without a `ret`", |f, x| f.when(x.gt(0), || f.ret(x)));
    refuses("not in a loop", |f, _| f.break_loop());
    refuses("not in a loop", |f, _| f.continue_loop());
    refuses("not among the 2", |_, x| _ = x.splat::<2>().swizzle(b"xz"));
    refuses("none of the 1 values", |f, x| f.print("{1}", &[&x]));
    refuses("never closed", |f, x| f.print("{0", &[&x]));
    refuses("power of two", |f, x| {
        _ = f.var(x).address().load_aligned(3)
    });
    refuses("`fence`", |f, x| {
        f.fence(Ordering::Relaxed);
        f.ret(x);
    });
    refuses("take the address before the loop", |f, x| {
        let total = f.var(x);
        f.repeat(|| total.set(total + 1 + total.address().load()));
    });
}

#[test]
fn constants_at_which_rust_panics() {
    refuses("divisor is zero", |f, x| f.ret(x / 0));
    refuses("divisor is zero", |f, x| f.ret(x.unchecked_rem(f.val(0))));
    refuses("divisor is zero", |f, x| {
        f.ret((x.splat() % Vector([1, 0])).sum())
    });
    refuses("must be positive", |f, x| f.for_step(0, x, 0, |_| {}));
    refuses("must be positive", |f, x| f.for_step(0, x, -1, |_| {}));
}

#[test]
fn what_the_builder_finds_names_the_user_s_source_too() {
    let mut other = lindworm::ModuleBuilder::new();
    let helper = define(&mut other, "helper", |f: Recorder<i32>| f.ret(1)).unwrap();
    refuses("another module", |f, _| f.ret(f.call(&helper, ())));
    let error = Jit::new().function(|_: Recorder, _: Val<Vector<i32, 0>>| {});
    assert!(error.unwrap_err().to_string().contains(file!()));
}
