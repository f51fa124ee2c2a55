//! Filling an ApplicationSet's texts with a row's parameters.
//!
//! Go templates are run by Helm, which has the same engine and the same Sprig functions as Argo CD.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::generators::Row;
use crate::rendering::field::Field;
use crate::rendering::problem::Problem;
use crate::rendering::process::ToolError;
use crate::rendering::step::Step;
use crate::rendering::tools::{Argument, Job};

/// It prints one object, whose `rows` hold each text for each row. Argo CD's `normalize` is a template here.
const DRIVER: &str = r#"
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- $rows := list }}
{{- range $row := .Values.rows }}
  {{- $texts := list }}
  {{- range $.Values.names }}{{ $texts = append $texts (include . $row) }}{{ end }}
  {{- $rows = append $rows $texts }}
{{- end }}
rows: {{ toJson $rows }}
"#;
/// What Go prints for a key that a row lacks.
const NO_VALUE: &str = "<no value>";

static ACTION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\{\{((?s:.*?))\}\}").ok());
static NORMALIZE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"([{(|\s])normalize\b").ok());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// `{{name}}`, and nothing else.
    Plain,
    /// `goTemplate`. `is_strict` is the option `missingkey=error`.
    Go { is_strict: bool },
}

pub(super) fn replace_all(pattern: &LazyLock<Option<Regex>>, text: &str, with: impl Fn(&Captures) -> String) -> String {
    pattern.as_ref().map_or_else(|| text.to_owned(), |pattern| pattern.replace_all(text, with).into_owned())
}

/// What stands between each `{{` and `}}`.
pub(super) fn actions(text: &str) -> Vec<&str> {
    ACTION
        .iter()
        .flat_map(|action| action.captures_iter(text))
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect()
}

/// A name as Argo CD makes it fit for DNS.
pub(super) fn normalized(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.', "-");
    name[..name.len().min(253)].trim_matches(['-', '.']).to_owned()
}

/// For each row, each text filled in. `at` is where the texts are.
pub(super) fn fill(
    step: &Step,
    at: &Field,
    texts: &[String],
    rows: &[Row],
    syntax: Syntax,
) -> Result<Vec<Vec<String>>, Problem> {
    let plainly = |row: &Row| {
        let value = |found: &Captures| row.flat.get(found[1].trim()).map_or(&found[0], |(text, _)| text).to_owned();
        texts.iter().map(|text| replace_all(&ACTION, text, value)).collect()
    };
    match syntax {
        Syntax::Go { is_strict } if !rows.is_empty() && texts.iter().any(|text| text.contains("{{")) => {
            let filled = fill_with_helm(step, at, texts, rows)?;
            if is_strict && filled.iter().flatten().any(|text| text.contains(NO_VALUE)) {
                return Err(Problem::error(at, "the template uses a parameter that the generator does not give"));
            }
            Ok(filled)
        }
        _ => Ok(rows.iter().map(plainly).collect()),
    }
}

fn fill_with_helm(step: &Step, at: &Field, texts: &[String], rows: &[Row]) -> Result<Vec<Vec<String>>, Problem> {
    let (mut template, mut names) = (String::new(), Vec::new());
    for text in texts {
        let with_include = |action: &Captures| {
            replace_all(&NORMALIZE, &action[0], |found| format!("{}include \"normalize\"", &found[1]))
        };
        let name = format!("text-{}", names.len());
        template
            .push_str(&format!("{{{{ define {name:?} }}}}{}{{{{ end }}}}", replace_all(&ACTION, text, with_include)));
        names.push(name);
    }
    let mut job = Job::default();
    job.write("chart/Chart.yaml", &json!({"apiVersion": "v2", "name": "template", "version": "1.0.0"}));
    job.write(
        "chart/values.yaml",
        &json!({"names": names, "rows": rows.iter().map(|row| row.nested.clone()).collect::<Value>()}),
    );
    job.files.insert("chart/templates/texts.yaml".into(), (template + DRIVER).into_bytes().into());
    job.arguments.push(Argument::Path(String::new(), "chart".into()));

    let printed = step.renderer.tools.helm(job).map_err(|error| match &error {
        ToolError::Failed(_, said) if said.ends_with("not defined") => {
            let function = said.rsplit("function ").next().unwrap_or_default().trim_end_matches(" not defined");
            Problem::unrendered(&at.object(), format!("its template calls {function}, which only Argo CD has"))
        }
        _ => error.at(at, |said| said),
    })?;
    let filled = printed
        .first()
        .and_then(|printed| serde_json::from_value::<Vec<Vec<String>>>(printed.object.value()["rows"].clone()).ok());
    let is_whole =
        |filled: &Vec<Vec<String>>| filled.len() == rows.len() && filled.iter().all(|own| own.len() == texts.len());
    filled.filter(is_whole).ok_or_else(|| Problem::error(at, "the template's actions do not balance"))
}
