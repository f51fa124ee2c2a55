//! Kubernetes' URL library. It reads a URL as Go does, which is not as a browser or the `url` crate does: it keeps the
//! host's case and a default port, resolves no dots, and takes no backslash for a slash.

use std::collections::HashMap;
use std::net::Ipv6Addr;

use cel::Value;
use cel::objects::Opaque;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::formatting::go_quoted;
use super::{Functions, only, opaque, text, wrap};
use crate::checks::expressions::cost::{self, Size};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b'/')
    .remove(b':')
    .remove(b';')
    .remove(b'=')
    .remove(b'@');

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Url {
    scheme: String,
    /// What follows the scheme where no slash does, as in `mailto:`.
    opaque: String,
    user: Option<String>,
    /// With its port, and with brackets around an IPv6 address.
    host: String,
    escaped_path: String,
    query: Option<String>,
    fragment: String,
}

impl Opaque for Url {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.URL"
    }
}

/// The error is Go's text, which `format.uri()` hands to expressions.
type Parsed<T> = Result<T, String>;

fn holds_only(text: &str, marks: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

/// Each `%` must start an escape whose byte is allowed.
fn unescaped(text: &str, is_allowed: impl Fn(u8) -> bool) -> Parsed<Vec<u8>> {
    for (at, _) in text.match_indices('%') {
        let escape = &text[at..text.ceil_char_boundary(at + 3)];
        let is_hex = escape.len() == 3 && escape[1..].bytes().all(|digit| digit.is_ascii_hexdigit());
        if !is_hex || !u8::from_str_radix(&escape[1..], 16).is_ok_and(&is_allowed) {
            return Err(format!("invalid URL escape {}", go_quoted(escape)));
        }
    }
    Ok(percent_decode_str(text).collect())
}

fn unescaped_text(text: &str) -> Parsed<String> {
    Ok(String::from_utf8_lossy(&unescaped(text, |_| true)?).into_owned())
}

fn split_scheme(text: &str) -> Parsed<(&str, &str)> {
    match text.split_once(':') {
        Some(("", _)) => Err("missing protocol scheme".to_owned()),
        Some((scheme, rest)) if scheme.starts_with(|c: char| c.is_ascii_alphabetic()) && holds_only(scheme, "+-.") => {
            Ok((scheme, rest))
        }
        _ => Ok(("", text)),
    }
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_digit())
}

fn read_host(written: &str) -> Parsed<String> {
    // Go drops whatever comes before a bracket.
    let written = written.rfind('[').map_or(written, |bracket| &written[bracket..]);
    let bracketed =
        written.strip_prefix('[').map(|rest| rest.rsplit_once(']').ok_or("missing ']' in host")).transpose()?;
    let after = bracketed.map_or_else(|| written.rfind(':').map_or("", |colon| &written[colon..]), |(_, after)| after);
    if !after.is_empty() && !after.strip_prefix(':').is_some_and(is_port) {
        return Err(format!("invalid port {} after host", go_quoted(after)));
    }
    if let Some(wrong) = written.matches(|c: char| c.is_ascii()).find(|own| !holds_only(own, "-_.~!$&'()*+,;=:[]<>\"%"))
    {
        return Err(format!("invalid character {} in host name", go_quoted(wrong)));
    }
    let host = unescaped(written, |byte| !byte.is_ascii() || byte == b'%')?;
    if let Some((inside, _)) = bracketed {
        let (address, zone) = inside.split_once("%25").unwrap_or((inside, "none"));
        if address.parse::<Ipv6Addr>().is_err() || zone.is_empty() {
            return Err(format!("invalid host: ParseAddr({}): unable to parse IP", go_quoted(inside)));
        }
    }
    Ok(String::from_utf8_lossy(&host).into_owned())
}

impl Url {
    /// As the target of an HTTP request, which is absolute and has no fragment. `isURL` asks only for this.
    pub(super) fn parse_request(text: &str) -> Parsed<Self> {
        Self::read(text, true)
    }

    fn parse(text: &str) -> Parsed<Self> {
        Self::parse_request(text)?;
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        Ok(Self { fragment: unescaped_text(fragment)?, ..Self::read(rest, false)? })
    }

    fn read(text: &str, is_request: bool) -> Parsed<Self> {
        match text {
            _ if text.contains(|c: char| c.is_ascii_control()) => {
                return Err("net/url: invalid control character in URL".to_owned());
            }
            "" => return Err("empty url".to_owned()),
            "*" => return Ok(Self { escaped_path: text.to_owned(), ..Self::default() }),
            _ => {}
        }
        let (scheme, rest) = split_scheme(text)?;
        let (mut path, query) =
            rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query.to_owned())));
        let mut url = Self { scheme: scheme.to_ascii_lowercase(), query, ..Self::default() };
        if !path.starts_with('/') {
            return if scheme.is_empty() {
                Err("invalid URI for request".to_owned())
            } else {
                Ok(Self { opaque: path.to_owned(), ..url })
            };
        }
        let may_have_host = !scheme.is_empty() || (!is_request && !path.starts_with("///"));
        if let Some(rest) = path.strip_prefix("//").filter(|_| may_have_host) {
            let authority;
            (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
            url.host = read_host(host)?;
            if user.is_some_and(|user| !holds_only(user, "-._:~!$&'()*+,;=%@")) {
                return Err("net/url: invalid userinfo".to_owned());
            }
            url.user = user.map(unescaped_text).transpose()?;
        }
        let decoded = unescaped(path, |_| true)?;
        url.escaped_path = if holds_only(path, "-_.~$&+,/:;=@!'()*[]%") {
            path.to_owned()
        } else {
            percent_encode(&decoded, ESCAPED_IN_PATHS).to_string()
        };
        Ok(url)
    }

    fn name_and_port(&self) -> (&str, &str) {
        let (name, port) = self.host.rsplit_once(':').filter(|(_, port)| is_port(port)).unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    /// A pair with a semicolon or a broken escape is left out.
    fn query(&self) -> Option<HashMap<String, Vec<String>>> {
        let mut all = HashMap::<_, Vec<_>>::new();
        for pair in
            self.query.iter().flat_map(|query| query.split('&')).filter(|pair| !pair.is_empty() && !pair.contains(';'))
        {
            cost::pay_to_make(Size::of_values(6)).ok()?;
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let [Ok(key), Ok(value)] = [key, value].map(|text| unescaped_text(&text.replace('+', " "))) {
                all.entry(key).or_default().push(value);
            }
        }
        Some(all)
    }

    pub(super) fn length(&self) -> usize {
        let parts = [&self.scheme, &self.opaque, &self.host, &self.escaped_path, &self.fragment];
        parts.into_iter().chain(&self.user).chain(&self.query).map(String::len).sum()
    }
}

fn url(arguments: &[Value]) -> Option<&Url> {
    opaque(only(arguments)?)
}

pub(super) const FUNCTIONS: Functions = &[
    ("isURL", |all| Some(Url::parse_request(text(only(all)?)?).is_ok().into())),
    ("url", |all| Url::parse(text(only(all)?)?).ok().map(wrap)),
    ("getScheme", |all| Some(url(all)?.scheme.clone().into())),
    ("getHost", |all| Some(url(all)?.host.clone().into())),
    ("getHostname", |all| Some(url(all)?.name_and_port().0.into())),
    ("getPort", |all| Some(url(all)?.name_and_port().1.into())),
    ("getEscapedPath", |all| Some(url(all)?.escaped_path.clone().into())),
    ("getQuery", |all| Some(url(all)?.query()?.into())),
];
