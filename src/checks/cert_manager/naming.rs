//! How an object names its issuer.

use smallvec::SmallVec;

use crate::document::{Node, Read, pointer};
use crate::kinds::{Object, Shape, entry_text};
use crate::model::{Edit, Impact, IssuerKey, Repair};

pub(super) const CLUSTER_ISSUER: &str = "cert-manager.io/cluster-issuer";
pub(super) const ISSUER: &str = "cert-manager.io/issuer";
pub(super) const ISSUER_KIND: &str = "cert-manager.io/issuer-kind";
pub(super) const ISSUER_GROUP: &str = "cert-manager.io/issuer-group";

#[derive(Clone, Copy)]
pub(crate) struct IssuerUse<'a> {
    /// The field with its name.
    pub(super) node: Node<'a>,
    pub(super) group: &'a str,
    pub(super) kind: &'a str,
    pub(super) name: &'a str,
}

impl IssuerUse<'_> {
    pub(crate) fn key(&self) -> IssuerKey {
        IssuerKey::new(self.group, self.kind, self.name)
    }
}

/// The fields that name an issuer, even if they are empty or hold a placeholder.
pub(super) fn name_fields<'a>(object: &Object<'a>) -> Read<impl Iterator<Item = Node<'a>> + use<'a>> {
    let parent = if object.shape == Shape::Certificate { object.spec.get("issuerRef") } else { object.annotations() };
    let keys: &[&str] = if object.shape == Shape::Certificate { &["name"] } else { &[CLUSTER_ISSUER, ISSUER] };
    Ok(parent.entries()?.filter(|field| keys.contains(&field.key())))
}

/// Up to two, with cert-manager's defaults filled in. An empty name names none.
pub(crate) fn issuers_named<'a>(object: &Object<'a>) -> Read<SmallVec<[IssuerUse<'a>; 2]>> {
    let mut named = SmallVec::new();
    for node in name_fields(object)? {
        let beside =
            |key, default| Read::Ok(node.parent().get(key).text()?.filter(|text| !text.is_empty()).unwrap_or(default));
        let (group, kind) = match node.key() {
            CLUSTER_ISSUER => (IssuerKey::GROUP, "ClusterIssuer"),
            ISSUER => (beside(ISSUER_GROUP, IssuerKey::GROUP)?, beside(ISSUER_KIND, "Issuer")?),
            _ => (beside("group", IssuerKey::GROUP)?, beside("kind", "Issuer")?),
        };
        named.extend(entry_text(node)?.filter(|name| !name.is_empty()).map(|name| IssuerUse {
            node,
            group,
            kind,
            name,
        }));
    }
    Ok(named)
}

/// Makes the object name this issuer and no other.
pub(super) fn switch_to(object: &Object, issuer: &IssuerKey) -> Repair {
    let (name, kind, group) = (Some(&*issuer.name), Some(&*issuer.kind), Some(&*issuer.group));
    let external = |text| Some(text).flatten().filter(|_| issuer.is_external());
    let (parent, wanted) = match (object.shape, issuer.is_external(), &*issuer.kind) {
        (Shape::Certificate, ..) => ("/spec/issuerRef", vec![("name", name), ("kind", kind), ("group", group)]),
        (_, false, "ClusterIssuer") => (
            "/metadata/annotations",
            vec![(CLUSTER_ISSUER, name), (ISSUER, None), (ISSUER_KIND, None), (ISSUER_GROUP, None)],
        ),
        _ => {
            let wanted = vec![
                (CLUSTER_ISSUER, None),
                (ISSUER, name),
                (ISSUER_KIND, external(kind)),
                (ISSUER_GROUP, external(group)),
            ];
            ("/metadata/annotations", wanted)
        }
    };
    let mut repair = Repair { overwrites: false, ..Repair::overwriting(Impact::Live, Vec::new()) };
    for (key, value) in wanted {
        let (field, path) = (object.root.follow(parent).get(key), pointer::join(parent, key));
        let edit = match value {
            Some(value) => (field.written() != Some(value)).then(|| Edit::Set(path, value.into())),
            None => field.is_written().then_some(Edit::Remove(path)),
        };
        repair.overwrites |= edit.is_some() && field.is_written();
        repair.edits.extend(edit);
    }
    repair
}
