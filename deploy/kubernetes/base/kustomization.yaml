# One model's workers: kubectl apply -k deploy/kubernetes/base
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - disruption-budget.yaml
images:
  # Build deploy/Dockerfile, push it, and name it here with newName.
  - name: streambayes
    newTag: 0.1.0
# Its name ends in a digest, so that a changed setting restarts the workers.
configMapGenerator:
  - name: streambayes
    files:
      - streambayes.toml
