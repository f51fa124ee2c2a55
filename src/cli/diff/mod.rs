//! `fleetgate diff`: what a change of policy does to objects.

mod formats;

use std::path::PathBuf;

use super::inputs::{LiveArgs, PolicyArgs, ReadArgs, RequestArgs, runtime};
use super::{CommandError, CommandResult, output};
use crate::loading;
use crate::manifests::{Inputs, Visited};
use crate::offline::diff::{Change, Comparison};
use crate::policy::{ClusterSet, Policy};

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

pub(super) fn run(args: &Args) -> CommandResult {
    let load = |path: &PathBuf| PolicyArgs { policy: Some(path.clone()), cluster: None }.load(ClusterSet::All);
    let policies = [load(&args.old)?, load(&args.new)?];
    let runs =
        if args.live.is_given() { compare_live(args, &policies)? } else { vec![compare_files(args, &policies)?] };
    let (mut changes, mut errors, mut notices) = (Vec::new(), Vec::new(), loading::notices(&policies[1]));
    for visited in runs {
        changes.extend(visited.results.into_iter().flatten());
        errors.extend(visited.errors);
        notices.extend(visited.notices);
    }
    changes.sort_by(|a, b| (&a.cluster, a.effect).cmp(&(&b.cluster, b.effect)));
    output::plain(|out| formats::write(args.format, &changes, &errors, out))?;
    output::diagnostics(&errors, &notices);
    Ok(if errors.is_empty() { changes.iter().any(|change| change.effect.is_breaking()).into() } else { 2 })
}

fn compare_files(args: &Args, policies: &[Policy; 2]) -> Result<Visited<Vec<Change>>, CommandError> {
    let comparison = Comparison::new(policies, args.cluster.as_deref())?;
    let mut session = args.read.session(comparison.clusters.clone(), &args.paths);
    session.requester = args.request.requester();
    session.learn(&Inputs::read(&args.request.facts), None)?;
    Ok(comparison.run(&session))
}

fn compare_live(args: &Args, policies: &[Policy; 2]) -> Result<Vec<Visited<Vec<Change>>>, CommandError> {
    let (runtime, mut runs) = (runtime()?, Vec::new());
    for target in args.live.targets(args.cluster.as_deref()) {
        let api = runtime.block_on(target.connect())?;
        let comparison =
            Comparison::new(policies, policies.iter().find_map(|policy| target.cluster_name(policy, Some(&api))))?;
        runs.push(runtime.block_on(comparison.run_live(&api, args.read.namespace.as_deref())));
    }
    Ok(runs)
}
