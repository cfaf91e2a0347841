//! What recording through Reactor costs beside the builder, and how fast a query kernel runs.

#[path = "../../crates/reactor/examples/query/engine/mod.rs"]
mod engine;

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use engine::{Query, Row, Totals, sample_rows};
use lindworm::reactor::{self, Recorder, Val};
use lindworm::{CSignature, CType, IntPredicate, Jit, Level, Module, ModuleBuilder, Type};

use crate::measure::least_of;

type Dot = unsafe extern "C" fn(*const i64, *const i64, i64) -> i64;

pub fn compare() -> Result<()> {
    recording()?;
    query()
}

fn recording() -> Result<()> {
    const REPEATS: usize = 500;
    let makers = [through_reactor, through_builder];
    for make in makers {
        let dot = Jit::new().add(&make()?)?.routine::<Dot>("dot")?;
        // SAFETY: It reads two elements of each.
        ensure!(unsafe { dot([2, 3].as_ptr(), [5, 7].as_ptr(), 2) } == 31);
    }
    let [reactor, builder] = least_of(40, |side| {
        let start = Instant::now();
        for _ in 0..REPEATS {
            black_box(makers[side]()?);
        }
        Ok(start.elapsed().as_secs_f64() * 1e6 / REPEATS as f64)
    })?;
    let ratio = reactor / builder;
    println!("Microseconds to a verified module, Reactor / builder");
    println!("  dot product  {reactor:8.2} / {builder:.2} = {ratio:.2}");
    Ok(())
}

fn through_reactor() -> Result<Module> {
    let mut module = ModuleBuilder::new();
    let dot = |f: Recorder<i64>, a: Val<*const i64>, b: Val<*const i64>, count: Val<i64>| {
        let mut sum = f.var(0);
        f.for_range(0, count, |i| sum += a.at(i).load() * b.at(i).load());
        f.ret(sum);
    };
    reactor::define(&mut module, "dot", dot)?;
    Ok(Module::build(module)?)
}

fn through_builder() -> Result<Module> {
    let mut module = ModuleBuilder::new();
    let signature = CSignature::new(CType::I64, &[CType::PTR, CType::PTR, CType::I64]);
    let dot = module.declare_c("dot", &signature);
    let mut f = module.define(dot);
    let (zero, one, count) = (f.int(Type::I64, 0), f.int(Type::I64, 1), f.parameter(2));
    let (sum, counter, body, done) = (f.variable(zero), f.variable(zero), f.block(), f.block());
    let has_any = f.icmp(IntPredicate::Slt, zero, count);
    f.cond_br(has_any, body, done);

    f.switch_to(body);
    let index = f.get(counter);
    let [a, b] = [f.parameter(0), f.parameter(1)].map(|base| {
        let address = f.gep(Type::I64, base, &[index]);
        f.load(Type::I64, address)
    });
    let (product, so_far) = (f.mul(a, b), f.get(sum));
    let (total, next) = (f.add(so_far, product), f.add(index, one));
    f.set(sum, total);
    f.set(counter, next);
    let goes_on = f.icmp(IntPredicate::Slt, next, count);
    f.cond_br(goes_on, body, done);

    f.switch_to(done);
    let total = f.get(sum);
    f.ret(total);
    f.finish()?;
    Ok(Module::build(module)?)
}

fn query() -> Result<()> {
    let rows = sample_rows(1_000_000);
    let query = Query::parse("price * discount", "quantity < 24 and discount >= 5");
    let query = query.map_err(anyhow::Error::msg)?;
    let quick = query.compile(&Jit::with_level(Level::O0))?;
    let optimized = query.compile(&Jit::with_level(Level::O2))?;
    let expected = in_rust(&rows);
    let run = |way| match way {
        0 => query.interpret(black_box(&rows)),
        1 => quick.run(&rows),
        2 => optimized.run(&rows),
        _ => in_rust(black_box(&rows)),
    };
    let mut least = [f64::INFINITY; 4];
    for way in (0..4).cycle().take(4 * 20) {
        let start = Instant::now();
        ensure!(run(way) == expected);
        least[way] = least[way].min(start.elapsed().as_secs_f64());
    }
    println!("Millions of rows a second, and times the interpreter's");
    let names = ["interpreter", "Reactor -O0", "Reactor -O2", "Rust"];
    for (name, seconds) in names.into_iter().zip(least) {
        let rate = rows.len() as f64 / seconds / 1e6;
        println!("  {name:12} {rate:8.1} {:6.2}", least[0] / seconds);
    }
    Ok(())
}

fn in_rust(rows: &[Row]) -> Option<Totals> {
    let mut totals = Totals::default();
    for row in rows {
        if row.quantity < 24 && row.discount >= 5 {
            totals.count += 1;
            totals.sum += i128::from(row.price.checked_mul(row.discount.into())?);
        }
    }
    Some(totals)
}
