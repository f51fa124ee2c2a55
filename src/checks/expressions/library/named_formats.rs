//! Kubernetes' `format` library. An expression can read the reasons why a text is invalid, so they are Kubernetes' own.

use std::sync::LazyLock;

use cel::Value;
use cel::objects::Opaque;

use super::formatting::go_quoted;
use super::urls::Url;
use super::{Functions, Whole, is_whole, only, opaque, optional, text, whole, wrap};
use crate::checks::expressions::cost::{self, Size};

/// It gives what is wrong with a text.
type Validator = fn(&str) -> Vec<String>;

const FORMATS: [(&str, Validator); 13] = [
    ("dns1123Label", dns1123_label),
    ("dns1123Subdomain", |text| SUBDOMAIN.faults(text)),
    ("dns1035Label", |text| DNS1035_LABEL.faults(text)),
    ("dns1123LabelPrefix", |text| dns1123_label(&completed(text))),
    ("dns1123SubdomainPrefix", |text| SUBDOMAIN.faults(&completed(text))),
    ("dns1035LabelPrefix", |text| DNS1035_LABEL.faults(&completed(text))),
    ("qualifiedName", qualified_name),
    ("labelValue", |text| LABEL_VALUE.faults(text)),
    ("uri", |text| {
        Vec::from_iter(Url::parse_request(text).err().map(|cause| format!("parse {}: {cause}", go_quoted(text))))
    }),
    ("uuid", |text| unless(is_whole(&UUID, text), "does not match the UUID format")),
    ("byte", |text| unless(is_whole(&BASE64, text), "invalid base64")),
    ("date", |text| unless(is_date(text), "invalid date")),
    ("datetime", |text| unless(is_date_and_time(text), "invalid datetime")),
];

/// A format, by its place in `FORMATS`.
#[derive(Debug, PartialEq, Eq)]
struct Named(usize);

impl Opaque for Named {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.NamedFormat"
    }
}

fn unless(is_valid: bool, fault: &str) -> Vec<String> {
    Vec::from_iter((!is_valid).then(|| fault.to_owned()))
}

/// A sort of name.
struct Syntax {
    longest: usize,
    pattern: &'static str,
    compiled: Whole,
    rule: &'static str,
    examples: &'static [&'static str],
}

macro_rules! syntax {
    ($longest:literal, $pattern:literal, $rule:literal, $examples:expr) => {
        Syntax {
            longest: $longest,
            pattern: $pattern,
            compiled: LazyLock::new(|| whole($pattern)),
            rule: $rule,
            examples: &$examples,
        }
    };
}

static LABEL: Syntax = syntax!(
    63,
    "[a-z0-9]([-a-z0-9]*[a-z0-9])?",
    "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and end with an alphanumeric character",
    ["my-name", "123-abc"]
);
static SUBDOMAIN: Syntax = syntax!(
    253,
    r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*",
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character",
    ["example.com"]
);
static DNS1035_LABEL: Syntax = syntax!(
    63,
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
    ["my-name", "abc-123"]
);
static LABEL_VALUE: Syntax = syntax!(
    63,
    "(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?",
    "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character",
    ["MyValue", "my_value", "12345"]
);
static NAME: Syntax = syntax!(
    63,
    "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]",
    "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character",
    ["MyName", "my.name", "123-abc"]
);
static UUID: Whole = LazyLock::new(|| whole("[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}"));
static BASE64: Whole = LazyLock::new(|| whole(&"(B{4})*B{2}(==|B=|BB)".replace('B', "[[:alnum:]+/]")));
static DATE: Whole = LazyLock::new(|| whole("[0-9]{4}-[0-9]{2}-[0-9]{2}"));
static TIME: Whole = LazyLock::new(|| whole("([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?(z|[+-][0-9]{2}:[0-9]{2})"));

impl Syntax {
    fn described(&self) -> String {
        let examples = Vec::from_iter(self.examples.iter().map(|example| format!("'{example}', "))).join(" or ");
        format!("{} (e.g. {examples}regex used for validation is '{}')", self.rule, self.pattern)
    }

    fn faults(&self, text: &str) -> Vec<String> {
        let too_long = (text.len() > self.longest).then(|| format!("must be no more than {} characters", self.longest));
        too_long.into_iter().chain((!is_whole(&self.compiled, text)).then(|| self.described())).collect()
    }
}

fn dns1123_label(text: &str) -> Vec<String> {
    let mut faults = LABEL.faults(text);
    if let Some(last) = faults.last_mut().filter(|_| text.contains('.') && is_whole(&SUBDOMAIN.compiled, text)) {
        *last = "must not contain dots".to_owned();
    }
    faults
}

/// A prefix may end in a dash. Kubernetes then puts a letter in place of its last two bytes.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-').and_then(|rest| rest.get(..rest.len().checked_sub(1)?)) {
        Some(start) => format!("{start}a"),
        None => prefix.to_owned(),
    }
}

fn qualified_name(text: &str) -> Vec<String> {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    if name.contains('/') {
        let ending = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
        return vec![format!("a qualified name {} {ending}", NAME.described())];
    }
    let of_prefix = match prefix {
        Some("") => unless(false, "must be non-empty"),
        prefix => prefix.map(|prefix| SUBDOMAIN.faults(prefix)).unwrap_or_default(),
    };
    let of_name = unless(!name.is_empty(), "must be non-empty").into_iter().chain(NAME.faults(name));
    let of_prefix = of_prefix.into_iter().map(|fault| format!("prefix part {fault}"));
    of_prefix.chain(of_name.map(|fault| format!("name part {fault}"))).collect()
}

fn is_date(text: &str) -> bool {
    is_whole(&DATE, text) && text.parse::<jiff::civil::Date>().is_ok()
}

fn is_date_and_time(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut parts = text.split('t');
    parts.next().is_some_and(is_date) && parts.next().is_some_and(|time| is_whole(&TIME, time))
}

fn named(name: &str) -> Option<Value> {
    FORMATS.iter().position(|(own, _)| *own == name).map(|place| wrap(Named(place)))
}

fn validate(arguments: &[Value]) -> Option<Value> {
    let [format, Value::String(text)] = arguments else { return None };
    // The reasons are long, and one of them quotes the text.
    cost::pay_to_make(Size::of_bytes(600 + 6 * text.len())).ok()?;
    let faults = FORMATS.get(opaque::<Named>(format)?.0)?.1(text);
    Some(optional((!faults.is_empty()).then(|| faults.into())))
}

macro_rules! functions {
    ($($name:literal),*) => {
        &[
            ("validate", validate),
            ("format.named", |all| Some(optional(named(text(only(all)?)?)))),
            $((concat!("format.", $name), |all| named($name).filter(|_| all.is_empty()))),*
        ]
    };
}

pub(super) const FUNCTIONS: Functions = functions![
    "dns1123Label",
    "dns1123Subdomain",
    "dns1035Label",
    "dns1123LabelPrefix",
    "dns1123SubdomainPrefix",
    "dns1035LabelPrefix",
    "qualifiedName",
    "labelValue",
    "uri",
    "uuid",
    "byte",
    "date",
    "datetime"
];
