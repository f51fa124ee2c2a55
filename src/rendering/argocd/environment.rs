//! Argo CD's build environment, which it expands in parameters, value files and labels.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::template::replace_all;
use crate::rendering::field::Field;

static VARIABLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$(?:(\$)|\{([^}]+)\}|([0-9]|[A-Za-z_][A-Za-z0-9_]*))").ok());

/// One source of an Application.
pub(super) struct Environment {
    pub(super) application: Field,
    pub(super) source: Field,
}

impl Environment {
    /// Any other variable is empty, as in Argo CD. The revision is not known yet, and stays a placeholder.
    pub(super) fn expand(&self, text: &str) -> String {
        let value = |found: &Captures| match found.iter().skip(1).flatten().next().map_or("", |name| name.as_str()) {
            "$" => "$".to_owned(),
            "ARGOCD_APP_NAME" => self.application.follow("/metadata/name").text(),
            "ARGOCD_APP_NAMESPACE" => self.application.follow("/spec/destination/namespace").text(),
            "ARGOCD_APP_PROJECT_NAME" => self.application.follow("/spec/project").text(),
            "ARGOCD_APP_SOURCE_REPO_URL" => self.source.get("repoURL").text(),
            "ARGOCD_APP_SOURCE_PATH" => self.source.get("path").text(),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => self.source.get("targetRevision").text(),
            name if name.starts_with("ARGOCD_APP_REVISION") => format!("${{{name}}}"),
            _ => String::new(),
        };
        replace_all(&VARIABLE, text, value)
    }
}
