#!/bin/bash
# Prints what a Flux tree deploys, with each HelmRelease replaced by its chart's objects: render-flux.sh FOLDER
# It needs kubectl and helm, and no cluster. A release that it cannot render as Flux would stays as it is, so hostwarden counts it.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# One line for each object, with the unit separator between its fields.
fields='{.kind}|{.metadata.namespace}|{.metadata.name}|{.spec.url}|{.spec.releaseName}|{.spec.targetNamespace}|{.spec.chart.spec.chart}'
fields+='|{.spec.chart.spec.version}|{.spec.chart.spec.sourceRef.kind}|{.spec.chart.spec.sourceRef.namespace}'
fields+='|{.spec.chart.spec.sourceRef.name}|{.spec.valuesFrom}{.spec.postRenderers}{.spec.chart.spec.valuesFiles}|{.spec.values}|{@}{"\n"}'
kubectl kustomize "$1" | kubectl annotate --local -f - unused- -o "jsonpath=${fields//|/$'\037'}" > "$work/objects"

while IFS=$'\037' read -r kind namespace name _ release target chart version from_kind from_namespace from_name more values object; do
  url=
  if [[ $kind == HelmRelease && -z $more ]]; then
    url=$(awk -F '\037' -v id="$from_kind ${from_namespace:-$namespace} $from_name" \
      '$1 == "HelmRepository" && $1 " " $2 " " $3 == id { print $4 }' "$work/objects")
  fi
  if [[ -z $url ]]; then
    printf -- '--- %s\n' "$object"
    continue
  fi
  if [[ $url == oci://* ]]; then source=("${url%/}/$chart"); else source=("--repo=$url" "$chart"); fi
  helm template "${release:-${target:+$target-}$name}" "${source[@]}" --version="$version" --namespace="${target:-$namespace}" \
    --api-versions=gateway.networking.k8s.io/v1 --skip-tests --values=- <<< "$values" > "$work/chart.yaml"
  # Helm leaves it to the install to fill in the namespace.
  cat > "$work/kustomization.yaml" <<END
resources: [chart.yaml]
transformers:
- '{apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: fill, namespace: "${target:-$namespace}"}, unsetOnly: true,
  fieldSpecs: [{path: metadata/namespace, create: true}]}'
END
  echo ---
  kubectl kustomize "$work"
done < "$work/objects"
