//! The many spellings of one repository's URL.

/// The host and the path alone, in small letters: `git@Host:a/b.git` and `https://user@host:443/a/b/` are `host/a/b`.
pub(super) fn normalized(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let url = url.strip_prefix("git::").unwrap_or(&url);
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once([':', '/']).unwrap_or((url, "")),
    };
    let host = authority.rsplit('@').next().unwrap_or_default();
    // SSH and HTTPS reach one server on different ports. On loopback, the port is all that tells servers apart.
    let host = if is_loopback(host) { host } else { host.split(':').next().unwrap_or_default() };
    let path = path.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    let whole = match host {
        "ssh.github.com" | "www.github.com" => format!("github.com/{path}"),
        "altssh.gitlab.com" => format!("gitlab.com/{path}"),
        "ssh.dev.azure.com" => format!("dev.azure.com/{}", path.strip_prefix("v3/").unwrap_or(path)),
        // Azure DevOps and Bitbucket Data Center each put a word into the path for HTTPS.
        _ => format!("{host}/{}", path.strip_prefix("scm/").unwrap_or(path).replace("/_git/", "/")),
    };
    whole.trim_end_matches('/').to_owned()
}

pub(super) fn is_loopback(authority: &str) -> bool {
    authority.starts_with("[::1]") || matches!(authority.split(':').next(), Some("localhost" | "127.0.0.1"))
}

/// Whether kustomize or Git would take it for a URL and not for a path.
pub(super) fn is_remote(reference: &str) -> bool {
    let lower = reference.to_lowercase();
    let user = lower.split_once('@').map(|(user, _)| user);
    let has_user = user.is_some_and(|user| user.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'));
    lower.contains("://")
        || ["git::", "github.com/", "github.com:"].iter().any(|start| lower.starts_with(start))
        || (has_user && lower.contains([':', '/']))
}

/// Whether it is on a network. A `file://` URL would lead out of the checkout.
pub(super) fn is_fetchable(url: &str) -> bool {
    let lower = url.to_lowercase();
    match lower.strip_prefix("git::").unwrap_or(&lower).split_once("://") {
        Some((scheme, _)) => ["https", "http", "ssh", "oci"].contains(&scheme),
        None => is_remote(url) && !url.starts_with('-'),
    }
}

/// Whether a revision looks like a commit, a version or a range of versions, and not like a branch.
pub(super) fn is_pinned(revision: &str) -> bool {
    let is_commit = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_version = revision.contains('.')
        && revision.trim_start_matches(['v', '>', '<', '=', '~', '^']).starts_with(|c: char| c.is_ascii_digit());
    is_commit || is_version || revision.starts_with("refs/tags/")
}

/// Without the password or the token that it may hold.
pub(super) fn shown(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split('/').next().unwrap_or_default();
    match authority.rfind('@') {
        Some(end) if scheme != "ssh" => format!("{scheme}://{}", &rest[end + 1..]),
        _ => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_a_repository_are_one() {
        for url in [
            "https://git.example.com/platform/fleet",
            "HTTPS://token@Git.Example.com:443/platform/fleet.git/",
            "git@git.example.com:platform/fleet.git",
            "ssh://git@git.example.com:7999/platform/fleet",
            "https://git.example.com/scm/platform/fleet.git",
            "git.example.com/platform/fleet?ref=main",
        ] {
            assert_eq!(normalized(url), "git.example.com/platform/fleet", "{url}");
        }
        assert_eq!(normalized("git@ssh.dev.azure.com:v3/a/b/c"), normalized("https://a@dev.azure.com/a/b/_git/c"));
        assert_ne!(normalized("https://git.example.com/platform/fleet-2"), "git.example.com/platform/fleet");
        assert_ne!(normalized("http://127.0.0.1:1/a"), normalized("http://127.0.0.1:2/a"));
    }

    #[test]
    fn only_a_network_is_fetched_from() {
        for url in ["file:///etc", "git::FILE:///etc", "ext::sh -c id", "/etc", "-u@host:a"] {
            assert!(!is_fetchable(url), "{url}");
        }
        assert!(is_fetchable("git@git.example.com:a/b") && is_fetchable("github.com/a/b//c?ref=v1"));
        assert_eq!(shown("https://user:hunter2@git.example.com/a@b"), "https://git.example.com/a@b");
    }
}
