use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Value, json};

use super::faults::Stop;
use crate::support::cluster::{Cluster, path};
use crate::support::eventually;
use crate::support::objects::{http_route, ingress, network_policy, with};
use crate::support::release::{CONFIGURATIONS, Release};

const UNIQUE: &str = r#"rules: [{name: sites, hosts: {unique: true, forbidden: [forbidden.example.com]}}]"#;
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/gate/leases";
const HOST: &str = "spec.rules[0].host";

#[test]
fn each_of_100_races_through_two_replicas_has_one_winner() {
    race_an_ingress(&Cluster::start(), UNIQUE, ingress, HOST);
}

#[test]
fn each_of_100_races_between_an_ingress_and_a_route_has_one_winner() {
    let cluster = Cluster::start();
    cluster.install_crds(&["gateway.networking.k8s.io_httproutes"]);
    race_an_ingress(&cluster, &format!("covers: [gatewayAPI]\n{UNIQUE}"), http_route, "spec.hostnames[0]");
}

/// `rival` makes the other namespace's object, whose first host is in `its_field`.
fn race_an_ingress(cluster: &Cluster, policy: &str, rival: fn(&str, &str, &[&str]) -> Value, its_field: &str) {
    let release = Release::running(cluster, Some(policy), "--set reservationSeconds=10");
    // With validation alone on new connections, the forwarder spreads it over both replicas.
    cluster.delete(CONFIGURATIONS[1]).ok();
    let reviews =
        || release.pods.iter().map(|pod| pod.metric(r#"fleetgate_reviews_total{route="validate""#)).collect::<Vec<_>>();
    let (mut race, mut split) = (0, 0);
    while split < 100 {
        race += 1;
        assert!(race < 1000, "only {split} races reached both replicas");
        let before = reviews();
        let [x, y, all] = ["x", "y", "*"].map(|label| format!("{label}.zone{race}.example.com"));
        let pairs: [[&[&str]; 2]; 3] = [[&[&x], &[&x]], [&[&all], &[&x]], [&[&x, &y], &[&y, &x]]];
        let hosts = pairs[race % 3];
        let (start, name) = (Barrier::new(2), format!("race-{race}"));
        let answers = std::thread::scope(|scope| {
            let racers = [ingress("a", &name, hosts[0]), rival("b", &name, hosts[1])].map(|object| {
                let start = &start;
                scope.spawn(move || {
                    start.wait();
                    cluster.create(&object)
                })
            });
            racers.map(|racer| racer.join().unwrap())
        });
        let (winners, losers): (Vec<_>, Vec<_>) =
            answers.into_iter().zip([HOST, its_field]).partition(|(answer, _)| answer.is_ok());
        assert_eq!(winners.len(), 1, "race {race}: {losers:?}");
        for (loser, field) in losers {
            // Hosts are looked up in turn, and the winner's reservation may arrive between the two of one object.
            let is_second = hosts[0].len() == 2 && !loser.message().contains(field);
            loser.denied("host/taken", &field.replace("[0]", if is_second { "[1]" } else { "[0]" }));
        }
        split += usize::from(reviews().iter().zip(before).all(|(now, before)| *now > before));
    }
    println!("{race} races had one winner each; {split} of them went through both replicas");
    eventually("the reservations are swept", || cluster.items(LEASES).is_empty());
}

#[test]
fn hosts_are_reserved_only_when_they_are_taken_and_survive_a_restart() {
    let cluster = Cluster::start();
    let twins = ["a", "b"].map(|namespace| ingress(namespace, "twin", &["twin.example.com"]));
    twins.iter().for_each(|twin| drop(cluster.create(twin).ok()));
    let release = Release::running(&cluster, Some(UNIQUE), "");

    cluster.patch(&path(&twins[1]), "metadata: {labels: {a: b}}").warned("host/taken", HOST);
    cluster.dry_run(&ingress("a", "dry", &["dry.example.com"])).ok();
    cluster
        .create(&ingress("a", "denied", &["forbidden.example.com", "spare.example.com"]))
        .denied("host/forbidden", HOST);
    assert_eq!(cluster.items(LEASES).len(), 0);

    let site = ingress("a", "site", &["site.example.com"]);
    cluster.create(&site).ok();
    cluster.create(&ingress("a", "canary", &["site.example.com"])).ok();
    cluster.create(&with(ingress("b", "other-class", &["site.example.com"]), "spec: {ingressClassName: alb}")).ok();
    cluster.create(&ingress("b", "site", &["site.example.com"])).denied("host/taken", HOST);
    let solver = with(
        ingress("b", "solver", &[]),
        "{metadata: {labels: {acme.cert-manager.io/http01-solver: 'true'}}, spec: {rules: [{host: site.example.com, http: {paths: [
            {path: /.well-known/acme-challenge/x, pathType: Exact, backend: {service: {name: s, port: {number: 80}}}}]}}]}}",
    );
    cluster.create(&solver).denied("host/taken", HOST);
    let as_solver = "--as system:serviceaccount:cert-manager:cert-manager --as-group system:masters";
    cluster.run("kubectl", &format!("create -f - {as_solver}"), &solver.to_string()).exits(0);
    cluster.patch(&path(&solver), "metadata: {labels: {seen: 'true'}}").ok();
    cluster.patch(&path(&solver), "spec: {rules: [{host: site.example.com}]}").denied("host/taken", HOST);
    cluster.delete(&path(&site)).ok();
    cluster.delete("/apis/networking.k8s.io/v1/namespaces/a/ingresses/canary").ok();
    eventually("the host is free", || cluster.create(&ingress("b", "site", &["site.example.com"])).is_ok());
    assert!(cluster.items(LEASES).len() >= 3, "it was free before its reservations lapsed");

    let stopped = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..).take_while(|_| !stopped.load(Relaxed)) {
                cluster.create(&ingress("a", &format!("load-{number}"), &[&format!("load.{number}.example.org")]));
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        });
        let _stop = Stop(&stopped);
        eventually("there is load", || cluster.items(LEASES).len() > 20);
        cluster.restart();
        eventually("new hosts are admitted again", || {
            cluster.create(&ingress("a", "after", &["after.example.com"])).is_ok()
        });
    });
    for stored in cluster
        .items("/apis/networking.k8s.io/v1/namespaces/a/ingresses")
        .iter()
        .filter(|stored| stored["metadata"]["name"] != "twin")
    {
        cluster
            .create(&ingress("b", "rival", &[stored["spec"]["rules"][0]["host"].as_str().unwrap()]))
            .denied("host/taken", HOST);
    }
    assert!(release.pods.iter().all(|pod| pod.is_ready()));
}

