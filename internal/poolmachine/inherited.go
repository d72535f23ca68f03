package poolmachine

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// maxInheritedBytes keeps the annotation within the room that a pool has for Capstan's.
const maxInheritedBytes = 2048

// InheritedFields returns the settings that an adopted agent pool has, or had, and that its manifest omits.
func InheritedFields(pool *infrav1.AKSMachinePool) []string {
	var names []string
	if json.Unmarshal([]byte(pool.Annotations[infrav1.InheritedFieldsAnnotation]), &names) != nil {
		return nil
	}
	return names
}

// SetInheritedFields stores as many of them as fit.
func SetInheritedFields(pool *infrav1.AKSMachinePool, names []string) {
	delete(pool.Annotations, infrav1.InheritedFieldsAnnotation)
	for ; len(names) > 0; names = names[:len(names)-1] {
		if encoded, _ := json.Marshal(names); len(encoded) <= maxInheritedBytes { // Strings always marshal.
			metav1.SetMetaDataAnnotation(&pool.ObjectMeta, infrav1.InheritedFieldsAnnotation, string(encoded))
			return
		}
	}
}
