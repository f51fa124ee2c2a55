//! The hosts that an Ingress serves over plain HTTP.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::routes::Routes;
use super::{controllers, default_backend};
use crate::budget;
use crate::document::{Gap, Node, Read};
use crate::kinds::annotations::written_text;
use crate::kinds::controllers::{Controller, alb, nginx};
use crate::kinds::mentions::Mentions;
use crate::values::text::quoted;
use crate::values::{Depth, Host, Protocol};
use crate::views::{Body, Holes, Mention, Plaintext, Site};

type Found<'a> = Vec<Read<Plaintext<'a>>>;

pub(super) fn plaintext(body: Body<'_>) -> Read<Found<'_>> {
    let gap = match controllers(body) {
        Err(gap) => gap,
        Ok(mut all) => {
            all.dedup();
            let mut found = Vec::new();
            for controller in all {
                found.extend(under(controller, body)?);
            }
            return Ok(found);
        }
    };
    // Where every controller gives the same answer, the class does not matter.
    let [nginx, alb, other] = [Controller::Nginx, Controller::Alb, Controller::Other].map(|own| under(own, body));
    let other = other?;
    if nginx?.is_empty() == other.is_empty() && alb?.is_empty() == other.is_empty() { Ok(other) } else { Err(gap) }
}

fn under(controller: Controller, body: Body<'_>) -> Read<Found<'_>> {
    match controller {
        Controller::Alb => on_listeners(body),
        Controller::Other => outside_tls_entries(body, false),
        Controller::Nginx => {
            let found = outside_tls_entries(body, true)?;
            Ok(if found.is_empty() || nginx::is_canary(body.annotations)? { Vec::new() } else { found })
        }
    }
}

/// The catch-alls and the hosts of the rules. A placeholder counts as its text, so that the same one in a rule and in
/// a TLS entry is the same host.
fn rule_hosts<'a>(body: Body<'a>, routes: &Routes<'a>) -> Read<Mentions<'a>> {
    let mut all = Mentions::default();
    if let Some(backend) = default_backend(body.spec)? {
        all.add_served(backend, None);
    }
    all.each(Ok(body.spec.get("rules").items()?), |all, rule| {
        let field = rule.get("host");
        match written_text(field)? {
            "" if routes.is_limited(rule) => {}
            name if field.is_unknown() => all.add_served(field, Some(Host::new(name, Depth::OneLabel))),
            _ => all.push(routes.rule_host(field)),
        }
        Ok(())
    });
    Ok(all)
}

/// An ALB serves every host on every listener.
fn on_listeners(body: Body<'_>) -> Read<Found<'_>> {
    let (listeners, setting) = (alb::Listeners::of(body.annotations)?, body.annotations.get(alb::LISTEN_PORTS));
    if listeners.http.is_empty() || listeners.redirects(body.annotations)? {
        return Ok(Vec::new());
    }
    let routes = Routes::of(body);
    let mut hosts = rule_hosts(body, &routes)?;
    routes.add_condition_hosts(&mut hosts);
    let plaintext = |Mention { node, host, .. }| Plaintext {
        node,
        without_https: listeners.https.is_empty().then(|| Site::of(host.as_ref())),
        without_redirect: (!listeners.https.is_empty()).then(|| Site::of(host.as_ref())),
        ports: listeners.http.clone(),
        reason: Some("its ALB has an HTTP listener that does not redirect"),
        setting: setting.is_written().then_some(setting),
        remedy: "set alb.ingress.kubernetes.io/listen-ports to [{\"HTTPS\": 443}], \
            or list both protocols there and set alb.ingress.kubernetes.io/ssl-redirect to the HTTPS port"
            .to_owned(),
    };
    Ok(hosts.0.into_iter().map(|mention| mention.map(plaintext)).take_while(is_affordable).collect())
}

fn is_affordable(found: &Read<Plaintext>) -> bool {
    budget::hold(2 * size_of_val(found) + found.as_ref().map_or(0, |plaintext| plaintext.remedy.len()));
    !budget::is_spent()
}

/// The hosts that `spec.tls` lists.
#[derive(Default)]
struct TlsHosts<'a> {
    has_entries: bool,
    sorted: SmallVec<[Host<'a>; 4]>,
    unreadable: Option<Box<Gap>>,
    /// The same hosts, for wildcards to share as the names that they leave out.
    shared: OnceCell<Holes>,
}

impl<'a> TlsHosts<'a> {
    fn read(spec: Node<'a>) -> Read<Self> {
        let mut all = Self::default();
        for entry in spec.get("tls").items()? {
            all.has_entries = true;
            for host in entry.get("hosts").items()? {
                budget::spend(20);
                budget::hold(2 * size_of::<Host>());
                all.sorted.extend(host.written().map(|name| Host::new(name, Depth::OneLabel)));
                all.unreadable = all.unreadable.or_else(|| host.text().err());
            }
        }
        all.sorted.sort_unstable_by(|a, b| a.name().cmp(b.name()));
        Ok(all)
    }

    /// A catch-all needs some entry. No certificate covers a wildcard that spans dots.
    fn cover(&self, mention: &Mention) -> Read<bool> {
        let Some(host) = &mention.host else { return Ok(self.has_entries) };
        budget::spend(20 + host.name().len() / 4);
        let lists = |name: &str| self.sorted.binary_search_by(|listed| listed.name().cmp(name)).is_ok();
        if !host.spans_dots() && (lists(host.name()) || host.covering_wildcard().is_some_and(|name| lists(&name))) {
            return Ok(true);
        }
        if self.has_entries {
            mention.node.text()?;
        }
        self.unreadable.clone().map_or(Ok(false), Err)
    }

    fn site_beside(&self, host: Option<&Host>) -> Site {
        let shared = || self.shared.get_or_init(|| Holes::new(&self.sorted)).clone();
        Site { holes: host.is_some_and(Host::is_wildcard).then(shared), ..Site::of(host) }
    }
}

fn outside_tls_entries(body: Body<'_>, is_nginx: bool) -> Read<Found<'_>> {
    let listed = TlsHosts::read(body.spec)?;
    let mut hosts = rule_hosts(body, &Routes::of(body))?;
    let mut disabled_redirect = Ok(None);
    if is_nginx {
        nginx::add_aliases(body.annotations.get(nginx::SERVER_ALIAS), &mut hosts);
        disabled_redirect = nginx::disabled_redirect(body.annotations);
    }
    let judge = |mention: Read<_>| {
        let mention: Mention = mention?;
        let (host, is_covered) = (mention.host.as_ref(), listed.cover(&mention)?);
        let setting = match &disabled_redirect {
            Err(gap) if is_covered => return Err(gap.clone()),
            Err(_) => None,
            Ok(setting) => *setting,
        };
        let (reason, remedy) = match setting {
            None if is_covered => return Ok(None),
            None => (None, listing_remedy(host)),
            Some(setting) if is_covered => {
                (Some("its redirect to HTTPS is turned off"), format!("remove {}", setting.key()))
            }
            Some(setting) => (None, format!("{}, and remove {}", listing_remedy(host), setting.key())),
        };
        Ok(Some(Plaintext {
            node: mention.node,
            without_https: (!is_covered).then(|| listed.site_beside(host)),
            without_redirect: setting.map(|_| Site::of(host)),
            ports: Protocol::Tcp.range(80, 80),
            reason,
            setting,
            remedy,
        }))
    };
    Ok(hosts.0.into_iter().filter_map(|mention| judge(mention).transpose()).take_while(is_affordable).collect())
}

fn listing_remedy(host: Option<&Host>) -> String {
    match host {
        None => "add a spec.tls entry".to_owned(),
        Some(host) if host.spans_dots() => {
            "name each host in full, since a certificate's wildcard is one label".to_owned()
        }
        Some(host) => format!("list {} in spec.tls[].hosts", quoted(host.name())),
    }
}
