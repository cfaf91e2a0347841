//! Conditions on features, such as `x86 && !(asserts || target={{.*}}-windows)`.

const MAX_NESTING: usize = 64;

pub fn holds(condition: &str, features: &[String]) -> Result<bool, String> {
    let tokens = regex!(r"&&|\|\||(?:\{\{.*?\}\}|[-+=.\w])+|\S").find_iter(condition);
    let tokens: Vec<_> = tokens.map(|token| token.as_str()).collect();
    let mut parser = Parser {
        tokens: &tokens,
        features,
    };
    let value = parser.any(0).filter(|_| parser.tokens.is_empty());
    value.ok_or_else(|| format!("`{}` is not a condition", condition.trim()))
}

struct Parser<'a> {
    tokens: &'a [&'a str],
    features: &'a [String],
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.tokens.first() == Some(&token);
        self.tokens = &self.tokens[usize::from(is_next)..];
        is_next
    }

    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.all(depth)?;
        while self.eat("||") {
            value |= self.all(depth)?;
        }
        Some(value)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.one(depth)?;
        while self.eat("&&") {
            value &= self.one(depth)?;
        }
        Some(value)
    }

    fn one(&mut self, depth: usize) -> Option<bool> {
        match *self
            .tokens
            .split_off_first()
            .filter(|_| depth < MAX_NESTING)?
        {
            "!" => Some(!self.one(depth + 1)?),
            "(" => self.any(depth + 1).filter(|_| self.eat(")")),
            "true" => Some(true),
            ")" | "&&" | "||" | "&" | "|" => None,
            word => self.has(word),
        }
    }

    fn has(&self, word: &str) -> Option<bool> {
        let parts = regex!(r"\{\{|\}\}").split(word).enumerate();
        let source: String = parts
            .map(|(index, part)| match index % 2 {
                0 => regex_lite::escape(part),
                _ => format!("(?:{part})"),
            })
            .collect();
        let pattern = regex_lite::Regex::new(&format!("^{source}$")).ok()?;
        Some(self.features.iter().any(|it| pattern.is_match(it)))
    }
}
