//! The requests that an Ingress answers, under nginx or an ALB.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{ADDRESSES, Dice, Model, Offence, is_in_block, items, matches, texts};

pub(super) const MODEL: Model = Model {
    kind: "Ingress",
    generate,
    checks: &[
        ("host/not-allowed", "hosts: {allowed: ['*.example.com'], allowCatchAll: true}"),
        ("host/forbidden", "hosts: {forbidden: ['**.b.example.com', a.example.org]}"),
        ("host/wildcard", "hosts: {forbidWildcards: true}"),
        ("ingress/tls-missing", "ingress: {requireTLS: true}"),
        ("ingress/source-not-allowed", "ingress: {allowedSourceCIDRs: [10.0.0.0/8]}"),
    ],
    exceptions: "[{hosts: [a.example.com, a.example.org]}, {hosts: ['*.example.com']}, {hosts: ['**.example.com'], cidrs: [192.0.2.0/24]},
        {cidrs: [192.0.2.0/25]}, {hosts: ['**.example.com'], ports: [80/TCP]}, {cidrs: [192.0.2.0/24], ports: [443/TCP]}]",
    offences,
};

const NAMES: [&str; 8] = [
    "a.example.com",
    "b.example.com",
    "z.example.com",
    "a.b.example.com",
    "z.b.example.com",
    "z.z.b.example.com",
    "z.z.example.com",
    "a.example.org",
];
/// The catch-all takes this name, and every name that no host does.
const UNCLAIMED: &str = "unclaimed";
const ALIAS: &str = "nginx.ingress.kubernetes.io/server-alias";
const REDIRECT: &str = "nginx.ingress.kubernetes.io/ssl-redirect";
const NGINX_LIST: &str = "nginx.ingress.kubernetes.io/allowlist-source-range";
const ALB_LIST: &str = "alb.ingress.kubernetes.io/inbound-cidrs";
const CERTIFICATE: &str = "alb.ingress.kubernetes.io/certificate-arn";

fn generate(dice: &mut Dice, _: bool) -> Value {
    let hosts = "[a.example.com, b.example.com, '*.example.com', a.b.example.com, '*.b.example.com', a.example.org]";
    let paths = "[{path: /a, pathType: Exact}, {path: /a, pathType: Prefix}, {path: /b, pathType: Prefix}]";
    let mut rules = dice.some(2, |dice| json!({"host": dice.one_of(hosts), "http": {"paths": [dice.one_of(paths)]}}));
    let host = dice.one_of(&hosts.replace('[', "[null, "));
    rules.push(json!({"host": host, "http": {"paths": [dice.one_of(paths)]}}));
    let tls = dice.some(2, |dice| json!({"hosts": [dice.one_of(hosts)]}));
    let list = dice.one_of("[null, 10.0.0.0/8, 192.0.2.0/25, 192.0.2.0/24, '10.0.0.0/9, 192.0.2.128/25']");
    let (alias, redirect) =
        (dice.one_of("[null, null, b.example.com, '*.example.com']"), dice.one_of("[null, null, null, 'false']"));
    let (certificate, class) = (dice.one_of("[null, arn]"), dice.one_of("[nginx, nginx, alb]"));
    let all = if class == "alb" {
        json!({ALB_LIST: list, CERTIFICATE: certificate})
    } else {
        json!({NGINX_LIST: list, ALIAS: alias, REDIRECT: redirect})
    };
    let annotations: Value =
        all.as_object().unwrap().clone().into_iter().filter(|(_, value)| !value.is_null()).collect();
    json!({"apiVersion": "networking.k8s.io/v1", "metadata": {"annotations": annotations}, "spec": {"ingressClassName": class, "rules": rules, "tls": tls}})
}

fn names_under(host: &str, spans_dots: bool) -> Vec<&'static str> {
    let pattern = if spans_dots { host.replace('*', "**") } else { host.to_owned() };
    NAMES.into_iter().filter(|name| matches(name, &pattern)).collect()
}

fn offences(check: &str, object: &Value) -> BTreeSet<Offence> {
    let (spec, annotations) = (&object["spec"], &object["metadata"]["annotations"]);
    let is_alb = spec["ingressClassName"] == "alb";
    // The names of each host, with the paths that it answers on.
    let mut served = Vec::<(Vec<&str>, Vec<String>)>::new();
    for rule in items(&spec["rules"]) {
        let path = &rule["http"]["paths"][0];
        let below = (path["pathType"] == "Prefix").then(|| format!("{}/below", path["path"]));
        let names = rule["host"].as_str().map_or(vec![UNCLAIMED], |host| names_under(host, is_alb));
        served.push((names, below.into_iter().chain([path["path"].to_string()]).collect()));
    }
    if let Some(alias) = annotations[ALIAS].as_str() {
        served.push((names_under(alias, true), served.iter().flat_map(|(_, paths)| paths.clone()).collect()));
    }
    let certified: Vec<_> = items(&spec["tls"])
        .iter()
        .flat_map(|entry| texts(&entry["hosts"]))
        .map(|host| names_under(host, false))
        .collect();
    let ports = ["80/TCP", "443/TCP"];
    let at = |name: &str| Offence { host: Some(name.to_owned()), ..Offence::default() };
    let requests = served.iter().flat_map(|(names, paths)| names.iter().map(move |name| (*name, paths)));
    match check {
        "ingress/tls-missing" => {
            let has_certificate = |name| match name {
                _ if is_alb => !annotations[CERTIFICATE].is_null(),
                UNCLAIMED => !certified.is_empty(),
                _ => certified.concat().contains(&name),
            };
            let mut found = BTreeSet::new();
            for (name, _) in requests {
                let plain = Offence { port: Some("80/TCP"), ..at(name) };
                if !has_certificate(name) {
                    found.insert(Offence { rest: "no certificate".to_owned(), ..plain.clone() });
                }
                if !has_certificate(name) || annotations[REDIRECT] == "false" {
                    found.insert(plain);
                }
            }
            found
        }
        "ingress/source-not-allowed" => {
            let list = annotations[if is_alb { ALB_LIST } else { NGINX_LIST }].as_str();
            let is_admitted =
                |address: &&str| list.is_none_or(|list| list.split(", ").any(|cidr| is_in_block(address, cidr)));
            let mut found = BTreeSet::new();
            for (name, paths) in requests {
                for address in
                    ADDRESSES.into_iter().filter(is_admitted).filter(|address| !is_in_block(address, "10.0.0.0/8"))
                {
                    for (path, port) in paths.iter().flat_map(|path| ports.iter().map(move |port| (path, *port))) {
                        found.insert(Offence {
                            peer: Some(address.to_owned()),
                            port: Some(port),
                            rest: path.clone(),
                            ..at(name)
                        });
                    }
                }
            }
            found
        }
        // A host is taken whole, so each name under one that fails is an offence.
        _ => {
            let fails = |names: &&Vec<&str>| match check {
                "host/not-allowed" => names.iter().any(|name| *name != UNCLAIMED && !matches(name, "*.example.com")),
                "host/forbidden" => {
                    names.iter().any(|name| matches(name, "**.b.example.com") || *name == "a.example.org")
                }
                _ => names.len() > 1,
            };
            served
                .iter()
                .map(|(names, _)| names)
                .chain(&certified)
                .filter(fails)
                .flatten()
                .map(|name| at(name))
                .collect()
        }
    }
}
