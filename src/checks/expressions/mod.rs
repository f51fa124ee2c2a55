//! The `expressions` block: CEL, for what no other check says.

mod admission;
mod bindings;
mod compile;
mod comprehensions;
mod cost;
mod dialect;
mod dispatch;
mod library;
mod patterns;
mod tree;
mod values;
mod variables;

use std::sync::Arc;

use cel::ExecutionError;
use cel::common::types::{CelBool, CelString};
use cel::common::value::Val;

pub(crate) use admission::AdmissionBindings;
pub(crate) use bindings::FleetBindings;
pub(crate) use variables::SETTING as VARIABLES;

use self::compile::Program;
use self::variables::Variable;
use super::{Block, Check, Subject};
use crate::budget;
use crate::document::{Content, Gap, Node, Read};
use crate::kinds::{Kind, Object, Place};
use crate::model::{CheckId, FactKind, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting, Templated};
use crate::values::text::{cut, printable, quoted};

const NAME: Setting = Setting::new("name", Form::Scalar, "Makes the check id `expression/NAME`.").required();
const EXPRESSION: Setting = Setting::new("expression", Form::Scalar, "CEL that must be true.").required();
const MESSAGE: Setting = Setting::new("message", Form::Scalar, "What to tell the author when it is not.");
const MESSAGE_EXPRESSION: Setting = Setting::new(
    "messageExpression",
    Form::Scalar,
    "CEL that gives that message. Where it fails, or gives no single line of text, `message` stands.",
);
/// As in Kubernetes.
const LONGEST_MESSAGE: usize = 5 << 10;

/// Stands for every expression. Each has its own id, with its name in place of `NAME`.
pub(crate) static ID: CheckId = CheckId::new("expression/NAME", &[]);

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "expressions",
        Form::ListOf(&Form::Fields(&[NAME, EXPRESSION, MESSAGE, MESSAGE_EXPRESSION])),
        "These checks are written in CEL, and judge any kind.",
    ),
    view: None,
    ids: &[&ID],
    read: |list| {
        let mut checks = Vec::<Box<dyn Check>>::new();
        let variables = variables::read_all(list.resolver.field(list.node.parent()));
        for entry in list.children() {
            let Some(expression) = read(entry, &variables) else { continue };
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
    message_program: Option<Arc<Program>>,
}

fn read(entry: Field, variables: &[Variable]) -> Option<Expression> {
    let (name_field, source) = (entry.get(&NAME)?, entry.get(&EXPRESSION)?);
    let name = name_field.literal();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        name_field.mistake(format!("{} cannot be part of a check id", quoted(&name)), "use letters, digits and dashes");
    }
    let program = compile(source, variables);
    let message_program = entry.get(&MESSAGE_EXPRESSION).and_then(|source| compile(source, variables));
    let id = ID.renamed(format!("expression/{name}"));
    Some(Expression { id, program: program?, message: entry.get(&MESSAGE).and_then(Field::one), message_program })
}

fn compile(source: Field, variables: &[Variable]) -> Option<Arc<Program>> {
    let (text, resolver) = (source.literal(), source.resolver);
    // Through an anchor, one text may stand in rules with different variables.
    let sources = variables.iter().flat_map(|variable| [&*variable.name, &*variable.source]).chain([&*text]);
    let compiled = resolver.compile_once(source.node, sources.map(Into::into).collect(), || {
        Program::compile(&text, variables).map(Arc::new)
    });
    let program = compiled.map_err(|(message, help)| source.mistake(message, help)).ok()?;
    for name in &program.vars {
        if resolver.noting_labels(|| resolver.require_var(name, source.node)).1 {
            let message = format!(
                "the var {} holds a label of the namespace, which is not filled in for an expression",
                quoted(name)
            );
            source.mistake(message, "read namespaceObject.metadata.labels");
        }
    }
    program.networks.iter().for_each(|name| drop(resolver.network(name, source.node)));
    Some(program)
}

impl Check for Expression {
    fn id(&self) -> &CheckId {
        &self.id
    }

