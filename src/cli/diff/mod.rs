//! `fleetgate diff`: what a change of policy does to objects.

mod formats;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::inputs::{PolicyArgs, ReadArgs, RequestArgs, kinds_of};
use super::judging::Session;
use super::live::{self, LiveArgs};
use super::{CommandError, Status, output};
use crate::engine;
use crate::manifests::{Diagnostic, Found};
use crate::model::{Finding, Impact, Outcome};
use crate::policy::{ClusterPolicy, Policy};
use crate::report::{Format, Identity, Judged};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The policy in force
    old: PathBuf,
    /// The proposed policy
    new: PathBuf,
    /// Files and folders of manifests. With none, --context or --kubeconfig reads live clusters
    #[arg(value_name = "PATH", required_unless_present_any = ["contexts", "kubeconfig"], conflicts_with_all = ["contexts", "kubeconfig"])]
    paths: Vec<PathBuf>,
    /// Only this cluster of the policies
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Every cluster, which is the default
    #[arg(long, conflicts_with = "cluster")]
    all_clusters: bool,
    #[arg(long, value_enum, default_value_t)]
    format: formats::Format,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    live: LiveArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
enum Effect {
    Denied,
    /// It was denied already, and has further findings.
    DeniedForMore,
    NodesReplaced,
    Repaired,
    NoLongerRepaired,
    Warned,
    Admitted,
}

struct Change {
    cluster: Option<Arc<str>>,
    effect: Effect,
    /// The findings that make the difference.
    judged: Judged,
}

/// One cluster under both policies. It is `None` under a policy that does not have it.
struct Sides {
    name: Option<Arc<str>>,
    policies: [Option<Arc<ClusterPolicy>>; 2],
}

fn sides(policies: &[Policy; 2], only: Option<&str>) -> Result<Vec<Sides>, CommandError> {
    let mut names: BTreeSet<_> =
        policies.iter().flat_map(|policy| &policy.clusters).filter_map(|cluster| cluster.name()).map(Some).collect();
    if only.is_some() && !names.contains(&only) {
        policies[1].cluster(only)?;
    }
    if only.is_some() || names.is_empty() {
        names = [only].into();
    }
    let under = |policy: &Policy, name| policy.cluster(name).or_else(|_| policy.cluster(None)).ok().cloned();
    Ok(names
        .into_iter()
        .map(|name| Sides {
            name: name.map(Arc::from),
            policies: policies.each_ref().map(|policy| under(policy, name)),
        })
        .collect())
}

pub(super) fn run(args: &Args) -> Status {
    let load = |path: &PathBuf| PolicyArgs { policy: Some(path.clone()), cluster: None }.load();
    let policies = [load(&args.old)?, load(&args.new)?];
    let clusters =
        |sides: &[Sides]| sides.iter().flat_map(|sides| sides.policies.iter().flatten().cloned()).collect::<Vec<_>>();
    let (mut changes, mut errors, mut notices) = (Vec::new(), Vec::<Diagnostic>::new(), Vec::new());
    let mut compare = |session: Session, sides: &[Sides]| {
        let visited = session
            .visit(|found| sides.iter().flat_map(|sides| changes_of(&session, found, sides)).collect::<Vec<_>>());
        changes.extend(visited.results.into_iter().flatten());
        errors.extend(visited.errors);
        notices.extend(visited.notices);
    };
    if args.live.is_given() {
        let runtime = live::runtime()?;
        for target in args.live.targets() {
            let api = runtime.block_on(target.connect()).map_err(|error| CommandError::Inputs(vec![error]))?;
            let name = policies
                .iter()
                .find_map(|policy| super::audit::cluster_name(policy, &target, args.cluster.as_deref(), Some(&api)));
            let sides = sides(&policies, name)?;
            let snapshot =
                live::snapshot(&api, clusters(&sides), kinds_of(&clusters(&sides)), args.read.namespace.as_deref());
            compare(runtime.block_on(snapshot).0, &sides);
        }
    } else {
        let sides = sides(&policies, args.cluster.as_deref())?;
        compare(
            Session::new(clusters(&sides), args.read.inputs(&args.paths), &args.read).sent_by(&args.request)?,
            &sides,
        );
    }
    changes.sort_by(|a, b| (&a.cluster, a.effect).cmp(&(&b.cluster, b.effect)));
    output::plain(|out| formats::write(args.format, &changes, &errors, out))?;
    output::problems(&errors, &notices);
    Ok(if errors.is_empty() { changes.iter().any(|change| change.effect <= Effect::NodesReplaced).into() } else { 2 })
}

