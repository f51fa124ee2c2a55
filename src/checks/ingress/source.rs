//! Who may reach an Ingress.

use std::sync::Arc;

use crate::checks::Check;
use crate::document::{Gap, Node, Read};
use crate::kinds::{Object, comma_list, ingress, is_true};
use crate::model::{Environment, Extent, Manual, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr};

pub(super) const SETTING: Setting =
    Setting::new("allowedSourceCIDRs", Form::ONE_OR_MORE, "The only client addresses that an Ingress may admit.");

pub(super) const MANUAL: Manual = Manual {
    id: "ingress/source-not-allowed",
    summary: "An Ingress admits clients outside `allowedSourceCIDRs`.",
    detail: "A class in `albClasses` is judged by `inbound-cidrs`. No class, or one in `nginxClasses`, is judged by \
        `allowlist-source-range`, or else `whitelist-source-range`. Any other class, or no list, admits everyone. \
        So does a list that is voided by `ssl-passthrough`, `satisfy: any`, `security-groups` or \
        `security-group-prefix-lists`.",
    repair: "",
};

const NGINX_LIST: &str = "nginx.ingress.kubernetes.io/allowlist-source-range";
const NGINX_OLD_LIST: &str = "nginx.ingress.kubernetes.io/whitelist-source-range";
const ALB_LIST: &str = "alb.ingress.kubernetes.io/inbound-cidrs";

/// The clients that one of an Ingress's classes lets in.
struct Admitted<'a> {
    node: Node<'a>,
    addresses: Addresses,
    /// Why that is everyone, if no list says so.
    reason: String,
    remedy: String,
    /// Items of the list that could not be read.
    gaps: Vec<Gap>,
}

pub(super) fn read(block: Field) -> Option<Check> {
    let allowed = block.get(&SETTING)?.addresses();
    Some(Check::new(&MANUAL, move |subject, out| {
        if allowed == Addresses::all() {
            return Ok(());
        }
        for admitted in sources_admitted(subject.object, subject.environment)? {
            admitted.gaps.into_iter().take(1).for_each(|gap| out.add_gap(&MANUAL, gap));
            let addresses = admitted.addresses.without(&allowed);
            if !addresses.is_empty() {
                let message = format!(", which is not allowed{}", admitted.reason);
                let help = format!("{} addresses within: {allowed}", admitted.remedy);
                let extent = Extent::Sources { addresses, routes: Arc::new(ingress::routes(subject.object)) };
                out.add(Violation::new(&MANUAL, admitted.node, message, help).opening(extent));
            }
        }
        Ok(())
    }))
}

fn sources_admitted<'a>(object: &Object<'a>, environment: &Environment) -> Read<Vec<Admitted<'a>>> {
    let annotations = object.annotations();
    let is_set = |node: &Node| node.written().is_some_and(|text| !text.trim().is_empty());
    let of_class = |class: &str| {
        if environment.alb_classes.iter().any(|alb| alb == class) {
            let voiders =
                ["alb.ingress.kubernetes.io/security-groups", "alb.ingress.kubernetes.io/security-group-prefix-lists"];
            listed(
                annotations.get(ALB_LIST),
                ALB_LIST,
                voiders.map(|key| annotations.get(key)).into_iter().find(is_set),
                Cidr::parse,
            )
        } else if class.is_empty() || environment.nginx_classes.iter().any(|nginx| nginx == class) {
            let passthrough = annotations.get("nginx.ingress.kubernetes.io/ssl-passthrough");
            let satisfy = annotations.get("nginx.ingress.kubernetes.io/satisfy");
            let voider = is_true(passthrough)?
                .then_some(passthrough)
                .or((satisfy.text_or_empty()?.trim() == "any").then_some(satisfy));
            let list = Some(annotations.get(NGINX_LIST))
                .filter(|list| list.content().is_some() && list.written().is_none_or(|_| is_set(list)));
            listed(list.unwrap_or(annotations.get(NGINX_OLD_LIST)), NGINX_LIST, voider, Cidr::parse_or_address)
        } else {
            let field = ingress::class_fields(object).into_iter().find(|field| field.written() == Some(class));
            let reason = format!("the class {} has no source list that can be judged", quoted(class));
            Ok(everyone(field.unwrap_or(object.spec), &reason, "use an nginx or ALB class, and list only".to_owned()))
        }
    };
    ingress::classes(object)?.into_iter().map(of_class).collect()
}

fn everyone<'a>(node: Node<'a>, reason: &str, remedy: String) -> Admitted<'a> {
    Admitted { node, addresses: Addresses::all(), reason: format!(" ({reason})"), remedy, gaps: Vec::new() }
}

fn listed<'a>(list: Node<'a>, key: &str, voider: Option<Node<'a>>, parse: fn(&str) -> Cidr) -> Read<Admitted<'a>> {
    if let Some(voider) = voider {
        return Ok(everyone(voider, "this annotation voids the source list", format!("remove it, and set {key} to")));
    }
    let (mut blocks, mut gaps) = (Vec::new(), Vec::new());
    for item in comma_list(list)? {
        match item.map(|item| (item, parse(item))) {
            Ok((_, Cidr::Valid(block))) => blocks.push(block),
            Ok((item, _)) => gaps.push(
                *list.malformed(format!("{} is not a plain CIDR", quoted(item)), "list CIDRs, with commas between"),
            ),
            Err(gap) => gaps.push(*gap),
        }
    }
    if blocks.is_empty() && gaps.is_empty() {
        return Ok(everyone(list, "it has no source list", format!("set {key} to")));
    }
    Ok(Admitted {
        node: list,
        addresses: blocks.into_iter().collect(),
        reason: String::new(),
        remedy: "list only".to_owned(),
        gaps,
    })
}
