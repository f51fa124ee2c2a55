//! Sets kept as sorted, disjoint, inclusive ranges.

use std::cmp::Ordering;
use std::hash::Hash;

use smallvec::SmallVec;

use super::Shared;
use crate::budget;

/// A value with neighbours, so that ranges of it can be joined and split.
pub(crate) trait Point: Copy + Ord + Hash {
    fn next(self) -> Option<Self>;
    fn previous(self) -> Option<Self>;
}

macro_rules! integer_point {
    ($($integer:ty),*) => {$(
        impl Point for $integer {
            fn next(self) -> Option<Self> {
                self.checked_add(1)
            }

            fn previous(self) -> Option<Self> {
                self.checked_sub(1)
            }
        }
    )*};
}
integer_point!(u32, i64);

/// A set of points. Operations cost the size of the smaller set and of the result, with a search into the larger.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ranges<T: Point>(Storage<T>);

/// A long list is shared, because each of many violations may hold it. Its length alone decides which it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Storage<T: Point> {
    Few(Buffer<T>),
    Many(Shared<Vec<(T, T)>>),
}

type Buffer<T> = SmallVec<[(T, T); 2]>;

const MAX_UNSHARED: usize = 4;

impl<T: Point> Default for Ranges<T> {
    fn default() -> Self {
        Self(Storage::Few(Buffer::new()))
    }
}

impl<T: Point> Ord for Ranges<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_slice().cmp(other.as_slice())
    }
}

impl<T: Point> PartialOrd for Ranges<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Point> FromIterator<(T, T)> for Ranges<T> {
    fn from_iter<I: IntoIterator<Item = (T, T)>>(ranges: I) -> Self {
        let mut ranges: Buffer<T> = ranges.into_iter().filter(|(low, high)| low <= high).collect();
        budget::spend(4 * ranges.len());
        ranges.sort_unstable();
        ranges.dedup_by(|later, earlier| {
            let touches = later.0 <= earlier.1 || Some(later.0) == earlier.1.next();
            if touches {
                earlier.1 = earlier.1.max(later.1);
            }
            touches
        });
        Self::of_sorted(ranges)
    }
}

impl<T: Point> Ranges<T> {
    fn of_sorted(ranges: Buffer<T>) -> Self {
        if ranges.spilled() {
            budget::hold(ranges.capacity() * size_of::<(T, T)>());
        }
        Self(if ranges.len() <= MAX_UNSHARED { Storage::Few(ranges) } else { Storage::Many(ranges.into_vec().into()) })
    }

    #[inline]
    pub(crate) fn as_slice(&self) -> &[(T, T)] {
        match &self.0 {
            Storage::Few(ranges) => ranges,
            Storage::Many(ranges) => ranges,
        }
    }

    pub(crate) fn between(low: T, high: T) -> Self {
        Self(Storage::Few((low <= high).then_some((low, high)).into_iter().collect()))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (T, T)> + '_ {
        self.as_slice().iter().copied()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.as_slice().is_empty()
    }

    /// Whether its copies share their list of ranges.
    pub(crate) fn is_long(&self) -> bool {
        matches!(self.0, Storage::Many(_))
    }

    /// Pays for a few copies of its ranges. Many items may share one long list, and joining them copies it for each.
    pub(crate) fn pay_for_copies(&self) {
        if self.is_long() {
            budget::hold(4 * size_of_val(self.as_slice()));
        }
    }

    pub(crate) fn range_count(&self) -> usize {
        self.as_slice().len()
    }

    fn overlapping(&self, (low, high): (T, T)) -> impl Iterator<Item = (T, T)> + '_ {
        let ranges = self.as_slice();
        budget::spend(1 + ranges.len().max(1).ilog2() as usize / 2);
        ranges[ranges.partition_point(|range| range.1 < low)..].iter().copied().take_while(move |range| range.0 <= high)
    }

    pub(crate) fn range_holding(&self, point: T) -> Option<(T, T)> {
        self.overlapping((point, point)).next()
    }

    pub(crate) fn holds(&self, point: T) -> bool {
        self.range_holding(point).is_some()
    }

    fn holds_range(&self, range: (T, T)) -> bool {
        self.overlapping(range).next().is_some_and(|own| own.0 <= range.0 && range.1 <= own.1)
    }

    /// Whether it is plain to see that it holds all of a long list, which can then be shared as it is.
    fn surrounds(&self, other: &Self) -> bool {
        other.is_long()
            && (self == other || matches!(other.as_slice(), [first, .., last] if self.holds_range((first.0, last.1))))
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.surrounds(other) || other.iter().all(|range| self.holds_range(range))
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (small, large) = if self.range_count() <= other.range_count() { (self, other) } else { (other, self) };
        small.iter().any(|range| large.overlapping(range).next().is_some())
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        if other.is_empty() {
            return self.clone();
        }
        if self.is_empty() { other.clone() } else { self.iter().chain(other.iter()).collect() }
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let (small, large) = if self.range_count() <= other.range_count() { (self, other) } else { (other, self) };
        if small.surrounds(large) {
            return large.clone();
        }
        let clipped =
            |range: (T, T)| large.overlapping(range).map(move |part| (part.0.max(range.0), part.1.min(range.1)));
        Self::of_sorted(small.iter().flat_map(clipped).collect())
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        if self.is_long() {
            if other.surrounds(self) {
                return Self::default();
            }
            if other.range_count() < self.range_count()
                && other.iter().all(|hole| self.overlapping(hole).next().is_none())
            {
                return self.clone();
            }
        }
        let mut left = Buffer::new();
        for (low, high) in self.iter() {
            let mut from = Some(low);
            for hole in other.overlapping((low, high)) {
                left.extend(from.filter(|from| *from < hole.0).zip(hole.0.previous()));
                from = hole.1.next().filter(|next| *next <= high);
            }
            left.extend(from.map(|from| (from, high)));
        }
        Self::of_sorted(left)
    }
}
