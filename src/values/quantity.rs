//! Kubernetes resource quantities.

/// An amount in billionths, rounded up, as Kubernetes keeps them. Larger amounts than fit are all equally huge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Quantity(pub(crate) i128);

impl Quantity {
    pub(crate) fn whole(count: i64) -> Self {
        Self(i128::from(count) * 1_000_000_000)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') {
            return None;
        }
        let (twos, tens) = Self::powers_of(suffix)?;
        // Digits past the nineteenth only round up, so that the product below always fits.
        let mut digits = whole.bytes().chain(fraction.bytes()).skip_while(|digit| *digit == b'0');
        let kept = digits.by_ref().take(19).fold(0, |sum, digit| sum * 10 + u128::from(digit - b'0'));
        let (dropped, rounds_up) = digits.fold((0, false), |(count, any), digit| (count + 1, any || digit != b'0'));
        let mantissa = (kept + u128::from(rounds_up)) << twos;
        let exponent = i64::from(tens) + 9 + dropped - fraction.len() as i64;
        let power = 10u128.saturating_pow(u32::try_from(exponent.abs()).unwrap_or(u32::MAX));
        let billionths = if exponent >= 0 { mantissa.saturating_mul(power) } else { mantissa.div_ceil(power) };
        let billionths = i128::try_from(billionths).unwrap_or(i128::MAX);
        Some(Self(if text.starts_with('-') { -billionths } else { billionths }))
    }

    /// A suffix as powers of two and of ten.
    pub(crate) fn powers_of(suffix: &str) -> Option<(usize, i32)> {
        if let Some(step) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|binary| *binary == suffix) {
            return Some((10 * (step + 1), 0));
        }
        let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].into_iter().zip((-9..).step_by(3));
        let named = decimal.into_iter().find(|(name, _)| *name == suffix).map(|(_, tens)| tens);
        Some((0, named.or_else(|| suffix.strip_prefix(['e', 'E'])?.parse().ok())?))
    }
}