#[test]
fn namespaces_and_issuers_are_known_from_their_first_moment() {
    let policy = "
rules:
  - name: locked
    match: {namespaceSelector: {matchLabels: {locked: 'true'}}}
    networkPolicy: {egress: {allowedCIDRs: []}}
  - {name: issuers, certManager: {issuerMustExist: true}}";
    let cluster = Cluster::start();
    let release = Release::running(&cluster, Some(UNIQUE), "");
    assert!(!release.pods[0].metrics().contains("kind=\"Namespace\""));
    release.helm("upgrade", Some(policy), "").exits(0);
    // The pods still run the old policy, so they keep its permissions for one more revision.
    let grants_leases = || {
        cluster
            .get("/apis/rbac.authorization.k8s.io/v1/namespaces/gate/roles/fleetgate")
            .ok()
            .to_string()
            .contains("leases")
    };
    assert!(grants_leases());
    release.sync_policy();
    release.helm("upgrade", Some(policy), "").exits(0);
    assert!(!grants_leases());

    let site = |issuer: &str| {
        with(
            ingress("a", "site", &["a.example.com"]),
            &format!("metadata: {{annotations: {{cert-manager.io/issuer: {issuer}}}}}"),
        )
    };
    let field = r#"metadata.annotations["cert-manager.io/issuer"]"#;
    let undecided = cluster.dry_run(&site("early"));
    assert!(undecided.message().contains("install its CRD"), "{undecided:?}");
    undecided.denied("issuer/not-found", field);
    cluster.install_crds(&["cert-manager.io"]);

    for number in 0..20 {
        let (name, is_locked) = (format!("fresh-{number}"), number % 2 == 0);
        cluster.add_namespace(&name, json!({"locked": is_locked.to_string()}));
        let answer = cluster.create(&network_policy(&name, "first", "10.0.0.0/8"));
        if is_locked {
            answer.denied("networkpolicy/cidr-not-allowed", "spec.egress[0].to[0].ipBlock.cidr")
        } else {
            drop(answer.ok())
        }

        cluster.dry_run(&site(&name)).denied("issuer/not-found", field);
        let metadata = json!({"name": name, "namespace": "a"});
        cluster.create(&json!({"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "metadata": metadata, "spec": {"selfSigned": {}}})).ok();
        cluster.dry_run(&site(&name)).ok();
    }
    eventually("the watchers have recovered", || {
        release.pods.iter().all(|pod| pod.log().contains(r#""watching again","kind":"Issuer"#))
    });
    assert!(release.pods[0].metrics().contains("fleetgate_fact_staleness_seconds{kind=\"Namespace\"}"));
}
