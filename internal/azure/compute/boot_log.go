package compute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
)

// maxBootLogDownload bounds the work that a host which floods its console can cause.
const maxBootLogDownload = 64 << 20

// BootLog returns the last maxBytes of the serial log of a VM that carries the owner tag. A stranger's may hold secrets.
func (c *Client) BootLog(ctx context.Context, group, vmName, ownerTag string, maxBytes int) ([]byte, error) {
	vm, found, err := c.VM(ctx, group, vmName, azure.Fresh)
	if err != nil {
		return nil, err
	}
	if !found || !azure.OwnedBy(vm.Tags, ownerTag) {
		return nil, fmt.Errorf("the cluster has no VM %s", vmName)
	}
	links, err := c.vmAPI.RetrieveBootDiagnosticsData(ctx, group, vmName,
		&armcompute.VirtualMachinesClientRetrieveBootDiagnosticsDataOptions{SasURIExpirationTimeInMinutes: new(int32(5))})
	if err != nil {
		return nil, fmt.Errorf("asking for the boot log of VM %s: %w", vmName, err)
	}
	log, err := c.downloadTail(ctx, ptr.Deref(links.SerialConsoleLogBlobURI, ""), maxBytes)
	if err != nil {
		// The link is signed, so it stays out of the message.
		if withLink, ok := errors.AsType[*url.Error](err); ok {
			err = withLink.Err
		}
		return nil, fmt.Errorf("downloading the boot log of VM %s: %w", vmName, err)
	}
	return log, nil
}

// TryBootLog calls fetch, unless that has failed too recently for the same VM and occasion.
func (c *Client) TryBootLog(group, vmName, occasion string, fetch func() error) (azure.WriteState, error) {
	id := c.VMID(group, vmName) + "/bootLog"
	state, err := c.session.Try(azure.Write{Method: http.MethodPost, ID: id, Digest: occasion}, fetch)
	if state == azure.Sent {
		c.session.ResetBackOff(id)
	}
	return state, err
}

// downloadTail goes around the session's pipeline, so that the storage account never sees our token.
func (c *Client) downloadTail(ctx context.Context, link string, maxBytes int) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil || request.URL.Scheme != "https" {
		return nil, errors.New("there is no HTTPS link to it")
	}
	response, err := c.session.Options.Transport.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the storage account answered %s", response.Status)
	}
	kept := tail{limit: maxBytes}
	if _, err := io.Copy(&kept, io.LimitReader(response.Body, maxBootLogDownload)); err != nil {
		return nil, err
	}
	return kept.text, nil
}

// tail keeps the end of what is written to it, without the zeros that may pad a blob.
type tail struct {
	limit int
	text  []byte
}

func (t *tail) Write(chunk []byte) (int, error) {
	t.text = append(t.text, bytes.ReplaceAll(chunk, []byte{0}, nil)...)
	t.text = t.text[max(0, len(t.text)-t.limit):]
	return len(chunk), nil
}
