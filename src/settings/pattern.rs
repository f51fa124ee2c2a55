//! Regular expressions in settings.
//!
//! One that holds a variable of the object, such as `${name}`, is still compiled only once. A group of one letter marks each variable's place,
//! and a small matcher walks the compiled automaton, taking the object's name wherever it meets a mark.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;

use regex_automata::PatternID;
use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::primitives::StateID;
use regex_syntax::hir::{Hir, HirKind};

use super::template::{Item, ObjectNames, Piece, Template, Templated};
use crate::budget;
use crate::document::Read;
use crate::values::{Regex, Searches};

/// What it costs to compile a pattern for one object, at worst.
const COMPILATION_STEPS: usize = 5_000_000;
const MARK: &str = "fleetgate_variable_";
const LETTER: char = 'a';

/// A regular expression that must match a whole value.
#[derive(Clone, Debug)]
pub(crate) struct FixedPattern {
    written: Arc<str>,
    whole: Arc<Regex>,
}

impl FixedPattern {
    fn matches(&self, text: &str) -> bool {
        let pay = |steps| {
            budget::spend(steps);
            budget::overrun().map_or(Ok(()), Err)
        };
        budget::releasing(|| self.whole.is_match(text, &mut Searches::default(), pay)) == Ok(true)
    }
}

impl Display for FixedPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}

impl Item for FixedPattern {
    const ESCAPES_VARS: bool = true;

    fn parse(text: &str) -> Result<Self, String> {
        // Parsed alone first: `a)|(b` would otherwise escape the anchors.
        let parsed = regex_syntax::parse(text).map_err(|error| error.to_string());
        let whole = parsed.and_then(|_| Regex::new(&anchored(text), Regex::MAX_BYTES)).map_err(|cause| {
            format!(
                "write a regular expression: {}",
                cause.lines().last().unwrap_or_default().trim_start_matches("error: ")
            )
        })?;
        Ok(Self { written: text.into(), whole: whole.into() })
    }

    fn escape(text: &str) -> Cow<'_, str> {
        regex_syntax::escape(text).into()
    }
}

fn anchored(pattern: &str) -> String {
    format!(r"\A(?:{pattern})\z")
}

/// A setting's regular expression, which may hold an object's names.
#[derive(Clone)]
pub(crate) struct Pattern {
    source: Templated<FixedPattern>,
    /// `None` if it has no variable, or has one where no mark can stand, such as inside `[ ]`.
    marked: Option<Arc<Marked>>,
}

impl Pattern {
    pub(super) fn new(source: Templated<FixedPattern>) -> Self {
        let marked = if let Templated::Open(template) = &source { Marked::compile(template) } else { None };
        Self { source, marked: marked.map(Arc::new) }
    }

    pub(crate) fn matches(&self, object: &dyn ObjectNames, text: &str) -> Read<bool> {
        match (&self.marked, &self.source) {
            (Some(marked), _) => marked.matches(object, text),
            (None, Templated::Fixed(pattern)) => Ok(pattern.matches(text)),
            (None, open) => {
                budget::spend(COMPILATION_STEPS);
                Ok(!budget::is_spent() && open.resolve(object)?.matches(text))
            }
        }
    }

    pub(crate) fn shown(&self, object: &dyn ObjectNames) -> String {
        match &self.source {
            Templated::Fixed(pattern) => pattern.to_string(),
            Templated::Open(template) => {
                template.render::<FixedPattern>(object).unwrap_or_else(|_| template.to_string())
            }
        }
    }
}

/// One place of a variable in a pattern.
struct Mark {
    variable: Piece,
    ignores_case: bool,
}

/// A compiled pattern, with the marks by the slots at which their groups open.
struct Marked {
    automaton: NFA,
    marks: BTreeMap<usize, Mark>,
}

