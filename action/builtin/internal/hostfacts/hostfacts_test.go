package hostfacts

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/value"
)

const linux = "Linux web1 6.1.0 #1 SMP Debian 6.1 x86_64"

// files gives what grep prints for pairs of a name and its content.
func files(namesAndTexts ...string) string {
	var b strings.Builder
	for i := 0; i < len(namesAndTexts); i += 2 {
		for line := range strings.SplitSeq(namesAndTexts[i+1], "\n") {
			b.WriteString(namesAndTexts[i] + ":" + line + "\n")
		}
	}
	return b.String()
}

func read(answers probe.Answers) Facts {
	h := newHost(answers)
	h.collect(collectors())
	return h.facts
}

// assertFacts compares the facts that want, a JSON object, names.
func assertFacts(t *testing.T, want string, got Facts) {
	t.Helper()
	var wanted map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(want), &wanted))
	for name, fact := range wanted {
		text, err := json.Marshal(value.Plain(value.Of(got[name])))
		require.NoError(t, err)
		assert.JSONEq(t, string(fact), string(text), name)
	}
}

func TestDistributions(t *testing.T) {
	const osRelease = "/etc/os-release"
	for want, text := range map[string]string{
		"Debian|Debian|12.11|12|bookworm":         files(osRelease, "ID=debian\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm", "/etc/debian_version", "12.11"),
		"Debian|Debian|forky/sid|forky/sid|forky": files(osRelease, "ID=debian\nVERSION_CODENAME=forky", "/etc/debian_version", "forky/sid"),
		"Ubuntu|Debian|24.04|24|noble":            files(osRelease, "ID=ubuntu\nVERSION_ID=\"24.04\"\nVERSION_CODENAME=noble", "/etc/debian_version", "trixie/sid"),
		"Rocky|RedHat|9.4|9|Blue Onyx":            files(osRelease, "ID=\"rocky\"\nVERSION=\"9.4 (Blue Onyx)\"\nVERSION_ID=\"9.4\""),
		"CentOS|RedHat|9|9|Stream":                files(osRelease, "NAME=\"CentOS Stream\"\nID=centos\nVERSION_ID=9"),
		"CentOS|RedHat|7.9|7|Core":                files(osRelease, "ID=centos\nVERSION=\"7 (Core)\"\nVERSION_ID=7", "/etc/redhat-release", "CentOS Linux release 7.9.2009 (Core)"),
		"RedHat|RedHat|6.10|6|Santiago":           files("/etc/redhat-release", "Red Hat Enterprise Linux Server release 6.10 (Santiago)"),
		"Amazon|RedHat|2023|2023|NA":              files(osRelease, "ID=amzn\nVERSION=2023\nVERSION_ID=2023"),
		"openSUSE Leap|Suse|15.6|15|6":            files("/usr/lib/os-release", "ID=opensuse-leap\nVERSION_ID=15.6"),
		"Alpine|Alpine|3.20.3|3|NA":               files(osRelease, "ID=alpine\nVERSION_ID=3.20.3"),
		"Archlinux|Archlinux|NA|NA|NA":            files(osRelease, "ID=arch"),
		"Home Brew|Debian|1|1|NA":                 files(osRelease, "NAME='Home Brew'\nID=brew\nID_LIKE=\"other ubuntu\"\nVERSION_ID=1"),
		"OtherLinux|OtherLinux|NA|NA|NA":          "",
	} {
		f := read(probe.Answers{"uname": linux, "files": text})
		var got []string
		for _, name := range []string{"distribution", "os_family", "distribution_version", "distribution_major_version", "distribution_release"} {
			got = append(got, f[name].(string))
		}
		assert.Equal(t, want, strings.Join(got, "|"))
	}
}

func TestManagers(t *testing.T) {
	assertFacts(t, `{"pkg_mgr": "dnf", "service_mgr": "sysvinit"}`, read(probe.Answers{
		"uname": linux, "files": files("/etc/os-release", "ID=fedora", "/proc/1/comm", "bash"), "paths": "/usr/bin/apt-get\n/usr/bin/dnf\n/etc/init.d",
	}))
	assertFacts(t, `{"pkg_mgr": "apk", "service_mgr": "openrc"}`, read(probe.Answers{
		"uname": linux, "files": files("/proc/1/comm", "init"), "paths": "/sbin/apk\n/sbin/openrc\n/etc/init.d",
	}))
}

