//! A hash join over borrowed columns, with nulls, strings and a function of the user's:
//!
//! ```sql
//! SELECT sum(charge(amount)) FROM orders JOIN customers ON customer = id WHERE city LIKE 'PREFIX%'
//! ```

use std::marker::PhantomData;

use lindworm::Jit;
use lindworm::reactor::{Data, Recorder, Val};

/// A `&str` as a routine can read it.
#[derive(Clone, Copy, Data)]
#[repr(C)]
pub struct Text<'a> {
    start: *const u8,
    length: usize,
    borrowed: PhantomData<&'a str>,
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self {
            start: text.as_ptr(),
            length: text.len(),
            borrowed: PhantomData,
        }
    }
}

/// A row of the smaller table.
#[derive(Clone, Copy, Data)]
#[repr(C)]
pub struct Customer<'a> {
    /// Several rows may have one.
    pub id: u64,
    /// Where the customer lives.
    pub city: Text<'a>,
}

/// The columns of the larger table.
#[derive(Default)]
pub struct Orders {
    customers: Vec<u64>,
    /// A bit for each row, which is clear where its customer is null.
    has_customer: Vec<u8>,
    amounts: Vec<i64>,
}

impl Orders {
    /// Adds a row.
    pub fn push(&mut self, customer: Option<u64>, amount: i64) {
        let row = self.amounts.len();
        self.has_customer.resize(row / 8 + 1, 0);
        self.has_customer[row / 8] |= u8::from(customer.is_some()) << (row % 8);
        self.customers.push(customer.unwrap_or(0));
        self.amounts.push(amount);
    }
}

/// What the routine works on. Chains of rows start at `heads` and go on in `links`; there a row
/// counts from 1, and 0 ends a chain.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Tables<'a> {
    customers: *const Customer<'a>,
    customer_count: usize,
    heads: *mut usize,
    /// One less than the number of heads, which is a power of two.
    mask: u64,
    links: *mut usize,
    keys: *const u64,
    has_key: *const u8,
    amounts: *const i64,
    order_count: usize,
}

/// Compiles the query for a prefix and a function, and runs it. A panic in `charge` reaches the caller.
pub fn total<'a>(
    jit: &Jit,
    (customers, orders): (&[Customer<'a>], &Orders),
    prefix: &str,
    charge: impl Fn(i64) -> i64 + Send + Sync + 'static,
) -> lindworm::Result<i64> {
    let kernel = jit.unwinding_function(|f: Recorder<i64>, tables: Val<*const Tables<'a>>| {
        let (tables, mut sum) = (tables.load(), f.var(0));
        build(f, tables, prefix);
        probe(f, tables, |amount| sum += f.call_closure(charge, (amount,)));
        f.ret(sum);
    })?;
    let mut heads = vec![0; customers.len().next_power_of_two()];
    let mut links = vec![0; customers.len()];
    let tables = Tables {
        customers: customers.as_ptr(),
        customer_count: customers.len(),
        heads: heads.as_mut_ptr(),
        mask: heads.len() as u64 - 1,
        links: links.as_mut_ptr(),
        keys: orders.customers.as_ptr(),
        has_key: orders.has_customer.as_ptr(),
        amounts: orders.amounts.as_ptr(),
        order_count: orders.amounts.len(),
    };
    // SAFETY: Each array has the length that the tables state, and outlives the call.
    Ok(unsafe { kernel(&tables) })
}

fn head_for<'f>(tables: Val<'f, Tables>, key: Val<'f, u64>) -> Val<'f, *mut usize> {
    let hash = (key * 0x9e37_79b9_7f4a_7c15) >> 32;
    tables
        .get(Tables::HEADS)
        .at(hash & tables.get(Tables::MASK))
}

/// Puts each customer whose city starts with the prefix at the front of its chain.
fn build<'f>(f: Recorder<'f, i64>, tables: Val<'f, Tables>, prefix: &str) {
    f.for_range(0, tables.get(Tables::CUSTOMER_COUNT), |row| {
        let customer = tables.get(Tables::CUSTOMERS).at(row);
        let city = customer.field(Customer::CITY).load();
        f.when(city.get(Text::LENGTH).lt(prefix.len()), || {
            f.continue_loop()
        });
        let order = city
            .get(Text::START)
            .compare_bytes(f.data(prefix.as_bytes()), prefix.len());
        f.when(order.eq(0), || {
            let head = head_for(tables, customer.field(Customer::ID).load());
            tables.get(Tables::LINKS).at(row).store(head.load());
            head.store(row + 1);
        });
    });
}

/// Hands on the amount of each pair of an order and a customer. A null matches nothing.
fn probe<'f>(f: Recorder<'f, i64>, tables: Val<'f, Tables>, consume: impl FnOnce(Val<'f, i64>)) {
    f.for_range(0, tables.get(Tables::ORDER_COUNT), |row| {
        let bits = tables.get(Tables::HAS_KEY).at(row / 8).load();
        f.when((bits.wrapping_shr(row) & 1).eq(0), || f.continue_loop());
        let key = tables.get(Tables::KEYS).at(row).load();
        let link = f.var(head_for(tables, key).load());
        f.while_loop(
            || link.ne(0),
            || {
                let other = link - 1;
                link.set(tables.get(Tables::LINKS).at(other).load());
                let id = tables
                    .get(Tables::CUSTOMERS)
                    .at(other)
                    .field(Customer::ID)
                    .load();
                f.when(id.eq(key), || {
                    consume(tables.get(Tables::AMOUNTS).at(row).load())
                });
            },
        );
    });
}
