//! A limit on the work of one evaluation, which the CEL library lacks.
//!
//! At load, each operand whose size matters is wrapped in a call that charges for that size before the library works on
//! it. The few functions whose work is more than the size of their arguments are charged in `dispatch`. Every charge also
//! counts towards the review's budget.

use std::cell::Cell;

use cel::common::ast::IdedExpr;
use cel::common::types::{CelBytes, CelInt, CelList, CelMap, CelOptional, CelString, Kind};
use cel::common::value::{CowVal, Val};
use cel::{ExecutionError, FunctionContext};

use super::values::size_behind_handle;
use super::{library, tree};
use crate::budget;

pub(super) const LIMIT: usize = 1_000_000;
/// Charges are in sixteenths of the limit's unit, so that a byte of a string can cost less than a step of a loop.
/// A sixteenth takes one and a half steps of the review's budget.
pub(super) const STEP: usize = 16;
/// What it costs to make or to copy one value.
pub(super) const VALUE: usize = 24;
/// No source text can name it.
pub(super) const CHARGE: &str = "@charge";

thread_local! {
    static SPENT: Cell<usize> = const { Cell::new(0) };
}

fn require_within_limit() -> Result<(), ExecutionError> {
    if SPENT.get() > LIMIT * STEP || budget::is_spent() {
        return Err(ExecutionError::function_error(CHARGE, "over the limit"));
    }
    Ok(())
}

pub(super) fn is_exceeded(error: &ExecutionError) -> bool {
    matches!(error, ExecutionError::FunctionError { function, .. } if function == CHARGE)
}

/// The total is looked at again afterwards, because `|| true` swallows an error.
pub(super) fn metered<T>(evaluate: impl FnOnce() -> Result<T, ExecutionError>) -> Result<T, ExecutionError> {
    SPENT.set(0);
    let result = budget::releasing(evaluate);
    require_within_limit().and(result)
}

/// Pays for work that is about to be done. Work that passes the limit is never done, so the review does not pay for it.
pub(super) fn pay(price: usize) -> Result<(), ExecutionError> {
    SPENT.set(SPENT.get().saturating_add(price));
    require_within_limit()?;
    budget::spend(price + price / 2);
    require_within_limit()
}

/// Pays for values that are about to be made, and that may all be held at once.
pub(super) fn pay_to_make(size: Size) -> Result<(), ExecutionError> {
    pay(size.values.saturating_mul(VALUE).saturating_add(size.bytes))?;
    budget::hold(size.values * 48 + size.bytes);
    require_within_limit()
}

/// All that a value holds, at every depth.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    pub(super) values: usize,
    /// How many of the values are in maps.
    pub(super) keys: usize,
    pub(super) bytes: usize,
}

impl std::ops::Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { values: self.values + other.values, keys: self.keys + other.keys, bytes: self.bytes + other.bytes }
    }
}

impl Size {
    pub(super) fn of_values(values: usize) -> Self {
        Self { values, ..Self::default() }
    }

    pub(super) fn of_bytes(bytes: usize) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub(super) fn of(value: &dyn Val) -> Self {
        Self::measure(value, false)
    }

    /// The part that a copy of the value does not share with it.
    fn unshared(value: &dyn Val) -> Self {
        Self::measure(value, true)
    }

