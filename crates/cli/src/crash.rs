//! After a panic, saves the inputs and a script that repeats the command on them.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::files;

/// The status of any Rust program that panics.
const STATUS: u8 = 101;

pub fn report(words: &[OsString]) -> ExitCode {
    let advice = match save(words) {
        Ok(script) => format!(
            "its input is saved, and this repeats it: sh {}",
            script.display()
        ),
        Err(error) => format!("its input could not be saved: {error}"),
    };
    crate::report(format_args!("note: this is a bug in lindworm; {advice}\n"));
    ExitCode::from(STATUS)
}

fn save(words: &[OsString]) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    let folder = builder.prefix("lindworm-crash-").tempdir()?.keep();
    let mut command = vec![std::env::current_exe()?.into_os_string()];
    command.extend(
        words
            .first()
            .and_then(crate::llvm::tool_name)
            .map(Into::into),
    );
    command.extend(words.iter().skip(1).cloned());

    let mut redirection = "";
    for (number, (path, bytes)) in files::inputs_so_far().into_iter().enumerate() {
        if files::is_standard(&path) {
            fs::write(folder.join("stdin"), bytes)?;
            redirection = " < stdin";
            continue;
        }
        let mut name = OsString::from(format!("{number}-"));
        name.push(path.file_name().unwrap_or_default());
        fs::write(folder.join(&name), bytes)?;
        for word in &mut command[1..] {
            redirect(word, &path, &name);
        }
    }
    // The repeat must not overwrite the user's own output.
    if let Some(flag) = command.iter().position(|word| word == "-o")
        && let Some(output) = command.get_mut(flag + 1)
    {
        *output = "output".into();
    }

    let line = shlex::bytes::try_join(command.iter().map(|word| word.as_encoded_bytes()));
    let line = line.map_err(io::Error::other)?;
    let start = b"cd \"$(dirname \"$0\")\" && ";
    let text = [start, &line[..], redirection.as_bytes(), b"\n"].concat();
    let script = folder.join("reproduce.sh");
    fs::write(&script, text)?;
    Ok(script)
}

/// Makes a word that is a path, or ends in `=` and that path, name the saved copy.
fn redirect(word: &mut OsString, path: &Path, copy: &OsStr) {
    if let Some(start) = word
        .as_encoded_bytes()
        .strip_suffix(path.as_os_str().as_encoded_bytes())
        && matches!(start, [] | [b'-', .., b'='])
    {
        // SAFETY: It starts the word, and is empty or ends in `=`.
        *word = [unsafe { crate::system::part_of_word(start) }, copy]
            .into_iter()
            .collect();
    }
}
