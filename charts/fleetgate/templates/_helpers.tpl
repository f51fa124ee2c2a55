{{- define "fleetgate.name" -}}
{{- /* A Service's name has no dots, and starts with a letter. */ -}}
{{- $name := ternary .Release.Name (printf "%s-fleetgate" .Release.Name) (contains "fleetgate" .Release.Name) -}}
{{- if not (regexMatch "^[a-z][^.]*$" $name) }}{{ fail "choose a release name that starts with a letter and has no dot" }}{{ end -}}
{{- $name | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "fleetgate.selector" -}}
app.kubernetes.io/name: fleetgate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ NAME COMPONENT IS_NAMESPACED). */}}
{{- define "fleetgate.metadata" -}}
{{- $root := first . -}}
name: {{ index . 1 | quote }}
{{- if last . }}
namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
labels:
  {{- include "fleetgate.selector" (list $root (index . 2)) | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "fleetgate.configMap" -}}
{{- .Values.existingConfigMap | default (printf "%s-policy" (include "fleetgate.name" .)) -}}
{{- end }}

{{/* What the two Deployments' pods share. */}}
{{- define "fleetgate.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "fleetgate.container" -}}
name: fleetgate
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
livenessProbe:
  httpGet: {path: /healthz, port: admin}
  timeoutSeconds: 3
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: admin}
  periodSeconds: 2
  timeoutSeconds: 2
{{- end }}

{{/* Takes (list $ PORT). */}}
{{- define "fleetgate.address" -}}
{{- $host := (first .).Values.listenHost -}}
{{- ternary (printf "[%s]" $host) $host (contains ":" $host) }}:{{ last . -}}
{{- end }}
