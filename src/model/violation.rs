//! What a check finds, before modes, exceptions and the stored object have their say.

use std::collections::HashSet;
use std::sync::Arc;

use super::{CheckId, MALFORMED, Name, Repair, Scope};
use crate::budget::{self, Overrun};
use crate::document::{Cause, Fingerprint, Gap, Node, Read, pointer};

/// How a violation follows from the object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The object says so.
    #[default]
    Stated,
    /// The object leaves a field out, and the default is the violation.
    Omitted,
    /// One setting cancels another.
    Voided,
    /// It is the worst that this text could mean.
    Text(String),
    /// The check could not tell whether there is a violation.
    Undecided,
}

/// The text of a violation.
pub(crate) struct Wording {
    /// What is wrong.
    pub(crate) message: String,
    /// What would make the object pass.
    pub(crate) help: String,
}

impl Wording {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }
}

/// A function that builds a violation's text or repair on demand. It gets the scope that exceptions have left.
type Deferred<'a, T> = Box<dyn Fn(&Scope) -> T + 'a>;

/// What exceptions made of a violation.
#[derive(Default)]
pub(crate) struct Excuses {
    /// The exceptions that took all or a part of it.
    pub(crate) names: Vec<Arc<str>>,
    /// Whether they left nothing.
    pub(crate) is_whole: bool,
    /// An exception that would have taken some, and the day on which it ended.
    pub(crate) lapsed: Option<(Arc<str>, jiff::civil::Date)>,
}

/// A violation is one place where an object breaks one check.
pub(crate) struct Violation<'a> {
    pub(crate) check: &'a CheckId,
    pub(crate) field: Node<'a>,
    pub(crate) scope: Scope,
    pub(crate) basis: Basis,
    /// Another field that has a part in it, with a note on that field.
    pub(crate) related: Option<(Node<'a>, &'static str)>,
    /// The missing facts that could clear the object.
    pub(crate) doubts: Vec<Gap>,
    /// A label that the rule needed, and that the namespace lacks.
    pub(crate) absent_label: Option<Box<Gap>>,
    /// Whether a running pool gets new nodes when it complies.
    pub(crate) replaces_nodes: bool,
    /// `None` if no exception has a part in it.
    pub(crate) excuses: Option<Box<Excuses>>,
    wording: Deferred<'a, Wording>,
    repair: Option<Deferred<'a, Read<Option<Repair>>>>,
}

impl<'a> Violation<'a> {
    pub(crate) fn repaired_by(&mut self, repair: impl Fn(&Scope) -> Read<Option<Repair>> + 'a) -> &mut Self {
        budget::hold(size_of_val(&repair));
        self.repair = Some(Box::new(repair));
        self
    }

    pub(crate) fn because(&mut self, basis: Basis) -> &mut Self {
        self.basis = basis;
        self
    }

    /// Whether the input leaves it open that there is no violation.
    pub(crate) fn is_doubtful(&self) -> bool {
        self.basis == Basis::Undecided || !self.doubts.is_empty()
    }

    pub(crate) fn is_excused(&self) -> bool {
        self.excuses.as_ref().is_some_and(|excuses| excuses.is_whole)
    }

    pub(crate) fn exceptions(&self) -> &[Arc<str>] {
        self.excuses.as_ref().map_or(&[], |excuses| &excuses.names)
    }

    pub(crate) fn wording(&self) -> Wording {
        let mut wording = (self.wording)(&self.scope);
        if let Some(gap) = &self.absent_label {
            let message = format!("{}: {}, which the rule needs", wording.message, gap.message);
            wording = Wording::new(message, format!("{}, and {}", gap.remedy, wording.help));
        }
        for doubt in &self.doubts {
            wording = Wording::new(format!("{}, but {}", wording.message, doubt.message), &doubt.remedy);
        }
        if let Some((name, last)) = self.excuses.as_ref().and_then(|excuses| excuses.lapsed.as_ref()) {
            wording.help = format!("{} (the exception {name} ended on {last})", wording.help);
        }
        wording
    }

    /// The gap is what keeps the repair from being worked out here, though a cluster could.
    /// An absent label makes a pattern match everything. That is safe for a denial, and not for a repair.
    pub(crate) fn repair(&self) -> Read<Option<Repair>> {
        match &self.repair {
            Some(repair) if !self.is_doubtful() && self.absent_label.is_none() => {
                budget::spend(40 + self.scope.bytes() / 8);
                repair(&self.scope)
            }
            _ => Ok(None),
        }
    }
}

