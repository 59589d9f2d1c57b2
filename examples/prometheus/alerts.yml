# Prometheus rules for HookLab. They expect a scrape job named hooklab.
# Every node reports the same backlog and circuits, so those take max rather than sum.
groups:
  - name: hooklab
    rules:
      - alert: HookLabDown
        expr: up{job="hooklab"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Prometheus cannot scrape the gateway.
      - alert: HookLabNotReady
        expr: hooklab_ready == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The database or the dispatcher is not working. The gateway's log has the cause.
      - alert: HookLabLosingEvents
        expr: sum by (job) (increase(hooklab_refusals_total{code="storage_unavailable"}[5m])) > 0
        labels: {severity: page}
        annotations:
          summary: Events could not be stored, and some senders never retry.
      - alert: HookLabBacklogOld
        expr: max by (job) (hooklab_backlog_oldest_age_seconds) > 3600
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: A delivery has waited for more than an hour.
      - alert: HookLabDeadLetters
        expr: sum by (job) (increase(hooklab_deliveries_total{state="dead"}[15m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: Deliveries have become dead letters.
      - alert: HookLabAttemptsFailing
        expr: >
          sum by (job) (rate(hooklab_attempts_total{outcome="failed"}[10m]))
            / sum by (job) (rate(hooklab_attempts_total[10m])) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: More than a quarter of all attempts fail.
      - alert: HookLabCircuitOpen
        expr: max by (job) (hooklab_circuits_open) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: An endpoint's circuit stays open.
      - alert: HookLabSignaturesFailing
        expr: sum by (job) (rate(hooklab_refusals_total{code=~"signature_mismatch|timestamp_.+"}[10m])) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Signed requests keep being refused. Each source's refusals say why.
      - alert: HookLabSlowCommits
        expr: histogram_quantile(0.99, rate(hooklab_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Commits are slow, and senders wait for them.
      - alert: HookLabBrokerLinkInTrouble
        expr: sum by (job) (hooklab_broker_links{state=~"down|waiting|stopped"}) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Messages to or from a broker are held up. The link of its source or endpoint says why.
