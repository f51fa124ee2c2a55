//! The families of kinds that a policy's `covers` switches on.

/// Kinds that can bring about what a primary kind does, and that are covered together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Family {
    GatewayApi,
    Services,
    Istio,
    Traefik,
    OpenShift,
    Certificates,
    Cilium,
    Calico,
    AdminNetworkPolicy,
    Eks,
}

impl Family {
    pub(crate) const ALL: [Self; 10] = [
        Self::GatewayApi,
        Self::Services,
        Self::Istio,
        Self::Traefik,
        Self::OpenShift,
        Self::Certificates,
        Self::Cilium,
        Self::Calico,
        Self::AdminNetworkPolicy,
        Self::Eks,
    ];

    /// Its name in `covers`.
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::GatewayApi => "gatewayAPI",
            Self::Services => "services",
            Self::Istio => "istio",
            Self::Traefik => "traefik",
            Self::OpenShift => "openshift",
            Self::Certificates => "certificates",
            Self::Cilium => "cilium",
            Self::Calico => "calico",
            Self::AdminNetworkPolicy => "adminNetworkPolicy",
            Self::Eks => "eks",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|family| family.name() == name)
    }
}

/// A set of families.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Families(u16);

impl Families {
    pub(crate) fn all() -> Self {
        Family::ALL.into_iter().collect()
    }

    pub(crate) fn has(self, family: Family) -> bool {
        self.0 & (1 << family as u16) != 0
    }

    /// Whether some kind of these can open a domain name.
    pub(crate) fn open_names(self) -> bool {
        [Family::Istio, Family::Cilium, Family::AdminNetworkPolicy, Family::Eks]
            .into_iter()
            .any(|family| self.has(family))
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Family> {
        Family::ALL.into_iter().filter(move |family| self.has(*family))
    }
}

impl FromIterator<Family> for Families {
    fn from_iter<I: IntoIterator<Item = Family>>(families: I) -> Self {
        Self(families.into_iter().fold(0, |bits, family| bits | (1 << family as u16)))
    }
}
