//! `fleetgate explain`.

use std::path::PathBuf;

use super::judging::{JudgeArgs, Session};
use super::{CommandError, Status, output};
use crate::checks;
use crate::engine::{self, Match};
use crate::manifests::Found;
use crate::policy::ClusterPolicy;
use crate::report::{Identity, manual};
use crate::values::text::{listing, printable, suggestion};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeArgs,
    /// A check id, or files and folders of manifests [default: the manual of every check]
    #[arg(value_name = "CHECK | PATH")]
    subjects: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> Status {
    let text = match &args.subjects[..] {
        [] => manual::page(),
        [only] if !only.exists() && only.as_os_str() != "-" => {
            let id = only.to_string_lossy();
            let hint = || suggestion(&id, checks::manuals().map(|manual| manual.id));
            manual::entry(
                checks::manual(&id)
                    .ok_or_else(|| CommandError::Usage(format!("{id} is no check id and no file; {}", hint())))?,
            )
        }
        paths => return explain_objects(&args.judge.open(paths)?),
    };
    output::plain(|out| out.write_all(text.as_bytes())).map(|()| 0)
}

fn explain_objects(session: &Session) -> Status {
    let visited = session.inputs.visit(&session.reading.of_every_kind(), &|_| {}, |found| {
        session.clusters.iter().map(|cluster| describe(session, found, cluster)).collect::<String>()
    });
    output::plain(|out| out.write_all(visited.results.join("\n").as_bytes()))?;
    output::problems(&visited.errors, &visited.notices);
    Ok(if visited.errors.is_empty() { 0 } else { 2 })
}

fn describe(session: &Session, found: &Found, cluster: &ClusterPolicy) -> String {
    let in_cluster = cluster.name().map(|name| format!(", in {name}")).unwrap_or_default();
    let line =
        found.home.map(|(_, node)| format!(":{}", found.lines.position(node.span().start).line)).unwrap_or_default();
    let mut lines = vec![format!("{} ({}{line}){in_cluster}", Identity::of(found).described(), found.file.name)];
    session.ask(found, cluster, |request| {
        for applied in cluster.rules.all() {
            let rule = &applied.rule;
            let verdict = match engine::explain(applied, &found.object, request) {
                Match::Yes => {
                    let description =
                        rule.description.as_ref().map(|text| format!(". {}", text.trim())).unwrap_or_default();
                    format!("matches, in {} mode{description}", rule.mode.outcome().name())
                }
                Match::Maybe(gap) => format!("may match: {}; {}", gap.message, gap.remedy),
                Match::No("kinds") => format!("does not match: it sees {}", listing(&rule.kinds)),
                Match::No("exclude") => "does not match: `exclude` selects the object".to_owned(),
                Match::No(key @ ("users" | "groups")) if request.user.is_none() => {
                    format!("does not match: `match.{key}` needs --as")
                }
                Match::No(key) => format!("does not match: `match.{key}` does not select the object"),
            };
            lines.push(format!("  {} {verdict}", rule.name));
        }
    });
    lines.extend(cluster.other_rules.iter().map(|name| format!("  {name} does not match: it is for other clusters")));
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}
