//! Objects and vars as CEL values.
//!
//! An expression reads the object in place: a map or a list is opened only when the expression looks into it, and its
//! text is borrowed. The library copies a value at every loop step, so each map and list sits behind a shared handle.

use std::collections::HashMap;
use std::fmt;
use std::ops::Add;
use std::sync::{Arc, OnceLock};

use cel::ExecutionError;
use cel::common::traits::{self, Adder, Container, Indexer, Iterable, Sizer, Zeroer};
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, LIST_TYPE, MAP_TYPE, Type,
};
use cel::common::value::{Builtin, BuiltinRef, CowVal, Val};
use serde_json::Value as Json;

use super::cost::Size;
use crate::budget;
use crate::document::{Content, Node};
use crate::kinds::Object;

pub(super) type Boxed<'v> = Box<dyn Val + 'v>;

/// The object that a node is part of, whose defaults it gets. The request has none.
type Owner<'v> = Option<&'v Object<'v>>;

/// The memory of one opened item or entry, with its handle.
const ITEM_BYTES: usize = 72;
const HANDLE_BYTES: usize = 256;

/// A map or a list that is cheap to copy.
#[derive(Clone)]
pub(super) struct Handle<'v>(Arc<Inner<'v>>);

struct Inner<'v> {
    is_list: bool,
    /// `None` for one that was opened from the start.
    source: Option<(Node<'v>, Owner<'v>)>,
    opened: OnceLock<Opened<'v>>,
    size: OnceLock<Size>,
}

enum Opened<'v> {
    List(CelList<'v>),
    /// The keys are sorted for loops, so that an expression costs the same each time.
    Map(CelMap<'v>, OnceLock<CelList<'v>>),
}

pub(super) fn of_object<'v>(object: &'v Object<'v>) -> Boxed<'v> {
    of_node(object.root, Some(object))
}

pub(super) fn of_node<'v>(node: Node<'v>, object: Owner<'v>) -> Boxed<'v> {
    match node.content() {
        None | Some(Content::Null | Content::Oversized) => Box::new(CelNull),
        Some(Content::Bool(flag)) => Box::new(CelBool::from(*flag)),
        Some(Content::Integer(number)) => Box::new(CelInt::from(*number)),
        Some(Content::Float(number)) => Box::new(CelDouble::from(*number)),
        Some(Content::Text(text) | Content::Unknown(text)) => Box::new(CelString::from(&**text)),
        Some(Content::List | Content::Map) => {
            budget::hold(HANDLE_BYTES);
            let (opened, size) = Default::default();
            Box::new(Handle(Arc::new(Inner { is_list: node.is_list(), source: Some((node, object)), opened, size })))
        }
    }
}

/// Whole numbers become `int`. Serde would make them `uint`, and `n + 1` would fail.
pub(super) fn of_json<'v>(value: &Json) -> Boxed<'v> {
    match value {
        Json::Null => Box::new(CelNull),
        Json::Bool(flag) => Box::new(CelBool::from(*flag)),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        },
        Json::String(text) => Box::new(CelString::from(text.clone())),
        Json::Array(items) => list(items.iter().map(of_json).collect()),
        Json::Object(entries) => {
            map(entries.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.clone(), of_json(value))))
        }
    }
}

pub(super) fn list(items: Vec<Boxed<'_>>) -> Boxed<'_> {
    Handle::already(Opened::List(items.into()))
}

pub(super) fn map<'v>(entries: impl IntoIterator<Item = (String, Boxed<'v>)>) -> Boxed<'v> {
    let entries: HashMap<_, _> = entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
    Handle::already(Opened::Map(entries.into(), OnceLock::new()))
}

/// It opens nothing once the budget is spent, when the result no longer counts.
fn open<'v>(node: Node<'v>, object: Owner<'v>) -> Opened<'v> {
    let children = node.children().take_while(|_| !budget::is_spent());
    if node.is_list() {
        budget::hold(ITEM_BYTES * node.children().count());
        return Opened::List(children.map(|item| of_node(item, object)).collect::<Vec<_>>().into());
    }
    let defaults = object.map(|object| object.defaults_in(node)).unwrap_or_default();
    let mut entries = HashMap::<CelMapKey, _>::new();
    for child in children {
        budget::spend(10 + child.key().len() / 8);
        budget::hold(3 * ITEM_BYTES);
        // The API server drops null fields, so `has()` must not find them in a file.
        let is_dropped = defaults.drops_empty_lists && child.is_list() && child.children().is_empty();
        if child.content().is_some() && !is_dropped {
            entries.insert(child.key().into(), of_node(child, object));
        }
    }
    for (key, value) in &defaults.supplied {
        budget::hold(3 * ITEM_BYTES);
        entries.entry((*key).into()).or_insert_with(|| of_json(value));
    }
    entries.extend(defaults.replaced.map(|(key, text)| (key.into(), Box::new(CelString::from(text)) as Boxed)));
    Opened::Map(entries.into(), OnceLock::new())
}

impl<'v> Handle<'v> {
    fn already(opened: Opened<'v>) -> Boxed<'v> {
        let is_list = matches!(opened, Opened::List(_));
        let handle = Self(Arc::new(Inner { is_list, source: None, opened: opened.into(), size: OnceLock::new() }));
        // Vars are shared by all reviews, so none of them may be the one to pay for this.
        budget::unmetered(|| handle.size());
        Box::new(handle)
    }

    fn opened(&self) -> &Opened<'v> {
        let source = self.0.source;
        self.0.opened.get_or_init(|| source.map_or(Opened::List(CelList::default()), |(node, of)| open(node, of)))
    }

