//! `postBuild`. As in Flux, it works on each object's YAML text, so a variable may give a number or a list.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::envsubst::{self, Substituted};
use super::variables::Variables;
use crate::manifests::{Spot, Trace};
use crate::rendering::field::{self, Field};
use crate::rendering::kustomize::{self, Built};
use crate::rendering::manifest::{Manifest, Object, remove_bookkeeping};
use crate::rendering::problem::Problem;
use crate::rendering::step::Step;
use crate::values::text::listing;
use crate::yaml::{self, Dialect};

/// The objects after the deployer's `postBuild`.
pub(super) fn apply(step: &mut Step, deployer: &Manifest, built: Vec<Built>) -> Result<Vec<Manifest>, Problem> {
    let post_build = deployer.root().follow("/spec/postBuild");
    let mut variables = Variables::of(step, deployer);
    let substitutes = !variables.is_empty() || post_build.get("substituteStrategy").text() == "Always";
    if !substitutes {
        let inherit = |manifest| Manifest { open_variables: deployer.open_variables.clone(), ..manifest };
        return Ok(kustomize::manifests(built).into_iter().map(inherit).collect());
    }
    variables.keep_open(&deployer.open_variables);
    let (variables, mut manifests, mut unset) = (Arc::new(variables), Vec::new(), BTreeSet::new());
    for Built { manifest, yaml } in built {
        let Some(yaml) = yaml.filter(|_| !is_disabled(&manifest.object)) else {
            manifests.push(manifest);
            continue;
        };
        let (object, result) = substituted(&yaml, &variables).map_err(|cause| {
            Problem::error(
                &manifest.root(),
                format!("variables cannot be substituted in {}: {cause}", manifest.object.described()),
            )
        })?;
        unset.extend(result.unset);
        let open_variables =
            Vec::from_iter(result.open.into_iter().chain(deployer.open_variables.clone()).collect::<BTreeSet<_>>());
        let trace = SubstitutedTrace { before: manifest.clone(), after: object.clone(), variables: variables.clone() };
        manifests.push(Manifest { object, trace: Arc::new(trace), open_variables, ..manifest });
    }
    if !unset.is_empty() {
        let message = format!(
            "nothing sets {}, which Flux makes empty, or refuses under StrictPostBuildSubstitutions",
            listing(unset.iter().map(|name| format!("${{{name}}}")))
        );
        step.report(Problem::Notice(deployer.root().spot().diagnostic(message)));
    }
    Ok(manifests)
}

fn is_disabled(object: &Object) -> bool {
    const KEY: &str = "kustomize.toolkit.fluxcd.io/substitute";
    object.json.contains(KEY)
        && ["labels", "annotations"].iter().any(|map| object.value()["metadata"][map][KEY] == "disabled")
}

fn substituted(yaml: &str, variables: &Variables) -> Result<(Arc<Object>, Substituted), String> {
    let result = envsubst::substitute(yaml, &|name| variables.look_up(name)).map_err(|error| error.to_string())?;
    let document =
        yaml::read_one(&result.text, Dialect::Kubectl).map_err(|error| format!("the result is no YAML: {error}"))?;
    let mut value = document.root().to_value();
    remove_bookkeeping(&mut value);
    Ok((Object::new(&value), result))
}

struct SubstitutedTrace {
    before: Manifest,
    after: Arc<Object>,
    variables: Arc<Variables>,
}

impl SubstitutedTrace {
    /// The variable that gave the value, if there is just one, and what follows its part.
    /// With more, the text that joins them is the place.
    fn variable(&self, path: &[String]) -> Option<(Field, String)> {
        let (depth, Value::String(written)) = field::nearest(self.before.object.value(), path) else { return None };
        let used = envsubst::substitute(&written, &|name| self.variables.look_up(name)).ok()?.used;
        let (name, part) = used.first().filter(|(first, _)| used.iter().all(|(name, _)| name == first))?;
        let variable = self.variables.field(name)?;
        if written == format!("${{{name}}}") {
            return Some((variable.follow(&field::pointer_of(&path[depth..])), String::new()));
        }
        let text = field::scalar_text(&field::nearest(self.after.value(), path).1)?;
        Some((variable.clone(), field::rest_after(part.trim_matches(['"', '\'']), &text)?.to_owned()))
    }
}

impl Trace for SubstitutedTrace {
    fn spot(&self, pointer: &str) -> Spot {
        let before = || self.before.trace.spot(pointer);
        match self.variable(&field::steps(pointer)) {
            Some((variable, rest)) => field::spot_of_part(&variable, &rest, before),
            None => before(),
        }
    }
}
