apiVersion: apps/v1
kind: Deployment
metadata:
  name: streambayes
  labels:
    app.kubernetes.io/name: streambayes
spec:
  # No replicas here, so that applying this again does not undo `kubectl scale` or the autoscaler.
  selector:
    matchLabels:
      app.kubernetes.io/name: streambayes
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: streambayes
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9100"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      # numba reads compiled kernels only from a folder that it can write to, so they move to a volume.
      initContainers:
        - name: copy-kernels
          image: streambayes
          command: [cp, -R, /var/cache/streambayes/., /kernels]
          securityContext: &locked-down
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            requests: {cpu: 100m, memory: 32Mi}
            limits: {memory: 64Mi}
          volumeMounts:
            - {name: kernels, mountPath: /kernels}
      containers:
        - name: worker
          image: streambayes
          args: [run]
          env:
            - {name: STREAMBAYES_CONFIG, value: /etc/streambayes/streambayes.toml}
          envFrom:
            - secretRef:
                name: streambayes-credentials
          ports:
            - {name: metrics, containerPort: 9100}
          startupProbe:
            httpGet: {path: /live, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /live, port: metrics}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /ready, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          # Enough for the default max_counts: see Sizing in docs/operations.md.
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 1536Mi}
          securityContext: *locked-down
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: settings, mountPath: /etc/streambayes, readOnly: true}
            - {name: kernels, mountPath: /var/cache/streambayes}
      volumes:
        - name: settings
          configMap:
            name: streambayes
        - name: kernels
          emptyDir:
            sizeLimit: 128Mi
