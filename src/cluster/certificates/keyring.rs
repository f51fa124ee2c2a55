//! The certificates in the Secret, and when each is renewed. Times are Unix seconds.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    PublicKeyData,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// A new certificate is valid from this long ago, for API servers whose clocks are behind.
const CLOCK_SKEW: i64 = 3600;

/// In PEM.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pair {
    pub(crate) certificate: String,
    pub(crate) key: String,
}

pub(crate) struct Schedule {
    pub(crate) names: Vec<String>,
    pub(crate) leaf_life: i64,
    pub(crate) authority_life: i64,
    /// How long both configurations carry a new CA before it is served.
    pub(crate) trust_delay: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Renewal {
    Leaf,
    Authority,
}

/// Later releases read this from users' clusters, so fields may only be added, with defaults.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Keyring {
    authority: Pair,
    pub(super) leaf: Pair,
    names: Vec<String>,
    next_authority: Option<Pair>,
    next_trusted_since: Option<i64>,
    /// Earlier CAs, each until its last leaf expires.
    retired: Vec<(String, i64)>,
}

/// Of the first certificate in a PEM text.
pub(crate) fn expiry(pem: &[u8]) -> Option<i64> {
    let mut blocks = x509_parser::pem::Pem::iter_from_buffer(pem).map_while(Result::ok);
    Some(blocks.find(|block| block.label == "CERTIFICATE")?.parse_x509().ok()?.validity().not_after.timestamp())
}

impl Pair {
    fn expiry(&self) -> i64 {
        expiry(self.certificate.as_bytes()).unwrap_or(0)
    }

    /// Whether the key is the certificate's, and the certificate has the signature of the authority.
    fn is_sound_under(&self, authority: &Self) -> bool {
        let block =
            |pair: &Self| x509_parser::pem::parse_x509_pem(pair.certificate.as_bytes()).ok().map(|(_, block)| block);
        let verify = || {
            let (own, signer, key) = (block(self)?, block(authority)?, KeyPair::from_pem(&self.key).ok()?);
            let (own, signer) = (own.parse_x509().ok()?, signer.parse_x509().ok()?);
            own.verify_signature(Some(signer.public_key())).ok()?;
            Some(*own.public_key().subject_public_key.data == *key.der_bytes())
        };
        verify() == Some(true)
    }

    fn is_due(&self, life: i64, now: i64) -> bool {
        self.expiry() - now < life / 3
    }

    fn parameters(names: &[String], subject: String, now: i64, until: i64) -> Result<CertificateParams, rcgen::Error> {
        let time = |seconds| {
            x509_parser::time::ASN1Time::from_timestamp(seconds)
                .map(|time| time.to_datetime())
                .map_err(|_| rcgen::Error::Time)
        };
        let mut parameters = CertificateParams::new(names)?;
        parameters.distinguished_name.push(DnType::CommonName, subject);
        (parameters.not_before, parameters.not_after) = (time(now - CLOCK_SKEW)?, time(until)?);
        Ok(parameters)
    }

    fn authority(schedule: &Schedule, now: i64) -> Result<Self, rcgen::Error> {
        let mut parameters = Self::parameters(&[], format!("fleetgate CA {now}"), now, now + schedule.authority_life)?;
        parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let key = KeyPair::generate()?;
        Ok(Self { certificate: parameters.self_signed(&key)?.pem(), key: key.serialize_pem() })
    }

    fn issue(&self, schedule: &Schedule, now: i64) -> Result<Self, rcgen::Error> {
        let mut parameters = Self::parameters(
            &schedule.names,
            "fleetgate".to_owned(),
            now,
            self.expiry().min(now + schedule.leaf_life),
        )?;
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        parameters.use_authority_key_identifier_extension = true;
        let (key, issuer) =
            (KeyPair::generate()?, Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)?);
        Ok(Self { certificate: parameters.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
    }
}

impl Keyring {
    pub(super) fn in_secret(secret: &Secret) -> Option<Self> {
        serde_json::from_slice(&secret.data.as_ref()?.get("keyring.json")?.0).ok()
    }

    pub(super) fn is_damaged(&self) -> bool {
        let is_whole = |authority: &Pair| authority.is_sound_under(authority);
        !(is_whole(&self.authority)
            && self.next_authority.iter().all(is_whole)
            && self.leaf.is_sound_under(&self.authority))
    }

    /// The usual three keys are there for people and their tools.
    pub(super) fn to_data(&self) -> BTreeMap<String, ByteString> {
        let entries = [
            ("keyring.json", &json!(self).to_string()),
            ("tls.crt", &self.leaf.certificate),
            ("tls.key", &self.leaf.key),
            ("ca.crt", &self.bundle()),
        ];
        entries.into_iter().map(|(key, text)| (key.to_owned(), ByteString(text.clone().into_bytes()))).collect()
    }

    pub(super) fn bundle(&self) -> String {
        let current =
            [Some(&self.authority), self.next_authority.as_ref()].into_iter().flatten().map(|pair| &*pair.certificate);
        // Sorted, so that a CA's change of role rewrites no configuration.
        let all: std::collections::BTreeSet<_> =
            current.chain(self.retired.iter().map(|(certificate, _)| &**certificate)).collect();
        all.into_iter().collect()
    }

    fn fresh(schedule: &Schedule, now: i64, retired: Vec<(String, i64)>) -> Result<Self, rcgen::Error> {
        let authority = Pair::authority(schedule, now)?;
        let (leaf, names) = (authority.issue(schedule, now)?, schedule.names.clone());
        Ok(Self { authority, leaf, names, next_authority: None, next_trusted_since: None, retired })
    }

