//! The issuers that a rule allows, and the repairs that name one of them.

use crate::checks::Subject;
use crate::document::Read;
use crate::kinds::{CLUSTER_ISSUER, Kind, Object};
use crate::model::{Edit, Impact, Repair};
use crate::settings::{Field, Form, List, Setting};
use crate::values::text::listing;
use crate::views::{Issuance, IssuerKey, IssuerUse};

pub(super) const CLUSTER_ISSUERS: Setting =
    Setting::new("allowedClusterIssuers", Form::ONE_OR_MORE, "Names of ClusterIssuers.");
pub(super) const ISSUERS: Setting =
    Setting::new("allowedIssuers", Form::ONE_OR_MORE, "Names of Issuers in the object's namespace.");
const GROUP: Setting = Setting::new("group", Form::Scalar, "The issuer's API group.").required();
const KIND: Setting = Setting::new("kind", Form::Scalar, "The issuer's kind.").required();
const NAME: Setting = Setting::new("name", Form::Scalar, "The issuer's name.").required();
pub(super) const EXTERNAL_ISSUERS: Setting = Setting::new(
    "allowedExternalIssuers",
    Form::ListOf(&Form::Fields(&[GROUP, KIND, NAME])),
    "Issuers of other API groups.",
);

/// The allowed issuers of one kind.
struct OfKind {
    group: String,
    kind: String,
    names: List<String>,
}

/// The three lists of a block. `None` allows any issuer.
pub(super) struct Issuers(Option<Vec<OfKind>>);

impl Issuers {
    pub(super) fn read(block: Field) -> Self {
        let own = |setting, kind: &str| {
            Some(OfKind {
                group: IssuerKey::GROUP.to_owned(),
                kind: kind.to_owned(),
                names: block.get(setting)?.list(),
            })
        };
        let external = |entry: Field| {
            let (group, kind) = (entry.get(&GROUP)?.text()?, entry.get(&KIND)?.text()?);
            Some(OfKind { group, kind, names: entry.get(&NAME)?.list() })
        };
        let externals = block.get(&EXTERNAL_ISSUERS).into_iter().flat_map(Field::children).map(external);
        let all = [own(&CLUSTER_ISSUERS, "ClusterIssuer"), own(&ISSUERS, "Issuer")].into_iter().chain(externals);
        let is_given = [CLUSTER_ISSUERS, ISSUERS, EXTERNAL_ISSUERS].iter().any(|setting| block.get(setting).is_some());
        Self(is_given.then(|| all.flatten().collect()))
    }

    pub(super) fn is_restricted(&self) -> bool {
        self.0.is_some()
    }

    /// cert-manager's two kinds, and the external ones that are listed.
    pub(super) fn kinds(&self) -> Vec<Kind<'static>> {
        let listed = self.0.iter().flatten().map(|list| Kind::new(&list.group, &list.kind).to_static());
        ["ClusterIssuer", "Issuer"].map(|kind| Kind::new(IssuerKey::GROUP, kind)).into_iter().chain(listed).collect()
    }

    pub(super) fn allow(&self, subject: &Subject, issuer: &IssuerUse) -> Read<bool> {
        let Some(lists) = &self.0 else { return Ok(true) };
        for list in lists.iter().filter(|list| list.group == issuer.group && list.kind == issuer.kind) {
            if list.names.contains(subject, issuer.name)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn first(&self, subject: &Subject) -> Option<IssuerKey> {
        let mut lists = self.0.iter().flatten();
        lists.find_map(|list| Some(IssuerKey::new(&list.group, &list.kind, &list.names.first(subject)?)))
    }

    /// Keeps the one allowed issuer that the object names, or takes the first if it names none of them.
    pub(super) fn settle(&self, subject: &Subject, issuance: &Issuance) -> Option<Repair> {
        let mut allowed = Vec::new();
        for issuer in issuance.issuers.as_ref().ok()? {
            if self.allow(subject, issuer).ok()? {
                allowed.push(issuer.key());
            }
        }
        allowed.dedup();
        let issuer = if allowed.len() > 1 { None } else { allowed.pop().or_else(|| self.first(subject)) };
        Some(Repair { overwrites: true, ..switch_to(subject.object, issuance, &issuer?)? })
    }

    pub(super) fn help(&self, subject: &Subject) -> String {
        let Some(lists) = &self.0 else { return format!("set the annotation {CLUSTER_ISSUER}") };
        let each = lists
            .iter()
            .flat_map(|list| list.names.each_shown(subject).map(|name| IssuerKey::new(&list.group, &list.kind, &name)));
        format!("name one of these issuers: {}", listing(each))
    }
}

/// Makes the object name this issuer and no other.
pub(super) fn switch_to(object: &Object, issuance: &Issuance, issuer: &IssuerKey) -> Option<Repair> {
    let mut repair = Repair { edits: Vec::new(), impact: Impact::Live, overwrites: false, restores: None };
    for (pointer, wanted) in (issuance.fields_for?)(issuer) {
        let field = object.root.follow(&pointer);
        match wanted {
            Some(value) if field.written() != Some(&value) => repair.edits.push(Edit::Set(pointer, value.into())),
            None if field.is_written() => repair.edits.push(Edit::Remove(pointer)),
            _ => continue,
        }
        repair.overwrites |= field.is_written();
    }
    Some(repair)
}
