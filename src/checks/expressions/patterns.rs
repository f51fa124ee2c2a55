//! `matches`, with each regular expression compiled once. The library's own compiles at every call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use cel::common::ast::CallExpr;
use cel::common::types::{CelBool, CelString};
use cel::common::value::CowVal;
use cel::{ExecutionError, FunctionContext};

use super::cost::{self, Size};
use crate::budget;
use crate::values::{Regex, Searches};

/// No source text can name these. The first takes a pattern that follows from the policy alone.
pub(super) const MATCHES_FIXED: &str = "@matchesFixed";
pub(super) const MATCHES_OPEN: &str = "@matchesOpen";

/// What it costs to compile even a small pattern.
const COMPILATION: usize = 2000 * cost::STEP;
const CASE_FOLDING: usize = 600_000;
/// The most memory that a pattern which an object has a part in may compile to. That takes about 20 ms.
const MAX_OPEN_BYTES: usize = 2 << 20;

type Compiled = Result<Arc<Regex>, String>;

/// The patterns that follow from one policy alone. There are only so many, and no review pays for compiling them.
#[derive(Default)]
pub(super) struct FixedPatterns(RwLock<HashMap<String, Compiled>>);

thread_local! {
    /// The other patterns of the running evaluation.
    static OPEN: RefCell<HashMap<String, Compiled>> = RefCell::default();
    /// The searches of the running evaluation, by their pattern's place in memory.
    static SEARCHES: RefCell<HashMap<*const Regex, Searches>> = RefCell::default();
}

pub(super) fn end_evaluation() {
    OPEN.take();
    SEARCHES.take();
}

/// Routes a call of `matches` to one of ours, with its text and its pattern as the arguments.
pub(super) fn reroute(call: &mut CallExpr, is_fixed: bool) {
    call.func_name = if is_fixed { MATCHES_FIXED } else { MATCHES_OPEN }.to_owned();
    if let Some(text) = call.target.take() {
        call.args.insert(0, *text);
    }
}

impl FixedPatterns {
    fn get(&self, pattern: &str) -> Result<Compiled, ExecutionError> {
        if let Some(known) = self.0.read().ok().and_then(|all| all.get(pattern).cloned()) {
            return Ok(known);
        }
        budget::require_allowance(budget::SET_UP_STEPS);
        cost::pay(0)?;
        let compiled = Regex::new(pattern, Regex::MAX_BYTES).map(Arc::new);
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
        // Each class of a few bytes can be a table of thousands, and ignoring case walks through every letter in it.
        let classes = pattern.matches(['\\', '[']).count();
        let ignores_case = pattern
            .split("(?")
            .skip(1)
            .any(|rest| rest.split([':', ')']).next().is_some_and(|flags| flags.contains('i')));
        cost::pay(COMPILATION + if ignores_case { classes.saturating_mul(CASE_FOLDING) } else { 0 })?;
        cost::pay_to_make(Size::of_bytes(200 * pattern.len() + 8000 * classes))?;
        let compiled = Regex::new(pattern, MAX_OPEN_BYTES).map(Arc::new);
        let bytes = compiled.as_ref().map_or(MAX_OPEN_BYTES, |regex| regex.bytes());
        cost::pay_to_make(Size::of_bytes(2 * bytes))?;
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
    let is_match =
        SEARCHES.with_borrow_mut(|all| regex.is_match(text, all.entry(Arc::as_ptr(&regex)).or_default(), cost::pay))?;
    Ok(CowVal::owned(CelBool::from(is_match)))
}
