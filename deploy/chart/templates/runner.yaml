{{- if .Values.runner.enabled }}
{{- $part := list . "runner" }}
{{- $runner := .Values.runner }}
{{- if regexMatch "gvisor|runsc" $runner.runtimeClassName }}
{{- fail "leave `runner.runtimeClassName` empty: a runner starts a gVisor for each task, and cannot do so inside another" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
data: {{ toJson $runner.settings }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ $runner.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "reflex.selector" $part | nindent 6 }}
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: {{- include "reflex.selector" $part | nindent 8 }}
      annotations:
        checksum/settings: {{ toJson $runner.settings | sha256sum }}
        # Its volumes hold only clones and caches.
        cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    spec:
      {{- include "reflex.pod" $part | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $runner.drainSeconds 15 }}
      initContainers:
        # A pod whose sandbox cannot start takes no job, and its log says why.
        - name: sandbox
          {{- include "reflex.container" $part | nindent 10 }}
          args: [doctor, --team]
          env: {{- include "reflex.env" (merge (dict "REFLEX_SOURCE_SETTINGS" "/dev/null") $runner.env) | indent 12 }}
          envFrom: &secrets
            - secretRef: { name: {{ quote $runner.secret }} }
          volumeMounts: &mounts
            - { name: data, mountPath: /data }
            - { name: scratch, mountPath: /tmp }
            - { name: settings, mountPath: /etc/reflex, readOnly: true }
            {{- range $runner.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      containers:
        - name: runner
          {{- include "reflex.container" $part | nindent 10 }}
          args: [runner, --jobs, {{ quote $runner.jobs }}, --drain-seconds, {{ quote $runner.drainSeconds }}]
          env: {{- include "reflex.env" (merge (dict "REFLEX_SERVER" (include "reflex.url" .)) $runner.env) | indent 12 }}
          envFrom: *secrets
          readinessProbe:
            exec: { command: [reflex, runner, --probe] }
            timeoutSeconds: 5
          volumeMounts: *mounts
      volumes:
        - { name: data, emptyDir: {} }
        - { name: scratch, emptyDir: {} }
        - { name: settings, configMap: { name: {{ include "reflex.name" $part }} } }
        {{- range $runner.volumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
spec:
  maxUnavailable: 25%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "reflex.selector" $part | nindent 6 }}
{{- end }}
