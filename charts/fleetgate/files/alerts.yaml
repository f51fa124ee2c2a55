groups:
  - name: fleetgate
    rules:
      - alert: FleetgateDown
        expr: absent(fleetgate_policy_info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No fleetgate replica answers, so the registered kinds cannot be written. See docs/recovery.md.
      - alert: FleetgateCertificateExpiring
        expr: fleetgate_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The serving certificate of {{ $labels.pod }} expires within 7 days, and has not been renewed.
      - alert: FleetgateReloadFailing
        expr: fleetgate_reload_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A changed {{ $labels.subject }} does not load in {{ $labels.pod }}. A restart would fail; its log has the cause.
      - alert: FleetgateErrors
        expr: sum by (namespace, reason) (rate(fleetgate_refused_total{reason!="stalled"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests get no verdict, for the reason {{ $labels.reason }}.
      - alert: FleetgateBudgetExceeded
        expr: sum by (namespace, resource) (increase(fleetgate_budget_exceeded_total[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: An object took more {{ $labels.resource }} than one review may. The log names it; see docs/limits.md.
      - alert: FleetgateLogDropping
        expr: rate(fleetgate_log_dropped_lines_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Nothing reads the log of {{ $labels.pod }} fast enough, so denials go unrecorded.
      - alert: FleetgatePolicyDisagreement
        expr: count by (namespace, job) (count by (namespace, job, hash) (fleetgate_policy_info)) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Replicas enforce different policies.
      - alert: FleetgateKindNotRegistered
        expr: fleetgate_unregistered_kinds > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The policy names a kind that the webhook is not sent, so its rules are not enforced.
      - alert: FleetgateFactsStale
        expr: fleetgate_fact_staleness_seconds > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} cannot watch each {{ $labels.kind }}, so reviews that need one may be denied."
      - alert: FleetgateExceptionExpiring
        expr: max by (namespace, exception) (fleetgate_exception_expiry_timestamp_seconds) - time() > 0 < 14 * 86400
        labels: {severity: info}
        annotations:
          summary: The exception {{ $labels.exception }} ends within 14 days.
      - alert: FleetgateAuditFailing
        expr: increase(fleetgate_audit_failures_total[1h]) > 2
        labels: {severity: warning}
        annotations:
          summary: The continuous audit keeps failing; its log has the cause.
