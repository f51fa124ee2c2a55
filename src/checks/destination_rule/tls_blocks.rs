//! The `tls` blocks at all four levels, and the subsets and ports that each one ends up governing.

use std::cell::OnceCell;

use super::placed;
use crate::document::{Node, Read};
use crate::kinds::Object;
use crate::kinds::destination_rule::{self, Level};
use crate::model::{Extent, Manual, Violation, Violations};
use crate::values::{Ports, Protocol};

/// Past this many pairs of subset and top-level port, a port's entry is not traced into subsets,
/// so that cost stays in line with the object's size.
pub(super) const MAX_PAIRS: usize = 65_536;

fn port_of(entry: Node) -> Ports {
    destination_rule::port_number(entry).map(|number| Protocol::Tcp.range(number, number)).unwrap_or_default()
}

fn ports_without_entry(level: Level) -> Ports {
    let entries = level.port_entries().into_iter().flatten();
    Protocol::Tcp.every_port().without(&entries.flat_map(|entry| port_of(entry).iter().next()).collect())
}

/// The subsets with no `tls` of their own, each with the ports on which it takes the top level's.
fn heirs<'a>(object: &Object<'a>) -> Vec<(Option<&'a str>, Ports)> {
    let subsets = destination_rule::subsets(object).into_iter().flatten();
    let inherits = |subset: &Level| matches!(destination_rule::tls(subset.policy), Ok(None));
    subsets.filter(inherits).map(|subset| (subset.subset, ports_without_entry(subset))).collect()
}

pub(super) fn judge_each(
    manual: &Manual,
    object: &Object,
    out: &mut Violations,
    judge: impl Fn(Node) -> Read<Option<Violation>>,
) -> Read<()> {
    let judge_level = |out: &mut Violations, level: Level| {
        let (inheriting, entry_count) = (OnceCell::new(), level.policy.get("portLevelSettings").children().count());
        let judge_one = |out: &mut Violations, settings: Node, is_entry: bool| {
            let Some(violation) = destination_rule::tls(settings)?.map(&judge).transpose()?.flatten() else {
                return Ok(());
            };
            let ports = if is_entry { port_of(settings) } else { ports_without_entry(level) };
            let heirs = inheriting.get_or_init(|| if level.subset.is_none() { heirs(object) } else { Vec::new() });
            let heirs = if is_entry && heirs.len() * entry_count > MAX_PAIRS { &[] } else { &heirs[..] };
            let inherited = heirs.iter().map(|(subset, open)| (subset.map(str::to_owned), open.intersection(&ports)));
            let governed = inherited.chain([(level.subset.map(str::to_owned), ports.clone())]).collect();
            out.add(placed(violation.extending(Extent::Subsets(governed)), object));
            Ok(())
        };
        out.each(manual, level.policy.map()?, |out, settings| judge_one(out, settings, false));
        out.each(manual, level.port_entries()?, |out, settings| judge_one(out, settings, true));
        Ok(())
    };
    out.each(manual, [destination_rule::top_level(object)], judge_level);
    out.each(manual, destination_rule::subsets(object)?, judge_level);
    Ok(())
}
