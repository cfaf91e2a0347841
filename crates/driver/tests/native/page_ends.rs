//! No operation touches a byte beyond its operands, or needs more alignment than the IR states.

use lindworm_target::Architecture::{self, AArch64, X86_64};

use crate::build::{BackEnd, Workshop};
use crate::operations::bare_module;

fn check(target: Architecture, features: &str, back_end: BackEnd) {
    let attributes = format!("attributes #0 = {{ \"target-features\"=\"{features}\" }}");
    let mut workshop = Workshop::new(target);
    let object = workshop.compile(&(bare_module() + &attributes), back_end);
    let host = workshop.file("c", include_str!("page_ends.c"));
    assert_eq!(workshop.run(&[&object, &host], &[]), "done\n");
}

#[test]
fn without_optimizing() {
    check(X86_64, "+sse2", BackEnd::Fast);
}

#[test]
fn with_sse2() {
    check(X86_64, "+sse2", BackEnd::Optimizing);
}

#[test]
#[ignore = "needs a processor with SSE4.2"]
fn with_sse4() {
    check(X86_64, "+sse4.2,+popcnt", BackEnd::Optimizing);
}

#[test]
#[ignore = "needs a processor with AVX"]
fn with_avx() {
    check(X86_64, "+avx,+popcnt", BackEnd::Optimizing);
}

#[test]
#[ignore = "needs a processor with AVX2, FMA and BMI2"]
fn with_avx2() {
    check(X86_64, "+avx2,+fma,+bmi,+bmi2,+lzcnt", BackEnd::Optimizing);
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn with_neon() {
    check(AArch64, "+neon", BackEnd::Optimizing);
}
