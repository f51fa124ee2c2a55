//! The values of a HelmRelease, in helm-controller's order.

use super::source::Reference;
use crate::rendering::field::{self, Field};
use crate::rendering::helm::{Release, values_in};
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::Step;
use crate::values::text::quoted;

/// `valuesFrom` in order, and then `values`. A single value that is not known becomes a further open variable.
pub(super) fn add_values(step: &mut Step, deployer: &Manifest, release: &mut Release) -> Result<(), Problem> {
    let (root, inline) = (deployer.root(), deployer.root().follow("/spec/values"));
    let (mut documents, mut singles) = (Vec::<Field>::new(), Vec::new());
    for entry in root.follow("/spec/valuesFrom").items() {
        only_known(&entry, &["kind", "literal", "name", "optional", "targetPath", "valuesKey"])?;
        let (reference, key) =
            (Reference::new(&entry, &deployer.object.namespace), entry.get("valuesKey").text_or("values.yaml"));
        let source = if reference.kind == "ConfigMap" { reference.find_as("ConfigMap", step, &root)? } else { None };
        let text =
            source.map(|source| source.root().get("data").get(&key)).filter(|text| !text.text().starts_with("ENC["));
        if text.as_ref().is_some_and(|text| text.value().is_null()) {
            if entry.get("optional").is_true() {
                continue;
            }
            return Err(Problem::error(
                &entry,
                format!("the ConfigMap {} has no key {}", quoted(&reference.name), quoted(&key)),
            ));
        }
        match (entry.get("targetPath").is_set(), text) {
            (true, Some(text)) => singles.push((entry, text, documents.len())),
            (true, None) => {
                let name = format!("{}_{key}", reference.name).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let given = step.renderer.options.vars.get(&name).cloned();
                singles.push((
                    entry.clone(),
                    entry.standing_for(given.unwrap_or(format!("${{{name}}}"))),
                    documents.len(),
                ));
                release.open_variables.push(name);
            }
            (false, Some(text)) => documents.extend(values_in(&text)?),
            (false, None) => {
                let cause = if reference.kind == "Secret" {
                    "is never read"
                } else {
                    "is encrypted, or not among the manifests"
                };
                let message = format!(
                    "`{}` names the {} {}, which {cause}",
                    entry.path(),
                    reference.kind,
                    quoted(&reference.name)
                );
                return Err(Problem::unrendered(&root, message));
            }
        }
    }
    for (entry, value, earlier_count) in singles {
        let (earlier, later) = documents.split_at(earlier_count);
        if !is_overridden(&entry.get("targetPath").text(), earlier, later, &inline) {
            add_single(release, &entry, value);
        }
    }
    documents.into_iter().chain([inline]).for_each(|values| release.add_values(values));
    Ok(())
}

/// Whether other values win over one with a `targetPath`. Flux merges the inline values again after it, but has by then
/// written into their own map, unless the path is at the top or an earlier source has that map too.
fn is_overridden(target: &str, earlier: &[Field], later: &[Field], inline: &Field) -> bool {
    let path = Vec::from_iter(target.replace("\\.", "\0").split('.').map(|step| step.replace('\0', ".")));
    let has = |values: &Field, path: &[String]| values.value().pointer(&field::pointer_of(path)).is_some();
    let parent = &path[..path.len().saturating_sub(1)];
    if has(inline, &path) {
        return parent.is_empty() || earlier.iter().any(|values| has(values, parent));
    }
    later.iter().any(|values| has(values, &path))
}

fn add_single(release: &mut Release, entry: &Field, value: Field) {
    let (target, text) = (entry.get("targetPath").text(), value.text());
    let is_quoted = ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
    if entry.get("literal").is_true() {
        release.add_parameter("--set-literal", target, value);
    } else if is_quoted {
        release.add_parameter("--set-string", target, value.standing_for(text.trim_matches(['"', '\''])));
    } else {
        release.add_parameter("--set", target, value);
    }
}
