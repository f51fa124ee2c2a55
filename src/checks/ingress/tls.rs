//! Hosts that are served without TLS.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::checks::Check;
use crate::document::{Gap, Node, Read};
use crate::kinds::ingress;
use crate::model::{Manual, Subject, Violation, Violations};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;
use crate::values::{Depth, Host};

pub(super) const SETTING: Setting = Setting::new("requireTLS", Form::Flag, "Every host must have TLS.");

pub(super) const MANUAL: Manual = Manual {
    id: "ingress/tls-missing",
    summary: "An Ingress serves a host that no `spec.tls` entry covers.",
    detail: "A wildcard covers one label. A rule with no host, or a `defaultBackend`, needs some TLS entry. \
        An Ingress of an ALB class passes if it listens on HTTPS alone or sets `ssl-redirect`.",
    repair: "",
};

pub(super) fn read(block: Field) -> Option<Check> {
    block.is_on(&SETTING).then(|| Check::new(&MANUAL, judge))
}

/// The hosts of the TLS entries, sorted.
#[derive(Default)]
struct Covered<'a> {
    hosts: SmallVec<[Host<'a>; 4]>,
    unreadable: Option<Box<Gap>>,
}

impl<'a> Covered<'a> {
    fn add(&mut self, entry: Node<'a>) -> Read<()> {
        for host in entry.get("hosts").items()? {
            self.hosts.extend(host.written().map(|name| Host::new(name, Depth::OneLabel)));
            self.unreadable = self.unreadable.take().or(host.text().err());
        }
        Ok(())
    }

    fn lists(&self, name: &str) -> bool {
        self.hosts.binary_search_by(|host| host.name().cmp(name)).is_ok()
    }

    fn covers(&self, host: &Host) -> bool {
        self.lists(host.name()) || host.covering_wildcard().is_some_and(|wildcard| self.lists(&wildcard))
    }
}

fn judge(subject: &Subject, out: &mut Violations) -> Read<()> {
    let object = subject.object;
    let alb = alb_serves_only_https(subject);
    if matches!(alb, Ok(true)) {
        return Ok(());
    }
    let entries = ingress::tls_entries(object)?;
    let mut covered = Covered::default();
    entries.clone().try_for_each(|entry| covered.add(entry))?;
    covered.hosts.sort_unstable_by(|a, b| a.name().cmp(b.name()));

    let report = |out: &mut Violations, violation| alb.clone().map(|_| out.add(violation));
    let catch_all = |out: &mut Violations, node| match entries.is_empty() {
        true => report(out, Violation::new(&MANUAL, node, "takes every host, with no TLS", "add a spec.tls entry")),
        false => Ok(()),
    };
    out.each(&MANUAL, ingress::default_backend(object)?, catch_all);
    out.each(&MANUAL, ingress::rules(object)?, |out, rule| {
        let field = rule.get("host");
        // The same placeholder in a rule and in a TLS entry becomes the same host.
        let host = match field.written().map_or_else(|| field.text_or_empty(), Ok)? {
            "" => return catch_all(out, field),
            name => Host::new(name, Depth::OneLabel),
        };
        if covered.covers(&host) {
            return Ok(());
        }
        if !entries.is_empty() {
            field.text()?;
            covered.unreadable.clone().map_or(Ok(()), Err)?;
        }
        let name = quoted(field.written().unwrap_or_default());
        let violation = Violation::new(
            &MANUAL,
            field,
            format!("{name} is served without TLS"),
            format!("list {name} in spec.tls[].hosts"),
        );
        report(out, violation.about_host(&host))
    });
    Ok(())
}

fn alb_serves_only_https(subject: &Subject) -> Read<bool> {
    let annotation = |key| subject.object.annotations().get(key);
    let [ports, redirect, certificate] = [
        "alb.ingress.kubernetes.io/listen-ports",
        "alb.ingress.kubernetes.io/ssl-redirect",
        "alb.ingress.kubernetes.io/certificate-arn",
    ]
    .map(annotation);
    let is_set = |field: Node| field.written().is_some_and(|text| !text.is_empty());
    if ![ports, redirect, certificate].into_iter().any(is_set) {
        return Ok(false);
    }
    let is_alb = |class: &&str| subject.environment.alb_classes.iter().any(|alb| alb == class);
    if !ingress::classes(subject.object)?.iter().all(is_alb) {
        return Ok(false);
    }
    if is_set(redirect) {
        return Ok(true);
    }
    // With a certificate and no list, the controller listens on HTTPS alone.
    let Some(listed) = ports.text()? else { return Ok(is_set(certificate)) };
    let listeners: Vec<BTreeMap<String, u16>> = serde_json::from_str(listed)
        .map_err(|_| ports.malformed("is no list of listeners", r#"write JSON such as [{"HTTPS": 443}]"#))?;
    let mut protocols = listeners.iter().flat_map(BTreeMap::keys).peekable();
    Ok(protocols.peek().is_some() && protocols.all(|protocol| protocol == "HTTPS"))
}
