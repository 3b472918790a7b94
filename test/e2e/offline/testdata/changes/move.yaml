apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: taker}
spec: {ingressClassName: public, virtualhost: {fqdn: moving.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: giver}
spec: {ingressClassName: public, virtualhost: {fqdn: moved.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: legacy, labels: {edited: "yes"}}
spec: {ingressClassName: retired, virtualhost: {fqdn: legacy.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: copy-b}
spec: {ingressClassName: public, virtualhost: {fqdn: www.toystore.example}}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: web}
spec: {source: {git: {uri: "https://git.mycorp.example/org/web.git"}}}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: new}
spec: {source: {git: {uri: "https://git.mycorp.example/org/new.git"}}}
