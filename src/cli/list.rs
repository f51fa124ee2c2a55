//! `fleetgate list`.

use std::path::PathBuf;
use std::sync::Arc;

use super::check::one_of;
use super::inputs::{LiveArgs, SessionArgs, runtime};
use super::rendering::RenderArgs;
use super::{CommandError, CommandResult, output};
use crate::kinds::Kind;
use crate::loading::{self, today};
use crate::manifests::{Diagnostic, Visited};
use crate::offline::list::{exceptions, hosts};
use crate::offline::{Session, kinds_of, live};
use crate::policy::{ClusterPolicy, ClusterSet, Policy};
use crate::report::list::{self, Format, Row};

const FORMATS: [(&str, Format); 3] = [("text", Format::Text), ("json", Format::Json), ("csv", Format::Csv)];

#[derive(clap::Subcommand)]
pub(super) enum Subject {
    /// Each host that is served, with its object, class or gateway, TLS, issuer and source ranges. It needs no policy
    Hosts(Args),
    /// The policy's exceptions and, with inputs, the objects that use each
    Exceptions {
        /// Only those that end within this many days, or have ended
        #[arg(long, value_name = "DAYS")]
        expiring: Option<u32>,
        #[command(flatten)]
        args: Args,
    },
}

#[derive(clap::Args)]
pub(super) struct Args {
    /// How to write the list
    #[arg(long, value_parser = one_of(FORMATS), default_value = "text")]
    format: Format,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    live: LiveArgs,
    /// Files and folders of manifests, or - for standard input [default: the cluster's `manifests`]
    #[arg(value_name = "PATH", conflicts_with_all = ["contexts", "kubeconfig"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

pub(super) fn run(subject: &Subject) -> CommandResult {
    match subject {
        Subject::Hosts(args) => args.finish(list_hosts(args)),
        Subject::Exceptions { expiring, args } => args.finish(list_exceptions(args, *expiring)),
    }
}

fn list_hosts(args: &Args) -> Result<Visited<list::HostRow>, CommandError> {
    let named = &args.session.policy;
    let policy = if named.path().is_some() { named.load(ClusterSet::All)? } else { Policy::with_no_rules()? };
    let opened = args.open(&policy, |_| hosts::kinds())?;
    Ok(opened.sessions.into_iter().map(hosts::list).fold(opened.problems, Visited::then))
}

fn list_exceptions(args: &Args, expiring: Option<u32>) -> Result<Visited<list::ExceptionRow>, CommandError> {
    let policy = args.session.policy.load(ClusterSet::All)?;
    let named = if args.session.names_clusters() { Some(args.session.clusters(&policy)?) } else { None };
    let deploys = |cluster: &Arc<ClusterPolicy>| {
        cluster.name().and_then(|name| policy.manifests.get(name)).is_some_and(|paths| !paths.is_empty())
    };
    let has_inputs = args.live.is_given() || !args.paths.is_empty() || named.iter().flatten().any(deploys);
    let mut visited = Visited::default();
    visited.notices = loading::notices(&policy);
    if has_inputs {
        let opened = args.open(&policy, kinds_of)?;
        visited = opened.sessions.iter().map(exceptions::uses).fold(visited.then(opened.problems), Visited::then);
    }
    let clusters = named.as_deref().filter(|_| args.session.policy.cluster.is_some());
    let choice = exceptions::Choice { clusters, expiring, today: today() };
    let uses = has_inputs.then(|| std::mem::take(&mut visited.results));
    Ok(visited.with_results(exceptions::rows(&policy, &choice, uses)))
}

/// The inputs that could be opened, and what there is to say of the others.
struct Opened<T> {
    sessions: Vec<Session>,
    problems: Visited<T>,
}

impl Args {
    /// `kinds` gives the kinds to read for some clusters.
    fn open<T>(
        &self,
        policy: &Policy,
        kinds: impl Fn(&[Arc<ClusterPolicy>]) -> Vec<Kind<'static>>,
    ) -> Result<Opened<T>, CommandError> {
        let mut opened = Opened { sessions: Vec::new(), problems: Visited::default() };
        if !self.live.is_given() {
            let more = kinds(&[]);
            let sessions = self.session.open(policy, &more, None, Some(&self.render), &self.paths)?;
            (opened.sessions, opened.problems.notices) = (sessions.all, sessions.unjudged);
            return Ok(opened);
        }
        if self.render.is_on || !self.session.request.facts.is_empty() {
            return Err(CommandError::Usage(
                "--render and --facts are for files, and a context reads a cluster".to_owned(),
            ));
        }
        let runtime = runtime()?;
        for target in self.live.targets(self.session.policy.cluster.as_deref()) {
            match runtime.block_on(target.connect()) {
                Ok(api) => {
                    let clusters = vec![target.cluster_in(policy, Some(&api))?.clone()];
                    let (kinds, namespace) = (kinds(&clusters), self.session.read.namespace.as_deref());
                    let mut session = runtime.block_on(live::snapshot(&api, clusters, kinds, namespace));
                    session.requester = self.session.request.requester();
                    opened.sessions.push(session);
                }
                Err(error) => opened.problems.errors.push(error),
            }
        }
        Ok(opened)
    }

    /// A program that reads JSON gets a failure in it too.
    fn finish<R: Row>(&self, listed: Result<Visited<R>, CommandError>) -> CommandResult {
        if let Err(failure) = &listed
            && self.format == Format::Json
        {
            let errors = output::as_report(failure).errors;
            output::plain(|out| list::write::<R>(self.format, &[], [&errors, &[]], out))?;
        }
        let Visited { results, mut errors, mut notices, unknown, .. } = listed?;
        notices.extend(unknown.into_iter().map(|(notice, _)| notice));
        [&mut errors, &mut notices].into_iter().for_each(Diagnostic::drop_repeats);
        output::plain(|out| list::write(self.format, &results, [&errors, &notices], out))?;
        if self.format != Format::Json {
            output::diagnostics(&errors, &notices);
        }
        Ok(if errors.is_empty() { 0 } else { 2 })
    }
}
