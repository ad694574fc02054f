# Each alert must fire for the model "bad", and for no other.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: the last worker has gone, which is not so when one is replaced
    interval: 1m
    input_series:
      - {series: 'streambayes_ready{model="bad", instance="a"}', values: 1x5 stale}
      - {series: 'streambayes_ready{model="good", instance="a"}', values: 1x5 stale}
      - {series: 'streambayes_ready{model="good", instance="b"}', values: _x6 1x60}
    alert_rule_test:
      - alertname: StreambayesNoWorker
        eval_time: 20m
        exp_alerts:
          - exp_labels: {model: bad, severity: critical}
            exp_annotations: {summary: "No worker of model bad is at work. Run streambayes status."}

  - name: one worker waits while another works
    interval: 1m
    input_series:
      - {series: 'streambayes_ready{model="bad", instance="a"}', values: 0x60}
      - {series: 'streambayes_ready{model="bad", instance="b"}', values: 1x60}
      - {series: 'streambayes_ready{model="good", instance="a"}', values: 0x8 1x50}
      - {series: 'streambayes_ready{model="good", instance="b"}', values: 1x60}
    alert_rule_test:
      - alertname: StreambayesWorkerNotReady
        eval_time: 10m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning, instance: a}
            exp_annotations: {summary: "Worker a is not at work. Its /ready says why."}

  - name: an outage lasts, unlike a failover
    interval: 1m
    input_series:
      - {series: 'streambayes_redis_up{model="bad"}', values: 1x4 0x50}
      - {series: 'streambayes_redis_up{model="good"}', values: 1x8 0x1 1x50}
    alert_rule_test:
      - alertname: StreambayesRedisDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {model: bad, severity: critical}
            exp_annotations: {summary: "Model bad cannot be saved: Redis is down or full."}

  - name: a backlog, unlike a marker's lag
    interval: 1m
    input_series:
      - {series: 'streambayes_publish_lag{model="bad"}', values: 200000x60}
      - {series: 'streambayes_publish_lag{model="good"}', values: 1x60}
    alert_rule_test:
      - alertname: StreambayesPredictionsBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning}
            exp_annotations: {summary: "Model bad is 200k offsets behind its input."}

  - name: Redis trails the group, unlike in a plain backlog
    interval: 1m
    input_series:
      - {series: 'streambayes_learn_lag{model="bad"}', values: 200000x60}
      - {series: 'streambayes_learn_lag{model="good"}', values: 200000x60}
      - {series: 'streambayes_publish_lag{model="bad"}', values: 0x60}
      - {series: 'streambayes_publish_lag{model="good"}', values: 199000x60}
    alert_rule_test:
      - alertname: StreambayesLearningBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning}
            exp_annotations: {summary: "Redis lacks 200k offsets that model bad has already read."}

  - name: a tenth of the batches are slow
    interval: 1m
    input_series:
      - {series: 'streambayes_latency_seconds_bucket{model="bad", le="10.0"}', values: 0+90x60}
      - {series: 'streambayes_latency_seconds_bucket{model="good", le="10.0"}', values: 0+100x60}
      - {series: 'streambayes_latency_seconds_bucket{model="bad", le="30.0"}', values: 0+100x60}
      - {series: 'streambayes_latency_seconds_bucket{model="good", le="30.0"}', values: 0+100x60}
      - {series: 'streambayes_latency_seconds_bucket{model="bad", le="+Inf"}', values: 0+100x60}
      - {series: 'streambayes_latency_seconds_bucket{model="good", le="+Inf"}', values: 0+100x60}
    alert_rule_test:
      - alertname: StreambayesSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning}
            exp_annotations: {summary: "Records of model bad wait over 10 s."}

  - name: recoveries go on, unlike those of a roll-out
    interval: 1m
    input_series:
      - {series: 'streambayes_recoveries_total{model="bad"}', values: 0+3x60}
      - {series: 'streambayes_recoveries_total{model="good"}', values: 0x18 6x40}
    alert_rule_test:
      - alertname: StreambayesRecoveringOften
        eval_time: 30m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning}
            exp_annotations: {summary: "Workers of model bad keep starting over. Their logs say why."}

  - name: one record in twenty is unusable
    interval: 1m
    input_series:
      - {series: 'streambayes_dead_letters_total{model="bad"}', values: 0+50x60}
      - {series: 'streambayes_dead_letters_total{model="good"}', values: 0+1x60}
      - {series: 'streambayes_records_total{model="bad"}', values: 0+1000x60}
      - {series: 'streambayes_records_total{model="good"}', values: 0+1000x60}
    alert_rule_test:
      - alertname: StreambayesDeadLetters
        eval_time: 20m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning}
            exp_annotations: {summary: "Model bad cannot use 5% of its records."}

  - name: most predictions have no label
    interval: 1m
    input_series:
      - {series: 'streambayes_abstentions_total{model="bad"}', values: 0+80x60}
      - {series: 'streambayes_abstentions_total{model="good"}', values: 0+20x60}
      - {series: 'streambayes_predictions_total{model="bad"}', values: 0+100x60}
      - {series: 'streambayes_predictions_total{model="good"}', values: 0+100x60}
    alert_rule_test:
      - alertname: StreambayesAbstaining
        eval_time: 30m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning}
            exp_annotations: {summary: "Model bad gives no label in 80% of its predictions."}

  - name: accuracy is under the baseline, over enough labels
    interval: 1m
    input_series:
      - {series: 'streambayes_model_tested{model="bad"}', values: 0+100x60}
      - {series: 'streambayes_model_tested{model="good"}', values: 0+100x60}
      - {series: 'streambayes_model_correct{model="bad"}', values: 0+60x60}
      - {series: 'streambayes_model_correct{model="good"}', values: 0+90x60}
      - {series: 'streambayes_model_baseline_correct{model="bad"}', values: 0+70x60}
      - {series: 'streambayes_model_baseline_correct{model="good"}', values: 0+70x60}
      - {series: 'streambayes_model_tested{model="few"}', values: 0+1x60}
      - {series: 'streambayes_model_correct{model="few"}', values: 0x60}
      - {series: 'streambayes_model_baseline_correct{model="few"}', values: 0+1x60}
    alert_rule_test:
      - alertname: StreambayesNoBetterThanBaseline
        eval_time: 60m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning}
            exp_annotations: {summary: "Model bad does no better than always naming the commonest class."}

  - name: a new drift, unlike a count that Redis rolled back
    interval: 1m
    input_series:
      - {series: 'streambayes_model_drifts{model="bad"}', values: 3x9 4x50}
      - {series: 'streambayes_model_drifts{model="good"}', values: 3x9 2x50}
    alert_rule_test:
      - alertname: StreambayesDrift
        eval_time: 20m
        exp_alerts:
          - exp_labels: {model: bad, severity: info}
            exp_annotations: {summary: "The error rate of model bad has risen."}

  - name: labels pile up, unlike a steady few that wait
    interval: 1m
    input_series:
      - {series: 'streambayes_model_waiting_labels{model="bad"}', values: 0+50x60}
      - {series: 'streambayes_model_waiting_labels{model="good"}', values: 500x60}
      - {series: 'streambayes_model_unmatched_labels{model="bad"}', values: 0x60}
      - {series: 'streambayes_model_unmatched_labels{model="good"}', values: 0x60}
      - {series: 'streambayes_model_labels{model="bad"}', values: 0+100x60}
      - {series: 'streambayes_model_labels{model="good"}', values: 0+100x60}
    alert_rule_test:
      - alertname: StreambayesLabelsUnmatched
        eval_time: 60m
        exp_alerts:
          - exp_labels: {model: bad, severity: warning}
            exp_annotations: {summary: "Labels of model bad do not find their events."}

  - name: the model is nearly full
    interval: 1m
    input_series:
      - {series: 'streambayes_model_counts{model="bad"}', values: 1900000x60}
      - {series: 'streambayes_model_counts{model="good"}', values: 1000000x60}
      - {series: 'streambayes_model_max_counts{model="bad"}', values: 2000000x60}
      - {series: 'streambayes_model_max_counts{model="good"}', values: 2000000x60}
    alert_rule_test:
      - alertname: StreambayesModelNearLimit
        eval_time: 5m
        exp_alerts:
          - exp_labels: {model: bad, severity: info}
            exp_annotations: {summary: "Model bad is near max_counts, past which its rarest counts go."}
