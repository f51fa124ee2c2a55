//! The host that a DestinationRule steers.

use std::sync::Arc;

use crate::checks::hosts::forbidden_wording;
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::destination_rule;
use crate::model::{CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::text::quoted;
use crate::values::{Host, HostPattern};

pub(super) const ALLOWED: Setting =
    Setting::new("allowedHosts", Form::ONE_OR_MORE, "Host patterns that `spec.host` must match.");
pub(super) const FORBIDDEN: Setting =
    Setting::new("forbiddenHosts", Form::ONE_OR_MORE, "Host patterns that `spec.host` must not match.");
pub(super) static NOT_ALLOWED_ID: CheckId = CheckId::new("destinationrule/host-not-allowed", &[Dimension::Hosts]);
pub(super) static FORBIDDEN_ID: CheckId = CheckId::new("destinationrule/host-forbidden", &[Dimension::Hosts]);

/// A short name is expanded as an object's is, or it could never match.
fn patterns(list: Field, domain: &str) -> List<HostPattern> {
    let patterns = list.templates().filter_map(|(item, template)| {
        let text = template.to_string();
        let is_short = destination_rule::is_short(&text) && !text.contains('*');
        item.compile(if is_short { template.in_namespace(&format!(".svc.{domain}")) } else { template })
    });
    patterns.collect()
}

pub(super) struct AllowedHosts {
    patterns: List<HostPattern>,
    domain: Arc<str>,
}

impl AllowedHosts {
    pub(super) fn read(block: Field, domain: &Arc<str>) -> Option<Self> {
        Some(Self { patterns: patterns(block.get(&ALLOWED)?, domain), domain: domain.clone() })
    }
}

impl Check for AllowedHosts {
    fn id(&self) -> &CheckId {
        &NOT_ALLOWED_ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let host = destination_rule::host(object, &self.domain)?;
        if !self.patterns.suffices(subject, |patterns| host.is_within(patterns))? {
            out.add(object.spec.get("host"), Scope::of_host(Some(&host)), move |_| {
                let help = format!("use a host that matches one of: {}", self.patterns.shown(subject));
                Wording::new(format!("the host {} is not allowed", quoted(host.name())), help)
            });
        }
        Ok(())
    }
}

pub(super) struct ForbiddenHosts {
    patterns: List<HostPattern>,
    domain: Arc<str>,
}

impl ForbiddenHosts {
    pub(super) fn read(block: Field, domain: &Arc<str>) -> Option<Self> {
        Some(Self { patterns: patterns(block.get(&FORBIDDEN)?, domain), domain: domain.clone() })
    }
}

impl Check for ForbiddenHosts {
    fn id(&self) -> &CheckId {
        &FORBIDDEN_ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let is_forbidden = |host: &Host| self.patterns.any_or_absent(subject, |pattern| host.overlaps(pattern));
        let host = match destination_rule::host(object, &self.domain) {
            Ok(host) => host,
            // A short name passes in an unknown namespace if it would in every one.
            Err(gap) => match destination_rule::in_any_namespace(object, &self.domain) {
                Some(anywhere) if !is_forbidden(&anywhere)? => return Ok(()),
                _ => return Err(gap),
            },
        };
        if is_forbidden(&host)? {
            out.add(object.spec.get("host"), Scope::of_host(Some(&host)), move |_| {
                forbidden_wording(&host, &self.patterns, subject)
            });
        }
        Ok(())
    }
}
