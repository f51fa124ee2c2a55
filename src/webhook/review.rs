//! An AdmissionReview, borrowed from its body.

use std::borrow::Cow;
use std::cell::OnceCell;

use smallvec::SmallVec;

use super::intake::RequestError;
use crate::document::{Document, JsonError, JsonReader, Node};
use crate::model::{self, Stored};

/// A string that is copied only if it has escapes. Null and absent are empty.
type Text<'a> = Cow<'a, str>;

/// An API group, with the name of a kind or of a resource.
#[derive(Default)]
pub(super) struct TypeName<'a> {
    pub(super) group: Text<'a>,
    pub(super) name: Text<'a>,
}

impl<'a> TypeName<'a> {
    fn read(&mut self, reader: &mut JsonReader<'a>) -> Result<(), JsonError> {
        reader.members(|reader, key| match key {
            "group" => reader.text().map(|text| self.group = text),
            "kind" | "resource" => reader.text().map(|text| self.name = text),
            _ => reader.skip().map(drop),
        })
    }
}

/// The `request` of a review.
#[derive(Default)]
pub(super) struct Admission<'a> {
    pub(super) uid: Text<'a>,
    pub(super) kind: TypeName<'a>,
    resource: TypeName<'a>,
    pub(super) sub_resource: Text<'a>,
    pub(super) name: Text<'a>,
    pub(super) namespace: Text<'a>,
    pub(super) operation: Text<'a>,
    pub(super) user: Text<'a>,
    pub(super) groups: SmallVec<[Text<'a>; 4]>,
    object: Option<Document<'a>>,
    old_object: Option<&'a str>,
    pub(super) is_dry_run: bool,
}

/// An API server takes far fewer from any authenticator.
const MAX_GROUPS: usize = 100_000;

#[derive(Default)]
pub(super) struct Review<'a> {
    pub(super) api_version: Text<'a>,
    pub(super) request: Admission<'a>,
    body: &'a str,
    request_json: OnceCell<String>,
}

impl model::Review for Review<'_> {
    fn request_json(&self) -> &str {
        self.request_json.get_or_init(|| {
            let mut members = Vec::new();
            let mut keep = |reader: &mut JsonReader, key: &str| {
                let value = reader.skip()?;
                if EXPRESSION_FIELDS.contains(&key) && value != "\"\"" {
                    members.push(format!("\"{key}\":{value}"));
                }
                Ok(())
            };
            // The body has been read once already, so this cannot fail.
            let _ = JsonReader::whole(self.body, |reader| {
                reader.members(
                    |reader, key| if key == "request" { reader.members(&mut keep) } else { reader.skip().map(drop) },
                )
            });
            format!("{{{}}}", members.join(","))
        })
    }
}

/// What an expression sees of a request.
const EXPRESSION_FIELDS: [&str; 12] = [
    "kind",
    "resource",
    "subResource",
    "requestKind",
    "requestResource",
    "requestSubResource",
    "name",
    "namespace",
    "operation",
    "userInfo",
    "dryRun",
    "options",
];

impl<'a> Review<'a> {
    /// The request's namespace, from only the start of a body. It is empty if that does not hold one.
    pub(super) fn namespace_in(start: &[u8]) -> String {
        let (text, mut namespace) = (String::from_utf8_lossy(start), String::new());
        // The text is cut short, so the reading ends in an error.
        let _ = JsonReader::whole(&text, |reader| {
            reader.members(|reader, key| match key {
                "request" => reader.members(|reader, key| match key {
                    "namespace" => reader.text().map(|text| namespace = text.into_owned()),
                    _ => reader.skip().map(drop),
                }),
                _ => reader.skip().map(drop),
            })
        });
        namespace
    }

    pub(super) fn parse(body: &'a [u8]) -> Result<Self, RequestError> {
        let text = str::from_utf8(body).map_err(|error| RequestError::Invalid(error.to_string()))?;
        let (mut review, mut kind, mut has_request) = (Self { body: text, ..Self::default() }, Text::default(), false);
        let read_member = |reader: &mut JsonReader<'a>, key: &str| match key {
            "apiVersion" => reader.text().map(|text| review.api_version = text),
            "kind" => reader.text().map(|text| kind = text),
            "request" => reader.members(|reader, key| {
                has_request = true;
                review.request.read_member(reader, key)
            }),
            _ => reader.skip().map(drop),
        };
        JsonReader::whole(text, |reader| reader.members(read_member)).map_err(RequestError::Invalid)?;
        let is_review = kind == "AdmissionReview"
            && matches!(&*review.api_version, "admission.k8s.io/v1" | "admission.k8s.io/v1beta1");
        let flaw = match &review.request {
            _ if !is_review => "it needs apiVersion admission.k8s.io/v1 and kind AdmissionReview",
            _ if !has_request => "it has no request",
            request if request.uid.is_empty() || request.uid.len() > 1024 => "its request has no usable uid",
            request if request.groups.len() > MAX_GROUPS => "its user is in too many groups",
            request if !matches!(&*request.operation, "CREATE" | "UPDATE" | "DELETE" | "CONNECT") => {
                "its operation is not CREATE, UPDATE, DELETE or CONNECT"
            }
            _ => return Ok(review),
        };
        Err(RequestError::Invalid(flaw.to_owned()))
    }
}

impl<'a> Admission<'a> {
    fn read_member(&mut self, reader: &mut JsonReader<'a>, key: &str) -> Result<(), JsonError> {
        match key {
            "uid" => self.uid = reader.text()?,
            "kind" => self.kind.read(reader)?,
            "resource" => self.resource.read(reader)?,
            "subResource" => self.sub_resource = reader.text()?,
            "name" => self.name = reader.text()?,
            "namespace" => self.namespace = reader.text()?,
            "operation" => self.operation = reader.text()?,
            "userInfo" => reader.members(|reader, key| self.read_user_member(reader, key))?,
            "object" => self.object = if reader.take_null()? { None } else { Some(reader.object()?) },
            "oldObject" => self.old_object = Some(reader.skip()?).filter(|text| *text != "null"),
            "dryRun" => self.is_dry_run = reader.flag()?,
            _ => return reader.skip().map(drop),
        }
        Ok(())
    }

    fn read_user_member(&mut self, reader: &mut JsonReader<'a>, key: &str) -> Result<(), JsonError> {
        match key {
            "username" => reader.text().map(|name| self.user = name),
            "groups" => reader.items(|reader| {
                let group = reader.text()?;
                if self.groups.len() <= MAX_GROUPS {
                    self.groups.push(group);
                }
                Ok(())
            }),
            _ => reader.skip().map(drop),
        }
    }

    pub(super) fn is_write(&self) -> bool {
        matches!(&*self.operation, "CREATE" | "UPDATE")
    }

    pub(super) fn is_deletion(&self) -> bool {
        self.operation == "DELETE" && self.old_object.is_some()
    }

    pub(super) fn is_pool_scale(&self) -> bool {
        self.sub_resource == "scale" && self.resource.group == "karpenter.sh" && self.resource.name == "nodepools"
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
            .map(Document::root)
            .ok_or_else(|| RequestError::Invalid("its request has no object".to_owned()))
    }

    pub(super) fn stored(&self) -> Option<StoredJson<'a>> {
        let text = self.old_object.filter(|_| matches!(&*self.operation, "UPDATE" | "DELETE"))?;
        Some(StoredJson { text, document: OnceCell::new() })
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
