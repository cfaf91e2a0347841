//! Expected IR, each switch alone, and the edits that they lead to.

use std::fs;
use std::path::Path;
use std::process::Command;

use lindworm_testkit::expected_ir;
use lindworm_testkit::remaster::Plan;

/// Passes as it is. The other tests run it in a process of its own, with another `ACTUAL`.
#[test]
fn subject() {
    let actual = std::env::var("ACTUAL").unwrap_or("ret\n  i8 1".into());
    expected_ir!("ret i8 1").assert_eq(actual);
}

/// Makes `subject` fail, and gives the names in the folder afterwards.
fn fail_with(switch: &str, folder: &Path, actual: &str) -> Vec<String> {
    let done = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "subject"])
        .env_remove("LINDWORM_DUMP")
        .env_remove("LINDWORM_REMASTER")
        .env(switch, folder)
        .env("ACTUAL", actual)
        .output()
        .unwrap();
    assert!(!done.status.success());
    assert!(String::from_utf8_lossy(&done.stdout).contains("where `1` was expected"));
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn the_first_switch_only_dumps() {
    let folder = tempfile::tempdir().unwrap();
    let names = fail_with("LINDWORM_DUMP", folder.path(), "ret i8 2");
    assert_eq!(names, ["1.actual", "1.expected"]);
}

#[test]
fn the_second_switch_records_edits_which_must_agree() {
    let folder = tempfile::tempdir().unwrap();
    let names = fail_with("LINDWORM_REMASTER", folder.path(), "ret i8 2");
    assert_eq!(names, ["1.actual", "1.edit", "1.expected"]);
    fail_with("LINDWORM_REMASTER", folder.path(), "ret i8 2");
    let diff = Plan::read(folder.path()).unwrap().diff();
    assert!(diff.contains("\n+        ret i8 2\n"), "{diff}");
    fail_with("LINDWORM_REMASTER", folder.path(), "ret i8 3");
    let error = Plan::read(folder.path()).unwrap_err();
    assert!(error.to_string().contains("disagree"));
}

#[test]
fn edits_replace_their_literals_unless_those_have_changed() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("source.rs");
    let record = |name: &str, place: &str, expected: &str, actual: &str| {
        let edit = format!("{place}:{}", source.display());
        for (kind, text) in [("edit", &*edit), ("expected", expected), ("actual", actual)] {
            fs::write(folder.path().join(name).with_extension(kind), text).unwrap();
        }
    };
    fs::write(&source, "m!(\"a \\\"\");\n  m!(r#\"\n  b\n  \"#);\n").unwrap();
    record("1", "1:1", "a \"", "\nx\n\n  y\n");
    record("2", "2:3", "b", "c\"z\"");
    Plan::read(folder.path()).unwrap().apply().unwrap();
    assert_eq!(
        fs::read_to_string(&source).unwrap(),
        "m!(r\"\n    x\n\n      y\n\");\n  m!(r#\"\n      c\"z\"\n  \"#);\n"
    );
    assert_eq!(Plan::read(folder.path()).unwrap().diff(), "");
    record("1", "1:1", "a \"", "x");
    let error = Plan::read(folder.path()).unwrap_err();
    assert!(error.to_string().contains("has changed"));
}
