//! The top-level keys of a policy file.

use super::{exception, exception_limits, rule, sources};
use crate::checks::{CLUSTER_DOMAIN, COVERS};
use crate::settings::{Form, Setting};

const VERSION: Setting = Setting::new("version", Form::Choice(&["1"]), "The format's version: 1.").required();
pub(super) const NETWORKS: Setting =
    Setting::new("networks", Form::MapOf(&Form::ONE_OR_MORE), "Named address sets. One may name others.");
pub(super) const VARS: Setting =
    Setting::new("vars", Form::MapOf(&Form::ONE_OR_MORE), "Values for `${NAME}`: scalars or lists.");
pub(super) const LABELS: Setting =
    Setting::new("labels", Form::MapOf(&Form::Scalar), "What `clusterSelector` matches.");
pub(super) const MANIFESTS: Setting = Setting::new(
    "manifests",
    Form::ONE_OR_MORE,
    "The paths that it deploys, from the policy's folder. A command that is given no path reads these.",
);
pub(super) const CLUSTERS: Setting = Setting::new(
    "clusters",
    Form::MapOf(&Form::Fields(&[LABELS, VARS, NETWORKS, MANIFESTS])),
    "The fleet, by name. A cluster's vars and networks replace the top-level ones.",
);
pub(super) const RULES: Setting =
    Setting::new("rules", Form::ListOf(&rule::FORM), "Every rule that matches applies.").required();
pub(super) const EXCEPTIONS: Setting =
    Setting::new("exceptions", Form::ListOf(&exception::FORM), "What the rules let through.");
pub(super) const ALB_CLASSES: Setting = Setting::new(
    "albClasses",
    Form::ONE_OR_MORE,
    "Ingress classes of the AWS load balancer controller. Default: `alb`.",
);
pub(super) const NGINX_CLASSES: Setting =
    Setting::new("nginxClasses", Form::ONE_OR_MORE, "Ingress classes of ingress-nginx. Default: `nginx`.");
pub(super) const SOLVER_USERS: Setting = Setting::new(
    "acmeSolverUsers",
    Form::ONE_OR_MORE,
    "Who sends cert-manager's HTTP-01 solver. Default: `system:serviceaccount:cert-manager:cert-manager`.",
);

pub(crate) const FORM: Form = Form::Fields(&[
    VERSION,
    COVERS,
    NETWORKS,
    VARS,
    CLUSTERS,
    sources::SETTING,
    ALB_CLASSES,
    NGINX_CLASSES,
    SOLVER_USERS,
    CLUSTER_DOMAIN,
    RULES,
    EXCEPTIONS,
    exception_limits::SETTING,
]);
