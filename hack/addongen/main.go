// Command addongen writes the add-ons' manifests, for Cluster API's Helm add-on provider and for Flux,
// from the values in templates/addons.
package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed *.tmpl
var layouts embed.FS

// The values hold these where a cluster has its own name and pod range.
const (
	sampleName     = `clusterName: "kubernetes"`
	samplePodRange = `"192.168.0.0/16"`
)

// manifest is a file in templates, with the expressions by which its reader learns of a cluster.
type manifest struct{ file, clusterName, podRange string }

var (
	proxies = manifest{"addons-helm-chart-proxies.yaml", "{{ .Cluster.metadata.name }}", "{{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}"}
	flux    = manifest{"addons-flux.yaml", "${CLUSTER_NAME}", "${POD_CIDR:=192.168.0.0/16}"}
)

func main() {
	for _, m := range []manifest{proxies, flux} {
		text, err := m.render(os.DirFS("templates/addons"))
		if err == nil {
			err = os.WriteFile(filepath.Join("templates", m.file), []byte(text), 0o644)
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "addongen: %s: %v\n", m.file, err)
			os.Exit(1)
		}
	}
}

// render works on text and not on parsed YAML, so that the values keep their comments.
func (m manifest) render(sources fs.FS) (string, error) {
	perCluster := strings.NewReplacer(sampleName, `clusterName: "`+m.clusterName+`"`, samplePodRange, `"`+m.podRange+`"`)
	include := func(name string) (string, error) {
		content, err := fs.ReadFile(sources, name+".yaml")
		indented := "    " + strings.ReplaceAll(strings.TrimSpace(string(content)), "\n", "\n    ")
		return perCluster.Replace(indented), err
	}
	// The usual delimiters are for the add-on provider.
	layout, err := template.New(m.file+".tmpl").Delims("<<", ">>").Funcs(template.FuncMap{"include": include}).ParseFS(layouts, m.file+".tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = layout.Execute(&text, struct {
		AddOns     []addOn
		DiskDriver addOn
	}{addOns, diskDriver})
	return text.String(), err
}
