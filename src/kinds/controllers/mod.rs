//! What each controller makes of an object's annotations.

pub(super) mod alb;
pub(super) mod balancer;
pub(super) mod cert_manager;
pub(super) mod external_dns;
pub(super) mod nginx;

use crate::values::{Ports, Protocol};
use crate::views::Controllers;

/// The ports on which every controller is taken to admit clients, so that a move from HTTP to HTTPS opens nothing new.
pub(super) fn web_ports() -> Ports {
    Protocol::Tcp.range(80, 80).union(&Protocol::Tcp.range(443, 443))
}

/// The controller that serves an Ingress class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Controller {
    Nginx,
    Alb,
    Other,
}

impl Controller {
    /// An Ingress with no class is taken to be nginx's.
    pub(super) fn of(class: &str, controllers: &Controllers) -> Self {
        if controllers.alb_classes.iter().any(|alb| alb == class) {
            Self::Alb
        } else if class.is_empty() || controllers.nginx_classes.iter().any(|nginx| nginx == class) {
            Self::Nginx
        } else {
            Self::Other
        }
    }
}

/// Whether nginx, the AWS load balancer controller, cert-manager or external-dns acts on an annotation.
pub(crate) fn acts_on_annotation(key: &str) -> bool {
    const PREFIXES: &[&str] = &[
        "nginx.ingress.kubernetes.io/",
        "ingress.kubernetes.io/",
        "nginx.org/",
        "nginx.com/",
        "alb.ingress.kubernetes.io/",
        "service.beta.kubernetes.io/aws-load-balancer-",
        "cert-manager.io/",
        "acme.cert-manager.io/",
        "external-dns.alpha.kubernetes.io/",
        "external-dns.kubernetes.io/",
        "kubernetes.io/ingress.",
        "kubernetes.io/tls-acme",
    ];
    PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}
