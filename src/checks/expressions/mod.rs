//! The `expressions` block: CEL, for what no other check says.

mod bindings;
mod compile;
mod cost;
mod functions;

use std::sync::Arc;

use cel::{ExecutionError, Value};

use self::compile::Program;
use super::{Block, Check};
use crate::document::{Content, Gap, Node, Read};
use crate::kinds::{Object, Place};
use crate::model::{Manual, Subject, Violation};
use crate::settings::{Field, Form, ObjectNames, Setting, Templated};
use crate::values::text::{cut, hex, printable, quoted};

const NAME: Setting = Setting::new("name", Form::Scalar, "Makes the check id `expression/NAME`.").required();
const EXPRESSION: Setting = Setting::new("expression", Form::Scalar, "CEL that must be true.").required();
const MESSAGE: Setting = Setting::new("message", Form::Scalar, "What to tell the author when it is not.");

pub(super) const MANUAL: Manual = Manual {
    id: "expression/NAME",
    summary: "A CEL expression is not true.",
    detail: "An error, a result that is no boolean and an exceeded cost limit are findings too. \
        The result is unknown if a path of `object` that the expression names holds a placeholder.",
    repair: "",
};

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "expressions",
        Form::ListOf(&Form::Fields(&[NAME, EXPRESSION, MESSAGE])),
        "CEL checks, on any kind.",
    ),
    shapes: &[],
    manuals: &[&MANUAL],
    read: |list| {
        let checks: Vec<_> = list.children().filter_map(|entry| Some((entry, read(entry)?))).collect();
        for (at, (entry, check)) in checks.iter().enumerate() {
            if checks[..at].iter().any(|(_, earlier)| earlier.id == check.id) {
                entry.mistake(format!("this rule has two of {}", check.id), "give each expression its own name");
            }
        }
        checks.into_iter().map(|(_, check)| check).collect()
    },
};

struct Expression {
    id: String,
    program: Arc<Program>,
    message: Option<Templated<String>>,
}

fn read(entry: Field) -> Option<Check> {
    let (name_field, source) = (entry.get(&NAME)?, entry.get(&EXPRESSION)?);
    let name = name_field.literal();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        name_field.mistake(format!("{} cannot be part of a check id", quoted(&name)), "use letters, digits and dashes");
    }
    let text = source.literal();
    let compiled = entry.resolver.compile_once(&text, || Program::compile(&text).map(Arc::new));
    let program = compiled.map_err(|(message, help)| source.mistake(message, help)).ok()?;
    program.vars.iter().for_each(|name| entry.resolver.require_var(name, source.node));
    program.networks.iter().for_each(|name| drop(entry.resolver.network(name, source.node)));

    let id = format!("expression/{name}");
    let expression = Expression { id: id.clone(), program, message: entry.get(&MESSAGE).and_then(Field::one) };
    let check = Check::new(&MANUAL, move |subject, out| {
        expression.judge(subject).into_iter().for_each(|violation| out.add(violation));
        Ok(())
    });
    Some(Check { id: id.into(), ..check })
}

impl Expression {
    fn judge(&self, subject: &Subject) -> Option<Violation> {
        let object = subject.object;
        let fields: Vec<Node> =
            self.program.paths.iter().map(|path| path.iter().fold(object.root, |node, key| node.get(key))).collect();
        let outcome = self.find_unknown(object, &fields).map(|()| bindings::evaluate(&self.program, subject));
        let message = || match &self.message {
            Some(message) => printable(&message.shown(object)).into_owned(),
            None => "the expression is not true".to_owned(),
        };
        let help = || format!("make this true: {}", printable(&cut(&self.program.one_line, 400)));
        let at =
            fields.iter().copied().find(|field| field.is_written()).or(fields.first().copied()).unwrap_or(object.root);
        let violation = match outcome {
            Ok(Ok(Value::Bool(true))) => return None,
            Ok(Ok(Value::Bool(false))) => Violation::new(&MANUAL, at, message(), help()),
            Ok(Ok(_)) => Violation::new(&MANUAL, at, format!("{} (its result is no boolean)", message()), help()),
            Ok(Err(error)) => {
                Violation::new(&MANUAL, at, format!("{} (it failed: {})", message(), cause(&error, object)), help())
            }
            Err(gap) => {
                let message = format!("cannot be decided: {}", gap.message);
                Violation {
                    is_doubt: true,
                    ..Violation::new(&MANUAL, object.root.follow(&gap.pointer), message, gap.remedy)
                }
            }
        };
        let key: String = fields.iter().map(|field| hex(&field.fingerprint())).collect();
        Some(Violation { check: self.id.clone().into(), ..violation.keyed(key) })
    }

    fn find_unknown(&self, object: &Object, fields: &[Node]) -> Read<()> {
        let names_namespace = |path: &Vec<String>| path.starts_with(&["metadata".into(), "namespace".into()]);
        if object.place == Place::Unstated && self.program.paths.iter().any(names_namespace) {
            object.namespace()?;
        }
        let is_unreadable = |node: &Node| node.is_unknown() || matches!(node.content(), Some(Content::Oversized));
        let mut inside = fields.iter().flat_map(|field| std::iter::once(*field).chain(field.descendants()));
        match inside.find(is_unreadable).map(|node| node.mismatch("a value")) {
            Some(gap) if object.is_secret() => {
                Err(Gap::unknown("it depends on a placeholder", gap.remedy).at(gap.pointer))
            }
            gap => gap.map_or(Ok(()), Err),
        }
    }
}

/// The library's errors quote values, so a Secret gets none of them.
fn cause(error: &ExecutionError, object: &Object) -> String {
    match error {
        error if cost::is_exceeded(error) => format!("it passed the cost limit of {}", cost::LIMIT),
        _ if object.is_secret() => "the cause is withheld for a Secret".to_owned(),
        ExecutionError::NoSuchKey(key) => format!("the field {} is absent; read it with has() or .?", quoted(key)),
        other => printable(&cut(&other.to_string(), 200)).into_owned(),
    }
}
