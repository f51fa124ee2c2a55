//! The answer to a review. It names every check id, and cuts detail to stay under 64 KiB.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use smallvec::SmallVec;

use super::review::Review;
use super::summary::{Summary, Tally};
use crate::kinds::Object;
use crate::model::Outcome;
use crate::values::text::{cut, printable};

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

    pub(super) fn with(mut self, object: &Object, summary: Summary) -> Self {
        if summary.is_empty() {
            return self;
        }
        if !summary.patch.is_empty() {
            self.response.patch = serde_json::to_vec(&summary.patch).ok().map(|patch| BASE64_STANDARD.encode(patch));
            self.response.patch_type = Some("JSONPatch");
        }
        for outcome in Outcome::ALL {
            let mut named: SmallVec<[_; 4]> =
                summary.tallies.iter().filter(|tally| tally.outcome == outcome).map(named).collect();
            named.sort_unstable();
            named.dedup();
            if !named.is_empty() {
                let annotation = cut(&named.join(", "), LONGEST_ANNOTATION).into_owned();
                self.response.audit_annotations.insert(outcome.name(), annotation);
            }
        }
        let (reply, denials) = (self.warning(summary.warnings.finish()), summary.denials.finish());
        if denials.is_empty() {
            return reply;
        }
        let name = cut(object.shown_name(), 256);
        let heading = [&object.kind.name, " ", &printable(&name), " breaks the fleet's policy:"].concat();
        reply.denying(std::iter::once(heading).chain(denials).collect::<Vec<_>>().join("\n- "))
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(if self.response.audit_annotations.is_empty() { 192 } else { 1024 });
        // Writing strings into memory cannot fail.
        let _ = serde_json::to_writer(&mut bytes, &self);
        bytes
    }
}

/// How an audit annotation names some findings.
fn named(Tally { rule, check, exceptions, .. }: &Tally) -> String {
    let by = if exceptions.is_empty() { "" } else { " by " };
    [rule, ": ", check, by, &exceptions.join("+")].concat()
}
