//! Scalar loops, which `-O2` turns into vector code.

use lindworm::reactor::*;
use lindworm::{Level, Module, ModuleBuilder, Options};

use crate::routines;

fn filtered_sum<'f>(f: Recorder<'f, i32>, column: Val<'f, *const i32>, count: Val<'f, usize>) {
    let mut sum = f.var(0);
    f.for_range(0, count, |row| {
        let value = column.at(row).load();
        f.when(value.lt(24), || sum += value);
    });
    f.ret(sum);
}

fn projection<'f>(
    f: Recorder<'f, ()>,
    results: Val<'f, *mut i32>,
    column: Val<'f, *const i32>,
    count: Val<'f, usize>,
) {
    f.for_range(0, count, |row| {
        results.at(row).store(column.at(row).load() * 3 + 1);
    });
}

#[test]
fn a_filter_and_a_projection_are_vectorized() {
    let mut modules = [ModuleBuilder::new(), ModuleBuilder::new()];
    define(&mut modules[0], "sum", filtered_sum).unwrap();
    define(&mut modules[1], "project", projection).unwrap();
    for module in modules {
        let options = Options::new().level(Level::O2);
        let optimized = Module::build(module).unwrap().optimize(&options).unwrap();
        assert!(optimized.to_string().contains("load <"), "{optimized}");
    }
}

#[test]
fn they_are_right_at_every_length() {
    let column: Vec<i32> = (0..100).map(|row| row * 37 % 61 - 9).collect();
    let (sums, projections) = (routines!(filtered_sum), routines!(projection));
    for (sum, project) in sums.iter().zip(&projections) {
        for count in 0..column.len() {
            let rows = &column[..count];
            let wanted: i32 = rows.iter().filter(|&&value| value < 24).sum();
            assert_eq!(unsafe { sum(rows.as_ptr(), count) }, wanted);

            let mut results = vec![0; count];
            unsafe { project(results.as_mut_ptr(), rows.as_ptr(), count) };
            let wanted: Vec<i32> = rows.iter().map(|value| value * 3 + 1).collect();
            assert_eq!(results, wanted);
        }
    }
}
