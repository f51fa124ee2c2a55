//! An exception: what some rules let through, for whom and until when.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::civil::Date;

use super::Rule;
use super::exception_limits::ExceptionLimits;
use super::selector::{self, Selector};
use crate::checks::covers;
use crate::kinds::Kind;
use crate::model::{CheckId, Dimension};
use crate::settings::{Field, Form, List, Setting};
use crate::values::text::{listing, on_one_line, quoted, suggestion};
use crate::values::{Addresses, HostPattern, Ports};

const NAME: Setting = Setting::new("name", Form::Scalar, "A unique name, recorded with what it excuses.").required();
const REASON: Setting = Setting::new("reason", Form::Scalar, "Why it is needed.").required();
pub(super) const OWNER: Setting = Setting::new("owner", Form::Scalar, "The team or the person who answers for it.");
const LINK: Setting = Setting::new("link", Form::Scalar, "A URL that says more, such as the ticket that approved it.");
pub(super) const RULES: Setting =
    Setting::new("rules", Form::ONE_OR_MORE, "The names of the rules that it loosens.").required();
const CHECKS: Setting = Setting::new("checks", Form::ONE_OR_MORE, "Only these check ids.");
pub(super) const MATCH: Setting = Setting::new("match", selector::FORM, "Only these objects.");
const CIDRS: Setting =
    Setting::new("cidrs", Form::ONE_OR_MORE, "Only these addresses. A selector peer is never inside them.");
const PORTS: Setting =
    Setting::new("ports", Form::ONE_OR_MORE, "Only these ports. With `cidrs` or `hosts`, only there.");
const HOSTS: Setting = Setting::new("hosts", Form::ONE_OR_MORE, "Only hosts within these patterns.");
const STRINGS: Setting =
    Setting::new("strings", Form::ONE_OR_MORE, "Only these keys, classes, gateways, issuers, types or modes.");
const VALUES: Setting = Setting::new(
    "values",
    Form::Fields(&[CIDRS, PORTS, HOSTS, STRINGS]),
    "Only these values. Anything beyond them is still a finding.",
);
pub(super) const EXPIRES: Setting = Setting::new("expires", Form::Scalar, "The last valid day, in UTC, as YYYY-MM-DD.");
pub(super) const FORM: Form = Form::Fields(&[NAME, REASON, OWNER, LINK, RULES, CHECKS, MATCH, VALUES, EXPIRES]);

/// The values that an exception is limited to.
pub(crate) struct Values {
    pub(crate) cidrs: Option<Addresses>,
    pub(crate) ports: Option<Ports>,
    pub(crate) hosts: Option<List<HostPattern>>,
    pub(crate) strings: Option<List<String>>,
}

impl Values {
    pub(crate) fn has(&self, dimension: Dimension) -> bool {
        match dimension {
            Dimension::Cidrs => self.cidrs.is_some(),
            Dimension::Ports => self.ports.is_some(),
            Dimension::Hosts => self.hosts.is_some(),
            Dimension::Strings => self.strings.is_some(),
        }
    }
}

fn key_of(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Cidrs => CIDRS.key,
        Dimension::Ports => PORTS.key,
        Dimension::Hosts => HOSTS.key,
        Dimension::Strings => STRINGS.key,
    }
}

fn read_reason(field: Field, exception: &str) -> String {
    let reason = on_one_line(&field.literal());
    if reason.is_empty() {
        field.mistake("the reason is empty", "say why the exception is needed");
    }
    notice_if_todo(field, exception);
    reason
}

/// `init` writes that word for what only people know.
fn notice_if_todo(field: Field, exception: &str) {
    let text = field.literal();
    if text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "TODO") || text.trim().eq_ignore_ascii_case("todo")
    {
        let message = format!("the {} of the exception {exception} still says TODO", field.node.key());
        field.notice(message, "fill it in, or remove the exception");
    }
}

/// An exception lets some violations of some rules through.
pub(crate) struct Exception {
    pub(crate) name: Arc<str>,
    pub(crate) reason: String,
    pub(crate) owner: Option<String>,
    pub(crate) link: Option<String>,
    /// The names of the rules that it loosens.
    pub(crate) rules: Vec<String>,
    pub(crate) checks: Option<Vec<String>>,
    pub(crate) selector: Selector,
    pub(crate) values: Option<Values>,
    pub(crate) expires: Option<Date>,
    /// Whether some setting holds `${namespace.labels.KEY}`.
    pub(super) uses_namespace_labels: bool,
}

impl Exception {
    /// How long before its end an exception is announced.
    pub(crate) const NOTICE_DAYS: i32 = 14;

    /// `today` is the day from which `exceptionLimits` counts.
    pub(super) fn read(entry: Field, today: Date) -> Self {
        let (exception, uses_namespace_labels) = entry.resolver.noting_labels(|| Self::read_settings(entry));
        ExceptionLimits::read(entry.resolver).verify(&exception, entry, today);
        Self { uses_namespace_labels, ..exception }
    }

