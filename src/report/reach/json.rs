//! `--format json`: one entry for each pair of ends, on a line of its own.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Answers;
use crate::reach::{Answer, End, Permit, PodName, Reason};
use crate::report::diagnostics_as_json;

fn pod(pod: &PodName) -> Value {
    match pod.workload() {
        Some((kind, name)) => json!({"kind": kind, "namespace": pod.namespace(), "name": name}),
        None => json!({"kind": null, "namespace": pod.namespace(), "name": null, "selector": pod.selector()}),
    }
}

/// The text of each single end, with its pod if it is one.
fn each_of<'a>(end: &End, answer: &'a Answer) -> Vec<(Option<&'a PodName>, String)> {
    match end {
        End::Pods(group) => answer.members(*group).map(|own| (Some(own), pod(own).to_string())).collect(),
        End::Addresses(addresses) => {
            vec![(
                None,
                json!({"cidrs": Vec::from_iter(addresses.blocks().map(|block| block.to_string()))}).to_string(),
            )]
        }
        End::Domains(names) => vec![(None, json!({"domains": names}).to_string())],
    }
}

fn reason(reason: &Reason) -> Value {
    let (policy, (file, line)) = (reason.policy(), reason.place());
    json!({
        "kind": policy.kind,
        "namespace": policy.namespace,
        "name": policy.name,
        "pointer": reason.pointer(),
        "file": file,
        "line": line,
    })
}

/// The members that follow the two ends.
fn details(permit: &Permit) -> String {
    let (ports, is_certain) = (Value::from_iter(permit.ports.spelled()), permit.doubts.is_empty());
    let (cause, because) =
        (json!((!is_certain).then(|| permit.doubts.join("; "))), Value::from_iter(permit.because.iter().map(reason)));
    format!(r#""ports":{ports},"certain":{is_certain},"cause":{cause},"because":{because}"#)
}

/// Each part is serialised once, since one connection may stand for a million entries.
pub(super) fn write(answers: &Answers, out: &mut dyn Write) -> io::Result<()> {
    write!(out, r#"{{"version":1,"connections":["#)?;
    let mut separator = "\n";
    for own in &answers.clusters {
        let cluster = json!(own.cluster);
        for connection in &own.answer.connections {
            let (change, details) = (json!(connection.permit.change), details(&connection.permit));
            let destinations = each_of(&connection.to, &own.answer);
            for (source, from) in each_of(&connection.from, &own.answer) {
                for (_, to) in destinations.iter().filter(|(pod, _)| pod.is_none() || *pod != source) {
                    write!(
                        out,
                        r#"{separator}{{"cluster":{cluster},"change":{change},"from":{from},"to":{to},{details}}}"#
                    )?;
                    separator = ",\n";
                }
            }
        }
    }
    let (errors, notices) = (diagnostics_as_json(&answers.errors), diagnostics_as_json(&answers.notices));
    writeln!(out, "\n],\"errors\":{errors},\"notices\":{notices}}}")
}
