//! The values that a label could have.

use std::fmt;
use std::sync::Arc;

use super::text::listing;
use super::{Operator, Ranges};
use crate::budget;

/// A set of label values, closed under intersection and complement.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Requirement {
    /// Values that are whole numbers.
    numbers: Ranges<i64>,
    /// The other values: these, or all but these. They are sorted, and none is repeated. Copies share them.
    words: Arc<[String]>,
    has_other_words: bool,
    /// Whether the label could be missing.
    pub(crate) may_be_absent: bool,
}

/// The memory that a word takes in a set, beside its text.
const WORD_BYTES: usize = 64;

fn as_number(value: &str) -> Option<i64> {
    let is_canonical = value == "0" || value.starts_with(|first: char| ('1'..='9').contains(&first));
    is_canonical.then(|| value.parse().ok()).flatten()
}

fn owned_in_order(mut words: Vec<&str>) -> Arc<[String]> {
    words.sort_unstable();
    words.dedup();
    // The default allocates nothing.
    if words.is_empty() { Arc::default() } else { words.into_iter().map(str::to_owned).collect() }
}

impl Requirement {
    pub(crate) fn absent() -> Self {
        Self { may_be_absent: true, ..Self::one_of([]) }
    }

    pub(crate) fn anything() -> Self {
        Self::one_of([]).complement()
    }

    pub(crate) fn one_of<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut numbers, mut words) = (Vec::new(), Vec::new());
        for value in values.into_iter().take_while(|_| !budget::is_spent()) {
            budget::spend(10);
            if let Some(number) = as_number(value) {
                budget::hold(2 * size_of::<(i64, i64)>());
                numbers.push((number, number));
            } else {
                budget::hold(WORD_BYTES + value.len());
                words.push(value);
            }
        }
        let (numbers, words) = (numbers.into_iter().collect(), owned_in_order(words));
        Self { numbers, words, has_other_words: false, may_be_absent: false }
    }

    /// What all the parts allow. They are joined by halves, so that thousands cost no more than sorting them.
    pub(crate) fn all_of(parts: &[Self]) -> Self {
        match parts {
            [] => Self::anything(),
            [only] => only.clone(),
            _ => {
                let (first, second) = parts.split_at(parts.len() / 2);
                Self::all_of(first).intersection(&Self::all_of(second))
            }
        }
    }

    pub(crate) fn between(low: i64, high: i64) -> Self {
        Self { numbers: Ranges::between(low.max(0), high), ..Self::one_of([]) }
    }

    pub(crate) fn of<'a>(operator: Operator, values: impl IntoIterator<Item = &'a str>) -> Self {
        match operator {
            Operator::In => Self::one_of(values),
            Operator::NotIn => Self::one_of(values).complement(),
            Operator::Exists => Self::absent().complement(),
            Operator::DoesNotExist => Self::absent(),
        }
    }

    pub(crate) fn complement(self) -> Self {
        Self {
            numbers: Ranges::between(0, i64::MAX).without(&self.numbers),
            words: self.words,
            has_other_words: !self.has_other_words,
            may_be_absent: !self.may_be_absent,
        }
    }

    fn has_word(&self, word: &str) -> bool {
        budget::spend(4 + word.len() / 32);
        self.words.binary_search_by(|own| own.as_str().cmp(word)).is_ok() != self.has_other_words
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let has_other_words = self.has_other_words && other.has_other_words;
        let mut words = Vec::new();
        for word in self.words.iter().chain(other.words.iter()).take_while(|_| !budget::is_spent()) {
            budget::spend(20 + word.len() / 8);
            if (self.has_word(word) && other.has_word(word)) != has_other_words {
                budget::hold(WORD_BYTES + word.len());
                words.push(word.as_str());
            }
        }
        Self {
            numbers: self.numbers.intersection(&other.numbers),
            words: owned_in_order(words),
            has_other_words,
            may_be_absent: self.may_be_absent && other.may_be_absent,
        }
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        self.intersection(&other.clone().complement())
    }

    pub(crate) fn has_values(&self) -> bool {
        self.has_other_words || !self.words.is_empty() || !self.numbers.is_empty()
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.has_values() && !self.may_be_absent
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        let has_words = if other.has_other_words {
            self.has_other_words && self.words.iter().all(|word| !other.has_word(word))
        } else {
            other.words.iter().all(|word| self.has_word(word))
        };
        has_words && self.numbers.contains(&other.numbers) && (self.may_be_absent || !other.may_be_absent)
    }

    /// Its value, if it has just one, and the label cannot be missing.
    pub(crate) fn only(&self) -> Option<String> {
        match (&self.words[..], self.numbers.as_slice()) {
            _ if self.has_other_words || self.may_be_absent => None,
            ([word], []) => Some(word.clone()),
            ([], [(low, high)]) if low == high => Some(low.to_string()),
            _ => None,
        }
    }

    /// Its values, if there are only a few.
    pub(crate) fn listed(&self) -> Option<Vec<String>> {
        let is_short = !self.has_other_words && self.numbers.iter().all(|(low, high)| high - low < 32);
        let numbers = self.numbers.iter().flat_map(|(low, high)| low..=high).map(|number| number.to_string());
        let held = |value: &String| budget::hold(WORD_BYTES + value.len());
        is_short.then(|| {
            self.words.iter().cloned().chain(numbers).inspect(held).take_while(|_| !budget::is_spent()).collect()
        })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let numbers = self.numbers.iter().map(|range| match range {
            (low, high) if low == high => low.to_string(),
            (low, i64::MAX) => format!("{low} or more"),
            (low, high) => format!("{low} to {high}"),
        });
        match (self.has_other_words, self.has_values()) {
            (true, _) if *self == Self::of(Operator::Exists, []) => formatter.write_str("any value"),
            (true, _) => formatter.write_str("any other value"),
            (false, false) => formatter.write_str("no value"),
            (false, true) => formatter.write_str(&listing(self.words.iter().cloned().chain(numbers))),
        }
    }
}
