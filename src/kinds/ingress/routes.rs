//! The hosts and paths that an Ingress serves, as its controllers read its rules.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use smallvec::SmallVec;

use super::{classes, controllers, default_backend, paths};
use crate::budget;
use crate::document::{Node, Read};
use crate::kinds::controllers::alb::{self, Conditions};
use crate::kinds::controllers::{Controller, nginx};
use crate::kinds::mentions::{Mentions, host_in};
use crate::values::{Depth, Host};
use crate::views::{Body, Mention, Path, PathMatch, Site};

/// The rules of an Ingress, with the ALB conditions that change them.
pub(super) struct Routes<'a> {
    body: Body<'a>,
    conditions: ConditionsByBackend<'a>,
    controllers: OnceCell<Read<SmallVec<[Controller; 2]>>>,
}

/// Each annotation and its content, by the name of the backend that it is for.
type ConditionsByBackend<'a> = BTreeMap<&'a str, (Node<'a>, Read<Conditions>)>;

/// It was `serviceName` before v1.
fn backend_name(path: Node<'_>) -> Node<'_> {
    let name = path.at(&["backend", "service", "name"]);
    if name.is_written() { name } else { path.at(&["backend", "serviceName"]) }
}

impl<'a> Routes<'a> {
    pub(super) fn of(body: Body<'a>) -> Self {
        let has_conditions =
            body.annotations.children().any(|annotation| annotation.key().starts_with(alb::CONDITIONS));
        budget::spend(body.annotations.value_count());
        let conditions = if has_conditions { Self::conditions_in_force(body) } else { BTreeMap::new() };
        Self { body, conditions, controllers: OnceCell::new() }
    }

    fn controllers(&self) -> &Read<SmallVec<[Controller; 2]>> {
        self.controllers.get_or_init(|| controllers(self.body))
    }

    /// They count wherever an ALB may serve the Ingress, as it may one with no class.
    fn conditions_in_force(body: Body<'a>) -> ConditionsByBackend<'a> {
        let is_nginx = |class: &str| !class.is_empty() && Controller::of(class, body.controllers) == Controller::Nginx;
        if classes(body).names().is_ok_and(|names| names.iter().all(|class| is_nginx(class))) {
            return BTreeMap::new();
        }
        let backends = || body.spec.get("rules").children().flat_map(paths).map(backend_name);
        let names: HashSet<_> = backends().filter_map(Node::written).collect();
        let may_be_any = backends().any(Node::is_unknown);
        let read = |annotation: Node<'a>| {
            let name = annotation.key().strip_prefix(alb::CONDITIONS)?;
            budget::hold(200);
            (may_be_any || names.contains(name)).then(|| (name, (annotation, Conditions::read(annotation))))
        };
        body.annotations.children().filter_map(read).collect()
    }

    fn conditions_of(&self, path: Node) -> Option<&Conditions> {
        self.conditions.get(backend_name(path).written()?)?.1.as_ref().ok()
    }

    fn is_served_only_by(&self, controller: Controller) -> bool {
        self.controllers().as_ref().is_ok_and(|all| all.iter().all(|own| *own == controller))
    }

    /// Whether a field with hosts is the annotation of a controller that may not be the one to serve the Ingress.
    pub(super) fn may_ignore(&self, field: Node) -> bool {
        match field.key() {
            nginx::SERVER_ALIAS | nginx::WWW_REDIRECT => !self.is_served_only_by(Controller::Nginx),
            key => key.starts_with(alb::CONDITIONS) && !self.is_served_only_by(Controller::Alb),
        }
    }

    /// The site of a host that an annotation adds.
    fn added_site(&self, annotation: Node, host: Option<&Host>) -> Site {
        budget::hold(2 * size_of::<Site>());
        let mut site = Site::of(host);
        if let Some(host) = site.host.as_mut().filter(|_| self.may_ignore(annotation)) {
            host.mark_unsure();
        }
        site
    }

    fn limits_hosts(&self, path: Node) -> bool {
        self.conditions_of(path).is_some_and(|conditions| conditions.limits_hosts)
            && self.is_served_only_by(Controller::Alb)
    }

    /// Whether a rule with no host of its own is reached only through the hosts of its conditions.
    pub(super) fn is_limited(&self, rule: Node) -> bool {
        !self.conditions.is_empty() && !paths(rule).is_empty() && paths(rule).all(|path| self.limits_hosts(path))
    }

    /// A rule's wildcard spans dots on an ALB, and is one label elsewhere.
    pub(super) fn rule_host(&self, field: Node<'a>) -> Read<Mention<'a>> {
        let mut mention = Mention::served(field, host_in(field, Depth::OneLabel)?);
        if mention.host.as_ref().is_some_and(Host::is_wildcard) {
            match self.controllers() {
                Ok(all) if all.contains(&Controller::Alb) => mention.host = host_in(field, Depth::Any)?,
                Ok(_) => {}
                Err(gap) => mention.depth_gap = Some(gap.clone()),
            }
        }
        Ok(mention)
    }

    /// The hosts of its rules, its default backend and its conditions.
    pub(super) fn hosts(&self) -> Mentions<'a> {
        let (mut all, redirect) = (Mentions::default(), self.body.annotations.get(nginx::WWW_REDIRECT));
        all.each(self.body.spec.get("rules").items(), |all, rule| {
            let mention = self.rule_host(rule.get("host"))?;
            let twin = mention.host.as_ref().map(|host| nginx::www_twin(host, redirect));
            if mention.host.is_some() || !self.is_limited(rule) {
                all.push(Ok(mention));
            }
            if let Some(twin) = twin.transpose()?.flatten() {
                all.add_served(redirect, Some(twin));
            }
            Ok(())
        });
        all.each(default_backend(self.body.spec).map(Option::into_iter), |all, backend| {
            all.add_served(backend, None);
            Ok(())
        });
        self.add_condition_hosts(&mut all);
        all
    }

    pub(super) fn add_condition_hosts(&self, all: &mut Mentions<'a>) {
        for (annotation, conditions) in self.conditions.values() {
            match conditions {
                Ok(read) => read.hosts.iter().for_each(|host| all.add_served(*annotation, Some(host.clone()))),
                Err(gap) => all.push(Err(gap.clone())),
            }
        }
    }

    /// A host that cannot be read stands for any, and is the same only as its own text.
    pub(super) fn sites(&self) -> Vec<Site> {
        let annotations = self.body.annotations;
        let has_regex_paths = (nginx::has_regex_paths(annotations) && !self.is_served_only_by(Controller::Alb))
            || (alb::has_regex_paths(annotations) && !self.is_served_only_by(Controller::Nginx));
        let unreadable = |field: Node| Site::of(Some(&Host::opaque(&field.to_value().to_string())));
        let (mut sites, mut every_path) = (Vec::new(), Vec::new());
        let mut by_backend = HashMap::<&str, Vec<Path>>::new();
        let redirect = annotations.get(nginx::WWW_REDIRECT);
        for rule in self.body.spec.get("rules").children().take_while(|_| !budget::is_spent()) {
            budget::hold(2 * size_of::<Site>());
            let field = rule.get("host");
            let site = self.rule_host(field).map_or_else(|_| unreadable(field), |own| Site::of(own.host.as_ref()));
            let mut own_paths = Vec::new();
            for path in paths(rule) {
                let read = read_path(path, has_regex_paths);
                by_backend.entry(backend_name(path).written().unwrap_or_default()).or_default().push(read);
                if site.host.is_some() || !self.limits_hosts(path) {
                    own_paths.push(read);
                    own_paths.extend(self.conditions_of(path).into_iter().flat_map(added_paths));
                }
            }
            match site.host.as_ref().map(|host| nginx::www_twin(host, redirect)) {
                Some(Ok(Some(twin))) => sites.push(self.added_site(redirect, Some(&twin))),
                Some(Err(_)) => sites.push(unreadable(redirect)),
                _ => {}
            }
            every_path.extend(&own_paths);
            if site.host.is_some() || !self.is_limited(rule) {
                sites.push(Site { paths: Site::paths(own_paths), ..site });
            }
        }
        if !matches!(default_backend(self.body.spec), Ok(None)) {
            sites.push(Site { paths: Site::paths([EVERY_PATH]), ..Site::of(None) });
        }
        for (name, (annotation, conditions)) in &self.conditions {
            let Ok(conditions) = conditions else {
                sites.push(unreadable(*annotation));
                continue;
            };
            let paths = Site::paths(by_backend.remove(name).into_iter().flatten().chain(added_paths(conditions)));
            sites.extend(
                conditions
                    .hosts
                    .iter()
                    .map(|host| Site { paths: paths.clone(), ..self.added_site(*annotation, Some(host)) }),
            );
        }
        // An alias serves the paths of every rule.
        let (alias, paths, mut aliases) =
            (annotations.get(nginx::SERVER_ALIAS), Site::paths(every_path), Mentions::default());
        nginx::add_aliases(alias, &mut aliases);
        for mention in aliases.0.into_iter().take_while(|_| !budget::is_spent()) {
            let site =
                mention.map_or_else(|_| unreadable(alias), |mention| self.added_site(alias, mention.host.as_ref()));
            sites.push(Site { paths: paths.clone(), ..site });
        }
        sites
    }
}

fn added_paths(conditions: &Conditions) -> impl Iterator<Item = Path<'_>> {
    conditions.paths.iter().map(|digest| (digest.as_str(), PathMatch::Pattern))
}

/// The root takes every request, however it is matched, unless that is exactly.
const EVERY_PATH: Path = ("/", PathMatch::Pattern);

fn read_path(path: Node<'_>, is_regex: bool) -> Path<'_> {
    let matching = match path.get("pathType").written() {
        _ if is_regex => PathMatch::Pattern,
        Some("Exact") => PathMatch::Exact,
        Some("Prefix") => PathMatch::Prefix,
        _ => PathMatch::ControllerSpecific,
    };
    match path.get("path").written().unwrap_or_default() {
        "" | "/" if matching != PathMatch::Exact => EVERY_PATH,
        text => (text, matching),
    }
}
