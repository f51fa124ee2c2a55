//! Durations as Karpenter writes them.

/// A length of time, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Duration(pub(crate) u64);

impl Duration {
    pub(crate) const NEVER: Self = Self(u64::MAX);
    pub(crate) const FORMS: &str = "write whole hours, minutes and seconds such as 720h or 1h30m, or Never";

    pub(crate) fn parse(text: &str) -> Option<Self> {
        if text == "Never" {
            return Some(Self::NEVER);
        }
        let seconds = text.split_inclusive(|c: char| !c.is_ascii_digit()).try_fold(0u64, |sum, group| {
            let (count, unit) = group.split_at_checked(group.len() - 1)?;
            let unit = [("s", 1), ("m", 60), ("h", 3600)].into_iter().find(|(name, _)| *name == unit)?.1;
            sum.checked_add(count.parse::<u64>().ok()?.checked_mul(unit)?)
        });
        seconds.filter(|_| !text.is_empty()).map(Self)
    }
}
