# None of these names a Secret. They come after 00-secrets.yaml, since a Secret must exist before its build.
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: shop}
spec:
  source:
    git: {uri: "https://git.mycorp.example/shop/web.git"} # gets corporate
  strategy: {type: Docker, dockerStrategy: {}}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: prototype}
spec:
  source:
    git: {uri: "https://dev1.mycorp.example/shop/prototype.git"} # gets dev1
  strategy: {type: Docker, dockerStrategy: {}}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: look-alike}
spec:
  source:
    git: {uri: "https://git.notmycorp.example/shop/web.git"} # gets none
  strategy: {type: Docker, dockerStrategy: {}}
---
apiVersion: shipwright.io/v1beta1
kind: Build
metadata: {name: checkout}
spec:
  source:
    type: Git
    git: {url: "git@git.mycorp.example:shop/checkout.git"} # gets deploy-key
  strategy: {kind: ClusterBuildStrategy, name: buildah}
  output: {image: registry.mycorp.example/shop/checkout}