/// Complying with it, or losing its repair, changes what Karpenter compares its nodes with.
fn moves_nodes(finding: &Finding) -> bool {
    let is_about_nodes = match &*finding.check {
        "nodepool/duration-out-of-range" => finding.key.starts_with("expireAfter"),
        check => check.starts_with("nodepool/") && check != "nodepool/limit-exceeded",
    };
    finding.outcome != Outcome::Excepted
        && (is_about_nodes || finding.repair.as_ref().is_some_and(|repair| repair.impact == Impact::Nodes))
}

/// The findings of one side, of those that `counts` picks, which the other side lacks. A renamed rule changes nothing.
fn only_in(findings: &[Finding], others: &[Finding], counts: &dyn Fn(&Finding) -> bool) -> Vec<Finding> {
    let identity = |finding: &Finding| {
        let supplied = if finding.outcome == Outcome::Mutated { finding.help.clone() } else { finding.pointer.clone() };
        (finding.check.clone(), finding.key.clone(), supplied)
    };
    let known: HashSet<_> = others.iter().filter(|finding| counts(finding)).map(identity).collect();
    findings.iter().filter(|finding| counts(finding) && !known.contains(&identity(finding))).cloned().collect()
}

fn changes_of(session: &Session, found: &Found, sides: &Sides) -> Vec<Change> {
    let admit =
        |policy: &Arc<ClusterPolicy>| session.ask(found, policy, |request| engine::admit(&found.object, request));
    let [old, new] = sides.policies.each_ref().map(|policy| policy.as_ref().map(admit).unwrap_or_default());
    let blocks = |finding: &Finding| finding.outcome.blocks();
    let is = |outcome| move |finding: &Finding| finding.outcome == outcome;
    let (was_denied, is_denied) = (old.iter().any(blocks), new.iter().any(blocks));

    let lost_repairs = only_in(&old, &new, &is(Outcome::Mutated));
    let is_new_demand = |finding: &Finding| {
        let binds = |finding: &Finding| finding.outcome.blocks() || finding.outcome == Outcome::Mutated;
        let is_same = |was: &&Finding| moves_nodes(was) && (&was.check, &was.key) == (&finding.check, &finding.key);
        !old.iter().filter(is_same).any(|was| binds(was) || !binds(finding))
    };
    let demands = new.iter().filter(|finding| moves_nodes(finding) && is_new_demand(finding));
    let replaced = demands.chain(lost_repairs.iter().filter(|finding| moves_nodes(finding))).cloned().collect();
    let effects = [
        (if was_denied { Effect::DeniedForMore } else { Effect::Denied }, only_in(&new, &old, &blocks)),
        (Effect::NodesReplaced, replaced),
        (Effect::Repaired, only_in(&new, &old, &is(Outcome::Mutated))),
        (Effect::NoLongerRepaired, lost_repairs),
        (Effect::Warned, only_in(&new, &old, &is(Outcome::Warn))),
        (Effect::Admitted, if is_denied { Vec::new() } else { only_in(&old, &new, &blocks) }),
    ];
    let change = |(effect, findings): (Effect, Vec<Finding>)| Change {
        cluster: sides.name.clone(),
        effect,
        judged: Judged::new(found, findings.into_iter().map(|finding| (None, finding)).collect(), Format::Json),
    };
    effects.into_iter().filter(|(_, findings)| !findings.is_empty()).map(change).collect()
}

impl Change {
    fn identity(&self) -> &Identity {
        &self.judged.identity
    }
}
