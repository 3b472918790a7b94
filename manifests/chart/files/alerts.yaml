# Prometheus alerting rules. docs/runbook.md says what to do about each.
groups:
- name: hostwarden
  rules:
  - alert: HostwardenDown
    expr: absent(hostwarden_ready == 1)
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No hostwarden replica is ready, so HTTPProxies, their Ingresses and AuthPolicies cannot be created or changed.
  - alert: HostwardenReplicaNotReady
    expr: hostwarden_ready == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Replica {{ $labels.instance }} is not ready.
  - alert: HostwardenNoLeader
    expr: max(hostwarden_leader) == 0 and max(hostwarden_cache_objects{resource="authpolicies.hostwarden.io"}) > 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No replica leads, so new routes and hosts are not protected.
  - alert: HostwardenMissingPermission
    expr: hostwarden_missing_permissions > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: The API server refuses requests of replica {{ $labels.instance }}.
  - alert: HostwardenDuplicateHosts
    expr: max(hostwarden_duplicate_hosts) > 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value }} hosts have holders that clash."
  - alert: HostwardenUnreadableObjects
    expr: max by (resource) (hostwarden_unreadable_objects) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} {{ $labels.resource }} can be read only in part."
  - alert: HostwardenPoliciesNotEnforced
    expr: max by (reason) (hostwarden_authpolicies_not_enforced{reason!="NotAccepted"}) > 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value }} accepted AuthPolicies are not enforced ({{ $labels.reason }})."
  - alert: HostwardenPoliciesNotAccepted
    expr: max by (reason) (hostwarden_authpolicies_not_accepted) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} AuthPolicies are not accepted ({{ $labels.reason }})."
  - alert: HostwardenCannotDecide
    expr: sum(rate(hostwarden_reviews_total{verdict="retry"}[5m])) / sum(rate(hostwarden_reviews_total[5m])) > 0.05
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: More than 5% of reviews end in a retryable refusal.
  - alert: HostwardenSlowReviews
    expr: histogram_quantile(0.99, sum by (le) (rate(hostwarden_review_duration_seconds_bucket[5m]))) > 1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: More than 1% of reviews take over a second.
  - alert: HostwardenReservationsPilingUp
    expr: max(hostwarden_pending_reservations) > 200
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} hosts are reserved for objects that were not stored."
  - alert: HostwardenQueueFailing
    expr: rate(hostwarden_queue_retries_total[5m]) > 0.05
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Work in the queue {{ $labels.queue }} keeps failing.
  - alert: HostwardenCertificateExpiring
    expr: (hostwarden_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: The serving certificate of {{ $labels.instance }} expires within a week.
