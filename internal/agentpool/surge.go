package agentpool

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
)

// InBatches reports whether a replacement is bounded by anything but the default.
func InBatches(replacement infrav1.AKSPoolReplacement) bool {
	return replacement.MaxSurge != nil && replacement.MaxSurge.String() != "100%"
}

// Surge is how many nodes a replacement may add to a pool of a size.
func Surge(replacement infrav1.AKSPoolReplacement, size int32) int32 {
	surge, err := intstr.GetScaledValueFromIntOrPercent(replacement.MaxSurge, int(size), true)
	if err != nil {
		// The API refuses all but a number, a percentage and nothing.
		surge = int(size)
	}
	return int32(max(surge, 1))
}

// Progress is where a replacement stands, in nodes.
type Progress struct {
	// Size is what the pool that stays grows to, and Surge how far both pools together may pass that.
	Size, Surge int32
	// New and Old are what the pool that stays and the one that goes have now.
	New, Old int32
}

func (w Wanted) progress(size, added, old int32) *Progress {
	surge := Surge(w.Replacement, size)
	if !InBatches(w.Replacement) {
		// The whole new pool is made at once, however large the old one is.
		surge = max(surge, old)
	}
	return &Progress{Size: size, Surge: surge, New: added, Old: old}
}

// Room is the most nodes that the pool that stays may have now.
func (p Progress) Room() int32 { return max(min(p.Size, p.Size+p.Surge-p.Old), 0) }

// Peak is the most that the rest of the replacement needs of something, such as a quota, beyond what is in use now.
// Each new node takes some of it and each old one frees some, so the peak comes with the first batch or with the last.
// That is the worst case: the new pool grows as single nodes go, so a whole surge may be left when it reaches its size.
func (p Progress) Peak(takes, frees int64) int64 {
	first := int64(p.Room()-p.New) * takes
	last := int64(p.Size-p.New)*takes - int64(max(p.Old-p.Surge, 0))*frees
	return max(first, last, 0)
}

// LargestSurge is the largest under which the peak is within what is left, or 0 if there is none.
func (p Progress) LargestSurge(takes, frees, left int64) int32 {
	p.Surge = max(min(p.Surge, p.Old, maxReplicas), 1)
	for p.Surge > 0 && p.Peak(takes, frees) > left {
		p.Surge--
	}
	return p.Surge
}
