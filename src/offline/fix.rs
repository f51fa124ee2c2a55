//! Working out each file's text with its objects' repairs written in.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::Session;
use crate::engine::{self, NodeRepairs, Repaired};
use crate::manifests::fix::{rewrite, spliced};
use crate::manifests::{Diagnostic, Found, SourceFile};
use crate::model::{Edit, Impact, Outcome};
use crate::report::{Format, Judged, Report};
use crate::yaml::{Chunk, Position};

/// An object's repairs, and where they go.
struct PendingFix {
    file: Arc<str>,
    /// Its document's start and length in the file, and whether that is JSON.
    document: (usize, usize, bool),
    /// Its place in that document.
    pointer: String,
    position: Position,
    edits: Vec<Edit>,
    /// The report on it once they are written.
    once_fixed: Judged,
}

/// An object, with its plan if it has repairs, or with why those cannot be written.
struct Candidate {
    as_it_stands: Judged,
    plan: Option<Result<PendingFix, Diagnostic>>,
}

/// Hands each changed file's new text to `write`, and reports on the objects as they then are.
pub(crate) fn fix(
    session: &Session,
    nodes: NodeRepairs,
    (format, fail_on): (Format, &[Outcome]),
    mut write: impl FnMut(&SourceFile, &str) -> std::io::Result<()>,
) -> Report {
    let mut visited = session.visit(|found| consider(session, found, nodes, format));
    let candidates = std::mem::take(&mut visited.results);
    let mut report = Report::of(visited.map(|candidate| candidate.as_it_stands), fail_on);

    let mut plans = HashMap::<&str, Vec<&PendingFix>>::new();
    for plan in candidates.iter().filter_map(|candidate| candidate.plan.as_ref()?.as_ref().ok()) {
        plans.entry(&plan.file).or_default().push(plan);
    }
    let fixed =
        session.inputs.files.par_iter().filter_map(|file| Some((file, fix_file(file, plans.get(&*file.name)?))));
    // For each plan in order, why it was left out.
    let mut failures = Vec::new();
    for (file, (text, mut causes)) in fixed.collect::<Vec<_>>() {
        if text != *file.text
            && let Err(error) = write(file, &text)
        {
            report.errors.push(Diagnostic::new(&file.name, format!("cannot be written: {error}")));
            causes.fill(Some("its file cannot be written".to_owned()));
        }
        failures.extend(causes);
    }
    let mut failures = failures.into_iter();
    for Candidate { mut as_it_stands, plan } in candidates {
        match plan {
            None => {}
            Some(Err(notice)) => report.notices.push(notice),
            Some(Ok(plan)) => match failures.next().flatten() {
                None => as_it_stands = plan.once_fixed,
                Some(cause) => {
                    let message = format!("not fixed: {cause}; make the change by hand");
                    report.notices.push(Diagnostic::at(&plan.file, plan.position, message));
                }
            },
        }
        report.objects.push(as_it_stands);
    }
    report
}

fn consider(session: &Session, found: &Found, nodes: NodeRepairs, format: Format) -> Candidate {
    let judged = |is_fixed: bool| {
        session.judge(found, format, |object, request| {
            let mut findings =
                if is_fixed { engine::admit_with(object, request, nodes) } else { engine::judge(object, request) };
            for finding in findings.iter_mut().filter(|finding| finding.outcome != Outcome::Mutated) {
                if nodes != NodeRepairs::Always
                    && finding.repair.as_ref().is_some_and(|repair| repair.impact == Impact::Nodes)
                {
                    finding
                        .help
                        .push_str("; --replace-nodes writes that, and Karpenter then replaces the pool's nodes");
                }
            }
            findings
        })
    };
    let repair =
        |cluster| session.submit_builds(found, cluster, |object, request| engine::repair(object, request, nodes));
    let repairs: Vec<_> = session.clusters.iter().flat_map(repair).collect();
    let (Some(first), Some(position)) = (repairs.iter().flatten().next(), found.location("").1) else {
        return Candidate { as_it_stands: judged(true), plan: None };
    };
    let plan = found.provenance.editable().and_then(|written| {
        if !repairs.iter().all(|repaired| repaired.as_ref().is_some_and(|repaired| repaired.value == first.value)) {
            return Err(if found.places.is_empty() {
                "the clusters need different repairs; choose one with --cluster"
            } else {
                "the builds that share this file need different repairs; make the change in their overlays"
            });
        }
        if depends_on_vars(found, first) {
            return Err("the repair holds only for the value that --var gives a placeholder; make the change by hand");
        }
        let repairs = first.findings.iter().filter_map(|finding| finding.repair.as_ref());
        Ok(PendingFix {
            file: found.file.name.clone(),
            document: (written.document.offset, written.document.text.len(), written.document.is_json),
            pointer: written.node.pointer(),
            position,
            edits: repairs.flat_map(|repair| repair.edits.clone()).collect(),
            once_fixed: judged(true),
        })
    });
    let plan = plan.map_err(|cause| Diagnostic::at(&found.file.name, position, format!("not fixed: {cause}")));
    Candidate { as_it_stands: judged(false), plan: Some(plan) }
}

/// A repair is worked out from the field that it is about, and from the object's names.
fn depends_on_vars(found: &Found, repaired: &Repaired) -> bool {
    let names = ["/metadata/name", "/metadata/namespace"].map(|pointer| found.settled_text(pointer));
    repaired.findings.iter().any(|finding| {
        let mut values =
            finding.repair.iter().flat_map(|repair| &repair.edits).filter_map(Edit::value).map(ToString::to_string);
        found.settled_text(&finding.pointer).is_some()
            || values.any(|value| names.iter().flatten().any(|name| value.contains(name)))
    })
}

/// A file's new text, and for each of its plans, why it was left out.
fn fix_file(file: &SourceFile, plans: &[&PendingFix]) -> (String, Vec<Option<String>>) {
    let fix_document = |plans: &[&PendingFix]| {
        let (offset, length, is_json) = plans[0].document;
        let edits: Vec<_> =
            plans.iter().flat_map(|plan| plan.edits.iter().map(|edit| (&*plan.pointer, edit))).collect();
        (plans.len(), rewrite(&file.text, Chunk { text: &file.text[offset..offset + length], offset, is_json }, &edits))
    };
    let (mut splices, mut causes) = (Vec::new(), Vec::new());
    for (count, result) in plans.par_chunk_by(|a, b| a.document == b.document).map(fix_document).collect::<Vec<_>>() {
        causes.extend(std::iter::repeat_n(result.as_ref().err().map(ToString::to_string), count));
        splices.extend(result);
    }
    (spliced(&file.text, 0, splices).unwrap_or_else(|| file.text.clone()), causes)
}
