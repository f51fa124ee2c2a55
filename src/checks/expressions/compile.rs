//! Parsing an expression, and finding at load what it names.

use std::collections::BTreeMap;
use std::sync::Arc;

use cel::ExecutionError;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue};
use indexmap::IndexSet;

use super::cost::{self, Use};
use super::variables::{self, Variable};
use super::{bindings, dialect, dispatch, library, patterns};
use crate::values::text::{cut, on_one_line, quoted, suggestion};

const LONGEST_SOURCE: usize = 16 << 10;
const DEEPEST_NESTING: u16 = 32;
/// The parser needs about 100 KiB of stack for each level.
const PARSER_STACK: usize = 64 << 20;
/// Names that may stand alone, or before a dot, and are no variables.
const BUILT_IN: &[&str] = &[
    "optional",
    "math",
    "base64",
    "strings",
    "lists",
    "sets",
    "format",
    "net",
    "google",
    "optional_type",
    "ip",
    "int",
    "uint",
    "double",
    "bool",
    "string",
    "bytes",
    "list",
    "map",
    "null_type",
    "type",
];

/// What is wrong, and what to do.
type Diagnostic = (String, String);

#[derive(Default)]
pub(super) struct Program {
    pub(super) tree: IdedExpr,
    pub(super) one_line: String,
    /// The longest fixed paths of `object` that it names.
    pub(super) paths: Vec<Vec<String>>,
    pub(super) vars: Vec<String>,
    pub(super) networks: Vec<String>,
    pub(super) reads_old_object: bool,
    pub(super) reads_namespace: bool,
    /// The longest fixed paths of `request` that it names.
    pub(super) request_paths: Vec<Vec<String>>,
    /// The variables that it uses, directly or through others, by their places in the rule. The fields above hold what those read too.
    pub(super) variables: BTreeMap<usize, (String, Arc<Program>)>,
    /// How many operations it has, with each loop's body counted once.
    pub(super) steps: usize,
}

impl Program {
    pub(super) fn compile(source: &str, variables: &[Variable]) -> Result<Self, Diagnostic> {
        if source.len() > LONGEST_SOURCE {
            return Err(("the expression is longer than 16 KiB".to_owned(), "split it into several".to_owned()));
        }
        let failed = || ("the expression could not be parsed".to_owned(), "simplify it".to_owned());
        std::thread::scope(|scope| {
            let parser = std::thread::Builder::new()
                .stack_size(PARSER_STACK)
                .spawn_scoped(scope, || Self::parse(source, variables));
            parser.map_err(|_| failed())?.join().map_err(|_| failed())?
        })
    }

    /// Whether it may read this field of `request`.
    pub(super) fn reads_of_request(&self, field: &str) -> bool {
        self.request_paths.iter().any(|path| path.first().is_none_or(|first| first == field))
    }

    fn parse(source: &str, variables: &[Variable]) -> Result<Self, Diagnostic> {
        let mut tree =
            library::ENVIRONMENT.parser().max_recursion_depth(DEEPEST_NESTING).parse(source).map_err(|errors| {
                let first = errors
                    .errors
                    .first()
                    .map(|error| format!("{} (at {}:{} of it)", error.msg, error.pos.0, error.pos.1));
                let help =
                    format!("write CEL that nests at most {DEEPEST_NESTING} levels; variables are `vars.NAME` here");
                (format!("the expression is not valid: {}", cut(&first.unwrap_or_default(), 300)), help)
            })?;
        let probe = library::context(Arc::default(), Arc::default());
        let mut walk = Walk { program: Self::default(), locals: Vec::new(), probe, variables, object_reads: 0 };
        walk.visit(&mut tree)?;
        Ok(Self { tree, one_line: on_one_line(source), ..walk.program })
    }
}

fn literal_text(expression: &IdedExpr) -> Option<String> {
    if let Expr::Literal(LiteralValue::String(text)) = &expression.expr { Some(text.inner().to_owned()) } else { None }
}

/// `object.a['b'].?c` as its variable and keys, and whether any step may find nothing.
fn fixed_path(expression: &IdedExpr) -> Option<(Vec<String>, bool)> {
    let (parent, key, is_optional) = match &expression.expr {
        Expr::Ident(name) => return Some((vec![name.clone()], false)),
        Expr::Select(select) => (&*select.operand, select.field.clone(), select.test),
        Expr::Call(CallExpr { func_name, args, .. }) if matches!(&**func_name, "_[_]" | "_[?_]" | "_?._") => {
            (args.first()?, literal_text(args.get(1)?)?, func_name.contains('?'))
        }
        _ => return None,
    };
    let (mut path, was_optional) = fixed_path(parent)?;
    path.push(key);
    Some((path, was_optional || is_optional))
}

