apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streambayes
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # workers that wait for a server must not hold up a drain
  selector:
    matchLabels:
      app.kubernetes.io/name: streambayes
