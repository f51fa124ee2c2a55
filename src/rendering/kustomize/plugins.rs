//! `generators`, `transformers` and `validators`. Those that are part of kustomize run, and no program ever does.

use serde_json::Value;

use super::kustomization::Builder;
use super::plan::{Place, Plan};
use super::references::{Target, is_inline};
use super::writers::{Change, Writer};
use crate::rendering::field::Field;
use crate::rendering::problem::Problem;
use crate::values::text::quoted;

/// The built-in plugins that write no value of a kind that is judged, or none that can be traced.
const PLAIN_PLUGINS: [&str; 11] = [
    "HashTransformer",
    "IAMPolicyGenerator",
    "ImageTagTransformer",
    "NamespaceTransformer",
    "PrefixSuffixTransformer",
    "PrefixTransformer",
    "ReplicaCountTransformer",
    "SortOrderTransformer",
    "SuffixTransformer",
    "LegacyOrderTransformer",
    "ValueAddTransformer",
];

const MOST_PLUGIN_BUILDS: usize = 20;

impl Plan<'_, '_> {
    /// An entry holds configurations, or names a file or a kustomization of them. The job gets them in one new file.
    pub(super) fn add_plugins(&mut self, place: &Place, entry: &Field) -> Result<Value, Problem> {
        let configurations = if is_inline(&entry.text()) {
            entry.documents().map_err(|error| Problem::error(entry, error))?
        } else {
            match self.resolve(place, entry, &entry.text())? {
                Target::File(source, path) => self.step.read(&source.tree, &path, entry)?.documents()?,
                Target::Folder(inner) => self.built_configurations(&inner, entry)?,
                Target::Missing(staged) => return Ok(place.reference(&staged)),
                Target::Remote => {
                    let message = "a remote plugin's configuration could name any file; map its URL with --source";
                    return Err(Problem::unrendered(entry, message));
                }
            }
        };
        let mut text = String::new();
        for configuration in &configurations {
            let value = self.add_plugin(place, configuration)?;
            text.push_str(&format!("---\n{}\n", crate::yaml::emit::flow(&value, crate::yaml::emit::double_quoted)));
        }
        let staged = self.made_up_path("plugins.yaml");
        self.job.files.insert(staged.clone(), text.into_bytes().into());
        Ok(place.reference(&staged))
    }

    /// They are built apart, since a patch in that build could change the paths in them.
    fn built_configurations(&mut self, inner: &Place, entry: &Field) -> Result<Vec<Field>, Problem> {
        let shown = inner.tree.shown(&inner.folder);
        match self.step.plugin_builds.get(&shown) {
            Some(Some(configurations)) => return Ok(configurations.clone()),
            Some(None) => return Err(Problem::cycle(entry, &shown)),
            None => {}
        }
        if self.step.plugin_builds.len() >= MOST_PLUGIN_BUILDS {
            return Err(Problem::error(
                entry,
                format!("more than {MOST_PLUGIN_BUILDS} kustomizations configure plugins here; merge them"),
            ));
        }
        self.step.plugin_builds.insert(shown.clone(), None);
        let built = super::build_folder(self.step, &inner.tree, &inner.folder, entry)?;
        let configurations = Vec::from_iter(built.iter().map(|manifest| manifest.root()));
        self.step.plugin_builds.insert(shown, Some(configurations.clone()));
        Ok(configurations)
    }

    fn add_plugin(&mut self, place: &Place, configuration: &Field) -> Result<Value, Problem> {
        let kind = configuration.get("kind").text();
        let is_program = configuration.get("apiVersion").text() != "builtin";
        let mut value = match &*kind {
            _ if is_program => {
                let message = format!(
                    "{} is a plugin or a function, and fleetgate runs no program of a repository",
                    quoted(&kind)
                );
                let problem = if self.builder == Builder::ArgoCd { Problem::unrendered } else { Problem::error };
                return Err(problem(configuration, message));
            }
            "ConfigMapGenerator" => self.add_generator(place, configuration, "ConfigMap", None)?,
            "SecretGenerator" => self.add_generator(place, configuration, "Secret", None)?,
            "PatchTransformer" | "PatchJson6902Transformer" => self.add_patch(place, configuration, None)?,
            "PatchStrategicMergeTransformer" | "ReplacementTransformer" => self.with_files(place, configuration)?,
            "AnnotationsTransformer" | "LabelTransformer" => {
                let key = if kind == "LabelTransformer" { "labels" } else { "annotations" };
                self.writers.push(Writer { change: Change::Metadata(key, configuration.get(key)), marker: None });
                self.with_files(place, configuration)?
            }
            kind if PLAIN_PLUGINS.contains(&kind) => self.with_files(place, configuration)?,
            _ => return Err(Problem::unhonoured(configuration, &kind)),
        };
        self.has_opaque_writer |= kind == "ValueAddTransformer" || configuration.get("patches").is_set();
        if configuration.get("paths").is_set() {
            let paths = configuration.get("paths").items().map(|entry| self.add_merge_patch(place, &entry, None));
            value["paths"] = paths.collect::<Result<_, _>>()?;
        }
        if configuration.get("replacements").is_set() {
            let entries =
                configuration.get("replacements").items().map(|entry| self.add_replacement(place, &entry, None));
            value["replacements"] = entries.collect::<Result<_, _>>()?;
        }
        Ok(value)
    }
}
