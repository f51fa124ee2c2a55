//! Self-managed certificates: a CA and a serving pair in a Secret, and the CA in both webhook configurations.
//!
//! Every replica runs the same steps. Each write names the version that it read, so replicas that
//! race agree on the winner's result.

mod keyring;

use std::fmt::Debug;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration, WebhookClientConfig,
};
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;

pub(crate) use keyring::{Pair, Schedule, expiry};

use self::keyring::{Keyring, Renewal};
use super::api::{FIELD_MANAGER, as_fleetgate, in_time};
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
        let validating = self.own_configuration::<ValidatingWebhookConfiguration>().await?;
        let mutating = self.own_configuration::<MutatingWebhookConfiguration>().await?;
        let secrets = kube::Api::<Secret>::namespaced(self.api.client.clone(), &self.namespace);
        let stored = in_time(secrets.get_opt(&self.secret)).await?;
        if stored.as_ref().is_some_and(|secret| secret.labels().get(MANAGED_BY.0).is_none_or(|by| by != MANAGED_BY.1)) {
            return Err(CertificateError::Foreign(self.secret.clone()));
        }
        let read = stored.as_ref().and_then(Keyring::in_secret);
        let renew_key = format!("{DOMAIN}/renew");
        let request = stored.as_ref().and_then(|secret| secret.annotations().get(&renew_key));
        let renewal = request.map(|request| if request == "ca" { Renewal::Authority } else { Renewal::Leaf });

        let is_published = read.as_ref().is_some_and(|keyring| {
            lacking(validating.as_ref(), keyring).is_empty() && lacking(mutating.as_ref(), keyring).is_empty()
        });
        let now = jiff::Timestamp::now().as_second();
        let keyring = Keyring::advance(self.soundest(read.as_ref()), &self.schedule, now, is_published, renewal)?;
        if read.as_ref() != Some(&keyring) || renewal.is_some() {
            let (is_stored, mut secret) = (stored.is_some(), stored.unwrap_or_else(|| self.empty_secret()));
            secret.annotations_mut().remove(&renew_key);
            secret.data = Some(keyring.to_data());
            if is_stored {
                in_time(secrets.replace(&self.secret, &as_fleetgate(), &secret)).await?;
            } else {
                in_time(secrets.create(&as_fleetgate(), &secret)).await?;
            }
            tracing::info!(secret = self.secret, "updated the certificates");
        }
        self.last = Some(keyring.clone());
        self.publish(validating, &keyring).await?;
        self.publish(mutating, &keyring).await?;
        Ok(keyring.leaf)
    }

    /// The keyring to go on from. A damaged one is put back as this replica last saw it, if it has seen any.
    fn soundest(&self, read: Option<&Keyring>) -> Option<Keyring> {
        if read.is_some_and(|read| Some(read) != self.last.as_ref() && read.is_damaged()) {
            tracing::warn!(secret = self.secret, "the Secret holds a damaged key or certificate, which is replaced");
            return self.last.as_ref().filter(|last| !last.is_damaged()).or(read).cloned();
        }
        read.or(self.last.as_ref()).cloned()
    }

    fn empty_secret(&self) -> Secret {
        let mut secret = Secret { type_: Some("kubernetes.io/tls".to_owned()), ..Secret::default() };
        secret.metadata.name = Some(self.secret.clone());
        secret.labels_mut().insert(MANAGED_BY.0.to_owned(), MANAGED_BY.1.to_owned());
        secret
    }

    /// After a change of mode the bundle is someone else's.
    async fn own_configuration<C: Configuration>(&self) -> Result<Option<C>, ApiError> {
        let found = in_time(kube::Api::<C>::all(self.api.client.clone()).get_opt(&self.configuration)).await?;
        let mode_key = format!("{DOMAIN}/ca-bundle");
        Ok(found.filter(|found| found.annotations().get(&mode_key).is_some_and(|mode| mode == "self-managed")))
    }

    /// Touches `caBundle` alone, so that fields which this release does not know survive.
    async fn publish<C: Configuration>(&self, configuration: Option<C>, keyring: &Keyring) -> Result<(), ApiError> {
        let (places, bundle) = (lacking(configuration.as_ref(), keyring), BASE64_STANDARD.encode(keyring.bundle()));
        let Some(configuration) = configuration.filter(|_| !places.is_empty()) else { return Ok(()) };
        let add = |at| json!({"op": "add", "path": format!("/webhooks/{at}/clientConfig/caBundle"), "value": bundle});
        let version =
            json!({"op": "replace", "path": "/metadata/resourceVersion", "value": configuration.resource_version()});
        let steps =
            serde_json::from_value(places.iter().map(add).chain([version]).collect()).map_err(ApiError::unreachable)?;
        let (all, parameters) = (kube::Api::<C>::all(self.api.client.clone()), PatchParams::apply(FIELD_MANAGER));
        in_time(all.patch(&self.configuration, &parameters, &Patch::<()>::Json(steps))).await?;
        tracing::info!(kind = &*C::kind(&()), configuration = self.configuration, "wrote the CA bundle");
        Ok(())
    }
}

/// A validating or a mutating webhook configuration.
trait Configuration: kube::Resource<DynamicType = ()> + Clone + Debug + serde::de::DeserializeOwned {
    fn clients(&self) -> impl Iterator<Item = &WebhookClientConfig>;
}

impl Configuration for ValidatingWebhookConfiguration {
    fn clients(&self) -> impl Iterator<Item = &WebhookClientConfig> {
        self.webhooks.iter().flatten().map(|webhook| &webhook.client_config)
    }
}

impl Configuration for MutatingWebhookConfiguration {
    fn clients(&self) -> impl Iterator<Item = &WebhookClientConfig> {
        self.webhooks.iter().flatten().map(|webhook| &webhook.client_config)
    }
}

/// The places of the webhooks that do not have the keyring's bundle.
fn lacking(configuration: Option<&impl Configuration>, keyring: &Keyring) -> Vec<usize> {
    let (clients, bundle) = (configuration.into_iter().flat_map(Configuration::clients), keyring.bundle());
    let lacks = |client: &WebhookClientConfig| client.ca_bundle.as_ref().is_none_or(|own| own.0 != bundle.as_bytes());
    clients.enumerate().filter(|(_, client)| lacks(client)).map(|(place, _)| place).collect()
}
