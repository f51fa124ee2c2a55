//! The parser of a route's `match`.
//!
//! Traefik reads a rule as an expression of Go: calls with string arguments, joined by `!`, `&&` and `||`. A branch is
//! one way to satisfy it. There may be exponentially many, so none is ever built: each part only tells whether one of
//! its branches lacks a host, and whether one lacks a path.

use std::borrow::Cow;

use crate::budget;
use crate::values::text::quoted;
use crate::views::PathMatch;

/// How deep parentheses may nest.
pub(crate) const MAX_DEPTH: usize = 64;

/// What a rule can take.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Rule<'t> {
    /// The literal hosts that it asks for. One that it only rules out is not among them.
    pub(crate) hosts: Vec<Cow<'t, str>>,
    pub(crate) paths: Vec<(Cow<'t, str>, PathMatch)>,
    /// Whether some branch asks for no literal host.
    pub(crate) takes_any_host: bool,
    pub(crate) takes_any_path: bool,
    /// Whether it takes each of its hosts on each of its paths, and asks for nothing else.
    pub(crate) is_plain: bool,
}

/// Why a text is no rule. A position counts bytes from 1.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("{0} is expected at position {1}")]
    Expected(&'static str, usize),
    #[error("{0} is no matcher that fleetgate knows")]
    UnknownMatcher(String),
    #[error("its parentheses nest more than {MAX_DEPTH} deep")]
    TooDeep,
}

/// What a matcher limits.
#[derive(Clone, Copy)]
enum Matcher {
    Host,
    Path(PathMatch),
    Other,
}

/// The matchers of both syntaxes, for HTTP and for TCP. A regular expression is not anchored, so it limits no host.
const MATCHERS: [(&str, Matcher); 17] = [
    ("Host", Matcher::Host),
    ("HostHeader", Matcher::Host),
    ("HostSNI", Matcher::Host),
    ("Path", Matcher::Path(PathMatch::Exact)),
    ("PathPrefix", Matcher::Path(PathMatch::ControllerSpecific)),
    ("PathRegexp", Matcher::Path(PathMatch::Pattern)),
    ("ALPN", Matcher::Other),
    ("ClientIP", Matcher::Other),
    ("Header", Matcher::Other),
    ("HeaderRegexp", Matcher::Other),
    ("Headers", Matcher::Other),
    ("HeadersRegexp", Matcher::Other),
    ("HostRegexp", Matcher::Other),
    ("HostSNIRegexp", Matcher::Other),
    ("Method", Matcher::Other),
    ("Query", Matcher::Other),
    ("QueryRegexp", Matcher::Other),
];

/// What is known of a part of a rule.
#[derive(Clone, Copy)]
struct Part {
    /// Whether some branch has no host.
    lacks_host: bool,
    lacks_path: bool,
    /// Whether it is a choice of hosts, a choice of paths, or one of each that must both hold.
    is_plain: bool,
}

impl Part {
    const HOST: Self = Self { lacks_host: false, lacks_path: true, is_plain: true };
    const PATH: Self = Self { lacks_host: true, lacks_path: false, is_plain: true };
    const OTHER: Self = Self { lacks_host: true, lacks_path: true, is_plain: false };

    /// Where both parts must hold, a branch is one of each. Otherwise it is one of either.
    fn joined(self, other: Self, needs_both: bool) -> Self {
        let are_choices = self.is_choice() && other.is_choice();
        if needs_both {
            Self {
                lacks_host: self.lacks_host && other.lacks_host,
                lacks_path: self.lacks_path && other.lacks_path,
                is_plain: are_choices && self.lacks_host != other.lacks_host,
            }
        } else {
            Self {
                lacks_host: self.lacks_host || other.lacks_host,
                lacks_path: self.lacks_path || other.lacks_path,
                is_plain: are_choices && self.lacks_host == other.lacks_host,
            }
        }
    }

    /// Whether it is a choice of hosts alone, or of paths alone.
    fn is_choice(self) -> bool {
        self.is_plain && self.lacks_host != self.lacks_path
    }
}

impl<'t> Rule<'t> {
    pub(crate) fn parse(text: &'t str) -> Result<Self, Fault> {
        budget::spend(2 * text.len());
        let mut parser = Parser { text, rest: text, rule: Self::default() };
        let part = parser.alternatives(false, 0)?;
        parser.skip_space();
        if !parser.rest.is_empty() {
            return Err(parser.expected("`&&` or `||`"));
        }
        Ok(Self {
            takes_any_host: part.lacks_host,
            takes_any_path: part.lacks_path,
            is_plain: part.is_plain,
            ..parser.rule
        })
    }
}

/// Under an odd number of `!`, a part is negated, and its `&&` and `||` change places.
struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
    rule: Rule<'t>,
}

