//! The runner's rules, on tests written for the purpose.

use std::time::Duration;

use lindworm_testkit::runner::{Outcome, Runner, Status};

fn run(runner: &Runner, text: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("it's \"a\" $(test).ll");
    std::fs::write(path, text).unwrap();
    let summary = runner.run([folder.path()], &mut std::io::sink()).unwrap();
    summary.outcomes.into_iter().next().unwrap()
}

#[test]
fn each_test_gets_its_status() {
    let runner = Runner::new().feature("target=x86_64-linux").feature("a");
    for (text, status) in [
        (
            "RUN: test -f %s && test -f \"%s\" && test -f '%s'",
            Status::Passed,
        ),
        (
            "\u{feff}; RUN: echo a \\\r\n; RUN: | count 1\r\n",
            Status::Passed,
        ),
        ("RUN: false | true", Status::Failed),
        ("RUN: false\nRUN: true", Status::Failed),
        ("RUN: not no-such-program", Status::Failed),
        ("RUN: not sh -c 'kill -ABRT $$'", Status::Failed),
        ("RUN: not --crash sh -c 'kill -ABRT $$'", Status::Passed),
        ("RUN: true \\", Status::Failed),
        ("nothing to run", Status::Failed),
        ("RUN: true\nEND.\nRUN: false", Status::Passed),
        (
            "RUN: %if b %{ false %} %else %{ test %(line+1) = 2 %}",
            Status::Passed,
        ),
        (
            "DEFINE: %{x} = false\nDEFINE: %{y} = %{x}\nREDEFINE: %{x} = true\nRUN: %{y}",
            Status::Passed,
        ),
        ("REQUIRES: a, b\nRUN: false", Status::Unsupported),
        (
            "UNSUPPORTED: !b && (c || target={{.*}}-linux)\nRUN: false",
            Status::Unsupported,
        ),
        ("REQUIRES: a &&\nRUN: true", Status::Failed),
        ("XFAIL: *\nRUN: false", Status::ExpectedFailure),
        ("XFAIL: a\nRUN: true", Status::UnexpectedPass),
    ] {
        let outcome = run(&runner, text);
        assert_eq!(outcome.status, status, "{text}\n{}", outcome.log);
    }
}

#[test]
fn a_test_that_hangs_is_stopped() {
    let runner = Runner::new().timeout(Duration::from_millis(100));
    let outcome = run(&runner, "RUN: sleep 600");
    assert_eq!(outcome.status, Status::Failed);
    assert!(outcome.log.contains("time limit"), "{}", outcome.log);
}
