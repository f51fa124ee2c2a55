//! `fleetgate test`.

mod case;
mod file;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use file::FORM;

use self::case::Case;
use super::inputs::PolicyArgs;
use super::{CommandError, Status, output};
use crate::manifests::{Inputs, SourceFile};
use crate::policy::{Policy, PolicyError};
use crate::settings::{Mistakes, scalar_text};
use crate::values::text::{counted, printable};
use crate::yaml::{self, Dialect, Lines};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The policy to test [default: each test file's `policy`]
    #[arg(long, short, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Test files, and folders to search for *.test.yaml
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
}

struct Tested {
    policy: Policy,
    /// Rules that gave some case a finding.
    exercised: HashSet<Arc<str>>,
}

#[derive(Default)]
struct Suite {
    policies: BTreeMap<Option<PathBuf>, Tested>,
    lines: Vec<String>,
    passed: usize,
    failed: usize,
}

pub(super) fn run(args: &Args) -> Status {
    let inputs = Inputs::read(&args.paths);
    if !inputs.errors.is_empty() {
        return Err(CommandError::Inputs(inputs.errors));
    }
    let mut suite = Suite::default();
    for file in inputs
        .files
        .iter()
        .filter(|file| file.is_named() || [".test.yaml", ".test.yml"].iter().any(|end| file.name.ends_with(end)))
    {
        suite.run_file(file, args.policy.as_deref())?;
    }
    if suite.passed + suite.failed == 0 {
        return Err(CommandError::Usage(
            "no test file was found; name one, or end its name with .test.yaml".to_owned(),
        ));
    }
    for (path, Tested { policy, exercised }) in &suite.policies {
        let idle: Vec<_> =
            policy.rule_names.iter().filter(|name| !exercised.contains(*name)).map(|name| &**name).collect();
        let path = path.as_deref().unwrap_or(Path::new("the starter policy")).display();
        suite.lines.extend(
            (!idle.is_empty()).then(|| format!("no case exercises these rules of {path}: {}", idle.join(", "))),
        );
    }
    suite.lines.push(format!("{} passed, {} failed", counted(suite.passed, "case"), suite.failed));
    output::plain(|out| suite.lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))))?;
    Ok((suite.failed > 0).into())
}

impl Suite {
    fn run_file(&mut self, file: &SourceFile, policy: Option<&Path>) -> Result<(), CommandError> {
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

        let folder = Path::new(&*file.name).with_file_name("");
        let named = root.get(file::POLICY.key);
        let path = policy.map(Path::to_owned).or_else(|| named.is_written().then(|| folder.join(&*scalar_text(named))));
        let tested = match self.policies.entry(path.clone()) {
            std::collections::btree_map::Entry::Occupied(entry) => entry.into_mut(),
            std::collections::btree_map::Entry::Vacant(entry) => entry.insert(Tested {
                policy: PolicyArgs { policy: path, cluster: None }.load()?,
                exercised: HashSet::new(),
            }),
        };
        let lines = Lines::new(&file.text);
        for (node, as_manifest) in cases.children().zip(manifests.root().get(file::CASES.key).children()) {
            let case = Case {
                node,
                as_manifest,
                defaults: root,
                folder: &folder,
                policy: &tested.policy,
                mistakes: &mistakes,
            };
            let differences = case.run(&mut tested.exercised).unwrap_or_default();
            *if differences.is_empty() { &mut self.passed } else { &mut self.failed } += 1;
            if !differences.is_empty() {
                let line = lines.position(node.span().start).line;
                self.lines.push(format!("FAIL {}:{line}: {}", file.name, scalar_text(node.get(file::NAME.key))));
                self.lines.extend(differences.iter().map(|difference| format!("  {difference}")));
            }
        }
        Ok(check()?)
    }
}
