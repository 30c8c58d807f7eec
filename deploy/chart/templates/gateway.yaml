{{- if .Values.gateway.enabled }}
{{- $part := list . "gateway" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
spec:
  # A preview's tunnel and its viewers must meet in one process.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "reflex.selector" $part | nindent 6 }}
  template:
    metadata:
      labels: {{- include "reflex.selector" $part | nindent 8 }}
    spec:
      {{- include "reflex.pod" $part | nindent 6 }}
      containers:
        - name: gateway
          {{- include "reflex.container" $part | nindent 10 }}
          args: [gateway, --listen, "0.0.0.0:7412"]
          env:
            - { name: REFLEX_SERVER, value: {{ include "reflex.url" . | quote }} }
            - name: REFLEX_GATEWAY_SECRET
              valueFrom:
                secretKeyRef: { name: {{ quote .Values.gateway.secret }}, key: REFLEX_GATEWAY_SECRET }
          ports: [{ name: http, containerPort: 7412 }]
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
{{- end }}
