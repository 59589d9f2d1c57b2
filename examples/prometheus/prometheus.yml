global:
  scrape_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: hooklab
    authorization:
      credentials_file: metrics-token # holds the value of HOOKLAB_METRICS_TOKEN
    static_configs:
      - targets: ["127.0.0.1:8787"]
