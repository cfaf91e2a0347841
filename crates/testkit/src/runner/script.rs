//! The lines of a test that are meant for the runner.

/// A keyword with its text, which may go on over several lines.
pub struct Line {
    /// Where it starts, counted from 1.
    pub number: usize,
    pub keyword: String,
    pub text: String,
}

pub fn parse(test: &str) -> Result<Vec<Line>, String> {
    let form = regex!(r"(RUN|REQUIRES|UNSUPPORTED|XFAIL|REDEFINE|DEFINE):(.*)|\bEND\.\s*$");
    let mut lines: Vec<Line> = Vec::new();
    for (line, number) in test.lines().zip(1..) {
        let Some(parts) = form.captures(line) else {
            continue;
        };
        let Some(keyword) = parts.get(1) else { break };
        let text = regex!(r"%\(line *([+-]\d+)?\)").replace_all(
            parts[2].trim(),
            |it: &regex_lite::Captures| {
                let distance = it
                    .get(1)
                    .and_then(|distance| distance.as_str().parse().ok());
                usize::saturating_add_signed(number, distance.unwrap_or(0)).to_string()
            },
        );
        match lines.last_mut() {
            Some(last) if last.text.ends_with('\\') && last.keyword == keyword.as_str() => {
                last.text.pop();
                last.text.extend([" ", &text]);
            }
            _ => lines.push(Line {
                number,
                keyword: keyword.as_str().into(),
                text: text.into(),
            }),
        }
    }
    match lines.iter().find(|line| line.text.ends_with('\\')) {
        Some(Line {
            number, keyword, ..
        }) => Err(format!(
            "the {keyword} at line {number} ends in a backslash, but nothing continues it"
        )),
        None => Ok(lines),
    }
}
