//! A tiny query engine, which both compiles and interprets. Its values are checked `i64`s.

mod syntax;

use lindworm::reactor::{Data, Recorder, Val};
use lindworm::{Jit, Routine};
use syntax::{Expression, Operator};

/// A line of an order.
#[derive(Clone, Copy, Data)]
#[repr(C)]
pub struct Row {
    /// In cents.
    pub price: i64,
    /// From 1 to 50.
    pub quantity: i32,
    /// In percent.
    pub discount: u8,
}

/// What a query gives.
#[derive(Clone, Copy, Data, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Totals {
    /// How many rows passed the filter.
    pub count: u64,
    /// Their sum.
    pub sum: i128,
}

/// `SELECT count(*), sum(SUM) WHERE FILTER`
pub struct Query {
    sum: Expression,
    filter: Expression,
}

/// A compiled query.
pub struct Kernel(Routine<unsafe extern "C" fn(*const Row, usize, *mut Totals) -> bool>);

impl Query {
    /// Reads the two expressions.
    pub fn parse(sum: &str, filter: &str) -> Result<Self, String> {
        let (sum, filter) = (syntax::parse(sum)?, syntax::parse(filter)?);
        Ok(Self { sum, filter })
    }

    /// Makes a loop for this query alone.
    pub fn compile(&self, jit: &Jit) -> lindworm::Result<Kernel> {
        let kernel = jit.function(
            |f: Recorder<bool>,
             rows: Val<*const Row>,
             length: Val<usize>,
             out: Val<*mut Totals>| {
                let (mut count, mut sum) = (f.var(0_u64), f.var(0_i128));
                f.for_range(0, length, |index| {
                    let row = rows.at(index);
                    for condition in self.filter.conjuncts() {
                        f.when(!test(f, condition, row), || f.continue_loop());
                    }
                    count += 1;
                    sum += record(f, &self.sum, row).cast::<i128>();
                });
                out.field(Totals::COUNT).store(count);
                out.field(Totals::SUM).store(sum);
                f.ret(true);
            },
        );
        kernel.map(Kernel)
    }

    /// Walks the trees for each row.
    pub fn interpret(&self, rows: &[Row]) -> Option<Totals> {
        let mut totals = Totals::default();
        for row in rows {
            if evaluate(&self.filter, row)? != 0 {
                totals.count += 1;
                totals.sum += i128::from(evaluate(&self.sum, row)?);
            }
        }
        Some(totals)
    }
}

impl Kernel {
    /// Gives `None` if the query overflows or divides by zero.
    pub fn run(&self, rows: &[Row]) -> Option<Totals> {
        let mut totals = Totals::default();
        // SAFETY: The routine reads only these rows and writes only the totals.
        unsafe { (self.0)(rows.as_ptr(), rows.len(), &mut totals) }.then_some(totals)
    }
}

/// Has the shape of `evaluate`, but runs once for the query and not once for each row.
fn record<'f>(f: Recorder<'f, bool>, tree: &Expression, row: Val<'f, *const Row>) -> Val<'f, i64> {
    let (value, fail) = (|tree| record(f, tree, row), || f.ret(false));
    match tree {
        Expression::Number(number) => f.val(*number),
        Expression::Price => row.field(Row::PRICE).load(),
        Expression::Quantity => row.field(Row::QUANTITY).load().cast(),
        Expression::Discount => row.field(Row::DISCOUNT).load().cast(),
        Expression::Binary(operator, a, b) => match operator {
            Operator::Add => value(a).checked_add(value(b), fail),
            Operator::Subtract => value(a).checked_sub(value(b), fail),
            Operator::Multiply => value(a).checked_mul(value(b), fail),
            Operator::Divide => value(a).checked_div(value(b), fail),
            _ => test(f, tree, row).cast(),
        },
    }
}

/// Whether an expression is not zero.
fn test<'f>(f: Recorder<'f, bool>, tree: &Expression, row: Val<'f, *const Row>) -> Val<'f, bool> {
    let value = |tree| record(f, tree, row);
    match tree {
        Expression::Binary(Operator::Equal, a, b) => value(a).eq(value(b)),
        Expression::Binary(Operator::Less, a, b) => value(a).lt(value(b)),
        Expression::Binary(Operator::AtMost, a, b) => value(a).le(value(b)),
        Expression::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
            let result = f.var(test(f, a, row));
            let is_open = result ^ (*operator == Operator::Or);
            f.when(is_open, || result.set(test(f, b, row)));
            result.get()
        }
        _ => value(tree).ne(0),
    }
}

fn evaluate(tree: &Expression, row: &Row) -> Option<i64> {
    let value = |tree| evaluate(tree, row);
    match tree {
        Expression::Number(number) => Some(*number),
        Expression::Price => Some(row.price),
        Expression::Quantity => Some(row.quantity.into()),
        Expression::Discount => Some(row.discount.into()),
        Expression::Binary(operator, a, b) => match operator {
            Operator::Add => value(a)?.checked_add(value(b)?),
            Operator::Subtract => value(a)?.checked_sub(value(b)?),
            Operator::Multiply => value(a)?.checked_mul(value(b)?),
            Operator::Divide => value(a)?.checked_div(value(b)?),
            Operator::Equal => Some((value(a)? == value(b)?).into()),
            Operator::Less => Some((value(a)? < value(b)?).into()),
            Operator::AtMost => Some((value(a)? <= value(b)?).into()),
            Operator::And => Some((value(a)? != 0 && value(b)? != 0).into()),
            Operator::Or => Some((value(a)? != 0 || value(b)? != 0).into()),
        },
    }
}

/// The same random rows every time.
pub fn sample_rows(count: usize) -> Vec<Row> {
    let mut random = fastrand::Rng::with_seed(1);
    let row = |_| Row {
        price: random.i64(100..10_000),
        quantity: random.i32(1..=50),
        discount: random.u8(0..=10),
    };
    (0..count).map(row).collect()
}