    /// The keyring as it should be now. `is_published`: both configurations carry its bundle.
    pub(super) fn advance(
        keyring: Option<Self>,
        schedule: &Schedule,
        now: i64,
        is_published: bool,
        renewal: Option<Renewal>,
    ) -> Result<Self, rcgen::Error> {
        // An expired CA vouches for nothing, so there is nothing to keep working.
        let Some(mut keyring) = keyring.filter(|keyring| keyring.authority.expiry() > now) else {
            return Self::fresh(schedule, now, Vec::new());
        };
        if keyring.next_authority.take_if(|next| !next.is_sound_under(next)).is_some() {
            keyring.next_trusted_since = None;
        }
        // A CA that cannot sign is replaced as an old one is, while its last leaf serves.
        let mut can_sign = keyring.authority.is_sound_under(&keyring.authority);
        keyring.retired.retain(|(_, until)| *until >= now);
        let mut needs_leaf = renewal == Some(Renewal::Leaf)
            || !keyring.leaf.is_sound_under(&keyring.authority)
            || !schedule.names.iter().all(|name| keyring.names.contains(name));
        match (keyring.next_authority.clone(), keyring.next_trusted_since) {
            (None, _)
                if renewal == Some(Renewal::Authority)
                    || !can_sign
                    || keyring.authority.is_due(schedule.authority_life, now) =>
            {
                keyring.next_authority = Some(Pair::authority(schedule, now)?);
            }
            (Some(next), Some(since)) if is_published && now - since > schedule.trust_delay => {
                keyring
                    .retired
                    .push((std::mem::replace(&mut keyring.authority, next).certificate, keyring.leaf.expiry()));
                (keyring.next_authority, keyring.next_trusted_since, needs_leaf, can_sign) = (None, None, true, true);
            }
            (Some(_), since) => keyring.next_trusted_since = is_published.then(|| since.unwrap_or(now)),
            (None, _) => {}
        }
        // A leaf cannot outlive its CA, so one that ends with it gains nothing from renewal.
        let is_due = keyring.leaf.is_due(schedule.leaf_life, now) && keyring.leaf.expiry() < keyring.authority.expiry();
        if !can_sign && (needs_leaf || keyring.leaf.expiry() <= now) {
            // Other replicas may still serve a leaf of the old CA.
            keyring.retired.push((keyring.authority.certificate, now + schedule.trust_delay));
            return Self::fresh(schedule, now, keyring.retired);
        }
        if can_sign && (needs_leaf || is_due) {
            (keyring.leaf, keyring.names) = (keyring.authority.issue(schedule, now)?, schedule.names.clone());
        }
        Ok(keyring)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 86_400;
    const START: i64 = 1_800_000_000;

    fn step(keyring: Option<&Keyring>, day: i64, is_published: bool) -> Keyring {
        let schedule = Schedule {
            names: vec!["a.b.svc".into()],
            leaf_life: 90 * DAY,
            authority_life: 900 * DAY,
            trust_delay: DAY,
        };
        Keyring::advance(keyring.cloned(), &schedule, START + day * DAY, is_published, None).unwrap()
    }

    #[test]
    fn a_leaf_is_renewed_with_a_third_of_its_life_left() {
        let first = step(None, 0, false);
        assert!(step(Some(&first), 59, true) == first);
        let renewed = step(Some(&first), 61, true);
        assert_eq!((renewed.leaf.expiry(), renewed.bundle()), (START + 151 * DAY, first.bundle()));
    }

    #[test]
    fn a_damaged_part_is_replaced_and_what_works_is_kept() {
        let (first, other) = (step(None, 0, false), step(None, 0, false));
        for key in ["damaged", &other.leaf.key] {
            let broken = |pair: &Pair| Pair { key: key.to_owned(), ..pair.clone() };
            let mended = step(Some(&Keyring { leaf: broken(&first.leaf), ..first.clone() }), 1, true);
            assert!(!mended.is_damaged() && mended.authority == first.authority);

            let without_signer = Keyring { authority: broken(&first.authority), ..first.clone() };
            let announced = step(Some(&without_signer), 1, true);
            assert!(without_signer.is_damaged() && announced.leaf == first.leaf && announced.next_authority.is_some());
            assert!(!step(Some(&step(Some(&announced), 2, true)), 4, true).is_damaged());

            let renewed = step(Some(&Keyring { leaf: broken(&first.leaf), ..without_signer }), 1, true);
            assert!(!renewed.is_damaged() && renewed.bundle().contains(&first.authority.certificate));

            let next =
                step(Some(&Keyring { next_authority: Some(broken(&other.authority)), ..first.clone() }), 1, true);
            assert!(next == first);
        }
        let foreign = step(Some(&Keyring { leaf: other.leaf, ..first.clone() }), 1, true);
        assert!(!foreign.is_damaged() && foreign.authority == first.authority);
    }

    #[test]
    fn a_new_authority_is_trusted_before_it_is_served_and_the_old_one_after() {
        let first = step(None, 0, false);
        let announced = step(Some(&first), 601, true);
        let unpublished = step(Some(&announced), 605, false);
        let published = step(Some(&unpublished), 606, true);
        let wiped = step(Some(&published), 608, false);
        assert!(
            [&announced, &unpublished, &published, &wiped].iter().all(|keyring| keyring.authority == first.authority)
        );
        assert_eq!(wiped.next_trusted_since, None);

        let switched = step(Some(&published), 608, true);
        assert!(Some(&switched.authority) == announced.next_authority.as_ref() && switched.leaf != published.leaf);
        assert!(step(Some(&switched), 691, true).bundle().contains(&first.authority.certificate));
        assert!(!step(Some(&switched), 692, true).bundle().contains(&first.authority.certificate));
    }
}