func TestNameInHosts(t *testing.T) {
	hosts := []string{"127.0.0.1 localhost", "# 10.0.0.1 web1.old", "10.0.0.1 web1 web1.example.test # main", "127.0.0.1 second"}
	for node, want := range map[string]string{"web1": "web1.example.test", "second": "localhost", "other.test": "other.test"} {
		assert.Equal(t, want, nameInHosts(node, hosts))
	}
}

func TestDateTime(t *testing.T) {
	// BSD's date has no %N. The values are what GNU date prints for this moment in New York.
	assertFacts(t, `{"date_time": {"date": "2023-01-01", "day": "01", "epoch": "1672628645", "epoch_int": "1672628645", "hour": "22",
		"iso8601": "2023-01-02T03:04:05Z", "iso8601_basic": "20230101T220405000000", "iso8601_basic_short": "20230101T220405",
		"iso8601_micro": "2023-01-02T03:04:05.000000Z", "minute": "04", "month": "01", "second": "05", "time": "22:04:05", "tz": "EST",
		"tz_dst": "EDT", "tz_offset": "-0500", "weekday": "Sunday", "weekday_number": "0", "weeknumber": "00", "year": "2023"}}`,
		read(probe.Answers{"date": "1672628645 -0500 EST 2023 N", "seasons": "-0500 EST\n-0400 EDT\n"}))
}

func TestLinuxHardware(t *testing.T) {
	cpu := func(n, socket string) string {
		return "processor\t: " + n + "\nphysical id\t: " + socket + "\nsiblings\t: 2\ncpu cores\t: 1\n"
	}
	f := read(probe.Answers{
		"uname": linux,
		"files": files("/proc/cpuinfo", cpu("0", "0")+cpu("1", "0")+cpu("2", "1")+cpu("3", "1"), "/proc/self/status", "Cpus_allowed_list:\t0-1,3",
			dmiDir+"sys_vendor", "QEMU", dmiDir+"chassis_type", "23", "/sys/block/sda/sda1/size", "2097152", "/sys/block/sda/sda1/start", "2048"),
		"paths":      "/sys/block/sda\n/sys/block/sda/sda1/start\n/sys/block/sda/sda1/holders/dm-0",
		"mounts":     `/dev/mapper/vg-a /my\040disk ext4 rw 0 0`,
		"sizes":      "4096 100 40 10 3 /my disk",
		"disk_links": "/dev/disk/by-uuid:\nlrwxrwxrwx 1 root root 10 Jan 1 00:00 abc -> ../../dm-0\n/dev/mapper:\nlrwxrwxrwx 1 root root 7 Jan 1 00:00 vg-a -> ../dm-0",
	})
	assertFacts(t, `{"processor_vcpus": 4, "processor_count": 2, "processor_cores": 1, "processor_threads_per_core": 2, "processor_nproc": 3,
		"virtualization_type": "kvm", "virtualization_role": "guest", "form_factor": "Rack Mount Chassis",
		"mounts": [{"device": "/dev/mapper/vg-a", "mount": "/my disk", "fstype": "ext4", "options": "rw", "dump": 0, "passno": 0, "uuid": "abc",
		"size_total": 409600, "size_available": 163840, "block_size": 4096, "block_total": 100, "block_available": 40, "block_used": 60,
		"inode_total": 10, "inode_available": 3, "inode_used": 7}]}`, f)
	assertFacts(t, `{"size": "1.00 GB", "start": "2048", "holders": ["vg-a"]}`, f["devices"].(Facts)["sda"].(Facts)["partitions"].(Facts)["sda1"].(Facts))
}

