package drift

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// maxUndone is how many writes in a row may be undone before Capstan has seen them hold. Azure's answer to
// such a write had the wanted value, so a single one cannot be told from somebody's quick edit.
const maxUndone = 3

// Record holds what came of the writes to each of an object's resources. Losing it costs a write, and no more.
type Record map[string]Writes

// Writes holds the fields of one resource that were sent and have not been seen as wanted since. Its keys are
// digests of a field with its wanted value, so an edit of the manifest starts afresh.
type Writes map[string]outcome

// outcome is what a write is known to leave in a field.
type outcome struct {
	// undone counts the writes in a row whose answer did not show the difference.
	undone int
	// left is the digest of the value that Azure has in place of the wanted one, once that is known.
	left string
}

func (o outcome) MarshalText() ([]byte, error) {
	return []byte(strconv.Itoa(o.undone) + ":" + o.left), nil
}

func (o *outcome) UnmarshalText(text []byte) (err error) {
	count, left, _ := strings.Cut(string(text), ":")
	o.left = left
	o.undone, err = strconv.Atoi(count)
	return err
}

// Load reads an object's record. A missing or damaged one is empty.
func Load(object metav1.Object) Record {
	var record Record
	if json.Unmarshal([]byte(object.GetAnnotations()[infrav1.UnconfirmedWritesAnnotation]), &record) != nil || record == nil {
		return Record{}
	}
	return record
}

// Store puts the record on an object. One whose resources are all as wanted has no annotation.
func (r Record) Store(object *metav1.ObjectMeta) {
	maps.DeleteFunc(r, func(_ string, writes Writes) bool { return len(writes) == 0 })
	delete(object.Annotations, infrav1.UnconfirmedWritesAnnotation)
	if len(r) > 0 {
		encoded, _ := json.Marshal(r) //nolint:errchkjson // An outcome always encodes.
		metav1.SetMetaDataAnnotation(object, infrav1.UnconfirmedWritesAnnotation, string(encoded))
	}
}

// Sent notes a write that Azure has accepted. It was to remove the carried differences, and the resource in
// Azure's answer has the answered ones. Call Forget if its operation then fails.
func (r Record) Sent(resource string, carried, answered []Difference) {
	last, next := r[resource], Writes{}
	maps.Copy(next, last)
	for _, difference := range carried {
		sent := outcome{undone: min(last[difference.key()].undone+1, maxUndone)}
		if sent.undone == maxUndone || difference.Contested {
			sent.left = digest(difference.Have)
		}
		next[difference.key()] = sent
	}
	// A policy acts on the request, so the answer already shows what it made of it.
	for _, difference := range answered {
		next[difference.key()] = outcome{undone: last[difference.key()].undone, left: digest(difference.Have)}
	}
	r[resource] = next
}

// Seen takes all the differences of a resource whose last operation has ended well. Any other field is as
// wanted, so a later difference in it is somebody's change. But a contested one may yet get back the value
// that a write replaced, so that is remembered.
func (r Record) Seen(resource string, differences []Difference, contested ...Difference) {
	next := Writes{}
	for _, field := range contested {
		if left := r[resource][field.key()].left; left != "" {
			next[field.key()] = outcome{left: left}
		}
	}
	for _, difference := range differences {
		if sent, found := r[resource][difference.key()]; found {
			next[difference.key()] = sent
		}
	}
	r[resource] = next
}

// Forget drops a resource that is gone or whose write has failed, which says nothing of what Azure keeps.
func (r Record) Forget(resource string) { delete(r, resource) }

// Settled reports whether a write has already left this very difference.
func (w Writes) Settled(difference Difference) bool {
	return len(w) > 0 && w[difference.key()].left == digest(difference.Have)
}

// Split returns the differences that call for a write, and those that are settled.
func (w Writes) Split(differences []Difference) (due, settled []Difference) {
	return slices.DeleteFunc(slices.Clone(differences), w.Settled),
		slices.DeleteFunc(slices.Clone(differences), func(difference Difference) bool { return !w.Settled(difference) })
}

// key leaves out the letter case of the field, which Azure may spell in another way from read to read.
func (d Difference) key() string {
	return digest(slices.Concat([]byte(strings.ToLower(d.Field)+"="), Canonical(d.Want)))
}

// digest is short, so that it gives away no secret and a record stays small.
func digest(value json.RawMessage) string {
	sum := sha256.Sum256(Canonical(value))
	return hex.EncodeToString(sum[:4])
}
