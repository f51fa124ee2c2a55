//! The way to the `cel` crate's functions that we charge for by their arguments, or that `library` overrides.
//!
//! The work or the result of the first sort can be far larger than their arguments.
//!
//! At load, a call of one becomes a call of `CALL`, which sees all the arguments, charges for what the function will
//! really do, and only then runs it.

use std::collections::HashSet;

use cel::common::ast::{CallExpr, Expr};
use cel::common::types::{CelInt, CelList, CelString};
use cel::common::value::{CowVal, Val};
use cel::{ExecutionError, FunctionContext, Value};

use super::cost::{self, Size, Use, pay, pay_to_make};
use super::{library, tree};

/// No source text can name it.
pub(super) const CALL: &str = "@call";
const NAMES: [&str; 10] = [
    "replace",
    "split",
    "join",
    "indexOf",
    "lastIndexOf",
    "format",
    "distinct",
    "sort",
    "@sortByAssociatedKeys",
    "range",
];

/// Routes the call through `CALL`, if it is of such a function or of one that we override. Tells whether it was.
pub(super) fn reroute(call: &mut CallExpr) -> bool {
    let is_method = call.target.is_some();
    if !(library::is_overridden(&call.func_name) || (is_method && NAMES.contains(&&*call.func_name))) {
        return false;
    }
    let name = std::mem::replace(&mut call.func_name, CALL.to_owned());
    // The target of `lists.range` is no value.
    call.args.splice(..0, call.target.take().filter(|_| name != "range").map(|target| *target));
    call.args.push(tree::text(if is_method { format!(".{name}") } else { name }));
    true
}

fn text<'b>(value: Option<&'b CowVal>) -> &'b str {
    value.and_then(|value| value.downcast_ref::<CelString>()).map_or("", CelString::inner)
}

fn integer(value: Option<&CowVal>) -> Option<usize> {
    usize::try_from(*value?.downcast_ref::<CelInt>()?.inner()).ok()
}

fn charge(name: &str, arguments: &[CowVal]) -> Result<(), ExecutionError> {
    arguments.iter().try_for_each(|argument| Use::Read.pay_for(&**argument))?;
    let (first, second) = (text(arguments.first()), text(arguments.get(1)));
    let size = |place: usize| arguments.get(place).map(|argument| Size::of(&**argument)).unwrap_or_default();
    let item_count = || arguments.first().and_then(|list| list.downcast_ref::<CelList>()).map_or(0, |list| list.len());
    let matches =
        |limit_at: usize| first.matches(second).take(integer(arguments.get(limit_at)).unwrap_or(usize::MAX)).count();
    match name {
        "replace" => pay_to_make(Size::of_bytes(matches(3).saturating_mul(1 + text(arguments.get(2)).len()))),
        "split" => pay_to_make(Size::of_values(matches(2) + 1)),
        "join" => pay_to_make(Size::of_bytes(item_count().saturating_mul(second.len()))),
        // The library compares the whole needle at each place.
        "indexOf" | "lastIndexOf" => pay(first.len().saturating_mul(1 + second.len() / 32)),
        // Each `%` may ask for a number with many digits.
        "format" => {
            pay_to_make(Size::of_bytes(first.matches('%').count() * 512 + 6 * size(1).bytes + 32 * size(1).values))
        }
        "distinct" => pay(item_count().saturating_mul(size(0).to_compare()) / 2),
        "range" => pay_to_make(Size::of_values(integer(arguments.first()).unwrap_or(0))),
        _ if !NAMES.contains(&name) => pay(2 * cost::STEP),
        _ => pay((size(0).to_compare() + size(1).to_compare()) * item_count().max(2).ilog2() as usize),
    }
}

/// The library compares each item with every other. Text and whole numbers can be looked up instead.
fn distinct_scalars<'v>(list: &(dyn Val + 'v)) -> Option<CelList<'v>> {
    let (mut seen, mut unique) = (HashSet::new(), Vec::new());
    for item in list.downcast_ref::<CelList>()?.inner() {
        let key =
            (item.downcast_ref::<CelString>().map(CelString::inner), item.downcast_ref::<CelInt>().map(CelInt::inner));
        if key == (None, None) {
            return None;
        }
        if seen.insert(key) {
            unique.push(item.clone());
        }
    }
    Some(unique.into())
}

/// The function behind `CALL`. Its last argument is the name of the function to run, after a dot if that is a method.
pub(super) fn call<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    let (name, arguments) = (call.args.pop(), std::mem::take(&mut call.args));
    let (name, is_method) = (text(name.as_ref()).trim_start_matches('.'), text(name.as_ref()).starts_with('.'));
    if let ("distinct", [list]) = (name, &arguments[..]) {
        Use::Read.pay_for(&**list)?;
        if let Some(unique) = distinct_scalars(&**list) {
            return Ok(CowVal::owned(unique));
        }
    }
    charge(name, &arguments)?;
    if let Some(result) = library::call_override(name, &arguments)? {
        return Ok(result);
    }

    if !is_method && let Some(function) = library::ENVIRONMENT.find_overload(name, &arguments) {
        return function(arguments);
    }

    // The library runs a method only from a tree, so the arguments become the variables of a small one.
    let (mut scope, mut args) = (call.ptx.new_inner_scope(), Vec::new());
    for (place, argument) in arguments.into_iter().enumerate() {
        scope.add_variable_as_val(format!("@{place}"), argument.into_owned());
        args.push(tree::name(&format!("@{place}")));
    }
    let target =
        is_method.then(|| if name == "range" || args.is_empty() { tree::name("lists") } else { args.remove(0) });
    let expr = Expr::Call(CallExpr { func_name: name.to_owned(), target: target.map(Box::new), args });
    Ok(CowVal::Owned(Value::resolve_val(&tree::node(expr), &scope)?.into_owned()))
}
