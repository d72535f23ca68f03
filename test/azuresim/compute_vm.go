package azuresim

import (
	"crypto/rand"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"
)

const (
	vmSizePath       = "properties.hardwareProfile.vmSize"
	nicsPath         = "properties.networkProfile.networkInterfaces"
	computerNamePath = "properties.osProfile.computerName"
	customDataPath   = "properties.osProfile.customData"

	vmRunning     = "running"
	vmDeallocated = "deallocated"

	nicReservation = 3 * time.Minute
)

type vmState struct {
	// power is empty until the VM has been allocated.
	power      string
	customData []byte
	// failure is why its last operation failed.
	failure *refusal
}

func isSpotVM(body document) bool { return body.is("properties.priority", "Spot") }

func zoneOf(body document) string { return strings.Join(body.texts("zones"), "") }

func (s *Simulator) nicsOf(body document) []*resource {
	var nics []*resource
	for _, entry := range body.objects(nicsPath) {
		if nic := s.findOfType(entry.text("id"), typeNIC); nic != nil {
			nics = append(nics, nic)
		}
	}
	return nics
}

func checkNotDeleting(vm *resource) *refusal {
	if vm.state() == stateDeleting {
		return conflict(codeOperationNotAllowed, "The operation is not allowed on VM '%s' since it is marked for deletion.", vm.name)
	}
	return nil
}

func (c *call) putVM(vm *resource, body document) response {
	status, state := putStatus(vm), stateUpdating
	customData, disks, refused := c.prepareVM(vm, body)
	if refused != nil {
		return refused
	}
	if vm.vm == nil {
		vm.vm = &vmState{customData: customData}
	}
	size := sizeNamed(body.text(vmSizePath))
	if quota := c.exceededQuota(size.name, size.cores); vm.vm.power == "" && quota != "" {
		refused = conflict(codeOperationNotAllowed, "Operation could not be completed as it results in exceeding approved %s.", quota)
		if c.behaviour.RefusedVMRemains && vm.body == nil {
			c.saveVM(vm, body, disks)
			vm.setState(stateFailed)
			vm.vm.failure = refused
		}
		return refused
	}
	c.saveVM(vm, body, disks)
	// A PUT also retries a creation that failed or is under way.
	creating := vm.vm.power == "" || vm.vm.power == "creating"
	vm.operation.displace("OperationPreempted")
	var allocate func(*operation) *refusal
	if creating {
		state, vm.vm.power = stateCreating, "creating"
		allocate = func(*operation) *refusal { return c.checkCapacity(vm) }
	}
	c.begin(vm, plan{state: state, retryAfter: 10 * time.Second, work: allocate, ended: func(failure *refusal) {
		vm.vm.failure = failure
		if creating {
			c.endCreation(vm, failure)
		}
	}})
	return c.present(status, vm)
}

func (s *Simulator) saveVM(vm *resource, body document, disks []*resource) {
	for _, disk := range disks {
		s.save(disk, disk.body)
	}
	s.save(vm, body)
}

// endCreation leaves a failed VM in place, holding its NICs and disks.
func (s *Simulator) endCreation(vm *resource, failure *refusal) {
	switch {
	case failure == nil || failure.code == "OSProvisioningTimedOut" || failure.code == "VMStartTimedOut":
		s.setVMPower(vm, vmRunning)
	case vm.state() == stateCanceled:
		vm.vm.power = ""
	default:
		vm.vm.power = ""
		s.reserveNICs(vm)
	}
}

func (s *Simulator) reserveNICs(vm *resource) {
	for _, nic := range s.nicsOf(vm.body) {
		nic.reservedUntil = time.Now().Add(s.scaled(nicReservation))
	}
}

// patchVM merges objects. Lists and tags are replaced whole.
func (c *call) patchVM(vm *resource) response {
	body := c.sent.clone()
	body.fill(vm.body)
	if c.sent.has("tags") {
		body.set("tags", c.sent.value("tags"))
	}
	return c.putVM(vm, vm.identify(body))
}

func (s *Simulator) setVMPower(vm *resource, power string) {
	vm.vm.power = power
	if power == vmRunning {
		s.bootVM(vm)
	} else {
		s.tell(vm.id, func(g Guests) { g.PowerOff(vm.id) })
	}
}

// kubernetesImageVersions are the gallery versions that name the kubelet inside the image.
var kubernetesImageVersions = regexp.MustCompile(`(?i)/versions/1\.[3-9]\d\.\d+$`)

func (s *Simulator) bootVM(vm *resource) {
	host := Host{
		ID: vm.id, ComputerName: vm.body.text(computerNamePath), Size: vm.body.text(vmSizePath), Location: vm.location(),
		Zone: zoneOf(vm.body), CustomData: vm.vm.customData, Frontends: s.frontendsOf(vm),
	}
	image := vm.body.object("properties.storageProfile.imageReference")
	for name := range image {
		if kubernetesImageVersions.MatchString(image.text(name)) {
			host.Version = path.Base(image.text(name))
		}
	}
	s.tell(vm.id, func(g Guests) { g.Boot(host) })
}

func powerAction(during, after string) func(*call, *resource) response {
	return func(c *call, vm *resource) response {
		if refused := checkNotDeleting(vm); refused != nil {
			return refused
		}
		vm.operation.displace("OperationPreempted")
		before := vm.vm.power
		vm.vm.power = during
		return c.accept(vm, plan{state: stateUpdating, retryAfter: 10 * time.Second, ended: func(failure *refusal) {
			vm.vm.power, vm.vm.failure = before, failure
			if failure == nil {
				c.setVMPower(vm, after)
			}
		}})
	}
}

