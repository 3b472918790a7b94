package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// CRD is the name of a CustomResourceDefinition that InstallCRDs knows.
type CRD string

// The CRDs of hostwarden and its neighbours.
const (
	HTTPProxies           CRD = "httpproxies.projectcontour.io"
	Gateways              CRD = "gateways.gateway.networking.k8s.io"
	HTTPRoutes            CRD = "httproutes.gateway.networking.k8s.io"
	GRPCRoutes            CRD = "grpcroutes.gateway.networking.k8s.io"
	TLSRoutes             CRD = "tlsroutes.gateway.networking.k8s.io"
	ListenerSets          CRD = "listenersets.gateway.networking.k8s.io"
	AuthorizationPolicies CRD = "authorizationpolicies.security.istio.io"
	EnvoyFilters          CRD = "envoyfilters.networking.istio.io"
	AuthConfigs           CRD = "authconfigs.authorino.kuadrant.io"
	BuildConfigs          CRD = "buildconfigs.build.openshift.io"
	Builds                CRD = "builds.shipwright.io"
	AuthPolicies          CRD = "authpolicies.hostwarden.io"
)

// NeighbourCRDs returns every CRD that a job depends on.
func NeighbourCRDs() []CRD {
	return []CRD{HTTPProxies, Gateways, HTTPRoutes, AuthorizationPolicies, AuthConfigs, BuildConfigs, Builds}
}

// AllNeighbourCRDs adds to NeighbourCRDs those that a job reads if they are there, or once it is told to.
func AllNeighbourCRDs() []CRD {
	return append(NeighbourCRDs(),
		GRPCRoutes, TLSRoutes, ListenerSets, EnvoyFilters, BuildRuns, GitRepositories, HelmRepositories, OCIRepositories)
}

// files returns where to look for a CRD. Real ones come from pinned modules. For the others there
// are stand-ins, which the files in the folder named by HOSTWARDEN_CRD_DIR replace.
func (crd CRD) files(ctx context.Context) ([]string, error) {
	plural, group, _ := strings.Cut(string(crd), ".")
	var module, file string
	switch {
	case group == "hostwarden.io":
		return filepath.Glob(tools.Path("manifests", "chart", "templates", "crd*.yaml"))
	case crd == AlphaTLSRoutes:
		module, file = tools.ContourModule, "examples/gateway/00-crds.yaml"
	case group == "projectcontour.io":
		module, file = tools.ContourModule, "examples/contour/01-crds.yaml"
	case group == "gateway.networking.k8s.io":
		module, file = "sigs.k8s.io/gateway-api@v1.6.3", "config/crd/standard/"+group+"_"+plural+".yaml"
	case group == "source.toolkit.fluxcd.io": // its module api has the types, but not the CRDs
		module, file = "github.com/fluxcd/source-controller@v1.9.1", "config/crd/bases/"+group+"_"+plural+".yaml"
	case strings.HasSuffix(group, ".istio.io"):
		module, file = "istio.io/api@v1.32.0", "kubernetes/customresourcedefinitions.gen.yaml"
	default:
		replacements, err := replacementFiles()
		return append(replacements, tools.Path("test", "internal", "cluster", "standins", plural+".yaml")), err
	}
	dir, err := tools.Module(ctx, module)
	return []string{filepath.Join(dir, file)}, err
}

func (crd CRD) name() CRD { return CRD(strings.TrimSuffix(string(crd), alpha)) }

func replacementFiles() ([]string, error) {
	dir := os.Getenv("HOSTWARDEN_CRD_DIR")
	if dir == "" {
		return nil, nil
	}
	if !filepath.IsAbs(dir) {
		dir = tools.Path(dir)
	}
	files, err := filepath.Glob(filepath.Join(dir, "*.y*ml"))
	if err == nil && files == nil {
		err = fmt.Errorf("HOSTWARDEN_CRD_DIR: no YAML file in %s", dir)
	}
	return files, err
}

func (crd CRD) load(ctx context.Context) (*unstructured.Unstructured, error) {
	files, err := crd.files(ctx)
	if err != nil {
		return nil, err
	}
	crd = crd.name()
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		// Some of these files hold megabytes of other CRDs, which are slow to parse.
		for document := range strings.SplitSeq(string(text), "\n---") {
			if !strings.Contains(document, string(crd)) {
				continue
			}
			objects, err := Parse(document)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			if i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetName() == string(crd) }); i >= 0 {
				return objects[i], nil
			}
		}
	}
	return nil, fmt.Errorf("no CRD %s in %s", crd, strings.Join(files, ", "))
}

// Download gets all that Start, InstallCRDs and Deploy need, so that those work with no network.
func Download(ctx context.Context, crds ...CRD) error {
	_, etcdErr := tools.Etcd(ctx)
	_, buildErr := tools.Hostwarden(ctx)
	errs := []error{etcdErr, buildErr}
	for _, program := range []string{"kube-apiserver", "kubectl", "helm"} {
		_, err := tools.Find(ctx, program)
		errs = append(errs, err)
	}
	for _, crd := range crds {
		_, err := crd.files(ctx)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// InstallCRDs installs CRDs, and waits until the API server serves them.
func (c *Cluster) InstallCRDs(ctx context.Context, crds ...CRD) error {
	var urls []string
	for _, crd := range crds {
		obj, err := crd.load(ctx)
		if err != nil {
			return err
		}
		if _, err = ResourceOf(c.Dynamic, obj).Create(ctx, obj, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		plural, group, _ := strings.Cut(string(crd.name()), ".")
		versions, _, _ := unstructured.NestedSlice(obj.Object, "spec", "versions")
		for _, version := range versions {
			if fields, _ := version.(map[string]any); fields["storage"] == true {
				urls = append(urls, fmt.Sprintf("%s/apis/%s/%s/%s", c.Config.Host, group, fields["name"], plural))
			}
		}
	}
	return c.apiServer.WaitFor(ctx, func() error {
		for _, url := range urls {
			if _, err := fetch(c.HTTP, url+"?limit=1"); err != nil {
				return err
			}
		}
		return nil
	})
}
