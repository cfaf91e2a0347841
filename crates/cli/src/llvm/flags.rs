//! LLVM's way with flags: one dash or two, and `=true` or `=false` after a switch.

use std::ffi::{OsStr, OsString};

use std::process::ExitCode;

use clap::{Arg, Command, Parser};

/// Parses the words after a tool's name. A mistake has been shown, and has LLVM's status of 1.
pub fn parse<A: Parser>(words: &[OsString]) -> Result<A, ExitCode> {
    let command = A::command()
        .version(env!("CARGO_PKG_VERSION"))
        .args_override_self(true)
        .no_binary_name(true);
    let words = respelled(&command, words);
    let parsed = command.try_get_matches_from(words);
    parsed
        .and_then(|matches| A::from_arg_matches(&matches))
        .map_err(|error| {
            let _ = error.print();
            ExitCode::from(u8::from(error.use_stderr()))
        })
}

/// The same words as `clap` spells them.
fn respelled(command: &Command, words: &[OsString]) -> Vec<OsString> {
    let passes_the_rest_on = command.get_positionals().any(Arg::is_last_set);
    let mut result = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let flag = match word.as_encoded_bytes() {
            b"--" => {
                result.push(word.clone());
                break;
            }
            [b'-', b'-', flag @ ..] | [b'-', flag @ ..] if !flag.is_empty() => flag,
            _ if passes_the_rest_on => {
                result.extend([word.clone(), "--".into()]);
                break;
            }
            _ => {
                result.push(word.clone());
                continue;
            }
        };
        let name = flag.split(|&byte| byte == b'=').next().unwrap_or(flag);
        let (dashes, argument) = find(command, name);
        // SAFETY: A flag follows dashes, and its name ends with it or before an `=`.
        let part = |flag| unsafe { crate::system::part_of_word(flag) };
        let spell = |flag| OsString::from_iter([OsStr::new(dashes), part(flag)]);
        let takes_value = argument.map(|argument| argument.get_action().takes_values());
        match (takes_value, &flag[name.len()..]) {
            (Some(false), b"=true" | b"=True" | b"=TRUE" | b"=1") => result.push(spell(name)),
            (Some(false), b"=false" | b"=False" | b"=FALSE" | b"=0") => {
                result.retain(|earlier| *earlier != spell(name));
            }
            (Some(true), b"") if dashes == "--" || name.len() == 1 => {
                // The value may start with a dash, so it is joined to its flag.
                let mut joined = spell(name);
                if let Some(value) = words.next() {
                    joined.extend([OsStr::new("="), value]);
                }
                result.push(joined);
            }
            _ => result.push(spell(flag)),
        }
    }
    result.extend(words.cloned());
    result
}

/// The dashes that a flag needs, and its description if the tool has it.
fn find<'a>(command: &'a Command, name: &[u8]) -> (&'static str, Option<&'a Arg>) {
    let is_long = |argument: &&Arg| {
        let aliases = argument.get_all_aliases().unwrap_or_default();
        let mut names = argument.get_long().into_iter().chain(aliases);
        names.any(|long| long.as_bytes() == name)
    };
    // A capital may have its value right after it, as in `-O2` and `-DNAME=1`.
    let is_short = |argument: &&Arg| match *name {
        [letter, ref rest @ ..] if argument.get_short() == Some(letter.into()) => {
            rest.is_empty() || letter.is_ascii_uppercase() && argument.get_action().takes_values()
        }
        _ => false,
    };
    let short = command.get_arguments().find(is_short);
    match command.get_arguments().find(is_long) {
        None if short.is_some() || name == b"h" => ("-", short),
        long => ("--", long),
    }
}

/// The flags that describe the machine.
#[derive(clap::Args)]
pub struct Machine {
    /// The system, in place of the module's
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,

    /// The processor that the code may rely on
    #[arg(long, value_name = "NAME")]
    pub mcpu: Option<String>,

    /// Features that the code may or may not rely on, such as `+avx2,-sse4a`
    #[arg(long, value_name = "FEATURES", value_delimiter = ',')]
    pub mattr: Vec<String>,
}
