//! The two kinds that have listeners: the Gateway, and the ListenerSet, which adds some to a Gateway.

use crate::budget;
use crate::document::{Node, Read};
use crate::kinds::controllers::{balancer, cert_manager, external_dns};
use crate::kinds::mentions::{Mentions, Zones, host_in, sites_of};
use crate::kinds::ports::{port_in, ports_of};
use crate::values::{Depth, Ports, Protocol};
use crate::views::{Admitted, Body, ClassForm, Classes, ExposureReader, Issuance, Mention, Parent, Plaintext, Site};

pub(crate) struct Gateway;

impl ExposureReader for Gateway {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        hosts(body)
    }

    /// A listener that has no host, as one for TCP has none, takes whatever comes.
    fn sites(&self, body: Body) -> Vec<Site> {
        let mut sites = sites_of(&hosts(body), None);
        if body.spec.get("listeners").children().any(|listener| !listener.get("hostname").is_written()) {
            sites.push(Site::of(None));
        }
        sites
    }

    fn classes<'a>(&self, body: Body<'a>) -> Option<Classes<'a>> {
        let fields = [body.spec.get("gatewayClassName")].into_iter().collect();
        Some(Classes { fields, pointer: "/spec/gatewayClassName", form: ClassForm::Required })
    }

    fn plaintext<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Plaintext<'a>>>> {
        plaintext(body.spec)
    }

    fn sources<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Admitted<'a>>>> {
        let (annotations, ports) = (service_annotations(body.spec), ports_of(body.spec.get("listeners"), port));
        let mut all = balancer::annotated_sources(annotations, ports)?;
        let addresses = body.spec.get("addresses").children().filter_map(|address| address.get("value").written());
        // Another class is another controller, at another address.
        let (class, annotated) = (body.spec.get("gatewayClassName").written(), balancer::entrances(annotations));
        let entrances = Site::entrances(addresses.chain(class).chain(annotated.iter().map(String::as_str)));
        all.iter_mut().flatten().for_each(|admitted| admitted.entrances.clone_from(&entrances));
        Ok(all)
    }

    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        [body.annotations, service_annotations(body.spec)].into_iter().flat_map(external_dns::targets).collect()
    }

    fn issuance<'a>(&self, body: Body<'a>) -> Option<Issuance<'a>> {
        Some(cert_manager::annotated(body.annotations, terminated_tls(body.spec)))
    }
}

pub(crate) struct ListenerSet;

impl ExposureReader for ListenerSet {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        hosts(body)
    }

    /// Each listener's port stands in for a path, so that an update which adds one opens something new.
    fn sites(&self, body: Body) -> Vec<Site> {
        let ports = body.spec.get("listeners").children().map(|listener| port(listener).to_string());
        let ports: Vec<_> = ports.inspect(|_| budget::hold(96)).collect();
        let paths = Site::entrances(ports.iter().map(String::as_str));
        Gateway.sites(body).into_iter().map(|site| Site { paths: paths.clone(), ..site }).collect()
    }

    fn plaintext<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Plaintext<'a>>>> {
        plaintext(body.spec)
    }

    fn parents<'a>(&self, body: Body<'a>) -> Vec<Read<Parent<'a>>> {
        vec![super::parent(body.spec.get("parentRef"))]
    }

    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        external_dns::targets(body.annotations)
    }

    /// cert-manager reads a ListenerSet only if it is told to, so no repair can rely on that.
    fn issuance<'a>(&self, body: Body<'a>) -> Option<Issuance<'a>> {
        Gateway.issuance(body).map(|issuance| Issuance { fields_for: None, ..issuance })
    }
}

/// Controllers copy these to the Service that they make for a Gateway.
fn service_annotations(spec: Node<'_>) -> Node<'_> {
    spec.at(&["infrastructure", "annotations"])
}

/// A listener's protocol, if it is one of these. Some controllers take it in any case.
fn protocol_among<const N: usize>(listener: Node, names: [&'static str; N]) -> Read<Option<&'static str>> {
    let written = listener.get("protocol").text_or_empty()?;
    Ok(names.into_iter().find(|name| name.eq_ignore_ascii_case(written)))
}

fn hosts(body: Body<'_>) -> Vec<Read<Mention<'_>>> {
    let mut all = Mentions::default();
    all.each(body.spec.get("listeners").items(), |all, listener| {
        let (field, protocol) = (listener.get("hostname"), listener.get("protocol"));
        if matches!(protocol.written(), Some("TCP" | "UDP")) {
            return Ok(());
        }
        let host = host_in(field, Depth::Any)?;
        // A rule that sees Gateways through `kinds` alone takes a vendor's protocol, such as HBONE, to have hosts too.
        if host.is_some() || !body.is_covered || protocol_among(listener, ["HTTP", "HTTPS", "TLS", ""])?.is_some() {
            all.add_served(field, host);
        }
        Ok(())
    });
    for key in external_dns::HOSTNAMES.into_iter().filter(|_| body.is_covered) {
        external_dns::add_names(service_annotations(body.spec).get(key), Depth::Any, &mut all);
    }
    all.with_names_in_annotations(body, Depth::Any)
}

fn port(listener: Node) -> Ports {
    let is_udp = listener.get("protocol").written() == Some("UDP");
    port_in(listener.get("port"), if is_udp { Protocol::Udp } else { Protocol::Tcp })
}

/// An HTTP listener beside an HTTPS one is taken to be there for the redirect, which only a route can state.
fn plaintext(spec: Node<'_>) -> Read<Vec<Read<Plaintext<'_>>>> {
    let (mut secured, mut plain, mut all) = (Zones::default(), Vec::new(), Vec::new());
    // An HTTPS listener whose host cannot be read may cover any of the others.
    let mut doubt = None;
    for listener in spec.get("listeners").items()?.take_while(|_| !budget::is_spent()) {
        let hostname = listener.get("hostname");
        match protocol_among(listener, ["HTTP", "HTTPS"]) {
            Ok(Some("HTTPS")) => match host_in(hostname, Depth::Any) {
                Ok(host) => secured.add(host.as_ref()),
                Err(gap) => doubt = Some(gap),
            },
            Ok(Some(_)) => plain.push(listener),
            Ok(None) => {}
            Err(gap) => all.push(Err(gap)),
        }
    }
    for listener in plain.into_iter().take_while(|_| !budget::is_spent()) {
        match host_in(listener.get("hostname"), Depth::Any) {
            _ if secured.cover(None) => break,
            Ok(host) if secured.cover(host.as_ref()) => {}
            Ok(host) => all.push(doubt.clone().map_or(Ok(()), Err).map(|()| {
                let remedy = "add an HTTPS listener whose hostname covers this one's";
                Plaintext::only(listener.get("protocol"), Site::of(host.as_ref()), port(listener), remedy)
            })),
            Err(gap) => all.push(Err(gap)),
        }
    }
    Ok(all)
}

/// The first `tls` block for which the object itself needs a certificate.
fn terminated_tls(spec: Node<'_>) -> Read<Option<Node<'_>>> {
    for listener in spec.get("listeners").items()? {
        if let Some(tls) = listener.get("tls").map()?
            && tls.get("mode").text_or_empty()? != "Passthrough"
        {
            return Ok(Some(tls));
        }
    }
    Ok(None)
}