func TestMacOS(t *testing.T) {
	assertFacts(t, `{"distribution": "MacOSX", "os_family": "Darwin", "distribution_major_version": "14", "service_mgr": "launchd",
		"pkg_mgr": "homebrew", "architecture": "arm64", "hostname": "mac", "memtotal_mb": 16384, "processor_vcpus": 8, "uptime_seconds": 50,
		"user_id": "ann", "user_dir": "/Users/ann", "user_gecos": "Ann", "loadavg": {"1m": 1.5, "5m": 1, "15m": 0.5},
		"env": {"A": "one\ntwo", "B": ""}, "all_ipv4_addresses": ["10.0.0.5"], "all_ipv6_addresses": ["fe80::1"], "default_ipv6": {},
		"default_ipv4": {"address": "10.0.0.5", "alias": "en0", "broadcast": "10.0.0.255", "gateway": "10.0.0.1", "interface": "en0",
			"macaddress": "02:00:00:00:00:01", "mtu": 1500, "netmask": "255.255.255.0", "network": "10.0.0.0", "prefix": "24", "type": "ether"},
		"mounts": [{"device": "/dev/disk3s1", "mount": "/", "fstype": "apfs", "options": "local,journaled", "size_total": 1024000, "size_available": 409600}]}`,
		read(probe.Answers{
			"uname": "Darwin mac.local 23.5.0 Darwin Kernel Version 23.5.0: root:xnu arm64", "macos": "14.5\n", "paths": "/opt/homebrew/bin/brew",
			"sysctl": "hw.ncpu: 8\nhw.memsize: 17179869184\nvm.loadavg: { 1.50 1.00 0.50 }\nkern.boottime: { sec = 100, usec = 5 } Thu Jan  1\n", "now": "150",
			"id": "uid=501(ann) gid=20(staff) groups=20(staff)", "passwd": "ann:********:501:20::0:0:Ann:/Users/ann:/bin/zsh\n", "env": "A=one\ntwo\nB=\n",
			"mount": "/dev/disk3s1 on / (apfs, local, journaled)\n", "df": "Filesystem 1024-blocks Used Available Capacity Mounted on\n/dev/disk3s1 1000 600 400 60% /\n",
			"ifconfig": "lo0: flags=8049<UP,LOOPBACK,RUNNING> mtu 16384\n\tinet 127.0.0.1 netmask 0xff000000\nen0: flags=8863<UP,RUNNING> mtu 1500\n" +
				"\tether 02:00:00:00:00:01\n\tinet6 fe80::1%en0 prefixlen 64 scopeid 0x4\n\tinet 10.0.0.5 netmask 0xffffff00 broadcast 10.0.0.255\n",
			"netstat": "Internet:\nDestination Gateway Flags Netif Expire\ndefault 10.0.0.1 UGScg en0\n",
		}))
}

func TestDefaultRoute(t *testing.T) {
	assert.Equal(t, route{"10.0.0.1", "eth1", "10.0.0.9"}, ipRoute([]string{
		"10.0.0.0/24 dev eth0", "default via 10.9.9.1 dev wlan0 metric 600", "default via 10.0.0.1 dev eth1 src 10.0.0.9 metric 100",
	}))
	assert.Equal(t, route{"10.0.0.1", "eth0", ""}, ipRoute([]string{"default proto bgp", "\tnexthop via 10.0.0.1 dev eth0 weight 1"}))
}

func TestDefaultAndLocalRoutesComeTogether(t *testing.T) {
	f := read(probe.Answers{
		"uname": linux, "addresses": "2: eth0 inet 10.0.0.9/24 scope global eth0",
		"route4": "default via 10.0.0.1 dev eth0 metric 9\nlocal 10.0.0.9 dev eth0\nbroadcast 10.0.0.255 dev eth0\nlocal 127.0.0.0/8 dev lo\n",
		"route6": "local ::1 dev lo\nmulticast ff00::/8 dev eth0\n",
	})
	assertFacts(t, `{"locally_reachable_ips": {"ipv4": ["10.0.0.9", "127.0.0.0/8"], "ipv6": ["::1"]}, "default_ipv6": {}}`, f)
	assertFacts(t, `{"gateway": "10.0.0.1", "address": "10.0.0.9"}`, f["default_ipv4"].(Facts))
}

