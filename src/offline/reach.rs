//! Reading files and clusters into the snapshots that `reach` asks.

use std::sync::LazyLock;

use futures_util::future::join_all;

use super::live::Target;
use super::session::Progress;
use crate::cluster::listing::list_as;
use crate::kinds::Object;
use crate::manifests::{Diagnostic, EarlierFiles, Found, Inputs, Provenance, ReadOptions};
use crate::reach::{self, Item, Origin, Question, RulePlace, Snapshot, Sought};
use crate::report::Identity;
use crate::report::reach::{Answered, Answers};
use crate::values::text::counted;
use crate::views::Families;

/// `options` say how files become objects.
pub(crate) fn reading(options: ReadOptions) -> ReadOptions {
    ReadOptions { kinds: [reach::kinds(), reach::mesh_kinds()].concat(), covers: Families::all(), ..options }
}

fn items_of(found: &Found) -> Vec<Item> {
    let is_withheld = found.provenance.planned().is_some_and(|planned| planned.sensitive.is_in_object());
    let place_of = |pointer: &str| match found.provenance {
        Provenance::Built(built, node) => {
            let (trace, pointer) = (built.trace.clone(), node.pointer() + pointer);
            RulePlace::Traced(LazyLock::new(Box::new(move || {
                let spot = trace.spot(&pointer);
                (spot.file.clone(), spot.position().map(|position| position.line))
            })))
        }
        _ => RulePlace::Line(found.provenance.locate(pointer).map(|span| found.lines.position(span.start).line)),
    };
    let item = |object: &Object| {
        let Identity { kind, name, file, .. } = Identity::of(found);
        let namespace = object.place.namespace().map(str::to_owned);
        let file = (!matches!(found.provenance, Provenance::Cluster)).then_some(file);
        Item::of(object, Origin { kind, namespace, name, file }, is_withheld, &place_of)
    };
    found.in_every_build().iter().filter_map(item).collect()
}

/// A snapshot, with the errors and the notices of its inputs.
pub(crate) fn snapshot_in(
    inputs: &Inputs,
    reading: &ReadOptions,
    progress: &(dyn Fn(usize) + Sync),
) -> (Snapshot, Vec<Diagnostic>, Vec<Diagnostic>) {
    let (visited, mut snapshot) = (inputs.visit(reading, progress, items_of), Snapshot::default());
    visited.results.into_iter().flatten().for_each(|item| snapshot.add(item));
    let unknown = visited.unknown.into_iter().map(|(diagnostic, _)| diagnostic);
    let notices = Vec::from_iter(visited.notices.into_iter().chain(unknown));
    (snapshot, visited.errors, notices)
}

/// The files of a question.
pub(crate) struct Files<'f> {
    pub(crate) inputs: &'f Inputs,
    /// A listing of the cluster, which gives the labels of namespaces and the order of tiers.
    pub(crate) facts: &'f Inputs,
    pub(crate) baseline: Option<EarlierFiles>,
    pub(crate) reading: ReadOptions,
    pub(crate) progress: Progress,
}

impl Files<'_> {
    pub(crate) fn ask(self, cluster: Option<String>, question: &Question) -> Result<Answers, Vec<Diagnostic>> {
        let with_facts = |mut snapshot: Snapshot| {
            let facts = self.facts.collect_all(&self.reading, |found| Some(items_of(found)))?;
            facts.into_iter().flatten().for_each(|item| snapshot.add_fact(item));
            Ok::<_, Vec<Diagnostic>>(snapshot)
        };
        let mut baseline = None;
        if let Some(mut files) = self.baseline {
            let (snapshot, errors, _) = snapshot_in(files.narrow_to(self.inputs), &self.reading, &|_| {});
            files.fatal(errors)?;
            baseline = Some(with_facts(snapshot)?);
        }
        let (snapshot, errors, notices) =
            snapshot_in(self.inputs, &self.reading, &*(self.progress)(self.inputs.size()));
        let mut answers = Answers { has_baseline: baseline.is_some(), errors, notices, ..Answers::default() };
        if self.inputs.are_partial {
            answers.notices.push(Diagnostic::new(
                "",
                "the answer holds for the named files alone, and any other policy can change it",
            ));
        }
        add_answer(&mut answers, cluster, with_facts(snapshot)?, baseline, question);
        Ok(answers)
    }
}

