//! Sums an expression over the rows that pass a filter, both given at run time.
//!
//! `cargo run -p lindworm-reactor --example query -- 'price * discount' 'quantity < 24'`
//!
//! With `join PREFIX`, it joins orders to the customers whose cities start so.

pub mod engine;
pub mod join;

use engine::{Query, sample_rows};
use lindworm::{Jit, Level};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [sum, filter] = &arguments[..] else {
        return Err(
            "usage: query SUM FILTER, over price, quantity and discount; or query join PREFIX"
                .into(),
        );
    };
    if sum == "join" {
        println!("sum {}", join_samples(filter)?);
        return Ok(());
    }
    let kernel = Query::parse(sum, filter)?.compile(&Jit::with_level(Level::O2))?;
    let totals = kernel.run(&sample_rows(1_000_000));
    let totals = totals.ok_or("the query overflows or divides by zero")?;
    println!("{} rows, sum {}", totals.count, totals.sum);
    Ok(())
}

/// What the customers of some cities have paid, with a fee on each order.
fn join_samples(prefix: &str) -> lindworm::Result<i64> {
    let cities = ["Bergen", "Berlin", "Bern", "Oslo"];
    let customer = |id| join::Customer {
        id,
        city: cities[id as usize % 4].into(),
    };
    let (customers, mut orders) = (
        Vec::from_iter((0..1000).map(customer)),
        join::Orders::default(),
    );
    for (row, id) in sample_rows(1_000_000).iter().zip((0..1200).cycle()) {
        orders.push((row.discount > 0).then_some(id), row.price);
    }
    let fee = 30;
    join::total(
        &Jit::with_level(Level::O2),
        (&customers, &orders),
        prefix,
        move |amount| amount + fee,
    )
}
