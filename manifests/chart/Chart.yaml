apiVersion: v2
name: hostwarden
description: Unique Contour hosts, generated Authorino and Istio auth configuration, and source secrets for builds
type: application
version: 0.4.0
appVersion: 0.4.0
# Webhook matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
