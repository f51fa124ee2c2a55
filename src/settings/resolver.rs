//! The vars and networks that one cluster sees.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::template::{Piece, Template};
use super::{Field, Mistakes};
use crate::document::Node;
use crate::values::text::{quoted, suggestion};
use crate::values::{Addresses, is_label_key};

const DEEPEST_REFERENCE: usize = 32;
/// In bytes, for one setting after its variables are spread.
const LARGEST_EXPANSION: usize = 4 << 20;
/// How many items list variables may add to one setting, and to all the vars of one cluster.
const MAX_SPREAD_ITEMS: usize = 250_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sort {
    Var,
    /// A var as expressions see it.
    Value,
    Network,
}

/// The vars and networks that the top level, or one cluster, defines.
#[derive(Clone, Default)]
pub(crate) struct Definitions<'p> {
    pub(crate) vars: BTreeMap<&'p str, Node<'p>>,
    pub(crate) networks: BTreeMap<&'p str, Node<'p>>,
}

impl<'p> Definitions<'p> {
    fn of(&self, sort: Sort) -> &BTreeMap<&'p str, Node<'p>> {
        if sort == Sort::Network { &self.networks } else { &self.vars }
    }
}

type Resolved = RefCell<HashMap<(Sort, String), Rc<dyn Any>>>;

/// A field's place in the file, and what it expands to.
type Expansion = (usize, Vec<Template>);

/// What the resolvers of all clusters share.
pub(crate) struct Fleet<'p> {
    root: Node<'p>,
    definitions: Definitions<'p>,
    /// Names that some cluster defines for itself.
    local: HashSet<(Sort, &'p str)>,
    resolved: Resolved,
    compiled: RefCell<HashMap<Expansion, Rc<dyn Any>>>,
    pub(crate) mistakes: &'p Mistakes,
}

impl<'p> Fleet<'p> {
    pub(crate) fn new<'c>(
        root: Node<'p>,
        definitions: Definitions<'p>,
        clusters: impl Iterator<Item = &'c Definitions<'p>>,
        mistakes: &'p Mistakes,
    ) -> Self
    where
        'p: 'c,
    {
        let names = |own: &'c Definitions<'p>| {
            [Sort::Var, Sort::Value, Sort::Network]
                .into_iter()
                .flat_map(move |sort| own.of(sort).keys().map(move |name| (sort, *name)))
        };
        let local = clusters.flat_map(names).collect();
        Self { root, definitions, local, resolved: Resolved::default(), compiled: RefCell::default(), mistakes }
    }
}

/// A resolver replaces the names of vars and networks with what they are in one cluster.
pub(crate) struct Resolver<'p> {
    fleet: &'p Fleet<'p>,
    cluster: Option<&'p str>,
    own: &'p Definitions<'p>,
    resolved: Resolved,
    resolving: RefCell<Vec<(Sort, String)>>,
    used_local: Cell<bool>,
    /// How many settings so far hold a label of the object's namespace.
    label_uses: Cell<usize>,
    /// How many items list variables have added to the vars so far.
    spread_into_vars: [Cell<usize>; 2],
}

impl<'p> Resolver<'p> {
    pub(crate) fn new(fleet: &'p Fleet<'p>, cluster: Option<&'p str>, own: &'p Definitions<'p>) -> Self {
        Self {
            fleet,
            cluster,
            own,
            resolved: Resolved::default(),
            resolving: RefCell::default(),
            used_local: Cell::new(false),
            label_uses: Cell::new(0),
            spread_into_vars: Default::default(),
        }
    }

