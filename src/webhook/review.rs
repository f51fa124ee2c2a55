//! An AdmissionReview, borrowed from its body.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Deref;

use serde::Deserialize;
use serde::de::IgnoredAny;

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
    old_object: Option<IgnoredAny>,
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct OldObjectField<'a> {
    old_object: ObjectDocument<'a>,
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
        let entries = |root: Node, key| {
            let map = root.at(&["metadata", key]);
            (!map.children().is_empty()).then(|| map.fingerprint())
        };
        ["labels", "annotations"].into_iter().any(|key| entries(new, key) != entries(old.root(), key))
    }

    pub(super) fn object(&self) -> Result<Node<'_>, RequestError> {
        self.object
            .as_ref()
            .map(|object| object.0.root())
            .ok_or_else(|| RequestError::Invalid("its request has no object".to_owned()))
    }

    pub(super) fn stored(&self) -> Option<StoredJson<'a>> {
        let is_update = self.old_object.is_some() && &*self.operation == "UPDATE";
        is_update.then(|| StoredJson { review: self.text, document: OnceCell::new() })
    }

    pub(super) fn user(&self) -> &str {
        self.user_info.as_ref().map_or("", |user| &user.username)
    }
}

/// `oldObject`, parsed when something first needs it.
pub(super) struct StoredJson<'a> {
    review: &'a str,
    document: OnceCell<Document<'a>>,
}

impl Stored for StoredJson<'_> {
    fn root(&self) -> Node<'_> {
        let read =
            || reread(self.review).map_or_else(Document::unreadable, |OldObjectField { old_object }| old_object.0);
        self.document.get_or_init(read).root()
    }
}
