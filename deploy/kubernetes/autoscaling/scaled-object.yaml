apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: streambayes
spec:
  scaleTargetRef:
    name: streambayes
  # Never zero: it takes a running worker to notice that Redis has lost data.
  minReplicaCount: 1
  maxReplicaCount: 6
  advanced:
    horizontalPodAutoscalerConfig:
      # Each change makes every worker load the model again, which itself adds lag for a moment.
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 60
        scaleDown:
          stabilizationWindowSeconds: 600
  triggers:
    # One trigger for each input topic, matching streambayes.toml. For TLS or SASL, add an authenticationRef.
    - type: kafka
      metadata:
        bootstrapServers: kafka.default.svc:9092 # as reached from KEDA's own namespace
        consumerGroup: streambayes-default
        topic: events
        offsetResetPolicy: earliest
        # For each worker. Keep it far above the number of partitions: the marker of an upstream transaction
        # can leave each a lag of 1 for good, which a low threshold would take for work.
        lagThreshold: "50000"
