//! The certificates that an object asks cert-manager for.

use std::fmt;

use smallvec::SmallVec;

use crate::document::{Node, Read};
use crate::values::text::quoted;

/// An issuer, by its API group, kind and name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct IssuerKey {
    pub(crate) group: String,
    pub(crate) kind: String,
    pub(crate) name: String,
}

impl IssuerKey {
    pub(crate) const GROUP: &str = "cert-manager.io";

    /// Empty parts take cert-manager's defaults.
    pub(crate) fn new(group: &str, kind: &str, name: &str) -> Self {
        let or = |text: &str, default: &str| if text.is_empty() { default } else { text }.to_owned();
        Self { group: or(group, Self::GROUP), kind: or(kind, "Issuer"), name: name.to_owned() }
    }

    pub(crate) fn is_external(&self) -> bool {
        self.group != Self::GROUP
    }

    /// External issuers follow cert-manager in naming their kinds.
    pub(crate) fn is_cluster_wide(&self) -> bool {
        self.kind.contains("Cluster")
    }
}

impl fmt::Display for IssuerKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let group = if self.is_external() { format!(".{}", self.group) } else { String::new() };
        write!(formatter, "{}{group} {}", self.kind, quoted(&self.name))
    }
}

/// An issuer that an object names, with cert-manager's defaults filled in.
#[derive(Clone, Copy)]
pub(crate) struct IssuerUse<'a> {
    /// The field with its name.
    pub(crate) node: Node<'a>,
    pub(crate) group: &'a str,
    pub(crate) kind: &'a str,
    pub(crate) name: &'a str,
}

impl IssuerUse<'_> {
    pub(crate) fn key(&self) -> IssuerKey {
        IssuerKey::new(self.group, self.kind, self.name)
    }
}

/// A reason why cert-manager issues nothing, though an issuer is named.
#[derive(Clone, Copy)]
pub(crate) enum Conflict<'a> {
    EmptyName(Node<'a>),
    /// `field` may not stand beside `other`. It is redundant if it says nothing that `other` does not.
    Clash {
        field: Node<'a>,
        other: Node<'a>,
        is_redundant: bool,
    },
    /// The field names a Secret that an earlier one names too.
    SharedSecret(Node<'a>),
}

/// The fields that name an issuer: each one's JSON pointer, with its value, or `None` if it must be absent.
type IssuerFields = Vec<(String, Option<String>)>;

/// How an object asks for certificates.
pub(crate) struct Issuance<'a> {
    /// Whether a field for an issuer's name is there, even if it is empty or holds a placeholder.
    pub(crate) has_issuer_field: Read<bool>,
    pub(crate) issuers: Read<SmallVec<[IssuerUse<'a>; 2]>>,
    pub(crate) conflicts: Vec<Read<Conflict<'a>>>,
    /// The field that makes it need a certificate.
    pub(crate) tls: Read<Option<Node<'a>>>,
    /// The field that asks for a certificate from the controller's default issuer.
    pub(crate) default_request: Read<Option<Node<'a>>>,
    /// Says how an object of this kind names one issuer and no other. `None` for a kind that is never repaired.
    pub(crate) fields_for: Option<fn(&IssuerKey) -> IssuerFields>,
}
