//! One pass of the table of cases through the built command and its real server.

#[path = "../../src/cases/table.rs"]
mod table;

use self::table::CASES;
use crate::support::Folder;
use crate::support::server::Server;

#[test]
fn every_case_gets_its_verdict_from_both_doors() {
    assert!(CASES.len() >= 300);
    for group in CASES.chunk_by(|a, b| (&a.policy, &a.cluster) == (&b.policy, &b.cluster)) {
        let cluster = group[0].cluster.as_ref().map(|name| format!("--cluster {name}")).unwrap_or_default();
        let folder = || Folder::new().with("policy.yaml", &group[0].policy);
        let mut server = None;
        for case in group {
            let files = folder().with("new.json", case.object.to_string());
            let mut flags = format!("{cluster} --as {}", case.user);
            for (flag, content) in [("baseline", &case.stored), ("facts", &case.facts)] {
                if let Some(content) = content {
                    files.write(flag, content.to_string());
                    flags.push_str(&format!(" --{flag} {flag}"));
                }
            }
            let fails = !case.expected("deny").is_empty() || !case.expected("unknown").is_empty();
            case.assert_report(&files.check(&format!("{flags} new.json")).exits(fails.into()).json());
            if !case.is_offline_only() {
                let server = server.get_or_insert_with(|| Server::start_in(folder(), &cluster));
                case.assert_admission(|route, review| server.ask(route, review));
            }
        }
    }
}
