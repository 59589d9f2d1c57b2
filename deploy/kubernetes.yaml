# Two HookLab nodes on one PostgreSQL database. docs/deployment.md says how to make the image and the Secret.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hooklab
data:
  hooklab.yaml: |
    version: 1
    public_url: https://hooks.example.com
    sources:
      - {name: github, type: github, secret_env: GITHUB_SECRET}
    endpoints:
      - {name: app, url: "http://app/hooks"}
    routes:
      - {name: all, from: github, to: app}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hooklab
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app: hooklab}
  template:
    metadata:
      labels: {app: hooklab}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before stopping, then up to 20 seconds of draining.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hooklab
          image: registry.example.com/hooklab:latest
          args: [serve, --config, /etc/hooklab/hooklab.yaml]
          envFrom:
            - secretRef: {name: hooklab}
          ports:
            - {name: http, containerPort: 8787}
          # The first start, or an upgrade, may wait for the database.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          # Not /readyz: a restart does not mend the database.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Requests still come while the Service forgets the pod, and some providers never retry. Needs Kubernetes 1.30.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/hooklab, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: hooklab}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: hooklab
spec:
  selector: {app: hooklab}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hooklab
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: hooklab}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hooklab
  annotations:
    # For an nginx controller, whose own limit is 1 MB. Others have a setting of their own.
    nginx.ingress.kubernetes.io/proxy-body-size: 26m
spec:
  tls:
    - {hosts: [hooks.example.com], secretName: hooklab-tls}
  rules:
    - host: hooks.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: hooklab, port: {name: http}}
