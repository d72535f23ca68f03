package management

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Create creates every object of a YAML stream, in order, unless it exists. It reports every refusal.
func (c *Cluster) Create(ctx context.Context, manifests []byte, options ...client.CreateOption) error {
	objects, err := utilyaml.ToUnstructured(manifests)
	if err != nil {
		return err
	}
	admin, err := client.New(c.Config, client.Options{FieldValidation: "Strict"})
	if err != nil {
		return err
	}
	for _, object := range objects {
		if refusal := admin.Create(ctx, &object, options...); client.IgnoreAlreadyExists(refusal) != nil {
			err = errors.Join(err, fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), refusal))
		}
	}
	return err
}

// CreateFrom creates the objects of every YAML file in dir.
func (c *Cluster) CreateFrom(ctx context.Context, dir string, options ...client.CreateOption) error {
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
	return c.Create(ctx, stream, options...)
}
