//! Calico's selector language.
//!
//! ```text
//! any   = all { "||" all }
//! all   = unary { "&&" unary }
//! unary = { "!" } ( "(" any ")" | "all()" | "global()" | "has(" LABEL ")" | LABEL test )
//! test  = ( "==" | "!=" | "contains" | "starts with" | "ends with" ) STRING | ( "in" | "not in" ) SET
//! SET   = "{" [ STRING { "," STRING } [ "," ] ] "}"
//! ```

use crate::budget;
use crate::views::{Formula, Label, Test};

/// How deep parentheses may nest. Everything that walks a formula recurses.
pub(crate) const MAX_DEPTH: usize = 32;
const LONGEST_LABEL: usize = 512;

/// What the words of a selector stand for, which depends on its field.
pub(crate) struct Words<'w> {
    pub(crate) label: &'w dyn Fn(&str) -> Label,
    pub(crate) all: Formula,
    pub(crate) global: Formula,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SelectorError {
    #[error("it needs {0} at byte {1}")]
    Expected(&'static str, usize),
    #[error("it has a line break at byte {0}, which Calico takes for no space (YAML's >- leaves none)")]
    LineBreak(usize),
    #[error("its parentheses nest more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("it is too large")]
    TooLarge,
}

type Parsed<T> = Result<T, SelectorError>;

/// A blank selector picks everything.
pub(crate) fn parse(text: &str, words: &Words) -> Parsed<Formula> {
    budget::spend(text.len());
    let mut parser = Parser { text, rest: text, words };
    if parser.is_at_end() {
        return Ok(Formula::TRUE);
    }
    let formula = parser.any(0)?;
    if parser.is_at_end() { Ok(formula) } else { Err(parser.expected("&& or ||")) }
}

struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
    words: &'t Words<'t>,
}

fn is_in_label(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_./-".contains(character)
}

impl<'t> Parser<'t> {
    fn expected(&self, what: &'static str) -> SelectorError {
        let offset = self.text.len() - self.rest.len();
        if self.rest.starts_with(['\n', '\r']) {
            SelectorError::LineBreak(offset)
        } else {
            SelectorError::Expected(what, offset)
        }
    }

    /// A line break is no white space to Calico.
    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
    }

    fn is_at_end(&mut self) -> bool {
        self.skip_space();
        self.rest.is_empty()
    }

    fn take(&mut self, sign: &str) -> bool {
        self.skip_space();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, sign: &'static str) -> Parsed<()> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(sign)) }
    }

    /// Takes an operator of one or two words. The space between two may be left out.
    fn take_words(&mut self, words: &[&str]) -> bool {
        let before = self.rest;
        let is_next = words.iter().all(|word| self.take(word)) && !self.rest.starts_with(is_in_label);
        if !is_next {
            self.rest = before;
        }
        is_next
    }

    fn any(&mut self, depth: usize) -> Parsed<Formula> {
        let first = self.all(depth)?;
        if !self.take("||") {
            return Ok(first);
        }
        let mut parts = vec![first, self.all(depth)?];
        while self.take("||") {
            parts.push(self.all(depth)?);
        }
        Ok(Formula::Any(parts))
    }

    fn all(&mut self, depth: usize) -> Parsed<Formula> {
        let first = self.unary(depth)?;
        if !self.take("&&") {
            return Ok(first);
        }
        let mut parts = vec![first, self.unary(depth)?];
        while self.take("&&") {
            parts.push(self.unary(depth)?);
        }
        Ok(Formula::all(parts))
    }

    fn unary(&mut self, depth: usize) -> Parsed<Formula> {
        budget::hold(2 * size_of::<Formula>());
        if budget::is_spent() {
            return Err(SelectorError::TooLarge);
        }
        let mut is_negated = false;
        while self.take("!") {
            is_negated = !is_negated;
        }
        let formula = if self.take("(") {
            if depth == MAX_DEPTH {
                return Err(SelectorError::TooDeep);
            }
            let inner = self.any(depth + 1)?;
            self.require(")")?;
            inner
        } else {
            self.condition()?
        };
        Ok(if is_negated { formula.negated() } else { formula })
    }

    fn condition(&mut self) -> Parsed<Formula> {
        let formula = if self.take("all(") {
            self.words.all.clone()
        } else if self.take("global(") {
            self.words.global.clone()
        } else if self.take("has(") {
            Formula::Test(self.label()?, Test::Exists)
        } else {
            return self.comparison();
        };
        self.require(")")?;
        Ok(formula)
    }

    fn comparison(&mut self) -> Parsed<Formula> {
        let label = self.label()?;
        let (test, is_negated) = if self.take("==") {
            (Test::In(vec![self.string()?]), false)
        } else if self.take("!=") {
            (Test::In(vec![self.string()?]), true)
        } else if self.take_words(&["in"]) {
            (self.set()?, false)
        } else if self.take_words(&["not", "in"]) {
            (self.set()?, true)
        } else if self.take_words(&["contains"]) {
            (Test::Contains(self.string()?), false)
        } else if self.take_words(&["starts", "with"]) {
            (Test::StartsWith(self.string()?), false)
        } else if self.take_words(&["ends", "with"]) {
            (Test::EndsWith(self.string()?), false)
        } else {
            return Err(self.expected("an operator"));
        };
        let formula = Formula::Test(label, test);
        Ok(if is_negated { formula.negated() } else { formula })
    }

    fn label(&mut self) -> Parsed<Label> {
        self.skip_space();
        let (key, rest) = self.rest.split_at(self.rest.find(|c| !is_in_label(c)).unwrap_or(self.rest.len()));
        if key.is_empty() || key.len() > LONGEST_LABEL {
            return Err(self.expected("a label"));
        }
        self.rest = rest;
        budget::hold(32 + key.len());
        Ok((self.words.label)(key))
    }

    /// A string has no escapes.
    fn string(&mut self) -> Parsed<String> {
        self.skip_space();
        let quoted = |quote| self.rest.strip_prefix(quote)?.split_once(quote);
        let (text, rest) = quoted('\'').or_else(|| quoted('"')).ok_or_else(|| self.expected("a string in quotes"))?;
        self.rest = rest;
        budget::hold(80 + text.len());
        Ok(text.to_owned())
    }

    fn set(&mut self) -> Parsed<Test> {
        self.require("{")?;
        let mut values = Vec::new();
        while !self.take("}") {
            if budget::is_spent() {
                return Err(SelectorError::TooLarge);
            }
            values.push(self.string()?);
            if !self.take(",") {
                self.require("}")?;
                break;
            }
        }
        Ok(Test::one_of(values))
    }
}
