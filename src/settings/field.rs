//! Reading one setting, whose form is already verified.

use std::borrow::Cow;

use serde_json::Value;

use super::form::verify_choice;
use super::template::Template;
use super::{Form, Item, List, Pattern, Resolver, Setting, Templated};
use crate::document::{Content, Node};
use crate::values::text::{is_disruptive, quoted};
use crate::values::{Addresses, Cidr, Ports};

const LONGEST_LINK: usize = 500;

/// A field is a value in a policy, with the variables of one cluster.
#[derive(Clone, Copy)]
pub(crate) struct Field<'p> {
    pub(crate) node: Node<'p>,
    pub(crate) resolver: &'p Resolver<'p>,
}

/// `true` and `60` count as their text.
pub(crate) fn scalar_text(node: Node<'_>) -> Cow<'_, str> {
    node.written().map_or_else(|| node.to_value().to_string().into(), Cow::Borrowed)
}

/// `True` is text where text is wanted, and a boolean here.
pub(super) fn flag(content: &Content) -> Option<bool> {
    match content {
        Content::Bool(flag) => Some(*flag),
        Content::Text(text) => text.to_ascii_lowercase().parse().ok(),
        _ => None,
    }
}

/// Split on spaces and commas.
pub(crate) fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty())
}

impl<'p> Field<'p> {
    pub(crate) fn get(self, setting: &Setting) -> Option<Self> {
        let node = self.node.get(setting.key);
        node.content().map(|_| Self { node, ..self })
    }

    pub(crate) fn is_on(self, setting: &Setting) -> bool {
        self.node.get(setting.key).content().and_then(flag) == Some(true)
    }

    pub(crate) fn mistake(self, message: impl Into<String>, help: impl Into<String>) {
        self.resolver.mistakes().add(self.node, message, help);
    }

    /// Records something that is probably a mistake, and that a released policy may hold.
    pub(crate) fn notice(self, message: impl Into<String>, help: impl Into<String>) {
        self.resolver.mistakes().notice(self.node.span(), message, help);
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().map(move |node| Self { node, ..self })
    }

