//! Running one test case.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::file;
use crate::document::{Document, Node};
use crate::engine::{self, NodeRepairs};
use crate::kinds::Kind;
use crate::manifests::{Diagnostic, Inputs, Origin, ReadOptions, SourceFile};
use crate::model::{Finding, Outcome};
use crate::offline::{Requester, Session, kinds_of};
use crate::policy::{ClusterError, ClusterPolicy, Policy};
use crate::settings::{Mistakes, Setting, scalar_text};
use crate::values::text::{quoted, suggestion};

/// One entry of a test file's `cases`.
pub(super) struct Case<'a> {
    pub(super) node: Node<'a>,
    /// The same case, as kubectl would read it.
    pub(super) as_manifest: Node<'a>,
    pub(super) defaults: Node<'a>,
    pub(super) folder: &'a Path,
    pub(super) policy: &'a Policy,
    pub(super) mistakes: &'a Mistakes,
}

fn items(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    list.children().chain((list.is_written() && !list.is_list()).then_some(list))
}

impl<'a> Case<'a> {
    fn setting(&self, setting: &Setting) -> Option<Node<'a>> {
        [self.node, self.defaults].into_iter().map(|parent| parent.get(setting.key)).find(|node| node.is_written())
    }

    fn unreadable(&self, at: Node, errors: &[Diagnostic]) {
        for error in errors {
            let line = error.position.map(|position| format!(":{}", position.line)).unwrap_or_default();
            self.mistakes.add(
                at,
                format!("{}{line}: {}", error.file, error.message),
                "paths start at the test file's folder",
            );
        }
    }

    fn objects(&self, setting: &Setting) -> Vec<(Kind<'static>, Document<'static>)> {
        let field = self.node.get(setting.key);
        let reference =
            field.written().map(|text| text.split_once('#').map_or((text, None), |(path, name)| (path, Some(name))));
        let inputs = match reference {
            Some((path, _)) => Inputs::read(&[self.folder.join(path)]),
            None => Inputs::of(vec![SourceFile::new(
                "the object",
                Origin::Inline,
                self.as_manifest.get(setting.key).to_value().to_string(),
            )]),
        };
        let visited = inputs.visit(&ReadOptions { visits_all: true, ..ReadOptions::default() }, &|_| {}, |found| {
            let is_wanted = reference.and_then(|(_, name)| name).is_none_or(|name| name == found.object.shown_name());
            is_wanted.then(|| (found.object.kind.to_static(), found.object.root.to_document()))
        });
        self.unreadable(field, &visited.errors);
        let objects: Vec<_> = visited.results.into_iter().flatten().collect();
        if objects.is_empty() && visited.errors.is_empty() {
            self.mistakes.add(
                field,
                "this gives no object",
                "an object needs `apiVersion` and `kind`, and #NAME must be its name",
            );
        }
        objects
    }

    fn verify_check_ids(&self) {
        let expect = self.node.get(file::EXPECT.key);
        let known = || crate::checks::ids().map(|id| &**id).chain(self.policy.check_ids.iter().map(String::as_str));
        for field in Outcome::ALL.into_iter().flat_map(|outcome| items(expect.get(outcome.name()))) {
            let id = scalar_text(field);
            if !known().any(|known| known == id) {
                self.mistakes.add(field, format!("unknown check id {}", quoted(&id)), suggestion(&id, known()));
            }
        }
    }

    fn cluster(&self) -> Option<Arc<ClusterPolicy>> {
        let named = self.setting(&file::CLUSTER);
        let (message, help) = match self.policy.cluster(named.map(scalar_text).as_deref()) {
            Ok(cluster) => return Some(cluster.clone()),
            Err(ClusterError::Unnamed(known)) => {
                ("the policy declares clusters".into(), format!("set `cluster`; {known}"))
            }
            Err(ClusterError::Unknown(name, known)) => (format!("the policy has no cluster {name}"), known),
            Err(ClusterError::NoneDeclared(_)) => ("the policy declares no clusters".into(), "remove `cluster`".into()),
        };
        self.mistakes.add(named.unwrap_or(self.node), message, help);
        None
    }

    /// A session with the case's cluster, date, user and facts, and no inputs.
    fn session(&self) -> Option<Session> {
        let clusters = vec![self.cluster()?];
        let reading = ReadOptions { kinds: kinds_of(&clusters), ..ReadOptions::default() };
        let mut session = Session::new(clusters, Inputs::default(), reading);
        if let Some(date) = self.setting(&file::DATE) {
            let mistake = |_| self.mistakes.add(date, "this is not a date", "write YYYY-MM-DD");
            session.today = scalar_text(date).parse().map_err(mistake).ok()?;
        }
        let user = self.setting(&file::USER).map(scalar_text);
        let groups: Vec<_> =
            items(self.node.get(file::GROUPS.key)).map(|group| scalar_text(group).into_owned()).collect();
        if user.is_some() || !groups.is_empty() {
            session.requester = Some(Requester::new(&user.unwrap_or_default(), &groups));
        }
        if let Some(facts) = self.setting(&file::FACTS) {
            let paths: Vec<_> = items(facts).map(|path| self.folder.join(&*scalar_text(path))).collect();
            self.unreadable(facts, &session.learn(&Inputs::read(&paths), None).err().unwrap_or_default());
        }
        Some(session)
    }

    /// How the result differs from what is expected. `None` if the case has a mistake.
    pub(super) fn run(&self, exercised: &mut HashSet<Arc<str>>) -> Option<Vec<String>> {
        self.verify_check_ids();
        let session = self.session()?;
        let stored = self.setting(&file::STORED).map(|field| (field, self.objects(&file::STORED)));
        if let Some((field, _)) = stored.as_ref().filter(|(_, objects)| objects.len() > 1) {
            self.mistakes.add(*field, "this gives several stored objects", "pick one with FILE#NAME");
        }
        let stored = stored.as_ref().and_then(|(_, objects)| objects.first()).map(|(_, document)| document.root());
        let mut differences = Vec::new();
        for (kind, document) in self.objects(&file::OBJECT) {
            let object = session.reading.described(document.root(), kind);
            let (findings, repaired) = session.submit(&object, stored, session.clusters.first()?, |object, request| {
                let repaired = engine::repair(object, request, NodeRepairs::AsAdmitted);
                (
                    engine::admit(object, request),
                    repaired.map_or_else(|| object.root.to_value(), |repaired| repaired.value),
                )
            });
            exercised.extend(findings.iter().map(|finding| finding.rule.clone()));
            let found = self.differences(&findings, &repaired);
            differences.extend(found.into_iter().map(|difference| format!("{}: {difference}", object.shown_name())));
        }
        Some(differences)
    }

    fn differences(&self, findings: &[Finding], repaired: &serde_json::Value) -> Vec<String> {
        let mut differences = Vec::new();
        for outcome in Outcome::ALL {
            let expected: BTreeSet<_> =
                items(self.node.at(&[file::EXPECT.key, outcome.name()])).map(scalar_text).collect();
            let found = || findings.iter().filter(|finding| finding.outcome == outcome);
            let missing = expected.iter().filter(|id| !found().any(|finding| *finding.check == ***id));
            differences.extend(missing.map(|id| format!("expected {}[{id}], which was not found", outcome.name())));
            let unexpected = found().filter(|finding| !expected.contains(&*finding.check));
            differences.extend(unexpected.map(|f| {
                format!("unexpected {}[{}] at {}: {} (rule {})", outcome.name(), f.check, f.field(), f.message, f.rule)
            }));
        }
        for expected in self.as_manifest.at(&[file::EXPECT.key, file::REPAIRED.key]).children() {
            let (pointer, wanted) = (expected.key(), expected.to_value());
            if !pointer.starts_with('/') {
                self.mistakes.add(
                    expected,
                    format!("{} is no JSON pointer", quoted(pointer)),
                    "write /metadata/labels/a, with ~1 for a / in a key",
                );
            }
            let actual = repaired.pointer(pointer).unwrap_or(&serde_json::Value::Null);
            if *actual != wanted {
                differences.push(format!("{pointer} is {actual}, not {wanted}"));
            }
        }
        differences
    }
}