/// A cluster, with the question as its own networks spell it.
pub(crate) struct Asked<'t> {
    pub(crate) target: &'t Target,
    pub(crate) question: Question,
}

/// Reads the clusters side by side. One that cannot be read whole is an error, and the others are still answered.
/// `progress` is told the number of objects in each page.
pub(crate) async fn ask_clusters(clusters: &[Asked<'_>], progress: &dyn Fn(usize)) -> Answers {
    let read = clusters.iter().map(|asked| async move {
        let mut own = Answers::default();
        match read_cluster(asked.target, progress).await {
            Ok((context, snapshot)) => {
                let name = asked.target.cluster.clone().unwrap_or(context);
                add_answer(&mut own, Some(name), snapshot, None, &asked.question);
            }
            Err(errors) => own.errors = errors,
        }
        own
    });
    let mut all = Answers::default();
    for own in join_all(read).await {
        all.clusters.extend(own.clusters);
        all.errors.extend(own.errors);
        all.notices.extend(own.notices);
    }
    // A mesh is the same caveat in every cluster.
    let mut has_said = false;
    all.notices.retain(|notice| notice.message != MESH || !std::mem::replace(&mut has_said, true));
    all
}

/// The context's name, and what its cluster stores.
async fn read_cluster(target: &Target, progress: &dyn Fn(usize)) -> Result<(String, Snapshot), Vec<Diagnostic>> {
    let (api, reading) = (target.connect().await.map_err(|error| vec![error])?, reading(ReadOptions::default()));
    let read_page = |page| {
        let visited = Inputs::of(vec![page]).visit(&reading, &|_| {}, items_of);
        progress(visited.counts.objects);
        visited
    };
    let listing = list_as(&api, &reach::kinds(), None, read_page).await;
    let (mut snapshot, mut errors) = (Snapshot::default(), listing.errors);
    for page in listing.pages {
        errors.extend(page.errors);
        page.results.into_iter().flatten().for_each(|item| snapshot.add(item));
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    for kind in reach::mesh_kinds() {
        snapshot.has_mesh = snapshot.has_mesh || api.serves(&kind).await;
    }
    Ok((api.name, snapshot))
}

const MESH: &str = "a service mesh is present, and is not modelled: it may close more, and its gateways may relay more";

fn add_answer(
    answers: &mut Answers,
    cluster: Option<String>,
    snapshot: Snapshot,
    baseline: Option<Snapshot>,
    question: &Question,
) {
    let replaced = format!(
        "{} had the name of an earlier one, and replaced it; ask about one cluster's files at a time",
        counted(snapshot.replaced, "object")
    );
    let mut remarks = Vec::from_iter(
        [
            (snapshot.has_mesh, MESH),
            (
                snapshot.has_unplaced_objects(),
                "the objects that state no namespace are taken to share one; name it with --namespace",
            ),
            (snapshot.replaced > 0, &replaced),
            (snapshot.is_empty(), "the input holds no namespace, and no workload or policy in one"),
        ]
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, remark)| remark.to_owned()),
    );
    let place = cluster.clone().unwrap_or_default();
    match reach::answer(snapshot, baseline, question) {
        Ok(answer) => {
            for (flag, sought) in [("--from", &question.from), ("--to", &question.to)] {
                if matches!(sought, Sought::Pods { .. }) && !answer.pods.iter().any(|pod| sought.holds(pod)) {
                    remarks.push(format!("{flag} matches no workload; only NAMESPACE/* matches the stand-ins of a namespace that has none"));
                }
            }
            answers.clusters.push(Answered { cluster, answer });
        }
        Err(error) => answers.errors.push(Diagnostic::new(&place, format!("cannot be answered: {error}"))),
    }
    answers.notices.extend(remarks.into_iter().map(|remark| Diagnostic::new(&place, remark)));
}
