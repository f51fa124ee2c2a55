//! `fleetgate fix`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::check::ReportArgs;
use super::judging::{JudgeArgs, Session};
use super::{CommandError, Status, output};
use crate::engine::{self, NodeRepairs};
use crate::manifests::fix::{rewrite, save, spliced};
use crate::manifests::{Diagnostic, Found, SourceFile};
use crate::model::{Edit, Finding, Impact, Outcome};
use crate::report::{Format, Judged, Report};
use crate::values::text::printable;
use crate::yaml::{Chunk, Position};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    report: ReportArgs,
    /// Print the change as a patch, and write nothing
    #[arg(long, conflicts_with = "format")]
    diff: bool,
    /// Also write taints, node labels and requirements, which makes Karpenter replace a running pool's nodes
    #[arg(long)]
    replace_nodes: bool,
    /// Files and folders of manifests
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// An object's repairs, and where they go.
struct Plan {
    file: Arc<str>,
    /// Its document's place in the file, and whether that is JSON.
    document: (usize, usize, bool),
    pointer: String,
    position: Position,
    edits: Vec<Edit>,
    /// The report on it once they are written.
    judged: Judged,
}

struct Fixable {
    as_it_stands: Judged,
    plan: Option<Result<Plan, Diagnostic>>,
}

pub(super) fn run(args: &Args) -> Status {
    let report = fix(args);
    match report {
        Ok(report) if args.diff => {
            output::report_on_stderr(&report);
            Ok(report.exit_status())
        }
        report => args.report.finish(report),
    }
}

fn consider(args: &Args, session: &Session, found: &Found) -> Fixable {
    let nodes = if args.replace_nodes { NodeRepairs::Always } else { NodeRepairs::Never };
    let judged = |mut findings: Vec<(_, Finding)>| {
        let is_held_back = |finding: &Finding| {
            finding.outcome != Outcome::Mutated
                && finding.repair.as_ref().is_some_and(|repair| repair.impact == Impact::Nodes)
        };
        for (_, finding) in findings.iter_mut().filter(|(_, finding)| !args.replace_nodes && is_held_back(finding)) {
            finding.help.push_str("; --replace-nodes writes that, and Karpenter then replaces the pool's nodes");
        }
        Judged::new(found, findings, args.report.format)
    };
    let repairs: Vec<_> = session
        .clusters
        .iter()
        .map(|cluster| session.ask(found, cluster, |request| engine::repair(&found.object, request, nodes)))
        .collect();
    let plan = repairs.iter().flatten().next().map(|first| {
        let at = found.home.map_or_else(
            || found.planned.as_ref().map_or(0, |planned| planned.span.start),
            |(_, node)| node.span().start,
        );
        let position = found.lines.position(at);
        let left = |cause: &str| Diagnostic {
            position: Some(position),
            ..Diagnostic::new(&found.file.name, format!("not fixed: {cause}"))
        };
        let (chunk, node) =
            found.home.ok_or_else(|| left("a Terraform plan is no source; change the configuration"))?;
        if node.lineage().last().unwrap_or(node).parent().get("sops").is_map() {
            return Err(left("SOPS signs this file; make the change with `sops edit`"));
        }
        if !repairs.iter().all(|repaired| repaired.as_ref().is_some_and(|repaired| repaired.value == first.value)) {
            return Err(left("the clusters need different repairs; choose one with --cluster"));
        }
        Ok(Plan {
            file: found.file.name.clone(),
            document: (chunk.offset, chunk.text.len(), chunk.is_json),
            pointer: node.pointer(),
            position,
            edits: first
                .made
                .iter()
                .filter_map(|finding| finding.repair.as_ref())
                .flat_map(|repair| repair.edits.clone())
                .collect(),
            judged: judged(session.in_each_cluster(found, |request| engine::admit_with(&found.object, request, nodes))),
        })
    });
    Fixable {
        as_it_stands: judged(session.in_each_cluster(found, |request| engine::judge(&found.object, request))),
        plan,
    }
}

/// A file's new text, and for each of its plans, why it was left out.
fn fix_file(file: &SourceFile, plans: &[&Plan]) -> (String, Vec<Option<String>>) {
    let fix_document = |plans: &[&Plan]| {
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

fn fix(args: &Args) -> Result<Report, CommandError> {
    if !args.diff && args.paths.iter().any(|path| path.as_os_str() == "-") {
        return Err(CommandError::Usage("standard input cannot be written; name files, or pass --diff".to_owned()));
    }
    let session = args.judge.open(&args.paths)?;
    let mut visited = session.visit(|found| consider(args, &session, found));
    let objects = std::mem::take(&mut visited.results);
    let mut report = Report::new(&args.report.fail_on);
    report.add(visited.map(|fixable| fixable.as_it_stands));

    let mut plans = HashMap::<&str, Vec<&Plan>>::new();
    objects
        .iter()
        .filter_map(|object| object.plan.as_ref()?.as_ref().ok())
        .for_each(|plan| plans.entry(&plan.file).or_default().push(plan));
    let fixed =
        session.inputs.files.par_iter().filter_map(|file| Some((file, fix_file(file, plans.get(&*file.name)?))));
    let (mut all_causes, mut patch) = (Vec::new(), String::new());
    for (file, (text, mut causes)) in fixed.collect::<Vec<_>>() {
        if args.diff {
            patch.push_str(&unified(file, &text));
        } else if let Err(error) = save(file, &text) {
            report.errors.push(Diagnostic::new(&file.name, format!("cannot be written: {error}")));
            causes.fill(Some("its file cannot be written".to_owned()));
        }
        all_causes.extend(causes);
    }
    let mut causes = all_causes.into_iter();
    for Fixable { as_it_stands, plan } in objects {
        let written = plan.map(|plan| {
            let plan = plan?;
            let left = |cause| Diagnostic {
                position: Some(plan.position),
                ..Diagnostic::new(&plan.file, format!("not fixed: {cause}; make the change by hand"))
            };
            causes.next().flatten().map(left).map_or(Ok(plan.judged), Err)
        });
        report.objects.push(
            written
                .and_then(|written| written.map_err(|notice| report.notices.push(notice)).ok())
                .unwrap_or(as_it_stands),
        );
    }
    if args.diff && args.report.format == Format::Text {
        output::plain(|out| out.write_all(patch.as_bytes()))?;
    }
    Ok(report)
}

/// Exact in a pipe, so that `git apply` takes it; on a terminal, control characters are spelled out.
fn unified(file: &SourceFile, text: &str) -> String {
    let name = printable(file.name.trim_start_matches('/'));
    let patch = similar::TextDiff::from_lines(&*file.text, text)
        .unified_diff()
        .header(&format!("a/{name}"), &format!("b/{name}"))
        .to_string();
    match std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        true => patch.lines().map(|line| format!("{}\n", printable(line))).collect(),
        false => patch,
    }
}
