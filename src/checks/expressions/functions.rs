//! Kubernetes' `ip`, `cidr` and `quantity` libraries, and `inNetwork`.

use std::net::IpAddr;
use std::sync::{Arc, LazyLock};

use cel::common::value::CowVal;
use cel::objects::Opaque;
use cel::{Context, Env, ExecutionError, FunctionContext, Value};
use ipnet::IpNet;

use super::patterns::{self, FixedPatterns};
use super::{cost, costly};
use crate::checks::Cluster;
use crate::values::{Cidr, Quantity};

pub(super) static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib().with_optional_support(true);
    for extension in
        [cel::extensions::strings, cel::extensions::lists, cel::extensions::math, cel::extensions::encoders]
    {
        // Only a clash of names can fail, and the tests call a function of each.
        let _ = environment.add_extension(extension);
    }
    Arc::new(environment)
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Typed {
    Ip(IpAddr),
    Cidr(IpNet),
    Quantity(Quantity),
}

impl Opaque for Typed {
    fn runtime_type_name(&self) -> &str {
        match self {
            Self::Ip(_) => "net.IP",
            Self::Cidr(_) => "net.CIDR",
            Self::Quantity(_) => "kubernetes.Quantity",
        }
    }
}

fn typed(value: &Value) -> Option<Typed> {
    if let Value::Opaque(opaque) = value { opaque.downcast_ref().copied() } else { None }
}

fn text(value: &Value) -> Option<&str> {
    if let Value::String(text) = value { Some(text) } else { None }
}

fn ip(value: &Value) -> Option<IpAddr> {
    match typed(value) {
        Some(Typed::Ip(address)) => Some(address),
        _ => text(value)?.parse::<IpAddr>().ok().filter(|address| address.to_canonical() == *address),
    }
}

fn cidr(value: &Value) -> Option<IpNet> {
    match (typed(value), text(value).map(Cidr::parse)) {
        (Some(Typed::Cidr(block)), _) | (_, Some(Cidr::Valid(block))) => Some(block),
        _ => None,
    }
}

fn quantity(value: &Value) -> Option<Quantity> {
    match (typed(value), value) {
        (Some(Typed::Quantity(quantity)), _) => Some(quantity),
        (_, Value::Int(count)) => Some(Quantity::whole(*count)),
        _ => Quantity::parse(text(value)?),
    }
}

fn whole(value: &Value) -> Option<i64> {
    let billionths = quantity(value)?.0;
    i64::try_from(billionths / 1_000_000_000).ok().filter(|_| billionths % 1_000_000_000 == 0)
}

