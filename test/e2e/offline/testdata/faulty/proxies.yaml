apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: copy, namespace: other}
spec: {ingressClassName: public, virtualhost: {fqdn: WWW.toystore.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: typo}
spec: {ingressClassName: pubilc, virtualhost: {fqdn: typo.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: wrong-case}
spec: {IngressClassName: public}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {generateName: preview-}
spec: {ingressClassName: public, virtualhost: {fqdn: preview.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {generateName: preview-}
spec: {ingressClassName: public, virtualhost: {fqdn: preview.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: staff}
spec: {ingressClassName: internal, virtualhost: {fqdn: staff.toystore.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: number}
spec: {ingressClassName: public, virtualhost: {fqdn: 5}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: labelled, labels: {tier: 1}}
spec: {ingressClassName: public, virtualhost: {fqdn: a.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {}
spec: {ingressClassName: public, virtualhost: {fqdn: b.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: "clear\e[2J\u202e"}
spec: {ingressClassName: public, virtualhost: {fqdn: c.example}}
---
apiVersion: projectcontour.io/v1
kind: HttpProxy
metadata: {name: misspelt}
spec: {ingressClassName: public, virtualhost: {fqdn: d.example}}
---
apiVersion: kuadrant.io/v1
kind: AuthPolicy
metadata: {name: not-ours}
---
replicas: 2
