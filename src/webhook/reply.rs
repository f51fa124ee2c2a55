//! The answer to a review. It names every check id, and cuts detail to stay under 64 KiB.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use super::review::Review;
use crate::kinds::Object;
use crate::model::{Finding, Impact, Outcome};
use crate::values::text::{counted, cut, printable};

/// In bytes, before JSON's escapes, which can double them.
const DENIAL_BUDGET: usize = 16 << 10;
/// Past 4096 characters the API server cuts warnings, and drops the later ones.
const WARNING_BUDGET: usize = 3000;
const LONGEST_LINE: usize = 1000;
const LONGEST_ANNOTATION: usize = 1024;

#[derive(Serialize)]
struct Status {
    code: u16,
    /// With `Invalid`, kubectl would hide the message.
    reason: &'static str,
    message: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reply<'a> {
    api_version: &'a str,
    kind: &'static str,
    response: Response<'a>,
}

impl<'a> Reply<'a> {
    pub(super) fn to(review: &'a Review) -> Self {
        let response = Response { uid: &review.request.uid, allowed: true, ..Response::default() };
        Self { api_version: &review.api_version, kind: "AdmissionReview", response }
    }

    pub(super) fn denying(mut self, message: String) -> Self {
        self.response.allowed = false;
        self.response.status = Some(Status { code: 403, reason: "Forbidden", message });
        self
    }

    pub(super) fn warning(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.response.warnings.extend(warnings);
        self
    }

    pub(super) fn with(mut self, object: &Object, findings: &[Finding]) -> Self {
        if findings.is_empty() {
            return self;
        }
        let patch: Vec<_> =
            findings.iter().filter_map(|finding| finding.patch.as_ref()).flat_map(|patch| &patch.0).collect();
        self.response.patch =
            serde_json::to_vec(&patch).ok().filter(|_| !patch.is_empty()).map(|patch| BASE64_STANDARD.encode(patch));
        self.response.patch_type = self.response.patch.as_ref().map(|_| "JSONPatch");
        for outcome in Outcome::ALL {
            let named = findings.iter().filter(|finding| finding.outcome == outcome).map(|finding| match outcome {
                Outcome::Excepted => format!("{}: {} by {}", finding.rule, finding.check, finding.exceptions.join("+")),
                _ => format!("{}: {}", finding.rule, finding.check),
            });
            let named: Vec<_> = named.collect::<BTreeSet<_>>().into_iter().collect();
            if !named.is_empty() {
                self.response
                    .audit_annotations
                    .insert(outcome.name(), cut(&named.join(", "), LONGEST_ANNOTATION).into_owned());
            }
        }
        let replaces_nodes = |finding: &Finding| {
            finding.outcome == Outcome::Mutated
                && finding.repair.as_ref().is_some_and(|repair| repair.impact == Impact::Nodes)
        };
        let warned = findings.iter().filter(|finding| finding.outcome == Outcome::Warn || replaces_nodes(finding));
        let reply = self.warning(lines(warned.collect(), WARNING_BUDGET));
        let denied = lines(findings.iter().filter(|finding| finding.outcome.blocks()).collect(), DENIAL_BUDGET);
        if denied.is_empty() {
            return reply;
        }
        let name = printable(&cut(object.shown_name(), 256)).into_owned();
        reply.denying(format!("{} {name} breaks the fleet's policy:\n- {}", object.kind.name, denied.join("\n- ")))
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(192);
        // Writing strings into memory cannot fail.
        let _ = serde_json::to_writer(&mut bytes, &self);
        bytes
    }
}

fn line(finding: &Finding) -> String {
    let Finding { check, rule, message, help, .. } = finding;
    let text = match finding.outcome {
        Outcome::Mutated => {
            format!("[{check}] repaired: {help}. Write that into the pool's source: losing it would replace the nodes")
        }
        _ => format!("[{check}] {}: {message} (rule {rule}). To pass, {help}", cut(&finding.field(), 256)),
    };
    cut(&printable(&text), LONGEST_LINE).into_owned()
}

/// The first finding of each check goes first. A last line names the checks of those that do not fit.
fn lines(mut findings: Vec<&Finding>, budget: usize) -> Vec<String> {
    let mut seen = HashSet::new();
    findings.sort_by_cached_key(|finding| !seen.insert(&finding.check));
    let mut used = 0;
    let fitting = findings.iter().map(|finding| line(finding)).take_while(|line| {
        used += line.len();
        used <= budget
    });
    let mut lines: Vec<_> = fitting.collect();
    let rest = &findings[lines.len()..];
    if !rest.is_empty() {
        let checks: Vec<_> = rest.iter().map(|finding| &*finding.check).collect::<BTreeSet<_>>().into_iter().collect();
        lines.push(format!(
            "{} of {}; `fleetgate check` lists them all",
            counted(rest.len(), "more finding"),
            checks.join(", ")
        ));
    }
    lines
}
