package guests

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

var (
	hostNameVariable  = regexp.MustCompile(`\{\{\s*(ds\.meta_data\.|v1\.)?local_hostname\s*\}\}|\{\{\s*ds\.meta_data\[['"]+local_hostname['"]+\]\s*\}\}`)
	kubeadmCommand    = regexp.MustCompile(`kubeadm (?:init|join) --config (\S+)`)
	documentSeparator = regexp.MustCompile(`(?m)^---\s*$`)
)

// bootstrap is what a cloud-init document asks of kubeadm. Exactly one of init and join is set.
type bootstrap struct {
	files        map[string]string
	registration nodeRegistration
	controlPlane bool
	init         *clusterConfiguration
	join         *tokenDiscovery
}

type nodeRegistration struct {
	Name string `json:"name"`
	// Taints is nil where kubeadm's default applies.
	Taints           []corev1.Taint `json:"taints"`
	KubeletExtraArgs extraArgs      `json:"kubeletExtraArgs"`
}

type clusterConfiguration struct {
	ControlPlaneEndpoint string `json:"controlPlaneEndpoint"`
	KubernetesVersion    string `json:"kubernetesVersion"`
	APIServer            struct {
		CertSANs []string `json:"certSANs"`
	} `json:"apiServer"`
	source string
}

type tokenDiscovery struct {
	APIServerEndpoint string   `json:"apiServerEndpoint"`
	Token             string   `json:"token"`
	CACertHashes      []string `json:"caCertHashes"`
}

// extraArgs is a map in kubeadm's v1beta3 and a list in v1beta4.
type extraArgs map[string]string

func (a *extraArgs) UnmarshalJSON(data []byte) error {
	var list []struct{ Name, Value string }
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*map[string]string)(a))
	}
	*a = extraArgs{}
	for _, arg := range list {
		(*a)[arg.Name] = arg.Value
	}
	return nil
}

// readCloudInit finds the kubeadm command in a cloud-config document, and the configuration that it names.
func readCloudInit(customData []byte, hostName string) (*bootstrap, error) {
	text := string(customData)
	if rest, isTemplate := strings.CutPrefix(text, "## template: jinja\n"); isTemplate {
		text = hostNameVariable.ReplaceAllLiteralString(rest, hostName)
	}
	if !strings.HasPrefix(text, "#cloud-config") {
		return nil, errors.New("the custom data does not begin with #cloud-config, so nothing was run")
	}
	var config struct {
		Files    []struct{ Path, Content string } `json:"write_files"`
		Commands []json.RawMessage                `json:"runcmd"`
	}
	if yaml.Unmarshal([]byte(text), &config) != nil {
		// The parser's message may quote the document, which holds keys.
		return nil, errors.New("the custom data is not valid cloud-config YAML")
	}
	b := &bootstrap{files: map[string]string{}}
	for _, file := range config.Files {
		b.files[file.Path] = file.Content
	}
	for _, command := range config.Commands {
		if match := kubeadmCommand.FindSubmatch(command); match != nil {
			path := strings.TrimSuffix(string(match[1]), `"`)
			if err := b.readKubeadmConfig(b.files[path]); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return b, nil
		}
	}
	return nil, errors.New("runcmd has neither kubeadm init nor kubeadm join")
}

func (b *bootstrap) readKubeadmConfig(content string) error {
	for _, source := range documentSeparator.Split(content, -1) {
		var document struct {
			clusterConfiguration
			Kind             string           `json:"kind"`
			NodeRegistration nodeRegistration `json:"nodeRegistration"`
			ControlPlane     *struct{}        `json:"controlPlane"`
			Discovery        struct {
				BootstrapToken *tokenDiscovery `json:"bootstrapToken"`
			} `json:"discovery"`
		}
		if yaml.Unmarshal([]byte(source), &document) != nil {
			return errors.New("it is not a valid kubeadm configuration")
		}
		switch document.Kind {
		case "ClusterConfiguration":
			document.source = source
			b.init, b.controlPlane = &document.clusterConfiguration, true
		case "InitConfiguration":
			b.registration = document.NodeRegistration
		case "JoinConfiguration":
			b.registration = document.NodeRegistration
			b.join, b.controlPlane = document.Discovery.BootstrapToken, document.ControlPlane != nil
		}
	}
	if (b.init == nil) == (b.join == nil) {
		return errors.New("it needs either a ClusterConfiguration or a JoinConfiguration with a bootstrap token")
	}
	return nil
}

// configure adds the labels and taints that kubeadm and the kubelet's flags give a Node.
func (b *bootstrap) configure(n *node) {
	args := b.registration.KubeletExtraArgs
	for label := range strings.SplitSeq(args["node-labels"], ",") {
		if name, value, _ := strings.Cut(label, "="); name != "" {
			n.labels[name] = value
		}
	}
	n.taints = slices.Concat(b.registration.Taints, parseTaints(strings.Split(args["register-with-taints"], ",")))
	n.controlPlane = b.controlPlane
	if b.controlPlane {
		n.labels[controlPlaneRole] = ""
		if b.registration.Taints == nil {
			n.taints = append(n.taints, corev1.Taint{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule})
		}
	}
}
