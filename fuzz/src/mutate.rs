//! Mutations that often leave an input valid, which those of bytes seldom do.

use fastrand::Rng;

/// Words that may take each other's place.
#[rustfmt::skip]
const FAMILIES: &[&[&str]] = &[
    &[
        "i1", "i2", "i8", "i16", "i24", "i32", "i33", "i64", "i65", "i128", "i129", "i256", "ptr",
        "<1 x i1>", "<3 x i8>", "<8 x i1>", "<2 x i64>", "<5 x i128>", "<2 x ptr>", "ptr addrspace(1)",
    ],
    &["half", "bfloat", "float", "double", "x86_fp80", "fp128", "<3 x float>", "<2 x fp128>"],
    &["i32", "i64", "ptr", "float", "{}", "[0 x i8]", "{i8, [2 x {}], double}", "[3 x i1]", "token", "label"],
    &[
        "0", "1", "2", "3", "7", "8", "16", "63", "64", "255", "4096", "-1", "-128", "2147483648",
        "4294967295", "4294967296", "9223372036854775807", "-9223372036854775808", "undef", "poison",
    ],
    &["null", "undef", "poison", "zeroinitializer", "true", "false"],
    &["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"],
    &["fadd", "fsub", "fmul", "fdiv", "frem"],
    &["eq", "ne", "ult", "uge", "slt", "sge"],
    &["trunc", "zext", "sext", "bitcast", "ptrtoint", "inttoptr", "fptoui", "sitofp"],
    &["internal", "private", "weak", "linkonce_odr", "available_externally", "thread_local"],
];

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || "%@!#_.-".contains(character)
}

/// The words of a text and the characters between them.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(first) = text.chars().next() {
        let word = text.find(|it| !is_in_word(it)).unwrap_or(text.len());
        let piece;
        (piece, text) = text.split_at(word.max(first.len_utf8()));
        pieces.push(piece);
    }
    pieces
}

/// Replaces a word, here or everywhere, by one of its family or by another that starts alike.
fn replace_word(text: &str, random: &mut Rng) -> Option<String> {
    let mut pieces = pieces(text);
    let words = (0..pieces.len()).filter(|&at| pieces[at].starts_with(is_in_word));
    let place = random.choice(Vec::from_iter(words))?;
    let old = pieces[place];
    let is_number = |family: &[&str]| family[0] == "0" && old.parse::<i64>().is_ok();
    let families = FAMILIES
        .iter()
        .filter(|it| it.contains(&old) || is_number(it));
    let alike = pieces.iter().filter(|it| it.starts_with(&old[..1]));
    let new = match random.choice(Vec::from_iter(families)) {
        Some(family) => *random.choice(*family)?,
        None if old.starts_with('%') && random.u8(..4) == 0 => {
            random.choice(["poison", "zeroinitializer"])?
        }
        None => *random.choice(Vec::from_iter(alike))?,
    };
    let is_everywhere = random.bool() && !old.starts_with(['%', '@', '!']);
    for (at, piece) in pieces.iter_mut().enumerate() {
        if at == place || is_everywhere && *piece == old {
            *piece = new;
        }
    }
    Some(pieces.concat())
}

/// Drops, moves or repeats a line.
fn change_line(text: &str, random: &mut Rng) -> Option<String> {
    let mut lines: Vec<_> = text.lines().collect();
    let from = random.choice(0..lines.len())?;
    let line = match random.u8(..3) {
        0 => lines[from],
        _ => lines.remove(from),
    };
    if random.bool() {
        lines.insert(random.usize(..=lines.len()), line);
    }
    Some(lines.join("\n"))
}

/// Changes the first `size` bytes of `room`, which are LLVM's text, and gives their new number.
pub fn text(room: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let random = &mut Rng::with_seed(seed.into());
    let old = String::from_utf8_lossy(&room[..size]);
    let new = match random.u8(..8) {
        0 => None,
        1 => change_line(&old, random),
        _ => replace_word(&old, random),
    };
    match new.filter(|new| new.len() <= most) {
        Some(new) => {
            room[..new.len()].copy_from_slice(new.as_bytes());
            new.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(room, size, most),
    }
}

/// The same for bitcode, whose blocks state their lengths: mostly, it flips a few bits in place.
pub fn bitcode(room: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let random = &mut Rng::with_seed(seed.into());
    if size == 0 || size > most || random.u8(..8) == 0 {
        return libfuzzer_sys::fuzzer_mutate(room, size, most);
    }
    room[random.usize(..size)] ^= random.u8(1..4) << random.u8(..8);
    size
}
