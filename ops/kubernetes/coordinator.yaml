apiVersion: v1
kind: Service
metadata:
  name: qfarm
spec:
  selector: {app: qfarm-coordinator}
  ports:
    - {name: grpc, port: 7410, targetPort: grpc}
    - {name: http, port: 7411, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: qfarm-coordinator
spec:
  replicas: 1 # A second one would be another farm, with a store of its own.
  serviceName: qfarm
  selector:
    matchLabels: {app: qfarm-coordinator}
  template:
    metadata:
      labels: {app: qfarm-coordinator}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # leaves the store's private folder private
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: qfarm
          args: [coordinator, --store=/var/lib/qfarm/store, "--listen=0.0.0.0:7410", "--http=0.0.0.0:7411"]
          env:
            - {name: QFARM_TOKEN, valueFrom: {secretKeyRef: {name: qfarm-tokens, key: admin}}}
            - {name: QFARM_WORKER_TOKEN, valueFrom: {secretKeyRef: {name: qfarm-tokens, key: worker}}}
            - {name: QFARM_VIEW_TOKEN, valueFrom: {secretKeyRef: {name: qfarm-tokens, key: view}}}
            - {name: QFARM_LOG_FORMAT, value: json}
            - {name: QFARM_COORDINATOR, value: "http://127.0.0.1:7410"} # for `kubectl exec`
          ports:
            - {name: grpc, containerPort: 7410}
            - {name: http, containerPort: 7411}
          startupProbe: # Half an hour, in case a large store must be rebuilt.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe: # Ten minutes, as a prune serves nobody.
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 60
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /var/lib/qfarm}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: store
      spec: # The storage class must give a block device or a local disk, not NFS or the like.
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
