//! The functions that Kubernetes adds to CEL, those in which the `cel` crate differs from it, and `inNetwork`.
//!
//! `tests/data/cel/table.txt` holds each to what a real API server gives.

mod addresses;
mod collections;
mod conversions;
mod formatting;
mod named_formats;
mod quantities;
mod semvers;
mod strings;
mod urls;

use std::sync::{Arc, LazyLock};

use cel::common::types::Type;
use cel::common::value::{CowVal, Val};
use cel::objects::{Opaque, OptionalValue};
use cel::{Context, Env, ExecutionError, FunctionContext, Value};
use indexmap::IndexSet;
use regex::Regex;

use super::patterns::{self, FixedPatterns};
use super::{comprehensions, cost, dialect, dispatch};
use crate::checks::Cluster;
use crate::values::text::listing;

/// A method's receiver is its first argument. `None` says that the arguments do not fit, or that the cost limit is reached.
type Function = fn(&[Value]) -> Option<Value>;
type Functions = &'static [(&'static str, Function)];

/// Several may have one name, and are then tried in turn.
const ADDED: [Functions; 7] = [
    addresses::FUNCTIONS,
    collections::FUNCTIONS,
    conversions::FUNCTIONS,
    named_formats::FUNCTIONS,
    quantities::FUNCTIONS,
    semvers::FUNCTIONS,
    urls::FUNCTIONS,
];

/// These have a name that the crate has too. They come first, and it gets the arguments that do not fit them.
const OVERRIDES: [Functions; 4] =
    [collections::OVERRIDES, strings::OVERRIDES, conversions::OVERRIDES, formatting::OVERRIDES];

pub(super) static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib().with_optional_support(true);
    // Only a clash of names can fail any of these, and the tests use each.
    for extension in [
        cel::extensions::strings,
        cel::extensions::lists,
        cel::extensions::math,
        cel::extensions::encoders,
        comprehensions::extension,
    ] {
        let _ = environment.add_extension(extension);
    }
    for name in ["net.IP", "net.CIDR"] {
        let _ = environment.add_type(Type::new_opaque_type(name));
    }
    environment.set_error_on_duplicate_map_keys(false);
    Arc::new(environment)
});

/// The value of one of our own types that an argument holds.
fn opaque<T: Opaque>(value: &Value) -> Option<&T> {
    if let Value::Opaque(opaque) = value { opaque.downcast_ref() } else { None }
}

fn wrap(value: impl Opaque) -> Value {
    Value::Opaque(Arc::new(value))
}

fn optional(value: Option<Value>) -> Value {
    wrap(value.map_or_else(OptionalValue::none, OptionalValue::of))
}

fn text(value: &Value) -> Option<&str> {
    if let Value::String(text) = value { Some(text) } else { None }
}

fn only(arguments: &[Value]) -> Option<&Value> {
    if let [only] = arguments { Some(only) } else { None }
}

/// Two arguments of one sort.
fn both<'v, T>(arguments: &'v [Value], read: impl Fn(&'v Value) -> Option<T>) -> Option<(T, T)> {
    if let [first, second] = arguments { read(first).zip(read(second)) } else { None }
}

/// A regular expression that must match a whole text. It is compiled when it is first used.
type Whole = LazyLock<Option<Regex>>;

fn whole(pattern: &str) -> Option<Regex> {
    Regex::new(&format!("^(?:{pattern})$")).ok()
}

fn is_whole(pattern: &Whole, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

fn named<'t>(tables: &'t [Functions], name: &'t str) -> impl Iterator<Item = Function> + 't {
    tables.iter().copied().flatten().filter(move |(own, _)| *own == name).map(|(_, function)| *function)
}

/// How many bytes of text a value of one of our own types holds.
pub(super) fn length_inside(value: &dyn Val) -> usize {
    let length = |value: Value| opaque(&value).map(urls::Url::length).or_else(|| semvers::length(&value));
    Value::try_from(value).ok().and_then(length).unwrap_or(0)
}

pub(super) fn is_overridden(name: &str) -> bool {
    named(&OVERRIDES, name).next().is_some()
}

/// The result of our own function of that name, if there is one that takes these arguments. They are paid for.
pub(super) fn call_override<'c, 'v>(
    name: &str,
    arguments: &[CowVal],
) -> Result<Option<CowVal<'c, 'v>>, ExecutionError> {
    if !is_overridden(name) {
        return Ok(None);
    }
    let Ok(arguments) = values_of(arguments) else { return Ok(None) };
    let result = named(&OVERRIDES, name).find_map(|function| function(&arguments));
    cost::pay(0)?;
    result.map(|value| value.try_into().map(CowVal::Owned)).transpose()
}

fn values_of<'a, 'c: 'a, 'v: 'c>(
    arguments: impl IntoIterator<Item = &'a CowVal<'c, 'v>>,
) -> Result<Vec<Value>, ExecutionError> {
    arguments.into_iter().map(|argument| Value::try_from(argument.as_ref())).collect()
}

type Raw =
    Box<dyn for<'c, 'v> Fn(&mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> + Send + Sync>;

fn add(
    context: &mut Context,
    name: &'static str,
    function: impl Fn(&[Value]) -> Option<Value> + Send + Sync + 'static,
) {
    let raw: Raw = Box::new(move |call| {
        cost::pay(2 * cost::STEP)?;
        let arguments = values_of(call.this.iter().chain(&call.args))?;
        let unfit = || {
            let given = listing(arguments.iter().filter_map(text));
            ExecutionError::function_error(
                if name == dialect::AS_DURATION { "duration" } else { name },
                format!("an argument is not valid for it; its text arguments are {given}"),
            )
        };
        Ok(CowVal::Owned(function(&arguments).ok_or_else(unfit)?.try_into()?))
    });
    // As above: only a clash of names can fail.
    let _ = context.add_function(name, raw);
}

pub(super) fn context(cluster: Arc<Cluster>, fixed: Arc<FixedPatterns>) -> Context<'static, 'static> {
    let mut context = Context::with_env(ENVIRONMENT.clone());
    let internal: [(_, Raw); 8] = [
        (cost::CHARGE, Box::new(cost::charge)),
        (dispatch::CALL, Box::new(dispatch::call)),
        (comprehensions::ENTRIES, Box::new(comprehensions::entries)),
        (comprehensions::MERGE, Box::new(comprehensions::merge)),
        (dialect::HAS, Box::new(dialect::has)),
        (dialect::AS_OPTIONAL, Box::new(dialect::as_optional)),
        (patterns::SEARCH_FIXED, Box::new(move |call| fixed.search(call))),
        (patterns::SEARCH_OPEN, Box::new(patterns::search_open)),
    ];
    for (name, function) in internal {
        let _ = context.add_function(name, function);
    }
    for name in IndexSet::<_>::from_iter(ADDED.into_iter().flatten().map(|(name, _)| *name)) {
        let functions = Vec::from_iter(named(&ADDED, name));
        add(&mut context, name, move |arguments| functions.iter().find_map(|function| function(arguments)));
    }
    add(&mut context, "inNetwork", move |arguments| addresses::in_network(&cluster, arguments));
    context
}
