package azuresim

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

const maxCustomDataBytes = 65535

var (
	computerNames = regexp.MustCompile(`^[a-zA-Z0-9]([-a-zA-Z0-9.]{0,62}[a-zA-Z0-9])?$`)
	publicKeys    = regexp.MustCompile(`^ssh-(rsa|ed25519) [A-Za-z0-9+/]+=*(\s|$)`)
)

// prepareVM completes and checks a VM's body, from which it takes what Azure never returns.
func (c *call) prepareVM(vm *resource, body document) (customData []byte, disks []*resource, refused *refusal) {
	customData, err := base64.StdEncoding.DecodeString(body.text(customDataPath))
	if err != nil || len(customData) > maxCustomDataBytes {
		return nil, nil, invalid("Custom data in OSProfile must be in Base64 encoding and at most %d bytes long.", maxCustomDataBytes)
	}
	if vm.body == nil {
		refused = c.prepareNewVM(vm, body)
	} else {
		refused = prepareChangedVM(vm, body, customData)
	}
	body.remove(customDataPath, "properties.osProfile.adminPassword", "properties.instanceView", "resources")
	size := sizeNamed(body.text(vmSizePath))
	switch {
	case refused != nil:
		return nil, nil, refused
	case size == nil:
		return nil, nil, invalid("The value %s provided for the VM size is not valid.", body.text(vmSizePath))
	}
	body.set(vmSizePath, size.name)
	if refused = firstRefusal(checkSizeSupports(size, body), c.checkNICs(vm, body, size), c.assignIdentities(vm, body)); refused != nil {
		return nil, nil, refused
	}
	disks, refused = c.prepareDisks(vm, body, size)
	return customData, disks, refused
}

func (c *call) prepareNewVM(vm *resource, body document) *refusal {
	body.set("properties.vmId", uuid.NewString())
	body.set("properties.timeCreated", time.Now().UTC().Format(time.RFC3339Nano))
	body.removeEmpty("zones")
	if isSpotVM(body) {
		body.object("properties").fill(document{"evictionPolicy": "Deallocate", "billingProfile": document{"maxPrice": -1}})
	}
	if len(body.texts("zones")) > 1 {
		return invalid("A virtual machine can be in one zone.")
	}
	return firstRefusal(c.checkOffered(body), c.checkSpotCapacity(body), c.checkJoinsSet(vm, body), c.checkSetHardware(vm, body),
		checkZones(body.text("location"), body.texts("zones")), checkOSProfile(body), c.checkImage(body))
}

func prepareChangedVM(vm *resource, body document, customData []byte) *refusal {
	if refused := checkNotDeleting(vm); refused != nil {
		return refused
	}
	body.inherit(vm.body, vmSizePath, nicsPath, osDiskPath, dataDisksPath, "properties.osProfile")
	body.object(osDiskPath).fill(vm.body.object(osDiskPath))
	body.remove("properties.vmId", "properties.timeCreated")
	changed := body.keepFixed(vm.body, "zones", setPath, computerNamePath, "properties.osProfile.adminUsername", "properties.osProfile.linuxConfiguration.ssh",
		"properties.storageProfile.imageReference", osDiskPath+".name", "properties.priority", "properties.vmId", "properties.timeCreated")
	if len(customData) > 0 && !bytes.Equal(customData, vm.vm.customData) {
		changed = customDataPath
	}
	if changed != "" {
		return conflict(codePropertyFixed, "Changing property '%s' is not allowed.", strings.TrimPrefix(changed, "properties."))
	}
	return nil
}

func checkOSProfile(body document) *refusal {
	profile := body.object("properties.osProfile")
	user, keys := profile.text("adminUsername"), profile.objects("linuxConfiguration.ssh.publicKeys")
	for _, publicKey := range keys {
		if publicKey.text("path") != "/home/"+user+"/.ssh/authorized_keys" || !publicKeys.MatchString(publicKey.text("keyData")) {
			return invalid("An SSH key must be RSA or Ed25519, at /home/%s/.ssh/authorized_keys.", user)
		}
	}
	switch keysOnly := profile.flag("linuxConfiguration.disablePasswordAuthentication"); {
	case profile == nil && body.is(osDiskPath+".createOption", "Attach"):
		return nil
	case !computerNames.MatchString(profile.text("computerName")):
		return invalid("The computer name '%s' must have 1 to 64 letters, digits, hyphens and dots, and not end in a hyphen or dot.", profile.text("computerName"))
	case slices.Contains([]string{"", "admin", "administrator", "root", "user", "test", "guest"}, key(user)):
		return invalid("The admin user name '%s' is not allowed.", user)
	case (keysOnly && len(keys) == 0) || (!keysOnly && !profile.has("adminPassword")):
		return invalid("Authentication using either SSH or by user name and password must be enabled in Linux profile.")
	}
	return nil
}

func checkSizeSupports(size *size, body document) *refusal {
	switch {
	case size.arm && body.is("properties.securityProfile.securityType", "TrustedLaunch"):
		return badRequest(codeBadRequest, "VM size %s does not support trusted launch.", size.name)
	case size.burstable && isSpotVM(body):
		return conflict("SkuNotAvailable", "VM size %s is not available as Spot.", size.name)
	}
	return nil
}

func (c *call) checkNICs(vm *resource, body document, size *size) *refusal {
	entries := body.objects(nicsPath)
	if len(entries) == 0 {
		return invalid("A VM needs a network interface.")
	}
	for _, entry := range entries {
		nic := c.findOfType(entry.text("id"), typeNIC)
		if nic == nil || nic.location() != body.text("location") {
			return refuse(http.StatusNotFound, codeNotFound, "Resource %s not found.", entry.text("id"))
		}
		switch users := c.usersOf(nic.id, typeVM); {
		case len(users) > 0 && users[0] != vm.id:
			return badRequest("NicInUse", "Network interface %s is used by %s.", nic.id, users[0])
		case nic.state() != stateSucceeded:
			return retryable("ReferencedResourceNotProvisioned", "Network interface "+nic.id+" is in state "+nic.state()+", not Succeeded.")
		case size.burstable && nic.body.flag("properties.enableAcceleratedNetworking"):
			return badRequest("VMSizeIsNotPermittedToEnableAcceleratedNetworking", "VM size %s does not support accelerated networking.", size.name)
		}
	}
	return nil
}