    fn measure(value: &dyn Val, leaves_out_shared: bool) -> Self {
        let mut size = Self::of_values(1);
        let mut add = |part: &dyn Val| size = size + Self::measure(part, leaves_out_shared);
        match value.get_type().kind() {
            Kind::String => {
                let text = value.downcast_ref::<CelString>();
                let copied = text.filter(|text| !leaves_out_shared || text.as_borrowed().is_none());
                size.bytes = copied.map_or(0, |text| text.inner().len());
            }
            Kind::Bytes => size.bytes = value.downcast_ref::<CelBytes>().map_or(0, |bytes| bytes.inner().len()),
            Kind::List | Kind::Map => {
                if let Some(whole) = size_behind_handle(value) {
                    return if leaves_out_shared { size } else { whole };
                }
                value.downcast_ref::<CelList>().into_iter().flat_map(CelList::inner).for_each(|item| add(&**item));
                for (key, entry) in value.downcast_ref::<CelMap>().into_iter().flat_map(CelMap::inner) {
                    add(key.inner());
                    add(&**entry);
                }
                size.keys += value.downcast_ref::<CelMap>().map_or(0, |map| map.len());
            }
            Kind::Opaque => match value.downcast_ref::<CelOptional>() {
                Some(optional) => optional.option().into_iter().for_each(add),
                None if leaves_out_shared => {}
                None => size.bytes = library::length_inside(value),
            },
            _ => {}
        }
        size
    }

    /// What it costs to compare the value with another, at most.
    pub(super) fn to_compare(self) -> usize {
        self.values + 6 * self.keys + self.bytes / 64
    }
}

/// What is done with an operand, which decides its price.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Compare,
    /// It is searched: a list whole, and a map by its key.
    Search,
    /// Its length is asked for, which only text must count.
    Measure,
    /// A function reads all of it, and may make a value as large.
    Read,
    /// It is added to another, which copies the items of a list and not what they share.
    Add,
    /// It is put into a list, a map or an optional value.
    Copy,
    /// A loop runs over it, with a body of this many steps.
    Loop(usize),
}

impl Use {
    const FIXED: [Self; 6] = [Self::Compare, Self::Search, Self::Measure, Self::Read, Self::Add, Self::Copy];

    /// The number that stands for it in the expression's tree.
    fn code(self) -> usize {
        match self {
            Self::Loop(steps) => Self::FIXED.len() + steps,
            fixed => Self::FIXED.iter().take_while(|other| **other != fixed).count(),
        }
    }

    fn from_code(code: usize) -> Self {
        Self::FIXED.get(code).copied().unwrap_or_else(|| Self::Loop(code - Self::FIXED.len()))
    }

    pub(super) fn pay_for(self, value: &dyn Val) -> Result<(), ExecutionError> {
        // Measuring a value is work too.
        require_within_limit()?;
        let kind = value.get_type().kind();
        let has_parts = matches!(kind, Kind::List | Kind::Map | Kind::Opaque);
        match self {
            Self::Search if kind == Kind::Map => Ok(()),
            Self::Measure if has_parts => Ok(()),
            Self::Compare | Self::Search | Self::Measure => pay(Size::of(value).to_compare()),
            Self::Add if kind == Kind::List => {
                let items = value.downcast_ref::<CelList>().into_iter().flat_map(CelList::inner);
                pay_to_make(items.fold(Size::default(), |size, item| size + Size::unshared(&**item)))
            }
            Self::Read | Self::Add if has_parts => pay_to_make(Size::of(value)),
            Self::Read | Self::Add => pay_to_make(Size::of_bytes(Size::of(value).bytes)),
            Self::Copy => pay_to_make(Size::unshared(value)),
            Self::Loop(steps) => {
                let count = value.as_sizer().map_or(0, |sized| sized.size().inner().unsigned_abs() as usize);
                let copied = Size::unshared(value);
                pay(count.saturating_mul(steps * STEP).saturating_add(4 * copied.values + copied.bytes / 16))
            }
        }
    }
}

/// Makes the expression pay for its value before that is used.
pub(super) fn wrap(expression: &mut IdedExpr, used: Use) {
    *expression = tree::call(CHARGE, [std::mem::take(expression), tree::integer(used.code())]);
}

/// The function behind `CHARGE`.
pub(super) fn charge<'c, 'v>(call: &mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> {
    let code = call.args.pop().and_then(|code| code.downcast_ref::<CelInt>().map(|code| code.inner().unsigned_abs()));
    let (code, value) = code.zip(call.args.pop()).ok_or(ExecutionError::MissingArgumentOrTarget)?;
    Use::from_code(code as usize).pay_for(&*value)?;
    Ok(value)
}
