//! The command and the library run one pipeline.

use std::process::Command;

use lindworm::{Level, Module, Options};

const SUM: &str = "
define <8 x i32> @sum(ptr %a, <8 x i32> %b) {
  %loaded = load <8 x i32>, ptr %a
  %sum = mul <8 x i32> %loaded, %b
  ret <8 x i32> %sum
}";

#[test]
fn the_same_options_give_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sum.ll");
    std::fs::write(&path, SUM).unwrap();
    for (flag, level) in [("-O0", Level::O0), ("-O1", Level::O1), ("-O2", Level::O2)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lindworm"));
        command
            .args(["compile", flag, "--cpu=native", "-o-"])
            .arg(&path);
        let written = command.output().unwrap().stdout;
        let options = Options::new().level(level).cpu("native");
        assert_eq!(lindworm::compile(SUM, &options).unwrap(), written);
        assert_eq!(
            Module::read(SUM).unwrap().compile(&options).unwrap(),
            written
        );
    }
}