impl Marked {
    fn compile(template: &Template) -> Option<Self> {
        let pieces = template.0.iter().enumerate().map(|(place, piece)| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Inserted(text) => regex_syntax::escape(text),
            Piece::Namespace | Piece::Name | Piece::NamespaceLabel(_) => format!("(?P<{MARK}{place}>{LETTER})"),
        });
        let parsed = regex_syntax::parse(&anchored(&pieces.collect::<String>())).ok()?;
        let automaton = NFA::compiler().build_from_hir(&parsed).ok()?;
        let mut marks = BTreeMap::new();
        for (place, piece) in template.0.iter().enumerate() {
            if piece.is_open() {
                let (name, groups) = (format!("{MARK}{place}"), automaton.group_info());
                let slot = groups.slot(PatternID::ZERO, groups.to_index(PatternID::ZERO, &name)?)?;
                // Under `(?i)`, a letter is parsed as a class of its cases.
                let ignores_case = matches!(group(&parsed, &name)?.kind(), HirKind::Class(_));
                marks.insert(slot, Mark { variable: piece.clone(), ignores_case });
            }
        }
        Some(Self { automaton, marks })
    }

    /// The state that follows the letter of a mark.
    fn past_letter(&self, letter: StateID) -> Option<StateID> {
        match self.automaton.state(letter) {
            State::ByteRange { trans } => Some(trans.next),
            State::Sparse(ranges) => ranges.matches_byte(LETTER as u8),
            _ => None,
        }
    }

    /// Follows every path through the automaton at once, one byte at a time, so it is linear in the text.
    fn matches(&self, object: &dyn ObjectNames, text: &str) -> Read<bool> {
        let marks = self.marks.iter().map(|(slot, mark)| Ok((*slot, (mark, mark.variable.text_for(object)?))));
        let marks: BTreeMap<_, _> = marks.collect::<Read<_>>()?;
        let (bytes, states) = (text.as_bytes(), self.automaton.states());
        budget::spend(states.len() / 16);
        // For each state, the place in the text after the one at which it was last visited.
        let mut visited = vec![0; states.len()];
        let mut waiting = BTreeMap::from([(0, vec![self.automaton.start_anchored()])]);
        while let Some((at, mut pending)) = waiting.pop_first().filter(|_| !budget::is_spent()) {
            while let Some(id) = pending.pop() {
                if std::mem::replace(&mut visited[id.as_usize()], at + 1) == at + 1 {
                    continue;
                }
                budget::spend(4);
                let after_byte = |next: Option<_>| next.map(|next| (at + 1, next));
                let step = match self.automaton.state(id) {
                    State::Match { .. } => return Ok(true),
                    State::Fail => None,
                    State::ByteRange { trans } => after_byte(trans.matches(bytes, at).then_some(trans.next)),
                    State::Sparse(ranges) => after_byte(ranges.matches(bytes, at)),
                    State::Dense(table) => after_byte(table.matches(bytes, at)),
                    State::Look { look, next } => {
                        self.automaton.look_matcher().matches(*look, bytes, at).then_some((at, *next))
                    }
                    State::Union { alternates } => {
                        pending.extend(alternates);
                        None
                    }
                    State::BinaryUnion { alt1, alt2 } => {
                        pending.extend([alt1, alt2]);
                        None
                    }
                    State::Capture { slot, next, .. } => match marks.get(&slot.as_usize()) {
                        Some((mark, name)) => mark.end_of(name, bytes, at).zip(self.past_letter(*next)),
                        None => Some((at, *next)),
                    },
                };
                match step {
                    Some((place, next)) if place == at => pending.push(next),
                    Some((place, next)) => waiting.entry(place).or_default().push(next),
                    None => {}
                }
            }
        }
        Ok(false)
    }
}

impl Mark {
    /// Where the name ends, if the text has it at this place.
    fn end_of(&self, name: &str, text: &[u8], at: usize) -> Option<usize> {
        budget::spend_on_text(name);
        let found = text.get(at..at + name.len())?;
        let is_there =
            if self.ignores_case { found.eq_ignore_ascii_case(name.as_bytes()) } else { found == name.as_bytes() };
        is_there.then_some(at + name.len())
    }
}

/// The content of a named group.
fn group<'h>(pattern: &'h Hir, name: &str) -> Option<&'h Hir> {
    match pattern.kind() {
        HirKind::Capture(capture) if capture.name.as_deref() == Some(name) => Some(&capture.sub),
        other => other.subs().iter().find_map(|part| group(part, name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Named;

    impl ObjectNames for Named {
        fn namespace(&self) -> Read<&str> {
            Ok("a.b")
        }

        fn name(&self) -> Read<&str> {
            Ok("ab")
        }

        fn namespace_label(&self, key: &str) -> Read<String> {
            Ok(key.to_owned())
        }
    }

    /// `N` stands for `${name}`, `S` for `${namespace}`, and `L` for a label.
    fn pattern(short: &str) -> Pattern {
        let piece = |letter| match letter {
            'N' => Piece::Name,
            'S' => Piece::Namespace,
            'L' => Piece::NamespaceLabel("b.".to_owned()),
            other => Piece::Text(other.to_string()),
        };
        Pattern::new(Template(short.chars().map(piece).collect()).compile().unwrap())
    }

    #[test]
    fn a_marked_pattern_matches_what_one_compiled_for_the_object_does() {
        let mut texts = vec![String::new()];
        for place in 0..1365 {
            texts.extend(["a", "b", ".", "A"].map(|letter| format!("{}{letter}", texts[place])));
        }
        for short in
            ["N", "S|N", r"\w*N\.?", "(N|b)+", "(?i)N.", "(?i:a)N", r".*\bS\b.*", "(N){2}a?", "NS", "[^b]N", "(L)+N"]
        {
            let pattern = pattern(short);
            assert!(pattern.marked.is_some(), "{short}");
            let compiled = pattern.source.resolve(&Named).unwrap();
            for text in &texts {
                assert_eq!(pattern.matches(&Named, text).unwrap(), compiled.matches(text), "{short} on {text}");
            }
        }
    }

    #[test]
    fn a_variable_inside_a_class_is_compiled_for_the_object() {
        assert!(pattern("[N]+").matches(&Named, "bba").unwrap() && !pattern("[N]+").matches(&Named, "f").unwrap());
    }

    #[test]
    fn a_repetition_takes_the_whole_name() {
        assert!(pattern("N+").matches(&Named, "abab").unwrap() && !pattern("N+").matches(&Named, "abb").unwrap());
    }
}
