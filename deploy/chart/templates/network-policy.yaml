{{- $policy := .Values.networkPolicy }}
{{- $controller := dict "namespaceSelector" (dict "matchLabels" (dict "kubernetes.io/metadata.name" $policy.ingressNamespace)) }}
{{- range $name := list "runner" "server" "gateway" }}
{{- if and $policy.enabled (get $.Values $name).enabled }}
{{- $part := list $ $name }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "reflex.selector" $part | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A runner only dials out, so it has no rule for ingress. */}}
  {{- if ne $name "runner" }}
  {{- $_ := required "set `networkPolicy.ingressNamespace` to the ingress controller's namespace" $policy.ingressNamespace }}
  ingress:
    - from: [{{ toJson $controller }}]
      ports: [{ port: http }]
  {{- end }}
  egress:
    # To any address, since a cluster's resolver may be on the node and not a pod.
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- with $policy.publicPorts }}
    - to:
        # Not the cluster, the company's network or the cloud's metadata service.
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 168.63.129.16/32, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: "2000::/3" }
      ports:
        {{- range . }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
    {{- if $policy.ingressNamespace }}
    # A cluster often turns its own public address into that of the controller's pod.
    - to: [{{ toJson $controller }}]
    {{- end }}
    {{- range $policy.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
