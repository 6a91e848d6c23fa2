# Alert rules for a server with --max-disk, beside those of alerts.yml.
groups:
  - name: haricot-backlog
    rules:
      - alert: HaricotDiskLimitIsNear
        expr: haricot_binlog_bytes / haricot_binlog_limit_bytes > 0.8
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} has used most of --max-disk"
      - alert: HaricotHasLostBodies
        expr: haricot_lost_bodies_total > 0
        annotations:
          summary: "The disk of {{ $labels.instance }} has lost {{ $value }} bodies"