/// Whether a call is like `object.?a.orValue([])`, which most are.
fn has_plain_default(call: &CallExpr) -> bool {
    let cannot_fail = |argument: &IdedExpr| match &argument.expr {
        Expr::Literal(_) => true,
        Expr::List(list) => list.elements.is_empty(),
        Expr::Map(map) => map.entries.is_empty(),
        _ => false,
    };
    call.target.as_deref().and_then(fixed_path).is_some_and(|(_, is_optional)| is_optional)
        && call.args.iter().all(cannot_fail)
}

/// A variable of a loop.
struct Local {
    name: String,
    /// Whether an object has a part in its value.
    is_from_object: bool,
}

/// A walk notes what an expression names, and makes it pay for its work.
struct Walk<'v> {
    variables: &'v [Variable],
    program: Program,
    locals: Vec<Local>,
    probe: cel::Context<'static, 'static>,
    /// How often the parts so far have read an object, directly or through a local.
    object_reads: usize,
}

/// What a call does with its first operand, and with its others. `None` costs the same whatever the size.
fn operand_uses(call: &CallExpr, is_function: bool) -> [Option<Use>; 2] {
    let has_literal = call.args.iter().any(|operand| matches!(operand.expr, Expr::Literal(_)));
    let accumulates =
        matches!(call.args.first(), Some(IdedExpr { expr: Expr::Ident(name), .. }) if name.starts_with('@'));
    match &*call.func_name {
        "_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_" if has_literal => [None, None],
        "_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_" => [Some(Use::Compare); 2],
        "@in" => [Some(Use::Compare), Some(Use::Search)],
        "_[_]" | "_[?_]" => [None, Some(Use::Read)],
        // The library appends to a loop's result in place, but only if the call keeps this shape.
        "_+_" if accumulates => [None, None],
        "_+_" => [Some(Use::Add); 2],
        "_-_" | "_*_" | "_/_" | "_%_" => [Some(Use::Read); 2],
        dialect::IN_UTC | dialect::AS_DURATION => [Some(Use::Read); 2],
        "size" => [Some(Use::Measure); 2],
        "orValue" | "or" | "value" | "hasValue" | "dyn" | "type" | "of" | "ofNonZeroValue" => [Some(Use::Copy); 2],
        _ => [is_function.then_some(Use::Read); 2],
    }
}

/// A short literal costs no more than the step that it is in.
fn charge(operand: &mut IdedExpr, used: Use) {
    if !matches!(operand.expr, Expr::Literal(_)) || literal_text(operand).is_some_and(|text| text.len() > 64) {
        cost::wrap(operand, used);
    }
}

