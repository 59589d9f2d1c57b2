# A gateway is well for 20 minutes, and then has every trouble at once.
rule_files: [../../../examples/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="hooklab"}', values: 1+0x20 0+0x30}
      - {series: hooklab_ready, values: 1+0x20 0+0x30}
      - {series: 'hooklab_refusals_total{code="storage_unavailable"}', values: 0+0x20 1+1x30}
      - {series: 'hooklab_refusals_total{code="signature_mismatch"}', values: 0+0x20 1+1x30}
      - {series: 'hooklab_refusals_total{code="signature_missing"}', values: 0+5x51}
      - {series: hooklab_backlog_oldest_age_seconds, values: 300+0x20 3700+60x30}
      - {series: 'hooklab_deliveries_total{state="dead"}', values: 7+0x20 8+1x30}
      - {series: 'hooklab_attempts_total{outcome="delivered"}', values: 0+100x51}
      - {series: 'hooklab_attempts_total{outcome="failed"}', values: 0+5x20 200+100x30}
      - {series: hooklab_circuits_open, values: 0+0x20 1+0x30}
      - {series: 'hooklab_commit_duration_seconds_bucket{le="0.01"}', values: 0+100x20 2000+0x30}
      - {series: 'hooklab_commit_duration_seconds_bucket{le="1"}', values: 0+100x51}
      - {series: 'hooklab_commit_duration_seconds_bucket{le="+Inf"}', values: 0+100x51}
      - {series: 'hooklab_broker_links{state="connected"}', values: 2+0x20 1+0x30}
      - {series: 'hooklab_broker_links{state="down"}', values: 0+0x20 1+0x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="HookLabDown"}', value: 1}
          - {labels: '{alertname="HookLabNotReady"}', value: 1}
          - {labels: '{alertname="HookLabLosingEvents"}', value: 1}
          - {labels: '{alertname="HookLabBacklogOld"}', value: 1}
          - {labels: '{alertname="HookLabDeadLetters"}', value: 1}
          - {labels: '{alertname="HookLabAttemptsFailing"}', value: 1}
          - {labels: '{alertname="HookLabCircuitOpen"}', value: 1}
          - {labels: '{alertname="HookLabSignaturesFailing"}', value: 1}
          - {labels: '{alertname="HookLabSlowCommits"}', value: 1}
          - {labels: '{alertname="HookLabBrokerLinkInTrouble"}', value: 1}
