//! Gathering all that a build reads into a job.
//!
//! kustomize runs without its load restrictor, so this is what keeps it inside the checkout. Each kustomization is
//! written anew from what fleetgate has read of it, with every path in it checked and rewritten. So kustomize cannot
//! find a path, a URL or a plugin that fleetgate has not seen.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::base::Base;
use super::kustomization::{Builder, Kustomization};
use super::markers::Marker;
use super::writers::{Change, Writer};
use crate::rendering::field::Field;
use crate::rendering::file::File;
use crate::rendering::folder::relative;
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::Problem;
use crate::rendering::step::Step;
use crate::rendering::tools::{Argument, Job};
use crate::rendering::tree::Tree;

/// The job's folder for the source's own files.
pub(super) const TOP: &str = "fleetgate-top";
const DEEPEST: usize = 50;

/// The folder of a kustomization.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) tree: Tree,
    /// The job's folder for that tree.
    pub(super) mount: PathBuf,
    pub(super) folder: PathBuf,
}

impl Place {
    pub(super) fn staged(&self) -> PathBuf {
        self.mount.join(&self.folder)
    }

    pub(super) fn file(&self) -> PathBuf {
        self.staged().join("kustomization.yaml")
    }

    /// How this kustomization names a path of the job. With a dot in front, kustomize cannot take it for a URL.
    pub(super) fn reference(&self, staged: &Path) -> Value {
        let path = relative(&self.staged(), staged);
        format!("{}{}", if path.starts_with("..") { "" } else { "./" }, path.display()).into()
    }

    /// Puts the user's own paths into a message of kustomize.
    pub(super) fn reword(&self, message: &str) -> String {
        let top = self.tree.shown(Path::new(""));
        message
            .replace(&format!("{TOP}/"), &if top == "." { String::new() } else { format!("{top}/") })
            .replace(TOP, &top)
    }
}

/// A job in the making, with what is needed to trace its output.
pub(super) struct Plan<'s, 'r> {
    pub(super) step: &'s mut Step<'r>,
    pub(super) builder: Builder,
    pub(super) job: Job,
    /// What the objects come from, by its path in the job.
    pub(super) bases: HashMap<PathBuf, Base>,
    /// What may change them, in the order in which kustomize applies it.
    pub(super) writers: Vec<Writer>,
    /// Whether something else may move a value about, such as `vars`.
    pub(super) has_opaque_writer: bool,
    /// Whether a remote resource, a chart or a generator was left out.
    pub(super) is_partial: bool,
    pub(super) first_missing: Option<Field>,
    /// The fields that were left out. They matter only if kustomize knows them, and so the build works.
    pub(super) unhonoured: Vec<Problem>,
    pub(super) generates_secrets: bool,
    /// The files that a Secret is generated from.
    pub(super) secret_files: Vec<Arc<File>>,
    /// The kustomizations that are being added, from the top, each with the namespace that it passes on to charts.
    pub(super) trail: Vec<(PathBuf, Field)>,
    manifest_files: Vec<Arc<File>>,
    done: HashSet<PathBuf>,
    made_up_count: usize,
}

impl<'s, 'r> Plan<'s, 'r> {
    pub(super) fn new(step: &'s mut Step<'r>, builder: Builder) -> Self {
        Self {
            step,
            builder,
            job: Job::default(),
            bases: HashMap::new(),
            writers: Vec::new(),
            has_opaque_writer: false,
            is_partial: false,
            first_missing: None,
            unhonoured: Vec::new(),
            generates_secrets: false,
            secret_files: Vec::new(),
            trail: Vec::new(),
            manifest_files: Vec::new(),
            done: HashSet::new(),
            made_up_count: 0,
        }
    }

    /// A path in the job that no file of a source can have.
    pub(super) fn made_up_path(&mut self, name: impl AsRef<Path>) -> PathBuf {
        self.made_up_count += 1;
        Path::new("made-up").join(self.made_up_count.to_string()).join(name)
    }

    /// `inputs` are further resources.
    pub(super) fn add_top(
        &mut self,
        place: &Place,
        kustomization: &Kustomization,
        inputs: &[Manifest],
    ) -> Result<(), Problem> {
        let mut fields = self.fields(place, kustomization)?;
        for manifest in inputs {
            let reference = self.add_manifest(place, manifest.clone(), &manifest.object.to_value());
            append(&mut fields, "resources", [reference]);
        }
        append(&mut fields, "buildMetadata", [json!("originAnnotations")]);
        self.job.write(place.file(), &fields.into());
        self.job.say("--load-restrictor=LoadRestrictionsNone");
        self.job.arguments.push(Argument::Path(String::new(), place.staged()));
        Ok(())
    }

    /// Adds a resource that is in no file, and gives the reference to it.
    pub(super) fn add_manifest(&mut self, place: &Place, manifest: Manifest, value: &Value) -> Value {
        let staged = self.made_up_path("").with_extension("yaml");
        self.job.write(&staged, value);
        let reference = place.reference(&staged);
        self.bases.insert(staged, Base::Rendered(manifest));
        reference
    }

    /// Adds a folder that a kustomization names at `at`.
    pub(super) fn add_folder(&mut self, place: &Place, at: &Field) -> Result<(), Problem> {
        let (staged, shown) = (place.staged(), place.tree.shown(&place.folder));
        if self.trail.iter().any(|(open, _)| *open == staged) {
            return Err(Problem::cycle(at, &shown));
        }
        if self.trail.len() >= DEEPEST {
            return Err(Problem::error(
                at,
                format!("kustomizations nest more than {DEEPEST} deep here; look for a cycle"),
            ));
        }
        if !self.done.insert(staged) {
            return Ok(());
        }
        let Some(kustomization) = super::read(self.step, &place.tree, &place.folder, at)? else {
            return Err(Problem::error(at, format!("{shown} has no kustomization.yaml; add one, or name its files")));
        };
        let fields = self.fields(place, &kustomization)?;
        self.job.write(place.file(), &fields.into());
        Ok(())
    }

