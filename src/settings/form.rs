//! The shape of a setting. One table gives the load errors, the JSON Schema and the manual.

use super::Mistakes;
use crate::document::{Content, Node};
use crate::values::text::{quoted, suggestion};

/// A setting is one key of a policy or a test file.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub(crate) key: &'static str,
    pub(crate) form: Form,
    pub(crate) doc: &'static str,
    pub(crate) is_required: bool,
}

impl Setting {
    pub(crate) const fn new(key: &'static str, form: Form, doc: &'static str) -> Self {
        Self { key, form, doc, is_required: false }
    }

    pub(crate) const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }
}

/// A form says what a setting's value may look like.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// A string, or a number or boolean that counts as its text.
    Scalar,
    Flag,
    Choice(&'static [&'static str]),
    /// A choice that a variable may make, so that it can differ between clusters.
    VariableChoice(&'static [&'static str]),
    Fields(&'static [Setting]),
    ListOf(&'static Form),
    /// Any keys.
    MapOf(&'static Form),
    /// Forms that differ in being a scalar, a list or a map.
    Either(&'static [Form]),
    Any,
}

impl Form {
    pub(crate) const SCALARS: Self = Self::ListOf(&Self::Scalar);
    /// A list, or a single value that stands for a list of one.
    pub(crate) const ONE_OR_MORE: Self = Self::Either(&[Self::SCALARS, Self::Scalar]);

    fn takes(&self, content: &Content) -> bool {
        match self {
            Self::Scalar | Self::Choice(_) | Self::VariableChoice(_) => {
                !matches!(content, Content::List | Content::Map)
            }
            Self::Flag => super::field::flag(content).is_some(),
            Self::Fields(_) | Self::MapOf(_) => matches!(content, Content::Map),
            Self::ListOf(_) => matches!(content, Content::List),
            Self::Either(forms) => forms.iter().any(|form| form.takes(content)),
            Self::Any => true,
        }
    }

    fn described(&self) -> String {
        match self {
            Self::Scalar | Self::Any => "a single value".to_owned(),
            Self::Flag => "true or false".to_owned(),
            Self::Choice(choices) | Self::VariableChoice(choices) => format!("one of {}", choices.join(", ")),
            Self::Fields(settings) => {
                format!(
                    "a map with keys from {}",
                    settings.iter().map(|setting| setting.key).collect::<Vec<_>>().join(", ")
                )
            }
            Self::MapOf(_) => "a map".to_owned(),
            Self::ListOf(_) => "a list".to_owned(),
            Self::Either(forms) => forms.iter().map(Self::described).collect::<Vec<_>>().join(", or "),
        }
    }

    /// Records every unknown key, missing key and wrong type. True if there is none.
    pub(crate) fn verify(&self, node: Node, mistakes: &Mistakes) -> bool {
        let before = mistakes.count();
        self.visit(node, mistakes);
        mistakes.count() == before
    }

    fn visit(&self, node: Node, mistakes: &Mistakes) {
        let subject = || subject_of(node);
        let help = || format!("write {}", self.described());
        match (self, node.content()) {
            (Self::Any, _) => {}
            (_, None) => mistakes.add(node, format!("{} has no value", subject()), format!("{}, or remove it", help())),
            (_, Some(content)) if !self.takes(content) => {
                mistakes.add(node, format!("{} has the wrong form", subject()), help());
            }
            (Self::Either(forms), Some(content)) => {
                forms.iter().filter(|form| form.takes(content)).take(1).for_each(|form| form.visit(node, mistakes));
            }
            (Self::VariableChoice(_), _) if super::field::scalar_text(node).contains("${") => {}
            (Self::Choice(choices) | Self::VariableChoice(choices), _) => {
                verify_choice(choices, &super::field::scalar_text(node), node, mistakes);
            }
            (Self::ListOf(form) | Self::MapOf(form), _) => {
                node.children().for_each(|child| form.visit(child, mistakes))
            }
            (Self::Fields(settings), _) => verify_fields(settings, node, mistakes),
            (Self::Scalar | Self::Flag, _) => {}
        }
    }

    /// The dotted path to a key in a block below this one.
    fn path_to(&self, key: &str) -> Option<String> {
        let Self::Fields(settings) = self else { return None };
        settings.iter().find_map(|setting| {
            if setting.key == key {
                return Some(key.to_owned());
            }
            setting.form.path_to(key).map(|rest| format!("{}.{rest}", setting.key))
        })
    }
}

fn subject_of(node: Node) -> String {
    if node.key().is_empty() { "this item".to_owned() } else { quoted(node.key()) }
}

/// `value` is the node's text, with any variables replaced.
pub(super) fn verify_choice(choices: &[&str], value: &str, node: Node, mistakes: &Mistakes) {
    if !choices.contains(&value) {
        let message = format!("{} cannot be {}", subject_of(node), quoted(value));
        mistakes.add(node, message, suggestion(value, choices.iter().copied()));
    }
}

fn verify_fields(settings: &'static [Setting], block: Node, mistakes: &Mistakes) {
    for child in block.children() {
        match settings.iter().find(|setting| setting.key == child.key()) {
            Some(setting) => setting.form.visit(child, mistakes),
            None => {
                let help = match Form::Fields(settings).path_to(child.key()) {
                    Some(path) => format!("it belongs one level down or more, as {path}"),
                    None => suggestion(child.key(), settings.iter().map(|setting| setting.key)),
                };
                mistakes.add(child, format!("unknown key {}", quoted(child.key())), help);
            }
        }
    }
    for setting in settings.iter().filter(|setting| setting.is_required && !block.get(setting.key).is_written()) {
        mistakes.add(
            block,
            format!("{} is missing", quoted(setting.key)),
            format!("add `{}`. {}", setting.key, setting.doc),
        );
    }
}
