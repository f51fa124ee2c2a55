//! The `expressions` block: CEL, for what no other check says.

mod bindings;
mod compile;
mod cost;
mod costly;
mod functions;
mod patterns;
mod values;

use std::sync::Arc;

use cel::ExecutionError;

pub(crate) use bindings::FleetBindings;

use self::compile::Program;
use super::{Block, Check, Subject};
use crate::document::{Content, Gap, Node, Read};
use crate::kinds::{Object, Place};
use crate::model::{CheckId, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting, Templated};
use crate::values::text::{cut, printable, quoted};

const NAME: Setting = Setting::new("name", Form::Scalar, "Makes the check id `expression/NAME`.").required();
const EXPRESSION: Setting = Setting::new("expression", Form::Scalar, "CEL that must be true.").required();
const MESSAGE: Setting = Setting::new("message", Form::Scalar, "What to tell the author when it is not.");

/// Stands for every expression. Each has its own id, with its name in place of `NAME`.
pub(crate) static ID: CheckId = CheckId::new("expression/NAME", &[]);

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "expressions",
        Form::ListOf(&Form::Fields(&[NAME, EXPRESSION, MESSAGE])),
        "These checks are written in CEL, and judge any kind.",
    ),
    view: None,
    ids: &[&ID],
    read: |list| {
        let mut checks = Vec::<Box<dyn Check>>::new();
        for entry in list.children() {
            let Some(expression) = read(entry) else { continue };
            if checks.iter().any(|earlier| *earlier.id() == expression.id) {
                entry.mistake(format!("this rule has two of {}", expression.id), "give each expression its own name");
            }
            checks.push(Box::new(expression));
        }
        checks
    },
};

struct Expression {
    id: CheckId,
    program: Arc<Program>,
    message: Option<Templated<String>>,
}

fn read(entry: Field) -> Option<Expression> {
    let (name_field, source) = (entry.get(&NAME)?, entry.get(&EXPRESSION)?);
    let name = name_field.literal();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        name_field.mistake(format!("{} cannot be part of a check id", quoted(&name)), "use letters, digits and dashes");
    }
    let text = source.literal();
    let compiled =
        entry.resolver.compile_once(source.node, vec![text.as_ref().into()], || Program::compile(&text).map(Arc::new));
    let program = compiled.map_err(|(message, help)| source.mistake(message, help)).ok()?;
    program.vars.iter().for_each(|name| entry.resolver.require_var(name, source.node));
    program.networks.iter().for_each(|name| drop(entry.resolver.network(name, source.node)));

    let id = ID.renamed(format!("expression/{name}"));
    Some(Expression { id, program, message: entry.get(&MESSAGE).and_then(Field::one) })
}

impl Check for Expression {
    fn id(&self) -> &CheckId {
        &self.id
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let fields: Vec<Node> =
            self.program.paths.iter().map(|path| path.iter().fold(object.root, |node, key| node.get(key))).collect();
        let scope = || Scope { text: fields.iter().map(|field| field.fingerprint()).collect(), ..Scope::default() };
        if let Err(gap) = self.find_unknown(object, &fields) {
            out.add_undecided(object.root.follow(&gap.pointer), scope(), *gap);
            return Ok(());
        }
        // An error may hold copies of values, so only its text is kept.
        let result = bindings::evaluate(&self.program, subject).map_err(|error| cause(&error, object));
        if result != Ok(Some(true)) {
            let field = fields.iter().find(|field| field.is_written()).or(fields.first());
            out.add(field.copied().unwrap_or(object.root), scope(), move |_| self.wording(subject, &result));
        }
        Ok(())
    }
}

impl Expression {
    fn wording(&self, subject: &Subject, result: &Result<Option<bool>, String>) -> Wording {
        let message = match &self.message {
            Some(message) => printable(&message.shown(subject)).into_owned(),
            None => "the expression is not true".to_owned(),
        };
        let message = match result {
            Ok(Some(_)) => message,
            Ok(None) => format!("{message} (its result is no boolean)"),
            Err(cause) => format!("{message} (it failed: {cause})"),
        };
        Wording::new(message, format!("make this true: {}", printable(&cut(&self.program.one_line, 400))))
    }

    fn find_unknown(&self, object: &Object, fields: &[Node]) -> Read<()> {
        let names_namespace = |path: &Vec<String>| path.starts_with(&["metadata".into(), "namespace".into()]);
        if object.place == Place::Unstated && self.program.paths.iter().any(names_namespace) {
            object.namespace()?;
        }
        if !object.root.has_placeholders() && !object.root.has_oversized_part() {
            return Ok(());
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

/// The library's errors quote values, so an object that holds a secret gets none of them.
fn cause(error: &ExecutionError, object: &Object) -> String {
    match error {
        error if cost::is_exceeded(error) => format!("it passed the cost limit of {}", cost::LIMIT),
        _ if object.is_secret() => format!("the cause is withheld for a {}", object.kind.name),
        ExecutionError::NoSuchKey(key) => format!("the field {} is absent; read it with has() or .?", quoted(key)),
        other => printable(&cut(&other.to_string(), 200)).into_owned(),
    }
}
