{{- if .Values.server.enabled }}
{{- $part := list . "server" }}
{{- $server := .Values.server }}
{{- $env := dict "REFLEX_PUBLIC_URL" (include "reflex.url" .) }}
{{- if .Values.gateway.enabled }}
{{- $_ := set $env "REFLEX_PREVIEW_URL" (print "https://" (include "reflex.previewDomain" .)) }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
spec:
  # SQLite has one writer.
  replicas: 1
  serviceName: {{ include "reflex.name" $part }}
  selector:
    matchLabels: {{- include "reflex.selector" $part | nindent 6 }}
  template:
    metadata:
      labels: {{- include "reflex.selector" $part | nindent 8 }}
    spec:
      {{- include "reflex.pod" $part | nindent 6 }}
      containers:
        - name: server
          {{- include "reflex.container" $part | nindent 10 }}
          args: [up, --no-runner, --listen, "0.0.0.0:7411"]
          env: {{- include "reflex.env" (merge $env $server.env) | indent 12 }}
          envFrom:
            - secretRef: { name: {{ quote $server.secret }} }
          ports: [{ name: http, containerPort: 7411 }]
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: scratch, emptyDir: {} }
  # The claim outlasts `helm uninstall`.
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $server.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ $server.storage }} }
{{- end }}