    /// The items of a list; anything else stands for a list of one.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let is_list = self.node.is_list();
        self.children().filter(move |_| is_list).chain((!is_list).then_some(self))
    }

    /// A scalar as written, with no variables.
    pub(crate) fn literal(self) -> Cow<'p, str> {
        scalar_text(self.node)
    }

    pub(crate) fn templates(self) -> impl Iterator<Item = (Self, Template)> {
        let mut added = 0;
        let expanded = self.items().map_while(move |item| {
            let templates = item.resolver.expand(&item.literal(), item.node);
            added += templates.len().saturating_sub(1);
            let is_allowed = templates.len() <= 1 || item.resolver.allows_spreading(added, 0, item.node);
            is_allowed.then(|| templates.into_iter().map(move |template| (item, template)))
        });
        expanded.flatten()
    }

    pub(crate) fn compile<T: Item>(self, template: Template) -> Option<Templated<T>> {
        let written = template.to_string();
        if let Some((message, help)) = T::doubt(&written) {
            self.notice(message, help);
        }
        template.compile().map_err(|help| self.mistake(format!("{} cannot be used here", quoted(&written)), help)).ok()
    }

    pub(crate) fn list<T: Item>(self) -> List<T> {
        self.templates().filter_map(|(item, template)| item.compile(template)).collect()
    }

    fn only<T>(self, mut values: Vec<T>) -> Option<T> {
        if values.len() > 1 {
            self.mistake("a list variable stands where one value is needed", "use a variable that holds one value");
        }
        values.pop()
    }

    pub(crate) fn one<T: Item>(self) -> Option<Templated<T>> {
        let (templates, is_sound) =
            self.resolver.without_new_mistakes(|| self.templates().map(|(_, template)| template).collect::<Vec<_>>());
        if templates.is_empty() && is_sound {
            self.mistake("an empty list variable stands where one value is needed", "give the variable one value");
        }
        self.compile(self.only(templates)?)
    }

    /// As `one`. A regular expression is costly, so clusters share the ones that are the same.
    pub(crate) fn pattern(self) -> Option<Pattern> {
        let templates: Vec<_> = self.templates().map(|(_, template)| template).collect();
        self.resolver.compile_once(self.node, templates, || self.one().map(Pattern::new))
    }

    /// Each text, for a setting that cannot depend on the object.
    pub(crate) fn texts(self) -> impl Iterator<Item = (Self, String)> {
        self.templates().filter_map(|(item, template)| {
            if template.is_open() {
                item.mistake(
                    "${namespace}, its labels and ${name} cannot be used in this setting",
                    "write the value out, or use a var",
                );
            }
            (!template.is_open()).then(|| (item, template.to_string()))
        })
    }

    pub(crate) fn strings(self) -> Vec<String> {
        self.texts().map(|(_, text)| text).collect()
    }

    pub(crate) fn text(self) -> Option<String> {
        match self.one::<String>()? {
            Templated::Fixed(text) => Some(text),
            Templated::Open(_) => self.strings().pop(),
        }
    }

    /// A map's key with its variables replaced.
    pub(crate) fn key(self) -> Option<String> {
        let template = self.only(self.resolver.expand(self.node.key(), self.node))?;
        if template.is_open() {
            self.mistake(
                "${namespace}, its labels and ${name} cannot be used in a key",
                "write the key out, or use a var",
            );
        }
        Some(template.to_string())
    }

    pub(crate) fn parsed<T>(self, noun: &str, help: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = self.text()?;
        let value = parse(&text);
        if value.is_none() {
            self.mistake(format!("{} is not {noun}", quoted(&text)), help);
        }
        value
    }

    /// The value of a setting whose form is `VariableChoice`.
    pub(crate) fn choice(self, setting: &Setting) -> Option<String> {
        let (field, Form::VariableChoice(choices)) = (self.get(setting)?, setting.form) else { return None };
        let text = field.text()?;
        verify_choice(choices, &text, field.node, self.resolver.mistakes());
        Some(text)
    }

    /// Where to read more. It is shown on one line with other text, so it may hold no space.
    pub(crate) fn link(self) -> Option<String> {
        let is_link = |text: &str| {
            (1..=LONGEST_LINK).contains(&text.len()) && !text.contains(|c: char| c.is_whitespace() || is_disruptive(c))
        };
        let help = format!("write a URL of at most {LONGEST_LINK} bytes, with %20 for a space");
        self.parsed("a link", &help, |text| is_link(text).then(|| text.to_owned()))
    }

    pub(crate) fn count(self) -> Option<i64> {
        self.parsed("a count", "write a whole number, 0 or more", |text| text.parse().ok().filter(|count| *count >= 0))
    }

    /// The value with its variables replaced. A number or boolean keeps its type.
    pub(crate) fn value(self) -> Value {
        let mut values: Vec<_> = self
            .templates()
            .map(|(item, template)| match item.node.written() {
                Some(_) => template.to_string().into(),
                None => item.node.to_value(),
            })
            .collect();
        if self.node.is_list() || values.len() != 1 { values.into() } else { values.swap_remove(0) }
    }

    pub(super) fn words(self) -> impl Iterator<Item = (Self, String)> {
        self.texts().flat_map(|(item, text)| words_of(&text).map(|word| (item, word.to_owned())).collect::<Vec<_>>())
    }

    pub(crate) fn addresses(self) -> Addresses {
        self.words().flat_map(|(item, word)| item.address(&word).iter().collect::<Vec<_>>()).collect()
    }

    /// A CIDR, a bare address or a network's name.
    pub(crate) fn address(self, word: &str) -> Addresses {
        let is_numeric = word.contains([':', '/']) || word.chars().all(|c| c.is_ascii_digit() || ".-".contains(c));
        let (problem, help) = match Cidr::parse_or_address(word) {
            Cidr::Valid(block) if block == block.trunc() => return block.into(),
            Cidr::Invalid if !is_numeric => return Addresses::clone(&self.resolver.network(word, self.node)),
            Cidr::Valid(block) => (
                "has host bits set",
                format!("write {} for the block, or {} for the one address", block.trunc(), block.addr()),
            ),
            Cidr::Ambiguous(why) => (why, "write it in plain decimal IPv4 or in IPv6".to_owned()),
            Cidr::Invalid => {
                ("is not a CIDR or an address", "write it like 10.0.0.0/16, 192.0.2.1 or 2001:db8::/32".to_owned())
            }
        };
        self.mistake(format!("{} {problem}", quoted(word)), help);
        Addresses::default()
    }

    pub(crate) fn ports(self) -> Ports {
        let parsed = self.words().filter_map(|(item, word)| {
            let ports = Ports::parse(&word);
            if ports.is_none() {
                let help = "write 443, \"8000-8100\" or \"53/UDP\", from 1 to 65535; names go in allowedPortNames";
                item.mistake(format!("{} is not a port or a range of ports", quoted(&word)), help);
            }
            ports
        });
        parsed.flat_map(|ports| ports.iter().collect::<Vec<_>>()).collect()
    }
}