    fn value(&self) -> &(dyn Val + 'v) {
        match self.opened() {
            Opened::List(list) => list,
            Opened::Map(map, _) => map,
        }
    }

    fn size(&self) -> Size {
        *self.0.size.get_or_init(|| match self.0.source {
            Some((node, _)) => {
                let size_of = |own: Node| {
                    let bytes = own.key().len() + own.written().map_or(0, str::len);
                    Size { values: 1, keys: usize::from(!own.key().is_empty()), bytes }
                };
                node.descendants().map(size_of).fold(Size::default(), Size::add)
            }
            None => Size::of(self.value()),
        })
    }
}

/// The library offers no way to recognise a value that borrows. A handle answers this probe through `equals` instead.
#[derive(Debug, Default)]
struct SizeProbe(OnceLock<Size>);

/// The size of all that a handle holds, which it works out once. `None` for any other value.
pub(super) fn size_behind_handle(value: &dyn Val) -> Option<Size> {
    let probe = SizeProbe::default();
    value.equals(&probe);
    probe.0.into_inner()
}

impl Val for SizeProbe {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        &cel::common::types::DYN_TYPE
    }

    fn clone_as_boxed<'w>(&self) -> Boxed<'w> {
        Box::new(Self::default())
    }

    fn as_any(&self) -> Option<&dyn std::any::Any> {
        Some(self)
    }
}

impl fmt::Debug for Handle<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.value().fmt(formatter)
    }
}

/// A handle does all that the map or the list behind it does.
impl<'v> Val for Handle<'v> {
    fn get_type(&self) -> &Type {
        if self.0.is_list { &LIST_TYPE } else { &MAP_TYPE }
    }

    fn cel_type() -> &'static Type {
        &cel::common::types::DYN_TYPE
    }

    fn as_adder<'b, 'w>(&'b self) -> Option<&'b (dyn Adder + 'w)>
    where
        Self: 'w,
    {
        if let Opened::List(list) = self.opened() { Some(list) } else { None }
    }

    fn as_container(&self) -> Option<&dyn Container> {
        self.value().as_container()
    }

    fn as_indexer<'b, 'w>(&'b self) -> Option<&'b (dyn Indexer + 'w)>
    where
        Self: 'w,
    {
        Some(self)
    }

    fn into_indexer<'w>(self: Box<Self>) -> Option<Box<dyn Indexer + 'w>>
    where
        Self: 'w,
    {
        Some(self)
    }

    fn as_iterable<'b, 'w>(&'b self) -> Option<&'b (dyn Iterable + 'w)>
    where
        Self: 'w,
    {
        Some(self)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        self.value().as_sizer()
    }

    fn as_zeroer(&self) -> Option<&dyn Zeroer> {
        self.value().as_zeroer()
    }

    fn equals(&self, other: &dyn Val) -> bool {
        match other.as_any().and_then(|other| other.downcast_ref::<SizeProbe>()) {
            Some(probe) => probe.0.set(self.size()).is_err(),
            None => self.get_type() == other.get_type() && self.value().equals(other),
        }
    }

    fn clone_as_boxed<'w>(&self) -> Boxed<'w>
    where
        Self: 'w,
    {
        Box::new(self.clone())
    }

    fn as_builtin<'b, 'w>(&'b self) -> BuiltinRef<'b, 'w>
    where
        Self: 'w,
    {
        match self.opened() {
            Opened::List(list) => list.as_builtin(),
            Opened::Map(map, _) => map.as_builtin(),
        }
    }

    fn into_builtin<'w>(self: Box<Self>) -> Option<Builtin<'w>>
    where
        Self: 'w,
    {
        match self.opened() {
            Opened::List(list) => Box::new(list.clone()).into_builtin(),
            Opened::Map(map, _) => Box::new(map.clone()).into_builtin(),
        }
    }
}

impl Indexer for Handle<'_> {
    fn get<'b, 'w>(&'b self, index: &dyn Val) -> Result<CowVal<'b, 'w>, ExecutionError>
    where
        Self: 'w,
    {
        match self.opened() {
            Opened::List(list) => Indexer::get(list, index),
            Opened::Map(map, _) => Indexer::get(map, index),
        }
    }

    fn steal<'w>(self: Box<Self>, index: &dyn Val) -> Result<Boxed<'w>, ExecutionError>
    where
        Self: 'w,
    {
        self.get(index).map(CowVal::into_owned)
    }
}

impl<'v> Iterable for Handle<'v> {
    fn iter<'b, 'w>(&'b self) -> Box<dyn traits::Iterator<'b, 'w> + 'b>
    where
        Self: 'w,
    {
        let sorted_keys = |map: &CelMap<'v>| {
            let mut keys: Vec<_> = map.keys().collect();
            keys.sort_unstable();
            keys.into_iter().map(|key| key.inner().clone_as_boxed()).collect::<Vec<Boxed<'v>>>().into()
        };
        match self.opened() {
            Opened::List(list) => Iterable::iter(list),
            Opened::Map(map, keys) => Iterable::iter(keys.get_or_init(|| sorted_keys(map))),
        }
    }
}
