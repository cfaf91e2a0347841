//! Puts the operands into a template.

use lindworm_ir::{Error, InlineAsm, Result};

use crate::{Dialect, Placed};

/// Whether a template is only white space and comments.
pub fn is_empty(mut template: &[u8]) -> bool {
    loop {
        template = template.trim_ascii_start();
        let end: &[u8] = match template {
            [] => return true,
            [b'/', b'*', ..] => b"*/",
            [b'#', ..] | [b'/', b'/', ..] => b"\n",
            _ => return false,
        };
        let rest = &template[1..];
        match rest.windows(end.len()).position(|window| window == end) {
            Some(position) => template = &rest[position + end.len()..],
            None => return end == b"\n",
        }
    }
}

/// The assembler's input for a template. `unique` is a number that no other template gets.
pub fn expand<T: Dialect>(asm: &InlineAsm, operands: &[Placed], unique: u64) -> Result<Vec<u8>> {
    let (mut text, mut rest) = (Vec::new(), &asm.template[..]);
    // Between `$(` and `$)` there is a variant for AT&T's syntax, then one for Intel's.
    let mut variant = None;
    while let [first, after @ ..] = rest {
        let is_wanted = variant.is_none_or(|variant| variant == u32::from(asm.intel_dialect));
        let (piece, length) = match (first, after) {
            // As in LLVM, it marks a number only in AT&T's syntax, and is dropped from Intel's.
            (b'$', [b'$', ..]) if asm.intel_dialect => (Vec::new(), 2),
            (b'$', [b'$', ..]) => (Vec::from(*b"$"), 2),
            (b'$', [mark @ (b'(' | b'|' | b')'), ..]) => {
                variant = match mark {
                    b'(' => Some(0),
                    b'|' => variant.map(|variant| variant + 1),
                    _ => None,
                };
                (Vec::new(), 2)
            }
            (b'$', [b'{', inner @ ..]) => {
                let length = inner.iter().take_while(|&&byte| byte != b'}').count();
                let piece = reference::<T>(&inner[..length], operands, unique, asm.intel_dialect)?;
                (piece.into_bytes(), rest.len().min(length + 3))
            }
            (b'$', _) => {
                let length = after
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count();
                let piece = reference::<T>(&after[..length], operands, unique, asm.intel_dialect)?;
                (piece.into_bytes(), length + 1)
            }
            _ => {
                let length = rest.iter().take_while(|&&byte| byte != b'$').count();
                (rest[..length].to_vec(), length)
            }
        };
        if is_wanted {
            text.extend(piece);
        }
        rest = &rest[length..];
    }
    mark_comments(&mut text, T::COMMENT);
    Ok(text)
}

/// LLVM takes `//` for the start of a comment on every target, and GNU `as` does not.
fn mark_comments(text: &mut [u8], mark: &str) {
    let (mut is_quoted, mut is_in_block) = (false, false);
    for at in 0..text.len() {
        match text[at..] {
            [b'\n', ..] => is_quoted = false,
            [b'"', ..] if !is_in_block => is_quoted = !is_quoted,
            [b'/', b'*', ..] if !is_quoted => is_in_block = true,
            [b'*', b'/', ..] => is_in_block = false,
            [b'/', b'/', ..] if !is_quoted && !is_in_block => {
                text[at..][..mark.len()].copy_from_slice(mark.as_bytes())
            }
            _ => {}
        }
    }
}

/// What `number`, `number:modifier` or `:special` stands for.
fn reference<T: Dialect>(
    text: &[u8],
    operands: &[Placed],
    unique: u64,
    is_intel: bool,
) -> Result<String> {
    let text = String::from_utf8_lossy(text);
    let spelled = match text.split_once(':').unwrap_or((&text, "")) {
        ("", "uid") => Some(unique.to_string()),
        ("", "comment") => Some(T::COMMENT.into()),
        ("", "private") => Some(".L".into()),
        (number, modifier) => {
            let operand = number.parse().ok().and_then(|at: usize| operands.get(at));
            let operand = operand.filter(|_| modifier.len() <= 1);
            operand.and_then(|operand| T::spell(operand, modifier.bytes().next(), is_intel))
        }
    };
    spelled.ok_or_else(|| Error::unsupported(format!("`${{{text}}}` in this inline assembly")))
}

#[cfg(test)]
mod tests {
    use super::is_empty;

    #[test]
    fn only_comments_count_as_empty() {
        for empty in ["", " \n\t", "/*${0:q}*/", "# note", "# a\n/* b */ // c"] {
            assert!(is_empty(empty.as_bytes()), "{empty:?}");
        }
        for code in ["nop", "/* a */ nop", "# a\nnop", "/* open"] {
            assert!(!is_empty(code.as_bytes()), "{code:?}");
        }
    }
}
