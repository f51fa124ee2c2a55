{{/* Takes (list $ NAME COMPONENT KIND RULES), and gives nothing for no rules. */}}
{{- define "fleetgate.grant" -}}
{{- $root := first . }}{{ $name := index . 1 }}{{ $kind := index . 3 }}
{{- $metadata := include "fleetgate.metadata" (list $root $name (index . 2) (eq $kind "Role")) }}
{{- with last . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- $metadata | nindent 2 }}
rules:
  {{- range . }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $root.Release.Namespace | quote }}}
{{- end }}
{{- end }}

{{- $name := include "fleetgate.name" . }}
{{- $facts := include "fleetgate.grantedFacts" . | fromJson }}
{{- $own := list }}
{{- $wide := list }}
{{- $audit := list }}
{{- $list := list "list" }}
{{- if eq .Values.tls.mode "selfManaged" }}
  {{- /* RBAC cannot narrow `create` to a name. */}}
  {{- $secrets := dict "apiGroups" (list "") "resources" (list "secrets") }}
  {{- $own = append $own (merge (dict "verbs" (list "create")) $secrets) }}
  {{- $own = append $own (merge (dict "verbs" (list "get" "update") "resourceNames" (list (printf "%s-ca" $name))) $secrets) }}
  {{- $wide = append $wide (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "mutatingwebhookconfigurations" "validatingwebhookconfigurations") "resourceNames" (list $name) "verbs" (list "get" "patch")) }}
{{- end }}
{{- range $fact, $rule := dict "namespaces" (dict "apiGroups" (list "") "resources" (list "namespaces")) "issuers" (dict "apiGroups" (list "cert-manager.io") "resources" (list "clusterissuers" "issuers")) }}
  {{- if get $facts $fact }}
    {{- $wide = append $wide (merge (dict "verbs" (list "get" "list" "watch")) $rule) }}
    {{- $audit = append $audit (merge (dict "verbs" $list) $rule) }}
  {{- end }}
{{- end }}
{{- with $facts.externalIssuerGroups }}
  {{- $wide = append $wide (dict "apiGroups" . "resources" (list "*") "verbs" (list "get")) }}
  {{- $audit = append $audit (dict "apiGroups" . "resources" (list "*") "verbs" $list) }}
{{- end }}
{{- if $facts.hosts }}
  {{- $wide = append $wide (dict "apiGroups" (list "networking.k8s.io") "resources" (list "ingresses") "verbs" (list "list" "watch")) }}
  {{- $own = append $own (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "create" "delete" "list" "watch")) }}
{{- end }}
{{- range $facts.holders | default list }}
  {{- $resource := get ($.Files.Get "files/resources.yaml" | fromYaml).holders . }}
  {{- $wide = append $wide (dict "apiGroups" (list (include "fleetgate.group" .)) "resources" (list $resource) "verbs" (list "list" "watch")) }}
{{- end }}
{{- if $facts.isolation }}
  {{- $namespaces := dict "apiGroups" (list "") "resources" (list "namespaces") }}
  {{- $wide = append $wide (merge (dict "verbs" (list "get" "list")) $namespaces) }}
  {{- $audit = append $audit (merge (dict "verbs" $list) $namespaces) }}
{{- end }}
{{- range $facts.isolators | default list }}
  {{- $resource := get ($.Files.Get "files/resources.yaml" | fromYaml).isolators . }}
  {{- $wide = append $wide (dict "apiGroups" (list (include "fleetgate.group" .)) "resources" (list $resource) "verbs" $list) }}
{{- end }}
{{- if $facts.nodePools }}
  {{- $wide = append $wide (dict "apiGroups" (list "karpenter.sh") "resources" (list "nodepools") "verbs" (list "get")) }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "fleetgate.metadata" (list . $name "webhook" true) | nindent 2 }}
{{- include "fleetgate.grant" (list . $name "webhook" "Role" $own) }}
{{- include "fleetgate.grant" (list . $name "webhook" "ClusterRole" $wide) }}

{{- if .Values.audit.enabled }}
{{- range $kind, $resource := include "fleetgate.kinds" . | fromJson }}
  {{- $audit = append $audit (dict "apiGroups" (list (include "fleetgate.group" $kind)) "resources" (list $resource) "verbs" $list) }}
{{- end }}
{{- if .Values.audit.reports }}
  {{- range $group, $resources := dict "openreports.io" (list "reports" "clusterreports") "wgpolicyk8s.io" (list "policyreports" "clusterpolicyreports") }}
    {{- $reports := dict "apiGroups" (list $group) "resources" $resources }}
    {{- $audit = append $audit (merge (dict "verbs" (list "create" "list")) $reports) }}
    {{- $audit = append $audit (merge (dict "verbs" (list "update" "delete") "resourceNames" (list "fleetgate")) $reports) }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "fleetgate.metadata" (list . (printf "%s-audit" $name) "audit" true) | nindent 2 }}
{{- include "fleetgate.grant" (list . (printf "%s-audit" $name) "audit" "ClusterRole" $audit) }}
{{- end }}
