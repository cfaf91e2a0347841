//! FileCheck on extreme input. `tests/filecheck` at the repository's root has its rules.

use lindworm_testkit::filecheck::{Options, Report, Verdict, check};

fn report(checks: &str, input: &str) -> Report {
    check(checks, input, &Options::default())
}

#[test]
fn a_mismatch_in_a_very_long_line_is_reported() {
    let report = report("CHECK: b", &"a".repeat(100_000));
    assert!(report.text.contains("~ error: no match found"));
}

#[test]
fn an_empty_match_meets_any_count_at_once() {
    let verdict = report("CHECK-COUNT-2000000000: {{a*}}\nCHECK: b", "aab").verdict;
    assert_eq!(verdict, Verdict::Passed);
}

#[test]
fn a_hopeless_search_for_repeats_meets_the_limit() {
    let checks = "CHECK: [[A:a*]][[B:a*]][[C:a*]][[D:a*]][[E:a*]][[F:a*]][[A]]{{b}}";
    assert!(
        report(checks, &"a".repeat(200))
            .text
            .contains("past its limit")
    );
}
