//! Loops over Reactor's operations, for `loops/reactor.c` to run.

use lindworm::reactor::{Data, Half, Recorder, Val, Vector, define};
use lindworm::{Linkage, Module, ModuleBuilder, Result};

type Eight<T> = Vector<T, 8>;

/// What clang makes of `long scale(long n) { return n * 3 + 1; }`.
const RUNTIME: &str = r#"
    define i64 @scale(i64 %n) nounwind "target-cpu"="x86-64" "target-features"="+sse,+sse2" {
      %product = mul i64 %n, 3
      %sum = add i64 %product, 1
      ret i64 %sum
    }"#;

/// Defines `name(results, inputs, bytes)`, which maps each input to a result.
fn map<A: Data, B: Data>(
    module: &mut ModuleBuilder,
    name: &str,
    each: impl for<'f> FnOnce(Recorder<'f>, Val<'f, A>) -> Val<'f, B>,
) -> Result<()> {
    let body = |f: Recorder, results: Val<*mut B>, inputs: Val<*const A>, bytes: Val<usize>| {
        f.for_range(0, bytes / size_of::<A>().max(size_of::<B>()), |row| {
            results.at(row).store(each(f, inputs.at(row).load()));
        });
    };
    define(module, name, body).map(drop)
}

pub fn module() -> Result<Module> {
    let mut module = ModuleBuilder::new();
    vectors(&mut module)?;
    scalars(&mut module)?;
    Module::build(module)?.link_needed(&Module::read(RUNTIME)?)
}

fn vectors(m: &mut ModuleBuilder) -> Result<()> {
    map::<Eight<Half>, Eight<f32>>(m, "from_half", |_, x| x.cast())?;
    map::<Eight<f32>, Eight<Half>>(m, "to_half", |_, x| x.cast())?;
    map::<Eight<f32>, _>(m, "clamp", |_, x| x.clamp(10.0, 50.0))?;
    map::<Eight<f32>, _>(m, "max", |_, x| x.max(x * x - 99.0))?;
    map::<Eight<f32>, _>(m, "rounded", |_, x| x.round())?;
    map::<Eight<u8>, Eight<f32>>(m, "byte_to_float", |_, x| x.cast())?;
    map::<Eight<i32>, _>(m, "by_seven", |_, x| x / 7)?;
    map::<Eight<i32>, _>(m, "overflowing", |_, x| {
        let (sum, overflowed) = x.overflowing_add(x << 1);
        overflowed.select(x, sum)
    })?;
    type Four = Vector<f32, 4>;
    let helper = define(m, "mix", |f: Recorder<Four>, x: Val<Four>, y: Val<Four>| {
        f.ret(x * 0.25 + y * 0.75);
    })?;
    m.set_linkage(helper.function(), Linkage::Internal);
    map::<Four, _>(m, "helper", |f, x| f.call(&helper, (x, x * x)))
}

fn scalars(m: &mut ModuleBuilder) -> Result<()> {
    fn is_listed<'f>(f: Recorder<'f>, x: Val<'f, i32>) -> Val<'f, bool> {
        (0..32).fold(f.val(false), |any, n| any | x.eq(n * n * 1009 + 7))
    }
    map::<i32, _>(m, "in_list", is_listed)?;
    // A way out of the loop leaves only the comparisons of one row to be done at once.
    map::<i32, _>(m, "in_list_once", |f, x| {
        f.when(is_listed(f, x), || f.ret(()));
        x
    })?;
    map::<[i128; 2], _>(m, "wide_mul", |f, pair| {
        let [x, y] = pair.elements();
        x.checked_mul(y, || f.ret(()))
    })?;
    map::<[i128; 2], _>(m, "wide_add", |f, pair| {
        let [x, y] = pair.elements();
        x.checked_add(y, || f.ret(()))
    })?;
    map::<[u64; 4], _>(m, "wide_unsigned", |f, numbers| {
        let [x, _, y, _] = numbers.elements();
        x.checked_mul(y, || f.ret(()))
    })?;
    map::<i32, _>(m, "projection", |_, x| x * 3 + 1)?;
    map::<i64, _>(m, "runtime", |f, x| {
        f.call(f.import::<extern "C" fn(i64) -> i64>("scale"), (x,))
    })?;
    let sum = |f: Recorder, total: Val<*mut i64>, rows: Val<*const i32>, bytes: Val<usize>| {
        let mut sum = f.var(0);
        f.for_range(0, bytes / 4, |row| {
            let value = rows.at(row).load();
            f.when(value.lt(0x4248_0000), || sum += value.cast::<i64>());
        });
        total.store(sum);
    };
    define(m, "filter_sum", sum).map(drop)
}
