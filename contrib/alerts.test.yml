# Run with: promtool test rules alerts.test.yml
# Each alert is silent while all is well and during its grace, and then fires.
rule_files: [alerts.yml]
tests:
  - name: SpvdDown
    interval: 1m
    input_series:
      - {series: 'up{job="spvd"}', values: 1x9 0x60}
    alert_rule_test:
      - {alertname: SpvdDown, eval_time: 11m, exp_alerts: []}
      - alertname: SpvdDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: spvd}
            exp_annotations:
              summary: spvd does not answer, so no payment is reported.

  - name: SpvdNoPeers
    interval: 1m
    input_series:
      - {series: 'spvd_peers', values: 2x9 0x60}
    alert_rule_test:
      - {alertname: SpvdNoPeers, eval_time: 14m, exp_alerts: []}
      - alertname: SpvdNoPeers
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: spvd has no peer. Its log says why each one was dropped.

  - name: SpvdTipNotScanned
    interval: 1m
    input_series:
      - {series: 'spvd_tip_scanned', values: 0x90}
      - {series: 'spvd_peers', values: 0x19 1x70}
    alert_rule_test:
      - {alertname: SpvdTipNotScanned, eval_time: 34m, exp_alerts: []}
      - alertname: SpvdTipNotScanned
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: spvd has peers but is not scanning new blocks.

  - name: SpvdDeliveryStuck
    interval: 1m
    input_series:
      - {series: 'spvd_delivery_stuck{delivery="hook"}', values: 0x9 1x60}
      - {series: 'spvd_delivery_stuck{delivery="stdout"}', values: 0x70}
    alert_rule_test:
      - {alertname: SpvdDeliveryStuck, eval_time: 9m, exp_alerts: []}
      - alertname: SpvdDeliveryStuck
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, delivery: hook}
            exp_annotations:
              summary: "spvd's hook has not moved for five minutes. See spv-cli status."

  - name: SpvdStaleTip
    interval: 1m
    input_series:
      - {series: 'spvd_tip_stale', values: 0x19 1x60}
    alert_rule_test:
      - {alertname: SpvdStaleTip, eval_time: 29m, exp_alerts: []}
      - alertname: SpvdStaleTip
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: spvd has had no new block for a long time. Its peers may be withholding them.

  - name: SpvdBelowQuorum
    interval: 1m
    input_series:
      - {series: 'spvd_peers', values: 2x39 1x60}
      - {series: 'spvd_quorum', values: 2x100}
    alert_rule_test:
      - {alertname: SpvdBelowQuorum, eval_time: 69m, exp_alerts: []}
      - alertname: SpvdBelowQuorum
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: spvd has fewer peers than its quorum, so one of them could hide a payment.

  - name: SpvdBackfillStalled
    interval: 1m
    input_series:
      - {series: 'spvd_synced', values: 0x150}
      - {series: 'spvd_tip_scanned', values: 1x150}
      - {series: 'spvd_scanned_height', values: 0+100x60 6000x90}
    alert_rule_test:
      - {alertname: SpvdBackfillStalled, eval_time: 115m, exp_alerts: []}
      - alertname: SpvdBackfillStalled
        eval_time: 122m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: spvd's scan of an item's history is not advancing. See spv-cli list.
