//! A Kubernetes label's value, and one condition of a label selector.

use super::Requirement;

/// As Kubernetes takes a label's value, or a key's name.
pub(crate) fn is_label_value(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    let is_inner = |c: char| is_edge(c) || "-_.".contains(c);
    text.is_empty()
        || (text.len() <= 63 && text.chars().all(is_inner) && text.starts_with(is_edge) && text.ends_with(is_edge))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Operator {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        match text {
            "In" => Some(Self::In),
            "NotIn" => Some(Self::NotIn),
            "Exists" => Some(Self::Exists),
            "DoesNotExist" => Some(Self::DoesNotExist),
            _ => None,
        }
    }
}

/// A condition on one label.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub(crate) key: String,
    pub(crate) operator: Operator,
    pub(crate) values: Vec<String>,
    /// The first of the values that is a placeholder in a manifest.
    pub(crate) placeholder: Option<String>,
}

impl Term {
    pub(crate) fn requirement(&self) -> Requirement {
        Requirement::of(self.operator, self.values.iter().map(String::as_str))
    }

    pub(crate) fn accepts(&self, value: Option<&str>) -> bool {
        let is_listed = || value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        match self.operator {
            Operator::In => is_listed(),
            Operator::NotIn => !is_listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
        }
    }
}

/// Whether Kubernetes would take it as the key of a label or an annotation.
pub(crate) fn is_label_key(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').unwrap_or(("none", key));
    prefix.split('.').chain([name]).all(|part| !part.is_empty() && is_label_value(part))
}
