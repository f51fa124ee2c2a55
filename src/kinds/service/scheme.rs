//! Whether a Service's balancer is internal, under each controller of a cloud that could take it.
//!
//! No controller's default is relied on. AWS's is a flag, and it keeps the scheme of a balancer that exists.

use super::{AWS_TYPE, LOAD_BALANCER, balancer_request, stated_type};
use crate::document::{Node, Read};
use crate::kinds::Object;
use crate::kinds::annotations::is_true;

const AWS_SCHEME: &str = "service.beta.kubernetes.io/aws-load-balancer-scheme";
const AWS_INTERNAL: &str = "service.beta.kubernetes.io/aws-load-balancer-internal";
const AZURE_INTERNAL: &str = "service.beta.kubernetes.io/azure-load-balancer-internal";
const GCP_TYPE: &str = "networking.gke.io/load-balancer-type";
const OLDER_GCP_TYPE: &str = "cloud.google.com/load-balancer-type";

#[derive(Clone, Copy)]
pub(crate) enum Cloud {
    Aws,
    Azure,
    Gcp,
}

/// An annotation's key, with the value that makes a balancer internal.
pub(crate) type Needed = (&'static str, &'static str);

/// Why a balancer may be public.
pub(crate) enum Public<'a> {
    /// The field asks for the balancer, and these annotations are missing or say otherwise.
    Lacks(Node<'a>, Vec<Needed>),
    /// Its class is an external one, or belongs to a controller that reads none of the cloud's annotations.
    Class(Node<'a>, &'a str),
}

/// `None` for a Service whose balancer is internal, or that has none.
pub(crate) fn public<'a>(object: &Object<'a>, cloud: Cloud) -> Read<Option<Public<'a>>> {
    let (spec, annotations) = (object.spec, object.annotations());
    let Some(request) = balancer_request(spec, annotations)? else { return Ok(None) };
    let (class_field, text) = (spec.get("loadBalancerClass"), |key| annotations.get(key).text());
    // Each pair is an annotation that some controller needs, and whether that controller is satisfied.
    let need = |key, value| Read::Ok(((key, value), text(key)?.is_some_and(|own| says_internal(key, own))));
    let scheme = || need(AWS_SCHEME, "internal");
    let needs = match (cloud, class_field.text_or_empty()?) {
        (Cloud::Aws, "") if is_left_to_aws_controller(spec, annotations)? => vec![scheme()?],
        // The cloud provider reads only the older annotation, and Auto Mode only the scheme.
        (Cloud::Aws, "") => {
            vec![scheme()?, need(AWS_INTERNAL, "true")?]
        }
        (Cloud::Aws, "service.k8s.aws/nlb")
            if text(AWS_SCHEME)?.is_none() && is_true(annotations.get(AWS_INTERNAL))? =>
        {
            vec![]
        }
        (Cloud::Aws, "service.k8s.aws/nlb" | "eks.amazonaws.com/nlb") => vec![scheme()?],
        (Cloud::Azure, "") => vec![need(AZURE_INTERNAL, "true")?],
        (Cloud::Gcp, "networking.gke.io/l4-regional-internal") => vec![],
        (Cloud::Gcp, "") => {
            let key =
                if text(GCP_TYPE)?.is_none() && text(OLDER_GCP_TYPE)?.is_some() { OLDER_GCP_TYPE } else { GCP_TYPE };
            vec![need(key, "Internal")?]
        }
        (_, class) => return Ok(Some(Public::Class(class_field, class))),
    };
    let lacking: Vec<_> = needs.into_iter().filter(|(_, is_met)| !is_met).map(|(needed, _)| needed).collect();
    Ok((!lacking.is_empty()).then_some(Public::Lacks(request, lacking)))
}

/// Whether AWS's cloud provider passes the Service over.
fn is_left_to_aws_controller(spec: Node, annotations: Node) -> Read<bool> {
    Ok(stated_type(spec)? != LOAD_BALANCER
        || matches!(annotations.get(AWS_TYPE).text_or_empty()?, "external" | "nlb-ip"))
}

/// The annotations of any cloud that decide the scheme.
pub(crate) const ANNOTATIONS: [&str; 5] = [AWS_SCHEME, AWS_INTERNAL, AZURE_INTERNAL, GCP_TYPE, OLDER_GCP_TYPE];

/// What in these annotations may make a balancer public: each key that does not say internal, and its value if it has
/// one. An update that adds one of these may move a balancer to the internet.
pub(crate) fn signs_of_public(annotations: Node, keys: impl IntoIterator<Item = &'static str>) -> Vec<String> {
    let mut signs = Vec::new();
    for key in keys {
        match annotations.get(key).written() {
            Some(value) if says_internal(key, value) => {}
            Some(value) => signs.extend([key.to_owned(), format!("{key}={value}")]),
            None => signs.push(key.to_owned()),
        }
    }
    signs
}

pub(crate) fn says_internal(key: &str, value: &str) -> bool {
    match key {
        AWS_SCHEME => value == "internal",
        AWS_INTERNAL => !matches!(value, "" | "false"),
        AZURE_INTERNAL => value == "true",
        _ => matches!(value, "Internal" | "internal"),
    }
}
