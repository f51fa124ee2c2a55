{{- define "fleetgate.webhookMetadata" -}}
{{- include "fleetgate.metadata" (list . (include "fleetgate.name" .) "webhook" false) }}
annotations:
  # Argo CD registers the webhooks only once the pods are healthy.
  argocd.argoproj.io/sync-wave: "1"
  {{- if eq .Values.tls.mode "selfManaged" }}
  # fleetgate writes caBundle only where it finds this.
  fleetgate.internal/ca-bundle: self-managed
  {{- else if eq .Values.tls.mode "certManager" }}
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "fleetgate.name" . }}-serving
  {{- else }}
  fleetgate.internal/ca-bundle: chart
  {{- end }}
{{- end }}

{{/* Takes (list $ NAME ROUTE CONDITIONS). */}}
{{- define "fleetgate.webhook" -}}
{{- $root := first . -}}
{{- $conditions := last . -}}
name: {{ index . 1 }}.fleetgate.internal
admissionReviewVersions: [v1]
matchPolicy: Equivalent
timeoutSeconds: {{ $root.Values.webhook.timeoutSeconds }}
clientConfig:
  service:
    name: {{ include "fleetgate.name" $root }}
    namespace: {{ $root.Release.Namespace | quote }}
    port: {{ $root.Values.service.port }}
    path: /{{ index . 2 }}
  {{- if eq $root.Values.tls.mode "secret" }}
  {{- $bundle := $root.Values.tls.secret.caBundle }}
  {{- if or (not (contains "BEGIN CERTIFICATE" $bundle)) (contains "PRIVATE KEY" $bundle) }}
  {{- fail "tls.mode is secret, so give the CA's certificate, and no key, with --set-file tls.secret.caBundle=FILE" }}
  {{- end }}
  caBundle: {{ b64enc $bundle }}
  {{- end }}
{{- with $root.Values.webhook.breakGlassGroup }}
{{- $conditions = append $conditions (dict "name" "not-break-glass" "expression" (printf "!has(request.userInfo.groups) || !(%s in request.userInfo.groups)" (toJson .))) }}
{{- end }}
{{- with $conditions }}
matchConditions:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "fleetgate.scope" -}}
failurePolicy: {{ .Values.webhook.failurePolicy }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ append .Values.webhook.exemptNamespaces .Release.Namespace | uniq | toJson }}
{{- end }}

{{- define "fleetgate.rules" -}}
rules:
  {{- range $kind, $resource := include "fleetgate.kinds" . | fromJson }}
  - {apiGroups: [{{ include "fleetgate.group" $kind | quote }}], apiVersions: ["*"], resources: [{{ $resource }}], operations: [CREATE, UPDATE], scope: "*"}
  {{- end }}
{{- end }}
{{- $services := include "fleetgate.serviceConditions" . | fromJsonArray }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "fleetgate.webhookMetadata" . | nindent 2 }}
webhooks:
  - {{- include "fleetgate.webhook" (list . "mutate" "mutate" $services) | nindent 4 }}
    sideEffects: None
    reinvocationPolicy: IfNeeded
    {{- include "fleetgate.scope" . | nindent 4 }}
    {{- include "fleetgate.rules" . | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "fleetgate.webhookMetadata" . | nindent 2 }}
webhooks:
  - {{- include "fleetgate.webhook" (list . "validate" "validate" $services) | nindent 4 }}
    # hosts.unique writes a reservation.
    sideEffects: NoneOnDryRun
    {{- include "fleetgate.scope" . | nindent 4 }}
    {{- include "fleetgate.rules" . | nindent 4 }}
      - {apiGroups: [karpenter.sh], apiVersions: ["*"], resources: [nodepools/scale], operations: [UPDATE], scope: "*"}
  {{- /* The API server stores labels and annotations that arrive through some subresources, such as ingresses/status. */}}
  {{- $differs := "(has(object.metadata.%[1]s) ? object.metadata.%[1]s : {}) != (has(oldObject.metadata.%[1]s) ? oldObject.metadata.%[1]s : {})" }}
  {{- $changed := dict "name" "metadata-differs" "expression" (printf "%s || %s" (printf $differs "labels") (printf $differs "annotations")) }}
  - {{- include "fleetgate.webhook" (list . "validate-subresources" "validate" (prepend $services $changed)) | nindent 4 }}
    sideEffects: NoneOnDryRun
    {{- include "fleetgate.scope" . | nindent 4 }}
    rules:
      {{- $known := (.Files.Get "files/resources.yaml" | fromYaml).subresources }}
      {{- range $kind, $resource := include "fleetgate.kinds" . | fromJson }}
      {{- range ternary (get $known $kind) (list "status") (hasKey $known $kind) }}
      - {apiGroups: [{{ include "fleetgate.group" $kind | quote }}], apiVersions: ["*"], resources: [{{ $resource }}/{{ . }}], operations: [UPDATE], scope: "*"}
      {{- end }}
      {{- end }}
  {{- with (include "fleetgate.facts" . | fromJson).isolators }}
  {{- /* Neither a namespace's deletion nor that of a policy for some pods waits for fleetgate, even while it is down. */}}
  {{- $controller := dict "name" "not-namespace-controller" "expression" "request.userInfo.username != 'system:serviceaccount:kube-system:namespace-controller'" }}
  {{- $lacks := "(!has(oldObject.spec.podSelector.%[1]s) || size(oldObject.spec.podSelector.%[1]s) == 0)" }}
  {{- $wide := dict "name" "may-select-every-pod" "expression" (printf "!has(oldObject.spec) || !has(oldObject.spec.podSelector) || (%s && %s)" (printf $lacks "matchLabels") (printf $lacks "matchExpressions")) }}
  - {{- include "fleetgate.webhook" (list $ "validate-deletions" "validate" (list $controller $wide)) | nindent 4 }}
    sideEffects: None
    {{- include "fleetgate.scope" $ | nindent 4 }}
    rules:
      {{- range . }}
      - {apiGroups: [{{ include "fleetgate.group" . | quote }}], apiVersions: ["*"], resources: [{{ get ($.Files.Get "files/resources.yaml" | fromYaml).isolators . }}], operations: [DELETE], scope: "*"}
      {{- end }}
  {{- end }}
  {{- $own := dict "name" "own-policy" "expression" (printf "request.name == %s" (include "fleetgate.configMap" . | toJson)) }}
  - {{- include "fleetgate.webhook" (list . "validate-policy" "validate-policy" (list $own)) | nindent 4 }}
    sideEffects: None
    # The ConfigMap can be repaired even when it has brought every replica down.
    failurePolicy: Ignore
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE], scope: Namespaced}
