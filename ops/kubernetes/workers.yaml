# It sets no replicas, so that applying it again keeps what `kubectl scale` or an autoscaler chose.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: qfarm-worker
spec:
  selector:
    matchLabels: {app: qfarm-worker}
  template:
    metadata:
      labels: {app: qfarm-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: qfarm
          # Named after its node, so that a quarantine sticks to the faulty machine and outlasts the pod.
          args: [worker, --name=$(NODE), --scratch=/var/cache/qfarm, "--http=0.0.0.0:7412"]
          env:
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: QFARM_COORDINATOR, value: "http://qfarm:7410"}
            - {name: QFARM_WORKER_TOKEN, valueFrom: {secretKeyRef: {name: qfarm-tokens, key: worker}}}
            - {name: QFARM_LOG_FORMAT, value: json}
          ports:
            - {name: http, containerPort: 7412}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: # A worker sizes its threads and tables by these limits.
            limits: {cpu: "4", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /var/cache/qfarm}
      volumes:
        - {name: scratch, emptyDir: {}}
