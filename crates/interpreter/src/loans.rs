//! Checks `noalias`.
//!
//! A call *lends* a `noalias` argument to its callee. Until that returns, a byte that is written at
//! all must be reached only by pointers that are based on the argument, or only by others. Such
//! pointers are [`Datum::Lent`]. Once one becomes a number, the loan can no longer be checked.

use rustc_hash::FxHashMap;

use crate::memory::object_of;
use crate::{Datum, Outcome, undefined};

/// Further loans of one object are not checked, which bounds the cost of an access.
const MAX_NESTED: usize = 8;

/// What has happened to a byte during a loan.
const BY_BORROWER: u8 = 1;
const BY_OTHERS: u8 = 2;
const WRITTEN: u8 = 4;

struct Loan {
    number: u64,
    bytes: FxHashMap<u64, u8>,
}

/// The loans that are being checked, by object.
#[derive(Default)]
pub struct Loans {
    open: FxHashMap<u64, Vec<Loan>>,
    made: u64,
}

impl Loans {
    /// The pointer that a callee gets for a `noalias` argument.
    pub fn lend(&mut self, pointer: Datum) -> Datum {
        let Some(address) = pointer.known().map(|it| it as u64) else {
            return pointer;
        };
        let open = self.open.entry(object_of(address)).or_default();
        let earlier = pointer.loans().iter().copied();
        let mut loans: Vec<u64> = earlier
            .filter(|&number| open.iter().any(|it| it.number == number))
            .collect();
        self.made += 1;
        loans.push(self.made);
        if open.len() < MAX_NESTED {
            open.push(Loan {
                number: self.made,
                bytes: FxHashMap::default(),
            });
        }
        Datum::Lent {
            address,
            loans: loans.into(),
        }
    }

    /// Ends the loan for which [`lend`](Self::lend) gave a pointer.
    pub fn end(&mut self, pointer: &Datum) {
        self.close(pointer, |number| pointer.loans().last() == Some(&number));
    }

    /// A value as plain numbers. The loans that it was based on are checked no further.
    pub fn expose(&mut self, datum: &Datum) -> Datum {
        match datum {
            Datum::Lent { address, loans } => {
                self.close(datum, |number| loans.contains(&number));
                u128::from(*address).into()
            }
            Datum::Members(members) => {
                Datum::Members(members.iter().map(|it| self.expose(it)).collect())
            }
            _ => datum.clone(),
        }
    }

    fn close(&mut self, pointer: &Datum, is_chosen: impl Fn(u64) -> bool) {
        if let &Datum::Lent { address, .. } = pointer
            && let Some(open) = self.open.get_mut(&object_of(address))
        {
            open.retain(|loan| !is_chosen(loan.number));
            if open.is_empty() {
                self.open.remove(&object_of(address));
            }
        }
    }

    /// Takes note of an access that is in bounds.
    pub fn access(&mut self, pointer: &Datum, size: u64, writes: bool) -> Outcome<()> {
        let start = pointer.definite("an address")? as u64;
        for loan in self.open.get_mut(&object_of(start)).into_iter().flatten() {
            let who = if pointer.loans().contains(&loan.number) {
                BY_BORROWER
            } else {
                BY_OTHERS
            };
            for address in start..start + size {
                let history = loan.bytes.entry(address).or_default();
                *history |= who | if writes { WRITTEN } else { 0 };
                if *history == BY_BORROWER | BY_OTHERS | WRITTEN {
                    return undefined(
                        "memory is changed, and reached both by a `noalias` parameter and otherwise",
                    );
                }
            }
        }
        Ok(())
    }
}
