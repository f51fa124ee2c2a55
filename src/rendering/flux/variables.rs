//! The variables of one Kustomization's `postBuild`. It inherits none.

use std::collections::{BTreeMap, HashMap};

use super::envsubst::Lookup;
use crate::rendering::catalog::Answer;
use crate::rendering::field::Field;
use crate::rendering::manifest::Manifest;
use crate::rendering::step::Step;

pub(super) struct Variables {
    /// Each value with the field that sets it. A variable that a Secret sets has none.
    named: HashMap<String, Option<(String, Field)>>,
    /// Whether an object that is not among the manifests might set any other.
    others_are_open: bool,
    /// What `--var` gives. It settles open variables, and overrides no other.
    given: BTreeMap<String, String>,
}

impl Variables {
    pub(super) fn of(step: &mut Step, deployer: &Manifest) -> Self {
        let post_build = deployer.root().follow("/spec/postBuild");
        let mut variables =
            Self { named: HashMap::new(), others_are_open: false, given: step.renderer.options.vars.clone() };
        for reference in post_build.get("substituteFrom").items() {
            let kind = reference.get("kind").text();
            match step.look_up(&kind, &deployer.object.namespace, &reference.get("name").text()) {
                Answer::One(source) if kind == "ConfigMap" => variables.add(&source.root().get("data")),
                Answer::One(source) => variables.open(secret_keys(&source)),
                Answer::Missing | Answer::Ambiguous => variables.open(None),
            }
        }
        variables.add(&post_build.get("substitute"));
        variables
    }

    fn add(&mut self, map: &Field) {
        for (name, field) in map.entries() {
            let text = field.text().replace('\n', "");
            self.named.insert(name, (!text.starts_with("ENC[")).then_some((text, field)));
        }
    }

    /// With no `names`, it might set any. A later source overrides the earlier ones.
    fn open(&mut self, names: Option<Vec<String>>) {
        self.others_are_open |= names.is_none();
        match names {
            Some(names) => self.named.extend(names.into_iter().map(|name| (name, None))),
            None => self.named.clear(),
        }
    }

    /// Flux then substitutes nothing at all, not even defaults.
    pub(super) fn is_empty(&self) -> bool {
        self.named.is_empty() && !self.others_are_open
    }

    /// An outer Kustomization would have replaced these in this one's patches, so they are not for this one to empty.
    pub(super) fn keep_open(&mut self, names: &[String]) {
        for name in names {
            self.named.entry(name.clone()).or_insert(None);
        }
    }

    pub(super) fn look_up(&self, name: &str) -> Lookup<'_> {
        match self.named.get(name) {
            Some(Some((value, _))) => Lookup::Value(value),
            None if !self.others_are_open => Lookup::Unset,
            _ => self.given.get(name).map_or(Lookup::Open, |value| Lookup::Value(value)),
        }
    }

    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        self.named.get(name)?.as_ref().map(|(_, field)| field)
    }
}

/// The keys of a Secret, or of the one that an object makes, if they are all written in it.
fn secret_keys(source: &Manifest) -> Option<Vec<String>> {
    let root = source.root();
    let keys_at = |pointers: &[&str]| {
        Vec::from_iter(pointers.iter().flat_map(|at| root.follow(at).entries()).map(|(key, _)| key))
    };
    match &*source.object.kind.name {
        "Secret" => Some(keys_at(&["/data", "/stringData"])),
        "SealedSecret" => Some(keys_at(&["/spec/encryptedData", "/spec/template/data"])),
        _ => {
            let (template, templated) =
                (root.follow("/spec/target/template"), keys_at(&["/spec/target/template/data"]));
            let keeps_fetched = templated.is_empty() || template.get("mergePolicy").text() == "Merge";
            let has_others = template.get("templateFrom").is_set()
                || root.follow("/spec/target/creationPolicy").text() == "Merge"
                || (keeps_fetched && root.follow("/spec/dataFrom").is_set());
            let fetched = root.follow("/spec/data").items().map(|entry| entry.get("secretKey").text());
            (!has_others).then(|| fetched.chain(templated).collect())
        }
    }
}
