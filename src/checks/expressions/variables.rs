//! A rule's `variables`: named expressions that its other expressions use, as in a ValidatingAdmissionPolicy.

use std::sync::Arc;

use cel::common::ast::{CallExpr, Expr, IdedExpr};

use super::compile::Program;
use super::tree::{self, call, list, name};
use super::{cost, dialect};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;

const NAME: Setting = Setting::new("name", Form::Scalar, "Expressions read it as `variables.NAME`.").required();
const EXPRESSION: Setting =
    Setting::new("expression", Form::Scalar, "CEL, which may use earlier variables.").required();
pub(crate) const SETTING: Setting = Setting::new(
    "variables",
    Form::ListOf(&Form::Fields(&[NAME, EXPRESSION])),
    "Named parts of this rule's expressions.",
);
/// Each expression holds a list of those that it needs.
const MOST_VARIABLES: usize = 256;

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) source: String,
    pub(super) program: Arc<Program>,
}

pub(super) fn read_all(rule: Field) -> Vec<Variable> {
    let mut all = Vec::<Variable>::new();
    for entry in rule.get(&SETTING).into_iter().flat_map(Field::children) {
        let Some((field, source)) = entry.get(&NAME).zip(entry.get(&EXPRESSION)) else { continue };
        let name = field.literal().into_owned();
        if all.iter().any(|earlier| earlier.name == name) {
            field.mistake(format!("a variable named {} comes earlier", quoted(&name)), "give each its own name");
        }
        if all.len() == MOST_VARIABLES {
            entry.mistake(format!("this rule has more than {MOST_VARIABLES} variables"), "split it into several rules");
            break;
        }
        // One with a mistake keeps its name, so that its users get no second one.
        let program = super::compile(source, &all).unwrap_or_default();
        all.push(Variable { name, source: source.literal().into_owned(), program });
    }
    all
}

/// The name under which a variable's value is bound. No source text can name it.
pub(super) fn bound_name(variable: &str) -> String {
    format!("@variables.{variable}")
}

/// Makes a path that starts at `variables.NAME` start at that variable's value.
pub(super) fn rewrite_path(path: &mut IdedExpr, variable: &str) {
    let (parent, is_test, is_optional) = match &mut path.expr {
        Expr::Select(select) => (&mut *select.operand, select.test, false),
        Expr::Call(CallExpr { func_name, args, .. }) if !args.is_empty() => {
            (&mut args[0], false, func_name.contains('?'))
        }
        _ => return,
    };
    if !matches!(parent.expr, Expr::Ident(_)) {
        return rewrite_path(parent, variable);
    }
    let value = name(&bound_name(variable));
    *path = if is_test {
        // It is true, unless the variable fails.
        let mut counted = list(vec![value]);
        cost::wrap(&mut counted, cost::Use::Copy);
        call("_==_", [call("size", [counted]), tree::integer(1)])
    } else if is_optional {
        call(dialect::AS_OPTIONAL, [value])
    } else {
        value
    };
}
