//! A limit on the work of one evaluation, which the CEL library lacks.
//!
//! At load, each loop's range and each function's argument is wrapped in a call that charges for its size.

use std::cell::Cell;

use cel::common::ast::{CallExpr, Expr, IdedExpr, LiteralValue};
use cel::common::value::CowVal;
use cel::{ExecutionError, FunctionContext};

pub(super) const LIMIT: u64 = 1_000_000;
/// No source text can name it.
pub(super) const CHARGE: &str = "@charge";
/// Charges are in sixteenths, so that a byte of a string can cost less than a step.
pub(super) const STEP: i64 = 16;

thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(0) };
}

fn exceeded() -> Option<ExecutionError> {
    (SPENT.get() > LIMIT * STEP.unsigned_abs()).then(|| ExecutionError::function_error(CHARGE, "over the limit"))
}

pub(super) fn is_exceeded(error: &ExecutionError) -> bool {
    matches!(error, ExecutionError::FunctionError { function, .. } if function == CHARGE)
}

/// The total is looked at again afterwards, because `|| true` swallows an error.
pub(super) fn metered<T>(evaluate: impl FnOnce() -> Result<T, ExecutionError>) -> Result<T, ExecutionError> {
    SPENT.set(0);
    let result = evaluate();
    exceeded().map_or(result, Err)
}

/// Makes `expression` cost `price` for each of its items or bytes.
pub(super) fn wrap(expression: &mut IdedExpr, price: i64) {
    let id = expression.id;
    let price = IdedExpr { id, expr: Expr::Literal(LiteralValue::Int(price.into())) };
    let args = vec![std::mem::take(expression), price];
    *expression = IdedExpr { id, expr: Expr::Call(CallExpr { func_name: CHARGE.to_owned(), target: None, args }) };
}

pub(super) fn charge<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    let (Some(price), Some(value)) = (call.args.pop(), call.args.pop()) else {
        return Err(ExecutionError::MissingArgumentOrTarget);
    };
    let Ok(cel::Value::Int(price)) = cel::Value::try_from(price.as_ref()) else {
        return Err(ExecutionError::MissingArgumentOrTarget);
    };
    let size = value.as_sizer().map_or(0, |sized| *sized.size().inner());
    SPENT.set(SPENT.get().saturating_add(size.saturating_mul(price).unsigned_abs()));
    exceeded().map_or(Ok(value), Err)
}
