//! Inferring a first policy from the objects that are already there.

mod isolation;
mod observe;
mod outliers;
mod propose;
mod starter;

use self::isolation::Census;
use super::Session;
use super::live::{self, Target};
use crate::cluster::listing::list;
use crate::kinds::{Kind, View};
use crate::manifests::{Diagnostic, Inputs, ReadOptions, Visited};
use crate::policy::{PolicyError, STARTER};
use crate::values::text::counted;
use crate::views::{Controllers, Families, Family};

const HEADER: &str = "\
# Written by `fleetgate init` from objects that already exist: each list holds what they use.
# Widen the lists to what you mean to allow. In a live cluster, start each rule in `mode: audit`.
version: 1
";

/// A policy that the objects pass, with what there is to say about them.
pub(crate) struct Inference {
    pub(crate) text: String,
    pub(crate) object_count: usize,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) notices: Vec<Diagnostic>,
    /// What was read, and what was not, in sentences.
    pub(crate) summary: Vec<String>,
}

/// Makes a session read the primary kinds and the families that are in use, from its files and from what the targets store.
pub(crate) async fn gather(mut session: Session, targets: &[Target]) -> Result<Session, Vec<Diagnostic>> {
    let siblings = Vec::from_iter(Kind::in_families(Families::all()));
    let optional = [&siblings[..], &[Kind::namespace()]].concat();
    session.reading.kinds = Kind::primary().collect();
    session.learn(&Inputs::default(), None)?;
    for target in targets {
        let (api, reading) = (target.connect().await.map_err(|error| vec![error])?, &session.reading);
        let listed = live::snapshot(&api, Vec::new(), reading.kinds.clone(), reading.namespace.as_deref()).await.inputs;
        if !listed.errors.is_empty() {
            return Err(listed.errors);
        }
        session.inputs.files.extend(listed.files);
        // A user who may list only the primary kinds still gets a policy for those.
        let of_families = list(&api, &optional, reading.namespace.as_deref()).await;
        session.inputs.files.extend(of_families.pages);
        session.notices.extend(of_families.errors);
    }
    let in_use = session.inputs.collect(&ReadOptions { kinds: siblings, ..session.reading.clone() }, |found| {
        found.object.kind.family().filter(|_| found.object.exposure(&Controllers::default()).is_exposed())
    });
    session.reading.covers = in_use.into_iter().collect();
    session.reading.kinds.extend(Kind::in_families(session.reading.covers));
    Ok(session)
}

/// The line of a policy that covers these families.
fn covers_line(covers: Families) -> String {
    let names = Vec::from_iter(covers.iter().map(Family::name)).join(", ");
    if names.is_empty() { names } else { format!("covers: [{names}]\n") }
}

/// The session comes from `gather`. Its clusters are replaced by each draft's.
pub(crate) fn infer(mut session: Session) -> Result<Inference, PolicyError> {
    let controllers = Controllers { covers: session.reading.covers, ..Controllers::default() };
    let covers = covers_line(controllers.covers);
    let visited = session
        .visit(|found| session.as_submitted(&found.object, None, |object, _| observe::observe(object, &controllers)));
    let kept = starter::StarterRules::new(&outliers::find(&format!("{STARTER}{covers}"), &mut session)?);
    let mut draft = propose::Draft::new(&visited.results);
    let text = |draft: &propose::Draft, more: &[String]| {
        let rules: Vec<_> = draft.rules().chain(more.iter().cloned()).chain(kept.rules()).collect();
        format!("{HEADER}{covers}{}\nrules:\n{}", kept.networks(), rules.join("\n"))
    };
    draft.drop_unpopular(&outliers::find(&text(&draft, &[]), &mut session)?);
    let found = outliers::find(&text(&draft, &[]), &mut session)?;
    let opens_traffic = visited.results.iter().any(|(view, _)| *view == Some(View::Traffic));
    let mut censuses = Vec::from(isolation::take_census(&session));
    censuses.retain(|census| census.has_namespaces() || opens_traffic);
    let (exceptions, exception_count) = outliers::as_exceptions(&found, censuses.iter().filter_map(Census::exception));

    let object_count = visited.results.len();
    let mut summary = vec![format!(
        "read {}; the policy has {} to give a reason or remove",
        counted(object_count, "object"),
        counted(exception_count, "exception")
    )];
    summary.extend(censuses.iter().filter_map(Census::warning));
    summary.extend(kept.left_out());
    summary.extend(unread(&visited, found.iter().filter(|outlier| outlier.is_undecided).count()));
    Ok(Inference {
        text: text(&draft, &Vec::from_iter(censuses.iter().map(Census::rule))) + &exceptions,
        object_count,
        errors: visited.errors,
        notices: visited.notices,
        summary,
    })
}

/// A sentence on the parts of the input that the lists could not be taken from.
fn unread<T>(visited: &Visited<T>, undecided: usize) -> Option<String> {
    let parts = [
        (visited.errors.len(), "input", "that could not be read"),
        (visited.counts.skipped, "document", "skipped as a template, a patch or no object"),
        (
            visited.counts.not_rendered,
            if visited.counts.was_rendered { "source" } else { "HelmRelease" },
            "not rendered",
        ),
        (
            undecided + visited.unknown.len(),
            "object",
            "with a placeholder, a malformed field or no namespace (pass --var or --namespace)",
        ),
    ];
    let parts = parts
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, rest)| format!("{} {rest}", counted(*count, noun)));
    let parts = Vec::from_iter(parts).join("; ");
    (!parts.is_empty()).then(|| format!("the policy may deny what it could not learn from: {parts}"))
}
