# shellcheck shell=bash
# A real API server accepts the manifests, and their arguments, variables and probes make a farm. No pod runs.

prepare() { install_conda kubernetes 'kubernetes-server=1.34' 'kubernetes-client=1.34' etcd; }

kube() {
  kubectl --kubeconfig kubeconfig --cache-dir cache --server https://127.0.0.1:6443 \
    --certificate-authority certs/apiserver.crt --token "$(<admin.token)" --namespace farm "$@"
}

dry_run() { kube apply --dry-run=server --validate=strict --warnings-as-errors "$@"; }

start_api_server() {
  touch kubeconfig
  echo "$(<admin.token),admin,admin,system:masters" >users.csv
  openssl genrsa -out accounts.key 2048
  start etcd etcd --data-dir etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  start apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certs \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
    --token-auth-file users.csv --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer check \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
  await "the API server is ready" kube get --raw /readyz
}

# Runs the container of the StatefulSet or the Deployment as a plain process, and waits for its probes.
as_pod() {
  local url
  jq --arg kind "$1" '.items[] | select(.kind == $kind).spec.template.spec.containers[0]' accepted.json >container.json
  as_container "$1" < <(jq --slurpfile accepted accepted.json '
    def secret: . as $ref | $accepted[0].items[] | select(.metadata.name == $ref.name).data[$ref.key] | @base64d;
    (.env | map({name, value: (.value // (.valueFrom.secretKeyRef | values | secret) // "node1")}) | from_entries) as $vars
    | {env: $vars, args: [.args[] | gsub("\\$\\((?<name>\\w+)\\)"; $vars[.name])]}' container.json)
  for url in $(jq -r '(.ports | map({name, value: .containerPort}) | from_entries) as $ports
    | [.. | .httpGet? // empty | "http://127.0.0.2:\($ports[.port])\(.path)"] | unique[]' container.json); do
    await "the $1 answers its probes at $url" http "$url"
  done
}

check() {
  local name
  PATH=${tools:?}/kubernetes/bin:$PATH
  hosts '127.0.0.2 qfarm'
  credentials
  start_api_server
  kube create namespace farm >kubectl.log
  kube label namespace farm pod-security.kubernetes.io/warn=restricted >kubectl.log

  mkdir manifests
  cp "${ops:?}"/kubernetes/*.yaml manifests
  for name in admin worker view; do echo "$name=$(<"$name.token")"; done >manifests/tokens.env
  dry_run --kustomize manifests --output json >accepted.json
  expect "a dry run under the restricted policy" "Deployment Secret Service StatefulSet" \
    "$(jq -r '[.items[].kind] | sort | join(" ")' accepted.json)"
  sed 's/livenessProbe/livelinessProbe/' manifests/workers.yaml >misspelt.yaml
  refuses "a misspelt field" livelinessProbe dry_run --filename misspelt.yaml
  sed 's/runAsNonRoot: true/runAsNonRoot: false/' manifests/workers.yaml >root.yaml
  refuses "a pod that may run as root" runAsNonRoot dry_run --filename root.yaml

  kube apply --kustomize manifests >kubectl.log
  kube scale deployment qfarm-worker --replicas 20 >kubectl.log
  kube apply --kustomize manifests >kubectl.log
  expect "a scale outlasts the next apply" 20 "$(kube get deployment qfarm-worker --output 'jsonpath={.spec.replicas}')"

  as_pod StatefulSet
  as_pod Deployment
  counts 5 --coordinator http://qfarm:7410 --token-file admin.token
}
