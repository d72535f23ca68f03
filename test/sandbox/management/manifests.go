package management

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Create creates every object of a YAML stream, in order.
func (c *Cluster) Create(ctx context.Context, manifests []byte) error {
	objects, err := utilyaml.ToUnstructured(manifests)
	if err != nil {
		return err
	}
	admin, err := client.New(c.Config, client.Options{FieldValidation: "Strict"})
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := admin.Create(ctx, &object); err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// CreateFrom creates the objects of every YAML file in dir.
func (c *Cluster) CreateFrom(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var stream []byte
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".yaml" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		stream = append(append(stream, content...), "\n---\n"...)
	}
	return c.Create(ctx, stream)
}
