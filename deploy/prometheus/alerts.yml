groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: up{job="weir"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: WeirSinkStuck
        expr: weir_sink_backlog_records > 0 and rate(weir_records_total[5m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Records wait for sink {{ $labels.sink }}, which takes none."

      - alert: WeirSinkBehind
        expr: weir_sink_backlog_records > 300 * rate(weir_records_total[5m]) and rate(weir_records_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} is more than five minutes behind."

      - alert: WeirRecordsNotDelivered
        expr: increase(weir_sink_lost_records_total[15m]) + increase(weir_sink_refused_records_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Records for sink {{ $labels.sink }} were refused or lost. The log says which."

      - alert: WeirReloadFailed
        expr: weir_reload_success == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The last reload of {{ $labels.instance }} failed. The log says why."

      - alert: WeirStateNotSaved
        expr: increase(weir_store_full_total[5m]) + increase(weir_snapshot_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its state folder. The log says why."

      - alert: WeirMemoryNearLimit
        expr: weir_state_bytes / weir_memory_limit_bytes > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Rules on {{ $labels.instance }} hold over 80% of limits.memory."

      - alert: WeirSheddingState
        expr: sum without (rule) (increase(weir_rule_shed_total[15m])) + increase(weir_refused_keys_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is dropping state at limits.memory, so rules can miss matches."

      - alert: WeirDroppingDatagrams
        expr: increase(weir_udp_dropped_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The kernel dropped datagrams for source {{ $labels.source }}."

      - alert: WeirRejectingInput
        expr: sum without (reason) (rate(weir_rejects_total[5m])) / rate(weir_objects_total[5m]) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of source {{ $labels.source }} is rejected. The rejects file says why."

      - alert: WeirRuleErrors
        expr: rate(weir_rule_errors_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Rule {{ $labels.rule }} keeps having errors."

      - alert: WeirRunaway
        expr: increase(weir_runaways_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Rules fed each other without end, and firings were dropped. The log names them."

      # Raise the threshold if a source's `reorder` comes near it.
      - alert: WeirClockBehind
        expr: weir_clock_lag_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} is over five minutes behind, so records come late."

      - alert: WeirWorkerSaturated
        expr: max without (worker) (rate(weir_worker_busy_seconds_total[5m])) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A worker of {{ $labels.instance }} is busy over 90% of the time."
