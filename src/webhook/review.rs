//! An AdmissionReview, borrowed from its body.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Deref;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::intake::RequestError;
use crate::document::{Document, Node, ObjectDocument};
use crate::model::Stored;

/// A string that is copied only if it has escapes. Null and absent are empty.
#[derive(Default, Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] Option<Borrowed<'a>>);

#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.as_ref().map_or("", |text| &text.0)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TypeName<'a> {
    #[serde(borrow)]
    pub(super) group: Text<'a>,
    #[serde(borrow, alias = "resource")]
    pub(super) kind: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct UserInfo<'a> {
    #[serde(borrow)]
    pub(super) username: Text<'a>,
    #[serde(borrow)]
    pub(super) groups: Option<Vec<Text<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Admission<'a> {
    pub(super) uid: Text<'a>,
    pub(super) kind: Option<TypeName<'a>>,
    pub(super) sub_resource: Text<'a>,
    pub(super) name: Text<'a>,
    pub(super) namespace: Text<'a>,
    pub(super) operation: Text<'a>,
    pub(super) user_info: Option<UserInfo<'a>>,
    pub(super) object: Option<ObjectDocument<'a>>,
    old_object: Option<&'a RawValue>,
    pub(super) dry_run: Option<bool>,
    /// The whole review, from which the parts that few reviews need are read.
    #[serde(skip)]
    text: &'a str,
}

/// Reads a review again, for some fields of its request.
fn reread<'a, T: Deserialize<'a>>(text: &'a str) -> Option<T> {
    #[derive(Deserialize)]
    struct Outer<T> {
        request: T,
    }
    serde_json::from_str::<Outer<T>>(text).ok().map(|outer| outer.request)
}

#[derive(Deserialize)]
struct ResourceField<'a> {
    #[serde(borrow)]
    resource: TypeName<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"), expecting = "a JSON object")]
struct Envelope<'a> {
    api_version: Text<'a>,
    kind: Text<'a>,
    request: Option<Admission<'a>>,
}

pub(super) struct Review<'a> {
    pub(super) api_version: Text<'a>,
    pub(super) request: Admission<'a>,
}

impl<'a> Review<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self, RequestError> {
        let invalid = |cause: &dyn ToString| RequestError::Invalid(cause.to_string());
        let text = str::from_utf8(body).map_err(|error| invalid(&error))?;
        // serde quotes the value in a type error, and that may be a Secret's.
        let envelope: Envelope = serde_json::from_str(text).map_err(|error| {
            if !error.is_data() {
                return invalid(&error);
            }
            invalid(&format!("a field has the wrong type at line {} column {}", error.line(), error.column()))
        })?;
        let is_review = &*envelope.kind == "AdmissionReview"
            && matches!(&*envelope.api_version, "admission.k8s.io/v1" | "admission.k8s.io/v1beta1");
        match envelope.request {
            _ if !is_review => Err(invalid(&"it needs apiVersion admission.k8s.io/v1 and kind AdmissionReview")),
            None => Err(invalid(&"it has no request")),
            Some(request) if request.uid.is_empty() || request.uid.len() > 1024 => {
                Err(invalid(&"its request has no usable uid"))
            }
            Some(request) if !matches!(&*request.operation, "CREATE" | "UPDATE" | "DELETE" | "CONNECT") => {
                Err(invalid(&"its operation is not CREATE, UPDATE, DELETE or CONNECT"))
            }
            Some(request) => Ok(Self { api_version: envelope.api_version, request: Admission { text, ..request } }),
        }
    }
}

impl<'a> Admission<'a> {
    pub(super) fn is_write(&self) -> bool {
        matches!(&*self.operation, "CREATE" | "UPDATE")
    }

    pub(super) fn is_pool_scale(&self) -> bool {
        let resource = || reread(self.text).map(|ResourceField { resource }| resource);
        &*self.sub_resource == "scale"
            && resource().is_some_and(|resource| (&*resource.group, &*resource.kind) == ("karpenter.sh", "nodepools"))
    }

    /// Whether it changes labels or annotations. The API server stores those through some subresources too.
    pub(super) fn changes_metadata(&self) -> bool {
        let (Ok(new), Some(old)) = (self.object(), self.stored()) else { return false };
        ["labels", "annotations"].into_iter().any(|key| {
            let [new, old] = [new, old.root()].map(|root| root.at(&["metadata", key]));
            let are_empty = new.children().is_empty() && old.children().is_empty();
            !are_empty && !new.is_same_as(old, &|_| false)
        }) || !new.is_map()
    }

    pub(super) fn object(&self) -> Result<Node<'_>, RequestError> {
        self.object
            .as_ref()
            .map(|object| object.0.root())
            .ok_or_else(|| RequestError::Invalid("its request has no object".to_owned()))
    }

    pub(super) fn stored(&self) -> Option<StoredJson<'a>> {
        let text = self.old_object.filter(|_| &*self.operation == "UPDATE")?.get();
        Some(StoredJson { text, document: OnceCell::new() })
    }

    pub(super) fn user(&self) -> &str {
        self.user_info.as_ref().map_or("", |user| &user.username)
    }
}

/// `oldObject`, parsed when something first needs it.
pub(super) struct StoredJson<'a> {
    text: &'a str,
    document: OnceCell<Document<'a>>,
}

/// A larger one is parsed at once, so that its memory counts from the start.
const MAX_UNPARSED_BYTES: usize = 32 << 10;

impl Stored for StoredJson<'_> {
    fn root(&self) -> Node<'_> {
        self.document.get_or_init(|| Document::from_json(self.text).unwrap_or_else(|_| Document::unreadable())).root()
    }

    fn values_in_memory(&self) -> usize {
        if self.text.len() > MAX_UNPARSED_BYTES { self.root().value_count() } else { 0 }
    }
}
