//! The examples in the manual of checks.

use regex::Regex;

use crate::support::Folder;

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
        let side = |sign: char| -> String {
            diff.lines().filter_map(|line| line.strip_prefix([' ', sign])).flat_map(|line| [line, "\n"]).collect()
        };
        let folder =
            Folder::new().with("policy.yaml", policy).with("fails.yaml", side('-')).with("passes.yaml", side('+'));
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
