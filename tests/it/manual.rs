//! The examples in the manual of checks, and in the page on coverage.

use regex::Regex;

use crate::support::{Folder, project};

/// A diff as it reads before (`-`) or after (`+`).
fn side(diff: &str, sign: char) -> String {
    diff.lines().filter_map(|line| line.strip_prefix([' ', sign])).flat_map(|line| [line, "\n"]).collect()
}

/// The blocks of code in one section of `docs/coverage.md`.
fn blocks_under(heading: &str) -> Vec<String> {
    let page = std::fs::read_to_string(project("docs/coverage.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    Regex::new(r"(?s)```\w+\n(.*?)```").unwrap().captures_iter(section).map(|block| block[1].to_owned()).collect()
}

#[test]
fn each_entry_has_an_object_that_fails_its_check_and_a_form_that_passes() {
    let page = Folder::new().run("explain").exits(0).stdout;
    let parts =
        Regex::new(r"(?s)^### `\S+`\n\n[^\n`]?.+?\n\n(.+?)\n\n```yaml\n(.+?)```\n\n```diff\n(.+?)```\n$").unwrap();
    let ids: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("### `")?.strip_suffix('`')).collect();
    assert!(ids.len() >= 40);
    for id in ids {
        let entry = Folder::new().run(&format!("explain {id}")).exits(0).stdout;
        let (_, [why, policy, diff]) = parts.captures(&entry).unwrap_or_else(|| panic!("{entry}")).extract();
        assert!(why.len() > 80 && page.contains(&entry), "{id}");
        let folder = Folder::new()
            .with("policy.yaml", policy)
            .with("fails.yaml", side(diff, '-'))
            .with("passes.yaml", side(diff, '+'));
        let failing = folder.check("--facts fails.yaml fails.yaml").exits(1).columns(&["check"]);
        assert!(failing.iter().all(|found| *found == id.replace("NAME", "no-node-port")), "{id}: {failing:?}");
        let passing = folder.check("--facts passes.yaml passes.yaml").exits(0).json();
        assert!(
            passing["findings"] == serde_json::json!([]) && passing["notices"] == serde_json::json!([]),
            "{id}: {passing}"
        );
        assert_ne!(passing["summary"]["judged"], 0, "{id}");
    }
}

#[test]
fn the_site_of_the_guide_passes_at_each_step() {
    let [ingress, policy, gateway, route] = &blocks_under("Moving a site")[..] else { panic!("the guide has changed") };
    let folder = Folder::new().with("policy.yaml", side(policy, '-')).with("in/ingress.yaml", ingress);
    assert_eq!(folder.check("in").exits(0).findings(), [""; 0]);
    let folder =
        folder.with("policy.yaml", side(policy, '+')).with("in/gateway.yaml", gateway).with("in/route.yaml", route);
    let report = folder.check("in").exits(0);
    assert!(report.findings().is_empty() && report.json()["summary"]["judged"] == 3, "{report:?}");
    for (left_out, finding) in [
        (", sectionName: https", "deny ingress/gateway-not-allowed /spec/parentRefs/0"),
        ("hostnames: [www.shop.example.com]", "deny host/catch-all /spec"),
    ] {
        folder.write("in/route.yaml", route.replace(left_out, ""));
        assert_eq!(folder.check("in").exits(1).findings(), [finding]);
    }
}

#[test]
fn the_expressions_close_their_gaps() {
    let cases = std::fs::read(project("tests/data/gaps.test.yaml")).unwrap();
    let folder =
        Folder::new().with("policy.yaml", &blocks_under("What is not judged")[0]).with("gaps.test.yaml", cases);
    folder.run("test .").exits(0).says(" 0 failed").never_says("no case exercises");
}
