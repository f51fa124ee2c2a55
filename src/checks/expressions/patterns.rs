//! `matches`, with each regular expression compiled once. The library's own compiles at every call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use cel::common::ast::CallExpr;
use cel::common::types::{CelBool, CelString};
use cel::common::value::CowVal;
use cel::{ExecutionError, FunctionContext};
use regex_automata::meta::Regex;

use super::cost::{self, Size};

/// No source text can name these. The first takes a pattern that follows from the policy alone.
pub(super) const MATCHES_FIXED: &str = "@matchesFixed";
pub(super) const MATCHES_OPEN: &str = "@matchesOpen";

/// What it costs to compile even a small pattern.
const COMPILATION: usize = 2000 * cost::STEP;
/// The most memory that a pattern which an object has a part in may compile to. That takes about 20 ms.
const MAX_OPEN_BYTES: usize = 2 << 20;

type Compiled = Result<Arc<Regex>, String>;

/// The patterns that follow from one policy alone. There are only so many, and no review pays for compiling them.
#[derive(Default)]
pub(super) struct FixedPatterns(RwLock<HashMap<String, Compiled>>);

thread_local! {
    /// The other patterns of the running evaluation.
    static OPEN: RefCell<HashMap<String, Compiled>> = RefCell::default();
}

pub(super) fn forget_open_patterns() {
    OPEN.take();
}

/// Routes a call of `matches` to one of ours, with its text and its pattern as the arguments.
pub(super) fn reroute(call: &mut CallExpr, is_fixed: bool) {
    call.func_name = if is_fixed { MATCHES_FIXED } else { MATCHES_OPEN }.to_owned();
    if let Some(text) = call.target.take() {
        call.args.insert(0, *text);
    }
}

fn compile(pattern: &str, config: regex_automata::meta::Config) -> Compiled {
    Regex::builder().configure(config).build(pattern).map(Arc::new).map_err(|error| match error.syntax_error() {
        Some(cause) => cause.to_string(),
        None => "it is too large once compiled".to_owned(),
    })
}

impl FixedPatterns {
    fn get(&self, pattern: &str) -> Result<Compiled, ExecutionError> {
        if let Some(known) = self.0.read().ok().and_then(|all| all.get(pattern).cloned()) {
            return Ok(known);
        }
        crate::budget::require_allowance(10 * COMPILATION);
        cost::pay(0)?;
        let compiled = compile(pattern, Regex::config());
        if let Ok(mut all) = self.0.write() {
            all.insert(pattern.to_owned(), compiled.clone());
        }
        Ok(compiled)
    }

    /// The function behind `MATCHES_FIXED`.
    pub(super) fn matches<'c, 'v>(&self, call: &FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
        matches(call, |pattern| self.get(pattern))
    }
}

/// The function behind `MATCHES_OPEN`.
pub(super) fn matches_open<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    matches(call, |pattern| {
        if let Some(known) = OPEN.with_borrow(|all| all.get(pattern).cloned()) {
            return Ok(known);
        }
        // Each Unicode class of a few bytes is a table of thousands, even before it is compiled.
        cost::pay(COMPILATION)?;
        cost::pay_to_make(Size {
            values: 0,
            bytes: 200 * pattern.len() + 8000 * pattern.matches(['\\', '[']).count(),
        })?;
        let compiled = compile(pattern, Regex::config().nfa_size_limit(Some(MAX_OPEN_BYTES)));
        let bytes = compiled.as_ref().map_or(MAX_OPEN_BYTES, |regex| regex.memory_usage());
        cost::pay_to_make(Size { values: 0, bytes: 2 * bytes })?;
        OPEN.with_borrow_mut(|all| all.insert(pattern.to_owned(), compiled.clone()));
        Ok(compiled)
    })
}

fn matches<'c, 'v>(
    call: &FunctionContext<'c, 'v>,
    compiled: impl FnOnce(&str) -> Result<Compiled, ExecutionError>,
) -> Result<CowVal<'c, 'v>, ExecutionError> {
    let texts: Option<Vec<_>> = call.args.iter().map(|text| Some(text.downcast_ref::<CelString>()?.inner())).collect();
    let Some(&[text, pattern]) = texts.as_deref() else {
        let types = call.args.iter().map(|argument| argument.get_type().name().to_owned());
        return Err(ExecutionError::no_such_overload("matches", types.collect()));
    };
    cost::pay(pattern.len() / 8)?;
    let regex = compiled(pattern)?.map_err(|cause| {
        ExecutionError::function_error("matches", format!("'{pattern}' not a valid regex:\n{cause}"))
    })?;
    cost::pay(crate::settings::search_steps(text, pattern))?;
    Ok(CowVal::owned(CelBool::from(regex.is_match(text))))
}
