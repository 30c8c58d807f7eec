{{- if and .Values.runner.enabled .Values.autoscaling.enabled }}
{{- $part := list . "runner" }}
{{- $scaling := .Values.autoscaling }}
{{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) }}
{{- fail "`autoscaling.minReplicas` is above `autoscaling.maxReplicas`" }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
spec:
  secretTargetRef:
    - { parameter: token, name: {{ quote $scaling.secret }}, key: token }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "reflex.metadata" $part | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ include "reflex.name" $part }} }
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Kubernetes may pick a busy pod, whose jobs then go back to their last checkpoint.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{ type: Percent, value: 25, periodSeconds: 60 }]
  triggers:
    - type: metrics-api
      metricType: AverageValue
      authenticationRef: { name: {{ include "reflex.name" $part }} }
      metadata:
        url: {{ include "reflex.url" . }}/api/v1/monitoring/queue
        # Jobs that wait and jobs that run, so that a pod at work is never counted as spare.
        valueLocation: depth
        targetValue: {{ quote .Values.runner.jobs }}
        authMode: bearer
{{- end }}
