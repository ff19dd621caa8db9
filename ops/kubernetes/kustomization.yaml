# Name your image below. Then, in this folder:
#
#   (umask 077; for name in admin worker view; do echo "$name=$(qfarm token)"; done > tokens.env)
#   kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [coordinator.yaml, workers.yaml]
images:
  - {name: qfarm, newName: qfarm, newTag: 0.1.0}
secretGenerator:
  - {name: qfarm-tokens, envs: [tokens.env]}
