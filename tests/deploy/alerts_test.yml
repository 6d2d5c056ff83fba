rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="gpucmpd", instance="a"}', values: 1x300}
      - {series: 'up{job="gpucmpd", instance="b"}', values: 1x200 0x100}
      - {series: 'gpucmp_device_state{instance="a", state="drained"}', values: 1x300}
      - {series: 'gpucmp_device_state{instance="b", state="quarantined"}', values: 0x200 1x100}
      - {series: 'gpucmp_check_passed{instance="b"}', values: 1x200 0x100}
      - {series: 'gpucmp_check_seconds{instance="a"}', values: 1x200 1.04x100}
      - {series: 'gpucmp_check_seconds{instance="b"}', values: 1x200 1.06x100}
      - {series: 'gpucmp_queue_jobs{instance="b"}', values: 9x200 200x100}
      - {series: 'gpucmp_worker_restarts_total{instance="b"}', values: 0+1x200 200+9x100}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 190m, exp_samples: []}
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 290m
        exp_samples:
          - {labels: '{instance="b"}', value: 6}
