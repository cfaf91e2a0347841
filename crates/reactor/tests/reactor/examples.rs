//! Runs the examples.

#[allow(dead_code)]
#[path = "../../examples/pixels.rs"]
mod pixels;
#[allow(dead_code)]
#[path = "../../examples/query/main.rs"]
mod query;

use query::engine::{Query, Row, Totals, sample_rows};

#[test]
fn queries_agree_with_the_interpreter_and_with_rust() {
    let rows = sample_rows(2000);
    let wanted = |row: &&Row| row.quantity < 24 && row.discount >= 5;
    let expected = Totals {
        count: rows.iter().filter(wanted).count() as u64,
        sum: (rows
            .iter()
            .filter(wanted)
            .map(|row| i128::from(row.price) * i128::from(row.discount)))
        .sum(),
    };
    let cases = [
        (
            "price * discount",
            "quantity < 24 and discount >= 5",
            Some(expected),
        ),
        (
            "(price - 7) / quantity",
            "discount = 0 or price / discount > 900",
            None,
        ),
    ];
    for jit in crate::jits() {
        for (sum, filter, expected) in cases {
            let query = Query::parse(sum, filter).unwrap();
            let found = query.compile(&jit).unwrap().run(&rows);
            assert!(found.is_some_and(|totals| totals.count > 0));
            assert_eq!(found, query.interpret(&rows));
            assert!(expected.is_none() || found == expected);
        }
        for sum in ["price / discount", "price * 9223372036854775807"] {
            let query = Query::parse(sum, "1").unwrap();
            assert_eq!(
                (
                    query.compile(&jit).unwrap().run(&rows),
                    query.interpret(&rows)
                ),
                (None, None)
            );
        }
    }
    assert!(Query::parse("price +", "1").is_err() && Query::parse("1", "colour").is_err());
}

#[test]
fn the_pipeline_writes_the_png_that_rust_would() {
    let (width, height) = (37, 20);
    let pixel = |index: u32| {
        let (u, v) = (
            (index % width) as f32 / width as f32,
            (index / width) as f32 / height as f32,
        );
        let distance = (u - 0.5) * (u - 0.5) + (v - 0.5) * (v - 0.5);
        let color = if distance < 0.3 * 0.3 {
            [1.0, 0.6, 0.1]
        } else {
            [u, v, 1.0 - u]
        };
        let shade =
            |it: f32| ((it * (1.0 - distance * 1.5)).sqrt() * 255.0).round_ties_even() as u8;
        [shade(color[0]), shade(color[1]), shade(color[2]), 255]
    };
    let expected: Vec<u8> = (0..width * height).flat_map(pixel).collect();
    for jit in crate::jits() {
        let file = tempfile::NamedTempFile::new().unwrap();
        pixels::write_png(&jit, &pixels::STAGES, (width, height), file.path()).unwrap();
        let mut reader = png::Decoder::new(file.reopen().unwrap())
            .read_info()
            .unwrap();
        let mut found = vec![0; reader.output_buffer_size()];
        reader.next_frame(&mut found).unwrap();
        assert_eq!(found, expected);
    }
}

#[test]
fn the_join_agrees_with_nested_loops_and_lets_a_panic_out() {
    use query::join::{Customer, Orders, total};
    let cities = ["Bergen", "Berlin", "Be", "", "Oslo"].map(String::from);
    let people = Vec::from_iter((0..40_u64).map(|row| (row % 23, &cities[row as usize % 5])));
    let customers = Vec::from_iter(people.iter().map(|&(id, city)| Customer {
        id,
        city: city.as_str().into(),
    }));
    let rows = Vec::from_iter((0..300).map(|row| ((row % 7 != 0).then_some(row % 30), row as i64)));
    let mut orders = Orders::default();
    rows.iter()
        .for_each(|&(customer, amount)| orders.push(customer, amount));
    for jit in crate::jits() {
        for prefix in ["Ber", "", "Paris"] {
            let matches = |key| {
                people
                    .iter()
                    .filter(|it| Some(it.0) == key && it.1.starts_with(prefix))
                    .count()
            };
            let wanted: i64 = rows
                .iter()
                .map(|&(key, amount)| matches(key) as i64 * (amount + 1))
                .sum();
            assert_eq!(
                total(&jit, (&customers, &orders), prefix, |amount| amount + 1).unwrap(),
                wanted
            );
        }
        let failing = || {
            total(&jit, (&customers, &orders), "", |_| {
                std::panic::resume_unwind(Box::new(()))
            })
        };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(failing)).is_err());
    }
}
