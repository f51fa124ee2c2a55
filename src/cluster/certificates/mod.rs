//! Self-managed certificates: a CA and a serving pair in a Secret, and the CA in both webhook configurations.
//!
//! Every replica runs the same steps. Each write names the version that it read, so replicas that
//! race agree on the winner's result.

mod keyring;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::Method;
use serde_json::{Value, json};

pub(crate) use keyring::{Pair, Schedule, expiry};

use self::keyring::{Keyring, Renewal};
use super::api::Resource;
use super::{Api, ApiError, DOMAIN, MANAGED_BY};

#[derive(Debug, thiserror::Error)]
pub(crate) enum CertificateError {
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error("cannot make a certificate: {0}")]
    Issue(#[from] rcgen::Error),
    #[error("the Secret {0} is not fleetgate's; delete it, or choose another name with --tls-secret")]
    Foreign(String),
}

pub(crate) struct Manager {
    pub(crate) api: Api,
    pub(crate) namespace: String,
    pub(crate) secret: String,
    /// The name of both webhook configurations.
    pub(crate) configuration: String,
    pub(crate) schedule: Schedule,
    /// Puts a deleted Secret back as it was, so that no request fails.
    last: Option<Keyring>,
}

impl Manager {
    pub(crate) fn new(api: Api, namespace: String, secret: String, configuration: String, schedule: Schedule) -> Self {
        Self { api, namespace, secret, configuration, schedule, last: None }
    }

    /// The pair to serve, once the configurations trust it.
    pub(crate) async fn reconcile(&mut self) -> Result<Pair, CertificateError> {
        let mut conflicts = 0;
        loop {
            match self.try_reconcile().await {
                Err(CertificateError::Api(error)) if error.has_code(409) && conflicts < 5 => conflicts += 1,
                done => return done,
            }
        }
    }

    async fn try_reconcile(&mut self) -> Result<Pair, CertificateError> {
        // Read before the Secret, so that the bundle which we write is never older than the one it replaces.
        let mut configurations = Vec::new();
        for plural in ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"] {
            let path = Resource::new("admissionregistration.k8s.io/v1", plural, false).object("", &self.configuration);
            // After a change of mode the bundle is someone else's.
            let is_ours =
                |found: &Value| found["metadata"]["annotations"][format!("{DOMAIN}/ca-bundle")] == "self-managed";
            configurations.extend(self.api.get(&path).await?.filter(is_ours).map(|found| (path, found)));
        }
        let secrets = Resource::new("v1", "secrets", true);
        let path = secrets.object(&self.namespace, &self.secret);
        let stored = self.api.get(&path).await?;
        if stored.as_ref().is_some_and(|secret| secret["metadata"]["labels"][MANAGED_BY.0] != MANAGED_BY.1) {
            return Err(CertificateError::Foreign(self.secret.clone()));
        }
        let read = stored.as_ref().and_then(|secret| Keyring::from_data(&secret["data"]));
        let renew_key = format!("{DOMAIN}/renew");
        let request = stored.as_ref().and_then(|secret| secret["metadata"]["annotations"][&renew_key].as_str());
        let renewal = request.map(|request| if request == "ca" { Renewal::Authority } else { Renewal::Leaf });

        let is_published = read
            .as_ref()
            .is_some_and(|keyring| configurations.iter().all(|(_, found)| patch(found, keyring).is_none()));
        let now = jiff::Timestamp::now().as_second();
        let keyring = Keyring::advance(read.clone().or(self.last.clone()), &self.schedule, now, is_published, renewal)?;
        if read.as_ref() != Some(&keyring) || renewal.is_some() {
            let fresh = json!({"metadata": {"name": self.secret, "labels": {MANAGED_BY.0: MANAGED_BY.1}}, "type": "kubernetes.io/tls"});
            let (method, path) = if stored.is_some() {
                (Method::PUT, path)
            } else {
                (Method::POST, secrets.collection(Some(&self.namespace)))
            };
            let mut secret = stored.unwrap_or(fresh);
            json_patch::merge(&mut secret, &json!({"metadata": {"annotations": {renew_key: null}}}));
            secret["data"] = keyring.to_data();
            self.api.send(method, &path, Some(&secret)).await?;
            tracing::info!(secret = self.secret, "updated the certificates");
        }
        self.last = Some(keyring.clone());
        for (path, found) in &configurations {
            if let Some(patch) = patch(found, &keyring) {
                self.api.send(Method::PATCH, path, Some(&patch)).await?;
                tracing::info!(configuration = path, "wrote the CA bundle");
            }
        }
        Ok(keyring.leaf)
    }
}

/// Touches `caBundle` alone. `None` if every webhook has the bundle.
fn patch(configuration: &Value, keyring: &Keyring) -> Option<Value> {
    let bundle = BASE64_STANDARD.encode(keyring.bundle());
    let webhooks = configuration["webhooks"].as_array()?.iter().enumerate();
    let lacking = webhooks.filter(|(_, webhook)| webhook["clientConfig"]["caBundle"] != bundle);
    let mut steps: Vec<_> = lacking
        .map(|(at, _)| json!({"op": "add", "path": format!("/webhooks/{at}/clientConfig/caBundle"), "value": bundle}))
        .collect();
    steps.first()?;
    steps.push(json!({"op": "replace", "path": "/metadata/resourceVersion", "value": configuration["metadata"]["resourceVersion"]}));
    Some(steps.into())
}
