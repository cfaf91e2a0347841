//! Data beyond numbers and plain structs.

use std::marker::PhantomData;

use lindworm::reactor::*;

use crate::routines;

#[derive(Clone, Copy, Data, Debug, PartialEq)]
#[repr(transparent)]
struct Cents(i16);

#[derive(Clone, Copy, Data, Debug, PartialEq)]
#[repr(i8)]
enum Sign {
    Minus = -1,
    Plus = 1,
}

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Batch<'a> {
    sign: Sign,
    prices: *const Cents,
    adjust: Option<extern "C" fn(Cents) -> Cents>,
    borrowed: PhantomData<&'a [Cents]>,
}

extern "C" fn double(price: Cents) -> Cents {
    Cents(2 * price.0)
}

fn first_price<'a>(
    sign: Sign,
    prices: &'a [Cents],
    adjust: Option<extern "C" fn(Cents) -> Cents>,
) -> [Cents; 2] {
    let body = |f: Recorder<Cents>, batch: Val<*const Batch<'a>>| {
        let price = f.var(batch.field(Batch::PRICES).load().load());
        let adjust = batch.field(Batch::ADJUST).load();
        f.when(adjust.is_some(), || {
            price.set(f.call(adjust.unwrap(), (price,)))
        });
        let sign = batch.field(Batch::SIGN).field(Sign::DISCRIMINANT).load();
        let signed = price.get().get(Cents::_0) * sign.cast::<i16>();
        f.ret(price.get().with(Cents::_0, signed));
    };
    let batch = Batch {
        sign,
        prices: prices.as_ptr(),
        adjust,
        borrowed: PhantomData,
    };
    routines!(body).map(|routine| unsafe { routine(&batch) })
}

#[test]
fn a_borrowed_batch_holds_wrappers_enums_and_optional_functions() {
    let prices = vec![Cents(21)];
    assert_eq!(first_price(Sign::Plus, &prices, None), [Cents(21); 2]);
    assert_eq!(
        first_price(Sign::Minus, &prices, Some(double)),
        [Cents(-42); 2]
    );
}

#[test]
fn an_enum_is_a_constant_a_parameter_and_a_result() {
    for flip in routines!(|f: Recorder<Sign>, sign: Val<Sign>| {
        let is_plus = sign.get(Sign::DISCRIMINANT).eq(Sign::Plus as i8);
        f.ret(is_plus.select(Sign::Minus, Sign::Plus));
    }) {
        assert_eq!(
            unsafe { [flip(Sign::Plus), flip(Sign::Minus)] },
            [Sign::Minus, Sign::Plus]
        );
    }
}
