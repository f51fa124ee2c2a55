//! Seeded stacks of overlays, in which few hosts are written many times. A model knows which line wrote each.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{POLICY, render};
use crate::support::Folder;

const HOSTS: [&str; 2] = ["a.example.org", "b.example.org"];

/// What a patch does. A number is a place in the list, as far as the list is long.
#[derive(Clone, Debug)]
enum Edit {
    Insert(usize),
    Append,
    Remove(usize),
    SetHost(usize),
    Move(usize, usize),
    Copy(usize),
    Merge,
    Replacement(usize),
}

/// An edit, the host that it writes, and whether its target misses the object.
type Patch = (Edit, &'static str, bool);

fn patch() -> impl Strategy<Value = Patch> {
    let place = || 0..6usize;
    let edit = prop_oneof![
        place().prop_map(Edit::Insert),
        Just(Edit::Append),
        place().prop_map(Edit::Remove),
        place().prop_map(Edit::SetHost),
        (place(), place()).prop_map(|(from, to)| Edit::Move(from, to)),
        place().prop_map(Edit::Copy),
        Just(Edit::Merge),
        place().prop_map(Edit::Replacement),
    ];
    (edit, proptest::sample::select(&HOSTS[..]), proptest::bool::weighted(0.3))
}

/// Gives the overlay's entry, whose fifth line has the host, and changes `rules` as kustomize will.
fn apply((edit, host, misses): &Patch, line: String, rules: &mut Vec<String>) -> String {
    let target = format!("{{kind: Ingress, labelSelector: tier={}}}", if *misses { "back" } else { "front" });
    let patch =
        |body: String| format!("patches:\n  - target: {target}\n    patch: |\n      # A comment.\n      {body}\n");
    let (mut after, count) = (rules.clone(), rules.len());
    let entry = match *edit {
        Edit::Insert(place) => {
            after.insert(place % count, line);
            patch(format!("- {{op: add, path: /spec/rules/{}, value: {{host: {host}}}}}", place % count))
        }
        Edit::Remove(place) if count > 1 => {
            after.remove(place % count);
            patch(format!("- {{op: remove, path: /spec/rules/{}}}", place % count))
        }
        Edit::Append | Edit::Remove(_) => {
            after.push(line);
            patch(format!("- {{op: add, path: /spec/rules/-, value: {{host: {host}}}}}"))
        }
        Edit::SetHost(place) => {
            after[place % count] = line;
            patch(format!("- {{op: replace, path: /spec/rules/{}/host, value: {host}}}", place % count))
        }
        Edit::Move(from, to) => {
            let moved = after.remove(from % count);
            after.insert(to % count, moved);
            patch(format!("- {{op: move, from: /spec/rules/{}, path: /spec/rules/{}}}", from % count, to % count))
        }
        Edit::Copy(from) => {
            after.insert(0, rules[from % count].clone());
            patch(format!("- {{op: copy, from: /spec/rules/{}, path: /spec/rules/0}}", from % count))
        }
        Edit::Merge => {
            after = vec![line];
            patch(format!(
                "{{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {{name: web}}, spec: {{rules: [{{host: {host}}}]}}}}"
            ))
        }
        Edit::Replacement(place) => {
            after[place % count] = line;
            format!(
                "replacements:\n  - targets:\n      - select: {target}\n        fieldPaths: [spec.rules.{}.host]\n    sourceValue: {host}\n",
                place % count
            )
        }
    };
    if !misses {
        *rules = after;
    }
    entry
}

#[test]
fn each_finding_is_at_the_line_that_wrote_its_host() {
    let config = Config { cases: 60, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&proptest::collection::vec(patch(), 1..7), |patches| {
        let head = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web, labels: {tier: front}}\nspec:\n  rules:\n";
        let hosts = String::from_iter([HOSTS[0], HOSTS[1], HOSTS[0]].map(|host| format!("    - host: {host}\n")));
        let folder = Folder::with_policy(POLICY).with("repo/0/web.yaml", head.to_owned() + &hosts).with("repo/0/kustomization.yaml", "resources: [web.yaml]");
        let mut rules = Vec::from([6, 7, 8].map(|line| format!("0/web.yaml {line}")));
        for (patch, level) in patches.iter().zip(1..) {
            let entry = apply(patch, format!("{level}/kustomization.yaml 5"), &mut rules);
            folder.write(&format!("repo/{level}/kustomization.yaml"), format!("{entry}resources: [../{}]\n", level - 1));
        }
        let mut found = render(&folder, &patches.len().to_string()).exits(1).columns(&["pointer", "file", "line"]);
        found.sort();
        let expected = Vec::from_iter(rules.iter().enumerate().map(|(index, line)| format!("/spec/rules/{index}/host {line}")));
        prop_assert!(!found.is_empty() && found.iter().all(|finding| expected.contains(finding)), "{found:?}\n{expected:?}");
        Ok(())
    });
    outcome.unwrap();
}