fn wrap(value: Typed) -> Value {
    Value::Opaque(Arc::new(value))
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// A method's receiver is its first argument. `None` is an argument that does not fit.
type Unary = fn(&Value) -> Option<Value>;
type Binary = fn(&Value, &Value) -> Option<Value>;

const UNARY: &[(&str, Unary)] = &[
    ("isIP", |value| Some(ip(value).is_some().into())),
    ("ip", |value| {
        Some(wrap(Typed::Ip(ip(value).or_else(|| typed(value).and(cidr(value)).map(|block| block.addr()))?)))
    }),
    ("ip.isCanonical", |value| Some((ip(value)?.to_string() == text(value)?).into())),
    ("family", |value| Some(Value::Int(if ip(value)?.is_ipv4() { 4 } else { 6 }))),
    ("isUnspecified", |value| Some(ip(value)?.is_unspecified().into())),
    ("isLoopback", |value| Some(ip(value)?.is_loopback().into())),
    ("isLinkLocalUnicast", |value| Some(is_link_local(ip(value)?).into())),
    ("isLinkLocalMulticast", |value| {
        Some(Value::Bool(match ip(value)? {
            IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }))
    }),
    ("isGlobalUnicast", |value| {
        let address = ip(value)?;
        let is_special =
            address.is_unspecified() || address.is_loopback() || address.is_multicast() || is_link_local(address);
        Some((!is_special && address != std::net::Ipv4Addr::BROADCAST).into())
    }),
    ("isCIDR", |value| Some(cidr(value).is_some().into())),
    ("cidr", |value| Some(wrap(Typed::Cidr(cidr(value)?)))),
    ("masked", |value| Some(wrap(Typed::Cidr(cidr(value)?.trunc())))),
    ("prefixLength", |value| Some(Value::Int(cidr(value)?.prefix_len().into()))),
    ("isQuantity", |value| Some(quantity(value).is_some().into())),
    ("quantity", |value| Some(wrap(Typed::Quantity(quantity(value)?)))),
    ("isInteger", |value| quantity(value).map(|_| whole(value).is_some().into())),
    ("asInteger", |value| whole(value).map(Value::Int)),
    ("asApproximateFloat", |value| Some(Value::Float(quantity(value)?.0 as f64 / 1e9))),
    ("sign", |value| Some(Value::Int(quantity(value)?.0.signum() as i64))),
];

const BINARY: &[(&str, Binary)] = &[
    ("containsIP", |block, other| Some(cidr(block)?.contains(&ip(other)?).into())),
    ("containsCIDR", |block, other| Some(cidr(block)?.contains(&cidr(other)?).into())),
    ("add", |a, b| Some(wrap(Typed::Quantity(Quantity(quantity(a)?.0.checked_add(quantity(b)?.0)?))))),
    ("sub", |a, b| Some(wrap(Typed::Quantity(Quantity(quantity(a)?.0.checked_sub(quantity(b)?.0)?))))),
    ("isLessThan", |a, b| Some((quantity(a)? < quantity(b)?).into())),
    ("isGreaterThan", |a, b| Some((quantity(a)? > quantity(b)?).into())),
    ("compareTo", |a, b| Some(Value::Int(quantity(a)?.cmp(&quantity(b)?) as i64))),
];

type Raw =
    Box<dyn for<'c, 'v> Fn(&mut FunctionContext<'c, 'v>) -> Result<CowVal<'c, 'v>, ExecutionError> + Send + Sync>;

fn add(
    context: &mut Context,
    name: &'static str,
    function: impl Fn(&[Value]) -> Option<Value> + Send + Sync + 'static,
) {
    let raw: Raw = Box::new(move |call| {
        cost::pay(2 * cost::STEP)?;
        let arguments = call.this.iter().chain(&call.args).map(|argument| Value::try_from(argument.as_ref()));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let unfit = || {
            let given = crate::values::text::listing(arguments.iter().filter_map(text));
            ExecutionError::function_error(
                name,
                format!("an argument is not valid for it; its text arguments are {given}"),
            )
        };
        Ok(CowVal::Owned(function(&arguments).ok_or_else(unfit)?.try_into()?))
    });
    // As above: only a clash of names can fail.
    let _ = context.add_function(name, raw);
}

pub(super) fn context(cluster: Arc<Cluster>, fixed: Arc<FixedPatterns>) -> Context<'static, 'static> {
    let mut context = Context::with_env(ENVIRONMENT.clone());
    let internal: [(_, Raw); 4] = [
        (cost::CHARGE, Box::new(cost::charge)),
        (costly::CALL, Box::new(costly::call)),
        (patterns::MATCHES_FIXED, Box::new(move |call| fixed.matches(call))),
        (patterns::MATCHES_OPEN, Box::new(patterns::matches_open)),
    ];
    for (name, function) in internal {
        let _ = context.add_function(name, function);
    }
    for (name, function) in UNARY {
        add(&mut context, name, |arguments| if let [only] = arguments { function(only) } else { None });
    }
    for (name, function) in BINARY {
        add(
            &mut context,
            name,
            |arguments| if let [first, second] = arguments { function(first, second) } else { None },
        );
    }
    add(&mut context, "inNetwork", move |arguments| {
        let [block, network] = arguments else { return None };
        let block = cidr(block).or_else(|| ip(block).map(IpNet::from))?;
        Some(cluster.networks.get(text(network)?)?.contains(&block.into()).into())
    });
    context
}
