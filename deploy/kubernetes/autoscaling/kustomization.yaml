# The workers, scaled on lag. It needs KEDA: kubectl apply -k deploy/kubernetes/autoscaling
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - scaled-object.yaml
