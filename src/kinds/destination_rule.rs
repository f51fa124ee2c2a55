//! The DestinationRule of Istio, as TLS settings for each subset and port.

use super::Object;
use crate::document::{Children, Node, Read};
use crate::values::text::quoted;
use crate::values::{Depth, Host};

pub(crate) const TLS_MODES: &[&str] = &["DISABLE", "SIMPLE", "MUTUAL", "ISTIO_MUTUAL"];
pub(crate) const DEFAULT_CLUSTER_DOMAIN: &str = "cluster.local";

/// Whether Istio takes the name for a Service in the rule's namespace.
pub(crate) fn is_short(name: &str) -> bool {
    !name.contains(['.', ':']) && name != "*"
}

/// The host that the rule steers. `domain` is the cluster's, which completes a short name.
pub(crate) fn host<'a>(object: &Object<'a>, domain: &str) -> Read<Host<'a>> {
    let field = object.spec.get("host");
    match field.text_or_empty()? {
        "" => Err(field.malformed("names no host", "set spec.host")),
        name if is_short(name) => {
            Ok(Host::new(&format!("{name}.{}.svc.{domain}", object.namespace()?), Depth::Any).to_static())
        }
        name => Ok(Host::new(name, Depth::Any)),
    }
}

/// A short name's host, with a wildcard for its namespace.
pub(crate) fn in_any_namespace(object: &Object, domain: &str) -> Option<Host<'static>> {
    let name = object.spec.get("host").text().ok()?.filter(|name| !name.is_empty() && is_short(name))?;
    Some(Host::new(&format!("{name}.*.svc.{domain}"), Depth::Any).to_static())
}

pub(crate) fn is_in_cluster(object: &Object, domain: &str) -> Read<bool> {
    let field = object.spec.get("host");
    let is_service = |name: &str| name.strip_suffix(domain).is_some_and(|rest| rest.ends_with(".svc."));
    Ok(field.written().is_some_and(is_service)
        || field.text()?.is_some_and(is_short)
        || is_service(host(object, domain)?.name()))
}

/// A level is the top-level traffic policy, or a subset's.
#[derive(Clone, Copy)]
pub(crate) struct Level<'a> {
    pub(crate) subset: Option<&'a str>,
    pub(crate) policy: Node<'a>,
}

pub(crate) fn top_level<'a>(object: &Object<'a>) -> Level<'a> {
    Level { subset: None, policy: object.spec.get("trafficPolicy") }
}

pub(crate) fn subsets<'a>(object: &Object<'a>) -> Read<impl Iterator<Item = Level<'a>> + use<'a>> {
    Ok(object.spec.get("subsets").items()?.map(|subset| Level {
        subset: Some(subset.get("name").written().unwrap_or_default()),
        policy: subset.get("trafficPolicy"),
    }))
}

impl<'a> Level<'a> {
    pub(crate) fn port_entries(self) -> Read<Children<'a>> {
        self.policy.get("portLevelSettings").items()
    }

    pub(crate) fn described(self) -> String {
        self.subset.map_or_else(|| "the host".to_owned(), |name| format!("subset {}", quoted(name)))
    }
}

/// The `tls` of a traffic policy or of a port's entry.
pub(crate) fn tls(settings: Node<'_>) -> Read<Option<Node<'_>>> {
    settings.get("tls").map()
}

pub(crate) fn port_number(entry: Node) -> Read<u16> {
    let field = entry.at(&["port", "number"]);
    u16::try_from(field.integer()?.unwrap_or(0))
        .map_err(|_| field.malformed("is not a port", "write a number up to 65535"))
}

/// A `tls` block without a mode disables TLS.
pub(crate) fn tls_mode(tls: Node<'_>) -> Read<&str> {
    let field = tls.get("mode");
    match field.text()?.unwrap_or("DISABLE") {
        mode if TLS_MODES.contains(&mode) => Ok(mode),
        other => Err(field
            .malformed(format!("{} is no TLS mode", quoted(other)), format!("write one of {}", TLS_MODES.join(", ")))),
    }
}