    fn needs(&self) -> Option<(FactKind, Vec<Kind<'static>>)> {
        let mut programs = self.message_program.iter().chain([&self.program]);
        programs.any(|program| program.reads_namespace).then(|| (FactKind::Namespaces, vec![Kind::namespace()]))
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let fields: Vec<Node> =
            self.program.paths.iter().map(|path| path.iter().fold(object.root, |node, key| node.get(key))).collect();
        let scope = || Scope { text: fields.iter().map(|field| field.fingerprint()).collect(), ..Scope::default() };
        if let Err(gap) = self.find_unknown(subject, &fields) {
            out.add_undecided(object.root.follow(&gap.pointer), scope(), *gap);
            return Ok(());
        }
        let truth = |value: &dyn Val| value.downcast_ref::<CelBool>().map(|flag| *flag.inner());
        // An error may hold copies of values, so only its text is kept.
        let result = bindings::evaluate(&self.program, subject, truth).map_err(|error| cause(&error, object));
        if result == Ok(Some(true)) {
            return Ok(());
        }
        let field = fields.iter().find(|field| field.is_written()).or(fields.first()).copied().unwrap_or(object.root);
        if let Some(gap) = self.missing_fact(subject, result.is_err()) {
            out.add_undecided(field, scope(), gap);
            return Ok(());
        }
        let computed = if result == Ok(Some(false)) { self.computed_message(subject) } else { None };
        out.add(field, scope(), move |_| self.wording(subject, computed.as_deref(), &result));
        Ok(())
    }
}

impl Expression {
    /// What the input lacks, and could make true an expression that was not.
    fn missing_fact(&self, subject: &Subject, has_failed: bool) -> Option<Gap> {
        if has_failed
            && self.program.reads_namespace
            && let Err(gap) = subject.admission.namespace(subject)
        {
            return Some(gap.clone());
        }
        if subject.user.is_none() && self.program.reads_of_request("userInfo") {
            return Some(*Gap::unknown(
                "it depends on who sends the object",
                "name the user with --as, and groups with --as-group",
            ));
        }
        None
    }

    /// It runs here, and not with the rest of the text, so that the review pays for it. It never runs on a secret.
    fn computed_message(&self, subject: &Subject) -> Option<String> {
        let program = self.message_program.as_ref().filter(|_| !subject.object.is_secret())?;
        let line = |value: &dyn Val| {
            let text = value.downcast_ref::<CelString>()?.inner().trim();
            ((1..=LONGEST_MESSAGE).contains(&text.len()) && !text.contains('\n')).then(|| text.to_owned())
        };
        bindings::evaluate(program, subject, line).ok()?.inspect(|text| budget::hold(text.len()))
    }

    fn wording(&self, subject: &Subject, computed: Option<&str>, result: &Result<Option<bool>, String>) -> Wording {
        let message = match (computed, &self.message) {
            (Some(message), _) => printable(message).into_owned(),
            (None, Some(message)) => printable(&message.shown(subject)).into_owned(),
            (None, None) => "the expression is not true".to_owned(),
        };
        let message = match result {
            Ok(Some(_)) => message,
            Ok(None) => format!("{message} (its result is no boolean)"),
            Err(cause) => format!("{message} (it failed: {cause})"),
        };
        // Only a cluster knows the defaults of other kinds.
        let may_lack_defaults = subject.review.is_none() && !subject.object.is_primary();
        let advice = match result {
            Err(_) if may_lack_defaults => {
                "write out each field that this reads, even one that the cluster would supply, and "
            }
            Err(_) => "check the fields that this reads, and ",
            Ok(_) => "",
        };
        Wording::new(message, format!("{advice}make this true: {}", printable(&cut(&self.program.one_line, 400))))
    }

    fn find_unknown(&self, subject: &Subject, fields: &[Node]) -> Read<()> {
        let object = subject.object;
        let names_namespace = |path: &Vec<String>| path.starts_with(&["metadata".into(), "namespace".into()]);
        if object.place == Place::Unstated
            && (self.program.paths.iter().any(names_namespace) || self.program.reads_of_request("namespace"))
        {
            object.namespace()?;
        }
        let reads_resource = ["resource", "requestResource"].iter().any(|field| self.program.reads_of_request(field));
        if reads_resource && subject.review.is_none() && object.kind.resource().is_none() {
            let message = format!("only a cluster knows request.resource for a {}", cut(&object.kind.name, 64));
            return Err(Gap::unknown(message, "have the expression read request.kind"));
        }
        if self.program.reads_of_request("name") {
            object.name_field().text_or_empty()?;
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
