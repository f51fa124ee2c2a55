//! The pieces from which an expression is rewritten at load.

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, IdedExpr, ListExpr, LiteralValue};

pub(super) fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

pub(super) fn name(text: &str) -> IdedExpr {
    node(Expr::Ident(text.to_owned()))
}

pub(super) fn flag(value: bool) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Boolean(value.into())))
}

pub(super) fn list(elements: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::List(ListExpr::new(elements)))
}

pub(super) fn call<const N: usize>(function: &str, args: [IdedExpr; N]) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args: args.into() }))
}

/// The body, with a name for a value. That is a loop over nothing, whose accumulator starts as the value.
pub(super) fn bind(variable: &str, value: IdedExpr, body: IdedExpr) -> IdedExpr {
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: list(Vec::new()),
        iter_var: "@unused".to_owned(),
        iter_var2: None,
        accu_var: variable.to_owned(),
        accu_init: value,
        loop_cond: flag(false),
        loop_step: name(variable),
        result: body,
    })))
}

pub(super) fn integer(number: usize) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int((number as i64).into())))
}

pub(super) fn text(text: String) -> IdedExpr {
    node(Expr::Literal(LiteralValue::String(text.into())))
}
