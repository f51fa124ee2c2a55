//! Templating a chart with the real Helm, and tracing what it made.

mod capabilities;
mod chart;
mod probe;
mod template_lines;

use std::sync::Arc;

pub(super) use self::capabilities::api_versions;
pub(super) use self::chart::Chart;
use self::probe::{Layer, Run, Slot};
use super::field::{self, Field};
use super::file::File;
use super::manifest::Manifest;
use super::problem::Problem;
use super::process::ToolError;
use super::step::Step;
use super::tools::{Argument, Job};
use crate::values::text::quoted;

/// The namespace of a release that nothing gives one. Helm's own `default` would be a guess.
const UNKNOWN_NAMESPACE: &str = "${RELEASE_NAMESPACE}";

/// What a chart is templated with.
pub(super) struct Release {
    /// What asks for the release.
    at: Field,
    name: String,
    namespace: String,
    /// Documents of values. A later one wins.
    values: Vec<Field>,
    /// Each has a flag such as `--set`, a key and a value.
    parameters: Vec<(&'static str, String, Field)>,
    flags: Vec<String>,
    /// Flux's `valuesFiles` stand in place of the chart's `values.yaml`.
    pub(super) drops_defaults: bool,
    /// The variables that Flux would have replaced in the values, and that are not known.
    pub(super) open_variables: Vec<String>,
}

impl Release {
    /// The name and the namespace may be empty.
    pub(super) fn new(at: &Field, name: String, namespace: String) -> Self {
        let (values, parameters, flags) = Default::default();
        Self {
            at: at.clone(),
            name,
            namespace,
            values,
            parameters,
            flags,
            drops_defaults: false,
            open_variables: Vec::new(),
        }
    }

    pub(super) fn add_values(&mut self, values: Field) {
        if values.is_set() {
            self.values.push(values);
        }
    }

    pub(super) fn add_file(&mut self, file: &File) -> Result<(), Problem> {
        file.documents().map(|documents| self.values.extend(documents))
    }

    pub(super) fn add_text(&mut self, text: &Field) -> Result<(), Problem> {
        values_in(text).map(|documents| self.values.extend(documents))
    }

    pub(super) fn add_parameter(&mut self, flag: &'static str, key: String, value: Field) {
        self.parameters.push((flag, key, value));
    }

    pub(super) fn add_flag(&mut self, flag: &str, is_on: bool) {
        self.flags.extend(is_on.then(|| flag.to_owned()));
    }

    /// `kubeVersion` and `apiVersions`, as Argo CD and kustomize both write them.
    pub(super) fn add_capabilities(&mut self, options: &Field) {
        let version = options.get("kubeVersion");
        self.add_flag(&format!("--kube-version={}", version.text()), version.is_set());
        self.flags
            .extend(options.get("apiVersions").items().map(|version| format!("--api-versions={}", version.text())));
    }

    /// A value that is not known: one that SOPS has encrypted, or an open variable.
    fn placeholder(&self) -> Option<String> {
        let fields = self.values.iter().chain(self.parameters.iter().map(|(.., value)| value));
        let mut texts = fields.flat_map(|values| field::leaves(values.value())).filter_map(|(_, leaf)| leaf.as_str());
        texts.find_map(|text| {
            let variable = self.open_variables.iter().find(|name| text.contains(&format!("${{{name}")));
            variable
                .map(|name| format!("${{{name}}}"))
                .or_else(|| text.starts_with("ENC[").then(|| "ENC[...]".to_owned()))
        })
    }

    /// Adds the values and the flags, and gives the layers in rising precedence.
    fn add_to(&self, job: &mut Job, step: &Step) -> Vec<Layer> {
        let options = &step.renderer.options;
        let mut layers = Vec::new();
        for (number, values) in self.values.iter().enumerate() {
            let path = std::path::PathBuf::from(format!("values-{number}.yaml"));
            job.write(&path, values.value());
            job.arguments.push(Argument::Path("--values=".to_owned(), path.clone()));
            layers.push(Layer { values: values.clone(), slot: Slot::File(path) });
        }
        for (flag, key, value) in &self.parameters {
            let start = format!("{flag}={key}=");
            job.say(format!("{start}{}", value.text()));
            layers.push(Layer { values: value.clone(), slot: Slot::Argument(job.arguments.len() - 1, start) });
        }
        let namespace = [Some(&self.namespace), options.namespace.as_ref(), options.vars.get("RELEASE_NAMESPACE")];
        let namespace = namespace.into_iter().flatten().find(|name| !name.is_empty());
        job.say(format!("--namespace={}", namespace.map_or(UNKNOWN_NAMESPACE, String::as_str)));
        // A schema's `$ref` would make Helm read any file or URL.
        job.say("--skip-schema-validation");
        job.say(format!("--api-versions={}", step.renderer.api_versions.join(",")));
        self.flags.iter().for_each(|flag| job.say(flag));
        job.say("--");
        job.say(if self.name.is_empty() { "release-name" } else { &self.name });
        layers
    }
}

/// Values that are YAML in a string.
pub(super) fn values_in(text: &Field) -> Result<Vec<Field>, Problem> {
    text.documents().map_err(|error| Problem::error(text, format!("the values are no YAML: {error}")))
}

/// The objects of a release.
pub(super) fn template(step: &mut Step, chart: &Chart, release: Release) -> Result<Vec<Manifest>, Problem> {
    if super::step::has_placeholder(&release.name) {
        return Err(Problem::unsettled(&release.at, &format!("the release's name {}", quoted(&release.name))));
    }
    let mut job = Job::default();
    let staged = chart.stage(step, &mut job, &release)?;
    let layers = release.add_to(&mut job, step);
    job.arguments.push(Argument::Path(String::new(), staged.path.clone()));

    let tools = step.renderer.tools.clone();
    // A chart may test a value, or fail on it, and then a placeholder shows in no object.
    let doubt = release.placeholder().map(|placeholder| {
        let remedy = if placeholder.starts_with('$') { "; settle it with --var" } else { "" };
        let message =
            format!("its values hold the placeholder {placeholder}, which could change what the chart makes{remedy}");
        Problem::unrendered(&release.at, message)
    });
    let printed = match (tools.helm(job.clone()), doubt) {
        (Err(ToolError::Failed(..)), Some(doubt)) => return Err(doubt),
        (Err(error), _) => {
            let in_values = || staged.files.get(&staged.path.join("values.yaml"))?.first_mistake();
            let at =
                template_lines::named_in(&error.to_string(), &staged.files).or_else(in_values).unwrap_or(release.at);
            return Err(error.at(&at, |said| said));
        }
        (Ok(printed), doubt) => {
            doubt.into_iter().for_each(|doubt| step.report(doubt));
            printed
        }
    };
    let run = Run::new(printed, release.at, staged.files, layers, job, tools);
    Ok(Arc::new(run).manifests(&chart.shown().into()))
}
