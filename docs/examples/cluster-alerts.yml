# Alert rules for a cluster of three, to load beside alerts.yml. Every node reports the whole
# cluster, so most rules drop `instance` or take only the leader's word, and fire once.
groups:
  - name: haricot-cluster
    rules:
      - alert: HaricotHasNoLeader
        expr: haricot_cluster_has_leader == 0
        for: 30s
        annotations:
          summary: "{{ $labels.instance }} hears from no leader, and its clients are not served"
      - alert: HaricotHasTooFewNodes
        expr: >
          sum without(role) (haricot_cluster_nodes{role=~"leader|follower"}) < 3
          and haricot_cluster_is_leader == 1
        for: 5m
        annotations:
          summary: "Nodes that are able to lead: only {{ $value }}"
      - alert: HaricotNodeLags
        expr: max without(instance) (haricot_cluster_node_lag_entries) > 1000
        for: 5m
        annotations:
          summary: "{{ $labels.node }} is {{ $value }} entries behind, so it could not lead at once"
      - alert: HaricotEtcdIsUnhealthy
        expr: min without(instance) (haricot_etcd_healthy) == 0
        for: 1m
        annotations:
          summary: "{{ $labels.member }} is unhealthy to at least one node. See `haricot cluster`"
      - alert: HaricotEtcdIsNearItsQuota
        expr: max without(instance) (haricot_etcd_database_bytes / haricot_etcd_quota_bytes) > 0.8
        for: 5m
        annotations:
          summary: "{{ $labels.member }} has used {{ $value | humanizePercentage }} of its quota"
      - alert: HaricotClusterIsNearlyFull
        expr: max without(instance) (haricot_cluster_used_bytes / haricot_cluster_limit_bytes) > 0.8
        for: 5m
        annotations:
          summary: "Jobs take {{ $value | humanizePercentage }} of --cluster-max-bytes"