    /// Adds what a kustomization reads, and gives its fields for the job. The order is kustomize's own.
    fn fields(&mut self, place: &Place, kustomization: &Kustomization) -> Result<Map<String, Value>, Problem> {
        let stated = Some(kustomization.setting("namespace")).filter(Field::is_set);
        let inherited = self.trail.last().map(|(_, namespace)| namespace.clone());
        self.trail.push((place.staged(), stated.or(inherited).unwrap_or_else(|| kustomization.setting("namespace"))));
        self.bases.insert(place.file(), Base::Generator(kustomization.root.clone()));
        for key in &kustomization.unknown {
            self.unhonoured.push(Problem::unhonoured(&kustomization.root.get(key), key));
        }
        self.has_opaque_writer |= !kustomization.list("vars").is_empty();

        let mut fields = kustomization.to_value();
        let sources =
            ["resources", "bases", "configurations", "crds", "configMapGenerator", "secretGenerator", "generators"];
        self.add_lists(place, kustomization, &sources, &mut fields)?;
        self.add_lists(place, kustomization, &["components", "patchesStrategicMerge", "patches"], &mut fields)?;
        self.add_metadata_writers(place, kustomization);
        self.add_lists(
            place,
            kustomization,
            &["patchesJson6902", "replacements", "transformers", "validators", "vars"],
            &mut fields,
        )?;
        if kustomization.setting("openapi").is_set() {
            fields.insert("openapi".to_owned(), self.with_files(place, &kustomization.setting("openapi"))?);
        }
        fields.shift_remove("helmGlobals");
        if fields.shift_remove("helmCharts").is_some() {
            let references = self.add_charts(place, kustomization)?;
            append(&mut fields, "resources", references);
        }
        self.trail.pop();
        Ok(fields)
    }

    fn add_lists(
        &mut self,
        place: &Place,
        kustomization: &Kustomization,
        lists: &[&'static str],
        fields: &mut Map<String, Value>,
    ) -> Result<(), Problem> {
        for list in lists.iter().filter(|list| !kustomization.list(list).is_empty()) {
            let mut entries = Vec::new();
            for entry in kustomization.list(list) {
                let marker = Marker::Entry { file: place.file(), list, index: entries.len() };
                entries.extend(self.entry(place, list, entry, marker)?);
            }
            fields.insert((*list).to_owned(), entries.into());
        }
        Ok(())
    }

    /// Notes a file of objects or of patches.
    pub(super) fn note_manifest(&mut self, file: &Arc<File>) {
        self.step.note_deployed(file);
        self.manifest_files.push(file.clone());
    }

    /// The likely cause of a failure, since kustomize's own message has no path that can be used.
    pub(super) fn first_mistake(&self) -> Option<Field> {
        self.first_missing.clone().or_else(|| self.manifest_files.iter().find_map(|file| file.first_mistake()))
    }

    /// An entry of a list as the job has it, or nothing if it is left out.
    fn entry(&mut self, place: &Place, list: &str, entry: &Field, marker: Marker) -> Result<Option<Value>, Problem> {
        Ok(Some(match list {
            _ if entry.value().is_null() => Value::Null,
            "resources" | "bases" => return self.add_resource(place, entry),
            "components" => self.add_member(place, entry)?,
            "configurations" | "crds" => self.add_file(place, entry, &entry.text())?.0,
            "configMapGenerator" => self.add_generator(place, entry, "ConfigMap", Some(marker))?,
            "secretGenerator" => self.add_generator(place, entry, "Secret", Some(marker))?,
            "patchesStrategicMerge" => self.add_merge_patch(place, entry, Some(marker))?,
            "patches" | "patchesJson6902" => self.add_patch(place, entry, Some(marker))?,
            "replacements" => self.add_replacement(place, entry, Some(marker))?,
            "vars" => self.check_var(entry).map(|()| entry.value().clone())?,
            "generators" => match self.add_plugins(place, entry) {
                // It only adds objects, as ksops does.
                Err(problem @ Problem::Unrendered(_)) => {
                    self.leave_out(problem);
                    return Ok(None);
                }
                reference => reference?,
            },
            _ => self.add_plugins(place, entry)?,
        }))
    }

    fn add_metadata_writers(&mut self, place: &Place, kustomization: &Kustomization) {
        let labels = kustomization.list("labels").iter().map(|entry| ("labels", entry.get("pairs")));
        let common = [("labels", "commonLabels"), ("annotations", "commonAnnotations"), ("namespace", "namespace")];
        for (key, value) in labels.chain(common.map(|(key, setting)| (key, kustomization.setting(setting)))) {
            if value.is_set() {
                self.writers
                    .push(Writer { change: Change::Metadata(key, value), marker: Some(Marker::Whole(place.file())) });
            }
        }
    }
}

fn append(fields: &mut Map<String, Value>, key: &str, entries: impl IntoIterator<Item = Value>) {
    let list = fields.entry(key).or_insert(Value::Null);
    if list.is_null() {
        *list = json!([]);
    }
    // kustomize refuses anything else.
    if let Some(list) = list.as_array_mut() {
        list.extend(entries);
    }
}
