package hostfacts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	dmiDir        = "/sys/devices/virtual/dmi/id/"
	hardwareFiles = "/proc/cpuinfo /proc/meminfo /proc/uptime /proc/self/status " +
		dmiDir + "bios_* " + dmiDir + "board_* " + dmiDir + "chassis_* " + dmiDir + "product_* " + dmiDir + "sys_vendor "
)

func (h *host) hardware() {
	if h.system == "Linux" {
		h.processors()
		h.memory()
		h.firmware()
		h.devices()
	} else {
		h.bsdHardware()
	}
	h.mounts()
	if uptime := h.file("/proc/uptime"); uptime != "" {
		h.facts["uptime_seconds"] = number(uptime)
	}
}

func (h *host) processors() {
	names := []string{}
	var threads, siblings, cores int64
	sockets := map[string]bool{}
	for _, line := range h.files["/proc/cpuinfo"] {
		key, value, _ := strings.Cut(line, ":")
		key = strings.TrimSpace(key)
		value = strings.TrimSpace(value)
		switch key {
		case "processor":
			threads++
			names = append(names, value)
		case "vendor_id", "model name", "Processor", "Vendor", "cpu":
			names = append(names, value)
		case "# processors":
			threads = number(value)
		case "physical id":
			sockets[value] = true
		case "siblings":
			siblings = number(value)
		case "cpu cores":
			cores = number(value)
		case "flags":
			if h.facts["flags"] == nil {
				h.facts["flags"] = strings.Fields(value)
			}
		}
	}
	threads = max(threads, number(h.Text("nproc")), 1)
	cores = max(cores, 1)
	h.facts["processor"] = names
	h.facts["processor_vcpus"] = threads
	h.facts["processor_count"] = cmp.Or(int64(len(sockets)), threads)
	h.facts["processor_cores"] = cores
	h.facts["processor_threads_per_core"] = max(siblings/cores, 1)
	h.facts["processor_nproc"] = min(threads, cmp.Or(countRanges(pairs(h.files["/proc/self/status"], ":")["Cpus_allowed_list"]), threads))
}

// countRanges counts the numbers in a list such as "0-3,8".
func countRanges(list string) (n int64) {
	for span := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		first, last, _ := strings.Cut(span, "-")
		n += number(cmp.Or(last, first)) - number(first) + 1
	}
	return n
}

func (h *host) memory() {
	info := pairs(h.files["/proc/meminfo"], ":")
	if len(info) == 0 {
		return
	}
	mb := func(key string) int64 { return number(info[key]) / 1024 }
	total := mb("MemTotal")
	free := mb("MemFree")
	swap := mb("SwapTotal")
	swapFree := mb("SwapFree")
	spare := free + mb("Cached") + mb("Buffers")
	h.facts["memtotal_mb"] = total
	h.facts["memfree_mb"] = free
	h.facts["swaptotal_mb"] = swap
	h.facts["swapfree_mb"] = swapFree
	h.facts["memory_mb"] = Facts{
		"real":    Facts{"total": total, "free": free, "used": total - free},
		"nocache": Facts{"free": spare, "used": total - spare},
		"swap":    Facts{"total": swap, "free": swapFree, "used": swap - swapFree, "cached": mb("SwapCached")},
	}
}

func (h *host) firmware() {
	for name := range strings.FieldsSeq(`bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor
		board_version chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial product_uuid product_version`) {
		h.facts[name] = cmp.Or(h.file(dmiDir+name), "NA")
	}
	h.facts["system_vendor"] = cmp.Or(h.file(dmiDir+"sys_vendor"), "NA")
	// The chassis types of the SMBIOS specification, from 1.
	forms := strings.Split("Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,Hand Held,"+
		"Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,Expansion Chassis,Sub Chassis,"+
		"Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,Sealed-case PC,Multi-system,CompactPCI,AdvancedTCA,"+
		"Blade,Blade Enclosure,Tablet,Convertible,Detachable,IoT Gateway,Embedded PC,Mini PC,Stick PC", ",")
	h.facts["form_factor"] = cmp.Or(at(forms, int(number(h.file(dmiDir+"chassis_type")))-1), "NA")
}

func (h *host) bsdHardware() {
	first := func(names ...string) (n int64) {
		for _, name := range names {
			n = cmp.Or(n, number(h.sysctl(name)))
		}
		return n
	}
	threads := max(first("hw.ncpu"), number(h.Text("nproc")), 1)
	h.facts["processor"] = slices.Repeat([]string{cmp.Or(h.sysctl("machdep.cpu.brand_string"), h.sysctl("hw.model"))}, int(min(threads, 4096)))
	h.facts["processor_vcpus"] = threads
	h.facts["processor_nproc"] = threads
	h.facts["processor_count"] = cmp.Or(first("hw.packages"), threads)
	h.facts["processor_cores"] = cmp.Or(first("hw.physicalcpu"), threads)
	for name, bytes := range map[string]int64{
		"memtotal_mb":  first("hw.memsize", "hw.physmem64", "hw.physmem"),
		"memfree_mb":   first("vm.stats.vm.v_free_count", "vm.page_free_count") * first("hw.pagesize"),
		"swaptotal_mb": first("vm.swap_total"),
	} {
		if bytes > 0 {
			h.facts[name] = bytes >> 20
		}
	}
	h.setKnown("product_name", h.sysctl("hw.product"))
	h.setKnown("system_vendor", h.sysctl("hw.vendor"))
	if boot := number(before(strings.TrimPrefix(h.sysctl("kern.boottime"), "{ sec = "), ",")); boot > 0 {
		h.facts["uptime_seconds"] = number(h.Text("now")) - boot
	}
}

func (h *host) loadAverage() {
	words := strings.Fields(cmp.Or(h.file("/proc/loadavg"), strings.Trim(h.sysctl("vm.loadavg"), "{}")))
	if len(words) < 3 {
		return
	}
	loads := Facts{}
	for i, span := range []string{"1m", "5m", "15m"} {
		loads[span], _ = strconv.ParseFloat(words[i], 64)
	}
	h.facts["loadavg"] = loads
}
