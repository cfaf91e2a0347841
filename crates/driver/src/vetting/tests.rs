use std::collections::BTreeSet;
use std::process::Command;

use super::lists::*;
use super::*;

/// Each name with its kind and its verdict, as the manual's table words them.
fn rows() -> BTreeSet<[String; 3]> {
    let mut rows = BTreeSet::new();
    let mut add = |what: &str, verdict: &str, name: &str| {
        rows.insert([what, verdict, name].map(str::to_owned))
    };
    for (verdict, kinds) in [("Honoured", HONOURED_KINDS), ("Harmless", HARMLESS_KINDS)] {
        kinds
            .iter()
            .for_each(|kind| _ = add("Attributes", verdict, kind.name()));
    }
    for (kind, _) in SANITIZERS {
        add("Attributes", "Refused until instrumented", kind.name());
    }
    for (what, list) in [
        ("Attributes", REFUSED_KINDS),
        ("String attributes", DEFINITIONS),
        ("String attributes", CALLS),
        ("Module flags", FLAGS),
        ("Metadata", METADATA),
    ] {
        for (verdict, names) in list {
            let verdict = match verdict {
                Verdict::Honoured => "Honoured",
                Verdict::Harmless => "Harmless",
                Verdict::Refused(_) => "Refused",
            };
            names.iter().for_each(|name| _ = add(what, verdict, name));
        }
    }
    for (what, target) in ["x86-64 features", "AArch64 features"]
        .into_iter()
        .zip(Target::SUPPORTED)
    {
        let names = target.refused_features().iter().flat_map(|it| it.1);
        names.for_each(|name| _ = add(what, "Refused", name));
    }
    rows
}

#[test]
fn the_manual_has_the_same_lists() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/support.md");
    let manual = std::fs::read_to_string(path).unwrap();
    let table = manual
        .lines()
        .skip_while(|&line| line != "| What | Verdict | Names |")
        .skip(2);
    let mut documented = BTreeSet::new();
    for line in table.take_while(|line| !line.is_empty()) {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        for name in cells[3].split('`').skip(1).step_by(2) {
            documented.insert([cells[1], cells[2], name].map(str::to_owned));
        }
    }
    let rows = rows();
    let differences: Vec<_> = rows.symmetric_difference(&documented).collect();
    assert!(differences.is_empty(), "{differences:?}");
}

#[test]
fn every_attribute_with_a_keyword_has_one_verdict() {
    let rows = rows();
    let listed = rows.iter().filter(|row| row[0] == "Attributes");
    let mut listed: Vec<_> = listed.map(|row| row[2].as_str()).collect();
    let mut all: Vec<_> = AttributeKind::ALL.iter().map(|kind| kind.name()).collect();
    listed.sort_unstable();
    all.sort_unstable();
    assert_eq!(listed, all);
}

#[test]
fn each_refused_feature_exists_and_a_later_mention_overrides_it() {
    for target in Target::SUPPORTED {
        for feature in target
            .refused_features()
            .iter()
            .flat_map(|(_, names)| *names)
        {
            target.check_feature(feature).unwrap();
            let error = check_features(target, [b"+crc", feature.as_bytes()]).unwrap_err();
            assert!(error.message().contains(feature));
            let opposite = format!(
                "{}{}",
                if feature.starts_with('+') { '-' } else { '+' },
                &feature[1..]
            );
            check_features(target, [feature.as_bytes(), opposite.as_bytes()]).unwrap();
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_features_are_those_of_llc() {
    for target in Target::SUPPORTED {
        let flags = [&format!("-mtriple={target}"), "-mattr=help"];
        let help = Command::new("llc-22").args(flags).output().unwrap().stderr;
        let help = String::from_utf8(help).unwrap();
        let (_, features) = help.split_once("Available features").unwrap();
        let lines = features.lines().filter(|line| line.starts_with("  "));
        let theirs: BTreeSet<_> = lines
            .filter_map(|line| line.split_whitespace().next())
            .collect();
        assert_eq!(target.features().collect::<BTreeSet<_>>(), theirs);
    }
}
