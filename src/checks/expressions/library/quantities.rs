//! Kubernetes' `quantity` library.

use cel::Value;
use cel::objects::Opaque;

use super::{Functions, both, only, opaque, text, wrap};
use crate::values::Quantity;

const BILLION: i128 = 1_000_000_000;

/// A quantity, with the form in which Kubernetes would hold it. That decides `isInteger`: `1000m` and `1.5Gi` are none.
#[derive(Clone, Copy, Debug)]
struct Held {
    amount: Quantity,
    /// The power of ten by which its digits, which fit 64 bits, are multiplied. `None` is a decimal of any size.
    scale: Option<i32>,
}

impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        self.amount == other.amount
    }
}

impl Eq for Held {}

impl Opaque for Held {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Quantity"
    }
}

impl Held {
    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (number, suffix) =
            unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = whole.trim_start_matches('0').len().max(1) + fraction.len();
        let (twos, tens) = Quantity::powers_of(suffix)?;
        let scale = match twos {
            0 => tens.checked_sub(i32::try_from(fraction.len()).ok()?).filter(|scale| digits <= 18 && *scale >= -9),
            _ => (fraction.is_empty() && digits + twos * 3 / 10 <= 14).then_some(0),
        };
        let amount = match Quantity::parse(text) {
            // Missing digits mean 0, as in `Gi`.
            None if !text.is_empty() && matches!(number, "" | ".") && scale.is_some() => Quantity(0),
            Some(amount) if twos > 0 => amount.clamp(Quantity::whole(-i64::MAX), Quantity::whole(i64::MAX)),
            amount => amount?,
        };
        Some(Self { amount, scale })
    }

    fn whole(self) -> Option<i64> {
        i64::try_from(self.amount.0 / BILLION).ok().filter(|_| self.amount.0 % BILLION == 0)
    }

    /// Its digits, as a multiple of its scale.
    fn digits(self) -> Option<i64> {
        let unit = 10i128.checked_pow(u32::try_from(self.scale?.checked_add(9)?).ok()?)?;
        i64::try_from(self.amount.0 / unit).ok()
    }

    fn plus(self, other: Self) -> Option<Self> {
        let scale = match (self.scale.zip(other.scale), self.amount.0, other.amount.0) {
            (None, ..) => None,
            (Some((own, _)), _, 0) | (Some((_, own)), 0, _) => Some(own),
            (Some((own, its)), ..) => Some(own.min(its)),
        };
        let sum = Self { amount: Quantity(self.amount.0.checked_add(other.amount.0)?), scale };
        Some(Self { scale: sum.digits().and(scale), ..sum })
    }

    fn minus(self, other: Self) -> Option<Self> {
        self.plus(Self { amount: Quantity(other.amount.0.checked_neg()?), ..other })
    }

    fn approximately(self) -> f64 {
        let power = |scale: i32| if scale < 0 { 1.0 / 10f64.powi(-scale) } else { 10f64.powi(scale) };
        match self.digits().zip(self.scale) {
            Some((digits, scale)) => digits as f64 * power(scale),
            None => self.amount.0 as f64 * power(-9),
        }
    }
}

/// A quantity, a whole number, or a quantity's text.
fn quantity(value: &Value) -> Option<Held> {
    match value {
        Value::Int(count) => Some(Held { amount: Quantity::whole(*count), scale: Some(0) }),
        _ => opaque(value).copied().or_else(|| Held::parse(text(value)?)),
    }
}

pub(super) const FUNCTIONS: Functions = &[
    ("isQuantity", |all| Some(quantity(only(all)?).is_some().into())),
    ("quantity", |all| quantity(only(all)?).map(wrap)),
    ("isInteger", |all| quantity(only(all)?).map(|own| (own.scale >= Some(0) && own.whole().is_some()).into())),
    ("asInteger", |all| quantity(only(all)?)?.whole().map(Value::Int)),
    ("asApproximateFloat", |all| Some(Value::Float(quantity(only(all)?)?.approximately()))),
    ("sign", |all| Some(Value::Int(quantity(only(all)?)?.amount.0.signum() as i64))),
    ("add", |all| both(all, quantity).and_then(|(a, b)| a.plus(b)).map(wrap)),
    ("sub", |all| both(all, quantity).and_then(|(a, b)| a.minus(b)).map(wrap)),
    ("isLessThan", |all| both(all, quantity).map(|(a, b)| (a.amount < b.amount).into())),
    ("isGreaterThan", |all| both(all, quantity).map(|(a, b)| (a.amount > b.amount).into())),
    ("compareTo", |all| both(all, quantity).map(|(a, b)| Value::Int(a.amount.cmp(&b.amount) as i64))),
];
