package hostfacts

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// partitionDirs passes over a disk's thirty other entries, since a partition's name ends in its number.
	partitionDirs = "/sys/block/*/*[0-9]"

	deviceFiles = `/sys/block/*/size /sys/block/*/removable /sys/block/*/device/model /sys/block/*/device/vendor
		/sys/block/*/queue/rotational /sys/block/*/queue/scheduler /sys/block/*/queue/logical_block_size
		/sys/block/*/queue/discard_granularity ` + partitionDirs + "/start " + partitionDirs + "/size"
	devicePaths = "/sys/block/* /sys/block/*/holders/* " + partitionDirs + "/start " + partitionDirs + "/holders/*"
)

func (h *host) mounts() {
	mounts := []Facts{}
	sizes := h.mountSizes()
	links := h.diskLinks()
	for _, line := range h.Lines("mounts") {
		words := strings.Fields(line)
		if len(words) < 6 || words[2] == "none" {
			continue
		}
		device := unescape(words[0])
		point := unescape(words[1])
		mount := Facts{
			"device": device, "mount": point, "fstype": words[2], "options": words[3], "dump": number(words[4]), "passno": number(words[5]),
			"uuid": cmp.Or(at(links["uuids"][links.kernelName(device)], 0), "N/A"),
		}
		if size, ok := sizes[point]; ok {
			size.addTo(mount)
		} else if !strings.HasPrefix(device, "/dev/") {
			h.warnings = append(h.warnings, fmt.Sprintf("the size of %q is unknown: it is not readable or did not answer within gather_timeout", point))
		}
		mounts = append(mounts, mount)
	}
	h.facts["mounts"] = append(mounts, h.bsdMounts()...)
}

var octalEscape = regexp.MustCompile(`\\[0-3][0-7][0-7]`)

func unescape(s string) string {
	return octalEscape.ReplaceAllStringFunc(s, func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 8, 8)
		return string([]byte{byte(b)})
	})
}

type mountSize struct{ unit, blocks, blocksFree, inodes, inodesFree int64 }

func (s mountSize) addTo(mount Facts) {
	mount["size_total"] = s.unit * s.blocks
	mount["size_available"] = s.unit * s.blocksFree
	mount["block_size"] = s.unit
	mount["block_total"] = s.blocks
	mount["block_available"] = s.blocksFree
	mount["block_used"] = s.blocks - s.blocksFree
	mount["inode_total"] = s.inodes
	mount["inode_available"] = s.inodesFree
	mount["inode_used"] = s.inodes - s.inodesFree
}

func (h *host) mountSizes() map[string]mountSize {
	sizes := map[string]mountSize{}
	for _, line := range h.Lines("sizes") {
		if w := strings.SplitN(line, " ", 6); len(w) == 6 {
			sizes[w[5]] = mountSize{number(w[0]), number(w[1]), number(w[2]), number(w[3]), number(w[4])}
		}
	}
	return sizes
}

var (
	// bsdMount matches "DEVICE on POINT (TYPE, OPTIONS)" and "DEVICE on POINT type TYPE (OPTIONS)".
	bsdMount = regexp.MustCompile(`^(.+?) on (.+?) (?:type (\S+) \(|\((\w+),? ?)(.*)\)$`)
	dfLine   = regexp.MustCompile(`\s(\d+)\s+\d+\s+(-?\d+)\s+\d+%\s+(/.*)$`)
)

func (h *host) bsdMounts() (mounts []Facts) {
	sizes := map[string][]string{}
	for _, line := range h.Lines("df") {
		if m := dfLine.FindStringSubmatch(line); m != nil {
			sizes[m[3]] = m
		}
	}
	for _, line := range h.Lines("mount") {
		m := bsdMount.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		mount := Facts{"device": m[1], "mount": m[2], "fstype": m[3] + m[4], "options": strings.ReplaceAll(m[5], ", ", ",")}
		if size := sizes[m[2]]; size != nil {
			mount["size_total"] = number(size[1]) << 10
			mount["size_available"] = number(size[2]) << 10
		}
		mounts = append(mounts, mount)
	}
	return mounts
}

// diskLinks holds, for each kind of link, the links to each block device.
type diskLinks map[string]map[string][]string

