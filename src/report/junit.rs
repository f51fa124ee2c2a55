//! `--format junit`: a suite for each file, and a case for each object.

use std::collections::BTreeMap;
use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Entry, Report, ToldRules};
use crate::values::text::printable;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut suites = BTreeMap::<&str, Vec<TestCase>>::new();
    let mut told = ToldRules::default();
    for object in &report.objects {
        let identity = &object.identity;
        let mut line = |entry: &Entry| {
            let place = entry
                .position
                .map(|at| format!("{}:{}:{}: ", printable(entry.file(identity)), at.line, at.column))
                .unwrap_or_default();
            let sentence = entry.sentence(identity, &mut told);
            format!("{place}{}[{}] {sentence}\n", entry.finding.outcome.name(), entry.finding.check)
        };
        let (failing, others): (Vec<_>, Vec<_>) = object.entries.iter().partition(|entry| report.fails(entry));
        let mut status = if failing.is_empty() {
            TestCaseStatus::success()
        } else {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        };
        if let Some(first) = failing.first() {
            status.set_type(&*first.finding.check).set_message(&*printable(&first.finding.message));
            status.set_description(failing.iter().copied().map(&mut line).collect::<String>());
        }
        let mut case = TestCase::new(identity.described(), status);
        if !others.is_empty() {
            case.set_system_out(others.into_iter().map(line).collect::<String>());
        }
        suites.entry(&identity.file).or_default().push(case);
    }
    for error in &report.errors {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(&*printable(&error.message));
        let name = error.position.map_or_else(|| "the input".to_owned(), |position| format!("line {}", position.line));
        suites.entry(&error.file).or_default().push(TestCase::new(name, status));
    }
    let mut junit = quick_junit::Report::new("fleetgate");
    for (file, mut cases) in suites {
        let mut suite = TestSuite::new(&*printable(file));
        for case in &mut cases {
            case.set_classname(&*printable(file));
        }
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    out.write_all(junit.to_string().map_err(io::Error::other)?.as_bytes())
}
