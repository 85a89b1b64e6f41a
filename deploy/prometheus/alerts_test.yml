# promtool test rules alerts_test.yml. Each case has a series that must alert and one that must not.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="weir", instance="down"}', values: 0x30}
      - {series: 'up{job="weir", instance="restarted"}', values: 1x29 0}
      - {series: 'up{job="other", instance="down"}', values: 0x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirDown
        exp_alerts:
          - exp_labels: {severity: critical, job: weir, instance: down}
            exp_annotations: {summary: down does not answer.}

  - interval: 1m
    input_series:
      - {series: 'weir_sink_backlog_records{sink="dead"}', values: 1x30}
      - {series: 'weir_records_total{sink="dead"}', values: 7x30}
      - {series: 'weir_sink_backlog_records{sink="slow"}', values: 1000x30}
      - {series: 'weir_records_total{sink="slow"}', values: 0+60x30}
      - {series: 'weir_sink_backlog_records{sink="busy"}', values: 1000x30}
      - {series: 'weir_records_total{sink="busy"}', values: 0+6000x30}
      - {series: 'weir_sink_backlog_records{sink="idle"}', values: 0x30}
      - {series: 'weir_records_total{sink="idle"}', values: 7x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirSinkStuck
        exp_alerts:
          - exp_labels: {severity: critical, sink: dead}
            exp_annotations: {summary: "Records wait for sink dead, which takes none."}
      - eval_time: 30m
        alertname: WeirSinkBehind
        exp_alerts:
          - exp_labels: {severity: warning, sink: slow}
            exp_annotations: {summary: Sink slow is more than five minutes behind.}

  - interval: 1m
    input_series:
      - {series: 'weir_reload_success{instance="bad"}', values: 0x30}
      - {series: 'weir_store_full_total{instance="bad"}', values: 0x28 3 3}
      - {series: 'weir_snapshot_failures_total{instance="bad"}', values: 0x30}
      - {series: 'weir_reload_success{instance="mended"}', values: 0x10 1x19}
      - {series: 'weir_store_full_total{instance="mended"}', values: 0 3x29}
      - {series: 'weir_snapshot_failures_total{instance="mended"}', values: 0 1x29}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: The last reload of bad failed. The log says why.}
      - eval_time: 30m
        alertname: WeirStateNotSaved
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: bad cannot write to its state folder. The log says why.}

  - interval: 1m
    input_series:
      - {series: 'weir_udp_dropped_total{source="now"}', values: 0x28 3 3}
      - {series: 'weir_udp_dropped_total{source="before"}', values: 0 3x29}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirDroppingDatagrams
        exp_alerts:
          - exp_labels: {severity: warning, source: now}
            exp_annotations: {summary: The kernel dropped datagrams for source now.}

  - interval: 1m
    input_series:
      - {series: 'weir_objects_total{source="dirty"}', values: 0+1000x30}
      - {series: 'weir_rejects_total{source="dirty", reason="late"}', values: 0+6x30}
      - {series: 'weir_rejects_total{source="dirty", reason="invalid_json"}', values: 0+6x30}
      - {series: 'weir_objects_total{source="fair"}', values: 0+1000x30}
      - {series: 'weir_rejects_total{source="fair", reason="late"}', values: 0+6x30}
      - {series: 'weir_objects_total{source="silent"}', values: 0x30}
      - {series: 'weir_rejects_total{source="silent", reason="late"}', values: 0x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirRejectingInput
        exp_alerts:
          - exp_labels: {severity: warning, source: dirty}
            exp_annotations: {summary: Over 1% of source dirty is rejected. The rejects file says why.}

  - interval: 1m
    input_series:
      - {series: 'weir_rule_errors_total{rule="always"}', values: 0+1x30}
      - {series: 'weir_rule_errors_total{rule="once"}', values: 0x28 1 1}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirRuleErrors
        exp_alerts:
          - exp_labels: {severity: warning, rule: always}
            exp_annotations: {summary: Rule always keeps having errors.}

  - interval: 1m
    input_series:
      - {series: 'weir_runaways_total{instance="bad"}', values: 0x25 1x4}
      - {series: 'weir_runaways_total{instance="good"}', values: 0 1x29}
      - {series: 'weir_clock_lag_seconds{instance="bad"}', values: 0+60x30}
      - {series: 'weir_clock_lag_seconds{instance="good"}', values: 2x30}
      - {series: 'weir_worker_busy_seconds_total{instance="bad", worker="0"}', values: 0+59x30}
      - {series: 'weir_worker_busy_seconds_total{instance="bad", worker="1"}', values: 0+1x30}
      - {series: 'weir_worker_busy_seconds_total{instance="good", worker="0"}', values: 0+40x30}
      - {series: 'weir_worker_busy_seconds_total{instance="good", worker="1"}', values: 0+40x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirRunaway
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: Rules fed each other without end, and firings were dropped. The log names them.
      - eval_time: 30m
        alertname: WeirClockBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "The clock of bad is over five minutes behind, so records come late."}
      - eval_time: 30m
        alertname: WeirWorkerSaturated
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: A worker of bad is busy over 90% of the time.}

  - interval: 1m
    input_series:
      - {series: 'weir_sink_lost_records_total{sink="lossy"}', values: 0x25 1x4}
      - {series: 'weir_sink_refused_records_total{sink="lossy"}', values: 0x30}
      - {series: 'weir_sink_lost_records_total{sink="strict"}', values: 0x30}
      - {series: 'weir_sink_refused_records_total{sink="strict"}', values: 0x25 1x4}
      - {series: 'weir_sink_lost_records_total{sink="mended"}', values: 0 1x29}
      - {series: 'weir_sink_refused_records_total{sink="mended"}', values: 0 1x29}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirRecordsNotDelivered
        exp_alerts:
          - exp_labels: {severity: critical, sink: lossy}
            exp_annotations: {summary: Records for sink lossy were refused or lost. The log says which.}
          - exp_labels: {severity: critical, sink: strict}
            exp_annotations: {summary: Records for sink strict were refused or lost. The log says which.}

  - interval: 1m
    input_series:
      - {series: 'weir_state_bytes{instance="full"}', values: 99x30}
      - {series: 'weir_memory_limit_bytes{instance="full"}', values: 100x30}
      - {series: 'weir_rule_shed_total{instance="full", rule="wide"}', values: 0+5x30}
      - {series: 'weir_refused_keys_total{instance="full"}', values: 0x30}
      - {series: 'weir_state_bytes{instance="roomy"}', values: 50x30}
      - {series: 'weir_memory_limit_bytes{instance="roomy"}', values: 100x30}
      - {series: 'weir_rule_shed_total{instance="roomy", rule="wide"}', values: 0x30}
      - {series: 'weir_refused_keys_total{instance="roomy"}', values: 0x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: WeirMemoryNearLimit
        exp_alerts:
          - exp_labels: {severity: warning, instance: full}
            exp_annotations: {summary: Rules on full hold over 80% of limits.memory.}
      - eval_time: 30m
        alertname: WeirSheddingState
        exp_alerts:
          - exp_labels: {severity: critical, instance: full}
            exp_annotations: {summary: "full is dropping state at limits.memory, so rules can miss matches."}
