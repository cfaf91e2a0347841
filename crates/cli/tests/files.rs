//! Files as people save them or give them by mistake, and outputs that cannot be finished.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

const TEST: &str = "; café
; RUN: opt -S < %s | FileCheck %s
define i32 @main() {
  %x = add i32 40, 2
  ret i32 %x
}
";

/// A folder to work in, which is also where the commands put their temporary files.
struct Folder(TempDir);

impl Folder {
    fn with(name: impl AsRef<OsStr>, content: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.path(name), content).unwrap();
        folder
    }

    fn path(&self, name: impl AsRef<OsStr>) -> PathBuf {
        self.0.path().join(name.as_ref())
    }

    /// Runs a script, in which `$0` is lindworm.
    fn shell(&self, script: &str) -> Output {
        let mut command = Command::new("bash");
        command.args(["-c", script, env!("CARGO_BIN_EXE_lindworm")]);
        command.current_dir(&self.0).env("TMPDIR", self.0.path());
        command.output().unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

#[track_caller]
fn assert_refused(done: &Output, words: &str) {
    let message = String::from_utf8_lossy(&done.stderr);
    assert!(
        done.status.code() == Some(1) && message.contains(words),
        "{words}: {done:?}"
    );
}

#[test]
fn a_test_is_updated_and_passes_however_it_is_saved_and_named() {
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(unit)
            .collect()
    }
    let forms: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.chars().map(|latin| latin as u8).collect(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    let clean = Folder::with("a.ll", TEST);
    clean.shell("$0 update-checks a.ll");
    let updated = fs::read_to_string(clean.path("a.ll")).unwrap();
    assert!(
        updated.contains("CHECK-NEXT:    ret i32 [[X]]"),
        "{updated}"
    );

    let name = OsStr::from_bytes(b"caf\xe9 \"it's\" $x %s.ll");
    for save in forms {
        let folder = Folder::with(name, save(TEST));
        let done =
            folder.shell("$0 update-checks *.ll && $0 test . && $0 llc -O0 *.ll && $0 run *.ll");
        assert_eq!(done.status.code(), Some(42), "{done:?}");
        assert_eq!(fs::read(folder.path(name)).unwrap(), save(&updated));
    }
}

#[test]
fn a_file_that_is_no_ir_is_named_for_what_it_is() {
    let mistakes: [(&[u8], &str); 7] = [
        (
            b"// Adds.\nint add(int a, int b) { return a + b; }\n",
            "clang -c -emit-llvm",
        ),
        (b"fn main() {}\n", "rustc"),
        (b"package main\n", "lindworm-go"),
        (b"\t.text\nmain:\n", "assembly"),
        (b"\x7fELF\x02\x01", "give it to the linker"),
        (b"!<arch>\n", "ar x"),
        (b"@\0g\0 \0", "UTF-16"),
    ];
    for (content, words) in mistakes {
        let folder = Folder::with("in", content);
        for command in ["verify", "llc", "opt", "llvm-dis", "llvm-link", "run"] {
            assert_refused(&folder.shell(&format!("$0 {command} in")), words);
        }
        assert_refused(&folder.shell("$0 update-checks in"), "not a test");
        assert_eq!(fs::read(folder.path("in")).unwrap(), content);
    }
    let folder = Folder::with("in", "@g = global\nstatic i8 0\ndeclare void @f()");
    assert_refused(&folder.shell("$0 verify in"), "in:2:1");
    assert_refused(&folder.shell("$0 verify ."), "is a directory");
}

#[test]
fn a_full_disk_leaves_the_old_output_and_nothing_else() {
    let folder = Folder::with("a.ll", TEST);
    folder.shell("$0 llvm-as a.ll");
    let commands = [
        "compile a.ll",
        "compile -S a.ll",
        "graph a.ll",
        "llc a.ll",
        "opt a.ll",
        "llvm-as a.ll",
        "llvm-dis a.bc",
        "llvm-link a.ll",
    ];
    for command in commands {
        fs::write(folder.path("out"), "old").unwrap();
        let done = folder.shell(&format!("ulimit -f 0; $0 {command} -o out"));
        assert_refused(&done, "out: error: cannot write it");
        assert_eq!(fs::read(folder.path("out")).unwrap(), b"old");
        assert_refused(
            &folder.shell(&format!("$0 {command} -o - > /dev/full")),
            "cannot write it",
        );
    }
    for command in [
        "update-checks a.ll",
        "reduce a.ll -o out -- false",
        "test a.ll",
    ] {
        assert_refused(
            &folder.shell(&format!("ulimit -f 0; $0 {command}")),
            "error",
        );
    }
    assert_eq!(fs::read_to_string(folder.path("a.ll")).unwrap(), TEST);
    assert_eq!(folder.file_count(), 3);
}

#[test]
fn a_closed_pipe_ends_a_command_or_the_program_that_it_runs() {
    let endless = format!(
        "@text = constant [200001 x i8] c\"{}\\00\"
        declare i32 @puts(ptr)
        define i32 @main() {{ br label %again  again: call i32 @puts(ptr @text)  br label %again }}",
        "y".repeat(200_000)
    );
    let folder = Folder::with("a.ll", endless);
    let piped = |command| folder.shell(&format!("set -o pipefail; $0 {command} | true"));
    assert_refused(&piped("opt -S a.ll"), "Broken pipe");
    for command in ["run a.ll", "run --interpret a.ll"] {
        assert_eq!(piped(command).status.code(), Some(128 + libc::SIGPIPE));
    }
}

#[test]
fn an_interrupt_leaves_no_temporary_file() {
    // Each command starts this tool while it has temporary files, and is interrupted by it.
    let tool = "#!/bin/sh\nkill -$SIGNAL $COMMAND\nexec sleep $1\n";
    let folder = Folder::with("tool", tool);
    fs::write(folder.path("a.test"), "RUN: exec %S/tool 600").unwrap();
    fs::write(folder.path("a.ll"), TEST).unwrap();
    for command in [
        "test a.test",
        "reduce a.ll -o out -- sh -c './tool 600'",
        "update-checks --opt-binary ./tool a.ll",
    ] {
        for signal in [libc::SIGTERM, libc::SIGQUIT] {
            // A shell has what it starts in the background ignore `SIGQUIT`.
            let start = format!("SIGNAL={signal} COMMAND=$$ exec env --default-signal=QUIT");
            let done = folder.shell(&format!("ulimit -c 0; chmod +x tool; {start} $0 {command}"));
            assert_eq!(done.status.signal(), Some(signal), "{done:?}");
            assert_eq!(folder.file_count(), 3, "{command}");
        }
    }
    assert_eq!(fs::read_to_string(folder.path("a.ll")).unwrap(), TEST);
}

#[test]
fn reducing_a_crash_leaves_only_the_small_module() {
    let folder = Folder::with("a.ll", TEST);
    let crash = "$0 opt -passes=trigger-crash-function -disable-output";
    let done = folder.shell(&format!(
        "$0 reduce a.ll -o out --matching 'its input is saved' -- {crash}"
    ));
    assert!(done.status.success(), "{done:?}");
    assert!(folder.path("out").exists());
    assert_eq!(folder.file_count(), 2);
}

#[test]
fn a_writable_output_in_a_read_only_folder_is_written() {
    let folder = Folder::with("a.ll", TEST);
    let expected = folder.shell("$0 opt -S a.ll").stdout;
    let write = |limit| {
        folder.shell(&format!(
            "[ $UID = 0 ] && as_user='setpriv --bounding-set=-dac_override'
            trap 'chmod u+w .' EXIT; chmod a-w .
            (ulimit -f {limit}; $as_user $0 opt -S a.ll -o out)"
        ))
    };
    for old in ["short".into(), "long".repeat(100)] {
        fs::write(folder.path("out"), &old).unwrap();
        assert_refused(&write("0"), "out: error: cannot write it");
        assert_eq!(fs::read_to_string(folder.path("out")).unwrap(), old);
        assert!(write("unlimited").status.success());
        assert_eq!(fs::read(folder.path("out")).unwrap(), expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn room_that_is_reserved_for_the_heap_never_exhausts_a_limit_on_memory() {
    // 256 MB would be reserved for it, and the program itself takes less than 150 MB.
    let padded = format!("{TEST};{}\n", "-".repeat(4 << 20));
    let folder = Folder::with("a.ll", padded);
    for megabytes in (256..400).step_by(3) {
        let limit = megabytes << 10;
        let done = folder.shell(&format!("ulimit -v {limit}; $0 compile a.ll -o a.o"));
        assert!(done.status.success(), "it fails with {megabytes} MB");
    }
}