impl Walk<'_> {
    fn visit(&mut self, expression: &mut IdedExpr) -> Result<(), Diagnostic> {
        self.program.steps += 1;
        dialect::rewrite_call(expression, has_plain_default);
        match fixed_path(expression) {
            Some((path, _)) if path.first().is_some_and(|name| name == "variables" && self.local(name).is_none()) => {
                let name = path.get(1).map_or("", String::as_str);
                self.note_variable(name)?;
                variables::rewrite_path(expression, name);
            }
            Some((path, is_optional)) => self.note_path(&path, is_optional)?,
            None => self.visit_parts(expression)?,
        }
        dialect::rewrite_has(expression);
        Ok(())
    }

    fn visit_parts(&mut self, expression: &mut IdedExpr) -> Result<(), Diagnostic> {
        match &mut expression.expr {
            Expr::Call(call) => self.visit_call(call),
            Expr::Select(select) => self.visit(&mut select.operand),
            Expr::List(list) => list.elements.iter_mut().try_for_each(|element| self.visit_for(element, Use::Copy)),
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => {
                    self.visit_for(&mut entry.key, Use::Read).and_then(|()| self.visit_for(&mut entry.value, Use::Copy))
                }
                _ => Ok(()),
            }),
            Expr::Comprehension(looped) => self.visit_loop(looped),
            Expr::Struct(_) => Err(("an expression cannot build a message".to_owned(), "use a map".to_owned())),
            _ => Ok(()),
        }
    }

    fn visit_for(&mut self, operand: &mut IdedExpr, used: Use) -> Result<(), Diagnostic> {
        self.visit(operand)?;
        charge(operand, used);
        Ok(())
    }

    fn visit_loop(&mut self, looped: &mut ComprehensionExpr) -> Result<(), Diagnostic> {
        let reads_before = self.object_reads;
        self.visit(&mut looped.iter_range)?;
        self.visit_for(&mut looped.accu_init, Use::Copy)?;
        let (outer, steps_before, is_from_object) =
            (self.locals.len(), self.program.steps, self.object_reads > reads_before);
        self.locals
            .extend([&looped.iter_var, &looped.accu_var].map(|name| Local { name: name.clone(), is_from_object }));
        for part in [&mut looped.loop_cond, &mut looped.loop_step, &mut looped.result] {
            self.visit(part)?;
        }
        self.locals.truncate(outer);
        cost::wrap(&mut looped.iter_range, Use::Loop(self.program.steps - steps_before));
        Ok(())
    }

    fn local(&self, name: &str) -> Option<&Local> {
        self.locals.iter().rfind(|local| local.name == name)
    }

    fn note_variable(&mut self, name: &str) -> Result<(), Diagnostic> {
        let Some((place, variable)) = self.variables.iter().enumerate().find(|(_, variable)| variable.name == name)
        else {
            let known = suggestion(name, self.variables.iter().map(|variable| &*variable.name));
            let help = format!("write variables.NAME, for one that comes earlier in the rule's `variables`; {known}");
            return Err((format!("the expression names the unknown variable {}", quoted(name)), help));
        };
        let (own, its) = (&mut self.program, &variable.program);
        self.object_reads += usize::from(
            its.reads_old_object || its.reads_namespace || !its.paths.is_empty() || !its.request_paths.is_empty(),
        );
        if own.variables.insert(place, (variable.name.clone(), its.clone())).is_some() {
            return Ok(());
        }
        own.variables.extend(its.variables.clone());
        own.reads_old_object |= its.reads_old_object;
        own.reads_namespace |= its.reads_namespace;
        for (own, its) in [(&mut own.paths, &its.paths), (&mut own.request_paths, &its.request_paths)] {
            *own = Vec::from_iter(IndexSet::<_>::from_iter(own.iter().chain(its).cloned()));
        }
        Ok(())
    }

    fn note_path(&mut self, path: &[String], is_optional: bool) -> Result<(), Diagnostic> {
        let Some((name, keys)) = path.split_first() else { return Ok(()) };
        if let Some(local) = self.local(name) {
            self.object_reads += usize::from(local.is_from_object);
            return Ok(());
        }
        self.object_reads += usize::from(matches!(&**name, "object" | "oldObject" | "request" | "namespaceObject"));
        match &**name {
            "object" => self.program.paths.push(keys.to_vec()),
            "oldObject" => self.program.reads_old_object = true,
            "namespaceObject" => self.program.reads_namespace = true,
            "request" => self.program.request_paths.push(keys.to_vec()),
            "params" | "authorizer" => {
                let help = match &**name {
                    "params" => "put the parameters under `vars`, and read them as vars.NAME",
                    _ => "select the senders with `users` or `groups`, or read request.userInfo",
                };
                return Err((
                    format!("fleetgate has no `{name}`, as a ValidatingAdmissionPolicy has"),
                    help.to_owned(),
                ));
            }
            "vars" if !is_optional => self.program.vars.extend(keys.first().cloned()),
            known if bindings::NAMES.contains(&known) || BUILT_IN.contains(&known) => {}
            unknown => {
                return Err((
                    format!("the expression names the unknown {}", quoted(unknown)),
                    suggestion(unknown, bindings::NAMES),
                ));
            }
        }
        Ok(())
    }

    fn is_namespace(&self, target: &IdedExpr) -> bool {
        matches!(&target.expr, Expr::Ident(name) if BUILT_IN.contains(&&**name) && self.local(name).is_none())
    }

    fn visit_call(&mut self, call: &mut CallExpr) -> Result<(), Diagnostic> {
        let name = call.func_name.clone();
        let is_function = name.starts_with(char::is_alphabetic);
        let is_search = patterns::NAMES.contains(&&*name);
        if name == "inNetwork" {
            self.program.networks.extend(call.args.get(1).and_then(literal_text));
        }
        let has_value_target = call.target.as_deref().is_some_and(|target| !self.is_namespace(target));
        // For each operand, whether an object has no part in it.
        let mut are_fixed = Vec::new();
        for operand in call.target.as_deref_mut().filter(|_| has_value_target).into_iter().chain(&mut call.args) {
            let reads_before = self.object_reads;
            self.visit(operand)?;
            are_fixed.push(self.object_reads == reads_before);
        }
        if is_function && !is_search {
            self.require_function(call)?;
        }
        if is_search {
            patterns::reroute(call, are_fixed.get(1) == Some(&true));
        } else if !dispatch::reroute(call) {
            let uses = operand_uses(call, is_function);
            let operands = call.target.as_deref_mut().filter(|_| has_value_target).into_iter().chain(&mut call.args);
            for (place, operand) in operands.enumerate() {
                uses[place.min(1)].into_iter().for_each(|used| charge(operand, used));
            }
        }
        Ok(())
    }

    /// The library finds a misspelt function only when it runs, so run it on nulls.
    fn require_function(&self, call: &CallExpr) -> Result<(), Diagnostic> {
        let null = || IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) };
        let target = call
            .target
            .as_ref()
            .map(|target| if self.is_namespace(target) { target.clone() } else { Box::new(null()) });
        let trial =
            CallExpr { func_name: call.func_name.clone(), target, args: call.args.iter().map(|_| null()).collect() };
        match self.probe.resolve(&IdedExpr { id: 0, expr: Expr::Call(trial) }) {
            Err(ExecutionError::UndeclaredReference(_)) => Err((
                format!("the expression calls the unknown function {}", quoted(&call.func_name)),
                "see the functions in docs/expressions.md".to_owned(),
            )),
            _ => Ok(()),
        }
    }
}
