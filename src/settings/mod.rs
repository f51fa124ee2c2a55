//! Reading our own files: their forms, variables and mistakes.

mod field;
mod form;
mod named_addresses;
mod pattern;
mod resolver;
mod schema;
mod template;

pub(crate) use field::{Field, scalar_text, words_of};
pub(crate) use form::{Form, Setting};
pub(crate) use named_addresses::NamedAddresses;
pub(crate) use pattern::Pattern;
pub(crate) use resolver::{Definitions, Fleet, Resolver};
pub(crate) use schema::json_schema;
pub(crate) use template::{Item, List, NoObject, ObjectNames, Templated, unless_absent};

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::document::{Node, Span};

/// A mistake is something wrong in one of our own files, with its remedy.
#[derive(Clone, Debug)]
pub(crate) struct Mistake {
    pub(crate) span: Span,
    pub(crate) message: String,
    pub(crate) help: String,
}

/// Readers record a mistake and go on with an empty value, so that one load reports them all.
#[derive(Default)]
pub(crate) struct Mistakes {
    helps: RefCell<BTreeMap<(Span, String), String>>,
    notices: RefCell<BTreeMap<(Span, String), String>>,
    /// How many mistakes were added, counting each repeat.
    count: Cell<usize>,
}

impl Mistakes {
    /// A mistake that every cluster repeats is kept once.
    pub(crate) fn add(&self, node: Node, message: impl Into<String>, help: impl Into<String>) {
        self.count.set(self.count.get() + 1);
        self.helps.borrow_mut().entry((node.span(), message.into())).or_insert_with(|| help.into());
    }

    pub(crate) fn count(&self) -> usize {
        self.count.get()
    }

    /// Records a mistake that does not keep the file from loading.
    pub(crate) fn notice(&self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.notices.borrow_mut().insert((span, message.into()), help.into());
    }

    pub(crate) fn take_notices(&self) -> Vec<Mistake> {
        in_file_order(self.notices.take())
    }

    /// Takes the mistakes that were recorded so far.
    pub(crate) fn check(&self) -> Result<(), Vec<Mistake>> {
        let all = in_file_order(self.helps.take());
        if all.is_empty() { Ok(()) } else { Err(all) }
    }
}

fn in_file_order(helps: BTreeMap<(Span, String), String>) -> Vec<Mistake> {
    helps.into_iter().map(|((span, message), help)| Mistake { span, message, help }).collect()
}
