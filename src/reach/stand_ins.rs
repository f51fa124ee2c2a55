//! Pods that are made up for a namespace with no workload, so that a repository of policies alone can be asked.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::pod::{Labels, Pod, PodName, PortNames, Value};
use super::snapshot::Snapshot;
use crate::views::{Formula, Label, Test};

/// Gives each namespace with no workload a pod with no labels, and one for each selector of its policies.
/// All versions get the pods of every version's selectors, so that a new selector is not taken for a new pod.
pub(super) fn add_to(versions: &mut [Snapshot]) {
    // A namespace that only its policies show does not come or go with them.
    let implied = Vec::from_iter(versions.iter().flat_map(Snapshot::implied_namespaces));
    for snapshot in versions.iter_mut() {
        implied.iter().for_each(|namespace| snapshot.meet(namespace.as_deref()));
    }
    let mut wanted = Vec::new();
    for snapshot in versions.iter() {
        let inhabited: HashSet<_> = snapshot.pods.keys().map(PodName::namespace).collect();
        let is_empty = |namespace: &Option<Arc<str>>| {
            snapshot.namespaces.contains_key(namespace) && !inhabited.contains(&namespace.as_deref())
        };
        let bare = snapshot.namespaces.keys().map(|namespace| (namespace, &ANY_POD));
        let all = bare.chain(versions.iter().flat_map(Snapshot::local_formulas));
        wanted.push(Vec::from_iter(
            all.filter(|(home, _)| is_empty(home)).map(|(home, formula)| stand_in(home, formula)),
        ));
    }
    for (snapshot, pods) in versions.iter_mut().zip(wanted) {
        snapshot.pods.extend(pods.into_iter().map(|pod| (pod.name.clone(), pod)));
    }
}

static ANY_POD: Formula = Formula::TRUE;

fn stand_in(namespace: &Option<Arc<str>>, formula: &Formula) -> Pod {
    let mut values = BTreeMap::new();
    choose(formula, true, &mut values);
    let (mut labels, mut account, mut shown) = (Labels::default(), Value::Is("default".to_owned()), Vec::new());
    for (label, value) in values {
        let key = match label {
            Label::Own(key) => {
                labels.add(key, value.clone());
                key
            }
            Label::AccountName if value != Value::Unlisted => {
                account = value.clone();
                "serviceAccount"
            }
            _ => continue,
        };
        shown.push(if let Value::Is(text) = value { format!("{key}={text}") } else { key.to_owned() });
    }
    let name = PodName::of_stand_in(namespace.clone(), shown.join(","));
    Pod { name, labels, account, ports: PortNames::UNKNOWN, is_on_host_network: false, owners: Vec::new() }
}

/// Chooses the fewest labels that make the formula come out as `wanted`. Of several ways, it takes the first.
fn choose<'f>(formula: &'f Formula, wanted: bool, values: &mut BTreeMap<&'f Label, Value>) {
    match formula {
        Formula::Not(inner) => choose(inner, !wanted, values),
        Formula::All(parts) | Formula::Any(parts) => {
            let needs_all = matches!(formula, Formula::All(_)) == wanted;
            parts.iter().take(if needs_all { parts.len() } else { 1 }).for_each(|part| choose(part, wanted, values));
        }
        Formula::Test(label, test) if wanted => {
            let value = match test {
                Test::Exists => Value::Unlisted,
                Test::In(listed) => listed.first().cloned().map_or(Value::Unlisted, Value::Is),
                Test::Contains(text) | Test::StartsWith(text) | Test::EndsWith(text) | Test::Placeholder(text) => {
                    Value::Is(text.clone())
                }
            };
            let known = values.entry(label).or_insert(Value::Unlisted);
            if *known == Value::Unlisted {
                *known = value;
            }
        }
        Formula::Test(..) | Formula::Unknown(_) => {}
    }
}
