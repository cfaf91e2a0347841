//! Any directives against any input. The first byte holds flags, and a NUL ends the directives.
//! Without one they are matched against themselves, as a test that prints itself would be.

#![no_main]

use lindworm_testkit::filecheck::{self, Dump, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&flags, rest)) = bytes.split_first() else {
        return;
    };
    let mut parts = rest.splitn(2, |&byte| byte == 0);
    let checks = parts.next().unwrap_or_default();
    filecheck::check(checks, parts.next().unwrap_or(checks), &options(flags));
});

fn options(flags: u8) -> Options {
    let has = |bit: u8| flags >> bit & 1 == 1;
    let mut options = Options::default();
    options.allow_empty = true;
    options.allow_dag_overlap = has(0);
    options.enable_var_scope = has(1);
    options.match_full_lines = has(2);
    options.strict_whitespace = has(3);
    options.ignore_case = has(4);
    if has(5) {
        options.definitions = vec!["TEXT=a+b".into(), "#%x,NUMBER=255".into()];
    }
    if has(6) {
        options.implicit_check_not = vec!["{{[Ee]rror}}".into()];
    }
    if has(7) {
        (options.verbosity, options.dump) = (2, Dump::Always);
    }
    options
}
