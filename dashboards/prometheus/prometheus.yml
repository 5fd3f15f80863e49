global:
  scrape_interval: 15s
  # The storm route's group_wait in alertmanager.yml must be longer than either interval.
  evaluation_interval: 15s

rule_files:
  - rules/*.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: roced
    file_sd_configs:
      - files: [targets/*.yml]
    relabel_configs:
      # Alerts name a node by `instance`, which reads better without the default port.
      - source_labels: [instance, __address__]
        regex: ";(.+):14791"
        target_label: instance
