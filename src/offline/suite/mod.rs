//! Running the test files of a policy.

mod case;
mod file;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use file::FORM;

use self::case::Case;
use crate::loading::LoadError;
use crate::manifests::SourceFile;
use crate::policy::{Policy, PolicyError};
use crate::settings::{Mistakes, scalar_text};
use crate::yaml::{self, Dialect, Lines};

/// A policy that some test file uses.
struct Tested {
    policy: Policy,
    /// The rules that gave some case a finding.
    exercised: HashSet<Arc<str>>,
}

/// A case whose result is not the expected one.
pub(crate) struct Failure {
    pub(crate) file: Arc<str>,
    pub(crate) line: usize,
    pub(crate) name: String,
    pub(crate) differences: Vec<String>,
}

/// The results of the test files so far.
#[derive(Default)]
pub(crate) struct Suite {
    /// The key is the policy's path, and `None` for the starter policy.
    policies: BTreeMap<Option<PathBuf>, Tested>,
    pub(crate) passed: usize,
    pub(crate) failures: Vec<Failure>,
}

pub(crate) fn is_test_file(file: &SourceFile) -> bool {
    file.is_named() || [".test.yaml", ".test.yml"].iter().any(|end| file.name.ends_with(end))
}

impl Suite {
    /// `policy` replaces the one that the file names. `load` is called once for each policy.
    pub(crate) fn run_file(
        &mut self,
        file: &SourceFile,
        policy: Option<&Path>,
        load: &dyn Fn(Option<PathBuf>) -> Result<Policy, LoadError>,
    ) -> Result<(), LoadError> {
        let read = |dialect| {
            yaml::read_one(&file.text, dialect).map_err(|error| PolicyError::of_syntax(&file.name, &file.text, error))
        };
        // Objects are read as kubectl reads them, and the rest as a policy is.
        let (settings, manifests) = (read(Dialect::Settings)?, read(Dialect::Kubectl)?);
        let (root, mistakes) = (settings.root(), Mistakes::default());
        let check = || mistakes.check().map_err(|found| PolicyError::new(&file.name, &file.text, found));
        let cases = root.get(file::CASES.key);
        if FORM.verify(root, &mistakes) && cases.children().is_empty() {
            mistakes.add(cases, "there are no cases", "add one, with a name and an object");
        }
        check()?;

        let folder = &Path::new(&*file.name).with_file_name("");
        let named = root.get(file::POLICY.key);
        let path = policy.map(Path::to_owned).or_else(|| named.is_written().then(|| folder.join(&*scalar_text(named))));
        let tested = match self.policies.entry(path.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Tested { policy: load(path)?, exercised: HashSet::new() }),
        };
        let lines = Lines::new(&file.text);
        for (node, as_manifest) in cases.children().zip(manifests.root().get(file::CASES.key).children()) {
            let case = Case { node, as_manifest, defaults: root, folder, policy: &tested.policy, mistakes: &mistakes };
            let differences = case.run(&mut tested.exercised).unwrap_or_default();
            if differences.is_empty() {
                self.passed += 1;
            } else {
                let (line, name) =
                    (lines.position(node.span().start).line, scalar_text(node.get(file::NAME.key)).into());
                self.failures.push(Failure { file: file.name.clone(), line, name, differences });
            }
        }
        Ok(check()?)
    }

    /// Each policy that has rules which no case exercises, with those rules.
    pub(crate) fn idle_rules(&self) -> impl Iterator<Item = (&Path, Vec<&str>)> {
        self.policies.iter().filter_map(|(path, Tested { policy, exercised })| {
            let idle: Vec<_> =
                policy.rule_names.iter().filter(|name| !exercised.contains(*name)).map(|name| &**name).collect();
            (!idle.is_empty()).then(|| (path.as_deref().unwrap_or(Path::new("the starter policy")), idle))
        })
    }
}