func (h *host) diskLinks() diskLinks {
	links := diskLinks{"ids": {}, "labels": {}, "uuids": {}, "masters": {}, "mapper": {}}
	kinds := map[string]string{"/dev/disk/by-id:": "ids", "/dev/disk/by-label:": "labels", "/dev/disk/by-uuid:": "uuids", "/dev/mapper:": "mapper"}
	kind := ""
	for _, line := range h.Lines("disk_links") {
		if words := strings.Fields(line); kinds[line] != "" {
			kind = kinds[line]
		} else if i := slices.Index(words, "->"); i > 0 && kind != "" {
			device := path.Base(at(words, i+1))
			links[kind][device] = append(links[kind][device], words[i-1])
		}
	}
	for _, name := range h.below("/sys/block/") {
		if owner, holder, ok := strings.Cut(name, "/holders/"); ok {
			links["masters"][path.Base(owner)] = append(links["masters"][path.Base(owner)], holder)
		}
	}
	return links
}

func (l diskLinks) kernelName(device string) string {
	for name, aliases := range l["mapper"] {
		if slices.Contains(aliases, strings.TrimPrefix(device, "/dev/mapper/")) {
			return name
		}
	}
	return strings.TrimPrefix(device, "/dev/")
}

func (h *host) devices() {
	links := h.diskLinks()
	devices := Facts{}
	for _, name := range h.below("/sys/block/") {
		if !strings.Contains(name, "/") {
			devices[name] = h.disk(name, links)
		}
	}
	h.facts["devices"] = devices
	h.facts["device_links"] = Facts{"ids": links["ids"], "labels": links["labels"], "uuids": links["uuids"], "masters": links["masters"]}
}

func (h *host) disk(name string, links diskLinks) Facts {
	dir := "/sys/block/" + name + "/"
	sectorSize := cmp.Or(h.file(dir+"queue/logical_block_size"), "512")
	partitions := Facts{}
	for _, below := range h.below(dir) {
		if part, ok := strings.CutSuffix(below, "/start"); ok {
			partition := h.blockDevice(dir+part, links)
			partition["start"] = h.file(dir + below)
			partition["sectorsize"] = number(sectorSize)
			partition["uuid"] = orNil(at(links["uuids"][part], 0))
			partitions[part] = partition
		}
	}
	_, scheduler, _ := strings.Cut(h.file(dir+"queue/scheduler"), "[")
	disk := h.blockDevice(path.Clean(dir), links)
	disk["partitions"] = partitions
	disk["sectorsize"] = sectorSize
	disk["scheduler_mode"] = before(scheduler, "]")
	disk["model"] = orNil(h.file(dir + "device/model"))
	disk["vendor"] = orNil(h.file(dir + "device/vendor"))
	disk["removable"] = h.file(dir + "removable")
	disk["rotational"] = h.file(dir + "queue/rotational")
	disk["support_discard"] = h.file(dir + "queue/discard_granularity")
	return disk
}

// blockDevice gives what disks and partitions have in common.
func (h *host) blockDevice(dir string, links diskLinks) Facts {
	name := path.Base(dir)
	sectors := number(h.file(dir + "/size"))
	own := Facts{}
	holders := []string{}
	for _, kind := range []string{"ids", "labels", "uuids", "masters"} {
		own[kind] = append([]string{}, links[kind][name]...)
	}
	for _, holder := range links["masters"][name] {
		holders = append(holders, cmp.Or(at(links["mapper"][holder], 0), holder))
	}
	return Facts{"sectors": sectors, "size": humanSize(float64(sectors) * 512), "links": own, "holders": holders}
}

func humanSize(bytes float64) string {
	units := []string{"Bytes", "KB", "MB", "GB", "TB", "PB", "EB"}
	for bytes >= 1024 && len(units) > 1 {
		bytes = bytes / 1024
		units = units[1:]
	}
	return fmt.Sprintf("%.2f %s", bytes, units[0])
}

func (h *host) iscsi() {
	h.facts["iscsi_iqn"] = pairs(h.files["/etc/iscsi/initiatorname.iscsi"], "=")["InitiatorName"]
}

func (h *host) fibreChannel() {
	h.facts["fibre_channel_wwn"] = strings.Fields(strings.ReplaceAll(h.Text("wwn"), "0x", ""))
}
