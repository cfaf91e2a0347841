//! Runs each module in `tests/programs`, and compares what it prints with its `.expected` file.
//!
//! A `.c` file of the same name is linked in. A line `; LINK: flags` adds flags for the linker.
//! A line `; NO-LLC: reason` says why `llc` cannot be asked for a second opinion.

use std::fs;
use std::path::{Path, PathBuf};

use lindworm_target::Architecture::{self, AArch64, X86_64};

use crate::build::{BackEnd, OURS, Workshop, assert_same_lines};

fn modules() -> Vec<PathBuf> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs");
    let paths = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let modules: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "ll"))
        .collect();
    assert!(!modules.is_empty());
    modules
}

#[derive(Clone, Copy, Debug)]
enum Linking {
    Pie,
    FixedAddress,
    SharedLibrary,
}

fn check(target: Architecture, path: &Path, back_end: BackEnd, linking: Linking) {
    let (text, mut workshop) = (fs::read_to_string(path).unwrap(), Workshop::new(target));
    // The one register that a program names.
    let text = if target == AArch64 {
        text.replace("{cx}", "{w3}")
    } else {
        text
    };
    let (object, host) = (workshop.compile(&text, back_end), path.with_extension("c"));
    let stated = text.lines().filter_map(|line| line.strip_prefix("; LINK:"));
    let mut flags: Vec<_> = stated.flat_map(str::split_whitespace).collect();
    let inputs: Vec<&Path> = [&*object]
        .into_iter()
        .chain(host.exists().then_some(&*host))
        .collect();
    let printed = match linking {
        Linking::Pie => workshop.run(&inputs, &flags),
        Linking::FixedAddress => {
            flags.push("-no-pie");
            workshop.run(&inputs, &flags)
        }
        Linking::SharedLibrary => {
            flags.extend(["-shared", "-fPIC", "-Wl,-z,text"]);
            let library = workshop.link(&inputs, &flags);
            workshop.run(&[&library], &[])
        }
    };
    let expected = fs::read_to_string(path.with_extension("expected")).unwrap();
    assert_same_lines(&printed, &expected, (path, target, back_end, linking));
}

#[test]
fn each_program_prints_the_expected_lines_on_each_tier() {
    for path in modules() {
        OURS.into_iter()
            .for_each(|back_end| check(X86_64, &path, back_end, Linking::Pie));
    }
}

#[test]
fn objects_also_link_at_a_fixed_address_and_into_shared_libraries() {
    for path in modules() {
        check(X86_64, &path, BackEnd::Fast, Linking::FixedAddress);
        check(X86_64, &path, BackEnd::Fast, Linking::SharedLibrary);
        check(X86_64, &path, BackEnd::FastListed, Linking::SharedLibrary);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn llc_agrees_with_the_expected_lines() {
    let is_for_llc = |path: &PathBuf| !fs::read_to_string(path).unwrap().contains("; NO-LLC:");
    for path in modules().into_iter().filter(is_for_llc) {
        check(X86_64, &path, BackEnd::Llc, Linking::Pie);
    }
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn each_program_prints_the_same_on_aarch64() {
    for path in modules() {
        for back_end in OURS {
            check(AArch64, &path, back_end, Linking::Pie);
        }
        check(AArch64, &path, BackEnd::Fast, Linking::FixedAddress);
        check(AArch64, &path, BackEnd::FastListed, Linking::SharedLibrary);
        check(AArch64, &path, BackEnd::Optimizing, Linking::SharedLibrary);
    }
}
