use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::objects::network_policy;
use crate::support::release::{CONFIGURATIONS, Release};

const FLAGS: &str = "--set tls.selfManaged.caTrustDelay=2s,drainSeconds=3";

/// Ends the senders even if the test fails.
pub struct Stop<'a>(pub &'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

#[test]
fn no_request_fails_through_any_routine_fault() {
    let cluster = Cluster::start();
    let policy =
        |name: &str| format!("rules: [{{name: {name}, networkPolicy: {{egress: {{allowedCIDRs: [10.0.0.0/8]}}}}}}]");
    let mut release = Release::running(&cluster, Some(&policy("first")), FLAGS);
    let stopped = AtomicBool::new(false);
    let send = |sender: usize| {
        let (mut admitted, mut denied, mut wrong) = (0, 0, Vec::new());
        for number in (0..).take_while(|_| !stopped.load(Relaxed)) {
            let is_good = number % 2 == 0;
            let answer = cluster.create(&network_policy(
                "a",
                &format!("p-{sender}-{number}"),
                if is_good { "10.1.0.0/16" } else { "8.8.0.0/16" },
            ));
            match (is_good, answer.code) {
                (true, 201) => admitted += 1,
                (false, 403) if answer.message().contains("[networkpolicy/cidr-not-allowed] spec.egress[0]") => {
                    denied += 1
                }
                _ => wrong.push(answer),
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        (admitted, denied, wrong)
    };
    let results = std::thread::scope(|scope| {
        let senders = [0, 1, 2, 3].map(|sender| scope.spawn(move || send(sender)));
        let stop = Stop(&stopped);
        release.helm("upgrade", Some(&policy("second")), FLAGS).exits(0);
        release.sync_policy();

        // Only the break-glass group gets a broken policy past the guard.
        let breaking = r#"patch configmap fleetgate-policy -n gate -p {"data":{"policy.yaml":"["}} --as x --as-group fleetgate:break-glass --as-group system:masters"#;
        cluster.run("kubectl", breaking, "").exits(0);
        release.sync_volumes();
        eventually("both replicas refuse it", || {
            release.pods.iter().all(|pod| pod.metric("fleetgate_reload_failing") == 1.0)
        });
        release.helm("upgrade", Some(&policy("third")), &format!("{FLAGS} --force-conflicts")).exits(0);
        release.sync_policy();

        for (loads, renewal) in [(2, "certificate"), (3, "ca")] {
            cluster
                .run("kubectl", &format!("annotate secret fleetgate-ca -n gate fleetgate.internal/renew={renewal}"), "")
                .exits(0);
            eventually("both replicas serve a new certificate", || {
                release.pods.iter().all(|pod| pod.log().matches("certificate loaded").count() >= loads)
            });
        }
        assert!(
            CONFIGURATIONS.iter().all(|configuration| release
                .bundle(configuration)
                .matches("BEGIN CERTIFICATE")
                .count()
                == 2)
        );
        release.roll();
        drop(stop);
        senders.map(|sender| sender.join().unwrap())
    });
    let (admitted, denied) = results.iter().fold((0, 0), |sum, result| (sum.0 + result.0, sum.1 + result.1));
    let wrong: Vec<_> = results.iter().flat_map(|result| &result.2).collect();
    println!("{admitted} good objects admitted, {denied} bad ones denied, {} wrong or failed", wrong.len());
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(admitted > 0 && denied > 0);
    assert_eq!(cluster.items("/apis/networking.k8s.io/v1/networkpolicies").len(), admitted);
}
