# docs/operations.md has each alert's remedy. Test with: promtool test rules deploy/prometheus/alerts.test.yml
groups:
  - name: streambayes
    rules:
      # Every worker exports the same model_ figures, so they are combined by max, never by sum.
      - record: model:streambayes_tested:delta1h
        expr: max by (model) (delta(streambayes_model_tested[1h]))
      - record: model:streambayes_accuracy:ratio1h
        expr: max by (model) (delta(streambayes_model_correct[1h])) / (model:streambayes_tested:delta1h >= 200)
      - record: model:streambayes_baseline_accuracy:ratio1h
        expr: max by (model) (delta(streambayes_model_baseline_correct[1h])) / (model:streambayes_tested:delta1h >= 200)

      - alert: StreambayesNoWorker
        expr: >-
          max by (model) (max_over_time(streambayes_ready[1d]))
          unless max by (model) (streambayes_ready) == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No worker of model {{ $labels.model }} is at work. Run streambayes status."
      - alert: StreambayesWorkerNotReady
        expr: streambayes_ready == 0 and on (model) max by (model) (streambayes_ready) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Worker {{ $labels.instance }} is not at work. Its /ready says why."
      - alert: StreambayesRedisDown
        expr: min by (model) (streambayes_redis_up) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Model {{ $labels.model }} cannot be saved: Redis is down or full."
      - alert: StreambayesPredictionsBehind
        expr: sum by (model) (streambayes_publish_lag) > 100000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} is {{ $value | humanize }} offsets behind its input."
      - alert: StreambayesLearningBehind
        expr: sum by (model) (streambayes_learn_lag - streambayes_publish_lag) > 100000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Redis lacks {{ $value | humanize }} offsets that model {{ $labels.model }} has already read."
      - alert: StreambayesSlow
        expr: histogram_quantile(0.99, sum by (model, le) (rate(streambayes_latency_seconds_bucket[5m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Records of model {{ $labels.model }} wait over 10 s."
      - alert: StreambayesRecoveringOften
        expr: max by (model) (increase(streambayes_recoveries_total[15m])) > 20
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Workers of model {{ $labels.model }} keep starting over. Their logs say why."
      - alert: StreambayesDeadLetters
        expr: >-
          sum by (model) (rate(streambayes_dead_letters_total[10m]))
          / sum by (model) (rate(streambayes_records_total[10m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} cannot use {{ $value | humanizePercentage }} of its records."
      - alert: StreambayesAbstaining
        expr: >-
          sum by (model) (rate(streambayes_abstentions_total[10m]))
          / sum by (model) (rate(streambayes_predictions_total[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} gives no label in {{ $value | humanizePercentage }} of its predictions."
      - alert: StreambayesNoBetterThanBaseline
        expr: model:streambayes_accuracy:ratio1h <= model:streambayes_baseline_accuracy:ratio1h < 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} does no better than always naming the commonest class."
      - alert: StreambayesDrift
        expr: max by (model) (delta(streambayes_model_drifts[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: "The error rate of model {{ $labels.model }} has risen."
      - alert: StreambayesLabelsUnmatched
        expr: >-
          max by (model) (delta(streambayes_model_unmatched_labels[1h]) + delta(streambayes_model_waiting_labels[1h]))
          > 100 + 0.1 * max by (model) (delta(streambayes_model_labels[1h]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Labels of model {{ $labels.model }} do not find their events."
      - alert: StreambayesModelNearLimit
        expr: max by (model) (streambayes_model_counts / streambayes_model_max_counts) > 0.9
        labels: {severity: info}
        annotations:
          summary: "Model {{ $labels.model }} is near max_counts, past which its rarest counts go."
