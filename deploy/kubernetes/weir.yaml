# Three instances of one Kafka group; see docs/scaling.md. Set the image, the brokers and the topics, and:
#   kubectl create secret generic weir-kafka --from-literal=username=... --from-literal=password=...
#   kubectl apply -f weir.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir
data:
  weir.yaml: |
    rules: [rules.yaml]
    # The state is in Kafka, so a pod needs no disk.
    state: none
    log_format: json
    metrics:
      listen: 0.0.0.0:9464
      allow: [127.0.0.0/8, 10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12, 192.168.0.0/16]
    kafka:
      brokers: [kafka:9093]
      group: weir
      sasl: {username: "${KAFKA_USERNAME}", password: "${KAFKA_PASSWORD}"}
    sources:
      logins: {type: kafka, topic: logins, key: user}
    sinks:
      alerts: {type: kafka, topic: alerts, key: data.user}
  rules.yaml: |
    time: ts
    types:
      failure: {where: kind == 'login' && ok == false}
    rules:
      - name: guessing
        when:
          - {match: failure, as: f}
          - {aggregate: failure, where: user == f.user, last: 1m, compute: {count: count()}, as: recent}
          - test: recent.count == 5
        then: [{emit: {user: f.user}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir
  labels: {app.kubernetes.io/name: weir}
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: weir}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      # 10 s for the last commit, and 30 s for any sink that is not a topic.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir}
      containers:
        - name: weir
          image: weir:0.1.0 # Built from deploy/Dockerfile, and pushed to your registry.
          args: [run, /etc/weir/weir.yaml]
          env:
            - name: KAFKA_USERNAME
              valueFrom:
                secretKeyRef: {name: weir-kafka, key: username}
            - name: KAFKA_PASSWORD
              valueFrom:
                secretKeyRef: {name: weir-kafka, key: password}
          ports:
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            timeoutSeconds: 5
          # weir takes its workers from the CPU limit, and gives the rules half of the memory limit.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/weir, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: weir}
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weir
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: weir}
