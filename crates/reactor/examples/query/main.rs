//! Sums an expression over the rows that pass a filter, both given at run time.
//!
//! `cargo run -p lindworm-reactor --example query -- 'price * discount' 'quantity < 24'`

pub mod engine;

use engine::{Query, sample_rows};
use lindworm::{Jit, Level};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [sum, filter] = &arguments[..] else {
        return Err("usage: query SUM FILTER, over price, quantity and discount".into());
    };
    let kernel = Query::parse(sum, filter)?.compile(&Jit::with_level(Level::O2))?;
    let totals = kernel.run(&sample_rows(1_000_000));
    let totals = totals.ok_or("the query overflows or divides by zero")?;
    println!("{} rows, sum {}", totals.count, totals.sum);
    Ok(())
}
