//! What a check finds, before modes, exceptions and the stored object have their say.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use super::Repair;
use crate::document::{Cause, Fingerprint, Gap, Node, Read, pointer};
use crate::values::text::{hex, listing};
use crate::values::{Addresses, Direction, Flow, Host, Ports, Requirement};

/// A check id's entry in the manual.
pub(crate) struct Manual {
    pub(crate) id: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) detail: &'static str,
    /// Empty if there is none.
    pub(crate) repair: &'static str,
}

pub(crate) const MALFORMED: Manual = Manual {
    id: "object/malformed",
    summary: "A field that a matching rule reads cannot be read.",
    detail: "The field has the wrong type, or text that is no CIDR, port, quantity or duration. \
        It is reported in the mode of the rule that reads it, and the object gets no repair.",
    repair: "",
};

pub(crate) const UNKNOWN_OBJECT: Manual = Manual {
    id: "object/unknown",
    summary: "A Terraform plan holds a manifest that is known only after apply.",
    detail: "Not even its kind is known, so no rule can judge it. The outcome is `unknown`.",
    repair: "",
};

/// How much is wrong. An update may keep or shrink it, and an exception may take part of it away.
#[derive(Clone, Debug)]
pub(crate) enum Extent {
    Whole,
    /// By how far a bound is passed.
    Excess(i128),
    Values(Requirement),
    /// A host, which a stored wildcard may cover.
    Name,
    /// Ports for each subset of a DestinationRule, and `None` for the host itself.
    Subsets(Vec<(Option<String>, Ports)>),
    /// `named_ports`: the names that the rule lists, to read the stored object the same way.
    Traffic {
        direction: Direction,
        flows: Vec<Flow>,
        named_ports: Arc<[String]>,
    },
    Sources {
        addresses: Addresses,
        routes: Arc<BTreeSet<String>>,
    },
}

/// What an exception's `values` can name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Named {
    pub(crate) text: Option<String>,
    pub(crate) host: Option<Host<'static>>,
    pub(crate) address: Option<IpAddr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Violation {
    pub(crate) check: Cow<'static, str>,
    pub(crate) pointer: String,
    /// The same in two versions of an object that have the same violation.
    pub(crate) key: String,
    pub(crate) extent: Extent,
    pub(crate) named: Named,
    pub(crate) message: String,
    /// The message follows a description of the extent, which exceptions may yet shrink.
    pub(crate) follows_extent: bool,
    pub(crate) help: String,
    pub(crate) repair: Option<Box<Repair>>,
    /// What keeps a repair from being worked out here, though the cluster could.
    pub(crate) blocked_repair: Option<Box<Gap>>,
    /// The input does not settle whether this is a violation.
    pub(crate) is_doubt: bool,
}

impl Violation {
    pub(crate) fn new(manual: &Manual, at: Node, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            check: manual.id.into(),
            pointer: at.pointer(),
            key: String::new(),
            extent: Extent::Whole,
            named: Named::default(),
            message: message.into(),
            follows_extent: false,
            help: help.into(),
            repair: None,
            blocked_repair: None,
            is_doubt: false,
        }
    }

    /// Call it after `about`, which sets a key too.
    pub(crate) fn keyed(self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self }
    }

    pub(crate) fn about(self, name: &str) -> Self {
        Self { named: Named { text: Some(name.to_owned()), ..Named::default() }, ..self.keyed(name) }
    }

    pub(crate) fn about_host(self, host: &Host) -> Self {
        Self { named: Named { host: Some(host.to_static()), ..Named::default() }, ..self.keyed(host.name()) }
    }

    /// For a check of the name alone.
    pub(crate) fn about_name(self, host: &Host) -> Self {
        self.about_host(host).extending(Extent::Name)
    }

    pub(crate) fn extending(self, extent: Extent) -> Self {
        Self { extent, ..self }
    }

    pub(crate) fn opening(self, extent: Extent) -> Self {
        Self { follows_extent: true, ..self.extending(extent) }
    }

    pub(crate) fn repaired_by(self, repair: impl Into<Option<Repair>>) -> Self {
        Self { repair: repair.into().map(Box::new), ..self }
    }

    /// The same violation, as a possibility that a missing fact leaves open.
    pub(crate) fn doubted(self, gap: &Gap) -> Self {
        let message = format!("{}, but {}", self.message, gap.message);
        Self { message, help: gap.remedy.clone(), repair: None, is_doubt: true, ..self }
    }

    pub(crate) fn full_message(&self) -> String {
        match &self.extent {
            _ if !self.follows_extent => self.message.clone(),
            Extent::Traffic { flows, .. } => format!("opens {}{}", listing(flows), self.message),
            Extent::Sources { addresses, .. } if *addresses == Addresses::all() => {
                format!("admits everyone{}", self.message)
            }
            Extent::Sources { addresses, .. } => format!("admits {addresses}{}", self.message),
            _ => self.message.clone(),
        }
    }
}

