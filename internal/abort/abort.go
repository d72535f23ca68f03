// Package abort keeps an operation that someone has aborted in Azure from being started again, until the manifest changes.
package abort

import (
	"cmp"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

// annotation holds, for each resource with an aborted operation, the digest of the manifest when that was first seen.
const annotation = "capstan.cluster.x-k8s.io/aborted"

// Manifest is a digest of what an object asks for.
type Manifest string

// ManifestOf takes the resume annotations of the objects as part of the manifest, so that Capstan never has to remove one.
func ManifestOf[T any](values T, objects ...metav1.Object) Manifest {
	encoded, _ := json.Marshal(values) // They are plain data, which always marshals.
	text := string(encoded)
	for _, object := range objects {
		text += "\n" + object.GetAnnotations()[infrav1.ResumeAnnotation]
	}
	return Manifest(azure.Hash(text))
}

// Holds reports whether a resource whose operation was aborted must be left as it is.
func Holds(object metav1.Object, resource string, manifest Manifest) bool {
	return cmp.Or(load(object)[resource], manifest) == manifest
}

// Note records the resources that have an aborted operation, and forgets all others.
func Note(object *metav1.ObjectMeta, aborted []string, manifest Manifest) {
	last, next := load(object), map[string]Manifest{}
	for _, resource := range aborted {
		next[resource] = cmp.Or(last[resource], manifest)
	}
	store(object, next)
}

// Resumed forgets an abort once Azure has accepted a new operation, so that an abort of that one holds too.
func Resumed(object *metav1.ObjectMeta, resource string) {
	record := load(object)
	delete(record, resource)
	store(object, record)
}

// HowToResume words the way out for an object, given the name of its kind for kubectl.
func HowToResume(kind string, object metav1.Object) string {
	return fmt.Sprintf("To resume it, change the manifest, or run: kubectl annotate --overwrite -n %s %s %s %s=$(date +%%s)",
		object.GetNamespace(), kind, object.GetName(), infrav1.ResumeAnnotation)
}

// load takes a damaged record for none, under which every abort holds.
func load(object metav1.Object) map[string]Manifest {
	var record map[string]Manifest
	if json.Unmarshal([]byte(object.GetAnnotations()[annotation]), &record) != nil {
		return nil
	}
	return record
}

func store(object *metav1.ObjectMeta, record map[string]Manifest) {
	delete(object.Annotations, annotation)
	if len(record) > 0 {
		encoded, _ := json.Marshal(record) // Strings always marshal.
		metav1.SetMetaDataAnnotation(object, annotation, string(encoded))
	}
}
