# Alert rules for Prometheus. Fit the thresholds to your jobs.
groups:
  - name: haricot
    rules:
      - alert: HaricotDown
        expr: up{job="haricot"} == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: HaricotRefusesPuts
        expr: haricot_refusing_puts{reason!="draining"} == 1
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} refuses puts: {{ $labels.reason }}"
      - alert: HaricotMemoryIsLow
        expr: >
          (haricot_memory_used_bytes - haricot_memory_evictable_bytes)
          / haricot_memory_limit_bytes > 0.8
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} has used most of --max-memory"
      - alert: HaricotTubeHasNoWorker
        expr: haricot_tube_jobs{state="ready"} > 0 and ignoring(state) haricot_tube_watchers == 0
        for: 5m
        annotations:
          summary: "Nobody watches {{ $labels.tube }}, which has ready jobs"
      - alert: HaricotJobsWaitLong
        expr: haricot_tube_next_job_wait_seconds > 300 and haricot_tube_paused == 0
        for: 5m
        annotations:
          summary: "The next job of {{ $labels.tube }} has waited {{ $value | humanizeDuration }}"
      - alert: HaricotJobsAreBuried
        expr: haricot_tube_jobs{state="buried"} > 0
        for: 15m
        annotations:
          summary: "{{ $labels.tube }} has {{ $value }} buried jobs"
      - alert: HaricotSyncsAreSlow
        expr: histogram_quantile(0.99, rate(haricot_binlog_sync_seconds_bucket[5m])) > 0.25
        for: 10m
        annotations:
          summary: "The disk of {{ $labels.instance }} is slow"
