package azuresim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

const (
	osDiskPath    = "properties.storageProfile.osDisk"
	dataDisksPath = "properties.storageProfile.dataDisks"
	diskIDPath    = "managedDisk.id"
	diskTypePath  = "managedDisk.storageAccountType"
)

func (c *call) putDisk(disk *resource, body document) response {
	body.remove("managedBy", "properties.diskState")
	body.setDefault("sku.name", "Standard_LRS")
	if !body.has("properties.creationData.createOption") {
		return invalid("Required parameter 'creationData' is missing.")
	}
	if disk.body != nil && disk.state() == stateDeleting {
		return conflict(codeOperationNotAllowed, "Disk '%s' is marked for deletion.", disk.name)
	}
	c.save(disk, body)
	c.begin(disk, plan{state: stateUpdating})
	return c.present(http.StatusAccepted, disk)
}

func (c *call) showDisk(disk *resource, body document) {
	body.set("properties.diskState", "Unattached")
	for _, vm := range c.usersOf(disk.id, typeVM) {
		body.set("managedBy", vm)
		body.set("properties.diskState", "Attached")
	}
}

func (c *call) removeDisk(disk *resource) response {
	if vms := c.usersOf(disk.id, typeVM); len(vms) > 0 {
		return conflict(codeOperationNotAllowed, "Disk %s is attached to VM %s.", disk.name, vms[0])
	}
	return c.acceptDeletion(disk, plan{})
}

// disksOf are the disk entries in a VM's body, the OS disk first.
func disksOf(body document) []document {
	return append([]document{body.object(osDiskPath)}, body.objects(dataDisksPath)...)
}

// prepareDisks completes and checks a VM's disk entries, and returns the disks to make for them.
func (c *call) prepareDisks(vm *resource, body document, size *size) ([]*resource, *refusal) {
	if refused := prepareOSDisk(vm, body, size); refused != nil {
		return nil, refused
	}
	body.setDefault(dataDisksPath, []document{})
	luns := map[int]bool{}
	for _, entry := range body.objects(dataDisksPath) {
		lun := entry.number("lun")
		if !entry.has("lun") || luns[lun] || lun > 63 {
			return nil, invalid("Each data disk needs its own lun from 0 to 63.")
		}
		luns[lun] = true
		entry.setDefault("caching", "None")
		if !entry.has(diskIDPath) {
			entry.setDefault("name", fmt.Sprintf("%s_disk%d_%s", vm.name, lun+2, stableGUID("disk", vm.id)[:8]))
		}
	}
	if len(luns) > size.maxDataDisks() {
		return nil, conflict(codeOperationNotAllowed, "A VM of size %s can have %d data disks.", size.name, size.maxDataDisks())
	}
	var made []*resource
	for _, entry := range disksOf(body) {
		disk, refused := c.resolveDisk(vm, body, entry, size)
		if refused != nil {
			return nil, refused
		}
		if disk != nil {
			made = append(made, disk)
		}
	}
	return made, nil
}

func prepareOSDisk(vm *resource, body document, size *size) *refusal {
	entry := body.object(osDiskPath)
	if entry == nil || (!entry.is("createOption", "Attach") && !body.has("properties.storageProfile.imageReference")) {
		return invalid("A VM needs storageProfile.osDisk and storageProfile.imageReference.")
	}
	entry.fill(document{"name": fmt.Sprintf("%s_OsDisk_1_%s", vm.name, stableGUID("disk", vm.id)[:8]), "osType": "Linux", "diskSizeGB": 30})
	if !entry.has("diffDiskSettings") {
		entry.setDefault("caching", "ReadWrite")
		return nil
	}
	entry.fill(document{"caching": "ReadOnly", "deleteOption": "Delete"})
	switch {
	case entry.number("diskSizeGB") > size.localDiskGB:
		return badRequest("NotSupported", "VM size %s has %d GB for an ephemeral OS disk.", size.name, size.localDiskGB)
	case !entry.is("caching", "ReadOnly") || !entry.is("deleteOption", "Delete"):
		return badRequest("NotSupported", "An ephemeral OS disk needs the caching ReadOnly and the delete option Delete.")
	case body.is("properties.evictionPolicy", "Deallocate"):
		return badRequest("NotSupported", "A Spot VM with an ephemeral OS disk needs the eviction policy Delete.")
	}
	return nil
}

// resolveDisk ties an entry to its disk. It returns the disk if that is still to be made.
func (c *call) resolveDisk(vm *resource, body, entry document, size *size) (*resource, *refusal) {
	entry.setDefault("deleteOption", "Detach")
	if entry.has("diffDiskSettings") {
		return nil, nil
	}
	disk := c.newResource(typeDisk, vm.groupID(), entry.text("name"))
	existing := c.findOfType(cmp.Or(entry.text(diskIDPath), disk.id), typeDisk)
	attach := entry.is("createOption", "Attach")
	if existing != nil {
		users := c.usersOf(existing.id, typeVM)
		switch ours := len(users) > 0 && users[0] == vm.id; {
		case !ours && !attach:
			return nil, conflict("ConflictingUserInput", "Disk %s already exists. Only the create option Attach is supported.", existing.name)
		case !ours && (len(users) > 0 || existing.state() == stateDeleting):
			return nil, conflict(codeOperationNotAllowed, "Disk %s is attached to another VM, or is being deleted.", existing.name)
		}
		entry.set(diskIDPath, withUpperGroup(existing.id))
		entry.setDefault("name", existing.name)
		entry.setDefault(diskTypePath, existing.body.text("sku.name"))
		entry.setDefault("diskSizeGB", existing.body.number("properties.diskSizeGB"))
		return nil, nil
	}
	if size.standardDisks {
		entry.setDefault(diskTypePath, "Standard_LRS")
	}
	entry.setDefault(diskTypePath, "Premium_LRS")
	switch {
	case attach:
		return nil, refuse(http.StatusNotFound, codeNotFound, "Disk %s is not found.", entry.text(diskIDPath))
	case entry.number("diskSizeGB") < 1:
		return nil, invalid("Disk '%s' needs diskSizeGB.", disk.name)
	case size.standardDisks && strings.HasPrefix(entry.text(diskTypePath), "Premium"):
		return nil, invalid("VM size %s does not support the storage account type %s.", size.name, entry.text(diskTypePath))
	}
	entry.set(diskIDPath, withUpperGroup(disk.id))
	refused := checkName(disk)
	disk.body = disk.identify(document{"location": body.text("location"), "sku": document{"name": entry.text(diskTypePath)}})
	disk.body.inherit(body, "zones")
	if !c.behaviour.UntaggedDisks {
		disk.body.inherit(body, "tags")
	}
	disk.body.set("properties", document{
		"provisioningState": stateSucceeded, "diskSizeGB": entry.number("diskSizeGB"), "osType": entry.value("osType"),
		"creationData": document{"createOption": entry.text("createOption")},
	})
	return disk, refused
}