    fn read_settings(entry: Field) -> Self {
        let name: Arc<str> = entry.get(&NAME).map(Field::literal).unwrap_or_default().into();
        entry.get(&OWNER).into_iter().for_each(|owner| notice_if_todo(owner, &name));
        let lists = [RULES, CHECKS, VALUES].into_iter().filter_map(|setting| entry.get(&setting));
        for empty in lists.filter(|list| (list.node.is_list() || list.node.is_map()) && list.node.children().is_empty())
        {
            empty.mistake(format!("an empty `{}` excuses nothing", empty.node.key()), "fill it in, or remove it");
        }
        let values = entry.get(&VALUES).map(|values| Values {
            cidrs: values.get(&CIDRS).map(Field::addresses),
            ports: values.get(&PORTS).map(Field::ports),
            hosts: values.get(&HOSTS).map(Field::list),
            strings: values.get(&STRINGS).map(Field::list),
        });
        let date = |text: &str| text.parse().ok().filter(|_| text.len() == "YYYY-MM-DD".len());
        Self {
            reason: entry.get(&REASON).map(|reason| read_reason(reason, &name)).unwrap_or_default(),
            name,
            owner: entry
                .get(&OWNER)
                .and_then(Field::text)
                .map(|text| on_one_line(&text))
                .filter(|text| !text.is_empty()),
            link: entry.get(&LINK).and_then(Field::link),
            rules: entry
                .get(&RULES)
                .into_iter()
                .flat_map(Field::items)
                .map(|rule| rule.literal().into_owned())
                .collect(),
            checks: entry.get(&CHECKS).map(|list| list.items().map(|id| id.literal().into_owned()).collect()),
            selector: entry.get(&MATCH).map(Selector::read).unwrap_or_default(),
            values,
            expires: entry.get(&EXPIRES).and_then(|field| field.parsed("a date", "write YYYY-MM-DD", date)),
            uses_namespace_labels: false,
        }
    }

    /// Records what makes it useless or unsafe for the rules that it names.
    pub(super) fn verify_against(&self, entry: Field, rules: &[&Rule]) {
        let ids = || rules.iter().flat_map(|rule| rule.check_ids());
        for item in
            entry.get(&CHECKS).into_iter().flat_map(Field::items).filter(|item| !ids().any(|id| id == item.literal()))
        {
            let known: BTreeSet<_> = ids().collect();
            item.mistake(
                format!("its rules have no check {}", quoted(&item.literal())),
                suggestion(&item.literal(), known),
            );
        }
        self.notice_if_idle(entry, rules);
        let Some(selection) = entry.get(&MATCH) else { return };
        let seen = || rules.iter().flat_map(|rule| &rule.kinds);
        let covers = covers(entry.resolver);
        let kinds: Vec<_> = seen().filter(|kind| self.selector.can_match(kind, covers)).collect();
        let is_for_isolation = rules.iter().any(|rule| rule.requires_isolation())
            && self.selector.kinds.as_ref().is_none_or(|kinds| kinds.contains(&Kind::namespace()));
        if kinds.is_empty() && seen().next().is_some() && !is_for_isolation {
            selection.mistake("this matches no kind that its rules see", format!("they see: {}", listing(seen())));
        }
        let is_chosen_by_authors = self.selector.names.is_some() || self.selector.object_labels.is_some();
        if is_chosen_by_authors
            && !self.selector.has_namespace_condition()
            && kinds.iter().any(|kind| !kind.is_cluster_scoped())
        {
            let message = "anyone could take this name or label in their own namespace";
            selection.mistake(
                message,
                "add `namespaces` or `namespaceSelector`; write `namespaces: [\"*\"]` if every one is meant",
            );
        }
    }

    /// Gives a notice if it can excuse nothing, or nothing of a check that it names.
    fn notice_if_idle(&self, entry: Field, rules: &[&Rule]) {
        let reported: BTreeSet<_> =
            rules.iter().flat_map(|rule| rule.reported_ids()).filter(|id| self.is_for(id)).collect();
        let can_name = |id: &CheckId| self.values.as_ref().is_none_or(|values| id.lists().any(|list| values.has(list)));
        let remedy = |ids: &[&CheckId]| {
            let lists: BTreeSet<_> = ids.iter().flat_map(|id| id.lists()).map(key_of).collect();
            if lists.is_empty() {
                return "remove `values`, and narrow it with `match`".to_owned();
            }
            format!("give `values` one of these lists: {}", listing(lists))
        };
        let Some(list) = entry.get(&CHECKS) else {
            if let Some(values) = entry.get(&VALUES).filter(|_| !reported.iter().any(|id| can_name(id))) {
                let message =
                    format!("the exception {} can never apply: no check of its rules has such values", self.name);
                values.notice(message, remedy(&Vec::from_iter(reported)));
            }
            return;
        };
        for item in list.items() {
            let never = format!("the exception {} can never apply to {}", self.name, item.literal());
            match reported.iter().find(|id| *id.text() == item.literal()) {
                None => item.notice(format!("{never}: its rules do not turn that check on"), "remove it from `checks`"),
                Some(id) if !can_name(id) => item.notice(format!("{never}, which has no such values"), remedy(&[id])),
                Some(_) => {}
            }
        }
    }

    pub(crate) fn is_for(&self, check: &str) -> bool {
        self.checks.as_ref().is_none_or(|checks| checks.iter().any(|listed| listed == check))
    }

    /// Days until its last valid one: negative once it has expired.
    pub(crate) fn days_left(&self, today: Date) -> Option<i32> {
        self.expires.map(|last| (last - today).get_days())
    }

    pub(crate) fn is_valid_on(&self, day: Date) -> bool {
        self.expires.is_none_or(|last| day <= last)
    }
}
