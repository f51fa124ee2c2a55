//! Subsets and ports that end up with no `tls`.

use std::collections::HashSet;

use serde_json::json;

use super::{placed, tls_blocks, tls_mode};
use crate::checks::Check;
use crate::document::{Node, Read};
use crate::kinds::Object;
use crate::kinds::destination_rule::{self, Level};
use crate::model::{Edit, Extent, Impact, Manual, Repair, Violation, Violations};
use crate::settings::{Field, Form, Setting};
use crate::values::{Ports, Protocol};

pub(super) const SETTING: Setting = Setting::new(
    "requireTLS",
    Form::Choice(&["all", "external"]),
    "Every subset and port needs `tls`: for `all` hosts, or for `external` ones, outside `.svc.cluster.local`.",
);

pub(super) const MANUAL: Manual = Manual {
    id: "destinationrule/tls-missing",
    summary: "Some subset or port of a DestinationRule resolves to no `tls`.",
    detail: "A subset inherits the top level's `tls`, but a `portLevelSettings` entry replaces it even when the \
        entry has none. `mode: DISABLE` is a `tls` block: pair this with `allowedTLSModes`.",
    repair: "`add` sets `ISTIO_MUTUAL` at the top level, for an in-cluster host, if that mode is allowed.",
};

pub(super) fn read(block: Field) -> Option<Check> {
    let is_external_only = block.get(&SETTING)?.literal() == "external";
    let may_supply =
        block.get(&tls_mode::SETTING).is_none_or(|modes| modes.strings().iter().any(|mode| mode == "ISTIO_MUTUAL"));
    Some(Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        let is_in_cluster = destination_rule::is_in_cluster(object);
        if is_external_only && matches!(is_in_cluster, Ok(true)) {
            return Ok(());
        }
        let mut found = unprotected(object, out)?;
        if is_external_only && !found.is_empty() {
            is_in_cluster.clone()?;
        }
        let top = destination_rule::top_level(object).policy;
        if let Some(first) = found.first_mut().filter(|_| may_supply && matches!(is_in_cluster, Ok(true)))
            && destination_rule::tls(top)?.is_none()
        {
            let edit = Edit::Set("/spec/trafficPolicy/tls".into(), json!({"mode": "ISTIO_MUTUAL"}));
            first.repair = Some(Box::new(Repair::adding(Impact::Live, edit)));
        }
        found.into_iter().for_each(|violation| out.add(violation));
        Ok(())
    }))
}

/// A level's port entries. Only the first for each port counts.
#[derive(Default)]
struct Entries<'a> {
    numbers: HashSet<u16>,
    bare: Vec<(Node<'a>, u16)>,
    protected: Ports,
    all: Ports,
}

fn entries(level: Level<'_>) -> Read<Entries<'_>> {
    let (mut all, mut protected) = (Entries::default(), Vec::new());
    for entry in level.port_entries()? {
        let number = destination_rule::port_number(entry)?;
        match (all.numbers.insert(number), destination_rule::tls(entry)?) {
            (false, _) => {}
            (true, None) => all.bare.push((entry, number)),
            (true, Some(_)) => protected.extend(Protocol::Tcp.range(number, number).iter()),
        }
    }
    let listed = all.numbers.iter().filter_map(|number| Protocol::Tcp.range(*number, *number).iter().next()).collect();
    Ok(Entries { protected: protected.into_iter().collect(), all: listed, ..all })
}

/// The top level's violations come first.
fn unprotected(object: &Object, out: &mut Violations) -> Read<Vec<Violation>> {
    let top = destination_rule::top_level(object);
    let (top_has_tls, top_entries) = (destination_rule::tls(top.policy)?.is_some(), entries(top)?);
    let (top_bare, mut found) = (top_entries.all.without(&top_entries.protected), Vec::new());
    let is_traced = top_entries.bare.len() * object.spec.get("subsets").children().count() <= tls_blocks::MAX_PAIRS;
    let mut judge = |level: Level| {
        let (has_tls, own) = (destination_rule::tls(level.policy)?.is_some(), entries(level)?);
        let mut report = |node: Node, message: String, help: &str, ports: Ports| {
            let extent = Extent::Subsets(vec![(level.subset.map(str::to_owned), ports)]);
            let violation = Violation::new(&MANUAL, node, message, help).about("tls").extending(extent);
            found.push(placed(violation, object));
        };
        if !has_tls && !top_has_tls {
            let ports = Protocol::Tcp.every_port().without(&own.protected);
            report(level.policy, format!("{} has no tls", level.described()), "set trafficPolicy.tls", ports);
            return Ok(());
        }
        for (entry, number) in &own.bare {
            let message = format!("port {number} of {} has no tls: a port's entry inherits none", level.described());
            report(*entry, message, "repeat the tls block in this entry", Protocol::Tcp.range(*number, *number));
        }
        // The top level reports each such port, so a subset names only its first.
        let inherited = top_entries.bare.iter().find(|(_, number)| !has_tls && !own.numbers.contains(number));
        if let Some((_, number)) = inherited {
            let message = format!("{} inherits port {number} with no tls", level.described());
            report(
                level.policy,
                message,
                "set tls in that port's entry",
                if is_traced { top_bare.without(&own.all) } else { Protocol::Tcp.range(*number, *number) },
            );
        }
        Ok(())
    };
    judge(top)?;
    out.each(&MANUAL, destination_rule::subsets(object)?, |_, subset| judge(subset));
    Ok(found)
}
