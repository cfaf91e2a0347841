//! The tokens, and how each is spelled.

macro_rules! tokens {
    (
        others { $($other:ident $description:literal,)* }
        keywords { $($keyword:ident $word:literal,)* }
        marks { $($mark:ident $spelling:literal,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Token {
            $($other,)*
            $($keyword,)*
            $($mark,)*
        }

        impl Token {
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Self::$other => $description,)*
                    $(Self::$keyword => $word,)*
                    $(Self::$mark => $spelling,)*
                }
            }

            pub(super) fn of_word(word: &str) -> Self {
                match word {
                    $($word => Self::$keyword,)*
                    _ => Self::Name,
                }
            }

            pub(super) fn of_mark(spelling: &str) -> Option<Self> {
                match spelling {
                    $($spelling => Some(Self::$mark),)*
                    _ => None,
                }
            }
        }
    };
}

tokens! {
    others {
        End "end of file", Name "name", Integer "number", Float "number", Imaginary "number",
        Rune "rune", String "string", Update "assignment",
    }
    keywords {
        Break "break", Case "case", Chan "chan", Const "const", Continue "continue",
        Default "default", Defer "defer", Else "else", Fallthrough "fallthrough", For "for",
        Func "func", Go "go", Goto "goto", If "if", Import "import", Interface "interface",
        Map "map", Package "package", Range "range", Return "return", Select "select",
        Struct "struct", Switch "switch", Type "type", Var "var",
    }
    marks {
        Plus "+", Minus "-", Star "*", Slash "/", Percent "%", And "&", Or "|", Caret "^",
        ShiftLeft "<<", ShiftRight ">>", AndNot "&^", AndAnd "&&", OrOr "||", Arrow "<-",
        Increment "++", Decrement "--", Equal "==", NotEqual "!=", Less "<", LessOrEqual "<=",
        Greater ">", GreaterOrEqual ">=", Assign "=", Define ":=", Not "!", Tilde "~", Dots "...",
        Open "(", Close ")", OpenBracket "[", CloseBracket "]", OpenBrace "{", CloseBrace "}",
        Comma ",", Semicolon ";", Dot ".", Colon ":",
    }
}

impl Token {
    /// How tightly a binary operator binds. Zero for any other token.
    pub(super) fn precedence(self) -> u8 {
        use Token::*;
        match self {
            OrOr => 1,
            AndAnd => 2,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => 3,
            Plus | Minus | Or | Caret => 4,
            Star | Slash | Percent | ShiftLeft | ShiftRight | And | AndNot => 5,
            _ => 0,
        }
    }

    /// Whether the end of a line after it stands for a semicolon.
    pub(super) fn can_end_statement(self) -> bool {
        use Token::*;
        self.is_literal()
            || matches!(self, Name | Break | Continue | Fallthrough | Return)
            || matches!(
                self,
                Increment | Decrement | Close | CloseBracket | CloseBrace
            )
    }

    pub(super) fn is_literal(self) -> bool {
        use Token::*;
        matches!(self, Integer | Float | Imaginary | Rune | String)
    }

    pub(super) fn starts_type(self) -> bool {
        matches!(self, Self::Name | Self::Star | Self::Open | Self::Arrow)
            || self.starts_type_literal()
    }

    pub(super) fn starts_type_literal(self) -> bool {
        use Token::*;
        matches!(self, OpenBracket | Chan | Func | Interface | Map | Struct)
    }
}
