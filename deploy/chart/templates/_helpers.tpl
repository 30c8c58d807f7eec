{{/* The helpers that take a list are given the chart's root and a part: runner, server or gateway. */}}

{{- define "reflex.name" -}}
{{- printf "%s-%s" ((first .).Release.Name | trunc 40 | trimSuffix "-") (last .) -}}
{{- end -}}

{{- define "reflex.selector" -}}
app.kubernetes.io/name: reflex
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "reflex.metadata" -}}
name: {{ include "reflex.name" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "reflex.selector" . | nindent 2 }}
{{- end -}}

{{- define "reflex.url" -}}
{{- required "set `url` to the server's address, such as https://reflex.example.com" .Values.url | trimSuffix "/" -}}
{{- end -}}

{{- define "reflex.previewDomain" -}}
{{- required "set `gateway.domain`, such as previews.example.net" .Values.gateway.domain -}}
{{- end -}}

{{/* What every pod has. */}}
{{- define "reflex.pod" -}}
{{- $values := (first .).Values -}}
{{- $part := get $values (last .) -}}
automountServiceAccountToken: false
# Their variables, such as REFLEX_SERVER_PORT, would look like settings.
enableServiceLinks: false
{{- range $key := list "runtimeClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $part $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {{ $part.seccompProfile | default (dict "type" "RuntimeDefault") | toJson }}
  {{- with $part.appArmorProfile }}
  appArmorProfile: {{ toJson . }}
  {{- end }}
{{- end -}}

{{/* What every container has. */}}
{{- define "reflex.container" -}}
{{- $root := first . -}}
{{- $repository := required "set `image.repository` to where you pushed deploy/Dockerfile's image" $root.Values.image.repository -}}
image: {{ printf "%s:%s" $repository ($root.Values.image.tag | default $root.Chart.AppVersion) | quote }}
resources: {{ (get $root.Values (last .)).resources | toJson }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}

{{/* Takes a map of variables. */}}
{{- define "reflex.env" -}}
{{- range $name, $value := . }}
- { name: {{ quote $name }}, value: {{ quote $value }} }
{{- end }}
{{- end -}}
