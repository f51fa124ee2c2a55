//! Settings that hold `${namespace}`, `${name}` or a label of the namespace, and so are finished for each object.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::{self, Display};

use crate::budget;
use crate::document::{Cause, Gap, Read};
use crate::values::text::{listing, quoted};
use crate::values::{Glob, HostPattern};

/// What an object gives to variables.
pub(crate) trait ObjectNames {
    fn namespace(&self) -> Read<&str>;
    fn name(&self) -> Read<&str>;
    /// The gap's cause is `Absent` if the namespace is known, and has no such label or an empty one.
    fn namespace_label(&self, key: &str) -> Read<String>;
}

/// For asking, at load, what holds for every object.
pub(crate) struct NoObject;

impl ObjectNames for NoObject {
    fn namespace(&self) -> Read<&str> {
        self.name()
    }

    fn name(&self) -> Read<&str> {
        Err(Gap::unknown("there is no object", "judge an object"))
    }

    fn namespace_label(&self, _: &str) -> Read<String> {
        self.name().map(str::to_owned)
    }
}

/// `None` for a value that depends on a label which the namespace lacks.
pub(crate) fn unless_absent<T>(value: Read<T>) -> Read<Option<T>> {
    match value {
        Err(gap) if gap.cause == Cause::Absent => Ok(None),
        other => other.map(Some),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Piece {
    Text(String),
    /// Text that a variable put inside other text.
    Inserted(String),
    Namespace,
    Name,
    /// The key of a label of the object's namespace.
    NamespaceLabel(String),
}

impl Piece {
    pub(super) const LABEL_PREFIX: &str = "namespace.labels.";

    /// Whether it waits for an object.
    pub(super) fn is_open(&self) -> bool {
        !matches!(self, Self::Text(_) | Self::Inserted(_))
    }

    pub(super) fn text_for<'t>(&'t self, object: &'t dyn ObjectNames) -> Read<Cow<'t, str>> {
        Ok(match self {
            Self::Text(text) | Self::Inserted(text) => text.into(),
            Self::Namespace => object.namespace()?.into(),
            Self::Name => object.name()?.into(),
            Self::NamespaceLabel(key) => object.namespace_label(key)?.into(),
        })
    }
}

/// A template is a setting's text with its vars replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Template(pub(super) Vec<Piece>);

impl Template {
    pub(crate) fn is_open(&self) -> bool {
        self.0.iter().any(Piece::is_open)
    }

    pub(super) fn has_namespace_label(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::NamespaceLabel(_)))
    }

    /// This text, a dot, the object's namespace and a suffix.
    pub(crate) fn in_namespace(mut self, suffix: &str) -> Self {
        self.0.extend([Piece::Text(".".to_owned()), Piece::Namespace, Piece::Text(suffix.to_owned())]);
        self
    }

    pub(super) fn size(&self) -> usize {
        self.0
            .iter()
            .map(|piece| if let Piece::Text(text) | Piece::Inserted(text) = piece { text.len() + 1 } else { 1 })
            .sum()
    }

    pub(super) fn render<T: Item>(&self, object: &dyn ObjectNames) -> Read<String> {
        let mut text = String::new();
        for piece in &self.0 {
            let next = piece.text_for(object)?;
            let is_literal = piece.is_open() || (T::ESCAPES_VARS && matches!(piece, Piece::Inserted(_)));
            text.push_str(&if is_literal { T::escape(&next) } else { Cow::Borrowed(&*next) });
        }
        budget::spend(30 + text.len());
        Ok(text)
    }

    /// The value, tried with stand-in names if it is open.
    pub(super) fn compile<T: Item>(self) -> Result<Templated<T>, String> {
        struct Sample;
        impl ObjectNames for Sample {
            fn namespace(&self) -> Read<&str> {
                Ok("sample")
            }
            fn name(&self) -> Read<&str> {
                Ok("sample")
            }
            fn namespace_label(&self, _: &str) -> Read<String> {
                Ok("sample".to_owned())
            }
        }
        let value = T::parse(&self.render::<T>(&Sample).unwrap_or_default())?;
        Ok(if self.is_open() { Templated::Open(self) } else { Templated::Fixed(value) })
    }
}

impl From<&str> for Template {
    fn from(text: &str) -> Self {
        Self(vec![Piece::Text(text.to_owned())])
    }
}

impl Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Text(text) | Piece::Inserted(text) => formatter.write_str(text),
            Piece::Namespace => formatter.write_str("${namespace}"),
            Piece::Name => formatter.write_str("${name}"),
            Piece::NamespaceLabel(key) => write!(formatter, "${{{}{key}}}", Piece::LABEL_PREFIX),
        })
    }
}

/// A value that a setting's text becomes.
pub(crate) trait Item: Clone + Display {
    /// Whether a var inside longer text is literal too.
    const ESCAPES_VARS: bool = false;

    /// The error says what would be right.
    fn parse(text: &str) -> Result<Self, String>;

    /// What is probably a mistake in a text that parses, and what to do.
    fn doubt(_: &str) -> Option<(String, String)> {
        None
    }

    /// Keeps an object's text from acting as a pattern.
    fn escape(text: &str) -> Cow<'_, str> {
        text.replace('*', Glob::LITERAL_STAR).into()
    }
}

impl Item for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }

    fn escape(text: &str) -> Cow<'_, str> {
        text.into()
    }
}

