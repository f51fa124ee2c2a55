//! `fleetgate diff`: what a change of policy does to objects.

mod formats;

use std::path::PathBuf;

use rayon::prelude::*;

use super::inputs::{LiveArgs, PolicyArgs, ReadArgs, RequestArgs, runtime};
use super::reader::{Paths, Reader};
use super::rendering::RenderArgs;
use super::{CommandError, CommandResult, output};
use crate::loading;
use crate::manifests::{Diagnostic, Inputs, Visited};
use crate::offline::diff::{Change, Comparison};
use crate::offline::kinds_of;
use crate::policy::{ClusterSet, Policy};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The policy in force
    old: PathBuf,
    /// The proposed policy
    new: PathBuf,
    /// Files and folders of manifests. With none, it reads each cluster's `manifests`, or with --context or --kubeconfig live clusters
    #[arg(value_name = "PATH", conflicts_with_all = ["contexts", "kubeconfig"])]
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
    #[command(flatten)]
    render: RenderArgs,
}

pub(super) fn run(args: &Args) -> CommandResult {
    let load = |path: &PathBuf| PolicyArgs { policy: Some(path.clone()), cluster: None }.load(ClusterSet::All);
    let policies = [load(&args.old)?, load(&args.new)?];
    let runs = if args.live.is_given() { compare_live(args, &policies)? } else { compare_files(args, &policies)? };
    let (mut changes, mut errors, mut notices) = (Vec::new(), Vec::new(), loading::notices(&policies[1]));
    for visited in runs {
        changes.extend(visited.results.into_iter().flatten());
        errors.extend(visited.errors);
        notices.extend(visited.notices);
    }
    [&mut errors, &mut notices].into_iter().for_each(Diagnostic::drop_repeats);
    changes.sort_by(|a, b| (&a.cluster, a.effect).cmp(&(&b.cluster, b.effect)));
    output::plain(|out| formats::write(args.format, &changes, &errors, out))?;
    output::diagnostics(&errors, &notices);
    Ok(if errors.is_empty() { changes.iter().any(|change| change.effect.is_breaking()).into() } else { 2 })
}

fn compare_files(args: &Args, policies: &[Policy; 2]) -> Result<Vec<Visited<Vec<Change>>>, CommandError> {
    let whole = Comparison::new(policies, args.cluster.as_deref())?;
    let reader = Reader::new(&args.read, args.render.renderer(&args.read, &kinds_of(&whole.clusters)));
    let (mut parts, mut unjudged) = (Vec::new(), Visited::default());
    if args.paths.is_empty() {
        for name in whole.cluster_names() {
            match policies.iter().rev().find_map(|policy| Paths::of_cluster(policy, Some(name))) {
                Some(paths) => parts.push((Comparison::new(policies, Some(name))?, paths)),
                None => unjudged.notices.push(Paths::missing_for(&policies[1], name)),
            }
        }
    } else {
        parts.push((whole, Paths::given(&args.paths)));
    }
    if parts.is_empty() {
        return Err(Paths::missing());
    }
    let inputs: Vec<_> = parts.par_iter().with_max_len(1).map(|(_, paths)| reader.inputs(paths)).collect();
    let (facts, mut runs) = (Inputs::read(&args.request.facts), vec![unjudged]);
    for ((comparison, _), inputs) in parts.iter().zip(inputs) {
        let mut session = args.read.session(comparison.clusters.clone(), inputs);
        session.requester = args.request.requester();
        session.learn(&facts, None)?;
        runs.push(comparison.run(&session));
    }
    Ok(runs)
}

fn compare_live(args: &Args, policies: &[Policy; 2]) -> Result<Vec<Visited<Vec<Change>>>, CommandError> {
    args.render.refuse_for_clusters()?;
    let (runtime, mut runs) = (runtime()?, Vec::new());
    for target in args.live.targets(args.cluster.as_deref()) {
        let api = runtime.block_on(target.connect())?;
        let comparison =
            Comparison::new(policies, policies.iter().find_map(|policy| target.cluster_name(policy, Some(&api))))?;
        runs.push(runtime.block_on(comparison.run_live(&api, args.read.namespace.as_deref())));
    }
    Ok(runs)
}
