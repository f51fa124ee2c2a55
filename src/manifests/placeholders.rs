//! Text that another tool replaces before the cluster sees it.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::document::{Content, Document};

const VAULT_PATH: &str = "avp.kubernetes.io/path";

/// Variables of nginx and ingress-nginx, which they expand themselves in an annotation.
const NGINX_NAMES: &[&str] = &[
    "args",
    "best_http_host",
    "binary_remote_addr",
    "body_bytes_sent",
    "connection",
    "content_length",
    "content_type",
    "document_uri",
    "escaped_request_uri",
    "host",
    "hostname",
    "ingress_name",
    "is_args",
    "location_path",
    "msec",
    "namespace",
    "pass_access_scheme",
    "pass_port",
    "query_string",
    "req_id",
    "request",
    "scheme",
    "service_name",
    "service_port",
    "status",
    "time_iso8601",
    "time_local",
    "uri",
];
const NGINX_PREFIXES: &[&str] = &[
    "arg_",
    "cookie_",
    "geoip",
    "http_",
    "proxy_",
    "remote_",
    "request_",
    "sent_http_",
    "server_",
    "ssl_",
    "upstream_",
];

struct Placeholder<'t> {
    range: Range<usize>,
    name: &'t str,
    /// It yields any type, even in quotes.
    is_typed: bool,
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_nginx_variable(key: &str, name: &str) -> bool {
    let is_own = key.ends_with("-snippet") && !name.contains(|c: char| c.is_ascii_uppercase()) && is_name(name);
    (key.starts_with("nginx.") || key.starts_with("ingress.kubernetes.io/"))
        && (is_own
            || name.parse::<u8>().is_ok()
            || NGINX_NAMES.contains(&name)
            || NGINX_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}

/// The length of `{...}`, as kro finds it: braces nest, and a string hides them.
fn braced(text: &str) -> Option<usize> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let closes = |byte: u8| {
        match (std::mem::take(&mut is_escaped), byte) {
            (true, _) => {}
            (_, b'\\') => is_escaped = is_quoted,
            (_, b'"') => is_quoted = !is_quoted,
            (_, b'{') if !is_quoted => depth += 1,
            (_, b'}') if !is_quoted => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    text.bytes().position(closes).map(|last| last + 1)
}

/// A name in `vars` is a placeholder, even if nginx has it too.
fn find<'t>(key: &str, text: &'t str, vars: &BTreeMap<String, String>) -> Vec<Placeholder<'t>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = text[from..].find('$').map(|at| from + at) {
        let rest = &text[start + 1..];
        let word = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())];
        let (length, name, is_typed) = match rest.as_bytes().first() {
            // `$$` is how Flux and kustomize write a dollar.
            Some(b'$') => (1, "", false),
            Some(b'{') => {
                // An unclosed one is literal.
                let Some(length) = braced(rest) else { break };
                let inside = rest[..length].trim_matches(['{', '}']).trim();
                let before_default = inside.split([':', '=']).next().filter(|name| is_name(name));
                (length, before_default.unwrap_or(inside), rest.starts_with("{{") || before_default.is_none())
            }
            Some(b'(') => {
                let name =
                    &rest[1..rest[1..].find(|c: char| !c.is_ascii_alphanumeric() && c != '_').map_or(1, |end| end + 1)];
                if is_name(name) && rest[1 + name.len()..].starts_with(')') {
                    (name.len() + 2, name, false)
                } else {
                    (0, "", false)
                }
            }
            // Bare names are envsubst's only in capitals; nginx's are not.
            _ if is_name(word) && !word.contains(|c: char| c.is_ascii_lowercase()) => (word.len(), word, false),
            _ => (0, "", false),
        };
        from = start + 1 + length;
        if !name.is_empty() && (vars.contains_key(name) || !is_nginx_variable(key, name)) {
            found.push(Placeholder { range: start..from, name, is_typed });
        }
    }
    found
}

/// Whether it holds a template's action, a value that SOPS has encrypted, or a path of argocd-vault-plugin.
fn is_opaque(text: &str) -> bool {
    let holds = |open: &str, close: &str| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
    text.starts_with("ENC[") || holds("{{", "}}") || holds("<path:", ">")
}

pub(super) fn is_in(key: &str, text: &str) -> bool {
    is_opaque(text) || !find(key, text, &BTreeMap::new()).is_empty()
}

/// The text with the placeholders that `vars` settle replaced, and whether any other is left.
fn settle(text: &str, placeholders: &[Placeholder], vars: &BTreeMap<String, String>) -> (String, bool) {
    let (mut settled, mut is_open, mut from) = (String::new(), false, 0);
    for placeholder in placeholders {
        let written = &text[placeholder.range.clone()];
        let default = written.strip_suffix('}').and_then(|open| open.split_once(":=").or(open.split_once(":-")));
        let value = match (vars.get(placeholder.name), default) {
            (Some(value), Some((_, default))) if value.is_empty() => default,
            (Some(value), _) => value,
            (None, _) => {
                is_open = true;
                written
            }
        };
        settled.extend([&text[from..placeholder.range.start], value]);
        from = placeholder.range.end;
    }
    (settled + &text[from..], is_open)
}

/// Replaces the placeholders that `vars` settle, and marks each string that still holds one.
/// `own_text` is the document's part of `source`, which is its whole file.
pub(super) fn mark(document: &mut Document, own_text: &str, source: &str, vars: &BTreeMap<String, String>) {
    if memchr::memchr3(b'$', b'{', b'<', own_text.as_bytes()).is_none() && !own_text.contains("ENC[") {
        return;
    }
    // Under this annotation, argocd-vault-plugin replaces any `<KEY>`.
    let has_vault_keys = own_text.contains(VAULT_PATH);
    document.rewrite_texts(|place, text| {
        if !text.contains(['$', '{', '[', '<']) {
            return None;
        }
        let placeholders = find(place.key, text, vars);
        let (settled, is_open) = settle(text, &placeholders, vars);
        let has_vault_key = has_vault_keys && text.split_once('<').is_some_and(|(_, rest)| rest.contains('>'));
        let is_quoted = source.get(..place.span.end).is_some_and(|before| before.ends_with(['"', '\'']));
        let is_whole =
            matches!(&placeholders[..], [only] if only.range.len() == text.len() && (only.is_typed || !is_quoted));
        let may_be_typed = is_whole && !matches!(place.parent_key, "labels" | "annotations" | "matchLabels" | "values");
        if is_open || has_vault_key || is_opaque(&settled) || (may_be_typed && settled.starts_with(['[', '{'])) {
            return Some(Content::Unknown(settled.into()));
        }
        Some(match (settled.parse::<i64>(), settled.parse::<bool>()) {
            (Ok(number), _) if may_be_typed && place.key != "value" => Content::Integer(number),
            (_, Ok(flag)) if may_be_typed && place.key != "value" => Content::Bool(flag),
            _ => Content::Text(settled.into()),
        })
    });
}
