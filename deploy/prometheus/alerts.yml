# For daemons that are scraped under the job name gpucmpd.
groups:
  - name: gpucmp
    rules:
      - alert: GpucmpdDown
        expr: up{job="gpucmpd"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "gpucmpd on {{ $labels.instance }} does not answer"
      - alert: GpucmpDeviceInQuarantine
        expr: gpucmp_device_state{state="quarantined"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A worker hangs in the driver of {{ $labels.device }} on {{ $labels.instance }}"
      - alert: GpucmpCheckFailed
        expr: gpucmp_check_passed == 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kernel }} fails on {{ $labels.device }} of {{ $labels.instance }}"
      - alert: GpucmpDeviceSlower
        expr: gpucmp_check_seconds > 1.05 * quantile_over_time(0.5, gpucmp_check_seconds[7d])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kernel }} on {{ $labels.device }} of {{ $labels.instance }} is over 5% slower than in the past week"
      - alert: GpucmpQueueLong
        expr: gpucmp_queue_jobs > 100
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Over 100 jobs wait for {{ $labels.device }} on {{ $labels.instance }}"
      - alert: GpucmpWorkersDying
        expr: increase(gpucmp_worker_restarts_total[15m]) > 50
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} keeps losing its workers"
