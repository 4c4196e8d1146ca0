package machine

// fixedFacts are those of a small virtual machine, whatever has been done to it.
func fixedFacts(subset string) facts {
	const gigabyte = 1 << 30
	switch subset {
	case "cmdline":
		return facts{"cmdline": facts{"root": "/dev/vda1", "ro": true}, "proc_cmdline": facts{"root": "/dev/vda1", "ro": true}}
	case "fips":
		return facts{"fips": false}
	case "caps":
		return facts{"system_capabilities": []string{}, "system_capabilities_enforced": "False"}
	case "iscsi":
		return facts{"iscsi_iqn": ""}
	case "nvme":
		return facts{"hostnqn": ""}
	case "fibre_channel_wwn":
		return facts{subset: []string{}}
	case "chroot":
		return facts{"is_chroot": false}
	case "apparmor", "selinux":
		return facts{subset: facts{"status": "disabled"}}
	case "loadavg":
		return facts{"loadavg": facts{"1m": 0.0, "5m": 0.0, "15m": 0.0}}
	case "virtual":
		return facts{
			"virtualization_type": "kvm", "virtualization_role": "guest",
			"virtualization_tech_guest": []string{"kvm"}, "virtualization_tech_host": []string{},
		}
	case "hardware":
		return facts{
			"processor":       []string{"0", "GenuineIntel", "Virtual CPU", "1", "GenuineIntel", "Virtual CPU"},
			"processor_count": 1, "processor_cores": 2, "processor_threads_per_core": 1, "processor_vcpus": 2, "processor_nproc": 2,
			"memtotal_mb": 2048, "memfree_mb": 1536, "swaptotal_mb": 0, "swapfree_mb": 0,
			"memory_mb": facts{
				"real": facts{"total": 2048, "used": 512, "free": 1536}, "nocache": facts{"used": 256, "free": 1792},
				"swap": facts{"total": 0, "used": 0, "free": 0, "cached": 0},
			},
			"mounts": []any{facts{
				"mount": "/", "device": "/dev/vda1", "fstype": "ext4", "options": "rw,relatime", "uuid": "00000000-0000-4000-8000-000000000001",
				"size_total": 20 * int64(gigabyte), "size_available": 18 * int64(gigabyte),
				"block_size": 4096, "block_total": 5242880, "block_available": 4718592, "block_used": 524288,
				"inode_total": 1310720, "inode_available": 1280000, "inode_used": 30720,
			}},
			"devices":       facts{"vda": facts{"size": "20.00 GB", "partitions": facts{"vda1": facts{"size": "20.00 GB"}}}},
			"system_vendor": "QEMU", "product_name": "Standard PC", "uptime_seconds": 600,
			"product_serial": "NA", "product_uuid": "NA", "product_version": "NA", "bios_version": "NA", "bios_vendor": "NA", "bios_date": "NA",
			"board_name": "NA", "board_vendor": "NA", "chassis_vendor": "NA", "form_factor": "Other",
		}
	}
	return nil
}
