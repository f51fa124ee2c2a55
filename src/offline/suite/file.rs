//! The keys of a test file.

use crate::settings::{Form, Setting};

const OBJECTS: Form = Form::Either(&[Form::MapOf(&Form::Any), Form::Scalar]);

pub(super) const REPAIRED: Setting = Setting::new(
    "repaired",
    Form::MapOf(&Form::Any),
    "For each JSON pointer, its value after the repairs; null if it is absent.",
);
const EXPECTATIONS: &[Setting] = &[
    Setting::new("deny", Form::ONE_OR_MORE, "The check ids that deny."),
    Setting::new("unknown", Form::ONE_OR_MORE, "The check ids that cannot be decided."),
    Setting::new("warn", Form::ONE_OR_MORE, "The check ids that warn."),
    Setting::new("audit", Form::ONE_OR_MORE, "The check ids that are only recorded."),
    Setting::new("mutated", Form::ONE_OR_MORE, "The check ids that are repaired."),
    Setting::new("excepted", Form::ONE_OR_MORE, "The check ids that an exception excuses."),
    REPAIRED,
];

pub(super) const NAME: Setting = Setting::new("name", Form::Scalar, "What the case shows.").required();
pub(super) const OBJECT: Setting =
    Setting::new("object", OBJECTS, "The object itself; or `FILE`, for each object in it; or `FILE#NAME`.").required();
pub(super) const STORED: Setting =
    Setting::new("stored", OBJECTS, "The stored object, which makes the case an update.");
pub(super) const CLUSTER: Setting = Setting::new("cluster", Form::Scalar, "The policy's cluster.");
pub(super) const USER: Setting = Setting::new("user", Form::Scalar, "Who sends the object.");
pub(super) const GROUPS: Setting = Setting::new("groups", Form::ONE_OR_MORE, "That user's groups.");
pub(super) const DATE: Setting =
    Setting::new("date", Form::Scalar, "The day, as YYYY-MM-DD, for exceptions that expire. Default: today.");
pub(super) const FACTS: Setting =
    Setting::new("facts", Form::ONE_OR_MORE, "Files with the cluster's namespaces, issuers and Ingresses.");
pub(super) const EXPECT: Setting =
    Setting::new("expect", Form::Fields(EXPECTATIONS), "Every finding. What is left out must not be found.");

pub(super) const POLICY: Setting =
    Setting::new("policy", Form::Scalar, "The policy's path from this file. `--policy` replaces it.");
pub(super) const CASES: Setting = Setting::new(
    "cases",
    Form::ListOf(&Form::Fields(&[NAME, OBJECT, STORED, CLUSTER, USER, GROUPS, DATE, FACTS, EXPECT])),
    "The cases.",
)
.required();

/// `cluster`, `date` and `facts` at the top are each case's default.
pub(crate) const FORM: Form = Form::Fields(&[
    Setting::new("version", Form::Choice(&["1"]), "The format's version: 1.").required(),
    POLICY,
    CLUSTER,
    DATE,
    FACTS,
    CASES,
]);
