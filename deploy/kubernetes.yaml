# Consumers, a scorer with a standby, and the page, for a Kafka and a Redis that you already run.
# Push the image to your registry and name it below, edit the ConfigMap, and then:
#
#   kubectl create secret generic streamterm \
#     --from-literal=STREAMTERM_STORE=redis://redis:6379 --from-literal=STREAMTERM_TOKEN=a-long-secret
#   kubectl apply -f deploy/kubernetes.yaml
#
# Scoring and queries keep temporary files and the text index in /tmp, which should be on disk.
# There is no liveness probe: a process waits out an outage, and a restart would not shorten it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: streamterm
data:
  STREAMTERM_KAFKA: kafka:9092
  STREAMTERM_TIMEZONE: UTC
  STREAMTERM_INDEX_FOLDER: /tmp/index
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamterm-consumer
spec:
  replicas: 2
  selector:
    matchLabels: {app: streamterm-consumer}
  template:
    metadata:
      labels: {app: streamterm-consumer}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      containers:
        - name: consumer
          image: streamterm:0.2.0
          args: [consume, --metrics-host, 0.0.0.0, --metrics-port, "9100"]
          envFrom:
            - configMapRef: {name: streamterm}
            - secretRef: {name: streamterm}
          ports:
            - {name: metrics, containerPort: 9100}
          readinessProbe:
            httpGet: {path: /health, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamterm-scorer
spec:
  replicas: 2
  selector:
    matchLabels: {app: streamterm-scorer}
  template:
    metadata:
      labels: {app: streamterm-scorer}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      containers:
        - name: scorer
          image: streamterm:0.2.0
          args: [score, --metrics-host, 0.0.0.0, --metrics-port, "9100"]
          envFrom:
            - configMapRef: {name: streamterm}
            - secretRef: {name: streamterm}
          ports:
            - {name: metrics, containerPort: 9100}
          readinessProbe:
            httpGet: {path: /health, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamterm-page
spec:
  replicas: 1
  selector:
    matchLabels: {app: streamterm-page}
  template:
    metadata:
      labels: {app: streamterm-page}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      containers:
        - name: page
          image: streamterm:0.2.0
          args: [serve, --host, 0.0.0.0, --port, "8321", --metrics-host, 0.0.0.0, --metrics-port, "9100"]
          envFrom:
            - configMapRef: {name: streamterm}
            - secretRef: {name: streamterm}
          ports:
            - {name: metrics, containerPort: 9100}
            - {name: page, containerPort: 8321}
          readinessProbe:
            httpGet: {path: /health, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: streamterm-page
spec:
  selector: {app: streamterm-page}
  ports:
    - {port: 80, targetPort: page}
