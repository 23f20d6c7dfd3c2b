# Prometheus alert rules for spvd. Start it with --http, and scrape /metrics as the job "spvd".
groups:
  - name: spvd
    rules:
      - alert: SpvdDown
        expr: up{job="spvd"} == 0 or absent(up{job="spvd"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: spvd does not answer, so no payment is reported.

      - alert: SpvdNoPeers
        expr: spvd_peers == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: spvd has no peer. Its log says why each one was dropped.

      - alert: SpvdTipNotScanned
        expr: spvd_tip_scanned == 0 and spvd_peers > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: spvd has peers but is not scanning new blocks.

      - alert: SpvdDeliveryStuck
        expr: spvd_delivery_stuck == 1
        labels: {severity: critical}
        annotations:
          summary: "spvd's {{ $labels.delivery }} has not moved for five minutes. See spv-cli status."

      - alert: SpvdStaleTip
        expr: spvd_tip_stale == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: spvd has had no new block for a long time. Its peers may be withholding them.

      - alert: SpvdBelowQuorum
        expr: spvd_peers > 0 and spvd_peers < spvd_quorum
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: spvd has fewer peers than its quorum, so one of them could hide a payment.

      - alert: SpvdBackfillStalled
        expr: >-
          spvd_synced == 0 and spvd_tip_scanned == 1
          and changes(spvd_scanned_height[30m]) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: spvd's scan of an item's history is not advancing. See spv-cli list.