func TestAnInterfaceCannotPassForAnotherFact(t *testing.T) {
	assertFacts(t, `{"os_family": "OtherLinux", "interfaces": ["os_family"]}`,
		read(probe.Answers{"uname": linux, "files": files("/sys/class/net/os_family/mtu", "1500")}))
}

func TestAnyAnswerIsSurvived(t *testing.T) {
	sections := strings.Fields("uname id passwd login date seasons env sysctl mounts sizes mount df disk_links addresses links route4 " +
		"route6 ifconfig netstat python capsh systemd lsb_release files paths nproc names resolver")
	words := rapid.SampledFrom([]string{"\n", " ", ":", "=", "-1", "7", "default", "inet", "->", "flags=", "x ", "+0100", "Linux", "hw.ncpu: ",
		"/proc/cpuinfo:", "cpu cores", "/sys/block/", "/etc/hosts:", "10.0.0.1/8", "/dev/mapper:"})
	answer := rapid.Map(rapid.SliceOf(words), func(parts []string) string { return strings.Join(parts, "") })
	for seed := range 300 {
		answers := probe.Answers{}
		for i, section := range sections {
			answers[section] = answer.Example(seed*100 + i)
		}
		require.Contains(t, read(answers), "os_family")
	}
}

func TestSubsets(t *testing.T) {
	for subsets, want := range map[string]string{
		"!min": "", "!all !min !weather": "", "!min mounts": "platform hardware", "!min !virtual virtual": "virtual",
		"!min !platform default_ipv4": "platform distribution network", "!all !min pkg_mgr": "distribution pkg_mgr",
	} {
		chosen, err := choose(strings.Fields(subsets))
		require.NoError(t, err)
		var names []string
		for _, c := range chosen {
			names = append(names, c.name)
		}
		assert.Equal(t, want, strings.Join(names, " "), subsets)
	}
	_, err := choose([]string{"weather"})
	assert.ErrorContains(t, err, "Bad subset 'weather'")
	_, err = choose([]string{"ohai"})
	assert.ErrorIs(t, err, ErrForeign)
}

func here(t testing.TB) connection.Connection {
	c, err := local.Dialer{}.Dial(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func TestGatherHere(t *testing.T) {
	t.Setenv("MARK", "two\nLINES=here")
	dir := filepath.Join(t.TempDir(), "it's $here *")
	require.NoError(t, os.Mkdir(dir, 0o755))
	for name, text := range map[string]string{"a b": `{"n": "{{ 1 }}"}`, "ini": "[s]\nKey = v\n", "bad": "words", "run": "#!/bin/sh\necho 1; echo noise >&2", "fails": "#!/bin/sh\necho why >&2; exit 3"} {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".fact"), []byte(text), mode))
	}
	f, warnings, err := Gather(t.Context(), here(t), Options{LocalDir: dir, Timeout: time.Second})
	require.NoError(t, err)
	name, err := os.Hostname()
	require.NoError(t, err)
	assert.Equal(t, name, f["nodename"])
	assert.EqualValues(t, os.Geteuid(), f["effective_user_id"])
	assert.GreaterOrEqual(t, f["processor_vcpus"], int64(runtime.NumCPU()))
	assert.Equal(t, "two\nLINES=here", f["env"].(map[string]string)["MARK"])
	assert.Equal(t, os.Getenv("LC_ALL"), f["env"].(map[string]string)["LC_ALL"])
	own := f["local"].(Facts)
	assertFacts(t, `{"a b": {"n": "{{ 1 }}"}, "ini": {"s": {"key": "v"}}, "run": 1}`, own)
	assert.Contains(t, own["fails"], "exit status 3: why")
	assert.Contains(t, own["bad"], "neither JSON nor INI")
	assert.Subset(t, warnings, []any{own["bad"], own["fails"]})
}

func BenchmarkGather(b *testing.B) {
	for _, subset := range []string{"all", "min"} {
		b.Run(subset, func(b *testing.B) {
			c := here(b)
			for b.Loop() {
				_, _, err := Gather(b.Context(), c, Options{Subsets: []string{subset}, Timeout: time.Second})
				require.NoError(b, err)
			}
		})
	}
}
