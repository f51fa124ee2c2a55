//! The kinds that run pods, and what network policies can see of those.

use super::{Kind, Object};
use crate::document::{Node, Read};

/// A kind that runs pods.
struct Workload {
    group: &'static str,
    name: &'static str,
    /// The keys that lead from the object to its pods' `metadata` and `spec`.
    template: &'static [&'static str],
    /// The labels that its controller gives each pod, with a value of its own choosing.
    added_labels: &'static [&'static str],
    /// Whether its owner's template says what its pods are.
    follows_owner: bool,
}

const fn workload(group: &'static str, name: &'static str, added_labels: &'static [&'static str]) -> Workload {
    Workload { group, name, template: &["spec", "template"], added_labels, follows_owner: false }
}

const REVISION: &str = "controller-revision-hash";
const JOB_NAMES: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];

const WORKLOADS: [Workload; 8] = [
    workload("apps", "Deployment", &["pod-template-hash"]),
    workload("apps", "StatefulSet", &[REVISION, "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"]),
    workload("apps", "DaemonSet", &[REVISION]),
    workload("batch", "Job", &JOB_NAMES),
    Workload { template: &["spec", "jobTemplate", "spec", "template"], ..workload("batch", "CronJob", &JOB_NAMES) },
    Workload { follows_owner: true, ..workload("apps", "ReplicaSet", &[]) },
    Workload { follows_owner: true, ..workload("", "ReplicationController", &[]) },
    Workload { follows_owner: true, template: &[], ..workload("", "Pod", &[]) },
];

pub(crate) fn kinds() -> impl Iterator<Item = Kind<'static>> {
    WORKLOADS.iter().map(|own| Kind::new(own.group, own.name))
}

fn workload_of(kind: &Kind) -> Option<&'static Workload> {
    WORKLOADS.iter().find(|own| kind.name == own.name && kind.group == own.group)
}

/// The kind and the name of each workload that stands for this one's pods.
pub(crate) fn owners<'a>(object: &Object<'a>) -> impl Iterator<Item = (&'static str, &'a str)> {
    let follows_owner = workload_of(&object.kind).is_some_and(|own| own.follows_owner);
    object.metadata.get("ownerReferences").children().filter(move |_| follows_owner).filter_map(|owner| {
        let kind = Kind::of(owner.get("apiVersion").written()?, owner.get("kind").written()?);
        Some((workload_of(&kind)?.name, owner.get("name").written()?))
    })
}

/// What each pod of a workload is made from.
pub(crate) struct Template<'a> {
    pub(crate) kind: &'static str,
    node: Node<'a>,
    added_labels: &'static [&'static str],
    /// The name of a Job, which its pods have in their labels.
    job_name: Option<&'a str>,
}

impl<'a> Template<'a> {
    pub(crate) fn of(object: &Object<'a>) -> Option<Self> {
        let own = workload_of(&object.kind)?;
        let job_name = object.metadata.get("name").text().ok().flatten().filter(|_| own.name == "Job");
        Some(Self { kind: own.name, node: object.root.at(own.template), added_labels: own.added_labels, job_name })
    }

    pub(crate) fn labels(&self) -> Node<'a> {
        self.node.at(&["metadata", "labels"])
    }

    /// Each with its value, where that is known.
    pub(crate) fn added_labels(&self) -> impl Iterator<Item = (&'static str, Option<&'a str>)> {
        self.added_labels.iter().map(|key| (*key, self.job_name))
    }

    pub(crate) fn account(&self) -> Read<&'a str> {
        for key in ["serviceAccountName", "serviceAccount"] {
            if let Some(name) = self.node.at(&["spec", key]).text()?.filter(|name| !name.is_empty()) {
                return Ok(name);
            }
        }
        Ok("default")
    }

    pub(crate) fn is_on_host_network(&self) -> bool {
        // A placeholder may make it so, and then nothing limits the pod.
        !matches!(self.node.at(&["spec", "hostNetwork"]).flag(), Ok(None | Some(false)))
    }

    /// The `ports` of its containers, and of the init containers that keep running beside them.
    pub(crate) fn ports(&self) -> impl Iterator<Item = Node<'a>> {
        let containers = |key| self.node.at(&["spec", key]).children();
        let sidecars = containers("initContainers").filter(|own| own.get("restartPolicy").written() == Some("Always"));
        containers("containers").chain(sidecars).flat_map(|container| container.get("ports").children())
    }
}