/// Collects the violations of one rule, and turns each field that cannot be read into one.
pub(crate) struct Violations<'a> {
    root: Node<'a>,
    /// The check that is running.
    check: &'a CheckId,
    found: Vec<Violation<'a>>,
    /// The malformed fields so far, with their messages. Several checks read the same fields.
    malformed: Option<HashSet<(String, String)>>,
    /// The list item of the last gap. Gaps come in document order, so many in one long item hash it once.
    last_item: Option<(String, Fingerprint)>,
}

impl<'a> Violations<'a> {
    pub(crate) fn new(root: Node<'a>) -> Self {
        Self { root, check: &MALFORMED, found: Vec::new(), malformed: None, last_item: None }
    }

    pub(crate) fn count(&self) -> usize {
        self.found.len()
    }

    /// Those that were added after there were this many.
    pub(crate) fn since(&mut self, count: usize) -> impl Iterator<Item = &mut Violation<'a>> {
        self.found.iter_mut().skip(count).take_while(|_| !budget::is_spent())
    }

    /// They are incomplete if the budget is spent.
    pub(crate) fn into_vec(self) -> Vec<Violation<'a>> {
        self.found
    }

    /// The violation that stands for all that a rule might have found, had the budget lasted.
    pub(crate) fn too_costly(root: Node<'a>, cause: Overrun) -> Vec<Violation<'a>> {
        let message = match cause {
            Overrun::Steps => "is too large to judge: it takes more work than one review may",
            Overrun::Memory => "is too large to judge: it takes more memory than one review may",
            Overrun::Cancelled => "was not judged before the request's deadline",
        };
        let mut out = Self::new(root);
        out.add(root, Scope::default(), move |_| Wording::new(message, "split it into smaller objects"));
        out.found
    }

    /// Records a violation of the running check.
    pub(crate) fn add(
        &mut self,
        field: Node<'a>,
        scope: Scope,
        wording: impl Fn(&Scope) -> Wording + 'a,
    ) -> &mut Violation<'a> {
        budget::spend(30 + field.key().len() / 4);
        // A list that doubles may have as much room again.
        budget::hold(2 * size_of::<Violation>() + size_of_val(&wording) + scope.bytes());
        self.found.push_mut(Violation {
            check: self.check,
            field,
            scope,
            basis: Basis::Stated,
            related: None,
            doubts: Vec::new(),
            absent_label: None,
            replaces_nodes: false,
            excuses: None,
            wording: Box::new(wording),
            repair: None,
        })
    }

    /// Runs a check. Its violations, and the gap that stops it, go under this id.
    #[inline]
    pub(crate) fn under(&mut self, check: &'a CheckId, judge: impl FnOnce(&mut Self) -> Read<()>) {
        let outer = std::mem::replace(&mut self.check, check);
        if !budget::is_spent()
            && let Err(gap) = judge(self)
        {
            self.add_gap(*gap);
        }
        self.check = outer;
    }

    /// Judges each item. One that cannot be read hides no other.
    #[inline]
    pub(crate) fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut judge: impl FnMut(&mut Self, T) -> Read<()>,
    ) -> Read<()> {
        for item in items.into_iter().take_while(|_| !budget::is_spent()) {
            budget::spend(4);
            self.under(self.check, |out| judge(out, item));
        }
        Ok(())
    }

    /// Nobody knows what an unreadable field means, so it is the same violation only while the whole
    /// list item around it is unchanged.
    #[cold]
    pub(crate) fn add_gap(&mut self, gap: Gap) {
        let is_malformed = gap.cause == Cause::Malformed;
        if is_malformed && !self.malformed.get_or_insert_default().insert((gap.pointer.clone(), gap.message.clone())) {
            return;
        }
        budget::hold(160 + gap.pointer.len() + gap.message.len());
        let field = self.root.follow(&gap.pointer);
        let item = field.lineage().filter(|node| node.parent().is_list()).last().unwrap_or(field);
        let item_pointer = item.pointer();
        let fingerprint = match self.last_item.take() {
            Some((known, fingerprint)) if known == item_pointer => fingerprint,
            _ if gap.pointer == "/metadata" => self.root.fingerprint(),
            _ => item.fingerprint(),
        };
        self.last_item = Some((item_pointer, fingerprint));
        let path = pointer::steps(&gap.pointer).filter(|step| step.parse::<u32>().is_err()).collect();
        let scope = Scope { text: vec![fingerprint], ..Scope::named(Name::Field(path)) };
        if is_malformed {
            self.add(field, scope, move |_| Wording::new(&gap.message, &gap.remedy)).check = &MALFORMED;
        } else {
            self.add_undecided(field, scope, gap);
        }
    }

    pub(crate) fn add_undecided(&mut self, field: Node<'a>, scope: Scope, gap: Gap) {
        let wording = move |_: &Scope| Wording::new(format!("cannot be decided: {}", gap.message), &gap.remedy);
        self.add(field, scope, wording).because(Basis::Undecided);
    }
}
