package resources

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/drift"
)

// Wanted describes a resource that should exist.
type Wanted[P any] struct {
	ID string
	// Location is empty for a child that has neither location nor tags, and so follows its parent.
	Location string
	// SKU and Zones apply at creation only.
	SKU   SKU
	Zones []string
	// TagLimits is set for a type that takes fewer tags than others do.
	TagLimits *TagLimits
	// SharesTags is set if the cloud provider writes the cluster's tags to it too.
	SharesTags bool
	// CheckOwner, for a child without tags under somebody else's resource, refuses an existing one that is not ours.
	CheckOwner func(P) error
	// Shape sets what is ours in the properties, which are Azure's or else empty, and leaves the rest.
	// If it changes nothing, nothing is written.
	Shape func(*P) error
}

// Ensure starts whatever write brings a resource to the wanted state. It returns the resource as Azure has it
// once it is in that state, or as near to it as Azure allows, and nil until then.
func (k *Kind[P]) Ensure(ctx context.Context, owner Owner, want Wanted[P]) (*Resource[P], error) {
	operation := k.api.session.Operation(ctx, want.ID)
	if operation.Running {
		return nil, operation.LastFailure
	}
	if owner.Journal == nil {
		owner.Journal = NewJournal(drift.Record{})
	}
	if operation.Err != nil {
		owner.Journal.forget(want.ID)
	}
	current, _, err := k.inventory.Get(ctx, want.ID, azure.Cached)
	if err != nil {
		return nil, err
	}
	if found := atRest(current, owner, want); found != nil {
		k.api.session.ResetBackOff(want.ID)
		return found, nil
	}

	// Anything but "all is well" is confirmed before it is reported or acted on.
	if current, _, err = k.inventory.Get(ctx, want.ID, azure.Fresh); err != nil {
		return nil, err
	}
	if found := atRest(current, owner, want); found != nil {
		return found, nil
	}
	next, err := plan(current, owner, want)
	if err == nil && owner.Journal.Previewing() {
		if current == nil || current.settled() || len(next.differences) > 0 {
			owner.Journal.Foresee(Foreseen{ID: want.ID, Creates: current == nil, Differences: next.differences})
		}
		return &next.body, nil
	}
	if err != nil || (current != nil && !current.settled()) {
		return nil, err
	}
	if current == nil || !current.healthy() {
		owner.Journal.forget(want.ID)
	}
	return k.write(ctx, owner, want, next)
}

// write returns the resource if Azure has finished with it at once.
func (k *Kind[P]) write(ctx context.Context, owner Owner, want Wanted[P], next planned[P]) (*Resource[P], error) {
	var written *document
	state, err := k.api.session.Write(ctx, azure.Write{Method: http.MethodPut, ID: want.ID, Digest: digest(owner, want)}, func() (err error) {
		written, err = put(ctx, k.api, want.ID, next.body)
		return err
	})
	if state != azure.Sent {
		return nil, err
	}
	var answered planned[P]
	if written.raw != nil {
		// What is wrong with the answer is reported when the resource is read.
		answered, _ = plan(written, owner, want)
	}
	owner.Journal.sent(want.ID, next.differences, answered.differences)
	if operation := k.api.session.Operation(ctx, want.ID); operation.Running || written.raw == nil || !written.healthy() {
		return nil, operation.LastFailure
	}
	// An answer may only repeat the request, and the next read could be a sync period away.
	if len(next.differences) > 0 {
		if written, _, err = k.inventory.Get(ctx, want.ID, azure.Fresh); err != nil {
			return nil, err
		}
	}
	return atRest(written, owner, want), nil
}

// atRest returns a resource that is healthy and needs no write, or else nil.
func atRest[P any](current *document, owner Owner, want Wanted[P]) *Resource[P] {
	if current == nil || !current.healthy() {
		return nil
	}
	next, err := plan(current, owner, want)
	if err != nil || !owner.Journal.atRest(want.ID, next.differences, next.contested, next.leftOut) {
		return nil
	}
	// plan has decoded it before.
	found, _ := decode[P](current)
	return &found
}

// digest stands for what the manifest asks of a resource. The body would not do, since it echoes Azure's ETags.
func digest[P any](owner Owner, want Wanted[P]) string {
	fresh, _ := plan(nil, owner, want)
	// plan has encoded it before.
	encoded, _ := json.Marshal(fresh.body)
	return azure.Hash(string(encoded))
}

// planned is a resource as it should be.
type planned[P any] struct {
	body Resource[P]
	// differences are how an existing resource differs from it.
	differences []drift.Difference
	// contested are the tags that the cloud provider may yet set back.
	contested []drift.Difference
	// leftOut words the tags that its type does not take.
	leftOut []string
}

// plan works out what a resource should be. current is nil if it is missing.
func plan[P any](current *document, owner Owner, want Wanted[P]) (next planned[P], err error) {
	body := &next.body
	*body = Resource[P]{Location: azure.Location(want.Location), SKU: want.SKU, Zones: want.Zones}
	tagged := want.Location != ""
	var before []byte
	if current != nil {
		if *body, err = decode[P](current); err != nil {
			return next, err
		}
		if tagged {
			if err := cmp.Or(azure.CheckOwner(want.ID, body.Tags, owner.OwnerTag), CheckLocation(want.Location, body.Location)); err != nil {
				return next, err
			}
		}
		if want.CheckOwner != nil {
			if err := want.CheckOwner(body.Properties); err != nil {
				return next, err
			}
		}
		if before, err = json.Marshal(body); err != nil {
			return next, fmt.Errorf("encoding %s: %w", want.ID, err)
		}
	}
	if tagged {
		body.Tags, next.leftOut = want.TagLimits.fit(body.Tags, owner.retag(body.Tags))
	}
	if want.Shape != nil {
		if err := want.Shape(&body.Properties); err != nil {
			return next, err
		}
	}
	after, err := json.Marshal(body)
	if current != nil {
		next.differences = differences("", before, after)
	}
	if want.SharesTags {
		next.contest(owner.Tags)
	}
	return next, err
}

// contest marks the differences that the cloud provider could have made. It sets tags, and removes none.
func (p *planned[P]) contest(tags map[string]string) {
	for key, value := range azure.MergeTags(tags) {
		tag := drift.Between("tags."+key, value, value)
		p.contested = append(p.contested, tag)
		for i, difference := range p.differences {
			if strings.EqualFold(difference.Field, tag.Field) {
				p.differences[i].Contested = difference.Have != nil
			}
		}
	}
}
