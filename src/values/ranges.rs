//! Sets kept as sorted, disjoint, inclusive ranges.

use smallvec::SmallVec;

/// A value with neighbours, so that ranges of it can be joined and split.
pub(crate) trait Point: Copy + Ord {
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
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Ranges<T: Point>(SmallVec<[(T, T); 2]>);

impl<T: Point> Default for Ranges<T> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T: Point> FromIterator<(T, T)> for Ranges<T> {
    fn from_iter<I: IntoIterator<Item = (T, T)>>(ranges: I) -> Self {
        let mut ranges: SmallVec<[(T, T); 2]> = ranges.into_iter().filter(|(low, high)| low <= high).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|later, earlier| {
            let touches = later.0 <= earlier.1 || Some(later.0) == earlier.1.next();
            if touches {
                earlier.1 = earlier.1.max(later.1);
            }
            touches
        });
        Self(ranges)
    }
}

impl<T: Point> Ranges<T> {
    pub(crate) fn between(low: T, high: T) -> Self {
        std::iter::once((low, high)).collect()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (T, T)> + '_ {
        self.0.iter().copied()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn range_count(&self) -> usize {
        self.0.len()
    }

    fn overlapping(&self, (low, high): (T, T)) -> impl Iterator<Item = (T, T)> + '_ {
        let first = self.0.partition_point(|range| range.1 < low);
        self.0[first..].iter().copied().take_while(move |range| range.0 <= high)
    }

    pub(crate) fn holds(&self, point: T) -> bool {
        self.overlapping((point, point)).next().is_some()
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        other.iter().all(|range| self.overlapping(range).next().is_some_and(|own| own.0 <= range.0 && range.1 <= own.1))
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let (small, large) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        let clipped =
            |range: (T, T)| large.overlapping(range).map(move |part| (part.0.max(range.0), part.1.min(range.1)));
        Self(small.iter().flat_map(clipped).collect())
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        let mut left = SmallVec::new();
        for (low, high) in self.iter() {
            let mut from = Some(low);
            for hole in other.overlapping((low, high)) {
                left.extend(from.filter(|from| *from < hole.0).zip(hole.0.previous()));
                from = hole.1.next().filter(|next| *next <= high);
            }
            left.extend(from.map(|from| (from, high)));
        }
        Self(left)
    }
}
