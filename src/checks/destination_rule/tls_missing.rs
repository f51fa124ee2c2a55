//! Subsets and ports that end up with no `tls`.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::json;

use super::tls_blocks::{MAX_PAIRS, Scopes, port};
use super::{tls_check, tls_mode};
use crate::checks::{Check, Subject};
use crate::document::{Node, Read};
use crate::kinds::destination_rule::{self, Level};
use crate::model::{CheckId, Edit, Impact, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::{Ports, Protocol};

pub(super) const SETTING: Setting = Setting::new(
    "requireTLS",
    Form::Choice(&["all", "external"]),
    "Every subset and port needs `tls`: for `all` hosts, or for `external` ones, which are no Service of the cluster.",
);
pub(super) static ID: CheckId = tls_check("destinationrule/tls-missing");

pub(super) struct RequiredTls {
    is_external_only: bool,
    /// Whether the block allows the mode that the repair sets.
    allows_mesh_tls: bool,
    domain: Arc<str>,
}

impl RequiredTls {
    pub(super) fn read(block: Field, domain: &Arc<str>) -> Option<Self> {
        let modes = block.get(&tls_mode::SETTING).map(Field::strings);
        Some(Self {
            is_external_only: block.get(&SETTING)?.literal() == "external",
            allows_mesh_tls: modes.is_none_or(|modes| modes.iter().any(|mode| mode == "ISTIO_MUTUAL")),
            domain: domain.clone(),
        })
    }
}

/// The TLS of one level. Only the first entry for each port counts.
struct LevelTls<'a> {
    has_tls: bool,
    /// The entries with no `tls`, with their ports.
    bare_entries: Vec<(Node<'a>, u16)>,
    listed: Ports,
    protected: Ports,
}

impl<'a> LevelTls<'a> {
    fn read(level: Level<'a>) -> Read<Self> {
        let has_tls = destination_rule::tls(level.policy)?.is_some();
        let (mut numbers, mut bare_entries, mut protected) = (HashSet::new(), Vec::new(), Vec::new());
        for entry in level.port_entries()? {
            let (number, tls) = (destination_rule::port_number(entry)?, destination_rule::tls(entry)?);
            match tls {
                _ if !numbers.insert(number) => {}
                Some(_) => protected.extend(port(number).iter()),
                None => bare_entries.push((entry, number)),
            }
        }
        let listed = numbers.into_iter().filter_map(|number| port(number).iter().next()).collect();
        Ok(Self { has_tls, bare_entries, listed, protected: protected.into_iter().collect() })
    }
}

/// The top level's `tls` would reach the ports that an exception leaves open too, so only a whole scope is repaired.
fn supply_mesh_tls(whole: Scope) -> impl Fn(&Scope) -> Read<Option<Repair>> {
    move |left| {
        let edit = Edit::Set("/spec/trafficPolicy/tls".into(), json!({"mode": "ISTIO_MUTUAL"}));
        Ok((*left == whole).then(|| Repair::adding(Impact::Live, edit)))
    }
}

impl Check for RequiredTls {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let is_in_cluster = destination_rule::is_in_cluster(object, &self.domain);
        if self.is_external_only && matches!(is_in_cluster, Ok(true)) {
            return Ok(());
        }
        let (top_level, scopes) = (destination_rule::top_level(object), Scopes::new(object, &self.domain));
        let top = LevelTls::read(top_level)?;
        let top_bare = top.listed.without(&top.protected);
        let is_traced = top_level.port_entries()?.count() * object.spec.get("subsets").children().count() <= MAX_PAIRS;
        // Whether the host is external matters only once there is a violation.
        let scope = |level, ports: Ports, is_traced| match &is_in_cluster {
            Err(gap) if self.is_external_only => Err(gap.clone()),
            _ => Ok(scopes.named("tls", vec![scopes.area(level, ports)], is_traced)),
        };
        let judge = |out: &mut Violations<'a>, level: Level<'a>, own: &LevelTls<'a>| {
            if !own.has_tls && !top.has_tls {
                let inherited = if is_traced { top.protected.without(&own.listed) } else { Ports::default() };
                let scope =
                    scope(level, Protocol::Tcp.every_port().without(&own.protected.union(&inherited)), is_traced)?;
                let wording =
                    move |_: &_| Wording::new(format!("{} has no tls", level.described()), "set trafficPolicy.tls");
                let violation = out.add(level.policy, scope.clone(), wording);
                if level.subset.is_none() && self.allows_mesh_tls && matches!(is_in_cluster, Ok(true)) {
                    violation.repaired_by(supply_mesh_tls(scope));
                }
                return Ok(());
            }
            for (entry, number) in own.bare_entries.iter().copied() {
                out.add(entry, scope(level, port(number), true)?, move |_| {
                    let message =
                        format!("port {number} of {} has no tls: a port's entry inherits none", level.described());
                    Wording::new(message, "repeat the tls block in this entry")
                });
            }
            // The top level reports each such port, so a subset names only its first.
            let is_inherited = |number: &u16| !own.has_tls && !own.listed.contains(&port(*number));
            if let Some(number) = top.bare_entries.iter().map(|(_, number)| *number).find(is_inherited) {
                let ports = if is_traced { top_bare.without(&own.listed) } else { port(number) };
                out.add(level.policy, scope(level, ports, is_traced)?, move |_| {
                    let message = format!("{} inherits port {number} with no tls", level.described());
                    Wording::new(message, "set tls in that port's entry")
                });
            }
            Ok(())
        };
        judge(out, top_level, &top)?;
        out.each(destination_rule::subsets(object)?, |out, subset| judge(out, subset, &LevelTls::read(subset)?))
    }
}
