//! The starter policy's rules that the objects pass, which a first policy keeps.

use serde_json::{Value, json};

use super::outliers::Outlier;
use super::propose::rule_text;
use crate::policy::STARTER;
use crate::values::text::counted;
use crate::yaml::emit::Layout;
use crate::yaml::{self, Dialect};

pub(super) struct StarterRules {
    networks: Value,
    /// Each rule, with the number of objects that break it.
    rules: Vec<(Value, usize)>,
}

impl StarterRules {
    /// `outliers` are the objects under the starter policy.
    pub(super) fn new(outliers: &[Outlier]) -> Self {
        let starter = yaml::read_one(STARTER, Dialect::Settings).unwrap_or_default();
        let rules = starter.root().get("rules").children().map(|rule| {
            let breaks = |outlier: &&Outlier| {
                outlier.findings.iter().any(|found| Some(&*found.rule) == rule.get("name").written())
            };
            (rule.to_value(), outliers.iter().filter(breaks).count())
        });
        Self { networks: starter.root().get("networks").to_value(), rules: rules.collect() }
    }

    pub(super) fn networks(&self) -> String {
        format!("\n{}\n", Layout::COMPACT.lines(&json!({"networks": self.networks})).join("\n"))
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = String> {
        self.rules
            .iter()
            .filter(|(_, broken_by)| *broken_by == 0)
            .map(|(rule, _)| rule_text("From the starter policy.", rule))
    }

    pub(super) fn left_out(&self) -> impl Iterator<Item = String> {
        self.rules.iter().filter(|(_, broken_by)| *broken_by > 0).map(|(rule, broken_by)| {
            format!(
                "left out the starter's rule {}, which is broken by {}",
                rule["name"],
                counted(*broken_by, "object")
            )
        })
    }
}
