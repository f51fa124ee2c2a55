//! Finding the ranges that hold a point, without trying them all.

use super::Point;

/// A fixed set of ranges, each with the number of its owner.
pub(crate) struct IntervalTree<T> {
    /// They are sorted by their starts, and searched as a tree whose root is the middle one.
    ranges: Vec<(T, T, usize)>,
    /// For each range, the furthest end in the subtree below it.
    reach: Vec<T>,
}

impl<T: Point> FromIterator<(T, T, usize)> for IntervalTree<T> {
    fn from_iter<I: IntoIterator<Item = (T, T, usize)>>(ranges: I) -> Self {
        fn fill<T: Point>(reach: &mut [T]) -> Option<T> {
            let (left, rest) = reach.split_at_mut(reach.len() / 2);
            let (middle, right) = rest.split_first_mut()?;
            *middle = [fill(left), fill(right), Some(*middle)].into_iter().max()??;
            Some(*middle)
        }
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort_unstable();
        let mut reach: Vec<_> = ranges.iter().map(|range| range.1).collect();
        fill(&mut reach);
        Self { ranges, reach }
    }
}

impl<T: Point> IntervalTree<T> {
    /// The owners of the ranges that hold the point.
    pub(crate) fn holding(&self, point: T) -> impl Iterator<Item = usize> {
        let mut pending = vec![(0, self.ranges.len())];
        std::iter::from_fn(move || {
            while let Some((from, to)) = pending.pop() {
                let middle = from + (to - from) / 2;
                if from == to || self.reach[middle] < point {
                    continue;
                }
                pending.push((from, middle));
                let (start, end, owner) = self.ranges[middle];
                if start <= point {
                    pending.push((middle + 1, to));
                    if end >= point {
                        return Some(owner);
                    }
                }
            }
            None
        })
    }
}
