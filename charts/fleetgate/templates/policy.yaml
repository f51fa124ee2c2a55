{{- $text := include "fleetgate.policyText" . }}
{{- if not .Values.existingConfigMap }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fleetgate.metadata" (list . (include "fleetgate.configMap" .) "webhook" true) | nindent 2 }}
  annotations:
    # Running pods try a changed policy for this cluster, which the same upgrade may have changed.
    fleetgate.internal/cluster: {{ .Values.cluster | quote }}
    fleetgate.internal/kinds: {{ include "fleetgate.kinds" . | fromJson | keys | sortAlpha | join "," | quote }}
    # The next upgrade keeps these permissions, for pods that still run this policy.
    fleetgate.internal/facts: {{ include "fleetgate.facts" . | quote }}
data:
  policy.yaml: {{ toJson $text }}
{{- end }}
