//! Forms that the `cel` crate evaluates otherwise than Kubernetes does. At load, each becomes one that gives the same result.

use cel::common::ast::{CallExpr, Expr, IdedExpr};
use cel::common::types::{CelBool, CelOptional, Kind};
use cel::common::value::CowVal;
use cel::{ExecutionError, FunctionContext};

use super::cost::Use;
use super::tree::{self, bind, call, name};

/// No source text can name these.
pub(super) const HAS: &str = "@has";
pub(super) const AS_OPTIONAL: &str = "@asOptional";
pub(super) const IN_UTC: &str = "@inUTC";
pub(super) const AS_DURATION: &str = "@asDuration";
const RECEIVER: &str = "@receiver";

const TIME_GETTERS: [&str; 8] =
    ["getFullYear", "getMonth", "getDayOfYear", "getDayOfMonth", "getDate", "getDayOfWeek", "getHours", "getMinutes"];

/// `has(x.f)` is false, and no error, where `x` is null or a scalar. So `has(oldObject.spec)` works on a creation.
pub(super) fn rewrite_has(expression: &mut IdedExpr) {
    if let Expr::Select(select) = &mut expression.expr
        && select.test
    {
        *expression = call(HAS, [std::mem::take(&mut *select.operand), tree::text(select.field.clone())]);
    }
}

/// `is_plain` says that the receiver is certainly optional, and that no argument can fail.
pub(super) fn rewrite_call(expression: &mut IdedExpr, is_plain: impl Fn(&CallExpr) -> bool) {
    let Expr::Call(own) = &mut expression.expr else { return };
    match (&*own.func_name, own.args.len()) {
        // With no zone they count in UTC, and not at the timestamp's own offset.
        (getter, 0) if TIME_GETTERS.contains(&getter) => {
            own.target = own.target.take().map(|target| Box::new(call(IN_UTC, [*target])));
        }
        // The crate stops at the first text that it cannot read, and would take `1h30d` for an hour.
        ("duration", 1) if own.target.is_none() => {
            own.args = Vec::from_iter(own.args.pop().map(|text| call(AS_DURATION, [text])))
        }
        // The argument is evaluated only if it is needed, and `orValue` takes a receiver that is not optional.
        ("or" | "orValue", 1) if own.target.is_some() && !is_plain(own) => {
            let method = |function: &str| {
                let (func_name, target) = (function.to_owned(), Some(Box::new(name(RECEIVER))));
                tree::node(Expr::Call(CallExpr { func_name, target, args: Vec::new() }))
            };
            let (receiver, other) = (own.target.take().unwrap_or_default(), own.args.pop().unwrap_or_default());
            let present = if own.func_name == "or" { name(RECEIVER) } else { method("value") };
            *expression =
                bind(RECEIVER, call(AS_OPTIONAL, [*receiver]), call("_?_:_", [method("hasValue"), present, other]));
        }
        _ => {}
    }
}

/// The function behind `HAS`.
pub(super) fn has<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    let [operand, field] = &call.args[..] else { return Err(ExecutionError::MissingArgumentOrTarget) };
    let operand = operand.downcast_ref::<CelOptional>().map_or(Some(&**operand), CelOptional::option);
    if operand.is_some_and(|operand| operand.get_type().kind() == Kind::List) {
        return Err(ExecutionError::function_error("has", "a list has no fields"));
    }
    let is_there = operand.and_then(|operand| operand.as_indexer()).is_some_and(|map| map.get(&**field).is_ok());
    Ok(CowVal::owned(CelBool::from(is_there)))
}

/// The function behind `AS_OPTIONAL`.
pub(super) fn as_optional<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    let value = call.args.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    if value.downcast_ref::<CelOptional>().is_some() {
        return Ok(value);
    }
    Use::Copy.pay_for(&*value)?;
    Ok(CowVal::owned(CelOptional::of(value.into_owned())))
}
