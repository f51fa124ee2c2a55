//! What `fix` and `init` do to the file system.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::objects::ingress;
use crate::support::{Folder, Output, tool};

fn folder() -> Folder {
    Folder::with_policy("rules: [{name: owner, mutate: add, labels: {required: {team: shop}}}]")
}

fn manifest() -> String {
    ingress("a", "a", &["a.example.com"]).to_string()
}

fn is_fixed(folder: &Folder, name: &str) -> bool {
    folder.read(name).contains("team")
}

#[test]
fn a_path_through_a_link_and_back_names_the_file_that_the_system_opens() {
    let folder = folder().with("a.yaml", manifest()).with("real/a.yaml", manifest()).with("real/inner/.keep", "");
    symlink("real/inner", folder.path("link")).unwrap();
    assert_eq!(folder.check("a.yaml link/../a.yaml").columns(&["file"]), ["a.yaml", "link/../a.yaml"]);
    folder.run("fix --policy policy.yaml link/../a.yaml").exits(0);
    assert!(is_fixed(&folder, "real/a.yaml") && !is_fixed(&folder, "a.yaml"));
}

#[test]
fn a_link_out_of_the_walked_folder_is_not_written_through() {
    let folder = folder().with("outside/a.yaml", manifest()).with("apps/.keep", "");
    symlink("../outside/a.yaml", folder.path("apps/a.yaml")).unwrap();
    symlink("../outside", folder.path("apps/more")).unwrap();
    folder.run("fix --policy policy.yaml apps").exits(2).says("a link leads out of its folder");
    assert!(!is_fixed(&folder, "outside/a.yaml"));
    folder.run("fix --policy policy.yaml apps/a.yaml").exits(0);
    assert!(is_fixed(&folder, "outside/a.yaml") && folder.path("apps/a.yaml").is_symlink());
}

#[test]
fn a_read_only_file_and_a_hard_link_are_refused() {
    let folder = folder().with("a.yaml", manifest()).with("b.yaml", manifest());
    std::fs::set_permissions(folder.path("a.yaml"), Permissions::from_mode(0o444)).unwrap();
    std::fs::hard_link(folder.path("b.yaml"), folder.path("b.copy")).unwrap();
    let before = folder.contents();
    folder.run("fix --policy policy.yaml a.yaml b.yaml").exits(2).says("read-only").says("hard links");
    assert_eq!(folder.contents(), before);
}

/// An ACL as Linux stores it, which lets the user 4321 read and write.
fn acl() -> Vec<u8> {
    let entries =
        [(0x01u16, 6u16, u32::MAX), (0x02, 6, 4321), (0x04, 4, u32::MAX), (0x10, 6, u32::MAX), (0x20, 0, u32::MAX)];
    let entries =
        entries.map(|(tag, rights, id)| [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    [2u32.to_le_bytes().to_vec(), entries.concat()].concat()
}

#[test]
fn a_file_keeps_its_acl_and_takes_none_from_its_folder() {
    const ACCESS: &str = "system.posix_acl_access";
    let folder = folder().with("in/with.yaml", manifest()).with("in/without.yaml", manifest());
    xattr::set(folder.path("in/with.yaml"), ACCESS, &acl()).expect("set TMPDIR to a file system that has ACLs");
    xattr::set(folder.path("in"), "system.posix_acl_default", &acl()).unwrap();
    folder.run("fix --policy policy.yaml in").exits(0);
    assert!(is_fixed(&folder, "in/with.yaml") && is_fixed(&folder, "in/without.yaml"));
    assert_eq!(xattr::get(folder.path("in/with.yaml"), ACCESS).unwrap(), Some(acl()));
    assert_eq!(xattr::get(folder.path("in/without.yaml"), ACCESS).unwrap(), None);
}

#[test]
fn a_write_that_fails_leaves_nothing_behind() {
    let folder = folder().with("in/a.yaml", format!("# {}\n{}", "a".repeat(2000), manifest()));
    let before = folder.contents();
    for line in ["fix --policy policy.yaml in", "init"] {
        let mut command = tool("sh");
        command.args(["-c", "ulimit -f 1; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_fleetgate")]).args(line.split(' '));
        Output::of(command.current_dir(folder.path("")), "").exits(2).says("File too large");
        assert_eq!(folder.contents(), before);
    }
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    use std::os::unix::process::ExitStatusExt;

    let folder = folder();
    for number in 0..2000 {
        folder.write(&format!("in/{number:04}.yaml"), manifest());
    }
    let mut command = crate::support::fleetgate();
    command.args(["fix", "--policy", "policy.yaml", "in"]).current_dir(folder.path(""));
    // Nobody reads this pipe, and the report overfills it, so the signal always finds the process running.
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    crate::support::eventually("the first file is written", || is_fixed(&folder, "in/0000.yaml"));
    folder.tool(&format!("kill -TERM {}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(folder.path("in").read_dir().unwrap().count(), 2000);
}
