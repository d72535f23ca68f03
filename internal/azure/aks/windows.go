package aks

import (
	"cmp"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
)

const (
	usernamePointer = "/properties/windowsProfile/adminUsername"
	passwordPointer = "/properties/windowsProfile/adminPassword" //nolint:gosec // It is a field's name.
)

// Password is the Windows administrator's. Azure never returns it, so the record holds a digest of the last one sent.
type Password struct {
	text string
	// Digest is short and slow to compute, since whoever can read the AKSControlPlane can read it.
	Digest string
}

// NewPassword returns a password of the cluster that has an owner tag.
func NewPassword(text, ownerTag string) (Password, error) {
	const rounds, bytes = 600_000, 4
	sum, err := pbkdf2.Key(sha256.New, text, []byte("capstan-windows/"+ownerTag), rounds, bytes)
	if err != nil {
		return Password{}, fmt.Errorf("hashing the Windows password: %w", err)
	}
	return Password{text: text, Digest: hex.EncodeToString(sum)}, nil
}

// planPassword sends the password when it is new, and again after a failure, which may have lost it.
func (p *ClusterPlan) planPassword(last Applied) {
	if p.spec.Windows.AdminUsername == "" || p.body.Properties.WindowsProfile == nil ||
		slices.ContainsFunc(p.Fixed, func(change Change) bool { return change.pointer == usernamePointer }) {
		return
	}
	password := p.spec.WindowsPassword
	entry, known := last[passwordPointer]
	// A cluster that is taken back with no record is taken to have the password, so that this costs no write.
	if !known && (len(last) > 0 || p.cluster.OwnerTag == "") {
		entry = unsent
	}
	entry = cmp.Or(entry, password.Digest)
	p.Pending[passwordPointer], p.Sent[passwordPointer] = entry, cmp.Or(password.Digest, entry)
	if password.text == "" || (entry == password.Digest && !p.cluster.Failed()) {
		return
	}
	p.body.Properties.WindowsProfile.AdminPassword = &password.text
	if entry != password.Digest {
		p.Changes = append(p.Changes, Change{
			Field: mergepatch.FieldName(passwordPointer), pointer: passwordPointer, from: json.RawMessage(`"unknown"`), to: json.RawMessage(`"the Secret's"`),
		})
	}
}