impl Item for Glob {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(Self::new(text))
    }
}

impl Item for HostPattern {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(Self::parse(text)?)
    }

    fn doubt(text: &str) -> Option<(String, String)> {
        let (first, top) = text.trim_end_matches('.').split_once('.')?;
        let rest = first.strip_prefix('*').filter(|rest| !matches!(*rest, "" | "*") && !top.contains(['.', '$']))?;
        let message = format!("{} also matches other people's domains, such as not{rest}.{top}", quoted(text));
        Some((message, format!("for the names below one domain, write *.{rest}.{top}")))
    }
}

/// A value that is known at load, or that waits for an object's names.
#[derive(Clone, Debug)]
pub(crate) enum Templated<T> {
    Fixed(T),
    Open(Template),
}

impl<T: Item> Templated<T> {
    pub(crate) fn resolve(&self, object: &dyn ObjectNames) -> Read<Cow<'_, T>> {
        match self {
            Self::Fixed(value) => Ok(Cow::Borrowed(value)),
            Self::Open(template) => T::parse(&template.render::<T>(object)?).map(Cow::Owned).map_err(|remedy| {
                Gap::unknown(format!("the object's name does not fit into {}", quoted(&template.to_string())), remedy)
            }),
        }
    }

    pub(crate) fn shown(&self, object: &dyn ObjectNames) -> String {
        match (self.resolve(object), self) {
            (Err(_), Self::Open(template)) => template.to_string(),
            (value, _) => value.map(|value| value.to_string()).unwrap_or_default(),
        }
    }
}

/// A setting's list of values, some of which may wait for an object's names.
#[derive(Clone, Debug)]
pub(crate) struct List<T> {
    all: Vec<Templated<T>>,
    fixed: Vec<T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { all: Vec::new(), fixed: Vec::new() }
    }
}

impl<T: Item> FromIterator<Templated<T>> for List<T> {
    fn from_iter<I: IntoIterator<Item = Templated<T>>>(items: I) -> Self {
        let all: Vec<_> = items.into_iter().collect();
        let fixed =
            all.iter().filter_map(|item| if let Templated::Fixed(value) = item { Some(value.clone()) } else { None });
        Self { fixed: fixed.collect(), all }
    }
}

impl<T: Item> List<T> {
    /// The items, if none depends on the object.
    pub(crate) fn as_fixed(&self) -> Option<&[T]> {
        (self.fixed.len() == self.all.len()).then_some(&self.fixed)
    }

    /// The items, without those that depend on a label which the namespace lacks.
    pub(crate) fn resolve(&self, object: &dyn ObjectNames) -> Read<Vec<T>> {
        budget::spend(20 * self.all.len());
        let items = self.all.iter().filter_map(|item| unless_absent(item.resolve(object)).transpose());
        items.map(|item| item.map(Cow::into_owned)).collect()
    }

    /// The items, without those that depend on a name which the object lacks.
    pub(crate) fn known(&self, object: &dyn ObjectNames) -> Cow<'_, [T]> {
        let resolved = || {
            budget::spend(20 * self.all.len());
            self.all.iter().filter_map(|item| item.resolve(object).ok()).map(Cow::into_owned).collect()
        };
        self.as_fixed().map_or_else(resolved, Cow::Borrowed)
    }

    /// For a test that more items can only help: the object's names are needed only if the fixed items fail it.
    pub(crate) fn suffices(&self, object: &dyn ObjectNames, test: impl Fn(&[T]) -> bool) -> Read<bool> {
        if test(&self.fixed) {
            return Ok(true);
        }
        if self.as_fixed().is_some() {
            return Ok(false);
        }
        match self.resolve(object) {
            Ok(items) => Ok(test(&items)),
            Err(_) if test(&self.known(object)) => Ok(true),
            Err(gap) => Err(gap),
        }
    }

    pub(crate) fn any(&self, object: &dyn ObjectNames, test: impl Fn(&T) -> bool) -> Read<bool> {
        budget::spend(self.all.len() / 2);
        self.suffices(object, |items| items.iter().any(&test))
    }

    /// As `any`, for a list that tightens a rule. An item whose label the namespace lacks could be anything, so it counts.
    pub(crate) fn any_or_absent(&self, object: &dyn ObjectNames, test: impl Fn(&T) -> bool) -> Read<bool> {
        let is_absent = |item: &Templated<T>| item.resolve(object).is_err_and(|gap| gap.cause == Cause::Absent);
        let has_label = |item: &&Templated<T>| matches!(item, Templated::Open(open) if open.has_namespace_label());
        Ok(self.any(object, test)? || (self.as_fixed().is_none() && self.all.iter().filter(has_label).any(is_absent)))
    }

    pub(crate) fn first(&self, object: &dyn ObjectNames) -> Option<T> {
        self.all.first()?.resolve(object).ok().map(Cow::into_owned)
    }

    pub(crate) fn shown(&self, object: &dyn ObjectNames) -> String {
        listing(self.each_shown(object))
    }

    pub(crate) fn each_shown(&self, object: &dyn ObjectNames) -> impl Iterator<Item = String> {
        let mut seen = HashSet::new();
        self.all.iter().map(move |item| item.shown(object)).filter(move |text| seen.insert(text.clone()))
    }
}

impl List<String> {
    pub(crate) fn contains(&self, object: &dyn ObjectNames, text: &str) -> Read<bool> {
        self.any(object, |item| item == text)
    }
}
