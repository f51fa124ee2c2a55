//! Loops with two variables, which the `cel` crate lacks.
//!
//! Each becomes a loop with one variable over the range's entries, whose body first names the key and the value.

use std::collections::HashMap;

use cel::common::ast::{ComprehensionExpr, Expr, IdedExpr};
use cel::common::types::{CelInt, CelList, CelMap, CelMapKey, Kind};
use cel::common::value::{CowVal, Val};
use cel::parser::Macro;
use cel::{DeclarationError, Env, ExecutionError, FunctionContext};

use super::cost::{self, Size, Use};
use super::tree::{self, bind, call, flag, list, name, node};

/// No source text can name these.
pub(super) const ENTRIES: &str = "@entries";
pub(super) const MERGE: &str = "@merge";
const ENTRY: &str = "@entry";
const RESULT: &str = "@result";

/// The parts of a call such as `range.transformList(key, value, filter, body)`.
struct Loop {
    range: IdedExpr,
    variables: [String; 2],
    filter: Option<IdedExpr>,
    body: IdedExpr,
}

impl Loop {
    fn naming_entry(variables: &[String; 2], body: IdedExpr) -> IdedExpr {
        let part = |place| call("_[_]", [name(ENTRY), tree::integer(place)]);
        bind(&variables[0], part(0), bind(&variables[1], part(1), body))
    }

    /// `step` makes the next result from the body's value.
    fn fold(self, start: IdedExpr, goes_on: IdedExpr, step: impl FnOnce(IdedExpr) -> IdedExpr) -> IdedExpr {
        let mut loop_step = step(Self::naming_entry(&self.variables, self.body));
        if let Some(filter) = self.filter {
            loop_step = call("_?_:_", [Self::naming_entry(&self.variables, filter), loop_step, name(RESULT)]);
        }
        node(Expr::Comprehension(Box::new(ComprehensionExpr {
            iter_range: call(ENTRIES, [self.range]),
            iter_var: ENTRY.to_owned(),
            iter_var2: None,
            accu_var: RESULT.to_owned(),
            accu_init: start,
            loop_cond: goes_on,
            loop_step,
            result: name(RESULT),
        })))
    }

    fn all(self) -> IdedExpr {
        self.fold(flag(true), call("@not_strictly_false", [name(RESULT)]), |body| call("_&&_", [name(RESULT), body]))
    }

    fn exists(self) -> IdedExpr {
        let goes_on = call("@not_strictly_false", [call("!_", [name(RESULT)])]);
        self.fold(flag(false), goes_on, |body| call("_||_", [name(RESULT), body]))
    }

    fn exists_one(self) -> IdedExpr {
        let matching = Self { filter: Some(self.body), body: flag(true), ..self }.transform_list();
        call("_==_", [call("size", [matching]), tree::integer(1)])
    }

    fn transform_list(self) -> IdedExpr {
        self.fold(list(Vec::new()), flag(true), |body| call("_+_", [name(RESULT), list(vec![body])]))
    }

    fn transform_map(self) -> IdedExpr {
        let entry = list(vec![name(&self.variables[0]), self.body]);
        Self { body: list(vec![entry]), ..self }.into_map()
    }

    fn transform_map_entry(self) -> IdedExpr {
        Self { body: call(ENTRIES, [self.body, flag(true)]), ..self }.into_map()
    }

    /// For a body that gives a list of entries.
    fn into_map(self) -> IdedExpr {
        call(MERGE, [self.transform_list()])
    }
}

type Expansion = fn(Loop) -> IdedExpr;

pub(super) fn extension(environment: &mut Env) -> Result<(), DeclarationError> {
    let macros: [(_, &[usize], Expansion); 7] = [
        ("all", &[3], Loop::all),
        ("exists", &[3], Loop::exists),
        ("existsOne", &[3], Loop::exists_one),
        ("exists_one", &[3], Loop::exists_one),
        ("transformList", &[3, 4], Loop::transform_list),
        ("transformMap", &[3, 4], Loop::transform_map),
        ("transformMapEntry", &[3, 4], Loop::transform_map_entry),
    ];
    for (function, counts, expand) in macros {
        for count in counts {
            environment.add_macro(Macro::receiver(function, *count, move |helper, range, args| {
                let variables = match &args[..] {
                    [IdedExpr { expr: Expr::Ident(key), .. }, IdedExpr { expr: Expr::Ident(value), .. }, ..]
                        if key != value =>
                    {
                        [key.clone(), value.clone()]
                    }
                    _ => {
                        let at = args.first().map_or(0, |first| first.id);
                        return Err(
                            helper.new_error(at, format!("{function} needs two different names for its variables"))
                        );
                    }
                };
                let (range, body) = (range.take().unwrap_or_default(), args.pop().unwrap_or_default());
                Ok(Some(expand(Loop { range, variables, filter: args.drain(2..).next(), body })))
            }))?;
        }
    }
    Ok(())
}

/// The function behind `ENTRIES`: `[key, value]` for each entry of a map, or `[index, item]` for each item of a list.
/// With a second argument, it takes only a map.
pub(super) fn entries<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    let range = call.args.first().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let is_map = range.get_type().kind() == Kind::Map;
    let (Some(items), Some(indexer), true) = (range.as_iterable(), range.as_indexer(), is_map || call.args.len() == 1)
    else {
        let want = if call.args.len() == 1 { "a list or a map" } else { "a map" }.to_owned();
        return Err(ExecutionError::UnexpectedType { got: range.get_type().name().to_owned(), want });
    };
    Use::Copy.pay_for(&**range)?;
    let (mut items, mut entries) = (items.iter(), Vec::<Box<dyn Val + 'v>>::new());
    while let Some(item) = items.next() {
        cost::pay_to_make(Size::of_values(4))?;
        let entry: Vec<Box<dyn Val + 'v>> = if is_map {
            vec![item.clone_as_boxed(), indexer.get(item)?.into_owned()]
        } else {
            vec![Box::new(CelInt::from(entries.len() as i64)), item.clone_as_boxed()]
        };
        entries.push(Box::new(CelList::from(entry)));
    }
    Ok(CowVal::owned(CelList::from(entries)))
}

/// The function behind `MERGE`: one map from lists of entries, in which no key may repeat.
pub(super) fn merge<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    fn items<'b, 'v>(list: &'b (dyn Val + 'v)) -> &'b [Box<dyn Val + 'v>] {
        list.downcast_ref::<CelList>().map_or(&[], |list| list.inner())
    }
    let lists = call.args.first().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    Use::Read.pay_for(&**lists)?;
    let mut map = HashMap::<CelMapKey<'v>, _>::new();
    for entry in items(&**lists).iter().flat_map(|list| items(&**list)) {
        let [key, value] = items(&**entry) else { continue };
        if map.insert(CowVal::Owned(key.clone_as_boxed()).try_into()?, value.clone_as_boxed()).is_some() {
            return Err(ExecutionError::function_error("transformMapEntry", "it gives one key twice"));
        }
    }
    Ok(CowVal::owned(CelMap::from(map)))
}
