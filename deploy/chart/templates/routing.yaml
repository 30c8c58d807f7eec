{{- range $name := list "server" "gateway" }}
{{- if (get $.Values $name).enabled }}
{{- $part := list $ $name }}
{{- $host := (include "reflex.url" $ | urlParse).hostname }}
{{- if eq $name "gateway" }}
{{- $host = print "*." (include "reflex.previewDomain" $) }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
spec:
  selector: {{- include "reflex.selector" $part | nindent 4 }}
  ports: [{ name: http, port: 80, targetPort: http }]
{{- if $.Values.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "reflex.metadata" $part | nindent 2 }}
  annotations: {{ toJson $.Values.ingress.annotations }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ get $.Values.ingress (print $name "TlsSecret") | quote }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "reflex.name" $part }}, port: { name: http } }
{{- end }}
{{- end }}
{{- end }}