/// Under one rule. It bounds the memory of a review, where three bytes can make a violation.
const MAX_VIOLATIONS: usize = 65_000;

/// Collects violations, and turns each field that cannot be read into one.
pub(crate) struct Violations<'a> {
    root: Node<'a>,
    found: Vec<Violation>,
    /// Gaps come in document order, so many in one long item hash it once.
    last_item: Option<(String, Fingerprint)>,
}

impl<'a> Violations<'a> {
    pub(crate) fn new(root: Node<'a>) -> Self {
        Self { root, found: Vec::new(), last_item: None }
    }

    pub(crate) fn into_vec(self) -> Vec<Violation> {
        if !self.is_full() {
            return self.found;
        }
        let message = format!("is too large to judge: it breaks one rule in more than {MAX_VIOLATIONS} places");
        vec![
            Violation::new(&MALFORMED, self.root, message, "split it into smaller objects")
                .keyed(hex(&self.root.fingerprint())),
        ]
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.found.len() > MAX_VIOLATIONS
    }

    pub(crate) fn add(&mut self, violation: Violation) {
        if !self.is_full() {
            self.found.push(violation);
        }
    }

    /// For a check with at most one violation for each of its settings.
    pub(crate) fn judge_each<T>(
        &mut self,
        manual: &Manual,
        settings: &[T],
        judge: impl Fn(&T) -> Read<Option<Violation>>,
    ) {
        self.each(manual, settings, |out, setting| judge(setting).map(|violation| out.found.extend(violation)));
    }

    #[inline]
    pub(crate) fn attempt(&mut self, manual: &Manual, judge: impl FnOnce(&mut Self) -> Read<()>) {
        if !self.is_full()
            && let Err(gap) = judge(self)
        {
            self.add_gap(manual, *gap);
        }
    }

    /// An item that cannot be read hides no other.
    #[inline]
    pub(crate) fn each<T>(
        &mut self,
        manual: &Manual,
        items: impl IntoIterator<Item = T>,
        mut judge: impl FnMut(&mut Self, T) -> Read<()>,
    ) {
        items.into_iter().for_each(|item| self.attempt(manual, |out| judge(out, item)));
    }

    /// Nobody knows what an unreadable field means, so it is the same violation only while the whole
    /// list item around it is unchanged.
    #[cold]
    pub(crate) fn add_gap(&mut self, manual: &Manual, gap: Gap) {
        let field = self.root.follow(&gap.pointer);
        let item = field.lineage().filter(|node| node.parent().is_list()).last().unwrap_or(field);
        let item_pointer = item.pointer();
        let fingerprint = match self.last_item.take() {
            Some((known, fingerprint)) if known == item_pointer => fingerprint,
            _ if gap.pointer == "/metadata" => self.root.fingerprint(),
            _ => item.fingerprint(),
        };
        self.last_item = Some((item_pointer, fingerprint));
        let path: String = pointer::steps(&gap.pointer).filter(|step| step.parse::<u32>().is_err()).collect();
        let digest = hex(&fingerprint);
        let violation = match gap.cause {
            Cause::Malformed => Violation::new(&MALFORMED, field, gap.message, gap.remedy),
            Cause::Unknown => {
                let message = format!("cannot be decided: {}", gap.message);
                Violation { is_doubt: true, ..Violation::new(manual, field, message, gap.remedy) }
            }
        };
        self.add(violation.keyed(format!("{path} {digest}")));
    }
}
