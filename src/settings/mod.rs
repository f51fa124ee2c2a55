//! Reading our own files: their forms, variables and mistakes.

mod field;
mod form;
mod resolver;
mod schema;
mod template;

pub(crate) use field::{Field, scalar_text, words_of};
pub(crate) use form::{Form, Setting};
pub(crate) use resolver::{Definitions, Fleet, Resolver};
pub(crate) use schema::json_schema;
pub(crate) use template::{Item, List, NoObject, ObjectNames, Pattern, Templated};

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::document::{Node, Span};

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
    /// Repeats too.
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

    /// Takes what was recorded so far, in file order.
    pub(crate) fn check(&self) -> Result<(), Vec<Mistake>> {
        let all: Vec<_> =
            self.helps.take().into_iter().map(|((span, message), help)| Mistake { span, message, help }).collect();
        if all.is_empty() { Ok(()) } else { Err(all) }
    }
}