impl<'t> Parser<'t> {
    fn alternatives(&mut self, is_negated: bool, depth: usize) -> Result<Part, Fault> {
        let mut part = self.conditions(is_negated, depth)?;
        while self.take("||") {
            part = part.joined(self.conditions(is_negated, depth)?, is_negated);
        }
        Ok(part)
    }

    fn conditions(&mut self, is_negated: bool, depth: usize) -> Result<Part, Fault> {
        let mut part = self.operand(is_negated, depth)?;
        while self.take("&&") {
            part = part.joined(self.operand(is_negated, depth)?, !is_negated);
        }
        Ok(part)
    }

    fn operand(&mut self, mut is_negated: bool, depth: usize) -> Result<Part, Fault> {
        while self.take("!") {
            is_negated = !is_negated;
        }
        if !self.take("(") {
            return self.call(is_negated);
        }
        if depth == MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        let part = self.alternatives(is_negated, depth + 1)?;
        self.require(")", "`)`")?;
        Ok(part)
    }

    /// Several arguments are alternatives, in the older syntax.
    fn call(&mut self, is_negated: bool) -> Result<Part, Fault> {
        let matcher = self.matcher()?;
        self.require("(", "`(`")?;
        let mut part = self.argument(matcher, is_negated)?;
        while self.take(",") && !self.comes_next(")") {
            part = part.joined(self.argument(matcher, is_negated)?, false);
        }
        self.require(")", "`)`")?;
        Ok(part)
    }

    fn matcher(&mut self) -> Result<Matcher, Fault> {
        let length = self.rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(self.rest.len());
        let (name, rest) = self.rest.split_at(length);
        if name.is_empty() {
            return Err(self.expected("a matcher"));
        }
        self.rest = rest;
        let known = MATCHERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|(_, matcher)| *matcher).ok_or_else(|| Fault::UnknownMatcher(quoted(name)))
    }

    fn argument(&mut self, matcher: Matcher, is_negated: bool) -> Result<Part, Fault> {
        let value = self.string()?;
        budget::hold(64 + value.len());
        Ok(match matcher {
            _ if is_negated => Part::OTHER,
            Matcher::Host if value != "*" => {
                self.rule.hosts.push(value);
                Part::HOST
            }
            Matcher::Path(matching) => {
                self.rule.paths.push((value, matching));
                Part::PATH
            }
            Matcher::Host | Matcher::Other => Part::OTHER,
        })
    }

    /// Go drops each carriage return from a raw string.
    fn string(&mut self) -> Result<Cow<'t, str>, Fault> {
        if self.take("\"") {
            return self.escaped_string().map(Cow::Owned);
        }
        self.require("`", "a string in backticks or double quotes")?;
        let (value, rest) = self.rest.split_once('`').ok_or_else(|| self.expected("a string that ends"))?;
        self.rest = rest;
        Ok(if value.contains('\r') { value.replace('\r', "").into() } else { value.into() })
    }

    fn escaped_string(&mut self) -> Result<String, Fault> {
        let (mut value, mut characters) = (String::new(), self.rest.chars());
        loop {
            match characters.next() {
                Some('"') => break,
                Some('\\') => {
                    value.push(escape(&mut characters).ok_or_else(|| self.expected("a string with valid escapes"))?)
                }
                Some('\n') | None => return Err(self.expected("a string that ends")),
                Some(other) => value.push(other),
            }
        }
        self.rest = characters.as_str();
        Ok(value)
    }

    /// Go's comments count as space.
    fn skip_space(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n']);
            if let Some(comment) = self.rest.strip_prefix("//") {
                self.rest = comment.split_once('\n').map_or("", |(_, rest)| rest);
            } else if let Some((_, rest)) = self.rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
                self.rest = rest;
            } else {
                return;
            }
        }
    }

    fn comes_next(&mut self, token: &str) -> bool {
        self.skip_space();
        self.rest.starts_with(token)
    }

    fn take(&mut self, token: &str) -> bool {
        self.skip_space();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, token: &str, described: &'static str) -> Result<(), Fault> {
        if self.take(token) { Ok(()) } else { Err(self.expected(described)) }
    }

    fn expected(&self, what: &'static str) -> Fault {
        Fault::Expected(what, self.text.len() - self.rest.len() + 1)
    }
}

/// Reads what follows a backslash in a string of Go.
fn escape(characters: &mut std::str::Chars) -> Option<char> {
    let (start, count, radix) = match characters.next()? {
        'x' => (0, 2, 16),
        'u' => (0, 4, 16),
        'U' => (0, 8, 16),
        digit @ '0'..='3' => (digit.to_digit(8)?, 2, 8),
        letter => return r#"abfnrtv\""#.find(letter).and_then(|at| "\x07\x08\x0c\n\r\t\x0b\\\"".chars().nth(at)),
    };
    char::from_u32((0..count).try_fold(start, |code, _| Some(code * radix + characters.next()?.to_digit(radix)?))?)
}
