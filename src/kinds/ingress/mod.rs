//! The Ingress, as exposure.

mod default_class;
mod routes;
mod tls;

use std::collections::HashSet;

use smallvec::SmallVec;

pub(crate) use default_class::{DefaultClass, DefinedClass};

use self::routes::Routes;
use super::annotations::written_text;
use super::controllers::{Controller, alb, cert_manager, external_dns, nginx, web_ports};
use crate::budget;
use crate::document::{Children, Node, Read};
use crate::values::{Addresses, Depth};
use crate::views::{
    Admitted, Body, ClassForm, Classes, Conflict, ExposureReader, Issuance, Mention, Openness, Plaintext, Site,
};

pub(super) const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

pub(super) struct Ingress;

impl ExposureReader for Ingress {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let routes = Routes::of(body);
        let mut all = routes.hosts();
        all.each(body.spec.get("tls").items(), |all, entry| {
            all.add_list(entry.get("hosts"), Depth::OneLabel);
            Ok(())
        });
        let mut all = all.with_annotations(body, Depth::OneLabel);
        for Mention { node, host, .. } in all.iter_mut().flatten() {
            if let Some(host) = host.as_mut().filter(|_| routes.may_ignore(*node)) {
                host.mark_unsure();
            }
        }
        all
    }

    fn holds_by_class(&self) -> bool {
        true
    }

    fn sites(&self, body: Body) -> Vec<Site> {
        Routes::of(body).sites()
    }

    fn classes<'a>(&self, body: Body<'a>) -> Option<Classes<'a>> {
        Some(classes(body))
    }

    fn plaintext<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Plaintext<'a>>>> {
        tls::plaintext(body)
    }

    fn is_canary(&self, body: Body) -> Read<bool> {
        Ok(nginx::is_canary(body.annotations)? && controllers(body)?.iter().all(|own| *own == Controller::Nginx))
    }

    fn sources<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Admitted<'a>>>> {
        let (classes, mut all) = (classes(body), Vec::new());
        for class in classes.names()? {
            match Controller::of(&class, body.controllers) {
                Controller::Alb => all.extend(alb::sources(body.annotations)?),
                Controller::Nginx if nginx::is_canary(body.annotations)? => {}
                Controller::Nginx => all.extend(nginx::sources(body.annotations)?),
                Controller::Other => {
                    let field = classes.fields.iter().copied().find(|field| field.written() == Some(&class));
                    let field = field.unwrap_or(body.spec);
                    let openness = Openness::UnknownController(field.text_or_empty()?);
                    all.push(Ok(Admitted::new(field, Addresses::default(), web_ports(), openness)));
                }
            }
        }
        Ok(all)
    }

    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        external_dns::targets(body.annotations)
    }

    fn issuance<'a>(&self, body: Body<'a>) -> Option<Issuance<'a>> {
        let mut issuance = cert_manager::annotated(body.annotations, tls_in_use(body));
        issuance.default_request = cert_manager::default_request(body.annotations);
        if matches!(issuance.has_issuer_field, Ok(true))
            && let Err(gap) = add_shared_secrets(body.spec, &mut issuance.conflicts)
        {
            issuance.conflicts.push(Err(gap));
        }
        Some(issuance)
    }

    fn looks_like_solver(&self, body: Body) -> bool {
        cert_manager::has_solver_label(body.metadata.get("labels"))
            && matches!(default_backend(body.spec), Ok(None))
            && body.spec.get("rules").items().is_ok_and(|mut rules| !rules.is_empty() && rules.all(is_challenge_rule))
    }

    fn is_challenge(&self, node: Node) -> bool {
        match node.parent().key() {
            "paths" => is_challenge_path(node),
            "rules" => is_challenge_rule(node),
            "spec" => node.key() == "rules" && node.children().all(is_challenge_rule),
            _ => false,
        }
    }
}

fn classes(body: Body<'_>) -> Classes<'_> {
    let fields = [body.spec.get("ingressClassName"), body.annotations.get(CLASS_ANNOTATION)];
    Classes { fields: fields.into(), pointer: DefaultClass::POINTER, form: ClassForm::Optional }
}

/// The controller of each class.
fn controllers(body: Body) -> Read<SmallVec<[Controller; 2]>> {
    Ok(classes(body).names()?.into_iter().map(|class| Controller::of(&class, body.controllers)).collect())
}

/// It was `backend` before v1.
fn default_backend(spec: Node<'_>) -> Read<Option<Node<'_>>> {
    Ok(spec.get("defaultBackend").map()?.or(spec.get("backend").map()?))
}

fn paths(rule: Node<'_>) -> Children<'_> {
    rule.at(&["http", "paths"]).children()
}

fn is_challenge_path(path: Node) -> bool {
    path.get("path").written().is_some_and(cert_manager::is_challenge_path)
}

fn is_challenge_rule(rule: Node) -> bool {
    !paths(rule).is_empty() && paths(rule).all(is_challenge_path)
}

fn tls_in_use(body: Body<'_>) -> Read<Option<Node<'_>>> {
    let tls = body.spec.get("tls");
    if tls.items()?.is_empty() {
        return Ok(None);
    }
    Ok((!Ingress.is_canary(body)?).then_some(tls))
}

/// A `secretName` that two TLS entries share, even an empty one, stops cert-manager for the whole Ingress.
fn add_shared_secrets<'a>(spec: Node<'a>, conflicts: &mut Vec<Read<Conflict<'a>>>) -> Read<()> {
    let entries = spec.get("tls").items()?;
    if entries.clone().nth(1).is_none() {
        return Ok(());
    }
    let mut seen = HashSet::new();
    for field in entries.map(|entry| entry.get("secretName")) {
        budget::hold(2 * size_of::<Read<Conflict>>());
        if !seen.insert(written_text(field).inspect(|name| budget::spend_on_text(name))?) {
            conflicts.push(Ok(Conflict::SharedSecret(field)));
        }
    }
    Ok(())
}
