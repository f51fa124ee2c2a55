//! The flags that several commands share.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;

use super::{CommandError, output};
use crate::kinds::Kind;
use crate::manifests::{Inputs, Reading};
use crate::policy::{ClusterPolicy, ClusterSet, Exception, Policy};
use crate::values::text::counted;
use crate::webhook::{PolicySource, today};

#[derive(clap::Args)]
pub(super) struct PolicyArgs {
    /// The policy file [default: the built-in starter policy]
    #[arg(long, short, value_name = "FILE")]
    pub(super) policy: Option<PathBuf>,
    /// The policy's cluster to judge for
    #[arg(long, value_name = "NAME")]
    pub(super) cluster: Option<String>,
}

impl PolicyArgs {
    pub(super) fn source(&self) -> PolicySource {
        if self.policy.is_none() {
            output::note(
                "note",
                "using the built-in starter policy; pass --policy, or write your own with `fleetgate init`",
            );
        }
        PolicySource { path: self.policy.clone(), cluster: self.cluster.clone() }
    }

    pub(super) fn load(&self) -> Result<Policy, CommandError> {
        self.load_for(ClusterSet::All)
    }

    pub(super) fn load_for(&self, kept: ClusterSet) -> Result<Policy, CommandError> {
        let policy = self.source().load_for(kept)?;
        warn_of_expiry(&policy, today());
        Ok(policy)
    }
}

fn warn_of_expiry(policy: &Policy, today: Date) {
    for exception in &policy.exceptions {
        if let Some((days, last)) =
            exception.days_left(today).filter(|days| (0..=Exception::NOTICE_DAYS).contains(days)).zip(exception.expires)
        {
            let left = if days == 0 { "today".to_owned() } else { format!("in {}", counted(days as usize, "day")) };
            output::note(
                "warning",
                &format!("the exception {} expires {left}: its last valid day is {last}", exception.name),
            );
        }
    }
}

pub(super) fn kinds_of<'p>(clusters: impl IntoIterator<Item = &'p Arc<ClusterPolicy>>) -> Vec<Kind<'static>> {
    clusters.into_iter().flat_map(|cluster| cluster.kinds()).cloned().collect::<BTreeSet<_>>().into_iter().collect()
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write NAME=VALUE")
}

#[derive(clap::Args)]
pub(super) struct ReadArgs {
    /// The namespace of objects that state none
    #[arg(long, short, value_name = "NS")]
    pub(super) namespace: Option<String>,
    /// The value of a placeholder such as ${NAME} in the manifests
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = name_and_value)]
    vars: Vec<(String, String)>,
    /// Paths to leave out, as a .gitignore pattern
    #[arg(long = "exclude", value_name = "PATTERN")]
    excludes: Vec<String>,
    /// Treat named files as if a folder's walk had found them: skip what plainly holds nothing that a rule sees
    #[arg(long)]
    as_walked: bool,
}

impl ReadArgs {
    pub(super) fn inputs(&self, paths: &[PathBuf]) -> Inputs {
        Inputs::select(paths, &self.excludes, self.as_walked)
    }

    pub(super) fn reading(&self, kinds: Vec<Kind<'static>>) -> Reading {
        Reading {
            kinds,
            namespace: self.namespace.clone().filter(|name| !name.is_empty()),
            vars: self.vars.iter().cloned().collect(),
            visits_all: false,
        }
    }
}

/// What the cluster would know about a request, and a file does not.
#[derive(clap::Args)]
pub(super) struct RequestArgs {
    /// The user who sends the objects [default: none, so no `users` or `groups` match]
    #[arg(long = "as", value_name = "USER")]
    pub(super) user: Option<String>,
    /// A group of that user
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    pub(super) groups: Vec<String>,
    /// Namespaces, issuers and Ingresses of the cluster, saved from `kubectl get -o yaml`
    #[arg(long, value_name = "PATH")]
    pub(super) facts: Vec<PathBuf>,
}

/// With the groups that the API server gives every user, and every service account.
pub(super) fn groups_of(user: Option<&str>, stated: &[String]) -> Vec<String> {
    let account = user.and_then(|user| user.strip_prefix("system:serviceaccount:")?.split_once(':'));
    let of_account = account.into_iter().flat_map(|(namespace, _)| {
        ["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]
    });
    stated.iter().cloned().chain(of_account).chain(["system:authenticated".to_owned()]).collect()
}
