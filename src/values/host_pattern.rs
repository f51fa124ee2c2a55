//! The patterns by which a policy judges hosts.

use std::fmt;

use super::glob::has_parts;
use crate::budget;

/// A pattern for hosts. As a whole label, `*` is one label and `**` one or more. Inside a label, `*` is any text with no dot.
#[derive(Clone, Debug)]
pub(crate) struct HostPattern(Vec<Label>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Label {
    Literal(String),
    /// The text between its stars, such as `pr-` and nothing for `pr-*`.
    Starred(Vec<String>),
    Any,
    OneOrMore,
}

impl Label {
    fn new(text: &str) -> Self {
        match text {
            "*" => Self::Any,
            "**" => Self::OneOrMore,
            _ if text.contains('*') => Self::Starred(text.split('*').map(str::to_owned).collect()),
            _ => Self::Literal(text.to_owned()),
        }
    }

    /// Whether it matches all that an object's label stands for. Only a star of its own can take a star of that label.
    fn covers(&self, label: &str) -> bool {
        match self {
            Self::Literal(text) => text == label,
            Self::Starred(parts) => {
                budget::spend(parts.len() + label.len() / 8);
                has_parts(label, parts)
            }
            Self::Any | Self::OneOrMore => true,
        }
    }

    /// Whether it matches anything that an object's label stands for.
    fn meets(&self, label: &str) -> bool {
        let Some(((prefix, _), (_, suffix))) = label.split_once('*').zip(label.rsplit_once('*')) else {
            return self.covers(label);
        };
        match self {
            Self::Literal(text) => text.strip_prefix(prefix).is_some_and(|rest| rest.ends_with(suffix)),
            Self::Starred(parts) => {
                parts.first().is_some_and(|start| start.starts_with(prefix) || prefix.starts_with(start))
                    && parts.last().is_some_and(|end| end.ends_with(suffix) || suffix.ends_with(end))
            }
            Self::Any | Self::OneOrMore => true,
        }
    }
}

/// One place of a pattern or of a glob, for comparing the two letter by letter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Byte(u8),
    One { takes_dot: bool },
    Run { takes_dot: bool },
}

impl Token {
    /// Whether some byte fits both.
    fn shares_a_byte_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Byte(own), Self::Byte(byte)) => own == byte,
            (Self::Byte(byte), Self::One { takes_dot } | Self::Run { takes_dot })
            | (Self::One { takes_dot } | Self::Run { takes_dot }, Self::Byte(byte)) => takes_dot || byte != b'.',
            _ => true,
        }
    }

    fn is_run(self) -> bool {
        matches!(self, Self::Run { .. })
    }
}

impl HostPattern {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_*:\0".contains(c);
        for label in text.split('.') {
            if label.contains("**") && label != "**" {
                return Err("`**` stands for whole labels; inside a label, write one `*`, as in pr-*.example.com");
            }
            if label.is_empty() || !label.chars().all(is_allowed) || text.contains(':') && text.contains('.') {
                return Err("write a DNS name such as *.example.com, with no scheme, port or path");
            }
        }
        Ok(Self(text.split('.').map(Label::new).collect()))
    }

    pub(super) fn label_count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn covers(&self, labels: &[&str]) -> bool {
        self.matches(labels, Label::covers)
    }

    pub(super) fn meets(&self, labels: &[&str]) -> bool {
        self.matches(labels, Label::meets)
    }

    /// Greedy matching that returns only to the latest `**`, so it is never exponential.
    fn matches(&self, labels: &[&str], fits: impl Fn(&Label, &str) -> bool) -> bool {
        let (mut step, mut at, mut resume) = (0, 0, None);
        while let Some(label) = labels.get(at) {
            budget::spend(1);
            match self.0.get(step) {
                Some(Label::OneOrMore) => resume = Some((step, at)),
                Some(own) if fits(own, label) => {}
                _ => {
                    let Some((star, taken)) = resume else { return false };
                    (step, at) = (star, taken + 1);
                    resume = Some((step, at));
                }
            }
            (step, at) = (step + 1, at + 1);
        }
        step == self.0.len()
    }

    fn tokens(&self) -> Vec<Token> {
        let (one, run) = (Token::One { takes_dot: false }, Token::Run { takes_dot: false });
        let bytes = |text: &String| Vec::from_iter(text.bytes().map(Token::Byte));
        let labels = self.0.iter().map(|label| match label {
            Label::Literal(text) => bytes(text),
            Label::Starred(parts) => Vec::from_iter(parts.iter().map(bytes)).join(&run),
            Label::Any => vec![one, run],
            Label::OneOrMore => vec![one, Token::Run { takes_dot: true }],
        });
        Vec::from_iter(labels).join(&Token::Byte(b'.'))
    }

    /// Whether it matches some name of a glob, whose `*` and `?` match dots too.
    pub(super) fn meets_glob(&self, glob: &str) -> bool {
        let own = self.tokens();
        // For each place of the pattern, whether some text leads there and to the glob's current place.
        let mut reached = vec![false; own.len() + 1];
        reached[0] = true;
        let others = glob.bytes().map(|byte| match byte {
            b'*' => Token::Run { takes_dot: true },
            b'?' => Token::One { takes_dot: true },
            _ => Token::Byte(byte),
        });
        for other in others.map(Some).chain([None]).take_while(|_| !budget::is_spent()) {
            budget::spend(4 + own.len() / 2);
            // A run of either may be empty, and the glob's may take any part of the pattern.
            for (place, token) in own.iter().enumerate() {
                reached[place + 1] |= reached[place] && (token.is_run() || other.is_some_and(Token::is_run));
            }
            let Some(other) = other.filter(|other| !other.is_run()) else { continue };
            for (place, token) in own.iter().enumerate().rev() {
                let takes = reached[place] && token.shares_a_byte_with(other);
                let stays = own.get(place + 1).is_some_and(|next| next.is_run() && next.shares_a_byte_with(other));
                reached[place + 1] = (takes && !token.is_run()) || (reached[place + 1] && stays);
            }
            reached[0] &= own.first().is_some_and(|first| first.is_run() && first.shares_a_byte_with(other));
        }
        reached[own.len()]
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let labels = self.0.iter().map(|label| match label {
            Label::Literal(text) => text.clone(),
            Label::Starred(parts) => parts.join("*"),
            Label::Any => "*".to_owned(),
            Label::OneOrMore => "**".to_owned(),
        });
        formatter.write_str(&Vec::from_iter(labels).join("."))
    }
}