    pub(crate) fn field(&'p self, node: Node<'p>) -> Field<'p> {
        Field { node, resolver: self }
    }

    /// The policy as a whole.
    pub(crate) fn top_level(&'p self) -> Field<'p> {
        self.field(self.fleet.root)
    }

    pub(super) fn mistakes(&self) -> &Mistakes {
        self.fleet.mistakes
    }

    /// Also tells whether the result may differ from one cluster to the next.
    pub(crate) fn tracking<T>(&self, read: impl FnOnce() -> T) -> (T, bool) {
        let before = self.used_local.replace(false);
        let value = read();
        let is_local = self.used_local.get();
        self.used_local.set(before || is_local);
        (value, is_local)
    }

    /// Also tells whether it was read without a mistake, so that one mistake causes no second.
    pub(crate) fn without_new_mistakes<T>(&self, read: impl FnOnce() -> T) -> (T, bool) {
        let before = self.mistakes().count();
        let value = read();
        (value, before == self.mistakes().count())
    }

    /// Also tells whether it holds a label of the object's namespace.
    pub(crate) fn noting_labels<T>(&self, read: impl FnOnce() -> T) -> (T, bool) {
        let before = self.label_uses.get();
        let value = read();
        (value, before != self.label_uses.get())
    }

    /// Does costly work on a field once for the whole fleet, or once for each set of `templates` that it expands to.
    pub(crate) fn compile_once<T: Any + Clone>(
        &self,
        field: Node,
        templates: Vec<Template>,
        compile: impl FnOnce() -> T,
    ) -> T {
        let key = (field.span().start, templates);
        if let Some(known) = self.fleet.compiled.borrow().get(&key).and_then(|known| known.downcast_ref::<T>()) {
            return known.clone();
        }
        let value = compile();
        self.fleet.compiled.borrow_mut().insert(key, Rc::new(value.clone()));
        value
    }

    fn names(&self, sort: Sort) -> BTreeSet<&'p str> {
        self.own.of(sort).keys().chain(self.fleet.definitions.of(sort).keys()).copied().collect()
    }

    fn definition(&self, sort: Sort, name: &str) -> Option<Node<'p>> {
        self.own.of(sort).get(name).or_else(|| self.fleet.definitions.of(sort).get(name)).copied()
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = (&'p str, Node<'p>)> {
        self.names(Sort::Var).into_iter().filter_map(|name| Some((name, self.definition(Sort::Var, name)?)))
    }

    pub(crate) fn networks(&'p self) -> impl Iterator<Item = (&'p str, Arc<Addresses>)> {
        let defined = self
            .names(Sort::Network)
            .into_iter()
            .filter_map(|name| self.definition(Sort::Network, name).map(|node| (name, node)));
        defined.map(|(name, node)| (name, self.network(name, node)))
    }

    pub(crate) fn has_network(&self, name: &str) -> bool {
        self.fleet.definitions.networks.contains_key(name) || self.fleet.local.contains(&(Sort::Network, name))
    }

    pub(crate) fn network(&'p self, name: &str, at: Node) -> Arc<Addresses> {
        self.look_up(Sort::Network, name, at, |field| field.addresses().into()).unwrap_or_default()
    }

    fn var(&'p self, name: &str, at: Node) -> Rc<[Template]> {
        let only = |piece: Piece| Rc::from([Template(vec![piece])]);
        // A var of that very name comes first.
        if let Some(key) = name.strip_prefix(Piece::LABEL_PREFIX).filter(|_| self.definition(Sort::Var, name).is_none())
        {
            if !is_label_key(key) {
                let help = "write ${namespace.labels.team} or ${namespace.labels.example.com/team}";
                self.mistakes().add(at, format!("{} is no label's key", quoted(key)), help);
            }
            return only(Piece::NamespaceLabel(key.to_owned()));
        }
        match (name, self.cluster) {
            ("namespace", _) => only(Piece::Namespace),
            ("name", _) => only(Piece::Name),
            ("cluster", Some(cluster)) => {
                self.used_local.set(true);
                only(Piece::Text(cluster.to_owned()))
            }
            ("cluster", None) => {
                self.mistakes().add(at, "${cluster} has no value", "declare `clusters`, or use a var");
                Rc::default()
            }
            _ => self
                .look_up(Sort::Var, name, at, |field| field.templates().map(|(_, template)| template).collect())
                .unwrap_or_default(),
        }
    }

    /// A var with its variables replaced. Clusters in which it is the same share one value.
    pub(crate) fn var_value(&'p self, name: &str, at: Node) -> Arc<serde_json::Value> {
        self.look_up(Sort::Value, name, at, |field| Arc::new(field.value())).unwrap_or_default()
    }

    /// Counts the items that list variables have added to a setting so far, the last `added` of them just now.
    /// It records a mistake, and is false, if they are too many.
    pub(super) fn allows_spreading(&self, total: usize, added: usize, at: Node) -> bool {
        // A var is spread once for expressions and once for settings, and each has a count.
        let in_vars = match self.resolving.borrow().last() {
            Some((Sort::Var, _)) => &self.spread_into_vars[0],
            Some((Sort::Value, _)) => &self.spread_into_vars[1],
            _ => &Cell::new(0),
        };
        in_vars.update(|count| count + added);
        let is_allowed = total.max(in_vars.get()) <= MAX_SPREAD_ITEMS;
        if !is_allowed {
            let message = format!("list variables add more than {MAX_SPREAD_ITEMS} items by here");
            self.mistakes().add(at, message, "use fewer or shorter lists");
        }
        is_allowed
    }

    /// Records a mistake if no such var is defined.
    pub(crate) fn require_var(&'p self, name: &str, at: Node) {
        self.count_labels(&self.var(name, at));
    }

    fn count_labels(&self, templates: &[Template]) {
        self.label_uses.update(|count| count + usize::from(templates.iter().any(Template::has_namespace_label)));
    }

    fn look_up<T: Any + Clone>(
        &'p self,
        sort: Sort,
        name: &str,
        at: Node,
        read: impl FnOnce(Field<'p>) -> T,
    ) -> Option<T> {
        let key = (sort, name.to_owned());
        let cached = |cache: &Resolved| cache.borrow().get(&key).and_then(|value| value.downcast_ref::<T>().cloned());
        if let Some(value) = cached(&self.fleet.resolved) {
            return Some(value);
        }
        if let Some(value) = cached(&self.resolved) {
            self.used_local.set(true);
            return Some(value);
        }
        let is_own = self.fleet.local.contains(&(sort, name));
        self.used_local.set(self.used_local.get() || is_own);
        let Some(definition) = self.definition(sort, name) else {
            self.report_unknown(sort, name, is_own, at);
            return None;
        };
        let depth = self.resolving.borrow().iter().filter(|(outer, _)| *outer != Sort::Value).count();
        if self.resolving.borrow().contains(&key) || depth >= DEEPEST_REFERENCE {
            let message =
                format!("{} is defined through itself, or through more than {DEEPEST_REFERENCE} others", quoted(name));
            self.mistakes().add(at, message, "write its value out");
            return None;
        }
        self.resolving.borrow_mut().push(key.clone());
        let (value, is_local) = self.tracking(|| read(self.field(definition)));
        self.resolving.borrow_mut().pop();
        let cache = if is_own || is_local { &self.resolved } else { &self.fleet.resolved };
        cache.borrow_mut().insert(key, Rc::new(value.clone()));
        Some(value)
    }

    fn report_unknown(&self, sort: Sort, name: &str, is_defined_elsewhere: bool, at: Node) {
        let (noun, section) = if sort == Sort::Var { ("variable", "vars") } else { ("network", "networks") };
        let built_in = ["cluster", "namespace", "name"].into_iter().filter(|_| sort == Sort::Var);
        let help = match self.cluster.filter(|_| is_defined_elsewhere) {
            Some(cluster) => {
                format!("define it for the cluster {} too, or in the top-level `{section}`", quoted(cluster))
            }
            None if name.starts_with("namespace.") => {
                "of the namespace, there are ${namespace} and ${namespace.labels.KEY}".to_owned()
            }
            None => format!(
                "define it under `{section}`; {}",
                suggestion(name, self.names(sort).into_iter().chain(built_in))
            ),
        };
        self.mistakes().add(at, format!("unknown {noun} {}", quoted(name)), help);
    }

    /// The text with its variables replaced: once for each item of a list variable.
    pub(super) fn expand(&'p self, text: &str, at: Node) -> Vec<Template> {
        let mut all = vec![Template::default()];
        let push = |all: &mut Vec<Template>, text: &str| {
            all.iter_mut()
                .filter(|_| !text.is_empty())
                .for_each(|template| template.0.push(Piece::Text(text.to_owned())));
        };
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                push(&mut all, &format!("{before}${{"));
                rest = after;
                continue;
            }
            let Some((name, after)) = after.split_once('}') else {
                self.mistakes().add(at, "`${` is never closed", "add `}`, or write `$${` for a literal `${`");
                return Vec::new();
            };
            push(&mut all, before);
            let values = self.var(name, at);
            let size = |templates: &[Template]| templates.iter().map(Template::size).sum::<usize>();
            if size(&all) * values.len() + size(&values) * all.len() > LARGEST_EXPANSION {
                self.mistakes().add(
                    at,
                    "this grows past 4 MiB once its variables are replaced",
                    "use fewer or shorter variables",
                );
                return Vec::new();
            }
            let count = all.len() * values.len();
            if count > 1 && !self.allows_spreading(count, count - all.len(), at) {
                return Vec::new();
            }
            let is_whole = text.len() == name.len() + "${}".len();
            let inserted = |piece: &Piece| match piece {
                Piece::Text(text) if !is_whole => Piece::Inserted(text.clone()),
                other => other.clone(),
            };
            let joined = |start: &Template, value: &Template| {
                Template(start.0.iter().cloned().chain(value.0.iter().map(inserted)).collect())
            };
            all = all.iter().flat_map(|start| values.iter().map(|value| joined(start, value))).collect();
            rest = after;
        }
        push(&mut all, rest);
        self.count_labels(&all);
        all
    }
}
