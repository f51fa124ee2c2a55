//! Istio's Gateway, which opens ports on the pods that it selects, in any namespace.

use crate::budget;
use crate::document::{Node, Read};
use crate::kinds::controllers::external_dns;
use crate::kinds::mentions::{Mentions, sites_of};
use crate::kinds::ports::{port_in, ports_of};
use crate::values::text::hex;
use crate::values::{Depth, Host, Ports, Protocol};
use crate::views::{Admitted, Body, ClassForm, Classes, ExposureReader, Mention, Plaintext, Site};

/// Istio reads a protocol in any case, and serves these without TLS whatever `tls.mode` says.
const PLAIN_HTTP: [&str; 5] = ["HTTP", "HTTP2", "GRPC", "GRPC-Web", "HTTP_PROXY"];

pub(crate) struct Gateway;

impl ExposureReader for Gateway {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        all.each(body.spec.get("servers").items(), |all, server| {
            all.each(server.get("hosts").items(), |all, field| {
                all.add_named(field, host(field, body)?);
                Ok(())
            });
            Ok(())
        });
        all.with_annotations(body, Depth::Any)
    }

    /// A server for plain TCP sees no name, so it takes whatever comes.
    fn sites(&self, body: Body) -> Vec<Site> {
        let mut sites = sites_of(&self.hosts(body), None);
        if !body.spec.get("servers").children().all(routes_by_name) {
            sites.push(Site::of(None));
        }
        sites
    }

    fn classes<'a>(&self, body: Body<'a>) -> Option<Classes<'a>> {
        let fields = [body.spec.get("selector")].into_iter().collect();
        Some(Classes { fields, pointer: "/spec/selector", form: ClassForm::Selector })
    }

    fn plaintext<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Plaintext<'a>>>> {
        let mut all = Vec::new();
        for server in body.spec.get("servers").items()?.take_while(|_| !budget::is_spent()) {
            if let Err(gap) = add_plaintext(server, body, &mut all) {
                all.push(Err(gap));
            }
        }
        Ok(all)
    }

    /// Other pods have other addresses, so the selector is its entrance.
    fn sources<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Admitted<'a>>>> {
        let servers = body.spec.get("servers");
        let reason = "an Istio Gateway has no source list";
        let remedy = "use a gateway of the platform's, or ask for an exception, since the rule admits only";
        let selector = hex(&body.spec.get("selector").fingerprint());
        let entrances = Site::entrances([selector.as_str()]);
        Ok(vec![Ok(Admitted { entrances, ..Admitted::everyone(servers, ports_of(servers, port), reason, remedy) })])
    }

    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        external_dns::targets(body.annotations)
    }
}

/// A host may follow a namespace and a slash.
fn host<'a>(field: Node<'a>, body: Body) -> Read<Option<Host<'a>>> {
    Ok(super::host(field.text_or_empty()?.rsplit('/').next().unwrap_or_default(), body))
}

fn routes_by_name(server: Node) -> bool {
    let protocol = server.at(&["port", "protocol"]).written().unwrap_or_default();
    PLAIN_HTTP.iter().chain(&["HTTPS", "TLS"]).any(|named| named.eq_ignore_ascii_case(protocol))
}

fn port(server: Node) -> Ports {
    port_in(server.at(&["port", "number"]), Protocol::Tcp)
}

fn add_plaintext<'a>(server: Node<'a>, body: Body, all: &mut Vec<Read<Plaintext<'a>>>) -> Read<()> {
    let protocol = server.at(&["port", "protocol"]).text_or_empty()?;
    let is_plain = PLAIN_HTTP.iter().any(|plain| plain.eq_ignore_ascii_case(protocol));
    if !is_plain || server.at(&["tls", "httpsRedirect"]).flag()? == Some(true) {
        return Ok(());
    }
    let (ports, remedy) =
        (port(server), "set tls.httpsRedirect: true on this server, and serve the host from an HTTPS one");
    for field in server.get("hosts").items()?.take_while(|_| !budget::is_spent()) {
        all.push(host(field, body).map(|host| Plaintext::only(field, Site::of(host.as_ref()), ports.clone(), remedy)));
    }
    Ok(())
}
