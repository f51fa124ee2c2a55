//! `matches`, `find` and `findAll`, with Go's syntax. Each regular expression is compiled once, not at every call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use cel::common::ast::CallExpr;
use cel::common::types::{CelBool, CelInt, CelList, CelString};
use cel::common::value::{CowVal, Val};
use cel::{ExecutionError, FunctionContext};

use super::cost::{self, Size};
use super::tree;
use crate::budget;
use crate::values::{Regex, Searches, re2};

/// No source text can name these. The first takes a pattern that follows from the policy alone.
pub(super) const SEARCH_FIXED: &str = "@searchFixed";
pub(super) const SEARCH_OPEN: &str = "@searchOpen";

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

pub(super) const NAMES: [&str; 3] = ["matches", "find", "findAll"];

/// Routes a call of one of those to one of ours. The arguments are the text, the pattern, any limit, and the function's name.
pub(super) fn reroute(call: &mut CallExpr, is_fixed: bool) {
    let name = std::mem::replace(&mut call.func_name, if is_fixed { SEARCH_FIXED } else { SEARCH_OPEN }.to_owned());
    call.args.push(tree::text(name));
    if let Some(text) = call.target.take() {
        call.args.insert(0, *text);
    }
}

/// An error quotes the pattern as its author wrote it.
fn compile(pattern: &str, max_bytes: usize) -> Compiled {
    let as_written = |cause| {
        regex_syntax::ast::parse::Parser::new().parse(pattern).map_or_else(|error| error.to_string(), |_| cause)
    };
    Regex::new(&re2::translate(pattern), max_bytes).map(Arc::new).map_err(as_written)
}

impl FixedPatterns {
    fn get(&self, pattern: &str) -> Result<Compiled, ExecutionError> {
        if let Some(known) = self.0.read().ok().and_then(|all| all.get(pattern).cloned()) {
            return Ok(known);
        }
        budget::require_allowance(budget::SET_UP_STEPS);
        cost::pay(0)?;
        let compiled = compile(pattern, Regex::MAX_BYTES);
        if let Ok(mut all) = self.0.write() {
            all.insert(pattern.to_owned(), compiled.clone());
        }
        Ok(compiled)
    }

    /// The function behind `SEARCH_FIXED`.
    pub(super) fn search<'c, 'v>(&self, call: &FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
        search(call, |pattern| self.get(pattern))
    }
}

/// The function behind `SEARCH_OPEN`.
pub(super) fn search_open<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    search(call, |pattern| {
        if let Some(known) = OPEN.with_borrow(|all| all.get(pattern).cloned()) {
            return Ok(known);
        }
        // Each class of a few bytes can be a table of thousands, and ignoring case walks through every letter in it.
        let classes = pattern.matches(['\\', '[']).count();
        let ignores_case = re2::has_flag(pattern, 'i');
        cost::pay(COMPILATION + if ignores_case { classes.saturating_mul(CASE_FOLDING) } else { 0 })?;
        cost::pay_to_make(Size::of_bytes(200 * pattern.len() + 8000 * classes))?;
        let compiled = compile(pattern, MAX_OPEN_BYTES);
        let bytes = compiled.as_ref().map_or(MAX_OPEN_BYTES, |regex| regex.bytes());
        cost::pay_to_make(Size::of_bytes(2 * bytes))?;
        OPEN.with_borrow_mut(|all| all.insert(pattern.to_owned(), compiled.clone()));
        Ok(compiled)
    })
}

fn search<'c, 'v>(
    call: &FunctionContext<'c, 'v>,
    compiled: impl FnOnce(&str) -> Result<Compiled, ExecutionError>,
) -> Result<CowVal<'c, 'v>, ExecutionError> {
    let text_at = |place: usize| call.args.get(place)?.downcast_ref::<CelString>().map(CelString::inner);
    let count = call.args.len().saturating_sub(1);
    let name = text_at(count).unwrap_or_default();
    let limit = match (name, count) {
        ("findAll", 3) => {
            call.args[2].downcast_ref::<CelInt>().map(|limit| usize::try_from(*limit.inner()).unwrap_or(usize::MAX))
        }
        ("findAll", 2) => Some(usize::MAX),
        (_, 2) => Some(1),
        _ => None,
    };
    let (Some(text), Some(pattern), Some(limit)) = (text_at(0), text_at(1), limit) else {
        let types = call.args[..count].iter().map(|argument| argument.get_type().name().to_owned());
        return Err(ExecutionError::no_such_overload(name, types.collect()));
    };
    cost::pay(pattern.len() / 8)?;
    let regex = compiled(pattern)?
        .map_err(|cause| ExecutionError::function_error(name, format!("'{pattern}' not a valid regex:\n{cause}")))?;
    SEARCHES.with_borrow_mut(|all| {
        let series = all.entry(Arc::as_ptr(&regex)).or_default();
        Ok(match name {
            "matches" => CowVal::owned(CelBool::from(regex.is_match(text, series, cost::pay)?)),
            "find" => CowVal::owned(CelString::from(find_all(&regex, text, limit, series)?.pop().unwrap_or_default())),
            _ => {
                let boxed = |found: String| Box::new(CelString::from(found)) as Box<dyn Val>;
                CowVal::owned(CelList::from(Vec::from_iter(
                    find_all(&regex, text, limit, series)?.into_iter().map(boxed),
                )))
            }
        })
    })
}

/// An empty match right after another does not count.
fn find_all(regex: &Regex, text: &str, limit: usize, series: &mut Searches) -> Result<Vec<String>, ExecutionError> {
    let (mut all, mut start, mut last_end) = (Vec::new(), 0, None);
    while all.len() < limit && start <= text.len() {
        let Some(found) = regex.find_from(text, start, series, cost::pay)? else { break };
        cost::pay_to_make(Size::of_values(2) + Size::of_bytes(found.len()))?;
        if !found.is_empty() || last_end != Some(found.start) {
            all.extend(text.get(found.clone()).map(str::to_owned));
        }
        let next_letter = text.get(found.end..).and_then(|rest| rest.chars().next()).map_or(1, char::len_utf8);
        (start, last_end) = (found.end + if found.is_empty() { next_letter } else { 0 }, Some(found.end));
    }
    Ok(all)
}
