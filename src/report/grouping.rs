//! Which findings the text shows as one.

use indexmap::{IndexMap, IndexSet};

use super::{Entry, Identity, Report};

/// Findings with one cause.
pub(super) struct Cause<'r> {
    pub(super) identity: &'r Identity,
    pub(super) entry: &'r Entry,
    /// Each object that has it, as reports describe it, with the clusters in which it does.
    pub(super) reached: IndexMap<String, IndexSet<&'r str>>,
    /// What is allowed may differ by cluster and by namespace.
    pub(super) helps: IndexSet<&'r str>,
}

/// A finding that several clusters share comes once. So does one that a shared line causes in several objects.
pub(super) fn causes(report: &Report) -> impl Iterator<Item = Cause<'_>> {
    let together = if report.shares_files { report.objects.len().max(1) } else { 1 };
    report.objects.chunks(together).flat_map(|objects| {
        let mut causes = IndexMap::new();
        for (identity, entry) in
            objects.iter().flat_map(|object| object.entries.iter().map(|entry| (&object.identity, entry)))
        {
            let finding = &entry.finding;
            // One line may fill several fields, and an overlay may move them.
            let (field, help) = if report.shares_files { ("", "") } else { (&*finding.pointer, &*finding.help) };
            let key = (
                entry.file(identity),
                entry.position,
                field,
                &finding.check,
                &finding.rule,
                finding.outcome,
                &finding.message,
                help,
            );
            let cause = causes.entry(key).or_insert_with(|| Cause {
                identity,
                entry,
                reached: IndexMap::new(),
                helps: IndexSet::new(),
            });
            cause.reached.entry(identity.described()).or_default().extend(entry.cluster.as_deref());
            cause.helps.insert(&finding.help);
        }
        causes.into_values()
    })
}
