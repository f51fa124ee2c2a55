//! Issuers outside the allowed lists.

use std::sync::Arc;

use super::naming::{IssuerUse, issuers_named, switch_to};
use crate::checks::Check;
use crate::document::Read;
use crate::kinds::{Kind, Object};
use crate::model::{IssuerKey, Manual, Repair, Violation};
use crate::settings::{Field, Form, List, Setting};
use crate::values::text::listing;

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

pub(super) const MANUAL: Manual = Manual {
    id: "issuer/not-allowed",
    summary: "An object names an issuer outside the three allowed lists.",
    detail: "Once one list is given, an absent one allows nothing. `cert-manager.io/issuer` with \
        `issuer-kind: ClusterIssuer` names a ClusterIssuer. A Certificate's `issuerRef` defaults to an Issuer.",
    repair: "`overwrite` names the first issuer: of the ClusterIssuers, else the Issuers, else the external ones.",
};

struct Allowed {
    group: String,
    kind: String,
    names: List<String>,
}

/// `None` allows any.
pub(super) struct Issuers(Option<Vec<Allowed>>);

impl Issuers {
    pub(super) fn read(block: Field) -> Self {
        let own = |setting, kind: &str| {
            block.get(setting).map(|names| Allowed {
                group: IssuerKey::GROUP.to_owned(),
                kind: kind.to_owned(),
                names: names.list(),
            })
        };
        let external = |entry: Field| {
            Some(Allowed {
                group: entry.get(&GROUP)?.text()?,
                kind: entry.get(&KIND)?.text()?,
                names: entry.get(&NAME)?.list(),
            })
        };
        let externals = block.get(&EXTERNAL_ISSUERS).into_iter().flat_map(Field::children).map(external);
        let all = [own(&CLUSTER_ISSUERS, "ClusterIssuer"), own(&ISSUERS, "Issuer")].into_iter().chain(externals);
        let is_given = [CLUSTER_ISSUERS, ISSUERS, EXTERNAL_ISSUERS].iter().any(|setting| block.get(setting).is_some());
        Self(is_given.then(|| all.flatten().collect()))
    }

    pub(super) fn is_restricted(&self) -> bool {
        self.0.is_some()
    }

    /// cert-manager's two, and the external ones that are listed.
    pub(super) fn kinds(&self) -> Vec<Kind<'static>> {
        let listed = self.0.iter().flatten().map(|list| Kind::new(&list.group, &list.kind).to_static());
        ["ClusterIssuer", "Issuer"].map(|kind| Kind::new(IssuerKey::GROUP, kind)).into_iter().chain(listed).collect()
    }

    fn allow(&self, object: &Object, issuer: &IssuerUse) -> Read<bool> {
        let Some(lists) = &self.0 else { return Ok(true) };
        let mut of_kind = lists.iter().filter(|list| list.group == issuer.group && list.kind == issuer.kind);
        of_kind.try_fold(false, |found, list| Ok(found || list.names.contains(object, issuer.name)?))
    }

    pub(super) fn first(&self, object: &Object) -> Option<IssuerKey> {
        self.0
            .iter()
            .flatten()
            .find_map(|list| Some(IssuerKey::new(&list.group, &list.kind, &list.names.first(object)?)))
    }

    /// Keeps the one allowed issuer that the object names, or takes the first if it names none.
    pub(super) fn settle(&self, object: &Object) -> Option<Repair> {
        let mut allowed = Vec::new();
        for issuer in issuers_named(object).ok()? {
            allowed.extend(self.allow(object, &issuer).ok()?.then(|| issuer.key()));
        }
        allowed.dedup();
        let issuer = if allowed.len() > 1 { None } else { allowed.pop().or_else(|| self.first(object)) };
        issuer.map(|issuer| Repair { overwrites: true, ..switch_to(object, &issuer) })
    }

    /// Replacing another issuer is `issuer/not-allowed`'s repair, which an exception can hold back.
    pub(super) fn allow_some_or_none_is_named(&self, object: &Object) -> bool {
        let named = issuers_named(object).unwrap_or_default();
        named.is_empty() || named.iter().any(|issuer| matches!(self.allow(object, issuer), Ok(true)))
    }

    pub(super) fn help(&self, object: &Object) -> String {
        let Some(lists) = &self.0 else { return format!("set the annotation {}", super::naming::CLUSTER_ISSUER) };
        let each = lists
            .iter()
            .flat_map(|list| list.names.each_shown(object).map(|name| IssuerKey::new(&list.group, &list.kind, &name)));
        format!("name one of these issuers: {}", listing(each))
    }
}

pub(super) fn check(issuers: Arc<Issuers>) -> Check {
    Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        if !issuers.is_restricted() {
            return Ok(());
        }
        out.each(&MANUAL, issuers_named(object)?, |out, issuer| {
            if !issuers.allow(object, &issuer)? {
                let violation = Violation::new(
                    &MANUAL,
                    issuer.node,
                    format!("the {} is not allowed", issuer.key()),
                    issuers.help(object),
                );
                out.add(
                    violation.about(issuer.name).keyed(issuer.key().to_string()).repaired_by(issuers.settle(object)),
                );
            }
            Ok(())
        });
        Ok(())
    })
}