func (c *call) simulateEviction(vm *resource) response {
	if !isSpotVM(vm.body) {
		return conflict(codeOperationNotAllowed, "Only a Spot VM can be evicted.")
	}
	c.evict(vm)
	return reply{status: http.StatusNoContent}
}

func (s *Simulator) evict(vm *resource) {
	if !vm.body.is("properties.evictionPolicy", "Delete") {
		s.setVMPower(vm, vmDeallocated)
		return
	}
	for _, entry := range disksOf(vm.body) {
		entry.set("deleteOption", "Delete")
	}
	s.destroy(vm)
}

func (c *call) removeVM(vm *resource) response {
	return c.acceptDeletion(vm, plan{retryAfter: 10 * time.Second, ended: func(failure *refusal) { vm.vm.failure = failure }})
}

// vmDestroyed takes along the NICs and disks whose delete option says so.
func (s *Simulator) vmDestroyed(vm *resource) {
	s.tell(vm.id, func(g Guests) { g.Remove(vm.id) })
	behaviour := s.behaviours[vm.subscription]
	if behaviour.NICReservedAfterDelete {
		s.reserveNICs(vm)
	}
	var doomed []*resource
	for _, entry := range vm.body.objects(nicsPath) {
		if entry.is("properties.deleteOption", "Delete") || (behaviour.NICDeletedByDefault && !entry.has("properties.deleteOption")) {
			doomed = append(doomed, s.find(entry.text("id")))
		}
	}
	for _, entry := range disksOf(vm.body) {
		if entry.is("deleteOption", "Delete") {
			doomed = append(doomed, s.find(entry.text(diskIDPath)))
		}
	}
	for _, r := range doomed {
		switch {
		case r == nil:
		case behaviour.LateCascade:
			r.setState(stateDeleting)
			s.later(2*time.Minute, func() { s.destroy(r) })
		default:
			s.destroy(r)
		}
	}
}

func (c *call) showVM(vm *resource, body document) {
	if c.name != "" && strings.EqualFold(c.query.Get("$expand"), "instanceView") {
		body.set("properties.instanceView", instanceView(vm, true))
	}
}

func (c *call) listVMs() response {
	if c.query.Has("$expand") && !c.query.Has("$filter") {
		return badRequest(codeBadRequest, "Expanding the instance view in a list needs a scale set filter.")
	}
	if c.group != "" {
		return c.list()
	}
	statusOnly := strings.EqualFold(c.query.Get("statusOnly"), "true")
	return c.page(c.ofType(c.subscription, typeVM), func(vm *resource) document {
		item := document{}
		if statusOnly && !c.behaviour.FullStatusLists {
			item.inherit(vm.body, "name", "type", "location", "zones", "properties.vmId", "properties.timeCreated")
		} else {
			item = c.render(vm)
		}
		item["id"] = withUpperGroup(vm.id)
		if statusOnly {
			item.set("properties.instanceView", instanceView(vm, !c.behaviour.OmitPowerState))
		}
		return item
	})
}

func instanceView(vm *resource, withPower bool) document {
	provisioning := document{"code": "ProvisioningState/" + key(vm.state()), "level": "Info", "displayStatus": vm.state()}
	if failure := vm.vm.failure; failure != nil && vm.state() == stateFailed {
		provisioning["code"], provisioning["level"], provisioning["message"] = "ProvisioningState/failed/"+failure.code, "Error", failure.message
	}
	statuses := []document{provisioning}
	if power := vm.vm.power; withPower && power != "" {
		// A VM reads stopped for a moment while it is being created.
		if op := vm.operation; power == "creating" && op != nil && time.Since(op.started) < op.sim.scaled(20*time.Second) {
			power = "stopped"
		}
		statuses = append(statuses, document{"code": "PowerState/" + power, "level": "Info", "displayStatus": "VM " + power})
	}
	return document{"computerName": vm.body.text(computerNamePath), "hyperVGeneration": "V2", "statuses": statuses}
}

func (c *call) bootDiagnostics(vm *resource) response {
	if !vm.body.flag("properties.diagnosticsProfile.bootDiagnostics.enabled") || vm.vm.power == "" {
		return conflict(codeOperationNotAllowed, "VM '%s' has no boot diagnostics: they are not enabled, or it never started.", vm.name)
	}
	signature := rand.Text()
	c.serialLogs[signature] = vm.id
	return ok(document{"serialConsoleLogBlobUri": c.URL + "/blobs/serialconsole.log?sig=" + signature})
}

// serveSerialLog plays blob storage, where the signature in the URL is the only credential.
func (s *Simulator) serveSerialLog(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	vmID := s.serialLogs[r.URL.Query().Get("sig")]
	s.mu.Unlock()
	if vmID == "" {
		http.Error(w, "AuthenticationFailed", http.StatusForbidden)
		return
	}
	// Blob storage knows no suffix ranges.
	if strings.HasPrefix(r.Header.Get("Range"), "bytes=-") {
		r.Header.Del("Range")
	}
	if wanted := r.Header.Get("X-Ms-Range"); wanted != "" {
		r.Header.Set("Range", wanted)
	}
	http.ServeContent(w, r, r.PathValue("name"), time.Time{}, strings.NewReader(s.options.Guests.SerialLog(vmID)))
}
