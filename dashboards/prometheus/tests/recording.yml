rule_files: [../rules/recording.yml]
evaluation_interval: 1m
tests:
  - name: repairs count from the first, but not when only the target is new
    interval: 1m
    input_series:
      - series: up{instance="n1", job="roced"}
        values: 1x20
      - series: roce_config_repairs_total{instance="n1", netdev="eth0"}
        values: _x6 1 1 2x12
      - series: up{instance="n2", job="roced"}
        values: _x6 1x14
      - series: roce_config_repairs_total{instance="n2", netdev="eth0"}
        values: _x6 9x14
      - series: process_start_time_seconds{instance="n3", job="roced"}
        values: _x6 330x14
      - series: roce_config_repairs_total{instance="n3", netdev="eth0"}
        values: _x6 4x14
    promql_expr_test:
      - eval_time: 6m
        expr: port:roce_config_repairs:increase5m + 0
        exp_samples:
          - {labels: '{instance="n1", netdev="eth0"}', value: 1}
          - {labels: '{instance="n3", netdev="eth0"}', value: 4}
      - eval_time: 12m
        expr: port:roce_config_repairs:increase5m + 0
        exp_samples:
          - {labels: '{instance="n1", netdev="eth0"}', value: 1}
      - eval_time: 14m
        expr: port:roce_config_repairs:increase5m
        exp_samples: []

  - name: the pause share is the worst of the priorities and global pause
    interval: 1m
    input_series:
      - series: roce_pfc_pause_seconds_total{instance="n1", netdev="eth0", priority="3"}
        values: 0+15x5
      - series: roce_pfc_pause_seconds_total{instance="n1", netdev="eth0", priority="4"}
        values: 0+6x5
      - series: roce_global_pause_seconds_total{instance="n1", netdev="eth0"}
        values: 0+30x5
      - series: roce_global_pause_seconds_total{instance="n2", netdev="eth0"}
        values: 5x5
    promql_expr_test:
      - eval_time: 5m
        expr: port:roce_pause_seconds:max_rate2m + 0
        exp_samples:
          - {labels: '{instance="n1", netdev="eth0"}', value: 0.5}
