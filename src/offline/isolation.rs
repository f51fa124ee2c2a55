//! What files, or a cluster's lists, say of isolation.

use std::collections::HashSet;

use crate::checks::NOT_ISOLATED;
use crate::kinds::{Kind, View};
use crate::manifests::{Diagnostic, Found, Inputs, ReadOptions};
use crate::model::{Isolation, Isolator, Isolators, Outcome};
use crate::report::{Entry, Judged, Report};

/// The policies that isolate namespaces, with the inputs and before them.
#[derive(Default)]
pub(super) struct KnownIsolation {
    now: Isolators,
    before: Isolators,
}

/// The policies of some inputs, and the versions of them that a Terraform plan replaces.
fn policies_in(inputs: &Inputs, reading: &ReadOptions) -> (Vec<Isolator>, Vec<Isolator>) {
    let kinds = View::Isolation.kinds(reading.covers).collect();
    let reading = ReadOptions { kinds, ..reading.clone() };
    let read = |found: &Found| {
        let prior = found.provenance.planned().and_then(|planned| planned.prior);
        let builds = found.in_every_build();
        Some((
            Vec::from_iter(builds.iter().map(Isolator::of)),
            prior.map(|prior| Isolator::of(&found.object.revised(prior))),
        ))
    };
    let (own, priors): (Vec<_>, Vec<_>) = inputs.collect(&reading, read).into_iter().unzip();
    (own.into_iter().flatten().collect(), priors.into_iter().flatten().collect())
}

impl KnownIsolation {
    /// `stored` is a listing of the cluster, and `earlier` holds the earlier versions of the inputs.
    pub(super) fn of(inputs: &Inputs, stored: &Inputs, earlier: Option<&Inputs>, reading: &ReadOptions) -> Self {
        let ((own, mut replaced), (stored, _)) = (policies_in(inputs, reading), policies_in(stored, reading));
        replaced.extend(earlier.into_iter().flat_map(|earlier| policies_in(earlier, reading).0));
        // A stored policy gives way to the version in the inputs. One that a change takes out of them will be pruned.
        let in_earlier: HashSet<_> = replaced.iter().map(|policy| &policy.id).collect();
        let in_inputs: HashSet<_> = own.iter().map(|policy| &policy.id).collect();
        let unchanged = || stored.iter().filter(|policy| !in_earlier.contains(&policy.id));
        Self {
            now: unchanged().filter(|policy| !in_inputs.contains(&policy.id)).chain(&own).collect(),
            before: unchanged().chain(&replaced).collect(),
        }
    }

    /// For a Namespace that builds give these names.
    pub(super) fn for_request<'a>(&'a self, renamed: &'a [Option<&'a str>]) -> Isolation<'a> {
        Isolation { now: &self.now, before: &self.before, is_of_losses: false, renamed }
    }
}

/// Says what a report under a rule that requires isolation could not tell.
/// Inputs that `are_partial` may lack the policy that isolates a namespace, so its finding becomes a notice.
pub(super) fn finish(report: &mut Report, are_partial: bool) {
    if !are_partial {
        if !report.objects.iter().any(|object| object.identity.kind == Kind::namespace().name) {
            let message =
                "isolation is not judged: `requireIsolation` is judged on Namespace objects, and none was read";
            report.notices.push(Diagnostic::new("", message));
        }
        return;
    }
    for Judged { identity, entries } in &mut report.objects {
        let is_open =
            |entry: &mut Entry| entry.finding.check == NOT_ISOLATED && entry.finding.outcome != Outcome::Excepted;
        for Entry { finding, position, .. } in entries.extract_if(.., is_open) {
            let message = format!(
                "[{NOT_ISOLATED}] {} (rule {}), as far as the named files show; check the whole folder to be sure",
                finding.message, finding.rule
            );
            report.notices.push(Diagnostic { position, ..Diagnostic::new(&identity.file, message) });
        }
    }
}
